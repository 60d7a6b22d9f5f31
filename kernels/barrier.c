/* Verification kernels of the grid barrier. */
#include "verify.h"

GPUSYNC_DEVICE gpusync_status open_for(gpusync_grid_session *grid, gpusync_grid_view view,
                                       const gpusync_group *group, uint32_t mode)
{
    if (mode == BARRIER_ODD_BLOCKS)
        return gpusync_grid_open_subset(grid, &view, group, gpusync_block_count() / 2,
                                        gpusync_block_rank() / 2);
    if (mode == BARRIER_RESIDENT)
        return gpusync_grid_open_resident(grid, &view, group);
    if (mode == BARRIER_BARE_STATE)
        gpusync_grid_view_init(&view, view.state, GPUSYNC_GRID_STATE_SIZE(view.max_blocks));
    return gpusync_grid_open(grid, &view, group);
}

GPUSYNC_DEVICE gpusync_status meet(gpusync_grid_session *grid, uint32_t mode, uint32_t round)
{
    if (mode == BARRIER_FENCES && (round % 3 || gpusync_grid_rank(grid) % 2)) {
        gpusync_fence(GPUSYNC_ORDER_RELEASE, GPUSYNC_SCOPE_AGENT);
        const gpusync_status status = gpusync_grid_sync_relaxed(grid);
        gpusync_fence(GPUSYNC_ORDER_ACQUIRE, GPUSYNC_SCOPE_AGENT);
        return status;
    }
    if (mode != BARRIER_SPLIT && mode != BARRIER_ARRIVE_TWICE)
        return gpusync_grid_sync(grid);
    for (int arrivals = mode == BARRIER_SPLIT ? 1 : 2; arrivals > 0; arrivals--)
        gpusync_grid_arrive(grid);
    if ((round + gpusync_grid_rank(grid)) % 7 == 0)
        gpusync_sleep(5000);
    return gpusync_grid_wait(grid);
}

GPUSYNC_KERNEL(barrier_rounds, struct barrier_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    const struct exercise *exercise = &arguments.exercise;
    const uint32_t mode = exercise->mode;
    const int may_leave = mode != BARRIER_FIRST_WARP_LEAVES || warp_id() == 0;
    gpusync_group group;
    gpusync_grid_session grid;
    if ((may_leave && is_absent(exercise, gpusync_block_rank(), BEFORE_OPENING)) ||
        (mode == BARRIER_ODD_BLOCKS && gpusync_block_rank() % 2 == 0) ||
        !join(&group, scratch, exercise->group))
        return;
    struct outcome *outcome = begin(exercise);
    outcome->status = open_for(&grid, arguments.view, &group, mode);
    if (outcome->status && mode != BARRIER_IGNORE_STATUS)
        return;
    if (mode == BARRIER_ROLL_CALL) {
        uint32_t present = 0;
        outcome->status = gpusync_grid_roll_call(&grid, exercise->timeout_ns, &present);
        outcome->present = present;
        if (outcome->status)
            return;
    } else {
        gpusync_grid_override_timeout(&grid, exercise->timeout_ns);
        outcome->membership.rank = gpusync_grid_rank(&grid);
        outcome->membership.size = gpusync_grid_size(&grid);
    }

    const uint32_t rank = gpusync_grid_rank(&grid);
    const uint32_t size = gpusync_group_size(&group);
    for (uint32_t round = 1; round <= exercise->rounds; round++) {
        if (may_leave && is_absent(exercise, rank, round))
            return;
        /* The last member is the late one, so the group's own sync is tested too. */
        if (gpusync_group_thread_rank(&group) == size - 1)
            hold_back(exercise, round, rank, gpusync_grid_size(&grid));
        if (!outcome->status)
            write_word(exercise, exercise->payload, round,
                       rank * size + gpusync_group_thread_rank(&group));
        if (count_call(outcome, meet(&grid, mode, round)))
            check_word(exercise, outcome, exercise->payload, round,
                       partner(rank, gpusync_grid_size(&grid), round) * size + size - 1 -
                           gpusync_group_thread_rank(&group));
        else if (mode != BARRIER_IGNORE_STATUS)
            return;
    }
}

GPUSYNC_KERNEL(barrier_once, struct barrier_arguments, arguments)
{
    const struct exercise *exercise = &arguments.exercise;
    struct outcome *outcome = begin(exercise);
    for (uint32_t round = 1;
         round <= exercise->rounds && !is_absent(exercise, gpusync_block_rank(), round); round++) {
        hold_back(exercise, round, gpusync_block_rank(), gpusync_block_count());
        if (!outcome->status)
            write_word(exercise, exercise->payload, round, flat_thread());
        if (count_call(outcome, gpusync_grid_sync_once((uint64_t)arguments.view.state,
                                                       exercise->timeout_ns)))
            check_word(exercise, outcome, exercise->payload, round,
                       partner(gpusync_block_rank(), gpusync_block_count(), round) *
                               gpusync_thread_count() +
                           gpusync_thread_rank());
    }
}

