/* The handle of an array of mutexes, semaphores or latches. */
#include <gpusync/lock.h>

#include <stdlib.h>

#include "context/host_record.h"
#include "primitives/object.h"

struct gpusync_lock {
    struct object object;
    uint32_t count;
};

/* A state that has failed fails its new handle, as it will every kernel. */
static gpusync_status inherit_failure(const gpusync_lock *lock)
{
    const struct object *object = &lock->object;
    gpusync_lock_state *states = calloc(lock->count, sizeof *states);
    if (!states)
        return OUT_OF_MEMORY();
    const gpusync_status status =
        gpusync_memory_copy(object->context, states, gpusync_proxy_address(object->state, 0),
                            lock->count * sizeof *states);
    for (uint32_t index = 0; !status && index < lock->count; index++) {
        const gpusync_priv_record record = {.kind = GPUSYNC_PRIV_WAIT_ATTACH,
                                            .status =
                                                gpusync_priv_lock_status(states[index].priv_word),
                                            .index = index};
        if (record.status)
            gpusync_control_fail(object->context, object->control, &record);
    }
    free(states);
    return status;
}

static gpusync_status init(gpusync_lock *lock, gpusync_context *context,
                           const gpusync_options *options)
{
    TRY(gpusync_object_open(&lock->object, context, NULL, GPUSYNC_PRIV_TYPE_LOCK, options));
    TRY(gpusync_object_make_state(&lock->object, lock->count * sizeof(gpusync_lock_state),
                                  USED_AS_COUNTERS, options));
    return is_attached_at_once(options) ? inherit_failure(lock) : GPUSYNC_OK;
}

gpusync_status gpusync_lock_create(gpusync_context *context, uint32_t count,
                                   const gpusync_options *options, gpusync_lock **lock)
{
    REQUIRE(context);
    REQUIRE(lock);
    gpusync_options ours;
    TRY(gpusync_object_read_options(&ours, options, OPTION_MEMORY, __func__));
    if (count == 0)
        return FAIL(GPUSYNC_MISUSE, "there must be at least one lock");
    gpusync_lock *created = calloc(1, sizeof *created);
    if (!created)
        return OUT_OF_MEMORY();
    created->count = count;
    const gpusync_status status = init(created, context, &ours);
    if (status)
        gpusync_lock_destroy(created);
    else
        *lock = created;
    return status;
}

gpusync_status gpusync_lock_get_view(const gpusync_lock *lock, gpusync_lock_view *view)
{
    REQUIRE(lock);
    REQUIRE(view);
    TRY(gpusync_priv_check_owner(lock->object.context));
    *view = (gpusync_lock_view){.states = gpusync_proxy_address(lock->object.state, 0),
                                .control = lock->object.on_device,
                                .count = lock->count,
                                .priv_scope = GPUSYNC_SCOPE_AGENT,
                                .priv_mirror = lock->object.control->mirror};
    return GPUSYNC_OK;
}

gpusync_status gpusync_lock_status(const gpusync_lock *lock)
{
    return gpusync_object_status(OBJECT_OF(lock));
}

void gpusync_lock_abort(gpusync_lock *lock)
{
    gpusync_object_abort(OBJECT_OF(lock));
}

void gpusync_lock_set_timeout(gpusync_lock *lock, uint64_t timeout_ns)
{
    gpusync_object_set_timeout(OBJECT_OF(lock), timeout_ns);
}

gpusync_status gpusync_lock_reset(gpusync_lock *lock)
{
    return gpusync_object_reset(OBJECT_OF(lock));
}

gpusync_status gpusync_lock_reset_on_stream(gpusync_lock *lock, void *stream)
{
    return gpusync_object_reset_on_stream(OBJECT_OF(lock), NULL, stream);
}

gpusync_status gpusync_lock_zero_on_stream(gpusync_lock *lock, void *stream)
{
    REQUIRE(lock);
    return gpusync_proxy_reset_on_stream(lock->object.state, stream);
}

void gpusync_lock_destroy(gpusync_lock *lock)
{
    if (!lock)
        return;
    gpusync_object_close(&lock->object);
    free(lock);
}
