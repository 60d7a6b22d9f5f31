/* A drawn operation of the grid barrier. */
#ifndef KERNELS_MEET_H
#define KERNELS_MEET_H

#include "verify.h"

/* Draws of the operations that carry no value. */
#define DRAW_SPLIT 3U
#define DRAW_SYNC 5U

/* Whichever of the grid's operations the round draws, among groups of so many @p members. A wrong
 * result counts as a stale word. */
GPUSYNC_DEVICE gpusync_status meet(gpusync_grid_session *grid, struct outcome *outcome,
                                   uint32_t members, uint32_t draw)
{
    const uint32_t count = gpusync_grid_size(grid);
    uint32_t sum = draw + gpusync_grid_rank(grid);
    uint64_t most = (uint64_t)draw + gpusync_grid_rank(grid);
    double share = draw;
    gpusync_status status = GPUSYNC_OK;
    switch (draw % 16) {
    case 0:
        status =
            gpusync_grid_reduce_threads_f64(grid, GPUSYNC_OP_SUM, &share, 1, GPUSYNC_ORDER_ACQ_REL);
        outcome->stale += !status && share != (double)draw * count * members;
        return status;
    case 1:
        status = gpusync_grid_reduce_u32(grid, GPUSYNC_OP_SUM, &sum, GPUSYNC_ORDER_ACQ_REL);
        outcome->stale += !status && sum != draw * count + count * (count - 1) / 2;
        return status;
    case 2:
        status = gpusync_grid_reduce_u64(grid, GPUSYNC_OP_MAX, &most, GPUSYNC_ORDER_ACQ_REL);
        outcome->stale += !status && most != (uint64_t)draw + count - 1;
        return status;
    case DRAW_SPLIT:
    case DRAW_SPLIT + 1:
        gpusync_grid_arrive(grid);
        return gpusync_grid_wait(grid);
    default:
        return gpusync_grid_sync(grid);
    }
}

#endif
