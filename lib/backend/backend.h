/* The table that each back end fills. Entries are thin: arguments are checked above them, and
 * from alloc on they are called between enter and leave. */
#ifndef GPUSYNC_LIB_BACKEND_BACKEND_H
#define GPUSYNC_LIB_BACKEND_BACKEND_H

#include <stdbool.h>

#include <gpusync/memory.h>
#include <gpusync/program.h>

#include "base/error.h"

#define IPC_HANDLE_SIZE 64

struct device {
    const struct backend *backend;
    gpusync_context_options options; /* with defaults and the environment applied */
    gpusync_device_info info;
    uint64_t clock_khz; /* 0 if unknown */
    bool host_atomics;
    void *handle;
    void *vendor_library; /* from dlopen, for the calls that only our tools make; NULL on the CPU */
};

/* What enter changed in the calling thread. */
struct entered {
    int device;
    int capture_mode;
};

struct ipc_handle {
    unsigned char bytes[IPC_HANDLE_SIZE];
};

/* An allocation, as it is offered to other processes. */
struct exported {
    uint64_t base; /* in the exporter's process */
    uint64_t size;
    uint64_t id; /* no other allocation of that process has had it; 0 if the vendor gives none */
    struct ipc_handle handle;
};

#define UNKNOWN_KIND ((gpusync_memory_kind)MEMORY_KINDS)
#define MEMORY_KINDS (GPUSYNC_MEMORY_HOST + 1)

/* What is known to be wrong with memory that the device can reach. */
struct shortcomings {
    bool is_coarse;     /* no other agent sees its stores until the kernel has ended */
    bool lacks_atomics; /* on the way to it */
};

struct backend {
    /* Loads the vendor's library. Having no device is an error. */
    gpusync_status (*count)(int32_t *count);
    gpusync_status (*describe)(int32_t ordinal, gpusync_device_info *info);
    gpusync_status (*open)(struct device *device);
    void (*close)(struct device *device);
    /* Makes the device current, and lets this thread's calls pass by a graph capture. */
    gpusync_status (*enter)(const struct device *device, struct entered *saved);
    void (*leave)(const struct entered *saved);

    /* Every kind but plain host memory. */
    gpusync_status (*alloc)(const struct device *device, gpusync_memory_kind kind, size_t size,
                            void **memory);
    void (*free)(gpusync_memory_kind kind, void *memory, size_t size);
    gpusync_status (*map_host)(void *memory, size_t size, void **on_device);
    void (*unmap_host)(void *memory);
    bool (*can_reach)(const void *memory);
    /* The copy is complete when the stream is. */
    gpusync_status (*copy)(void *to, const void *from, size_t size, void *stream);

    gpusync_status (*stream_create)(void **stream);
    gpusync_status (*stream_wait)(const struct device *device, void *stream);
    void (*stream_destroy)(void *stream);

    /* The image has passed gpusync_image_check(), and a NUL follows it. */
    gpusync_status (*load)(const struct device *device, const void *image, size_t size,
                           void **module);
    void (*unload)(void *module);
    gpusync_status (*find_kernel)(void *module, const char *name, void **function);
    gpusync_status (*find_global)(void *module, const char *name, void **address, size_t *size);
    gpusync_status (*capacity)(const struct device *device, void *function, uint32_t threads,
                               size_t shared_bytes, uint32_t *blocks);
    gpusync_status (*launch)(const struct device *device, void *function,
                             const gpusync_launch_options *launch, const void *argument,
                             size_t size);

    /* Checks the link to another device and, for one of this process, opens it. */
    gpusync_status (*link)(const struct device *device, const char *bus_id, bool in_process,
                           bool *atomics);
    /* Exports the allocation that holds @p memory. */
    gpusync_status (*share)(void *memory, struct exported *exported);
    gpusync_status (*open_shared)(const struct ipc_handle *handle, size_t size, void **base);
    void (*close_shared)(void *base, size_t size);

    /* A back end that has none of these troubles leaves them NULL. */
    struct shortcomings (*inspect)(const struct device *device, const void *memory,
                                   gpusync_memory_kind kind);
    /* Waits for the kernels that have been launched, where a free does not. */
    void (*drain)(const struct device *device);
    /* A stream that does not share a hardware queue with the caller's. */
    gpusync_status (*own_stream_create)(void **stream);
    /* How many of the blocks that the occupancy query has promised really fit. The kernel's
     * @p scalar_registers are 0 if unknown. */
    uint32_t (*correct_capacity)(const struct device *device, uint32_t promised, uint32_t threads,
                                 uint32_t scalar_registers);
};

extern const struct backend gpusync_cpu_backend;
extern const struct backend gpusync_cuda_backend;
extern const struct backend gpusync_hip_backend;

/* Tell ThreadSanitizer of a host thread's fences towards CPU kernels; otherwise they do nothing. */
void gpusync_cpu_host_released(void);
void gpusync_cpu_host_acquired(void);

#endif
