/* The bodies of device/lanes.h. Callers speak of ranks, and the hardware of lanes. */
#ifndef GPUSYNC_IMPL_GROUP_LANES_H
#define GPUSYNC_IMPL_GROUP_LANES_H

GPUSYNC_PRIV_BEGIN

/* The lane of the @p nth member in the caller's warp, which need not be the same for all callers.
 */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_lane_of(const gpusync_group *group, uint32_t nth)
{
    if (gpusync_priv_group_fills_warp(group))
        return nth;
    if (group->kind != GPUSYNC_PRIV_LANES)
        return gpusync_arch_lowest_bit(group->mask) + nth;
    uint32_t lane = 0;
    for (uint32_t step = gpusync_warp_width() / 2; step; step /= 2)
        if (gpusync_arch_count_bits(group->mask & gpusync_priv_low_bits(lane + step)) <= nth)
            lane += step;
    return lane;
}

/* That member's @p value. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_value_of(const gpusync_group *group,
                                                   gpusync_priv_type type, uint64_t value,
                                                   uint32_t nth)
{
    return group->kind == GPUSYNC_PRIV_THREAD
               ? value
               : gpusync_priv_shuffle(gpusync_priv_group_meeting(group), type, value,
                                      gpusync_priv_lane_of(group, nth));
}

GPUSYNC_PRIV_INLINE int gpusync_priv_group_is_lanes(const gpusync_group *group)
{
    return !group->status && !gpusync_priv_group_is_wide(group);
}

/* The members' lanes in which @p predicate holds. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_lanes_where(const gpusync_group *group, int predicate)
{
    if (group->kind == GPUSYNC_PRIV_THREAD)
        return predicate ? group->mask : 0;
    return gpusync_arch_ballot(gpusync_priv_group_meeting(group), predicate);
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_group_shuffle(const gpusync_group *group,
                                                              gpusync_priv_type type,
                                                              uint64_t *value, uint32_t source)
{
    if (!gpusync_priv_group_is_lanes(group) ||
        gpusync_priv_lanes_where(group, source >= group->size))
        return GPUSYNC_MISUSE;
    *value = gpusync_priv_value_of(group, type, *value, source);
    return GPUSYNC_OK;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_shuffle_u64(const gpusync_group *group,
                                                            uint64_t *value, uint32_t source)
{
    return gpusync_priv_group_shuffle(group, GPUSYNC_PRIV_U64, value, source);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_shuffle_u32(const gpusync_group *group,
                                                            uint32_t *value, uint32_t source)
{
    uint64_t bits = *value;
    const gpusync_status status =
        gpusync_priv_group_shuffle(group, GPUSYNC_PRIV_U32, &bits, source);
    *value = (uint32_t)bits;
    return status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_shuffle_f32(const gpusync_group *group,
                                                            float *value, uint32_t source)
{
    uint64_t bits = gpusync_priv_f32_bits(*value);
    const gpusync_status status =
        gpusync_priv_group_shuffle(group, GPUSYNC_PRIV_F32, &bits, source);
    *value = gpusync_priv_bits_f32(bits);
    return status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_shuffle_f64(const gpusync_group *group,
                                                            double *value, uint32_t source)
{
    uint64_t bits = gpusync_priv_f64_bits(*value);
    const gpusync_status status =
        gpusync_priv_group_shuffle(group, GPUSYNC_PRIV_F64, &bits, source);
    *value = gpusync_priv_bits_f64(bits);
    return status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_ballot(const gpusync_group *group, int predicate,
                                                       uint64_t *votes)
{
    if (!gpusync_priv_group_is_lanes(group))
        return GPUSYNC_MISUSE;
    const uint64_t lanes = gpusync_priv_lanes_where(group, predicate);
    if (group->kind != GPUSYNC_PRIV_LANES) {
        *votes = lanes >> gpusync_priv_lane_of(group, 0);
        return GPUSYNC_OK;
    }
    uint64_t ranks = 0;
    for (uint64_t rest = lanes; rest; rest &= rest - 1)
        ranks |= (uint64_t)1 << gpusync_arch_count_bits(group->mask & ~rest & (rest - 1));
    *votes = ranks;
    return GPUSYNC_OK;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_partition(gpusync_group *part,
                                                          const gpusync_group *group, int predicate)
{
    const gpusync_group whole = *group;
    if (!gpusync_priv_group_is_lanes(&whole))
        return gpusync_priv_group_make(part, GPUSYNC_PRIV_LANES, GPUSYNC_MISUSE, 0, 0, 0);
    /* Members that have returned are in neither part. */
    const uint64_t ayes = gpusync_priv_lanes_where(&whole, predicate);
    const uint64_t noes = gpusync_priv_lanes_where(&whole, !predicate);
    gpusync_group_lanes(part, predicate ? ayes : noes);
    part->handle = whole.handle;
    part->opened = whole.opened;
    part->timeout_ns = whole.timeout_ns;
    return GPUSYNC_OK;
}

GPUSYNC_PRIV_INLINE int gpusync_priv_group_takes_turns(const gpusync_group *group)
{
    return GPUSYNC_ARCH_IS_LOCKSTEP && !gpusync_priv_group_fills_warp(group);
}

/* A turn is the lane of a group's leader. An invalid group has one too, in which its calls fail. */
GPUSYNC_DEVICE_API uint64_t gpusync_group_turns(const gpusync_group *group)
{
    return gpusync_priv_group_takes_turns(group)
               ? gpusync_arch_ballot(~(uint64_t)0, group->status || group->rank == 0)
               : 1;
}

GPUSYNC_DEVICE_API int gpusync_group_has_turn(const gpusync_group *group, uint64_t turns)
{
    if (!gpusync_priv_group_takes_turns(group))
        return 1;
    const uint64_t own = group->status ? (uint64_t)1 << gpusync_lane_id() : group->mask;
    /* Opaque, or a compiler could see that a lane has one turn, and move it out of the loop. */
    return (gpusync_arch_opaque_u64(own) >> gpusync_arch_lowest_bit(turns) & 1) != 0;
}

GPUSYNC_PRIV_END

#endif
