/* The watch's handle: an object with no state, and the names for its reports. */
#include <gpusync/watch.h>

#include <stdlib.h>

#include "primitives/object.h"
#include "trace/names.h"

struct gpusync_watch {
    struct object object;
};

gpusync_status gpusync_watch_create(gpusync_context *context, const gpusync_options *options,
                                    gpusync_watch **watch)
{
    REQUIRE(context);
    REQUIRE(watch);
    gpusync_options ours;
    TRY(gpusync_object_read_options(&ours, options, 0, __func__));
    gpusync_watch *created = calloc(1, sizeof *created);
    if (!created)
        return OUT_OF_MEMORY();
    const gpusync_status status =
        gpusync_object_open(&created->object, context, NULL, GPUSYNC_PRIV_TYPE_WATCH, &ours);
    if (status)
        gpusync_watch_destroy(created);
    else
        *watch = created;
    return status;
}

gpusync_status gpusync_watch_get_view(const gpusync_watch *watch, gpusync_watch_view *view)
{
    REQUIRE(watch);
    REQUIRE(view);
    TRY(gpusync_priv_check_owner(watch->object.context));
    *view = (gpusync_watch_view){.control = watch->object.on_device,
                                 .priv_mirror = watch->object.control->mirror};
    return GPUSYNC_OK;
}

static gpusync_status give_name(const gpusync_watch *watch, struct named named, const char *name)
{
    REQUIRE(watch);
    gpusync_context *context = watch->object.context;
    TRY(gpusync_priv_check_owner(context));
    if (name && !*name)
        return FAIL(GPUSYNC_MISUSE, "the name is empty; NULL removes one");
    pthread_mutex_lock(&context->lock);
    const bool found_room = gpusync_names_set(&context->trace, watch->object.index, named, name);
    pthread_mutex_unlock(&context->lock);
    return found_room ? GPUSYNC_OK
                      : FAIL(GPUSYNC_NO_MEMORY,
                             "the context's watches have %u names, which is the most; one name can "
                             "serve a whole array",
                             TRACE_NAMES);
}

gpusync_status gpusync_watch_name_memory(gpusync_watch *watch, const volatile void *address,
                                         size_t count, size_t size, const char *name)
{
    const uintptr_t first = (uintptr_t)address;
    if (!first || !count || !size || count > (UINTPTR_MAX - first) / size)
        return FAIL(GPUSYNC_MISUSE, "%zu elements of %zu bytes at %#zx are no range of memory",
                    count, size, (size_t)first);
    return give_name(watch, (struct named){first, count, size}, name);
}

gpusync_status gpusync_watch_name_tags(gpusync_watch *watch, uint32_t first, uint32_t count,
                                       const char *name)
{
    if (!count || count - 1 > UINT32_MAX - first)
        return FAIL(GPUSYNC_MISUSE, "%u tags from %u on are no range of tags", count, first);
    return give_name(watch, (struct named){first, count, OF_TAGS}, name);
}

gpusync_status gpusync_watch_status(const gpusync_watch *watch)
{
    return gpusync_object_status(OBJECT_OF(watch));
}

void gpusync_watch_abort(gpusync_watch *watch)
{
    gpusync_object_abort(OBJECT_OF(watch));
}

void gpusync_watch_set_timeout(gpusync_watch *watch, uint64_t timeout_ns)
{
    gpusync_object_set_timeout(OBJECT_OF(watch), timeout_ns);
}

/* A spin that a GPU never ended still owns its note, which keeps later waits at its site silent. No
 * kernel is using the watch, so each of its notes that still waits is one of those. */
static gpusync_status free_abandoned_notes(const struct object *object)
{
    const struct trace *trace = &object->context->trace;
    for (size_t i = 0; i < TRACE_NOTES; i++) {
        const gpusync_priv_note *note = trace_place(trace->host, GPUSYNC_PRIV_RECORDS + i);
        if (gpusync_priv_is_still_waiting(load_word(&note->outcome)) &&
            load_word(&note->object) == load_word(&object->control->id))
            TRY(gpusync_memory_zero(object->context,
                                    &trace->device_part->owners[GPUSYNC_PRIV_FIRST_NOTE + i],
                                    sizeof(uint32_t)));
    }
    return GPUSYNC_OK;
}

gpusync_status gpusync_watch_reset(gpusync_watch *watch)
{
    REQUIRE(watch);
    TRY(gpusync_priv_check_owner(watch->object.context));
    TRY(free_abandoned_notes(&watch->object));
    return gpusync_object_reset(&watch->object);
}

gpusync_status gpusync_watch_reset_on_stream(gpusync_watch *watch, void *stream)
{
    return gpusync_object_reset_on_stream(OBJECT_OF(watch), NULL, stream);
}

void gpusync_watch_destroy(gpusync_watch *watch)
{
    if (!watch)
        return;
    if (watch->object.context && !is_inherited(watch->object.context))
        free_abandoned_notes(&watch->object);
    gpusync_object_close(&watch->object);
    free(watch);
}
