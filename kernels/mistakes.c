/* Kernels that make the mistakes that people make, and some that only look as if they did. */
#include "meet.h"
#include "mistake_arguments.h"

/* With all of these inlined, under every kind of group, one kernel takes minutes to compile. */
#define HELPER static GPUSYNC_PRIV_ON_DEVICE __attribute__((noinline))

GPUSYNC_DEVICE uint32_t draw_way(const struct mistake_arguments *arguments, uint32_t round)
{
    uint32_t way = 1U << scramble(round * 31 + arguments->exercise.seed) % 8;
    while (!(way & arguments->ways))
        way = way * 2 % 255;
    /* Blocks need not agree on how they come by a session. */
    const int is_private = way == WAY_COPY || way == WAY_REOPEN;
    return is_private && (arguments->ways & WAY_OWN) && (gpusync_block_rank() + round) % 3 == 0
               ? (uint32_t)WAY_OWN
               : way;
}

HELPER void pass_gate(const struct mistake_arguments *arguments, uint32_t round)
{
    gpusync_group warp;
    gpusync_signal_session gate;
    if (round != arguments->gate_round)
        return;
    gpusync_group_warp(&warp);
    gpusync_signal_open(&gate, &arguments->gate, &warp);
    gpusync_signal_wait(&gate, 0, GPUSYNC_NE, 0, GPUSYNC_TIMEOUT_DEFAULT, GPUSYNC_PRIV_NULL);
}

HELPER void open_grid(gpusync_grid_session *session, const struct mistake_arguments *arguments,
                      const gpusync_grid_view *view, const gpusync_group *group)
{
    if (arguments->habits & IS_SUBSET)
        gpusync_grid_open_subset(session, view, group, arguments->count,
                                 arguments->first + gpusync_block_rank());
    else
        gpusync_grid_open(session, view, group);
    gpusync_grid_override_timeout(session, arguments->exercise.timeout_ns);
}

HELPER gpusync_status sync_as_system(const struct mistake_arguments *arguments,
                                     const gpusync_group *group)
{
    gpusync_team team;
    gpusync_system_session system;
    gpusync_team_lsa(&team, &arguments->ranks->lsa.window);
    gpusync_system_open(&system, &arguments->grid, &arguments->ranks->lsa, group, &team, 0);
    return gpusync_system_sync(&system);
}

HELPER void arrive(gpusync_grid_session *session)
{
    gpusync_grid_arrive(session);
}

HELPER gpusync_status meet_apart(gpusync_grid_session *session, struct outcome *outcome,
                                 uint32_t members, uint32_t draw)
{
    return meet(session, outcome, members, draw);
}

