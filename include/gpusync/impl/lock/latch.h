/* Latches. The word counts the arrivals. Waiters look for the exact count, so that one too many
 * opens nothing.
 *
 * A latch never starts anew by itself: it could not tell a slow waiter of one round from a fast one
 * of the next. */
#ifndef GPUSYNC_IMPL_LOCK_LATCH_H
#define GPUSYNC_IMPL_LOCK_LATCH_H

#include <gpusync/impl/lock/call.h>

GPUSYNC_PRIV_BEGIN

GPUSYNC_DEVICE_API gpusync_status gpusync_latch_count_down(const gpusync_latch_session *session,
                                                           uint32_t index, uint32_t count)
{
    gpusync_priv_lock_call call;
    if (gpusync_priv_lock_begin(&call, &session->locks, GPUSYNC_PRIV_WAIT_LATCH, index,
                                GPUSYNC_ORDER_RELEASE) &&
        gpusync_priv_lock_is_sound(&call, 0,
                                   count > session->locks.start ? GPUSYNC_PRIV_WHY_OVER_COUNT
                                                                : GPUSYNC_PRIV_WHY_NONE)) {
        /* Pairs with the acquire in gpusync_priv_latch_pass(). Without it the latch could open
         * ahead of the data that it announces. */
        gpusync_arch_fence_release(gpusync_priv_lock_scope(&call));
        const uint64_t word = gpusync_priv_lock_add(&call, count * GPUSYNC_PRIV_LOCK_COUNT);
        gpusync_priv_lock_is_sound(&call, word,
                                   (word >> 32) + count > session->locks.start
                                       ? GPUSYNC_PRIV_WHY_OVER_COUNT
                                       : GPUSYNC_PRIV_WHY_NONE);
    }
    return gpusync_priv_lock_end(&call, GPUSYNC_PRIV_NULL);
}

/* Pairs with the release in gpusync_latch_count_down(). Without it the group could read stale data
 * from its cache. */
GPUSYNC_PRIV_INLINE void gpusync_priv_latch_pass(const gpusync_priv_lock_call *call)
{
    gpusync_arch_poll_done(gpusync_priv_lock_scope(call));
}

GPUSYNC_DEVICE_API gpusync_status gpusync_latch_wait(const gpusync_latch_session *session,
                                                     uint32_t index, uint64_t timeout_ns)
{
    gpusync_priv_lock_call call;
    if (gpusync_priv_lock_begin(&call, &session->locks, GPUSYNC_PRIV_WAIT_LATCH, index,
                                GPUSYNC_ORDER_ACQUIRE)) {
        gpusync_priv_lock_aim(&call, GPUSYNC_EQ, session->locks.start);
        gpusync_priv_lock_wait(&call, timeout_ns);
        gpusync_priv_latch_pass(&call);
    }
    return gpusync_priv_lock_end(&call, GPUSYNC_PRIV_NULL);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_latch_try_wait(const gpusync_latch_session *session,
                                                         uint32_t index, int *is_open)
{
    gpusync_priv_lock_call call;
    if (gpusync_priv_lock_begin(&call, &session->locks, GPUSYNC_PRIV_WAIT_LATCH, index,
                                GPUSYNC_ORDER_ACQUIRE)) {
        gpusync_priv_lock_aim(&call, GPUSYNC_EQ, session->locks.start);
        call.errand.value = (uint64_t)gpusync_priv_poll(&call.goal, 1);
        gpusync_priv_lock_is_sound(&call, call.goal.seen, GPUSYNC_PRIV_WHY_NONE);
        gpusync_priv_latch_pass(&call);
    }
    return gpusync_priv_lock_end(&call, is_open);
}

GPUSYNC_PRIV_END

#endif
