#include <gpusync/device.h>

#include "arguments.h"

/* Draws the next task, and waits for its inputs. Tasks are drawn in order, so the earliest that is
 * unfinished can always run, however few blocks are resident. */
GPUSYNC_DEVICE uint32_t draw_task(const struct arguments *arguments)
{
    const uint32_t task =
        gpusync_atomic_add_u32(arguments->next, 1, GPUSYNC_ORDER_RELAXED, GPUSYNC_SCOPE_AGENT);
    /* Its acquire pairs with the release of each input's add. */
    if (task >= TASKS ||
        gpusync_watch_wait_u32(&arguments->watch, &arguments->deps[task], GPUSYNC_GE,
                               arguments->tasks[task].input_count, GPUSYNC_ORDER_ACQUIRE,
                               GPUSYNC_SCOPE_AGENT, GPUSYNC_HERE(task), NULL) != GPUSYNC_OK)
        return NO_TASK;
    return task;
}

GPUSYNC_KERNEL(run_tasks, struct arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    gpusync_group block;
    gpusync_group_block(&block, scratch);
    const uint32_t self = gpusync_group_thread_rank(&block);
    for (;;) {
        /* One thread waits, and the sync hands on to the others what it has acquired. */
        uint32_t number = self == 0 ? draw_task(&arguments) : NO_TASK;
        gpusync_group_broadcast_u32(&block, &number, 0);
        if (number == NO_TASK || gpusync_group_sync(&block) != GPUSYNC_OK)
            return;

        const struct task *task = &arguments.tasks[number];
        uint32_t word = number + self;
        for (uint32_t i = 0; i < task->input_count; i++)
            word += arguments.tiles[task->inputs[i] * TILE + TILE - 1 - self];
        arguments.tiles[number * TILE + self] = word;

        /* The other way: the sync puts every thread's word under the releases. */
        if (gpusync_group_sync(&block) != GPUSYNC_OK)
            return;
        if (self < task->output_count - (number == arguments.forgetful))
            gpusync_atomic_add_u32(&arguments.deps[task->outputs[self]], 1, GPUSYNC_ORDER_RELEASE,
                                   GPUSYNC_SCOPE_AGENT);
    }
}
