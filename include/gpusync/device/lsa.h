/** @file
 * The LSA barrier: one group per rank meets the others, using only loads and stores.
 *
 * Each pair of ranks counts the rounds that it has shared at an index: a rank stores its count
 * into the peer's inbox, and waits for the peer's count to catch up. No count belongs to a team, so
 * any sequence of teams can use one index. */
#ifndef GPUSYNC_DEVICE_LSA_H
#define GPUSYNC_DEVICE_LSA_H

#include <gpusync/device/lsa_session.h>

GPUSYNC_PRIV_BEGIN
/* A pair that has failed stays at its epoch. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_lsa_next(uint64_t sent, uint32_t sub_team)
{
    return sent & GPUSYNC_PRIV_FAILED ? sent : (sent | (GPUSYNC_PRIV_LSA_EPOCH - 1)) + 1 + sub_team;
}

/* Reading the pair's count before sending would add a trip to memory to every round. So a whole
 * team's session sends its first peer a guess, and reads the count while that travels. If another
 * session has used the pair meanwhile, the guess is a round that we have been at already, or lacks
 * the bit that a sub-team's waiter needs: it frees nobody before we have arrived, and is put right.
 */
GPUSYNC_PRIV_INLINE void gpusync_priv_lsa_send_first(gpusync_lsa_session *session)
{
    gpusync_priv_lsa_plan *plan = &session->plan;
    const uint64_t guess = gpusync_priv_lsa_next(plan->sent, 0);
    if (!plan->sub_team)
        gpusync_arch_store(plan->outbox, guess, GPUSYNC_SCOPE_SYSTEM);
    plan->sent = gpusync_priv_lsa_next(gpusync_priv_lsa_sent(session, plan->inbox), plan->sub_team);
    if (plan->sub_team || plan->sent != guess)
        gpusync_arch_store(plan->outbox, plan->sent, GPUSYNC_SCOPE_SYSTEM);
    gpusync_arch_store(plan->inbox + plan->to_sent, plan->sent, GPUSYNC_SCOPE_BLOCK);
}

/* The session's status, after checking the order, and that arrivals and waits alternate. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_lsa_expect(gpusync_lsa_session *session,
                                                           uint32_t arrived, gpusync_order order)
{
    if (!session->status &&
        (session->arrived != arrived || (uint32_t)order > GPUSYNC_ORDER_ACQ_REL))
        gpusync_priv_lsa_fail(session, GPUSYNC_MISUSE,
                              session->arrived != arrived ? GPUSYNC_PRIV_WHY_ORDER
                                                          : GPUSYNC_PRIV_WHY_ARGUMENT);
    return session->status;
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_lsa_arrive(gpusync_lsa_session *session,
                                                           gpusync_order order)
{
    const gpusync_group *group = &session->group;
    gpusync_priv_lsa_plan *plan = &session->plan;

    /* Pairs with the member acquire in gpusync_priv_lsa_wait(). */
    if (order & GPUSYNC_ORDER_RELEASE)
        gpusync_arch_member_release(GPUSYNC_SCOPE_SYSTEM);
    const gpusync_status status = gpusync_group_sync(group);
    if (status)
        return gpusync_priv_lsa_fail(session, status, GPUSYNC_PRIV_WHY_GROUP);

    if (plan->member < plan->pollers) {
        /* Pairs with the acquire in gpusync_priv_lsa_poll(). Without it the arrival could
         * overtake the group's writes. */
        if (order & GPUSYNC_ORDER_RELEASE)
            gpusync_arch_fence_release(GPUSYNC_SCOPE_SYSTEM);
        gpusync_priv_lsa_send_first(session);
        GPUSYNC_PRIV_NO_UNROLL
        for (uint32_t nth = plan->member + plan->pollers; GPUSYNC_PRIV_UNLIKELY(nth < plan->others);
             nth += plan->pollers) {
            const gpusync_priv_lsa_pair pair = gpusync_priv_lsa_pair_of(session, nth);
            gpusync_priv_lsa_send(
                session, pair,
                gpusync_priv_lsa_next(gpusync_priv_lsa_sent(session, pair.inbox), plan->sub_team));
        }
    }
    return GPUSYNC_OK;
}

