/* NVIDIA's gpusync_arch_atomic(), for words of the caller's own in any memory.
 *
 * A pointer in assembly is generic, which is slower for shared memory. So the compiler makes the
 * access itself wherever it can, and then names the space if it knows it. */
#ifndef GPUSYNC_ARCH_NVPTX_ATOMIC_H
#define GPUSYNC_ARCH_NVPTX_ATOMIC_H

#include <gpusync/arch/nvptx_memory.h>
#include <gpusync/arch/operation.h>

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define GPUSYNC_PRIV_PTX_SCOPED(head, tail, ...)                       \
    do {                                                               \
        if (scope >= GPUSYNC_SCOPE_SYSTEM)                             \
            __asm__ volatile(head ".sys" tail __VA_ARGS__ : "memory"); \
        else if (scope == GPUSYNC_SCOPE_AGENT)                         \
            __asm__ volatile(head ".gpu" tail __VA_ARGS__ : "memory"); \
        else                                                           \
            __asm__ volatile(head ".cta" tail __VA_ARGS__ : "memory"); \
    } while (0)

#define GPUSYNC_PRIV_PTX_READ(head, tail, reg) \
    GPUSYNC_PRIV_PTX_SCOPED(head, tail, : "=" reg(old) : "l"(word), reg(value), reg(expected))

/* nvcc's own atomics are relaxed. In a debug build they are calls. */
#if (defined(__NVCC__) || defined(__CUDACC_RTC__)) && !defined(__CUDACC_DEBUG__)
#define GPUSYNC_PRIV_PTX_RELAXED(form, reg, name, type, ...)                      \
    old = static_cast<decltype(old)>(                                             \
        scope >= GPUSYNC_SCOPE_SYSTEM  ? name##_system((type *)word, __VA_ARGS__) \
        : scope == GPUSYNC_SCOPE_AGENT ? name((type *)word, __VA_ARGS__)          \
                                       : name##_block((type *)word, __VA_ARGS__))
#else
#define GPUSYNC_PRIV_PTX_RELAXED(form, reg, ...) GPUSYNC_PRIV_PTX_READ("atom.relaxed", form, reg)
#endif

#define GPUSYNC_PRIV_PTX_FUNCTION(name, bits)                                           \
    GPUSYNC_PRIV_INLINE uint##bits##_t name(uint##bits##_t *word, uint##bits##_t value, \
                                            uint##bits##_t expected, int acquires,      \
                                            gpusync_scope scope)

