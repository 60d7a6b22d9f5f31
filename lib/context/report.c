/* Reports on a live context. They are async-signal-safe. */
#include <errno.h>

#include "context/context.h"
#include "report/report.h"

static bool can_report(const gpusync_context *context, uint32_t flags)
{
    return context && !is_inherited(context) && knows_flags(flags);
}

static bool print_context(const gpusync_context *context, uint32_t only, uint32_t flags,
                          struct text *text)
{
    const int saved = errno;
    gpusync_report_live(can_report(context, flags) ? context->trace.host : NULL, only, flags, text);
    const bool written = gpusync_text_finish(text);
    errno = saved;
    return written;
}

size_t gpusync_report_format(const gpusync_context *context, uint32_t flags, char *buffer,
                             size_t size)
{
    struct text text = {.fd = -1, .buffer = buffer, .size = buffer ? size : 0};
    print_context(context, EVERY_OBJECT, flags, &text);
    return text.length;
}

size_t gpusync_report_format_object(const gpusync_context *context, const gpusync_control *control,
                                    uint32_t flags, char *buffer, size_t size)
{
    struct text text = {.fd = -1, .buffer = buffer, .size = buffer ? size : 0};
    const gpusync_context *owner = NULL;
    uintptr_t index = 0;
    if (can_report(context, flags)) {
        const uintptr_t offset =
            (uintptr_t)control - (uintptr_t)trace_control(context->trace.on_device, 0);
        index = offset / sizeof *control;
        if (offset % sizeof *control == 0 && index < context->trace.host->controls)
            owner = context;
    }
    print_context(owner, (uint32_t)index, flags, &text);
    return text.length;
}

gpusync_status gpusync_report_write(const gpusync_context *context, uint32_t flags, int fd)
{
    if (!can_report(context, flags) || fd < 0)
        return GPUSYNC_MISUSE;
    struct text text = {.fd = fd};
    return print_context(context, EVERY_OBJECT, flags, &text) ? GPUSYNC_OK : GPUSYNC_SYSTEM_ERROR;
}

const char *gpusync_report_trace_path(const gpusync_context *context)
{
    return context ? context->trace.path : NULL;
}
