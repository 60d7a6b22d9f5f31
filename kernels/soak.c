/* Kernels of the soak and of the drawn schedules. */
#include "verify.h"

/* Whichever of the grid's operations the round draws. A wrong result counts as a stale word. */
GPUSYNC_DEVICE gpusync_status meet(gpusync_grid_session *grid, struct outcome *outcome,
                                   uint32_t draw)
{
    const uint32_t count = gpusync_grid_size(grid);
    uint32_t sum = draw + gpusync_grid_rank(grid);
    uint64_t most = (uint64_t)draw + gpusync_grid_rank(grid);
    gpusync_status status = GPUSYNC_OK;
    switch (draw % 16) {
    case 0:
    case 1:
        status = gpusync_grid_reduce_u32(grid, GPUSYNC_OP_SUM, &sum, GPUSYNC_ORDER_ACQ_REL);
        outcome->stale += !status && sum != draw * count + count * (count - 1) / 2;
        return status;
    case 2:
        status = gpusync_grid_reduce_u64(grid, GPUSYNC_OP_MAX, &most, GPUSYNC_ORDER_ACQ_REL);
        outcome->stale += !status && most != (uint64_t)draw + count - 1;
        return status;
    case 3:
    case 4:
        gpusync_grid_arrive(grid);
        return gpusync_grid_wait(grid);
    default:
        return gpusync_grid_sync(grid);
    }
}

GPUSYNC_KERNEL(soak_barrier, struct barrier_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    const struct exercise *exercise = &arguments.exercise;
    gpusync_group group;
    gpusync_grid_session grid;
    if (!join(&group, scratch, exercise->group))
        return;
    struct outcome outcome = GPUSYNC_PRIV_ZERO;
    outcome.ran = 1;
    const uint32_t size = gpusync_group_size(&group);
    const uint32_t self = gpusync_block_rank() * size + gpusync_group_thread_rank(&group);
    const uint32_t participants = gpusync_block_count() * size;
    gpusync_grid_open(&grid, &arguments.view, &group);
    gpusync_grid_override_timeout(&grid, exercise->timeout_ns);
    for (uint32_t round = 1;
         round <= exercise->rounds && !is_absent(exercise, gpusync_block_rank(), round); round++) {
        hold_back(exercise, round, self, participants);
        write_word(exercise, exercise->payload, round, self);
        if (!count_call(&outcome, meet(&grid, &outcome, scramble(round + exercise->seed))))
            break;
        check_word(exercise, &outcome, exercise->payload, round,
                   partner(self, participants, round * 97));
    }
    exercise->outcomes[flat_thread()] = outcome;
}

/* Reads and writes all over a buffer, until the host sets the signal. */
GPUSYNC_KERNEL(soak_hammer, struct hammer_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    gpusync_group block;
    gpusync_signal_session stop;
    int stopped = 0;
    uint32_t place = flat_thread();
    gpusync_group_block(&block, scratch);
    gpusync_signal_open(&stop, &arguments.stop, &block);
    for (uint32_t pass = 0; pass < arguments.passes && !stopped; pass++) {
        for (int i = 0; i < 256; i++) {
            place = scramble(place + pass);
            /* Each thread keeps to words of its own. */
            arguments
                .words[(place * gpusync_block_count() * gpusync_thread_count() + flat_thread()) %
                       arguments.count] += place;
        }
        gpusync_signal_test(&stop, 0, GPUSYNC_NE, 0, &stopped);
        gpusync_sleep(0);
    }
}
