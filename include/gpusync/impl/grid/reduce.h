/* A reduction over the grid. sum.h has a faster one for the commonest case.
 *
 * Each group publishes its value, the grid syncs, and each group gathers and reduces them all.
 * Groups of one shape combine them in the same order, so they get the same bits. Rounds alternate
 * between two sets of words, since a fast block may publish again while a slow one is still
 * reading.
 *
 * That many reads would swamp a large grid. There, group n first reduces only the nth run of
 * values, and publishes the result for another level. */
#ifndef GPUSYNC_IMPL_GRID_REDUCE_H
#define GPUSYNC_IMPL_GRID_REDUCE_H

#include <gpusync/impl/grid/sum.h>

GPUSYNC_PRIV_BEGIN

#define GPUSYNC_PRIV_GATHER_RUN 128U
/* What a lane loads at once: enough for two blocks on each of 144 multiprocessors. */
#define GPUSYNC_PRIV_GATHER_LOADS 9U

/* The lines of one set of the last level's values. */
#define GPUSYNC_PRIV_GATHER_LINES (GPUSYNC_ARCH_GRID_MEDIUM / GPUSYNC_PRIV_GRID_HALF_LINE)
GPUSYNC_PRIV_ASSERT(GPUSYNC_ARCH_GRID_MEDIUM % GPUSYNC_PRIV_GRID_HALF_LINE == 0 &&
                    GPUSYNC_PRIV_GRID_FIRST_FREE + 2 * GPUSYNC_PRIV_GATHER_LINES <=
                        GPUSYNC_PRIV_GRID_LINES);

GPUSYNC_PRIV_INLINE int gpusync_priv_grid_is_last_level(uint32_t count)
{
    return count <= GPUSYNC_ARCH_GRID_MEDIUM;
}

/* Value @p nth of a level of @p count, in the round of @p epoch. Everyone reads the last level's,
 * so those lie side by side, in the lines. The others are in the slots. */
GPUSYNC_PRIV_INLINE uint64_t *gpusync_priv_grid_partial(const gpusync_grid_session *session,
                                                        uint32_t epoch, uint32_t count,
                                                        uint32_t nth)
{
    if (GPUSYNC_PRIV_UNLIKELY(!gpusync_priv_grid_is_last_level(count)))
        return &gpusync_priv_grid_slots(gpusync_priv_grid_opaque_lines(session))[nth]
                    .partial[epoch % 2];
    const uint32_t line = GPUSYNC_PRIV_GRID_FIRST_FREE + epoch % 2 * GPUSYNC_PRIV_GATHER_LINES +
                          nth / GPUSYNC_PRIV_GRID_HALF_LINE;
    const uint32_t word = GPUSYNC_PRIV_GRID_HALF_LINE + nth % GPUSYNC_PRIV_GRID_HALF_LINE;
    return gpusync_priv_grid_word(session, line * GPUSYNC_PRIV_GRID_LINE +
                                               word * (uint32_t)sizeof(uint64_t));
}

/* Each warp reduces all of the last level by itself, which takes one trip to memory and no block
 * barrier. The warps must be full. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_grid_reduce_by_warps(const gpusync_grid_session *session,
                                                               gpusync_priv_type type,
                                                               gpusync_op op, uint32_t count)
{
    const uint32_t width = gpusync_warp_width();
    const uint32_t lane = session->group.rank % width;
    const uint64_t *first = gpusync_priv_grid_partial(session, session->epoch, count, lane);
    const uint64_t none = gpusync_priv_identity(type, op);
    uint64_t value = none;
    /* Values fill half of each line, so they are twice as many words apart. */
    for (uint32_t i = 0; i < GPUSYNC_PRIV_GATHER_LOADS * width; i += width)
        value =
            gpusync_priv_combine(type, op, value, lane + i < count ? first[(uint64_t)2 * i] : none);
    return gpusync_priv_butterfly(gpusync_priv_low_bits(width), width, type, op, value);
}

