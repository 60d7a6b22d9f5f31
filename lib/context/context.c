/* What can be asked of a live context, and the count of its children. */
#include "context/context.h"

const gpusync_device_info *gpusync_context_device(const gpusync_context *context)
{
    return context ? &context->device.info : NULL;
}

int gpusync_context_failed(const gpusync_context *context)
{
    return context && load_word(&context->trace.host->failed) != 0;
}

void gpusync_context_abort(gpusync_context *context)
{
    /* A free control is cleared when it is taken, so there is no need to tell which are live. */
    for (uint64_t index = 0; context && index < context->trace.host->controls; index++)
        store_word(&trace_control(context->trace.host, index)->abort, 1);
}

void gpusync_context_add_child(gpusync_context *context, enum child kind)
{
    atomic_fetch_add(&context->children[kind], 1);
}

void gpusync_context_remove_child(gpusync_context *context, enum child kind)
{
    atomic_fetch_sub(&context->children[kind], 1);
}

/* Only the first kind is named, since the caller may never have seen what that one holds. */
gpusync_status gpusync_context_check_childless(const gpusync_context *context)
{
    static const char *const names[CHILD_KINDS] = {[CHILD_PRIMITIVE] = "primitives",
                                                   [CHILD_DOMAIN] = "domains, or their windows",
                                                   [CHILD_PROGRAM] = "programs",
                                                   [CHILD_STREAM] = "streams",
                                                   [CHILD_PROXY] = "proxies"};
    for (size_t kind = 0; kind < CHILD_KINDS; kind++) {
        const size_t count = atomic_load(&context->children[kind]);
        if (count > 0)
            return FAIL(GPUSYNC_MISUSE, "the context still has live %s: %zu", names[kind], count);
    }
    return GPUSYNC_OK;
}
