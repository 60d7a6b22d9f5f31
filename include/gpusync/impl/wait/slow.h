/* The one slow loop, GPUSYNC_PRIV_AWAIT(), which one thread of a group runs when polls have not
 * been enough.
 *
 * It backs off and polls. Every half millisecond it checks for an abort, another's failure and the
 * deadline, and now and then it leaves a note for the host. A check can only fail the wait: success
 * comes from the caller's poll alone. The loop orders no memory, so the caller acquires after it.
 *
 * All of it is inline, with no stack, and sets the register count of every kernel that can wait:
 * tests/isa/footprint.py holds the limits. */
#ifndef GPUSYNC_IMPL_WAIT_SLOW_H
#define GPUSYNC_IMPL_WAIT_SLOW_H

#include <gpusync/impl/wait/note.h>
#include <gpusync/impl/wait/poll.h>
#include <gpusync/impl/wait/trap.h>

GPUSYNC_PRIV_BEGIN

GPUSYNC_PRIV_INLINE int gpusync_priv_group_owns_scratch(const gpusync_group *group)
{
    return group->kind == GPUSYNC_PRIV_BLOCK && group->has_scratch;
}

GPUSYNC_PRIV_INLINE gpusync_priv_wait *gpusync_priv_wait_begin(gpusync_priv_wait *wait)
{
    wait->mirror = GPUSYNC_PRIV_NULL;
    wait->waited_ns = 0;
    wait->item = 0;
    wait->checked_at = (uint32_t)gpusync_arch_clock();
    wait->state = GPUSYNC_PRIV_RECORD_WAITING;
    wait->place = GPUSYNC_PRIV_NOWHERE;
    wait->is_fault = 0;
    return wait;
}

/* Begins the wait of a group's leader: a block's in its scratch, and any other in @p own. A block
 * that has no scratch spares its registers all the same. */
GPUSYNC_PRIV_INLINE gpusync_priv_wait *gpusync_priv_wait_lead(const gpusync_group *group,
                                                              gpusync_priv_wait *own)
{
    if (group->kind == GPUSYNC_PRIV_BLOCK && !group->has_scratch)
        own = (gpusync_priv_wait *)gpusync_arch_stacked(own);
    return gpusync_priv_wait_begin(gpusync_priv_group_owns_scratch(group)
                                       ? &group->scratch->priv_wait
                                       : (gpusync_priv_wait *)gpusync_arch_cold(own));
}

GPUSYNC_PRIV_INLINE int gpusync_priv_wait_is_over(const gpusync_priv_wait *wait)
{
    return wait->state >= GPUSYNC_PRIV_RECORD_DONE;
}

/* Lanes in lockstep leave a loop together, so one whose wait is over must give its note back here,
 * and then idle along. */
GPUSYNC_PRIV_INLINE int gpusync_priv_wait_lasts(gpusync_priv_wait *wait)
{
    if (gpusync_priv_wait_is_over(wait) && wait->place)
        gpusync_priv_note_leave(wait);
    const int lasts = !gpusync_priv_wait_is_over(wait);
    return GPUSYNC_ARCH_IS_LOCKSTEP ? gpusync_arch_ballot(~(uint64_t)0, lasts) != 0 : lasts;
}

/* Backs off, and says whether a check is due, as one is every half millisecond.
 *
 * Each wait in a chain adds its last sleep to those behind it, so a sleep is 1/65,536 of the time
 * waited: more would feed on itself. The clock is read before the caller's next poll, so that a
 * waiter that was stopped looks once more before it gives up. */
GPUSYNC_PRIV_INLINE int gpusync_priv_wait_rest(gpusync_priv_wait *wait, uint32_t longest_gap_ns)
{
    const int sleeps_long = wait->state == GPUSYNC_PRIV_RECORD_IDLE || wait->waited_ns >> 32;
    gpusync_arch_pause(gpusync_arch_opaque(sleeps_long ? ~0U : (uint32_t)wait->waited_ns) >> 16);
    uint32_t ticks = (uint32_t)gpusync_arch_clock() - wait->checked_at;
    wait->note_is_due = 0;
    if (GPUSYNC_PRIV_LIKELY(ticks < GPUSYNC_PRIV_CHECK_TICKS))
        return 0;
    wait->checked_at += ticks;
    /* A longer gap is time in which this thread did not run. */
    if (ticks > longest_gap_ns / GPUSYNC_ARCH_NS_PER_TICK)
        ticks = longest_gap_ns / GPUSYNC_ARCH_NS_PER_TICK;
    const uint32_t rate = GPUSYNC_ARCH_CLOCK_VARIES && wait->mirror
                              ? gpusync_priv_device_load_u32(&wait->mirror->ns_per_tick_q16)
                              : 0;
    const uint32_t ns =
        rate ? (uint32_t)((uint64_t)ticks * rate >> 16) : ticks * GPUSYNC_ARCH_NS_PER_TICK;
    wait->note_is_due =
        (uint32_t)wait->waited_ns % GPUSYNC_PRIV_NOTE_PERIOD_NS + ns >= GPUSYNC_PRIV_NOTE_PERIOD_NS;
    wait->waited_ns += ns;
    return 1;
}

