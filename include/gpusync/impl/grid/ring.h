/* A notifier's relaxed broadcast at agent scope, in which participants mostly wait only for the
 * root.
 *
 * Each participant counts these broadcasts in its slot. The root of the nth writes the value into
 * the nth place of a ring, in two words that are tagged as a board's are. At the start of
 * each lap all meet at the barrier. So no place is written while it is still needed, and none is
 * ever more than a lap old.
 *
 * The state says how many listeners have kept count together. If a launch has another number, they
 * first take participant 0's count, between two rounds of the barrier. */
#ifndef GPUSYNC_IMPL_GRID_RING_H
#define GPUSYNC_IMPL_GRID_RING_H

#include <gpusync/impl/grid/mail.h>

GPUSYNC_PRIV_BEGIN

#define GPUSYNC_PRIV_RING_PLACES (GPUSYNC_PRIV_GRID_LINES / 2)

/* Broadcast @p nth's two words, and one for the checks. Odd lines have no mail of their own. */
GPUSYNC_PRIV_INLINE uint64_t *gpusync_priv_ring_place(const gpusync_grid_session *session,
                                                      uint32_t nth)
{
    return (uint64_t *)(void *)session->lines[nth % GPUSYNC_PRIV_RING_PLACES * 2 + 1].mail;
}

/* A few bits tell laps apart. The rest name the launch, so that a block that once left early, and
 * is a call behind, waits in vain instead of taking an old value. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_ring_tag(uint32_t nth)
{
    const uint32_t counts = 4 * GPUSYNC_PRIV_RING_PLACES;
    return (uint32_t)gpusync_arch_launch() * counts + nth % counts;
}

GPUSYNC_PRIV_INLINE gpusync_priv_grid_slot *
gpusync_priv_ring_slot(const gpusync_grid_session *session)
{
    return (gpusync_priv_grid_slot *)(void *)gpusync_priv_grid_word(session, session->plan.slot);
}

/* Only the participant's own block writes its count during a launch, so its cache may answer. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_ring_count(const gpusync_grid_session *session)
{
    return (uint32_t)gpusync_arch_load(&gpusync_priv_ring_slot(session)->own.broadcasts,
                                       GPUSYNC_SCOPE_BLOCK);
}

GPUSYNC_PRIV_INLINE void gpusync_priv_ring_set_count(const gpusync_grid_session *session,
                                                     uint32_t count)
{
    gpusync_arch_store(&gpusync_priv_ring_slot(session)->own.broadcasts, count,
                       GPUSYNC_SCOPE_BLOCK);
}

/* Meets the others before a broadcast: once at the start of a lap, and twice if it @p recounts. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_ring_meet(gpusync_grid_session *session,
                                                          int recounts)
{
    /* The fences put each change between those who read before it and those who read after. */
    GPUSYNC_PRIV_NO_UNROLL
    for (; !gpusync_priv_notifier_sync_agent(session) && recounts; recounts = 0) {
        if (session->group.rank != 0)
            continue;
        if (GPUSYNC_PRIV_PLAN(session, rank) == 0)
            gpusync_arch_store(&gpusync_priv_grid_opaque_lines(session)[1].listeners,
                               GPUSYNC_PRIV_PLAN(session, count), GPUSYNC_SCOPE_AGENT);
        else
            gpusync_priv_ring_set_count(
                session, (uint32_t)gpusync_priv_device_load(
                             &gpusync_priv_grid_slot_of(session, 0)->own.broadcasts));
    }
    return session->status;
}

GPUSYNC_PRIV_INLINE void gpusync_priv_ring_send(const gpusync_grid_session *session, uint32_t nth,
                                                uint64_t value)
{
    uint64_t *place = gpusync_priv_ring_place(session, nth);
    if (GPUSYNC_PRIV_CHECKS &&
        !gpusync_priv_claim_round(place + 2, gpusync_priv_device_load(place + 2), nth,
                                  gpusync_priv_hash(value) >> 1, GPUSYNC_SCOPE_AGENT))
        gpusync_priv_grid_condemn(session, GPUSYNC_MISUSE, GPUSYNC_PRIV_WHY_TWO_ROOTS, 0, 0);
    else
        gpusync_arch_store_pair(place, gpusync_priv_tagged(gpusync_priv_ring_tag(nth), value),
                                gpusync_priv_tagged(gpusync_priv_ring_tag(nth), value >> 32),
                                GPUSYNC_SCOPE_AGENT);
}

