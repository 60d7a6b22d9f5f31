/* The CPU executor, which runs kernels on host threads. */
#ifndef GPUSYNC_LIB_BACKEND_CPU_EXECUTOR_H
#define GPUSYNC_LIB_BACKEND_CPU_EXECUTOR_H

#include "backend/cpu_launch.h"

/* Runs a launch to its end. */
gpusync_status gpusync_cpu_execute(const struct cpu_launch *launch);

#endif
