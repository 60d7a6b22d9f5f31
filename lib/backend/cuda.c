/* The CUDA back end: the driver API, in each device's primary context. */
#include <string.h>

#include "backend/cuda_driver.h"
#include "backend/cuda_launch.h"
#include "backend/cuda_memory.h"
#include "backend/cuda_module.h"

static gpusync_status attribute(int32_t ordinal, CUdevice_attribute which, uint32_t *value)
{
    CUdevice device = 0;
    TRY(CU(cuDeviceGet, &device, ordinal));
    return CU(cuDeviceGetAttribute, (int *)value, which, device);
}

static gpusync_status cuda_describe(int32_t ordinal, gpusync_device_info *info)
{
    CUdevice device = 0;
    CUuuid uuid = {{0}};
    TRY(CU(cuDeviceGet, &device, ordinal));
    /* Unlike the first version, this one names a MIG instance and not its card. */
    if (gpusync_cuda.cuDeviceGetUuid_v2)
        TRY(CU(cuDeviceGetUuid_v2, &uuid, device));
    memcpy(info->uuid, &uuid, sizeof info->uuid);
    TRY(CU(cuDeviceGetName, info->name, sizeof info->name, device));
    TRY(CU(cuDeviceGetPCIBusId, info->bus_id, sizeof info->bus_id, device));
    TRY(attribute(ordinal, CU_DEVICE_ATTRIBUTE_WARP_SIZE, &info->warp_width));
    return attribute(ordinal, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &info->multiprocessors);
}

static gpusync_status cuda_open(struct device *device)
{
    CUdevice handle = 0;
    uint32_t host_atomics = 0;
    uint32_t generation = 0;
    unsigned flags = 0;
    int is_active = 0;
    TRY(CU(cuDeviceGet, &handle, device->info.device));
    TRY(attribute(device->info.device, CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED,
                  &host_atomics));
    TRY(attribute(device->info.device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &generation));
    device->has_clusters = generation >= 9 && CUDA_VERSION >= 11080;
    TRY(CU(cuDevicePrimaryCtxGetState, handle, &flags, &is_active));
    device->was_unused = !is_active;
    device->vendor_library = gpusync_cuda.library;
    device->host_atomics = host_atomics;
    device->clock_khz = 1000000; /* %globaltimer counts nanoseconds */
    return CU(cuDevicePrimaryCtxRetain, (CUcontext *)&device->handle, handle);
}

static void cuda_close(struct device *device)
{
    CUdevice handle = 0;
    if (gpusync_cuda.cuDeviceGet(&handle, device->info.device) == CUDA_SUCCESS)
        gpusync_cuda.cuDevicePrimaryCtxRelease(handle);
}

/* The thread's current context if that is on the device, as a green one can be, or else ours. */
static CUcontext callers_context(const struct device *device)
{
    CUcontext current = NULL;
    CUdevice theirs = 0;
    CUdevice ours = 0;
    const bool is_here = !gpusync_cuda.cuCtxGetCurrent(&current) && current &&
                         !gpusync_cuda.cuCtxGetDevice(&theirs) &&
                         !gpusync_cuda.cuDeviceGet(&ours, device->info.device) && theirs == ours;
    return is_here ? current : device->handle;
}

static gpusync_status cuda_enter(const struct device *device, struct entered *saved)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    TRY(CU(cuCtxPushCurrent, saved->keeps_callers ? callers_context(device) : device->handle));
    gpusync_cuda.cuThreadExchangeStreamCaptureMode(&mode);
    saved->capture_mode = (int)mode;
    return GPUSYNC_OK;
}

static void cuda_leave(const struct entered *saved)
{
    CUstreamCaptureMode mode = (CUstreamCaptureMode)saved->capture_mode;
    CUcontext ours = NULL;
    gpusync_cuda.cuThreadExchangeStreamCaptureMode(&mode);
    gpusync_cuda.cuCtxPopCurrent(&ours);
}

static gpusync_status cuda_stream_create(void **stream)
{
    return CU(cuStreamCreate, (CUstream *)stream, CU_STREAM_NON_BLOCKING);
}

static gpusync_status cuda_wait(const struct device *device)
{
    (void)device;
    return CU(cuCtxSynchronize, );
}

static gpusync_status cuda_stream_wait(const struct device *device, void *stream)
{
    (void)device;
    return CU(cuStreamSynchronize, stream);
}

static void cuda_stream_destroy(void *stream)
{
    gpusync_cuda.cuStreamDestroy(stream);
}

static bool cuda_stream_captures(void *stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    gpusync_cuda.cuStreamIsCapturing(stream, &status);
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

static gpusync_status cuda_link(const struct device *device, const gpusync_device_info *other,
                                bool in_process, bool *atomics)
{
    CUdevice self = 0;
    CUdevice peer = 0;
    int value = 0;
    TRY(CU(cuDeviceGet, &self, device->info.device));
    TRY(CU(cuDeviceGet, &peer, other->device));
    TRY(CU(cuDeviceCanAccessPeer, &value, self, peer));
    if (!value)
        return FAIL(GPUSYNC_UNSUPPORTED, "GPU %d at %s has no peer access to GPU %d at %s",
                    device->info.device, device->info.bus_id, other->device, other->bus_id);
    TRY(CU(cuDeviceGetP2PAttribute, &value, CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED, self,
           peer));
    *atomics = value;
    if (!in_process)
        return GPUSYNC_OK;
    CUcontext context = NULL;
    TRY(CU(cuDevicePrimaryCtxRetain, &context, peer));
    const CUresult result = gpusync_cuda.cuCtxEnablePeerAccess(context, 0);
    gpusync_cuda.cuDevicePrimaryCtxRelease(peer); /* the peer's own context keeps it alive */
    return result == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED
               ? GPUSYNC_OK
               : gpusync_cuda_check(result, "cuCtxEnablePeerAccess");
}

const struct backend gpusync_cuda_backend = {
    .shareable = "cudaMalloc, or cuMemCreate with CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR",
    .count = gpusync_cuda_count,
    .describe = cuda_describe,
    .open = cuda_open,
    .close = cuda_close,
    .enter = cuda_enter,
    .leave = cuda_leave,
    .alloc = gpusync_cuda_alloc,
    .free = gpusync_cuda_free,
    .map_host = gpusync_cuda_map_host,
    .unmap_host = gpusync_cuda_unmap_host,
    .can_reach = gpusync_cuda_can_reach,
    .copy = gpusync_cuda_copy,
    .queue_copy = gpusync_cuda_queue_copy,
    .wait = cuda_wait,
    .stream_create = cuda_stream_create,
    .stream_wait = cuda_stream_wait,
    .stream_destroy = cuda_stream_destroy,
    .stream_captures = cuda_stream_captures,
    .stream_units = gpusync_cuda_stream_units,
    .load = gpusync_cuda_load,
    .unload = gpusync_cuda_unload,
    .find_kernel = gpusync_cuda_find_kernel,
    .find_global = gpusync_cuda_find_global,
    .capacity = gpusync_cuda_capacity,
    .launch = gpusync_cuda_launch,
    .link = cuda_link,
    .share = gpusync_cuda_share,
    .open_shared = gpusync_cuda_open_shared,
    .close_shared = gpusync_cuda_close_shared,
    .segments = &gpusync_cuda_segments,
    .load_shared = gpusync_cuda_load_shared,
    .allow_shared = gpusync_cuda_allow_shared,
};
