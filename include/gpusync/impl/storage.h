/* The bodies of device/storage.h. */
#ifndef GPUSYNC_IMPL_STORAGE_H
#define GPUSYNC_IMPL_STORAGE_H

GPUSYNC_PRIV_BEGIN

GPUSYNC_COMMON_API uint32_t gpusync_storage_size(gpusync_storage type)
{
    switch (type) {
    case GPUSYNC_STORAGE_SCRATCH:
        return GPUSYNC_SCRATCH_SIZE;
    case GPUSYNC_STORAGE_GROUP:
        return GPUSYNC_GROUP_SIZE;
    case GPUSYNC_STORAGE_GRID_SESSION:
        return GPUSYNC_GRID_SESSION_SIZE;
    case GPUSYNC_STORAGE_LSA_SESSION:
        return GPUSYNC_LSA_SESSION_SIZE;
    case GPUSYNC_STORAGE_SIGNAL_SESSION:
        return GPUSYNC_SIGNAL_SESSION_SIZE;
    case GPUSYNC_STORAGE_SYSTEM_SESSION:
        return GPUSYNC_SYSTEM_SESSION_SIZE;
    case GPUSYNC_STORAGE_NOTIFIER_SESSION:
        return GPUSYNC_NOTIFIER_SESSION_SIZE;
    case GPUSYNC_STORAGE_WORLD_SESSION:
        return GPUSYNC_WORLD_SESSION_SIZE;
    case GPUSYNC_STORAGE_LOCK_SESSION:
        return GPUSYNC_LOCK_SESSION_SIZE;
    case GPUSYNC_STORAGE_SPIN:
        return GPUSYNC_SPIN_SIZE;
    default:
        return 0;
    }
}

GPUSYNC_COMMON_API uint32_t gpusync_storage_align(gpusync_storage type)
{
    return gpusync_storage_size(type) ? GPUSYNC_SESSION_ALIGN : 0;
}

GPUSYNC_PRIV_END

#endif
