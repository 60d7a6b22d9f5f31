/* Verification kernels of groups. Every group of the kind that a block can hold runs at once. */
#include "verify.h"

GPUSYNC_KERNEL(coop_describe, struct describe_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    struct description *self = &arguments.threads[flat_thread()];
    gpusync_group block;
    gpusync_group group;
    gpusync_group_block(&block, scratch);
    self->status = make_group(&group, &block, arguments.group);
    self->rank = gpusync_group_thread_rank(&group);
    self->size = gpusync_group_size(&group);
    self->num_threads = gpusync_group_num_threads(&group);
    self->sync_status = gpusync_group_sync(&group);
    self->lane = gpusync_lane_id();
    for (uint32_t axis = 0; axis < 3; axis++)
        self->ids[axis] = (gpusync_grid_dim(axis) * 10 + gpusync_block_id(axis)) << 24 |
                          gpusync_block_dim(axis) << 12 | gpusync_thread_id(axis);
}

/* Members exchange words as the writers from @p base on. */
GPUSYNC_DEVICE void exchange(const struct exercise *exercise, const gpusync_group *group,
                             uint32_t base, uint32_t rounds)
{
    struct outcome *outcome = begin(exercise);
    const uint32_t rank = gpusync_group_thread_rank(group);
    const uint32_t size = gpusync_group_size(group);
    for (uint32_t round = 1; round <= rounds; round++) {
        hold_back(exercise, round, rank, size);
        write_word(exercise, exercise->payload, round, base + rank);
        if (!count_call(outcome, exercise->mode == COOP_NAMED ? gpusync_group_sync_named(group)
                                                              : gpusync_group_sync(group)))
            return;
        check_word(exercise, outcome, exercise->payload, round, base + size - 1 - rank);
        check_word(exercise, outcome, exercise->payload, round, base + partner(rank, size, round));
    }
}

GPUSYNC_KERNEL(coop_sync, struct barrier_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    const struct exercise *exercise = &arguments.exercise;
    const int scattered = exercise->group.kind == KIND_LANES || exercise->group.kind == KIND_ACTIVE;
    gpusync_group block;
    gpusync_group group;
    gpusync_group_block(&block, scratch);
    gpusync_group_override_timeout(&block, exercise->timeout_ns);
    if (make_group(&group, &block, exercise->group) == GPUSYNC_OK)
        exchange(exercise, &group,
                 flat_thread() -
                     (scattered ? gpusync_lane_id() : gpusync_group_thread_rank(&group)),
                 exercise->rounds);
}

/* Of five warps, the first leaves, the next two do the rounds, and the last two do fewer. */
GPUSYNC_KERNEL(coop_two_spans, struct barrier_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    const struct exercise *exercise = &arguments.exercise;
    const int first = warp_id() <= 2;
    gpusync_group block;
    gpusync_group span;
    gpusync_group_block(&block, scratch);
    gpusync_group_override_timeout(&block, exercise->timeout_ns);
    if (warp_id() != 0 && gpusync_group_span(&span, &block, first ? 1 : 3, 2,
                                             first ? 0 : GPUSYNC_SPAN_IDS - 1) == GPUSYNC_OK)
        exchange(exercise, &span, flat_thread() - gpusync_group_thread_rank(&span),
                 first ? exercise->rounds : SECOND_SPAN_ROUNDS);
}

