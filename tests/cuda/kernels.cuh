/* The kernels of runtime.cu, which it has both as its own and from an image. */
#include <gpusync/device.h>

__device__ inline void meet_once(const gpusync_grid_view &view)
{
    GPUSYNC_SCRATCH(scratch);
    gpusync_group block;
    gpusync_grid_session grid;
    gpusync_group_block(&block, scratch);
    gpusync_grid_open(&grid, &view, &block);
    gpusync_grid_sync(&grid);
}

extern "C" __global__ void meet(gpusync_grid_view view)
{
    meet_once(view);
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
#define IN_EIGHTS __cluster_dims__(4, 2, 1)
#else
#define IN_EIGHTS
#endif

extern "C" __global__ void IN_EIGHTS meet_in_eights(gpusync_grid_view view)
{
    meet_once(view);
}

extern "C" __global__ void __launch_bounds__(128) meet_in_small_blocks(gpusync_grid_view view)
{
    meet_once(view);
}

extern "C" __global__ void await_word(const uint64_t *word, gpusync_watch_view watch, int *status)
{
    gpusync_watch_override_timeout(&watch, 3000000000);
    *status = gpusync_watch_wait_u64(&watch, word, GPUSYNC_EQ, 1, GPUSYNC_ORDER_ACQUIRE,
                                     GPUSYNC_SCOPE_SYSTEM, 0, nullptr);
}

extern "C" __global__ void send_with_a_large_stack(gpusync_signal_view view)
{
    volatile uint32_t numbers[1000];
    for (uint32_t i = 0; i < 1000; i++)
        numbers[i] = i;
    *static_cast<volatile uint64_t *>(view.words) = numbers[view.count];
}
