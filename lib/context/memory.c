/* The built-in allocators. A driver's free waits for every running kernel, so ours only moves the
 * allocation to a list, and a trim or the context's end returns it. */
#include "context/memory.h"

#include <stdlib.h>

#include "context/import.h"

struct allocation {
    struct extent extent;
    gpusync_memory_kind kind;
    struct allocation *next_freed;
};

static gpusync_status check_kind(gpusync_memory_kind kind)
{
    return (size_t)kind < MEMORY_KINDS
               ? GPUSYNC_OK
               : FAIL(GPUSYNC_MISUSE, "there is no memory kind %d", (int)kind);
}

/* With the context's lock. */
static void add_freed(gpusync_context *context, struct allocation *allocation)
{
    allocation->next_freed = context->freed;
    context->freed = allocation;
}

gpusync_status gpusync_memory_alloc(gpusync_context *context, gpusync_memory_kind kind, size_t size,
                                    void **memory)
{
    static const char *const names[] = {"device",  "fine-grained", "uncached",
                                        "managed", "pinned",       "host"};
    REQUIRE(context);
    REQUIRE(memory);
    TRY(gpusync_priv_check_owner(context));
    TRY(check_kind(kind));
    if (size == 0 || size > PTRDIFF_MAX)
        return FAIL(GPUSYNC_MISUSE, "cannot allocate %zu bytes", size);
    struct allocation *allocation = malloc(sizeof *allocation);
    if (!allocation)
        return OUT_OF_MEMORY();
    *allocation = (struct allocation){.extent.size = size, .kind = kind};
    void **base = &allocation->extent.base;

    const struct device *device = &context->device;
    const gpusync_status status =
        kind == GPUSYNC_MEMORY_HOST
            ? gpusync_cpu_backend.alloc(device, kind, size, base)
            : ON_DEVICE(context, device->backend->alloc(device, kind, size, base));
    if (status) {
        free(allocation);
        return FAIL(status, "cannot allocate %zu bytes of %s memory: %s", size, names[kind],
                    gpusync_error_message());
    }
    pthread_mutex_lock(&context->lock);
    const bool added = extents_add(&context->allocations, &allocation->extent);
    if (added)
        *memory = *base;
    else
        add_freed(context, allocation);
    pthread_mutex_unlock(&context->lock);
    return added ? GPUSYNC_OK : OUT_OF_MEMORY();
}

gpusync_status gpusync_memory_free(gpusync_context *context, void *memory)
{
    REQUIRE(context);
    if (!memory || is_inherited(context))
        return GPUSYNC_OK;
    pthread_mutex_lock(&context->lock);
    struct allocation *allocation = extents_find(&context->allocations, memory);
    const bool is_live = allocation && allocation->extent.base == memory;
    if (is_live) {
        extents_remove(&context->allocations, &allocation->extent);
        add_freed(context, allocation);
    }
    pthread_mutex_unlock(&context->lock);
    return is_live ? GPUSYNC_OK
                   : FAIL(GPUSYNC_MISUSE, "%p is not a live allocation of this context", memory);
}

static gpusync_status release_one(const struct backend *backend,
                                  const struct allocation *allocation)
{
    (allocation->kind == GPUSYNC_MEMORY_HOST ? &gpusync_cpu_backend : backend)
        ->free(allocation->kind, allocation->extent.base, allocation->extent.size);
    return GPUSYNC_OK;
}

gpusync_status gpusync_memory_release(gpusync_context *context, enum which_memory which)
{
    /* The driver may block, so other threads must not be kept waiting for the lock meanwhile. */
    pthread_mutex_lock(&context->lock);
    for (struct allocation *live;
         which == ALL_MEMORY && (live = extents_any(&context->allocations));) {
        extents_remove(&context->allocations, &live->extent);
        add_freed(context, live);
    }
    struct allocation *freed = context->freed;
    context->freed = NULL;
    pthread_mutex_unlock(&context->lock);

    gpusync_status status = gpusync_import_close_unused(context);
    while (freed) {
        struct allocation *next = freed->next_freed;
        const gpusync_status entered =
            ON_DEVICE(context, release_one(context->device.backend, freed));
        status = status ? status : entered;
        free(freed);
        freed = next;
    }
    return status;
}

bool gpusync_memory_reachable(gpusync_context *context, const void *memory)
{
    return ON_DEVICE(context, context->device.backend->can_reach(&context->device, memory)
                                  ? GPUSYNC_OK
                                  : GPUSYNC_MISUSE) == GPUSYNC_OK;
}

