/* The HIP back end. */
#include "backend/hip_runtime.h"

#include <string.h>

_Static_assert(sizeof(hipIpcMemHandle_t) == sizeof(struct ipc_handle), "IPC handle size");

/* Later than the oldest headers, so given by value. */
#define WALL_CLOCK_RATE ((hipDeviceAttribute_t)(hipDeviceAttributeFineGrainSupport + 1))
#define MALLOC_UNCACHED 3U

static gpusync_status hip_describe(int32_t ordinal, gpusync_device_info *info)
{
    TRY(HIP(hipDeviceGetName, info->name, sizeof info->name, ordinal));
    TRY(HIP(hipDeviceGetPCIBusId, info->bus_id, sizeof info->bus_id, ordinal));
    TRY(HIP(hipDeviceGetAttribute, (int *)&info->warp_width, hipDeviceAttributeWarpSize, ordinal));
    return HIP(hipDeviceGetAttribute, (int *)&info->multiprocessors,
               hipDeviceAttributeMultiprocessorCount, ordinal);
}

/* An attribute that older runtimes lack, in which case it is 0. */
static int optional(const struct device *device, hipDeviceAttribute_t which)
{
    int value = 0;
    return HIP_FAILS(hipDeviceGetAttribute, &value, which, device->info.device) || value < 0
               ? 0
               : value;
}

