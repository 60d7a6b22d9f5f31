/* How a group comes to one status, its verdict, when only its first few members have polled.
 *
 * The pollers try briefly, and the group votes on whether they all passed. If not, and they are all
 * still there, the leader waits in the slow loop and the others follow its status. All slow code is
 * then behind one branch, in one thread.
 *
 * Success needs a positive word: block barriers ignore threads that have returned, so the absence
 * of a complaint proves nothing. */
#ifndef GPUSYNC_IMPL_GROUP_VERDICT_H
#define GPUSYNC_IMPL_GROUP_VERDICT_H

#include <gpusync/device/group.h>

GPUSYNC_PRIV_BEGIN

/* For a status that the group's next step gives too. A cast would not quieten gcc. */
GPUSYNC_PRIV_INLINE void gpusync_priv_ignore(gpusync_status status)
{
    (void)status;
}

/* After a branch in which a lane stores what its warp is about to poll. */
GPUSYNC_PRIV_INLINE void gpusync_priv_converge(const gpusync_group *group)
{
    if (group->kind != GPUSYNC_PRIV_THREAD)
        gpusync_arch_converge(gpusync_priv_group_meeting(group));
}

/* The first half of a vote. A block that cannot count in hardware votes by advancing a word, which
 * therefore needs no clearing. Returns the tally: that word's value before. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_vote_begin(const gpusync_group *group)
{
    if (GPUSYNC_ARCH_HAS_BLOCK_COUNT || group->kind != GPUSYNC_PRIV_BLOCK)
        return 0;
    const uint32_t tally = gpusync_arch_load_u32(group->vote, GPUSYNC_SCOPE_BLOCK);
    gpusync_arch_block_sync();
    return tally;
}

/* Syncs a valid group. Returns GPUSYNC_OK if @p aye holds in any member, GPUSYNC_PRIV_NAY if in
 * none, or a span's failure. In a span, only each warp's first lane has a say, and @p watch is that
 * of gpusync_priv_span_vote(). */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_vote_end(const gpusync_group *group, uint32_t tally,
                                                         int aye, int watch)
{
    if (group->kind == GPUSYNC_PRIV_SPAN)
        return gpusync_priv_span_vote(group, aye, watch);
    if (group->kind == GPUSYNC_PRIV_BLOCK) {
#if GPUSYNC_ARCH_HAS_BLOCK_COUNT
        (void)tally;
        aye = gpusync_arch_block_count(aye) != 0;
#else
        if (aye)
            gpusync_arch_store_u32(group->vote, tally + 1, GPUSYNC_SCOPE_BLOCK);
        gpusync_arch_block_sync();
        aye = gpusync_arch_load_u32(group->vote, GPUSYNC_SCOPE_BLOCK) != tally;
#endif
    } else if (group->kind != GPUSYNC_PRIV_THREAD) {
        gpusync_arch_lanes_sync(gpusync_priv_group_meeting(group));
        aye = gpusync_arch_ballot(gpusync_priv_group_meeting(group), aye) != 0;
    }
    return aye ? GPUSYNC_OK : GPUSYNC_PRIV_NAY;
}

