/* Hangs on purpose: one block returns while the others wait for it.
 *
 * To look at the hang from outside, run it with GPUSYNC_TRACE=1 GPUSYNC_TIMEOUT=1min, and then
 * gpusync-trace in another shell. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
    must(gpusync_program_find_kernel(program, "hang", &kernel));

    const gpusync_options options = GPUSYNC_OPTIONS_INIT(.name = "halo", .timeout_ns = 2000000000);
    const gpusync_launch_options launch = GPUSYNC_LAUNCH_OPTIONS_INIT(.grid = {64}, .block = {1});
    struct arguments arguments;
    gpusync_grid *barrier = NULL;
    must(gpusync_grid_create(context, launch.grid[0], &options, &barrier));
    must(gpusync_grid_get_view(barrier, 0, &arguments.barrier));
    must(gpusync_launch(kernel, &launch, &arguments, sizeof arguments));
    must(gpusync_stream_wait(context, NULL));

    const gpusync_status status = gpusync_grid_status(barrier);
    const int named = strstr(gpusync_error_message(), "block (17,0,0) has not arrived") != NULL;
    printf("The kernel ended with the status \"%s\" instead of hanging. The library says:\n%s\n",
           gpusync_status_name(status), gpusync_error_message());

    gpusync_grid_destroy(barrier);
    gpusync_program_destroy(program);
    must(gpusync_context_destroy(context));
    return !named;
}
