#include <gpusync/device.h>

#include "arguments.h"

GPUSYNC_KERNEL(march, struct arguments, arguments)
{
    gpusync_group thread;
    gpusync_team all;
    gpusync_team node;
    gpusync_world_session world;
    gpusync_group_thread(&thread);
    gpusync_team_world(&all, &arguments.steps);
    gpusync_team_lsa(&node, &arguments.steps);
    gpusync_world_open(&world, &arguments.barrier, &thread);

    for (uint32_t round = 1; round <= ROUNDS; round++) {
        const uint64_t offset =
            round % 2 * sizeof round; /* so that a fast rank overwrites nothing in use */
        if (round % (uint32_t)all.size == (uint32_t)all.rank)
            gpusync_sleep(200000);
        *(uint32_t *)gpusync_window_peer(&arguments.steps, offset, &node, node.rank) = round;
        if (gpusync_world_sync(&world) != GPUSYNC_OK)
            return;
        for (int32_t peer = 0; peer < node.size; peer++)
            *arguments.early +=
                *(uint32_t *)gpusync_window_peer(&arguments.steps, offset, &node, peer) != round;
    }
}
