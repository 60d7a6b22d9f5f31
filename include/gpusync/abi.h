/** @file
 * The device API as symbols of libgpusync_device.TARGET.bc. Include this or <gpusync/device.h>,
 * whose headers describe each function.
 *
 * Enumerations are 32-bit integers, and pointers are generic. Every function is convergent. */
#ifndef GPUSYNC_ABI_H
#define GPUSYNC_ABI_H

#include <gpusync/device/types.h>

/* HIP and CUDA have teams inline, since their host code uses them too. */
#ifdef GPUSYNC_PRIV_SINGLE_SOURCE
#include <gpusync/team.h>
#endif

/* From here on, the headers give prototypes of symbols, and no bodies. */
#ifdef GPUSYNC_PRIV_API_IS_INLINE
#ifdef GPUSYNC_CHECKED
#error "the bitcode library has no checks: include <gpusync/device.h> for GPUSYNC_CHECKED"
#endif
#define GPUSYNC_PRIV_LINKED
#undef GPUSYNC_DEVICE_API
#undef GPUSYNC_COMMON_API
#define GPUSYNC_COMMON_API GPUSYNC_DEVICE_API
#if defined(__clang__) && defined(GPUSYNC_PRIV_ENTRY)
#define GPUSYNC_DEVICE_API GPUSYNC_PRIV_ON_DEVICE __attribute__((convergent))
#else
#define GPUSYNC_DEVICE_API GPUSYNC_PRIV_ON_DEVICE
#endif
#endif

#include <gpusync/device.h>

#endif
