/* The one wait loop. Every wait on memory in this library goes through it. It is not API. */
#ifndef GPUSYNC_DEVICE_WAIT_H
#define GPUSYNC_DEVICE_WAIT_H

#include <gpusync/device/record.h>

GPUSYNC_PRIV_BEGIN

/* A slow wait reads its control once a millisecond, and rewrites its record every 16th time. */
#define GPUSYNC_PRIV_CHECK_TICKS ((uint32_t)GPUSYNC_PRIV_MS / GPUSYNC_ARCH_NS_PER_TICK)
#define GPUSYNC_PRIV_CHECKS_PER_RECORD 16U
#define GPUSYNC_PRIV_MAX_PAUSE_NS 100000U

/* Looks at the words once, and says whether the wait has succeeded. */
GPUSYNC_PRIV_INLINE int gpusync_priv_wait_poll(gpusync_priv_wait *wait)
{
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t i = wait->need_all ? wait->which : 0; i < wait->count; i++) {
        wait->which = i;
        wait->seen = gpusync_arch_poll(wait->words + i, wait->scope);
        const int met =
            ((uint32_t)wait->seen & wait->fail_mask) == 0 &&
            gpusync_priv_holds(wait->seen & ~wait->ignored, wait->compare, wait->target);
        if (met != (int)wait->need_all)
            return met;
    }
    return (int)wait->need_all;
}

/* A failure that does not show in the polled word: an abort, or another participant's. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_wait_alarm(gpusync_priv_wait *wait)
{
    const uint64_t *alarm = wait->lines ? &wait->lines->status : wait->alarm;
    uint64_t failed = alarm ? gpusync_arch_load(alarm, wait->scope) : 0;
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t i = 0; wait->row && i < wait->participants && !failed; i++) {
        const uint32_t peer = gpusync_priv_roster_member(wait, i);
        const uint64_t inbox =
            gpusync_arch_load(gpusync_priv_lsa_inboxes(wait->row) + peer, GPUSYNC_SCOPE_SYSTEM);
        failed = inbox & GPUSYNC_PRIV_FAILED;
        if (failed) {
            wait->peer = peer;
            wait->seen = inbox;
        }
    }
    if (!failed && wait->control && gpusync_priv_host_load(&wait->control->abort))
        return GPUSYNC_ABORTED;
    return (gpusync_status)failed;
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_wait_elapsed_ns(const gpusync_priv_wait *wait)
{
    const uint64_t rate = wait->control ? wait->control->trace->ns_per_tick_q16 : 0;
    const uint64_t ticks = gpusync_arch_clock() - wait->start;
    return rate ? (ticks >> 8) * rate >> 8 : ticks * GPUSYNC_ARCH_NS_PER_TICK;
}

/* Read at every check, so that a captured graph sees a new deadline. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_wait_timeout_ns(const gpusync_priv_wait *wait)
{
    if (wait->timeout_ns != GPUSYNC_TIMEOUT_DEFAULT)
        return wait->timeout_ns;
    return wait->control ? gpusync_priv_host_load(&wait->control->timeout_ns)
                         : GPUSYNC_PRIV_DEVICE_TIMEOUT_NS;
}

/* Polls until the next check is due. Pausing for 1/16 of the time waited bounds what backing off
 * adds to a wait. */
GPUSYNC_PRIV_INLINE int gpusync_priv_wait_back_off(gpusync_priv_wait *wait)
{
    const uint32_t start = (uint32_t)gpusync_arch_clock();
    uint32_t ticks = 0;
    do {
        gpusync_arch_pause(wait->checks == 0 ? ticks * GPUSYNC_ARCH_NS_PER_TICK / 16
                                             : GPUSYNC_PRIV_MAX_PAUSE_NS);
        /* The clock is read first, so that a wait that was descheduled looks before it gives up. */
        ticks = (uint32_t)gpusync_arch_clock() - start;
        if (gpusync_priv_wait_poll(wait) || ((uint32_t)wait->seen & wait->fail_mask))
            return 1;
    } while (ticks < GPUSYNC_PRIV_CHECK_TICKS);
    return 0;
}

