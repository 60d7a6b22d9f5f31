/* Verification kernels of programs: globals, constructors and destructors. */
#include "verify.h"

GPUSYNC_GLOBAL uint32_t doubled[PROGRAM_THREADS];
GPUSYNC_GLOBAL uint32_t filled[PROGRAM_THREADS];
GPUSYNC_GLOBAL uint32_t constructed; /* a digit for each constructor that has run */
GPUSYNC_GLOBAL uint32_t *destructed; /* likewise, in memory that outlives the program */
GPUSYNC_GLOBAL __attribute__((
    aligned(GPUSYNC_STATE_ALIGN))) uint64_t barrier_state[GPUSYNC_GRID_STATE_SIZE(4) / 8];

/* In HIP and CUDA these would be the host's. */
#ifndef __cplusplus
__attribute__((constructor(1000))) static void construct_second(void)
{
    constructed = constructed * 10 + 2;
    for (uint32_t i = 0; i < PROGRAM_THREADS; i++)
        filled[i] = 100;
}

__attribute__((constructor)) static void construct_last(void)
{
    constructed = constructed * 10 + 3;
}

/* The load is volatile so that the compiler cannot run the constructors itself. */
__attribute__((constructor(200))) static void construct_first(void)
{
    constructed = *(volatile uint32_t *)&constructed * 10 + 1;
}

__attribute__((destructor(200))) static void destruct_last(void)
{
    if (destructed)
        *destructed = *destructed * 10 + 5;
}

__attribute__((destructor(1000))) static void destruct_first(void)
{
    if (destructed)
        *destructed = *destructed * 10 + 4;
}
#endif

GPUSYNC_KERNEL(program_double, struct program_arguments, arguments)
{
    (void)arguments;
    doubled[flat_thread()] = 2 * flat_thread();
}

GPUSYNC_KERNEL(program_read_back, struct program_arguments, arguments)
{
    arguments.results[flat_thread()] = doubled[flat_thread()];
}

GPUSYNC_KERNEL(program_add_id, struct program_arguments, arguments)
{
    arguments.results[flat_thread()] = filled[flat_thread()] + flat_thread();
}

/* Reverses the global array across blocks, with a barrier that is a global too. */
GPUSYNC_KERNEL(program_reverse, struct program_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    gpusync_group block;
    gpusync_grid_view view;
    gpusync_grid_session grid;
    gpusync_group_block(&block, scratch);
    gpusync_grid_view_init(&view, barrier_state, sizeof barrier_state);
    gpusync_grid_open(&grid, &view, &block);
    gpusync_grid_override_timeout(&grid, (uint64_t)5 * 1000 * 1000 * 1000);
    if (gpusync_block_rank() == 0)
        gpusync_sleep(1000000);
    doubled[flat_thread()] += flat_thread();
    if (gpusync_grid_sync(&grid) == GPUSYNC_OK)
        arguments.results[flat_thread()] = doubled[PROGRAM_THREADS - 1 - flat_thread()];
}

/* Reverses the thread ids through dynamic shared memory, beside a static variable. */
GPUSYNC_KERNEL(program_dynamic_shared, struct program_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    GPUSYNC_DYNAMIC_SHARED(uint32_t, ids);
    gpusync_group block;
    ids[gpusync_thread_rank()] = gpusync_thread_rank();
    gpusync_group_block(&block, scratch);
    arguments.results[flat_thread()] = ids[gpusync_thread_count() - 1 - gpusync_thread_rank()];
}
