/* How a slow or failed wait describes itself to the host. Nothing here runs in a healthy kernel,
 * and none of it is API. */
#ifndef GPUSYNC_DEVICE_RECORD_H
#define GPUSYNC_DEVICE_RECORD_H

#include <gpusync/device/thread.h>
#include <gpusync/device/types.h>
#include <gpusync/private/state.h>

GPUSYNC_PRIV_BEGIN

/* A wait for words in memory, and what to say about it if it turns slow. It holds only what a
 * session has at hand: anything derived would be hoisted into the healthy loop's registers. */
typedef struct gpusync_priv_wait {
    const uint64_t *words;
    uint32_t count;
    uint32_t need_all; /* otherwise any one word ends the wait */
    gpusync_scope scope;
    gpusync_compare compare;
    uint64_t ignored; /* bits that the comparison leaves out */
    uint64_t target;
    uint32_t hurried;   /* it gives up after the fast polls, with no effect */
    uint32_t fail_mask; /* bits of a polled word that hold another participant's failure */
    uint32_t which;     /* out: the word last polled */
    uint64_t seen;      /* out: its value */

    gpusync_control *control;
    uint64_t timeout_ns;
    const uint64_t *alarm; /* a word that ends the wait when it holds a failure, if any */
    uint32_t kind;
    uint32_t why;
    uint32_t index;
    uint32_t peer;

    /* The participants, if any, are first, first + step, and so on. */
    uint32_t participants;
    uint32_t first;
    int32_t step;
    gpusync_priv_lsa_head *row;    /* those of an LSA barrier, or */
    gpusync_priv_grid_line *lines; /* those of a grid barrier, which fails with this wait */
    uint32_t stamp;                /* the low half of the stamp of those who have arrived */
    uint32_t is_subset;            /* they are not simply the blocks */

    /* The caller's plan, which it takes back afterwards. A value that passes through here needs no
     * register while the slow path runs, and nothing derived from it is hoisted into one. */
    gpusync_priv_grid_plan grid_plan;
    gpusync_priv_lsa_plan lsa_plan;

    /* The slow path's variables. In here, they cost the kernel no registers. */
    uint64_t start;
    uint64_t waited_ns;
    uint32_t checks;
    uint32_t slot;
    uint32_t state;
    gpusync_status status;
    gpusync_priv_record *record;
    uint32_t is_fault;
    uint32_t cursor;
    uint32_t run_first;
    uint32_t run_state;
    uint32_t runs;
    uint32_t missing;
    uint32_t was_missing;
    uint32_t unstarted;
} gpusync_priv_wait;

GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_host_load(const uint64_t *word)
{
    return gpusync_arch_load(word, GPUSYNC_SCOPE_SYSTEM);
}

