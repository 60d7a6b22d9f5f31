/* A context's insides, and the calls that the rest of the library makes on them. */
#ifndef GPUSYNC_LIB_CONTEXT_CONTEXT_H
#define GPUSYNC_LIB_CONTEXT_CONTEXT_H

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>

#include "backend/backend.h"
#include "base/extents.h"
#include "base/process.h"
#include "trace/trace.h"

/* The user pointer of a built-in allocator. */
struct builtin {
    gpusync_context *context;
    gpusync_memory_kind kind;
};

enum builtin_kernel {
    BUILTIN_MEET,
    BUILTIN_SET,
    BUILTIN_AWAIT,
    BUILTIN_RESET,
    BUILTIN_KERNELS
};

struct builtin_kernels {
    pthread_mutex_t lock;
    void *module; /* NULL until they are loaded */
    void *functions[BUILTIN_KERNELS];
};

/* What a context must outlive. One kind may hold children of later kinds. */
enum child {
    CHILD_PRIMITIVE,
    CHILD_DOMAIN,
    CHILD_PROGRAM,
    CHILD_STREAM,
    CHILD_PROXY,
    CHILD_KINDS
};

struct gpusync_context {
    struct device device;
    uint64_t process; /* the identity of the one that made it */
    bool opened;
    void *copy_stream;
    uint64_t timeout_ns; /* from the environment, or 0 */
    uint64_t rank_timeout_ns;
    char trace_variable[PATH_MAX];
    uint64_t aborts;             /* how often it has been aborted */
    atomic_uint abortable_calls; /* collective ones, that are waiting now */
    atomic_size_t children[CHILD_KINDS];
    struct builtin builtins[MEMORY_KINDS];
    struct builtin_kernels kernels;

    pthread_mutex_t lock; /* for the allocations, and for the host's part in the trace */
    struct extents allocations;
    struct allocation *freed;
    struct trace trace;
    struct watchdog *watchdog;
};

/* A child of fork() has a copy of the context, but not its threads, nor a driver that works, and it
 * shares the trace file and the windows with their owner. So no call may touch any of them:
 * destroying does nothing, and all else is refused. */
static inline bool is_inherited(const gpusync_context *context)
{
    return !gpusync_process_is(context->process);
}

/* GPUSYNC_MISUSE, with a message, if the context is inherited. */
GPUSYNC_API gpusync_status gpusync_priv_check_owner(const gpusync_context *context);

/* @p whose is ABORT_OF_OBJECT or ABORT_OF_CONTEXT. Async-signal-safe, as is the next. */
void gpusync_context_abort_control(const gpusync_context *context, uint32_t index, uint64_t whose);
/* The index of a live object that has failed, looking from @p first on and around; or NO_FAILURE.
 */
uint32_t gpusync_context_find_failure(const gpusync_context *context, uint32_t first);
#define NO_FAILURE UINT32_MAX

void gpusync_context_add_child(gpusync_context *context, enum child kind);
void gpusync_context_remove_child(gpusync_context *context, enum child kind);
/* GPUSYNC_MISUSE, with a message that says what is left, unless there are none. */
gpusync_status gpusync_context_check_childless(gpusync_context *context);

/* Runs @p call, which gives a status, with the context's device current. */
#define ON_DEVICE(context, call) ON_DEVICE_AS(context, false, call)
/* With @p as_caller, where the calling thread's own launches would go. */
#define ON_DEVICE_AS(context, as_caller, call)                                               \
    __extension__({                                                                          \
        const struct device *entered_device = &(context)->device;                            \
        struct entered entered_state = {.keeps_callers = (as_caller)};                       \
        gpusync_status entered_status = gpusync_priv_check_owner(context);                   \
        if (!entered_status)                                                                 \
            entered_status = entered_device->backend->enter(entered_device, &entered_state); \
        if (!entered_status) {                                                               \
            entered_status = (call);                                                         \
            entered_device->backend->leave(&entered_state);                                  \
        }                                                                                    \
        entered_status;                                                                      \
    })

#endif
