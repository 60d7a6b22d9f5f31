/* A grid barrier and the arguments that exercise it. */
#ifndef TESTS_GRIDS_H
#define TESTS_GRIDS_H

#include <gpusync/private/state.h>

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

static inline void set_epochs(const gpusync_grid_view *view, uint32_t epoch)
{
    gpusync_priv_grid_line *lines = download(view->state, GPUSYNC_GRID_STATE_SIZE(0));
    for (uint32_t i = 0; i < GPUSYNC_PRIV_GRID_LINES * GPUSYNC_PRIV_GRID_CLASSES; i++)
        lines[i / GPUSYNC_PRIV_GRID_CLASSES].counter[i % GPUSYNC_PRIV_GRID_CLASSES] =
            epoch * GPUSYNC_PRIV_EPOCH;
    OK(gpusync_memory_copy(context, view->state, lines, GPUSYNC_GRID_STATE_SIZE(0)));
}

/* The barrier has a plan for each size class. */
enum size_class {
    SMALL_GRID,
    MEDIUM_GRID,
    LARGE_GRID
};

static const struct {
    const char *name;
    uint32_t gpu_blocks;
    uint32_t cpu_blocks;
    uint32_t interpreted_blocks;
} size_classes[] = {[SMALL_GRID] = {"small grid", 7, 3, 7},
                    [MEDIUM_GRID] = {"medium grid", 201, 11, 37},
                    [LARGE_GRID] = {"large grid", 701, 35, 261}};

static inline uint32_t as_many_as_fit(uint32_t wanted, uint32_t most)
{
    if (wanted > most)
        begin_part("%u blocks", wanted);
    return skip_part_if(wanted > most, "the GPU is too small, so fewer run") ? most : wanted;
}

/* Six blocks of most of these tests fit a multiprocessor of any GPU. */
static inline uint32_t blocks_in_class(enum size_class size_class)
{
    if (on_cpu())
        return size_classes[size_class].cpu_blocks;
    if (is_interpreted())
        return size_classes[size_class].interpreted_blocks;
    return as_many_as_fit(size_classes[size_class].gpu_blocks,
                          6 * gpusync_context_device(context)->multiprocessors);
}

/* The interpreter's larger grids have far more threads than the CPU's. */
static inline uint32_t rounds_in_class(enum size_class size_class, uint32_t fast, uint32_t slow)
{
    return scaled(fast, is_interpreted() && size_class != SMALL_GRID ? slow / 10 : slow);
}

/* More than a warp, unless the CPU has no time for that. */
static inline uint32_t threads_in_class(enum size_class size_class)
{
    return on_cpu() && size_class != SMALL_GRID ? 3 : 70;
}

#endif
