/** @file
 * Opening a session on an LSA barrier. device/lsa.h describes the algorithm. */
#ifndef GPUSYNC_DEVICE_LSA_SESSION_H
#define GPUSYNC_DEVICE_LSA_SESSION_H

#include <gpusync/device/verdict.h>
#include <gpusync/device/window.h>

GPUSYNC_PRIV_BEGIN

GPUSYNC_PRIV_INLINE gpusync_priv_lsa_head *
gpusync_priv_lsa_row_of(const gpusync_lsa_session *session, uint32_t peer)
{
    return (gpusync_priv_lsa_head *)(gpusync_priv_window_base(&session->window, peer) +
                                     session->index *
                                         gpusync_priv_lsa_row_size(session->window.lsa_size));
}

/* The words that this rank shares with another. */
typedef struct gpusync_priv_lsa_pair {
    uint64_t *outbox;
    uint64_t *inbox;
} gpusync_priv_lsa_pair;

/* That of the team's @p nth member, not counting the caller. */
GPUSYNC_PRIV_INLINE gpusync_priv_lsa_pair
gpusync_priv_lsa_pair_of(const gpusync_lsa_session *session, uint32_t nth)
{
    const uint32_t peer = (uint32_t)gpusync_priv_lsa_rank(
        &session->window, &session->team, (int32_t)nth + ((int32_t)nth >= session->team.rank));
    const gpusync_priv_lsa_pair pair = {
        gpusync_priv_lsa_inboxes(gpusync_priv_lsa_row_of(session, peer)) + session->window.lsa_rank,
        gpusync_priv_lsa_inboxes(session->row) + peer};
    return pair;
}

/* The last value sent to the peer of @p inbox, by any session. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_lsa_sent(const gpusync_lsa_session *session,
                                                   const uint64_t *inbox)
{
    return gpusync_arch_load(inbox + session->plan.to_sent, GPUSYNC_SCOPE_BLOCK);
}

GPUSYNC_PRIV_INLINE void gpusync_priv_lsa_send(const gpusync_lsa_session *session,
                                               gpusync_priv_lsa_pair pair, uint64_t value)
{
    gpusync_arch_store(pair.outbox, value, GPUSYNC_SCOPE_SYSTEM);
    gpusync_arch_store(pair.inbox + session->plan.to_sent, value, GPUSYNC_SCOPE_BLOCK);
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
        for (uint32_t nth = 0; nth < session->plan.others; nth++) {
            const gpusync_priv_lsa_pair pair = gpusync_priv_lsa_pair_of(session, nth);
            const uint64_t sent = gpusync_priv_lsa_sent(session, pair.inbox);
            gpusync_priv_lsa_send(session, pair, sent & GPUSYNC_PRIV_FAILED ? sent : sent | status);
        }
    }
    /* Untested: a session that is opened next has other lanes read the marks, and without this
     * could miss them and arrive. A failed span cannot arrive anyway. */
    if (group->kind != GPUSYNC_PRIV_SPAN)
        gpusync_group_sync(group);
    gpusync_group_fail(group, status);
    session->arrived = 0;
    session->status = gpusync_priv_failure(status);
    return session->status;
}

/**
 * Opens a session on barrier @p index of a set, among @p team. It waits for nobody.
 *
 * Callers: every thread of one @p group on each rank of the team. On one rank, groups that run at
 *          the same time need different indices, unless their teams share no other rank. A group
 *          may take turns among several sessions at one index, but once one has failed it must use
 *          none of the others.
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
    gpusync_priv_lsa_plan *plan = &session->plan;
    plan->member = group->rank;
    plan->others = (uint32_t)team->size - 1;
    plan->pollers =
        gpusync_priv_min(plan->others, gpusync_priv_min(group->size, gpusync_warp_width()));
    plan->to_sent = gpusync_priv_lsa_to_sent(view->window.lsa_size);
    plan->sub_team = team->size == view->window.lsa_size ? 0 : GPUSYNC_PRIV_LSA_SUB_TEAM;

    if (plan->member < plan->pollers) {
        const gpusync_priv_lsa_pair pair = gpusync_priv_lsa_pair_of(session, plan->member);
        plan->outbox = pair.outbox;
        plan->inbox = pair.inbox;
        plan->sent = gpusync_priv_lsa_sent(session, pair.inbox);
    }
    return GPUSYNC_OK;
}

/** Sets the deadline of the session's later waits.
 * GPUSYNC_TIMEOUT_DEFAULT restores the object's. */
GPUSYNC_DEVICE_API void gpusync_lsa_override_timeout(gpusync_lsa_session *session,
                                                     uint64_t timeout_ns)
{
    session->group.timeout_ns = timeout_ns;
}

GPUSYNC_PRIV_END

#endif
