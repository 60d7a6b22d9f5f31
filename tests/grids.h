/* A grid barrier and the arguments that exercise it. */
#ifndef TESTS_GRIDS_H
#define TESTS_GRIDS_H

#include "harness.h"

static inline struct barrier_arguments make_barrier(gpusync_grid **grid, uint32_t blocks,
                                                    uint32_t threads, uint32_t rounds,
                                                    uint64_t timeout_ns)
{
    struct barrier_arguments arguments = {.exercise = make_exercise(blocks * threads, rounds)};
    OK(gpusync_grid_create(context, blocks, OPTIONS(.name = "halo", .timeout_ns = timeout_ns),
                           grid));
    OK(gpusync_grid_get_view(*grid, 0, &arguments.view));
    return arguments;
}

static inline void run_barrier(gpusync_grid *grid, struct shape shape,
                               const struct barrier_arguments *arguments)
{
    change_salt_on(NULL, &arguments->exercise);
    RUN("barrier_rounds", shape, *arguments);
    EXPECT(&arguments->exercise, threads_in(shape), threads_in(shape), GPUSYNC_OK,
           arguments->exercise.rounds);
    OK(gpusync_grid_status(grid));
}

/* Block counts in the small, medium and large size class. Blocks of 32 threads fit any GPU's. */
static inline uint32_t blocks_in_class(uint32_t size_class)
{
    const uint32_t blocks[][2] = {{7, 3}, {201, 11}, {701, 35}};
    const uint32_t wanted = scaled(blocks[size_class][0], blocks[size_class][1]);
    const uint32_t most = on_cpu() ? wanted : 6 * gpusync_context_device(context)->multiprocessors;
    return wanted < most ? wanted : most;
}

#endif
