/* The bitcode library: the inline API, compiled once more as real symbols. */
#define GPUSYNC_DEVICE_API
#define GPUSYNC_COMMON_API

#include <gpusync/device.h>
