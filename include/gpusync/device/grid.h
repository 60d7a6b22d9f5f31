/** @file
 * The grid barrier: one group per block meets the others, under an ordinary launch.
 *
 * Counters form a matrix. A participant belongs to one shard (a column) and adds to that shard's
 * counter in every replica (a row); it then polls all the counters of one replica. So a round is
 * one hop however large the grid, yet no cache line sees more than a fraction of the arrivals or of
 * the polls. The grid's size picks a 1x1, 4x4 or 16x8 matrix, each with counters of its own.
 *
 * A shard's first member adds an epoch less the others' arrivals, so each round adds exactly one
 * epoch whatever the shard's size. One load at open therefore recovers the epoch. */
#ifndef GPUSYNC_DEVICE_GRID_H
#define GPUSYNC_DEVICE_GRID_H

#include <gpusync/device/grid_session.h>

GPUSYNC_PRIV_BEGIN

/* The session's status, after checking that arrivals and waits alternate. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_expect(gpusync_grid_session *session,
                                                            uint32_t arrived)
{
    if (!session->status && session->arrived != arrived)
        gpusync_priv_grid_fail(session, GPUSYNC_MISUSE, GPUSYNC_PRIV_WHY_ORDER);
    return session->status;
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_arrive(gpusync_grid_session *session)
{
    const gpusync_group *group = &session->group;
    /* Pairs with the member acquire in gpusync_priv_grid_wait(). */
    gpusync_arch_member_release(GPUSYNC_SCOPE_AGENT);
    const gpusync_status status = gpusync_group_sync(group);
    if (status)
        return gpusync_priv_grid_give_up(session, status);
    session->epoch++;
    const uint32_t replicas = gpusync_priv_grid_replicas(GPUSYNC_PRIV_PLAN(session, shards));
    if (group->rank < GPUSYNC_ARCH_POLLING_LANES(replicas)) {
        const uint64_t arrival = GPUSYNC_PRIV_PLAN(session, arrival);
        const uint32_t column = GPUSYNC_PRIV_PLAN(session, column);
        uint64_t *first =
            gpusync_priv_grid_word(session, column + group->rank * GPUSYNC_PRIV_GRID_ROW);
        /* Pairs with the acquires in gpusync_priv_grid_wait(). Without it the arrival could
         * overtake the group's writes. */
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
    return GPUSYNC_OK;
}

/* Tells a report that this group has arrived. A sync puts that off until its wait turns slow. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_stamp_arrival(const gpusync_grid_session *session)
{
    if (session->group.rank == 0)
        gpusync_priv_grid_stamp(session,
                                gpusync_priv_grid_did(session, GPUSYNC_PRIV_STAMP_ARRIVED));
}

/**
 * Arrives without waiting for the other groups. One gpusync_grid_wait() must follow before the
 * next arrival, and before the kernel ends.
 *
 * Callers:  every thread of the session's group.
 * Ordering: releases, at agent scope, what the group wrote and what was handed to it.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_arrive(gpusync_grid_session *session)
{
    if (gpusync_priv_grid_expect(session, 0) || gpusync_priv_grid_arrive(session))
        return session->status;
    gpusync_priv_grid_stamp_arrival(session);
    session->arrived = 1;
    return GPUSYNC_OK;
}

/* How far half of a broadcast value is from a replica's first counter. It goes under the epoch of
 * its round. Rounds alternate, since a fast root may write again while a slow block is still
 * reading. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_mail(uint32_t epoch, uint32_t half)
{
    return (GPUSYNC_PRIV_GRID_POLLED + (epoch % 2 * 2 + half) * GPUSYNC_PRIV_GRID_CLASSES) *
           (uint32_t)sizeof(uint64_t);
}

/* One of the words that a round waits for: the @p halves of its mail, and then the shards.
 *
 * A fast participant's next arrival can stand in for a slow arrival that has not reached this
 * replica yet. That is sound: it had acquired the whole round before it released again. */
