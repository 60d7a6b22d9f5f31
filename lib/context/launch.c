/* Streams, capacity and launches. */
#include "base/options.h"
#include "context/program.h"

#define MAX_THREADS 1024U
#define MAX_GRID_YZ 65535U

gpusync_status gpusync_stream_create(gpusync_context *context, void **stream)
{
    REQUIRE(context);
    REQUIRE(stream);
    void *created = NULL;
    TRY(ON_DEVICE(context, context->device.backend->stream_create(&created)));
    gpusync_context_add_child(context, CHILD_STREAM);
    *stream = created;
    return GPUSYNC_OK;
}

gpusync_status gpusync_stream_wait(gpusync_context *context, void *stream)
{
    REQUIRE(context);
    return ON_DEVICE(context, context->device.backend->stream_wait(&context->device, stream));
}

void gpusync_stream_destroy(gpusync_context *context, void *stream)
{
    if (!context || !stream || is_inherited(context))
        return;
    gpusync_stream_wait(context, stream);
    ON_DEVICE(context, (context->device.backend->stream_destroy(stream), GPUSYNC_OK));
    gpusync_context_remove_child(context, CHILD_STREAM);
}

static gpusync_status check_block(uint64_t threads, size_t shared_bytes)
{
    if (threads == 0 || threads > MAX_THREADS)
        return FAIL(GPUSYNC_MISUSE, "a block has 1 to %u threads, not %llu", MAX_THREADS,
                    (unsigned long long)threads);
    if (shared_bytes > INT32_MAX)
        return FAIL(GPUSYNC_MISUSE, "a block cannot have %zu bytes of shared memory", shared_bytes);
    return GPUSYNC_OK;
}

static uint32_t correct_capacity(const struct device *device, uint32_t promised, uint32_t threads,
                                 uint32_t scalar_registers)
{
    return device->backend->correct_capacity
               ? device->backend->correct_capacity(device, promised, threads, scalar_registers)
               : promised;
}

gpusync_status gpusync_kernel_capacity(const gpusync_kernel *kernel, uint32_t threads,
                                       size_t shared_bytes, uint32_t *blocks)
{
    REQUIRE(kernel);
    REQUIRE(blocks);
    TRY(check_block(threads, shared_bytes));
    const struct device *device = &kernel->context->device;
    uint32_t promised = 0;
    TRY(ON_DEVICE(kernel->context, device->backend->capacity(device, kernel->function, threads,
                                                             shared_bytes, &promised)));
    *blocks = correct_capacity(device, promised, threads, kernel->scalar_registers);
    return GPUSYNC_OK;
}

gpusync_status gpusync_runtime_capacity(gpusync_context *context, gpusync_occupancy_fn query,
                                        const void *function, uint32_t threads, size_t shared_bytes,
                                        uint32_t *blocks)
{
    REQUIRE(context);
    REQUIRE(query);
    REQUIRE(function);
    REQUIRE(blocks);
    TRY(check_block(threads, shared_bytes));
    if (context->device.info.backend == GPUSYNC_BACKEND_CPU)
        return FAIL(GPUSYNC_UNSUPPORTED,
                    "a __global__ function needs a GPU, but the context is the CPU's");
    int each = 0;
    int error = 0;
    TRY(ON_DEVICE(context,
                  (error = query(&each, function, (int)threads, shared_bytes), GPUSYNC_OK)));
    if (error)
        return FAIL(GPUSYNC_SYSTEM_ERROR, "the runtime's occupancy query gave error %d", error);
    const struct device *device = &context->device;
    const uint32_t unknown_registers = 0;
    *blocks = correct_capacity(device, (uint32_t)each * device->info.multiprocessors, threads,
                               unknown_registers);
    return GPUSYNC_OK;
}

gpusync_status gpusync_launch(const gpusync_kernel *kernel, const gpusync_launch_options *options,
                              const void *argument, size_t argument_size)
{
    REQUIRE(kernel);
    REQUIRE(options);
    if (argument_size != 0)
        REQUIRE(argument);
    gpusync_launch_options launch;
    TRY(gpusync_priv_read_options(LAUNCH_OPTIONS, &launch, options));
    if (launch.flags & ~(uint64_t)(GPUSYNC_LAUNCH_UNCHECKED | GPUSYNC_LAUNCH_COOPERATIVE))
        return FAIL(GPUSYNC_MISUSE, "unknown launch flags %#llx", (unsigned long long)launch.flags);
    for (int axis = 1; axis < 3; axis++) {
        launch.grid[axis] += launch.grid[axis] == 0;
        launch.block[axis] += launch.block[axis] == 0;
    }
    const uint64_t plane = (uint64_t)launch.block[0] * launch.block[1];
    const uint64_t threads = plane > MAX_THREADS ? plane : plane * launch.block[2];
    const uint64_t blocks = (uint64_t)launch.grid[0] * launch.grid[1] * launch.grid[2];
    TRY(check_block(threads, launch.shared_bytes));
    if (launch.grid[1] > MAX_GRID_YZ || launch.grid[2] > MAX_GRID_YZ || blocks == 0 ||
        blocks > INT32_MAX)
        return FAIL(GPUSYNC_MISUSE,
                    "a grid has 1 to %d blocks, and at most %u along y or z, not %u x %u x %u",
                    INT32_MAX, MAX_GRID_YZ, launch.grid[0], launch.grid[1], launch.grid[2]);

    if (!(launch.flags & GPUSYNC_LAUNCH_UNCHECKED)) {
        uint32_t capacity = 0;
        TRY(gpusync_kernel_capacity(kernel, (uint32_t)threads, launch.shared_bytes, &capacity));
        if (blocks > capacity)
            return FAIL(
                GPUSYNC_NOT_RESIDENT,
                "kernel \"%s\" was launched with %u blocks of %u threads, but only %u fit at once",
                kernel->name, (uint32_t)blocks, (uint32_t)threads, capacity);
    }
    const struct device *device = &kernel->context->device;
    return ON_DEVICE(kernel->context, device->backend->launch(device, kernel->function, &launch,
                                                              argument, argument_size));
}