/* Each has a function, since a debug build's registers grow with a function's length. */
#define GPUSYNC_PRIV_PTX_UPDATE(name, bits, reg, form, ...)        \
    GPUSYNC_PRIV_PTX_FUNCTION(gpusync_priv_ptx_##name##bits, bits) \
    {                                                              \
        uint##bits##_t old;                                        \
        if (acquires)                                              \
            GPUSYNC_PRIV_PTX_READ("atom.acquire", form, reg);      \
        else                                                       \
            GPUSYNC_PRIV_PTX_RELAXED(form, reg, __VA_ARGS__);      \
        return old;                                                \
    }

#define GPUSYNC_PRIV_PTX_CASE(operation, name, bits) \
    case GPUSYNC_PRIV_##operation:                   \
        return gpusync_priv_ptx_##name##bits(word, value, expected, acquires, scope)

/* Defines the @p function for words of so many @p bits, in registers of kind @p reg. A volatile
 * access is a relaxed one at any scope. */
// clang-format off
#define GPUSYNC_PRIV_PTX_ATOMIC(function, bits, reg, type)                                         \
    GPUSYNC_PRIV_PTX_FUNCTION(gpusync_priv_ptx_load##bits, bits)                                   \
    {                                                                                              \
        uint##bits##_t old;                                                                        \
        if (acquires)                                                                              \
            GPUSYNC_PRIV_PTX_READ("ld.acquire", ".u" #bits " %0, [%1];", reg);                     \
        else if (scope <= GPUSYNC_SCOPE_BLOCK)                                                     \
            old = *(volatile uint##bits##_t *)word;                                                \
        else                                                                                       \
            GPUSYNC_PRIV_PTX_READ("ld.relaxed", ".u" #bits " %0, [%1];", reg);                     \
        return old;                                                                                \
    }                                                                                              \
    GPUSYNC_PRIV_PTX_UPDATE(exchange, bits, reg, ".exch.b" #bits " %0, [%1], %2;",                 \
                            atomicExch, unsigned type, value)                                      \
    GPUSYNC_PRIV_PTX_UPDATE(cas, bits, reg, ".cas.b" #bits " %0, [%1], %3, %2;",                   \
                            atomicCAS, unsigned type, expected, value)                             \
    GPUSYNC_PRIV_PTX_UPDATE(add, bits, reg, ".add.u" #bits " %0, [%1], %2;",                       \
                            atomicAdd, unsigned type, value)                                       \
    GPUSYNC_PRIV_PTX_UPDATE(min_u, bits, reg, ".min.u" #bits " %0, [%1], %2;",                     \
                            atomicMin, unsigned type, value)                                       \
    GPUSYNC_PRIV_PTX_UPDATE(max_u, bits, reg, ".max.u" #bits " %0, [%1], %2;",                     \
                            atomicMax, unsigned type, value)                                       \
    GPUSYNC_PRIV_PTX_UPDATE(min_i, bits, reg, ".min.s" #bits " %0, [%1], %2;",                     \
                            atomicMin, type, (type)value)                                          \
    GPUSYNC_PRIV_PTX_UPDATE(max_i, bits, reg, ".max.s" #bits " %0, [%1], %2;",                     \
                            atomicMax, type, (type)value)                                          \
    GPUSYNC_PRIV_PTX_UPDATE(and_b, bits, reg, ".and.b" #bits " %0, [%1], %2;",                     \
                            atomicAnd, unsigned type, value)                                       \
    GPUSYNC_PRIV_PTX_UPDATE(or_b, bits, reg, ".or.b" #bits " %0, [%1], %2;",                       \
                            atomicOr, unsigned type, value)                                        \
    GPUSYNC_PRIV_INLINE uint##bits##_t function(gpusync_priv_operation operation,                  \
        uint##bits##_t *word, uint##bits##_t value, uint##bits##_t expected, int acquires,         \
        gpusync_scope scope)                                                                       \
    {                                                                                              \
        acquires = acquires && !GPUSYNC_PRIV_PTX_ACQUIRE_IS_FREE;                                  \
        switch (operation) {                                                                       \
        GPUSYNC_PRIV_PTX_CASE(LOAD, load, bits);                                                   \
        GPUSYNC_PRIV_PTX_CASE(EXCHANGE, exchange, bits);                                           \
        GPUSYNC_PRIV_PTX_CASE(CAS, cas, bits);                                                     \
        GPUSYNC_PRIV_PTX_CASE(ADD, add, bits);                                                     \
        GPUSYNC_PRIV_PTX_CASE(MIN, min_u, bits);                                                   \
        GPUSYNC_PRIV_PTX_CASE(MAX, max_u, bits);                                                   \
        GPUSYNC_PRIV_PTX_CASE(SIGNED_MIN, min_i, bits);                                            \
        GPUSYNC_PRIV_PTX_CASE(SIGNED_MAX, max_i, bits);                                            \
        GPUSYNC_PRIV_PTX_CASE(AND, and_b, bits);                                                   \
        GPUSYNC_PRIV_PTX_CASE(OR, or_b, bits);                                                     \
        case GPUSYNC_PRIV_STORE:                                                                   \
            break;                                                                                 \
        }                                                                                          \
        if (scope <= GPUSYNC_SCOPE_BLOCK)                                                          \
            *(volatile uint##bits##_t *)word = value;                                              \
        else                                                                                       \
            GPUSYNC_PRIV_PTX_SCOPED("st.relaxed", ".u" #bits " [%0], %1;",                         \
                                    : : "l"(word), reg(value));                                    \
        return 0;                                                                                  \
    }

GPUSYNC_PRIV_PTX_ATOMIC(gpusync_arch_atomic_u32, 32, "r", int)
GPUSYNC_PRIV_PTX_ATOMIC(gpusync_arch_atomic, 64, "l", long long)
// clang-format on
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
