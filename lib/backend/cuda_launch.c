/* The CUDA back end's launches, and how many blocks they have room for. */
#include "backend/cuda_launch.h"

#include "backend/cuda_driver.h"

#if CUDA_VERSION >= 12040
/* A default stream is the current context's. Asking about it could end another stream's capture. */
static bool find_share(const struct device *device, CUstream stream, CUdevResource *share)
{
    const CUdevResourceType type = CU_DEV_RESOURCE_TYPE_SM;
    CUcontext current = NULL;
    CUgreenCtx green = NULL;
    if (!stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD)
        return !gpusync_cuda.cuCtxGetCurrent(&current) && current != device->handle &&
               !gpusync_cuda.cuCtxGetDevResource(current, share, type);
    return !gpusync_cuda.cuStreamGetGreenCtx(stream, &green) && green &&
           !gpusync_cuda.cuGreenCtxGetDevResource(green, share, type);
}
#endif

/* Those of the stream's green context, if it has one. */
uint32_t gpusync_cuda_stream_units(const struct device *device, void *stream)
{
#if CUDA_VERSION >= 12040
    CUdevResource share = {0};
    if (gpusync_cuda.cuStreamGetGreenCtx && find_share(device, stream, &share))
        return share.sm.smCount;
#endif
    (void)stream;
    return device->info.multiprocessors;
}

static gpusync_status ask(CUfunction function, CUfunction_attribute which, uint32_t *value)
{
    return CU(cuFuncGetAttribute, (int *)value, which, function);
}

/* Beyond a default, a kernel must ask for its dynamic shared memory. */
static gpusync_status allow_shared(CUfunction function, size_t shared_bytes)
{
    const CUfunction_attribute limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    uint32_t allowed = 0;
    if (shared_bytes != 0)
        TRY(ask(function, limit, &allowed));
    if (shared_bytes > allowed && CU(cuFuncSetAttribute, function, limit, (int)shared_bytes))
        return FAIL(GPUSYNC_NOT_RESIDENT, "%zu bytes of dynamic shared memory do not fit a block",
                    shared_bytes);
    return GPUSYNC_OK;
}

void gpusync_cuda_allow_shared(void *function, size_t shared_bytes)
{
    allow_shared(function, shared_bytes);
}

#if CUDA_VERSION >= 11080
/* A launch in clusters. It points into itself. */
struct clustered {
    CUlaunchConfig config;
    CUlaunchAttribute attributes[2];
};

static void describe(struct clustered *to, const gpusync_launch_options *launch)
{
    const uint32_t *grid = launch->grid;
    const uint32_t *block = launch->block;
    const uint32_t *cluster = launch->cluster;
    *to = (struct clustered){
        .config = {grid[0], grid[1], grid[2], block[0], block[1], block[2],
                   (unsigned)launch->shared_bytes, launch->stream, to->attributes,
                   .numAttrs = launch->flags & GPUSYNC_LAUNCH_COOPERATIVE ? 2 : 1},
        .attributes = {{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                        .value.clusterDim = {cluster[0], cluster[1], cluster[2]}},
                       {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1}}};
}

/* A cluster must fit one group of multiprocessors, so some of each group stay empty. The driver
 * knows the groups, and the stream's share of them. Leaves @p blocks alone if there are no
 * clusters. */
static gpusync_status count_in_clusters(CUfunction function, gpusync_launch_options launch,
                                        uint32_t *blocks)
{
    if (volume(launch.cluster) == 1) {
        TRY(ask(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, &launch.cluster[0]));
        if (launch.cluster[0] == 0)
            return GPUSYNC_OK;
        TRY(ask(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, &launch.cluster[1]));
        TRY(ask(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, &launch.cluster[2]));
    }
    struct clustered one;
    int clusters = 0;
    memcpy(launch.grid, launch.cluster, sizeof launch.grid);
    launch.flags = 0;
    describe(&one, &launch);
    const CUresult result =
        gpusync_cuda.cuOccupancyMaxActiveClusters(&clusters, function, &one.config);
    *blocks = result ? 0 : (uint32_t)clusters * (uint32_t)volume(launch.cluster);
    return result == CUDA_ERROR_INVALID_CLUSTER_SIZE
               ? GPUSYNC_OK
               : gpusync_cuda_check(result, "cuOccupancyMaxActiveClusters");
}
#endif

gpusync_status gpusync_cuda_capacity(const struct device *device, void *function,
                                     const gpusync_launch_options *launch, uint32_t units,
                                     uint32_t *blocks)
{
    uint32_t most_threads = 0;
    int each = 0;
    /* The occupancy query ignores launch bounds. */
    TRY(ask(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &most_threads));
    if (launch->block[0] <= most_threads)
        TRY(CU(cuOccupancyMaxActiveBlocksPerMultiprocessor, &each, function, (int)launch->block[0],
               launch->shared_bytes));
    *blocks = (uint32_t)each * units;
#if CUDA_VERSION >= 11080
    if (each && device->has_clusters)
        return count_in_clusters(function, *launch, blocks);
#endif
    (void)device;
    return GPUSYNC_OK;
}

gpusync_status gpusync_cuda_launch(const struct device *device, void *function,
                                   const gpusync_launch_options *launch, const void *argument,
                                   size_t size)
{
    (void)device;
    void *buffer[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, (void *)argument, CU_LAUNCH_PARAM_BUFFER_SIZE,
                      &size, CU_LAUNCH_PARAM_END};
    TRY(allow_shared(function, launch->shared_bytes));
#if CUDA_VERSION >= 11080
    if (volume(launch->cluster) > 1) {
        struct clustered whole;
        describe(&whole, launch);
        return CU(cuLaunchKernelEx, &whole.config, function, NULL, size ? buffer : NULL);
    }
#endif
    if (launch->flags & GPUSYNC_LAUNCH_COOPERATIVE)
        return CU(cuLaunchCooperativeKernel, function, launch->grid[0], launch->grid[1],
                  launch->grid[2], launch->block[0], launch->block[1], launch->block[2],
                  (unsigned)launch->shared_bytes, launch->stream, (void **)&argument);
    return CU(cuLaunchKernel, function, launch->grid[0], launch->grid[1], launch->grid[2],
              launch->block[0], launch->block[1], launch->block[2], (unsigned)launch->shared_bytes,
              launch->stream, NULL, size ? buffer : NULL);
}
