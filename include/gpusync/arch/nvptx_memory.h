/* NVIDIA's loads, stores, atomics and fences. They are inline PTX because clang drops their order
 * and scope on this target. */
#ifndef GPUSYNC_ARCH_NVPTX_MEMORY_H
#define GPUSYNC_ARCH_NVPTX_MEMORY_H

#include <gpusync/types.h>

/* NVRTC has only the one spelling, and strict C only the other. */
#ifdef __CUDACC_RTC__
#define __asm__ asm
#endif

/* One-sided fences need sm_90 and PTX 8.6. Freestanding clang does not tell its PTX version. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900 && defined(__CUDACC_VER_MAJOR__) && \
    __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
#define GPUSYNC_PRIV_PTX_RELEASE "fence.release"
#define GPUSYNC_PRIV_PTX_ACQUIRE "fence.acquire"
#define GPUSYNC_PRIV_PTX_ACQUIRE_IS_FREE 1
#else
#define GPUSYNC_PRIV_PTX_RELEASE "fence.acq_rel"
#define GPUSYNC_PRIV_PTX_ACQUIRE "fence.acq_rel"
#define GPUSYNC_PRIV_PTX_ACQUIRE_IS_FREE 0
#endif

/* A relaxed access costs the same at every scope, so one instruction serves them all, with no
 * branch. It is no value of the enumeration, but within its range. */
#define GPUSYNC_PRIV_PTX_ANY_SCOPE ((gpusync_scope)7)
#define GPUSYNC_ARCH_ACCESS(scope) \
    (GPUSYNC_PRIV_PTX_ACQUIRE_IS_FREE ? GPUSYNC_PRIV_PTX_ANY_SCOPE : (scope))

/* PTX spells the scope inside the instruction. Wider scopes name the global space, since a
 * generic atomic also carries code for shared memory. */
#define GPUSYNC_PRIV_PTX(scope, head, tail, ...)                              \
    do {                                                                      \
        if ((scope) == GPUSYNC_PRIV_PTX_ANY_SCOPE)                            \
            __asm__ volatile(head ".sys" tail __VA_ARGS__ : "memory");        \
        else if ((scope) == GPUSYNC_SCOPE_SYSTEM)                             \
            __asm__ volatile(head ".sys.global" tail __VA_ARGS__ : "memory"); \
        else if ((scope) == GPUSYNC_SCOPE_AGENT)                              \
            __asm__ volatile(head ".gpu.global" tail __VA_ARGS__ : "memory"); \
        else                                                                  \
            __asm__ volatile(head ".cta" tail __VA_ARGS__ : "memory");        \
    } while (0)

#define GPUSYNC_PRIV_PTX_FENCE(scope, fence)              \
    do {                                                  \
        if ((scope) >= GPUSYNC_SCOPE_SYSTEM)              \
            __asm__ volatile(fence ".sys;" ::: "memory"); \
        else if ((scope) == GPUSYNC_SCOPE_AGENT)          \
            __asm__ volatile(fence ".gpu;" ::: "memory"); \
        else if ((scope) != GPUSYNC_SCOPE_THREAD)         \
            __asm__ volatile(fence ".cta;" ::: "memory"); \
    } while (0)

GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_load(const uint64_t *word, gpusync_scope scope)
{
    uint64_t value;
    GPUSYNC_PRIV_PTX(scope, "ld.relaxed", ".u64 %0, [%1];", : "=l"(value) : "l"(word));
    return value;
}

GPUSYNC_PRIV_INLINE void gpusync_arch_store(uint64_t *word, uint64_t value, gpusync_scope scope)
{
    GPUSYNC_PRIV_PTX(scope, "st.relaxed", ".u64 [%0], %1;", : : "l"(word), "l"(value));
}

GPUSYNC_PRIV_INLINE void gpusync_arch_load_pair(const uint64_t *words, uint64_t *low,
                                                uint64_t *high, gpusync_scope scope)
{
    GPUSYNC_PRIV_PTX(scope, "ld.relaxed", ".v2.u64 {%0, %1}, [%2];", : "=l"(*low),
                     "=l"(*high) : "l"(words));
}

GPUSYNC_PRIV_INLINE void gpusync_arch_store_pair(uint64_t *words, uint64_t low, uint64_t high,
                                                 gpusync_scope scope)
{
    GPUSYNC_PRIV_PTX(scope, "st.relaxed", ".v2.u64 [%0], {%1, %2};", : : "l"(words), "l"(low),
                     "l"(high));
}

