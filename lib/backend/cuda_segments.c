/* The CUDA back end's segments: memory from cuMemCreate(). */
#include "backend/cuda_driver.h"
#include "backend/cuda_memory.h"

/* CU_MEM_HANDLE_TYPE_FABRIC, which headers lack before CUDA 12.3. Such a handle is 64 bytes. */
#define FABRIC_HANDLE ((CUmemAllocationHandleType)8)

/* Whether the driver says that it is from cuMemAlloc(), a pool, or managed or pinned memory. */
static bool is_of_another_kind(const void *address)
{
    return gpusync_cuda_ask_pointer(address, CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE) ||
           gpusync_cuda_ask_pointer(address, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE) ||
           gpusync_cuda_ask_pointer(address, CU_POINTER_ATTRIBUTE_IS_MANAGED) ||
           (gpusync_cuda_ask_pointer(address, CU_POINTER_ATTRIBUTE_MEMORY_TYPE) ==
                CU_MEMORYTYPE_HOST &&
            gpusync_cuda_ask_pointer(address, CU_POINTER_ATTRIBUTE_CONTEXT));
}

static bool find(const struct device *device, const void *address, struct extent *found)
{
    CUmemGenericAllocationHandle pages = 0;
    CUdeviceptr base = 0;
    (void)device;
    if (is_of_another_kind(address) ||
        gpusync_cuda.cuMemRetainAllocationHandle(&pages, (void *)address) != CUDA_SUCCESS)
        return false;
    gpusync_cuda.cuMemRelease(pages);
    const CUresult result =
        gpusync_cuda.cuMemGetAddressRange(&base, &found->size, (CUdeviceptr)address);
    found->base = (void *)base;
    return result == CUDA_SUCCESS;
}

static gpusync_status export(void *base, struct segment *segment)
{
    CUmemGenericAllocationHandle pages = 0;
    TRY(CU(cuMemRetainAllocationHandle, &pages, base));
    gpusync_status status = CU(cuMemExportToShareableHandle, &segment->fd, pages,
                               CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0);
    if (status && gpusync_cuda.cuMemExportToShareableHandle(&segment->handle, pages, FABRIC_HANDLE,
                                                            0) == CUDA_SUCCESS) {
        segment->fd = -1;
        status = GPUSYNC_OK;
    }
    gpusync_cuda.cuMemRelease(pages);
    return status;
}

static gpusync_status reserve(size_t size, void **base)
{
    CUdeviceptr address = 0;
    TRY(CU(cuMemAddressReserve, &address, size, 0, 0, 0));
    *base = (void *)address;
    return GPUSYNC_OK;
}

static gpusync_status map(void *address, const struct segment *segment)
{
    CUmemGenericAllocationHandle pages = 0;
    if (segment->fd >= 0)
        TRY(CU(cuMemImportFromShareableHandle, &pages, (void *)(intptr_t)segment->fd,
               CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
    else
        TRY(CU(cuMemImportFromShareableHandle, &pages, (void *)&segment->handle, FABRIC_HANDLE));
    const gpusync_status status = CU(cuMemMap, (CUdeviceptr)address, segment->size, 0, pages, 0);
    gpusync_cuda.cuMemRelease(pages); /* the mapping keeps them */
    return status;
}

static gpusync_status grant(const struct device *device, void *base, size_t size)
{
    const CUmemAccessDesc rights = {
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device->info.device},
        .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    return CU(cuMemSetAccess, (CUdeviceptr)base, size, &rights, 1);
}

static void unmap(void *address, size_t size)
{
    gpusync_cuda.cuMemUnmap((CUdeviceptr)address, size);
}

static void unreserve(void *base, size_t size)
{
    gpusync_cuda.cuMemAddressFree((CUdeviceptr)base, size);
}

const struct segment_calls gpusync_cuda_segments = {find,  export, reserve,  map,
                                                    grant, unmap,  unreserve};
