/* Streams and launches. */
#include "context/capacity.h"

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

gpusync_status gpusync_context_wait(gpusync_context *context)
{
    REQUIRE(context);
    return ON_DEVICE(context, context->device.backend->wait(&context->device));
}

void gpusync_stream_destroy(gpusync_context *context, void *stream)
{
    if (!context || !stream || is_inherited(context))
        return;
    gpusync_stream_wait(context, stream);
    ON_DEVICE(context, (context->device.backend->stream_destroy(stream), GPUSYNC_OK));
    gpusync_context_remove_child(context, CHILD_STREAM);
}

gpusync_status gpusync_launch(const gpusync_kernel *kernel, const gpusync_launch_options *options,
                              const void *argument, size_t argument_size)
{
    REQUIRE(kernel);
    if (argument_size != 0)
        REQUIRE(argument);
    gpusync_launch_options launch;
    TRY(gpusync_launch_read(kernel->context, options, &launch));
    const uint64_t blocks = volume(launch.grid);
    if (launch.grid[1] > MAX_GRID_YZ || launch.grid[2] > MAX_GRID_YZ || blocks == 0 ||
        blocks > INT32_MAX)
        return FAIL(GPUSYNC_MISUSE,
                    "a grid has 1 to %d blocks, and at most %u along y or z, not %u x %u x %u",
                    INT32_MAX, MAX_GRID_YZ, launch.grid[0], launch.grid[1], launch.grid[2]);
    for (int axis = 0; axis < 3; axis++)
        if (launch.grid[axis] % launch.cluster[axis] != 0)
            return FAIL(GPUSYNC_MISUSE, "%u blocks along axis %d do not make whole clusters of %u",
                        launch.grid[axis], axis, launch.cluster[axis]);
    if (!(launch.flags & GPUSYNC_LAUNCH_UNCHECKED))
        TRY(gpusync_launch_check_room(kernel, &launch));
    const struct device *device = &kernel->context->device;
    return ON_DEVICE(kernel->context, device->backend->launch(device, kernel->function, &launch,
                                                              argument, argument_size));
}
