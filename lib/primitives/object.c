/* An object's life: taking a control, giving it state, and resetting and closing both.
 *
 * Kernels find a control through its mirror in device memory, and name it by its id. A reset keeps
 * every address, so that views stay valid, but draws a new id, so reports drop old waits. */
#include "primitives/object.h"

#include "base/clock.h"
#include "base/options.h"
#include "context/memory.h"
#include "report/report.h"
#include "trace/names.h"
#include "trace/record.h"

gpusync_status gpusync_object_read_options(gpusync_options *ours, const gpusync_options *theirs,
                                           uint32_t allowed, const char *call)
{
    TRY(gpusync_priv_read_options(PRIMITIVE_OPTIONS, ours, theirs));
    const uint32_t flags =
        (allowed & ~(OPTION_MEMORY | OPTION_COUNT)) | GPUSYNC_FLAG_TRAP | GPUSYNC_FLAG_STREAM;
    if (ours->flags & ~(flags | (ours->memory ? GPUSYNC_FLAG_ATTACH : 0)))
        return FAIL(GPUSYNC_MISUSE, "%s cannot take the flags %#x", call, ours->flags);
    if (!(allowed & OPTION_MEMORY) && (ours->allocator || ours->memory))
        return FAIL(GPUSYNC_MISUSE, "%s takes no allocator and no memory", call);
    if (!(allowed & OPTION_COUNT) && ours->count > 1)
        return FAIL(GPUSYNC_MISUSE, "%s cannot make an array of %u", call, ours->count);
    if ((ours->allocator && ours->memory) || (ours->memory_size && !ours->memory))
        return FAIL(GPUSYNC_MISUSE, "%s takes either an allocator, or memory with its size", call);
    ours->count += ours->count == 0;
    if (ours->stream)
        ours->flags |= GPUSYNC_FLAG_STREAM;
    /* Nothing queued can be using memory of our own, so that is ready at once, for every stream. */
    if ((allowed & OPTION_MEMORY) && !ours->allocator && !ours->memory)
        ours->flags &= ~GPUSYNC_FLAG_STREAM;
    return GPUSYNC_OK;
}

/* From the last one found, so that many objects can go while one stays failed. */
static bool any_has_failed(gpusync_context *context)
{
    const uint32_t found = gpusync_context_find_failure(context, context->trace.last_failed);
    if (found != NO_FAILURE)
        context->trace.last_failed = found;
    return found != NO_FAILURE;
}

/* A kernel sets its object's status and then the flag, without our lock. If it does both after our
 * first look, we would clear the flag of a failed object: the second look finds that failure. */
static void update_failed_flag(gpusync_context *context)
{
    uint64_t *flag = &context->trace.host->failed;
    if (!load_word(flag) || any_has_failed(context))
        return;
    __atomic_store_n(flag, 0, __ATOMIC_SEQ_CST);
    if (any_has_failed(context))
        store_word(flag, 1);
}

static gpusync_status write_mirror(const struct object *object, uint64_t id)
{
    gpusync_context *context = object->context;
    const struct trace *trace = &context->trace;
    const gpusync_priv_mirror mirror = {
        .control = (uintptr_t)object->on_device,
        .id = id,
        .notes = (uintptr_t)trace_control(trace->on_device, trace->host->controls),
        .owners = (uintptr_t)trace->device_part->owners,
        .context_timeout_ns =
            context->timeout_ns ? context->timeout_ns : GPUSYNC_PRIV_DEVICE_TIMEOUT_NS,
        .note_mask = TRACE_NOTES - 1,
        .ns_per_tick_q16 = (uint32_t)trace->host->ns_per_tick_q16,
        .timeout_ns = load_word(&object->control->timeout_ns),
        .traps = object->traps};
    return gpusync_memory_copy(context, (void *)object->control->mirror, &mirror, sizeof mirror);
}

static gpusync_status clear_control(const struct object *object)
{
    gpusync_context *context = object->context;
    gpusync_control *control = object->control;
    const uint64_t id =
        __atomic_add_fetch(&context->trace.serial, 1, __ATOMIC_RELAXED) * TRACE_MAX_CONTROLS +
        object->index;
    TRY(write_mirror(object, id));
    pthread_mutex_lock(&context->lock);
    store_word(&control->status, GPUSYNC_OK);
    store_word(&control->host_fault.status, GPUSYNC_OK);
    store_word(&control->foreign_layout, 0);
    store_word(&control->abort, 0);
    store_word(&control->unlisted[UNLISTED_BY_KERNELS], 0);
    gpusync_record_write(&control->fault, &(gpusync_priv_record){0});
    store_word(&control->id, id);
    update_failed_flag(context);
    pthread_mutex_unlock(&context->lock);
    return GPUSYNC_OK;
}

