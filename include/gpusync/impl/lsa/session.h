/* The words of an LSA barrier, opening a session on them, and ending one that has failed. barrier.h
 * has the protocol. */
#ifndef GPUSYNC_IMPL_LSA_SESSION_H
#define GPUSYNC_IMPL_LSA_SESSION_H

#include <gpusync/impl/group/verdict.h>

GPUSYNC_PRIV_BEGIN

/* The session's row in the window that starts at @p base. */
GPUSYNC_PRIV_INLINE gpusync_priv_lsa_head *
gpusync_priv_lsa_row_at(const gpusync_lsa_session *session, uint64_t base)
{
    return (gpusync_priv_lsa_head *)(base + session->index * gpusync_priv_lsa_row_size(
                                                                 session->window.lsa_size));
}

GPUSYNC_PRIV_INLINE gpusync_priv_lsa_head *
gpusync_priv_lsa_row_of(const gpusync_lsa_session *session, uint32_t peer)
{
    return gpusync_priv_lsa_row_at(session, gpusync_priv_window_base(&session->window, peer));
}

/* The LSA rank of the team's member @p nth. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_lsa_member(const gpusync_lsa_session *session,
                                                     uint32_t nth)
{
    return (uint32_t)session->window.lsa_rank +
           (gpusync_arch_opaque(nth) - (uint32_t)session->team.rank) *
               (uint32_t)session->team.stride;
}

/* The same, not counting the caller. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_lsa_peer(const gpusync_lsa_session *session, uint32_t nth)
{
    return gpusync_priv_lsa_member(session, nth + (nth >= (uint32_t)session->team.rank));
}

GPUSYNC_PRIV_INLINE uint64_t *gpusync_priv_lsa_inbox(const gpusync_lsa_session *session,
                                                     uint32_t peer)
{
    return gpusync_priv_lsa_inboxes(session->row) + peer;
}

/* Our inbox on the peer whose window starts at @p base. */
GPUSYNC_PRIV_INLINE uint64_t *gpusync_priv_lsa_outbox_at(const gpusync_lsa_session *session,
                                                         uint64_t base)
{
    return gpusync_priv_lsa_inboxes(gpusync_priv_lsa_row_at(session, base)) +
           (uint32_t)session->window.lsa_rank;
}

/* The last value sent to @p peer, by any session. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_lsa_sent(const gpusync_lsa_session *session,
                                                   uint32_t peer)
{
    return gpusync_arch_load(gpusync_priv_lsa_inbox(session, peer) +
                                 gpusync_priv_lsa_to_sent(session->window.lsa_size),
                             GPUSYNC_SCOPE_BLOCK);
}

GPUSYNC_PRIV_INLINE void gpusync_priv_lsa_remember_sent(const gpusync_lsa_session *session,
                                                        uint32_t peer, uint64_t value)
{
    gpusync_arch_store(gpusync_priv_lsa_inbox(session, peer) +
                           gpusync_priv_lsa_to_sent(session->window.lsa_size),
                       value, GPUSYNC_SCOPE_BLOCK);
}

GPUSYNC_PRIV_INLINE void gpusync_priv_lsa_send(const gpusync_lsa_session *session, uint32_t peer,
                                               uint64_t value)
{
    gpusync_priv_lsa_remember_sent(session, peer, value);
    gpusync_arch_store(
        gpusync_priv_lsa_outbox_at(session, gpusync_priv_window_base(&session->window, peer)),
        value, GPUSYNC_SCOPE_SYSTEM);
}

/* Plans for the first peer that the group's member @p rank serves. A leader does so again after a
 * slow wait, so that these words hold no registers meanwhile. Nothing is derived from the loads
 * here, so they need not be back before the first arrival's fence is. */
GPUSYNC_PRIV_INLINE void gpusync_priv_lsa_find_peer(gpusync_lsa_session *session, uint32_t rank)
{
    gpusync_priv_lsa_plan *plan = &session->plan;
    session->group.rank = rank;
    plan->base = plan->sent = 0;
    plan->peer = gpusync_priv_lsa_peer(session, rank);
    if (rank < plan->pollers) {
        plan->base = gpusync_priv_window_base(&session->window, plan->peer);
        plan->sent = gpusync_priv_lsa_sent(session, plan->peer);
    }
}

/* Whether the caller passes a failure on. Every warp does, since any may be the only one left. */
GPUSYNC_PRIV_INLINE int gpusync_priv_lsa_speaks(const gpusync_group *group)
{
    return gpusync_priv_group_is_wide(group) && !group->status ? gpusync_lane_id() == 0
                                                               : group->rank == 0;
}

/* Sets a failure in the words that the peers poll, and in those that a later session starts from.
 */
