/** @file
 * Prefix sums, minima and so on, within any group.
 *
 * Callers:  every thread of the group, with the same operation and kind of scan.
 * Ordering: only the values are carried.
 * Failure:  as gpusync_group_reduce_i32(). */
#ifndef GPUSYNC_DEVICE_SCAN_H
#define GPUSYNC_DEVICE_SCAN_H

#include <gpusync/device/lanes.h>

GPUSYNC_PRIV_BEGIN

/**
 * Replaces @p value with @p op over those of the members before the caller and, if the @p scan is
 * inclusive, its own. @p total, unless NULL, receives @p op over all of them.
 *
 * An exclusive scan gives the first member the value that changes nothing: 0, all ones, or an end
 * of the type's range, which in floating point is an infinity. Results repeat bit for bit.
 */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_group_scan_i32(
    const gpusync_group *group, gpusync_op op, gpusync_scan scan, int32_t *value, int32_t *total);

/** As gpusync_group_scan_i32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_group_scan_u32(
    const gpusync_group *group, gpusync_op op, gpusync_scan scan, uint32_t *value, uint32_t *total);

/** As gpusync_group_scan_i32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_group_scan_i64(
    const gpusync_group *group, gpusync_op op, gpusync_scan scan, int64_t *value, int64_t *total);

/** As gpusync_group_scan_i32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_group_scan_u64(
    const gpusync_group *group, gpusync_op op, gpusync_scan scan, uint64_t *value, uint64_t *total);

/** As gpusync_group_scan_i32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_group_scan_f32(
    const gpusync_group *group, gpusync_op op, gpusync_scan scan, float *value, float *total);

/** As gpusync_group_scan_i32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_group_scan_f64(
    const gpusync_group *group, gpusync_op op, gpusync_scan scan, double *value, double *total);

GPUSYNC_PRIV_END

#ifndef GPUSYNC_PRIV_LINKED
#include <gpusync/impl/group/scan.h>
#endif

#endif
