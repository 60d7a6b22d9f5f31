/* How a group knows which round it is in.
 *
 * A session that counted its own rounds would, once the group had used a copy or a second session,
 * wait for one that is long over. The counters always know, but reading them before an arrival
 * costs a trip to memory. So the count lives with the block, on a receipt in its scratch. Opening
 * only finds the receipt. A session's first round is a fresh one: it reads the counters, and fills
 * the receipt in. For a group that has none, every round is fresh.
 *
 * A session with another scratch, or with none, leaves our receipt behind. But it begins with a
 * fresh round, and those stamp the participant's slot. So the stamp is loaded beside the first
 * poll. If it is not the one on the receipt, the polls were for the wrong round, and the barrier
 * fails as a misuse. Stamping every round would put that right instead, but costs a tenth of the
 * time.
 *
 * Slow waits stamp too, which tells a report who has arrived. */
#ifndef GPUSYNC_IMPL_GRID_RECEIPT_H
#define GPUSYNC_IMPL_GRID_RECEIPT_H

#include <gpusync/impl/grid/plan.h>

GPUSYNC_PRIV_BEGIN

/* The rounds that the barrier has completed. The word that says so cannot advance until this group
 * arrives, so all participants read the same, however late they start. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_done_at(const gpusync_grid_session *session,
                                                       const gpusync_priv_grid_line *lines)
{
    const uint32_t shard = GPUSYNC_PRIV_PLAN(session, column) & ~(GPUSYNC_PRIV_GRID_LINE - 1);
    const void *counter = (const char *)lines + (GPUSYNC_PRIV_PLAN(session, row) + shard);
    return (uint32_t)(gpusync_priv_device_load((const uint64_t *)counter) / GPUSYNC_PRIV_EPOCH);
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_done(const gpusync_grid_session *session)
{
    return gpusync_priv_grid_done_at(session, gpusync_priv_grid_opaque_lines(session));
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_class_mark(const gpusync_grid_session *session)
{
    return GPUSYNC_PRIV_PLAN(session, size_class) << 2;
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_split_mark(uint32_t epoch)
{
    return GPUSYNC_PRIV_MARK_SPLIT << epoch % 2;
}

/* Of a slot's @p marks, the one by which another session has arrived at this very round. The mark
 * of one that is over is harmless. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_split_in(const gpusync_grid_session *session,
                                                        uint32_t marks)
{
    if (marks & GPUSYNC_PRIV_MARK_OF_1_0)
        marks = 0;
    return (marks & GPUSYNC_PRIV_MARK_CLASS) == gpusync_priv_grid_class_mark(session)
               ? marks & gpusync_priv_split_mark(session->epoch)
               : 0;
}

/* A session names its receipt in one word, so that it takes one register:
 *
 *  22   17    16     15                    0
 * [ plain | trusted | offset in the scratch ]   Not trusted until a fresh round. For "plain", see
 *                                               plain.h. */
#define GPUSYNC_PRIV_TRUSTED 0x10000U

/* When all others are taken, a block's barriers share the last receipt, and never trust it. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_spare_receipt(const gpusync_scratch *scratch)
{
    return (uint32_t)((const char *)&scratch->priv_receipt[GPUSYNC_PRIV_RECEIPTS - 1] -
                      (const char *)scratch);
}

GPUSYNC_PRIV_INLINE int gpusync_priv_grid_has_own_receipt(const gpusync_grid_session *session)
{
    return session->group.has_scratch &&
           session->receipt != gpusync_priv_spare_receipt(session->group.scratch);
}

GPUSYNC_PRIV_INLINE int gpusync_priv_grid_has_receipt(const gpusync_grid_session *session)
{
    return gpusync_priv_group_owns_scratch(&session->group) ||
           gpusync_priv_grid_has_own_receipt(session);
}

GPUSYNC_PRIV_INLINE gpusync_priv_receipt *
gpusync_priv_grid_receipt(const gpusync_grid_session *session)
{
    return (gpusync_priv_receipt *)(void *)((char *)session->group.scratch +
                                            session->receipt % GPUSYNC_PRIV_TRUSTED);
}

/* The offset of the session's receipt. A leader @p takes the first that is free, and none is ever
 * given back. Spans can race for one. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_find_receipt(const gpusync_grid_session *session,
                                                            int takes)
{
    gpusync_scratch *scratch = session->group.scratch;
    const uint64_t name = (uint64_t)session->lines + session->plan.slot + session->plan.size_class;
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t i = 0; i < GPUSYNC_PRIV_RECEIPTS - 1; i++) {
        uint64_t *owner = &scratch->priv_receipt[i].name;
        const uint64_t found = takes ? gpusync_arch_cas(owner, 0, name, GPUSYNC_SCOPE_BLOCK)
                                     : gpusync_arch_load(owner, GPUSYNC_SCOPE_BLOCK);
        if (found == name || (takes && !found))
            return (uint32_t)((char *)owner - (char *)scratch);
    }
    return gpusync_priv_spare_receipt(scratch);
}

GPUSYNC_PRIV_INLINE int gpusync_priv_grid_is_fresh(const gpusync_grid_session *session)
{
    return !session->group.has_scratch ||
           GPUSYNC_PRIV_UNLIKELY(!(session->receipt & GPUSYNC_PRIV_TRUSTED));
}

/* Tells the blocks that stamp a slot apart: a multiple of the rank that is not busy as a claim. */
#define GPUSYNC_PRIV_SIGNATURE_STEP 2U

GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_signature(void)
{
    uint32_t signature = 0;
    for (uint32_t axis = 3; axis-- > 0;) {
        uint32_t block;
        uint32_t blocks;
        gpusync_arch_locate(axis, &block, &blocks);
        signature = signature * blocks + GPUSYNC_PRIV_SIGNATURE_STEP * block;
    }
    return signature;
}

/* Begins a fresh round, before the group's sync. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_refresh(gpusync_grid_session *session)
{
    gpusync_priv_grid_slot *slot = gpusync_priv_grid_own_slot(session);
    const uint32_t marks = gpusync_priv_device_load_u32(&slot->stamp.marks);
    session->board = gpusync_priv_grid_find_board(session);
    session->epoch = gpusync_priv_grid_done(session) + 1;
    if (gpusync_priv_grid_has_own_receipt(session))
        session->receipt |= GPUSYNC_PRIV_TRUSTED;
    if (session->group.rank != 0 || session->why)
        return;
    session->opened_at = session->epoch - !(marks & GPUSYNC_PRIV_MARK_OPENED);
    const uint32_t class_mark = gpusync_priv_grid_class_mark(session);
    const uint32_t split = gpusync_priv_grid_split_in(session, marks);
    if (!GPUSYNC_PRIV_CHECKS)
        gpusync_arch_store_u32(&slot->claim, gpusync_priv_grid_signature(), GPUSYNC_SCOPE_AGENT);
    gpusync_arch_store_u32(&slot->stamp.epoch, session->epoch, GPUSYNC_SCOPE_AGENT);
    gpusync_arch_store_u32(&slot->stamp.marks, split | class_mark, GPUSYNC_SCOPE_AGENT);
    if (!gpusync_priv_grid_has_receipt(session)) {
        session->stamped = split;
        return;
    }
    gpusync_priv_receipt *receipt = gpusync_priv_grid_receipt(session);
    receipt->board = session->board;
    receipt->count = session->epoch - 1;
    receipt->stamped = session->epoch;
    receipt->is_split = split;
    receipt->opened_at = session->opened_at;
}

/* The leader stamps a round whose wait has turned slow. The round may be over, and its rank another
 * group's, whose epoch must then stand. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_stamp(const gpusync_grid_session *session)
{
    if (!gpusync_priv_grid_has_receipt(session))
        return;
    gpusync_arch_cas_u32(&gpusync_priv_grid_own_slot(session)->stamp.epoch,
                         gpusync_priv_grid_receipt(session)->stamped, session->epoch,
                         GPUSYNC_SCOPE_AGENT);
    gpusync_priv_grid_receipt(session)->stamped = session->epoch;
}

/* Whether this is the group's first round since it opened, in which others may not have started. */
GPUSYNC_PRIV_INLINE int gpusync_priv_grid_is_first_round(const gpusync_grid_session *session)
{
    return session->epoch == (gpusync_priv_grid_has_receipt(session)
                                  ? gpusync_priv_grid_receipt(session)->opened_at
                                  : session->opened_at);
}

/* Once the group has arrived at a round, the first warp learns which, and counts it. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_recall(gpusync_grid_session *session)
{
    if (!session->group.has_scratch)
        return;
    gpusync_priv_receipt *receipt = gpusync_priv_grid_receipt(session);
    if (gpusync_priv_grid_has_receipt(session)) {
        session->epoch = receipt->count + 1;
        session->stamped = receipt->stamped + receipt->is_split;
    }
    /* Without this sync a slow lane could read the new count. */
    gpusync_arch_lanes_sync(gpusync_priv_group_meeting(&session->group));
    if (session->group.rank == 0 && gpusync_priv_grid_has_receipt(session))
        receipt->count = session->epoch;
}

/* The slot's stamp, if there is a receipt to compare it with. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_load_stamp(const gpusync_grid_session *session)
{
    const void *slot = gpusync_priv_grid_word(session, GPUSYNC_PRIV_PLAN(session, slot));
    return gpusync_priv_grid_has_receipt(session)
               ? gpusync_priv_device_load_u32(&((const gpusync_priv_grid_slot *)slot)->stamp.epoch)
               : 0;
}

/* Whether the group has arrived behind another of its sessions, or beside one that has not waited.
 * A stamp of another block's only means that the round is over, and the rank has passed on. A
 * checked build has refused all this before the arrival. */
GPUSYNC_PRIV_INLINE int gpusync_priv_grid_is_out_of_step(const gpusync_grid_session *session)
{
    if (GPUSYNC_PRIV_CHECKS || !gpusync_priv_grid_has_receipt(session))
        return !GPUSYNC_PRIV_CHECKS && session->stamped;
    const gpusync_priv_receipt *receipt = gpusync_priv_grid_receipt(session);
    return receipt->is_split ||
           (gpusync_priv_grid_load_stamp(session) != receipt->stamped &&
            gpusync_priv_device_load_u32(&gpusync_priv_grid_own_slot(session)->claim) ==
                gpusync_priv_grid_signature());
}

GPUSYNC_PRIV_END

#endif
