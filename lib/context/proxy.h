/* Proxies, as the primitives use them. */
#ifndef GPUSYNC_LIB_CONTEXT_PROXY_H
#define GPUSYNC_LIB_CONTEXT_PROXY_H

#include "context/context.h"

/* A proxy of zeroed objects in memory that it does not own, which it leaves as it is. */
gpusync_status gpusync_proxy_borrow(gpusync_context *context, void *memory, size_t size,
                                    size_t count, gpusync_proxy **proxy);

/* When memory is written. */
struct when {
    bool is_queued;
    void *stream;
};

#define AT_ONCE ((struct when){0})
#define ON_STREAM(stream) ((struct when){true, stream})

/* gpusync_proxy_create(), or its form on a stream. */
gpusync_status gpusync_proxy_make(gpusync_context *context, const gpusync_allocator *allocator,
                                  size_t size, size_t count, const void *initial, struct when when,
                                  gpusync_proxy **proxy);

static inline gpusync_status reset_proxy(gpusync_proxy *proxy, struct when when)
{
    return when.is_queued ? gpusync_proxy_reset_on_stream(proxy, when.stream)
                          : gpusync_proxy_reset(proxy);
}

#endif