/* A member's share of the values of a level, from @p first up to @p end. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_grid_gather(const gpusync_grid_session *session,
                                                      gpusync_priv_type type, gpusync_op op,
                                                      uint32_t count, uint32_t first, uint32_t end)
{
    const uint32_t size = session->group.size;
    const uint64_t none = gpusync_priv_identity(type, op);
    uint64_t value = none;
    /* Three at a time, so that a block of 256 reads any last level in one trip. */
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t nth = first + gpusync_arch_opaque(session->group.rank); nth < end;)
        for (uint32_t load = 0; load < 3; load++, nth += size)
            value = gpusync_priv_combine(
                type, op, value,
                nth < end ? *gpusync_priv_grid_partial(session, session->epoch, count, nth) : none);
    return value;
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_combine(gpusync_grid_session *session,
                                                             gpusync_priv_type type, gpusync_op op,
                                                             uint64_t *value, gpusync_order order)
{
    if (gpusync_priv_grid_expect(session, GPUSYNC_PRIV_TO_ARRIVE))
        return session->status;
    if (!gpusync_priv_op_is_valid(type, op) || (uint32_t)order > GPUSYNC_ORDER_ACQ_REL)
        return gpusync_priv_grid_fail(session, GPUSYNC_MISUSE, GPUSYNC_PRIV_WHY_ARGUMENT);
    if (op == GPUSYNC_OP_SUM && type <= GPUSYNC_PRIV_U32 &&
        GPUSYNC_PRIV_LIKELY(session->plan.count <= GPUSYNC_ARCH_GRID_SMALL))
        return gpusync_priv_grid_sum(session, order != GPUSYNC_ORDER_RELAXED, value);

    const gpusync_group *group = &session->group;
    const uint32_t width = gpusync_warp_width();
    uint64_t result = *value;
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t count = session->plan.count;; count = (count - 1) / GPUSYNC_PRIV_GATHER_RUN + 1) {
        gpusync_priv_grid_begin_for_all(session);
        if (group->rank == 0 && GPUSYNC_PRIV_PLAN(session, rank) < count && !session->why)
            *gpusync_priv_grid_partial(session, session->epoch, count,
                                       GPUSYNC_PRIV_PLAN(session, rank)) = result;
        if (gpusync_priv_grid_meet(session, GPUSYNC_PRIV_WAIT_GRID))
            return session->status;
        const int is_last = gpusync_priv_grid_is_last_level(count);
        if (GPUSYNC_PRIV_LIKELY(is_last && count <= GPUSYNC_PRIV_GATHER_LOADS * width &&
                                gpusync_priv_group_is_wide(group) && group->size % width == 0)) {
            result = gpusync_priv_grid_reduce_by_warps(session, type, op, count);
            break;
        }
        if (is_last) {
            result = gpusync_priv_grid_gather(session, type, op, count, 0, count);
        } else {
            const uint32_t first = GPUSYNC_PRIV_PLAN(session, rank) * GPUSYNC_PRIV_GATHER_RUN;
            if (first >= count)
                continue;
            result =
                gpusync_priv_grid_gather(session, type, op, count, first,
                                         gpusync_priv_min(count, first + GPUSYNC_PRIV_GATHER_RUN));
        }
        const gpusync_status status = gpusync_priv_group_reduce(group, type, op, &result);
        if (status)
            return gpusync_priv_grid_fail(session, status, GPUSYNC_PRIV_WHY_GROUP);
        if (is_last)
            break;
    }
    *value = result;
    return GPUSYNC_OK;
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_reduce(gpusync_grid_session *session,
                                                            gpusync_priv_type type, gpusync_op op,
                                                            uint64_t *value, gpusync_order order)
{
    gpusync_priv_grid_combine(session, type, op, value, order);
    return gpusync_priv_grid_conclude(session);
}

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
