/** @file
 * Signals: 64-bit words through which producers wake consumers.
 *
 * Callers: every thread of the session's group, with the same arguments. The group's first thread
 *          touches the word, so an add counts once.
 * Failure: a timeout belongs to its call and can be retried. Results are written only on
 *          GPUSYNC_OK. */
#ifndef GPUSYNC_DEVICE_SIGNAL_H
#define GPUSYNC_DEVICE_SIGNAL_H

#include <gpusync/device/collective.h>
#include <gpusync/device/window.h>

GPUSYNC_PRIV_BEGIN

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_signal_view_make(gpusync_signal_view *view,
                                                                 uint64_t *words, uint32_t count,
                                                                 gpusync_scope scope)
{
    const gpusync_signal_view empty = GPUSYNC_PRIV_ZERO;
    *view = empty;
    if (!words || (uint64_t)words % sizeof *words != 0 || count == 0)
        return GPUSYNC_MISUSE;
    view->words = words;
    view->count = count;
    view->priv_layout = GPUSYNC_PRIV_LAYOUT;
    view->priv_scope = scope;
    view->priv_can_add = 1;
    return GPUSYNC_OK;
}

/** Makes a view of @p count agent-scope signals in device memory, with the values
 * that are there. */
GPUSYNC_DEVICE_API gpusync_status gpusync_signal_view_init(gpusync_signal_view *view,
                                                           uint64_t *words, uint32_t count)
{
    return gpusync_priv_signal_view_make(view, words, count, GPUSYNC_SCOPE_AGENT);
}

/** Makes @p count block-scope signals, all 0, in shared memory. @p group includes all who will use
 * them, and is synchronised. */
GPUSYNC_DEVICE_API gpusync_status gpusync_signal_view_init_shared(gpusync_signal_view *view,
                                                                  uint64_t *words, uint32_t count,
                                                                  const gpusync_group *group)
{
    if (gpusync_priv_signal_view_make(view, words, count, GPUSYNC_SCOPE_BLOCK) || group->status)
        return GPUSYNC_MISUSE;
    for (uint32_t i = group->rank; i < count; i += group->size)
        gpusync_arch_store(words + i, 0, GPUSYNC_SCOPE_BLOCK);
    return gpusync_group_sync(group);
}

/** Opens a session on the signals of @p view: in a window, on this rank's. It reads no memory. */
GPUSYNC_DEVICE_API gpusync_status gpusync_signal_open(gpusync_signal_session *session,
                                                      const gpusync_signal_view *view,
                                                      const gpusync_group *group)
{
    const gpusync_signal_session empty = GPUSYNC_PRIV_ZERO;
    *session = empty;
    session->group = *group;
    if (view->control)
        session->group.control = view->control;
    session->words = view->words;
    session->count = view->count;
    session->scope = (gpusync_scope)view->priv_scope;
    session->can_add = view->priv_can_add;
    if (!gpusync_priv_layout_matches(view->priv_layout, view->control))
        session->status = GPUSYNC_MISUSE;
    else if (group->status)
        session->status = gpusync_priv_misuse(view->control, GPUSYNC_PRIV_WHY_GROUP, 0, 0);
    return session->status;
}

