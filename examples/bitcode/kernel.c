/* Freestanding C. It sees only declarations, as a compiler's generated code would. */
#include <gpusync/abi.h>

#include "arguments.h"

/* Zeroed memory is a barrier, so the host creates nothing. */
GPUSYNC_GLOBAL _Alignas(GPUSYNC_STATE_ALIGN) char state[GPUSYNC_GRID_STATE_SIZE(BLOCKS)];
GPUSYNC_GLOBAL uint64_t total;

GPUSYNC_KERNEL(sum_ids, struct arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    gpusync_group block;
    gpusync_grid_view view;
    gpusync_grid_session grid;
    gpusync_group_block(&block, scratch);
    gpusync_grid_view_init(&view, state, sizeof state);
    gpusync_grid_open(&grid, &view, &block);

    const uint32_t id = gpusync_block_rank() * THREADS + gpusync_thread_rank();
    uint64_t sum = arguments.scale * id;
    gpusync_group_reduce_u64(&block, GPUSYNC_OP_SUM, &sum);
    if (gpusync_grid_reduce_u64(&grid, GPUSYNC_OP_SUM, &sum, GPUSYNC_ORDER_ACQ_REL) == GPUSYNC_OK &&
        id == 0)
        total = sum;
}
