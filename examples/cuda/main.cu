/* An ordinary CUDA program, with its own kernel, stream and memory, that adopts the grid barrier.
 * The six lines marked "gpusync" are all that it adds. */
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <cuda_runtime.h>

#include <gpusync/gpusync.hpp> // gpusync

/* Moves every value one block to the left, again and again, in place. */
__global__ void rotate(int *values, int steps, gpusync_grid_view view)
{
    gpusync::grid grid(view); // gpusync
    const unsigned self = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned right = (self + blockDim.x) % (gridDim.x * blockDim.x);
    for (int step = 0; step < steps; step++) {
        const int value = values[right];
        if (!grid.sync()) // gpusync
            return;
        values[self] = value;
        if (!grid.sync()) // gpusync
            return;
    }
}

static void must(cudaError_t error)
{
    if (error != cudaSuccess) {
        std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
        std::exit(1);
    }
}

int main()
try {
    const uint32_t threads = 256;
    const int steps = 1000;
    const gpusync::grid_barrier barrier(rotate, threads); // gpusync
    const uint32_t blocks = barrier.max_blocks();

    std::vector<int> values(size_t{blocks} * threads);
    const size_t size = values.size() * sizeof(int);
    for (size_t i = 0; i < values.size(); i++)
        values[i] = (int)i;
    int *on_device = nullptr;
    cudaStream_t stream = nullptr;
    must(cudaStreamCreate(&stream));
    must(cudaMalloc(&on_device, size));
    must(cudaMemcpyAsync(on_device, values.data(), size, cudaMemcpyHostToDevice, stream));
    rotate<<<blocks, threads, 0, stream>>>(on_device, steps, barrier);
    must(cudaGetLastError());
    must(cudaMemcpyAsync(values.data(), on_device, size, cudaMemcpyDeviceToHost, stream));
    must(cudaStreamSynchronize(stream));
    barrier.check(); // gpusync

    size_t wrong = 0;
    for (size_t i = 0; i < values.size(); i++)
        wrong += values[i] != (int)((i + size_t{steps} * threads) % values.size());
    std::printf(
        "%u blocks, which is all that fit, rotated an array %d times; %zu values are wrong\n",
        blocks, steps, wrong);

    must(cudaFree(on_device));
    must(cudaStreamDestroy(stream));
    return wrong != 0;
} catch (const std::exception &failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
}
