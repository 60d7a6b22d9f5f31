/* How a slow wait tells the host about itself.
 *
 * A wait takes a note in the trace, fills it with raw words, and gives it back when it ends.
 * Kernels cannot claim host memory, so each note has an owner word on the device, which holds its
 * writer's ticket. The version is odd during a write, so that the host can tell a torn note and
 * read again.
 *
 * A wait that finds no note free is unlisted: it is counted on its object, and keeps trying. So
 * however many wait, traffic to the host is bounded and the watchdog knows the longest. */
#ifndef GPUSYNC_IMPL_WAIT_NOTE_H
#define GPUSYNC_IMPL_WAIT_NOTE_H

#include <gpusync/impl/wait/fault.h>

GPUSYNC_PRIV_BEGIN

#define GPUSYNC_PRIV_CHECK_TICKS (500000U / GPUSYNC_ARCH_NS_PER_TICK)
/* A wait tries so many notes, so far apart, before it counts as unlisted. */
#define GPUSYNC_PRIV_PROBES 4U
#define GPUSYNC_PRIV_PROBE_STEP 277U
/* As a key: the wait shares its note with no other. */
#define GPUSYNC_PRIV_UNSHARED 0U

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_wait_status(const gpusync_priv_wait *wait)
{
    return (gpusync_status)(wait->state >> 4);
}

GPUSYNC_PRIV_INLINE void gpusync_priv_wait_end(gpusync_priv_wait *wait, uint32_t status)
{
    wait->state =
        status ? status << 4 | GPUSYNC_PRIV_RECORD_FAILED : (uint32_t)GPUSYNC_PRIV_RECORD_DONE;
}

/* Holds for one caller in each check period. Another's clock may be a little ahead. */
GPUSYNC_PRIV_INLINE int gpusync_priv_takes_turn(uint32_t *taken_at, uint32_t now)
{
    const uint32_t last = gpusync_priv_device_load_u32(taken_at);
    return now - last + GPUSYNC_PRIV_CHECK_TICKS >= 2 * GPUSYNC_PRIV_CHECK_TICKS &&
           gpusync_arch_cas_u32(taken_at, last, now, GPUSYNC_SCOPE_AGENT) == last;
}

GPUSYNC_PRIV_INLINE void gpusync_priv_wait_set_place(gpusync_priv_wait *wait, uint32_t place)
{
    wait->place = place;
    gpusync_arch_hold(wait->mirror, place);
}

/* Moves a wait that has no note to @p place, GPUSYNC_PRIV_UNLISTED or GPUSYNC_PRIV_NOWHERE, and
 * keeps the count of the unlisted. */
GPUSYNC_PRIV_INLINE void gpusync_priv_count_unlisted(gpusync_priv_wait *wait, uint32_t place)
{
    gpusync_priv_mirror *mirror = wait->mirror;
    const uint32_t change = gpusync_arch_opaque(place - wait->place);
    const uint32_t own = (uint32_t)(wait->waited_ns / GPUSYNC_PRIV_NOTE_PERIOD_NS);
    gpusync_priv_wait_set_place(wait, place);
    uint32_t longest = gpusync_priv_device_load_u32(&mirror->longest);
    const uint32_t count =
        gpusync_arch_fetch_add_u32(&mirror->unlisted, change, GPUSYNC_SCOPE_AGENT) + change;
    /* Two stores here can race. The longest wait stores again at each note, which mends that, and
     * leaves 0 so that the next longest takes over. */
    if (own >= longest) {
        longest = place ? own : 0;
        gpusync_arch_store_u32(&mirror->longest, longest, GPUSYNC_SCOPE_AGENT);
    }
    if (place ? gpusync_priv_takes_turn(&mirror->counted_at, wait->checked_at) : count == 0) {
        /* Pairs with the release below in earlier waiters, through the count, so that the 0 of the
         * last to leave lands after what they stored. No check can catch the loss of either. */
        gpusync_arch_fence_acquire(GPUSYNC_SCOPE_SYSTEM);
        gpusync_priv_host_store(&gpusync_priv_control_of(mirror)->unlisted[0],
                                (uint64_t)count << 32 | longest);
        gpusync_arch_fence_release(GPUSYNC_SCOPE_SYSTEM);
    }
}

