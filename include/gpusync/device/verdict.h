/* How a group comes to one result when only its first few members have waited. It is not API.
 *
 * Success needs each poller's positive word: block barriers ignore threads that have returned, so
 * the absence of a complaint proves nothing.
 *
 * Barriers vote on a hurried wait first, and wait in earnest only if that fails. All their slow
 * code is then behind one branch, which saves a healthy round several others. */
#ifndef GPUSYNC_DEVICE_VERDICT_H
#define GPUSYNC_DEVICE_VERDICT_H

#include <gpusync/device/group.h>

GPUSYNC_PRIV_BEGIN

GPUSYNC_PRIV_INLINE int gpusync_priv_group_counts_in_hardware(const gpusync_group *group)
{
    return GPUSYNC_ARCH_HAS_BLOCK_COUNT && group->kind == GPUSYNC_PRIV_BLOCK;
}

/* After a branch in which a lane stores what its warp is about to poll. */
GPUSYNC_PRIV_INLINE void gpusync_priv_converge(const gpusync_group *group)
{
    if (group->kind != GPUSYNC_PRIV_THREAD)
        gpusync_arch_converge(gpusync_priv_group_meeting(group));
}

/* The first half of a vote. A wide group votes by advancing a word, which therefore needs no
 * clearing; @p ticket is its value before. Once this returns, every member has made the call. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_vote_begin(const gpusync_group *group,
                                                           uint64_t *ticket)
{
    *ticket = 0;
    if (group->status || !gpusync_priv_group_is_wide(group) ||
        gpusync_priv_group_counts_in_hardware(group))
        return group->status;
    *ticket = gpusync_arch_load(group->vote, GPUSYNC_SCOPE_BLOCK);
    return gpusync_group_sync(group);
}

/* Syncs the group, and says whether @p predicate holds in any member. */
GPUSYNC_PRIV_INLINE int gpusync_priv_vote_end(const gpusync_group *group, uint64_t ticket,
                                              int predicate)
{
    if (group->kind == GPUSYNC_PRIV_THREAD)
        return predicate != 0;
    if (!gpusync_priv_group_is_wide(group)) {
        gpusync_arch_lanes_sync(gpusync_priv_group_meeting(group));
        return gpusync_arch_ballot(gpusync_priv_group_meeting(group), predicate) != 0;
    }
#if GPUSYNC_ARCH_HAS_BLOCK_COUNT
    if (group->kind == GPUSYNC_PRIV_BLOCK)
        return gpusync_arch_block_count(predicate) != 0;
#endif
    if (predicate)
        gpusync_arch_store(group->vote, ticket + 1, GPUSYNC_SCOPE_BLOCK);
    if (group->kind == GPUSYNC_PRIV_BLOCK)
        gpusync_arch_block_sync();
    else /* It cannot fail: the pollers' waits are bounded, and may be longer than the span's. */
        gpusync_priv_span_sync(group, 0);
    return gpusync_arch_load(group->vote, GPUSYNC_SCOPE_BLOCK) != ticket;
}

/* Ends a vote on whether @p passed holds in @p pollers members. It can hold only in the first warp,
 * and in no more than that many. For 0 the answer is unspecified. */
GPUSYNC_PRIV_INLINE int gpusync_priv_verdict(const gpusync_group *group, uint64_t ticket,
                                             uint32_t pollers, int passed)
{
#if GPUSYNC_ARCH_HAS_BLOCK_COUNT
    if (group->kind == GPUSYNC_PRIV_BLOCK)
        return gpusync_arch_block_count(passed) == pollers;
#endif
    if (pollers > 1 && group->rank < gpusync_warp_width())
        passed = gpusync_arch_count_bits(
                     gpusync_arch_ballot(gpusync_priv_group_meeting(group), passed)) == pollers;
    return gpusync_priv_vote_end(group, ticket, passed);
}

/* After a verdict against: the same status for every member, from their own. It is
 * GPUSYNC_OK if none of them failed, which means that a poller had returned. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_verdict_status(const gpusync_group *group,
                                                               gpusync_status own)
{
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t status = GPUSYNC_MISUSE; status != GPUSYNC_OK; status--) {
        uint64_t ticket;
        const gpusync_status broken = gpusync_priv_vote_begin(group, &ticket);
        if (broken)
            return broken;
        if (gpusync_priv_vote_end(group, ticket, own == (gpusync_status)status))
            return (gpusync_status)status;
    }
    return GPUSYNC_OK;
}

/* The value of member @p rank, in a group that is not wide. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_lanes_pick(const gpusync_group *group, uint32_t value,
                                                     uint32_t rank)
{
    if (group->kind == GPUSYNC_PRIV_THREAD)
        return value;
    if (gpusync_priv_group_fills_warp(group))
        return gpusync_arch_shuffle(gpusync_priv_low_bits(gpusync_warp_width()), value, rank);
    const uint32_t lane =
        group->kind == GPUSYNC_PRIV_TILE
            ? gpusync_arch_lowest_bit(group->mask) + rank
            : gpusync_arch_lowest_bit(gpusync_arch_ballot(group->mask, group->rank == rank));
    return gpusync_arch_shuffle(group->mask, value, lane);
}

/* Lets the verdict's barrier carry a poller's value too. A poller posts before the verdict, and
 * every member collects after it. A group sync must come before the next post. */
GPUSYNC_PRIV_INLINE void gpusync_priv_post(const gpusync_group *group, uint32_t item,
                                           uint32_t value)
{
    if (gpusync_priv_group_is_wide(group))
        group->scratch->priv_posted[group->id][item] = value;
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_collect(const gpusync_group *group, uint32_t item,
                                                  uint32_t own, uint32_t poster)
{
    return gpusync_priv_group_is_wide(group) ? group->scratch->priv_posted[group->id][item]
                                             : gpusync_priv_lanes_pick(group, own, poster);
}

GPUSYNC_PRIV_END

#endif