GPUSYNC_PRIV_INLINE void gpusync_priv_host_store(uint64_t *word, uint64_t value)
{
    gpusync_arch_store(word, value, GPUSYNC_SCOPE_SYSTEM);
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_roster_member(const gpusync_priv_wait *wait, uint32_t i)
{
    return wait->first + i * (uint32_t)wait->step;
}

enum {
    GPUSYNC_PRIV_PRESENT,
    GPUSYNC_PRIV_ABSENT,
    GPUSYNC_PRIV_UNSTARTED
};

GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_roster_check(const gpusync_priv_wait *wait,
                                                       uint32_t member)
{
    if (wait->row) {
        const uint64_t *inbox = gpusync_priv_lsa_inboxes(wait->row) + member;
        const uint64_t sent =
            gpusync_arch_load(inbox + wait->lsa_plan.to_sent, GPUSYNC_SCOPE_BLOCK);
        return gpusync_priv_holds(gpusync_arch_load(inbox, GPUSYNC_SCOPE_SYSTEM), GPUSYNC_REACHED,
                                  sent & ~(uint64_t)GPUSYNC_PRIV_FAILED)
                   ? GPUSYNC_PRIV_PRESENT
                   : GPUSYNC_PRIV_ABSENT;
    }
    const uint64_t stamp =
        gpusync_arch_load(&gpusync_priv_grid_slots(wait->lines)[member].stamp, GPUSYNC_SCOPE_AGENT);
    if (stamp == (wait->grid_plan.epoch * GPUSYNC_PRIV_EPOCH | wait->stamp))
        return GPUSYNC_PRIV_PRESENT;
    /* Arriving at a sum does not advance the epoch. */
    const uint32_t opened_at = wait->grid_plan.epoch - (wait->kind != GPUSYNC_PRIV_WAIT_GRID_SUM);
    const uint64_t opened = opened_at * GPUSYNC_PRIV_EPOCH |
                            (wait->stamp & GPUSYNC_PRIV_STAMP_CLASS) | GPUSYNC_PRIV_STAMP_OPENED;
    return wait->grid_plan.fresh && stamp != opened ? GPUSYNC_PRIV_UNSTARTED : GPUSYNC_PRIV_ABSENT;
}

/* The word that elects one waiter to speak for the others, if there are others. */
GPUSYNC_PRIV_INLINE uint64_t *gpusync_priv_wait_reporter(const gpusync_priv_wait *wait)
{
    if (wait->row)
        return &wait->row->reporter;
    return wait->lines ? &wait->lines->reporter : GPUSYNC_PRIV_NULL;
}

GPUSYNC_PRIV_INLINE void gpusync_priv_record_missing(gpusync_priv_wait *wait)
{
    const uint32_t member = gpusync_priv_roster_member(wait, wait->cursor);
    if (wait->missing++ == 0 && wait->row)
        gpusync_priv_host_store(
            &wait->record->last_epoch,
            gpusync_arch_load(gpusync_priv_lsa_inboxes(wait->row) + member, GPUSYNC_SCOPE_SYSTEM) /
                GPUSYNC_PRIV_LSA_EPOCH);
    wait->unstarted += wait->run_state == GPUSYNC_PRIV_UNSTARTED;
    if (wait->runs <= GPUSYNC_PRIV_RANGES)
        gpusync_priv_host_store(
            &wait->record->ranges[wait->runs - 1],
            wait->run_first | (uint64_t)member << 32 |
                (wait->run_state == GPUSYNC_PRIV_UNSTARTED ? GPUSYNC_PRIV_RANGE_UNSTARTED : 0));
}

/* The marks are in device memory, which the host cannot read during a hang or after a crash. */
GPUSYNC_PRIV_INLINE void gpusync_priv_record_roster(gpusync_priv_wait *wait)
{
    wait->missing = wait->unstarted = wait->runs = 0;
    wait->run_state = GPUSYNC_PRIV_PRESENT;
    GPUSYNC_PRIV_NO_UNROLL
    for (wait->cursor = 0; wait->cursor < wait->participants; wait->cursor++) {
        const uint32_t now =
            gpusync_priv_roster_check(wait, gpusync_priv_roster_member(wait, wait->cursor));
        if (now != GPUSYNC_PRIV_PRESENT && (now != wait->run_state || wait->step != 1)) {
            wait->run_first = gpusync_priv_roster_member(wait, wait->cursor);
            wait->runs++;
        }
        wait->run_state = now;
        if (now != GPUSYNC_PRIV_PRESENT)
            gpusync_priv_record_missing(wait);
    }
}

/* A word of the record, from its state to its address. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_record_word(const gpusync_priv_wait *wait, uint32_t word)
{
    switch (word) {
    case GPUSYNC_PRIV_WORD_STATE:
        return wait->state;
    case GPUSYNC_PRIV_WORD_STATUS:
        return (uint32_t)wait->status;
    case GPUSYNC_PRIV_WORD_WAITED_NS:
        return wait->waited_ns;
    case GPUSYNC_PRIV_WORD_OBJECT:
        return wait->control->id;
    case GPUSYNC_PRIV_WORD_KIND:
        return wait->kind;
    case GPUSYNC_PRIV_WORD_DETAIL:
        return wait->status == GPUSYNC_MISUSE ? wait->why : (uint32_t)wait->compare;
    case GPUSYNC_PRIV_WORD_INDEX:
        return wait->index;
    case GPUSYNC_PRIV_WORD_BLOCK:
        return gpusync_block_rank();
    case GPUSYNC_PRIV_WORD_GRID:
        return wait->is_subset
                   ? 0
                   : gpusync_grid_dim(0) |
                         (uint64_t)(gpusync_grid_dim(1) | gpusync_grid_dim(2) << 16) << 32;
    case GPUSYNC_PRIV_WORD_PEER:
        return wait->peer + wait->which;
    case GPUSYNC_PRIV_WORD_EXPECTED:
        return wait->target;
    case GPUSYNC_PRIV_WORD_SEEN:
        return wait->seen;
    case GPUSYNC_PRIV_WORD_PARTICIPANTS:
        return wait->participants;
    case GPUSYNC_PRIV_WORD_MISSING:
        return wait->missing;
    case GPUSYNC_PRIV_WORD_UNSTARTED:
        return wait->unstarted;
    case GPUSYNC_PRIV_WORD_RANGE_COUNT:
        return wait->runs;
    default:
        return (uint64_t)wait->lines;
    }
}

/* One word at a time: a compiler that overlapped the stores would need registers for them all. */
GPUSYNC_PRIV_INLINE void gpusync_priv_record_write(gpusync_priv_wait *wait)
{
    gpusync_priv_host_store(&wait->record->sequence,
                            gpusync_priv_host_load(&wait->record->sequence) + 1);
    /* Untested: pairs with the acquires in the host's gpusync_trace_read_record(). Without it the
     * new fields could show under the old sequence, and a torn record pass for whole. */
    gpusync_arch_fence_release(GPUSYNC_SCOPE_SYSTEM);

    /* A wait that has finished, or has just seen its last arrival, keeps the account of who was
     * late. */
    wait->was_missing = wait->missing;
    if (wait->state != GPUSYNC_PRIV_RECORD_DONE)
        gpusync_priv_record_roster(wait);
    const int keeps = wait->state == GPUSYNC_PRIV_RECORD_DONE ||
                      (!wait->status && wait->was_missing && !wait->missing);
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t word = GPUSYNC_PRIV_WORD_STATE;
         word < (keeps ? GPUSYNC_PRIV_WORD_OBJECT : GPUSYNC_PRIV_WORD_LAST_EPOCH); word++)
        gpusync_priv_host_store((uint64_t *)(void *)wait->record + word,
                                gpusync_priv_record_word(wait, word));

    /* Untested: with the same partner. Without it the even sequence could overtake the fields. */
    gpusync_arch_fence_release(GPUSYNC_SCOPE_SYSTEM);
    gpusync_priv_host_store(&wait->record->sequence,
                            gpusync_priv_host_load(&wait->record->sequence) + 1);
}

