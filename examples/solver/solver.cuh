/* Conjugate gradients for Poisson's equation on a square, written once for any grid barrier. */
#ifndef SOLVER_CUH
#define SOLVER_CUH

#include <cooperative_groups.h>

#include <gpusync/device.h>

constexpr unsigned THREADS = 256;
constexpr int ITERATIONS = 100;

struct Problem {
    unsigned side;
    double *x, *r, *p, *q;
    double *sums; /* zeroed: a value for each block in each dot product */
};

/* Row i of the five-point Laplacian, times v. */
__host__ __device__ inline double laplace(const double *v, unsigned side, unsigned i)
{
    const unsigned column = i % side;
    return 4 * v[i] - (column > 0 ? v[i - 1] : 0) - (column + 1 < side ? v[i + 1] : 0) -
           (i >= side ? v[i - side] : 0) - (i + side < side * side ? v[i + side] : 0);
}

template <typename Cell> __device__ double for_cells(const Problem &problem, Cell cell)
{
    double sum = 0;
    for (unsigned i = blockIdx.x * THREADS + threadIdx.x; i < problem.side * problem.side;
         i += gridDim.x * THREADS)
        sum += cell(i);
    return sum;
}

/* The three phases of an iteration. Two give the caller's share of a dot product. */
__device__ inline void turn(const Problem &s, double beta)
{
    for_cells(s, [&](unsigned i) { return s.p[i] = s.r[i] + beta * s.p[i]; });
}

__device__ inline double apply(const Problem &s)
{
    return for_cells(s, [&](unsigned i) { return (s.q[i] = laplace(s.p, s.side, i)) * s.p[i]; });
}

__device__ inline double advance(const Problem &s, double alpha)
{
    return for_cells(s, [&](unsigned i) {
        s.x[i] += alpha * s.p[i];
        s.r[i] -= alpha * s.q[i];
        return s.r[i] * s.r[i];
    });
}

struct Unobserved {
    __device__ void operator()(int /* iteration */) const
    {
    }
};

/* @p sync and @p sum are over the grid, and say whether they succeeded. */
template <typename Sync, typename Sum, typename Observer>
__device__ void solve(const Problem &problem, Sync sync, Sum sum, Observer observe)
{
    double rr = advance(problem, 0);
    double beta = 0;
    if (!sum(rr))
        return;
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        observe(iteration);
        turn(problem, beta);
        if (!sync())
            return;
        double pq = apply(problem);
        if (!sum(pq))
            return;
        double next = advance(problem, rr / pq);
        if (!sum(next))
            return;
        beta = next / rr;
        rr = next;
    }
}

struct Block {
    gpusync_group group;
    __device__ Block()
    {
        GPUSYNC_SCRATCH(scratch);
        gpusync_group_block(&group, scratch);
    }
    __device__ double sum(double value) const
    {
        gpusync_group_reduce_f64(&group, GPUSYNC_OP_SUM, &value);
        return value;
    }

    /* The others' dot product number @p dot: each block publishes a part, and then
     * adds them all. */
    __device__ void publish(const Problem &problem, int dot, double value) const
    {
        value = sum(value);
        if (threadIdx.x == 0)
            problem.sums[dot * gridDim.x + blockIdx.x] = value;
    }
    __device__ double total(const Problem &problem, int dot) const
    {
        double value = 0;
        for (unsigned i = threadIdx.x; i < gridDim.x; i += THREADS)
            value += problem.sums[dot * gridDim.x + i];
        return sum(value);
    }
};

/* The sums need order no other memory. Only p is shared, and a block has read its neighbours' by
 * the time that it has a term to add. */
template <typename Observer = Unobserved>
__device__ __forceinline__ void
solve_with_gpusync(const Problem &problem, const gpusync_grid_view &view, Observer observe = {})
{
    const Block block;
    gpusync_grid_session grid;
    if (gpusync_grid_open(&grid, &view, &block.group) != GPUSYNC_OK)
        return;
    solve(
        problem, [&] { return gpusync_grid_sync(&grid) == GPUSYNC_OK; },
        [&](double &value) {
            return gpusync_grid_reduce_threads_f64(&grid, GPUSYNC_OP_SUM, &value, 1,
                                                   GPUSYNC_ORDER_RELAXED) == GPUSYNC_OK;
        },
        observe);
}

/* Atomic sums are faster than slots, but their last bits change from run to run. */
template <bool atomic, typename Observer = Unobserved>
__device__ void solve_with_grid_sync(const Problem &problem, Observer observe = {})
{
    const Block block;
    const auto sync = [grid = cooperative_groups::this_grid()] { return grid.sync(), true; };
    int dot = 0;
    solve(
        problem, sync,
        [&](double &value) {
            if (!atomic)
                block.publish(problem, dot, value);
            else if (value = block.sum(value); threadIdx.x == 0)
                atomicAdd(&problem.sums[size_t{gridDim.x} * dot], value);
            sync();
            value = atomic ? problem.sums[size_t{gridDim.x} * dot] : block.total(problem, dot);
            return ++dot, true;
        },
        observe);
}

#endif
