/* Verification kernels of signals. */
#include "verify.h"

GPUSYNC_KERNEL(signal_compare, struct signal_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    gpusync_group block;
    gpusync_signal_session signals;
    gpusync_group_block(&block, scratch);
    gpusync_signal_open(&signals, &arguments.view, &block);
    for (uint32_t i = 0; i < arguments.exercise.rounds; i++) {
        struct signal_probe probe = arguments.probes[i];
        gpusync_signal_set(&signals, arguments.index, probe.value);
        gpusync_signal_test(&signals, arguments.index, (gpusync_compare)probe.compare, probe.target,
                            &probe.holds);
        probe.status =
            gpusync_signal_wait(&signals, arguments.index, (gpusync_compare)probe.compare,
                                probe.target, 1, &probe.seen);
        gpusync_group_sync(&block);
        if (gpusync_thread_rank() == gpusync_thread_count() - 1)
            arguments.probes[i] = probe;
    }
}

/* Two sides take turns: each waits for the other's signal, checks its data, writes and signals.
 * The sides are two blocks, two ranks, or two spans of one block. */
GPUSYNC_KERNEL(signal_ping_pong, struct signal_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    GPUSYNC_SHARED(uint64_t, words, 2);
    const struct exercise *exercise = &arguments.exercise;
    const uint32_t mode = exercise->mode;
    uint32_t side = gpusync_block_rank();
    uint32_t *inbox = exercise->payload;
    uint32_t *outbox = exercise->payload;
    gpusync_signal_view view = arguments.view;
    gpusync_group group;
    gpusync_signal_session own;
    gpusync_signal_session other;
    if (!join(&group, scratch, exercise->group))
        return;
    if (mode == SIGNAL_SHARED) {
        side = warp_id() / 2;
        if (gpusync_thread_rank() == 0)
            gpusync_sleep(100 * exercise->late_ns);
        gpusync_signal_view_init_shared(&view, words, 2, &group);
        gpusync_group_span(&group, &group, 2 * side, 2, side);
    } else if (mode == SIGNAL_BARE_STATE) {
        gpusync_signal_view_init(&view, view.words, view.count);
    }
    gpusync_signal_open(&own, &view, &group);
    other = own;
    if (mode == SIGNAL_PEER || mode == SIGNAL_PEER_ADD) {
        gpusync_team team;
        gpusync_team_lsa(&team, &arguments.window);
        side = (uint32_t)team.rank;
        gpusync_signal_open_peer(&other, &view, &group, &team, 1 - team.rank);
        inbox = (uint32_t *)gpusync_window_peer(&arguments.window, WINDOW_PAYLOAD_OFFSET, &team,
                                                team.rank);
        outbox = (uint32_t *)gpusync_window_peer(&arguments.window, WINDOW_PAYLOAD_OFFSET, &team,
                                                 1 - team.rank);
    }

    struct outcome *outcome = begin(exercise);
    int cleared = 1;
    if (mode == SIGNAL_SHARED && side == 1)
        gpusync_signal_test(&own, 0, GPUSYNC_EQ, 0, &cleared);
    outcome->stale += !cleared;
    const uint32_t rank = gpusync_group_thread_rank(&group);
    const uint32_t size = gpusync_group_size(&group);
    for (uint32_t round = 1; round <= exercise->rounds; round++) {
        const uint32_t awaited = round - 1 + side;
        uint64_t seen = 0;
        if (!count_call(outcome, gpusync_signal_wait(&own, side, GPUSYNC_REACHED, awaited,
                                                     exercise->timeout_ns, &seen)))
            return;
        outcome->stale += seen != awaited;
        if (awaited)
            check_word(exercise, outcome, inbox, awaited, (1 - side) * size + size - 1 - rank);
        if (rank == size - 1)
            hold_back(exercise, round, side, 2);
        write_word(exercise, outbox, round, side * size + rank);
        outcome->status = mode == SIGNAL_ADD || mode == SIGNAL_PEER_ADD
                              ? gpusync_signal_add(&other, 1 - side, 1)
                              : gpusync_signal_set(&other, 1 - side, round);
        if (outcome->status)
            return;
    }
}

