/* A round of the grid barrier.
 *
 * One counter would make a large grid queue on one cache line, and a tree would take several hops.
 * So counters form a matrix. A participant belongs to one shard (a column), and adds to that
 * shard's counter in every replica (a row). It then polls all the counters of one replica. The
 * grid's size class picks a 1x1, 4x4 or 16x8 matrix, each with counters of its own.
 *
 * A shard's first member adds an epoch less the others' arrivals. So a counter reaches the next
 * epoch only when the whole shard has arrived, whatever its size, and nothing is ever reset.
 *
 * Adds reach the replicas at different times. Ours may get A's add for round n+1 before B's for
 * round n, and so look complete early. That is safe: A sent it only after it had seen all of round
 * n, and its release passes B's writes on to us.
 *
 * The arrivals of a round that timed out stay counted, so a late block could complete it. Hence a
 * failure poisons the barrier: it sets a status in every counter, which fails every later poll. */
#ifndef GPUSYNC_IMPL_GRID_BARRIER_H
#define GPUSYNC_IMPL_GRID_BARRIER_H

#include <gpusync/impl/grid/slow.h>

GPUSYNC_PRIV_BEGIN

/* The first warp adds the arrival of a group that has synced, and learns which round that is. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_send(gpusync_grid_session *session, gpusync_order order)
{
    const gpusync_group *group = &session->group;
    const uint32_t replicas = GPUSYNC_PRIV_PLAN(session, replicas);
    const uint64_t arrival = GPUSYNC_PRIV_PLAN(session, arrival);
    const uint32_t column = GPUSYNC_PRIV_PLAN(session, column);
    uint64_t *first = gpusync_priv_grid_word(session, column + group->rank * GPUSYNC_PRIV_GRID_ROW);
    if (group->rank < GPUSYNC_ARCH_POLLING_LANES(replicas)) {
        /* Pairs with the acquires in gpusync_priv_grid_look() and gpusync_priv_grid_lead(). Without
         * it the arrival could overtake the group's writes. */
        if (order)
            gpusync_arch_fence_release(GPUSYNC_SCOPE_AGENT);
        if (group->rank < replicas)
            gpusync_arch_add(first, arrival, GPUSYNC_SCOPE_AGENT);
        GPUSYNC_PRIV_NO_UNROLL
        for (uint32_t replica = group->rank + group->size;
             GPUSYNC_PRIV_UNLIKELY(replica < replicas); replica += group->size)
            gpusync_arch_add(
                gpusync_priv_grid_word(session, column + replica * GPUSYNC_PRIV_GRID_ROW), arrival,
                GPUSYNC_SCOPE_AGENT);
    }
    gpusync_priv_grid_recall(session);
}

/* The group's sync before it arrives at the round that has begun. Gives the @p tally of the vote
 * that ends its wait, unless that is NULL. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_assemble(gpusync_grid_session *session,
                                                              gpusync_order order, uint32_t *tally)
{
    /* Pairs with the member acquire in gpusync_priv_grid_wait(). */
    if (order)
        gpusync_arch_member_release(GPUSYNC_SCOPE_AGENT);
    const gpusync_status status =
        gpusync_priv_assemble_to_vote(&session->group, session->why, tally);
    return status ? gpusync_priv_grid_give_up(session, status, GPUSYNC_PRIV_WHY_GROUP) : GPUSYNC_OK;
}

/* The leader says whether the group's @p next step is a wait: to a fresh session and to reports by
 * a mark, and to other sessions on the receipt. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_split(const gpusync_grid_session *session, uint32_t next)
{
    const int is_put_off = next == GPUSYNC_PRIV_TO_WAIT;
    uint32_t *marks = &gpusync_priv_grid_own_slot(session)->stamp.marks;
    const uint32_t mark = gpusync_priv_split_mark(session->epoch);
    if (is_put_off)
        gpusync_arch_or_u32(marks, mark, GPUSYNC_SCOPE_AGENT);
    else
        gpusync_arch_and_u32(marks, ~mark, GPUSYNC_SCOPE_AGENT);
    if (gpusync_priv_grid_has_receipt(session))
        gpusync_priv_grid_receipt(session)->is_split = (uint32_t)is_put_off;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_grid_arrive(gpusync_grid_session *session)
{
    if (gpusync_priv_grid_expect(session, GPUSYNC_PRIV_TO_ARRIVE))
        return session->status;
    gpusync_priv_grid_begin(session);
    /* A second arrival would stand in for a missing block's, and the first could then wait for the
     * round before this one has found out. */
    if (session->group.rank == 0 &&
        GPUSYNC_PRIV_UNLIKELY(gpusync_priv_grid_has_receipt(session)
                                  ? gpusync_priv_grid_receipt(session)->is_split
                                  : session->stamped))
        gpusync_priv_grid_void_arrival(session, GPUSYNC_PRIV_WHY_OTHER_SESSION);
    if (gpusync_priv_grid_assemble(session, GPUSYNC_ORDER_ACQ_REL, GPUSYNC_PRIV_NULL))
        return session->status;
    if (session->group.rank < gpusync_warp_width())
        gpusync_priv_grid_send(session, GPUSYNC_ORDER_ACQ_REL);
    if (session->group.rank == 0)
        gpusync_priv_grid_split(session, GPUSYNC_PRIV_TO_WAIT);
    session->next = GPUSYNC_PRIV_TO_WAIT;
    return GPUSYNC_OK;
}

