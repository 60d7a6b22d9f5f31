/* The CUDA back end's memory: its kinds, copies, and sharing allocations between processes. */
#include "backend/cuda_memory.h"

#include <stdlib.h>
#include <string.h>

/* The driver writes a copy from the host of up to this size into a queue of kernels. */
#define MOST_INLINE_BYTES 65536U

_Static_assert(sizeof(CUipcMemHandle) == sizeof(struct ipc_handle), "IPC handle size");

gpusync_status gpusync_cuda_alloc(const struct device *device, gpusync_memory_kind kind,
                                  size_t size, void **memory)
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

void gpusync_cuda_free(gpusync_memory_kind kind, void *memory, size_t size)
{
    (void)size;
    if (kind == GPUSYNC_MEMORY_PINNED)
        gpusync_cuda.cuMemFreeHost(memory);
    else
        gpusync_cuda.cuMemFree((CUdeviceptr)memory);
}

void gpusync_cuda_unmap_host(void *memory)
{
    gpusync_cuda.cuMemHostUnregister(memory);
}

gpusync_status gpusync_cuda_map_host(void *memory, size_t size, void **on_device)
{
    CUdeviceptr address = 0;
    TRY(CU(cuMemHostRegister, memory, size,
           CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP));
    const gpusync_status status = CU(cuMemHostGetDevicePointer, &address, memory, 0);
    if (status)
        gpusync_cuda_unmap_host(memory);
    *on_device = (void *)address;
    return status;
}

uint64_t gpusync_cuda_ask_pointer(const void *memory, CUpointer_attribute which)
{
    uint64_t value = 0;
    void *answer = &value;
    /* Unlike the singular call, this one takes any pointer. */
    return gpusync_cuda.cuPointerGetAttributes(1, &which, &answer, (CUdeviceptr)memory) ? 0 : value;
}

/* The same, of what the current context may do with it. */
static uint64_t ask_access(const void *memory, CUpointer_attribute which)
{
    uint64_t value = 0;
    return gpusync_cuda.cuPointerGetAttribute(&value, which, (CUdeviceptr)memory) ? 0 : value;
}

/* Peer access does not extend to pools and segments, which have rights of their own. */
bool gpusync_cuda_can_reach(const struct device *device, const void *memory)
{
    struct extent segment;
    if (!memory || ask_access(memory, CU_POINTER_ATTRIBUTE_DEVICE_POINTER) != (uintptr_t)memory)
        return false;
    const bool has_rights_of_its_own =
        gpusync_cuda_ask_pointer(memory, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE) ||
        gpusync_cuda_segments.find(device, memory, &segment);
    return !has_rights_of_its_own || ask_access(memory, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS) ==
                                         CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE;
}

static bool is_on_device(const void *memory)
{
    return gpusync_cuda_ask_pointer(memory, CU_POINTER_ATTRIBUTE_MEMORY_TYPE) ==
           CU_MEMORYTYPE_DEVICE;
}

/* Streams share those queues, so a small copy could wait behind the caller's kernels. One whose
 * source has gaps goes to a copy engine instead. Each row is a word, so that none is torn. */
static gpusync_status copy_past_kernels(void *to, const char *from, size_t size, void *stream)
{
    const size_t word = sizeof(uint64_t);
    char *spaced = calloc(size / word, 2 * word);
    if (!spaced)
        return OUT_OF_MEMORY();
    for (size_t at = 0; at < size; at += word)
        memcpy(spaced + 2 * at, from + at, word);
    const CUDA_MEMCPY2D rows = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                                .srcHost = spaced,
                                .srcPitch = 2 * word,
                                .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                .dstDevice = (CUdeviceptr)to,
                                .dstPitch = word,
                                .WidthInBytes = word,
                                .Height = size / word};
    gpusync_status status = CU(cuMemcpy2DAsync, &rows, stream);
    if (!status)
        status = CU(cuStreamSynchronize, stream);
    free(spaced);
    return status;
}

gpusync_status gpusync_cuda_copy(void *to, const void *from, size_t size, void *stream)
{
    const bool is_words = ((uintptr_t)to | size) % sizeof(uint64_t) == 0;
    if (is_words && size <= MOST_INLINE_BYTES && is_on_device(to) && !is_on_device(from))
        return copy_past_kernels(to, from, size, stream);
    return CU(cuMemcpyAsync, (CUdeviceptr)to, (CUdeviceptr)from, size, stream);
}

gpusync_status gpusync_cuda_queue_copy(const struct device *device, void *to, const void *from,
                                       size_t size, void *stream)
{
    (void)device;
    return from ? CU(cuMemcpyAsync, (CUdeviceptr)to, (CUdeviceptr)from, size, stream)
                : CU(cuMemsetD8Async, (CUdeviceptr)to, 0, size, stream);
}

gpusync_status gpusync_cuda_share(void *memory, struct exported *exported)
{
    CUdeviceptr base = 0;
    size_t size = 0;
    unsigned long long id = 0;
    CUipcMemHandle handle = {{0}};
    if (gpusync_cuda_ask_pointer(memory, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE))
        return FAIL(GPUSYNC_UNSUPPORTED,
                    "it is from a stream-ordered pool, such as cudaMallocAsync's");
    TRY(CU(cuMemGetAddressRange, &base, &size, (CUdeviceptr)memory));
    TRY(CU(cuIpcGetMemHandle, &handle, base));
    TRY(CU(cuPointerGetAttribute, &id, CU_POINTER_ATTRIBUTE_BUFFER_ID, base));
    *exported = (struct exported){.base = base, .size = size, .id = id};
    memcpy(&exported->handle, &handle, sizeof handle);
    return GPUSYNC_OK;
}

gpusync_status gpusync_cuda_open_shared(const struct ipc_handle *handle, size_t size, void **base)
{
    (void)size;
    CUdeviceptr address = 0;
    CUipcMemHandle exported;
    memcpy(&exported, handle, sizeof exported);
    TRY(CU(cuIpcOpenMemHandle, &address, exported, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    *base = (void *)address;
    return GPUSYNC_OK;
}

void gpusync_cuda_close_shared(void *base, size_t size)
{
    (void)size;
    gpusync_cuda.cuIpcCloseMemHandle((CUdeviceptr)base);
}
