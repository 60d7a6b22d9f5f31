/** @file
 * The LSA barrier: one group per rank meets the others, using only loads and stores.
 *
 * Each pair of ranks counts the rounds that it has shared at an index: a rank stores its count
 * into the peer's inbox, and waits for the peer's count to catch up. No count belongs to a team, so
 * any sequence of teams can use one index. */
#ifndef GPUSYNC_DEVICE_LSA_H
#define GPUSYNC_DEVICE_LSA_H

#include <gpusync/device/verdict.h>
#include <gpusync/device/window.h>

GPUSYNC_PRIV_BEGIN

GPUSYNC_PRIV_INLINE uint64_t *gpusync_priv_lsa_sent(const gpusync_lsa_session *session,
                                                    uint32_t peer)
{
    return gpusync_priv_lsa_inboxes(session->row) + session->window.lsa_size + peer;
}

GPUSYNC_PRIV_INLINE gpusync_priv_lsa_head *
gpusync_priv_lsa_row_of(const gpusync_lsa_session *session, uint32_t peer)
{
    return (gpusync_priv_lsa_head *)(gpusync_priv_window_base(&session->window, peer) +
                                     session->index *
                                         gpusync_priv_lsa_row_size(session->window.lsa_size));
}

GPUSYNC_PRIV_INLINE uint64_t *gpusync_priv_lsa_inbox_on(const gpusync_lsa_session *session,
                                                        uint32_t peer)
{
    return gpusync_priv_lsa_inboxes(gpusync_priv_lsa_row_of(session, peer)) +
           session->window.lsa_rank;
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_lsa_others(const gpusync_lsa_session *session)
{
    return (uint32_t)session->team.size - 1;
}

/* The LSA rank of the team's @p nth member, not counting the caller. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_lsa_other(const gpusync_lsa_session *session,
                                                    uint32_t nth)
{
    return (uint32_t)gpusync_priv_lsa_rank(&session->window, &session->team,
                                           (int32_t)nth + ((int32_t)nth >= session->team.rank));
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_lsa_pollers(const gpusync_lsa_session *session)
{
    return gpusync_priv_pollers(&session->group, gpusync_priv_lsa_others(session));
}

GPUSYNC_PRIV_INLINE void gpusync_priv_lsa_send(const gpusync_lsa_session *session, uint32_t peer,
                                               uint64_t *inbox, uint64_t value)
{
    gpusync_arch_store(inbox, value, GPUSYNC_SCOPE_SYSTEM);
    gpusync_arch_store(gpusync_priv_lsa_sent(session, peer), value, GPUSYNC_SCOPE_BLOCK);
}

/* Ends the session, and marks the failure in the words that the peers poll and in those that a
 * later session starts from. Every warp does so, since any may be the only one left. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_lsa_fail(gpusync_lsa_session *session,
                                                         gpusync_status status, uint32_t why)
{
    const gpusync_group *group = &session->group;
    gpusync_priv_fail(group->control, GPUSYNC_PRIV_NULL, status, why, 0, 0);
    if (!gpusync_priv_group_is_wide(group) ? group->rank == 0 : gpusync_lane_id() == 0) {
        GPUSYNC_PRIV_NO_UNROLL
        for (uint32_t nth = 0; nth < gpusync_priv_lsa_others(session); nth++) {
            const uint32_t peer = gpusync_priv_lsa_other(session, nth);
            const uint64_t sent =
                gpusync_arch_load(gpusync_priv_lsa_sent(session, peer), GPUSYNC_SCOPE_BLOCK);
            gpusync_priv_lsa_send(session, peer, gpusync_priv_lsa_inbox_on(session, peer),
                                  sent & GPUSYNC_PRIV_FAILED ? sent : sent | status);
        }
    }
    /* A session that is opened next must find the marks. A failed span cannot arrive anyway. */
    if (group->kind != GPUSYNC_PRIV_SPAN)
        gpusync_group_sync(group);
    gpusync_group_fail(group, status);
    GPUSYNC_PRIV_ASSUME(status != GPUSYNC_OK);
    session->arrived = 0;
    session->status = status;
    return status;
}

