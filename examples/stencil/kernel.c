#include <gpusync/device.h>

#include "arguments.h"

GPUSYNC_KERNEL(stencil, struct arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    gpusync_group block;
    gpusync_grid_session grid;
    gpusync_notifier_session thermostat;
    gpusync_group_block(&block, scratch);
    gpusync_grid_open(&grid, &arguments.barrier, &block);
    gpusync_notifier_open(&thermostat, &arguments.thermostat, &block, GPUSYNC_SCOPE_AGENT);

    const uint32_t self = gpusync_block_rank() * gpusync_thread_count() + gpusync_thread_rank();
    const uint32_t threads = gpusync_block_count() * gpusync_thread_count();
    uint32_t *now = arguments.cells;
    uint32_t *next = arguments.cells + CELLS;
    uint64_t heat = HEAT_FOR(0);
    for (uint32_t step = 1; step <= STEPS; step++) {
        for (uint32_t i = self; i < CELLS; i += threads)
            next[i] = RELAX(now, i, (uint32_t)heat);

        /* A broadcast is a barrier too, so each step needs only one of them. */
        gpusync_status status;
        if (step % PERIOD == 0) {
            const int has_sensor = self == SENSOR % threads;
            if (has_sensor)
                heat = HEAT_FOR(next[SENSOR]);
            status = gpusync_notifier_broadcast(&thermostat, &heat, has_sensor);
        } else {
            status = gpusync_grid_sync(&grid);
        }
        if (status != GPUSYNC_OK)
            return; /* the whole block does; the host can ask why */

        uint32_t *const done = now;
        now = next;
        next = done;
    }
}
