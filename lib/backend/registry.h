/* The back ends that this build has. */
#ifndef GPUSYNC_LIB_BACKEND_REGISTRY_H
#define GPUSYNC_LIB_BACKEND_REGISTRY_H

#include "backend/backend.h"

/* Describes a device, and says which back end has it. */
gpusync_status gpusync_device_find(gpusync_backend which, int32_t ordinal,
                                   const struct backend **backend, gpusync_device_info *info);

/* Replaces another process's ordinal in @p info with this one's. GPUSYNC_NOT_FOUND if the device is
 * hidden from this process. */
gpusync_status gpusync_device_recognise(const struct backend *backend, gpusync_device_info *info);

#endif