/**
 * Opens a session on barrier @p index of a set, among @p team. It reads no barrier state.
 *
 * Callers: every thread of one @p group on each rank of the team. On one rank, groups that run at
 *          the same time need different indices, unless their teams share no other rank.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_lsa_open(gpusync_lsa_session *session,
                                                   const gpusync_lsa_view *view,
                                                   const gpusync_group *group,
                                                   const gpusync_team *team, uint32_t index)
{
    const gpusync_lsa_session empty = GPUSYNC_PRIV_ZERO;
    *session = empty;
    session->group = *group;
    session->group.control = view->control;
    session->window = view->window;
    session->team = *team;
    session->index = index;
    if (!gpusync_priv_layout_matches(view->priv_layout, view->control))
        session->status = GPUSYNC_MISUSE;
    else if (index >= view->indices)
        session->status =
            gpusync_priv_misuse(view->control, GPUSYNC_PRIV_WHY_INDEX, index, view->indices);
    else if (group->status || !gpusync_priv_team_fits(&view->window, team))
        session->status = gpusync_priv_misuse(
            view->control, group->status ? GPUSYNC_PRIV_WHY_GROUP : GPUSYNC_PRIV_WHY_TEAM,
            (uint32_t)team->size, (uint32_t)view->window.lsa_size);
    if (session->status)
        return session->status;

    session->row =
        (gpusync_priv_lsa_head *)(void *)((char *)view->priv_local +
                                          index * gpusync_priv_lsa_row_size(view->window.lsa_size));
    if (group->rank < gpusync_priv_lsa_pollers(session))
        session->first_inbox =
            gpusync_priv_lsa_inbox_on(session, gpusync_priv_lsa_other(session, group->rank));
    return GPUSYNC_OK;
}

/** Sets the deadline of the session's later waits. GPUSYNC_TIMEOUT_DEFAULT restores the object's.
 */
GPUSYNC_DEVICE_API void gpusync_lsa_override_timeout(gpusync_lsa_session *session,
                                                     uint64_t timeout_ns)
{
    session->group.timeout_ns = timeout_ns;
}

/* A pair that has failed stays at its epoch. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_lsa_next(uint64_t sent)
{
    return sent & GPUSYNC_PRIV_FAILED ? sent : sent + GPUSYNC_PRIV_EPOCH;
}

/**
 * Arrives without waiting for the other ranks. One gpusync_lsa_wait() must follow before the group
 * arrives at this index again.
 *
 * Callers:  every thread of the session's group.
 * Ordering: if @p order releases, the group's earlier reads and writes are released at system
 * scope.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_lsa_arrive(gpusync_lsa_session *session,
                                                     gpusync_order order)
{
    const gpusync_group *group = &session->group;
    if (session->status)
        return session->status;
    if (session->arrived || (uint32_t)order > GPUSYNC_ORDER_ACQ_REL)
        return gpusync_priv_lsa_fail(session, GPUSYNC_MISUSE,
                                     session->arrived ? GPUSYNC_PRIV_WHY_ORDER
                                                      : GPUSYNC_PRIV_WHY_ARGUMENT);
    const uint32_t pollers = gpusync_priv_lsa_pollers(session);
    const uint32_t first = gpusync_priv_lsa_other(session, group->rank);
    /* Not cached across rounds, as another team's session may share the pair. Loading here hides
     * the cost behind the barrier and the fence. */
    uint64_t sent = 0;
    if (group->rank < pollers)
        sent = gpusync_arch_load(gpusync_priv_lsa_sent(session, first), GPUSYNC_SCOPE_BLOCK);

    /* Pairs with the member acquire in gpusync_priv_lsa_wait(). */
    if (order & GPUSYNC_ORDER_RELEASE)
        gpusync_arch_member_release(GPUSYNC_SCOPE_SYSTEM);
    const gpusync_status status = gpusync_group_sync(group);
    if (status)
        return gpusync_priv_lsa_fail(session, status, GPUSYNC_PRIV_WHY_GROUP);
    session->arrived = 1;
    if (group->rank < pollers) {
        /* Pairs with the acquire in gpusync_priv_lsa_poll(). Without it the arrival could
         * overtake the group's writes. */
        if (order & GPUSYNC_ORDER_RELEASE)
            gpusync_arch_fence_release(GPUSYNC_SCOPE_SYSTEM);
        session->first_sent = gpusync_priv_lsa_next(sent);
        gpusync_priv_lsa_send(session, first, session->first_inbox, session->first_sent);
        GPUSYNC_PRIV_NO_UNROLL
        for (uint32_t nth = group->rank + pollers; nth < gpusync_priv_lsa_others(session);
             nth += pollers) {
            const uint32_t peer = gpusync_priv_lsa_other(session, nth);
            sent = gpusync_arch_load(gpusync_priv_lsa_sent(session, peer), GPUSYNC_SCOPE_BLOCK);
            gpusync_priv_lsa_send(session, peer, gpusync_priv_lsa_inbox_on(session, peer),
                                  gpusync_priv_lsa_next(sent));
        }
    }
    return GPUSYNC_OK;
}

