/* The CPU back end, where each GPU thread is a fiber. arch.h lists what each function does. */
#ifndef GPUSYNC_ARCH_CPU_H
#define GPUSYNC_ARCH_CPU_H

#include <gpusync/arch/operation.h>
#include <gpusync/private/cpu_executor.h>

#define GPUSYNC_ARCH_NS_PER_TICK 1U
#define GPUSYNC_ARCH_CLOCK_VARIES 0
#define GPUSYNC_ARCH_ACCESS(scope) (scope)
#define GPUSYNC_ARCH_IS_LOCKSTEP 0
#define GPUSYNC_ARCH_FAST_POLLS 16U
#define GPUSYNC_ARCH_SHARED_POLLS 16U
#define GPUSYNC_ARCH_SLOW_POLLS 1U
#define GPUSYNC_ARCH_POLLS_FIRST 1
#define GPUSYNC_ARCH_POLLING_LANES(needed) (needed)

/* The CPU takes the same portable paths as AMD, so that they are run somewhere. */
#define GPUSYNC_ARCH_HAS_BLOCK_COUNT 0
#define GPUSYNC_ARCH_HAS_NAMED_SYNC 0
#define GPUSYNC_ARCH_HAS_LANES_REDUCE 0
#define GPUSYNC_ARCH_HAS_WARP_SUM_F64 0

/* Low, so that grids small enough for a CPU reach every size class. */
#define GPUSYNC_ARCH_GRID_SMALL 8U
#define GPUSYNC_ARCH_GRID_MEDIUM 32U
#define GPUSYNC_ARCH_BOARD_VALUES 16U
#define GPUSYNC_ARCH_RUN_BITS 3U
#define GPUSYNC_ARCH_RUN_DELAY 0U
#define GPUSYNC_ARCH_BOARD_DELAY(values) 0U
#define GPUSYNC_ARCH_GRID_DELAY(blocks) 0U

#if defined(__SANITIZE_THREAD__)
#define GPUSYNC_PRIV_CPU_TSAN 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define GPUSYNC_PRIV_CPU_TSAN 1
#endif
#endif

/* The running fiber. It is accessed atomically only because ThreadSanitizer sees the fibers of
 * one host thread as separate threads. */
__attribute__((weak,
               visibility("hidden"))) __thread gpusync_priv_cpu_thread *gpusync_priv_cpu_current;

GPUSYNC_PRIV_INLINE gpusync_priv_cpu_thread *gpusync_priv_cpu_self(void)
{
    return __atomic_load_n(&gpusync_priv_cpu_current, __ATOMIC_RELAXED);
}

GPUSYNC_PRIV_INLINE void gpusync_priv_cpu_resume(gpusync_priv_cpu_thread *self)
{
    __atomic_store_n(&gpusync_priv_cpu_current, self, __ATOMIC_RELAXED);
}

/* Always inlined: the executor tells the call sites of active_lanes apart by return address. */
GPUSYNC_DEVICE __attribute__((always_inline)) uint64_t
gpusync_priv_cpu_ask(gpusync_priv_cpu_request what, uint64_t a, uint64_t b)
{
    gpusync_priv_cpu_thread *self = gpusync_priv_cpu_self();
    const uint64_t answer = self->block->request(self, what, a, b);
    gpusync_priv_cpu_resume(self);
    return answer;
}

GPUSYNC_PRIV_INLINE void gpusync_priv_cpu_step(void)
{
    if (gpusync_priv_cpu_self()->block->seeded)
        gpusync_priv_cpu_ask(GPUSYNC_PRIV_CPU_STEP, 0, 0);
}

