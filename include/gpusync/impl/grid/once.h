/* A round of the grid barrier for a caller that keeps nothing between rounds. barrier.h has the
 * protocol.
 *
 * Opening a session for one fresh round would take two trips to memory before the arrival's fence.
 * Here the loads travel beside the fence, or beside the polls. A round whose slot needs other marks
 * is made slow, and only a slow round looks the handle up.
 *
 * There is no scratch to keep a session in, and its registers would be the kernel's. So each step
 * makes its own from the state's address. */
#ifndef GPUSYNC_IMPL_GRID_ONCE_H
#define GPUSYNC_IMPL_GRID_ONCE_H

#include <gpusync/impl/grid/barrier.h>

GPUSYNC_PRIV_BEGIN

/* All that lasts for a whole call. */
typedef struct gpusync_priv_once {
    gpusync_priv_grid_line *lines;
    uint64_t timeout_ns;
    uint32_t epoch; /* the first warp's */
    uint32_t marks; /* likewise: those of the slot before the arrival */
} gpusync_priv_once;

/* In place of the marks, which never have this value. */
#define GPUSYNC_PRIV_NOT_ARRIVED 0xFFFFFFFCU

/* A session with no handle, as block @p rank of @p count. */
GPUSYNC_PRIV_INLINE void gpusync_priv_once_session(gpusync_grid_session *session,
                                                   const gpusync_priv_once *once, uint32_t count,
                                                   uint32_t rank)
{
    const gpusync_grid_session empty = GPUSYNC_PRIV_ZERO;
    *session = empty;
    gpusync_priv_group_voting_block(&session->group,
                                    &gpusync_priv_grid_slots(once->lines)[rank].vote);
    gpusync_priv_grid_make_plan(&session->plan, count, rank);
    session->group.timeout_ns = once->timeout_ns;
    session->lines = once->lines;
    session->epoch = once->epoch;
    session->max_blocks = count;
}

/* The same for slow code, of which nothing is then worked out ahead. */
GPUSYNC_PRIV_INLINE void gpusync_priv_once_plan_anew(gpusync_grid_session *session,
                                                     const gpusync_priv_once *once)
{
    uint32_t count = 1;
    uint32_t rank = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t block;
        uint32_t blocks;
        gpusync_arch_locate(axis, &block, &blocks);
        rank += block * count;
        count *= blocks;
    }
    gpusync_priv_once_session(session, once, gpusync_arch_anew(count), gpusync_arch_anew(rank));
}

/* That, with the state's handle if it has one. */
GPUSYNC_PRIV_INLINE void gpusync_priv_once_resume(gpusync_grid_session *session,
                                                  const gpusync_priv_once *once)
{
    gpusync_priv_once_plan_anew(session, once);
    gpusync_priv_handle *handle = &session->group.handle;
    handle->mirror = gpusync_priv_device_load(
        &gpusync_priv_grid_owner_of(gpusync_priv_grid_opaque_lines(session))->mirror);
    if (handle->mirror)
        handle->control = gpusync_priv_control_of((const gpusync_priv_mirror *)handle->mirror);
}

/* The slots that the state has, or 0 if it has no handle to say so. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_once_slots(const gpusync_priv_once *once)
{
    return (uint32_t)gpusync_priv_device_load(&gpusync_priv_grid_owner_of(once->lines)->slots);
}

GPUSYNC_PRIV_INLINE int gpusync_priv_once_fits(uint32_t slots)
{
    return gpusync_block_count() - 1 <= slots - 1; /* 0 wraps around to room for any grid */
}

/* The first warp of a block that has synced arrives. Says whether its healthy wait has passed, and
 * left nothing to do. */
