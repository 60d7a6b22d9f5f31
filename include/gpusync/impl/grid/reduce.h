#ifndef GPUSYNC_IMPL_GRID_REDUCE_H
#define GPUSYNC_IMPL_GRID_REDUCE_H

#include <gpusync/impl/grid/sum.h>

GPUSYNC_PRIV_BEGIN

/* Neighbours share a slot, which halves the sectors that every group reads. */
GPUSYNC_PRIV_INLINE uint64_t *gpusync_priv_grid_partial(const gpusync_grid_session *session,
                                                        uint32_t nth)
{
    return &gpusync_priv_grid_slots(session->lines)[nth / 2].partial[nth % 2];
}

/* One level of a reduction by slots: each group publishes its value, and after a barrier the group
 * reduces @p count of them, from slot @p first on. Publishing alternates between two sets of words,
 * since a fast block may publish again while a slow one is still reading. */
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
    /* Values that fit a warp need no block barrier: each warp reduces them all, to the same
     * bits. */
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
    if (gpusync_priv_grid_expect(session, GPUSYNC_PRIV_TO_ARRIVE))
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
    if (status)
        return session->status ? status
                               : gpusync_priv_grid_fail(session, status, GPUSYNC_PRIV_WHY_GROUP);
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
