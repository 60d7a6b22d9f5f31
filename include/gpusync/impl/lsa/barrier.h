/* A round of the LSA barrier.
 *
 * Many links between devices lack atomics, so every word has one writer. Each pair of ranks counts
 * the rounds that it has shared at an index. A rank stores its count into its inbox on the peer,
 * and waits for the peer's count to reach its own. The peer can be one round ahead, but no more,
 * and only after it has arrived at ours. No count belongs to a team, so any sequence of teams can
 * use one index.
 *
 * A rank that fails sends its status in the same words, and its counts never advance again. */
#ifndef GPUSYNC_IMPL_LSA_BARRIER_H
#define GPUSYNC_IMPL_LSA_BARRIER_H

#include <gpusync/impl/lsa/check.h>

GPUSYNC_PRIV_BEGIN

/* What to send after @p sent. A pair that has failed stays at its epoch. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_lsa_next(uint64_t sent, uint32_t sub_team)
{
    return sent & GPUSYNC_PRIV_FAILED ? sent : (sent | (GPUSYNC_PRIV_LSA_EPOCH - 1)) + 1 + sub_team;
}

/* Sends to all of a poller's peers, given what it has last @p sent to its first. */
GPUSYNC_PRIV_INLINE void gpusync_priv_lsa_send_anew(gpusync_lsa_session *session, uint64_t sent)
{
    gpusync_priv_lsa_plan *plan = &session->plan;
    plan->sent = gpusync_priv_lsa_next(sent, plan->sub_team);
    gpusync_arch_store(gpusync_priv_lsa_outbox_at(session, plan->base), plan->sent,
                       GPUSYNC_SCOPE_SYSTEM);
    gpusync_priv_lsa_remember_sent(session, plan->peer, plan->sent);
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t nth = gpusync_arch_anew(session->group.rank) + plan->pollers; nth < plan->others;
         nth += plan->pollers) {
        const uint32_t peer = gpusync_priv_lsa_peer(session, nth);
        gpusync_priv_lsa_send(
            session, peer,
            gpusync_priv_lsa_next(gpusync_priv_lsa_sent(session, peer), plan->sub_team));
    }
}

enum {
    GPUSYNC_PRIV_GUESSED,
    GPUSYNC_PRIV_SURE
};

/* A poller's healthy wait for the first peer's count to reach @p sent. If that @p is_sure,
 * the peer can only be a little ahead, which is quicker to test. */
GPUSYNC_PRIV_INLINE int gpusync_priv_lsa_look(const gpusync_lsa_session *session, uint64_t sent,
                                              int is_sure)
{
    gpusync_priv_goal goal =
        gpusync_priv_goal_of(gpusync_priv_lsa_inbox(session, session->plan.peer), GPUSYNC_REACHED,
                             sent, GPUSYNC_SCOPE_SYSTEM, GPUSYNC_PRIV_FAILED);
    goal.ignored = is_sure ? GPUSYNC_PRIV_LSA_EPOCH | GPUSYNC_PRIV_LSA_SUB_TEAM : 0;
    return gpusync_priv_poll(&goal, GPUSYNC_ARCH_FAST_POLLS);
}

/* A poller's arrival, once the group has synced. If it @p waits too, says whether its peer has
 * come.
 *
 * Reading the pair's count first would add a trip to memory to every round. So a whole team's
 * session sends a guess and polls for it, and the count comes meanwhile. If another session has
 * used the pair, the guess is a round that we have been at already, or lacks the bit that a
 * sub-team's waiter needs: it frees nobody before we have arrived, and is put right. */
