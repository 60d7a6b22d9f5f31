/** @file
 * Groups: making them and synchronising them.
 *
 * A constructor that returns GPUSYNC_MISUSE leaves a group of size 0, on which every call
 * returns the same. */
#ifndef GPUSYNC_DEVICE_GROUP_H
#define GPUSYNC_DEVICE_GROUP_H

#include <gpusync/device/thread.h>
#include <gpusync/device/types.h>

GPUSYNC_PRIV_BEGIN

/** The calling thread alone. */
GPUSYNC_DEVICE_API gpusync_status gpusync_group_thread(gpusync_group *group);

/** The caller's aligned run of @p width lanes: a power of two, up to the warp width. The end of
 * the block can cut it short. */
GPUSYNC_DEVICE_API gpusync_status gpusync_group_tile(gpusync_group *group, uint32_t width);

/** The caller's warp. A block's last warp can be short. */
GPUSYNC_DEVICE_API gpusync_status gpusync_group_warp(gpusync_group *group);

/** The lanes of @p mask in the caller's warp, ranked from the lowest. The caller must be one of
 * them, and they must all exist. */
GPUSYNC_DEVICE_API gpusync_status gpusync_group_lanes(gpusync_group *group, uint64_t mask);

/** As gpusync_group_lanes(), but leaves out the lanes of @p mask that do not exist. So all ones is
 * the whole warp, however wide or short. */
GPUSYNC_DEVICE_API gpusync_status gpusync_group_lanes_clipped(gpusync_group *group, uint64_t mask);

/** The lanes that are executing this call together. The hardware decides which those are. */
GPUSYNC_DEVICE_API gpusync_status gpusync_group_active(gpusync_group *group);

/**
 * The caller's block, ranked x fastest. It is a block barrier, and prepares @p scratch, which
 * GPUSYNC_SCRATCH() declares. A second call on one scratch leaves groups and sessions valid, but
 * the block forgets which object watches over its spans until it opens another.
 *
 * Callers:  every thread of the block.
 * Ordering: that of gpusync_group_sync().
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_group_block(gpusync_group *group,
                                                      gpusync_scratch *scratch);

/** The caller's block, with no scratch and no barrier. It can only sync, and give its ranks and its
 * size. Every other call on it is GPUSYNC_MISUSE. */
GPUSYNC_DEVICE_API gpusync_status gpusync_group_bare_block(gpusync_group *group);

/**
 * @p warps consecutive warps of @p block, from @p first_warp on. Spans that are in use at the same
 * time need different ids, below GPUSYNC_SPAN_IDS. The span inherits the block's deadline and
 * control.
 *
 * Callers: the span's members only; nothing is synchronised.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_group_span(gpusync_group *group,
                                                     const gpusync_group *block,
                                                     uint32_t first_warp, uint32_t warps,
                                                     uint32_t id);

/** The caller's rank in @p group. */
GPUSYNC_DEVICE_API uint32_t gpusync_group_thread_rank(const gpusync_group *group);

/** The threads in @p group. */
GPUSYNC_DEVICE_API uint32_t gpusync_group_size(const gpusync_group *group);

/** The same as gpusync_group_size(). */
GPUSYNC_DEVICE_API uint32_t gpusync_group_num_threads(const gpusync_group *group);

/** Which of its block's tiles or warps @p group is. For any other kind of group it is 0. */
GPUSYNC_DEVICE_API uint32_t gpusync_group_tile_rank(const gpusync_group *group);

/** How many such tiles or warps the block has, short ones too. For any other kind it is 1. */
GPUSYNC_DEVICE_API uint32_t gpusync_group_tile_count(const gpusync_group *group);

/** Sets the deadline of the group's own waits, and of sessions that are opened on it later. */
GPUSYNC_DEVICE_API void gpusync_group_override_timeout(gpusync_group *group, uint64_t timeout_ns);

/** Puts the group's own waits under a view's @p control: its deadline, abort and report. Without
 * this, those of spans and on shared-memory signals have the context's deadline, and the abort and
 * report of the last object with a handle that the group, its block or one of the block's spans has
 * opened. A group smaller than a span must open such an object before the signals. */
GPUSYNC_DEVICE_API void gpusync_group_attach(gpusync_group *group, gpusync_control *control);

/**
 * Says that this span is leaving with @p status, which is a timeout, an abort or a misuse. The
 * block's spans then stop waiting for each other and return it. A span whose barrier or sync fails
 * does this by itself.
 *
 * Callers: any member. Other kinds of group ignore it.
 */
GPUSYNC_DEVICE_API void gpusync_group_fail(const gpusync_group *group, gpusync_status status);

/**
 * Waits for every member.
 *
 * Callers:  every thread of @p group.
 * Ordering: on GPUSYNC_OK, what any member wrote before is visible to all.
 * Progress: only a span's sync has a deadline, and once failed it stays failed. The others are
 *           hardware barriers, which cannot time out and ignore threads that have returned.
 */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_group_sync(const gpusync_group *group);

/**
 * gpusync_group_sync(), but a span uses the hardware's named barrier id + 1 where there is one.
 * That is faster and cannot time out. The span's id should be a compile-time constant: otherwise
 * the kernel reserves every barrier, and fewer blocks fit. A checked build makes it
 * gpusync_group_sync().
 */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_group_sync_named(const gpusync_group *group);

GPUSYNC_PRIV_END

#ifndef GPUSYNC_PRIV_LINKED
#include <gpusync/impl/group/group.h>
#endif

#endif
