/* Proxies, as the primitives use them. */
#ifndef GPUSYNC_LIB_CONTEXT_PROXY_H
#define GPUSYNC_LIB_CONTEXT_PROXY_H

#include "context/context.h"

/* A proxy of zeroed objects in memory that it does not own, which it leaves as it is. */
gpusync_status gpusync_proxy_borrow(gpusync_context *context, void *memory, size_t size,
                                    size_t count, gpusync_proxy **proxy);

#endif
