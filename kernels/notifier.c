/* Verification kernels of the notifier. */
#include "verify.h"

GPUSYNC_DEVICE void reference(const struct notifier_arguments *arguments, gpusync_scratch *scratch,
                              gpusync_scope scope)
{
    struct outcome *outcome = begin(&arguments->exercise);
    gpusync_group block;
    gpusync_notifier_session notifier;
    gpusync_group_block(&block, scratch);
    gpusync_notifier_open(&notifier, &arguments->view, &block, scope);
    if (flat_thread() == 0) {
        gpusync_sleep(arguments->exercise.late_ns);
        gpusync_notifier_store(&notifier, REFERENCE_OFFSET);
        gpusync_notifier_fence(&notifier);
    }
    if (count_call(outcome, gpusync_notifier_sync(&notifier)))
        arguments->buffer[gpusync_notifier_load(&notifier) + flat_thread()] = REFERENCE_BYTE;
}

GPUSYNC_KERNEL(notifier_reference_block, struct notifier_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    reference(&arguments, scratch, GPUSYNC_SCOPE_BLOCK);
}

GPUSYNC_KERNEL(notifier_reference_agent, struct notifier_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    reference(&arguments, scratch, GPUSYNC_SCOPE_AGENT);
}

/* A different thread is the root each round. Below agent scope, each block is on its own. */
GPUSYNC_KERNEL(notifier_rounds, struct notifier_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    GPUSYNC_SHARED(uint64_t, word, 1);
    const struct exercise *exercise = &arguments.exercise;
    gpusync_notifier_view view = arguments.view;
    gpusync_group group;
    gpusync_notifier_session notifier;
    if (!join(&group, scratch, exercise->group))
        return;
    struct outcome *outcome = begin(exercise);
    if (exercise->mode == NOTIFIER_SHARED) {
        if (gpusync_thread_rank() == 0)
            gpusync_sleep(exercise->late_ns);
        gpusync_notifier_view_init_shared(&view, word, &group);
    }
    if (exercise->mode == NOTIFIER_BARE_STATE)
        gpusync_notifier_view_init(&view, view.grid.state,
                                   GPUSYNC_GRID_STATE_SIZE(view.grid.max_blocks));
    outcome->status =
        gpusync_notifier_open(&notifier, &view, &group, (gpusync_scope)arguments.scope);
    gpusync_notifier_override_timeout(&notifier, exercise->timeout_ns);
    outcome->initial_value =
        exercise->mode == NOTIFIER_SHARED ? gpusync_notifier_load(&notifier) : 0;

    const int wide = arguments.scope >= GPUSYNC_SCOPE_AGENT;
    const uint32_t size = gpusync_group_size(&group);
    const uint32_t here = wide ? gpusync_block_count() * size : size;
    const uint32_t local =
        (wide ? gpusync_block_rank() * size : 0) + gpusync_group_thread_rank(&group);
    const uint32_t self = arguments.rank * here + local;
    const uint32_t base = wide ? 0 : gpusync_block_rank() * size;
    for (uint32_t round = 1; round <= exercise->rounds; round++) {
        const uint32_t root = exercise->mode == NOTIFIER_NO_ROOT
                                  ? NOBODY
                                  : word_of(round, 0) % (here * arguments.ranks);
        const uint32_t salted = round + *exercise->salt;
        uint64_t value = value_of(salted, self);
        hold_back(exercise, round, self == root, 2);
        write_word(exercise, exercise->payload, round, base + self);
        if (!count_call(outcome, gpusync_notifier_broadcast(&notifier, &value, self == root)))
            return;
        outcome->stale += value != value_of(salted, root);
        check_word(exercise, outcome, exercise->payload, round,
                   base + partner(self, here * arguments.ranks, round * 97));
        if (exercise->mode == NOTIFIER_BROADCAST)
            continue;

        hold_back(exercise, round, self == root, 2);
        if (self == root)
            gpusync_notifier_store(&notifier, ~value);
        if (gpusync_notifier_sync(&notifier) == GPUSYNC_OK)
            outcome->stale += gpusync_notifier_load(&notifier) != ~value;
    }
}

/* Relaxed broadcasts from drawn roots, with an ordinary one now and then. Nobody
 * waits for whoever is late, unless that is the root. Every third round takes a new session. A
 * scope that the compiler does not know would double this file's time to compile. */
GPUSYNC_PRIV_INLINE void relaxed_rounds(const struct notifier_arguments *arguments,
                                        gpusync_scratch *scratch, gpusync_scope scope)
{
    const struct exercise *exercise = &arguments->exercise;
    gpusync_group group;
    gpusync_notifier_session notifier;
    if (!join(&group, scratch, exercise->group))
        return;
    struct outcome *outcome = begin(exercise);
    const uint32_t size = gpusync_group_size(&group);
    const uint32_t all = gpusync_block_count() * size;
    const uint32_t self = gpusync_block_rank() * size + gpusync_group_thread_rank(&group);
    for (uint32_t round = 1; round <= exercise->rounds; round++) {
        if (is_absent(exercise, gpusync_block_rank(), round))
            return;
        if (round == 1 || (round + gpusync_block_rank()) % 3 == 0) {
            gpusync_notifier_open(&notifier, &arguments->view, &group, scope);
            gpusync_notifier_override_timeout(&notifier, exercise->timeout_ns);
        }
        /* The last block is never the root, unless it is alone or is to stay away as one. */
        const uint32_t root =
            round == exercise->absent_round && exercise->mode != NOTIFIER_LISTENER_LEAVES
                ? exercise->absent * size
                : word_of(round, 0) % (all > size ? all - size : all);
        const int is_root = exercise->mode == NOTIFIER_TWO_ROOTS
                                ? self % size == 0
                                : exercise->mode != NOTIFIER_NO_ROOT && self == root;
        const uint32_t salted = round + *exercise->salt;
        const int has_fences = exercise->mode == NOTIFIER_FENCES;
        uint64_t value = value_of(salted, self);
        hold_back(exercise, round, self, all);
        if (has_fences && is_root) {
            exercise->payload[round] = salted;
            gpusync_fence(GPUSYNC_ORDER_RELEASE, GPUSYNC_SCOPE_AGENT);
        }
        if (!count_call(outcome,
                        round % 199 ? gpusync_notifier_broadcast_relaxed(&notifier, &value, is_root)
                                    : gpusync_notifier_broadcast(&notifier, &value, is_root)))
            return;
        if (has_fences)
            gpusync_fence(GPUSYNC_ORDER_ACQUIRE, GPUSYNC_SCOPE_AGENT);
        outcome->stale += exercise->mode != NOTIFIER_TWO_ROOTS && value != value_of(salted, root);
        outcome->stale += has_fences && exercise->payload[round] != salted;
    }
}

GPUSYNC_KERNEL(notifier_relaxed_block, struct notifier_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    relaxed_rounds(&arguments, scratch, GPUSYNC_SCOPE_BLOCK);
}

GPUSYNC_KERNEL(notifier_relaxed_agent, struct notifier_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    relaxed_rounds(&arguments, scratch, GPUSYNC_SCOPE_AGENT);
}
