/* The HIP back end. */
#include "backend/hip_memory.h"
#include "backend/hip_runtime.h"

#define GFX9_WIDTH 64U

static gpusync_status hip_describe(int32_t ordinal, gpusync_device_info *info)
{
    hipUUID uuid = {{0}};
    if (gpusync_hip.hipDeviceGetUuid)
        TRY(HIP(hipDeviceGetUuid, &uuid, ordinal));
    memcpy(info->uuid, &uuid, sizeof info->uuid);
    TRY(HIP(hipDeviceGetName, info->name, sizeof info->name, ordinal));
    TRY(HIP(hipDeviceGetPCIBusId, info->bus_id, sizeof info->bus_id, ordinal));
    TRY(HIP(hipDeviceGetAttribute, (int *)&info->warp_width, hipDeviceAttributeWarpSize, ordinal));
    return HIP(hipDeviceGetAttribute, (int *)&info->multiprocessors,
               hipDeviceAttributeMultiprocessorCount, ordinal);
}

static gpusync_status hip_open(struct device *device)
{
    device->vendor_library = gpusync_hip.library;
    device->clock_khz = (uint64_t)gpusync_hip_attribute(device, WALL_CLOCK_RATE, 0);
    device->host_atomics =
        gpusync_hip_attribute(device, hipDeviceAttributeHostNativeAtomicSupported, 0);
    return GPUSYNC_OK;
}

static void hip_close(struct device *device)
{
    (void)device;
}

static gpusync_status hip_enter(const struct device *device, struct entered *saved)
{
    hipStreamCaptureMode mode = hipStreamCaptureModeRelaxed;
    TRY(HIP(hipGetDevice, &saved->device));
    TRY(HIP(hipSetDevice, device->info.device));
    saved->capture_mode = HIP_FAILS(hipThreadExchangeStreamCaptureMode, &mode) ? -1 : (int)mode;
    return GPUSYNC_OK;
}

static void hip_leave(const struct entered *saved)
{
    hipStreamCaptureMode mode = (hipStreamCaptureMode)saved->capture_mode;
    if (saved->capture_mode >= 0)
        HIP_FAILS(hipThreadExchangeStreamCaptureMode, &mode);
    HIP_FAILS(hipSetDevice, saved->device);
}

static gpusync_status hip_copy(void *to, const void *from, size_t size, void *stream)
{
    return HIP(hipMemcpyAsync, to, from, size, hipMemcpyDefault, stream);
}

static gpusync_status hip_queue_copy(const struct device *device, void *to, const void *from,
                                     size_t size, void *stream)
{
    (void)device;
    return from ? hip_copy(to, from, size, stream) : HIP(hipMemsetAsync, to, 0, size, stream);
}

static gpusync_status hip_stream_create(void **stream)
{
    return HIP(hipStreamCreateWithFlags, (hipStream_t *)stream, hipStreamNonBlocking);
}

/* The streams of one priority share four hardware queues, in which a copy would wait behind a
 * caller's kernel. Each priority has four of its own. */
static gpusync_status hip_own_stream_create(void **stream)
{
    if (!gpusync_hip.hipStreamCreateWithPriority)
        return hip_stream_create(stream);
    return HIP(hipStreamCreateWithPriority, (hipStream_t *)stream, hipStreamNonBlocking,
               HIGH_PRIORITY);
}

static gpusync_status hip_wait(const struct device *device)
{
    (void)device;
    return HIP(hipDeviceSynchronize, );
}

static gpusync_status hip_stream_wait(const struct device *device, void *stream)
{
    (void)device;
    return HIP(hipStreamSynchronize, stream);
}

static void hip_stream_destroy(void *stream)
{
    HIP_FAILS(hipStreamDestroy, stream);
}

/* Queries would take hipStreamLegacy for an address. */
static hipStream_t to_query(void *stream)
{
    return (uintptr_t)stream == LEGACY_STREAM ? NULL : stream;
}

static bool hip_stream_captures(void *stream)
{
    hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
    return to_query(stream) && !HIP_FAILS(hipStreamIsCapturing, stream, &status) &&
           status != hipStreamCaptureStatusNone;
}

/* Those in the stream's mask, or in ROC_GLOBAL_CU_MASK. */
static uint32_t hip_stream_units(const struct device *device, void *stream)
{
    const uint32_t all = device->info.multiprocessors;
    uint32_t mask[32] = {0};
    uint32_t units = 0;
    if (HIP_FAILS(hipExtStreamGetCUMask, to_query(stream), COUNT_OF(mask), mask))
        return all;
    for (size_t i = 0; i < COUNT_OF(mask); i++)
        units += (uint32_t)__builtin_popcount(mask[i]);
    return units && units < all ? units : all;
}

/* The runtime runs the image's constructors and destructors itself. */
static gpusync_status hip_load(const struct device *device, const void *image, size_t size,
                               void **module)
{
    (void)size;
    const hipError_t error = gpusync_hip.hipModuleLoadData((hipModule_t *)module, image);
    if (error == hipErrorNoBinaryForGpu && gpusync_hip_failed(error))
        return FAIL(GPUSYNC_BAD_FORMAT,
                    "the image is for another target: it has no code for the %s",
                    device->info.name);
    return gpusync_hip_check(error, "hipModuleLoadData");
}

static void hip_unload(void *module)
{
    HIP_FAILS(hipModuleUnload, module);
}

static gpusync_status hip_find_kernel(void *module, const char *name, void **function)
{
    return HIP(hipModuleGetFunction, (hipFunction_t *)function, module, name);
}

static gpusync_status hip_find_global(void *module, const char *name, void **address, size_t *size)
{
    return HIP(hipModuleGetGlobal, address, size, module, name);
}

