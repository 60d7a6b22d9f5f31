/* An object's first failure, which is called its fault.
 *
 * Many threads can fail at once, and the host's memory has no atomics. So they race for a word in
 * the mirror. The winner alone writes the note in the control, then the object's status, and last
 * the context's flag. The host reads in the opposite order. */
#ifndef GPUSYNC_IMPL_WAIT_FAULT_H
#define GPUSYNC_IMPL_WAIT_FAULT_H

#include <gpusync/impl/wait/access.h>

GPUSYNC_PRIV_BEGIN

/* The note for the object's first failure, unless another has taken it. */
GPUSYNC_PRIV_INLINE gpusync_priv_note *gpusync_priv_fault_claim(gpusync_priv_mirror *mirror)
{
    if (gpusync_priv_device_load(&mirror->fault_claim) ||
        gpusync_arch_cas(&mirror->fault_claim, 0, 1, GPUSYNC_SCOPE_AGENT))
        return GPUSYNC_PRIV_NULL;
    return (gpusync_priv_note *)(void *)&gpusync_priv_control_of(mirror)->fault;
}

/* What every note says. */
GPUSYNC_PRIV_INLINE void gpusync_priv_note_describe(gpusync_priv_note *note, uint32_t kind,
                                                    uint32_t detail, uint32_t index)
{
    gpusync_priv_host_store_u32(&note->index, index);
    gpusync_priv_host_store_u32(&note->detail, detail);
    gpusync_priv_host_store_u32(&note->kind, kind);
    gpusync_priv_host_store_u32(&note->is_note, 1);
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t block;
        uint32_t blocks;
        gpusync_arch_locate(axis, &block, &blocks);
        gpusync_priv_host_store_u32(&note->block[axis], block);
        gpusync_priv_host_store_u32(&note->grid[axis], blocks);
    }
}

GPUSYNC_PRIV_INLINE void gpusync_priv_tell_host(gpusync_control *control, gpusync_status status)
{
    /* Both releases pair with the acquire loads of the host's status calls, so that a flag implies
     * its status and a status its note. Relaxed stores to the host may land in any order. No check
     * can catch their loss. */
    gpusync_arch_fence_release(GPUSYNC_SCOPE_SYSTEM);
    gpusync_priv_host_store(&control->status, status);
    gpusync_arch_fence_release(GPUSYNC_SCOPE_SYSTEM);
    gpusync_priv_host_store(control->context_failed, 1);
}

/* Reports a failure that no wait found. @p why is one of GPUSYNC_PRIV_WHY_*. It writes no version,
 * since the status announces a fault. */
GPUSYNC_PRIV_INLINE void gpusync_priv_fault_report(gpusync_priv_handle handle,
                                                   gpusync_status status, uint32_t why,
                                                   uint32_t seen, uint32_t expected,
                                                   const void *grid)
{
    GPUSYNC_PRIV_FAILING();
    gpusync_priv_mirror *mirror = gpusync_priv_mirror_of_handle(handle);
    gpusync_priv_note *note = mirror ? gpusync_priv_fault_claim(mirror) : GPUSYNC_PRIV_NULL;
    if (!note)
        return;
    gpusync_priv_host_store(&note->mark, (uint64_t)grid);
    gpusync_priv_host_store(&note->expected, expected);
    gpusync_priv_host_store(&note->seen, seen);
    gpusync_priv_host_store(&note->outcome, (uint32_t)status << 4 | GPUSYNC_PRIV_RECORD_FAILED);
    gpusync_priv_note_describe(note, GPUSYNC_PRIV_WAIT_UNRECORDED, why, 0);
    gpusync_priv_tell_host(gpusync_priv_control_of(mirror), status);
}

/* Reports a call that was refused before it touched the object's state. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_misuse(gpusync_priv_handle handle, uint32_t why,
                                                       uint32_t seen, uint32_t expected)
{
    gpusync_priv_fault_report(handle, GPUSYNC_MISUSE, why, seen, expected, GPUSYNC_PRIV_NULL);
    return GPUSYNC_MISUSE;
}

/* Whether a view comes from a library that knows this header's layout. If not, tells it. */
GPUSYNC_PRIV_INLINE int gpusync_priv_layout_matches(uint32_t layout, gpusync_priv_handle handle)
{
    if (GPUSYNC_PRIV_LIKELY(layout == GPUSYNC_PRIV_LAYOUT && (handle.mirror || !handle.control)))
        return 1;
    if (handle.control) {
        gpusync_priv_host_store(&handle.control->foreign_layout, layout == GPUSYNC_PRIV_LAYOUT
                                                                     ? GPUSYNC_PRIV_MIRROR_LAYOUT
                                                                     : GPUSYNC_PRIV_LAYOUT);
        gpusync_priv_tell_host(handle.control, GPUSYNC_MISMATCH);
    }
    return 0;
}

GPUSYNC_PRIV_END

#endif
