/* The world barrier. A node's ranks meet, its first rank has a host thread, the relay, meet the
 * other nodes, and the node's ranks meet again.
 *
 * The first rank and the relay each write one word, the request and the release, which count rounds
 * and carry a failure as the words of an LSA barrier do. */
#ifndef GPUSYNC_IMPL_WORLD_H
#define GPUSYNC_IMPL_WORLD_H

GPUSYNC_PRIV_BEGIN

/* Leaves a failure, of whichever step, in the request for the relay to pass on. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_world_spread(const gpusync_world_session *session)
{
    const gpusync_lsa_session *lsa = &session->lsa;
    if (lsa->status && lsa->team.rank == 0 && gpusync_priv_lsa_speaks(&lsa->group)) {
        uint64_t *request = session->relay + GPUSYNC_PRIV_WORLD_REQUEST;
        const uint64_t round = gpusync_priv_host_load(request);
        if (!(round & GPUSYNC_PRIV_FAILED))
            gpusync_priv_host_store(request, round | lsa->status);
    }
    return lsa->status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_world_open(gpusync_world_session *session,
                                                     const gpusync_world_view *view,
                                                     const gpusync_group *group)
{
    gpusync_team node;
    gpusync_team_lsa(&node, &view->lsa.window);
    session->relay = view->priv_proxy.words;
    if (!gpusync_lsa_open(&session->lsa, &view->lsa, group, &node, 0) || !session->lsa.plan.has_row)
        return session->lsa.status;
    gpusync_priv_lsa_tell(&session->lsa, session->lsa.status);
    return gpusync_priv_world_spread(session);
}

GPUSYNC_DEVICE_API void gpusync_world_override_timeout(gpusync_world_session *session,
                                                       uint64_t timeout_ns)
{
    gpusync_lsa_override_timeout(&session->lsa, timeout_ns);
}

/* The leader's wait for the relay's answer to @p round. A request that had failed before is its own
 * answer. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_world_await(const gpusync_world_session *session,
                                                            uint64_t round)
{
    const uint64_t *answer =
        session->relay +
        (round & GPUSYNC_PRIV_FAILED ? GPUSYNC_PRIV_WORLD_REQUEST : GPUSYNC_PRIV_WORLD_RELEASE);
    /* A plain comparison would release at once when the count wraps. No check can catch that, as it
     * takes 2^61 rounds. */
    gpusync_priv_goal goal = gpusync_priv_goal_of(answer, GPUSYNC_REACHED, round,
                                                  GPUSYNC_SCOPE_SYSTEM, GPUSYNC_PRIV_FAILED);
    gpusync_priv_wait own;
    gpusync_priv_wait *wait = gpusync_priv_wait_lead(&session->lsa.group, &own);
    GPUSYNC_PRIV_AWAIT(wait, gpusync_priv_poll(&goal, GPUSYNC_ARCH_SLOW_POLLS),
                       goal.seen & GPUSYNC_PRIV_FAILED,
                       gpusync_priv_lsa_check(wait, &session->lsa, &goal, GPUSYNC_PRIV_WAIT_WORLD));
}

/* Asks the relay for one more round, and waits until it has been released. */
GPUSYNC_PRIV_INLINE void gpusync_priv_world_cross(gpusync_world_session *session)
{
    gpusync_lsa_session *lsa = &session->lsa;
    gpusync_status result = GPUSYNC_OK;
    if (lsa->group.rank == 0) {
        uint64_t *request = session->relay + GPUSYNC_PRIV_WORLD_REQUEST;
        const uint64_t round =
            gpusync_priv_lsa_next(gpusync_priv_host_load(request), GPUSYNC_PRIV_LSA_WHOLE_TEAM);
        /* Pairs with the relay's acquire, so that the host sees what the node wrote. The first sync
         * has brought all of that to this thread, but a relaxed store would not pass it on. No
         * check can catch its loss. */
        gpusync_arch_fence_release(GPUSYNC_SCOPE_SYSTEM);
        gpusync_priv_host_store(request, round);
        result = gpusync_priv_world_await(session, round);
        /* Pairs with the relay's release, so that the node sees what the host wrote. The second
         * sync passes it on. No check can catch its loss. */
        gpusync_arch_poll_done(GPUSYNC_SCOPE_SYSTEM);
    }
    result = gpusync_priv_follow(&lsa->group, result);
    if (result)
        gpusync_priv_lsa_give_up(lsa, result);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_world_sync(gpusync_world_session *session)
{
    gpusync_lsa_session *lsa = &session->lsa;
    gpusync_priv_lsa_sync(lsa, GPUSYNC_PRIV_WAIT_LSA, GPUSYNC_ORDER_ACQ_REL);
    if (lsa->plan.has_row && lsa->window.lsa_size != lsa->window.world_size) {
        if (!lsa->status && lsa->team.rank == 0)
            gpusync_priv_world_cross(session);
        gpusync_priv_lsa_sync(lsa, GPUSYNC_PRIV_WAIT_WORLD, GPUSYNC_ORDER_ACQ_REL);
        gpusync_priv_world_spread(session);
    }
    return gpusync_priv_lsa_conclude(lsa);
}

GPUSYNC_PRIV_END

#endif