GPUSYNC_PRIV_INLINE int gpusync_priv_once_attempt(gpusync_priv_once *once,
                                                  gpusync_grid_session *session)
{
    const uint32_t no_mail = 0;
    /* Or a larger grid's values would be hoisted out of the caller's loop, and hold registers. */
    if (session->plan.size_class) {
        session->group.rank = gpusync_arch_opaque(session->group.rank);
        session->group.size = gpusync_arch_opaque(session->group.size);
    }
    const uint32_t member = session->group.rank;
    const uint32_t class_mark = gpusync_priv_grid_class_mark(session);
    gpusync_priv_grid_slot *slot = gpusync_priv_grid_slots(once->lines) + session->plan.rank;
    const uint32_t failed = (uint32_t)gpusync_priv_device_load(&once->lines->status);
    const uint32_t slots = gpusync_priv_once_slots(once);
    const uint32_t done = gpusync_priv_grid_done_at(session, once->lines);
    /* Given an address that every lane has, ptxas would first sum the add over the lanes. */
    const uint32_t lane = gpusync_arch_opaque(member);
    session->plan.column += lane - member;
    /* Or one lane's add could complete the round before another has read which it is. No check can
     * catch its loss: with one replica that only slows the round, and more sync again below. */
    gpusync_arch_lanes_sync(gpusync_priv_group_meeting(&session->group));
    /* Pairs with the acquires in gpusync_priv_grid_look() and gpusync_priv_once_lead(). Without it
     * the arrival could overtake the block's writes. */
    if (member < GPUSYNC_ARCH_POLLING_LANES(session->plan.replicas))
        gpusync_arch_fence_release(GPUSYNC_SCOPE_AGENT);
    /* Or the assembler might wait for the loads before it began the fence. */
    const uint32_t zero = gpusync_arch_late_zero();
    session->epoch = once->epoch = done + 1 + zero;
    /* A second arrival at a round that has failed would stand in for the missing one. */
    const int arrives = (failed == zero) & gpusync_priv_once_fits(slots + zero);
    /* After the arrival the round may be over, and its rank another group's. So the slot comes
     * first. No fence is spent on that, since ranks should pass on only between launches. */
    if (GPUSYNC_PRIV_LIKELY(arrives)) {
        once->marks = gpusync_priv_device_load_u32(&slot->stamp.marks);
        if (lane == 0) {
            gpusync_arch_store_u32(&slot->claim, GPUSYNC_PRIV_SIGNATURE_STEP * session->plan.rank,
                                   GPUSYNC_SCOPE_AGENT);
            gpusync_arch_store_u32(&slot->stamp.epoch, session->epoch, GPUSYNC_SCOPE_AGENT);
        }
    }
    /* Or another lane's add could come before the leader's stores. No check can catch its loss,
     * which shows only if the rank passes on between the two. */
    if (session->plan.replicas > 1)
        gpusync_arch_lanes_sync(gpusync_priv_group_meeting(&session->group));
    if (GPUSYNC_PRIV_LIKELY(arrives))
        gpusync_priv_grid_send(session, GPUSYNC_ORDER_RELAXED);
    gpusync_priv_converge(&session->group);
    if (GPUSYNC_PRIV_UNLIKELY(!arrives))
        return 0;

    /* A session reads its receipt before this delay. With none, wait a third longer. */
    const uint32_t delay = session->plan.delay * 4 / 3;
    gpusync_priv_goal goal;
    const int passed =
        gpusync_priv_grid_look(session, GPUSYNC_ORDER_ACQ_REL, delay, no_mail, &goal);
    return passed & (once->marks == class_mark);
}

/* A healthy round as block @p rank of @p count, up to its verdict. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_once_try(gpusync_priv_once *once, uint32_t count,
                                                         uint32_t rank)
{
    const uint32_t no_mail = 0;
    gpusync_grid_session session;
    uint32_t tally;
    gpusync_priv_once_session(&session, once, count, rank);
    if (gpusync_priv_grid_assemble(&session, GPUSYNC_ORDER_ACQ_REL, &tally))
        return session.status;
    const int passed =
        session.group.rank < gpusync_warp_width() && gpusync_priv_once_attempt(once, &session);
    return gpusync_priv_verdict(
        &session.group, tally,
        gpusync_priv_min(session.group.size, gpusync_priv_grid_pollers(&session, no_mail)), passed,
        GPUSYNC_PRIV_WATCHED);
}

GPUSYNC_PRIV_INLINE int gpusync_priv_once_poll(gpusync_priv_wait *wait,
                                               const gpusync_priv_once *once,
                                               gpusync_priv_goal *goal)
{
    gpusync_grid_session session;
    gpusync_priv_once_plan_anew(&session, once);
    return gpusync_priv_grid_poll(wait, &session, goal, GPUSYNC_PRIV_FOR_COUNTERS);
}

GPUSYNC_PRIV_INLINE void gpusync_priv_once_check(gpusync_priv_wait *wait,
                                                 const gpusync_priv_once *once,
                                                 const gpusync_priv_goal *goal)
{
    gpusync_grid_session session;
    gpusync_priv_once_resume(&session, once);
    gpusync_priv_grid_check(wait, &session, goal, GPUSYNC_PRIV_WAIT_GRID,
                            GPUSYNC_PRIV_FOR_COUNTERS);
}

/* As gpusync_priv_grid_await(), after it has put the slot's marks right. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_once_await(const gpusync_priv_once *once)
{
    gpusync_grid_session session;
    gpusync_priv_goal goal;
    gpusync_priv_wait own;
    gpusync_priv_once_plan_anew(&session, once);
    if (once->marks == GPUSYNC_PRIV_NOT_ARRIVED)
        return GPUSYNC_MISUSE;
    const uint32_t split = gpusync_priv_grid_split_in(&session, once->marks);
    /* The round may be over, and its rank another group's, whose marks must then stand. */
    gpusync_arch_cas_u32(&gpusync_priv_grid_own_slot(&session)->stamp.marks, once->marks,
                         split | gpusync_priv_grid_class_mark(&session), GPUSYNC_SCOPE_AGENT);
    if (split)
        return GPUSYNC_MISUSE;
    if (gpusync_priv_board_sweep_is_due(&session))
        gpusync_priv_board_sweep(&session);
    gpusync_priv_wait *wait = gpusync_priv_wait_lead(&session.group, &own);
    wait->epoch = once->epoch;
    /* Nothing is opened, so only the barrier's first round can tell who has never started. */
    wait->is_first_round = once->epoch == 1;
    GPUSYNC_PRIV_AWAIT(wait, gpusync_priv_once_poll(wait, once, &goal), goal.seen & goal.fail_mask,
                       gpusync_priv_once_check(wait, once, &goal));
}

