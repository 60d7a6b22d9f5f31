/* The peers on AMD. */
#include <hip/hip_runtime.h>

#include <hip/hip_cooperative_groups.h>

#define SHUFFLE_XOR __shfl_xor
#include "peers.h"