/* In turn, so that a destroyed object's fault stays in the trace file as long as it can. */
static gpusync_status take_control(gpusync_context *context, uint32_t *index)
{
    struct trace *trace = &context->trace;
    const uint32_t count = (uint32_t)trace->host->controls;
    pthread_mutex_lock(&context->lock);
    const bool found = trace->free_count > 0;
    if (found) {
        *index = trace->free_queue[trace->free_first];
        trace->free_first = (trace->free_first + 1) % count;
        trace->free_count--;
        store_word(&trace_control(trace->host, *index)->id, 0); /* its old status is not ours */
        trace->in_use[*index] = true;
    }
    pthread_mutex_unlock(&context->lock);
    return found ? GPUSYNC_OK
                 : FAIL(GPUSYNC_NO_MEMORY,
                        "the context has %u live objects, which is its max_objects", count);
}

static void return_control(struct trace *trace, uint32_t index)
{
    trace->free_queue[(trace->free_first + trace->free_count++) % trace->host->controls] = index;
    trace->in_use[index] = false;
}

gpusync_status gpusync_object_open(struct object *object, gpusync_context *context,
                                   const gpusync_domain *domain, uint32_t type,
                                   const gpusync_options *options)
{
    const struct trace *trace = &context->trace;
    gpusync_team world = {0};
    gpusync_team lsa = {0};
    TRY(gpusync_priv_check_owner(context));
    if (domain)
        TRY(gpusync_domain_get_teams(domain, &world, &lsa));
    TRY(take_control(context, &object->index));
    gpusync_context_add_child(context, CHILD_PRIMITIVE);
    object->context = context;
    object->control = trace_control(trace->host, object->index);
    object->on_device = trace_control(trace->on_device, object->index);
    object->traps = options->flags & GPUSYNC_FLAG_TRAP;

    const uint64_t from_environment = domain ? context->rank_timeout_ns : context->timeout_ns;
    object->default_timeout_ns =
        domain ? GPUSYNC_PRIV_RANK_TIMEOUT_NS : GPUSYNC_PRIV_DEVICE_TIMEOUT_NS;
    if (from_environment || options->timeout_ns)
        object->default_timeout_ns = from_environment ? from_environment : options->timeout_ns;

    gpusync_control *control = object->control;
    store_word(&control->timeout_ns, object->default_timeout_ns);
    control->context_failed = &trace->on_device->failed;
    control->trace = trace->on_device;
    control->fault_claim = &trace->device_part->mirrors[object->index].fault_claim;
    control->mirror = (uintptr_t)&trace->device_part->mirrors[object->index];
    store_word(&control->type, type);
    store_word(&control->world_rank, (uint64_t)world.rank);
    store_word(&control->world_size, (uint64_t)world.size);
    store_word(&control->lsa_rank, (uint64_t)lsa.rank);
    store_word(&control->lsa_size, (uint64_t)lsa.size);
    store_word(&control->stride, 0);
    gpusync_name_write(control->name, options->name);
    store_word(&trace->annex->objects[object->index].destroyed_ns, 0);
    identify_object(object, gpusync_priv_draw_identity());
    return clear_control(object);
}

gpusync_status gpusync_object_check_memory(gpusync_context *context, const void *memory,
                                           uint32_t uses)
{
    struct shortcomings found;
    TRY(gpusync_memory_inspect(context, memory, &found));
    if (found.is_coarse && (uses & USED_BY_OTHER_RANKS))
        return FAIL(
            GPUSYNC_MISUSE,
            "the memory at %p is coarse-grained, so running kernels of other ranks would not "
            "see its stores; use GPUSYNC_MEMORY_FINE_GRAINED",
            memory);
    if (found.lacks_atomics && (uses & USED_AS_COUNTERS))
        return FAIL(GPUSYNC_UNSUPPORTED,
                    "the link from the %s to the memory at %p has no atomics, so kernels cannot "
                    "count there; use the device's own memory",
                    context->device.info.name, memory);
    return GPUSYNC_OK;
}

