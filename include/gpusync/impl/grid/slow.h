/* The words that a grid barrier's round waits for, and the leader's slow wait for them.
 *
 * Counters do not say who is missing, so each participant stamps its slot: when it opens, when it
 * arrives without waiting, and when its wait turns slow. A healthy sync thus stamps nothing, and in
 * a hung one everyone who has arrived soon has. The census reads the stamps. */
#ifndef GPUSYNC_IMPL_GRID_SLOW_H
#define GPUSYNC_IMPL_GRID_SLOW_H

#include <gpusync/device/grid_session.h>

GPUSYNC_PRIV_BEGIN

/* How far one half of a round's mail is from a replica's first counter. Rounds alternate between
 * two pairs of words, since a fast root may write again while a slow block is still reading. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_mail(uint32_t epoch, uint32_t half)
{
    return (GPUSYNC_PRIV_GRID_POLLED + (epoch % 2 * 2 + half) * GPUSYNC_PRIV_GRID_CLASSES) *
           (uint32_t)sizeof(uint64_t);
}

/* One of the words that a round waits for: the @p halves of its mail, and then the shards. */
GPUSYNC_PRIV_INLINE gpusync_priv_goal gpusync_priv_grid_item(const gpusync_grid_session *session,
                                                             uint32_t epoch, uint32_t halves,
                                                             uint32_t item)
{
    const int is_mail = item < halves;
    const uint32_t offset =
        is_mail ? gpusync_priv_grid_mail(epoch, item) : (item - halves) * GPUSYNC_PRIV_GRID_LINE;
    return gpusync_priv_goal_of(
        gpusync_priv_grid_word(session, GPUSYNC_PRIV_PLAN(session, row) + offset), GPUSYNC_REACHED,
        epoch * GPUSYNC_PRIV_EPOCH, GPUSYNC_SCOPE_AGENT,
        is_mail ? GPUSYNC_PRIV_NO_STATUS : GPUSYNC_PRIV_FAILED);
}

/* What reports call the round. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_round_number(const gpusync_priv_wait *wait,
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
        const uint64_t stamp = gpusync_priv_device_load(
            gpusync_priv_grid_stamp_of(session, gpusync_arch_opaque(rank)));
        const uint32_t behind = wait->epoch - (uint32_t)(stamp / GPUSYNC_PRIV_EPOCH);
        const uint32_t opened = gpusync_priv_grid_stamp_low(session, GPUSYNC_PRIV_STAMP_OPENED);
        const uint32_t arrived =
            is_sum ? session->sum_round << GPUSYNC_PRIV_STAMP_BITS | GPUSYNC_PRIV_STAMP_SUM
                   : opened - GPUSYNC_PRIV_STAMP_OPENED + GPUSYNC_PRIV_STAMP_ARRIVED;
        /* Arriving at a sum does not advance the epoch. */
        const int started =
            !wait->is_first_round || (behind == !is_sum && (uint32_t)stamp == opened);
        gpusync_priv_census_add(wait, rank,
                                behind == 0 && (uint32_t)stamp == arrived ? GPUSYNC_PRIV_ARRIVED
                                : started                                 ? GPUSYNC_PRIV_ABSENT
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
    const uint32_t round = gpusync_arch_opaque(gpusync_priv_grid_round_number(wait, session, kind));
    const uint32_t key = (barrier + round * 0x10001U) * 0x9E3779B1U | 1;
    if (!gpusync_priv_note_open(wait, key))
        return;
    gpusync_priv_note_describe(wait->note, kind, goal->compare,
                               gpusync_priv_grid_round_number(wait, session, kind));
    gpusync_priv_grid_census(wait, session, kind);
    gpusync_priv_note_close(wait);
}

/* In place of a round's @p halves of mail: the wait is not for a round's items, but for the one
 * word of its goal. */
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
    wait->is_first_round = session->is_first_round;
    GPUSYNC_PRIV_AWAIT(wait, gpusync_priv_grid_poll(wait, session, &goal, halves),
                       goal.seen & goal.fail_mask,
                       gpusync_priv_grid_check(wait, session, &goal, kind));
}

GPUSYNC_PRIV_END

#endif
