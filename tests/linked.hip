/* A HIP kernel that gets its barrier from the bitcode library. */
#include <gpusync/abi.h>
#include <gpusync/gpusync.h>

extern "C" __global__ void linked(gpusync_grid_view view, unsigned *values)
{
    GPUSYNC_SCRATCH(scratch);
    gpusync_group block;
    gpusync_grid_session grid;
    gpusync_group_block(&block, scratch);
    gpusync_grid_open(&grid, &view, &block);
    values[gpusync_block_rank()] = gpusync_block_rank();
    if (gpusync_grid_sync(&grid) == GPUSYNC_OK)
        values[gpusync_block_count()] = values[0];
}