GPUSYNC_PRIV_INLINE void gpusync_priv_lsa_tell(const gpusync_lsa_session *session,
                                               gpusync_status status)
{
    if (!gpusync_priv_lsa_speaks(&session->group))
        return;
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t nth = 0; nth < session->plan.others; nth++) {
        const uint32_t peer = gpusync_priv_lsa_peer(session, nth);
        const uint64_t sent = gpusync_priv_lsa_sent(session, peer);
        const uint32_t failure = sent & GPUSYNC_PRIV_FAILED ? 0 : (uint32_t)status;
        gpusync_priv_lsa_send(session, peer, sent | gpusync_arch_opaque(failure));
    }
}

/* Ends the session, and tells the peers. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_lsa_fail(gpusync_lsa_session *session,
                                                         gpusync_status status, uint32_t why)
{
    const gpusync_group *group = &session->group;
    gpusync_priv_fault_report(group->handle, status, why, 0, 0, GPUSYNC_PRIV_NULL);
    /* Or a lane that is still sending its arrival could write over the failure. No check can catch
     * its loss: that lane would have to lag by the whole report. */
    if (!group->status && group->kind != GPUSYNC_PRIV_THREAD)
        gpusync_arch_lanes_sync(gpusync_priv_group_meeting(group));
    gpusync_priv_lsa_tell(session, status);
    /* In the next session that arrives, other lanes read the sent words. Without this sync they
     * could miss the failure, and erase it. A span's own may have failed, but each of its warps has
     * written the words. No check can catch its loss, since an arrival syncs the group too. */
    if (group->kind == GPUSYNC_PRIV_SPAN)
        gpusync_arch_lanes_sync(gpusync_priv_group_meeting(group));
    else
        gpusync_priv_ignore(gpusync_priv_group_sync(group));
    gpusync_priv_group_fail(group, status);
    session->next = GPUSYNC_PRIV_TO_ARRIVE;
    session->status = gpusync_priv_failure(status);
    return session->status;
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_lsa_conclude(gpusync_lsa_session *session)
{
    session->status = gpusync_priv_conclude(session->group.handle, session->status);
    return session->status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_lsa_open(gpusync_lsa_session *session,
                                                   const gpusync_lsa_view *view,
                                                   const gpusync_group *group,
                                                   const gpusync_team *team, uint32_t index)
{
    const gpusync_lsa_session empty = GPUSYNC_PRIV_ZERO;
    const gpusync_priv_handle handle = {view->control, view->priv_mirror};
    *session = empty;
    session->group = *group;
    session->group.handle = handle;
    gpusync_priv_group_open(&session->group, group, handle);
    session->window = view->window;
    session->team = *team;
    session->index = index;
    session->row = gpusync_priv_lsa_row_at(session, (uint64_t)view->priv_local);
    /* Set even if the session is refused, so that they follow from arguments and hold no registers.
     */
    gpusync_priv_lsa_plan *plan = &session->plan;
    plan->others = (uint32_t)team->size - 1;
    plan->pollers =
        gpusync_priv_min(plan->others, gpusync_priv_min(group->size, gpusync_warp_width()));
    plan->sub_team = team->size == view->window.lsa_size ? 0 : GPUSYNC_PRIV_LSA_SUB_TEAM;
    plan->never_guesses = plan->sub_team | (plan->others - plan->pollers);
    if (!gpusync_priv_layout_matches(view->priv_layout, handle)) {
        session->status = GPUSYNC_MISUSE;
        return session->status;
    }
    if (index >= view->indices || !gpusync_priv_team_fits(&view->window, team)) {
        /* Tested anew: on AMD, LLVM can lose a condition that both branches and selects. */
        const int is_outside = gpusync_arch_opaque(index) >= view->indices;
        session->status =
            gpusync_priv_misuse(handle, is_outside ? GPUSYNC_PRIV_WHY_INDEX : GPUSYNC_PRIV_WHY_TEAM,
                                is_outside ? index : (uint32_t)team->size,
                                is_outside ? view->indices : (uint32_t)view->window.lsa_size);
        return session->status;
    }

    plan->has_row = 1;
    gpusync_priv_lsa_find_peer(session, group->rank);
    /* Refused last, so that a barrier that is built on this one can still tell the peers. */
    if (group->status)
        session->status = gpusync_priv_misuse(handle, GPUSYNC_PRIV_WHY_GROUP, 0, 0);
    return session->status;
}

GPUSYNC_DEVICE_API void gpusync_lsa_override_timeout(gpusync_lsa_session *session,
                                                     uint64_t timeout_ns)
{
    session->group.timeout_ns = timeout_ns;
}

GPUSYNC_PRIV_END

#endif
