/* The CUDA back end's launches, and how many blocks they have room for. */
#ifndef GPUSYNC_LIB_BACKEND_CUDA_LAUNCH_H
#define GPUSYNC_LIB_BACKEND_CUDA_LAUNCH_H

#include "backend/backend.h"

uint32_t gpusync_cuda_stream_units(const struct device *device, void *stream);
void gpusync_cuda_allow_shared(void *function, size_t shared_bytes);
gpusync_status gpusync_cuda_capacity(const struct device *device, void *function,
                                     const gpusync_launch_options *launch, uint32_t units,
                                     uint32_t *blocks);
gpusync_status gpusync_cuda_launch(const struct device *device, void *function,
                                   const gpusync_launch_options *launch, const void *argument,
                                   size_t size);

#endif
