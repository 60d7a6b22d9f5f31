/* What a GPU thread can ask of the CPU executor. */
#ifndef GPUSYNC_LIB_BACKEND_CPU_THREADS_H
#define GPUSYNC_LIB_BACKEND_CPU_THREADS_H

#include "backend/cpu_scheduler.h"

uint64_t gpusync_cpu_request(gpusync_priv_cpu_thread *visible, gpusync_priv_cpu_request what,
                             uint64_t a, uint64_t b);
void *gpusync_cpu_shared(gpusync_priv_cpu_thread *visible, const void *key, size_t size,
                         size_t align);
/* Gives back what a thread that will never run again holds in a trace. */
void gpusync_cpu_leave_trace(const struct thread *thread);
/* Releases the barriers that were waiting only for this thread. */
void gpusync_cpu_returned(struct thread *self);

#endif
