/* Allocating memory, asking about it, and copying it. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "allocation.h"
#include "interpreter/numbers.h"

#define DEVICE_MEMORY ((size_t)8 << 30)
#define MOST_POISONED ((size_t)16 << 20)
#define MALLOC_UNCACHED 3U

struct allocation *allocations;

static void *map(size_t size, int protection)
{
    void *memory = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    DEMAND(memory != MAP_FAILED);
    return memory;
}

struct allocation *allocation_place(enum kind kind, void *address, void *bytes, size_t size)
{
    static uint32_t count;
    demand_entered(current_device);
    const bool is_on_host = kind == MANAGED || kind == PINNED || kind == REGISTERED;
    struct allocation *allocation = allocate_filled(sizeof *allocation, 0);
    *allocation = (struct allocation){
        .region = {(uintptr_t)address, size, bytes, is_on_host ? THE_HOST : current_device, false},
        .next = allocations,
        .kind = kind,
        .device = current_device,
        .id = ++count,
        .exported_fd = -1};
    standin.live++;
    return allocations = allocation;
}

struct allocation *allocation_create(enum kind kind, void *bytes, size_t size)
{
    void *address = kind == MANAGED || kind == PINNED ? bytes : map(size, PROT_NONE);
    struct allocation *allocation = allocation_place(kind, address, bytes, size);
    region_add(&allocation->region);
    return allocation;
}

void allocation_destroy(struct allocation *allocation)
{
    struct region *region = &allocation->region;
    demand_entered(allocation->device);
    if (allocation->kind != IMPORTED && allocation->kind != SEGMENT)
        scheduler_await_device(allocation->device);
    struct allocation **link = &allocations;
    while (*link != allocation)
        link = &(*link)->next;
    *link = allocation->next;
    region_remove(region);
    if (region->address != (uintptr_t)region->bytes && allocation->kind != SEGMENT)
        munmap((void *)region->address, region->size);
    if (allocation->kind != REGISTERED)
        munmap(region->bytes, region->size);
    if (allocation->exported_fd >= 0)
        close(allocation->exported_fd);
    free(allocation);
    standin.live--;
}

struct allocation *allocation_at(const void *address)
{
    struct allocation *allocation = allocations;
    while (allocation && (uintptr_t)address - allocation->region.address >= allocation->region.size)
        allocation = allocation->next;
    return allocation;
}

struct allocation *allocation_from(const void *address)
{
    struct allocation *allocation = allocation_at(address);
    DEMAND(allocation && allocation->region.address == (uintptr_t)address);
    return allocation;
}

static hipError_t allocate(enum kind kind, bool is_coarse, size_t size, void **memory)
{
    if (size > DEVICE_MEMORY)
        return fail(hipErrorOutOfMemory);
    void *bytes = memset(map(size, PROT_READ | PROT_WRITE), POISON, smaller(size, MOST_POISONED));
    struct allocation *allocation = allocation_create(kind, bytes, size);
    allocation->is_coarse = is_coarse;
    *memory = (void *)allocation->region.address;
    return hipSuccess;
}

hipError_t hipMalloc(void **memory, size_t size)
{
    FALLIBLE_CALL();
    return allocate(DEVICE, true, size, memory);
}

hipError_t hipExtMallocWithFlags(void **memory, size_t size, unsigned flags)
{
    FALLIBLE_CALL();
    DEMAND(flags == hipDeviceMallocFinegrained ||
           (flags == MALLOC_UNCACHED && standin.version >= ROCM(6, 0)));
    return allocate(DEVICE, false, size, memory);
}

hipError_t hipMallocManaged(void **memory, size_t size, unsigned flags)
{
    FALLIBLE_CALL();
    DEMAND(flags == hipMemAttachGlobal && !standin.lacks_managed_memory);
    return allocate(MANAGED, false, size, memory);
}

hipError_t hipHostMalloc(void **memory, size_t size, unsigned flags)
{
    FALLIBLE_CALL();
    DEMAND(!standin.is_strict ||
           ((flags & hipHostMallocCoherent) && (flags & hipHostMallocMapped)));
    return allocate(PINNED, flags & hipHostMallocNonCoherent, size, memory);
}

hipError_t hipFree(void *memory)
{
    CALL();
    struct allocation *allocation = allocation_from(memory);
    DEMAND(allocation->kind == DEVICE || allocation->kind == MANAGED);
    allocation_destroy(allocation);
    return hipSuccess;
}

/* The pool keeps one block, and gives it out again whether or not its stream is done with it. */
static struct allocation *cached;

hipError_t hipMallocAsync(void **memory, size_t size, hipStream_t stream)
{
    CALL();
    (void)stream;
    if (!cached || cached->region.size < size)
        return allocate(POOLED, true, size, memory);
    *memory = (void *)cached->region.address;
    cached = NULL;
    return hipSuccess;
}