GPUSYNC_PRIV_INLINE void gpusync_arch_add(uint64_t *word, uint64_t value, gpusync_scope scope)
{
    GPUSYNC_PRIV_PTX(scope, "red.relaxed", ".add.u64 [%0], %1;", : : "l"(word), "l"(value));
}

GPUSYNC_PRIV_INLINE void gpusync_arch_or(uint64_t *word, uint64_t value, gpusync_scope scope)
{
    GPUSYNC_PRIV_PTX(scope, "red.relaxed", ".or.b64 [%0], %1;", : : "l"(word), "l"(value));
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_fetch_add(uint64_t *word, uint64_t value,
                                                    gpusync_scope scope)
{
    uint64_t old;
    GPUSYNC_PRIV_PTX(scope, "atom.relaxed", ".add.u64 %0, [%1], %2;", : "=l"(old) : "l"(word),
                     "l"(value));
    return old;
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_cas(uint64_t *word, uint64_t expected, uint64_t value,
                                              gpusync_scope scope)
{
    uint64_t old;
    GPUSYNC_PRIV_PTX(scope, "atom.relaxed", ".cas.b64 %0, [%1], %2, %3;", : "=l"(old) : "l"(word),
                     "l"(expected), "l"(value));
    return old;
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_load_u32(const uint32_t *word, gpusync_scope scope)
{
    uint32_t value;
    GPUSYNC_PRIV_PTX(scope, "ld.relaxed", ".u32 %0, [%1];", : "=r"(value) : "l"(word));
    return value;
}

GPUSYNC_PRIV_INLINE void gpusync_arch_store_u32(uint32_t *word, uint32_t value, gpusync_scope scope)
{
    GPUSYNC_PRIV_PTX(scope, "st.relaxed", ".u32 [%0], %1;", : : "l"(word), "r"(value));
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_fetch_add_u32(uint32_t *word, uint32_t value,
                                                        gpusync_scope scope)
{
    GPUSYNC_PRIV_PTX(scope, "atom.relaxed", ".add.u32 %0, [%1], %0;", : "+r"(value) : "l"(word));
    return value;
}

GPUSYNC_PRIV_INLINE void gpusync_arch_and_u32(uint32_t *word, uint32_t value, gpusync_scope scope)
{
    GPUSYNC_PRIV_PTX(scope, "red.relaxed", ".and.b32 [%0], %1;", : : "l"(word), "r"(value));
}

GPUSYNC_PRIV_INLINE void gpusync_arch_or_u32(uint32_t *word, uint32_t value, gpusync_scope scope)
{
    GPUSYNC_PRIV_PTX(scope, "red.relaxed", ".or.b32 [%0], %1;", : : "l"(word), "r"(value));
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_cas_u32(uint32_t *word, uint32_t expected, uint32_t value,
                                                  gpusync_scope scope)
{
    GPUSYNC_PRIV_PTX(scope, "atom.relaxed",
                     ".cas.b32 %0, [%1], %0, %2;", : "+r"(expected) : "l"(word), "r"(value));
    return expected;
}

GPUSYNC_PRIV_INLINE void gpusync_arch_fence_async(void)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    __asm__ volatile("fence.proxy.async;" ::: "memory");
#endif
}

GPUSYNC_PRIV_INLINE void gpusync_arch_fence_release(gpusync_scope scope)
{
    GPUSYNC_PRIV_PTX_FENCE(scope, GPUSYNC_PRIV_PTX_RELEASE);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_fence_acquire(gpusync_scope scope)
{
    GPUSYNC_PRIV_PTX_FENCE(scope, GPUSYNC_PRIV_PTX_ACQUIRE);
}

/* A two-sided fence would wait for the block's stores again, so older targets
 * acquire in the load. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_arch_poll(const uint64_t *word, gpusync_scope scope)
{
#if GPUSYNC_PRIV_PTX_ACQUIRE_IS_FREE
    return gpusync_arch_load(word, scope);
#else
    uint64_t value;
    GPUSYNC_PRIV_PTX(scope, "ld.acquire", ".u64 %0, [%1];", : "=l"(value) : "l"(word));
    return value;
#endif
}

GPUSYNC_PRIV_INLINE void gpusync_arch_poll_done(gpusync_scope scope)
{
    if (GPUSYNC_PRIV_PTX_ACQUIRE_IS_FREE)
        gpusync_arch_fence_acquire(scope);
}

/* PTX fences are cumulative across barriers, so the leader's cover the whole group. */
GPUSYNC_PRIV_INLINE void gpusync_arch_member_release(gpusync_scope scope)
{
    (void)scope;
}

GPUSYNC_PRIV_INLINE void gpusync_arch_member_acquire(gpusync_scope scope)
{
    (void)scope;
}

#endif
