/** @file
 * A grid barrier and a reduction in one call.
 *
 * Callers:  every thread of every participating group, with the same operation and order.
 * Ordering: that of gpusync_grid_sync(). With GPUSYNC_ORDER_RELAXED, only the value is carried.
 * Failure:  as gpusync_grid_sync(). The value is then left as it was. */
#ifndef GPUSYNC_DEVICE_GRID_REDUCE_H
#define GPUSYNC_DEVICE_GRID_REDUCE_H

#include <gpusync/device/collective.h>
#include <gpusync/device/grid.h>

GPUSYNC_PRIV_BEGIN

/* A 32-bit sum travels in the arrival itself. Its word is sum | uses | arrivals | status. Two such
 * words take turns, so that a fast block cannot add to a sum that a slow one has yet to read. */
#define GPUSYNC_PRIV_SUM_USE ((uint32_t)1 << 14)
#define GPUSYNC_PRIV_SUM_USES (~(GPUSYNC_PRIV_SUM_USE - 1))

GPUSYNC_PRIV_ASSERT(GPUSYNC_ARCH_GRID_SMALL *GPUSYNC_PRIV_GRID_ARRIVAL < GPUSYNC_PRIV_SUM_USE);

/* Read at the first sum rather than at open, which most kernels would pay for in vain. Neither
 * word can complete another use without this group. */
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
    /* Participant 0 takes the word's last value back out. Additions commute, so that needs none of
     * the ordering that clearing it would. */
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
    const uint64_t ticket = gpusync_priv_vote_begin(group);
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
        gpusync_priv_verdict(group, ticket, pollers, passed, GPUSYNC_PRIV_WATCHED);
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
    session->fresh = 0;
    return GPUSYNC_OK;
}

/* Neighbours share a slot, which halves the sectors that every group reads. */
GPUSYNC_PRIV_INLINE uint64_t *gpusync_priv_grid_partial(const gpusync_grid_session *session,
                                                        uint32_t nth)
{
    return &gpusync_priv_grid_slots(session->lines)[nth / 2].partial[nth % 2];
}

/* One level of a reduction by slots: each group publishes its value, and after a barrier
 * the group reduces @p count of them, from slot @p first on. Publishing alternates between two
 * sets of words, since a fast block may publish again while a slow one is still reading. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_gather(gpusync_grid_session *session,
                                                            gpusync_priv_type type, gpusync_op op,
                                                            uint64_t *value, uint32_t first,
                                                            uint32_t count)
{
    const gpusync_group *group = &session->group;
    const uint32_t turn = session->epoch % 2 * session->plan.count;
    if (group->rank == 0)
        *gpusync_priv_grid_partial(session, turn + GPUSYNC_PRIV_PLAN(session, rank)) = *value;
    gpusync_status status = gpusync_grid_sync(session);
    if (status || count == 0)
        return status;
    /* Values that fit a warp need no block barrier: each warp reduces them all, to the same bits.
     */
    const uint32_t width = gpusync_warp_width();
    const int by_warps =
        gpusync_priv_group_is_wide(group) && count <= width && group->size % width == 0;
    *value = gpusync_priv_identity(type, op);
    /* Two at a time, so that both loads are under way at once. */
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t i = by_warps ? group->rank % width : group->rank; i < count;
         i += 2 * group->size) {
        const uint64_t one = *gpusync_priv_grid_partial(session, turn + first + i);
        const uint64_t other =
            i + group->size < count
                ? *gpusync_priv_grid_partial(session, turn + first + i + group->size)
                : gpusync_priv_identity(type, op);
        *value = gpusync_priv_combine(type, op, gpusync_priv_combine(type, op, *value, one), other);
    }
    if (by_warps)
        *value = gpusync_priv_lanes_reduce(group, type, op, *value);
    else
        status = gpusync_priv_group_reduce(group, type, op, value);
    return status ? gpusync_priv_grid_fail(session, status, GPUSYNC_PRIV_WHY_GROUP) : GPUSYNC_OK;
}

