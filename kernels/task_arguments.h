/* What tasks.c and the tests share. */
#ifndef KERNELS_TASK_ARGUMENTS_H
#define KERNELS_TASK_ARGUMENTS_H

#include <gpusync/types.h>

#define TASK_OUTPUTS 2U

struct task {
    uint64_t delay_ns; /* before it begins to wait */
    uint32_t signal;
    uint32_t inputs;
    uint32_t output_count;
    uint32_t outputs[TASK_OUTPUTS];
};

struct task_arguments {
    gpusync_signal_view signals;
    const struct task *tasks; /* by block */
};

#endif
