/* Reductions over the grid: from the callers' values to exchange.h, which has the protocol, and
 * back. */
#ifndef GPUSYNC_IMPL_GRID_REDUCE_H
#define GPUSYNC_IMPL_GRID_REDUCE_H

#include <gpusync/impl/grid/plain.h>

GPUSYNC_PRIV_BEGIN

/* Element @p nth of an array of a @p type. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_get(gpusync_priv_type type, const void *values,
                                              uint32_t nth)
{
    if (type == GPUSYNC_PRIV_F32)
        return gpusync_priv_f32_bits(((const float *)values)[nth]);
    if (type == GPUSYNC_PRIV_F64)
        return gpusync_priv_f64_bits(((const double *)values)[nth]);
    return gpusync_priv_is_64(type) ? ((const uint64_t *)values)[nth]
                                    : ((const uint32_t *)values)[nth];
}

GPUSYNC_PRIV_INLINE void gpusync_priv_put(gpusync_priv_type type, void *values, uint32_t nth,
                                          uint64_t bits)
{
    if (type == GPUSYNC_PRIV_F32)
        ((float *)values)[nth] = gpusync_priv_bits_f32(bits);
    else if (type == GPUSYNC_PRIV_F64)
        ((double *)values)[nth] = gpusync_priv_bits_f64(bits);
    else if (gpusync_priv_is_64(type))
        ((uint64_t *)values)[nth] = bits;
    else
        ((uint32_t *)values)[nth] = (uint32_t)bits;
}

/* What follows from these would otherwise be worked out ahead of the caller's loop, and hold
 * registers. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_forget(gpusync_grid_session *session)
{
    session->group.rank = gpusync_arch_opaque(session->group.rank);
    session->group.size = gpusync_arch_opaque(session->group.size);
    session->plan.count = gpusync_arch_opaque(session->plan.count);
}

/* Gives every member the results of a round that has succeeded. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_reduce_end(const gpusync_grid_session *session,
                                                           const gpusync_priv_reduction *how,
                                                           gpusync_order order, uint64_t *bits)
{
    gpusync_priv_exchange_end(session, order);
    if (how->together > 1)
        gpusync_priv_clerks_results(&session->group, how, bits);
    else
        *bits = gpusync_priv_clerks_result(&session->group, how, session->plan.count, *bits);
    return GPUSYNC_OK;
}

/* One round, which replaces as many of the @p bits as travel together. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_reduce_round(gpusync_grid_session *session,
                                                             const gpusync_priv_reduction *how,
                                                             gpusync_order order, int whose,
                                                             uint64_t *bits, uint32_t *why)
{
    const gpusync_group *group = &session->group;
    const int folds = whose == GPUSYNC_PRIV_OF_THREADS && gpusync_priv_group_is_wide(group);
    gpusync_status result = GPUSYNC_PRIV_NAY;
    int has_arrived = 0;
    gpusync_priv_grid_forget(session);
    if (GPUSYNC_PRIV_LIKELY(gpusync_priv_group_owns_scratch(group) &&
                            (session->receipt & gpusync_priv_plain_bit(how)))) {
        /* Said again of a copy, so that the compiler knows it even before it inlines the caller. */
        gpusync_grid_session block = *session;
        block.group.kind = GPUSYNC_PRIV_BLOCK;
        block.group.has_scratch = 1;
        block.receipt |= GPUSYNC_PRIV_TRUSTED;
        gpusync_priv_grid_begin_for_all(&block);
        has_arrived = gpusync_priv_exchange_plainly(&block, how, order, whose, bits, &result);
        session->claim = block.claim;
        if (GPUSYNC_PRIV_LIKELY(!result))
            return gpusync_priv_reduce_end(&block, how, order, bits);
        session->epoch = block.epoch;
        session->stamped = block.stamped;
    } else {
        gpusync_priv_grid_begin_for_all(session);
        if (whose == GPUSYNC_PRIV_OF_THREADS)
            gpusync_priv_reduce_in_warps(group, how, how->together > 1, bits);
        result = gpusync_priv_exchange_assemble(session, order, whose, GPUSYNC_PRIV_NULL);
        has_arrived = !result;
        if (gpusync_priv_exchange_is_plain(session, how))
            session->receipt |= gpusync_priv_plain_bit(how);
        if (has_arrived)
            gpusync_priv_exchange_arrive(session, how, order, folds, bits[0]);
    }
    if (!has_arrived) {
        const int lacks_member = result == GPUSYNC_PRIV_NAY && whose == GPUSYNC_PRIV_OF_THREADS;
        *why = lacks_member ? GPUSYNC_PRIV_WHY_MEMBER_LEFT : GPUSYNC_PRIV_WHY_GROUP;
        return lacks_member ? GPUSYNC_MISUSE : result;
    }
    gpusync_priv_grid_forget(session);
    result = gpusync_priv_exchange_wait(session, how, order, whose, bits);
    *why = GPUSYNC_PRIV_WHY_OTHER_SESSION;
    return result ? result : gpusync_priv_reduce_end(session, how, order, bits);
}

