/* Kernels in C's calls and, with IN_CLASSES, through the C++ header. twins.py compares them. */
#include <gpusync/gpusync.hpp>

struct arguments {
    gpusync_grid_view grid;
    gpusync_watch_view watch;
    const uint32_t *flag;
    double *data;
    uint32_t rounds;
};

#ifdef IN_CLASSES
#define FAILS(in_c, in_classes) !(in_classes)
#define OPEN_BLOCK const gpusync::block block
#define OPEN_GRID gpusync::grid grid(arguments.grid)
#else
#define FAILS(in_c, in_classes) (in_c) != GPUSYNC_OK
#define OPEN_BLOCK            \
    GPUSYNC_SCRATCH(scratch); \
    gpusync_group block;      \
    gpusync_group_block(&block, scratch)
#define OPEN_GRID              \
    OPEN_BLOCK;                \
    gpusync_grid_session grid; \
    gpusync_grid_open(&grid, &arguments.grid, &block)
#endif

#define ROUNDS(fails)                                              \
    for (uint32_t round = 1; round <= arguments.rounds; round++) { \
        double value = arguments.data[gpusync_thread_id(0)];       \
        if (fails)                                                 \
            return;                                                \
        arguments.data[gpusync_thread_id(0) + 1] = value;          \
    }

#if KERNEL == 0
GPUSYNC_KERNEL(twin, struct arguments, arguments)
{
    OPEN_GRID;
    ROUNDS(FAILS(gpusync_grid_sync(&grid), grid.sync()))
}
#elif KERNEL == 1
GPUSYNC_KERNEL(twin, struct arguments, arguments)
{
    OPEN_GRID;
    ROUNDS(FAILS(
        gpusync_grid_reduce_threads_f64(&grid, GPUSYNC_OP_SUM, &value, 1, GPUSYNC_ORDER_ACQ_REL),
        grid.reduce(GPUSYNC_OP_SUM, value)))
}
#elif KERNEL == 2
GPUSYNC_KERNEL(twin, struct arguments, arguments)
{
    OPEN_BLOCK;
    ROUNDS(FAILS(gpusync_group_reduce_f64(&block, GPUSYNC_OP_MAX, &value),
                 block.reduce(GPUSYNC_OP_MAX, value)))
}
#else
GPUSYNC_KERNEL(twin, struct arguments, arguments)
{
    ROUNDS(FAILS(gpusync_watch_wait_u32(&arguments.watch, arguments.flag, GPUSYNC_GE, round,
                                        GPUSYNC_ORDER_ACQUIRE, GPUSYNC_SCOPE_AGENT, 7, nullptr),
                 gpusync::wait(arguments.watch, arguments.flag, GPUSYNC_GE, round, 7)))
}
#endif
