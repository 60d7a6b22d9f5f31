/* The CPU back end's memory. */
#ifndef GPUSYNC_LIB_BACKEND_CPU_MEMORY_H
#define GPUSYNC_LIB_BACKEND_CPU_MEMORY_H

#include "backend/backend.h"

gpusync_status gpusync_cpu_alloc(const struct device *device, gpusync_memory_kind kind, size_t size,
                                 void **memory);
void gpusync_cpu_free(gpusync_memory_kind kind, void *memory, size_t size);
gpusync_status gpusync_cpu_share(void *memory, struct exported *exported);
gpusync_status gpusync_cpu_open_shared(const struct ipc_handle *handle, size_t size, void **base);
void gpusync_cpu_close_shared(void *base, size_t size);

#endif
