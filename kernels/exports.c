/* The bitcode library: the inline API, compiled once more as real symbols. Including both headers
 * has the compiler check one against the other. */
#define GPUSYNC_DEVICE_API
#define GPUSYNC_COMMON_API

#include <gpusync/abi.h>
#include <gpusync/device.h>
