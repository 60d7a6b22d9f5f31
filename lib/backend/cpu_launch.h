/* A launch on the CPU, from its stream to the executor. */
#ifndef GPUSYNC_LIB_BACKEND_CPU_LAUNCH_H
#define GPUSYNC_LIB_BACKEND_CPU_LAUNCH_H

#include <sys/queue.h>

#include <gpusync/private/cpu_executor.h>

#include "backend/backend.h"

/* A block's shared memory, static and dynamic together. */
#define CPU_SHARED_BYTES ((size_t)256 * 1024)

struct cpu_launch {
    const struct device *device;
    const gpusync_priv_cpu_kernel *kernel; /* NULL if it is a copy, which is then its argument */
    gpusync_launch_options shape;
    uint64_t number;         /* rises with each launch of the process */
    struct cpu_launch *next; /* in its stream */
    TAILQ_ENTRY(cpu_launch) unfinished;
    _Alignas(max_align_t) unsigned char argument[];
};

#endif