/* Ends a vote on whether @p passed holds in @p pollers members. It can hold only in the first warp,
 * and in no more than that many. For 0 the answer is unspecified. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_verdict(const gpusync_group *group, uint32_t tally,
                                                        uint32_t pollers, int passed, int watch)
{
#if GPUSYNC_ARCH_HAS_BLOCK_COUNT
    if (group->kind == GPUSYNC_PRIV_BLOCK)
        return gpusync_arch_block_count(passed) == pollers ? GPUSYNC_OK : GPUSYNC_PRIV_NAY;
#endif
    if (pollers > 1 && group->kind == GPUSYNC_PRIV_THREAD)
        return GPUSYNC_PRIV_NAY;
    if (pollers > 1 && group->rank < gpusync_warp_width())
        passed = gpusync_arch_count_bits(
                     gpusync_arch_ballot(gpusync_priv_group_meeting(group), passed)) == pollers;
    return gpusync_priv_vote_end(group, tally, passed, watch);
}

/* Ends a vote on whether @p passed holds in every member. Those of a span who are not in its first
 * warp have no say. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_unanimous(const gpusync_group *group,
                                                          uint32_t tally, int passed, int watch)
{
    if (group->kind != GPUSYNC_PRIV_BLOCK)
        return gpusync_priv_verdict(group, tally,
                                    gpusync_priv_min(group->size, gpusync_warp_width()),
                                    passed && group->rank < gpusync_warp_width(), watch);
#if GPUSYNC_ARCH_HAS_BLOCK_COUNT
    const uint32_t ayes = gpusync_arch_block_count(passed);
#else
    const uint64_t lanes = gpusync_arch_ballot(gpusync_priv_group_meeting(group), passed);
    if (lanes && gpusync_lane_id() == gpusync_arch_lowest_bit(lanes))
        gpusync_arch_fetch_add_u32(group->vote, gpusync_arch_count_bits(lanes),
                                   GPUSYNC_SCOPE_BLOCK);
    gpusync_arch_block_sync();
    const uint32_t ayes = gpusync_arch_load_u32(group->vote, GPUSYNC_SCOPE_BLOCK) - tally;
#endif
    return ayes == group->size ? GPUSYNC_OK : GPUSYNC_PRIV_NAY;
}

/* The sync that comes before an arrival. In a checked build it is a vote, which gives
 * GPUSYNC_PRIV_NAY if the leader has a reason @p why to refuse, or has returned. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_assemble(const gpusync_group *group, uint32_t why)
{
    if (!GPUSYNC_PRIV_CHECKS)
        return gpusync_priv_group_sync(group);
    return gpusync_priv_verdict(group, gpusync_priv_vote_begin(group), 1, group->rank == 0 && !why,
                                GPUSYNC_PRIV_WATCHED);
}

/* That sync and, unless @p tally is NULL, the first half of the vote that follows the arrival. In a
 * block that takes one barrier for both. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_assemble_to_vote(const gpusync_group *group,
                                                                 uint32_t why, uint32_t *tally)
{
    const int vote_syncs =
        tally && !GPUSYNC_ARCH_HAS_BLOCK_COUNT && group->kind == GPUSYNC_PRIV_BLOCK;
    const gpusync_status status =
        vote_syncs && !GPUSYNC_PRIV_CHECKS ? group->status : gpusync_priv_assemble(group, why);
    if (tally)
        *tally = gpusync_priv_vote_begin(group);
    return status;
}

/* After a verdict against: whether the first @p count members, who arrived for the group, have not
 * returned. Otherwise the leader would wait for a round that was only partly sent. */
GPUSYNC_PRIV_INLINE int gpusync_priv_are_present(const gpusync_group *group, uint32_t count)
{
    return !gpusync_priv_verdict(group, gpusync_priv_vote_begin(group), count, group->rank < count,
                                 GPUSYNC_PRIV_UNWATCHED);
}

/* After a verdict against: gives every member the leader's status, @p own, or GPUSYNC_PRIV_NAY if
 * the leader has returned. A vote carries one bit, so they vote on each status in turn. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_follow(const gpusync_group *group,
                                                       gpusync_status own)
{
    if (group->kind == GPUSYNC_PRIV_THREAD)
        return own;
    uint32_t status = GPUSYNC_OK;
    GPUSYNC_PRIV_NO_UNROLL
    while (status != GPUSYNC_PRIV_NAY &&
           gpusync_priv_vote_end(group, gpusync_priv_vote_begin(group),
                                 group->rank == 0 && (uint32_t)own == status,
                                 GPUSYNC_PRIV_UNWATCHED))
        status++;
    return (gpusync_status)status;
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
GPUSYNC_PRIV_INLINE void gpusync_priv_post(const gpusync_group *group, uint32_t half,
                                           uint32_t value)
{
    if (gpusync_priv_group_is_wide(group))
        group->scratch->priv_posted[group->id][half] = value;
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_collect(const gpusync_group *group, uint32_t half,
                                                  uint32_t own, uint32_t poster)
{
    return gpusync_priv_group_is_wide(group) ? group->scratch->priv_posted[group->id][half]
                                             : gpusync_priv_lanes_pick(group, own, poster);
}

GPUSYNC_PRIV_END

#endif