hipError_t hipFreeAsync(void *memory, hipStream_t stream)
{
    CALL();
    (void)stream;
    cached = allocation_from(memory);
    DEMAND(cached->kind == POOLED);
    return hipSuccess;
}

hipError_t hipHostFree(void *memory)
{
    CALL();
    struct allocation *allocation = allocation_from(memory);
    DEMAND(allocation->kind == PINNED);
    allocation_destroy(allocation);
    return hipSuccess;
}

static struct allocation *registered(const void *memory)
{
    struct allocation *allocation = allocations;
    while (allocation && !(allocation->kind == REGISTERED && allocation->region.bytes == memory))
        allocation = allocation->next;
    DEMAND(allocation);
    return allocation;
}

hipError_t hipHostRegister(void *memory, size_t size, unsigned flags)
{
    FALLIBLE_CALL();
    DEMAND((flags & hipHostRegisterMapped) && !(flags & hipExtHostRegisterCoarseGrained));
    allocation_create(REGISTERED, memory, size);
    return hipSuccess;
}

hipError_t hipHostGetDevicePointer(void **address, void *memory, unsigned flags)
{
    FALLIBLE_CALL();
    DEMAND(flags == 0);
    *address = (void *)registered(memory)->region.address;
    return hipSuccess;
}

hipError_t hipHostUnregister(void *memory)
{
    CALL();
    allocation_destroy(registered(memory));
    return hipSuccess;
}

hipError_t hipPointerGetAttribute(void *value, hipPointer_attribute which, hipDeviceptr_t memory)
{
    FALLIBLE_CALL();
    const struct region *region = region_find((uintptr_t)memory);
    const struct allocation *allocation = allocation_at(memory);
    /* ROCm 6 put "unregistered" before the host and the device. */
    const uint32_t host_type = standin.version >= ROCM(6, 0);
    if (region && which == HIP_POINTER_ATTRIBUTE_DEVICE_POINTER)
        *(void **)value = memory;
    else if (region && which == HIP_POINTER_ATTRIBUTE_MEMORY_TYPE)
        *(uint32_t *)value = host_type + (region->home != THE_HOST);
    else if (allocation && which == HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
        *(int *)value = allocation->device;
    else if (allocation && which == HIP_POINTER_ATTRIBUTE_BUFFER_ID && !standin.lacks_buffer_ids)
        *(uint32_t *)value = allocation->id;
    else
        return fail(hipErrorInvalidValue);
    return hipSuccess;
}

hipError_t hipMemRangeGetAttribute(void *value, size_t size, hipMemRangeAttribute which,
                                   const void *memory, size_t length)
{
    FALLIBLE_CALL();
    DEMAND(which == hipMemRangeAttributeCoherencyMode && size == sizeof(uint32_t) && length > 0);
    const struct allocation *allocation = allocation_at(memory);
    if (!allocation)
        return fail(hipErrorInvalidValue);
    *(uint32_t *)value = allocation->is_coarse ? hipMemRangeCoherencyModeCoarseGrain
                                               : hipMemRangeCoherencyModeFineGrain;
    return hipSuccess;
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t *base, size_t *size, hipDeviceptr_t memory)
{
    FALLIBLE_CALL();
    const struct allocation *allocation = allocation_at(memory);
    if (!allocation)
        return fail(hipErrorNotFound);
    *base = (void *)allocation->region.address;
    *size = allocation->region.size;
    return hipSuccess;
}

static void *bytes_at(const void *address, size_t size)
{
    const struct region *region = region_find((uintptr_t)address);
    DEMAND(!region || (uintptr_t)address + size <= region->address + region->size);
    return region ? region->bytes + ((uintptr_t)address - region->address) : (void *)address;
}

/* A copy takes its turn in the hardware queue, as small ones do, which are kernels. */
hipError_t hipMemcpyAsync(void *to, const void *from, size_t size, hipMemcpyKind kind,
                          hipStream_t stream)
{
    FALLIBLE_CALL();
    DEMAND(!standin.is_strict || (kind == hipMemcpyDefault && stream));
    stream_submit(
        stream,
        &(struct launch){.to = bytes_at(to, size), .from = bytes_at(from, size), .size = size});
    const bool is_pageable = !region_find((uintptr_t)to) || !region_find((uintptr_t)from);
    if (is_pageable)
        stream_await(stream);
    return hipSuccess;
}

hipError_t hipMemsetAsync(void *to, int byte, size_t size, hipStream_t stream)
{
    FALLIBLE_CALL();
    DEMAND(byte == 0 && region_find((uintptr_t)to));
    stream_submit(stream, &(struct launch){.to = bytes_at(to, size), .size = size});
    return hipSuccess;
}