/* The members that poll for a round with so many @p halves of mail, if the group has as many. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_pollers(const gpusync_grid_session *session,
                                                       uint32_t halves)
{
    (void)session;
    (void)halves;
    return GPUSYNC_ARCH_POLLING_LANES(halves + GPUSYNC_PRIV_PLAN(session, shards));
}

/* The healthy wait of a member of the first warp, which leaves its item in @p goal. Spare pollers
 * repeat the last item. A group with fewer members than items cannot pass. */
GPUSYNC_PRIV_INLINE int gpusync_priv_grid_look(const gpusync_grid_session *session,
                                               gpusync_order order, uint32_t delay, uint32_t halves,
                                               gpusync_priv_goal *goal)
{
    if (session->group.rank >= gpusync_priv_grid_pollers(session, halves))
        return 0;
    /* A poll that comes too early slows the arrivals on its line, and must be repeated. */
    gpusync_arch_delay(delay);
    const uint32_t items = halves + GPUSYNC_PRIV_PLAN(session, shards);
    *goal = gpusync_priv_grid_item(session, session->epoch, halves,
                                   gpusync_priv_min(session->group.rank, items - 1));
    const uint32_t stamp = GPUSYNC_PRIV_CHECKS ? 0 : gpusync_priv_grid_load_stamp(session);
    /* Only the stamp is left to compare after the polls. */
    const uint32_t may_pass =
        (session->group.size >= items) & !gpusync_priv_board_sweep_is_due(session);
    const uint32_t expected =
        gpusync_arch_opaque((GPUSYNC_PRIV_CHECKS ? 0 : session->stamped) ^ (may_pass - 1));
    const int passed = gpusync_priv_poll(goal, GPUSYNC_ARCH_FAST_POLLS);
    /* Pairs with the release in gpusync_priv_grid_send(). The polls are relaxed, so without this
     * the block could read the last round's data from its own cache. */
    if (order)
        gpusync_arch_poll_done(GPUSYNC_SCOPE_AGENT);
    if (session->group.rank < halves)
        gpusync_priv_post(&session->group, session->group.rank, (uint32_t)goal->seen);
    return passed & (stamp == expected);
}

/* Whether the members who arrive for the group have not returned. */
GPUSYNC_PRIV_INLINE int gpusync_priv_grid_has_sent(const gpusync_grid_session *session)
{
    return gpusync_priv_are_present(
        &session->group,
        gpusync_priv_min(session->group.size, GPUSYNC_PRIV_PLAN(session, replicas)));
}

/* After a verdict against: the leader waits slowly, and gives every member its status. The
 * arguments are those of gpusync_priv_grid_await(). */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_lead(gpusync_grid_session *session,
                                                          gpusync_order order, uint32_t kind,
                                                          uint32_t need,
                                                          const gpusync_priv_letter *letter)
{
    const gpusync_group *group = &session->group;
    gpusync_status result = GPUSYNC_PRIV_NAY;
    if (group->rank == 0) {
        result = gpusync_priv_grid_await(session, kind, need, letter);
        /* Pairs with the release in gpusync_priv_grid_send(), as that of a healthy wait does. */
        if (order)
            gpusync_arch_poll_done(GPUSYNC_SCOPE_AGENT);
        /* Neither has changed. Setting them here frees their registers during the slow wait. */
        session->group.rank = gpusync_arch_opaque(0);
        if (gpusync_priv_group_owns_scratch(group))
            session->epoch = group->scratch->priv_wait.epoch;
    }
    return gpusync_priv_follow(group, result);
}