GPUSYNC_PRIV_INLINE void *gpusync_priv_cpu_shared(const void *key, size_t size, size_t align)
{
    gpusync_priv_cpu_thread *self = gpusync_priv_cpu_self();
    return self->block->shared(self, key, size, align);
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_thread_id(uint32_t axis)
{
    return gpusync_priv_cpu_self()->id[axis];
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_block_dim(uint32_t axis)
{
    return gpusync_priv_cpu_self()->block->dim[axis];
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_block_id(uint32_t axis)
{
    return gpusync_priv_cpu_self()->block->id[axis];
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_grid_dim(uint32_t axis)
{
    return gpusync_priv_cpu_self()->block->grid_dim[axis];
}

GPUSYNC_PRIV_INLINE void gpusync_arch_locate(uint32_t axis, uint32_t *block, uint32_t *blocks)
{
    *block = gpusync_arch_block_id(axis);
    *blocks = gpusync_arch_grid_dim(axis);
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_launch(void)
{
    return gpusync_priv_cpu_ask(GPUSYNC_PRIV_CPU_LAUNCH, 0, 0);
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_warp_width(void)
{
    return gpusync_priv_cpu_self()->block->warp_width;
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_lane(void)
{
    return gpusync_priv_cpu_self()->lane;
}

GPUSYNC_DEVICE __attribute__((always_inline)) uint64_t gpusync_arch_active_lanes(void)
{
    return gpusync_priv_cpu_ask(GPUSYNC_PRIV_CPU_ACTIVE, 0, 0);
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
    return gpusync_priv_cpu_ask(GPUSYNC_PRIV_CPU_BALLOT, mask, predicate != 0);
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_shuffle(uint64_t mask, uint32_t value, uint32_t lane)
{
    return (uint32_t)gpusync_priv_cpu_ask(GPUSYNC_PRIV_CPU_SHUFFLE, mask,
                                          (uint64_t)lane << 32 | value);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_lanes_sync(uint64_t mask)
{
    gpusync_priv_cpu_ask(GPUSYNC_PRIV_CPU_LANES_SYNC, mask, 0);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_block_sync(void)
{
    gpusync_priv_cpu_ask(GPUSYNC_PRIV_CPU_BLOCK_SYNC, 0, 0);
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_load(const uint64_t *word, gpusync_scope scope)
{
    (void)scope;
    gpusync_priv_cpu_step();
    return __atomic_load_n(word, __ATOMIC_RELAXED);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_store(uint64_t *word, uint64_t value, gpusync_scope scope)
{
    (void)scope;
    gpusync_priv_cpu_step();
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_fetch_add(uint64_t *word, uint64_t value,
                                                    gpusync_scope scope)
{
    (void)scope;
    gpusync_priv_cpu_step();
    return __atomic_fetch_add(word, value, __ATOMIC_RELAXED);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_add(uint64_t *word, uint64_t value, gpusync_scope scope)
{
    (void)gpusync_arch_fetch_add(word, value, scope);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_or(uint64_t *word, uint64_t value, gpusync_scope scope)
{
    (void)scope;
    gpusync_priv_cpu_step();
    (void)__atomic_fetch_or(word, value, __ATOMIC_RELAXED);
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_cas(uint64_t *word, uint64_t expected, uint64_t value,
                                              gpusync_scope scope)
{
    (void)scope;
    gpusync_priv_cpu_step();
    (void)__atomic_compare_exchange_n(word, &expected, value, 0, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED);
    return expected;
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_load_u32(const uint32_t *word, gpusync_scope scope)
{
    (void)scope;
    gpusync_priv_cpu_step();
    return __atomic_load_n(word, __ATOMIC_RELAXED);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_store_u32(uint32_t *word, uint32_t value, gpusync_scope scope)
{
    (void)scope;
    gpusync_priv_cpu_step();
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_fetch_add_u32(uint32_t *word, uint32_t value,
                                                        gpusync_scope scope)
{
    (void)scope;
    gpusync_priv_cpu_step();
    return __atomic_fetch_add(word, value, __ATOMIC_RELAXED);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_and_u32(uint32_t *word, uint32_t value, gpusync_scope scope)
{
    (void)scope;
    gpusync_priv_cpu_step();
    (void)__atomic_fetch_and(word, value, __ATOMIC_RELAXED);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_or_u32(uint32_t *word, uint32_t value, gpusync_scope scope)
{
    (void)scope;
    gpusync_priv_cpu_step();
    (void)__atomic_fetch_or(word, value, __ATOMIC_RELAXED);
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_cas_u32(uint32_t *word, uint32_t expected, uint32_t value,
                                                  gpusync_scope scope)
{
    (void)scope;
    gpusync_priv_cpu_step();
    (void)__atomic_compare_exchange_n(word, &expected, value, 0, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED);
    return expected;
}

/* What an @p operation makes of a word that held @p old, and whose top bit is @p sign. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_cpu_update(gpusync_priv_operation operation, uint64_t old,
                                                     uint64_t value, uint64_t expected,
                                                     uint64_t sign)
{
    switch (operation) {
    case GPUSYNC_PRIV_CAS:
        return old == expected ? value : old;
    case GPUSYNC_PRIV_ADD:
        return old + value;
    case GPUSYNC_PRIV_MIN:
        return value < old ? value : old;
    case GPUSYNC_PRIV_MAX:
        return value > old ? value : old;
    case GPUSYNC_PRIV_SIGNED_MIN:
        return (value ^ sign) < (old ^ sign) ? value : old;
    case GPUSYNC_PRIV_SIGNED_MAX:
        return (value ^ sign) > (old ^ sign) ? value : old;
    case GPUSYNC_PRIV_AND:
        return old & value;
    case GPUSYNC_PRIV_OR:
        return old | value;
    default:
        return value;
    }
}

/* The body of gpusync_arch_atomic(). A caller's own spin on it must let the block's other fibers
 * run, so an operation that changes nothing pauses. */
#define GPUSYNC_PRIV_CPU_OPERATE(type)                                                            \
    (void)acquires;                                                                               \
    (void)scope;                                                                                  \
    gpusync_priv_cpu_step();                                                                      \
    type old = __atomic_load_n(word, __ATOMIC_RELAXED);                                           \
    type next = old;                                                                              \
    while (operation != GPUSYNC_PRIV_LOAD) {                                                      \
        next = (type)gpusync_priv_cpu_update(operation, old, value, expected, ~(~(type)0 >> 1));  \
        if (__atomic_compare_exchange_n(word, &old, next, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) \
            break;                                                                                \
    }                                                                                             \
    if (next == old)                                                                              \
        gpusync_priv_cpu_ask(GPUSYNC_PRIV_CPU_PAUSE, 0, 0);                                       \
    return old

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_atomic_u32(gpusync_priv_operation operation,
                                                     uint32_t *word, uint32_t value,
                                                     uint32_t expected, int acquires,
                                                     gpusync_scope scope)
{
    GPUSYNC_PRIV_CPU_OPERATE(uint32_t);
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_atomic(gpusync_priv_operation operation, uint64_t *word,
                                                 uint64_t value, uint64_t expected, int acquires,
                                                 gpusync_scope scope)
{
    GPUSYNC_PRIV_CPU_OPERATE(uint64_t);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_fence_async(void)
{
}

/* ThreadSanitizer does not understand fences, so the executor describes them to it. */
GPUSYNC_PRIV_INLINE void gpusync_arch_fence_release(gpusync_scope scope)
{
#ifdef GPUSYNC_PRIV_CPU_TSAN
    gpusync_priv_cpu_ask(GPUSYNC_PRIV_CPU_RELEASE, scope, 0);
#else
    (void)scope;
    __atomic_thread_fence(__ATOMIC_RELEASE);
#endif
}

GPUSYNC_PRIV_INLINE void gpusync_arch_fence_acquire(gpusync_scope scope)
{
#ifdef GPUSYNC_PRIV_CPU_TSAN
    gpusync_priv_cpu_ask(GPUSYNC_PRIV_CPU_ACQUIRE, scope, 0);
#else
    (void)scope;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
#endif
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

/* A block's fibers share one host thread, so the leader's fences cover them. */
GPUSYNC_PRIV_INLINE void gpusync_arch_member_release(gpusync_scope scope)
{
    (void)scope;
}

GPUSYNC_PRIV_INLINE void gpusync_arch_member_acquire(gpusync_scope scope)
{
    (void)scope;
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_opaque(uint32_t value)
{
    return value;
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_opaque_u64(uint64_t value)
{
    return value;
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
    gpusync_priv_cpu_ask(GPUSYNC_PRIV_CPU_HOLD, (uint64_t)mirror, place);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_trap(void)
{
    gpusync_priv_cpu_ask(GPUSYNC_PRIV_CPU_TRAP, 0, 0);
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_clock(void)
{
    return gpusync_priv_cpu_ask(GPUSYNC_PRIV_CPU_CLOCK, 0, 0);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_pause(uint32_t ns)
{
    gpusync_priv_cpu_ask(GPUSYNC_PRIV_CPU_PAUSE, ns, 0);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_delay(uint32_t cycles)
{
    (void)cycles;
}

#endif
