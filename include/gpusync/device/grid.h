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

#include <gpusync/device/verdict.h>

GPUSYNC_PRIV_BEGIN

/* A counter is epoch | arrivals | status. */
#define GPUSYNC_PRIV_GRID_ARRIVAL ((uint64_t)4)

GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_grid_stamp(const gpusync_grid_session *session,
                                                     uint32_t what)
{
    return session->epoch * GPUSYNC_PRIV_EPOCH | session->size_class << 2 | what;
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_size_class(uint32_t count)
{
    return (uint32_t)(count > GPUSYNC_ARCH_GRID_SMALL) + (count > GPUSYNC_ARCH_GRID_MEDIUM);
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_shard_bits(const gpusync_grid_session *session)
{
    return 2 * session->size_class;
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_shards(const gpusync_grid_session *session)
{
    return 1U << gpusync_priv_grid_shard_bits(session);
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_replicas(const gpusync_grid_session *session)
{
    return gpusync_priv_min(gpusync_priv_grid_shards(session), 8);
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_own_shard(const gpusync_grid_session *session)
{
    return session->rank & (gpusync_priv_grid_shards(session) - 1);
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_own_replica(const gpusync_grid_session *session)
{
    return session->rank >> gpusync_priv_grid_shard_bits(session) &
           (gpusync_priv_grid_replicas(session) - 1);
}

GPUSYNC_PRIV_INLINE uint64_t *gpusync_priv_grid_counter(const gpusync_grid_session *session,
                                                        uint32_t replica, uint32_t shard)
{
    return &session->lines[(replica << gpusync_priv_grid_shard_bits(session)) + shard]
                .counter[session->size_class];
}

/* Ends the session with the barrier's lasting status, which becomes @p status if it has none.
 * The first status wins, so every member gets the same one with no further vote. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_fail(gpusync_grid_session *session,
                                                          gpusync_status status, uint32_t why)
{
    status = gpusync_priv_fail(session->group.control, session->lines, status, why, 0, 0);
    gpusync_group_fail(&session->group, status);
    /* Knowing that this is a failure lets the compiler take the checks out of the caller's loop. */
    GPUSYNC_PRIV_ASSUME(status != GPUSYNC_OK);
    session->arrived = 0;
    session->status = status;
    return status;
}

/* Describes a wait in which those who have arrived bear @p stamp. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_watch(const gpusync_grid_session *session,
                                                 gpusync_priv_wait *wait, uint32_t kind,
                                                 uint64_t stamp)
{
    gpusync_priv_group_watch(&session->group, wait, kind);
    wait->index = session->epoch;
    wait->lines = session->lines;
    wait->participants = session->count;
    wait->step = 1;
    wait->epoch = session->epoch;
    wait->stamp = (uint32_t)stamp;
    wait->fresh = session->fresh;
    wait->is_subset = session->is_subset;
}

/** Makes a view of @p size bytes at @p state that were zero before their first use, such as a
 * device global. Such a barrier has a deadline, but no abort and no report. */
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_view_init(gpusync_grid_view *view, void *state,
                                                         uint64_t size)
{
    const gpusync_grid_view empty = GPUSYNC_PRIV_ZERO;
    *view = empty;
    if (!state || (uint64_t)state % GPUSYNC_STATE_ALIGN != 0 || size < GPUSYNC_GRID_STATE_SIZE(1))
        return GPUSYNC_MISUSE;
    const uint64_t slots = (size - GPUSYNC_GRID_STATE_SIZE(0)) / sizeof(gpusync_priv_grid_slot);
    view->state = state;
    view->max_blocks =
        slots < GPUSYNC_PRIV_GRID_MAX_BLOCKS ? (uint32_t)slots : GPUSYNC_PRIV_GRID_MAX_BLOCKS;
    view->priv_layout = GPUSYNC_PRIV_LAYOUT;
    return GPUSYNC_OK;
}

/* A session that has touched nothing yet. Returns its status. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_bind(gpusync_grid_session *session,
                                                          const gpusync_grid_view *view,
                                                          const gpusync_group *group)
{
    const gpusync_grid_session empty = GPUSYNC_PRIV_ZERO;
    const gpusync_group members = *group;
    *session = empty;
    session->group = members;
    if (view->control)
        session->group.control = view->control;
    session->lines = (gpusync_priv_grid_line *)view->state;
    if (!gpusync_priv_layout_matches(view->priv_layout, view->control))
        session->status = GPUSYNC_MISUSE;
    return session->status;
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_open(gpusync_grid_session *session,
                                                          const gpusync_grid_view *view,
                                                          const gpusync_group *members,
                                                          uint32_t count, uint32_t rank)
{
    const gpusync_group *group = &session->group;
    if (gpusync_priv_grid_bind(session, view, members))
        return session->status;
    session->rank = rank;
    session->count = count;
    session->size_class = gpusync_priv_grid_size_class(count);
    session->fresh = 1;
    if (count > view->max_blocks || rank >= count) {
        if (count > view->max_blocks)
            gpusync_priv_fail(group->control, session->lines, GPUSYNC_MISUSE,
                              GPUSYNC_PRIV_WHY_BLOCKS, count, view->max_blocks);
        else
            gpusync_priv_fail(group->control, session->lines, GPUSYNC_MISUSE,
                              GPUSYNC_PRIV_WHY_INDEX, rank, count);
        return gpusync_priv_grid_fail(session, GPUSYNC_MISUSE, GPUSYNC_PRIV_WHY_NONE);
    }

    const uint32_t shard = gpusync_priv_grid_own_shard(session);
    const uint32_t others = (count - 1 - shard) >> gpusync_priv_grid_shard_bits(session);
    session->arrival = rank == shard ? GPUSYNC_PRIV_EPOCH - others * GPUSYNC_PRIV_GRID_ARRIVAL
                                     : GPUSYNC_PRIV_GRID_ARRIVAL;
    if (group->rank < gpusync_priv_grid_replicas(session))
        session->first_counter = gpusync_priv_grid_counter(session, group->rank, shard);

    uint64_t ticket;
    const gpusync_status status = gpusync_priv_vote_begin(group, &ticket);
    if (status)
        return gpusync_priv_grid_fail(session, status, GPUSYNC_PRIV_WHY_GROUP);
    /* This counter cannot pass into another epoch until this group arrives. */
    const uint64_t *counter =
        gpusync_priv_grid_counter(session, gpusync_priv_grid_own_replica(session), shard);
    session->epoch =
        (uint32_t)(gpusync_arch_load(counter, GPUSYNC_SCOPE_AGENT) / GPUSYNC_PRIV_EPOCH);
    const int healthy =
        group->rank == 0 && gpusync_arch_load(&session->lines->status, GPUSYNC_SCOPE_AGENT) == 0;
    if (healthy)
        gpusync_arch_store(&gpusync_priv_grid_slots(session->lines)[rank].stamp,
                           gpusync_priv_grid_stamp(session, GPUSYNC_PRIV_STAMP_OPENED),
                           GPUSYNC_SCOPE_AGENT);
    if (!gpusync_priv_verdict(group, ticket, 1, healthy))
        return gpusync_priv_grid_fail(session, GPUSYNC_MISUSE, GPUSYNC_PRIV_WHY_LEADER_LEFT);
    return GPUSYNC_OK;
}

/**
 * Opens a session over the whole grid. A barrier that has failed gives its status here, and every
 * later call on the session returns the same.
 *
 * Callers:  every thread of one @p group in each block.
 * Progress: it does not wait for other blocks.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_open(gpusync_grid_session *session,
                                                    const gpusync_grid_view *view,
                                                    const gpusync_group *group)
{
    return gpusync_priv_grid_open(session, view, group, gpusync_block_count(),
                                  gpusync_block_rank());
}

/** As gpusync_grid_open(), over @p count groups, each with its own @p rank below @p count. */
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_open_subset(gpusync_grid_session *session,
                                                           const gpusync_grid_view *view,
                                                           const gpusync_group *group,
                                                           uint32_t count, uint32_t rank)
{
    const gpusync_status status = gpusync_priv_grid_open(session, view, group, count, rank);
    session->is_subset = 1;
    return status;
}

/** This group's rank among the participants. */
GPUSYNC_DEVICE_API uint32_t gpusync_grid_rank(const gpusync_grid_session *session)
{
    return session->rank;
}

/** The number of participating groups. */
GPUSYNC_DEVICE_API uint32_t gpusync_grid_size(const gpusync_grid_session *session)
{
    return session->count;
}

/** Sets the deadline of the session's later waits. GPUSYNC_TIMEOUT_DEFAULT restores the object's.
 */
GPUSYNC_DEVICE_API void gpusync_grid_override_timeout(gpusync_grid_session *session,
                                                      uint64_t timeout_ns)
{
    session->group.timeout_ns = timeout_ns;
}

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
    session->epoch++;
    if (session->first_counter) {
        /* Pairs with the acquire in gpusync_priv_grid_poll(). Without it the arrival could
         * overtake the group's writes. */
        gpusync_arch_fence_release(GPUSYNC_SCOPE_AGENT);
        gpusync_arch_add(session->first_counter, session->arrival, GPUSYNC_SCOPE_AGENT);
        GPUSYNC_PRIV_NO_UNROLL
        for (uint32_t replica = group->rank + group->size;
             replica < gpusync_priv_grid_replicas(session); replica += group->size)
            gpusync_arch_add(
                gpusync_priv_grid_counter(session, replica, gpusync_priv_grid_own_shard(session)),
                session->arrival, GPUSYNC_SCOPE_AGENT);
        if (group->rank == 0)
            gpusync_arch_store(&gpusync_priv_grid_slots(session->lines)[session->rank].stamp,
                               gpusync_priv_grid_stamp(session, GPUSYNC_PRIV_STAMP_ARRIVED),
                               GPUSYNC_SCOPE_AGENT);
    }
    return GPUSYNC_OK;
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
    if (!gpusync_priv_grid_expect(session, 0) && !gpusync_priv_grid_arrive(session))
        session->arrived = 1;
    return session->status;
}

/* Half of a broadcast value, under the epoch of its round. Rounds alternate between two lines,
 * since a fast root may write again while a slow block is still reading. */
GPUSYNC_PRIV_INLINE uint64_t *gpusync_priv_grid_mail(const gpusync_grid_session *session,
                                                     uint32_t half)
{
    return &session->lines[GPUSYNC_PRIV_GRID_LINES - 1 - session->epoch % 2]
                .mail[session->size_class][half];
}

/* One poller's share of a wait. The first @p halves items are mail, and the rest are shards.
 *
 * A fast participant's next arrival can stand in for a slow arrival that has not reached this
 * replica yet. That is sound: it had acquired the whole round before it released again. */
GPUSYNC_PRIV_INLINE int gpusync_priv_grid_poll(const gpusync_grid_session *session, uint32_t kind,
                                               uint32_t halves, uint32_t *low, uint32_t *high)
{
    const gpusync_group *group = &session->group;
    const uint32_t items = halves + gpusync_priv_grid_shards(session);
    uint32_t item = group->rank;
    GPUSYNC_PRIV_NO_UNROLL
    do {
        const uint64_t *word =
            item < halves ? gpusync_priv_grid_mail(session, item)
                          : gpusync_priv_grid_counter(
                                session, gpusync_priv_grid_own_replica(session), item - halves);
        gpusync_priv_wait wait = gpusync_priv_wait_for(
            word, GPUSYNC_REACHED, session->epoch * GPUSYNC_PRIV_EPOCH, GPUSYNC_SCOPE_AGENT);
        wait.fail_mask = item < halves ? 0 : GPUSYNC_PRIV_FAILED;
        gpusync_priv_grid_watch(session, &wait, kind,
                                gpusync_priv_grid_stamp(session, GPUSYNC_PRIV_STAMP_ARRIVED));
        if (gpusync_priv_wait_run(&wait))
            return 0;
        if (item < halves) {
            *low = item == 0 ? (uint32_t)wait.seen : *low;
            *high = (uint32_t)wait.seen;
            gpusync_priv_post(group, item, *high);
        }
        item += group->size;
    } while (item < items);
    /* Pairs with the release in gpusync_priv_grid_arrive(). The polls are relaxed, so without this
     * the block could read the last round's data from its own cache. */
    gpusync_arch_poll_done(GPUSYNC_SCOPE_AGENT);
    return 1;
}

/* @p mail, if any, receives the round's broadcast. @p at_once says that the arrival was just made.
 */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_wait(gpusync_grid_session *session,
                                                          uint32_t kind, int at_once,
                                                          uint64_t *mail)
{
    const gpusync_group *group = &session->group;
    uint64_t ticket;
    const gpusync_status status = gpusync_priv_vote_begin(group, &ticket);
    if (status)
        return gpusync_priv_grid_fail(session, status, GPUSYNC_PRIV_WHY_GROUP);

    const uint32_t halves = mail ? 2 : 0;
    const uint32_t pollers =
        gpusync_priv_pollers(group, halves + gpusync_priv_grid_shards(session));
    uint32_t low = 0;
    uint32_t high = 0;
    int passed = 0;
    if (group->rank < pollers) {
        /* A poll that comes too early slows the arrivals on its line, and must be repeated. */
        if (at_once)
            gpusync_arch_delay(GPUSYNC_ARCH_GRID_DELAY(session->count));
        passed = gpusync_priv_grid_poll(session, kind, halves, &low, &high);
    }
    if (GPUSYNC_PRIV_UNLIKELY(!gpusync_priv_verdict(group, ticket, pollers, passed)))
        return gpusync_priv_grid_fail(session, GPUSYNC_MISUSE, GPUSYNC_PRIV_WHY_LEADER_LEFT);
    /* Pairs with the member release in gpusync_priv_grid_arrive(). */
    gpusync_arch_member_acquire(GPUSYNC_SCOPE_AGENT);
    session->fresh = 0;
    if (mail)
        *mail = gpusync_priv_collect(group, 0, low, 0) |
                (uint64_t)gpusync_priv_collect(group, 1, high, group->size > 1) << 32;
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
 * A whole-grid gpusync_grid_sync() with no session and no scratch, for languages that have no
 * local storage. @p state has GPUSYNC_GRID_STATE_SIZE() bytes for at least this grid.
 *
 * Callers: every thread of every block.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_sync_once(void *state, uint64_t timeout_ns)
{
    gpusync_grid_view view;
    gpusync_group block;
    gpusync_grid_session session;
    if (gpusync_grid_view_init(&view, state, GPUSYNC_GRID_STATE_SIZE(gpusync_block_count())))
        return GPUSYNC_MISUSE;
    gpusync_priv_group_bare_block(
        &block,
        &gpusync_priv_grid_slots((gpusync_priv_grid_line *)state)[gpusync_block_rank()].vote);
    block.timeout_ns = timeout_ns;
    gpusync_grid_open(&session, &view, &block);
    return gpusync_grid_sync(&session);
}

GPUSYNC_PRIV_END

#endif
