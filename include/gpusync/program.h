/** @file
 * Kernel images, streams and launches. Nothing else in the library requires them. */
#ifndef GPUSYNC_PROGRAM_H
#define GPUSYNC_PROGRAM_H

#include <gpusync/context.h>

GPUSYNC_PRIV_BEGIN

/** A loaded image: its kernels and its own copy of its globals. */
typedef struct gpusync_program gpusync_program;

/** A kernel of a program. Valid as long as the program. */
typedef struct gpusync_kernel gpusync_kernel;

/** Loads an image and runs its constructors: a code object or bundle for HIP; a cubin, fatbin or
 * PTX for CUDA; a shared object for the CPU. An image is code, so load only what you trust. Blocks,
 * perhaps until running kernels end. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_program_load(gpusync_context *context,
                                                                 const void *image, size_t size,
                                                                 gpusync_program **program);

/** Loads the file @p path with ".cpu", ".cuda" or ".hip" added, by back end, or else @p path
 * itself. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_program_load_file(gpusync_context *context,
                                                                      const char *path,
                                                                      gpusync_program **program);

/** Runs the destructors and unloads. Its kernels must have ended. Blocks as loading does. */
GPUSYNC_API void gpusync_program_destroy(gpusync_program *program);

/** Finds a kernel, and reserves its stack. Blocks as loading does: find every kernel before
 * launching one that waits. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_program_find_kernel(gpusync_program *program,
                                                                        const char *name,
                                                                        gpusync_kernel **kernel);

/** Finds a global's device address and, unless @p size is NULL, its size. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_program_find_global(gpusync_program *program,
                                                                        const char *name,
                                                                        void **address,
                                                                        size_t *size);

/** Reads the first @p size bytes of a global. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_program_read(gpusync_program *program,
                                                                 const char *name, void *to,
                                                                 size_t size);

/** Writes the first @p size bytes of a global. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_program_write(gpusync_program *program,
                                                                  const char *name,
                                                                  const void *from, size_t size);

/** Makes a stream that waits for no other. On a GPU it is a hipStream_t or cudaStream_t, and one
 * of the caller's own will do as well. NULL is the default stream. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_stream_create(gpusync_context *context,
                                                                  void **stream);

/** Loads the library's own kernels, which barriers, signals and resets on a stream need. Otherwise
 * the first such call does. Blocks as loading does, so call it before you launch a kernel that
 * waits for one of them. GPUSYNC_UNSUPPORTED if the library was built with none for the device. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_stream_prepare(gpusync_context *context);

/** Blocks until the stream's kernels end. It says nothing about the primitives that they used. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_stream_wait(gpusync_context *context,
                                                                void *stream);

/** Destroys a stream that gpusync_stream_create() made. Blocks as gpusync_stream_wait(). */
GPUSYNC_API void gpusync_stream_destroy(gpusync_context *context, void *stream);

/** How many blocks of @p threads, with @p shared_bytes of dynamic shared memory, fit at once on an
 * otherwise idle device. If that is 0, gpusync_error_message() says why. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_kernel_capacity(const gpusync_kernel *kernel,
                                                                    uint32_t threads,
                                                                    size_t shared_bytes,
                                                                    uint32_t *blocks);

/** Launch even if the blocks do not all fit at once. */
#define GPUSYNC_LAUNCH_UNCHECKED 1U
/** Use the vendor's cooperative launch, which its own grid sync needs and ours does not. */
#define GPUSYNC_LAUNCH_COOPERATIVE 2U

typedef struct gpusync_launch_options {
    size_t size;       /**< sizeof this struct, as its initialiser sets it. */
    uint32_t grid[3];  /**< In blocks. A y or z of 0 means 1. */
    uint32_t block[3]; /**< In threads, likewise. */
    size_t shared_bytes;
    void *stream;
    uint64_t flags;
    uint32_t cluster[3]; /**< In blocks, likewise; default: the kernel's own. From sm_90 on. */
    uint32_t priv_spare;
} gpusync_launch_options;