/* After a verdict against, as gpusync_priv_grid_lead(). */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_once_lead(const gpusync_priv_once *once)
{
    gpusync_grid_session session;
    gpusync_status own = GPUSYNC_PRIV_NAY;
    gpusync_priv_once_plan_anew(&session, once);
    if (!gpusync_priv_grid_has_sent(&session))
        return own;
    if (session.group.rank == 0) {
        own = gpusync_priv_once_await(once);
        /* Pairs with the release in gpusync_priv_once_attempt(), as that of a healthy wait does. */
        gpusync_arch_poll_done(GPUSYNC_SCOPE_AGENT);
    }
    gpusync_priv_once_plan_anew(&session, once);
    return gpusync_priv_follow(&session.group, own);
}

/* Returns what a session's vote would. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_once_meet(gpusync_priv_once *once)
{
    uint32_t count = gpusync_block_count();
    uint32_t rank = gpusync_block_rank();
    gpusync_status result;
    /* Working out a plan takes some 60 instructions, but few where the compiler knows the size
     * class. So each class has its own call, and "least" restores what opaque() has hidden. */
    if (GPUSYNC_PRIV_LIKELY(count <= GPUSYNC_ARCH_GRID_SMALL)) {
        result = gpusync_priv_once_try(once, count, rank);
    } else {
        count = gpusync_arch_opaque(count);
        rank = gpusync_arch_opaque(rank);
        const uint32_t least = GPUSYNC_ARCH_GRID_SMALL + 1;
        result = count > GPUSYNC_ARCH_GRID_MEDIUM
                     ? gpusync_priv_once_try(once, count, rank)
                     : gpusync_priv_once_try(once, count < least ? least : count, rank);
    }
    if (GPUSYNC_PRIV_UNLIKELY(result))
        result = gpusync_priv_once_lead(once);
    /* Pairs with the member release in gpusync_priv_grid_assemble(). */
    gpusync_arch_member_acquire(GPUSYNC_SCOPE_AGENT);
    return result;
}

/* A checked build makes its claims in a session that it has opened. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_once_checked(const gpusync_priv_once *once)
{
    gpusync_grid_view view;
    gpusync_grid_session bare;
    gpusync_grid_session session;
    gpusync_priv_once_resume(&bare, once);
    gpusync_priv_ignore(
        gpusync_grid_view_init(&view, once->lines, GPUSYNC_GRID_STATE_SIZE(bare.plan.count)));
    if (gpusync_grid_open(&session, &view, &bare.group))
        return session.status;
    gpusync_priv_grid_begin(&session);
    session.opened_at = 1; /* as in gpusync_priv_once_await() */
    return gpusync_priv_grid_meet(&session, GPUSYNC_PRIV_WAIT_GRID, GPUSYNC_ORDER_ACQ_REL);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_grid_sync_once(uint64_t address, uint64_t timeout_ns)
{
    gpusync_priv_once once = {(gpusync_priv_grid_line *)address, timeout_ns, 0,
                              GPUSYNC_PRIV_NOT_ARRIVED};
    if (GPUSYNC_PRIV_UNLIKELY(!gpusync_priv_is_state(address)))
        return GPUSYNC_MISUSE;
    /* Claims, and votes through memory, touch the block's slot before it would learn this. */
    const int may_begin = (GPUSYNC_ARCH_HAS_BLOCK_COUNT && !GPUSYNC_PRIV_CHECKS) ||
                          gpusync_priv_once_fits(gpusync_priv_once_slots(&once));
    const gpusync_status result = !may_begin            ? GPUSYNC_MISUSE
                                  : GPUSYNC_PRIV_CHECKS ? gpusync_priv_once_checked(&once)
                                                        : gpusync_priv_once_meet(&once);
    if (GPUSYNC_PRIV_LIKELY(!result))
        return GPUSYNC_OK;
    gpusync_grid_session session;
    gpusync_priv_once_resume(&session, &once);
    const uint32_t slots = gpusync_priv_once_slots(&once);
    const uint32_t why = !gpusync_priv_once_fits(slots) ? GPUSYNC_PRIV_WHY_BLOCKS
                         : result == GPUSYNC_PRIV_NAY   ? GPUSYNC_PRIV_WHY_LEADER_LEFT
                                                        : GPUSYNC_PRIV_WHY_OTHER_SESSION;
    gpusync_priv_grid_refuse(&session, result == GPUSYNC_PRIV_NAY ? GPUSYNC_MISUSE : result, why,
                             session.plan.count, slots);
    return gpusync_priv_grid_conclude(&session);
}

GPUSYNC_PRIV_END

#endif
