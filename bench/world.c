/* gpusync-bench-mpi: times the world barrier beside MPI_Barrier, under mpirun. Ranks that are on
 * one machine are timed as one node, as two, and as a node each. */
#include "bench.h"

#include <stdio.h>

#include <gpusync/mpi.h>

#include "base/clock.h"

static double time_world(gpusync_context *context, const gpusync_kernel *kernel,
                         const struct world_arguments *arguments)
{
    const gpusync_launch_options launch = GPUSYNC_LAUNCH_OPTIONS_INIT(.grid = {1}, .block = {1});
    MPI_Barrier(MPI_COMM_WORLD);
    const uint64_t start = now_ns();
    must(gpusync_launch(kernel, &launch, arguments, sizeof *arguments));
    must(gpusync_stream_wait(context, NULL));
    return (double)(now_ns() - start) / arguments->rounds;
}

static double time_mpi(uint32_t rounds)
{
    MPI_Barrier(MPI_COMM_WORLD);
    const uint64_t start = now_ns();
    for (uint32_t round = 0; round < rounds; round++)
        MPI_Barrier(MPI_COMM_WORLD);
    return (double)(now_ns() - start) / rounds;
}

static void run_layout(int32_t colour)
{
    const gpusync_mpi_options options =
        GPUSYNC_MPI_OPTIONS_INIT(.node = colour, .flags = GPUSYNC_MPI_SHARE_DEVICES);
    struct world_arguments arguments = {.rounds = 500};
    gpusync_mpi *job = NULL;
    gpusync_world *world = NULL;
    gpusync_program *program = NULL;
    gpusync_kernel *kernel = NULL;
    gpusync_team all;
    gpusync_team nodes;
    must(gpusync_mpi_create(MPI_COMM_WORLD, &options, &job));
    must(gpusync_mpi_get_teams(job, &all, NULL, &nodes));
    gpusync_context *context = gpusync_mpi_context(job);
    must(load_image(context, OUR_IMAGE, &program));
    must(gpusync_program_find_kernel(program, "world", &kernel));
    must(gpusync_world_create(job, NULL, &world));
    must(gpusync_world_get_view(world, &arguments.view));

    double ns[2][REPEATS];
    for (int turn = 0; turn <= REPEATS; turn++) { /* the first warms up */
        ns[0][turn % REPEATS] = time_world(context, kernel, &arguments);
        must(gpusync_world_status(world));
        ns[1][turn % REPEATS] = time_mpi(arguments.rounds);
    }
    sort_times(ns[0], REPEATS);
    sort_times(ns[1], REPEATS);
    if (all.rank == 0)
        printf("%s: %2d ranks on %2d nodes   gpusync %9.0f ns   MPI_Barrier %7.0f ns\n",
               gpusync_context_device(context)->name, all.size, nodes.size, ns[0][REPEATS / 2],
               ns[1][REPEATS / 2]);
    must(gpusync_mpi_finish(job, 0, GPUSYNC_TIMEOUT_DEFAULT));
    gpusync_world_destroy(world);
    gpusync_program_destroy(program);
    must(gpusync_mpi_destroy(job));
}

int main(void)
{
    int level = 0;
    int rank = 0;
    int ranks = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    run_layout(0);
    if (ranks > 2)
        run_layout(2 * rank / ranks);
    run_layout(rank);
    MPI_Finalize();
    return 0;
}
