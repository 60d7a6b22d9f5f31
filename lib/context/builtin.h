/* The library's own kernels, which the calls named _on_stream queue. */
#ifndef GPUSYNC_LIB_CONTEXT_BUILTIN_H
#define GPUSYNC_LIB_CONTEXT_BUILTIN_H

#include "context/builtin_arguments.h"
#include "context/context.h"

void gpusync_builtin_unload(gpusync_context *context);

/* Loads them first, unless they are. */
gpusync_status gpusync_builtin_queue(gpusync_context *context, enum builtin_kernel kernel,
                                     const void *argument, size_t size, void *stream);

#endif
