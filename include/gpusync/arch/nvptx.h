/* NVIDIA, sm_70 and later. arch.h lists what each function does. */
#ifndef GPUSYNC_ARCH_NVPTX_H
#define GPUSYNC_ARCH_NVPTX_H

#include <gpusync/arch/nvptx_atomic.h>

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#error "libgpusync needs sm_70 or later"
#endif

#define GPUSYNC_ARCH_NS_PER_TICK 1U
#define GPUSYNC_ARCH_CLOCK_VARIES 0
#define GPUSYNC_ARCH_IS_LOCKSTEP 0
#define GPUSYNC_ARCH_FAST_POLLS 256U
#define GPUSYNC_ARCH_SHARED_POLLS 2048U
#define GPUSYNC_ARCH_SLOW_POLLS 32U
#define GPUSYNC_ARCH_POLLS_FIRST 1
/* A warp that has diverged takes 20 ns to come together again. */
#define GPUSYNC_ARCH_POLLING_LANES(needed) 32U
#define GPUSYNC_ARCH_HAS_BLOCK_COUNT 1
#define GPUSYNC_ARCH_HAS_NAMED_SYNC 1

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
#define GPUSYNC_ARCH_HAS_LANES_REDUCE 1
#else
#define GPUSYNC_ARCH_HAS_LANES_REDUCE 0
#endif

/* The others from sm_80 on have the instruction, but few units for doubles. */
#if defined(__CUDA_ARCH__) && \
    (__CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000)
#define GPUSYNC_ARCH_HAS_WARP_SUM_F64 1
#else
#define GPUSYNC_ARCH_HAS_WARP_SUM_F64 0
#endif

/* Measured on an H100 and an H200; the delays are in cycles. */
#define GPUSYNC_ARCH_GRID_SMALL 160U
#define GPUSYNC_ARCH_GRID_MEDIUM 640U
#define GPUSYNC_ARCH_BOARD_VALUES 640U
#define GPUSYNC_ARCH_RUN_BITS 5U
#define GPUSYNC_ARCH_BOARD_DELAY(values) ((values) <= 16 ? 100U : 300U + (values) * 3 / 2)
#define GPUSYNC_ARCH_RUN_DELAY 600U
#define GPUSYNC_ARCH_GRID_DELAY(blocks) \
    ((blocks) <= 16     ? 0U            \
     : (blocks) <= 160  ? 150U          \
     : (blocks) <= 300  ? 200U          \
     : (blocks) <= 640  ? 350U          \
     : (blocks) <= 1200 ? 550U          \
     : (blocks) <= 2400 ? 850U          \
                        : 1700U)

#ifdef GPUSYNC_PRIV_SINGLE_SOURCE
#define GPUSYNC_PRIV_PTX_ID(axis, variable, reg) \
    ((axis) == 0 ? (variable).x : (axis) == 1 ? (variable).y : (variable).z)
