/* The library's own kernels: their images, which are in the library, and launching them. */
#include "context/builtin.h"

/* A NUL follows each image, as a back end's load expects. */
_Alignas(max_align_t) static const unsigned char for_cpu[] = {
#include "builtin_cpu.inc"
    , 0};
#ifdef GPUSYNC_BUILTIN_CUDA
_Alignas(max_align_t) static const unsigned char for_cuda[] = {
#include "builtin_cuda.inc"
    , 0};
#endif
#ifdef GPUSYNC_BUILTIN_HIP
_Alignas(max_align_t) static const unsigned char for_hip[] = {
#include "builtin_hip.inc"
    , 0};
#endif

static const struct image {
    const unsigned char *bytes; /* NULL if the build had no compiler or no target for it */
    size_t size;
} images[GPUSYNC_BACKEND_HIP + 1] = {
    [GPUSYNC_BACKEND_CPU] = {for_cpu, sizeof for_cpu - 1},
#ifdef GPUSYNC_BUILTIN_CUDA
    [GPUSYNC_BACKEND_CUDA] = {for_cuda, sizeof for_cuda - 1},
#endif
#ifdef GPUSYNC_BUILTIN_HIP
    [GPUSYNC_BACKEND_HIP] = {for_hip, sizeof for_hip - 1},
#endif
};

static gpusync_status refuse(const struct device *device, const char *why)
{
    const bool is_cuda = device->info.backend == GPUSYNC_BACKEND_CUDA;
    return FAIL(
        GPUSYNC_UNSUPPORTED,
        "this libgpusync has no kernels of its own for the %s, which calls on a stream need "
        "(%s); build it with %s, and name the GPU in -D%s_targets",
        device->info.name, why, is_cuda ? "nvcc" : "hipcc", is_cuda ? "nvidia" : "amd");
}

static gpusync_status load(const struct device *device, struct builtin_kernels *kernels)
{
    static const char *const names[BUILTIN_KERNELS] = {[BUILTIN_MEET] = "gpusync_stream_meet",
                                                       [BUILTIN_SET] = "gpusync_stream_set",
                                                       [BUILTIN_AWAIT] = "gpusync_stream_await",
                                                       [BUILTIN_RESET] = "gpusync_stream_reset"};
    const struct backend *backend = device->backend;
    const struct image *image = &images[device->info.backend];
    void *module = NULL;
    if (!image->bytes)
        return refuse(device, "none were built");
    gpusync_status status = (backend->load_shared ? backend->load_shared : backend->load)(
        device, image->bytes, image->size, &module);
    if (status == GPUSYNC_BAD_FORMAT && device->info.backend != GPUSYNC_BACKEND_CPU)
        return refuse(device, gpusync_error_message());
    TRY(status);
    for (size_t i = 0; i < BUILTIN_KERNELS && !status; i++)
        status = backend->find_kernel(module, names[i], &kernels->functions[i]);
    if (status)
        backend->unload(module);
    else
        kernels->module = module;
    return status;
}

gpusync_status gpusync_stream_prepare(gpusync_context *context)
{
    REQUIRE(context);
    struct builtin_kernels *kernels = &context->kernels;
    TRY(gpusync_priv_check_owner(context));
    pthread_mutex_lock(&kernels->lock);
    const gpusync_status status =
        kernels->module ? GPUSYNC_OK : ON_DEVICE(context, load(&context->device, kernels));
    pthread_mutex_unlock(&kernels->lock);
    return status;
}

void gpusync_builtin_unload(gpusync_context *context)
{
    if (context->kernels.module)
        ON_DEVICE(context, (context->device.backend->unload(context->kernels.module), GPUSYNC_OK));
}

gpusync_status gpusync_builtin_queue(gpusync_context *context, enum builtin_kernel kernel,
                                     const void *argument, size_t size, void *stream)
{
    const struct device *device = &context->device;
    const gpusync_launch_options launch = {.grid = {1, 1, 1},
                                           .block = {device->info.warp_width, 1, 1},
                                           .cluster = {1, 1, 1},
                                           .stream = stream};
    TRY(gpusync_stream_prepare(context));
    return ON_DEVICE(context, device->backend->launch(device, context->kernels.functions[kernel],
                                                      &launch, argument, size));
}