/* The object's deadline and abort are the host's to change at any time. One waiter in each period
 * fetches them for all, and so does one that would time out by a copy that may be old. Returns the
 * deadline. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_wait_refresh(const gpusync_priv_wait *wait,
                                                       gpusync_priv_mirror *mirror,
                                                       int deadline_applies)
{
    const int has_turn = gpusync_priv_takes_turn(&mirror->visited_at, wait->checked_at);
    uint64_t timeout_ns = gpusync_priv_device_load(&mirror->timeout_ns);
    if (has_turn || (deadline_applies && wait->waited_ns >= timeout_ns)) {
        const gpusync_control *control = gpusync_priv_control_of(mirror);
        if (gpusync_priv_host_load(&control->abort))
            gpusync_arch_store_u32(&mirror->alarm, gpusync_arch_opaque(GPUSYNC_ABORTED),
                                   GPUSYNC_SCOPE_AGENT);
        timeout_ns = gpusync_priv_host_load(&control->timeout_ns);
        gpusync_arch_store(&mirror->timeout_ns, timeout_ns, GPUSYNC_SCOPE_AGENT);
    }
    return timeout_ns;
}

/* The mirror of the object that watches over a wait: the group's own. A wait within a block may
 * have none, and then borrows the object that was opened last. */
GPUSYNC_PRIV_INLINE gpusync_priv_mirror *gpusync_priv_find_mirror(const gpusync_group *group,
                                                                  gpusync_scope scope)
{
    uint64_t control = gpusync_arch_opaque_u64((uint64_t)group->handle.control);
    uint64_t hint = gpusync_arch_opaque_u64(group->handle.mirror);
    if (!control && scope == GPUSYNC_SCOPE_BLOCK) {
        control = (uint64_t)group->opened.control;
        hint = group->opened.mirror;
        if (!control && group->scratch) {
            control = gpusync_arch_load(&group->scratch->priv_opened[0], GPUSYNC_SCOPE_BLOCK);
            hint = gpusync_arch_load(&group->scratch->priv_opened[1], GPUSYNC_SCOPE_BLOCK);
        }
    }
    return gpusync_priv_mirror_of(control, hint);
}

/* The same object, for a failure that no wait found. */
GPUSYNC_PRIV_INLINE gpusync_priv_handle gpusync_priv_find_handle(const gpusync_group *group,
                                                                 gpusync_scope scope)
{
    const gpusync_priv_mirror *mirror = gpusync_priv_find_mirror(group, scope);
    const gpusync_priv_handle handle = {
        mirror ? gpusync_priv_control_of(mirror) : GPUSYNC_PRIV_NULL, (uint64_t)mirror};
    return handle;
}

/* Fails the wait on an @p alarm, which is another's failure or 0, on an abort, or at its deadline.
 * That is the call's @p timeout_ns, or else the group's, or else the object's. A borrowed object
 * gives the context's deadline instead, and itself fails only if that, or its abort, ends the
 * wait. */
GPUSYNC_PRIV_INLINE void gpusync_priv_wait_check(gpusync_priv_wait *wait,
                                                 const gpusync_group *group, gpusync_scope scope,
                                                 uint64_t timeout_ns, uint32_t alarm)
{
    if (!wait->mirror)
        wait->mirror = gpusync_priv_find_mirror(group, scope);
    wait->may_be_fault = gpusync_arch_opaque_u64((uint64_t)group->handle.control) != 0;
    uint64_t limit_ns = gpusync_arch_opaque_u64(GPUSYNC_PRIV_DEVICE_TIMEOUT_NS);
    if (wait->mirror && !alarm) {
        limit_ns = gpusync_priv_wait_refresh(
            wait, wait->mirror, wait->may_be_fault && !(timeout_ns | group->timeout_ns));
        if (!wait->may_be_fault)
            limit_ns = gpusync_priv_device_load(&wait->mirror->context_timeout_ns);
        alarm = gpusync_priv_device_load_u32(&wait->mirror->alarm);
        wait->may_be_fault |= alarm | !(timeout_ns | group->timeout_ns);
    }
    if (timeout_ns | group->timeout_ns)
        limit_ns = timeout_ns ? timeout_ns : group->timeout_ns;
    wait->state =
        limit_ns == GPUSYNC_TIMEOUT_IDLE ? GPUSYNC_PRIV_RECORD_IDLE : GPUSYNC_PRIV_RECORD_WAITING;
    if (alarm || wait->waited_ns >= limit_ns)
        gpusync_priv_wait_end(wait, alarm ? alarm : (uint32_t)GPUSYNC_TIMEOUT);
}

/* The one slow loop, which is the rest of a function that returns the wait's status. It polls with
 * the expression @p is_met. Every half millisecond, and as soon as @p has_failed holds, it runs
 * @p check, which calls gpusync_priv_wait_check() and fills in the note that may then open.
 *
 * The early return is on the path of every hop in a chain of waits. */
#define GPUSYNC_PRIV_AWAIT(wait, is_met, has_failed, check)                                 \
    do {                                                                                    \
        const int check_is_due = gpusync_priv_wait_rest(wait, GPUSYNC_PRIV_LONGEST_GAP_NS); \
        const int may_return = !GPUSYNC_ARCH_IS_LOCKSTEP && !(wait)->place;                 \
        if (GPUSYNC_ARCH_IS_LOCKSTEP && gpusync_priv_wait_is_over(wait))                    \
            continue;                                                                       \
        const int met = (is_met);                                                           \
        if (met & may_return)                                                               \
            return GPUSYNC_OK;                                                              \
        if (met)                                                                            \
            gpusync_priv_wait_end(wait, GPUSYNC_OK);                                        \
        else if (check_is_due || (has_failed))                                              \
            (check);                                                                        \
    } while (gpusync_priv_wait_lasts(wait));                                                \
    return gpusync_priv_wait_status(wait)

GPUSYNC_PRIV_END

#endif
