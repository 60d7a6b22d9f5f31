/** @file
 * What one thread can do alone, spelled the same on every target. An axis is 0, 1 or 2. */
#ifndef GPUSYNC_DEVICE_THREAD_H
#define GPUSYNC_DEVICE_THREAD_H

#include <gpusync/types.h>

GPUSYNC_PRIV_BEGIN

/** The caller's position in its block. */
GPUSYNC_DEVICE_API uint32_t gpusync_thread_id(uint32_t axis);

/** The block's extent. */
GPUSYNC_DEVICE_API uint32_t gpusync_block_dim(uint32_t axis);

/** The block's position in the grid. */
GPUSYNC_DEVICE_API uint32_t gpusync_block_id(uint32_t axis);

/** The grid's extent, in blocks. */
GPUSYNC_DEVICE_API uint32_t gpusync_grid_dim(uint32_t axis);

/** The caller's flat position in its block, x fastest. */
GPUSYNC_DEVICE_API uint32_t gpusync_thread_rank(void);

/** The threads in a block. */
GPUSYNC_DEVICE_API uint32_t gpusync_thread_count(void);

/** The block's flat position in the grid, x fastest. */
GPUSYNC_DEVICE_API uint32_t gpusync_block_rank(void);

/** The blocks in the grid. */
GPUSYNC_DEVICE_API uint32_t gpusync_block_count(void);

/** The lanes in a full warp: 32 or 64. */
GPUSYNC_DEVICE_API uint32_t gpusync_warp_width(void);

/** The caller's position in its warp. */
GPUSYNC_DEVICE_API uint32_t gpusync_lane_id(void);

/** A fence. A release pairs with another thread's acquire through any word between them. */
GPUSYNC_DEVICE_API void gpusync_fence(gpusync_order order, gpusync_scope scope);

/** Lets other threads run for about @p duration_ns. */
GPUSYNC_DEVICE_API void gpusync_sleep(uint64_t duration_ns);

GPUSYNC_PRIV_END

#ifndef GPUSYNC_PRIV_LINKED
#include <gpusync/impl/thread.h>
#endif

#endif
