#include <gpusync/device.h>

#include "arguments.h"

GPUSYNC_KERNEL(hang, struct arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    gpusync_group block;
    gpusync_grid_session grid;
    gpusync_group_block(&block, scratch);
    gpusync_grid_open(&grid, &arguments.barrier, &block);
    for (int step = 1; step <= 5000; step++) {
        if (gpusync_block_rank() == 17 && step == 4012)
            return; /* the bug */
        if (gpusync_grid_sync(&grid) != GPUSYNC_OK)
            return;
    }
}
