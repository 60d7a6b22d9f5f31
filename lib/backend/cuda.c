/* The CUDA back end: the driver API, in each device's primary context. */
#include <string.h>

#include "backend/cuda_driver.h"
#include "backend/cuda_module.h"

_Static_assert(sizeof(CUipcMemHandle) == sizeof(struct ipc_handle), "IPC handle size");

static gpusync_status attribute(int32_t ordinal, CUdevice_attribute which, uint32_t *value)
{
    CUdevice device = 0;
    TRY(CU(cuDeviceGet, &device, ordinal));
    return CU(cuDeviceGetAttribute, (int *)value, which, device);
}

static gpusync_status cuda_describe(int32_t ordinal, gpusync_device_info *info)
{
    CUdevice device = 0;
    TRY(CU(cuDeviceGet, &device, ordinal));
    TRY(CU(cuDeviceGetName, info->name, sizeof info->name, device));
    TRY(CU(cuDeviceGetPCIBusId, info->bus_id, sizeof info->bus_id, device));
    TRY(attribute(ordinal, CU_DEVICE_ATTRIBUTE_WARP_SIZE, &info->warp_width));
    return attribute(ordinal, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &info->multiprocessors);
}

static gpusync_status cuda_open(struct device *device)
{
    CUdevice handle = 0;
    uint32_t host_atomics = 0;
    TRY(CU(cuDeviceGet, &handle, device->info.device));
    TRY(attribute(device->info.device, CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED,
                  &host_atomics));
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

static gpusync_status cuda_enter(const struct device *device, struct entered *saved)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    TRY(CU(cuCtxPushCurrent, device->handle));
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

static gpusync_status cuda_alloc(const struct device *device, gpusync_memory_kind kind, size_t size,
                                 void **memory)
{
    (void)device;
    CUdeviceptr address = 0;
    if (kind == GPUSYNC_MEMORY_UNCACHED)
        return FAIL(GPUSYNC_UNSUPPORTED, "CUDA devices have no uncached memory");
    if (kind == GPUSYNC_MEMORY_PINNED)
        return CU(cuMemHostAlloc, memory, size,
                  CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    if (kind == GPUSYNC_MEMORY_MANAGED)
        TRY(CU(cuMemAllocManaged, &address, size, CU_MEM_ATTACH_GLOBAL));
    else /* all device memory honours system scope, so it is all fine-grained */
        TRY(CU(cuMemAlloc, &address, size));
    *memory = (void *)address;
    return GPUSYNC_OK;
}

static void cuda_free(gpusync_memory_kind kind, void *memory, size_t size)
{
    (void)size;
    if (kind == GPUSYNC_MEMORY_PINNED)
        gpusync_cuda.cuMemFreeHost(memory);
    else
        gpusync_cuda.cuMemFree((CUdeviceptr)memory);
}

static void cuda_unmap_host(void *memory)
{
    gpusync_cuda.cuMemHostUnregister(memory);
}

static gpusync_status cuda_map_host(void *memory, size_t size, void **on_device)
{
    CUdeviceptr address = 0;
    TRY(CU(cuMemHostRegister, memory, size,
           CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP));
    const gpusync_status status = CU(cuMemHostGetDevicePointer, &address, memory, 0);
    if (status)
        cuda_unmap_host(memory);
    *on_device = (void *)address;
    return status;
}

static bool cuda_can_reach(const void *memory)
{
    CUdeviceptr address = 0;
    return gpusync_cuda.cuPointerGetAttribute(&address, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                              (CUdeviceptr)memory) == CUDA_SUCCESS &&
           address == (CUdeviceptr)memory;
}

static gpusync_status cuda_copy(void *to, const void *from, size_t size, void *stream)
{
    return CU(cuMemcpyAsync, (CUdeviceptr)to, (CUdeviceptr)from, size, stream);
}

static gpusync_status cuda_stream_create(void **stream)
{
    return CU(cuStreamCreate, (CUstream *)stream, CU_STREAM_NON_BLOCKING);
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

/* Beyond a default, a kernel must ask for its dynamic shared memory. */
static gpusync_status allow_shared(CUfunction function, size_t shared_bytes)
{
    const CUfunction_attribute limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    int allowed = 0;
    if (shared_bytes != 0)
        TRY(CU(cuFuncGetAttribute, &allowed, limit, function));
    if (shared_bytes > (size_t)allowed &&
        CU(cuFuncSetAttribute, function, limit, (int)shared_bytes))
        return FAIL(GPUSYNC_NOT_RESIDENT, "%zu bytes of dynamic shared memory do not fit a block",
                    shared_bytes);
    return GPUSYNC_OK;
}

static gpusync_status cuda_capacity(const struct device *device, void *function, uint32_t threads,
                                    size_t shared_bytes, uint32_t *blocks)
{
    int each = 0;
    const gpusync_status status = allow_shared(function, shared_bytes);
    if (status != GPUSYNC_NOT_RESIDENT) {
        TRY(status);
        TRY(CU(cuOccupancyMaxActiveBlocksPerMultiprocessor, &each, function, (int)threads,
               shared_bytes));
    }
    *blocks = (uint32_t)each * device->info.multiprocessors;
    return GPUSYNC_OK;
}

static gpusync_status cuda_launch(const struct device *device, void *function,
                                  const gpusync_launch_options *launch, const void *argument,
                                  size_t size)
{
    (void)device;
    void *buffer[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, (void *)argument, CU_LAUNCH_PARAM_BUFFER_SIZE,
                      &size, CU_LAUNCH_PARAM_END};
    TRY(allow_shared(function, launch->shared_bytes));
    if (launch->flags & GPUSYNC_LAUNCH_COOPERATIVE)
        return CU(cuLaunchCooperativeKernel, function, launch->grid[0], launch->grid[1],
                  launch->grid[2], launch->block[0], launch->block[1], launch->block[2],
                  (unsigned)launch->shared_bytes, launch->stream, (void **)&argument);
    return CU(cuLaunchKernel, function, launch->grid[0], launch->grid[1], launch->grid[2],
              launch->block[0], launch->block[1], launch->block[2], (unsigned)launch->shared_bytes,
              launch->stream, NULL, size ? buffer : NULL);
}

static gpusync_status cuda_link(const struct device *device, const char *bus_id, bool in_process,
                                bool *atomics)
{
    CUdevice self = 0;
    CUdevice peer = 0;
    int value = 0;
    *atomics = false;
    /* A launcher may hide the peer. Opening its memory will tell whether there is a link. */
    if (gpusync_cuda.cuDeviceGetByPCIBusId(&peer, bus_id) != CUDA_SUCCESS && !in_process)
        return GPUSYNC_OK;
    TRY(CU(cuDeviceGet, &self, device->info.device));
    TRY(CU(cuDeviceCanAccessPeer, &value, self, peer));
    if (!value)
        return FAIL(GPUSYNC_UNSUPPORTED, "GPU %s has no peer access to GPU %s", device->info.bus_id,
                    bus_id);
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

static gpusync_status cuda_share(void *memory, struct exported *exported)
{
    CUdeviceptr base = 0;
    size_t size = 0;
    unsigned long long id = 0;
    CUipcMemHandle handle = {{0}};
    TRY(CU(cuMemGetAddressRange, &base, &size, (CUdeviceptr)memory));
    TRY(CU(cuIpcGetMemHandle, &handle, base));
    TRY(CU(cuPointerGetAttribute, &id, CU_POINTER_ATTRIBUTE_BUFFER_ID, base));
    *exported = (struct exported){.base = base, .size = size, .id = id};
    memcpy(&exported->handle, &handle, sizeof handle);
    return GPUSYNC_OK;
}

static gpusync_status cuda_open_shared(const struct ipc_handle *handle, size_t size, void **base)
{
    (void)size;
    CUdeviceptr address = 0;
    CUipcMemHandle exported;
    memcpy(&exported, handle, sizeof exported);
    TRY(CU(cuIpcOpenMemHandle, &address, exported, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    *base = (void *)address;
    return GPUSYNC_OK;
}

static void cuda_close_shared(void *base, size_t size)
{
    (void)size;
    gpusync_cuda.cuIpcCloseMemHandle((CUdeviceptr)base);
}

const struct backend gpusync_cuda_backend = {
    .count = gpusync_cuda_count,
    .describe = cuda_describe,
    .open = cuda_open,
    .close = cuda_close,
    .enter = cuda_enter,
    .leave = cuda_leave,
    .alloc = cuda_alloc,
    .free = cuda_free,
    .map_host = cuda_map_host,
    .unmap_host = cuda_unmap_host,
    .can_reach = cuda_can_reach,
    .copy = cuda_copy,
    .stream_create = cuda_stream_create,
    .stream_wait = cuda_stream_wait,
    .stream_destroy = cuda_stream_destroy,
    .load = gpusync_cuda_load,
    .unload = gpusync_cuda_unload,
    .find_kernel = gpusync_cuda_find_kernel,
    .find_global = gpusync_cuda_find_global,
    .capacity = cuda_capacity,
    .launch = cuda_launch,
    .link = cuda_link,
    .share = cuda_share,
    .open_shared = cuda_open_shared,
    .close_shared = cuda_close_shared,
};