GPUSYNC_PRIV_INLINE gpusync_priv_goal gpusync_priv_grid_item(const gpusync_grid_session *session,
                                                             uint32_t epoch, uint32_t halves,
                                                             uint32_t item)
{
    const int is_mail = item < halves;
    const uint32_t offset =
        is_mail ? gpusync_priv_grid_mail(epoch, item) : (item - halves) * GPUSYNC_PRIV_GRID_LINE;
    return gpusync_priv_goal_of(
        gpusync_priv_grid_word(session, GPUSYNC_PRIV_PLAN(session, row) + offset), GPUSYNC_REACHED,
        epoch * GPUSYNC_PRIV_EPOCH, GPUSYNC_SCOPE_AGENT, is_mail ? 0 : GPUSYNC_PRIV_FAILED);
}

/* What reports call the round. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_number(const gpusync_priv_wait *wait,
                                                      const gpusync_grid_session *session,
                                                      uint32_t kind)
{
    return kind == GPUSYNC_PRIV_WAIT_GRID_SUM ? session->sum_round + 1 : wait->epoch;
}

/* Says who is missing. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_census(gpusync_priv_wait *wait,
                                                  const gpusync_grid_session *session,
                                                  uint32_t kind)
{
    const int is_sum = kind == GPUSYNC_PRIV_WAIT_GRID_SUM;
    gpusync_priv_host_store(&wait->note->mark, (uint64_t)session->lines);
    gpusync_priv_host_store_u32(&wait->note->is_subset, session->is_subset);
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t rank = 0; rank < GPUSYNC_PRIV_PLAN(session, count); rank++) {
        const uint64_t mark = gpusync_priv_device_load(
            gpusync_priv_grid_stamp_of(session, gpusync_arch_opaque(rank)));
        const uint32_t behind = wait->epoch - (uint32_t)(mark / GPUSYNC_PRIV_EPOCH);
        const uint32_t opened = gpusync_priv_grid_did(session, GPUSYNC_PRIV_STAMP_OPENED);
        const uint32_t arrived =
            is_sum ? session->sum_round << GPUSYNC_PRIV_STAMP_BITS | GPUSYNC_PRIV_STAMP_SUM
                   : opened - GPUSYNC_PRIV_STAMP_OPENED + GPUSYNC_PRIV_STAMP_ARRIVED;
        /* Arriving at a sum does not advance the epoch. */
        const int started = !wait->fresh || (behind == !is_sum && (uint32_t)mark == opened);
        gpusync_priv_census_add(wait, rank,
                                behind == 0 && (uint32_t)mark == arrived ? GPUSYNC_PRIV_ARRIVED
                                : started                                ? GPUSYNC_PRIV_ABSENT
                                                                         : GPUSYNC_PRIV_UNSTARTED);
    }
    gpusync_priv_census_end(wait, GPUSYNC_PRIV_PLAN(session, count));
}

/* Checks a slow wait for @p goal. A barrier is poisoned before its stamps are read: blocks that
 * start later see that, and leave none. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_check(gpusync_priv_wait *wait,
                                                 const gpusync_grid_session *session,
                                                 const gpusync_priv_goal *goal, uint32_t kind)
{
    wait->expected = goal->target;
    wait->seen = goal->seen;
    const uint64_t *alarm = &gpusync_priv_grid_opaque_lines(session)->status;
    gpusync_priv_wait_check(wait, &session->group, GPUSYNC_SCOPE_AGENT, GPUSYNC_TIMEOUT_DEFAULT,
                            (uint32_t)gpusync_priv_device_load(alarm));
    const gpusync_status status = gpusync_priv_wait_status(wait);
    if (status && gpusync_priv_grid_poison(session, status))
        return;
    /* The waiters of one round share a note. */
    const uint32_t barrier =
        gpusync_arch_opaque((uint32_t)(uint64_t)session->lines) / GPUSYNC_STATE_ALIGN;
    const uint32_t round = gpusync_arch_opaque(gpusync_priv_grid_number(wait, session, kind));
    const uint32_t key = (barrier + round * 0x10001U) * 0x9E3779B1U | 1;
    if (!gpusync_priv_note_open(wait, key))
        return;
    gpusync_priv_note_say(wait->note, kind, goal->compare,
                          gpusync_priv_grid_number(wait, session, kind));
    gpusync_priv_grid_census(wait, session, kind);
    gpusync_priv_note_close(wait);
}

