/* The HIP back end's segments: memory from hipMemCreate(). */
#include "backend/hip_memory.h"
#include "backend/hip_runtime.h"

/* The calls are older, but cannot share a segment before this version. */
#define FIRST_WITH_SEGMENTS VERSION(6, 1)
/* Before this one, an import takes the address of a descriptor, and not its value. */
#define FIRST_TO_TAKE_A_DESCRIPTOR VERSION(7, 1)
/* Before this one, a retain may count nothing, and its release would free the caller's memory. */
#define FIRST_TO_RETAIN VERSION(7, 3)

#define PAGE_BYTES 4096U

/* This asks about any pointer. A retain would crash on one that is not a segment's. */
bool gpusync_hip_is_in_segment(const struct device *device, const void *memory,
                               unsigned long long *rights)
{
    const hipMemLocation self = {hipMemLocationTypeDevice, device->info.device};
    return gpusync_hip.version >= FIRST_WITH_SEGMENTS &&
           !HIP_FAILS(hipMemGetAccess, rights, &self, (void *)memory);
}

/* ROCm 7's pools map their memory in the same way, and a retain crashes on that too. No query tells
 * them apart, but their blocks start at any multiple of 256 bytes. */
static bool find(const struct device *device, const void *address, struct extent *found)
{
    unsigned long long rights = 0;
    return gpusync_hip_is_in_segment(device, address, &rights) &&
           !HIP_FAILS(hipMemGetAddressRange, &found->base, &found->size, (void *)address) &&
           ((uintptr_t)found->base | found->size) % PAGE_BYTES == 0;
}

static gpusync_status export(void *base, struct segment *segment)
{
    hipMemGenericAllocationHandle_t pages = NULL;
    TRY(HIP(hipMemRetainAllocationHandle, &pages, base));
    const gpusync_status status = HIP(hipMemExportToShareableHandle, &segment->fd, pages,
                                      hipMemHandleTypePosixFileDescriptor, 0);
    if (gpusync_hip.version >= FIRST_TO_RETAIN)
        HIP_FAILS(hipMemRelease, pages);
    return status;
}

static gpusync_status reserve(size_t size, void **base)
{
    if (gpusync_hip.version < FIRST_WITH_SEGMENTS)
        return FAIL(GPUSYNC_UNSUPPORTED, "memory from hipMemCreate needs ROCm 6.1");
    return HIP(hipMemAddressReserve, base, size, 0, NULL, 0);
}

static gpusync_status map(void *address, const struct segment *segment)
{
    hipMemGenericAllocationHandle_t pages = NULL;
    int fd = segment->fd;
    TRY(HIP(hipMemImportFromShareableHandle, &pages,
            gpusync_hip.version >= FIRST_TO_TAKE_A_DESCRIPTOR ? (void *)(intptr_t)fd : &fd,
            hipMemHandleTypePosixFileDescriptor));
    const gpusync_status status = HIP(hipMemMap, address, segment->size, 0, pages, 0);
    HIP_FAILS(hipMemRelease, pages); /* the mapping keeps them */
    return status;
}

static gpusync_status grant(const struct device *device, void *base, size_t size)
{
    const hipMemAccessDesc rights = {{hipMemLocationTypeDevice, device->info.device},
                                     hipMemAccessFlagsProtReadWrite};
    return HIP(hipMemSetAccess, base, size, &rights, 1);
}

static void unmap(void *address, size_t size)
{
    HIP_FAILS(hipMemUnmap, address, size);
}

static void unreserve(void *base, size_t size)
{
    HIP_FAILS(hipMemAddressFree, base, size);
}

const struct segment_calls gpusync_hip_segments = {find,  export, reserve,  map,
                                                   grant, unmap,  unreserve};
