/** @file
 * Domains: ranks that can address each other's memory.
 *
 * Every rank must make a call that is marked "Collective", in the same order. It blocks in the
 * all-gather, and fails on all ranks or on none, with one exception: a rank that comes just as the
 * others time out can succeed. */
#ifndef GPUSYNC_DOMAIN_H
#define GPUSYNC_DOMAIN_H

#include <gpusync/context.h>

GPUSYNC_PRIV_BEGIN

#define GPUSYNC_MAX_RANKS 1024

typedef struct gpusync_domain gpusync_domain;

/** Puts each rank's @p size bytes at @p send into @p receive, in rank order, on every rank. Returns
 * 0 on success. If it fails on one rank, it must fail or time out on the others. */
typedef int (*gpusync_allgather_fn)(void *user, const void *send, void *receive, size_t size);

typedef struct gpusync_domain_options {
    size_t size; /**< sizeof this struct, as its initialiser sets it. */
    int32_t rank;
    int32_t ranks;
    gpusync_allgather_fn allgather; /**< NULL if memory will only be adopted. */
    void *user;
    int32_t world_rank; /**< If the domain is a run of ranks in a larger job: the caller's there, */
    int32_t world_size; /**< and that job's size. Otherwise 0. */
} gpusync_domain_options;

/** Initialises a gpusync_domain_options, as GPUSYNC_CONTEXT_OPTIONS_INIT() does its struct. */
#define GPUSYNC_DOMAIN_OPTIONS_INIT(...) \
    GPUSYNC_PRIV_OPTIONS_INIT(gpusync_domain_options, __VA_ARGS__)

/** Joins ranks in any processes of one machine. Collective, if there is an all-gather. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_domain_create(
    gpusync_context *context, const gpusync_domain_options *options, gpusync_domain **domain);

/** Joins @p ranks ranks of this process, rank i on @p contexts[i], which may repeat. Collective
 * calls on these @p domains then need one thread per rank; a single thread can adopt memory
 * instead. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_domain_create_local(
    gpusync_context *const *contexts, int32_t ranks, gpusync_domain **domains);

/** The caller's world and LSA teams. Either pointer may be NULL. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_domain_get_teams(const gpusync_domain *domain,
                                                                     gpusync_team *world,
                                                                     gpusync_team *lsa);

/** Closes this rank's mappings of the windows and barriers that have been destroyed, and returns
 * once every rank has. Their memory can then be freed or trimmed. Collective: ranks that have
 * destroyed different ones get GPUSYNC_MISMATCH. Blocks as gpusync_context_trim() does. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_domain_unmap(gpusync_domain *domain);

/** Leaves the domain, which lasts until what was made from it is destroyed. Not collective. */
GPUSYNC_API void gpusync_domain_destroy(gpusync_domain *domain);

GPUSYNC_PRIV_END

#endif
