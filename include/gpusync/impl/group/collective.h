/* Broadcasts, votes and reductions within a group.
 *
 * Lanes exchange values by shuffles. The warps of a wide group go through the scratch, where each
 * has a word of its own: they write, sync, read, and sync again before anyone can write anew. Every
 * member combines the same values in the same order, so all get the same bits. */
#ifndef GPUSYNC_IMPL_GROUP_COLLECTIVE_H
#define GPUSYNC_IMPL_GROUP_COLLECTIVE_H

#include <gpusync/impl/group/number.h>
#include <gpusync/impl/group/verdict.h>

GPUSYNC_PRIV_BEGIN

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_group_broadcast(const gpusync_group *group,
                                                                gpusync_priv_type type,
                                                                uint64_t *value, uint32_t root)
{
    const gpusync_status refused =
        root < group->size && !group->status ? GPUSYNC_OK : GPUSYNC_MISUSE;
    if (!gpusync_priv_group_is_wide(group) && (gpusync_priv_group_fills_warp(group) || !refused)) {
        /* A warp that is refused picks its own values, which is cheaper than a branch around the
         * shuffle. */
        const uint32_t from = refused ? group->rank : root;
        const uint64_t high = gpusync_priv_is_64(type)
                                  ? gpusync_priv_lanes_pick(group, (uint32_t)(*value >> 32), from)
                                  : 0;
        *value = high << 32 | gpusync_priv_lanes_pick(group, (uint32_t)*value, from);
        return refused;
    }
    if (GPUSYNC_PRIV_UNLIKELY(refused))
        return refused;

    uint64_t *word = &group->scratch->priv_partial[group->first_warp + root / gpusync_warp_width()];
    if (group->rank == root)
        *word = *value;
    gpusync_status status = gpusync_priv_group_sync(group);
    if (status)
        return status;
    const uint64_t result = *word;
    status = gpusync_priv_group_sync(group); /* before anyone reuses the word */
    if (!status)
        *value = result;
    return status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_broadcast_u32(const gpusync_group *group,
                                                              uint32_t *value, uint32_t root)
{
    uint64_t bits = *value;
    const gpusync_status status =
        gpusync_priv_group_broadcast(group, GPUSYNC_PRIV_U32, &bits, root);
    *value = (uint32_t)bits;
    return status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_broadcast_u64(const gpusync_group *group,
                                                              uint64_t *value, uint32_t root)
{
    return gpusync_priv_group_broadcast(group, GPUSYNC_PRIV_U64, value, root);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_any(const gpusync_group *group, int *predicate)
{
    if (group->status)
        return group->status;
    const int aye = group->kind == GPUSYNC_PRIV_SPAN
                        ? gpusync_arch_ballot(gpusync_priv_group_meeting(group), *predicate) != 0
                        : *predicate;
    const gpusync_status result =
        gpusync_priv_vote_end(group, gpusync_priv_vote_begin(group), aye, GPUSYNC_PRIV_WATCHED);
    if (result && result != GPUSYNC_PRIV_NAY)
        return result;
    *predicate = result == GPUSYNC_OK;
    return GPUSYNC_OK;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_all(const gpusync_group *group, int *predicate)
{
    int dissent = !*predicate;
    const gpusync_status status = gpusync_group_any(group, &dissent);
    if (!status)
        *predicate = !dissent;
    return status;
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_shuffle(uint64_t mask, gpusync_priv_type type,
                                                  uint64_t value, uint32_t lane)
{
    const uint64_t high =
        gpusync_priv_is_64(type) ? gpusync_arch_shuffle(mask, (uint32_t)(value >> 32), lane) : 0;
    return high << 32 | gpusync_arch_shuffle(mask, (uint32_t)value, lane);
}

/* Reduces over the lanes of a whole aligned run of @p width that are a multiple of @p apart from
 * the caller. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_butterfly(uint64_t mask, uint32_t width, uint32_t apart,
                                                    gpusync_priv_type type, gpusync_op op,
                                                    uint64_t value)
{
    for (uint32_t distance = width / 2; distance >= apart; distance /= 2)
        value = gpusync_priv_combine(
            type, op, value, gpusync_priv_shuffle(mask, type, value, gpusync_lane_id() ^ distance));
    return value;
}

/* Reduces over a whole warp of the @p group. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_warp_reduce(const gpusync_group *group,
                                                      gpusync_priv_type type, gpusync_op op,
                                                      uint64_t value)
{
    const uint64_t whole_warp = gpusync_priv_low_bits(gpusync_warp_width());
#if GPUSYNC_ARCH_HAS_LANES_REDUCE
    if (type == GPUSYNC_PRIV_I32 || type == GPUSYNC_PRIV_U32)
        return gpusync_arch_lanes_reduce(whole_warp, op, type == GPUSYNC_PRIV_I32, (uint32_t)value);
    if (op == GPUSYNC_OP_MIN || op == GPUSYNC_OP_MAX) {
        /* By sort keys: the best high half, and then the best low half of those that have it. The
         * worst key stands for a NaN, and is one's. */
        const uint32_t worst = op == GPUSYNC_OP_MIN ? ~0U : 0;
        const uint64_t key = gpusync_priv_is_nan(type, value)
                                 ? ((uint64_t)worst << 32 | worst) & gpusync_priv_all_bits(type)
                                 : gpusync_priv_sort_key(type, value);
        const uint32_t high =
            gpusync_priv_is_64(type)
                ? gpusync_arch_lanes_reduce(whole_warp, op, 0, (uint32_t)(key >> 32))
                : 0;
        const uint32_t low =
            gpusync_arch_lanes_reduce(whole_warp, op, 0, key >> 32 == high ? (uint32_t)key : worst);
        return gpusync_priv_from_sort_key(type, (uint64_t)high << 32 | low);
    }
#endif
    /* Only a block's lanes must all be at the same call. */
#if GPUSYNC_ARCH_HAS_WARP_SUM_F64
    if (type == GPUSYNC_PRIV_F64 && op == GPUSYNC_OP_SUM && group->kind == GPUSYNC_PRIV_BLOCK)
        return gpusync_priv_f64_bits(gpusync_arch_warp_sum_f64(gpusync_priv_bits_f64(value)));
    if (type == GPUSYNC_PRIV_F32 && op == GPUSYNC_OP_SUM && group->kind == GPUSYNC_PRIV_BLOCK)
        return gpusync_priv_f32_bits(
            (float)gpusync_arch_warp_sum_f64((double)gpusync_priv_bits_f32(value)));
#endif
    (void)group;
    return gpusync_priv_butterfly(whole_warp, gpusync_warp_width(), 1, type, op, value);
}

/* Reduces over the group's members in the caller's warp. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_lanes_reduce(const gpusync_group *group,
                                                       gpusync_priv_type type, gpusync_op op,
                                                       uint64_t value)
{
    const uint64_t whole_warp = gpusync_priv_low_bits(gpusync_warp_width());
#if GPUSYNC_ARCH_HAS_LANES_REDUCE
    if (type == GPUSYNC_PRIV_I32 || type == GPUSYNC_PRIV_U32)
        return gpusync_arch_lanes_reduce(gpusync_priv_group_meeting(group), op,
                                         type == GPUSYNC_PRIV_I32, (uint32_t)value);
#endif
    /* A wide group's mask follows from its size, and so need not stay in registers. */
    const uint32_t width = gpusync_warp_width();
    const int is_wide = gpusync_priv_group_is_wide(group);
    if (GPUSYNC_PRIV_LIKELY(is_wide ? (group->rank | (width - 1)) < group->size
                                    : group->mask == whole_warp))
        return gpusync_priv_warp_reduce(group, type, op, value);
    if (group->kind == GPUSYNC_PRIV_TILE && group->size == group->id)
        return gpusync_priv_butterfly(group->mask, group->id, 1, type, op, value);

    /* Any other set: each lane takes in the lane at next, then doubles its reach. A lane with
     * nobody left points at itself. The lowest ends up with everything. This is rare, so it hides
     * its operands as slow code does. */
    const uint64_t mask = is_wide ? gpusync_priv_low_bits(gpusync_arch_anew(group->size) % width)
                                  : gpusync_arch_opaque_u64(group->mask) & whole_warp;
    const uint32_t lane = gpusync_arch_anew(is_wide ? group->rank % width : gpusync_lane_id());
    const uint64_t above = mask & ~gpusync_priv_low_bits(lane + 1);
    uint32_t next = above ? gpusync_arch_lowest_bit(above) : lane;
    for (uint32_t reach = 1; reach < gpusync_arch_count_bits(mask); reach *= 2) {
        const uint64_t theirs = gpusync_priv_shuffle(mask, type, value, next);
        const uint32_t after = gpusync_arch_shuffle(mask, next, next);
        if (next != lane)
            value = gpusync_priv_combine(type, op, value, theirs);
        next = after == next ? lane : after;
    }
    return gpusync_priv_shuffle(mask, type, value, gpusync_arch_lowest_bit(mask));
}

/* Before anyone reuses a wide group's partials. All are on their way, so a span needs no deadline.
 */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_leave_partials(const gpusync_group *group)
{
    if (group->kind == GPUSYNC_PRIV_SPAN)
        return gpusync_priv_span_vote(group, GPUSYNC_PRIV_AYE, GPUSYNC_PRIV_UNWATCHED);
    gpusync_arch_block_sync();
    return GPUSYNC_OK;
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_group_reduce(const gpusync_group *group,
                                                             gpusync_priv_type type, gpusync_op op,
                                                             uint64_t *value)
{
    if (group->status || !gpusync_priv_op_is_valid(type, op))
        return GPUSYNC_MISUSE;
    if (group->kind == GPUSYNC_PRIV_THREAD)
        return GPUSYNC_OK;
    uint64_t result = gpusync_priv_lanes_reduce(group, type, op, *value);
    if (gpusync_priv_group_is_wide(group)) {
        const uint32_t width = gpusync_warp_width();
        uint64_t *partials = &group->scratch->priv_partial[group->first_warp];
        if (group->rank % width == 0)
            partials[group->rank / width] = result;
        gpusync_status status = gpusync_priv_group_sync(group);
        if (status)
            return status;
        result = partials[0];
        for (uint32_t warp = 1; warp <= (group->size - 1) / width; warp++)
            result = gpusync_priv_combine(type, op, result, partials[warp]);
        status = gpusync_priv_leave_partials(group);
        if (status)
            return status;
    }
    *value = result;
    return GPUSYNC_OK;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_reduce_i32(const gpusync_group *group,
                                                           gpusync_op op, int32_t *value)
{
    uint64_t bits = (uint32_t)*value;
    const gpusync_status status = gpusync_priv_group_reduce(group, GPUSYNC_PRIV_I32, op, &bits);
    *value = (int32_t)bits;
    return status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_reduce_u32(const gpusync_group *group,
                                                           gpusync_op op, uint32_t *value)
{
    uint64_t bits = *value;
    const gpusync_status status = gpusync_priv_group_reduce(group, GPUSYNC_PRIV_U32, op, &bits);
    *value = (uint32_t)bits;
    return status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_reduce_i64(const gpusync_group *group,
                                                           gpusync_op op, int64_t *value)
{
    uint64_t bits = (uint64_t)*value;
    const gpusync_status status = gpusync_priv_group_reduce(group, GPUSYNC_PRIV_I64, op, &bits);
    *value = (int64_t)bits;
    return status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_reduce_u64(const gpusync_group *group,
                                                           gpusync_op op, uint64_t *value)
{
    uint64_t bits = *value;
    const gpusync_status status = gpusync_priv_group_reduce(group, GPUSYNC_PRIV_U64, op, &bits);
    *value = bits;
    return status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_reduce_f32(const gpusync_group *group,
                                                           gpusync_op op, float *value)
{
    uint64_t bits = gpusync_priv_f32_bits(*value);
    const gpusync_status status = gpusync_priv_group_reduce(group, GPUSYNC_PRIV_F32, op, &bits);
    *value = gpusync_priv_bits_f32(bits);
    return status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_reduce_f64(const gpusync_group *group,
                                                           gpusync_op op, double *value)
{
    uint64_t bits = gpusync_priv_f64_bits(*value);
    const gpusync_status status = gpusync_priv_group_reduce(group, GPUSYNC_PRIV_F64, op, &bits);
    *value = gpusync_priv_bits_f64(bits);
    return status;
}

GPUSYNC_PRIV_END

#endif
