/* Kernels on every rank of an MPI job keep in step, although one is late in each round.
 *
 *     mpirun -n 4 ./mpi
 */
#include <stdio.h>
#include <stdlib.h>

#include <gpusync/gpusync.h>
#include <gpusync/mpi.h>

#include "arguments.h"

static void must(gpusync_status status)
{
    if (status != GPUSYNC_OK) {
        fprintf(stderr, "%s\n", gpusync_error_message());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

int main(int argc, char **argv)
{
    int level = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    const gpusync_mpi_options options =
        GPUSYNC_MPI_OPTIONS_INIT(.flags = GPUSYNC_MPI_SHARE_DEVICES);
    gpusync_mpi *job = NULL;
    gpusync_program *program = NULL;
    gpusync_kernel *kernel = NULL;
    must(gpusync_mpi_create(MPI_COMM_WORLD, &options, &job));
    gpusync_context *context = gpusync_mpi_context(job);
    must(gpusync_program_load_file(context, argv[0], &program));
    must(gpusync_program_find_kernel(program, "march", &kernel));

    struct arguments arguments = {0};
    gpusync_world *barrier = NULL;
    gpusync_window *steps = NULL;
    uint32_t early = 0;
    must(gpusync_world_create(job, NULL, &barrier));
    must(gpusync_world_get_view(barrier, &arguments.barrier));
    must(gpusync_window_create(gpusync_mpi_domain(job), 2 * sizeof(uint32_t), &steps));
    must(gpusync_window_get_view(steps, &arguments.steps));
    must(gpusync_memory_alloc(context, GPUSYNC_MEMORY_DEVICE, sizeof early,
                              (void **)&arguments.early));
    must(gpusync_memory_zero(context, arguments.early, sizeof early));

    const gpusync_launch_options launch = GPUSYNC_LAUNCH_OPTIONS_INIT(.grid = {1}, .block = {1});
    must(gpusync_launch(kernel, &launch, &arguments, sizeof arguments));
    must(gpusync_stream_wait(context, NULL));
    must(gpusync_world_status(barrier));
    must(gpusync_memory_copy(context, &early, arguments.early, sizeof early));
    printf("Rank %d of %d on %s: in %u rounds, a rank of its node was behind %u times\n",
           arguments.steps.world_rank, arguments.steps.world_size,
           gpusync_context_device(context)->name, ROUNDS, early);

    /* After this every rank knows whether any failed, and none is using our window. */
    must(gpusync_mpi_finish(job, early != 0, GPUSYNC_TIMEOUT_DEFAULT));
    gpusync_window_destroy(steps);
    gpusync_world_destroy(barrier);
    gpusync_program_destroy(program);
    must(gpusync_mpi_destroy(job));
    MPI_Finalize();
    return 0;
}
