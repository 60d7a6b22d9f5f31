/* The checks of an arrival at an LSA barrier, which its leader makes in a checked build. */
#ifndef GPUSYNC_IMPL_LSA_CHECK_H
#define GPUSYNC_IMPL_LSA_CHECK_H

#include <gpusync/impl/lsa/slow.h>

GPUSYNC_PRIV_BEGIN

/* Teams that share no other rank may use an index at once, so a claim names the team's first peer.
 * The team of all ranks names the caller. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_lsa_claim_of(const gpusync_lsa_session *session)
{
    return gpusync_priv_claim_of(session->plan.sub_team ? gpusync_priv_lsa_peer(session, 0)
                                                        : (uint32_t)session->window.lsa_rank);
}

/* Whether the team has the peer that a claim names, or the claim is for all. */
GPUSYNC_PRIV_INLINE int gpusync_priv_lsa_overlaps(const gpusync_lsa_session *session,
                                                  uint32_t claim)
{
    int overlaps = 0;
    for (uint32_t nth = 0; nth < (uint32_t)session->team.size; nth++)
        overlaps |= gpusync_priv_lsa_member(session, nth) == gpusync_priv_claim_what(claim);
    return overlaps;
}

/* Why the leader may not replace the claim that its row has @p held with its @p own, if at all.
 * Groups of one launch may take turns, round by round. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_lsa_conflict(const gpusync_lsa_session *session,
                                                       uint32_t held, uint32_t own)
{
    const int is_busy = (held & GPUSYNC_PRIV_CLAIM_BUSY) != 0;
    const int is_other_launch = ((held ^ own) & GPUSYNC_PRIV_CLAIM_LAUNCH) != 0;
    if (held != GPUSYNC_PRIV_LSA_SPOILT &&
        (!(is_busy || (is_other_launch && session->has_arrived)) ||
         !gpusync_priv_lsa_overlaps(session, held)))
        return GPUSYNC_PRIV_WHY_NONE;
    if (is_other_launch)
        return GPUSYNC_PRIV_WHY_INDEX_IN_TWO_LAUNCHES;
    return (held ^ own) & GPUSYNC_PRIV_CLAIM_LEADER ? GPUSYNC_PRIV_WHY_INDEX_IN_TWO_GROUPS
                                                    : GPUSYNC_PRIV_WHY_ORDER;
}

GPUSYNC_PRIV_INLINE int gpusync_priv_lsa_checks(const gpusync_lsa_session *session)
{
    return GPUSYNC_PRIV_CHECKS && session->group.rank == 0 && session->plan.others;
}

/* Claims the row for a round, or reports and returns why not. A row that has failed keeps its last
 * claim, and the wait gives that failure. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_lsa_enter(gpusync_lsa_session *session)
{
    if (!gpusync_priv_lsa_checks(session))
        return GPUSYNC_PRIV_WHY_NONE;
    const uint32_t own = gpusync_priv_lsa_claim_of(session);
    uint32_t held = gpusync_priv_device_load_u32(&session->row->claim);
    uint32_t why;
    do
        why = gpusync_priv_lsa_conflict(session, held, own);
    while (!why && !gpusync_priv_claim_take(&session->row->claim, &held, own));
    session->has_arrived = 1;
    if (!why || (gpusync_priv_lsa_sent(session, session->plan.peer) & GPUSYNC_PRIV_FAILED))
        return GPUSYNC_PRIV_WHY_NONE;
    gpusync_priv_misuse(session->group.handle, why, session->index, 0);
    gpusync_arch_store_u32(&session->row->claim, GPUSYNC_PRIV_LSA_SPOILT, GPUSYNC_SCOPE_AGENT);
    return why;
}

/* After a wait, whatever its @p result. */
GPUSYNC_PRIV_INLINE void gpusync_priv_lsa_leave(const gpusync_lsa_session *session,
                                                gpusync_status result)
{
    if (gpusync_priv_lsa_checks(session))
        gpusync_priv_claim_leave(&session->row->claim, gpusync_priv_lsa_claim_of(session));
    /* Or a member could go on to the index in another group, and find it busy. No check can
     * catch its loss: the tests' groups sync before they hand an index over. */
    if (GPUSYNC_PRIV_CHECKS && !result)
        gpusync_priv_ignore(gpusync_priv_group_sync(&session->group));
}

GPUSYNC_PRIV_END

#endif