/* In a large grid, only one block reads each run of this many values. */
#define GPUSYNC_PRIV_GATHER_RUN 128U

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_reduce(gpusync_grid_session *session,
                                                            gpusync_priv_type type, gpusync_op op,
                                                            uint64_t *value, gpusync_order order)
{
    if (gpusync_priv_grid_expect(session, 0))
        return session->status;
    if (!gpusync_priv_op_is_valid(type, op) || (uint32_t)order > GPUSYNC_ORDER_ACQ_REL)
        return gpusync_priv_grid_fail(session, GPUSYNC_MISUSE, GPUSYNC_PRIV_WHY_ARGUMENT);
    if (op == GPUSYNC_OP_SUM && type <= GPUSYNC_PRIV_U32 &&
        GPUSYNC_PRIV_LIKELY(session->plan.count <= GPUSYNC_ARCH_GRID_SMALL))
        return gpusync_priv_grid_sum(session, order != GPUSYNC_ORDER_RELAXED, value);

    uint64_t result = *value;
    uint32_t count = session->plan.count;
    for (int last = 0; !last; count = (count - 1) / GPUSYNC_PRIV_GATHER_RUN + 1) {
        last = count <= GPUSYNC_ARCH_GRID_MEDIUM;
        const uint32_t first =
            last ? 0
                 : gpusync_priv_min(GPUSYNC_PRIV_PLAN(session, rank) * GPUSYNC_PRIV_GATHER_RUN,
                                    count);
        const uint32_t run =
            last ? count : gpusync_priv_min(count - first, GPUSYNC_PRIV_GATHER_RUN);
        const gpusync_status status =
            gpusync_priv_grid_gather(session, type, op, &result, first, run);
        if (status)
            return status;
    }
    *value = result;
    return GPUSYNC_OK;
}

/**
 * Replaces @p value with @p op over one value per participating group: that of its first thread.
 * To reduce a value per thread, call gpusync_group_reduce_i32() first.
 *
 * Floating-point results repeat bit for bit, and are the same in all groups of the same shape.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_reduce_i32(gpusync_grid_session *session,
                                                          gpusync_op op, int32_t *value,
                                                          gpusync_order order)
{
    uint64_t bits = (uint32_t)*value;
    const gpusync_status status =
        gpusync_priv_grid_reduce(session, GPUSYNC_PRIV_I32, op, &bits, order);
    *value = (int32_t)bits;
    return status;
}

/** As gpusync_grid_reduce_i32(). */
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_reduce_u32(gpusync_grid_session *session,
                                                          gpusync_op op, uint32_t *value,
                                                          gpusync_order order)
{
    uint64_t bits = *value;
    const gpusync_status status =
        gpusync_priv_grid_reduce(session, GPUSYNC_PRIV_U32, op, &bits, order);
    *value = (uint32_t)bits;
    return status;
}

/** As gpusync_grid_reduce_i32(). */
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_reduce_i64(gpusync_grid_session *session,
                                                          gpusync_op op, int64_t *value,
                                                          gpusync_order order)
{
    uint64_t bits = (uint64_t)*value;
    const gpusync_status status =
        gpusync_priv_grid_reduce(session, GPUSYNC_PRIV_I64, op, &bits, order);
    *value = (int64_t)bits;
    return status;
}

/** As gpusync_grid_reduce_i32(). */
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_reduce_u64(gpusync_grid_session *session,
                                                          gpusync_op op, uint64_t *value,
                                                          gpusync_order order)
{
    uint64_t bits = *value;
    const gpusync_status status =
        gpusync_priv_grid_reduce(session, GPUSYNC_PRIV_U64, op, &bits, order);
    *value = bits;
    return status;
}

/** As gpusync_grid_reduce_i32(). */
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_reduce_f32(gpusync_grid_session *session,
                                                          gpusync_op op, float *value,
                                                          gpusync_order order)
{
    uint64_t bits = gpusync_priv_f32_bits(*value);
    const gpusync_status status =
        gpusync_priv_grid_reduce(session, GPUSYNC_PRIV_F32, op, &bits, order);
    *value = gpusync_priv_bits_f32(bits);
    return status;
}

/** As gpusync_grid_reduce_i32(). */
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_reduce_f64(gpusync_grid_session *session,
                                                          gpusync_op op, double *value,
                                                          gpusync_order order)
{
    uint64_t bits = gpusync_priv_f64_bits(*value);
    const gpusync_status status =
        gpusync_priv_grid_reduce(session, GPUSYNC_PRIV_F64, op, &bits, order);
    *value = gpusync_priv_bits_f64(bits);
    return status;
}

/** Replaces @p predicate with 1 if it holds in any participating thread, and otherwise with 0. */
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_any(gpusync_grid_session *session, int *predicate,
                                                   gpusync_order order)
{
    int in_group = *predicate;
    gpusync_status status =
        session->status ? session->status : gpusync_group_any(&session->group, &in_group);
    if (status)
        return session->status ? status
                               : gpusync_priv_grid_fail(session, status, GPUSYNC_PRIV_WHY_GROUP);
    uint32_t groups = (uint32_t)in_group;
    status = gpusync_grid_reduce_u32(session, GPUSYNC_OP_SUM, &groups, order);
    if (!status)
        *predicate = groups != 0;
    return status;
}

/** Replaces @p predicate with 1 if it holds in every participating thread, and otherwise with 0. */
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_all(gpusync_grid_session *session, int *predicate,
                                                   gpusync_order order)
{
    int dissent = !*predicate;
    const gpusync_status status = gpusync_grid_any(session, &dissent, order);
    if (!status)
        *predicate = !dissent;
    return status;
}

GPUSYNC_PRIV_END

#endif
