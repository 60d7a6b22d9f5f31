/* The CUDA back end's memory. */
#ifndef GPUSYNC_LIB_BACKEND_CUDA_MEMORY_H
#define GPUSYNC_LIB_BACKEND_CUDA_MEMORY_H

#include "backend/cuda_driver.h"

gpusync_status gpusync_cuda_alloc(const struct device *device, gpusync_memory_kind kind,
                                  size_t size, void **memory);
void gpusync_cuda_free(gpusync_memory_kind kind, void *memory, size_t size);
gpusync_status gpusync_cuda_map_host(void *memory, size_t size, void **on_device);
void gpusync_cuda_unmap_host(void *memory);
/* An attribute of up to 64 bits, or 0 if the driver does not know the memory. */
uint64_t gpusync_cuda_ask_pointer(const void *memory, CUpointer_attribute which);
bool gpusync_cuda_can_reach(const struct device *device, const void *memory);
gpusync_status gpusync_cuda_copy(void *to, const void *from, size_t size, void *stream);
gpusync_status gpusync_cuda_queue_copy(const struct device *device, void *to, const void *from,
                                       size_t size, void *stream);
gpusync_status gpusync_cuda_share(void *memory, struct exported *exported);
gpusync_status gpusync_cuda_open_shared(const struct ipc_handle *handle, size_t size, void **base);
void gpusync_cuda_close_shared(void *base, size_t size);

extern const struct segment_calls gpusync_cuda_segments;

#endif
