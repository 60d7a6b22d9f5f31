#include <gpusync/device.h>

#include "arguments.h"

/* Each block is a worker, and takes every WORKERS-th job. */
GPUSYNC_KERNEL(serve, struct arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    gpusync_group block;
    gpusync_signal_session signals;
    gpusync_group_block(&block, scratch);
    gpusync_signal_open(&signals, &arguments.signals, &block);

    for (uint64_t number = gpusync_block_rank();; number += WORKERS) {
        /* An idle wait has no deadline, and ends early only if the host aborts it. */
        if (gpusync_signal_wait(&signals, SUBMITTED, GPUSYNC_REACHED, number + 1,
                                GPUSYNC_TIMEOUT_IDLE, NULL) != GPUSYNC_OK)
            return;
        struct job *job = &arguments.ring[number % SLOTS];
        const uint64_t limit = job->limit;
        if (limit == STOP)
            return;
        uint64_t sum = 0;
        for (uint64_t i = 1 + gpusync_thread_rank(); i <= limit; i += gpusync_thread_count())
            sum += i * i;
        gpusync_group_reduce_u64(&block, GPUSYNC_OP_SUM, &sum);
        if (gpusync_thread_rank() == 0)
            job->sum = sum;
        gpusync_signal_set(&signals, FINISHED(gpusync_block_rank()), number + 1);
    }
}