/* The second warp waits for the first, which never comes. Only the view's deadline is long. */
GPUSYNC_KERNEL(coop_sibling, struct barrier_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    const struct exercise *exercise = &arguments.exercise;
    struct outcome *outcome = begin(exercise);
    gpusync_group block;
    gpusync_group span;
    gpusync_grid_session grid;
    gpusync_group_block(&block, scratch);
    gpusync_group_attach(&block, arguments.view.control);
    gpusync_group_span(&span, &block, 0, 1 + warp_id(), warp_id());
    if (warp_id() == 1) {
        count_call(outcome, gpusync_group_sync(&span));
    } else if (exercise->mode == COOP_SIBLING_GIVES_UP) {
        gpusync_group_fail(&span, GPUSYNC_MISUSE);
    } else if (exercise->mode == COOP_SIBLING_TIMES_OUT) {
        gpusync_grid_open_subset(&grid, &arguments.view, &span, 2, 0);
        gpusync_grid_override_timeout(&grid, exercise->timeout_ns);
        count_call(outcome, gpusync_grid_sync(&grid));
    }
}

GPUSYNC_KERNEL(coop_collectives, struct reduce_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    const struct exercise *exercise = &arguments.exercise;
    const uint32_t threads = gpusync_block_count() * gpusync_thread_count();
    gpusync_group block;
    gpusync_group group;
    gpusync_group_block(&block, scratch);
    gpusync_group_override_timeout(&block, exercise->timeout_ns);
    if (make_group(&group, &block, exercise->group) != GPUSYNC_OK)
        return;
    const uint32_t size = gpusync_group_size(&group);
    for (uint32_t round = 0; round < exercise->rounds; round++) {
        struct numbers n = numbers_of(round, flat_thread());
        hold_back(exercise, round + 1, gpusync_group_thread_rank(&group), size);
        n.status |= gpusync_group_broadcast_u32(&group, &n.broadcast32, round * 37 % size);
        n.status |= gpusync_group_broadcast_u64(&group, &n.broadcast64, size - 1 - round % size);
        n.status |= gpusync_group_reduce_i32(&group, integer_op(round), &n.i32);
        n.status |= gpusync_group_reduce_u32(&group, integer_op(round), &n.u32);
        n.status |= gpusync_group_reduce_i64(&group, integer_op(round), &n.i64);
        n.status |= gpusync_group_reduce_u64(&group, integer_op(round), &n.u64);
        n.status |= gpusync_group_reduce_f32(&group, float_op(round), &n.f32);
        n.status |= gpusync_group_reduce_f64(&group, float_op(round), &n.f64);
        n.status |= gpusync_group_reduce_f32(&group, GPUSYNC_OP_SUM, &n.inexact);
        n.status |= gpusync_group_any(&group, &n.any);
        n.status |= gpusync_group_all(&group, &n.all);
        arguments.results[round * threads + flat_thread()] = n;
    }
}

/* Four threads: edge cases of floating point, and calls that must be refused. */
GPUSYNC_KERNEL(coop_edges, struct edge_arguments, arguments)
{
    struct edge_values *own = &arguments.threads[gpusync_thread_rank()];
    gpusync_group warp;
    gpusync_group_warp(&warp);
    gpusync_group_reduce_f32(&warp, GPUSYNC_OP_MIN, &own->least);
    gpusync_group_reduce_f64(&warp, GPUSYNC_OP_MAX, &own->most);
    own->broadcast_status =
        gpusync_group_broadcast_u32(&warp, &own->broadcast, gpusync_group_size(&warp));
    own->and_status = gpusync_group_reduce_f32(&warp, GPUSYNC_OP_AND, &own->anded);
}

/* Lanes that wait for each other, while the block waits for them. */
GPUSYNC_KERNEL(coop_deadlock, struct program_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    gpusync_group block;
    gpusync_group warp;
    gpusync_group_block(&block, scratch);
    gpusync_group_warp(&warp);
    if (gpusync_group_sync(gpusync_thread_rank() == 3 ? &warp : &block) == GPUSYNC_OK)
        *arguments.results = 1;
}

/* Races on purpose, on one host thread: the result tells the order in which the threads ran. */
GPUSYNC_KERNEL(coop_schedule, struct program_arguments, arguments)
{
    for (int turn = 0; turn < 3; turn++) {
        *arguments.results = *arguments.results * 31 + flat_thread();
        gpusync_sleep(2000);
    }
}