GPUSYNC_PRIV_INLINE int gpusync_priv_lsa_send_all(gpusync_lsa_session *session, gpusync_order order,
                                                  int waits)
{
    gpusync_priv_lsa_plan *plan = &session->plan;
    /* Pairs with the acquires in gpusync_priv_lsa_wait(). Without it the arrival could overtake the
     * group's writes. */
    if (order & GPUSYNC_ORDER_RELEASE)
        gpusync_arch_fence_release(GPUSYNC_SCOPE_SYSTEM);
    /* A guess would hide another session's failure for a moment. */
    if (GPUSYNC_PRIV_LIKELY(
            !((uint32_t)plan->sent % (uint32_t)GPUSYNC_PRIV_LSA_EPOCH | plan->never_guesses)) &&
        !(GPUSYNC_PRIV_CHECKS &&
          gpusync_priv_lsa_sent(session, plan->peer) & GPUSYNC_PRIV_FAILED)) {
        const uint64_t guess = plan->sent += GPUSYNC_PRIV_LSA_EPOCH;
        gpusync_arch_store(gpusync_priv_lsa_outbox_at(session, plan->base), guess,
                           GPUSYNC_SCOPE_SYSTEM);
        const uint64_t sent = gpusync_priv_lsa_sent(session, plan->peer);
        /* An acquire has emptied the cache, so the count then takes as long as a poll. */
        const int polls_first =
            GPUSYNC_ARCH_POLLS_FIRST && waits && (order & GPUSYNC_ORDER_ACQUIRE);
        const int passed =
            polls_first && gpusync_priv_lsa_look(session, guess, GPUSYNC_PRIV_GUESSED);
        if (GPUSYNC_PRIV_LIKELY(sent + GPUSYNC_PRIV_LSA_EPOCH == gpusync_arch_opaque_u64(guess))) {
            gpusync_priv_lsa_remember_sent(session, plan->peer, guess);
            return waits && !polls_first ? gpusync_priv_lsa_look(session, guess, GPUSYNC_PRIV_SURE)
                                         : passed;
        }
    }
    plan->peer = gpusync_arch_opaque(plan->peer);
    gpusync_priv_lsa_send_anew(session, gpusync_priv_lsa_sent(session, plan->peer));
    return waits && !(plan->sent & GPUSYNC_PRIV_FAILED) &&
           gpusync_priv_lsa_look(session, plan->sent, GPUSYNC_PRIV_SURE);
}

/* The session's status, after checking @p order, and that the caller's step is the @p next. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_lsa_expect(gpusync_lsa_session *session,
                                                           uint32_t next, gpusync_order order)
{
    if (!session->status && (session->next != next || (uint32_t)order > GPUSYNC_ORDER_ACQ_REL))
        gpusync_priv_lsa_fail(session, GPUSYNC_MISUSE,
                              session->next != next ? GPUSYNC_PRIV_WHY_ORDER
                                                    : GPUSYNC_PRIV_WHY_ARGUMENT);
    return session->status;
}

/* The group's sync before an arrival. Gives the @p tally of the vote that ends its wait, unless
 * that is NULL. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_lsa_assemble(gpusync_lsa_session *session,
                                                             gpusync_order order, uint32_t *tally)
{
    /* Pairs with the member acquire in gpusync_priv_lsa_wait(). */
    if (order & GPUSYNC_ORDER_RELEASE)
        gpusync_arch_member_release(GPUSYNC_SCOPE_SYSTEM);
    const gpusync_status status =
        gpusync_priv_assemble_to_vote(&session->group, gpusync_priv_lsa_enter(session), tally);
    if (status == GPUSYNC_PRIV_NAY)
        return gpusync_priv_lsa_fail(session, GPUSYNC_MISUSE, GPUSYNC_PRIV_WHY_LEADER_LEFT);
    return status ? gpusync_priv_lsa_fail(session, status, GPUSYNC_PRIV_WHY_GROUP) : GPUSYNC_OK;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_lsa_arrive(gpusync_lsa_session *session,
                                                     gpusync_order order)
{
    if (gpusync_priv_lsa_expect(session, GPUSYNC_PRIV_TO_ARRIVE, order) ||
        gpusync_priv_lsa_assemble(session, order, GPUSYNC_PRIV_NULL))
        return session->status;
    const int waits = 0;
    if (session->group.rank < session->plan.pollers)
        gpusync_priv_lsa_send_all(session, order, waits);
    session->next = GPUSYNC_PRIV_TO_WAIT;
    return GPUSYNC_OK;
}

