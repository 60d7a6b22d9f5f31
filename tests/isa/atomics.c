/* Each atomic by itself, in a kernel that is named SPACE_WHAT_TYPE, for bare.py. */
#include <gpusync/device.h>

struct arguments {
    uint64_t *words;
    uint64_t value;
};

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define BOTH(name, type, call)                                                   \
    GPUSYNC_KERNEL(global_##name, struct arguments, arguments)                   \
    {                                                                            \
        type *word = (type *)arguments.words + gpusync_thread_id(0);             \
        const type value = (type)arguments.value;                                \
        const gpusync_scope scope = GPUSYNC_SCOPE_AGENT;                         \
        ((type *)arguments.words)[1024 + gpusync_thread_id(0)] = (call) + value; \
    }                                                                            \
    GPUSYNC_KERNEL(shared_##name, struct arguments, arguments)                   \
    {                                                                            \
        GPUSYNC_DYNAMIC_SHARED(type, words);                                     \
        type *word = words + gpusync_thread_id(0);                               \
        const type value = (type)arguments.value;                                \
        const gpusync_scope scope = GPUSYNC_SCOPE_BLOCK;                         \
        ((type *)arguments.words)[1024 + gpusync_thread_id(0)] = (call) + value; \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define UPDATE(name, type) \
    BOTH(name, type, gpusync_atomic_##name(word, value, GPUSYNC_ORDER_RELAXED, scope))

// clang-format off
#define ALL(bits)                                                                              \
    BOTH(load_u##bits, uint##bits##_t,                                                         \
         gpusync_atomic_load_u##bits(word, GPUSYNC_ORDER_RELAXED, scope))                      \
    BOTH(store_u##bits, uint##bits##_t,                                                        \
         (gpusync_atomic_store_u##bits(word, value, GPUSYNC_ORDER_RELAXED, scope), 0))         \
    BOTH(cas_u##bits, uint##bits##_t,                                                          \
         gpusync_atomic_cas_u##bits(word, 7, value, GPUSYNC_ORDER_RELAXED, scope))             \
    UPDATE(exchange_u##bits, uint##bits##_t) UPDATE(add_u##bits, uint##bits##_t)               \
    UPDATE(min_u##bits, uint##bits##_t) UPDATE(max_u##bits, uint##bits##_t)                    \
    UPDATE(min_i##bits, int##bits##_t) UPDATE(max_i##bits, int##bits##_t)                      \
    UPDATE(and_u##bits, uint##bits##_t) UPDATE(or_u##bits, uint##bits##_t)

ALL(32)
ALL(64)
// clang-format on

GPUSYNC_KERNEL(fence_async, struct arguments, arguments)
{
    gpusync_fence_async();
    *arguments.words = 1;
}
