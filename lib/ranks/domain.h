/* Domains, as the windows and primitives that are built on them see them. */
#ifndef GPUSYNC_LIB_RANKS_DOMAIN_H
#define GPUSYNC_LIB_RANKS_DOMAIN_H

#include <gpusync/domain.h>

#include "ranks/collective.h"

struct gpusync_domain {
    gpusync_context *context;
    gpusync_team lsa;
    gpusync_team world;
    struct party party;
    struct host_record call;    /* the all-gather that this rank is in */
    atomic_size_t adopted;      /* windows, so far */
    _Atomic uint64_t bound;     /* the sum of the identities of those that were bound, and live */
    gpusync_status peer_status; /* of the rank that failed the last vote */
    gpusync_allgather_fn allgather;
    void *user;
    void (*release_user)(void *user);
    atomic_size_t users;     /* the caller, and each window */
    bool atomics;            /* every link from here is known to have them */
    bool in_other_process[]; /* by rank */
};

/* Collective. Succeeds only if every rank is at @p step with no failure and the same @p value. */
gpusync_status gpusync_domain_exchange_votes(gpusync_domain *domain, enum step step,
                                             gpusync_status own, uint64_t value);

/* The same, in a form that shows analysers that this rank's failure stands. */
static inline gpusync_status gpusync_domain_agree(gpusync_domain *domain, enum step step,
                                                  gpusync_status own, uint64_t value)
{
    const gpusync_status agreed = gpusync_domain_exchange_votes(domain, step, own, value);
    return own ? own : agreed;
}

gpusync_status gpusync_domain_gather(gpusync_domain *domain, enum step step, const void *send,
                                     void *receive, size_t size);

/* A domain that has met no other rank yet, with the @p identity that it has so far. */
gpusync_status gpusync_domain_new(gpusync_context *context, const gpusync_domain_options *options,
                                  uint64_t identity, gpusync_domain **domain);
gpusync_status gpusync_domain_link(gpusync_domain *domain, int32_t rank,
                                   const gpusync_device_info *peer, bool in_process);

#endif