/* Block 0 hands each round to the others, then waits for any one of them, and then for all. */
GPUSYNC_KERNEL(signal_fan_in, struct signal_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    const struct exercise *exercise = &arguments.exercise;
    const uint32_t self = gpusync_block_rank();
    const uint32_t workers = gpusync_block_count() - 1;
    struct outcome *outcome = begin(exercise);
    gpusync_group block;
    gpusync_signal_session signals;
    gpusync_group_block(&block, scratch);
    gpusync_signal_open(&signals, &arguments.view, &block);
    for (uint32_t round = 1; round <= exercise->rounds; round++) {
        /* The worker that may go first, which the others wait for block 0 to have found. */
        const uint32_t first = 1 + round % workers;
        if (self != 0) {
            if (!count_call(outcome, gpusync_signal_wait(
                                         &signals, 0, GPUSYNC_GE, 2 * round - (self == first),
                                         GPUSYNC_TIMEOUT_DEFAULT, GPUSYNC_PRIV_NULL)))
                return;
            hold_back(exercise, round, self - 1, workers);
            write_word(exercise, exercise->payload, round, flat_thread());
            gpusync_signal_set(&signals, self, round);
            continue;
        }
        uint32_t found = 0;
        gpusync_signal_set(&signals, 0, 2 * round - 1);
        if (gpusync_signal_wait_any(&signals, 1, workers, GPUSYNC_EQ, round,
                                    GPUSYNC_TIMEOUT_DEFAULT, &found) == GPUSYNC_OK)
            check_word(exercise, outcome, exercise->payload, round,
                       first * gpusync_thread_count() + gpusync_thread_rank());
        outcome->stale += found != first;
        gpusync_signal_add(&signals, 0, 1);
        if (!count_call(outcome, gpusync_signal_wait_all(&signals, 1, workers, GPUSYNC_EQ, round,
                                                         GPUSYNC_TIMEOUT_DEFAULT)))
            return;
        for (uint32_t worker = 1; worker <= workers; worker++)
            check_word(exercise, outcome, exercise->payload, round,
                       worker * gpusync_thread_count() + gpusync_thread_rank());
    }
}

/* Waits for a signal to be RETRY_TARGET, up to `rounds` times. */
GPUSYNC_KERNEL(signal_retry, struct signal_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    struct outcome *outcome = begin(&arguments.exercise);
    gpusync_group block;
    gpusync_signal_session signals;
    gpusync_group_block(&block, scratch);
    gpusync_signal_open(&signals, &arguments.view, &block);
    do
        outcome->status = gpusync_signal_wait(&signals, arguments.index, GPUSYNC_EQ, RETRY_TARGET,
                                              arguments.exercise.timeout_ns, GPUSYNC_PRIV_NULL);
    while (outcome->status == GPUSYNC_TIMEOUT && ++outcome->timeouts < arguments.exercise.rounds);
}

/* A server. Block 0 waits idly for a request and takes the notifier's value from the host; the rest
 * wait idly in a broadcast. The last thread answers with the value's complement. */
GPUSYNC_KERNEL(signal_server, struct signal_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    const struct exercise *exercise = &arguments.exercise;
    struct outcome *outcome = begin(exercise);
    gpusync_group block;
    gpusync_signal_session signals;
    gpusync_notifier_session notifier;
    gpusync_group_block(&block, scratch);
    gpusync_signal_open(&signals, &arguments.view, &block);
    gpusync_notifier_open(&notifier, &arguments.notifier, &block, GPUSYNC_SCOPE_AGENT);
    gpusync_notifier_override_timeout(&notifier, exercise->timeout_ns);
    for (uint32_t round = 1; round <= exercise->rounds; round++) {
        if (gpusync_block_rank() == 0) {
            outcome->status = gpusync_signal_wait(&signals, SERVER_REQUEST, GPUSYNC_REACHED, round,
                                                  exercise->timeout_ns, GPUSYNC_PRIV_NULL);
            if (outcome->status)
                return;
        }
        uint64_t value = flat_thread() == 0 ? gpusync_notifier_load(&notifier) : 0;
        if (!count_call(outcome, gpusync_notifier_broadcast(&notifier, &value, flat_thread() == 0)))
            return;
        outcome->stale += value != value_of(round, 0);
        if (gpusync_block_rank() != gpusync_block_count() - 1)
            continue;
        if (gpusync_thread_rank() == gpusync_thread_count() - 1) {
            exercise->payload[1] = exercise->payload[0] + round;
            gpusync_notifier_store(&notifier, ~value);
        }
        gpusync_signal_set(&signals, SERVER_REPLY, round);
    }
}

/* Waits once for the first so many signals to be set. */
GPUSYNC_KERNEL(signal_all, struct signal_arguments, arguments)
{
    gpusync_group thread;
    gpusync_signal_session signals;
    gpusync_group_thread(&thread);
    gpusync_signal_open(&signals, &arguments.view, &thread);
    count_call(begin(&arguments.exercise),
               gpusync_signal_wait_all(&signals, 0, arguments.index, GPUSYNC_NE, 0,
                                       arguments.exercise.timeout_ns));
}