#define GPUSYNC_PRIV_NO_RECORD GPUSYNC_PRIV_DEVICE_RECORDS
#define GPUSYNC_PRIV_RECORD_DROPPED (GPUSYNC_PRIV_DEVICE_RECORDS + 1)

/* Records are taken in turn, so finished ones stay as history until their turn comes again. Idle
 * waits keep to half of them, or a large server would hide a hang from the watchdog. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_record_claim(const gpusync_priv_wait *wait)
{
    gpusync_priv_ledger *ledger = wait->control->trace->ledger;
    uint64_t *reporter = gpusync_priv_wait_reporter(wait);

    if (reporter && gpusync_arch_cas(reporter, 0, 1, GPUSYNC_SCOPE_AGENT) != 0)
        return GPUSYNC_PRIV_NO_RECORD;
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t tries = 0; tries < GPUSYNC_PRIV_DEVICE_RECORDS; tries++) {
        const uint64_t ticket = gpusync_arch_fetch_add(&ledger->tickets, 1, GPUSYNC_SCOPE_AGENT);
        const uint32_t slot = (uint32_t)ticket % GPUSYNC_PRIV_DEVICE_RECORDS;
        if (slot % 2 && wait->state == GPUSYNC_PRIV_RECORD_IDLE)
            continue;
        if (gpusync_arch_cas(&ledger->busy[slot], 0, 1, GPUSYNC_SCOPE_AGENT) == 0) {
            /* Untested: pairs with the release in gpusync_priv_record_drop(), or the last owner's
             * stores could land on top of ours. */
            gpusync_arch_fence_acquire(GPUSYNC_SCOPE_SYSTEM);
            gpusync_priv_host_store(&wait->control->trace->records[slot].ticket, ticket + 1);
            return slot;
        }
    }
    if (wait->state == GPUSYNC_PRIV_RECORD_IDLE)
        return GPUSYNC_PRIV_RECORD_DROPPED;
    /* Waiters that overflow together may store their counts out of order, so each stores until
     * its count is the latest. */
    uint64_t count = gpusync_arch_fetch_add(&ledger->overflow, 1, GPUSYNC_SCOPE_AGENT) + 1;
    for (uint64_t stored = 0; stored != count;
         count = gpusync_arch_load(&ledger->overflow, GPUSYNC_SCOPE_AGENT)) {
        stored = count;
        gpusync_priv_host_store(&wait->control->trace->overflow, count);
    }
    return GPUSYNC_PRIV_RECORD_DROPPED;
}

