/* Loads and stores for slow code: relaxed, of the host's memory or of the device's.
 *
 * Slow code hides its operands, or the compiler would prepare them ahead of the caller's loop, in
 * registers. */
#ifndef GPUSYNC_IMPL_WAIT_ACCESS_H
#define GPUSYNC_IMPL_WAIT_ACCESS_H

#include <gpusync/device/thread.h>
#include <gpusync/device/types.h>
#include <gpusync/private/state.h>

GPUSYNC_PRIV_BEGIN

GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_host_load(const uint64_t *word)
{
    return gpusync_arch_load(word, GPUSYNC_SCOPE_SYSTEM);
}

GPUSYNC_PRIV_INLINE void gpusync_priv_host_store(uint64_t *word, uint64_t value)
{
    gpusync_arch_store(word, gpusync_arch_opaque_u64(value), GPUSYNC_SCOPE_SYSTEM);
}

GPUSYNC_PRIV_INLINE void gpusync_priv_host_store_u32(uint32_t *word, uint32_t value)
{
    gpusync_arch_store_u32(word, gpusync_arch_opaque(value), GPUSYNC_SCOPE_SYSTEM);
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_device_load(const uint64_t *word)
{
    return gpusync_arch_load(word, GPUSYNC_SCOPE_AGENT);
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_device_load_u32(const uint32_t *word)
{
    return gpusync_arch_load_u32(word, GPUSYNC_SCOPE_AGENT);
}

/* A view's control is the caller's to replace, so the mirror that came with it is only a hint. */
GPUSYNC_PRIV_INLINE gpusync_priv_mirror *gpusync_priv_mirror_of(uint64_t control, uint64_t hint)
{
    if (!control)
        return GPUSYNC_PRIV_NULL;
    if (hint <= GPUSYNC_PRIV_NO_MIRROR ||
        gpusync_priv_device_load(&((gpusync_priv_mirror *)hint)->control) != control)
        hint = gpusync_priv_host_load(&((gpusync_control *)control)->mirror);
    return (gpusync_priv_mirror *)hint;
}

GPUSYNC_PRIV_INLINE gpusync_priv_mirror *gpusync_priv_mirror_of_handle(gpusync_priv_handle handle)
{
    return gpusync_priv_mirror_of(gpusync_arch_opaque_u64((uint64_t)handle.control),
                                  gpusync_arch_opaque_u64(handle.mirror));
}

GPUSYNC_PRIV_INLINE gpusync_control *gpusync_priv_control_of(const gpusync_priv_mirror *mirror)
{
    return (gpusync_control *)gpusync_priv_device_load(&mirror->control);
}

GPUSYNC_PRIV_END

#endif
