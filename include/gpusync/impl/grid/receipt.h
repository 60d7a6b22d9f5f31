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
 * time. A sum cannot even afford the load, and leaves this to the checked build.
 *
 * Slow waits stamp too, which tells a report who has arrived. */
#ifndef GPUSYNC_IMPL_GRID_RECEIPT_H
#define GPUSYNC_IMPL_GRID_RECEIPT_H

#include <gpusync/impl/grid/plan.h>

GPUSYNC_PRIV_BEGIN

/* What an arrival is for. Rounds and sums are counted apart. */
enum {
    GPUSYNC_PRIV_GRID_ROUND,
    GPUSYNC_PRIV_GRID_SUM
};

/* One use in a sum's word, which sum.h draws. */
#define GPUSYNC_PRIV_SUM_USE ((uint32_t)1 << 14)

/* The rounds of @p kind that the barrier has completed. The words that say so cannot advance until
 * this group arrives, so all participants read the same, however late they start. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_done(const gpusync_grid_session *session,
                                                    uint32_t kind)
{
    const gpusync_priv_grid_line *lines = gpusync_priv_grid_opaque_lines(session);
    if (kind == GPUSYNC_PRIV_GRID_SUM) {
        const uint32_t even =
            (uint32_t)gpusync_priv_device_load(&lines[0].sum) / GPUSYNC_PRIV_SUM_USE;
        const uint32_t odd =
            (uint32_t)gpusync_priv_device_load(&lines[1].sum) / GPUSYNC_PRIV_SUM_USE;
        return 2 * odd + (even != odd);
    }
    const uint32_t shard = GPUSYNC_PRIV_PLAN(session, column) & ~(GPUSYNC_PRIV_GRID_LINE - 1);
    const void *counter = (const char *)lines + GPUSYNC_PRIV_PLAN(session, row) + shard;
    return (uint32_t)(gpusync_priv_device_load((const uint64_t *)counter) / GPUSYNC_PRIV_EPOCH);
}

/* A count of @p kind, as far as the barrier's words can count. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_wrapped(uint32_t count, uint32_t kind)
{
    return kind == GPUSYNC_PRIV_GRID_SUM ? count % (2 * (~0U / GPUSYNC_PRIV_SUM_USE + 1)) : count;
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_class_mark(const gpusync_grid_session *session)
{
    return gpusync_priv_grid_class(GPUSYNC_PRIV_PLAN(session, count)) << 2;
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_split_mark(uint32_t epoch)
{
    return GPUSYNC_PRIV_MARK_SPLIT << epoch % 2;
}

/* A session names its receipt in one word, so that it takes one register:
 *
 *         17                16          15                    0
 * [ trusts its sums | trusts its rounds | offset in the scratch ]   Neither, until a fresh one. */
#define GPUSYNC_PRIV_TRUSTS(kind) (0x10000U << (kind))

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
                                            session->receipt %
                                                GPUSYNC_PRIV_TRUSTS(GPUSYNC_PRIV_GRID_ROUND));
}

