/* The peers that HIP and CUDA both have: cooperative groups' grid sync. */
#ifndef BENCH_PEERS_H
#define BENCH_PEERS_H

#include "work.h"

namespace cg = cooperative_groups;

template <bool skewed, typename Sync> __device__ void grid_rounds(const work *work, Sync sync)
{
    const struct words words = words_of(work);
    FOR_ROUNDS (work, round) {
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

GPUSYNC_KERNEL(grid_relaxed_cg, struct arguments, arguments)
{
    const cg::grid_group grid = cg::this_grid();
    FOR_ROUNDS (&arguments.work, round) {
        grid.sync();
    }
}

/* The textbook block sum. A block barrier must come before @p partial is used again. */
template <unsigned count> __device__ void block_sum(double (&sums)[count], double (*partial)[count])
{
    const unsigned width = gpusync_warp_width();
    for (unsigned nth = 0; nth < count; nth++) {
        for (unsigned distance = width / 2; distance; distance /= 2)
            sums[nth] += SHUFFLE_XOR(sums[nth], distance);
        if (threadIdx.x % width == 0)
            partial[threadIdx.x / width][nth] = sums[nth];
    }
    __syncthreads();
    for (unsigned nth = 0; nth < count; nth++) {
        sums[nth] = 0;
        for (unsigned warp = 0; warp < GROUP_THREADS / width; warp++)
            sums[nth] += partial[warp][nth];
    }
}

/* Each block has a slot, and adds them all. The result repeats bit for bit, as ours does. */
template <unsigned count>
__device__ void sum_slots(double (&sums)[count], void *state, uint32_t round)
{
    __shared__ double partial[2][GROUP_THREADS / 32][count];
    const uint32_t first = round % 2 * gridDim.x * count;
    double *slots = static_cast<double *>(state) + first;
    block_sum(sums, partial[0]);
    for (unsigned nth = 0; nth < count; nth++) {
        if (threadIdx.x == 0)
            slots[nth * gridDim.x + blockIdx.x] = sums[nth];
        sums[nth] = 0;
    }
    cg::this_grid().sync();
    for (unsigned i = threadIdx.x; i < gridDim.x; i += GROUP_THREADS)
        for (unsigned nth = 0; nth < count; nth++)
            sums[nth] += slots[nth * gridDim.x + i];
    block_sum(sums, partial[1]);
}

/* Three lines take turns, so that one can be cleared. The last bits change from run to run. */
template <unsigned count>
__device__ void sum_atomics(double (&sums)[count], void *state, uint32_t round)
{
    __shared__ double partial[GROUP_THREADS / 32][count];
    double(*lines)[32] = static_cast<double(*)[32]>(state);
    block_sum(sums, partial);
    for (unsigned nth = 0; nth < count && threadIdx.x == 0; nth++) {
        atomicAdd(&lines[round % 3][nth], sums[nth]);
        if (blockIdx.x == 0)
            lines[(round + 1) % 3][nth] = 0;
    }
    cg::this_grid().sync();
    for (unsigned nth = 0; nth < count; nth++)
        sums[nth] = lines[round % 3][nth];
}

#define SUM_KERNEL(name, count, ordered, how)                                                \
    GPUSYNC_KERNEL(name##_##how, struct arguments, arguments)                                \
    {                                                                                        \
        SUM_ROUNDS(&arguments.work, count, ordered, sum_##how(sums, arguments.state, round)) \
    }

SUM_KERNEL(sum, 1, true, slots)
SUM_KERNEL(sum, 1, true, atomics)
SUM_KERNEL(sum_relaxed, 1, false, slots)
SUM_KERNEL(sum_four, 4, true, slots)

/* Two words take turns, on lines of their own. */
GPUSYNC_DEVICE uint32_t *word_for(void *state, uint32_t round)
{
    return static_cast<uint32_t *>(state) + (round % 2 ? 64 : 0);
}

GPUSYNC_KERNEL(broadcast_cg, struct arguments, arguments)
{
    const work *work = &arguments.work;
    const cg::grid_group grid = cg::this_grid();
    uint32_t root = 0;
    FOR_ROUNDS (work, round) {
        if (blockIdx.x == root && threadIdx.x == 0)
            *word_for(arguments.state, round) = stamp_of(work, round) + blockIdx.x;
        grid.sync();
        expect(work, *word_for(arguments.state, round) == stamp_of(work, round) + root);
        root = next_block(root);
    }
}

/* The sums run on, so that nothing has to be cleared. */
GPUSYNC_KERNEL(reduce_cg, struct arguments, arguments)
{
    const work *work = &arguments.work;
    const cg::grid_group grid = cg::this_grid();
    uint32_t older = 0;
    uint32_t newer = 0;
    FOR_ROUNDS (work, round) {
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
