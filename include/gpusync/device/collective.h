/** @file
 * Broadcasts, votes and reductions within a group.
 *
 * Callers:  every thread of the group, with the same root or operation.
 * Ordering: only the value is carried. Call gpusync_group_sync() to order other memory.
 * Failure:  as gpusync_group_sync(); a bad root or operation is GPUSYNC_MISUSE. The value is
 *           then left as it was. */
#ifndef GPUSYNC_DEVICE_COLLECTIVE_H
#define GPUSYNC_DEVICE_COLLECTIVE_H

#include <gpusync/device/group.h>

GPUSYNC_PRIV_BEGIN

/** Replaces @p value with that of member @p root. */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_group_broadcast_u32(const gpusync_group *group, uint32_t *value, uint32_t root);

/** As gpusync_group_broadcast_u32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_group_broadcast_u64(const gpusync_group *group, uint64_t *value, uint32_t root);

/** Replaces @p predicate with 1 if it holds in any member, and otherwise with 0. */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_group_any(const gpusync_group *group,
                                                                     int *predicate);

/** Replaces @p predicate with 1 if it holds in every member, and otherwise with 0. */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_group_all(const gpusync_group *group,
                                                                     int *predicate);

/** Replaces @p value with @p op over every member's. The order of operations depends only on the
 * group's shape and the warp width, so floating-point results repeat bit for bit. */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_group_reduce_i32(const gpusync_group *group, gpusync_op op, int32_t *value);

/** As gpusync_group_reduce_i32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_group_reduce_u32(const gpusync_group *group, gpusync_op op, uint32_t *value);

/** As gpusync_group_reduce_i32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_group_reduce_i64(const gpusync_group *group, gpusync_op op, int64_t *value);

/** As gpusync_group_reduce_i32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_group_reduce_u64(const gpusync_group *group, gpusync_op op, uint64_t *value);

/** As gpusync_group_reduce_i32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_group_reduce_f32(const gpusync_group *group, gpusync_op op, float *value);

/** As gpusync_group_reduce_i32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_group_reduce_f64(const gpusync_group *group, gpusync_op op, double *value);

GPUSYNC_PRIV_END

#ifndef GPUSYNC_PRIV_LINKED
#include <gpusync/impl/group/collective.h>
#endif

#endif
