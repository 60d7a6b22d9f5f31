/* Breadth-first search from vertex 0, with a queue for the frontier and a barrier for each level.
 */
#ifndef BENCH_PROGRAMS_SEARCH_H
#define BENCH_PROGRAMS_SEARCH_H

#include "../work.h"

/* Queues the unseen neighbours of the frontier, which is the queue from @p first to @p end. */
GPUSYNC_DEVICE void expand(const struct graph *graph, uint32_t level, uint32_t first, uint32_t end)
{
    for (uint32_t i = first + gpusync_block_id(0) * gpusync_block_dim(0) + gpusync_thread_id(0);
         i < end; i += gpusync_grid_dim(0) * gpusync_block_dim(0)) {
        const uint32_t *edges = graph->edges + (size_t)graph->queue[i] * graph->degree;
        GPUSYNC_PRIV_NO_UNROLL
        for (uint32_t edge = 0; edge < graph->degree; edge++)
            if (gpusync_atomic_cas_u32(&graph->depths[edges[edge]], UNSEEN, level,
                                       GPUSYNC_ORDER_RELAXED, GPUSYNC_SCOPE_AGENT) == UNSEEN)
                graph->queue[end + gpusync_atomic_add_u32(&graph->found[level], 1,
                                                          GPUSYNC_ORDER_RELAXED,
                                                          GPUSYNC_SCOPE_AGENT)] = edges[edge];
    }
}

#define SEARCH(graph, sync)                                              \
    for (uint32_t level = 1, first = 0, end = 1; first < end; level++) { \
        note_time(&arguments.work, level - 1);                           \
        expand(graph, level, first, end);                                \
        if (!(sync))                                                     \
            return;                                                      \
        first = end;                                                     \
        end += (graph)->found[level];                                    \
    }

GPUSYNC_KERNEL(search, struct arguments, arguments)
{
    OPEN_BLOCK(block);
    gpusync_grid_session grid;
    gpusync_grid_open(&grid, &arguments.grid, &block);
    SEARCH(&arguments.graph, gpusync_grid_sync(&grid) == GPUSYNC_OK)
}

#ifdef GPUSYNC_PRIV_SINGLE_SOURCE
GPUSYNC_KERNEL(search_cg, struct arguments, arguments)
{
    const auto grid = cooperative_groups::this_grid();
    SEARCH(&arguments.graph, (grid.sync(), true))
}
#endif

#endif
