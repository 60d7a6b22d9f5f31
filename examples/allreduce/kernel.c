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
    gpusync_team_lsa(&team, &arguments.inputs);
    gpusync_lsa_open(&barrier, &arguments.barriers, &block, &team, gpusync_block_rank());

    /* Every rank's input is ready. */
    if (gpusync_lsa_sync(&barrier, GPUSYNC_ORDER_ACQ_REL) != GPUSYNC_OK)
        return;
    for (uint32_t i = gpusync_block_rank() * gpusync_thread_count() + gpusync_thread_rank();
         i < ELEMENTS; i += gpusync_block_count() * gpusync_thread_count()) {
        int64_t sum = 0;
        for (int32_t peer = 0; peer < team.size; peer++)
            sum += *(const int64_t *)gpusync_window_peer(&arguments.inputs, i * sizeof sum, &team,
                                                         peer);
        arguments.sums[i] = sum;
    }
    /* Everyone has finished reading, so the inputs may change once this kernel has ended. */
    gpusync_lsa_sync(&barrier, GPUSYNC_ORDER_ACQ_REL);
}
