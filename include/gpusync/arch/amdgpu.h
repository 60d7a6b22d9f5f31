/* AMD, gfx9 to gfx12, at each target's default wave width. arch.h lists what each function does. */
#ifndef GPUSYNC_ARCH_AMDGPU_H
#define GPUSYNC_ARCH_AMDGPU_H

#include <gpusync/arch/operation.h>
#include <gpusync/types.h>

#define GPUSYNC_ARCH_CLOCK_VARIES 1
#define GPUSYNC_ARCH_ACCESS(scope) (scope)
#define GPUSYNC_ARCH_IS_LOCKSTEP 1
#define GPUSYNC_ARCH_FAST_POLLS 256U
#define GPUSYNC_ARCH_SHARED_POLLS 2048U
#define GPUSYNC_ARCH_SLOW_POLLS 16U
#define GPUSYNC_ARCH_POLLS_FIRST 0
#define GPUSYNC_ARCH_POLLING_LANES(needed) (needed)
#define GPUSYNC_ARCH_HAS_BLOCK_COUNT 0
#define GPUSYNC_ARCH_HAS_NAMED_SYNC 0
#define GPUSYNC_ARCH_HAS_LANES_REDUCE 0
#define GPUSYNC_ARCH_HAS_WARP_SUM_F64 0

/* Boards differ; these are the usual 25 MHz and 100 MHz. */
#if defined(__gfx900__) || defined(__gfx906__) || defined(__gfx908__) || defined(__gfx90a__)
#define GPUSYNC_ARCH_NS_PER_TICK 40U
#else
#define GPUSYNC_ARCH_NS_PER_TICK 10U
#endif

/* Not measured. Atomics on one line are reported to be slow here, so grids spread out early. */
#define GPUSYNC_ARCH_GRID_SMALL 32U
#define GPUSYNC_ARCH_GRID_MEDIUM 256U
#define GPUSYNC_ARCH_BOARD_VALUES 256U
#define GPUSYNC_ARCH_RUN_BITS 5U
#define GPUSYNC_ARCH_RUN_DELAY 512U
#define GPUSYNC_ARCH_BOARD_DELAY(values) GPUSYNC_ARCH_GRID_DELAY(values)
#define GPUSYNC_ARCH_GRID_DELAY(blocks) ((blocks) <= GPUSYNC_ARCH_GRID_SMALL ? 0U : 512U)

/* Old compilers do not name the family. Only they may see the width's macro: hipcc 7 warns of it
 * even behind a false &&. */
#if __clang_major__ < 17
#if __AMDGCN_WAVEFRONT_SIZE == 32
#define GPUSYNC_PRIV_AMD_OLD_RDNA
#endif
#endif

#if defined(__GFX12__)
#define GPUSYNC_PRIV_AMD_DRAIN "s_wait_storecnt 0x0"
#elif defined(__GFX10__) || defined(__GFX11__) || defined(GPUSYNC_PRIV_AMD_OLD_RDNA)
#define GPUSYNC_PRIV_AMD_DRAIN "s_waitcnt_vscnt null, 0x0"
#else
#define GPUSYNC_PRIV_AMD_DRAIN "s_waitcnt vmcnt(0)"
#endif

/* The builtins want a literal scope: 3 is the workgroup, 4 the agent and 5 the system. */
#define GPUSYNC_PRIV_AMD_ATOMIC(scope, builtin, ...)                              \
    ((scope) == GPUSYNC_SCOPE_SYSTEM  ? builtin(__VA_ARGS__, __ATOMIC_RELAXED, 5) \
     : (scope) == GPUSYNC_SCOPE_AGENT ? builtin(__VA_ARGS__, __ATOMIC_RELAXED, 4) \
                                      : builtin(__VA_ARGS__, __ATOMIC_RELAXED, 3))

#define GPUSYNC_PRIV_AMD_FENCE(scope, order)            \
    do {                                                \
        if ((scope) == GPUSYNC_SCOPE_SYSTEM)            \
            __builtin_amdgcn_fence(order, "");          \
        else if ((scope) == GPUSYNC_SCOPE_AGENT)        \
            __builtin_amdgcn_fence(order, "agent");     \
        else if ((scope) == GPUSYNC_SCOPE_BLOCK)        \
            __builtin_amdgcn_fence(order, "workgroup"); \
        else                                            \
            __builtin_amdgcn_fence(order, "wavefront"); \
    } while (0)

