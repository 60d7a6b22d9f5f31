/* Proxies: arrays of objects that the host fills and resets without touching them. */
#include "context/proxy.h"

#include <stdlib.h>
#include <string.h>

#include "context/memory.h"

struct gpusync_proxy {
    gpusync_context *context;
    gpusync_allocator allocator; /* zero if the memory is borrowed */
    char *memory;
    size_t size;
    size_t count;
    void *initial;
    void *pinned; /* a copy of that, once a stream has needed one */
};

gpusync_status gpusync_proxy_borrow(gpusync_context *context, void *memory, size_t size,
                                    size_t count, gpusync_proxy **proxy)
{
    *proxy = malloc(sizeof **proxy);
    if (!*proxy)
        return OUT_OF_MEMORY();
    **proxy = (gpusync_proxy){.context = context, .memory = memory, .size = size, .count = count};
    gpusync_context_add_child(context, CHILD_PROXY);
    return GPUSYNC_OK;
}

static gpusync_status equip(gpusync_proxy *proxy, const gpusync_allocator *allocator,
                            const void *initial)
{
    if (initial) {
        proxy->initial = malloc(proxy->size);
        if (!proxy->initial)
            return OUT_OF_MEMORY();
        memcpy(proxy->initial, initial, proxy->size);
    }
    if (allocator)
        proxy->allocator = *allocator;
    else
        TRY(gpusync_allocator_init(proxy->context, GPUSYNC_MEMORY_DEVICE, &proxy->allocator));
    return gpusync_allocator_call(&proxy->allocator, proxy->size * proxy->count,
                                  (void **)&proxy->memory);
}

static void drop(gpusync_proxy *proxy)
{
    if (proxy->allocator.free && proxy->memory)
        proxy->allocator.free(proxy->allocator.user, proxy->memory, proxy->size * proxy->count);
    gpusync_memory_free(proxy->context, proxy->pinned);
    gpusync_context_remove_child(proxy->context, CHILD_PROXY);
    free(proxy->initial);
    free(proxy);
}

gpusync_status gpusync_proxy_make(gpusync_context *context, const gpusync_allocator *allocator,
                                  size_t size, size_t count, const void *initial, struct when when,
                                  gpusync_proxy **proxy)
{
    REQUIRE(context);
    REQUIRE(proxy);
    TRY(gpusync_priv_check_owner(context));
    if (size == 0 || count == 0 || count > PTRDIFF_MAX / size)
        return FAIL(GPUSYNC_MISUSE, "cannot make %zu objects of %zu bytes", count, size);
    gpusync_proxy *created = NULL;
    TRY(gpusync_proxy_borrow(context, NULL, size, count, &created));
    gpusync_status status = equip(created, allocator, initial);
    if (!status)
        status = reset_proxy(created, when);
    if (status)
        drop(created);
    else
        *proxy = created;
    return status;
}

gpusync_status gpusync_proxy_create(gpusync_context *context, const gpusync_allocator *allocator,
                                    size_t size, size_t count, const void *initial,
                                    gpusync_proxy **proxy)
{
    return gpusync_proxy_make(context, allocator, size, count, initial, AT_ONCE, proxy);
}

gpusync_status gpusync_proxy_create_on_stream(gpusync_context *context,
                                              const gpusync_allocator *allocator, size_t size,
                                              size_t count, const void *initial, void *stream,
                                              gpusync_proxy **proxy)
{
    return gpusync_proxy_make(context, allocator, size, count, initial, ON_STREAM(stream), proxy);
}

void *gpusync_proxy_address(const gpusync_proxy *proxy, size_t index)
{
    return proxy && index < proxy->count ? proxy->memory + index * proxy->size : NULL;
}

gpusync_status gpusync_proxy_reset(gpusync_proxy *proxy)
{
    REQUIRE(proxy);
    if (!proxy->initial)
        return gpusync_memory_zero(proxy->context, proxy->memory, proxy->size * proxy->count);

    /* Many objects go in each copy, and all from the host, so that no kernel is involved. */
    const size_t batch = 1 + 65536 / proxy->size;
    char *staged = malloc(batch * proxy->size);
    if (!staged)
        return OUT_OF_MEMORY();
    for (size_t i = 0; i < batch; i++)
        memcpy(staged + i * proxy->size, proxy->initial, proxy->size);
    gpusync_status status = GPUSYNC_OK;
    for (size_t i = 0; i < proxy->count && !status; i += batch)
        status = gpusync_memory_copy(proxy->context, gpusync_proxy_address(proxy, i), staged,
                                     (proxy->count - i < batch ? proxy->count - i : batch) *
                                         proxy->size);
    free(staged);
    return status;
}

gpusync_status gpusync_proxy_reset_on_stream(gpusync_proxy *proxy, void *stream)
{
    REQUIRE(proxy);
    gpusync_context *context = proxy->context;
    const size_t all = proxy->size * proxy->count;
    TRY(gpusync_priv_check_owner(context));
    if (!gpusync_memory_reachable(context, proxy->memory))
        return FAIL(GPUSYNC_MISUSE, "a stream cannot reach the memory at %p",
                    (void *)proxy->memory);
    if (!proxy->initial)
        return gpusync_memory_queue_copy(context, proxy->memory, NULL, all, stream);

    /* A copy from plain host memory could wait for the stream. */
    if (!proxy->pinned) {
        TRY(gpusync_memory_alloc(context, GPUSYNC_MEMORY_PINNED, proxy->size, &proxy->pinned));
        memcpy(proxy->pinned, proxy->initial, proxy->size);
    }
    TRY(gpusync_memory_queue_copy(context, proxy->memory, proxy->pinned, proxy->size, stream));
    for (size_t done = proxy->size; done < all; done *= 2)
        TRY(gpusync_memory_queue_copy(context, proxy->memory + done, proxy->memory,
                                      done < all - done ? done : all - done, stream));
    return GPUSYNC_OK;
}

void gpusync_proxy_destroy(gpusync_proxy *proxy)
{
    if (proxy && !is_inherited(proxy->context))
        drop(proxy);
}
