/* Closing a mapping can wait for running kernels, so one that no window uses lasts until a trim.
 * Only if it is in the way of its successor is it closed at once:
 *
 *   - The two have the same handle, for which a runtime would give the old mapping again.
 *   - The two overlap in their process, and the runtime has refused to open the new one. */
#include "context/import.h"

#include <stdlib.h>
#include <string.h>

#define STILL_OPEN                                                                           \
    "its buffer replaces one that a window of this process still has open, and the runtime " \
    "cannot "                                                                                \
    "map both; destroy that window first"

/* Per process, as the runtimes' own lists are. */
static struct import *imports;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t closed = PTHREAD_COND_INITIALIZER;

/* The mappings are its parent's, and a thread that it lacks may have held the lock. */
static void start_child_afresh(void)
{
    imports = NULL;
    pthread_mutex_init(&lock, NULL);
    pthread_cond_init(&closed, NULL);
}

static void prepare_for_forks(void)
{
    pthread_atfork(NULL, NULL, start_child_afresh);
}

static void lock_imports(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_for_forks);
    pthread_mutex_lock(&lock);
}

static gpusync_status describe(const struct device *device, struct extent memory,
                               struct exported *exported, uint64_t *segments)
{
    const struct segment_calls *calls = device->backend->segments;
    struct extent found;
    *segments = 0;
    if (!calls || !calls->find(device, memory.base, &found))
        return device->backend->share(memory.base, exported);
    *exported = (struct exported){.base = (uintptr_t)found.base, .id = IN_SEGMENTS};
    do {
        exported->size += found.size;
        ++*segments;
    } while (exported->base + exported->size < (uintptr_t)memory.base + memory.size &&
             calls->find(device, (void *)(exported->base + exported->size), &found));
    return GPUSYNC_OK;
}

gpusync_status gpusync_import_offer(gpusync_context *context, struct extent memory,
                                    struct origin *origin, uint64_t *segments)
{
    TRY(ON_DEVICE(context, describe(&context->device, memory, &origin->allocation, segments)));
    origin->process = context->process;
    origin->offer = origin->allocation.id && !*segments ? 0 : gpusync_priv_draw_identity();
    return GPUSYNC_OK;
}

static gpusync_status export(const struct device *device, void *base, struct segment *segment)
{
    struct extent found;
    if (!device->backend->segments->find(device, base, &found) || found.base != base)
        return FAIL(GPUSYNC_MISUSE, "the segment at %p has been unmapped", base);
    *segment = (struct segment){.size = found.size, .fd = -1};
    return device->backend->segments->export(base, segment);
}

gpusync_status gpusync_import_export(gpusync_context *context, void *base, struct segment *segment)
{
    return ON_DEVICE(context, export(&context->device, base, segment));
}

bool gpusync_origin_is(const struct origin *a, const struct origin *b)
{
    return a->process == b->process && a->allocation.id == b->allocation.id &&
           a->allocation.base == b->allocation.base && a->offer == b->offer;
}

/* Chooses mappings, for a trim of @p context or for an @p origin that it is about to open. */
typedef bool choice(const struct import *import, const gpusync_context *context,
                    const struct origin *origin);

static bool is_contexts_own(const struct import *import, const gpusync_context *context,
                            const struct origin *origin)
{
    (void)origin;
    return import->context == context;
}

static bool has_its_handle(const struct import *import, const gpusync_context *context,
                           const struct origin *origin)
{
    const struct ipc_handle *handle = &origin->allocation.handle;
    (void)context;
    return !is_in_segments(origin) &&
           memcmp(&import->origin.allocation.handle, handle, sizeof *handle) == 0 &&
           (import->is_closing || !gpusync_origin_is(&import->origin, origin));
}

static bool was_in_its_place(const struct import *import, const gpusync_context *context,
                             const struct origin *origin)
{
    const struct exported *old = &import->origin.allocation;
    const struct exported *new = &origin->allocation;
    (void)context;
    return import->origin.process == origin->process &&
           !gpusync_origin_is(&import->origin, origin) &&
           old->base < new->base + new->size &&new->base < old->base + old->size;
}

static gpusync_status unmap(const struct import *import)
{
    const struct backend *backend = import->context->device.backend;
    char *next = import->base;
    if (!is_in_segments(&import->origin)) {
        backend->close_shared(import->base, import->origin.allocation.size);
        return GPUSYNC_OK;
    }
    backend->wait(&import->context->device);
    for (size_t i = 0; i < import->segments; next += import->sizes[i++])
        backend->segments->unmap(next, import->sizes[i]);
    backend->segments->unreserve(import->base, import->origin.allocation.size);
    return GPUSYNC_OK;
}

/* It lets go of the lock meanwhile. The mapping stays listed, so that nobody opens it anew. */
static gpusync_status close_one(struct import *import)
{
    import->is_closing = true;
    pthread_mutex_unlock(&lock);
    const gpusync_status status = ON_DEVICE(import->context, unmap(import));
    lock_imports();
    import->is_closing = false;
    pthread_cond_broadcast(&closed);
    return status;
}

static void forget(struct import *import)
{
    struct import **link = &imports;
    while (*link != import)
        link = &(*link)->next;
    *link = import->next;
    free(import->sizes);
    free(import);
}

