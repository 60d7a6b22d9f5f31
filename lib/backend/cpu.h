/* The parts of the CPU back end. */
#ifndef GPUSYNC_LIB_CPU_H
#define GPUSYNC_LIB_CPU_H

#include <gpusync/private/cpu_executor.h>

#include "backend/backend.h"

/* A block's shared memory, static and dynamic together. */
#define CPU_SHARED_BYTES ((size_t)256 * 1024)

struct cpu_launch {
    const struct device *device;
    const gpusync_priv_cpu_kernel *kernel;
    gpusync_launch_options shape;
    struct cpu_launch *next;
    _Alignas(max_align_t) unsigned char argument[];
};

/* cpu_executor.c: runs a launch to its end. */
gpusync_status gpusync_cpu_execute(const struct cpu_launch *launch);

/* cpu_stream.c */
gpusync_status gpusync_cpu_stream_create(void **stream);
gpusync_status gpusync_cpu_stream_wait(const struct device *device, void *stream);
void gpusync_cpu_stream_destroy(void *stream);
gpusync_status gpusync_cpu_launch(const struct device *device, void *function,
                                  const gpusync_launch_options *launch, const void *argument,
                                  size_t size);

/* cpu_memory.c */
gpusync_status gpusync_cpu_alloc(const struct device *device, gpusync_memory_kind kind, size_t size,
                                 void **memory);
void gpusync_cpu_free(gpusync_memory_kind kind, void *memory, size_t size);
gpusync_status gpusync_cpu_share(void *memory, void **base, size_t *size,
                                 struct ipc_handle *handle);
gpusync_status gpusync_cpu_open_shared(const struct ipc_handle *handle, size_t size, void **base);
void gpusync_cpu_close_shared(void *base, size_t size);

#endif
