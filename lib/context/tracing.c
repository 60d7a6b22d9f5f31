/* Giving a context its trace, in pinned memory or in a file. */
#include "context/tracing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "context/memory.h"
#include "trace/file.h"
#include "trace/read.h"

static gpusync_status map_trace(gpusync_context *context, uint64_t *file)
{
    struct trace *trace = &context->trace;
    const char *folder = context->device.options.trace_dir;
    void *on_device = NULL;
    if (folder && !*folder)
        return FAIL(GPUSYNC_MISUSE, "trace_dir is empty");
    if (folder) {
        TRY(gpusync_trace_file_create(trace, folder, file));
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
    trace->size = whole_trace_size(controls, TRACE_NOTES, TRACE_NAMES);
    trace->in_use = calloc(controls, sizeof *trace->in_use);
    trace->free_queue = malloc(controls * sizeof *trace->free_queue);
    if (!trace->in_use || !trace->free_queue)
        return OUT_OF_MEMORY();
    for (; trace->free_count < controls; trace->free_count++)
        trace->free_queue[trace->free_count] = trace->free_count;
    TRY(gpusync_memory_alloc(context, GPUSYNC_MEMORY_DEVICE,
                             sizeof *trace->device_part + controls * sizeof(gpusync_priv_mirror),
                             (void **)&trace->device_part));
    TRY(gpusync_memory_zero(context, trace->device_part, sizeof *trace->device_part));
    TRY(gpusync_memory_alloc(context, GPUSYNC_MEMORY_PINNED, controls * sizeof *trace->aborts,
                             (void **)&trace->aborts));
    memset(trace->aborts, 0, controls * sizeof *trace->aborts);
    uint64_t file = 0;
    TRY(map_trace(context, &file));

    gpusync_priv_trace *host = trace->host;
    host->version = TRACE_VERSION;
    host->controls = controls;
    host->pid = (uint64_t)getpid();
    host->ns_per_tick_q16 = device->clock_khz ? (NS_PER_MS << 16) / device->clock_khz : 0;
    host->ledger = &trace->device_part->ledger;
    host->notes = TRACE_NOTES;
    host->annex_size = annex_size(controls);
    host->names = TRACE_NAMES;
    trace->annex = trace_annex(host);
    trace->annex->origin = (struct trace_origin){.identity = gpusync_priv_draw_identity(),
                                                 .process = context->process,
                                                 .file = file,
                                                 .pid_space = file ? gpusync_pid_space() : 0,
                                                 .started_ns = date_ns()};
    gpusync_trace_stamp(context);
    snprintf(host->device, sizeof host->device, "%s %d, %.40s",
             gpusync_backend_name(device->info.backend), device->info.device, device->info.name);
    snprintf(host->label, sizeof host->label, "%s",
             device->options.label ? device->options.label : "");
    memcpy(host->magic, TRACE_MAGIC, sizeof host->magic);
    return GPUSYNC_OK;
}

void gpusync_trace_stamp(gpusync_context *context)
{
    store_word(&context->trace.annex->origin.written_ns, date_ns());
}

/* When they run out, the first half stay, since a job's largest domains usually come first. */
static struct trace_domain *next_domain(struct trace_origin *origin)
{
    const uint64_t half = TRACE_DOMAINS / 2;
    const uint64_t count = origin->domains_joined;
    store_word(&origin->domains_joined, count + 1);
    return &origin->domains[count < half ? count : half + count % half];
}

void gpusync_priv_trace_join(gpusync_context *context, uint64_t identity, int32_t rank,
                             uint64_t guess)
{
    struct trace_origin *origin = &context->trace.annex->origin;
    struct trace_domain *known = NULL;
    pthread_mutex_lock(&context->lock);
    for (struct trace_domain *at = origin->domains; at < origin->domains + TRACE_DOMAINS; at++)
        if (at->identity == identity || (guess && at->identity == guess && !known))
            known = at;
    struct trace_domain *domain = known ? known : next_domain(origin);
    store_word(&domain->rank,
               known && known->rank != (uint64_t)rank ? SEVERAL_RANKS : (uint64_t)rank);
    store_word(&domain->identity, identity);
    gpusync_trace_stamp(context);
    pthread_mutex_unlock(&context->lock);
}

static bool has_failure(const gpusync_priv_trace *trace)
{
    bool failed = false;
    for (uint64_t index = 0; index < trace->controls; index++)
        failed |= trace_control(trace, index)->id && trace_control(trace, index)->status;
    for (size_t i = GPUSYNC_PRIV_DEVICE_RECORDS; i < GPUSYNC_PRIV_RECORDS; i++)
        failed |= is_collective(&trace->records[i]) && trace->records[i].status;
    return failed;
}

void gpusync_trace_close(gpusync_context *context)
{
    struct trace *trace = &context->trace;
    if (trace->annex) {
        gpusync_trace_stamp(context);
        store_word(&trace->annex->origin.is_closed, true);
    }
    if (trace->path) {
        if (trace->on_device)
            ON_DEVICE(context, (context->device.backend->unmap_host(trace->host), GPUSYNC_OK));
        gpusync_trace_file_close(trace, trace->annex && has_failure(trace->host));
    }
    free(trace->free_queue);
    free((void *)trace->in_use);
}