static gpusync_memory_kind kind_of(gpusync_context *context, const void *memory)
{
    pthread_mutex_lock(&context->lock);
    const struct allocation *allocation = extents_find(&context->allocations, memory);
    const gpusync_memory_kind kind = allocation ? allocation->kind : UNKNOWN_KIND;
    pthread_mutex_unlock(&context->lock);
    return kind;
}

gpusync_status gpusync_memory_inspect(gpusync_context *context, const void *memory,
                                      struct shortcomings *found)
{
    const struct device *device = &context->device;
    *found = (struct shortcomings){0};
    if (!device->backend->inspect)
        return GPUSYNC_OK;
    const gpusync_memory_kind kind = kind_of(context, memory);
    return ON_DEVICE(context,
                     (*found = device->backend->inspect(device, memory, kind), GPUSYNC_OK));
}

static gpusync_status copy_and_wait(const gpusync_context *context, void *to, const void *from,
                                    size_t size)
{
    const struct device *device = &context->device;
    TRY(device->backend->copy(to, from, size, context->copy_stream));
    return device->backend->stream_wait(device, context->copy_stream);
}

gpusync_status gpusync_memory_copy(gpusync_context *context, void *to, const void *from,
                                   size_t size)
{
    REQUIRE(context);
    if (size == 0)
        return GPUSYNC_OK;
    REQUIRE(to);
    REQUIRE(from);
    return ON_DEVICE(context, copy_and_wait(context, to, from, size));
}

/* By copying: a driver's memset can be a kernel, which would queue behind a full GPU. */
gpusync_status gpusync_memory_zero(gpusync_context *context, void *memory, size_t size)
{
    const size_t most = (size_t)1 << 20;
    REQUIRE(context);
    if (size == 0)
        return GPUSYNC_OK;
    REQUIRE(memory);
    void *zeros = calloc(1, size < most ? size : most);
    gpusync_status status = zeros ? GPUSYNC_OK : OUT_OF_MEMORY();
    for (size_t done = 0; done < size && !status; done += most)
        status = gpusync_memory_copy(context, (char *)memory + done, zeros,
                                     size - done < most ? size - done : most);
    free(zeros);
    return status;
}

gpusync_status gpusync_memory_queue_copy(gpusync_context *context, void *to, const void *from,
                                         size_t size, void *stream)
{
    const struct device *device = &context->device;
    return ON_DEVICE(context, device->backend->queue_copy(device, to, from, size, stream));
}

static void *builtin_alloc(void *user, size_t size, size_t align)
{
    const struct builtin *builtin = user;
    void *memory = NULL;
    if (align > GPUSYNC_STATE_ALIGN)
        gpusync_priv_set_error("built-in allocators align to %d bytes, not %zu",
                               GPUSYNC_STATE_ALIGN, align);
    else
        gpusync_memory_alloc(builtin->context, builtin->kind, size, &memory);
    return memory;
}

static void builtin_free(void *user, void *memory, size_t size)
{
    (void)size;
    gpusync_memory_free(((const struct builtin *)user)->context, memory);
}

gpusync_status gpusync_allocator_init(gpusync_context *context, gpusync_memory_kind kind,
                                      gpusync_allocator *allocator)
{
    REQUIRE(context);
    REQUIRE(allocator);
    TRY(check_kind(kind));
    *allocator = (gpusync_allocator){builtin_alloc, builtin_free, &context->builtins[kind]};
    return GPUSYNC_OK;
}

gpusync_status gpusync_allocator_call(const gpusync_allocator *allocator, size_t size,
                                      void **memory)
{
    if (!allocator->alloc || !allocator->free)
        return FAIL(GPUSYNC_MISUSE, "an allocator needs both alloc and free");
    if (allocator->alloc == builtin_alloc) { /* the callback would lose the status */
        const struct builtin *builtin = allocator->user;
        return gpusync_memory_alloc(builtin->context, builtin->kind, size, memory);
    }
    void *given = allocator->alloc(allocator->user, size, GPUSYNC_STATE_ALIGN);
    if (!given)
        return FAIL(GPUSYNC_NO_MEMORY, "the caller's allocator refused %zu bytes", size);
    if ((uintptr_t)given % GPUSYNC_STATE_ALIGN != 0) {
        gpusync_priv_set_error("the caller's allocator gave %p, which is not aligned to %d bytes",
                               given, GPUSYNC_STATE_ALIGN);
        allocator->free(allocator->user, given, size);
        return GPUSYNC_MISUSE;
    }
    *memory = given;
    return GPUSYNC_OK;
}

gpusync_status gpusync_context_trim(gpusync_context *context)
{
    REQUIRE(context);
    TRY(gpusync_priv_check_owner(context));
    return gpusync_memory_release(context, FREED_MEMORY);
}
