/* Memory from hipMemCreate(), with the traps that the real runtimes have. Its pages are a file. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "allocation.h"

#define GRANULE 4096U

struct pages {
    int fd;
    int references; /* handles and mappings */
    bool can_be_exported;
};

/* hipMemAllocationProp, as it is in every runtime that can share segments. */
struct properties {
    hipMemAllocationType type;
    hipMemAllocationHandleType handle_type;
    hipMemLocation location;
};

static hipMemGenericAllocationHandle_t new_pages(int fd, bool can_be_exported)
{
    struct pages *pages = allocate_filled(sizeof *pages, 0);
    DEMAND(fd >= 0 && standin.version >= ROCM(6, 1));
    *pages = (struct pages){fd, 1, can_be_exported};
    standin.live++;
    return (hipMemGenericAllocationHandle_t)pages;
}

static void release(struct pages *pages)
{
    if (--pages->references > 0)
        return;
    close(pages->fd);
    pages->fd = -1; /* and it stays, so that a release too many shows */
    DEMAND(pages->references == 0);
    standin.live--;
}

hipError_t hipMemCreate(hipMemGenericAllocationHandle_t *handle, size_t size,
                        const hipMemAllocationProp *given, unsigned long long flags)
{
    CALL();
    const struct properties *wanted = (const void *)given;
    const int fd = memfd_create("segment", MFD_CLOEXEC);
    DEMAND(flags == 0 && size % GRANULE == 0 && ftruncate(fd, (off_t)size) == 0);
    *handle = new_pages(fd, wanted->handle_type == hipMemHandleTypePosixFileDescriptor);
    return hipSuccess;
}

hipError_t hipMemRelease(hipMemGenericAllocationHandle_t handle)
{
    CALL();
    release((struct pages *)handle);
    return hipSuccess;
}

/* It crashes on other memory, and up to ROCm 7.2 retains nothing. */
hipError_t hipMemRetainAllocationHandle(hipMemGenericAllocationHandle_t *handle, void *address)
{
    FALLIBLE_CALL();
    const struct allocation *allocation = allocation_at(address);
    DEMAND(allocation && allocation->kind == SEGMENT);
    allocation->pages->references += standin.version >= ROCM(7, 3);
    *handle = (hipMemGenericAllocationHandle_t)allocation->pages;
    return hipSuccess;
}

hipError_t hipMemExportToShareableHandle(void *fd, hipMemGenericAllocationHandle_t handle,
                                         hipMemAllocationHandleType type, unsigned long long flags)
{
    FALLIBLE_CALL();
    const struct pages *pages = (struct pages *)handle;
    DEMAND(type == hipMemHandleTypePosixFileDescriptor && flags == 0);
    if (!pages->can_be_exported)
        return fail(hipErrorInvalidValue);
    *(int *)fd = fcntl(pages->fd, F_DUPFD_CLOEXEC, 0);
    return *(int *)fd >= 0 ? hipSuccess : fail(hipErrorInvalidValue);
}

hipError_t hipMemImportFromShareableHandle(hipMemGenericAllocationHandle_t *handle, void *given,
                                           hipMemAllocationHandleType type)
{
    FALLIBLE_CALL();
    const bool is_value = (uintptr_t)given <= INT32_MAX;
    DEMAND(type == hipMemHandleTypePosixFileDescriptor &&
           is_value == (standin.version >= ROCM(7, 1)));
    *handle = new_pages(fcntl(is_value ? (int)(intptr_t)given : *(int *)given, F_DUPFD_CLOEXEC, 0),
                        false);
    standin.imports_opened++;
    return hipSuccess;
}

hipError_t hipMemAddressReserve(void **base, size_t size, size_t alignment, void *wish,
                                unsigned long long flags)
{
    FALLIBLE_CALL();
    DEMAND(size % GRANULE == 0 && alignment == 0 && !wish && flags == 0);
    *base = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    standin.live++;
    return hipSuccess;
}

hipError_t hipMemAddressFree(void *base, size_t size)
{
    CALL();
    for (const struct allocation *mapped = allocations; mapped; mapped = mapped->next)
        DEMAND(mapped->region.address - (uintptr_t)base >= size);
    DEMAND(munmap(base, size) == 0);
    standin.live--;
    return hipSuccess;
}

hipError_t hipMemMap(void *address, size_t size, size_t offset,
                     hipMemGenericAllocationHandle_t handle, unsigned long long flags)
{
    FALLIBLE_CALL();
    struct pages *pages = (struct pages *)handle;
    DEMAND(offset == 0 && flags == 0 && lseek(pages->fd, 0, SEEK_END) == (off_t)size);
    DEMAND(!allocation_at(address));
    struct allocation *allocation = allocation_place(
        SEGMENT, address, mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, pages->fd, 0), size);
    allocation->is_coarse = true;
    allocation->pages = pages;
    pages->references++;
    return hipSuccess;
}

/* Older runtimes unmap only the first segment of several. Kernels that use it would fault. */
hipError_t hipMemUnmap(void *address, size_t size)
{
    CALL();
    struct allocation *allocation = allocation_from(address);
    DEMAND(allocation->kind == SEGMENT && allocation->region.size == size);
    release(allocation->pages);
    allocation_destroy(allocation);
    return hipSuccess;
}

/* It takes only whole segments. */
hipError_t hipMemSetAccess(void *base, size_t size, const hipMemAccessDesc *rights, size_t count)
{
    FALLIBLE_CALL();
    DEMAND(count == 1 && rights->location.type == hipMemLocationTypeDevice &&
           rights->flags == hipMemAccessFlagsProtReadWrite);
    for (size_t done = 0; done != size;) {
        struct allocation *allocation = allocation_from((char *)base + done);
        if (!region_find(allocation->region.address))
            region_add(&allocation->region);
        allocation->rights[rights->location.id] = true;
        allocation->region.is_open_to_peers |= rights->location.id != allocation->device;
        done += allocation->region.size;
    }
    return hipSuccess;
}

hipError_t hipMemGetAccess(unsigned long long *rights, const hipMemLocation *location,
                           void *address)
{
    CALL();
    const struct allocation *allocation = allocation_at(address);
    DEMAND(location->type == hipMemLocationTypeDevice && standin.version >= ROCM(6, 1));
    if (allocation && allocation->kind == POOLED && standin.version >= ROCM(7, 0))
        return *rights = hipMemAccessFlagsProtReadWrite, hipSuccess;
    if (!allocation || allocation->kind != SEGMENT)
        return fail(hipErrorInvalidValue);
    *rights = allocation->rights[location->id] ? hipMemAccessFlagsProtReadWrite : 0;
    return hipSuccess;
}
