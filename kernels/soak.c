/* Kernels of the soak and of the drawn schedules. */
#include "meet.h"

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
        if (!count_call(&outcome, meet(&grid, &outcome, size, scramble(round + exercise->seed))))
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
