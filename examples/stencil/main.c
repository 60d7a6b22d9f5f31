/* Heat spreads along a ring, in one persistent kernel. The grid barrier separates the steps, and
 * the notifier tells every thread what a thermostat has decided. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <gpusync/gpusync.h>

#include "arguments.h"

static void must(gpusync_status status)
{
    if (status != GPUSYNC_OK) {
        fprintf(stderr, "%s\n", gpusync_error_message());
        exit(1);
    }
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static const uint32_t *plain_loop(void)
{
    static uint32_t rings[2][CELLS];
    uint32_t heat = HEAT_FOR(0);
    for (uint32_t step = 1; step <= STEPS; step++) {
        for (uint32_t i = 0; i < CELLS; i++)
            rings[step % 2][i] = RELAX(rings[1 - step % 2], i, heat);
        if (step % PERIOD == 0)
            heat = HEAT_FOR(rings[step % 2][SENSOR]);
    }
    return rings[STEPS % 2];
}

int main(int argc, char **argv)
{
    (void)argc;
    gpusync_context *context = NULL;
    gpusync_program *program = NULL;
    gpusync_kernel *kernel = NULL;
    must(gpusync_context_create(NULL, &context));
    must(gpusync_program_load_file(context, argv[0], &program));
    must(gpusync_program_find_kernel(program, "stencil", &kernel));

    /* A block for each multiprocessor, or for each 256 cells. A launch that did not fit at once
     * would be refused. */
    const gpusync_device_info *device = gpusync_context_device(context);
    const uint32_t blocks = device->multiprocessors < 128 ? device->multiprocessors : 128;
    const gpusync_launch_options launch =
        GPUSYNC_LAUNCH_OPTIONS_INIT(.grid = {blocks}, .block = {256});
    static uint32_t cells[2][CELLS];
    struct arguments arguments;
    gpusync_grid *barrier = NULL;
    gpusync_notifier *thermostat = NULL;
    must(gpusync_grid_create(context, blocks, NULL, &barrier));
    must(gpusync_grid_get_view(barrier, 0, &arguments.barrier));
    must(gpusync_notifier_create(context, blocks, NULL, &thermostat));
    must(gpusync_notifier_get_view(thermostat, 0, &arguments.thermostat));
    must(gpusync_memory_alloc(context, GPUSYNC_MEMORY_DEVICE, sizeof cells,
                              (void **)&arguments.cells));
    must(gpusync_memory_zero(context, arguments.cells, sizeof cells));

    const double start = seconds();
    must(gpusync_launch(kernel, &launch, &arguments, sizeof arguments));
    must(gpusync_stream_wait(context, NULL));
    const double elapsed = seconds() - start;
    must(gpusync_grid_status(barrier));
    must(gpusync_notifier_status(thermostat));
    must(gpusync_memory_copy(context, cells, arguments.cells, sizeof cells));

    const int right = memcmp(cells[STEPS % 2], plain_loop(), sizeof *cells) == 0;
    printf("Device: %s (%s), %u blocks of %u threads\n", device->name,
           gpusync_backend_name(device->backend), blocks, launch.block[0]);
    printf("%u steps over %u cells in one launch: %.2f us a step, its barrier included\n", STEPS,
           CELLS, elapsed * 1e6 / STEPS);
    printf("The result %s a plain loop's.\n", right ? "matches" : "DIFFERS from");

    gpusync_notifier_destroy(thermostat);
    gpusync_grid_destroy(barrier);
    gpusync_program_destroy(program);
    must(gpusync_context_destroy(context));
    return !right;
}
