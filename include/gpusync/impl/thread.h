/* The bodies of device/thread.h. */
#ifndef GPUSYNC_IMPL_THREAD_H
#define GPUSYNC_IMPL_THREAD_H

#include <gpusync/arch/arch.h>

GPUSYNC_PRIV_BEGIN

/* @p count is 1 to 64. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_low_bits(uint32_t count)
{
    return ~(uint64_t)0 >> (8 * sizeof(uint64_t) - count);
}

GPUSYNC_DEVICE_API uint32_t gpusync_thread_id(uint32_t axis)
{
    return gpusync_arch_thread_id(axis);
}

GPUSYNC_DEVICE_API uint32_t gpusync_block_dim(uint32_t axis)
{
    return gpusync_arch_block_dim(axis);
}

GPUSYNC_DEVICE_API uint32_t gpusync_block_id(uint32_t axis)
{
    return gpusync_arch_block_id(axis);
}

GPUSYNC_DEVICE_API uint32_t gpusync_grid_dim(uint32_t axis)
{
    return gpusync_arch_grid_dim(axis);
}

GPUSYNC_DEVICE_API uint32_t gpusync_thread_rank(void)
{
    return gpusync_thread_id(0) +
           gpusync_block_dim(0) *
               (gpusync_thread_id(1) + gpusync_block_dim(1) * gpusync_thread_id(2));
}

/* The same for slow code, of which nothing is then worked out ahead of the caller's loop. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_thread_rank_anew(void)
{
    return gpusync_thread_id(0) +
           gpusync_arch_anew(gpusync_block_dim(0)) *
               (gpusync_thread_id(1) +
                gpusync_arch_anew(gpusync_block_dim(1)) * gpusync_thread_id(2));
}

GPUSYNC_DEVICE_API uint32_t gpusync_thread_count(void)
{
    return gpusync_block_dim(0) * gpusync_block_dim(1) * gpusync_block_dim(2);
}

GPUSYNC_DEVICE_API uint32_t gpusync_block_rank(void)
{
    return gpusync_block_id(0) +
           gpusync_grid_dim(0) * (gpusync_block_id(1) + gpusync_grid_dim(1) * gpusync_block_id(2));
}

GPUSYNC_DEVICE_API uint32_t gpusync_block_count(void)
{
    return gpusync_grid_dim(0) * gpusync_grid_dim(1) * gpusync_grid_dim(2);
}

GPUSYNC_DEVICE_API uint32_t gpusync_warp_width(void)
{
    return gpusync_arch_warp_width();
}

GPUSYNC_DEVICE_API uint32_t gpusync_lane_id(void)
{
    return gpusync_arch_lane();
}

GPUSYNC_DEVICE_API void gpusync_fence(gpusync_order order, gpusync_scope scope)
{
    if (order & GPUSYNC_ORDER_ACQUIRE)
        gpusync_arch_fence_acquire(scope);
    if (order & GPUSYNC_ORDER_RELEASE)
        gpusync_arch_fence_release(scope);
}

GPUSYNC_DEVICE_API void gpusync_sleep(uint64_t duration_ns)
{
    const uint32_t nap_ns = duration_ns < 1000000 ? (uint32_t)duration_ns / 8 : 100000;
    const uint64_t start = gpusync_arch_clock();
    do
        gpusync_arch_pause(nap_ns);
    while ((gpusync_arch_clock() - start) * GPUSYNC_ARCH_NS_PER_TICK < duration_ns);
}

GPUSYNC_PRIV_END

#endif