static gpusync_status hip_open(struct device *device)
{
    device->vendor_library = gpusync_hip.library;
    device->clock_khz = (uint64_t)optional(device, WALL_CLOCK_RATE);
    device->host_atomics = optional(device, hipDeviceAttributeHostNativeAtomicSupported);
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

static gpusync_status alloc_kind(const struct device *device, gpusync_memory_kind kind, size_t size,
                                 void **memory)
{
    switch (kind) {
    case GPUSYNC_MEMORY_FINE_GRAINED:
        return HIP(hipExtMallocWithFlags, memory, size, hipDeviceMallocFinegrained);
    case GPUSYNC_MEMORY_UNCACHED:
        if (gpusync_hip.version < VERSION(6, 0))
            return FAIL(GPUSYNC_UNSUPPORTED, "uncached memory needs ROCm 6");
        return HIP(hipExtMallocWithFlags, memory, size, MALLOC_UNCACHED);
    case GPUSYNC_MEMORY_MANAGED:
        /* Without support the runtime would quietly give pinned host memory. */
        if (!optional(device, hipDeviceAttributeManagedMemory))
            return FAIL(GPUSYNC_UNSUPPORTED, "the %s has no managed memory", device->info.name);
        return HIP(hipMallocManaged, memory, size, hipMemAttachGlobal);
    case GPUSYNC_MEMORY_PINNED:
        return HIP(hipHostMalloc, memory, size,
                   hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent);
    default:
        return HIP(hipMalloc, memory, size);
    }
}

static gpusync_status hip_alloc(const struct device *device, gpusync_memory_kind kind, size_t size,
                                void **memory)
{
    *memory = NULL;
    gpusync_status status = alloc_kind(device, kind, size, memory);
    if (!status && !*memory) /* some versions report a missing kind in this way */
        status = FAIL(GPUSYNC_UNSUPPORTED, "the runtime gave no memory");
    if (status && kind == GPUSYNC_MEMORY_FINE_GRAINED)
        return FAIL(status, "%s; fine-grained memory needs XGMI or HSA_FORCE_FINE_GRAIN_PCIE=1",
                    gpusync_error_message());
    return status;
}

static void hip_free(gpusync_memory_kind kind, void *memory, size_t size)
{
    (void)size;
    if (kind == GPUSYNC_MEMORY_PINNED)
        HIP_FAILS(hipHostFree, memory);
    else
        HIP_FAILS(hipFree, memory);
}

static void hip_unmap_host(void *memory)
{
    HIP_FAILS(hipHostUnregister, memory);
}

static gpusync_status hip_map_host(void *memory, size_t size, void **on_device)
{
    TRY(HIP(hipHostRegister, memory, size, hipHostRegisterPortable | hipHostRegisterMapped));
    const gpusync_status status = HIP(hipHostGetDevicePointer, on_device, memory, 0);
    if (status)
        hip_unmap_host(memory);
    return status;
}

/* Registered host memory may have another address on the device. */
static bool hip_can_reach(const void *memory)
{
    void *address = NULL;
    return !HIP_FAILS(hipPointerGetAttribute, (void *)&address,
                      HIP_POINTER_ATTRIBUTE_DEVICE_POINTER, (void *)memory) &&
           address == memory;
}

static gpusync_status hip_copy(void *to, const void *from, size_t size, void *stream)
{
    return HIP(hipMemcpyAsync, to, from, size, hipMemcpyDefault, stream);
}

static gpusync_status hip_stream_create(void **stream)
{
    return HIP(hipStreamCreateWithFlags, (hipStream_t *)stream, hipStreamNonBlocking);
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

static gpusync_status hip_capacity(const struct device *device, void *function, uint32_t threads,
                                   size_t shared_bytes, uint32_t *blocks)
{
    int each = 0;
    TRY(HIP(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, &each, function, (int)threads,
            shared_bytes));
    *blocks = (uint32_t)each * device->info.multiprocessors;
    return GPUSYNC_OK;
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

static gpusync_status hip_link(const struct device *device, const char *bus_id, bool in_process,
                               bool *atomics)
{
    int peer = -1;
    int value = 0;
    *atomics = false;
    /* A launcher may hide the peer. Opening its memory will tell whether there is a link. */
    if ((HIP_FAILS(hipDeviceGetByPCIBusId, &peer, bus_id) || peer < 0) && !in_process)
        return GPUSYNC_OK;
    TRY(HIP(hipDeviceCanAccessPeer, &value, device->info.device, peer));
    if (!value)
        return FAIL(GPUSYNC_UNSUPPORTED, "GPU %s has no peer access to GPU %s", device->info.bus_id,
                    bus_id);
    TRY(HIP(hipDeviceGetP2PAttribute, &value, hipDevP2PAttrNativeAtomicSupported,
            device->info.device, peer));
    *atomics = value;
    const hipError_t error =
        in_process ? gpusync_hip.hipDeviceEnablePeerAccess(peer, 0) : hipSuccess;
    if (error == hipErrorPeerAccessAlreadyEnabled && gpusync_hip_failed(error))
        return GPUSYNC_OK;
    return gpusync_hip_check(error, "hipDeviceEnablePeerAccess");
}

static gpusync_status hip_share(void *memory, void **base, size_t *size, struct ipc_handle *handle)
{
    hipIpcMemHandle_t exported = {{0}};
    TRY(HIP(hipMemGetAddressRange, base, size, memory));
    TRY(HIP(hipIpcGetMemHandle, &exported, *base));
    memcpy(handle, &exported, sizeof exported);
    return GPUSYNC_OK;
}

static gpusync_status hip_open_shared(const struct ipc_handle *handle, size_t size, void **base)
{
    (void)size;
    hipIpcMemHandle_t exported;
    memcpy(&exported, handle, sizeof exported);
    return HIP(hipIpcOpenMemHandle, base, exported, hipIpcMemLazyEnablePeerAccess);
}

static void hip_close_shared(void *base, size_t size)
{
    (void)size;
    HIP_FAILS(hipIpcCloseMemHandle, base);
}

const struct backend gpusync_hip_backend = {
    .count = gpusync_hip_count,
    .describe = hip_describe,
    .open = hip_open,
    .close = hip_close,
    .enter = hip_enter,
    .leave = hip_leave,
    .alloc = hip_alloc,
    .free = hip_free,
    .map_host = hip_map_host,
    .unmap_host = hip_unmap_host,
    .can_reach = hip_can_reach,
    .copy = hip_copy,
    .stream_create = hip_stream_create,
    .stream_wait = hip_stream_wait,
    .stream_destroy = hip_stream_destroy,
    .load = hip_load,
    .unload = hip_unload,
    .find_kernel = hip_find_kernel,
    .find_global = hip_find_global,
    .capacity = hip_capacity,
    .launch = hip_launch,
    .link = hip_link,
    .share = hip_share,
    .open_shared = hip_open_shared,
    .close_shared = hip_close_shared,
};
