/** @file
 * Errors, devices and contexts. */
#ifndef GPUSYNC_CONTEXT_H
#define GPUSYNC_CONTEXT_H

#include <gpusync/types.h>

#ifdef __cplusplus
/* C++11 has no designators, and warns of the members that braces leave out. The linkage is named
 * for those who include this header inside extern "C". */
extern "C++" {
template <typename Options> inline Options gpusync_priv_default_options()
{
    Options options = Options();
    options.size = sizeof options;
    return options;
}
}
#define GPUSYNC_PRIV_OPTIONS_INIT(type, ...) gpusync_priv_default_options<type>(__VA_ARGS__)
#else
#define GPUSYNC_PRIV_OPTIONS_INIT(type, ...) {.size = sizeof(type), __VA_ARGS__}
#endif

GPUSYNC_PRIV_BEGIN

#define GPUSYNC_VERSION_MAJOR 1
#define GPUSYNC_VERSION_MINOR 1
#define GPUSYNC_VERSION_PATCH 0

/** The library's version, as "major.minor.patch". */
GPUSYNC_API const char *gpusync_version(void);

/** A short name for @p status, such as "timeout". */
GPUSYNC_API const char *gpusync_status_name(gpusync_status status);

/** Why this thread's last failed call failed. Valid until its next one. */
GPUSYNC_API const char *gpusync_error_message(void);

typedef enum gpusync_backend {
    /** What GPUSYNC_BACKEND names, or else the first of HIP, CUDA and CPU that has a device. */
    GPUSYNC_BACKEND_AUTO = 0,
    GPUSYNC_BACKEND_CPU = 1,
    GPUSYNC_BACKEND_CUDA = 2,
    GPUSYNC_BACKEND_HIP = 3
} gpusync_backend;

/** "auto", "cpu", "cuda" or "hip". */
GPUSYNC_API const char *gpusync_backend_name(gpusync_backend backend);

typedef struct gpusync_device_info {
    gpusync_backend backend;
    int32_t device;
    uint32_t warp_width;
    uint32_t multiprocessors; /**< SMs, compute units or cores. */
    char name[128];
    char bus_id[32];        /**< The same for one device in every process. */
    unsigned char uuid[16]; /**< Tells apart partitions that share a bus id; zeros if unknown. */
    uint64_t priv_spare[8];
} gpusync_device_info;

/** Counts a back end's devices. Having none is GPUSYNC_NOT_FOUND, and the message says why. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_device_count(gpusync_backend backend,
                                                                 int32_t *count);

/** Describes a device without opening it. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_device_describe(gpusync_backend backend,
                                                                    int32_t device,
                                                                    gpusync_device_info *info);

/** One device of one back end. No call changes the caller's current device. Threads may share it,
 * but a child of fork() is refused: see docs/embedding.md. */
typedef struct gpusync_context gpusync_context;

/** Receives the watchdog's report, on the watchdog's thread. If it is @p aborting, the context is
 * aborted next. */
typedef void (*gpusync_warning_fn)(void *user, const char *report, int aborting);

/** Zero means the default. The environment can override most members: see docs/limits.md. */
typedef struct gpusync_context_options {
    size_t size; /**< sizeof this struct, as its initialiser sets it. */
    gpusync_backend backend;
    int32_t device;
    const char *label;      /**< Names this process in merged reports. */
    const char *trace_dir;  /**< Keeps the trace in a file there. GPUs need a folder in /dev/shm. */
    uint64_t warn_after_ns; /**< Starts a watchdog thread that warns of longer waits. */
    uint64_t abort_after_ns;       /**< Starts one that warns of them and aborts the context. */
    gpusync_warning_fn on_warning; /**< Default: print to standard error. */
    void *user;
    uint32_t max_objects;         /**< Live primitives, an array counting as one. Default 1,024. */
    uint32_t cpu_warp_width;      /**< 32, the default, or 64. */
    uint32_t cpu_resident_blocks; /**< Blocks of one launch that run at once. Default 128. */
    uint32_t cpu_advertised_blocks; /**< What the capacity query claims. Default: the truth. */
    uint64_t cpu_seed;              /**< If set, one thread runs a launch in this seed's order. */
    uint64_t cpu_stack_bytes;       /**< Per GPU thread. Default 64 KiB. */
} gpusync_context_options;

/** Initialises a gpusync_context_options with its size and the defaults. In C the arguments set
 * members, as in `GPUSYNC_CONTEXT_OPTIONS_INIT(.device = 1)`. C++ passes none, and assigns them
 * afterwards. */
#define GPUSYNC_CONTEXT_OPTIONS_INIT(...) \
    GPUSYNC_PRIV_OPTIONS_INIT(gpusync_context_options, __VA_ARGS__)

/** Opens a device. @p options may be NULL. Blocks while the driver starts. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status
gpusync_context_create(const gpusync_context_options *options, gpusync_context **context);

/** Closes it and frees its memory. If anything else made from it is still alive, this is
 * GPUSYNC_MISUSE and does nothing. Otherwise it is also a gpusync_context_trim(). */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_context_destroy(gpusync_context *context);

/** The context's device. Valid as long as the context. */
GPUSYNC_API const gpusync_device_info *gpusync_context_device(const gpusync_context *context);

/** Blocks until all that has been queued on the device has ended: on a GPU, also work that is not
 * this context's. It must not be called during a graph capture, and says nothing about the
 * primitives. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_context_wait(gpusync_context *context);

/** Returns freed memory to the driver. Blocks until the device's running kernels end, and must not
 * be called during a graph capture. No peer's kernel may still be using a destroyed window or
 * barrier of this context, and other processes must have closed it: see gpusync_domain_unmap(). */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_context_trim(gpusync_context *context);

/** Whether any live object has failed since its last reset. Plain loads; async-signal-safe. */
GPUSYNC_API int gpusync_context_failed(const gpusync_context *context);

/** Aborts every live object, until its reset, and the collective calls that are waiting. Plain
 * stores; async-signal-safe. */
GPUSYNC_API void gpusync_context_abort(gpusync_context *context);

GPUSYNC_PRIV_END

#endif
