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
    for (uint64_t slot = 0; context && slot < context->trace.host->controls; slot++)
        store_word(&trace_control(context->trace.host, slot)->abort, 1);
}