/** Opens a session on the signals in the window of @p team's member @p peer. */
GPUSYNC_DEVICE_API gpusync_status gpusync_signal_open_peer(gpusync_signal_session *session,
                                                           const gpusync_signal_view *view,
                                                           const gpusync_group *group,
                                                           const gpusync_team *team, int32_t peer)
{
    if (gpusync_signal_open(session, view, group))
        return session->status;
    session->words = (uint64_t *)gpusync_window_peer_checked(
        &view->priv_window, view->priv_offset, view->count * sizeof(uint64_t), team, peer);
    if (!session->words)
        session->status = gpusync_priv_misuse(view->control, GPUSYNC_PRIV_WHY_INDEX, (uint32_t)peer,
                                              view->priv_window.size ? (uint32_t)team->size : 0);
    return session->status;
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_signal_check(const gpusync_signal_session *session,
                                                             uint32_t first, uint32_t count,
                                                             gpusync_compare compare)
{
    if (session->status)
        return session->status;
    if (first >= session->count || count > session->count - first)
        return gpusync_priv_misuse(session->group.control, GPUSYNC_PRIV_WHY_INDEX,
                                   first >= session->count ? first : session->count,
                                   session->count);
    if (count == 0 || (uint32_t)compare > GPUSYNC_REACHED)
        return gpusync_priv_misuse(session->group.control, GPUSYNC_PRIV_WHY_ARGUMENT, 0, 0);
    return GPUSYNC_OK;
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_signal_send(const gpusync_signal_session *session,
                                                            uint32_t index, uint64_t value,
                                                            int is_add)
{
    gpusync_status status = gpusync_priv_signal_check(session, index, 1, GPUSYNC_EQ);
    if (status)
        return status;
    if (is_add && !session->can_add)
        return gpusync_priv_misuse(session->group.control, GPUSYNC_PRIV_WHY_NO_ADD, 0, 0);
    /* Pairs with the member acquire in gpusync_priv_signal_receive(). */
    gpusync_arch_member_release(session->scope);
    status = gpusync_group_sync(&session->group);
    if (status || session->group.rank != 0)
        return status;
    /* Pairs with the acquire in gpusync_priv_signal_receive() and in the host's wait. Without it
     * the signal could overtake the data that it announces. */
    gpusync_arch_fence_release(session->scope);
    if (is_add)
        gpusync_arch_add(session->words + index, value, session->scope);
    else
        gpusync_arch_store(session->words + index, value, session->scope);
    return GPUSYNC_OK;
}

/** Sets a signal, and releases what the group wrote before at the signal's scope. */
GPUSYNC_DEVICE_API gpusync_status gpusync_signal_set(const gpusync_signal_session *session,
                                                     uint32_t index, uint64_t value)
{
    return gpusync_priv_signal_send(session, index, value, 0);
}

/** As gpusync_signal_set(), but adds. At system scope it is a misuse unless the signals were
 * created with GPUSYNC_FLAG_ADD. */
GPUSYNC_DEVICE_API gpusync_status gpusync_signal_add(const gpusync_signal_session *session,
                                                     uint32_t index, uint64_t value)
{
    return gpusync_priv_signal_send(session, index, value, 1);
}

/* Runs @p wait in the leader, or only looks once, and leaves its results there. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_signal_receive(const gpusync_group *group,
                                                               gpusync_priv_wait *wait,
                                                               int only_look)
{
    uint64_t ticket;
    gpusync_status status = gpusync_priv_vote_begin(group, &ticket);
    if (status)
        return status;
    if (group->rank == 0) {
        if (only_look)
            gpusync_priv_wait_poll(wait);
        else
            status = gpusync_priv_wait_run(wait);
        /* Pairs with the release in gpusync_priv_signal_send() and in the host's set. Without it
         * the group could read stale data from its own cache. */
        gpusync_arch_poll_done(wait->scope);
    }
    if (GPUSYNC_PRIV_UNLIKELY(
            !gpusync_priv_verdict(group, ticket, 1, group->rank == 0 && !status))) {
        status = gpusync_priv_verdict_status(group, status);
        if (status == GPUSYNC_ABORTED)
            gpusync_group_fail(group, status);
        return status ? status
                      : gpusync_priv_misuse(group->control, GPUSYNC_PRIV_WHY_LEADER_LEFT, 0, 0);
    }
    /* Pairs with the member release in gpusync_priv_signal_send(). */
    gpusync_arch_member_acquire(wait->scope);
    return GPUSYNC_OK;
}

/* What a wait is for. */
enum {
    GPUSYNC_PRIV_SIGNAL_LOOK,
    GPUSYNC_PRIV_SIGNAL_VALUE,
    GPUSYNC_PRIV_SIGNAL_ANY,
    GPUSYNC_PRIV_SIGNAL_ALL
};

/* @p result, if any, receives the value seen; or, from a wait for any, the index. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_signal_wait(const gpusync_signal_session *session,
                                                            uint32_t mode, uint32_t first,
                                                            uint32_t count, gpusync_compare compare,
                                                            uint64_t target, uint64_t timeout_ns,
                                                            uint64_t *result)
{
    gpusync_status status = gpusync_priv_signal_check(session, first, count, compare);
    if (status)
        return status;
    gpusync_group group = session->group;
    if (timeout_ns != GPUSYNC_TIMEOUT_DEFAULT)
        group.timeout_ns = timeout_ns;
    gpusync_priv_wait wait =
        gpusync_priv_wait_for(session->words + first, compare, target, session->scope);
    gpusync_priv_group_watch(&group, &wait, GPUSYNC_PRIV_WAIT_SIGNAL);
    wait.count = count;
    wait.need_all = mode == GPUSYNC_PRIV_SIGNAL_ALL;
    wait.index = mode == GPUSYNC_PRIV_SIGNAL_ANY ? count : 1;
    wait.peer = first;
    /* The span's own syncs keep its own deadline: failing one could not be retried. */
    status = gpusync_priv_signal_receive(&session->group, &wait, mode == GPUSYNC_PRIV_SIGNAL_LOOK);
    if (status || !result)
        return status;
    uint64_t value = mode == GPUSYNC_PRIV_SIGNAL_ANY ? first + wait.which : wait.seen;
    status = gpusync_group_broadcast_u64(&session->group, &value, 0);
    if (!status)
        *result = value;
    return status;
}

/** Looks once: @p holds receives whether the signal compares so with @p target. If it does, the
 * ordering is that of gpusync_signal_wait(). */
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

/**
 * Waits until the signal compares so with @p target. @p seen, unless NULL, receives its value.
 *
 * Ordering: on GPUSYNC_OK, what the senders wrote before they signalled is visible to the group.
 * Progress: the sender must be able to run meanwhile, so it cannot be in the caller's warp.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_signal_wait(const gpusync_signal_session *session,
                                                      uint32_t index, gpusync_compare compare,
                                                      uint64_t target, uint64_t timeout_ns,
                                                      uint64_t *seen)
{
    return gpusync_priv_signal_wait(session, GPUSYNC_PRIV_SIGNAL_VALUE, index, 1, compare, target,
                                    timeout_ns, seen);
}

/** As gpusync_signal_wait(), for any of @p count signals from @p first on. @p index, unless NULL,
 * receives the one that was found. */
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

/** As gpusync_signal_wait(), until each of @p count signals from @p first on has been seen to
 * compare so, in order and under one deadline. */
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