/* Ends a session whose group's vote gave @p result. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_lsa_give_up(gpusync_lsa_session *session,
                                                            gpusync_status result)
{
    const int is_nay = result == GPUSYNC_PRIV_NAY;
    return gpusync_priv_lsa_fail(session, is_nay ? GPUSYNC_MISUSE : result,
                                 is_nay ? GPUSYNC_PRIV_WHY_LEADER_LEFT : GPUSYNC_PRIV_WHY_NONE);
}

/* Waits, after sending the arrival if that is the group's @p next step. A group with fewer pollers
 * than peers cannot pass the first vote, and one with no peers need not. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_lsa_wait(gpusync_lsa_session *session,
                                                         uint32_t kind, gpusync_order order,
                                                         uint32_t next, uint32_t tally)
{
    const gpusync_group *group = &session->group;
    gpusync_priv_lsa_plan *plan = &session->plan;
    int passed = 0;
    if (session->group.rank < plan->pollers) {
        const int waits = 1;
        passed = next == GPUSYNC_PRIV_TO_ARRIVE
                     ? gpusync_priv_lsa_send_all(session, order, waits)
                     : !(plan->sent & GPUSYNC_PRIV_FAILED) &&
                           gpusync_priv_lsa_look(session, plan->sent, GPUSYNC_PRIV_SURE);
        /* Pairs with the release in gpusync_priv_lsa_send_all(). Without it the group could read
         * stale data from its own caches. */
        if (order & GPUSYNC_ORDER_ACQUIRE)
            gpusync_arch_poll_done(GPUSYNC_SCOPE_SYSTEM);
    }
    gpusync_status result =
        gpusync_priv_verdict(group, tally, plan->others, passed, GPUSYNC_PRIV_WATCHED);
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
        if (result) {
            gpusync_priv_lsa_leave(session, result);
            return gpusync_priv_lsa_give_up(session, result);
        }
    }
    gpusync_priv_lsa_leave(session, GPUSYNC_OK);
    /* Pairs with the member release in gpusync_priv_lsa_assemble(). */
    if (order & GPUSYNC_ORDER_ACQUIRE)
        gpusync_arch_member_acquire(GPUSYNC_SCOPE_SYSTEM);
    return GPUSYNC_OK;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_lsa_wait(gpusync_lsa_session *session,
                                                   gpusync_order order)
{
    if (!gpusync_priv_lsa_expect(session, GPUSYNC_PRIV_TO_WAIT, order)) {
        session->next = GPUSYNC_PRIV_TO_ARRIVE;
        gpusync_priv_lsa_wait(session, GPUSYNC_PRIV_WAIT_LSA, order, GPUSYNC_PRIV_TO_WAIT,
                              gpusync_priv_vote_begin(&session->group));
    }
    return gpusync_priv_lsa_conclude(session);
}

/* A whole round, whose wait is reported as @p kind. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_lsa_sync(gpusync_lsa_session *session,
                                                         uint32_t kind, gpusync_order order)
{
    uint32_t tally;
    if (gpusync_priv_lsa_expect(session, GPUSYNC_PRIV_TO_ARRIVE, order) ||
        gpusync_priv_lsa_assemble(session, order, &tally))
        return session->status;
    return gpusync_priv_lsa_wait(session, kind, order, GPUSYNC_PRIV_TO_ARRIVE, tally);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_lsa_sync(gpusync_lsa_session *session,
                                                   gpusync_order order)
{
    gpusync_priv_lsa_sync(session, GPUSYNC_PRIV_WAIT_LSA, order);
    return gpusync_priv_lsa_conclude(session);
}

/* The deadline that the session's waits have now. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_lsa_timeout(const gpusync_lsa_session *session)
{
    const gpusync_control *control = session->group.handle.control;
    if (session->group.timeout_ns != GPUSYNC_TIMEOUT_DEFAULT)
        return session->group.timeout_ns;
    return control ? gpusync_priv_host_load(&control->timeout_ns) : GPUSYNC_PRIV_DEVICE_TIMEOUT_NS;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_lsa_check_links(gpusync_lsa_session *session,
                                                          uint64_t timeout_ns, int32_t *unseen)
{
    *unseen = -1;
    if (session->status)
        return gpusync_priv_lsa_conclude(session);
    const uint64_t usual_ns = session->group.timeout_ns;
    if (timeout_ns != GPUSYNC_TIMEOUT_DEFAULT)
        session->group.timeout_ns = timeout_ns;
    if (gpusync_priv_lsa_sync(session, GPUSYNC_PRIV_WAIT_LINK_CHECK, GPUSYNC_ORDER_RELAXED)) {
        for (uint32_t nth = (uint32_t)session->team.size; nth-- > 0;) {
            gpusync_priv_goal item = gpusync_priv_lsa_item(session, nth);
            item.seen = gpusync_priv_host_load(item.word);
            if (gpusync_priv_lsa_is_missing(&item))
                *unseen = (int32_t)nth;
        }
    }
    /* A second round tells the ranks that saw everyone whether everyone saw them. It must outlast
     * the first, so that the rank that knows the broken pair is the one to report. */
    const uint64_t first_ns = gpusync_priv_lsa_timeout(session);
    session->group.timeout_ns =
        first_ns > GPUSYNC_TIMEOUT_IDLE / 4 ? first_ns : 2 * first_ns + GPUSYNC_PRIV_NOTE_PERIOD_NS;
    const gpusync_status status = gpusync_lsa_sync(session, GPUSYNC_ORDER_RELAXED);
    session->group.timeout_ns = usual_ns;
    return status;
}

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
    gpusync_priv_group_voting_block(&block, GPUSYNC_PRIV_NULL);
    block.timeout_ns = timeout_ns;
    if (gpusync_lsa_open(&session, view, &block, &team, index))
        return session.status;
    session.group.vote = &session.row->vote;
    gpusync_priv_lsa_sync(&session, GPUSYNC_PRIV_WAIT_LSA, GPUSYNC_ORDER_ACQ_REL);
    return gpusync_priv_lsa_conclude(&session);
}

GPUSYNC_PRIV_END

#endif