/**
 * Arrives without waiting for the other ranks. One gpusync_lsa_wait() must follow before the group
 * arrives at this index again.
 *
 * Callers:  every thread of the session's group.
 * Ordering: if @p order releases, the group's earlier reads and writes are released at
 *           system scope.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_lsa_arrive(gpusync_lsa_session *session,
                                                     gpusync_order order)
{
    if (!gpusync_priv_lsa_expect(session, 0, order) && !gpusync_priv_lsa_arrive(session, order))
        session->arrived = 1;
    return session->status;
}

GPUSYNC_PRIV_INLINE void gpusync_priv_lsa_watch(const gpusync_lsa_session *session,
                                                gpusync_priv_wait *wait, uint32_t kind)
{
    gpusync_priv_group_watch(&session->group, wait, kind);
    wait->alarm = session->alarm;
    wait->index = session->index;
    wait->row = session->row;
    wait->lsa_plan = session->plan;
    wait->participants = (uint32_t)session->team.size;
    wait->first = (uint32_t)gpusync_priv_lsa_rank(&session->window, &session->team, 0);
    wait->step = session->team.stride;
}

/* One poller's share of a wait. A hurried one is for its first peer only. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_lsa_poll(gpusync_lsa_session *session,
                                                         uint32_t kind, gpusync_order order,
                                                         int hurried)
{
    gpusync_priv_lsa_plan *plan = &session->plan;
    const uint64_t *inbox = plan->inbox;
    uint64_t sent = plan->sent;
    gpusync_status status = GPUSYNC_OK;
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t nth = plan->member;;) {
        gpusync_priv_wait wait =
            gpusync_priv_wait_for(inbox, GPUSYNC_REACHED, sent, GPUSYNC_SCOPE_SYSTEM);
        gpusync_priv_lsa_watch(session, &wait, kind);
        wait.hurried = (uint32_t)hurried;
        wait.fail_mask = GPUSYNC_PRIV_FAILED;
        wait.peer = (uint32_t)(inbox - gpusync_priv_lsa_inboxes(session->row));
        status = (gpusync_status)(sent & GPUSYNC_PRIV_FAILED);
        if (GPUSYNC_PRIV_LIKELY(!status))
            status = gpusync_priv_wait_run(&wait);
        *plan = wait.lsa_plan;
        nth += plan->pollers;
        if (hurried || status || nth >= plan->others)
            break;
        inbox = gpusync_priv_lsa_pair_of(session, nth).inbox;
        sent = gpusync_priv_lsa_sent(session, inbox);
    }

    /* Pairs with the release in gpusync_priv_lsa_arrive(). Without it the group could read stale
     * data from its own caches. */
    if (order & GPUSYNC_ORDER_ACQUIRE)
        gpusync_arch_poll_done(GPUSYNC_SCOPE_SYSTEM);

    return status;
}

/* Returns whether the round is complete. If not, @p own may hold this thread's reason. A group with
 * fewer pollers than peers cannot hurry. */
GPUSYNC_PRIV_INLINE int gpusync_priv_lsa_attempt(gpusync_lsa_session *session, uint32_t kind,
                                                 gpusync_order order, int hurried,
                                                 gpusync_status *own)
{
    const gpusync_priv_lsa_plan *plan = &session->plan;
    uint64_t ticket;
    *own = gpusync_priv_vote_begin(&session->group, &ticket);
    if (*own)
        return 0;
    int passed = 0;
    if (plan->member < plan->pollers) {
        *own = gpusync_priv_lsa_poll(session, kind, order, hurried);
        passed = *own == GPUSYNC_OK;
    }
    return gpusync_priv_verdict(&session->group, ticket, hurried ? plan->others : plan->pollers,
                                passed);
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_lsa_wait(gpusync_lsa_session *session,
                                                         uint32_t kind, gpusync_order order)
{
    gpusync_status status = GPUSYNC_OK;
    if (GPUSYNC_PRIV_UNLIKELY(!gpusync_priv_lsa_attempt(session, kind, order, 1, &status)) &&
        session->plan.others != 0 && !gpusync_priv_lsa_attempt(session, kind, order, 0, &status)) {
        status = gpusync_priv_verdict_status(&session->group, status);
        return gpusync_priv_lsa_fail(session, status ? status : GPUSYNC_MISUSE,
                                     status ? GPUSYNC_PRIV_WHY_NONE : GPUSYNC_PRIV_WHY_LEADER_LEFT);
    }
    /* Pairs with the member release in gpusync_priv_lsa_arrive(). */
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
    if (gpusync_priv_lsa_expect(session, 1, order))
        return session->status;
    session->arrived = 0;
    return gpusync_priv_lsa_wait(session, GPUSYNC_PRIV_WAIT_LSA, order);
}

/* A whole round, whose wait is reported as @p kind. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_lsa_sync(gpusync_lsa_session *session,
                                                         uint32_t kind, gpusync_order order)
{
    if (gpusync_priv_lsa_expect(session, 0, order) || gpusync_priv_lsa_arrive(session, order))
        return session->status;
    return gpusync_priv_lsa_wait(session, kind, order);
}

/** gpusync_lsa_arrive(), then gpusync_lsa_wait(). */
GPUSYNC_DEVICE_API gpusync_status gpusync_lsa_sync(gpusync_lsa_session *session,
                                                   gpusync_order order)
{
    return gpusync_priv_lsa_sync(session, GPUSYNC_PRIV_WAIT_LSA, order);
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
    if (session->status)
        return session->status;
    const uint64_t usual_ns = session->group.timeout_ns;
    session->group.timeout_ns = timeout_ns;
    if (gpusync_priv_lsa_sync(session, GPUSYNC_PRIV_WAIT_LINK_CHECK, GPUSYNC_ORDER_RELAXED)) {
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
 * languages that have no local storage. At @p address in device memory is a copy of the
 * gpusync_lsa_view.
 *
 * Callers: every thread of one block on each rank.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_lsa_sync_once(uint64_t address, uint32_t index,
                                                        uint64_t timeout_ns)
{
    const gpusync_lsa_view *view = (const gpusync_lsa_view *)address;
    if (!view)
        return GPUSYNC_MISUSE;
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