GPUSYNC_PRIV_INLINE gpusync_priv_note *gpusync_priv_note_at(const gpusync_priv_wait *wait,
                                                            uint32_t place)
{
    gpusync_priv_note *notes = (gpusync_priv_note *)gpusync_priv_device_load(&wait->mirror->notes);
    return notes + (place - GPUSYNC_PRIV_FIRST_NOTE);
}

GPUSYNC_PRIV_INLINE gpusync_priv_note *gpusync_priv_own_note(const gpusync_priv_wait *wait)
{
    return gpusync_priv_note_at(wait, wait->place);
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_stir(uint32_t hash, uint32_t value)
{
    const uint32_t product = (hash ^ gpusync_arch_opaque(value)) * 0x9E3779B1U;
    return product ^ product >> 15;
}

/* @p salt and the caller's block, in one word. The block's rank is read anew, so that no register
 * has to keep it. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_with_block(uint32_t salt)
{
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t block;
        uint32_t blocks;
        gpusync_arch_locate(axis, &block, &blocks);
        salt = salt * (blocks | 1) + block;
    }
    return salt;
}

/* The key of those in the caller's block that wait for @p what, on one object. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_note_key(const gpusync_priv_wait *wait, uint32_t what)
{
    return gpusync_priv_with_block(gpusync_priv_stir((uint32_t)(uint64_t)wait->mirror, what)) |
           1U << 30;
}

/* The place that the wait's ticket tries now. Idle waits keep to the even notes. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_place_to_try(const gpusync_priv_wait *wait)
{
    const uint32_t mask = gpusync_priv_device_load_u32(&wait->mirror->note_mask);
    return GPUSYNC_PRIV_FIRST_NOTE + ((wait->ticket + wait->probe * GPUSYNC_PRIV_PROBE_STEP) &
                                      (mask - (wait->state == GPUSYNC_PRIV_RECORD_IDLE)));
}

GPUSYNC_PRIV_INLINE uint32_t *gpusync_priv_owner_of(const gpusync_priv_wait *wait, uint32_t place)
{
    return (uint32_t *)gpusync_priv_device_load(&wait->mirror->owners) + place;
}

/* Waits with the same @p key share a note: they have the same ticket, and the first speaks for all.
 * Other waits draw tickets in turn, so that finished notes stay as history. */
GPUSYNC_PRIV_INLINE void gpusync_priv_note_claim(gpusync_priv_wait *wait, uint32_t key)
{
    const int idle = wait->state == GPUSYNC_PRIV_RECORD_IDLE;
    wait->ticket =
        key ? (key + (uint32_t)idle) | 1U << 31
            : gpusync_arch_fetch_add_u32(gpusync_priv_owner_of(wait, GPUSYNC_PRIV_NOWHERE), 1,
                                         GPUSYNC_SCOPE_AGENT) %
                      (1U << 30) +
                  1;
    uint32_t owner;
    wait->probe = 0;
    GPUSYNC_PRIV_NO_UNROLL
    do
        owner = gpusync_arch_cas_u32(gpusync_priv_owner_of(wait, gpusync_priv_place_to_try(wait)),
                                     0, wait->ticket, GPUSYNC_SCOPE_AGENT);
    while (owner != 0 && owner != wait->ticket && ++wait->probe < GPUSYNC_PRIV_PROBES);
    const int is_taken = owner == 0;
    const int unlisted =
        wait->probe == GPUSYNC_PRIV_PROBES && wait->state != GPUSYNC_PRIV_RECORD_IDLE;
    if (unlisted || wait->place)
        gpusync_priv_count_unlisted(wait, (uint32_t)unlisted);
    if (is_taken) {
        gpusync_priv_wait_set_place(wait, gpusync_priv_place_to_try(wait));
        uint32_t *ticket = &gpusync_priv_own_note(wait)->ticket;
        gpusync_priv_host_store_u32(ticket, wait->ticket);
    }
}

GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_outcome(const gpusync_priv_wait *wait)
{
    return (wait->waited_ns & ~(uint64_t)0xFF) | wait->state;
}

/* Gives back what the wait holds. It needs no fence, which would slow each hop of a chain: should
 * the outcome land on the next owner's, it only hides that wait until its next note. */
GPUSYNC_PRIV_INLINE void gpusync_priv_note_leave(gpusync_priv_wait *wait)
{
    if (wait->place == GPUSYNC_PRIV_UNLISTED) {
        gpusync_priv_count_unlisted(wait, GPUSYNC_PRIV_NOWHERE);
        return;
    }
    gpusync_priv_note *note = gpusync_priv_own_note(wait);
    gpusync_priv_host_store(&note->outcome, wait->is_fault ? 0 : gpusync_priv_outcome(wait));
    gpusync_arch_store_u32(gpusync_priv_owner_of(wait, wait->place), 0, GPUSYNC_SCOPE_AGENT);
    gpusync_priv_wait_set_place(wait, GPUSYNC_PRIV_NOWHERE);
}

/* Whether the wait should write a note now. If so, the caller fills wait->note in and closes it. */
GPUSYNC_PRIV_INLINE int gpusync_priv_note_open(gpusync_priv_wait *wait, uint32_t key)
{
    const int failed = gpusync_priv_wait_status(wait) != GPUSYNC_OK;
    if (!wait->mirror || !(failed || wait->note_is_due))
        return 0;
    if (!failed && wait->place < GPUSYNC_PRIV_FIRST_NOTE)
        gpusync_priv_note_claim(wait, key);
    wait->note =
        failed && wait->may_be_fault ? gpusync_priv_fault_claim(wait->mirror) : GPUSYNC_PRIV_NULL;
    wait->is_fault = wait->note != GPUSYNC_PRIV_NULL;
    if (!wait->note) {
        if (wait->place < GPUSYNC_PRIV_FIRST_NOTE)
            return 0;
        wait->note = gpusync_priv_own_note(wait);
    }
    gpusync_priv_host_store_u32(&wait->note->version, 1);
    /* Pairs with the acquires in the host's gpusync_trace_read(). Without it the new words could
     * show under the old version, and a torn note pass for whole. No check can catch its loss. */
    gpusync_arch_fence_release(GPUSYNC_SCOPE_SYSTEM);
    gpusync_priv_note *note = wait->note;
    gpusync_priv_host_store(&note->expected, wait->expected);
    gpusync_priv_host_store(&note->seen, wait->seen);
    wait->edges = wait->missing = wait->unstarted = gpusync_arch_opaque(0);
    return 1;
}

GPUSYNC_PRIV_INLINE void gpusync_priv_note_close(const gpusync_priv_wait *wait)
{
    const uint64_t id = gpusync_priv_device_load(&wait->mirror->id);
    gpusync_priv_host_store(&wait->note->object, id);
    /* Pairs with the acquires in gpusync_trace_read(), so that an even version implies the words.
     * It also keeps them from landing on those of the note's next owner. No check can catch its
     * loss. */
    gpusync_arch_fence_release(GPUSYNC_SCOPE_SYSTEM);
    gpusync_priv_host_store(&wait->note->outcome, gpusync_priv_outcome(wait));
    gpusync_priv_host_store_u32(&wait->note->version, wait->checked_at << 1);
    if (wait->is_fault)
        gpusync_priv_tell_host(gpusync_priv_control_of(wait->mirror),
                               gpusync_priv_wait_status(wait));
}

/* Only device memory says who has arrived at a barrier, and the host cannot read it during a hang
 * or after a crash. So the note's writer takes a census: it goes through the participants, and
 * copies out an edge wherever one is not @p where the last was. */
GPUSYNC_PRIV_INLINE void gpusync_priv_census_add(gpusync_priv_wait *wait, uint32_t nth,
                                                 uint32_t where)
{
    const uint32_t edges = wait->edges;
    wait->missing += where != GPUSYNC_PRIV_ARRIVED;
    wait->unstarted += where == GPUSYNC_PRIV_UNSTARTED;
    if (where == edges % 4)
        return;
    wait->edges = (edges | 3) + 1 + where;
    if (edges / 4 < GPUSYNC_PRIV_EDGES)
        gpusync_priv_host_store_u32(&wait->note->edges[edges / 4], nth << 2 | where);
}

GPUSYNC_PRIV_INLINE void gpusync_priv_census_end(const gpusync_priv_wait *wait, uint32_t count)
{
    gpusync_priv_host_store_u32(&wait->note->participants, count);
    gpusync_priv_host_store_u32(&wait->note->missing, wait->missing);
    gpusync_priv_host_store_u32(&wait->note->unstarted, wait->unstarted);
    gpusync_priv_host_store_u32(&wait->note->edge_count, wait->edges / 4);
}

GPUSYNC_PRIV_END

#endif
