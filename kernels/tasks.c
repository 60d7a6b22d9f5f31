/* A task graph, for the reports on one that hangs. */
#include <gpusync/device.h>

#include "task_arguments.h"

/* Each block is a task: it waits until its signal has counted its inputs, and counts itself in its
 * successors'. */
GPUSYNC_KERNEL(run_tasks, struct task_arguments, arguments)
{
    const struct task *task = &arguments.tasks[gpusync_block_rank()];
    gpusync_group thread;
    gpusync_signal_session signals;
    gpusync_group_thread(&thread);
    gpusync_signal_open(&signals, &arguments.signals, &thread);
    gpusync_sleep(task->delay_ns);
    if (gpusync_signal_wait(&signals, task->signal, GPUSYNC_GE, task->inputs,
                            GPUSYNC_TIMEOUT_DEFAULT, GPUSYNC_PRIV_NULL))
        return;
    for (uint32_t i = 0; i < task->output_count; i++)
        gpusync_signal_add(&signals, task->outputs[i], 1);
}
