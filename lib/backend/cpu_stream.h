/* The CPU back end's streams. */
#ifndef GPUSYNC_LIB_BACKEND_CPU_STREAM_H
#define GPUSYNC_LIB_BACKEND_CPU_STREAM_H

#include "backend/backend.h"

gpusync_status gpusync_cpu_stream_create(void **stream);
gpusync_status gpusync_cpu_stream_wait(const struct device *device, void *stream);
void gpusync_cpu_stream_destroy(void *stream);
void gpusync_cpu_drain(const struct device *device);
gpusync_status gpusync_cpu_wait(const struct device *device);
gpusync_status gpusync_cpu_queue_copy(const struct device *device, void *to, const void *from,
                                      size_t size, void *stream);
gpusync_status gpusync_cpu_launch(const struct device *device, void *function,
                                  const gpusync_launch_options *launch, const void *argument,
                                  size_t size);

#endif
