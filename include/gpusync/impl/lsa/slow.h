/* The leader's slow wait at an LSA barrier. It polls the team's inboxes in turn, and they also say
 * who is missing. */
#ifndef GPUSYNC_IMPL_LSA_SLOW_H
#define GPUSYNC_IMPL_LSA_SLOW_H

#include <gpusync/device/lsa_session.h>

GPUSYNC_PRIV_BEGIN

/* The inbox of the team's member @p nth, and what it must reach. The caller's own always has. */
GPUSYNC_PRIV_INLINE gpusync_priv_goal gpusync_priv_lsa_item(const gpusync_lsa_session *session,
                                                            uint32_t nth)
{
    const uint32_t rank = gpusync_priv_lsa_member(session, nth);
    return gpusync_priv_goal_of(gpusync_priv_lsa_inbox(session, rank), GPUSYNC_REACHED,
                                gpusync_priv_lsa_sent(session, rank), GPUSYNC_SCOPE_SYSTEM,
                                GPUSYNC_PRIV_FAILED);
}

/* By what the item has seen. A member that arrived and then failed is not missing. */
GPUSYNC_PRIV_INLINE int gpusync_priv_lsa_is_missing(const gpusync_priv_goal *item)
{
    return !gpusync_priv_holds(item->seen, GPUSYNC_REACHED,
                               item->target & ~(uint64_t)GPUSYNC_PRIV_FAILED);
}

/* A row's claim once a check has refused a group. The failure in the pairs' words would not do: the
 * group that was there first may write over it. */
#define GPUSYNC_PRIV_LSA_SPOILT (~0U)

/* A failure on any of the team's pairs, or else in a system barrier's grid. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_lsa_alarm(const gpusync_lsa_session *session)
{
    uint32_t alarm = session->alarm ? (uint32_t)gpusync_priv_device_load(session->alarm) : 0;
    if (GPUSYNC_PRIV_CHECKS &&
        gpusync_priv_device_load_u32(&session->row->claim) == GPUSYNC_PRIV_LSA_SPOILT)
        return GPUSYNC_MISUSE;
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
    if (!gpusync_priv_note_open(wait, GPUSYNC_PRIV_UNSHARED))
        return;
    gpusync_priv_note_describe(wait->note, kind, goal->compare, session->index);
    gpusync_priv_host_store_u32(&wait->note->peer, wait->item);
    gpusync_priv_host_store_u32(&wait->note->first, gpusync_priv_lsa_member(session, 0));
    gpusync_priv_host_store_u32(&wait->note->step, (uint32_t)session->team.stride);
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t nth = 0; nth < (uint32_t)session->team.size; nth++) {
        gpusync_priv_goal item = gpusync_priv_lsa_item(session, nth);
        item.seen = gpusync_priv_host_load(item.word);
        /* Had it come since the poll, the note that stays as history would name nobody. */
        if (nth == wait->item && !(item.target & GPUSYNC_PRIV_FAILED))
            item.seen = wait->seen;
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

GPUSYNC_PRIV_END

#endif
