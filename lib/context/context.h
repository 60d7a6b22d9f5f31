/* A context's insides, and the calls that the rest of the library makes on them. */
#ifndef GPUSYNC_LIB_CONTEXT_H
#define GPUSYNC_LIB_CONTEXT_H

#include <pthread.h>
#include <stdatomic.h>

#include "backend/backend.h"
#include "trace/trace.h"

#define MEMORY_KINDS (GPUSYNC_MEMORY_HOST + 1)

/* The user pointer of a built-in allocator. */
struct builtin {
    gpusync_context *context;
    gpusync_memory_kind kind;
};

struct gpusync_context {
    struct device device;
    bool opened;
    void *copy_stream;
    uint64_t timeout_ns; /* from the environment, or 0 */
    uint64_t rank_timeout_ns;
    atomic_size_t children; /* programs, streams, proxies, primitives and domains */
    struct builtin builtins[MEMORY_KINDS];

    pthread_mutex_t lock; /* for the list, and for taking and returning controls */
    struct allocation *allocations;
    struct trace trace;
    struct watchdog *watchdog;
};

/* Runs @p call, which gives a status, with the context's device current. */
#define ON_DEVICE(context, call)                                            \
    __extension__({                                                         \
        const struct device *entered_device = &(context)->device;           \
        struct entered entered_state;                                       \
        gpusync_status entered_status =                                     \
            entered_device->backend->enter(entered_device, &entered_state); \
        if (!entered_status) {                                              \
            entered_status = (call);                                        \
            entered_device->backend->leave(&entered_state);                 \
        }                                                                   \
        entered_status;                                                     \
    })

/* settings.c: applies the environment to the context and its device's options. */
gpusync_status gpusync_settings_read(gpusync_context *context);

/* memory.c: maps another process's allocation, or finds it mapped.
 * gpusync_memory_free() undoes it. */
gpusync_status gpusync_memory_import(gpusync_context *context, const struct ipc_handle *handle,
                                     size_t size, void **base);
gpusync_status gpusync_memory_release(gpusync_context *context, bool all);
bool gpusync_memory_reachable(gpusync_context *context, const void *memory);
/* Allocates, and checks what the allocator gave. */
gpusync_status gpusync_allocator_call(const gpusync_allocator *allocator, size_t size,
                                      void **memory);

/* proxy.c: a proxy of zeroed objects in memory that it does not own, which it leaves as it is. */
gpusync_status gpusync_proxy_borrow(gpusync_context *context, void *memory, size_t size,
                                    size_t count, gpusync_proxy **proxy);

/* watchdog.c */
gpusync_status gpusync_watchdog_start(gpusync_context *context);
void gpusync_watchdog_stop(gpusync_context *context);

#endif
