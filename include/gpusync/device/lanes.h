/** @file
 * What a group within one warp can do lane by lane: shuffle, vote, split, and take turns.
 *
 * Callers:  every thread of the group.
 * Ordering: only the values are carried.
 * Failure:  on a span or a block, a shuffle, ballot or partition is GPUSYNC_MISUSE. A value is then
 *           left as it was. */
#ifndef GPUSYNC_DEVICE_LANES_H
#define GPUSYNC_DEVICE_LANES_H

#include <gpusync/device/collective.h>

GPUSYNC_PRIV_BEGIN

/** Replaces @p value with that of member @p source, which each caller chooses for itself. If any
 * names no member, all get GPUSYNC_MISUSE. */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_group_shuffle_u32(const gpusync_group *group, uint32_t *value, uint32_t source);

/** As gpusync_group_shuffle_u32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_group_shuffle_u64(const gpusync_group *group, uint64_t *value, uint32_t source);

/** As gpusync_group_shuffle_u32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_group_shuffle_f32(const gpusync_group *group, float *value, uint32_t source);

/** As gpusync_group_shuffle_u32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_group_shuffle_f64(const gpusync_group *group, double *value, uint32_t source);

/** Sets bit r of @p votes if @p predicate holds in the member of rank r, and clears the rest. */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_group_ballot(const gpusync_group *group,
                                                                        int predicate,
                                                                        uint64_t *votes);

/** Makes @p part, which may be @p group, of the members in which @p predicate is as true or false
 * as in the caller. They keep their order, and the group's deadline and control. */
GPUSYNC_DEVICE_API gpusync_status gpusync_group_partition(gpusync_group *part,
                                                          const gpusync_group *group,
                                                          int predicate);

/**
 * Runs the statement that follows once for @p group, and so that it may take and give back a lock
 * that other groups of its warp take there too. Where lanes run in lockstep, they go one after
 * another, so none may wait there for what a later one has yet to do. Elsewhere it costs nothing.
 * Leave the statement early only while holding no lock.
 */
#define GPUSYNC_IN_TURNS(group)                                                        \
    for (uint64_t gpusync_priv_turns = gpusync_group_turns(group); gpusync_priv_turns; \
         gpusync_priv_turns &= gpusync_priv_turns - 1)                                 \
        if (!gpusync_group_has_turn(group, gpusync_priv_turns)) {                      \
        } else

/** For GPUSYNC_IN_TURNS(): a bit for each turn that the caller must go through. */
GPUSYNC_DEVICE_API uint64_t gpusync_group_turns(const gpusync_group *group);

/** For GPUSYNC_IN_TURNS(): whether the lowest of those @p turns is the group's. */
GPUSYNC_DEVICE_API int gpusync_group_has_turn(const gpusync_group *group, uint64_t turns);

GPUSYNC_PRIV_END

#ifndef GPUSYNC_PRIV_LINKED
#include <gpusync/impl/group/lanes.h>
#endif

#endif
