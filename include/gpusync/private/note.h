/* What a slow wait shares with the host and with other waits. It is not API, but inline code
 * depends on it, and a note is part of the trace file: see docs/trace-format.md. */
#ifndef GPUSYNC_PRIVATE_NOTE_H
#define GPUSYNC_PRIVATE_NOTE_H

#include <gpusync/types.h>

#define GPUSYNC_PRIV_EDGES 34U

/* What a wait holds: its place. Note n is FIRST_NOTE + n. */
enum {
    GPUSYNC_PRIV_NOWHERE,
    GPUSYNC_PRIV_UNLISTED,
    GPUSYNC_PRIV_FIRST_NOTE
};

/* Where a participant is. */
enum {
    GPUSYNC_PRIV_ARRIVED = 0,
    GPUSYNC_PRIV_ABSENT = 1,
    GPUSYNC_PRIV_UNSTARTED = 2
};

/* The raw words of one slow or failed wait, in host memory. Two kinds of word are packed:
 *
 *           63                       8 7      4 3     0
 * outcome  [ nanoseconds waited / 256 | status | state ]
 *           31          2 1     0
 * edge     [ participant | where ]   From this one on, they are there. */
typedef struct gpusync_priv_note {
    uint32_t version; /* odd while the rest is being written */
    uint32_t is_note; /* tells it from a record, where a control's fault can be either */
    uint64_t outcome;
    uint64_t object; /* the control's id */
    uint64_t expected;
    uint64_t seen;
    uint32_t ticket; /* tells a wait from the last one in its place */
    uint32_t kind;
    uint32_t detail;
    uint32_t index;
    uint32_t peer;
    uint32_t block[3];
    uint32_t grid[3];

    /* Only a barrier's wait writes the rest, except that others write the mark too. */
    uint32_t is_subset; /* a grid's participants are not simply its blocks */
    uint64_t mark; /* a grid's or a word's address, the first missing rank's inbox, or a holder */
    uint32_t participants;
    uint32_t first; /* a team's LSA ranks are first, first + step, and so on */
    uint32_t step;
    uint32_t missing;
    uint32_t unstarted; /* of the missing */
    uint32_t edge_count;
    uint32_t edges[GPUSYNC_PRIV_EDGES];
} gpusync_priv_note;

/* An object's twin in device memory, which spares its waiters a trip to the host. */
typedef struct gpusync_priv_mirror {
    /* Set by the host. Addresses are words, since kernels read these as they read the rest. */
    uint64_t control;
    uint64_t id;
    uint64_t notes;
    /* 32 bits for each place: the ticket of a note's writer, or 0. NOWHERE's is the last one drawn.
     */
    uint64_t owners;
    uint64_t context_timeout_ns; /* for the waits that the object only watches over */
    uint32_t note_mask;
    uint32_t ns_per_tick_q16;

    /* Copied from the control. */
    uint64_t timeout_ns;
    uint32_t alarm; /* GPUSYNC_ABORTED, or 0 */
    uint32_t visited_at;

    uint64_t fault_claim;

    /* The waits that found no note. */
    uint32_t unlisted;
    uint32_t longest; /* in note periods */
    uint32_t counted_at;
    uint32_t traps; /* set by the host, for GPUSYNC_FLAG_TRAP */

    uint64_t queued_wait_failed; /* see kernels/builtin/builtin.c */
    uint64_t spare[4];
} gpusync_priv_mirror;

/* A view has its mirror's address, or this if a kernel has made it. A library that leaves 0 there
 * has no mirrors. It is a word, since such a constant as a pointer crashes clang 22. */
#define GPUSYNC_PRIV_NO_MIRROR 1U

GPUSYNC_PRIV_ASSERT(sizeof(gpusync_priv_note) == 256);
GPUSYNC_PRIV_ASSERT(sizeof(gpusync_priv_mirror) == 128);

#endif
