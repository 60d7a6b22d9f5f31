/* The words that a grid barrier's round waits for, and the leader's slow wait for them.
 *
 * Counters do not say who is missing, but the participants' stamps do. The census reads them. */
#ifndef GPUSYNC_IMPL_GRID_SLOW_H
#define GPUSYNC_IMPL_GRID_SLOW_H

#include <gpusync/device/grid_session.h>
#include <gpusync/impl/grid/board.h>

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

/* What a slow wait is for. */
enum {
    GPUSYNC_PRIV_FOR_COUNTERS,
    GPUSYNC_PRIV_FOR_MAIL,  /* and the counters */
    GPUSYNC_PRIV_FOR_BOARD, /* the counters, and then its letter if it has one */
    GPUSYNC_PRIV_FOR_RING   /* only its letter, whose tag takes the place of an epoch */
};

/* Whether a slot's participant has arrived at round @p count. Each size class has its own. */
GPUSYNC_PRIV_INLINE int gpusync_priv_grid_has_arrived(const gpusync_grid_session *session,
                                                      const gpusync_priv_grid_slot *slot,
                                                      uint32_t count)
{
    const uint32_t marks = gpusync_priv_device_load_u32(&slot->stamp.marks);
    return (marks & (GPUSYNC_PRIV_MARK_CLASS | GPUSYNC_PRIV_MARK_OF_1_0)) ==
               gpusync_priv_grid_class_mark(session) &&
           ((marks & gpusync_priv_split_mark(count)) ||
            gpusync_priv_device_load_u32(&slot->stamp.epoch) == count);
}

/* Whether participant @p rank has done its part in what the wait is for. */
GPUSYNC_PRIV_INLINE int gpusync_priv_grid_is_there(const gpusync_priv_wait *wait,
                                                   const gpusync_grid_session *session,
                                                   uint32_t need, uint32_t rank)
{
    const gpusync_priv_grid_slot *slot = gpusync_priv_grid_slot_of(session, rank);
    if (need == GPUSYNC_PRIV_FOR_BOARD && wait->letter.word)
        return rank != wait->letter.sender;
    if (need == GPUSYNC_PRIV_FOR_RING)
        return (int32_t)((uint32_t)gpusync_priv_device_load(&slot->own.broadcasts) - wait->epoch) >=
               0;
    return gpusync_priv_grid_has_arrived(session, slot, wait->epoch);
}

/* Says who is missing, unless that is nobody and the note @p had_one census already. The last has
 * then only just come, and its name is to stay as history. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_census(gpusync_priv_wait *wait,
                                                  const gpusync_grid_session *session,
                                                  uint32_t need, int had_one)
{
    gpusync_priv_host_store(&wait->note->mark, (uint64_t)session->lines);
    gpusync_priv_host_store_u32(&wait->note->is_subset, session->is_subset);
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t rank = 0; rank < GPUSYNC_PRIV_PLAN(session, count); rank++) {
        const gpusync_priv_grid_slot *slot =
            gpusync_priv_grid_slot_of(session, gpusync_arch_opaque(rank));
        uint32_t where = GPUSYNC_PRIV_ABSENT;
        if (gpusync_priv_grid_is_there(wait, session, need, gpusync_arch_opaque(rank)))
            where = GPUSYNC_PRIV_ARRIVED;
        else if (wait->is_first_round &&
                 !(gpusync_priv_device_load_u32(&slot->stamp.marks) & GPUSYNC_PRIV_MARK_OPENED))
            where = GPUSYNC_PRIV_UNSTARTED;
        gpusync_priv_census_add(wait, rank, where);
    }
    if (wait->missing || wait->is_fault || !had_one || need == GPUSYNC_PRIV_FOR_MAIL ||
        need == GPUSYNC_PRIV_FOR_RING)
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
                                                 const gpusync_priv_goal *goal, uint32_t kind,
                                                 uint32_t need)
{
    wait->expected = goal->target;
    wait->seen = goal->seen;
    gpusync_priv_wait_check(wait, &session->group, GPUSYNC_SCOPE_AGENT, GPUSYNC_TIMEOUT_DEFAULT,
                            gpusync_priv_grid_alarm(wait, session));
    /* The waiters of one round share a note. */
    const uint32_t barrier =
        gpusync_arch_opaque((uint32_t)(uint64_t)session->lines) / GPUSYNC_STATE_ALIGN;
    const uint32_t key = (barrier + gpusync_arch_opaque(wait->epoch) * 0x10001U) * 0x9E3779B1U | 1;
    const int had_note = wait->place >= GPUSYNC_PRIV_FIRST_NOTE;
    const int has_note = gpusync_priv_note_open(wait, key);
    const gpusync_status status = gpusync_priv_wait_status(wait);
    const uint32_t earlier = status ? gpusync_priv_grid_poison(session, status) : 0;
    if (earlier)
        gpusync_priv_wait_end(wait, earlier);
    if (!has_note)
        return;
    gpusync_priv_note_describe(wait->note, kind, goal->compare, wait->epoch);
    gpusync_priv_grid_census(wait, session, need, had_note);
    gpusync_priv_note_close(wait);
}

/* Polls what the wait has a @p need of, in turn. */
GPUSYNC_PRIV_INLINE int gpusync_priv_grid_poll(gpusync_priv_wait *wait,
                                               const gpusync_grid_session *session,
                                               gpusync_priv_goal *goal, uint32_t need)
{
    if (need == GPUSYNC_PRIV_FOR_RING) {
        *goal = gpusync_priv_tag_goal(wait->letter.word, wait->letter.tag);
        return gpusync_priv_poll(goal, GPUSYNC_ARCH_SLOW_POLLS);
    }
    const uint32_t halves = need == GPUSYNC_PRIV_FOR_MAIL ? 2 : 0;
    GPUSYNC_PRIV_NO_UNROLL
    for (;; wait->item++) {
        *goal = gpusync_priv_grid_item(session, wait->epoch, halves, wait->item);
        if (!gpusync_priv_poll(goal, GPUSYNC_ARCH_SLOW_POLLS))
            return 0;
        if (wait->item + 1 == halves + GPUSYNC_PRIV_PLAN(session, shards))
            break;
    }
    return need != GPUSYNC_PRIV_FOR_BOARD || !wait->letter.word ||
           gpusync_priv_device_load(wait->letter.word) >> 32 == wait->letter.tag;
}

/* The leader's slow wait, unless the group is out of step. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_await(const gpusync_grid_session *session,
                                                           uint32_t kind, uint32_t need,
                                                           const gpusync_priv_letter *letter)
{
    const int is_round = need != GPUSYNC_PRIV_FOR_RING;
    if (is_round && gpusync_priv_grid_is_out_of_step(session))
        return GPUSYNC_MISUSE;
    gpusync_priv_goal goal;
    gpusync_priv_wait own;
    gpusync_priv_wait *wait = gpusync_priv_wait_lead(&session->group, &own);
    if (letter)
        wait->letter = *letter;
    wait->epoch = session->epoch;
    wait->is_first_round = is_round && gpusync_priv_grid_is_first_round(session);
    if (is_round)
        gpusync_priv_grid_stamp(session);
    if (is_round && gpusync_priv_board_sweep_is_due(session))
        gpusync_priv_board_sweep(session);
    GPUSYNC_PRIV_AWAIT(wait, gpusync_priv_grid_poll(wait, session, &goal, need),
                       goal.seen & goal.fail_mask,
                       gpusync_priv_grid_check(wait, session, &goal, kind, need));
}

GPUSYNC_PRIV_END

#endif
