/* Sending a signal and waiting for one.
 *
 * To send, the group syncs, and its leader releases and writes the word. To wait, the leader polls
 * and acquires, and the group votes on the result. The two syncs extend the leaders' pair of fences
 * to every member. No state is kept but the word, so a wait that has timed out can be tried
 * again. */
#ifndef GPUSYNC_IMPL_SIGNAL_SIGNAL_H
#define GPUSYNC_IMPL_SIGNAL_SIGNAL_H

#include <gpusync/impl/group/errand.h>
#include <gpusync/impl/signal/session.h>

GPUSYNC_PRIV_BEGIN

enum {
    GPUSYNC_PRIV_SIGNAL_SET,
    GPUSYNC_PRIV_SIGNAL_ADD
};

GPUSYNC_PRIV_INLINE void gpusync_priv_signal_write(uint64_t *word, uint64_t value, int is_add,
                                                   gpusync_scope scope)
{
    /* Pairs with the acquires in gpusync_priv_signal_lead() and in the host's wait. Without it the
     * signal could overtake the data that it announces. */
    gpusync_arch_fence_release(scope);
    if (is_add)
        gpusync_arch_add(word, value, scope);
    else
        gpusync_arch_store(word, value, scope);
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_signal_send(const gpusync_signal_session *session,
                                                            uint32_t index, uint64_t value,
                                                            int is_add)
{
    if (gpusync_priv_signal_refuses(session, index, 1,
                                    is_add && !session->can_add ? GPUSYNC_PRIV_WHY_NO_ADD
                                                                : GPUSYNC_PRIV_WHY_NONE))
        return GPUSYNC_MISUSE;
    /* Pairs with the member acquire in gpusync_priv_signal_receive(). */
    gpusync_arch_member_release(session->scope);
    const gpusync_status status = gpusync_priv_group_sync(&session->group);
    if (status || session->group.rank != 0)
        return status;
    /* The usual scope has its own copy, so that no branch stands between the fence and the word. */
    if (GPUSYNC_PRIV_LIKELY(session->scope == GPUSYNC_SCOPE_AGENT))
        gpusync_priv_signal_write(session->words + index, value, is_add, GPUSYNC_SCOPE_AGENT);
    else
        gpusync_priv_signal_write(session->words + index, value, is_add, session->scope);
    return GPUSYNC_OK;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_signal_set(const gpusync_signal_session *session,
                                                     uint32_t index, uint64_t value)
{
    return gpusync_priv_signal_send(session, index, value, GPUSYNC_PRIV_SIGNAL_SET);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_signal_add(const gpusync_signal_session *session,
                                                     uint32_t index, uint64_t value)
{
    return gpusync_priv_signal_send(session, index, value, GPUSYNC_PRIV_SIGNAL_ADD);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_signal_add_fetch(const gpusync_signal_session *session,
                                                           uint32_t index, uint64_t value,
                                                           uint64_t *count)
{
    const gpusync_group *group = &session->group;
    const gpusync_scope scope = session->scope;
    if (gpusync_priv_signal_refuses(
            session, index, 1, session->can_add ? GPUSYNC_PRIV_WHY_NONE : GPUSYNC_PRIV_WHY_NO_ADD))
        return GPUSYNC_MISUSE;
    gpusync_priv_errand errand;
    if (gpusync_priv_errand_begin(&errand, group, GPUSYNC_ORDER_ACQ_REL, scope)) {
        /* Pairs with the acquire below, in those who add later, and with that of a wait. */
        gpusync_arch_fence_release(scope);
        errand.value = gpusync_arch_fetch_add(session->words + index, value, scope) + value;
        /* Pairs with the releases of those who added before. */
        gpusync_arch_fence_acquire(scope);
    }
    const gpusync_status result =
        gpusync_priv_errand_vote(&errand, group, !errand.own, GPUSYNC_ORDER_ACQ_REL, scope, count);
    return GPUSYNC_PRIV_UNLIKELY(result) ? gpusync_priv_errand_fail(group, result, errand.own)
                                         : GPUSYNC_OK;
}

/* What a wait is for. */
enum {
    GPUSYNC_PRIV_SIGNAL_LOOK,
    GPUSYNC_PRIV_SIGNAL_VALUE,
    GPUSYNC_PRIV_SIGNAL_ANY,
    GPUSYNC_PRIV_SIGNAL_ALL
};

typedef struct gpusync_priv_signal_call {
    uint32_t mode;
    uint32_t first;
    uint32_t count;
    uint32_t index; /* of the signal last polled */
    gpusync_priv_goal goal;
    uint64_t timeout_ns;
} gpusync_priv_signal_call;

/* Whether the call's wait is over within about so many @p polls. It goes on where it last stopped,
 * so a wait for any of very many signals still looks at the clock often. */
GPUSYNC_PRIV_INLINE int gpusync_priv_signal_poll(const gpusync_signal_session *session,
                                                 gpusync_priv_signal_call *call, uint32_t polls)
{
    const int any = call->mode == GPUSYNC_PRIV_SIGNAL_ANY;
    GPUSYNC_PRIV_NO_UNROLL
    do {
        call->goal.word = session->words + call->index;
        const int met = gpusync_priv_poll(&call->goal, any ? 1 : polls);
        const int is_last = call->count == 1 || call->index - call->first == call->count - 1;
        if (any ? met : !met || is_last)
            return met;
        call->index = is_last ? call->first : call->index + 1;
    } while (!any || --polls);
    return 0;
}

GPUSYNC_PRIV_INLINE void gpusync_priv_signal_check(gpusync_priv_wait *wait,
                                                   const gpusync_signal_session *session,
                                                   const gpusync_priv_signal_call *call)
{
    const gpusync_group *group = &session->group;
    const int is_shared = session->scope == GPUSYNC_SCOPE_BLOCK;
    wait->item =
        call->mode == GPUSYNC_PRIV_SIGNAL_ANY ? call->first + call->count - 1 : call->index;
    wait->expected = call->goal.target;
    wait->seen = call->goal.seen;
    gpusync_priv_wait_check(
        wait, group, session->scope, call->timeout_ns,
        is_shared && gpusync_priv_group_is_wide(group)
            ? gpusync_arch_load_u32(gpusync_priv_block_alarm(group), GPUSYNC_SCOPE_BLOCK)
            : 0);
    if (!gpusync_priv_note_open(wait, GPUSYNC_PRIV_UNSHARED))
        return;
    gpusync_priv_note_describe(
        wait->note,
        gpusync_arch_opaque(session->scope) == GPUSYNC_SCOPE_BLOCK ? GPUSYNC_PRIV_WAIT_SHARED_SIGNAL
                                                                   : GPUSYNC_PRIV_WAIT_SIGNAL,
        call->goal.compare, call->mode == GPUSYNC_PRIV_SIGNAL_ANY ? call->count : 1);
    gpusync_priv_host_store_u32(&wait->note->peer, wait->item);
    gpusync_priv_note_close(wait);
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_signal_await(const gpusync_signal_session *session,
                                                             gpusync_priv_signal_call *call)
{
    gpusync_priv_wait own;
    gpusync_priv_wait *wait = gpusync_priv_wait_lead(&session->group, &own);
    GPUSYNC_PRIV_AWAIT(wait, gpusync_priv_signal_poll(session, call, GPUSYNC_ARCH_SLOW_POLLS),
                       GPUSYNC_PRIV_NO_STATUS, gpusync_priv_signal_check(wait, session, call));
}

enum {
    GPUSYNC_PRIV_UNTIL_OVER,
    GPUSYNC_PRIV_ONE_POLL
};

/* Gives the leader the wait's status, and the others GPUSYNC_PRIV_NAY. With @p one_poll, the leader
 * too gets that unless a single signal is there already. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_signal_lead(const gpusync_signal_session *session,
                                                            gpusync_priv_signal_call *call,
                                                            int one_poll)
{
    const uint32_t rank = session->group.rank;
    const int only_looks = call->mode == GPUSYNC_PRIV_SIGNAL_LOOK;
    const uint32_t polls =
        session->scope == GPUSYNC_SCOPE_BLOCK ? GPUSYNC_ARCH_SHARED_POLLS : GPUSYNC_ARCH_FAST_POLLS;
    if (rank >= GPUSYNC_ARCH_POLLING_LANES(1) || (one_poll && call->count > 1))
        return GPUSYNC_PRIV_NAY;
    const int met = gpusync_priv_signal_poll(
                        session, call, only_looks || one_poll ? 1 : polls + call->count - 1) ||
                    only_looks;
    gpusync_status status = met && rank == 0 ? GPUSYNC_OK : GPUSYNC_PRIV_NAY;
    if (!met && rank == 0 && !one_poll)
        status = gpusync_priv_signal_await(session, call);
    const gpusync_scope scope = session->scope == GPUSYNC_SCOPE_BLOCK
                                    ? session->scope
                                    : GPUSYNC_ARCH_ACCESS(session->scope);
    /* Pairs with the release in gpusync_priv_signal_write() and in the host's set. Without it the
     * group could read stale data from its own cache. */
    gpusync_arch_poll_done(scope);
    return status;
}

/* @p result, if any, receives the value seen; or, from a wait for any, the index. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_signal_receive(
    const gpusync_signal_session *session, uint32_t mode, uint32_t first, uint32_t count,
    gpusync_compare compare, uint64_t target, uint64_t timeout_ns, uint64_t *result)
{
    const gpusync_group *group = &session->group;
    if (gpusync_priv_signal_refuses(session, first, count,
                                    count == 0 || (uint32_t)compare > GPUSYNC_REACHED
                                        ? GPUSYNC_PRIV_WHY_ARGUMENT
                                        : GPUSYNC_PRIV_WHY_NONE))
        return GPUSYNC_MISUSE;
    gpusync_priv_signal_call call = {mode,
                                     first,
                                     count,
                                     first,
                                     gpusync_priv_goal_of(GPUSYNC_PRIV_NULL, compare, target,
                                                          GPUSYNC_ARCH_ACCESS(session->scope),
                                                          GPUSYNC_PRIV_NO_STATUS),
                                     timeout_ns};
    /* A span first sees that it is whole: its own deadline must not run while its leader waits. */
    gpusync_status status = GPUSYNC_PRIV_NAY;
    if (group->kind == GPUSYNC_PRIV_SPAN)
        status = gpusync_priv_span_vote(
            group, !gpusync_priv_signal_lead(session, &call, GPUSYNC_PRIV_ONE_POLL),
            GPUSYNC_PRIV_WATCHED);
    gpusync_status own = GPUSYNC_PRIV_NAY;
    if (status == GPUSYNC_PRIV_NAY) {
        own = gpusync_priv_signal_lead(session, &call, GPUSYNC_PRIV_UNTIL_OVER);
        status = gpusync_priv_vote_end(group, gpusync_priv_vote_begin(group), !own,
                                       GPUSYNC_PRIV_UNWATCHED);
    }
    if (GPUSYNC_PRIV_UNLIKELY(status))
        return gpusync_priv_errand_fail(group, status, own);
    /* Pairs with the member release in gpusync_priv_signal_send(). */
    gpusync_arch_member_acquire(session->scope);
    if (!result)
        return GPUSYNC_OK;
    uint64_t value = mode == GPUSYNC_PRIV_SIGNAL_ANY ? call.index : call.goal.seen;
    status = gpusync_group_broadcast_u64(group, &value, 0);
    if (!status)
        *result = value;
    return status;
}

/* Signals in shared memory have no object, and trap as the one that watches over them asks. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_signal_wait(const gpusync_signal_session *session,
                                                            uint32_t mode, uint32_t first,
                                                            uint32_t count, gpusync_compare compare,
                                                            uint64_t target, uint64_t timeout_ns,
                                                            uint64_t *result)
{
    const gpusync_status status = gpusync_priv_signal_receive(session, mode, first, count, compare,
                                                              target, timeout_ns, result);
    if (GPUSYNC_PRIV_UNLIKELY(status))
        gpusync_priv_trap_if_asked(gpusync_priv_find_mirror(&session->group, session->scope));
    return status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_signal_load(const gpusync_signal_session *session,
                                                      uint32_t index, uint64_t *value)
{
    return gpusync_priv_signal_wait(session, GPUSYNC_PRIV_SIGNAL_LOOK, index, 1, GPUSYNC_EQ, 0,
                                    GPUSYNC_TIMEOUT_DEFAULT, value);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_signal_test(const gpusync_signal_session *session,
                                                      uint32_t index, gpusync_compare compare,
                                                      uint64_t target, int *holds)
{
    uint64_t seen = 0;
    const gpusync_status status =
        gpusync_priv_signal_wait(session, GPUSYNC_PRIV_SIGNAL_LOOK, index, 1, compare, target,
                                 GPUSYNC_TIMEOUT_DEFAULT, &seen);
    if (!status)
        *holds = gpusync_priv_holds(seen, compare, target);
    return status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_signal_wait(const gpusync_signal_session *session,
                                                      uint32_t index, gpusync_compare compare,
                                                      uint64_t target, uint64_t timeout_ns,
                                                      uint64_t *seen)
{
    return gpusync_priv_signal_wait(session, GPUSYNC_PRIV_SIGNAL_VALUE, index, 1, compare, target,
                                    timeout_ns, seen);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_signal_wait_any(const gpusync_signal_session *session,
                                                          uint32_t first, uint32_t count,
                                                          gpusync_compare compare, uint64_t target,
                                                          uint64_t timeout_ns, uint32_t *index)
{
    uint64_t found = 0;
    const gpusync_status status =
        gpusync_priv_signal_wait(session, GPUSYNC_PRIV_SIGNAL_ANY, first, count, compare, target,
                                 timeout_ns, index ? &found : GPUSYNC_PRIV_NULL);
    if (!status && index)
        *index = (uint32_t)found;
    return status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_signal_wait_all(const gpusync_signal_session *session,
                                                          uint32_t first, uint32_t count,
                                                          gpusync_compare compare, uint64_t target,
                                                          uint64_t timeout_ns)
{
    return gpusync_priv_signal_wait(session, GPUSYNC_PRIV_SIGNAL_ALL, first, count, compare, target,
                                    timeout_ns, GPUSYNC_PRIV_NULL);
}

GPUSYNC_PRIV_END

#endif