static gpusync_status hip_capacity(const struct device *device, void *function,
                                   const gpusync_launch_options *launch, uint32_t units,
                                   uint32_t *blocks)
{
    const int threads = (int)launch->block[0];
    int most_threads = threads;
    int each = 0;
    (void)device;
    /* The occupancy query ignores launch bounds. */
    if (gpusync_hip.hipFuncGetAttribute)
        TRY(HIP(hipFuncGetAttribute, &most_threads, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                function));
    if (threads <= most_threads)
        TRY(HIP(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, &each, function, threads,
                launch->shared_bytes));
    *blocks = (uint32_t)each * units;
    return GPUSYNC_OK;
}

/* On gfx9 the waves of a SIMD share 800 scalar registers. The occupancy query forgets the 16 that
 * each wave has for the trap handler, and so can promise a wave too many. */
static uint32_t hip_correct_capacity(const struct device *device, uint32_t units, uint32_t promised,
                                     uint32_t threads, uint32_t scalar_registers)
{
    const uint32_t simds = 4;
    const uint32_t waves_per_block = (threads + GFX9_WIDTH - 1) / GFX9_WIDTH;
    if (device->info.warp_width != GFX9_WIDTH)
        return promised;
    /* Assume the most that the promise allows: the query gives an eighth wave only up to 96. */
    if (scalar_registers == 0)
        scalar_registers = promised * waves_per_block > 7 * simds * units ? 96 : 112;
    const uint32_t most = simds * (800 / (scalar_registers + 16)) / waves_per_block * units;
    return promised < most ? promised : most;
}

static gpusync_status hip_launch(const struct device *device, void *function,
                                 const gpusync_launch_options *launch, const void *argument,
                                 size_t size)
{
    (void)device;
    void *buffer[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, (void *)argument,
                      HIP_LAUNCH_PARAM_BUFFER_SIZE, &size, HIP_LAUNCH_PARAM_END};
    for (int axis = 0; axis < 3; axis++)
        if ((uint64_t)launch->grid[axis] * launch->block[axis] > UINT32_MAX)
            return FAIL(GPUSYNC_MISUSE, "HIP allows fewer than 2^32 threads along axis %d", axis);
    if ((launch->flags & GPUSYNC_LAUNCH_COOPERATIVE) &&
        !gpusync_hip.hipModuleLaunchCooperativeKernel)
        return FAIL(GPUSYNC_UNSUPPORTED,
                    "this HIP runtime cannot launch a module's kernel cooperatively");
    if (launch->flags & GPUSYNC_LAUNCH_COOPERATIVE)
        return HIP(hipModuleLaunchCooperativeKernel, function, launch->grid[0], launch->grid[1],
                   launch->grid[2], launch->block[0], launch->block[1], launch->block[2],
                   (unsigned)launch->shared_bytes, launch->stream, (void **)&argument);
    return HIP(hipModuleLaunchKernel, function, launch->grid[0], launch->grid[1], launch->grid[2],
               launch->block[0], launch->block[1], launch->block[2], (unsigned)launch->shared_bytes,
               launch->stream, NULL, buffer);
}

static gpusync_status hip_link(const struct device *device, const gpusync_device_info *other,
                               bool in_process, bool *atomics)
{
    const int peer = other->device;
    int value = 0;
    TRY(HIP(hipDeviceCanAccessPeer, &value, device->info.device, peer));
    if (!value)
        return FAIL(GPUSYNC_UNSUPPORTED, "GPU %d at %s has no peer access to GPU %d at %s",
                    device->info.device, device->info.bus_id, other->device, other->bus_id);
    TRY(HIP(hipDeviceGetP2PAttribute, &value, hipDevP2PAttrNativeAtomicSupported,
            device->info.device, peer));
    *atomics = value;
    const hipError_t error =
        in_process ? gpusync_hip.hipDeviceEnablePeerAccess(peer, 0) : hipSuccess;
    if (error == hipErrorPeerAccessAlreadyEnabled && gpusync_hip_failed(error))
        return GPUSYNC_OK;
    return gpusync_hip_check(error, "hipDeviceEnablePeerAccess");
}

const struct backend gpusync_hip_backend = {
    .shareable = "hipMalloc, or hipMemCreate with hipMemHandleTypePosixFileDescriptor",
    .count = gpusync_hip_count,
    .describe = hip_describe,
    .open = hip_open,
    .close = hip_close,
    .enter = hip_enter,
    .leave = hip_leave,
    .alloc = gpusync_hip_alloc,
    .free = gpusync_hip_free,
    .map_host = gpusync_hip_map_host,
    .unmap_host = gpusync_hip_unmap_host,
    .can_reach = gpusync_hip_can_reach,
    .copy = hip_copy,
    .queue_copy = hip_queue_copy,
    .wait = hip_wait,
    .stream_create = hip_stream_create,
    .stream_wait = hip_stream_wait,
    .stream_destroy = hip_stream_destroy,
    .stream_captures = hip_stream_captures,
    .stream_units = hip_stream_units,
    .load = hip_load,
    .unload = hip_unload,
    .find_kernel = hip_find_kernel,
    .find_global = hip_find_global,
    .capacity = hip_capacity,
    .launch = hip_launch,
    .link = hip_link,
    .share = gpusync_hip_share,
    .open_shared = gpusync_hip_open_shared,
    .close_shared = gpusync_hip_close_shared,
    .segments = &gpusync_hip_segments,
    .inspect = gpusync_hip_inspect,
    .own_stream_create = hip_own_stream_create,
    .correct_capacity = hip_correct_capacity,
};
