/* What the calls on all locks share. Each is an errand of the group's leader, on one word:
 *
 *  63     32 31       3 2       0
 * [  count  |  others  | failure ]   See turns.h and latch.h. A latch has no others.
 *
 * A waiter that gives up has been counted, and cannot be taken out again. A group whose own sync
 * fails may hold what it will never give back. So either fails the lock, in the word that the
 * others poll. It reports first, so that the fault is its own. */
#ifndef GPUSYNC_IMPL_LOCK_CALL_H
#define GPUSYNC_IMPL_LOCK_CALL_H

#include <gpusync/impl/lock/session.h>

GPUSYNC_PRIV_BEGIN

#define GPUSYNC_PRIV_LOCK_COUNT ((uint64_t)1 << 32)

/* A waiter sleeps for each that is ahead of it, which keeps the word free for those whose turn is
 * near. No lock changes hands so fast. */
#define GPUSYNC_PRIV_NS_PER_TURN 32U
#define GPUSYNC_PRIV_MOST_TURNS 2048U

typedef struct gpusync_priv_lock_call {
    const gpusync_priv_locks *locks;
    uint32_t kind; /* of wait */
    uint32_t index;
    gpusync_order order; /* acquire to take or pass, and release to give */
    gpusync_priv_errand errand;
    gpusync_priv_goal goal;
    uint64_t self;    /* as a mutex's holder */
    uint32_t trouble; /* that the leader has found outside a wait: why << 3 | the word's failure */
} gpusync_priv_lock_call;

GPUSYNC_PRIV_INLINE gpusync_scope gpusync_priv_lock_scope(const gpusync_priv_lock_call *call)
{
    return call->locks->signals.scope == GPUSYNC_SCOPE_BLOCK ? GPUSYNC_SCOPE_BLOCK
                                                             : GPUSYNC_SCOPE_AGENT;
}

GPUSYNC_PRIV_INLINE gpusync_lock_state *gpusync_priv_lock_state(const gpusync_priv_lock_call *call)
{
    return (gpusync_lock_state *)(void *)call->locks->signals.words + call->index;
}

/* Returns the word as it was. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_lock_add(const gpusync_priv_lock_call *call,
                                                   uint64_t change)
{
    return gpusync_arch_fetch_add(&gpusync_priv_lock_state(call)->priv_word, change,
                                  gpusync_priv_lock_scope(call));
}

/* The caller, as a mutex's holder. It is worked out at once, while no waiter is held up by that. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_lock_self(void)
{
    const uint64_t launch = gpusync_arch_launch() * (2 * GPUSYNC_PRIV_HELD) | GPUSYNC_PRIV_HELD;
    return (uint64_t)gpusync_arch_anew((uint32_t)(launch >> 32) | gpusync_thread_rank()) << 32 |
           gpusync_block_rank();
}

/* Notes the failure that the leader has @p seen in the word, or a reason @p why this is a misuse.
 * Returns whether there is neither. */
GPUSYNC_PRIV_INLINE int gpusync_priv_lock_is_sound(gpusync_priv_lock_call *call, uint64_t seen,
                                                   uint32_t why)
{
    call->trouble = why << 3 | ((uint32_t)seen & GPUSYNC_PRIV_LOCK_FAILED);
    return GPUSYNC_PRIV_LIKELY(!call->trouble) != 0;
}

/* Whether the goal is met within so many @p polls, after a bounded time back in the queue. */
GPUSYNC_PRIV_INLINE int gpusync_priv_lock_poll(gpusync_priv_lock_call *call, uint32_t polls)
{
    const int32_t turns_per_poll = 8;
    gpusync_priv_goal *goal = &call->goal;
    int32_t turns = 8 * turns_per_poll * (int32_t)gpusync_priv_min(polls, GPUSYNC_ARCH_FAST_POLLS);
    GPUSYNC_PRIV_NO_UNROLL
    while (call->kind != GPUSYNC_PRIV_WAIT_LATCH && !(goal->seen & GPUSYNC_PRIV_LOCK_FAILED)) {
        const int32_t ahead =
            (int32_t)((uint32_t)(goal->target >> 32) - (uint32_t)(goal->seen >> 32) - 1);
        if (ahead <= 0)
            break;
        if (turns <= 0)
            return 0;
        gpusync_arch_pause(gpusync_priv_min((uint32_t)ahead, GPUSYNC_PRIV_MOST_TURNS) *
                           GPUSYNC_PRIV_NS_PER_TURN);
        goal->seen = gpusync_arch_poll(goal->word, goal->scope);
        turns -= ahead + turns_per_poll;
    }
    return gpusync_priv_poll(goal, polls);
}