/* Backs off until the next check, and makes it. Returns whether a record may be due. */
GPUSYNC_PRIV_INLINE int gpusync_priv_wait_check(gpusync_priv_wait *wait)
{
    if (gpusync_priv_wait_back_off(wait)) {
        wait->status = (gpusync_status)(wait->seen & wait->fail_mask);
        wait->state = GPUSYNC_PRIV_RECORD_DONE;
        if (!wait->status && wait->slot == GPUSYNC_PRIV_NO_RECORD)
            return 0; /* without a trip to the host */
    }
    wait->waited_ns = gpusync_priv_wait_elapsed_ns(wait);
    if (wait->state == GPUSYNC_PRIV_RECORD_DONE)
        return 1;

    const uint64_t timeout_ns = gpusync_priv_wait_timeout_ns(wait);
    wait->state =
        timeout_ns == GPUSYNC_TIMEOUT_IDLE ? GPUSYNC_PRIV_RECORD_IDLE : GPUSYNC_PRIV_RECORD_WAITING;
    wait->status = wait->waited_ns >= timeout_ns ? GPUSYNC_TIMEOUT : gpusync_priv_wait_alarm(wait);
    if (wait->status)
        return 1;
    if (++wait->checks % GPUSYNC_PRIV_CHECKS_PER_RECORD != 0 || !wait->control)
        return 0;
    if (wait->slot == GPUSYNC_PRIV_NO_RECORD)
        wait->slot = gpusync_priv_record_claim(wait);
    return 1;
}

/* The whole slow path. A wait that comes with a status has only that to report. It is one function
 * with no calls, since the registers of nested calls add up in the kernel's count. */
GPUSYNC_ARCH_COLD void gpusync_priv_wait_slowly(gpusync_priv_wait *wait)
{
    wait->start = gpusync_arch_clock();
    wait->slot = GPUSYNC_PRIV_NO_RECORD;
    /* A lane that left the loop would stand still until its warp's other pollers had, and keep the
     * record that they need. */
    do {
        if (wait->state >= GPUSYNC_PRIV_RECORD_DONE)
            continue;
        if (wait->status || gpusync_priv_wait_check(wait))
            gpusync_priv_record_update(wait);
        if (wait->state >= GPUSYNC_PRIV_RECORD_DONE && wait->slot != GPUSYNC_PRIV_NO_RECORD)
            gpusync_priv_record_drop(wait);
    } while (gpusync_arch_lockstep_any(wait->state < GPUSYNC_PRIV_RECORD_DONE));
}

/* A failure that no wait of the caller's found. @p lines is the grid barrier to fail, if any.
 * Returns the status that stands. */
GPUSYNC_ARCH_COLD_CALLER gpusync_status gpusync_priv_fail(gpusync_control *control,
                                                          gpusync_priv_grid_line *lines,
                                                          gpusync_status status, uint32_t why,
                                                          uint32_t seen, uint32_t expected)
{
    gpusync_priv_wait wait = GPUSYNC_PRIV_ZERO;
    wait.control = control;
    wait.lines = lines;
    wait.why = why;
    wait.seen = seen;
    wait.target = expected;
    wait.status = status;
    gpusync_priv_wait_slowly(&wait);
    return wait.status;
}

/* Reports a call that was refused before it touched the object's state. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_misuse(gpusync_control *control, uint32_t why,
                                                       uint32_t seen, uint32_t expected)
{
    gpusync_priv_fail(control, GPUSYNC_PRIV_NULL, GPUSYNC_MISUSE, why, seen, expected);
    return GPUSYNC_MISUSE;
}

/* @p status, in a form that the compiler can tell from success. It then keeps the checks of a
 * session's status out of the caller's loop. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_failure(gpusync_status status)
{
    if (status == GPUSYNC_TIMEOUT)
        return GPUSYNC_TIMEOUT;
    return (gpusync_status)(GPUSYNC_ABORTED | (status & 1));
}

/* A wait for one word. Callers fill in what else applies. */
GPUSYNC_PRIV_INLINE gpusync_priv_wait gpusync_priv_wait_for(const uint64_t *word,
                                                            gpusync_compare compare,
                                                            uint64_t target, gpusync_scope scope)
{
    gpusync_priv_wait wait = GPUSYNC_PRIV_ZERO;
    wait.words = word;
    wait.count = 1;
    wait.compare = compare;
    wait.target = target;
    wait.scope = scope;
    return wait;
}

/* Waits, and orders nothing: on success the caller acquires with gpusync_arch_poll_done(). */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_wait_run(gpusync_priv_wait *wait)
{
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t polls = 0; polls < GPUSYNC_ARCH_FAST_POLLS; polls++) {
        /* Another's failure is left for the slow path to find, which saves a branch here. */
        if (GPUSYNC_PRIV_LIKELY(gpusync_priv_wait_poll(wait)))
            return GPUSYNC_OK;
        gpusync_arch_pause(0);
    }
    if (wait->hurried)
        return GPUSYNC_TIMEOUT;

    /* Only this copy has its address taken, so a fast wait builds no description in memory. */
    gpusync_priv_wait slow = *wait;
    gpusync_priv_wait_slowly(&slow);
    wait->grid_plan = slow.grid_plan;
    wait->lsa_plan = slow.lsa_plan;
    wait->which = slow.which;
    wait->seen = slow.seen;
    return slow.status;
}

GPUSYNC_PRIV_END

#endif
