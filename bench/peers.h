/* The peers that HIP and CUDA both have: cooperative groups' grid sync. */
#ifndef BENCH_PEERS_H
#define BENCH_PEERS_H

#include "work.h"

namespace cg = cooperative_groups;

template <bool skewed, typename Sync> __device__ void grid_rounds(const work *work, Sync sync)
{
    const struct words words = words_of(work);
    for (uint32_t round = 0; round < work->rounds; round++) {
        if (skewed)
            skew(work, round);
        write_word(work, words, round);
        sync();
        check_word(work, words, round);
    }
}

GPUSYNC_KERNEL(grid_cg, struct arguments, arguments)
{
    const cg::grid_group grid = cg::this_grid();
    grid_rounds<false>(&arguments.work, [&] { grid.sync(); });
}

GPUSYNC_KERNEL(grid_skewed_cg, struct arguments, arguments)
{
    const cg::grid_group grid = cg::this_grid();
    grid_rounds<true>(&arguments.work, [&] { grid.sync(); });
}

/* Two words take turns, on lines of their own. */
GPUSYNC_DEVICE uint32_t *word_for(void *state, uint32_t round)
{
    return static_cast<uint32_t *>(state) + (round % 2 ? 64 : 0);
}

GPUSYNC_KERNEL(broadcast_cg, struct arguments, arguments)
{
    const work *work = &arguments.work;
    const cg::grid_group grid = cg::this_grid();
    for (uint32_t round = 0, root = 0; round < work->rounds; round++, root = next_block(root)) {
        if (blockIdx.x == root && threadIdx.x == 0)
            *word_for(arguments.state, round) = stamp_of(work, round) + blockIdx.x;
        grid.sync();
        expect(work, *word_for(arguments.state, round) == stamp_of(work, round) + root);
    }
}

/* The sums run on, so that nothing has to be cleared. */
GPUSYNC_KERNEL(reduce_cg, struct arguments, arguments)
{
    const work *work = &arguments.work;
    const cg::grid_group grid = cg::this_grid();
    for (uint32_t round = 0, older = 0, newer = 0; round < work->rounds; round++) {
        if (threadIdx.x == 0)
            atomicAdd(word_for(arguments.state, round), stamp_of(work, round) + blockIdx.x);
        grid.sync();
        const uint32_t total = *word_for(arguments.state, round);
        expect(work, total - older == sum_of(stamp_of(work, round), gridDim.x));
        older = newer;
        newer = total;
    }
}

#endif
