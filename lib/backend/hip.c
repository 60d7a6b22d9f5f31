/* The HIP back end. It keeps to calls whose ABI holds from ROCm 5.2 to 7, which rules out
 * hipGetDeviceProperties and hipPointerGetAttributes. */
#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/backend.h"

_Static_assert(sizeof(hipIpcMemHandle_t) == sizeof(struct ipc_handle), "IPC handle size");

// clang-format off
#define HIP_FUNCTIONS(X) \
    X(hipDeviceCanAccessPeer) X(hipDeviceEnablePeerAccess) X(hipDeviceGetAttribute) \
    X(hipDeviceGetByPCIBusId) X(hipDeviceGetName) X(hipDeviceGetP2PAttribute) \
    X(hipDeviceGetPCIBusId) X(hipExtMallocWithFlags) X(hipFree) X(hipGetDevice) \
    X(hipGetDeviceCount) X(hipGetErrorName) X(hipGetLastError) X(hipHostFree) \
    X(hipHostGetDevicePointer) X(hipHostMalloc) X(hipHostRegister) X(hipHostUnregister) \
    X(hipIpcCloseMemHandle) X(hipIpcGetMemHandle) X(hipIpcOpenMemHandle) X(hipMalloc) \
    X(hipMallocManaged) X(hipMemGetAddressRange) X(hipMemcpyAsync) X(hipModuleGetFunction) \
    X(hipModuleGetGlobal) X(hipModuleLaunchKernel) X(hipModuleLoadData) \
    X(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor) X(hipModuleUnload) \
    X(hipPointerGetAttribute) X(hipRuntimeGetVersion) X(hipSetDevice) X(hipStreamCreateWithFlags) \
    X(hipStreamDestroy) X(hipStreamSynchronize) X(hipThreadExchangeStreamCaptureMode)
// clang-format on

#define VERSION(major, minor) ((major) * 10000000 + (minor) * 100000)

/* Later than the oldest headers, so given by value. */
#define WALL_CLOCK_RATE ((hipDeviceAttribute_t)(hipDeviceAttributeFineGrainSupport + 1))
#define MALLOC_UNCACHED 3U

static struct {
    HIP_FUNCTIONS(SYMBOL_MEMBER)
    /* NULL in the oldest runtimes. */
    hipError_t (*hipModuleLaunchCooperativeKernel)(hipFunction_t, unsigned, unsigned, unsigned,
                                                   unsigned, unsigned, unsigned, unsigned,
                                                   hipStream_t, void **);
} hip;
static int runtime_version;
static gpusync_status load_status;
static char load_error[256];

static int find_loaded(struct dl_phdr_info *info, size_t size, void *found)
{
    (void)size;
    const char *slash = strrchr(info->dlpi_name, '/');
    if (strncmp(slash ? slash + 1 : info->dlpi_name, "libamdhip64", strlen("libamdhip64")) != 0)
        return 0;
    *(const char **)found = info->dlpi_name;
    return 1;
}

/* A second runtime in one process would not know the caller's streams and memory. */
static void *open_runtime(void)
{
    const char *loaded = NULL;
    if (dl_iterate_phdr(find_loaded, (void *)&loaded))
        return dlopen(loaded, RTLD_NOW | RTLD_NOLOAD);
    const char *root = secure_getenv("ROCM_PATH");
    const char *const versions[] = {".7", ".6", ".5"};
    const char *const roots[] = {root && *root ? root : NULL, "", "/opt/rocm"};
    void *library = NULL;
    for (size_t i = 0; i < COUNT_OF(roots) && !library; i++) {
        for (size_t j = 0; roots[i] && j < COUNT_OF(versions) && !library; j++) {
            char path[4096];
            snprintf(path, sizeof path, "%s%slibamdhip64.so%s", roots[i], *roots[i] ? "/lib/" : "",
                     versions[j]);
            library = dlopen(path, RTLD_NOW);
        }
    }
    return library;
}

static void load_runtime(void)
{
#define ENTRY(name) {SYMBOL_NAME(name), (void *)&hip.name},
    const struct symbol symbols[] = {HIP_FUNCTIONS(ENTRY)};
    void *library = open_runtime();
    const char *missing =
        library ? gpusync_resolve_symbols(library, symbols, COUNT_OF(symbols)) : NULL;
    load_status = GPUSYNC_NOT_FOUND;
    if (!library || missing) {
        snprintf(load_error, sizeof load_error, "no HIP device: %s not found",
                 missing ? missing : "libamdhip64.so");
    } else if (hip.hipRuntimeGetVersion(&runtime_version) == hipSuccess &&
               (runtime_version < VERSION(5, 2) || runtime_version >= VERSION(8, 0))) {
        load_status = GPUSYNC_MISMATCH;
        snprintf(
            load_error, sizeof load_error,
            "the HIP runtime is %d.%d, but libgpusync, built with HIP %d.%d, knows only 5.2 to 7",
            runtime_version / VERSION(1, 0), runtime_version % VERSION(1, 0) / VERSION(0, 1),
            HIP_VERSION_MAJOR, HIP_VERSION_MINOR);
    } else {
        load_status = GPUSYNC_OK;
        *(void **)&hip.hipModuleLaunchCooperativeKernel =
            dlsym(library, "hipModuleLaunchCooperativeKernel");
    }
}

