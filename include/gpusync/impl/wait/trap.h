/* Trapping, for objects that were made with GPUSYNC_FLAG_TRAP.
 *
 * A trap stops every thread, also the one that is writing the report. So each that fails first
 * waits until the host has the object's status, which is written last. */
#ifndef GPUSYNC_IMPL_WAIT_TRAP_H
#define GPUSYNC_IMPL_WAIT_TRAP_H

#include <gpusync/impl/wait/access.h>

GPUSYNC_PRIV_BEGIN

/* About 8 s, which is enough for the census of any grid that runs. */
#define GPUSYNC_PRIV_TRAP_LOOKS 8192U

/* Traps if the object, which may be NULL, has failed and asks for that. */
GPUSYNC_PRIV_INLINE void gpusync_priv_trap_if_asked(const gpusync_priv_mirror *mirror)
{
    if (!mirror || !gpusync_priv_device_load_u32(&mirror->traps) ||
        !gpusync_priv_device_load(&mirror->fault_claim))
        return;
    const gpusync_control *control = gpusync_priv_control_of(mirror);
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t looks = GPUSYNC_PRIV_TRAP_LOOKS;
         looks && !gpusync_priv_host_load(&control->status); looks--)
        gpusync_arch_pause(gpusync_arch_opaque((uint32_t)GPUSYNC_PRIV_MS));
    gpusync_priv_host_store(control->context_failed, 1);
    /* Pairs with the host's status calls and the peers' polls: a trap may drop stores that are
     * still on their way. No check can catch its loss. */
    gpusync_arch_fence_release(GPUSYNC_SCOPE_SYSTEM);
    gpusync_arch_trap();
}

/* Every call that waits returns its @p status through here, after it has told its peers. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_conclude(gpusync_priv_handle handle,
                                                         gpusync_status status)
{
    if (GPUSYNC_PRIV_UNLIKELY(status)) {
        GPUSYNC_PRIV_FAILING();
        gpusync_priv_trap_if_asked(gpusync_priv_mirror_of_handle(handle));
        return status == GPUSYNC_NOT_RESIDENT ? GPUSYNC_NOT_RESIDENT : gpusync_priv_failure(status);
    }
    return GPUSYNC_OK;
}

GPUSYNC_PRIV_END

#endif
