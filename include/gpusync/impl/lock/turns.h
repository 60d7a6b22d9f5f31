/* Semaphores, and the mutex, which is one with one permit and a known holder.
 *
 * The word counts the permits that have ever been released. Its "others" are those asked for less
 * those released, which can be negative. One add both joins the queue and says how many releases
 * must come first, so turns are fair and nobody retries. */
#ifndef GPUSYNC_IMPL_LOCK_TURNS_H
#define GPUSYNC_IMPL_LOCK_TURNS_H

#include <gpusync/impl/lock/call.h>

GPUSYNC_PRIV_BEGIN

#define GPUSYNC_PRIV_LOCK_OTHER ((uint64_t)8)
#define GPUSYNC_PRIV_LOCK_RELEASE (GPUSYNC_PRIV_LOCK_COUNT - GPUSYNC_PRIV_LOCK_OTHER)

GPUSYNC_PRIV_INLINE int32_t gpusync_priv_lock_others(uint64_t word)
{
    return (int32_t)((uint32_t)word & ~GPUSYNC_PRIV_LOCK_FAILED) / (int32_t)GPUSYNC_PRIV_LOCK_OTHER;
}

/* The permits that are free in this @p word, or minus the waiters. */
GPUSYNC_PRIV_INLINE int32_t gpusync_priv_permits(const gpusync_priv_lock_call *call, uint64_t word)
{
    return (int32_t)call->locks->start - gpusync_priv_lock_others(word);
}

/* As gpusync_priv_lock_is_sound(), of a @p word to which so many @p more permits are given. Those
 * who take look too: a release beyond the limit fails the lock only after it has been counted. */
GPUSYNC_PRIV_INLINE int gpusync_priv_permits_are_sound(gpusync_priv_lock_call *call, uint64_t word,
                                                       uint32_t more)
{
    const int is_over =
        gpusync_priv_permits(call, word) + (int32_t)more > (int32_t)call->locks->limit;
    return gpusync_priv_lock_is_sound(
        call, word, is_over ? GPUSYNC_PRIV_WHY_OVER_LIMIT : GPUSYNC_PRIV_WHY_NONE);
}

/* Lanes in lockstep all return together, so no more of them can ask of a pool than it has. Nor can
 * two ask for mutexes: one would hold its own, unnamed, while the other waits. */
GPUSYNC_PRIV_INLINE int gpusync_priv_lanes_would_deadlock(const gpusync_priv_lock_call *call)
{
    const gpusync_priv_locks *locks = call->locks;
    if (!gpusync_priv_group_takes_turns(&locks->signals.group) || locks->start != locks->limit)
        return 0;
    const uint64_t lanes = gpusync_arch_active_lanes();
    if (call->kind == GPUSYNC_PRIV_WAIT_MUTEX)
        return (lanes & (lanes - 1)) != 0;
    const uint64_t own = (uint64_t)gpusync_priv_lock_state(call);
    uint32_t askers = 0;
    GPUSYNC_PRIV_NO_UNROLL
    for (uint64_t rest = lanes; rest; rest &= rest - 1)
        askers += gpusync_priv_shuffle(lanes, GPUSYNC_PRIV_U64, own,
                                       gpusync_arch_lowest_bit(rest)) == own;
    return askers > locks->limit;
}

/* Why the leader could never get its turn, if that can be known. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_why_no_turn(const gpusync_priv_lock_call *call)
{
    if (gpusync_priv_lanes_would_deadlock(call))
        return GPUSYNC_PRIV_WHY_LOCKSTEP;
    if (GPUSYNC_PRIV_CHECKS && call->kind == GPUSYNC_PRIV_WAIT_MUTEX &&
        gpusync_arch_load(&gpusync_priv_lock_state(call)->priv_holder,
                          gpusync_priv_lock_scope(call)) == call->self)
        return GPUSYNC_PRIV_WHY_HELD;
    return GPUSYNC_PRIV_WHY_NONE;
}

/* Pairs with the releases below. Without it the group could read stale data from its cache. */
GPUSYNC_PRIV_INLINE void gpusync_priv_turn_begin(const gpusync_priv_lock_call *call)
{
    gpusync_arch_fence_acquire(gpusync_priv_lock_scope(call));
}

