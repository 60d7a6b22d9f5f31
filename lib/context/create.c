/* Creating and destroying a context: starting and stopping its parts in order. */
#include <stdlib.h>

#include "backend/registry.h"
#include "base/options.h"
#include "context/builtin.h"
#include "context/import.h"
#include "context/memory.h"
#include "context/settings.h"
#include "context/tracing.h"
#include "context/watchdog.h"

static gpusync_status start(gpusync_context *context, const gpusync_context_options *options)
{
    struct device *device = &context->device;
    TRY(gpusync_priv_read_options(CONTEXT_OPTIONS, &device->options, options));
    TRY(gpusync_settings_read(context));
    TRY(gpusync_device_find(device->options.backend, device->options.device, &device->backend,
                            &device->info));
    TRY(device->backend->open(device));
    context->opened = true;
    void *stream = NULL;
    const struct backend *backend = device->backend;
    TRY(ON_DEVICE(context, backend->own_stream_create ? backend->own_stream_create(&stream)
                                                      : backend->stream_create(&stream)));
    context->copy_stream = stream;
    TRY(gpusync_trace_open(context));
    /* Now a load has nothing to wait for, and later it may. If it fails, the calls that need the
     * kernels try again and say why. */
    if (device->was_unused)
        gpusync_stream_prepare(context);
    return gpusync_watchdog_start(context);
}

static void stop(gpusync_context *context)
{
    const struct backend *backend = context->device.backend;
    gpusync_watchdog_stop(context);
    /* This waits for kernels, which may still write to the trace. */
    if (context->opened)
        gpusync_memory_release(context, FREED_MEMORY);
    gpusync_trace_close(context);
    if (context->opened) {
        gpusync_memory_release(context, ALL_MEMORY);
        gpusync_import_forget_all(context);
        gpusync_builtin_unload(context);
        if (context->copy_stream)
            ON_DEVICE(context, (backend->stream_destroy(context->copy_stream), GPUSYNC_OK));
        backend->close(&context->device);
    }
    pthread_mutex_destroy(&context->kernels.lock);
    pthread_mutex_destroy(&context->lock);
    free(context);
}

gpusync_status gpusync_context_create(const gpusync_context_options *options,
                                      gpusync_context **context)
{
    REQUIRE(context);
    gpusync_context *created = malloc(sizeof *created);
    if (!created)
        return OUT_OF_MEMORY();
    *created = (gpusync_context){.process = gpusync_process_identity(),
                                 .kernels.lock = PTHREAD_MUTEX_INITIALIZER,
                                 .lock = PTHREAD_MUTEX_INITIALIZER};
    for (int kind = 0; kind < MEMORY_KINDS; kind++)
        created->builtins[kind] = (struct builtin){created, (gpusync_memory_kind)kind};
    const gpusync_status status = start(created, options);
    if (status)
        stop(created);
    else
        *context = created;
    return status;
}

gpusync_status gpusync_context_destroy(gpusync_context *context)
{
    if (!context || is_inherited(context))
        return GPUSYNC_OK;
    TRY(gpusync_context_check_childless(context));
    stop(context);
    return GPUSYNC_OK;
}
