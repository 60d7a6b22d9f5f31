/* A conjugate-gradient solver as one persistent kernel, checked against the CPU, and timed beside
 * the same solver on cooperative groups' grid.sync and as kernels replayed from a graph. */
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

#include <gpusync/gpusync.h>

#include "solver.cuh"

__global__ void with_gpusync(Problem problem, gpusync_grid_view view)
{
    solve_with_gpusync(problem, view);
}

template <bool atomic> __global__ void with_grid_sync(Problem problem)
{
    solve_with_grid_sync<atomic>(problem);
}

/* A kernel for each phase. Dot products alternate: r.r is even, and p.q is odd. */
__global__ void turn_kernel(Problem problem, int dot)
{
    const Block block;
    turn(problem, dot ? block.total(problem, dot) / block.total(problem, dot - 2) : 0);
}

__global__ void apply_kernel(Problem problem, int dot)
{
    Block().publish(problem, dot, apply(problem));
}

__global__ void advance_kernel(Problem problem, int dot)
{
    const Block block;
    block.publish(
        problem, dot,
        advance(problem, dot ? block.total(problem, dot - 2) / block.total(problem, dot - 1) : 0));
}

using Vector = std::vector<double>;

static void must(bool succeeded, const char *why)
{
    if (!succeeded) {
        std::fprintf(stderr, "%s\n", why);
        std::exit(1);
    }
}

static void must(cudaError_t error)
{
    must(error == cudaSuccess, cudaGetErrorString(error));
}

static void must(gpusync_status status)
{
    must(status == GPUSYNC_OK, gpusync_error_message());
}

static Vector solve_on_cpu(Vector r, unsigned side)
{
    Vector x(r.size()), p(r.size()), q(r.size());
    const auto dot = [](const Vector &a, const Vector &b) {
        return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
    };
    double rr = dot(r, r), beta = 0;
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        for (unsigned i = 0; i < r.size(); i++)
            p[i] = r[i] + beta * p[i];
        for (unsigned i = 0; i < r.size(); i++)
            q[i] = laplace(p.data(), side, i);
        const double alpha = rr / dot(p, q);
        for (unsigned i = 0; i < r.size(); i++) {
            x[i] += alpha * p[i];
            r[i] -= alpha * q[i];
        }
        const double next = dot(r, r);
        beta = next / rr;
        rr = next;
    }
    return x;
}

static cudaGraphExec_t capture(const Problem &problem, unsigned blocks, cudaStream_t stream)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    must(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    advance_kernel<<<blocks, THREADS, 0, stream>>>(problem, 0);
    for (int dot = 0; dot < 2 * ITERATIONS; dot += 2) {
        turn_kernel<<<blocks, THREADS, 0, stream>>>(problem, dot);
        apply_kernel<<<blocks, THREADS, 0, stream>>>(problem, dot + 1);
        advance_kernel<<<blocks, THREADS, 0, stream>>>(problem, dot + 2);
    }
    must(cudaStreamEndCapture(stream, &graph));
    must(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    must(cudaGraphDestroy(graph));
    return executable;
}

static void compare(unsigned side, unsigned blocks, gpusync_grid_view view, cudaStream_t stream)
{
    const size_t cells = size_t{side} * side;
    const size_t size = (4 * cells + (2 * ITERATIONS + 1) * size_t{blocks}) * sizeof(double);
    Vector b(cells), x(cells);
    for (size_t i = 0; i < cells; i++)
        b[i] = std::sin(0.001 * double(i % 10007 * (i % 97)));
    const Vector expected = solve_on_cpu(b, side);
    double *memory = nullptr;
    must(cudaMalloc(&memory, size));
    Problem problem = {
        side, memory, memory + cells, memory + 2 * cells, memory + 3 * cells, memory + 4 * cells};
    cudaEvent_t start, end;
    must(cudaEventCreate(&start));
    must(cudaEventCreate(&end));

    const auto run = [&](auto launch) {
        float ms[7];
        for (float &elapsed : ms) {
            must(cudaMemsetAsync(memory, 0, size, stream));
            must(cudaMemcpyAsync(problem.r, b.data(), cells * sizeof(double), cudaMemcpyDefault,
                                 stream));
            must(cudaEventRecord(start, stream));
            must(launch());
            must(cudaEventRecord(end, stream));
            must(cudaEventSynchronize(end));
            must(cudaEventElapsedTime(&elapsed, start, end));
        }
        must(cudaMemcpy(x.data(), problem.x, cells * sizeof(double), cudaMemcpyDefault));
        for (size_t i = 0; i < cells; i++)
            must(std::abs(x[i] - expected[i]) <= 1e-6 * (1 + std::abs(expected[i])),
                 "the solution differs from the CPU's");
        std::sort(ms, ms + 7);
        std::printf(" %10.2f", ms[3] * 1000 / ITERATIONS);
    };

    void *arguments[] = {&problem};
    const cudaGraphExec_t graph = capture(problem, blocks, stream);
    std::printf("%4u x %-4u %6u", side, side, blocks);
    run([&] {
        with_gpusync<<<blocks, THREADS, 0, stream>>>(problem, view);
        return cudaGetLastError();
    });
    for (auto kernel : {with_grid_sync<false>, with_grid_sync<true>})
        run([&] {
            return cudaLaunchCooperativeKernel((const void *)kernel, blocks, THREADS, arguments, 0,
                                               stream);
        });
    run([&] { return cudaGraphLaunch(graph, stream); });
    std::printf("\n");
    must(cudaGraphExecDestroy(graph));
    must(cudaEventDestroy(start));
    must(cudaEventDestroy(end));
    must(cudaFree(memory));
}

int main()
{
    gpusync_context *context = nullptr;
    gpusync_grid *barrier = nullptr;
    gpusync_grid_view view;
    cudaStream_t stream;
    uint32_t capacity = 0;
    must(gpusync_context_create(nullptr, &context));
    must(gpusync_global_capacity(context, (const void *)with_gpusync, THREADS, 0, &capacity));
    must(gpusync_grid_create(context, capacity, nullptr, &barrier));
    must(gpusync_grid_get_view(barrier, 0, &view));
    must(cudaStreamCreate(&stream));

    const gpusync_device_info *device = gpusync_context_device(context);
    std::printf("%s: microseconds an iteration, the median of 7 solves of %d iterations\n",
                device->name, ITERATIONS);
    std::printf("cells       blocks    gpusync  grid.sync  + atomics      graph\n");
    for (const unsigned side : {64U, 256U, 1024U})
        compare(side,
                std::min({capacity, 4 * device->multiprocessors,
                          std::max(side * side / THREADS / 2, 1U)}),
                view, stream);
    must(gpusync_grid_status(barrier));
    std::printf("Every solution matches the CPU's.\n");

    must(cudaStreamDestroy(stream));
    gpusync_grid_destroy(barrier);
    must(gpusync_context_destroy(context));
    return 0;
}
