/** @file
 * The sizes of device/types.h as functions, for callers that can only link. */
#ifndef GPUSYNC_DEVICE_STORAGE_H
#define GPUSYNC_DEVICE_STORAGE_H

#include <gpusync/device/types.h>

GPUSYNC_PRIV_BEGIN

/** The bytes that @p type needs, or 0 if there is no such type. */
GPUSYNC_COMMON_API uint32_t gpusync_storage_size(gpusync_storage type);

/** The alignment that @p type needs, or 0 if there is no such type. */
GPUSYNC_COMMON_API uint32_t gpusync_storage_align(gpusync_storage type);

GPUSYNC_PRIV_END

#ifndef GPUSYNC_PRIV_LINKED
#include <gpusync/impl/storage.h>
#endif

#endif
