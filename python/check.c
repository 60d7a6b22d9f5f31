/* The kernel of `python -m gpusync`. */
#include <gpusync/device.h>

#define MOST_BLOCKS 8U

struct arguments {
    gpusync_grid_view barrier;
    gpusync_signal_view right; /* by block: the rounds in which it read its neighbour's data */
    uint64_t rounds;
    uint64_t leaver; /* the block that returns halfway */
};

/* Rounds alternate between two halves, so one sync a round keeps readers and writers apart. */
GPUSYNC_GLOBAL uint64_t written[2][MOST_BLOCKS];

GPUSYNC_KERNEL(rounds, struct arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    const uint32_t self = gpusync_block_rank() % MOST_BLOCKS;
    gpusync_group block;
    gpusync_grid_session grid;
    gpusync_signal_session signals;
    gpusync_group_block(&block, scratch);
    gpusync_grid_open(&grid, &arguments.barrier, &block);
    uint64_t right = 0;
    for (uint64_t round = 1; round <= arguments.rounds; round++) {
        if (self == arguments.leaver && round == arguments.rounds / 2)
            return;
        if (gpusync_thread_rank() == gpusync_thread_count() - 1) {
            /* One is late, so that a barrier that did not wait would be seen. */
            gpusync_sleep(round % MOST_BLOCKS == self ? 100000 : 0);
            written[round % 2][self] = round;
        }
        if (gpusync_grid_sync(&grid))
            return;
        right += written[round % 2][(self + 1) % MOST_BLOCKS] == round;
    }
    gpusync_signal_open(&signals, &arguments.right, &block);
    gpusync_signal_set(&signals, self, right);
}
