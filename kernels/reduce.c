/* Verification kernels of the grid's reductions over every thread. The host supplies the values. */
#include "reduce_arguments.h"
#include "verify.h"

/* Inline, and for every kind of group, these would make a kernel that takes minutes to compile. */
#define HELPER static __attribute__((noinline)) GPUSYNC_PRIV_ON_DEVICE gpusync_status
#define OUT_OF_LINE(name)                                                                    \
    HELPER reduce_##name(gpusync_grid_session *grid, struct step step, union values *values) \
    {                                                                                        \
        return gpusync_grid_reduce_threads_##name(grid, (gpusync_op)step.op, values->name,   \
                                                  step.count, (gpusync_order)step.order);    \
    }

OUT_OF_LINE(i32)
OUT_OF_LINE(u32)
OUT_OF_LINE(f32)
OUT_OF_LINE(i64)
OUT_OF_LINE(u64)
OUT_OF_LINE(f64)

HELPER reduce(gpusync_grid_session *grid, struct step step, union values *values)
{
    switch (step.type) {
    case TYPE_I32:
        return reduce_i32(grid, step, values);
    case TYPE_U32:
        return reduce_u32(grid, step, values);
    case TYPE_F32:
        return reduce_f32(grid, step, values);
    case TYPE_I64:
        return reduce_i64(grid, step, values);
    case TYPE_U64:
        return reduce_u64(grid, step, values);
    default:
        return reduce_f64(grid, step, values);
    }
}

/* Rounds of any type, under any kind of group. Those that are ordered also carry a payload. */
GPUSYNC_KERNEL(reduce_steps, struct steps_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    const struct exercise *exercise = &arguments.exercise;
    gpusync_group group;
    gpusync_grid_session grid;
    if (!join(&group, scratch, exercise->group))
        return;
    struct outcome *outcome = begin(exercise);
    const uint32_t member = gpusync_group_thread_rank(&group);
    const uint32_t all = gpusync_block_count() * gpusync_group_size(&group);
    const uint32_t self = gpusync_block_rank() * gpusync_group_size(&group) + member;
    gpusync_grid_open(&grid, &arguments.view, &group);
    for (uint32_t round = 0; round < exercise->rounds; round++) {
        const struct step step = arguments.steps[round];
        const int is_odd_one = is_absent(exercise, gpusync_block_rank(), round + 1);
        const int syncs = exercise->mode == REDUCE_ONLY_SYNCS ||
                          (exercise->mode == REDUCE_ABSENT_SYNCS && is_odd_one);
        if (is_odd_one && !syncs && member >= arguments.staying)
            return;
        union values *values = &arguments.values[round * all + self];
        hold_back(exercise, round + 1, self, all);
        if (step.order)
            write_word(exercise, exercise->payload, round, self);
        gpusync_status status;
        if (syncs)
            status = gpusync_grid_sync(&grid);
        else if (exercise->mode == REDUCE_LEADERS)
            status =
                gpusync_grid_reduce_u32(&grid, GPUSYNC_OP_SUM, values->u32, GPUSYNC_ORDER_RELAXED);
        else
            status = reduce(&grid, step, values);
        if (!count_call(outcome, status))
            return;
        if (step.order)
            check_word(exercise, outcome, exercise->payload, round, partner(self, all, round * 97));
    }
}

/* Sums of doubles as users write them, where the compiler knows the group and the count. */
#define SUMS(name, count, order)                                                              \
    GPUSYNC_KERNEL(name, struct steps_arguments, arguments)                                   \
    {                                                                                         \
        GPUSYNC_SCRATCH(scratch);                                                             \
        const struct exercise *exercise = &arguments.exercise;                                \
        const uint32_t all = gpusync_block_count() * gpusync_thread_count();                  \
        struct outcome *outcome = begin(exercise);                                            \
        gpusync_group block;                                                                  \
        gpusync_grid_session grid;                                                            \
        gpusync_group_block(&block, scratch);                                                 \
        gpusync_grid_open(&grid, &arguments.view, &block);                                    \
        for (uint32_t round = 0; round < exercise->rounds && !outcome->status; round++) {     \
            hold_back(exercise, round + 1, flat_thread(), all);                               \
            count_call(outcome,                                                               \
                       gpusync_grid_reduce_threads_f64(                                       \
                           &grid, GPUSYNC_OP_SUM,                                             \
                           arguments.values[round * all + flat_thread()].f64, count, order)); \
        }                                                                                     \
    }

SUMS(sum_one, 1, GPUSYNC_ORDER_RELAXED)
SUMS(sum_four, 4, GPUSYNC_ORDER_ACQ_REL)
