/* Beginning a round of a grid barrier, and the checks that its leader makes in a checked build. */
#ifndef GPUSYNC_IMPL_GRID_CHECK_H
#define GPUSYNC_IMPL_GRID_CHECK_H

#include <gpusync/impl/grid/fail.h>

GPUSYNC_PRIV_BEGIN

/* What a slot is claimed for: the low bits of a round's number and size class, or one of these. */
#define GPUSYNC_PRIV_FOR_ROUNDS 0x1FFU
#define GPUSYNC_PRIV_FOR_OPENING 0x200U
#define GPUSYNC_PRIV_FOR_SEVERAL 0x201U /* more than one group has opened */

GPUSYNC_PRIV_INLINE int gpusync_priv_is_arrival(uint32_t claim)
{
    return gpusync_priv_claim_what(claim) <= GPUSYNC_PRIV_FOR_ROUNDS;
}

/* The leader notes that it has opened, unless that would hide an arrival that still matters.
 * Several groups may open, as long as only one of them arrives. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_announce(gpusync_grid_session *session,
                                                    gpusync_priv_grid_slot *slot)
{
    uint32_t own;
    session->claim = gpusync_priv_device_load_u32(&slot->claim);
    do {
        const uint32_t held = session->claim;
        own = gpusync_priv_claim_of(GPUSYNC_PRIV_FOR_OPENING) - GPUSYNC_PRIV_CLAIM_BUSY;
        const int is_of_launch = !((held ^ own) & GPUSYNC_PRIV_CLAIM_LAUNCH);
        if ((held & GPUSYNC_PRIV_CLAIM_BUSY) || (is_of_launch && gpusync_priv_is_arrival(held)))
            return;
        if (is_of_launch && held != own)
            own = gpusync_priv_claim_of(GPUSYNC_PRIV_FOR_SEVERAL) - GPUSYNC_PRIV_CLAIM_BUSY;
    } while (!gpusync_priv_claim_take(&slot->claim, &session->claim, own));
}

/* Why the leader may not replace the claim that its slot has @p held with its @p own, if at all.
 * Groups of one launch may take turns, if each opens when the last has finished. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_conflict(const gpusync_grid_session *session,
                                                        uint32_t held, uint32_t own)
{
    const uint32_t differs = held ^ own;
    const int is_busy = (held & GPUSYNC_PRIV_CLAIM_BUSY) != 0;
    if (!gpusync_priv_is_arrival(held))
        return GPUSYNC_PRIV_WHY_NONE;
    if (differs & GPUSYNC_PRIV_CLAIM_LAUNCH)
        return is_busy || session->has_arrived ? GPUSYNC_PRIV_WHY_TWO_LAUNCHES
                                               : GPUSYNC_PRIV_WHY_NONE;
    const int is_in_this_round = is_busy && !(differs & GPUSYNC_PRIV_CLAIM_WHAT);
    if (!(differs & GPUSYNC_PRIV_CLAIM_LEADER))
        return is_in_this_round ? GPUSYNC_PRIV_WHY_OTHER_SESSION : GPUSYNC_PRIV_WHY_NONE;
    const int has_come_between = (held ^ session->claim) > GPUSYNC_PRIV_CLAIM_BUSY;
    return is_in_this_round || has_come_between ? GPUSYNC_PRIV_WHY_TWO_GROUPS
                                                : GPUSYNC_PRIV_WHY_NONE;
}

/* Whether the receipt is out of step with a barrier that has @p done so many rounds. An ordinary
 * build finds out only once the group has arrived, and has written to the words of the wrong round.
 */
GPUSYNC_PRIV_INLINE int gpusync_priv_grid_is_behind(const gpusync_grid_session *session,
                                                    uint32_t done)
{
    if (gpusync_priv_grid_is_fresh(session))
        return 0;
    const gpusync_priv_receipt *receipt = gpusync_priv_grid_receipt(session);
    return receipt->count != done || receipt->is_split ||
           receipt->stamped != gpusync_priv_grid_load_stamp(session);
}

