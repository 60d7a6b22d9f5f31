/* Verification kernels of the calls for languages that have no local storage. A checked build takes
 * another path through the grid's, which barrier.c covers on the CPU. */
#define GPUSYNC_PRIV_AS_ON_A_GPU
#include "verify.h"

#include "watch_arguments.h"

/* Unless the mode is BARRIER_BARE_STATE, every round has a session instead. */
GPUSYNC_KERNEL(once_rounds, struct barrier_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    const struct exercise *exercise = &arguments.exercise;
    const uint32_t rank = gpusync_block_rank();
    const uint32_t count = gpusync_block_count();
    struct outcome *outcome = begin(exercise);
    gpusync_group block;
    gpusync_grid_session grid;
    gpusync_group_block(&block, scratch);
    if (exercise->mode != BARRIER_BARE_STATE)
        gpusync_grid_open(&grid, &arguments.view, &block);
    for (uint32_t round = 1; round <= exercise->rounds && !is_absent(exercise, rank, round);
         round++) {
        hold_back(exercise, round, rank, count);
        if (!outcome->status)
            write_word(exercise, exercise->payload, round, flat_thread());
        if (count_call(outcome, exercise->mode == BARRIER_BARE_STATE
                                    ? gpusync_grid_sync_once((uint64_t)arguments.view.state,
                                                             GPUSYNC_TIMEOUT_DEFAULT)
                                    : gpusync_grid_sync(&grid)))
            check_word(exercise, outcome, exercise->payload, round,
                       (partner(rank, count, round) + 1) * gpusync_thread_count() - 1 -
                           gpusync_thread_rank());
    }
}

/* Two whole blocks take turns. */
GPUSYNC_KERNEL(once_watched, struct watch_arguments, arguments)
{
    const struct exercise *exercise = &arguments.exercise;
    const uint64_t watch = (uint64_t)arguments.copy;
    const uint64_t word = (uint64_t)arguments.word;
    const uint32_t side = gpusync_block_rank();
    struct outcome *outcome = begin(exercise);
    gpusync_group block;
    gpusync_group_bare_block(&block);
    for (uint32_t step = side; step < 2 * exercise->rounds && !is_absent(exercise, side, step);
         step += 2) {
        const gpusync_status status =
            exercise->mode == FORM_U32 ? gpusync_watch_wait_once_u32(watch, word, GPUSYNC_EQ, step,
                                                                     GPUSYNC_SCOPE_AGENT, step)
                                       : gpusync_watch_wait_once_u64(watch, word, GPUSYNC_EQ, step,
                                                                     GPUSYNC_SCOPE_AGENT, step);
        if (!count_call(outcome, status))
            return;
        if (step)
            check_word(exercise, outcome, exercise->payload, step - 1,
                       2 * gpusync_thread_count() - 1 - flat_thread());
        hold_back(exercise, step / 2 + 1, side, 2);
        write_word(exercise, exercise->payload, step, flat_thread());
        gpusync_fence(GPUSYNC_ORDER_RELEASE, GPUSYNC_SCOPE_AGENT);
        if (gpusync_group_sync(&block) || gpusync_thread_rank() != 0)
            continue;
        if (exercise->mode == FORM_U32)
            gpusync_atomic_add_u32((uint32_t *)arguments.word, 1, GPUSYNC_ORDER_RELEASE,
                                   GPUSYNC_SCOPE_AGENT);
        else
            gpusync_atomic_add_u64(arguments.word, 1, GPUSYNC_ORDER_RELEASE, GPUSYNC_SCOPE_AGENT);
    }
}
