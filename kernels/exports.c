/* The bitcode library: the inline API, compiled once more as real symbols. */
#define GPUSYNC_DEVICE_API
#define GPUSYNC_COMMON_API

#ifdef __NVPTX__
#include <gpusync/types.h>

/* Triton would inline it only after optimising, and so leave in the caller's loop all that is the
 * same in every round. */
__attribute__((always_inline)) gpusync_status gpusync_grid_sync_once(uint64_t address,
                                                                     uint64_t timeout_ns);
#endif

#include <gpusync/device.h>