GPUSYNC_PRIV_INLINE void gpusync_priv_lsa_watch(const gpusync_lsa_session *session,
                                                gpusync_priv_wait *wait, uint32_t kind)
{
    gpusync_priv_group_watch(&session->group, wait, kind);
    wait->index = session->index;
    wait->row = session->row;
    wait->ranks = (uint32_t)session->window.lsa_size;
    wait->participants = (uint32_t)session->team.size;
    wait->first = (uint32_t)gpusync_priv_lsa_rank(&session->window, &session->team, 0);
    wait->step = session->team.stride;
}

/* One poller's share of a wait. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_lsa_poll(const gpusync_lsa_session *session,
                                                         uint32_t kind, gpusync_order order)
{
    uint32_t nth = session->group.rank;
    uint64_t sent = session->first_sent;
    GPUSYNC_PRIV_NO_UNROLL
    for (;;) {
        if (GPUSYNC_PRIV_UNLIKELY(sent & GPUSYNC_PRIV_FAILED))
            return (gpusync_status)(sent & GPUSYNC_PRIV_FAILED);
        const uint32_t peer = gpusync_priv_lsa_other(session, nth);
        gpusync_priv_wait wait =
            gpusync_priv_wait_for(gpusync_priv_lsa_inboxes(session->row) + peer, GPUSYNC_REACHED,
                                  sent, GPUSYNC_SCOPE_SYSTEM);
        gpusync_priv_lsa_watch(session, &wait, kind);
        wait.fail_mask = GPUSYNC_PRIV_FAILED;
        wait.peer = peer;
        const gpusync_status status = gpusync_priv_wait_run(&wait);
        if (status)
            return status;
        nth += gpusync_priv_lsa_pollers(session);
        if (GPUSYNC_PRIV_LIKELY(nth >= gpusync_priv_lsa_others(session)))
            break;
        sent =
            gpusync_arch_load(gpusync_priv_lsa_sent(session, gpusync_priv_lsa_other(session, nth)),
                              GPUSYNC_SCOPE_BLOCK);
    }
    /* Pairs with the release in gpusync_lsa_arrive(). Without it the group could read stale data
     * from its own caches. */
    if (order & GPUSYNC_ORDER_ACQUIRE)
        gpusync_arch_poll_done(GPUSYNC_SCOPE_SYSTEM);
    return GPUSYNC_OK;
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_lsa_wait(gpusync_lsa_session *session,
                                                         uint32_t kind, gpusync_order order)
{
    const gpusync_group *group = &session->group;
    if (session->status)
        return session->status;
    if (!session->arrived || (uint32_t)order > GPUSYNC_ORDER_ACQ_REL)
        return gpusync_priv_lsa_fail(session, GPUSYNC_MISUSE,
                                     session->arrived ? GPUSYNC_PRIV_WHY_ARGUMENT
                                                      : GPUSYNC_PRIV_WHY_ORDER);
    session->arrived = 0;
    const uint32_t pollers = gpusync_priv_lsa_pollers(session);
    uint64_t ticket;
    gpusync_status status = gpusync_priv_vote_begin(group, &ticket);
    if (status)
        return gpusync_priv_lsa_fail(session, status, GPUSYNC_PRIV_WHY_GROUP);
    if (pollers == 0)
        return GPUSYNC_OK;
    if (group->rank < pollers)
        status = gpusync_priv_lsa_poll(session, kind, order);
    if (GPUSYNC_PRIV_UNLIKELY(
            !gpusync_priv_verdict(group, ticket, pollers, group->rank < pollers && !status))) {
        status = gpusync_priv_verdict_status(group, status);
        return status
                   ? gpusync_priv_lsa_fail(session, status, GPUSYNC_PRIV_WHY_NONE)
                   : gpusync_priv_lsa_fail(session, GPUSYNC_MISUSE, GPUSYNC_PRIV_WHY_LEADER_LEFT);
    }
    /* Pairs with the member release in gpusync_lsa_arrive(). */
    if (order & GPUSYNC_ORDER_ACQUIRE)
        gpusync_arch_member_acquire(GPUSYNC_SCOPE_SYSTEM);
    return GPUSYNC_OK;
}