/* The offset of the session's receipt. A leader @p takes the first that is free, and none is ever
 * given back. Spans can race for one. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_find_receipt(const gpusync_grid_session *session,
                                                            int takes)
{
    gpusync_scratch *scratch = session->group.scratch;
    const uint64_t name = (uint64_t)gpusync_priv_grid_slot_of(session, session->plan.rank) +
                          gpusync_priv_grid_class(session->plan.count);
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

GPUSYNC_PRIV_INLINE int gpusync_priv_grid_is_fresh(const gpusync_grid_session *session,
                                                   uint32_t kind)
{
    return !session->group.has_scratch ||
           GPUSYNC_PRIV_UNLIKELY(!(session->receipt & GPUSYNC_PRIV_TRUSTS(kind)));
}

/* Names the session's round, among those of both kinds. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_round_name(const gpusync_grid_session *session,
                                                          uint32_t kind)
{
    return 2 * session->epoch + kind;
}

/* The @p marks with the session's sum among them. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_mark_sum(const gpusync_grid_session *session,
                                                        uint32_t marks)
{
    return (marks & (GPUSYNC_PRIV_MARK_CLASS | GPUSYNC_PRIV_MARK_SPLITS)) |
           gpusync_priv_grid_wrapped(session->epoch, GPUSYNC_PRIV_GRID_SUM) * GPUSYNC_PRIV_MARK_SUM;
}

/* Tells the blocks that stamp a slot apart. As a claim it is not busy. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_signature(void)
{
    uint32_t signature = 0;
    for (uint32_t axis = 3; axis-- > 0;) {
        uint32_t block;
        uint32_t blocks;
        gpusync_arch_locate(axis, &block, &blocks);
        signature = signature * blocks + 2 * block;
    }
    return signature;
}

/* Begins a fresh round of @p kind, before the group's sync. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_refresh(gpusync_grid_session *session, uint32_t kind)
{
    gpusync_priv_stamp *stamp = &gpusync_priv_grid_own_slot(session)->stamp;
    uint32_t marks = gpusync_priv_device_load_u32(&stamp->marks);
    session->epoch = gpusync_priv_grid_done(session, kind) + 1;
    if (gpusync_priv_grid_has_own_receipt(session))
        session->receipt |= GPUSYNC_PRIV_TRUSTS(kind);
    if (session->group.rank != 0 || session->why)
        return;
    session->opened_at =
        gpusync_priv_grid_round_name(session, kind) - (marks & GPUSYNC_PRIV_MARK_OPENED ? 0 : 2);
    if (marks & GPUSYNC_PRIV_MARK_OF_1_0)
        marks = 0;
    /* Another session has arrived at this very round. A mark of a round that is over is harmless.
     */
    const uint32_t class_mark = gpusync_priv_grid_class_mark(session);
    const uint32_t split = (marks & GPUSYNC_PRIV_MARK_CLASS) == class_mark
                               ? marks & gpusync_priv_split_mark(session->epoch)
                               : 0;
    if (kind == GPUSYNC_PRIV_GRID_ROUND && !GPUSYNC_PRIV_CHECKS)
        gpusync_arch_store_u32(&gpusync_priv_grid_own_slot(session)->claim,
                               gpusync_priv_grid_signature(), GPUSYNC_SCOPE_AGENT);
    if (kind == GPUSYNC_PRIV_GRID_ROUND)
        gpusync_arch_store_u32(&stamp->epoch, session->epoch, GPUSYNC_SCOPE_AGENT);
    gpusync_arch_store_u32(&stamp->marks,
                           kind == GPUSYNC_PRIV_GRID_SUM
                               ? gpusync_priv_grid_mark_sum(session, marks)
                               : (marks & -GPUSYNC_PRIV_MARK_SUM) | split | class_mark,
                           GPUSYNC_SCOPE_AGENT);
    if (!gpusync_priv_grid_has_receipt(session)) {
        session->stamped = split;
        return;
    }
    gpusync_priv_receipt *receipt = gpusync_priv_grid_receipt(session);
    receipt->count[kind] = session->epoch - 1;
    receipt->opened_at = session->opened_at;
    if (kind == GPUSYNC_PRIV_GRID_ROUND) {
        receipt->stamped = session->epoch;
        receipt->is_split = split;
    }
}

/* The leader stamps a round of @p kind whose wait has turned slow. The round may be over, and its
 * rank another group's, whose epoch must then stand. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_stamp(const gpusync_grid_session *session, uint32_t kind)
{
    if (!gpusync_priv_grid_has_receipt(session))
        return;
    gpusync_priv_stamp *stamp = &gpusync_priv_grid_own_slot(session)->stamp;
    if (kind == GPUSYNC_PRIV_GRID_SUM) {
        const uint32_t marks = gpusync_priv_device_load_u32(&stamp->marks);
        gpusync_arch_store_u32(&stamp->marks, gpusync_priv_grid_mark_sum(session, marks),
                               GPUSYNC_SCOPE_AGENT);
        return;
    }
    gpusync_arch_cas_u32(&stamp->epoch, gpusync_priv_grid_receipt(session)->stamped, session->epoch,
                         GPUSYNC_SCOPE_AGENT);
    gpusync_priv_grid_receipt(session)->stamped = session->epoch;
}

/* Whether this is the group's first round since it opened, in which others may not have started. */
GPUSYNC_PRIV_INLINE int gpusync_priv_grid_is_first_round(const gpusync_grid_session *session,
                                                         uint32_t kind)
{
    return gpusync_priv_grid_round_name(session, kind) ==
           (gpusync_priv_grid_has_receipt(session) ? gpusync_priv_grid_receipt(session)->opened_at
                                                   : session->opened_at);
}

/* After the group's sync, the first warp counts the round on the receipt. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_sign(const gpusync_grid_session *session, uint32_t kind)
{
    if (!session->group.has_scratch)
        return;
    /* Without this sync a slow lane could read the new count. */
    gpusync_arch_lanes_sync(gpusync_priv_group_meeting(&session->group));
    if (session->group.rank == 0 && gpusync_priv_grid_has_receipt(session))
        gpusync_priv_grid_receipt(session)->count[kind] = session->epoch;
}

/* Once the group has arrived at a round, the first warp learns which. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_recall(gpusync_grid_session *session)
{
    if (session->group.rank >= gpusync_warp_width())
        return;
    if (gpusync_priv_grid_has_receipt(session)) {
        const gpusync_priv_receipt *receipt = gpusync_priv_grid_receipt(session);
        session->epoch = receipt->count[GPUSYNC_PRIV_GRID_ROUND] + 1;
        session->stamped = receipt->stamped + receipt->is_split;
    }
    gpusync_priv_grid_sign(session, GPUSYNC_PRIV_GRID_ROUND);
}

/* The slot's stamp, if there is a receipt to compare it with. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_load_stamp(const gpusync_grid_session *session)
{
    return gpusync_priv_grid_has_receipt(session)
               ? gpusync_priv_device_load_u32(&gpusync_priv_grid_own_slot(session)->stamp.epoch)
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