/* Each thread reads the word of the same thread of another participant. */
GPUSYNC_KERNEL(mistake_grid, struct mistake_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    GPUSYNC_SCRATCH(other_scratch);
    const struct exercise *exercise = &arguments.exercise;
    const uint32_t habits = arguments.habits;
    gpusync_group group;
    gpusync_group other_block;
    gpusync_grid_session own;
    gpusync_grid_session other;
    gpusync_group_block(&other_block, other_scratch);
    const int acts = join(&group, scratch, exercise->group);
    if (!acts && !(habits & EVERY_GROUP_OPENS))
        return;
    for (uint32_t i = habits & OPENS_MANY ? 0 : OTHER_BARRIERS; i <= OTHER_BARRIERS; i++)
        open_grid(&own, &arguments, i < OTHER_BARRIERS ? &arguments.others[i] : &arguments.grid,
                  &group);
    if (habits & EVERY_GROUP_OPENS)
        gpusync_group_sync(&other_block);
    const uint32_t rank = gpusync_grid_rank(&own);
    const uint32_t count = gpusync_grid_size(&own);
    if ((!acts && !(habits & EVERY_GROUP_ARRIVES)) || rank < arguments.first)
        return;

    struct outcome *outcome = begin(exercise);
    const uint32_t threads = gpusync_thread_count();
    for (uint32_t round = 1; round <= exercise->rounds; round++) {
        if (rank >= exercise->absent && round == exercise->absent_round)
            return;
        const uint32_t way = draw_way(&arguments, round);
        uint32_t draw = scramble(round + exercise->seed);
        if (habits & ONLY_SYNCS)
            draw = draw % 2 ? DRAW_SYNC : DRAW_SPLIT;
        pass_gate(&arguments, round);
        hold_back(exercise, round, rank, count);
        write_word(exercise, exercise->payload, round, rank * threads + gpusync_thread_rank());
        if ((habits & CHANGES_RANKS) && round % 2)
            gpusync_grid_open_subset(&own, &arguments.grid, &group, count, (rank + round) % count);
        other = own;
        if (way == WAY_REOPEN || way == WAY_OTHER_SCRATCH)
            open_grid(&other, &arguments, &arguments.grid,
                      way == WAY_REOPEN ? &group : &other_block);
        if (way == WAY_BOTH_ARRIVE)
            arrive(&own);
        if (way == WAY_COPY_ARRIVES || way == WAY_BOTH_ARRIVE)
            arrive(&other);
        gpusync_status status;
        if (way == WAY_ONCE)
            status = gpusync_grid_sync_once((uint64_t)arguments.grid.state, exercise->timeout_ns);
        else if (way == WAY_BOTH_ARRIVE)
            status = gpusync_grid_wait(&own);
        else if (way == WAY_SYSTEM)
            status = sync_as_system(&arguments, &group);
        else
            status = meet_apart(
                way == WAY_OWN || way == WAY_COPY_ARRIVES ? &own : &other, outcome,
                gpusync_group_size(way == WAY_OTHER_SCRATCH ? &other_block : &group), draw);
        if (!count_call(outcome, status))
            return;
        check_word(exercise, outcome, exercise->payload, round,
                   partner(rank, count, round) * threads + gpusync_thread_rank());
    }
}

/* Warps 0 and 1 are one span, and 2 and 3 another with the same id. Warp 1 is late. */
GPUSYNC_KERNEL(mistake_spans, struct mistake_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    const struct exercise *exercise = &arguments.exercise;
    struct outcome *outcome = begin(exercise);
    gpusync_group block;
    gpusync_group span;
    gpusync_group_block(&block, scratch);
    gpusync_group_attach(&block, arguments.grid.control);
    gpusync_group_span(&span, &block, warp_id() / 2 * 2, 2, 5);
    for (uint32_t round = 1; round <= exercise->rounds; round++) {
        const int takes_turns = (arguments.habits & TAKES_TURNS) != 0;
        if (takes_turns)
            gpusync_group_sync(&block);
        if (takes_turns && round % 2 != warp_id() / 2)
            continue;
        if (warp_id() % 2)
            gpusync_sleep(exercise->late_ns);
        /* It goes on after a failure, as a ported kernel would, but spares a reader its word. */
        if (!outcome->status)
            write_word(exercise, exercise->payload, round, gpusync_thread_rank());
        if (count_call(outcome, gpusync_group_sync_named(&span)))
            check_word(exercise, outcome, exercise->payload, round,
                       gpusync_thread_rank() ^ gpusync_warp_width());
    }
}

HELPER void step_lsa(gpusync_lsa_session *session, int arrives)
{
    if (arrives)
        gpusync_lsa_arrive(session, GPUSYNC_ORDER_RELEASE);
    else
        gpusync_lsa_wait(session, GPUSYNC_ORDER_ACQUIRE);
}

