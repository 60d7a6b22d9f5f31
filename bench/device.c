/* Opening a device for the benchmark, and launching on it. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>

void must(gpusync_status status)
{
    if (status) {
        fprintf(stderr, "gpusync-bench: %s\n", gpusync_error_message());
        exit(1);
    }
}

void check_result(const struct trial *trial, bool is_right)
{
    const struct device *device = trial->device;
    const bool failed = gpusync_context_failed(device->context);
    if (failed || !is_right) {
        fprintf(stderr, "gpusync-bench: kernel %s at %ux%u %s\n", trial->contender->kernel,
                trial->shape.blocks, trial->shape.threads,
                failed ? "failed:" : "gave a wrong result");
        gpusync_report_write(device->context, 0, fileno(stderr));
        exit(1);
    }
}

void check_payload(const struct trial *trial)
{
    const struct device *device = trial->device;
    uint32_t failed = 0;
    must(gpusync_memory_copy(device->context, &failed, device->arguments.work.failed,
                             sizeof failed));
    check_result(trial, !failed);
}

void *zeros(const struct device *device, gpusync_memory_kind kind, size_t size)
{
    void *memory = NULL;
    must(gpusync_memory_alloc(device->context, kind, size, &memory));
    must(gpusync_memory_zero(device->context, memory, size));
    return memory;
}

void open_device(struct device *device, gpusync_context_options options)
{
    *device = (struct device){0};
    must(gpusync_context_create(&options, &device->context));

    gpusync_context *context = device->context;
    for (enum image image = 0; image < IMAGES; image++)
        must(load_image(context, image, &device->images[image]));

    struct arguments *arguments = &device->arguments;
    must(gpusync_stream_create(context, &device->stream));
    must(gpusync_grid_create(context, MOST_BLOCKS, OPTIONS(.count = REPEATS), &device->grid));
    must(gpusync_grid_get_view(device->grid, 0, &arguments->grid));
    must(gpusync_notifier_create(context, MOST_BLOCKS, OPTIONS(.count = REPEATS),
                                 &device->notifier));

    must(gpusync_signal_create(context, TO_HOST + 1, OPTIONS(.flags = GPUSYNC_FLAG_HOST),
                               &device->signals));
    must(gpusync_signal_get_view(device->signals, &arguments->signals));
    must(gpusync_signal_create(context, (MOST_BLOCKS + 1) * COUNTER_SPACING, NULL,
                               &device->counters));
    must(gpusync_signal_get_view(device->counters, &arguments->counters));
    must(gpusync_watch_create(context, NULL, &device->watch));
    must(gpusync_watch_get_view(device->watch, &arguments->watch));
    must(gpusync_lock_create(context, 1, NULL, &device->locks));
    must(gpusync_lock_get_view(device->locks, &arguments->locks));
    must(gpusync_memory_alloc(context, GPUSYNC_MEMORY_DEVICE, DATA_SIZE, &arguments->data));
    arguments->work.payload =
        zeros(device, GPUSYNC_MEMORY_DEVICE, sizeof(uint32_t) * 2 * PAYLOAD_HALF);
    arguments->work.failed = zeros(device, GPUSYNC_MEMORY_DEVICE, sizeof(uint32_t));
    arguments->work.times = zeros(device, GPUSYNC_MEMORY_DEVICE, sizeof(uint32_t) * MOST_TIMES);
    arguments->mailbox = zeros(device, GPUSYNC_MEMORY_PINNED, sizeof(uint64_t) * MAILBOX_WORDS);
    arguments->state = zeros(device, GPUSYNC_MEMORY_DEVICE, REPEATS * PEER_STATE_SPACING);
}

void close_device(struct device *device)
{
    gpusync_lock_destroy(device->locks);
    gpusync_watch_destroy(device->watch);
    gpusync_signal_destroy(device->counters);
    gpusync_signal_destroy(device->signals);
    gpusync_notifier_destroy(device->notifier);
    gpusync_grid_destroy(device->grid);
    gpusync_stream_destroy(device->context, device->stream);
    for (enum image image = 0; image < IMAGES; image++)
        gpusync_program_destroy(device->images[image]);
    must(gpusync_context_destroy(device->context));
}

gpusync_status launch(const struct trial *trial, const gpusync_kernel *kernel, size_t argument_size)
{
    const uint64_t flags = trial->contender->flags & COOPERATIVE ? GPUSYNC_LAUNCH_COOPERATIVE : 0;
    const gpusync_launch_options options =
        GPUSYNC_LAUNCH_OPTIONS_INIT(.grid = {trial->shape.blocks}, .block = {trial->shape.threads},
                                    .stream = trial->device->stream, .flags = flags);
    return gpusync_launch(kernel, &options, &trial->arguments, argument_size);
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void sort_times(double *ns, size_t count)
{
    qsort(ns, count, sizeof *ns, ascending);
}