/* The leader's slow wait for both halves of broadcast @p nth, after a verdict against. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_ring_await(gpusync_grid_session *session,
                                                           uint32_t nth)
{
    gpusync_status result = GPUSYNC_OK;
    session->epoch = nth;
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t half = 0; half < 2 && !result; half++) {
        const gpusync_priv_letter letter = {gpusync_priv_ring_place(session, session->epoch) + half,
                                            gpusync_priv_ring_tag(session->epoch), 0};
        result = gpusync_priv_grid_lead(session, GPUSYNC_ORDER_RELAXED, GPUSYNC_PRIV_WAIT_BROADCAST,
                                        GPUSYNC_PRIV_FOR_RING, &letter);
    }
    /* A value that has come does not outweigh a failure. */
    return result ? result
                  : gpusync_priv_follow(&session->group,
                                        (gpusync_status)gpusync_priv_device_load(
                                            &gpusync_priv_grid_opaque_lines(session)->status));
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_ring_broadcast(gpusync_grid_session *session,
                                                               uint64_t *value, int is_root)
{
    const gpusync_group *group = &session->group;
    uint32_t nth = gpusync_priv_ring_count(session) + 1;
    const int recounts = (uint32_t)gpusync_arch_load(&session->lines[1].listeners,
                                                     GPUSYNC_SCOPE_BLOCK) != session->plan.count;
    if (GPUSYNC_PRIV_UNLIKELY(recounts | (nth % GPUSYNC_PRIV_RING_PLACES == 0))) {
        if (gpusync_priv_ring_meet(session, recounts))
            return session->status;
        nth = gpusync_priv_ring_count(session) + 1;
    }
    if (is_root)
        gpusync_priv_ring_send(session, nth, *value);

    /* Every member has now read the count, and collected the last value. The root's own is on its
     * way meanwhile. */
    gpusync_status result = gpusync_priv_group_sync(group);
    if (result)
        return gpusync_priv_grid_give_up(session, result, GPUSYNC_PRIV_WHY_GROUP);
    const uint32_t pollers = gpusync_priv_min(group->size, GPUSYNC_ARCH_POLLING_LANES(2));
    const uint32_t tally = gpusync_priv_vote_begin(group);
    gpusync_priv_goal goal = gpusync_priv_tag_goal(
        gpusync_priv_ring_place(session, nth) + group->rank % 2, gpusync_priv_ring_tag(nth));
    int passed = 0;
    if (group->rank < GPUSYNC_ARCH_POLLING_LANES(2)) {
        const uint64_t failed = gpusync_priv_device_load(&session->lines->status);
        if (group->rank == 0)
            gpusync_priv_ring_set_count(session, nth);
        passed = gpusync_priv_poll(&goal, GPUSYNC_ARCH_FAST_POLLS) & !(uint32_t)failed &
                 (group->size >= 2);
        if (group->rank < 2)
            gpusync_priv_post(group, group->rank, (uint32_t)goal.seen);
    }
    result = gpusync_priv_verdict(group, tally, pollers, passed, GPUSYNC_PRIV_WATCHED);
    if (GPUSYNC_PRIV_LIKELY(!result)) {
        *value = gpusync_priv_collect(group, 0, (uint32_t)goal.seen, 0) |
                 (uint64_t)gpusync_priv_collect(group, 1, (uint32_t)goal.seen, 1) << 32;
        return GPUSYNC_OK;
    }
    if (result == GPUSYNC_PRIV_NAY)
        result = gpusync_priv_ring_await(session, nth);
    if (result)
        return gpusync_priv_grid_give_up(session, result, GPUSYNC_PRIV_WHY_NONE);
    const uint64_t *place = gpusync_priv_ring_place(session, session->epoch);
    *value = (uint32_t)gpusync_priv_device_load(place) | gpusync_priv_device_load(place + 1) << 32;
    return GPUSYNC_OK;
}

GPUSYNC_PRIV_END

#endif