/* Reduces @p count values. Arrays are indexed only by the counters of loops that unroll, so they
 * stay in registers. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_reduce_all(gpusync_grid_session *session,
                                                           gpusync_priv_type type, gpusync_op op,
                                                           gpusync_order order, int whose,
                                                           uint64_t *bits, uint32_t count,
                                                           uint32_t *why)
{
    const gpusync_group *group = &session->group;
    /* The scratch has no room for several values. Only kernels that have them pay for this. */
    if (count > 1 && gpusync_priv_group_owns_scratch(group)) {
        GPUSYNC_SHARED(uint64_t, words,
                       (uint64_t)(GPUSYNC_PRIV_CLERK_WARPS + GPUSYNC_PRIV_MAX_WARPS) *
                           GPUSYNC_GRID_MAX_VALUES);
        const gpusync_priv_reduction all = {
            type, op, count == 2 ? 2U : 4U,
            words + (uint64_t)GPUSYNC_PRIV_CLERK_WARPS * GPUSYNC_GRID_MAX_VALUES, words};
        if (GPUSYNC_PRIV_LIKELY(session->receipt & gpusync_priv_plain_bit(&all)) ||
            gpusync_priv_exchange_fits(session, &all))
            return gpusync_priv_reduce_round(session, &all, order, whose, bits, why);
    }
    gpusync_priv_reduction each = {type, op, 1, GPUSYNC_PRIV_NULL, GPUSYNC_PRIV_NULL};
    if (gpusync_priv_group_is_wide(group)) {
        each.partial = &group->scratch->priv_partial[group->first_warp];
        each.gathered = group->scratch->priv_gathered;
    }
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t done = 0; done < count; done++) {
        uint64_t value = bits[0];
        const gpusync_status result =
            gpusync_priv_reduce_round(session, &each, order, whose, &value, why);
        if (result)
            return result;
        /* The next comes first, and this one goes to the end. */
        for (uint32_t nth = 0; nth < GPUSYNC_GRID_MAX_VALUES; nth++)
            bits[nth] = nth + 1 < count ? bits[(nth + 1) % GPUSYNC_GRID_MAX_VALUES] : value;
    }
    return GPUSYNC_OK;
}

