/* The words that a grid barrier's round waits for, and the leader's slow wait for them.
 *
 * Counters do not say who is missing, but the participants' stamps do. The census reads them. */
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

GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_counted_as(uint32_t kind)
{
    return kind == GPUSYNC_PRIV_WAIT_GRID_SUM ? GPUSYNC_PRIV_GRID_SUM : GPUSYNC_PRIV_GRID_ROUND;
}

/* Whether a slot's participant has arrived at round @p count. Each size class has its own. */
GPUSYNC_PRIV_INLINE int gpusync_priv_grid_has_arrived(const gpusync_grid_session *session,
                                                      const gpusync_priv_grid_slot *slot,
                                                      uint32_t kind, uint32_t count)
{
    const uint32_t marks = gpusync_priv_device_load_u32(&slot->stamp.marks);
    if (kind == GPUSYNC_PRIV_WAIT_GRID_SUM)
        return marks / GPUSYNC_PRIV_MARK_SUM == count;
    return (marks & (GPUSYNC_PRIV_MARK_CLASS | GPUSYNC_PRIV_MARK_OF_1_0)) ==
               gpusync_priv_grid_class_mark(session) &&
           ((marks & gpusync_priv_split_mark(count)) ||
            gpusync_priv_device_load_u32(&slot->stamp.epoch) == count);
}

/* Says who is missing. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_census(gpusync_priv_wait *wait,
                                                  const gpusync_grid_session *session,
                                                  uint32_t kind)
{
    gpusync_priv_host_store(&wait->note->mark, (uint64_t)session->lines);
    gpusync_priv_host_store_u32(&wait->note->is_subset, session->is_subset);
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t rank = 0; rank < GPUSYNC_PRIV_PLAN(session, count); rank++) {
        const gpusync_priv_grid_slot *slot =
            gpusync_priv_grid_slot_of(session, gpusync_arch_opaque(rank));
        uint32_t where = GPUSYNC_PRIV_ABSENT;
        if (gpusync_priv_grid_has_arrived(session, slot, kind, wait->epoch))
            where = GPUSYNC_PRIV_ARRIVED;
        else if (wait->is_first_round &&
                 !(gpusync_priv_device_load_u32(&slot->stamp.marks) & GPUSYNC_PRIV_MARK_OPENED))
            where = GPUSYNC_PRIV_UNSTARTED;
        gpusync_priv_census_add(wait, rank, where);
    }
    gpusync_priv_census_end(wait, GPUSYNC_PRIV_PLAN(session, count));
}

/* The barrier's failure, or else its partner's failure or abort, or 0. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_alarm(const gpusync_priv_wait *wait,
                                                     const gpusync_grid_session *session)
{
    const gpusync_priv_partner *partner = &session->partner;
    uint32_t alarm =
        (uint32_t)gpusync_priv_device_load(&gpusync_priv_grid_opaque_lines(session)->status);
    if (alarm || !partner->count)
        return alarm;
    GPUSYNC_PRIV_NO_UNROLL
    for (int32_t nth = 0; !alarm && nth < (int32_t)partner->count; nth++)
        alarm = (uint32_t)gpusync_priv_host_load(partner->words + (int64_t)nth * partner->step) &
                GPUSYNC_PRIV_FAILED;
    gpusync_priv_mirror *mirror = gpusync_priv_mirror_of_handle(partner->handle);
    if (alarm || !mirror)
        return alarm;
    const int deadline_applies = 0;
    gpusync_priv_wait_refresh(wait, mirror, deadline_applies);
    return gpusync_priv_device_load_u32(&mirror->alarm);
}

/* Checks a slow wait for @p goal. A barrier is poisoned before the census: blocks that open it
 * later see that, and mark nothing. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_check(gpusync_priv_wait *wait,
                                                 const gpusync_grid_session *session,
                                                 const gpusync_priv_goal *goal, uint32_t kind)
{
    wait->expected = goal->target;
    wait->seen = goal->seen;
    gpusync_priv_wait_check(wait, &session->group, GPUSYNC_SCOPE_AGENT, GPUSYNC_TIMEOUT_DEFAULT,
                            gpusync_priv_grid_alarm(wait, session));
    /* The waiters of one round share a note. */
    const uint32_t barrier =
        gpusync_arch_opaque((uint32_t)(uint64_t)session->lines) / GPUSYNC_STATE_ALIGN;
    const uint32_t key = (barrier + gpusync_arch_opaque(wait->epoch) * 0x10001U) * 0x9E3779B1U | 1;
    const int has_note = gpusync_priv_note_open(wait, key);
    const gpusync_status status = gpusync_priv_wait_status(wait);
    const uint32_t earlier = status ? gpusync_priv_grid_poison(session, status) : 0;
    if (earlier)
        gpusync_priv_wait_end(wait, earlier);
    if (!has_note)
        return;
    gpusync_priv_note_describe(wait->note, kind, goal->compare, wait->epoch);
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

/* The leader's slow wait, unless the group is out of step. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_await(const gpusync_grid_session *session,
                                                           uint32_t kind, gpusync_priv_goal goal,
                                                           uint32_t halves)
{
    const uint32_t counted_as = gpusync_priv_grid_counted_as(kind);
    if (counted_as == GPUSYNC_PRIV_GRID_ROUND && gpusync_priv_grid_is_out_of_step(session))
        return GPUSYNC_MISUSE;
    gpusync_priv_grid_stamp(session, counted_as);
    gpusync_priv_wait own;
    gpusync_priv_wait *wait = gpusync_priv_wait_lead(&session->group, &own);
    wait->epoch = gpusync_priv_grid_wrapped(session->epoch, counted_as);
    wait->is_first_round = (uint32_t)gpusync_priv_grid_is_first_round(session, counted_as);
    GPUSYNC_PRIV_AWAIT(wait, gpusync_priv_grid_poll(wait, session, &goal, halves),
                       goal.seen & goal.fail_mask,
                       gpusync_priv_grid_check(wait, session, &goal, kind));
}

GPUSYNC_PRIV_END

#endif
