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

GPUSYNC_PRIV_ASSERT(GPUSYNC_ARCH_GRID_SMALL *GPUSYNC_PRIV_GRID_ARRIVAL < GPUSYNC_PRIV_SUM_USE);

/* The uses that a sum's word shows when @p round is complete. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_sum_complete(uint32_t round)
{
    return (round / 2 + 1) * GPUSYNC_PRIV_SUM_USE;
}

/* Participant 0's leader keeps what each word last held, and a copy on its receipt. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_keep_sum(const gpusync_grid_session *session,
                                                    uint64_t seen)
{
    const uint32_t word = (session->epoch - 1) % 2;
    session->lines[word].last_sum = seen;
    if (gpusync_priv_grid_has_receipt(session))
        gpusync_priv_grid_receipt(session)->last_sum[word] = seen;
}

/* It reads them back for a fresh sum. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_recover_sums(const gpusync_grid_session *session,
                                                        uint64_t last[2])
{
    for (uint32_t word = 0; word < 2; word++) {
        last[word] = session->lines[word].last_sum;
        if (gpusync_priv_grid_has_receipt(session))
            gpusync_priv_grid_receipt(session)->last_sum[word] = last[word];
    }
}

/* The first warp's part in an arrival at a fused sum. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_sum_arrive(gpusync_grid_session *session, int ordered,
                                                      uint32_t value, uint64_t last[2])
{
    const int is_first = GPUSYNC_PRIV_PLAN(session, rank) == 0;
    if (gpusync_priv_grid_has_receipt(session)) {
        const gpusync_priv_receipt *receipt = gpusync_priv_grid_receipt(session);
        session->epoch = receipt->count[GPUSYNC_PRIV_GRID_SUM] + 1;
        last[0] = receipt->last_sum[0];
        last[1] = receipt->last_sum[1];
    }
    /* Pairs with the acquires in gpusync_priv_grid_sum_wait(). */
    if (ordered && session->group.rank < GPUSYNC_ARCH_POLLING_LANES(1))
        gpusync_arch_fence_release(GPUSYNC_SCOPE_AGENT);
    const uint32_t round = session->epoch - 1;
    const uint64_t first = gpusync_priv_sum_complete(round) - (round % 2 ? last[1] : last[0]) -
                           (session->plan.count - 1) * GPUSYNC_PRIV_GRID_ARRIVAL;
    if (session->group.rank == 0)
        gpusync_arch_add(&session->lines[round % 2].sum,
                         (is_first ? first : GPUSYNC_PRIV_GRID_ARRIVAL) + ((uint64_t)value << 32),
                         GPUSYNC_SCOPE_AGENT);
    gpusync_priv_grid_sign(session, GPUSYNC_PRIV_GRID_SUM);
}

/* On success every member has the sum in @p value, and the leader its whole word in @p seen. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_sum_wait(gpusync_grid_session *session,
                                                              int ordered, uint64_t *value,
                                                              uint64_t *seen)
{
    const gpusync_group *group = &session->group;
    const uint32_t round = session->epoch - 1;
    const uint32_t pollers = gpusync_priv_min(group->size, GPUSYNC_ARCH_POLLING_LANES(1));
    const uint32_t tally = gpusync_priv_vote_begin(group);
    gpusync_priv_goal goal = gpusync_priv_goal_of(&session->lines[round % 2].sum, GPUSYNC_EQ,
                                                  gpusync_priv_sum_complete(round),
                                                  GPUSYNC_SCOPE_AGENT, GPUSYNC_PRIV_FAILED);
    /* A stray arrival, by a session that is out of step, would have changed the sum. */
    goal.ignored = ~(GPUSYNC_PRIV_EPOCH - 1);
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
    uint64_t last[2] = {0, 0};
    if (gpusync_priv_grid_begin(session, GPUSYNC_PRIV_GRID_SUM) && group->rank == 0 &&
        GPUSYNC_PRIV_PLAN(session, rank) == 0 && !session->why)
        gpusync_priv_grid_recover_sums(session, last);
    /* Pairs with the member acquire below, in the other blocks. */
    if (ordered)
        gpusync_arch_member_release(GPUSYNC_SCOPE_AGENT);
    gpusync_status result = gpusync_priv_assemble(group, session->why);
    uint64_t seen = 0;
    if (!result) {
        if (group->rank < gpusync_warp_width())
            gpusync_priv_grid_sum_arrive(session, ordered, (uint32_t)*value, last);
        if (!group->has_scratch)
            gpusync_priv_converge(group);
        result = gpusync_priv_grid_sum_wait(session, ordered, value, &seen);
    }
    if (GPUSYNC_PRIV_UNLIKELY(result))
        return gpusync_priv_grid_give_up(session, result, GPUSYNC_PRIV_WHY_OTHER_SESSION);
    /* Pairs with the member release above. */
    if (ordered)
        gpusync_arch_member_acquire(GPUSYNC_SCOPE_AGENT);

    if (group->rank == 0 && GPUSYNC_PRIV_PLAN(session, rank) == 0)
        gpusync_priv_grid_keep_sum(session, seen);
    gpusync_priv_grid_leave(session);
    return GPUSYNC_OK;
}

GPUSYNC_PRIV_END

#endif