#define GPUSYNC_PRIV_AMD_ID(axis, name)                      \
    (uint32_t)((axis) == 0   ? __builtin_amdgcn_##name##_x() \
               : (axis) == 1 ? __builtin_amdgcn_##name##_y() \
                             : __builtin_amdgcn_##name##_z())

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_thread_id(uint32_t axis)
{
    return GPUSYNC_PRIV_AMD_ID(axis, workitem_id);
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_block_dim(uint32_t axis)
{
#ifdef GPUSYNC_PRIV_SINGLE_SOURCE
    return GPUSYNC_PRIV_AMD_ID(axis, workgroup_size);
#else
    /* The builtin depends on the code-object version, which bitcode must leave open. The HSA
     * dispatch packet does not: its sizes follow two 16-bit header words. */
    typedef const __attribute__((address_space(4))) uint16_t *packet;
    return ((packet)__builtin_amdgcn_dispatch_ptr())[2 + axis];
#endif
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_block_id(uint32_t axis)
{
    return GPUSYNC_PRIV_AMD_ID(axis, workgroup_id);
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_grid_dim(uint32_t axis)
{
    return GPUSYNC_PRIV_AMD_ID(axis, grid_size) / gpusync_arch_block_dim(axis);
}

/* An operand of the assembly itself would be moved into a vector register ahead of any loop. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_opaque(uint32_t value)
{
    uint32_t zero;
    __asm__ volatile("v_mov_b32 %0, 0" : "=v"(zero));
    return value ^ zero;
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_opaque_u64(uint64_t value)
{
    return (uint64_t)gpusync_arch_opaque((uint32_t)(value >> 32)) << 32 |
           gpusync_arch_opaque((uint32_t)value);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_locate(uint32_t axis, uint32_t *block, uint32_t *blocks)
{
    *block = gpusync_arch_block_id(axis);
    *blocks =
        GPUSYNC_PRIV_AMD_ID(axis, grid_size) / gpusync_arch_opaque(gpusync_arch_block_dim(axis));
}

/* A launch's packet keeps its place in its queue until the launch has ended. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_launch(void)
{
    const uint64_t packet_bytes = 64;
    return (uint64_t)__builtin_amdgcn_dispatch_ptr() / packet_bytes;
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_warp_width(void)
{
#if __has_builtin(__builtin_amdgcn_wavefrontsize)
    return __builtin_amdgcn_wavefrontsize();
#else
    return __AMDGCN_WAVEFRONT_SIZE;
#endif
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_lane(void)
{
    return __builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(~0U, 0));
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_count_bits(uint64_t mask)
{
    return (uint32_t)__builtin_popcountll(mask);
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_lowest_bit(uint64_t mask)
{
    return (uint32_t)__builtin_ctzll(mask);
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_ballot(uint64_t mask, int predicate)
{
#if __clang_major__ >= 19
    return __builtin_amdgcn_ballot_w64(predicate != 0) & mask;
#else
    const int not_equal = 33;
    return __builtin_amdgcn_uicmp((uint32_t)predicate, 0, not_equal) & mask;
#endif
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_active_lanes(void)
{
    return gpusync_arch_ballot(~(uint64_t)0, 1);
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_shuffle(uint64_t mask, uint32_t value, uint32_t lane)
{
    (void)mask; /* lanes run in lockstep */
    return (uint32_t)__builtin_amdgcn_ds_bpermute((int)(lane * sizeof value), (int)value);
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_load(const uint64_t *word, gpusync_scope scope)
{
    return GPUSYNC_PRIV_AMD_ATOMIC(scope, __hip_atomic_load, word);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_store(uint64_t *word, uint64_t value, gpusync_scope scope)
{
    GPUSYNC_PRIV_AMD_ATOMIC(scope, __hip_atomic_store, word, value);
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_fetch_add(uint64_t *word, uint64_t value,
                                                    gpusync_scope scope)
{
    return GPUSYNC_PRIV_AMD_ATOMIC(scope, __hip_atomic_fetch_add, word, value);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_add(uint64_t *word, uint64_t value, gpusync_scope scope)
{
    (void)gpusync_arch_fetch_add(word, value, scope);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_or(uint64_t *word, uint64_t value, gpusync_scope scope)
{
    (void)GPUSYNC_PRIV_AMD_ATOMIC(scope, __hip_atomic_fetch_or, word, value);
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_cas(uint64_t *word, uint64_t expected, uint64_t value,
                                              gpusync_scope scope)
{
    (void)GPUSYNC_PRIV_AMD_ATOMIC(scope, __hip_atomic_compare_exchange_strong, word, &expected,
                                  value, __ATOMIC_RELAXED);
    return expected;
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_load_u32(const uint32_t *word, gpusync_scope scope)
{
    return GPUSYNC_PRIV_AMD_ATOMIC(scope, __hip_atomic_load, word);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_store_u32(uint32_t *word, uint32_t value, gpusync_scope scope)
{
    GPUSYNC_PRIV_AMD_ATOMIC(scope, __hip_atomic_store, word, value);
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_fetch_add_u32(uint32_t *word, uint32_t value,
                                                        gpusync_scope scope)
{
    return GPUSYNC_PRIV_AMD_ATOMIC(scope, __hip_atomic_fetch_add, word, value);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_and_u32(uint32_t *word, uint32_t value, gpusync_scope scope)
{
    (void)GPUSYNC_PRIV_AMD_ATOMIC(scope, __hip_atomic_fetch_and, word, value);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_or_u32(uint32_t *word, uint32_t value, gpusync_scope scope)
{
    (void)GPUSYNC_PRIV_AMD_ATOMIC(scope, __hip_atomic_fetch_or, word, value);
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_cas_u32(uint32_t *word, uint32_t expected, uint32_t value,
                                                  gpusync_scope scope)
{
    (void)GPUSYNC_PRIV_AMD_ATOMIC(scope, __hip_atomic_compare_exchange_strong, word, &expected,
                                  value, __ATOMIC_RELAXED);
    return expected;
}

/* The body of gpusync_arch_atomic(). NOLINTBEGIN(bugprone-macro-parentheses) */
#define GPUSYNC_PRIV_AMD_OPERATE(type, signed_type)                                              \
    (void)acquires;                                                                              \
    switch (operation) {                                                                         \
    case GPUSYNC_PRIV_LOAD:                                                                      \
        return GPUSYNC_PRIV_AMD_ATOMIC(scope, __hip_atomic_load, word);                          \
    case GPUSYNC_PRIV_STORE:                                                                     \
        GPUSYNC_PRIV_AMD_ATOMIC(scope, __hip_atomic_store, word, value);                         \
        return 0;                                                                                \
    case GPUSYNC_PRIV_EXCHANGE:                                                                  \
        return GPUSYNC_PRIV_AMD_ATOMIC(scope, __hip_atomic_exchange, word, value);               \
    case GPUSYNC_PRIV_CAS:                                                                       \
        (void)GPUSYNC_PRIV_AMD_ATOMIC(scope, __hip_atomic_compare_exchange_strong, word,         \
                                      &expected, value, __ATOMIC_RELAXED);                       \
        return expected;                                                                         \
    case GPUSYNC_PRIV_ADD:                                                                       \
        return GPUSYNC_PRIV_AMD_ATOMIC(scope, __hip_atomic_fetch_add, word, value);              \
    case GPUSYNC_PRIV_MIN:                                                                       \
        return GPUSYNC_PRIV_AMD_ATOMIC(scope, __hip_atomic_fetch_min, word, value);              \
    case GPUSYNC_PRIV_MAX:                                                                       \
        return GPUSYNC_PRIV_AMD_ATOMIC(scope, __hip_atomic_fetch_max, word, value);              \
    case GPUSYNC_PRIV_SIGNED_MIN:                                                                \
        return (type)GPUSYNC_PRIV_AMD_ATOMIC(scope, __hip_atomic_fetch_min, (signed_type *)word, \
                                             (signed_type)value);                                \
    case GPUSYNC_PRIV_SIGNED_MAX:                                                                \
        return (type)GPUSYNC_PRIV_AMD_ATOMIC(scope, __hip_atomic_fetch_max, (signed_type *)word, \
                                             (signed_type)value);                                \
    case GPUSYNC_PRIV_AND:                                                                       \
        return GPUSYNC_PRIV_AMD_ATOMIC(scope, __hip_atomic_fetch_and, word, value);              \
    default:                                                                                     \
        break;                                                                                   \
    }                                                                                            \
    return GPUSYNC_PRIV_AMD_ATOMIC(scope, __hip_atomic_fetch_or, word, value)
/* NOLINTEND(bugprone-macro-parentheses) */

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_atomic_u32(gpusync_priv_operation operation,
                                                     uint32_t *word, uint32_t value,
                                                     uint32_t expected, int acquires,
                                                     gpusync_scope scope)
{
    GPUSYNC_PRIV_AMD_OPERATE(uint32_t, int32_t);
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_atomic(gpusync_priv_operation operation, uint64_t *word,
                                                 uint64_t value, uint64_t expected, int acquires,
                                                 gpusync_scope scope)
{
    GPUSYNC_PRIV_AMD_OPERATE(uint64_t, int64_t);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_fence_async(void)
{
}

/* The explicit wait has two jobs. clang 19 can omit the one that must follow buffer_wbl2. And
 * a workgroup fence emits none for global stores, which another wave's later release at a wider
 * scope could then overtake. */
GPUSYNC_PRIV_INLINE void gpusync_arch_fence_release(gpusync_scope scope)
{
    GPUSYNC_PRIV_AMD_FENCE(scope, __ATOMIC_RELEASE);
    if (scope >= GPUSYNC_SCOPE_BLOCK)
        __asm__ volatile(GPUSYNC_PRIV_AMD_DRAIN ::: "memory");
}

GPUSYNC_PRIV_INLINE void gpusync_arch_fence_acquire(gpusync_scope scope)
{
    GPUSYNC_PRIV_AMD_FENCE(scope, __ATOMIC_ACQUIRE);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_converge(uint64_t mask)
{
    (void)mask;
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_poll(const uint64_t *word, gpusync_scope scope)
{
    return gpusync_arch_load(word, scope);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_poll_done(gpusync_scope scope)
{
    gpusync_arch_fence_acquire(scope);
}

/* One wave's fence is not known to cover another's accesses. AMD's own grid sync has every wave
 * fence, so these do too. */
GPUSYNC_PRIV_INLINE void gpusync_arch_member_release(gpusync_scope scope)
{
    gpusync_arch_fence_release(scope);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_member_acquire(gpusync_scope scope)
{
    gpusync_arch_fence_acquire(scope);
}

/* Neither barrier orders memory: each release here pairs with the other threads' acquire. */
GPUSYNC_PRIV_INLINE void gpusync_arch_lanes_sync(uint64_t mask)
{
    (void)mask;
    gpusync_arch_fence_release(GPUSYNC_SCOPE_WARP);
    __builtin_amdgcn_wave_barrier();
    gpusync_arch_fence_acquire(GPUSYNC_SCOPE_WARP);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_block_sync(void)
{
    gpusync_arch_fence_release(GPUSYNC_SCOPE_BLOCK);
    __builtin_amdgcn_s_barrier();
    gpusync_arch_fence_acquire(GPUSYNC_SCOPE_BLOCK);
}

GPUSYNC_PRIV_INLINE void *gpusync_arch_cold(void *local)
{
    return local;
}

GPUSYNC_PRIV_INLINE void *gpusync_arch_stacked(void *local)
{
    return local;
}

GPUSYNC_PRIV_INLINE void gpusync_arch_hold(const void *mirror, uint32_t place)
{
    (void)mirror;
    (void)place;
}

GPUSYNC_PRIV_INLINE void gpusync_arch_trap(void)
{
    __asm__ volatile("s_trap 2");
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_clock(void)
{
    /* clang 22 can overwrite a long function's return address with a branch's. Waits make functions
     * long, and all read the clock, so this makes each such function save it. */
    __asm__ volatile("" ::: "s30", "s31");
#if __has_builtin(__builtin_readsteadycounter)
    return __builtin_readsteadycounter();
#elif defined(__GFX11__) || defined(__GFX12__)
    const uint32_t get_realtime = 0x83;
    return __builtin_amdgcn_s_sendmsg_rtnl(get_realtime);
#else
    return __builtin_amdgcn_s_memrealtime();
#endif
}

/* s_sleep takes a literal, in units of 64 cycles. Even fast polls sleep once, to leave issue
 * slots to the waves that they wait for. */
GPUSYNC_PRIV_INLINE void gpusync_arch_pause(uint32_t ns)
{
    __builtin_amdgcn_s_sleep(1);
    for (; ns >= 1000; ns -= 1000)
        __builtin_amdgcn_s_sleep(24);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_delay(uint32_t cycles)
{
    for (; cycles >= 256; cycles -= 256)
        __builtin_amdgcn_s_sleep(4);
}

#endif