/* The first warp writes and hands over; the second alone takes the barrier, and then reads. */
GPUSYNC_KERNEL(barrier_handover, struct barrier_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    const struct exercise *exercise = &arguments.exercise;
    const uint32_t width = gpusync_warp_width();
    struct outcome *outcome = begin(exercise);
    gpusync_group block;
    gpusync_group both;
    gpusync_group own;
    gpusync_grid_session grid;
    gpusync_group_block(&block, scratch);
    gpusync_group_attach(&block, arguments.view.control);
    gpusync_group_span(&both, &block, 0, 2, 0);
    gpusync_group_span(&own, &block, warp_id(), 1, 1 + warp_id());
    if (warp_id() == 0) {
        for (uint32_t round = 1; round <= exercise->rounds; round++) {
            hold_back(exercise, round, gpusync_block_rank(), gpusync_block_count());
            write_word(exercise, exercise->payload, round, flat_thread());
            gpusync_group_sync(&both);
            count_call(outcome, gpusync_group_sync(&both));
        }
        return;
    }
    gpusync_grid_open(&grid, &arguments.view, &own);
    for (uint32_t round = 1; round <= exercise->rounds; round++) {
        gpusync_status status = gpusync_group_sync(&both);
        if (!status)
            status = gpusync_grid_sync(&grid);
        if (!status)
            check_word(exercise, outcome, exercise->payload, round,
                       partner(gpusync_block_rank(), gpusync_block_count(), round) * 2 * width +
                           gpusync_lane_id());
        if (!count_call(outcome, status ? status : gpusync_group_sync(&both)))
            return;
    }
}

/* Inline, and for every kind of group, these would make a kernel that takes minutes to compile. */
#define OUT_OF_LINE(name, type)                                                                  \
    static __attribute__((noinline)) GPUSYNC_PRIV_ON_DEVICE gpusync_status reduce_##name(        \
        gpusync_grid_session *grid, gpusync_op op, __typeof__(type) *value, gpusync_order order) \
    {                                                                                            \
        return gpusync_grid_reduce_##name(grid, op, value, order);                               \
    }

OUT_OF_LINE(i32, int32_t)
OUT_OF_LINE(u32, uint32_t)
OUT_OF_LINE(i64, int64_t)
OUT_OF_LINE(u64, uint64_t)
OUT_OF_LINE(f32, float)
OUT_OF_LINE(f64, double)

static __attribute__((noinline)) GPUSYNC_PRIV_ON_DEVICE gpusync_status
vote(gpusync_grid_session *grid, struct numbers *n, gpusync_order order)
{
    gpusync_grid_any(grid, &n->any, order);
    return gpusync_grid_all(grid, &n->all, order);
}

GPUSYNC_KERNEL(barrier_reduce, struct reduce_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    const struct exercise *exercise = &arguments.exercise;
    const gpusync_order order = (gpusync_order)arguments.order;
    const uint32_t threads = gpusync_block_count() * gpusync_thread_count();
    gpusync_group group;
    gpusync_grid_session grid;
    if (!join(&group, scratch, exercise->group))
        return;
    struct outcome *outcome = begin(exercise);
    const uint32_t self =
        gpusync_block_rank() * gpusync_group_size(&group) + gpusync_group_thread_rank(&group);
    const uint32_t participants = gpusync_block_count() * gpusync_group_size(&group);
    gpusync_grid_open(&grid, &arguments.view, &group);
    for (uint32_t round = 0;
         round < exercise->rounds && !is_absent(exercise, gpusync_block_rank(), round + 1);
         round++) {
        struct numbers n = numbers_of(round, self);
        hold_back(exercise, round + 1, gpusync_block_rank(), gpusync_block_count());
        write_word(exercise, exercise->payload, round, self);
        n.status = reduce_u32(&grid, GPUSYNC_OP_SUM, &n.broadcast32, order);
        if (!n.status && order != GPUSYNC_ORDER_RELAXED)
            check_word(exercise, outcome, exercise->payload, round,
                       partner(self, participants, round * 97));
        /* A failure lasts, so the last status speaks for all. */
        reduce_i32(&grid, integer_op(round), &n.i32, order);
        reduce_u32(&grid, integer_op(round), &n.u32, order);
        reduce_i64(&grid, integer_op(round), &n.i64, order);
        reduce_u64(&grid, integer_op(round), &n.u64, order);
        reduce_f64(&grid, float_op(round), &n.f64, order);
        reduce_f32(&grid, float_op(round), &n.f32, order);
        reduce_f32(&grid, GPUSYNC_OP_SUM, &n.inexact, order);
        if (!count_call(outcome, vote(&grid, &n, order)))
            return;
        arguments.results[round * threads + flat_thread()] = n;
    }
}
