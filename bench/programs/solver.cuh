/* The solver of the examples, on a square whose side is the number of rounds. */
#ifndef BENCH_PROGRAMS_SOLVER_CUH
#define BENCH_PROGRAMS_SOLVER_CUH

#include "../../examples/solver/solver.cuh"
#include "../work.h"

static_assert(THREADS == GROUP_THREADS && ITERATIONS == SOLVER_ITERATIONS, "as the host expects");

GPUSYNC_DEVICE Problem problem_of(const struct arguments &arguments)
{
    const size_t cells = size_t{arguments.work.rounds} * arguments.work.rounds;
    double *x = static_cast<double *>(arguments.data);
    return {arguments.work.rounds, x, x + cells, x + 2 * cells, x + 3 * cells, x + 4 * cells};
}

struct Timer {
    const struct work *work;
    __device__ void operator()(int iteration) const
    {
        note_time(work, iteration);
    }
};

GPUSYNC_KERNEL(solver, struct arguments, arguments)
{
    solve_with_gpusync(problem_of(arguments), arguments.grid, Timer{&arguments.work});
}

GPUSYNC_KERNEL(solver_cg, struct arguments, arguments)
{
    solve_with_grid_sync<false>(problem_of(arguments), Timer{&arguments.work});
}

GPUSYNC_KERNEL(solver_atomics, struct arguments, arguments)
{
    solve_with_grid_sync<true>(problem_of(arguments), Timer{&arguments.work});
}

#endif
