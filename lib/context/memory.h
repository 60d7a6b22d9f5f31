/* A context's memory, as the rest of the library uses it. */
#ifndef GPUSYNC_LIB_CONTEXT_MEMORY_H
#define GPUSYNC_LIB_CONTEXT_MEMORY_H

#include "context/context.h"

enum which_memory {
    FREED_MEMORY,
    ALL_MEMORY
};

/* Returns memory to the driver, which may wait for running kernels. */
gpusync_status gpusync_memory_release(gpusync_context *context, enum which_memory which);
bool gpusync_memory_reachable(gpusync_context *context, const void *memory);
gpusync_status gpusync_memory_inspect(gpusync_context *context, const void *memory,
                                      struct shortcomings *found);
/* In the order of @p stream, within memory that the device can reach. From NULL, it writes zeros.
 */
gpusync_status gpusync_memory_queue_copy(gpusync_context *context, void *to, const void *from,
                                         size_t size, void *stream);
/* Allocates, and checks what the allocator gave. */
gpusync_status gpusync_allocator_call(const gpusync_allocator *allocator, size_t size,
                                      void **memory);

#endif
