/* What can be asked of a live context, and the count of its children. */
#include "context/context.h"

#include "context/builtin_arguments.h"
#include "report/phrases.h"

const gpusync_device_info *gpusync_context_device(const gpusync_context *context)
{
    return context ? &context->device.info : NULL;
}

uint32_t gpusync_context_find_failure(const gpusync_context *context, uint32_t first)
{
    const struct trace *trace = &context->trace;
    const uint32_t count = (uint32_t)trace->host->controls;
    for (uint32_t index = first, left = count; left > 0; left--) {
        const gpusync_control *control = trace_control(trace->host, index);
        if (trace->in_use[index] && load_word(&control->id) &&
            __atomic_load_n(&control->status, __ATOMIC_SEQ_CST))
            return index;
        index = index + 1 < count ? index + 1 : 0;
    }
    return NO_FAILURE;
}

/* A reset on a stream leaves the flag up, so it only says that an object may have failed. */
int gpusync_context_failed(const gpusync_context *context)
{
    if (!context || is_inherited(context))
        return context != NULL;
    return load_word(&context->trace.host->failed) &&
           gpusync_context_find_failure(context, 0) != NO_FAILURE;
}

/* The count comes first: see clear_abort() in kernels/builtin/builtin.c. */
void gpusync_context_abort_control(const gpusync_context *context, uint32_t index, uint64_t whose)
{
    __atomic_add_fetch(&context->trace.aborts[index], whose, __ATOMIC_SEQ_CST);
    store_word(&trace_control(context->trace.host, index)->abort, 1);
}

void gpusync_context_abort(gpusync_context *context)
{
    if (!context || is_inherited(context))
        return;
    __atomic_add_fetch(&context->aborts, 1, __ATOMIC_RELAXED);
    /* A free control is cleared when it is taken, so there is no need to tell which are live. */
    for (uint32_t index = 0; index < context->trace.host->controls; index++)
        gpusync_context_abort_control(context, index, ABORT_OF_CONTEXT);
}

gpusync_status gpusync_priv_check_owner(const gpusync_context *context)
{
    return is_inherited(context)
               ? FAIL(GPUSYNC_MISUSE,
                      "the context was made before this process was forked, and only its maker can "
                      "use it")
               : GPUSYNC_OK;
}

void gpusync_context_add_child(gpusync_context *context, enum child kind)
{
    atomic_fetch_add(&context->children[kind], 1);
}

void gpusync_context_remove_child(gpusync_context *context, enum child kind)
{
    atomic_fetch_sub(&context->children[kind], 1);
}

/* ` (grid barrier "halo", signal #3, ...)`. */
static void name_primitives(gpusync_context *context, struct text *text)
{
    const struct trace *trace = &context->trace;
    const uint32_t most = 5;
    uint32_t found = 0;
    pthread_mutex_lock(&context->lock);
    for (uint32_t index = 0; index < trace->host->controls && found <= most; index++) {
        if (!trace->in_use[index])
            continue;
        put(text, found ? ", " : " (");
        if (found++ == most) {
            put(text, "...");
        } else {
            const struct subject object = gpusync_trace_read_subject(trace->host, index);
            gpusync_put_subject(text, &object);
        }
    }
    pthread_mutex_unlock(&context->lock);
    put(text, found ? ")" : "");
}

/* Only the first kind is named, since the caller may never have seen what that one holds. */
gpusync_status gpusync_context_check_childless(gpusync_context *context)
{
    static const char *const names[CHILD_KINDS] = {[CHILD_PRIMITIVE] = "primitives",
                                                   [CHILD_DOMAIN] = "domains, or their windows",
                                                   [CHILD_PROGRAM] = "programs",
                                                   [CHILD_STREAM] = "streams",
                                                   [CHILD_PROXY] = "proxies"};
    for (size_t kind = 0; kind < CHILD_KINDS; kind++) {
        const size_t count = atomic_load(&context->children[kind]);
        if (count == 0)
            continue;
        char which[MESSAGE_SIZE / 2];
        struct text text = {.fd = -1, .buffer = which, .size = sizeof which};
        name_primitives(context, &text);
        gpusync_text_finish(&text);
        return FAIL(GPUSYNC_MISUSE, "the context still has live %s: %zu%s", names[kind], count,
                    which);
    }
    return GPUSYNC_OK;
}
