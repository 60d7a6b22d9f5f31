/** @file
 * A grid barrier and a reduction in one call.
 *
 * Callers:  every thread of every participating group, with the same operation, count and order.
 * Ordering: that of gpusync_grid_sync(). With GPUSYNC_ORDER_RELAXED there is no fence, and only the
 *           values are carried.
 * Failure:  as gpusync_grid_sync(). The values are then left as they were.
 *
 * Floating-point sums are IEEE additions in an order that does not depend on who arrives when. They
 * repeat bit for bit, and are the same in all groups of one shape. */
#ifndef GPUSYNC_DEVICE_GRID_REDUCE_H
#define GPUSYNC_DEVICE_GRID_REDUCE_H

#include <gpusync/device/collective.h>
#include <gpusync/device/grid.h>

GPUSYNC_PRIV_BEGIN

/**
 * Replaces each of @p count @p values with @p op over that value in every participating thread.
 * @p count is from 1 to GPUSYNC_GRID_MAX_VALUES. A block of two or more whole warps takes them
 * all in one round if the state has room. Any other group takes a round for each, so with several
 * values all groups must be such blocks, or none.
 */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_grid_reduce_threads_i32(gpusync_grid_session *session, gpusync_op op, int32_t *values,
                                uint32_t count, gpusync_order order);

/** As gpusync_grid_reduce_threads_i32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_grid_reduce_threads_u32(gpusync_grid_session *session, gpusync_op op, uint32_t *values,
                                uint32_t count, gpusync_order order);

/** As gpusync_grid_reduce_threads_i32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_grid_reduce_threads_i64(gpusync_grid_session *session, gpusync_op op, int64_t *values,
                                uint32_t count, gpusync_order order);

/** As gpusync_grid_reduce_threads_i32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_grid_reduce_threads_u64(gpusync_grid_session *session, gpusync_op op, uint64_t *values,
                                uint32_t count, gpusync_order order);

/** As gpusync_grid_reduce_threads_i32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_grid_reduce_threads_f32(gpusync_grid_session *session, gpusync_op op, float *values,
                                uint32_t count, gpusync_order order);

/** As gpusync_grid_reduce_threads_i32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_grid_reduce_threads_f64(gpusync_grid_session *session, gpusync_op op, double *values,
                                uint32_t count, gpusync_order order);

/** Replaces @p value with @p op over one value per participating group: that of its first thread.
 * The other threads' are ignored. */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_grid_reduce_i32(
    gpusync_grid_session *session, gpusync_op op, int32_t *value, gpusync_order order);

/** As gpusync_grid_reduce_i32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_grid_reduce_u32(
    gpusync_grid_session *session, gpusync_op op, uint32_t *value, gpusync_order order);

/** As gpusync_grid_reduce_i32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_grid_reduce_i64(
    gpusync_grid_session *session, gpusync_op op, int64_t *value, gpusync_order order);

/** As gpusync_grid_reduce_i32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_grid_reduce_u64(
    gpusync_grid_session *session, gpusync_op op, uint64_t *value, gpusync_order order);

/** As gpusync_grid_reduce_i32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_grid_reduce_f32(
    gpusync_grid_session *session, gpusync_op op, float *value, gpusync_order order);

/** As gpusync_grid_reduce_i32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_grid_reduce_f64(
    gpusync_grid_session *session, gpusync_op op, double *value, gpusync_order order);

/** Replaces @p predicate with 1 if it holds in any participating thread, and otherwise with 0. */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_grid_any(gpusync_grid_session *session,
                                                                    int *predicate,
                                                                    gpusync_order order);

/** Replaces @p predicate with 1 if it holds in every participating thread, and otherwise with 0. */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_grid_all(gpusync_grid_session *session,
                                                                    int *predicate,
                                                                    gpusync_order order);

GPUSYNC_PRIV_END

#ifndef GPUSYNC_PRIV_LINKED
#include <gpusync/impl/grid/reduce.h>
#endif

#endif
