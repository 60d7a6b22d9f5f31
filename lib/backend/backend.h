/* The table that each back end fills. Entries are thin: arguments are checked above them, and
 * from alloc on they are called between enter and leave. */
#ifndef GPUSYNC_LIB_BACKEND_BACKEND_H
#define GPUSYNC_LIB_BACKEND_BACKEND_H

#include <stdbool.h>
#include <string.h>

#include <gpusync/memory.h>
#include <gpusync/program.h>

#include "base/error.h"
#include "base/extents.h"

#define IPC_HANDLE_SIZE 64

struct device {
    const struct backend *backend;
    gpusync_context_options options; /* with defaults and the environment applied */
    gpusync_device_info info;
    uint64_t clock_khz; /* 0 if unknown */
    bool host_atomics;
    bool has_clusters;
    bool was_unused; /* by this process until it was opened; set only where a load waits for kernels
                      */
    void *handle;
    void *vendor_library; /* from dlopen, for the calls that only our tools make; NULL on the CPU */
};

/* What enter changed in the calling thread. */
struct entered {
    bool keeps_callers; /* set beforehand: stay in the part of the device that the thread has chosen
                         */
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

/* As an id: it is a run of segments, which have no handle in common. */
#define IN_SEGMENTS UINT64_MAX

/* Memory from cuMemCreate() or hipMemCreate(), on its way to another process. */
struct segment {
    uint64_t size;
    int fd; /* or -1, if it has a handle instead */
    struct ipc_handle handle;
};

/* The vendor's calls on segments. */
struct segment_calls {
    /* Of the segment that is mapped at @p address. False for any other memory. */
    bool (*find)(const struct device *device, const void *address, struct extent *found);
    gpusync_status (*export)(void *base, struct segment *segment);
    gpusync_status (*reserve)(size_t size, void **base);
    gpusync_status (*map)(void *address, const struct segment *segment);
    /* Lets the device use what is mapped at a reservation's start. The descriptors are still open.
     */
    gpusync_status (*grant)(const struct device *device, void *base, size_t size);
    /* It does not wait for running kernels. */
    void (*unmap)(void *address, size_t size);
    void (*unreserve)(void *base, size_t size);
};

#define UNKNOWN_KIND ((gpusync_memory_kind)MEMORY_KINDS)
#define MEMORY_KINDS (GPUSYNC_MEMORY_HOST + 1)

/* What is known to be wrong with memory that the device can reach. */
struct shortcomings {
    bool is_coarse;     /* no other agent sees its stores until the kernel has ended */
    bool lacks_atomics; /* on the way to it */
};

struct backend {
    const char *shareable; /* the memory that other processes can open, in words */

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
    bool (*can_reach)(const struct device *device, const void *memory);
    /* On the context's own stream. The copy is complete when that is. */
    gpusync_status (*copy)(void *to, const void *from, size_t size, void *stream);
    /* On the caller's, within memory that the device can reach. From NULL, it writes zeros. */
    gpusync_status (*queue_copy)(const struct device *device, void *to, const void *from,
                                 size_t size, void *stream);

    /* For all that has been queued on the device. */
    gpusync_status (*wait)(const struct device *device);
    gpusync_status (*stream_create)(void **stream);
    gpusync_status (*stream_wait)(const struct device *device, void *stream);
    void (*stream_destroy)(void *stream);
    bool (*stream_captures)(void *stream);
    /* How many of the multiprocessors its launches may use. */
    uint32_t (*stream_units)(const struct device *device, void *stream);

    /* The image has passed gpusync_image_check(), and a NUL follows it. */
    gpusync_status (*load)(const struct device *device, const void *image, size_t size,
                           void **module);
    void (*unload)(void *module);
    gpusync_status (*find_kernel)(void *module, const char *name, void **function);
    gpusync_status (*find_global)(void *module, const char *name, void **address, size_t *size);
    /* Of a launch on so many multiprocessors. Its block is one-dimensional. */
    gpusync_status (*capacity)(const struct device *device, void *function,
                               const gpusync_launch_options *launch, uint32_t units,
                               uint32_t *blocks);
    gpusync_status (*launch)(const struct device *device, void *function,
                             const gpusync_launch_options *launch, const void *argument,
                             size_t size);

    /* Checks the link to another device that this process can see and, for one of this process,
     * opens it. */
    gpusync_status (*link)(const struct device *device, const gpusync_device_info *peer,
                           bool in_process, bool *atomics);
    /* Exports the allocation that holds @p memory. */
    gpusync_status (*share)(void *memory, struct exported *exported);
    gpusync_status (*open_shared)(const struct ipc_handle *handle, size_t size, void **base);
    void (*close_shared)(void *base, size_t size);

    /* A back end that has none of these troubles leaves them NULL. */
    const struct segment_calls *segments;
    /* Where a load waits for running kernels: loads the one image that all contexts of the device
     * share, unless another has. Each unloads it. */
    gpusync_status (*load_shared)(const struct device *device, const void *image, size_t size,
                                  void **module);
    /* Lets a kernel have so much dynamic shared memory, if a block can. */
    void (*allow_shared)(void *function, size_t shared_bytes);
    struct shortcomings (*inspect)(const struct device *device, const void *memory,
                                   gpusync_memory_kind kind);
    /* Waits for the kernels that have been launched, where a free does not. */
    void (*drain)(const struct device *device);
    /* A stream that does not share a hardware queue with the caller's. */
    gpusync_status (*own_stream_create)(void **stream);
    /* How many of the blocks that the occupancy query has promised really fit. The kernel's
     * @p scalar_registers are 0 if unknown. */
    uint32_t (*correct_capacity)(const struct device *device, uint32_t units, uint32_t promised,
                                 uint32_t threads, uint32_t scalar_registers);
};

static inline uint64_t volume(const uint32_t extent[3])
{
    const uint64_t plane = (uint64_t)extent[0] * extent[1];
    return plane > UINT32_MAX ? plane : plane * extent[2]; /* too large either way */
}

/* Partitions of one card, such as MIG instances, can share a bus id. */
static inline bool is_same_device(const gpusync_device_info *a, const gpusync_device_info *b)
{
    return strcmp(a->bus_id, b->bus_id) == 0 && memcmp(a->uuid, b->uuid, sizeof a->uuid) == 0;
}

extern const struct backend gpusync_cpu_backend;
extern const struct backend gpusync_cuda_backend;
extern const struct backend gpusync_hip_backend;

/* Tell ThreadSanitizer of a host thread's fences towards CPU kernels; otherwise they do nothing. */
void gpusync_cpu_host_released(void);
void gpusync_cpu_host_acquired(void);

#endif