#else
#define GPUSYNC_PRIV_PTX_ID(axis, variable, reg)                \
    (uint32_t)((axis) == 0   ? __nvvm_read_ptx_sreg_##reg##_x() \
               : (axis) == 1 ? __nvvm_read_ptx_sreg_##reg##_y() \
                             : __nvvm_read_ptx_sreg_##reg##_z())
#endif

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_thread_id(uint32_t axis)
{
    return GPUSYNC_PRIV_PTX_ID(axis, threadIdx, tid);
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_block_dim(uint32_t axis)
{
    return GPUSYNC_PRIV_PTX_ID(axis, blockDim, ntid);
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_block_id(uint32_t axis)
{
    return GPUSYNC_PRIV_PTX_ID(axis, blockIdx, ctaid);
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_grid_dim(uint32_t axis)
{
    return GPUSYNC_PRIV_PTX_ID(axis, gridDim, nctaid);
}

#define GPUSYNC_PRIV_PTX_LOCATE(axis)                                               \
    __asm__ volatile("mov.u32 %0, %%ctaid." axis "; mov.u32 %1, %%nctaid." axis ";" \
                     : "=r"(*block), "=r"(*blocks))

GPUSYNC_PRIV_INLINE void gpusync_arch_locate(uint32_t axis, uint32_t *block, uint32_t *blocks)
{
    if (axis == 0)
        GPUSYNC_PRIV_PTX_LOCATE("x");
    else if (axis == 1)
        GPUSYNC_PRIV_PTX_LOCATE("y");
    else
        GPUSYNC_PRIV_PTX_LOCATE("z");
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_launch(void)
{
    uint64_t id;
    __asm__ volatile("mov.u64 %0, %%gridid;" : "=l"(id));
    return id;
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_warp_width(void)
{
    return 32;
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_lane(void)
{
    uint32_t lane;
    __asm__("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_active_lanes(void)
{
    uint32_t mask;
    __asm__ volatile("activemask.b32 %0;" : "=r"(mask));
    return mask;
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_count_bits(uint64_t mask)
{
    uint32_t count;
    __asm__("popc.b32 %0, %1;" : "=r"(count) : "r"((uint32_t)mask));
    return count;
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_lowest_bit(uint64_t mask)
{
    return gpusync_arch_count_bits(~mask & (mask - 1));
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_ballot(uint64_t mask, int predicate)
{
    uint32_t votes;
    __asm__ volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }"
                     : "=r"(votes)
                     : "r"(predicate), "r"((uint32_t)mask));
    return votes & mask;
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_shuffle(uint64_t mask, uint32_t value, uint32_t lane)
{
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, %2;"
                     : "+r"(value)
                     : "r"(lane), "r"((uint32_t)mask));
    return value;
}

#if GPUSYNC_ARCH_HAS_LANES_REDUCE
#define GPUSYNC_PRIV_PTX_REDUX(form) \
    __asm__ volatile("redux.sync." form " %0, %0, %1;" : "+r"(value) : "r"((uint32_t)mask))

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_lanes_reduce(uint64_t mask, gpusync_op op, int is_signed,
                                                       uint32_t value)
{
    if (op == GPUSYNC_OP_SUM)
        GPUSYNC_PRIV_PTX_REDUX("add.u32");
    else if (op == GPUSYNC_OP_AND)
        GPUSYNC_PRIV_PTX_REDUX("and.b32");
    else if (op == GPUSYNC_OP_OR)
        GPUSYNC_PRIV_PTX_REDUX("or.b32");
    else if (op == GPUSYNC_OP_MIN && is_signed)
        GPUSYNC_PRIV_PTX_REDUX("min.s32");
    else if (op == GPUSYNC_OP_MIN)
        GPUSYNC_PRIV_PTX_REDUX("min.u32");
    else if (is_signed)
        GPUSYNC_PRIV_PTX_REDUX("max.s32");
    else
        GPUSYNC_PRIV_PTX_REDUX("max.u32");
    return value;
}
#endif

#if GPUSYNC_ARCH_HAS_WARP_SUM_F64
/* Two products with a matrix of ones do the work of ten shuffles, in IEEE arithmetic: the first
 * sums each four lanes, and the second those sums. The whole warp must make this very call. */
GPUSYNC_PRIV_INLINE double gpusync_arch_warp_sum_f64(double value)
{
    __asm__ volatile("{ .reg .f64 one, none, even, odd;"
                     "  mov.f64 one, 0d3FF0000000000000;"
                     "  mov.f64 none, 0d8000000000000000;"
                     "  mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64"
                     "      {even, odd}, {one}, {%0}, {none, none};"
                     "  add.rn.f64 even, even, odd;"
                     "  mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64"
                     "      {%0, odd}, {even}, {one}, {none, none}; }"
                     : "+d"(value));
    return value;
}
#endif

GPUSYNC_PRIV_INLINE void gpusync_arch_lanes_sync(uint64_t mask)
{
    __asm__ volatile("bar.warp.sync %0;" ::"r"((uint32_t)mask) : "memory");
}

GPUSYNC_PRIV_INLINE void gpusync_arch_converge(uint64_t mask)
{
    gpusync_arch_lanes_sync(mask);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_block_sync(void)
{
    __syncthreads();
}

/* A block barrier that also counts the threads whose predicate holds. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_block_count(int predicate)
{
#ifdef GPUSYNC_PRIV_SINGLE_SOURCE
    return (uint32_t)__syncthreads_count(predicate);
#else
    return (uint32_t)__nvvm_bar0_popc(predicate);
#endif
}

/* Barrier 0 is the block's. An id that is not a constant makes ptxas reserve all 16. */
GPUSYNC_PRIV_INLINE void gpusync_arch_named_sync(uint32_t id, uint32_t warps)
{
    __asm__ volatile("barrier.sync %0, %1;" ::"r"(id + 1), "r"(warps * gpusync_arch_warp_width())
                     : "memory");
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_opaque(uint32_t value)
{
    __asm__ volatile("" : "+r"(value));
    return value;
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_opaque_u64(uint64_t value)
{
    __asm__ volatile("" : "+l"(value));
    return value;
}

/* ptxas sees through an empty statement, but cannot know this zero. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_anew(uint32_t value)
{
    uint32_t multiprocessor;
    __asm__ volatile("mov.u32 %0, %%smid;" : "=r"(multiprocessor));
    return value + (multiprocessor >> 31);
}

/* ptxas moves no read of the clock across a fence, and does not know that n * n + n is even. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_late_zero(void)
{
    uint32_t even;
    __asm__ volatile("mov.u32 %0, %%clock; mad.lo.u32 %0, %0, %0, %0;" : "=r"(even)::"memory");
    return even & 1;
}

/* From sm_90 on an address in shared memory has the block's place in its cluster, which ptxas would
 * read anew, slowly, in every branch. */
GPUSYNC_PRIV_INLINE void *gpusync_arch_pin(void *pointer)
{
#if defined(__NVCC__) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    if (__isShared(pointer))
        return __cvta_shared_to_generic(
            gpusync_arch_anew((uint32_t)__cvta_generic_to_shared(pointer)));
#endif
    return pointer;
}

/* In relocatable code a function's registers count against the bounds of every kernel that calls
 * it, and fail the link. Such a local is better on the stack. */
GPUSYNC_PRIV_INLINE void *gpusync_arch_cold(void *local)
{
#ifdef __CUDACC_RDC__
    __asm__ volatile("" : "+l"(local)::"memory");
#endif
    return local;
}

/* The statement keeps it there for the compiler, and the unknown offset for ptxas. */
GPUSYNC_PRIV_INLINE void *gpusync_arch_stacked(void *local)
{
    __asm__ volatile("" ::"l"(local) : "memory");
    return (char *)local + gpusync_arch_anew(0) * sizeof(uint64_t);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_hold(const void *mirror, uint32_t place)
{
    (void)mirror;
    (void)place;
}

GPUSYNC_PRIV_INLINE void gpusync_arch_trap(void)
{
    __asm__ volatile("trap;");
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_clock(void)
{
    uint64_t ns;
    __asm__ volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
}

GPUSYNC_PRIV_INLINE void gpusync_arch_pause(uint32_t ns)
{
    if (ns)
        __asm__ volatile("nanosleep.u32 %0;" ::"r"(ns));
}

GPUSYNC_PRIV_INLINE void gpusync_arch_delay(uint32_t cycles)
{
    uint32_t start;
    uint32_t now;
    __asm__ volatile("mov.u32 %0, %%clock;" : "=r"(start));
    for (now = start; now - start < cycles;) /* NOLINT(bugprone-infinite-loop) */
        __asm__ volatile("mov.u32 %0, %%clock;" : "=r"(now));
}

#endif
