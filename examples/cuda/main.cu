/* An ordinary CUDA program, with its own kernel, stream and memory, that adopts the grid barrier.
 * The lines marked "gpusync" and their clean-up are all that it takes. */
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <cuda_runtime.h>

#include <gpusync/device.h>  // gpusync
#include <gpusync/gpusync.h> // gpusync

/* Moves every value one block to the left, again and again, in place. */
__global__ void rotate(int *values, int steps, gpusync_grid_view view)
{
    GPUSYNC_SCRATCH(scratch);                // gpusync
    gpusync_group block;                     // gpusync
    gpusync_grid_session grid;               // gpusync
    gpusync_group_block(&block, scratch);    // gpusync
    gpusync_grid_open(&grid, &view, &block); // gpusync

    const unsigned self = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned right = (self + blockDim.x) % (gridDim.x * blockDim.x);
    for (int step = 0; step < steps; step++) {
        const int value = values[right];
        if (gpusync_grid_sync(&grid) != GPUSYNC_OK) // gpusync
            return;
        values[self] = value;
        if (gpusync_grid_sync(&grid) != GPUSYNC_OK) // gpusync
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

static void must(gpusync_status status)
{
    if (status != GPUSYNC_OK) {
        std::fprintf(stderr, "%s\n", gpusync_error_message());
        std::exit(1);
    }
}

int main()
{
    const uint32_t threads = 256;
    const int steps = 1000;
    gpusync_context_options options = GPUSYNC_CONTEXT_OPTIONS_INIT();
    options.backend = GPUSYNC_BACKEND_CUDA;
    gpusync_context *context = nullptr;
    gpusync_grid *barrier = nullptr;
    gpusync_grid_view view;
    uint32_t blocks = 0;
    must(gpusync_context_create(&options, &context));                                  // gpusync
    must(gpusync_global_capacity(context, (const void *)rotate, threads, 0, &blocks)); // gpusync
    must(gpusync_grid_create(context, blocks, nullptr, &barrier));                     // gpusync
    must(gpusync_grid_get_view(barrier, 0, &view));                                    // gpusync

    std::vector<int> values(size_t{blocks} * threads);
    const size_t size = values.size() * sizeof(int);
    for (size_t i = 0; i < values.size(); i++)
        values[i] = (int)i;
    int *on_device = nullptr;
    cudaStream_t stream = nullptr;
    must(cudaStreamCreate(&stream));
    must(cudaMalloc(&on_device, size));
    must(cudaMemcpyAsync(on_device, values.data(), size, cudaMemcpyHostToDevice, stream));
    rotate<<<blocks, threads, 0, stream>>>(on_device, steps, view);
    must(cudaGetLastError());
    must(cudaMemcpyAsync(values.data(), on_device, size, cudaMemcpyDeviceToHost, stream));
    must(cudaStreamSynchronize(stream));
    must(gpusync_grid_status(barrier)); // gpusync

    size_t wrong = 0;
    for (size_t i = 0; i < values.size(); i++)
        wrong += values[i] != (int)((i + size_t{steps} * threads) % values.size());
    std::printf(
        "%s: %u blocks, which is all that fit, rotated an array %d times; %zu values are wrong\n",
        gpusync_context_device(context)->name, blocks, steps, wrong);

    must(cudaFree(on_device));
    must(cudaStreamDestroy(stream));
    gpusync_grid_destroy(barrier);
    must(gpusync_context_destroy(context));
    return wrong != 0;
}