/**
 * Waits until every rank of the team has arrived. A failure is passed to the team's other ranks,
 * and lasts until the host resets the set.
 *
 * Callers:  every thread of the session's group.
 * Ordering: if @p order acquires, on GPUSYNC_OK what the peers released is visible to the group.
 * Progress: the peers' groups must be running at the same time.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_lsa_wait(gpusync_lsa_session *session,
                                                   gpusync_order order)
{
    return gpusync_priv_lsa_wait(session, GPUSYNC_PRIV_WAIT_LSA, order);
}

/** gpusync_lsa_arrive(), then gpusync_lsa_wait(). */
GPUSYNC_DEVICE_API gpusync_status gpusync_lsa_sync(gpusync_lsa_session *session,
                                                   gpusync_order order)
{
    if (gpusync_lsa_arrive(session, order))
        return session->status;
    return gpusync_lsa_wait(session, order);
}

/**
 * Checks, within @p timeout_ns, that every pair in the team sees each other's stores. On failure,
 * @p unseen receives the lowest team rank whose store did not reach this rank. Otherwise, or if the
 * broken pair is another one, it receives -1. The report names the pair too.
 *
 * Callers: as gpusync_lsa_sync(), on every rank at about the same time.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_lsa_check_links(gpusync_lsa_session *session,
                                                          uint64_t timeout_ns, int32_t *unseen)
{
    *unseen = -1;
    if (gpusync_lsa_arrive(session, GPUSYNC_ORDER_RELAXED))
        return session->status;
    const uint64_t usual_ns = session->group.timeout_ns;
    session->group.timeout_ns = timeout_ns;
    if (gpusync_priv_lsa_wait(session, GPUSYNC_PRIV_WAIT_LINK_CHECK, GPUSYNC_ORDER_RELAXED)) {
        gpusync_priv_wait roster = GPUSYNC_PRIV_ZERO;
        gpusync_priv_lsa_watch(session, &roster, GPUSYNC_PRIV_WAIT_LINK_CHECK);
        for (uint32_t i = roster.participants; i-- > 0;)
            if (gpusync_priv_roster_check(&roster, gpusync_priv_roster_member(&roster, i)) !=
                GPUSYNC_PRIV_PRESENT)
                *unseen = (int32_t)i;
    }
    /* A second round tells the ranks that saw everyone whether everyone saw them. It must outlast
     * the first, so that the rank that knows the broken pair is the one to report. */
    session->group.timeout_ns = timeout_ns > GPUSYNC_TIMEOUT_IDLE / 2 ? timeout_ns : 2 * timeout_ns;
    const gpusync_status status = gpusync_lsa_sync(session, GPUSYNC_ORDER_RELAXED);
    session->group.timeout_ns = usual_ns;
    return status;
}

/**
 * An acquire-release gpusync_lsa_sync() among all LSA ranks with no session and no scratch, for
 * languages that have no local storage. @p view is a copy in device memory.
 *
 * Callers: every thread of one block on each rank.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_lsa_sync_once(const gpusync_lsa_view *view,
                                                        uint32_t index, uint64_t timeout_ns)
{
    gpusync_team team;
    gpusync_group block;
    gpusync_lsa_session session;
    gpusync_team_lsa(&team, &view->window);
    gpusync_priv_group_bare_block(&block, GPUSYNC_PRIV_NULL);
    block.timeout_ns = timeout_ns;
    if (gpusync_lsa_open(&session, view, &block, &team, index))
        return session.status;
    session.group.vote = &session.row->vote;
    return gpusync_lsa_sync(&session, GPUSYNC_ORDER_ACQ_REL);
}

GPUSYNC_PRIV_END

#endif
