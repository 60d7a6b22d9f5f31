/* The peers on AMD. */
#include <hip/hip_runtime.h>

#include <hip/hip_cooperative_groups.h>

#include "peers.h"
