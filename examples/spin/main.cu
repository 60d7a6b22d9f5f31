/* A CUDA program with a protocol of its own, and a bug in it. Each block waits for the one before
 * it, as in a serial split-K reduction, but one never raises its flag. That would hang for ever.
 *
 * The three lines marked "added" make it say where. The spin, which was
 *
 *     while (flags[blockIdx.x - 1] == 0)
 *         ;
 *
 * keeps its own test, and the kernel takes one more argument. */
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <gpusync/gpusync.hpp> // added

__global__ void accumulate(volatile int *flags, float *sum, gpusync_watch_view watch)
{
    if (blockIdx.x > 0)
        for (gpusync::spin spin(watch, GPUSYNC_HERE(blockIdx.x - 1)); flags[blockIdx.x - 1] == 0;)
            if (!spin.tick())
                return;
    __threadfence();
    *sum += 1;
    __threadfence();
    if (blockIdx.x != 17) /* the bug */
        flags[blockIdx.x] = 1;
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
    const unsigned blocks = 64;
    int *flags = nullptr;
    float *sum = nullptr;
    must(cudaMalloc(&flags, blocks * sizeof *flags));
    must(cudaMalloc(&sum, sizeof *sum));
    must(cudaMemset(flags, 0, blocks * sizeof *flags));
    must(cudaMemset(sum, 0, sizeof *sum));

    const gpusync::watch watch({"flags", 2000000000}); // added
    accumulate<<<blocks, 1>>>(flags, sum, watch);
    must(cudaDeviceSynchronize());
    watch.check(); // added
    return 1;
} catch (const std::exception &failure) {
    std::printf("The kernel ended instead of hanging. The library says:\n%s\n", failure.what());
    return !std::strstr(failure.what(), "block (18,0,0)") || !std::strstr(failure.what(), "tag 17");
}