/* As a round's @p halves of mail: the wait is for one other word. */
#define GPUSYNC_PRIV_ONE_WORD 3U

/* Polls the items of a round in turn. */
GPUSYNC_PRIV_INLINE int gpusync_priv_grid_poll(gpusync_priv_wait *wait,
                                               const gpusync_grid_session *session,
                                               gpusync_priv_goal *goal, uint32_t halves)
{
    if (halves == GPUSYNC_PRIV_ONE_WORD)
        return gpusync_priv_poll(goal, GPUSYNC_ARCH_SLOW_POLLS);
    GPUSYNC_PRIV_NO_UNROLL
    do
        *goal = gpusync_priv_grid_item(session, wait->epoch, halves, wait->item);
    while (gpusync_priv_poll(goal, GPUSYNC_ARCH_SLOW_POLLS) &&
           ++wait->item < halves + GPUSYNC_PRIV_PLAN(session, shards));
    return wait->item == halves + GPUSYNC_PRIV_PLAN(session, shards);
}

/* The leader's slow wait. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_await(const gpusync_grid_session *session,
                                                           uint32_t kind, gpusync_priv_goal goal,
                                                           uint32_t halves)
{
    gpusync_priv_wait own;
    gpusync_priv_wait *wait = gpusync_priv_wait_lead(&session->group, &own);
    wait->epoch = session->epoch;
    wait->fresh = session->fresh;
    GPUSYNC_PRIV_AWAIT(wait, gpusync_priv_grid_poll(wait, session, &goal, halves),
                       goal.seen & goal.fail_mask,
                       gpusync_priv_grid_check(wait, session, &goal, kind));
}

/* @p mail, if any, receives the round's broadcast. @p delay is that before the first poll. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_wait(gpusync_grid_session *session,
                                                          uint32_t kind, uint32_t delay,
                                                          uint64_t *mail)
{
    const gpusync_group *group = &session->group;
    const uint32_t halves = mail ? 2 : 0;
    const uint32_t lanes = GPUSYNC_ARCH_POLLING_LANES(halves + GPUSYNC_PRIV_PLAN(session, shards));
    const uint64_t ticket = gpusync_priv_vote_begin(group);
    gpusync_priv_goal goal = GPUSYNC_PRIV_ZERO;
    int passed = 0;
    if (session->group.rank < lanes) {
        /* A poll that comes too early slows the arrivals on its line, and must be repeated. */
        gpusync_arch_delay(delay);
        /* Spare pollers repeat the last item. A group with fewer members than items cannot pass. */
        const uint32_t items = halves + GPUSYNC_PRIV_PLAN(session, shards);
        goal = gpusync_priv_grid_item(session, session->epoch, halves,
                                      gpusync_priv_min(session->group.rank, items - 1));
        passed = gpusync_priv_poll(&goal, GPUSYNC_ARCH_FAST_POLLS) & (group->size >= items);
        /* Pairs with the release in gpusync_priv_grid_arrive(). The polls are relaxed, so without
         * this the block could read the last round's data from its own cache. */
        gpusync_arch_poll_done(GPUSYNC_SCOPE_AGENT);
        if (session->group.rank < halves)
            gpusync_priv_post(group, session->group.rank, (uint32_t)goal.seen);
    }
    gpusync_status result = gpusync_priv_verdict(
        group, ticket, gpusync_priv_min(group->size, lanes), passed, GPUSYNC_PRIV_WATCHED);
    if (GPUSYNC_PRIV_LIKELY(!result)) {
        if (mail)
            *mail = gpusync_priv_collect(group, 0, (uint32_t)goal.seen, 0) |
                    (uint64_t)gpusync_priv_collect(group, 1, (uint32_t)goal.seen, 1) << 32;
    } else {
        if (result == GPUSYNC_PRIV_NAY &&
            gpusync_priv_are_present(
                group, gpusync_priv_min(group->size, GPUSYNC_PRIV_PLAN(session, shards)))) {
            gpusync_priv_grid_stamp_arrival(session);
            if (group->rank == 0) {
                result = gpusync_priv_grid_await(session, kind, goal, halves);
                /* Pairs with the same release as the one above. */
                gpusync_arch_poll_done(GPUSYNC_SCOPE_AGENT);
                /* Restored, so that they hold no registers meanwhile. */
                session->group.rank = gpusync_arch_opaque(0);
                if (gpusync_priv_group_owns_scratch(group))
                    session->epoch = group->scratch->priv_wait.epoch;
            }
            result = gpusync_priv_follow(group, result);
        }
        if (result)
            return gpusync_priv_grid_give_up(session, result);
        /* It stays until this group has arrived again. */
        if (mail)
            *mail = (uint32_t)gpusync_priv_device_load(
                        gpusync_priv_grid_item(session, session->epoch, halves, 0).word) |
                    gpusync_priv_device_load(
                        gpusync_priv_grid_item(session, session->epoch, halves, 1).word)
                        << 32;
    }
    /* Pairs with the member release in gpusync_priv_grid_arrive(). */
    gpusync_arch_member_acquire(GPUSYNC_SCOPE_AGENT);
    session->fresh = 0;
    return GPUSYNC_OK;
}

