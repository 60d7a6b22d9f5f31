/* Whole programs, each beside its peers. A peer is left out where its library does not exist. */
#include <gpusync/device.h>

#ifdef __HIP__
#include <hip/hip_cooperative_groups.h>
#elif defined(__NVCC__)
#include <cooperative_groups.h>
#include <cuda/atomic>
#include <cuda/barrier>

using device_word = cuda::atomic_ref<uint64_t, cuda::thread_scope_device>;

#include "solver.cuh"
#endif

#include "chain.h"
#include "search.h"
#include "tasks.h"
