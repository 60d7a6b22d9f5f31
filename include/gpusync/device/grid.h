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
        return gpusync_priv_grid_fail(session, status, GPUSYNC_PRIV_WHY_GROUP);
    gpusync_priv_grid_plan *plan = &session->plan;
    plan->epoch++;
    if (plan->member < GPUSYNC_ARCH_POLLING_LANES(plan->replicas)) {
        const uint32_t first = plan->column + plan->member * GPUSYNC_PRIV_GRID_ROW;
        /* Pairs with the acquire in gpusync_priv_grid_poll(). Without it the arrival could
         * overtake the group's writes. */
        gpusync_arch_fence_release(GPUSYNC_SCOPE_AGENT);
        if (plan->member < plan->replicas)
            gpusync_arch_add(gpusync_priv_grid_word(session, first), plan->arrival,
                             GPUSYNC_SCOPE_AGENT);
        GPUSYNC_PRIV_NO_UNROLL
        for (uint32_t replica = plan->member + group->size;
             GPUSYNC_PRIV_UNLIKELY(replica < plan->replicas); replica += group->size)
            gpusync_arch_add(
                gpusync_priv_grid_word(session, plan->column + replica * GPUSYNC_PRIV_GRID_ROW),
                plan->arrival, GPUSYNC_SCOPE_AGENT);
    }
    return GPUSYNC_OK;
}

/* Tells a report that this group has arrived. A sync puts that off until its wait turns slow. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_stamp_arrival(const gpusync_grid_session *session)
{
    if (session->plan.member == 0)
        gpusync_priv_grid_stamp(session, session->plan.stamp);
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
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_mail(const gpusync_priv_grid_plan *plan,
                                                    uint32_t half)
{
    return (GPUSYNC_PRIV_GRID_POLLED + (plan->epoch % 2 * 2 + half) * GPUSYNC_PRIV_GRID_CLASSES) *
           (uint32_t)sizeof(uint64_t);
}

/* A round's wait, and what it brings. The first items to poll are mail, and the rest are shards. */
typedef struct gpusync_priv_grid_round {
    uint32_t kind;
    uint32_t halves; /* of mail: 0 or 2 */
    uint32_t delay;
    uint32_t low;
    uint32_t high;
} gpusync_priv_grid_round;

/* One poller's share of a wait. A hurried one is for its first item only.
 *
 * A fast participant's next arrival can stand in for a slow arrival that has not reached this
 * replica yet. That is sound: it had acquired the whole round before it released again. */
GPUSYNC_PRIV_INLINE int gpusync_priv_grid_poll(gpusync_grid_session *session,
                                               gpusync_priv_grid_round *round, int hurried)
{
    const gpusync_priv_grid_plan *plan = &session->plan;
    uint32_t item = gpusync_priv_min(plan->member, round->halves + plan->shards - 1);
    int passed = 0;
    GPUSYNC_PRIV_NO_UNROLL
    do {
        const int is_mail = item < round->halves;
        const uint32_t offset = is_mail ? gpusync_priv_grid_mail(plan, item)
                                        : (item - round->halves) * GPUSYNC_PRIV_GRID_LINE;
        gpusync_priv_wait wait = gpusync_priv_wait_for(
            gpusync_priv_grid_word(session, plan->row + offset), GPUSYNC_REACHED,
            plan->epoch * GPUSYNC_PRIV_EPOCH, GPUSYNC_SCOPE_AGENT);
        wait.hurried = (uint32_t)hurried;
        wait.fail_mask = is_mail ? 0 : GPUSYNC_PRIV_FAILED;
        wait.index = plan->epoch;
        /* A poll that comes too early slows the arrivals on its line, and must be repeated. */
        if (hurried)
            gpusync_arch_delay(round->delay);
        passed = gpusync_priv_grid_run(session, &wait, round->kind, plan->stamp) == GPUSYNC_OK;
        if (is_mail) {
            round->low = item == 0 ? (uint32_t)wait.seen : round->low;
            round->high = (uint32_t)wait.seen;
            gpusync_priv_post(&session->group, item, round->high);
        }
        item += session->group.size;
    } while (!hurried && passed && item < round->halves + plan->shards);

    /* Pairs with the release in gpusync_priv_grid_arrive(). The polls are relaxed, so without this
     * the block could read the last round's data from its own cache. */
    gpusync_arch_poll_done(GPUSYNC_SCOPE_AGENT);
    return passed;
}

/* Returns whether the round is complete. Spare pollers repeat the last item. A group with fewer
 * members than items cannot hurry. */
GPUSYNC_PRIV_INLINE int gpusync_priv_grid_attempt(gpusync_grid_session *session,
                                                  gpusync_priv_grid_round *round, int hurried)
{
    const gpusync_group *group = &session->group;
    uint64_t ticket;
    if (gpusync_priv_vote_begin(group, &ticket))
        return 0;
    const uint32_t items = round->halves + session->plan.shards;
    const uint32_t wanted = hurried ? GPUSYNC_ARCH_POLLING_LANES(items) : items;
    const uint32_t lanes = gpusync_priv_min(group->size, wanted);
    int passed = 0;
    if (session->plan.member < wanted)
        passed = gpusync_priv_grid_poll(session, round, hurried);
    return gpusync_priv_verdict(group, ticket, hurried && lanes < items ? items : lanes, passed);
}

/* Ends a session whose group could not agree that a wait had succeeded. If the wait itself failed,
 * the barrier has that status already. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_give_up(gpusync_grid_session *session)
{
    const gpusync_status status = gpusync_priv_group_failure(&session->group);
    return gpusync_priv_grid_fail(session, status ? status : GPUSYNC_MISUSE,
                                  status ? GPUSYNC_PRIV_WHY_GROUP : GPUSYNC_PRIV_WHY_LEADER_LEFT);
}

/* @p mail, if any, receives the round's broadcast.
 * @p at_once says that the arrival was just made. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_wait(gpusync_grid_session *session,
                                                          uint32_t kind, int at_once,
                                                          uint64_t *mail)
{
    const gpusync_group *group = &session->group;
    gpusync_priv_grid_round round = {kind, mail ? 2U : 0U, at_once ? session->plan.delay : 0, 0, 0};
    if (GPUSYNC_PRIV_UNLIKELY(!gpusync_priv_grid_attempt(session, &round, 1))) {
        gpusync_priv_grid_stamp_arrival(session);
        if (!gpusync_priv_grid_attempt(session, &round, 0))
            return gpusync_priv_grid_give_up(session);
    }

    /* Pairs with the member release in gpusync_priv_grid_arrive(). */
    gpusync_arch_member_acquire(GPUSYNC_SCOPE_AGENT);
    session->plan.fresh = 0;
    if (mail)
        *mail = gpusync_priv_collect(group, 0, round.low, 0) |
                (uint64_t)gpusync_priv_collect(group, 1, round.high, group->size > 1) << 32;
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
    return gpusync_priv_grid_wait(session, GPUSYNC_PRIV_WAIT_GRID, 1, GPUSYNC_PRIV_NULL);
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