/* Each block is a rank, from the first on. */
GPUSYNC_KERNEL(mistake_lsa, struct mistake_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    const struct exercise *exercise = &arguments.exercise;
    const uint32_t rank = arguments.first + gpusync_block_rank();
    const gpusync_lsa_view *view = &arguments.ranks[rank].lsa;
    gpusync_group group;
    gpusync_team team;
    gpusync_lsa_session own;
    gpusync_lsa_session other;
    if (!join(&group, scratch, exercise->group) && !(arguments.habits & EVERY_GROUP_ARRIVES))
        return;
    struct outcome *outcome = begin(exercise);
    gpusync_team_lsa(&team, &view->window);
    if (arguments.count)
        gpusync_team_inner(&team, &team, (int32_t)arguments.count);
    gpusync_lsa_open(&own, view, &group, &team, 0);
    other = own;
    if ((arguments.habits & FAILS_FIRST) && rank == 0)
        step_lsa(&other, 0);
    for (int step = 0; step < 2 && (arguments.habits & ARRIVES_TWICE); step++)
        step_lsa(&other, step == 0 || rank == 0);
    for (uint32_t round = 1; round <= exercise->rounds; round++) {
        const uint32_t way = draw_way(&arguments, round);
        const uint32_t peer =
            rank - (uint32_t)team.rank + partner((uint32_t)team.rank, (uint32_t)team.size, round);
        pass_gate(&arguments, round);
        hold_back(exercise, round, rank, (uint32_t)view->window.lsa_size);
        write_word(exercise, exercise->payload, round,
                   rank * gpusync_thread_count() + gpusync_thread_rank());
        other = own;
        if (way == WAY_REOPEN)
            gpusync_lsa_open(&other, view, &group, &team, 0);
        const gpusync_order order =
            arguments.habits & FENCES_ITSELF ? GPUSYNC_ORDER_RELAXED : GPUSYNC_ORDER_ACQ_REL;
        gpusync_fence((gpusync_order)(GPUSYNC_ORDER_RELEASE & ~order), GPUSYNC_SCOPE_SYSTEM);
        if (!count_call(outcome,
                        way == WAY_ONCE
                            ? gpusync_lsa_sync_once((uint64_t)view, 0, exercise->timeout_ns)
                            : gpusync_lsa_sync(way == WAY_OWN ? &own : &other, order)))
            return;
        gpusync_fence((gpusync_order)(GPUSYNC_ORDER_ACQUIRE & ~order), GPUSYNC_SCOPE_SYSTEM);
        check_word(exercise, outcome, exercise->payload, round,
                   peer * gpusync_thread_count() + gpusync_thread_rank());
    }
}

/* Broadcasts from a root that is late, and plain syncs between them. */
GPUSYNC_KERNEL(mistake_notifier, struct mistake_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    const struct exercise *exercise = &arguments.exercise;
    const uint32_t threads = gpusync_block_count() * gpusync_thread_count();
    struct outcome *outcome = begin(exercise);
    gpusync_group block;
    gpusync_notifier_session own;
    gpusync_notifier_session other;
    gpusync_group_block(&block, scratch);
    gpusync_notifier_open(&own, &arguments.notifier, &block, (gpusync_scope)arguments.scope);
    for (uint32_t round = 1; round <= exercise->rounds; round++) {
        const uint32_t way = draw_way(&arguments, round);
        const uint32_t root = scramble(round) % threads;
        const int errs = round == exercise->rounds;
        int is_root = flat_thread() == root;
        if (errs && (arguments.habits & HAS_TWO_ROOTS))
            is_root |= flat_thread() == (root + gpusync_thread_count()) % threads;
        if (errs && (arguments.habits & HAS_NO_ROOT))
            is_root = 0;
        other = own;
        if (way == WAY_REOPEN)
            gpusync_notifier_open(&other, &arguments.notifier, &block,
                                  (gpusync_scope)arguments.scope);
        uint64_t value = value_of(round, flat_thread());
        pass_gate(&arguments, round);
        if (is_root)
            gpusync_sleep(exercise->late_ns);
        const int only_syncs = (arguments.habits & ONLY_SYNCS) || round % 3 == 2;
        if (!count_call(outcome, only_syncs ? gpusync_notifier_sync(&other)
                                            : gpusync_notifier_broadcast(&other, &value, is_root)))
            return;
        if (way == WAY_OWN)
            own = other;
        outcome->stale += !only_syncs && value != value_of(round, root);
    }
}

/* So many blocks return before discovery. Those that are resident add 1 to each word of the
 * payload. */
GPUSYNC_KERNEL(mistake_resident, struct mistake_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    gpusync_group block;
    gpusync_grid_session grid;
    if (gpusync_block_rank() < arguments.first)
        return;
    gpusync_group_block(&block, scratch);
    if (gpusync_grid_open_resident(&grid, &arguments.grid, &block))
        return;
    for (uint32_t i = gpusync_grid_rank(&grid); i < arguments.count && gpusync_thread_rank() == 0;
         i += gpusync_grid_size(&grid))
        arguments.exercise.payload[i]++;
    gpusync_grid_sync(&grid);
}
