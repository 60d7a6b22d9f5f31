/* Closing a mapping can wait for running kernels, so one that no window uses lasts until a trim.
 * Only if it is in the way of its successor is it closed at once:
 *
 *   - The two have the same handle, for which a runtime would give the old mapping again.
 *   - The two overlap in their process, and the runtime has refused to open the new one. */
#include "context/import.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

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

gpusync_status gpusync_import_offer(gpusync_context *context, void *memory, struct origin *origin)
{
    TRY(ON_DEVICE(context, context->device.backend->share(memory, &origin->allocation)));
    origin->process = context->process;
    origin->offered_at = origin->allocation.id ? 0 : now_ns();
    return GPUSYNC_OK;
}

static bool is_same(const struct origin *a, const struct origin *b)
{
    return a->process == b->process && a->allocation.id == b->allocation.id &&
           a->allocation.base == b->allocation.base && a->offered_at == b->offered_at;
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
    return memcmp(&import->origin.allocation.handle, handle, sizeof *handle) == 0 &&
           (import->is_closing || !is_same(&import->origin, origin));
}

static bool was_in_its_place(const struct import *import, const gpusync_context *context,
                             const struct origin *origin)
{
    const struct exported *old = &import->origin.allocation;
    const struct exported *new = &origin->allocation;
    (void)context;
    return import->origin.process == origin->process && !is_same(&import->origin, origin) &&
           old->base < new->base + new->size &&new->base < old->base + old->size;
}

/* It lets go of the lock meanwhile. The mapping stays listed, so that nobody opens it anew. */
static gpusync_status close_one(struct import *import)
{
    const struct backend *backend = import->context->device.backend;
    import->is_closing = true;
    pthread_mutex_unlock(&lock);
    const gpusync_status status = ON_DEVICE(
        import->context,
        (backend->close_shared(import->base, import->origin.allocation.size), GPUSYNC_OK));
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
                    !is_same(&old->origin, &new->origin)))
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
    const gpusync_status status =
        ON_DEVICE(context, context->device.backend->open_shared(
                               &origin->allocation.handle, origin->allocation.size, &import->base));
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
    while (import && (import->context != context || !is_same(&import->origin, origin)))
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

void gpusync_import_release(struct import *import)
{
    if (!import)
        return;
    lock_imports();
    import->users--;
    pthread_mutex_unlock(&lock);
}
