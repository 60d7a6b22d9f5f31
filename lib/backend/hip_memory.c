/* The HIP back end's memory: its kinds, what each is fit for, and sharing it between processes. */
#include "backend/hip_memory.h"

#include <string.h>

#include "backend/hip_runtime.h"

_Static_assert(sizeof(hipIpcMemHandle_t) == sizeof(struct ipc_handle), "IPC handle size");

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
        if (!gpusync_hip_attribute(device, hipDeviceAttributeManagedMemory, 0))
            return FAIL(GPUSYNC_UNSUPPORTED, "the %s has no managed memory", device->info.name);
        return HIP(hipMallocManaged, memory, size, hipMemAttachGlobal);
    case GPUSYNC_MEMORY_PINNED:
        return HIP(hipHostMalloc, memory, size,
                   hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent);
    default:
        return HIP(hipMalloc, memory, size);
    }
}

gpusync_status gpusync_hip_alloc(const struct device *device, gpusync_memory_kind kind, size_t size,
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

void gpusync_hip_free(gpusync_memory_kind kind, void *memory, size_t size)
{
    (void)size;
    if (kind == GPUSYNC_MEMORY_PINNED)
        HIP_FAILS(hipHostFree, memory);
    else
        HIP_FAILS(hipFree, memory);
}

void gpusync_hip_unmap_host(void *memory)
{
    HIP_FAILS(hipHostUnregister, memory);
}

gpusync_status gpusync_hip_map_host(void *memory, size_t size, void **on_device)
{
    TRY(HIP(hipHostRegister, memory, size, hipHostRegisterPortable | hipHostRegisterMapped));
    const gpusync_status status = HIP(hipHostGetDevicePointer, on_device, memory, 0);
    if (status)
        gpusync_hip_unmap_host(memory);
    return status;
}

/* Registered host memory may have another address on the device. */
static bool is_known(const void *memory)
{
    void *address = NULL;
    return !HIP_FAILS(hipPointerGetAttribute, (void *)&address,
                      HIP_POINTER_ATTRIBUTE_DEVICE_POINTER, (void *)memory) &&
           address == memory;
}

/* Peer access does not extend to segments, which have rights of their own. */
bool gpusync_hip_can_reach(const struct device *device, const void *memory)
{
    unsigned long long rights = 0;
    return gpusync_hip_is_in_segment(device, memory, &rights)
               ? rights == hipMemAccessFlagsProtReadWrite
               : is_known(memory);
}

/* Of an attribute that has up to 64 bits. False if the runtime cannot tell. */
static bool ask_pointer(const void *memory, hipPointer_attribute which, uint64_t *value)
{
    *value = 0;
    return !HIP_FAILS(hipPointerGetAttribute, value, which, (void *)memory);
}

static bool is_coarse(const void *memory, gpusync_memory_kind kind)
{
    uint32_t mode = hipMemRangeCoherencyModeIndeterminate;
    if (kind != UNKNOWN_KIND)
        return kind == GPUSYNC_MEMORY_DEVICE;
    return !HIP_FAILS(hipMemRangeGetAttribute, &mode, sizeof mode,
                      hipMemRangeAttributeCoherencyMode, memory, 1) &&
           mode == hipMemRangeCoherencyModeCoarseGrain;
}

static bool is_on_host(const struct device *device, const void *memory, gpusync_memory_kind kind)
{
    uint64_t type = 0;
    if (kind == UNKNOWN_KIND)
        return ask_pointer(memory, HIP_POINTER_ATTRIBUTE_MEMORY_TYPE, &type) &&
               type == HOST_MEMORY_TYPE(gpusync_hip.version);
    /* Managed pages move only to a device that can fault them in. */
    return kind == GPUSYNC_MEMORY_PINNED ||
           (kind == GPUSYNC_MEMORY_MANAGED &&
            !gpusync_hip_attribute(device, hipDeviceAttributePageableMemoryAccess, 1));
}

static bool is_on_peer_without_atomics(const struct device *device, const void *memory)
{
    uint64_t home = 0;
    int atomics = 1;
    return ask_pointer(memory, HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL, &home) &&
           (int)home != device->info.device &&
           !HIP_FAILS(hipDeviceGetP2PAttribute, &atomics, hipDevP2PAttrNativeAtomicSupported,
                      device->info.device, (int)home) &&
           !atomics;
}

/* Atomics on coarse-grained memory are done in the device's cache, and others where the memory is.
 */
struct shortcomings gpusync_hip_inspect(const struct device *device, const void *memory,
                                        gpusync_memory_kind kind)
{
    /* Asked for the type of a pointer that it does not know, ROCm 5 reads through it. */
    if (kind == UNKNOWN_KIND && !is_known(memory))
        return (struct shortcomings){0};
    if (is_coarse(memory, kind))
        return (struct shortcomings){.is_coarse = true};
    return (struct shortcomings){
        .lacks_atomics =
            is_on_host(device, memory, kind)
                ? !gpusync_hip_attribute(device, hipDeviceAttributeHostNativeAtomicSupported, 1)
                : kind == UNKNOWN_KIND && is_on_peer_without_atomics(device, memory)};
}

/* It is the allocation's id only if its first and last bytes have the same. */
static uint64_t buffer_id(const char *base, size_t size)
{
    uint64_t first = 0;
    uint64_t last = 0;
    const bool has_ids = ask_pointer(base, HIP_POINTER_ATTRIBUTE_BUFFER_ID, &first) &&
                         ask_pointer(base + size - 1, HIP_POINTER_ATTRIBUTE_BUFFER_ID, &last);
    return has_ids && first == last ? first : 0;
}

gpusync_status gpusync_hip_share(void *memory, struct exported *exported)
{
    void *base = NULL;
    size_t size = 0;
    hipIpcMemHandle_t handle = {{0}};
    TRY(HIP(hipMemGetAddressRange, &base, &size, memory));
    TRY(HIP(hipIpcGetMemHandle, &handle, base));
    *exported =
        (struct exported){.base = (uintptr_t)base, .size = size, .id = buffer_id(base, size)};
    memcpy(&exported->handle, &handle, sizeof handle);
    return GPUSYNC_OK;
}

gpusync_status gpusync_hip_open_shared(const struct ipc_handle *handle, size_t size, void **base)
{
    (void)size;
    hipIpcMemHandle_t exported;
    memcpy(&exported, handle, sizeof exported);
    /* Each runtime takes one value of the flag and rejects the other. A build from between two
     * releases need not go by its version. */
    const unsigned flag = LAZY_PEER_ACCESS(gpusync_hip.version);
    hipError_t error = gpusync_hip.hipIpcOpenMemHandle(base, exported, flag);
    if (error == hipErrorInvalidValue && gpusync_hip_failed(error))
        error = gpusync_hip.hipIpcOpenMemHandle(base, exported, !flag);
    return gpusync_hip_check(error, "hipIpcOpenMemHandle");
}

void gpusync_hip_close_shared(void *base, size_t size)
{
    (void)size;
    HIP_FAILS(hipIpcCloseMemHandle, base);
}
