/* A small grid's sum of 32-bit integers, which travels in the arrival itself.
 *
 *  63      32 31    14 13       2 1      0
 * [   sum    |  uses  | arrivals | status ]
 *
 * Each participant adds its value and an arrival with one atomic. The word needs no fence to be
 * right, since the same add that completes the use completes the sum. Two such words take turns, so
 * that a fast block cannot add to a sum that a slow one has yet to read.
 *
 * Clearing a word would have to be ordered before the next adds. So participant 0 subtracts the
 * word's last value instead, as part of its own add. */
#ifndef GPUSYNC_IMPL_GRID_SUM_H
#define GPUSYNC_IMPL_GRID_SUM_H

#include <gpusync/device/grid.h>

GPUSYNC_PRIV_BEGIN

#define GPUSYNC_PRIV_SUM_USE ((uint32_t)1 << 14)
#define GPUSYNC_PRIV_SUM_USES (~(GPUSYNC_PRIV_SUM_USE - 1))

GPUSYNC_PRIV_ASSERT(GPUSYNC_ARCH_GRID_SMALL *GPUSYNC_PRIV_GRID_ARRIVAL < GPUSYNC_PRIV_SUM_USE);

/* Read at the first sum rather than at open, which most kernels would pay for in vain. Neither word
 * can complete another use without this group. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_sum_recover(gpusync_grid_session *session)
{
    gpusync_priv_grid_line *lines = session->lines;
    const uint32_t even =
        (uint32_t)gpusync_arch_load(&lines[0].sum, GPUSYNC_SCOPE_AGENT) / GPUSYNC_PRIV_SUM_USE;
    const uint32_t odd =
        (uint32_t)gpusync_arch_load(&lines[1].sum, GPUSYNC_SCOPE_AGENT) / GPUSYNC_PRIV_SUM_USE;
    session->sum_round = 2 * odd + (even != odd);
    if (session->group.rank == 0 && GPUSYNC_PRIV_PLAN(session, rank) == 0) {
        session->last_sum[0] = lines[session->sum_round % 2].last_sum;
        session->last_sum[1] = lines[1 - session->sum_round % 2].last_sum;
    }
}

/* The uses that a sum's word shows when @p round is complete. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_sum_complete(uint32_t round)
{
    return (round / 2 + 1) * GPUSYNC_PRIV_SUM_USE;
}

/* The leader's arrival at a fused sum. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_sum_arrive(const gpusync_grid_session *session,
                                                      int ordered, uint32_t value)
{
    const uint32_t round = session->sum_round;
    const uint64_t first = gpusync_priv_sum_complete(round) - session->last_sum[0] -
                           (session->plan.count - 1) * GPUSYNC_PRIV_GRID_ARRIVAL;
    const uint64_t arrival =
        (GPUSYNC_PRIV_PLAN(session, rank) == 0 ? first : GPUSYNC_PRIV_GRID_ARRIVAL) +
        ((uint64_t)value << 32);
    /* Pairs with the acquires in gpusync_priv_grid_sum_wait(). */
    if (ordered)
        gpusync_arch_fence_release(GPUSYNC_SCOPE_AGENT);
    gpusync_arch_add(&session->lines[round % 2].sum, arrival, GPUSYNC_SCOPE_AGENT);
    gpusync_priv_grid_stamp(session, round << GPUSYNC_PRIV_STAMP_BITS | GPUSYNC_PRIV_STAMP_SUM);
}

/* On success every member has the sum in @p value, and the leader its whole word in @p seen. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_sum_wait(gpusync_grid_session *session,
                                                              int ordered, uint64_t *value,
                                                              uint64_t *seen)
{
    const gpusync_group *group = &session->group;
    const uint32_t round = session->sum_round;
    const uint32_t pollers = gpusync_priv_min(group->size, GPUSYNC_ARCH_POLLING_LANES(1));
    const uint64_t tally = gpusync_priv_vote_begin(group);
    gpusync_priv_goal goal = gpusync_priv_goal_of(&session->lines[round % 2].sum, GPUSYNC_EQ,
                                                  gpusync_priv_sum_complete(round),
                                                  GPUSYNC_SCOPE_AGENT, GPUSYNC_PRIV_FAILED);
    goal.ignored = ~(uint64_t)GPUSYNC_PRIV_SUM_USES;
    int passed = 0;
    if (session->group.rank < GPUSYNC_ARCH_POLLING_LANES(1)) {
        gpusync_arch_delay(GPUSYNC_PRIV_PLAN(session, delay));
        passed = gpusync_priv_poll(&goal, GPUSYNC_ARCH_FAST_POLLS);
        /* Pairs with the release in gpusync_priv_grid_sum_arrive(). Without it the block could read
         * stale data from its cache. */
        if (ordered)
            gpusync_arch_poll_done(GPUSYNC_SCOPE_AGENT);
        if (session->group.rank == 0)
            gpusync_priv_post(group, 0, (uint32_t)(goal.seen >> 32));
    }
    gpusync_status result =
        gpusync_priv_verdict(group, tally, pollers, passed, GPUSYNC_PRIV_WATCHED);
    if (GPUSYNC_PRIV_UNLIKELY(result == GPUSYNC_PRIV_NAY)) {
        if (group->rank == 0) {
            result = gpusync_priv_grid_await(session, GPUSYNC_PRIV_WAIT_GRID_SUM, goal,
                                             GPUSYNC_PRIV_ONE_WORD);
            /* Pairs with the same release as the one above. */
            if (ordered)
                gpusync_arch_poll_done(GPUSYNC_SCOPE_AGENT);
            goal.seen = gpusync_priv_device_load(goal.word);
            gpusync_priv_post(group, 0, (uint32_t)(goal.seen >> 32));
        }
        result = gpusync_priv_follow(group, result);
    }
    if (!result)
        *value = gpusync_priv_collect(group, 0, (uint32_t)(goal.seen >> 32), 0);
    *seen = goal.seen;
    return result;
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_sum(gpusync_grid_session *session, int ordered,
                                                         uint64_t *value)
{
    const gpusync_group *group = &session->group;
    /* Every poller needs the round, and must read it before the leader arrives. */
    if (GPUSYNC_PRIV_UNLIKELY(!session->sum_known) &&
        session->group.rank < GPUSYNC_ARCH_POLLING_LANES(1))
        gpusync_priv_grid_sum_recover(session);
    /* Pairs with the member acquire below, in the other blocks. */
    if (ordered)
        gpusync_arch_member_release(GPUSYNC_SCOPE_AGENT);
    gpusync_status result = gpusync_group_sync(group);
    uint64_t seen = 0;
    if (!result) {
        if (session->group.rank == 0)
            gpusync_priv_grid_sum_arrive(session, ordered, (uint32_t)*value);
        gpusync_priv_converge(group);
        result = gpusync_priv_grid_sum_wait(session, ordered, value, &seen);
    }
    if (GPUSYNC_PRIV_UNLIKELY(result))
        return gpusync_priv_grid_give_up(session, result);
    /* Pairs with the member release above. */
    if (ordered)
        gpusync_arch_member_acquire(GPUSYNC_SCOPE_AGENT);

    if (session->group.rank == 0 && GPUSYNC_PRIV_PLAN(session, rank) == 0)
        session->lines[session->sum_round % 2].last_sum = seen;
    session->last_sum[0] = session->last_sum[1];
    session->last_sum[1] = seen;
    session->sum_round++;
    session->sum_known = 1;
    session->is_first_round = 0;
    return GPUSYNC_OK;
}

GPUSYNC_PRIV_END

#endif