/**
 * Waits until every participant has arrived. After a failure the barrier stays failed until the
 * host resets it.
 *
 * Callers:  every thread of the session's group.
 * Ordering: on GPUSYNC_OK, what any participant released when it arrived is visible to the group.
 * Progress: every participant must be resident at the same time.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_wait(gpusync_grid_session *session)
{
    if (gpusync_priv_grid_expect(session, 1))
        return session->status;
    session->arrived = 0;
    return gpusync_priv_grid_wait(session, GPUSYNC_PRIV_WAIT_GRID, 0, GPUSYNC_PRIV_NULL);
}

/** gpusync_grid_arrive(), then gpusync_grid_wait(). */
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_sync(gpusync_grid_session *session)
{
    if (gpusync_priv_grid_expect(session, 0) || gpusync_priv_grid_arrive(session))
        return session->status;
    return gpusync_priv_grid_wait(session, GPUSYNC_PRIV_WAIT_GRID,
                                  GPUSYNC_PRIV_PLAN(session, delay), GPUSYNC_PRIV_NULL);
}

/**
 * A whole-grid gpusync_grid_sync() with no session and no scratch, for languages that have no local
 * storage. The state at @p address has GPUSYNC_GRID_STATE_SIZE() bytes for at least this grid. The
 * address is an integer since such languages have no generic pointer.
 *
 * Callers: every thread of every block.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_sync_once(uint64_t address, uint64_t timeout_ns)
{
    gpusync_priv_grid_line *state = (gpusync_priv_grid_line *)address;
    gpusync_grid_view view;
    gpusync_group block;
    gpusync_grid_session session;
    if (gpusync_grid_view_init(&view, state, GPUSYNC_GRID_STATE_SIZE(gpusync_block_count())))
        return GPUSYNC_MISUSE;
    gpusync_priv_group_bare_block(&block,
                                  &gpusync_priv_grid_slots(state)[gpusync_block_rank()].vote);
    block.timeout_ns = timeout_ns;
    gpusync_grid_open(&session, &view, &block);
    return gpusync_grid_sync(&session);
}

GPUSYNC_PRIV_END

#endif
