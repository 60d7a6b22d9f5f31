/* The peers on NVIDIA. */
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/semaphore>

#define SHUFFLE_XOR(value, distance) __shfl_xor_sync(~0U, value, distance)
#include "peers.h"

using device_barrier = cuda::barrier<cuda::thread_scope_device>;

GPUSYNC_KERNEL(barrier_init, struct arguments, arguments)
{
    if (blockIdx.x == 0 && threadIdx.x == 0)
        init(static_cast<device_barrier *>(arguments.state), gridDim.x);
}

GPUSYNC_DEVICE void barrier_sync(void *state)
{
    __builtin_assume(__isGlobal(state));
    __syncthreads();
    if (threadIdx.x == 0)
        static_cast<device_barrier *>(state)->arrive_and_wait();
    __syncthreads();
}

GPUSYNC_KERNEL(grid_barrier, struct arguments, arguments)
{
    grid_rounds<false>(&arguments.work, [&] { barrier_sync(arguments.state); });
}

GPUSYNC_KERNEL(grid_skewed_barrier, struct arguments, arguments)
{
    grid_rounds<true>(&arguments.work, [&] { barrier_sync(arguments.state); });
}

GPUSYNC_KERNEL(watch_bare, struct arguments, arguments)
{
    cuda::atomic_ref<uint32_t, cuda::thread_scope_device> word(
        *static_cast<uint32_t *>(arguments.state));
    HOP_ROUNDS(&arguments.work, while (word.load(cuda::memory_order_acquire) != round) continue,
               word.store(round + 1, cuda::memory_order_release))
}

using device_mutex = cuda::binary_semaphore<cuda::thread_scope_device>;
using device_semaphore = cuda::counting_semaphore<cuda::thread_scope_device>;

GPUSYNC_KERNEL(mutex_init, struct arguments, arguments)
{
    if (blockIdx.x == 0 && threadIdx.x == 0)
        new (arguments.state) device_mutex(1);
}

GPUSYNC_KERNEL(semaphore_init, struct arguments, arguments)
{
    if (blockIdx.x == 0 && threadIdx.x == 0)
        new (arguments.state) device_semaphore(PERMITS);
}

/* The least that a fair lock can be, with no deadline and no holder. Zeros are its start. */
struct ticket_lock {
    cuda::atomic<uint32_t, cuda::thread_scope_device> drawn;
    cuda::atomic<uint32_t, cuda::thread_scope_device> served;

    __device__ void acquire()
    {
        const uint32_t ticket = drawn.fetch_add(1, cuda::memory_order_relaxed);
        while (const uint32_t ahead = ticket - served.load(cuda::memory_order_acquire))
            if (ahead > 1)
                __nanosleep(32 * (ahead - 1));
    }

    __device__ void release()
    {
        served.fetch_add(1, cuda::memory_order_release);
    }
};

template <typename Lock, bool is_skewed>
__device__ void lock_rounds(const work *work, void *state, uint32_t count)
{
    __builtin_assume(__isGlobal(state));
    Lock *lock = static_cast<Lock *>(state);
    const auto take = [=] {
        if (threadIdx.x == 0)
            lock->acquire();
        __syncthreads();
    };
    const auto give = [=] {
        __syncthreads();
        if (threadIdx.x == 0)
            lock->release();
    };
    LOCK_ROUNDS(work, count, is_skewed, take(), give())
}

GPUSYNC_KERNEL(mutex_libcu, struct arguments, arguments)
{
    lock_rounds<device_mutex, false>(&arguments.work, arguments.state, 0);
}

GPUSYNC_KERNEL(mutex_ticket, struct arguments, arguments)
{
    lock_rounds<ticket_lock, false>(&arguments.work, arguments.state, 0);
}

GPUSYNC_KERNEL(mutex_skewed_libcu, struct arguments, arguments)
{
    lock_rounds<device_mutex, true>(&arguments.work, arguments.state, 0);
}

GPUSYNC_KERNEL(semaphore_libcu, struct arguments, arguments)
{
    lock_rounds<device_semaphore, false>(&arguments.work, arguments.state, blockIdx.x);
}

template <unsigned size> __device__ auto tile()
{
    return cg::tiled_partition<size>(cg::this_thread_block());
}

GPUSYNC_KERNEL(warp_sync_cg, struct arguments, arguments)
{
    __shared__ uint32_t words[2 * GROUP_THREADS];
    const auto warp = tile<32>();
    GROUP_SYNC_ROUNDS(&arguments.work, words, warp.sync())
}

GPUSYNC_KERNEL(block_sync_cg, struct arguments, arguments)
{
    __shared__ uint32_t words[2 * GROUP_THREADS];
    GROUP_SYNC_ROUNDS(&arguments.work, words, cg::this_thread_block().sync())
}

template <unsigned size> __device__ void broadcast_rounds(const work *work)
{
    const auto group = tile<size>();
    GROUP_VALUE_ROUNDS(work, size, value = group.shfl(value, round % size), stamp + round % size);
}

template <unsigned size> __device__ void reduce_rounds(const work *work)
{
    const auto group = tile<size>();
    GROUP_VALUE_ROUNDS(work, size, value = cg::reduce(group, value, cg::plus<uint32_t>()),
                       sum_of(stamp, size));
}

GPUSYNC_KERNEL(warp_broadcast_cg, struct arguments, arguments)
{
    broadcast_rounds<32>(&arguments.work);
}

GPUSYNC_KERNEL(block_broadcast_cg, struct arguments, arguments)
{
    broadcast_rounds<GROUP_THREADS>(&arguments.work);
}

GPUSYNC_KERNEL(warp_reduce_cg, struct arguments, arguments)
{
    reduce_rounds<32>(&arguments.work);
}

GPUSYNC_KERNEL(block_reduce_cg, struct arguments, arguments)
{
    reduce_rounds<GROUP_THREADS>(&arguments.work);
}

/* Only nvcc can read its headers. */
#if defined(__NVCC__) && __has_include(<nccl_device.h>)
#include <nccl_device.h>

/* The session needs only these members of a communicator. Each block is a rank. */
template <bool ordered> __device__ void nccl_rounds(const work *work, void *state)
{
    ncclDevComm comm = {};
    comm.lsaRank = static_cast<int>(blockIdx.x);
    comm.lsaSize = static_cast<int>(gridDim.x);
    comm.resourceWindow_inlined.lsaFlatBase = static_cast<char *>(state);
    comm.resourceWindow_inlined.stride4G = NCCL_SPACING >> 32;
    comm.lsaBarrier.nBarriers = 1;
    ncclLsaBarrierSession<ncclCoopCta> barrier(ncclCoopCta(), comm, ncclTeamTagLsa(), 0);
    const struct words words = words_of(work);
    FOR_ROUNDS (work, round) {
        if (ordered)
            write_word(work, words, round);
        barrier.sync(ncclCoopCta(),
                     ordered ? cuda::memory_order_acq_rel : cuda::memory_order_relaxed);
        if (ordered)
            check_word(work, words, round);
    }
}

GPUSYNC_KERNEL(lsa_nccl, struct arguments, arguments)
{
    nccl_rounds<true>(&arguments.work, arguments.state);
}

GPUSYNC_KERNEL(lsa_relaxed_nccl, struct arguments, arguments)
{
    nccl_rounds<false>(&arguments.work, arguments.state);
}
#endif
