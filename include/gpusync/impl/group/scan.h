/* Scans. Each warp scans its own members, doubling their reach with each shuffle. The warps of a
 * wide group then exchange their totals as in a reduction, and each takes in those before it. */
#ifndef GPUSYNC_IMPL_GROUP_SCAN_H
#define GPUSYNC_IMPL_GROUP_SCAN_H

GPUSYNC_PRIV_BEGIN

/* What an exclusive scan starts with. The identities of floating point, -0 and NaN, would surprise.
 */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_scan_start(gpusync_priv_type type, gpusync_op op)
{
    if (!gpusync_priv_is_float(type))
        return gpusync_priv_identity(type, op);
    if (op == GPUSYNC_OP_SUM)
        return 0;
    return gpusync_priv_infinity(type) | (op == GPUSYNC_OP_MAX ? gpusync_priv_sign_bit(type) : 0);
}

/* Turns a @p value and a @p total within the warp into those within the wide group. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_scan_warps(const gpusync_group *group,
                                                           gpusync_priv_type type, gpusync_op op,
                                                           uint64_t *value, uint64_t *total)
{
    const uint32_t width = gpusync_warp_width();
    uint64_t *partials = &group->scratch->priv_partial[group->first_warp];
    if (group->rank % width == 0)
        partials[group->rank / width] = *total;
    const gpusync_status status = gpusync_priv_group_sync(group);
    if (status)
        return status;
    *total = partials[0];
    for (uint32_t warp = 1; warp <= (group->size - 1) / width; warp++) {
        if (warp == group->rank / width)
            *value = gpusync_priv_combine(type, op, *total, *value);
        *total = gpusync_priv_combine(type, op, *total, partials[warp]);
    }
    return gpusync_priv_leave_partials(group);
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_group_scan(const gpusync_group *group,
                                                           gpusync_priv_type type, gpusync_op op,
                                                           gpusync_scan scan, uint64_t *value,
                                                           uint64_t *total)
{
    if (group->status || !gpusync_priv_op_is_valid(type, op) || (uint32_t)scan > GPUSYNC_EXCLUSIVE)
        return GPUSYNC_MISUSE;
    const uint32_t width = gpusync_warp_width();
    const uint32_t nth = group->rank % width;
    const uint32_t members = gpusync_priv_min(width, group->size - (group->rank - nth));
    /* A constant where it can be, so that the loop unrolls. */
    const uint32_t most = gpusync_priv_group_is_wide(group)  ? width
                          : group->kind == GPUSYNC_PRIV_TILE ? group->id
                                                             : members;
    uint64_t own = *value;
    for (uint32_t reach = 1; reach < most; reach *= 2) {
        const uint64_t theirs =
            gpusync_priv_value_of(group, type, own, nth >= reach ? nth - reach : nth);
        if (nth >= reach)
            own = gpusync_priv_combine(type, op, theirs, own);
    }
    uint64_t all = gpusync_priv_value_of(group, type, own, members - 1);
    if (scan == GPUSYNC_EXCLUSIVE) {
        const uint64_t before = gpusync_priv_value_of(group, type, own, nth ? nth - 1 : 0);
        own = nth           ? before
              : group->rank ? gpusync_priv_identity(type, op)
                            : gpusync_priv_scan_start(type, op);
    }
    const gpusync_status status = gpusync_priv_group_is_wide(group)
                                      ? gpusync_priv_scan_warps(group, type, op, &own, &all)
                                      : GPUSYNC_OK;
    if (!status) {
        *value = own;
        *total = all;
    }
    return status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_scan_i32(const gpusync_group *group, gpusync_op op,
                                                         gpusync_scan scan, int32_t *value,
                                                         int32_t *total)
{
    uint64_t bits = (uint32_t)*value;
    uint64_t all = 0;
    const gpusync_status status =
        gpusync_priv_group_scan(group, GPUSYNC_PRIV_I32, op, scan, &bits, &all);
    *value = (int32_t)bits;
    if (total && !status)
        *total = (int32_t)all;
    return status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_scan_u32(const gpusync_group *group, gpusync_op op,
                                                         gpusync_scan scan, uint32_t *value,
                                                         uint32_t *total)
{
    uint64_t bits = *value;
    uint64_t all = 0;
    const gpusync_status status =
        gpusync_priv_group_scan(group, GPUSYNC_PRIV_U32, op, scan, &bits, &all);
    *value = (uint32_t)bits;
    if (total && !status)
        *total = (uint32_t)all;
    return status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_scan_i64(const gpusync_group *group, gpusync_op op,
                                                         gpusync_scan scan, int64_t *value,
                                                         int64_t *total)
{
    uint64_t bits = (uint64_t)*value;
    uint64_t all = 0;
    const gpusync_status status =
        gpusync_priv_group_scan(group, GPUSYNC_PRIV_I64, op, scan, &bits, &all);
    *value = (int64_t)bits;
    if (total && !status)
        *total = (int64_t)all;
    return status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_scan_u64(const gpusync_group *group, gpusync_op op,
                                                         gpusync_scan scan, uint64_t *value,
                                                         uint64_t *total)
{
    uint64_t bits = *value;
    uint64_t all = 0;
    const gpusync_status status =
        gpusync_priv_group_scan(group, GPUSYNC_PRIV_U64, op, scan, &bits, &all);
    *value = bits;
    if (total && !status)
        *total = all;
    return status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_scan_f32(const gpusync_group *group, gpusync_op op,
                                                         gpusync_scan scan, float *value,
                                                         float *total)
{
    uint64_t bits = gpusync_priv_f32_bits(*value);
    uint64_t all = 0;
    const gpusync_status status =
        gpusync_priv_group_scan(group, GPUSYNC_PRIV_F32, op, scan, &bits, &all);
    *value = gpusync_priv_bits_f32(bits);
    if (total && !status)
        *total = gpusync_priv_bits_f32(all);
    return status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_scan_f64(const gpusync_group *group, gpusync_op op,
                                                         gpusync_scan scan, double *value,
                                                         double *total)
{
    uint64_t bits = gpusync_priv_f64_bits(*value);
    uint64_t all = 0;
    const gpusync_status status =
        gpusync_priv_group_scan(group, GPUSYNC_PRIV_F64, op, scan, &bits, &all);
    *value = gpusync_priv_bits_f64(bits);
    if (total && !status)
        *total = gpusync_priv_bits_f64(all);
    return status;
}

GPUSYNC_PRIV_END

#endif