GPUSYNC_PRIV_INLINE void gpusync_priv_record_drop(const gpusync_priv_wait *wait)
{
    /* Untested: pairs with the acquire in gpusync_priv_record_claim(), or our last stores could
     * land on top of the next owner's. */
    gpusync_arch_fence_release(GPUSYNC_SCOPE_SYSTEM);
    if (wait->slot < GPUSYNC_PRIV_DEVICE_RECORDS)
        gpusync_arch_store(&wait->control->trace->ledger->busy[wait->slot], 0, GPUSYNC_SCOPE_AGENT);
    if (gpusync_priv_wait_reporter(wait))
        gpusync_arch_store(gpusync_priv_wait_reporter(wait), 0, GPUSYNC_SCOPE_AGENT);
}

GPUSYNC_PRIV_INLINE void gpusync_priv_tell_host(gpusync_control *control, gpusync_status status)
{
    /* Untested: both releases pair with the acquire loads of the host's status calls, so that a
     * flag implies its status and a status its record. Relaxed stores to the host may land in any
     * order. */
    gpusync_arch_fence_release(GPUSYNC_SCOPE_SYSTEM);
    gpusync_priv_host_store(&control->status, status);
    gpusync_arch_fence_release(GPUSYNC_SCOPE_SYSTEM);
    gpusync_priv_host_store(control->context_failed, 1);
}

/* Gives a grid barrier its lasting status, unless it has one. Returns the one it had. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_grid_poison(gpusync_priv_grid_line *lines,
                                                      gpusync_status status)
{
    uint64_t earlier = gpusync_arch_load(&lines->status, GPUSYNC_SCOPE_AGENT);
    if (!earlier)
        earlier = gpusync_arch_cas(&lines->status, 0, status, GPUSYNC_SCOPE_AGENT);
    if (earlier)
        return earlier;
    /* The arrivals of a failed round stay counted, so the failure must show in the counters. */
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t i = 0; i < GPUSYNC_PRIV_GRID_LINES * GPUSYNC_PRIV_GRID_POLLED; i++)
        gpusync_arch_or((uint64_t *)(void *)&lines[i / GPUSYNC_PRIV_GRID_POLLED] +
                            i % GPUSYNC_PRIV_GRID_POLLED,
                        status, GPUSYNC_SCOPE_AGENT);
    return 0;
}

/* Fails the wait's object, and says whether this is its first fault. A grid barrier is poisoned
 * before its roster is read: blocks that start later see that and leave no stamp. If it had failed
 * before, the wait takes that status. */
GPUSYNC_PRIV_INLINE int gpusync_priv_claim_fault(gpusync_priv_wait *wait)
{
    const uint64_t earlier = wait->lines ? gpusync_priv_grid_poison(wait->lines, wait->status) : 0;
    wait->state = GPUSYNC_PRIV_RECORD_FAILED;
    if (earlier)
        wait->status = (gpusync_status)earlier;
    return !earlier && wait->control &&
           gpusync_arch_cas(wait->control->fault_claim, 0, 1, GPUSYNC_SCOPE_AGENT) == 0;
}

/* Writes the object's first fault, if this is it, and then the wait's own record, if it has one. */
GPUSYNC_PRIV_INLINE void gpusync_priv_record_update(gpusync_priv_wait *wait)
{
    wait->is_fault = wait->status && gpusync_priv_claim_fault(wait);
    GPUSYNC_PRIV_NO_UNROLL
    while (wait->is_fault || wait->slot < GPUSYNC_PRIV_DEVICE_RECORDS) {
        wait->record =
            wait->is_fault ? &wait->control->fault : &wait->control->trace->records[wait->slot];
        gpusync_priv_record_write(wait);
        if (!wait->is_fault)
            return;
        gpusync_priv_tell_host(wait->control, wait->status);
        wait->is_fault = 0;
    }
}

/* Whether a view comes from a library with this header's layout. If not, tells that library. */
GPUSYNC_PRIV_INLINE int gpusync_priv_layout_matches(uint32_t layout, gpusync_control *control)
{
    if (GPUSYNC_PRIV_LIKELY(layout == GPUSYNC_PRIV_LAYOUT))
        return 1;
    if (control) {
        gpusync_priv_host_store(&control->foreign_layout, GPUSYNC_PRIV_LAYOUT);
        gpusync_priv_tell_host(control, GPUSYNC_MISMATCH);
    }
    return 0;
}

GPUSYNC_PRIV_END

#endif