/* Claims the group's slot, and the next round for its launch. Or says why not. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_claim(gpusync_grid_session *session)
{
    gpusync_priv_grid_line *lines = session->lines;
    gpusync_priv_grid_slot *slot = gpusync_priv_grid_own_slot(session);
    const uint32_t size_class = session->plan.size_class;
    const uint64_t last_launch = gpusync_priv_device_load(&lines->launch[size_class]);
    const uint64_t last_leader = gpusync_priv_device_load(&lines->leader);
    uint32_t held = gpusync_priv_device_load_u32(&slot->claim);
    uint32_t done;
    uint32_t own;
    do {
        done = gpusync_priv_grid_done(session);
        own = gpusync_priv_claim_of((done * GPUSYNC_PRIV_GRID_POLLED + size_class) &
                                    GPUSYNC_PRIV_FOR_ROUNDS);
        const uint32_t why = gpusync_priv_grid_conflict(session, held, own);
        if (why)
            return why;
    } while (!gpusync_priv_claim_take(&slot->claim, &held, own));
    session->claim = own;
    session->has_arrived = 1;

    /* Half of one grid and half of another have no slot in common, and nor have the first warps of
     * some blocks and the second of the rest. A subset may span launches. */
    if (!session->is_subset &&
        !gpusync_priv_claim_round(&lines->launch[size_class], last_launch, done,
                                  gpusync_priv_hash(gpusync_arch_launch()), GPUSYNC_SCOPE_AGENT))
        return GPUSYNC_PRIV_WHY_TWO_LAUNCHES;
    if (gpusync_priv_claim_what(held) == GPUSYNC_PRIV_FOR_SEVERAL &&
        !((held ^ own) & GPUSYNC_PRIV_CLAIM_LAUNCH) &&
        !gpusync_priv_claim_round(&lines->leader, last_leader, done ^ size_class << 30,
                                  gpusync_thread_rank(), GPUSYNC_SCOPE_AGENT))
        return GPUSYNC_PRIV_WHY_TWO_GROUPS;

    return gpusync_priv_grid_is_behind(session, done) ? GPUSYNC_PRIV_WHY_OTHER_SESSION
                                                      : GPUSYNC_PRIV_WHY_NONE;
}

/* The leader's refusal, which gpusync_priv_assemble() passes on. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_object(gpusync_grid_session *session, uint32_t why)
{
    session->why = why;
    if (why)
        gpusync_priv_grid_condemn(session, GPUSYNC_MISUSE, why, session->plan.rank, 0);
}

/* Begins a round, and says whether it is a fresh one. */
GPUSYNC_PRIV_INLINE int gpusync_priv_grid_begin(gpusync_grid_session *session)
{
    if (GPUSYNC_PRIV_CHECKS && session->group.rank == 0)
        gpusync_priv_grid_object(session, gpusync_priv_grid_claim(session));
    session->epoch = session->stamped = session->opened_at = 0;
    session->board = 0;
    if (!gpusync_priv_grid_is_fresh(session))
        return 0;
    /* Until the claim is made, another launch could advance the counters that the members read. No
     * check can catch the loss of this sync, which takes a mistake and a rare race. */
    if (GPUSYNC_PRIV_CHECKS)
        gpusync_priv_ignore(gpusync_priv_group_sync(&session->group));
    gpusync_priv_grid_refresh(session);
    return 1;
}

/* Begins a round whose epoch every member needs, and not only the first warp. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_begin_for_all(gpusync_grid_session *session)
{
    if (!gpusync_priv_grid_begin(session))
        session->epoch = gpusync_priv_grid_receipt(session)->count + 1;
}

/* After a wait that has succeeded. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_leave(const gpusync_grid_session *session)
{
    if (GPUSYNC_PRIV_CHECKS && session->group.rank == 0)
        gpusync_priv_claim_leave(&gpusync_priv_grid_own_slot(session)->claim, session->claim);
}

GPUSYNC_PRIV_END

#endif
