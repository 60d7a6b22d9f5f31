/* A plain C kernel, built by clang and linked with the bitcode library, sums over its grid. It
 * needs a GPU but no vendor's compiler. To build for a GPU that is not here: make TARGET=gfx942 */
#include <stdio.h>
#include <stdlib.h>

#include <gpusync/gpusync.h>

#include "arguments.h"

static void must(gpusync_status status)
{
    if (status != GPUSYNC_OK) {
        fprintf(stderr, "%s\n", gpusync_error_message());
        exit(1);
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    gpusync_context *context = NULL;
    gpusync_program *program = NULL;
    gpusync_kernel *kernel = NULL;
    must(gpusync_context_create(NULL, &context));
    must(gpusync_program_load_file(context, argv[0], &program));
    must(gpusync_program_find_kernel(program, "sum_ids", &kernel));

    const gpusync_launch_options launch =
        GPUSYNC_LAUNCH_OPTIONS_INIT(.grid = {BLOCKS}, .block = {THREADS});
    const struct arguments arguments = {.scale = 1000003};
    const uint64_t ids = (uint64_t)BLOCKS * THREADS;
    uint64_t total = 0;
    must(gpusync_launch(kernel, &launch, &arguments, sizeof arguments));
    must(gpusync_stream_wait(context, NULL));
    must(gpusync_program_read(program, "total", &total, sizeof total));

    const int right = total == arguments.scale * ids * (ids - 1) / 2;
    printf("%s: %u blocks summed their scaled ids to %llu, which is %s\n",
           gpusync_context_device(context)->name, BLOCKS, (unsigned long long)total,
           right ? "right" : "WRONG");
    gpusync_program_destroy(program);
    must(gpusync_context_destroy(context));
    return !right;
}
