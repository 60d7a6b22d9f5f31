/* A token passes from block to block, the first of which may start late. Each hop waits for a
 * counter of its own, adds one to the token and sets the next counter. */
#ifndef BENCH_PROGRAMS_CHAIN_H
#define BENCH_PROGRAMS_CHAIN_H

#include "../work.h"

/* Gives the hop that the block makes first. */
GPUSYNC_DEVICE uint32_t start_chain(const struct work *work)
{
    if (gpusync_block_id(0) == 0 && work->variant)
        gpusync_sleep(work->variant * (uint64_t)1000000);
    return gpusync_block_id(0);
}

GPUSYNC_DEVICE void pass_token(const struct work *work, uint32_t hop)
{
    uint32_t *token = work->payload + gpusync_thread_id(0);
    *token = hop ? *token + 1 : work->salt + 1;
}

GPUSYNC_KERNEL(chain, struct arguments, arguments)
{
    OPEN_BLOCK(block);
    const struct work *work = &arguments.work;
    gpusync_signal_session counters;
    gpusync_signal_open(&counters, &arguments.counters, &block);
    for (uint32_t hop = start_chain(work); hop < work->rounds; hop += gpusync_grid_dim(0)) {
        if (hop && gpusync_signal_wait(&counters, hop * COUNTER_SPACING, GPUSYNC_EQ, 1,
                                       GPUSYNC_TIMEOUT_DEFAULT, NULL) != GPUSYNC_OK)
            return;
        pass_token(work, hop);
        gpusync_signal_set(&counters, (hop + 1) * COUNTER_SPACING, 1);
    }
}

/* The same through plain words, as the peer has it. */
GPUSYNC_KERNEL(chain_watched, struct arguments, arguments)
{
    const struct work *work = &arguments.work;
    uint64_t *counters = arguments.counters.words;
    gpusync_group block;
    gpusync_group_bare_block(&block);
    for (uint32_t hop = start_chain(work); hop < work->rounds; hop += gpusync_grid_dim(0)) {
        uint64_t *own = counters + (size_t)hop * COUNTER_SPACING;
        if (hop && gpusync_thread_id(0) == 0)
            expect(work, !gpusync_watch_wait_u64(&arguments.watch, own, GPUSYNC_EQ, 1,
                                                 GPUSYNC_ORDER_ACQUIRE, GPUSYNC_SCOPE_AGENT,
                                                 GPUSYNC_HERE(hop), NULL));
        gpusync_group_sync(&block);
        pass_token(work, hop);
        gpusync_group_sync(&block);
        if (gpusync_thread_id(0) == 0)
            gpusync_atomic_store_u64(own + COUNTER_SPACING, 1, GPUSYNC_ORDER_RELEASE,
                                     GPUSYNC_SCOPE_AGENT);
    }
}

#ifdef __NVCC__
GPUSYNC_KERNEL(chain_bare, struct arguments, arguments)
{
    const struct work *work = &arguments.work;
    uint64_t *counters = arguments.counters.words;
    for (uint32_t hop = start_chain(work); hop < work->rounds; hop += gridDim.x) {
        const uint32_t own = hop * COUNTER_SPACING;
        if (hop && threadIdx.x == 0)
            while (device_word(counters[own]).load(cuda::memory_order_acquire) != 1) {
            }
        __syncthreads();
        pass_token(work, hop);
        __syncthreads();
        if (threadIdx.x == 0)
            device_word(counters[own + COUNTER_SPACING]).store(1, cuda::memory_order_release);
    }
}
#endif

#endif