/* From ROCm 7 an error lasts until it is read, and the caller would take ours for their own. */
static bool failed(hipError_t error)
{
    if (error != hipSuccess)
        (void)hip.hipGetLastError();
    return error != hipSuccess;
}

static gpusync_status check(hipError_t error, const char *call)
{
    gpusync_status status = GPUSYNC_SYSTEM_ERROR;
    if (!failed(error))
        return GPUSYNC_OK;
    if (error == hipErrorOutOfMemory)
        status = GPUSYNC_NO_MEMORY;
    else if (error == hipErrorNotFound)
        status = GPUSYNC_NOT_FOUND;
    else if (error == hipErrorNotSupported)
        status = GPUSYNC_UNSUPPORTED;
    else if (error == hipErrorInvalidImage || error == hipErrorInvalidKernelFile ||
             error == hipErrorSharedObjectInitFailed)
        status = GPUSYNC_BAD_FORMAT;
    return FAIL(status, "%s: %s (%d)", call, hip.hipGetErrorName(error), (int)error);
}

#define HIP(function, ...) check(hip.function(__VA_ARGS__), #function)

static gpusync_status hip_count(int32_t *count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_runtime);
    if (load_status)
        return FAIL(load_status, "%s", load_error);
    const hipError_t error = hip.hipGetDeviceCount(count);
    if (failed(error) || *count <= 0)
        return FAIL(GPUSYNC_NOT_FOUND, "no HIP device: hipGetDeviceCount gave %s",
                    hip.hipGetErrorName(error));
    return GPUSYNC_OK;
}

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
    return failed(hip.hipDeviceGetAttribute(&value, which, device->info.device)) || value < 0
               ? 0
               : value;
}

static gpusync_status hip_open(struct device *device)
{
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
    saved->capture_mode = failed(hip.hipThreadExchangeStreamCaptureMode(&mode)) ? -1 : (int)mode;
    return GPUSYNC_OK;
}

static void hip_leave(const struct entered *saved)
{
    hipStreamCaptureMode mode = (hipStreamCaptureMode)saved->capture_mode;
    if (saved->capture_mode >= 0)
        failed(hip.hipThreadExchangeStreamCaptureMode(&mode));
    failed(hip.hipSetDevice(saved->device));
}

static gpusync_status alloc_kind(const struct device *device, gpusync_memory_kind kind, size_t size,
                                 void **memory)
{
    switch (kind) {
    case GPUSYNC_MEMORY_FINE_GRAINED:
        return HIP(hipExtMallocWithFlags, memory, size, hipDeviceMallocFinegrained);
    case GPUSYNC_MEMORY_UNCACHED:
        if (runtime_version < VERSION(6, 0))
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
    failed(kind == GPUSYNC_MEMORY_PINNED ? hip.hipHostFree(memory) : hip.hipFree(memory));
}

static void hip_unmap_host(void *memory)
{
    failed(hip.hipHostUnregister(memory));
}

static gpusync_status hip_map_host(void *memory, size_t size, void **on_device)
{
    TRY(HIP(hipHostRegister, memory, size, hipHostRegisterPortable | hipHostRegisterMapped));
    const gpusync_status status = HIP(hipHostGetDevicePointer, on_device, memory, 0);
    if (status)
        hip_unmap_host(memory);
    return status;
}

static bool hip_can_reach(const void *memory)
{
    void *address = NULL;
    return !failed(hip.hipPointerGetAttribute(
               (void *)&address, HIP_POINTER_ATTRIBUTE_DEVICE_POINTER, (void *)memory)) &&
           address;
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
    failed(hip.hipStreamDestroy(stream));
}

/* The runtime runs the image's constructors and destructors itself. */
static gpusync_status hip_load(const struct device *device, const void *image, size_t size,
                               void **module)
{
    (void)size;
    const hipError_t error = hip.hipModuleLoadData((hipModule_t *)module, image);
    if (error == hipErrorNoBinaryForGpu && failed(error))
        return FAIL(GPUSYNC_BAD_FORMAT,
                    "the image is for another target: it has no code for the %s",
                    device->info.name);
    return check(error, "hipModuleLoadData");
}

static void hip_unload(void *module)
{
    failed(hip.hipModuleUnload(module));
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
    if ((launch->flags & GPUSYNC_LAUNCH_COOPERATIVE) && !hip.hipModuleLaunchCooperativeKernel)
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
    if ((failed(hip.hipDeviceGetByPCIBusId(&peer, bus_id)) || peer < 0) && !in_process)
        return GPUSYNC_OK;
    TRY(HIP(hipDeviceCanAccessPeer, &value, device->info.device, peer));
    if (!value)
        return FAIL(GPUSYNC_UNSUPPORTED, "GPU %s has no peer access to GPU %s", device->info.bus_id,
                    bus_id);
    TRY(HIP(hipDeviceGetP2PAttribute, &value, hipDevP2PAttrNativeAtomicSupported,
            device->info.device, peer));
    *atomics = value;
    const hipError_t error = in_process ? hip.hipDeviceEnablePeerAccess(peer, 0) : hipSuccess;
    if (error == hipErrorPeerAccessAlreadyEnabled && failed(error))
        return GPUSYNC_OK;
    return check(error, "hipDeviceEnablePeerAccess");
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
    failed(hip.hipIpcCloseMemHandle(base));
}

const struct backend gpusync_hip_backend = {
    .count = hip_count,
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
