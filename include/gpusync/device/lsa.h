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
    plan->sent = gpusync_priv_lsa_next(gpusync_priv_lsa_sent(session, plan->peer), plan->sub_team);
    if (plan->sub_team || plan->sent != guess)
        gpusync_arch_store(plan->outbox, plan->sent, GPUSYNC_SCOPE_SYSTEM);
    gpusync_priv_lsa_note_sent(session, plan->peer, plan->sent);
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

    if (session->group.rank < plan->pollers) {
        /* Pairs with the acquires in gpusync_priv_lsa_wait(). Without it the arrival could
         * overtake the group's writes. */
        if (order & GPUSYNC_ORDER_RELEASE)
            gpusync_arch_fence_release(GPUSYNC_SCOPE_SYSTEM);
        gpusync_priv_lsa_send_first(session);
        GPUSYNC_PRIV_NO_UNROLL
        for (uint32_t nth = session->group.rank + plan->pollers;
             GPUSYNC_PRIV_UNLIKELY(nth < plan->others); nth += plan->pollers) {
            const uint32_t peer = gpusync_priv_lsa_peer(session, nth);
            gpusync_priv_lsa_send(
                session, peer,
                gpusync_priv_lsa_next(gpusync_priv_lsa_sent(session, peer), plan->sub_team));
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

/* The inbox of the team's member @p nth, and what it must reach. The caller's own always has. */
GPUSYNC_PRIV_INLINE gpusync_priv_goal gpusync_priv_lsa_item(const gpusync_lsa_session *session,
                                                            uint32_t nth)
{
    const uint32_t rank = gpusync_priv_lsa_member(session, nth);
    return gpusync_priv_goal_of(gpusync_priv_lsa_inbox(session, rank), GPUSYNC_REACHED,
                                gpusync_priv_lsa_sent(session, rank), GPUSYNC_SCOPE_SYSTEM,
                                GPUSYNC_PRIV_FAILED);
}

/* Looks once. A member that arrived and then failed is not missing. */
GPUSYNC_PRIV_INLINE int gpusync_priv_lsa_is_missing(gpusync_priv_goal *item)
{
    item->seen = gpusync_priv_host_load(item->word);
    return !gpusync_priv_holds(item->seen, GPUSYNC_REACHED,
                               item->target & ~(uint64_t)GPUSYNC_PRIV_FAILED);
}

/* A failure on any of the team's pairs, or else in a system barrier's grid. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_lsa_alarm(const gpusync_lsa_session *session)
{
    uint32_t alarm = session->alarm ? (uint32_t)gpusync_priv_device_load(session->alarm) : 0;
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t nth = 0; !alarm && nth < (uint32_t)session->team.size; nth++) {
        const gpusync_priv_goal item = gpusync_priv_lsa_item(session, nth);
        alarm = (uint32_t)(item.target & GPUSYNC_PRIV_FAILED ? item.target
                                                             : gpusync_priv_host_load(item.word)) &
                GPUSYNC_PRIV_FAILED;
    }
    return alarm;
}

/* Checks a slow wait for @p goal. */
GPUSYNC_PRIV_INLINE void gpusync_priv_lsa_check(gpusync_priv_wait *wait,
                                                const gpusync_lsa_session *session,
                                                const gpusync_priv_goal *goal, uint32_t kind)
{
    const uint32_t failed = (uint32_t)goal->seen & GPUSYNC_PRIV_FAILED;
    wait->expected = goal->target;
    wait->seen = goal->seen;
    gpusync_priv_wait_check(wait, &session->group, GPUSYNC_SCOPE_SYSTEM, GPUSYNC_TIMEOUT_DEFAULT,
                            failed ? failed : gpusync_priv_lsa_alarm(session));
    if (!gpusync_priv_note_open(wait, 0))
        return;
    gpusync_priv_note_say(wait->note, kind, goal->compare, session->index);
    gpusync_priv_host_store_u32(&wait->note->peer, wait->item);
    gpusync_priv_host_store_u32(&wait->note->first, gpusync_priv_lsa_member(session, 0));
    gpusync_priv_host_store_u32(&wait->note->step, (uint32_t)session->team.stride);
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t nth = 0; nth < (uint32_t)session->team.size; nth++) {
        gpusync_priv_goal item = gpusync_priv_lsa_item(session, nth);
        const int is_missing = gpusync_priv_lsa_is_missing(&item);
        if (is_missing && !wait->missing)
            gpusync_priv_host_store(&wait->note->mark, item.seen);
        gpusync_priv_census_add(wait, nth, is_missing ? GPUSYNC_PRIV_ABSENT : GPUSYNC_PRIV_ARRIVED);
    }
    gpusync_priv_census_end(wait, (uint32_t)session->team.size);
    gpusync_priv_note_close(wait);
}

/* Polls the team's members in turn. */
GPUSYNC_PRIV_INLINE int gpusync_priv_lsa_poll(gpusync_priv_wait *wait,
                                              const gpusync_lsa_session *session,
                                              gpusync_priv_goal *goal)
{
    GPUSYNC_PRIV_NO_UNROLL
    do
        *goal = gpusync_priv_lsa_item(session, wait->item);
    while (!(goal->target & GPUSYNC_PRIV_FAILED) &&
           gpusync_priv_poll(goal, GPUSYNC_ARCH_SLOW_POLLS) &&
           ++wait->item < (uint32_t)session->team.size);
    return wait->item == (uint32_t)session->team.size;
}

/* The leader's slow wait. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_lsa_await(const gpusync_lsa_session *session,
                                                          uint32_t kind)
{
    gpusync_priv_goal goal;
    gpusync_priv_wait own;
    gpusync_priv_wait *wait = gpusync_priv_wait_lead(&session->group, &own);
    GPUSYNC_PRIV_AWAIT(wait, gpusync_priv_lsa_poll(wait, session, &goal),
                       (goal.target | goal.seen) & GPUSYNC_PRIV_FAILED,
                       gpusync_priv_lsa_check(wait, session, &goal, kind));
}

/* Ends a session whose group's vote gave @p result. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_lsa_give_up(gpusync_lsa_session *session,
                                                            gpusync_status result)
{
    const int is_nay = result == GPUSYNC_PRIV_NAY;
    return gpusync_priv_lsa_fail(session, is_nay ? GPUSYNC_MISUSE : result,
                                 is_nay ? GPUSYNC_PRIV_WHY_LEADER_LEFT : GPUSYNC_PRIV_WHY_NONE);
}

/* A group with fewer pollers than peers cannot pass the first vote, and one with no peers need not.
 */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_lsa_wait(gpusync_lsa_session *session,
                                                         uint32_t kind, gpusync_order order)
{
    const gpusync_group *group = &session->group;
    gpusync_priv_lsa_plan *plan = &session->plan;
    const uint64_t ticket = gpusync_priv_vote_begin(group);
    int passed = 0;
    if (session->group.rank < plan->pollers) {
        gpusync_priv_goal goal =
            gpusync_priv_goal_of(gpusync_priv_lsa_inbox(session, plan->peer), GPUSYNC_REACHED,
                                 plan->sent, GPUSYNC_SCOPE_SYSTEM, GPUSYNC_PRIV_FAILED);
        passed = !(plan->sent & GPUSYNC_PRIV_FAILED) &&
                 gpusync_priv_poll(&goal, GPUSYNC_ARCH_FAST_POLLS);
        /* Pairs with the release in gpusync_priv_lsa_arrive(). Without it the group could read
         * stale data from its own caches. */
        if (order & GPUSYNC_ORDER_ACQUIRE)
            gpusync_arch_poll_done(GPUSYNC_SCOPE_SYSTEM);
    }
    gpusync_status result =
        gpusync_priv_verdict(group, ticket, plan->others, passed, GPUSYNC_PRIV_WATCHED);
    if (GPUSYNC_PRIV_UNLIKELY(result) && (plan->others || result != GPUSYNC_PRIV_NAY)) {
        if (result == GPUSYNC_PRIV_NAY && gpusync_priv_are_present(group, plan->pollers)) {
            if (group->rank == 0) {
                result = gpusync_priv_lsa_await(session, kind);
                /* Pairs with the same release as the one above. */
                if (order & GPUSYNC_ORDER_ACQUIRE)
                    gpusync_arch_poll_done(GPUSYNC_SCOPE_SYSTEM);
                gpusync_priv_lsa_find_peer(session, gpusync_arch_opaque(0));
            }
            result = gpusync_priv_follow(group, result);
        }
        if (result)
            return gpusync_priv_lsa_give_up(session, result);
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
        for (uint32_t nth = (uint32_t)session->team.size; nth-- > 0;) {
            gpusync_priv_goal item = gpusync_priv_lsa_item(session, nth);
            if (gpusync_priv_lsa_is_missing(&item))
                *unseen = (int32_t)nth;
        }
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