/* The leader joins the queue. Returns whether it must wait, until so many @p releases. */
GPUSYNC_PRIV_INLINE int gpusync_priv_turn_ask(gpusync_priv_lock_call *call, uint32_t *releases)
{
    if (!gpusync_priv_lock_is_sound(call, 0, gpusync_priv_why_no_turn(call)))
        return 0;
    const uint64_t word = gpusync_priv_lock_add(call, GPUSYNC_PRIV_LOCK_OTHER);
    const int32_t permits = gpusync_priv_permits(call, word);
    /* With no permit free the others are not negative, and so have not borrowed from the count. If
     * they do later, it is past this goal. */
    *releases = (uint32_t)(word >> 32) + (uint32_t)(1 - permits);
    return gpusync_priv_permits_are_sound(call, word, 0) && permits <= 0;
}

/* It tries again only if another has got on meanwhile, so it never fails spuriously. */
GPUSYNC_PRIV_INLINE void gpusync_priv_turn_try(gpusync_priv_lock_call *call)
{
    const gpusync_scope scope = gpusync_priv_lock_scope(call);
    uint64_t *word = &gpusync_priv_lock_state(call)->priv_word;
    uint64_t seen = gpusync_arch_load(word, scope);
    while (gpusync_priv_permits_are_sound(call, seen, 0) && gpusync_priv_permits(call, seen) > 0 &&
           !call->errand.value) {
        const uint64_t found = gpusync_arch_cas(word, seen, seen + GPUSYNC_PRIV_LOCK_OTHER, scope);
        call->errand.value = found == seen;
        seen = found;
    }
    if (call->errand.value)
        gpusync_priv_turn_begin(call);
    else
        gpusync_arch_pause(0);
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_turn_take(const gpusync_priv_locks *locks,
                                                          uint32_t kind, uint32_t index,
                                                          uint64_t timeout_ns)
{
    const gpusync_group *group = &locks->signals.group;
    const uint32_t pollers =
        gpusync_priv_group_fills_warp(group) ? GPUSYNC_ARCH_POLLING_LANES(1) : 1;
    gpusync_priv_lock_call call;
    uint32_t releases = 0;
    uint32_t waits = gpusync_priv_lock_begin(&call, locks, kind, index, GPUSYNC_ORDER_ACQUIRE) &&
                     gpusync_priv_turn_ask(&call, &releases);
    if (group->rank < pollers && !call.errand.status) {
        if (pollers > 1) {
            waits = gpusync_arch_ballot(gpusync_priv_group_meeting(group), (int)waits) != 0;
            releases = gpusync_arch_shuffle(gpusync_priv_group_meeting(group), releases, 0);
        }
        gpusync_priv_lock_aim(&call, GPUSYNC_REACHED, releases);
        call.goal.seen = call.goal.target - 2 * GPUSYNC_PRIV_LOCK_COUNT; /* until it has looked */
        if (waits)
            gpusync_priv_lock_wait(&call, timeout_ns);
        gpusync_priv_turn_begin(&call);
    }
    return gpusync_priv_lock_end(&call, GPUSYNC_PRIV_NULL);
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_turn_take_if_free(const gpusync_priv_locks *locks,
                                                                  uint32_t kind, uint32_t index,
                                                                  int *taken)
{
    gpusync_priv_lock_call call;
    if (gpusync_priv_lock_begin(&call, locks, kind, index, GPUSYNC_ORDER_ACQUIRE))
        gpusync_priv_turn_try(&call);
    return gpusync_priv_lock_end(&call, taken);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_mutex_lock(const gpusync_mutex_session *session,
                                                     uint32_t index, uint64_t timeout_ns)
{
    return gpusync_priv_turn_take(&session->locks, GPUSYNC_PRIV_WAIT_MUTEX, index, timeout_ns);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_mutex_try_lock(const gpusync_mutex_session *session,
                                                         uint32_t index, int *locked)
{
    return gpusync_priv_turn_take_if_free(&session->locks, GPUSYNC_PRIV_WAIT_MUTEX, index, locked);
}

GPUSYNC_PRIV_INLINE void gpusync_priv_mutex_leave(gpusync_priv_lock_call *call, gpusync_scope scope)
{
    gpusync_lock_state *state = gpusync_priv_lock_state(call);
    const uint64_t self = call->self;
    const uint64_t holder = gpusync_arch_cas(&state->priv_holder, self, 0, scope);
    /* Pairs with the acquire in gpusync_priv_turn_begin(). Without it the next holder could get
     * in ahead of this one's writes. */
    gpusync_arch_fence_release(scope);
    /* An add of a constant, under a branch, is one that ptxas first sums over the warp. */
    gpusync_arch_add(&state->priv_word, holder == self ? GPUSYNC_PRIV_LOCK_RELEASE : 0, scope);
    gpusync_priv_lock_is_sound(call, 0,
                               holder == self ? GPUSYNC_PRIV_WHY_NONE : GPUSYNC_PRIV_WHY_NOT_HELD);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_mutex_unlock(const gpusync_mutex_session *session,
                                                       uint32_t index)
{
    gpusync_priv_lock_call call;
    /* Each scope has its own copy, so that no branch stands between the fence and the word. */
    if (gpusync_priv_lock_begin(&call, &session->locks, GPUSYNC_PRIV_WAIT_MUTEX, index,
                                GPUSYNC_ORDER_RELEASE)) {
        if (GPUSYNC_PRIV_LIKELY(gpusync_priv_lock_scope(&call) == GPUSYNC_SCOPE_AGENT))
            gpusync_priv_mutex_leave(&call, GPUSYNC_SCOPE_AGENT);
        else
            gpusync_priv_mutex_leave(&call, GPUSYNC_SCOPE_BLOCK);
    }
    return gpusync_priv_lock_end(&call, GPUSYNC_PRIV_NULL);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_semaphore_acquire(
    const gpusync_semaphore_session *session, uint32_t index, uint64_t timeout_ns)
{
    return gpusync_priv_turn_take(&session->locks, GPUSYNC_PRIV_WAIT_SEMAPHORE, index, timeout_ns);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_semaphore_try_acquire(
    const gpusync_semaphore_session *session, uint32_t index, int *acquired)
{
    return gpusync_priv_turn_take_if_free(&session->locks, GPUSYNC_PRIV_WAIT_SEMAPHORE, index,
                                          acquired);
}

GPUSYNC_DEVICE_API gpusync_status
gpusync_semaphore_release(const gpusync_semaphore_session *session, uint32_t index, uint32_t count)
{
    gpusync_priv_lock_call call;
    if (gpusync_priv_lock_begin(&call, &session->locks, GPUSYNC_PRIV_WAIT_SEMAPHORE, index,
                                GPUSYNC_ORDER_RELEASE) &&
        gpusync_priv_lock_is_sound(&call, 0,
                                   count > session->locks.limit ? GPUSYNC_PRIV_WHY_OVER_LIMIT
                                                                : GPUSYNC_PRIV_WHY_NONE)) {
        /* Pairs with the acquire in gpusync_priv_turn_begin(), as a mutex's release does. */
        gpusync_arch_fence_release(gpusync_priv_lock_scope(&call));
        /* hipcc 5.2 gets the single product wrong. */
        const uint64_t change =
            gpusync_arch_opaque(count) * GPUSYNC_PRIV_LOCK_COUNT - count * GPUSYNC_PRIV_LOCK_OTHER;
        gpusync_priv_permits_are_sound(&call, gpusync_priv_lock_add(&call, change), count);
    }
    return gpusync_priv_lock_end(&call, GPUSYNC_PRIV_NULL);
}

GPUSYNC_PRIV_END

#endif