GPUSYNC_PRIV_INLINE void gpusync_priv_lock_check(gpusync_priv_wait *wait,
                                                 const gpusync_priv_lock_call *call,
                                                 uint64_t timeout_ns)
{
    const gpusync_group *group = &call->locks->signals.group;
    const gpusync_scope scope = gpusync_priv_lock_scope(call);
    uint32_t detail = scope == GPUSYNC_SCOPE_BLOCK ? GPUSYNC_PRIV_LOCK_IS_SHARED : 0;
    uint32_t alarm = gpusync_priv_lock_status(call->goal.seen);
    if (!alarm && detail && gpusync_priv_group_is_wide(group))
        alarm = gpusync_arch_load_u32(gpusync_priv_block_alarm(group), GPUSYNC_SCOPE_BLOCK);
    wait->expected = call->goal.target >> 32;
    wait->seen = call->goal.seen >> 32;
    gpusync_priv_wait_check(wait, group, scope, timeout_ns, alarm);
    wait->may_be_fault = 1; /* even of an object that only watches over it, since it is final */
    if (!gpusync_priv_note_open(wait,
                                gpusync_priv_note_key(wait, (uint32_t)(uint64_t)call->goal.word)))
        return;
    if (call->kind == GPUSYNC_PRIV_WAIT_MUTEX) {
        const uint64_t holder = gpusync_arch_load(call->goal.word + 1, scope);
        gpusync_priv_host_store(&wait->note->mark, holder);
        if ((holder ^ call->self) >= 2 * GPUSYNC_PRIV_HELD && holder)
            detail |= GPUSYNC_PRIV_LOCK_HELD_ELSEWHERE;
    }
    gpusync_priv_host_store_u32(&wait->note->peer, call->index);
    gpusync_priv_note_describe(wait->note, call->kind, detail, 0);
    gpusync_priv_note_close(wait);
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_lock_await(gpusync_priv_lock_call *call,
                                                           uint64_t timeout_ns)
{
    gpusync_priv_wait own;
    gpusync_priv_wait *wait = gpusync_priv_wait_lead(&call->locks->signals.group, &own);
    GPUSYNC_PRIV_AWAIT(wait, gpusync_priv_lock_poll(call, GPUSYNC_ARCH_SLOW_POLLS),
                       call->goal.seen & GPUSYNC_PRIV_LOCK_FAILED,
                       gpusync_priv_lock_check(wait, call, timeout_ns));
}

/* Sets the goal: that the word's count compares so with @p count. */
GPUSYNC_PRIV_INLINE void gpusync_priv_lock_aim(gpusync_priv_lock_call *call,
                                               gpusync_compare compare, uint32_t count)
{
    call->goal = gpusync_priv_goal_of(
        &gpusync_priv_lock_state(call)->priv_word, compare, count * GPUSYNC_PRIV_LOCK_COUNT,
        GPUSYNC_ARCH_ACCESS(gpusync_priv_lock_scope(call)), GPUSYNC_PRIV_LOCK_FAILED);
    call->goal.ignored = compare == GPUSYNC_EQ ? GPUSYNC_PRIV_LOCK_COUNT - 1 : 0;
}

/* Waits for the goal, and gives the leader its status. Other lanes of its warp may poll along. It
 * orders nothing. */
GPUSYNC_PRIV_INLINE void gpusync_priv_lock_wait(gpusync_priv_lock_call *call, uint64_t timeout_ns)
{
    const uint32_t polls = gpusync_priv_lock_scope(call) == GPUSYNC_SCOPE_BLOCK
                               ? GPUSYNC_ARCH_SHARED_POLLS
                               : GPUSYNC_ARCH_FAST_POLLS;
    if (GPUSYNC_PRIV_UNLIKELY(!gpusync_priv_lock_poll(call, polls)) && !call->errand.own)
        call->errand.own = gpusync_priv_lock_await(call, timeout_ns);
}

/* Returns whether the caller is to act. Either way, gpusync_priv_lock_end() follows. */
GPUSYNC_PRIV_INLINE int gpusync_priv_lock_begin(gpusync_priv_lock_call *call,
                                                const gpusync_priv_locks *locks, uint32_t kind,
                                                uint32_t index, gpusync_order order)
{
    const gpusync_priv_lock_call empty = GPUSYNC_PRIV_ZERO;
    *call = empty;
    call->locks = locks;
    call->kind = kind;
    call->index = index;
    call->order = order;
    if (kind == GPUSYNC_PRIV_WAIT_MUTEX)
        call->self = gpusync_priv_lock_self();
    call->errand.status = locks->signals.status;
    call->errand.own = GPUSYNC_PRIV_NAY;
    return !call->errand.status &&
           gpusync_priv_errand_begin(&call->errand, &locks->signals.group, order,
                                     gpusync_priv_lock_scope(call)) &&
           gpusync_priv_lock_is_sound(call, 0,
                                      index < locks->signals.count ? GPUSYNC_PRIV_WHY_NONE
                                                                   : GPUSYNC_PRIV_WHY_INDEX);
}

/* Reports the leader's trouble. Returns its status. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_lock_report(const gpusync_priv_lock_call *call)
{
    const gpusync_priv_locks *locks = call->locks;
    const uint32_t trouble = gpusync_arch_opaque(call->trouble);
    const uint32_t why =
        trouble & GPUSYNC_PRIV_LOCK_FAILED ? (uint32_t)GPUSYNC_PRIV_WHY_NONE : trouble >> 3;
    const gpusync_status status = why ? GPUSYNC_MISUSE : gpusync_priv_lock_status(trouble);
    gpusync_priv_fault_report(
        gpusync_priv_find_handle(&locks->signals.group, gpusync_priv_lock_scope(call)), status, why,
        call->index, why == GPUSYNC_PRIV_WHY_INDEX ? locks->signals.count : locks->limit,
        GPUSYNC_PRIV_NULL);
    return status;
}

/* Gives the group its status. @p succeeded, unless NULL, receives the errand's value. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_lock_end(gpusync_priv_lock_call *call,
                                                         int *succeeded)
{
    const gpusync_group *group = &call->locks->signals.group;
    const gpusync_scope scope = gpusync_priv_lock_scope(call);
    uint64_t value = 0;
    const gpusync_status result =
        gpusync_priv_errand_vote(&call->errand, group, !(call->errand.own | call->trouble),
                                 call->order, scope, succeeded ? &value : GPUSYNC_PRIV_NULL);
    if (GPUSYNC_PRIV_LIKELY(!result)) {
        /* Only now, so that the other members need not wait for it. */
        if (call->kind == GPUSYNC_PRIV_WAIT_MUTEX && call->order == GPUSYNC_ORDER_ACQUIRE &&
            group->rank == 0 && (!succeeded || value))
            gpusync_arch_store(&gpusync_priv_lock_state(call)->priv_holder, call->self,
                               GPUSYNC_ARCH_ACCESS(scope));
        if (succeeded)
            *succeeded = (int)value;
        return GPUSYNC_OK;
    }
    GPUSYNC_PRIV_FAILING();
    if (call->trouble)
        call->errand.own = gpusync_priv_lock_report(call);
    const gpusync_status status = gpusync_priv_errand_fail(group, result, call->errand.own);
    /* Every member does it, since the leader may be gone. */
    if (!call->locks->signals.status && call->index < call->locks->signals.count)
        gpusync_arch_or(&gpusync_priv_lock_state(call)->priv_word, 1U << (status - 1), scope);
    gpusync_priv_group_fail(group, status);
    gpusync_priv_trap_if_asked(gpusync_priv_find_mirror(group, scope));
    return gpusync_priv_failure(status);
}

GPUSYNC_PRIV_END

#endif
