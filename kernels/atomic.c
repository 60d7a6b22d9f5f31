/* Verification kernels of atomics, and of counting with signals. */
#include "verify.h"

#include "atomic_arguments.h"

/* Inlined, so that the compiler knows which memory the word is in. */
#define DEFINE_CALL(bits)                                                                          \
    GPUSYNC_PRIV_INLINE uint64_t call_##bits(const struct atomic_probe *probe,                     \
                                             uint##bits##_t *word)                                 \
    {                                                                                              \
        const gpusync_order order = (gpusync_order)probe->order;                                   \
        const gpusync_scope scope = (gpusync_scope)probe->scope;                                   \
        const uint##bits##_t value = (uint##bits##_t)probe->value;                                 \
        switch (probe->call) {                                                                     \
        case CALL_LOAD:                                                                            \
            return gpusync_atomic_load_u##bits(word, order, scope);                                \
        case CALL_STORE:                                                                           \
            gpusync_atomic_store_u##bits(word, value, order, scope);                               \
            return 0;                                                                              \
        case CALL_EXCHANGE:                                                                        \
            return gpusync_atomic_exchange_u##bits(word, value, order, scope);                     \
        case CALL_CAS:                                                                             \
            return gpusync_atomic_cas_u##bits(word, (uint##bits##_t)probe->expected, value, order, \
                                              scope);                                              \
        case CALL_ADD:                                                                             \
            return gpusync_atomic_add_u##bits(word, value, order, scope);                          \
        case CALL_MIN:                                                                             \
            return gpusync_atomic_min_u##bits(word, value, order, scope);                          \
        case CALL_MAX:                                                                             \
            return gpusync_atomic_max_u##bits(word, value, order, scope);                          \
        case CALL_SIGNED_MIN:                                                                      \
            return (uint##bits##_t)gpusync_atomic_min_i##bits((int##bits##_t *)word,               \
                                                              (int##bits##_t)value, order, scope); \
        case CALL_SIGNED_MAX:                                                                      \
            return (uint##bits##_t)gpusync_atomic_max_i##bits((int##bits##_t *)word,               \
                                                              (int##bits##_t)value, order, scope); \
        case CALL_AND:                                                                             \
            return gpusync_atomic_and_u##bits(word, value, order, scope);                          \
        default:                                                                                   \
            return gpusync_atomic_or_u##bits(word, value, order, scope);                           \
        }                                                                                          \
    }

DEFINE_CALL(32)
DEFINE_CALL(64)

GPUSYNC_KERNEL(atomic_in_global, struct atomic_arguments, arguments)
{
    struct atomic_probe *probe = &arguments.probes[flat_thread()];
    probe->result =
        probe->is_wide ? call_64(probe, &probe->word.wide) : call_32(probe, &probe->word.narrow);
}

GPUSYNC_KERNEL(atomic_in_shared, struct atomic_arguments, arguments)
{
    GPUSYNC_SHARED(union word, words, CALLS);
    struct atomic_probe *probe = &arguments.probes[flat_thread()];
    union word *word = &words[gpusync_thread_rank()];
    *word = probe->word;
    probe->result = probe->is_wide ? call_64(probe, &word->wide) : call_32(probe, &word->narrow);
    probe->word = *word;
}

GPUSYNC_PRIV_INLINE uint32_t contend(struct contended *all, gpusync_scope scope, uint32_t salt)
{
    const gpusync_order relaxed = GPUSYNC_ORDER_RELAXED;
    const uint32_t word = word_of(salt, flat_thread());
    gpusync_atomic_add_u64(&all->sum, value_of(salt, flat_thread()), relaxed, scope);
    gpusync_atomic_add_u64(&all->taken,
                           gpusync_atomic_exchange_u64(&all->swapped, word, relaxed, scope),
                           relaxed, scope);
    gpusync_atomic_min_i64(&all->least, (int64_t)value_of(salt, flat_thread()), relaxed, scope);
    gpusync_atomic_max_u32(&all->most, word, relaxed, scope);
    gpusync_atomic_or_u32(&all->bits, 1U << flat_thread() % 31, relaxed, scope);
    for (uint32_t guess = 0, found = 1; found != guess;) {
        guess = gpusync_atomic_load_u32(&all->counted, relaxed, scope);
        found = gpusync_atomic_cas_u32(&all->counted, guess, guess + 1, relaxed, scope);
    }
    return gpusync_atomic_add_u32(&all->tickets, 1, relaxed, scope);
}

/* Each thread leaves its ticket in its word. */
GPUSYNC_KERNEL(atomic_contend, struct atomic_arguments, arguments)
{
    GPUSYNC_SHARED(struct contended, shared, 1);
    const struct exercise *exercise = &arguments.exercise;
    uint32_t *own = &arguments.words[flat_thread()];
    gpusync_group block;
    if (exercise->mode == GPUSYNC_SCOPE_AGENT) {
        *own = contend(arguments.contended, GPUSYNC_SCOPE_AGENT, *exercise->salt);
        return;
    }
    gpusync_group_bare_block(&block);
    if (gpusync_thread_rank() == 0)
        *shared = arguments.contended[gpusync_block_rank()];
    gpusync_group_sync(&block);
    *own = contend(shared, GPUSYNC_SCOPE_BLOCK, *exercise->salt);
    gpusync_group_sync(&block);
    if (gpusync_thread_rank() == 0)
        arguments.contended[gpusync_block_rank()] = *shared;
}

/* Moves the word on to @p next, and releases, by each call that can. */
GPUSYNC_DEVICE void advance(uint32_t *word, uint32_t next, gpusync_scope scope)
{
    const gpusync_order order = next % 3 ? GPUSYNC_ORDER_RELEASE : GPUSYNC_ORDER_ACQ_REL;
    gpusync_fence_async();
    if (next % 5 == 0)
        gpusync_atomic_store_u32(word, next, order, scope);
    else if (next % 5 == 1)
        gpusync_atomic_exchange_u32(word, next, order, scope);
    else if (next % 5 == 2)
        gpusync_atomic_cas_u32(word, next - 1, next, order, scope);
    else if (next % 5 == 3)
        gpusync_atomic_add_u32(word, 1, order, scope);
    else
        gpusync_atomic_max_u32(word, next, order, scope);
}

/* Acquires by a load, or by a call that changes nothing. */
GPUSYNC_DEVICE gpusync_status await(uint32_t *word, uint32_t step, gpusync_scope scope,
                                    uint64_t timeout_ns)
{
    gpusync_watch_view watch = GPUSYNC_PRIV_ZERO;
    gpusync_status status = GPUSYNC_OK;
    gpusync_watch_override_timeout(&watch, timeout_ns);
    GPUSYNC_WATCH (spin, &watch, step)
        while (!status &&
               step != (step % 4 < 2
                            ? gpusync_atomic_load_u32(word, GPUSYNC_ORDER_ACQUIRE, scope)
                            : gpusync_atomic_or_u32(word, 0, GPUSYNC_ORDER_ACQUIRE, scope)))
            status = gpusync_watch_tick(&spin);
    return status;
}

/* Two threads take turns, with a protocol of their own. They are in two blocks, or in two warps. */
GPUSYNC_KERNEL(atomic_hand_over, struct atomic_arguments, arguments)
{
    GPUSYNC_SHARED(uint64_t, shared, 1);
    const struct exercise *exercise = &arguments.exercise;
    const gpusync_scope scope = (gpusync_scope)exercise->mode;
    const uint32_t side = gpusync_block_rank() + warp_id();
    uint32_t *word = scope == GPUSYNC_SCOPE_BLOCK ? (uint32_t *)shared : arguments.words;
    if (!set_and_pick_lane(shared, 0))
        return;
    struct outcome *outcome = begin(exercise);
    for (uint32_t step = side; step < 2 * exercise->rounds; step += 2) {
        if (!count_call(outcome, await(word, step, scope, exercise->timeout_ns)))
            return;
        if (step)
            check_word(exercise, outcome, exercise->payload, step - 1, 1 - side);
        hold_back(exercise, step / 2 + 1, side, 2);
        write_word(exercise, exercise->payload, step, side);
        advance(word, step + 1, scope);
    }
}

/* In each round every group writes and counts itself. The last checks them all, and lets them go
 * on. The groups are one in each block, or a block's warps. */
GPUSYNC_KERNEL(atomic_last_goes_on, struct atomic_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    GPUSYNC_SHARED(uint64_t, words, 2);
    const struct exercise *exercise = &arguments.exercise;
    uint32_t self = gpusync_block_rank();
    uint32_t groups = gpusync_block_count();
    gpusync_signal_view view = arguments.signals;
    gpusync_group group;
    gpusync_signal_session signals;
    if (!join(&group, scratch, exercise->group))
        return;
    if (exercise->mode == GPUSYNC_SCOPE_BLOCK) {
        gpusync_signal_view_init_shared(&view, words, 2, &group);
        gpusync_group_warp(&group);
        self = gpusync_group_tile_rank(&group);
        groups = gpusync_group_tile_count(&group);
    }
    gpusync_signal_open(&signals, &view, &group);
    struct outcome *outcome = begin(exercise);
    const uint32_t rank = gpusync_group_thread_rank(&group);
    const uint32_t size = gpusync_group_size(&group);
    for (uint32_t round = 1; round <= exercise->rounds; round++) {
        const uint64_t step = ((uint64_t)1 << 32) + 1; /* which shows in both halves */
        const uint64_t all = step * groups * round;
        uint64_t count = 0;
        if (rank == size - 1)
            hold_back(exercise, round, self, groups);
        write_word(exercise, exercise->payload, round, self * size + rank);
        if (!count_call(outcome, gpusync_signal_add_fetch(&signals, 0, step, &count)))
            return;
        outcome->stale += count % step != 0 || count > all || count <= all - step * groups;
        outcome->times_last += count == all;
        for (uint32_t other = 0; count == all && other < groups; other++)
            check_word(exercise, outcome, exercise->payload, round, other * size + size - 1 - rank);
        if (count == all)
            gpusync_signal_set(&signals, 1, round);
        if (gpusync_signal_wait(&signals, 1, GPUSYNC_EQ, round, exercise->timeout_ns,
                                GPUSYNC_PRIV_NULL) ||
            gpusync_signal_load(&signals, 1, &count))
            return;
        outcome->stale += count != round;
    }
}