gpusync_status gpusync_object_make_state(struct object *object, size_t size, uint32_t uses,
                                         const gpusync_options *options)
{
    gpusync_context *context = object->context;
    void *memory = options->memory;
    if (!memory) {
        TRY(gpusync_proxy_make(context, options->allocator, size, options->count, NULL,
                               when_to_zero(options), &object->state));
        memory = gpusync_proxy_address(object->state, 0);
    } else if ((uintptr_t)memory % GPUSYNC_STATE_ALIGN != 0) {
        return FAIL(GPUSYNC_MISUSE, "the memory at %p is not aligned to %d bytes", memory,
                    GPUSYNC_STATE_ALIGN);
    } else if (options->memory_size / options->count < size) {
        return FAIL(GPUSYNC_MISUSE, "the memory has %zu bytes, but %u x %zu are needed",
                    options->memory_size, options->count, size);
    }
    if (!gpusync_memory_reachable(context, memory))
        return FAIL(GPUSYNC_MISUSE, "the device cannot reach the memory at %p", memory);
    TRY(gpusync_object_check_memory(context, memory, uses));
    store_word(&object->control->address, (uintptr_t)memory);
    store_word(&object->control->stride, options->count > 1 ? size : 0);
    if (object->state)
        return GPUSYNC_OK;
    TRY(gpusync_proxy_borrow(context, memory, size, options->count, &object->state));
    return options->flags & GPUSYNC_FLAG_ATTACH ? GPUSYNC_OK
                                                : reset_proxy(object->state, when_to_zero(options));
}

/* Of an object that has failed. A kernel that fails after the host overwrites its status. */
static gpusync_status first_status(const struct object *object)
{
    pthread_mutex_lock(&object->context->lock);
    const uint64_t of_host = load_word(&object->control->host_fault.status);
    pthread_mutex_unlock(&object->context->lock);
    return (gpusync_status)(of_host ? of_host : load_word(&object->control->status));
}

gpusync_status gpusync_object_status(const struct object *object)
{
    if (!object)
        return FAIL(GPUSYNC_MISUSE, "a NULL object has no status");
    TRY(gpusync_priv_check_owner(object->context));
    if (!load_word(&object->control->status))
        return GPUSYNC_OK;
    const gpusync_status status = first_status(object);
    if (!status) /* a stream has just reset it */
        return GPUSYNC_OK;
    char message[MESSAGE_SIZE];
    struct text text = {.fd = -1, .buffer = message, .size = sizeof message};
    gpusync_report_explain(object->context->trace.host, object->index, status, &text);
    gpusync_text_finish(&text);
    return FAIL(status, "%s", *message ? message : gpusync_status_name(status));
}

void gpusync_object_abort(const struct object *object)
{
    if (object && !is_inherited(object->context))
        gpusync_context_abort_control(object->context, object->index, ABORT_OF_OBJECT);
}

void gpusync_object_set_timeout(const struct object *object, uint64_t timeout_ns)
{
    if (object && !is_inherited(object->context))
        store_word(&object->control->timeout_ns,
                   timeout_ns == GPUSYNC_TIMEOUT_DEFAULT ? object->default_timeout_ns : timeout_ns);
}

gpusync_status gpusync_object_reset(struct object *object)
{
    if (!object)
        return FAIL(GPUSYNC_MISUSE, "a NULL object cannot be reset");
    TRY(gpusync_priv_check_owner(object->context));
    if (object->state)
        TRY(gpusync_proxy_reset(object->state));
    return clear_control(object);
}

gpusync_status gpusync_object_reset_on_stream(const struct object *object,
                                              const struct board_links *links, void *stream)
{
    if (!object)
        return FAIL(GPUSYNC_MISUSE, "a NULL object cannot be reset");
    gpusync_context *context = object->context;
    const struct trace *trace = &context->trace;
    TRY(gpusync_stream_prepare(context));
    struct reset_arguments arguments = {.mirror = &trace->device_part->mirrors[object->index],
                                        .links = links ? *links : (struct board_links){0},
                                        .ids_drawn = &trace->device_part->ids_drawn,
                                        .first_id = DRAWN_ON_DEVICE | object->index,
                                        .id_step = TRACE_MAX_CONTROLS,
                                        .aborts = &trace->aborts[object->index],
                                        .aborts_before = load_word(&trace->aborts[object->index]),
                                        .frees_notes = load_word(&object->control->type) ==
                                                       GPUSYNC_PRIV_TYPE_WATCH};
    TRY(ON_DEVICE(
        context,
        (arguments.is_captured = context->device.backend->stream_captures(stream), GPUSYNC_OK)));
    if (object->state)
        TRY(gpusync_proxy_reset_on_stream(object->state, stream));
    return gpusync_builtin_queue(context, BUILTIN_RESET, &arguments, sizeof arguments, stream);
}

void gpusync_object_close(struct object *object)
{
    gpusync_context *context = object->context;
    if (!context || is_inherited(context))
        return;
    gpusync_proxy_destroy(object->state);
    pthread_mutex_lock(&context->lock);
    /* A trace file keeps the fault for whoever reads it later. */
    if (!context->trace.path || !load_word(&object->control->status))
        store_word(&object->control->id, 0);
    store_word(&context->trace.annex->objects[object->index].destroyed_ns, date_ns());
    return_control(&context->trace, object->index);
    update_failed_flag(context);
    pthread_mutex_unlock(&context->lock);
    gpusync_context_remove_child(context, CHILD_PRIMITIVE);
}
