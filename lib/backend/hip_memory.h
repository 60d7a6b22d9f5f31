/* The HIP back end's memory. */
#ifndef GPUSYNC_LIB_BACKEND_HIP_MEMORY_H
#define GPUSYNC_LIB_BACKEND_HIP_MEMORY_H

#include "backend/backend.h"

gpusync_status gpusync_hip_alloc(const struct device *device, gpusync_memory_kind kind, size_t size,
                                 void **memory);
void gpusync_hip_free(gpusync_memory_kind kind, void *memory, size_t size);
gpusync_status gpusync_hip_map_host(void *memory, size_t size, void **on_device);
void gpusync_hip_unmap_host(void *memory);
bool gpusync_hip_can_reach(const struct device *device, const void *memory);
struct shortcomings gpusync_hip_inspect(const struct device *device, const void *memory,
                                        gpusync_memory_kind kind);
gpusync_status gpusync_hip_share(void *memory, struct exported *exported);
gpusync_status gpusync_hip_open_shared(const struct ipc_handle *handle, size_t size, void **base);
void gpusync_hip_close_shared(void *base, size_t size);

extern const struct segment_calls gpusync_hip_segments;
/* Whether @p memory is in a segment. If so, @p rights receives the device's on it. */
bool gpusync_hip_is_in_segment(const struct device *device, const void *memory,
                               unsigned long long *rights);

#endif
