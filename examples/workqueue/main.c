/* A persistent kernel serves a queue that the host feeds. After the launch, the host makes no
 * runtime call until the kernel has been told to stop. */
#include <stdio.h>
#include <stdlib.h>

#include <gpusync/gpusync.h>

#include "arguments.h"

#define JOBS 1000U

static void must(gpusync_status status)
{
    if (status != GPUSYNC_OK) {
        fprintf(stderr, "%s\n", gpusync_error_message());
        exit(1);
    }
}

/* Waits for a job, which frees its slot, and says whether its answer is right. */
static int collect(gpusync_signal *signals, const struct job *ring, uint32_t number)
{
    must(gpusync_signal_host_wait(signals, FINISHED(number % WORKERS), GPUSYNC_REACHED, number + 1,
                                  GPUSYNC_TIMEOUT_DEFAULT, NULL));
    const struct job *job = &ring[number % SLOTS];
    return job->sum == job->limit * (job->limit + 1) * (2 * job->limit + 1) / 6;
}

int main(int argc, char **argv)
{
    (void)argc;
    gpusync_context *context = NULL;
    gpusync_program *program = NULL;
    gpusync_kernel *kernel = NULL;
    must(gpusync_context_create(NULL, &context));
    must(gpusync_program_load_file(context, argv[0], &program));
    must(gpusync_program_find_kernel(program, "serve", &kernel));

    const gpusync_options options =
        GPUSYNC_OPTIONS_INIT(.name = "queue", .flags = GPUSYNC_FLAG_HOST);
    const gpusync_launch_options launch =
        GPUSYNC_LAUNCH_OPTIONS_INIT(.grid = {WORKERS}, .block = {64});
    struct arguments arguments;
    gpusync_signal *signals = NULL;
    must(gpusync_signal_create(context, 1 + WORKERS, &options, &signals));
    must(gpusync_signal_get_view(signals, &arguments.signals));
    must(gpusync_memory_alloc(context, GPUSYNC_MEMORY_PINNED, SLOTS * sizeof(struct job),
                              (void **)&arguments.ring));
    must(gpusync_launch(kernel, &launch, &arguments, sizeof arguments));

    uint32_t right = 0;
    for (uint32_t number = 0; number < JOBS + SLOTS; number++) {
        if (number >= SLOTS)
            right += (uint32_t)collect(signals, arguments.ring, number - SLOTS);
        if (number >= JOBS + WORKERS)
            continue;
        arguments.ring[number % SLOTS].limit = number < JOBS ? 1 + number * 37 % 5000 : STOP;
        must(gpusync_signal_host_set(signals, SUBMITTED, number + 1));
    }
    must(gpusync_stream_wait(context, NULL));
    must(gpusync_signal_status(signals));
    printf("%s: %u workers answered %u of %u jobs rightly in one launch, and then stopped\n",
           gpusync_context_device(context)->name, WORKERS, right, JOBS);

    gpusync_signal_destroy(signals);
    gpusync_program_destroy(program);
    must(gpusync_context_destroy(context));
    return right != JOBS;
}
