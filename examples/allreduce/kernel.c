#include <gpusync/device.h>

#include "arguments.h"

/* Block b of every rank sums the same elements, so it need only meet its namesakes. */
GPUSYNC_KERNEL(allreduce, struct arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    gpusync_group block;
    gpusync_team team;
    gpusync_lsa_session barrier;
    gpusync_group_block(&block, scratch);
    gpusync_team_lsa(&team, &arguments.shared);
    gpusync_lsa_open(&barrier, &arguments.barriers, &block, &team, gpusync_block_rank());

    const uint32_t first = gpusync_block_rank() * gpusync_thread_count() + gpusync_thread_rank();
    const uint32_t stride = gpusync_block_count() * gpusync_thread_count();
    int64_t *own = (int64_t *)gpusync_window_peer(&arguments.shared, 0, &team, team.rank);
    for (uint32_t i = first; i < ELEMENTS; i += stride)
        own[i] = arguments.inputs[i];
    /* Every rank's input is in its window. */
    if (gpusync_lsa_sync(&barrier, GPUSYNC_ORDER_ACQ_REL) != GPUSYNC_OK)
        return;
    for (uint32_t i = first; i < ELEMENTS; i += stride) {
        int64_t sum = 0;
        for (int32_t peer = 0; peer < team.size; peer++)
            sum += *(const int64_t *)gpusync_window_peer(&arguments.shared, i * sizeof sum, &team,
                                                         peer);
        arguments.sums[i] = sum;
    }
    /* Everyone has finished reading, so the next kernel may write to the window. */
    gpusync_lsa_sync(&barrier, GPUSYNC_ORDER_ACQ_REL);
}