/* Every failure goes through one place, since that code is long, and a caller's helper that is too
 * long is not inlined. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_reduce(gpusync_grid_session *session,
                                                            gpusync_priv_type type, gpusync_op op,
                                                            void *values, uint32_t count,
                                                            gpusync_order order, int whose)
{
    const int is_in_order = session->next == GPUSYNC_PRIV_TO_ARRIVE;
    uint32_t why = is_in_order ? GPUSYNC_PRIV_WHY_ARGUMENT : GPUSYNC_PRIV_WHY_ORDER;
    gpusync_status result = GPUSYNC_MISUSE;
    uint64_t bits[GPUSYNC_GRID_MAX_VALUES];
    if (!session->status && is_in_order && gpusync_priv_op_is_valid(type, op) &&
        (uint32_t)order <= GPUSYNC_ORDER_ACQ_REL && count - 1 < GPUSYNC_GRID_MAX_VALUES) {
        for (uint32_t nth = 0; nth < GPUSYNC_GRID_MAX_VALUES; nth++)
            bits[nth] = nth < count ? gpusync_priv_get(type, values, nth) : 0;
        result = gpusync_priv_reduce_all(session, type, op, order, whose, bits, count, &why);
    }
    if (GPUSYNC_PRIV_UNLIKELY(result)) {
        if (!session->status)
            gpusync_priv_grid_give_up(session, result, why);
        return gpusync_priv_grid_conclude(session);
    }
    GPUSYNC_PRIV_FOR_FIRST (nth, count, GPUSYNC_GRID_MAX_VALUES)
        gpusync_priv_put(type, values, nth, bits[nth]);
    return GPUSYNC_OK;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_grid_reduce_i32(gpusync_grid_session *session,
                                                          gpusync_op op, int32_t *value,
                                                          gpusync_order order)
{
    return gpusync_priv_grid_reduce(session, GPUSYNC_PRIV_I32, op, value, 1, order,
                                    GPUSYNC_PRIV_OF_LEADERS);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_grid_reduce_u32(gpusync_grid_session *session,
                                                          gpusync_op op, uint32_t *value,
                                                          gpusync_order order)
{
    return gpusync_priv_grid_reduce(session, GPUSYNC_PRIV_U32, op, value, 1, order,
                                    GPUSYNC_PRIV_OF_LEADERS);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_grid_reduce_i64(gpusync_grid_session *session,
                                                          gpusync_op op, int64_t *value,
                                                          gpusync_order order)
{
    return gpusync_priv_grid_reduce(session, GPUSYNC_PRIV_I64, op, value, 1, order,
                                    GPUSYNC_PRIV_OF_LEADERS);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_grid_reduce_u64(gpusync_grid_session *session,
                                                          gpusync_op op, uint64_t *value,
                                                          gpusync_order order)
{
    return gpusync_priv_grid_reduce(session, GPUSYNC_PRIV_U64, op, value, 1, order,
                                    GPUSYNC_PRIV_OF_LEADERS);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_grid_reduce_f32(gpusync_grid_session *session,
                                                          gpusync_op op, float *value,
                                                          gpusync_order order)
{
    return gpusync_priv_grid_reduce(session, GPUSYNC_PRIV_F32, op, value, 1, order,
                                    GPUSYNC_PRIV_OF_LEADERS);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_grid_reduce_f64(gpusync_grid_session *session,
                                                          gpusync_op op, double *value,
                                                          gpusync_order order)
{
    return gpusync_priv_grid_reduce(session, GPUSYNC_PRIV_F64, op, value, 1, order,
                                    GPUSYNC_PRIV_OF_LEADERS);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_grid_reduce_threads_i32(gpusync_grid_session *session,
                                                                  gpusync_op op, int32_t *values,
                                                                  uint32_t count,
                                                                  gpusync_order order)
{
    return gpusync_priv_grid_reduce(session, GPUSYNC_PRIV_I32, op, values, count, order,
                                    GPUSYNC_PRIV_OF_THREADS);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_grid_reduce_threads_u32(gpusync_grid_session *session,
                                                                  gpusync_op op, uint32_t *values,
                                                                  uint32_t count,
                                                                  gpusync_order order)
{
    return gpusync_priv_grid_reduce(session, GPUSYNC_PRIV_U32, op, values, count, order,
                                    GPUSYNC_PRIV_OF_THREADS);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_grid_reduce_threads_i64(gpusync_grid_session *session,
                                                                  gpusync_op op, int64_t *values,
                                                                  uint32_t count,
                                                                  gpusync_order order)
{
    return gpusync_priv_grid_reduce(session, GPUSYNC_PRIV_I64, op, values, count, order,
                                    GPUSYNC_PRIV_OF_THREADS);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_grid_reduce_threads_u64(gpusync_grid_session *session,
                                                                  gpusync_op op, uint64_t *values,
                                                                  uint32_t count,
                                                                  gpusync_order order)
{
    return gpusync_priv_grid_reduce(session, GPUSYNC_PRIV_U64, op, values, count, order,
                                    GPUSYNC_PRIV_OF_THREADS);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_grid_reduce_threads_f32(gpusync_grid_session *session,
                                                                  gpusync_op op, float *values,
                                                                  uint32_t count,
                                                                  gpusync_order order)
{
    return gpusync_priv_grid_reduce(session, GPUSYNC_PRIV_F32, op, values, count, order,
                                    GPUSYNC_PRIV_OF_THREADS);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_grid_reduce_threads_f64(gpusync_grid_session *session,
                                                                  gpusync_op op, double *values,
                                                                  uint32_t count,
                                                                  gpusync_order order)
{
    return gpusync_priv_grid_reduce(session, GPUSYNC_PRIV_F64, op, values, count, order,
                                    GPUSYNC_PRIV_OF_THREADS);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_grid_any(gpusync_grid_session *session, int *predicate,
                                                   gpusync_order order)
{
    int in_group = *predicate;
    gpusync_status status =
        session->status ? session->status : gpusync_group_any(&session->group, &in_group);
    if (status && !session->status)
        gpusync_priv_grid_fail(session, status, GPUSYNC_PRIV_WHY_GROUP);
    uint32_t groups = (uint32_t)in_group;
    status = gpusync_grid_reduce_u32(session, GPUSYNC_OP_SUM, &groups, order);
    if (!status)
        *predicate = groups != 0;
    return status;
}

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