/* When it returns OK, with the lock held as before, every chosen mapping that is left is in use. */
static gpusync_status close_unused(choice *is_chosen, const gpusync_context *context,
                                   const struct origin *origin)
{
    for (;;) {
        struct import *import = imports;
        while (import && (import->users || !is_chosen(import, context, origin)))
            import = import->next;
        if (!import)
            return GPUSYNC_OK;
        if (import->is_closing) {
            pthread_cond_wait(&closed, &lock);
            continue;
        }
        TRY(close_one(import));
        forget(import);
    }
}

gpusync_status gpusync_import_close_unused(gpusync_context *context)
{
    if (context->device.backend->drain)
        context->device.backend->drain(&context->device);
    lock_imports();
    const gpusync_status status = close_unused(is_contexts_own, context, NULL);
    pthread_mutex_unlock(&lock);
    return status;
}

void gpusync_import_forget_all(gpusync_context *context)
{
    lock_imports();
    for (struct import *import = imports; import;) {
        struct import *next = import->next;
        if (import->context != context) {
            import = next;
        } else if (import->is_closing) {
            pthread_cond_wait(&closed, &lock);
            import = imports;
        } else {
            forget(import);
            import = next;
        }
    }
    pthread_mutex_unlock(&lock);
}

/* Whether the runtime has answered with the mapping of what is known to be another allocation. */
static bool is_revived(const struct import *new)
{
    const struct import *old = new->next;
    while (old && !(old->base == new->base && !old->is_closing &&
                    old->origin.allocation.id &&new->origin.allocation.id &&
                    !gpusync_origin_is(&old->origin, &new->origin)))
        old = old->next;
    return old;
}

static gpusync_status map(gpusync_context *context, const struct origin *origin,
                          struct import **mapped)
{
    struct import *import = malloc(sizeof *import);
    if (!import)
        return OUT_OF_MEMORY();
    *import = (struct import){.next = imports, .context = context, .origin = *origin};
    const struct backend *backend = context->device.backend;
    const size_t size = origin->allocation.size;
    const gpusync_status status =
        ON_DEVICE(context, is_in_segments(origin) ? backend->segments->reserve(size, &import->base)
                                                  : backend->open_shared(&origin->allocation.handle,
                                                                         size, &import->base));
    if (status) {
        free(import);
        return status;
    }
    imports = import;
    if (is_revived(import)) {
        import->origin.process = 0; /* so that it is nobody's, and is closed as a stale one */
        return FAIL(GPUSYNC_MISUSE, STILL_OPEN);
    }
    *mapped = import;
    return GPUSYNC_OK;
}

static gpusync_status find_or_map(gpusync_context *context, const struct origin *origin,
                                  struct import **found)
{
    TRY(close_unused(has_its_handle, context, origin));
    struct import *import = imports;
    while (import && (import->context != context || !gpusync_origin_is(&import->origin, origin)))
        import = import->next;
    *found = import;
    return import ? GPUSYNC_OK : map(context, origin, found);
}

static bool has_predecessor(const struct origin *origin)
{
    const struct import *import = imports;
    while (import && !was_in_its_place(import, NULL, origin))
        import = import->next;
    return import;
}

static gpusync_status open_locked(gpusync_context *context, const struct origin *origin,
                                  struct import **import)
{
    const gpusync_status status = find_or_map(context, origin, import);
    if (status == GPUSYNC_OK || status == GPUSYNC_MISUSE || !has_predecessor(origin))
        return status;
    TRY(close_unused(was_in_its_place, context, origin));
    return has_predecessor(origin) ? FAIL(GPUSYNC_MISUSE, STILL_OPEN)
                                   : find_or_map(context, origin, import);
}

gpusync_status gpusync_import_open(gpusync_context *context, const struct origin *origin,
                                   struct import **import)
{
    struct import *opened = NULL;
    lock_imports();
    const gpusync_status status = open_locked(context, origin, &opened);
    if (!status) {
        opened->users++;
        *import = opened;
    }
    pthread_mutex_unlock(&lock);
    return status;
}

static gpusync_status extend(struct import *import, const struct segment *segments, size_t count)
{
    const struct device *device = &import->context->device;
    for (size_t i = 0; i < count; i++) {
        if (segments[i].size > import->origin.allocation.size - import->mapped_bytes)
            return FAIL(GPUSYNC_MISMATCH, "its segments have changed since it offered them");
        TRY(device->backend->segments->map((char *)import->base + import->mapped_bytes,
                                           &segments[i]));
        import->mapped_bytes += import->sizes[import->segments++] = segments[i].size;
    }
    return device->backend->segments->grant(device, import->base, import->mapped_bytes);
}

/* With no lock: the run is new, so only its caller uses it. */
gpusync_status gpusync_import_extend(struct import *import, const struct segment *segments,
                                     size_t count)
{
    uint64_t *sizes = realloc(import->sizes, (import->segments + count) * sizeof *sizes);
    if (!sizes)
        return OUT_OF_MEMORY();
    import->sizes = sizes;
    return ON_DEVICE(import->context, extend(import, segments, count));
}

void gpusync_import_release(struct import *import)
{
    if (!import)
        return;
    lock_imports();
    import->users--;
    pthread_mutex_unlock(&lock);
}
