#include "allocators.h"

#include "vendor_graph.h"

#define VENDOR(name, ...) \
    ck_assert_int_eq(vendor_invoke_on_device(context, name, (uintptr_t[6]){__VA_ARGS__}), 0)

/* CUDA's and HIP's structs and constants agree. */
#define ON_A_DEVICE 1
#define PINNED 1
#define AS_DESCRIPTOR 1
#define READ_AND_WRITE 3

static bool is_cuda(void)
{
    return gpusync_context_device(context)->backend == GPUSYNC_BACKEND_CUDA;
}

void *pool_alloc(void *stream, size_t size)
{
    void *memory = NULL;
    VENDOR(is_cuda() ? "MemAllocAsync" : "MallocAsync", (uintptr_t)&memory, size,
           (uintptr_t)stream);
    return memory;
}

void pool_free(void *stream, void *memory)
{
    VENDOR(is_cuda() ? "MemFreeAsync" : "FreeAsync", (uintptr_t)memory, (uintptr_t)stream);
}

static size_t size_of(size_t segment)
{
    return (1 + segment % 2) * GRANULE;
}

void map_run(struct run *run)
{
    const int32_t device = gpusync_context_device(context)->device;
    _Alignas(void *) const int32_t properties[8] = {PINNED, run->is_private ? 0 : AS_DESCRIPTOR,
                                                    ON_A_DEVICE, device};
    VENDOR("MemAddressReserve", (uintptr_t)&run->base, (2 * run->count + 1) * GRANULE);
    run->size = 0;
    for (size_t i = 0; i < run->count; run->size += size_of(i++)) {
        uintptr_t pages = 0;
        VENDOR("MemCreate", (uintptr_t)&pages, size_of(i), (uintptr_t)properties);
        VENDOR("MemMap", (uintptr_t)run->base + run->size, size_of(i), 0, pages);
        VENDOR("MemRelease", pages);
    }
    grant_run(run, device);
}

void grant_run(const struct run *run, int32_t device)
{
    const int32_t rights[] = {ON_A_DEVICE, device, READ_AND_WRITE};
    VENDOR("MemSetAccess", (uintptr_t)run->base, run->size, (uintptr_t)rights, 1);
}

void unmap_run(const struct run *run)
{
    for (size_t i = 0, done = 0; i < run->count; done += size_of(i++))
        VENDOR("MemUnmap", (uintptr_t)run->base + done, size_of(i));
    VENDOR("MemAddressFree", (uintptr_t)run->base, (2 * run->count + 1) * GRANULE);
}