/* Waits for the round that the group has synced for, and first arrives at it if that is its @p next
 * step. @p mail, if any, receives the round's mail. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_wait(gpusync_grid_session *session,
                                                          uint32_t kind, gpusync_order order,
                                                          uint32_t next, uint32_t tally,
                                                          uint64_t *mail)
{
    const gpusync_group *group = &session->group;
    const uint32_t halves = mail ? 2 : 0;
    gpusync_priv_goal goal = GPUSYNC_PRIV_ZERO;
    int passed = 0;
    if (group->rank < gpusync_warp_width()) {
        const uint32_t delay =
            next == GPUSYNC_PRIV_TO_ARRIVE ? GPUSYNC_PRIV_PLAN(session, delay) : 0;
        if (next == GPUSYNC_PRIV_TO_ARRIVE)
            gpusync_priv_grid_send(session, order);
        passed = gpusync_priv_grid_look(session, order, delay, halves, &goal);
    }
    gpusync_status result = gpusync_priv_verdict(
        group, tally, gpusync_priv_min(group->size, gpusync_priv_grid_pollers(session, halves)),
        passed, GPUSYNC_PRIV_WATCHED);
    if (GPUSYNC_PRIV_LIKELY(!result)) {
        if (mail)
            *mail = gpusync_priv_collect(group, 0, (uint32_t)goal.seen, 0) |
                    (uint64_t)gpusync_priv_collect(group, 1, (uint32_t)goal.seen, 1) << 32;
    } else {
        if (result == GPUSYNC_PRIV_NAY && gpusync_priv_grid_has_sent(session))
            result = gpusync_priv_grid_lead(
                session, order, kind, mail ? GPUSYNC_PRIV_FOR_MAIL : GPUSYNC_PRIV_FOR_COUNTERS,
                GPUSYNC_PRIV_NULL);
        if (result)
            return gpusync_priv_grid_give_up(session, result, GPUSYNC_PRIV_WHY_OTHER_SESSION);
        /* Nobody overwrites the mail until this group has arrived again. */
        if (mail)
            *mail = (uint32_t)gpusync_priv_device_load(
                        gpusync_priv_grid_item(session, session->epoch, halves, 0).word) |
                    gpusync_priv_device_load(
                        gpusync_priv_grid_item(session, session->epoch, halves, 1).word)
                        << 32;
    }
    /* Pairs with the member release in gpusync_priv_grid_assemble(). */
    if (order)
        gpusync_arch_member_acquire(GPUSYNC_SCOPE_AGENT);
    gpusync_priv_grid_leave(session);
    return GPUSYNC_OK;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_grid_wait(gpusync_grid_session *session)
{
    if (!gpusync_priv_grid_expect(session, GPUSYNC_PRIV_TO_WAIT)) {
        session->next = GPUSYNC_PRIV_TO_ARRIVE;
        if (session->group.rank == 0)
            gpusync_priv_grid_split(session, GPUSYNC_PRIV_TO_ARRIVE);
        gpusync_priv_grid_wait(session, GPUSYNC_PRIV_WAIT_GRID, GPUSYNC_ORDER_ACQ_REL,
                               GPUSYNC_PRIV_TO_WAIT, gpusync_priv_vote_begin(&session->group),
                               GPUSYNC_PRIV_NULL);
    }
    return gpusync_priv_grid_conclude(session);
}

/* Arrives at the round that has begun, and waits for it as @p kind. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_meet(gpusync_grid_session *session,
                                                          uint32_t kind, gpusync_order order)
{
    uint32_t tally;
    if (gpusync_priv_grid_assemble(session, order, &tally))
        return session->status;
    return gpusync_priv_grid_wait(session, kind, order, GPUSYNC_PRIV_TO_ARRIVE, tally,
                                  GPUSYNC_PRIV_NULL);
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_sync(gpusync_grid_session *session,
                                                          gpusync_order order)
{
    if (gpusync_priv_grid_expect(session, GPUSYNC_PRIV_TO_ARRIVE))
        return session->status;
    gpusync_priv_grid_begin(session);
    return gpusync_priv_grid_meet(session, GPUSYNC_PRIV_WAIT_GRID, order);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_grid_sync(gpusync_grid_session *session)
{
    gpusync_priv_grid_sync(session, GPUSYNC_ORDER_ACQ_REL);
    return gpusync_priv_grid_conclude(session);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_grid_sync_relaxed(gpusync_grid_session *session)
{
    gpusync_priv_grid_sync(session, GPUSYNC_ORDER_RELAXED);
    return gpusync_priv_grid_conclude(session);
}

GPUSYNC_PRIV_END

#endif