/** Initialises a gpusync_launch_options, as GPUSYNC_CONTEXT_OPTIONS_INIT() does its struct. */
#define GPUSYNC_LAUNCH_OPTIONS_INIT(...) \
    GPUSYNC_PRIV_OPTIONS_INIT(gpusync_launch_options, __VA_ARGS__)

/** How many blocks a launch with these @p options, whatever its grid, has room for at once: in its
 * clusters, and on the multiprocessors that its stream may use. Room for none is
 * GPUSYNC_NOT_RESIDENT, and the message says why. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_launch_capacity(
    const gpusync_kernel *kernel, const gpusync_launch_options *options, uint32_t *blocks);

/** Queues a kernel with a copy of its @p argument. A grid that does not fit at once is
 * GPUSYNC_NOT_RESIDENT. On a capturing stream the launch is captured. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_launch(const gpusync_kernel *kernel,
                                                           const gpusync_launch_options *options,
                                                           const void *argument,
                                                           size_t argument_size);

/** The type of the HIP and CUDA runtimes' occupancy query. */
typedef int (*gpusync_occupancy_fn)(int *blocks, const void *function, int threads,
                                    size_t shared_bytes);

/** gpusync_kernel_capacity() for a function that only the caller's own runtime knows. HIP and CUDA
 * code calls gpusync_global_capacity() instead. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status
gpusync_runtime_capacity(gpusync_context *context, gpusync_occupancy_fn query, const void *function,
                         uint32_t threads, size_t shared_bytes, uint32_t *blocks);

/** Gives the driver's handle of a function that the caller's runtime knows, or NULL. */
typedef void *(*gpusync_resolve_fn)(const void *function);

/** gpusync_launch_capacity() for such a function. Only with @p resolve, which may be NULL, does it
 * count clusters. HIP and CUDA code calls gpusync_global_launch_capacity() instead. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_runtime_launch_capacity(
    gpusync_context *context, gpusync_occupancy_fn query, gpusync_resolve_fn resolve,
    const void *function, const gpusync_launch_options *options, uint32_t *blocks);

#ifdef GPUSYNC_PRIV_OCCUPANCY
static inline int gpusync_priv_occupancy(int *blocks, const void *function, int threads,
                                         size_t shared_bytes)
{
    return (int)GPUSYNC_PRIV_OCCUPANCY(blocks, function, threads, shared_bytes);
}

static inline void *gpusync_priv_resolve(const void *function)
{
    void *found = nullptr;
    GPUSYNC_PRIV_RESOLVE(&found, function);
    return found;
}

/** gpusync_launch_capacity() for the caller's own `__global__` @p function. Blocks while its
 * runtime loads it. */
static inline gpusync_status gpusync_global_launch_capacity(gpusync_context *context,
                                                            const void *function,
                                                            const gpusync_launch_options *options,
                                                            uint32_t *blocks)
{
    return gpusync_runtime_launch_capacity(context, gpusync_priv_occupancy, gpusync_priv_resolve,
                                           function, options, blocks);
}

/** gpusync_kernel_capacity() for such a function. */
static inline gpusync_status gpusync_global_capacity(gpusync_context *context, const void *function,
                                                     uint32_t threads, size_t shared_bytes,
                                                     uint32_t *blocks)
{
    gpusync_launch_options launch = GPUSYNC_LAUNCH_OPTIONS_INIT();
    launch.block[0] = threads;
    launch.shared_bytes = shared_bytes;
    const gpusync_status status =
        gpusync_global_launch_capacity(context, function, &launch, blocks);
    if (status != GPUSYNC_NOT_RESIDENT)
        return status;
    *blocks = 0;
    return GPUSYNC_OK;
}
#endif

GPUSYNC_PRIV_END

#endif
