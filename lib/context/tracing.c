/* Giving a context its trace, in pinned memory or in a file. */
#include "context/tracing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "context/memory.h"
#include "trace/file.h"

static gpusync_status map_trace(gpusync_context *context)
{
    struct trace *trace = &context->trace;
    const char *folder = context->device.options.trace_dir;
    void *on_device = NULL;
    if (folder && !*folder)
        return FAIL(GPUSYNC_MISUSE, "trace_dir is empty");
    if (folder) {
        TRY(gpusync_trace_file_create(trace, folder));
        const gpusync_status status = ON_DEVICE(
            context, context->device.backend->map_host(trace->host, trace->size, &on_device));
        if (status)
            return FAIL(
                status,
                "the device cannot map a trace file in %s; GPUSYNC_TRACE=1 uses /dev/shm: %s",
                folder, gpusync_error_message());
    } else {
        TRY(gpusync_memory_alloc(context, GPUSYNC_MEMORY_PINNED, trace->size, &on_device));
        trace->host = memset(on_device, 0, trace->size);
    }
    trace->on_device = on_device;
    return GPUSYNC_OK;
}

gpusync_status gpusync_trace_open(gpusync_context *context)
{
    const struct device *device = &context->device;
    struct trace *trace = &context->trace;
    const uint32_t controls = device->options.max_objects ? device->options.max_objects : 1024;
    if (controls > TRACE_MAX_CONTROLS)
        return FAIL(GPUSYNC_MISUSE, "max_objects is %u, but the most is %u", controls,
                    TRACE_MAX_CONTROLS);
    trace->size = trace_size(controls, TRACE_NOTES);
    trace->in_use = calloc(controls, sizeof *trace->in_use);
    if (!trace->in_use)
        return OUT_OF_MEMORY();
    TRY(gpusync_memory_alloc(context, GPUSYNC_MEMORY_DEVICE,
                             sizeof *trace->device_part + controls * sizeof(gpusync_priv_mirror),
                             (void **)&trace->device_part));
    TRY(gpusync_memory_zero(context, trace->device_part, sizeof *trace->device_part));
    TRY(map_trace(context));

    gpusync_priv_trace *host = trace->host;
    host->version = TRACE_VERSION;
    host->controls = controls;
    host->pid = (uint64_t)getpid();
    host->ns_per_tick_q16 = device->clock_khz ? (NS_PER_MS << 16) / device->clock_khz : 0;
    host->ledger = &trace->device_part->ledger;
    host->notes = TRACE_NOTES;
    snprintf(host->device, sizeof host->device, "%s %d, %.40s",
             gpusync_backend_name(device->info.backend), device->info.device, device->info.name);
    snprintf(host->label, sizeof host->label, "%s",
             device->options.label ? device->options.label : "");
    memcpy(host->magic, TRACE_MAGIC, sizeof host->magic);
    return GPUSYNC_OK;
}

void gpusync_trace_close(gpusync_context *context)
{
    struct trace *trace = &context->trace;
    if (trace->path) {
        bool failed = false;
        for (uint64_t index = 0; trace->on_device && index < trace->host->controls; index++)
            failed |=
                trace_control(trace->host, index)->id && trace_control(trace->host, index)->status;
        if (trace->on_device)
            ON_DEVICE(context, (context->device.backend->unmap_host(trace->host), GPUSYNC_OK));
        gpusync_trace_file_close(trace, failed);
    }
    free(trace->in_use);
}
