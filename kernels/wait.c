/* Verification kernels of what all waits share: notes, deadlines and abort. */
#include "verify.h"

/* Each block waits to be released. One may wait for another signal instead, and then deadlock. */
GPUSYNC_KERNEL(wait_in_crowd, struct wait_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    const struct exercise *exercise = &arguments.exercise;
    gpusync_group block;
    gpusync_group warp;
    gpusync_signal_session signals;
    gpusync_group_block(&block, scratch);
    gpusync_group_warp(&warp);
    gpusync_signal_open(&signals, &arguments.signals, &block);
    const int deadlocks = gpusync_block_rank() == arguments.deadlocking_block;
    count_call(begin(exercise),
               gpusync_signal_wait(&signals, deadlocks ? CROWD_DEADLOCK : CROWD_RELEASE, GPUSYNC_EQ,
                                   1, exercise->timeout_ns, GPUSYNC_PRIV_NULL));
    if (deadlocks)
        gpusync_group_sync(gpusync_thread_rank() ? &warp : &block);
}

/* Of every three blocks, the second never opens the barrier and the third never arrives. */
GPUSYNC_KERNEL(wait_for_scattered, struct wait_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    gpusync_group block;
    gpusync_grid_session grid;
    gpusync_group_block(&block, scratch);
    const uint32_t role = gpusync_block_rank() % 3;
    if (role != 1)
        gpusync_grid_open(&grid, &arguments.grid, &block);
    if (role == 0)
        gpusync_grid_sync(&grid);
}

/* The first two warps wait for something that never comes, and that has no handle. */
GPUSYNC_KERNEL(wait_within_block, struct wait_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    GPUSYNC_SHARED(uint64_t, words, 3);
    const struct exercise *exercise = &arguments.exercise;
    gpusync_group block;
    gpusync_group group;
    gpusync_signal_view shared;
    gpusync_signal_session session;
    gpusync_group_block(&block, scratch);
    gpusync_signal_view_init_shared(&shared, words, 3, &block);
    if (make_group(&group, &block, exercise->group) != GPUSYNC_OK)
        return;
    /* After the group has been made from the block, which is the harder order. */
    gpusync_signal_open(&session, &arguments.signals, arguments.block_opens ? &block : &group);
    if (warp_id() >= 2)
        return;
    gpusync_group_override_timeout(&group, exercise->timeout_ns);
    gpusync_signal_open(&session, &shared, &group);
    count_call(begin(exercise),
               arguments.syncs ? gpusync_group_sync(&group)
                               : gpusync_signal_wait(&session, 2, GPUSYNC_GE, 5,
                                                     GPUSYNC_TIMEOUT_DEFAULT, GPUSYNC_PRIV_NULL));
}

/* A span waits for any of the signals in vain, and then for one that holds. */
GPUSYNC_KERNEL(wait_again, struct wait_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    gpusync_group span;
    gpusync_signal_session signals;
    if (!join(&span, scratch, arguments.exercise.group))
        return;
    struct outcome *outcome = begin(&arguments.exercise);
    gpusync_signal_open(&signals, &arguments.signals, &span);
    count_call(outcome, gpusync_signal_wait_any(&signals, 0, arguments.signals.count, GPUSYNC_EQ, 1,
                                                GPUSYNC_TIMEOUT_DEFAULT, GPUSYNC_PRIV_NULL));
    count_call(outcome, gpusync_signal_wait(&signals, 0, GPUSYNC_EQ, 0, GPUSYNC_TIMEOUT_DEFAULT,
                                            GPUSYNC_PRIV_NULL));
}

/* All threads but the first return after opening, although they had a part in the arrival. */
GPUSYNC_KERNEL(wait_deserted, struct wait_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    gpusync_group block;
    gpusync_team team;
    gpusync_lsa_session lsa;
    gpusync_grid_session grid;
    const int at_lsa = arguments.exercise.mode == WAIT_AT_LSA;
    gpusync_group_block(&block, scratch);
    if (at_lsa) {
        const gpusync_lsa_view *view = &arguments.ranks[gpusync_block_rank()].lsa;
        gpusync_team_lsa(&team, &view->window);
        gpusync_lsa_open(&lsa, view, &block, &team, 0);
    } else {
        gpusync_grid_open(&grid, &arguments.grid, &block);
    }
    if (gpusync_thread_rank() == 0)
        count_call(begin(&arguments.exercise), at_lsa
                                                   ? gpusync_lsa_sync(&lsa, GPUSYNC_ORDER_ACQ_REL)
                                                   : gpusync_grid_sync(&grid));
}

/* A span syncs after the first lane of each warp has returned, and while its last lane is late. */
GPUSYNC_KERNEL(wait_without_first_lanes, struct wait_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    const struct exercise *exercise = &arguments.exercise;
    gpusync_group span;
    if (!join(&span, scratch, exercise->group) || gpusync_lane_id() == 0)
        return;
    const uint32_t last = gpusync_group_size(&span) - 1;
    struct outcome *outcome = begin(exercise);
    gpusync_group_override_timeout(&span, exercise->timeout_ns);
    if (gpusync_group_thread_rank(&span) == last) {
        gpusync_sleep(exercise->late_ns);
        write_word(exercise, exercise->payload, 1, last);
    }
    if (count_call(outcome, gpusync_group_sync(&span)))
        check_word(exercise, outcome, exercise->payload, 1, last);
}

/* The second warp of a span returns, and the first looks for resident blocks. */
GPUSYNC_KERNEL(wait_for_discovery, struct wait_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    gpusync_group span;
    gpusync_grid_session grid;
    if (join(&span, scratch, arguments.exercise.group) &&
        gpusync_group_thread_rank(&span) < gpusync_warp_width())
        count_call(begin(&arguments.exercise),
                   gpusync_grid_open_resident(&grid, &arguments.grid, &span));
}
