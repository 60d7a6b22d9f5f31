/* The primitives' state in device memory. It is not API. All zeros is a valid start. */
#ifndef GPUSYNC_PRIVATE_STATE_H
#define GPUSYNC_PRIVATE_STATE_H

#include <gpusync/private/trace.h>

/* A grid barrier's counter:
 *
 *  63          32 31              2 1      0
 * [    epoch     | arrivals so far | status ]   One round adds exactly one epoch. */
#define GPUSYNC_PRIV_EPOCH ((uint64_t)1 << 32)
#define GPUSYNC_PRIV_FAILED 3U

/* @p status, in a form that the compiler can tell from success. It then keeps the checks of a
 * session's status out of the caller's loop. */
GPUSYNC_PRIV_ANYWHERE gpusync_status gpusync_priv_failure(gpusync_status status)
{
    if (status == GPUSYNC_TIMEOUT)
        return GPUSYNC_TIMEOUT;
    return (gpusync_status)(GPUSYNC_ABORTED | (status & 1));
}

#define GPUSYNC_PRIV_GRID_CLASSES 3U
#define GPUSYNC_PRIV_GRID_COLUMNS 16U
#define GPUSYNC_PRIV_GRID_LINES 128U
/* The words at the start of a line that carry a status: the counters, and release 1.0's sum. */
#define GPUSYNC_PRIV_GRID_POLLED (GPUSYNC_PRIV_GRID_CLASSES + 1)
#define GPUSYNC_PRIV_GRID_MAX_BLOCKS (1U << 24)

/* Words that are hot at the same time are on different lines, and lines are 256 bytes apart:
 * at 128, large grids are a quarter slower on an H100. */
typedef struct gpusync_priv_grid_line {
    uint64_t counter[GPUSYNC_PRIV_GRID_CLASSES];
    uint64_t sum; /* used by kernels of release 1.0, as is last_sum */
    uint64_t mail[2][2]
                 [GPUSYNC_PRIV_GRID_CLASSES]; /* each replica's first line, by parity and half */

    uint64_t last_sum;
    /* The rest is used on line 0 only. */
    uint64_t status;
    uint64_t reporter; /* used by kernels of release 1.0, as are the three after the value */
    uint64_t value;    /* a notifier's */
    uint64_t applicants;
    uint64_t residents;
    uint64_t answered;
    uint64_t door; /* see impl/grid/residency.h */
    uint64_t admitted;
    uint64_t board;     /* the address of a larger one plus its size, or 0 */
    uint64_t listeners; /* but this on line 1: see impl/grid/ring.h */
    /* For the checks: the launch that has a round, by size class. */
    uint64_t launch[GPUSYNC_PRIV_GRID_CLASSES];
    uint64_t leader; /* the thread that leads it, where several groups have opened */
    uint64_t root;   /* the value of a broadcast */
} gpusync_priv_grid_line;

/* A reduction's values pass through a board: see impl/grid/board.h. The second halves of the lines
 * from the third on are one of size 0. Each further size has twice the lines. */
#define GPUSYNC_PRIV_BOARD_BYTES(size) (GPUSYNC_GRID_STATE_SIZE(0) << (size))
#define GPUSYNC_PRIV_BOARD_LINE_WORDS 16U
/* The words that a round can use. */
#define GPUSYNC_PRIV_BOARD_ROOM(size) \
    (((GPUSYNC_PRIV_GRID_LINES / 2 << (size)) - 1) * GPUSYNC_PRIV_BOARD_LINE_WORDS)

/* How far a participant has come: see impl/grid/receipt.h. */
typedef struct gpusync_priv_stamp {
    uint32_t marks;
    uint32_t epoch; /* of the last round that it stamped */
} gpusync_priv_stamp;

/* One per participant, after the lines. */
typedef struct gpusync_priv_grid_slot {
    gpusync_priv_stamp stamp;
    uint32_t vote;
    uint32_t claim; /* see impl/group/claim.h; without the checks, the block that last stamped */
    union {
        uint64_t value[2];   /* see impl/grid/exchange.h */
        uint64_t broadcasts; /* a notifier's relaxed ones that the participant has come to */
    } own;
} gpusync_priv_grid_slot;

GPUSYNC_PRIV_ASSERT(GPUSYNC_GRID_STATE_SIZE(4) ==
                    GPUSYNC_PRIV_GRID_LINES * sizeof(gpusync_priv_grid_line) +
                        4 * sizeof(gpusync_priv_grid_slot));

/* A participant's marks:
 *
 *  7     6  5     4     3          2 1   0
 * [ split | 0 | opened | size class |  0  ] */
#define GPUSYNC_PRIV_MARK_CLASS 0xCU
#define GPUSYNC_PRIV_MARK_OPENED 0x10U /* it has opened a session that has yet to arrive */
/* It has arrived, and has yet to call the wait: this, or twice it in an odd round. */
#define GPUSYNC_PRIV_MARK_SPLIT 0x40U

/* Kernels of release 1.0 leave others, whose two low bits are never 0:
 *
 *  31            4 3          2 1    0
 * [ a sum's round | size class | what ] */
enum {
    GPUSYNC_PRIV_STAMP_OPENED = 1,
    GPUSYNC_PRIV_STAMP_ARRIVED = 2,
    GPUSYNC_PRIV_STAMP_SUM = 3
};
#define GPUSYNC_PRIV_STAMP_CLASS 0xCU
#define GPUSYNC_PRIV_STAMP_BITS 4
#define GPUSYNC_PRIV_MARK_OF_1_0 3U

GPUSYNC_PRIV_ANYWHERE gpusync_priv_grid_slot *gpusync_priv_grid_slots(gpusync_priv_grid_line *lines)
{
    return (gpusync_priv_grid_slot *)(void *)(lines + GPUSYNC_PRIV_GRID_LINES);
}

/* What a state knows of its handle, for kernels that have only its address. Zeros if it has none.
 */
typedef struct gpusync_priv_grid_owner {
    uint64_t mirror;
    uint64_t slots;
} gpusync_priv_grid_owner;

/* In words that only line 0 has another use for. */
GPUSYNC_PRIV_ANYWHERE gpusync_priv_grid_owner *
gpusync_priv_grid_owner_of(gpusync_priv_grid_line *lines)
{
    return (gpusync_priv_grid_owner *)(void *)&lines[1].applicants;
}

/* An LSA barrier index is a row of words: this head, an inbox per rank, then a sent word per
 * rank. Only rank r writes inbox r. Sent word r is the last value written to rank r. */
typedef struct gpusync_priv_lsa_head {
    uint32_t vote;     /* or, in a notifier's row, whether there is mail */
    uint32_t claim;    /* see impl/group/claim.h */
    uint64_t reporter; /* used by kernels of release 1.0 */
    uint64_t value;    /* a system-scope notifier's, and its broadcast */
    uint64_t mail;
} gpusync_priv_lsa_head;

GPUSYNC_PRIV_ANYWHERE uint64_t *gpusync_priv_lsa_inboxes(gpusync_priv_lsa_head *row)
{
    return (uint64_t *)(void *)(row + 1);
}

GPUSYNC_PRIV_ANYWHERE uint32_t gpusync_priv_whole_lines(uint32_t size)
{
    return (size + GPUSYNC_STATE_ALIGN - 1) / GPUSYNC_STATE_ALIGN * GPUSYNC_STATE_ALIGN;
}

/* Sent words start a line of their own, which polls and peers do not evict from the cache. */
GPUSYNC_PRIV_ANYWHERE uint32_t gpusync_priv_lsa_to_sent(int32_t ranks)
{
    const uint32_t head = sizeof(gpusync_priv_lsa_head);
    const uint32_t word = sizeof(uint64_t);
    return (gpusync_priv_whole_lines(head + word * (uint32_t)ranks) - head) / word;
}

GPUSYNC_PRIV_ANYWHERE uint64_t gpusync_priv_lsa_row_size(int32_t ranks)
{
    const uint32_t words = gpusync_priv_lsa_to_sent(ranks) + (uint32_t)ranks;
    return gpusync_priv_whole_lines(
        (uint32_t)(sizeof(gpusync_priv_lsa_head) + words * sizeof(uint64_t)));
}

/* An inbox or a sent word:
 *
 *  63       3      2      1      0
 * [  epoch   | sub-team | status ]   The bit is set in a round of less than all LSA ranks. */
#define GPUSYNC_PRIV_LSA_WHOLE_TEAM 0U
#define GPUSYNC_PRIV_LSA_SUB_TEAM 4U
#define GPUSYNC_PRIV_LSA_EPOCH ((uint64_t)8)

/* The signals between a node's first rank and its relay, a line apart. Both hold LSA words. */
enum {
    GPUSYNC_PRIV_WORLD_REQUEST = 0,
    GPUSYNC_PRIV_WORLD_RELEASE = 16,
    GPUSYNC_PRIV_WORLD_SIGNALS
};

/* A lock's word has a bit for each kind of failure, since two can be set. A misuse then counts
 * last: it often follows from an ignored status. The rest of the word is drawn in impl/lock/. */
#define GPUSYNC_PRIV_LOCK_FAILED 7U

GPUSYNC_PRIV_ANYWHERE gpusync_status gpusync_priv_lock_status(uint64_t word)
{
    return word & 1   ? GPUSYNC_TIMEOUT
           : word & 2 ? GPUSYNC_ABORTED
           : word & 4 ? GPUSYNC_MISUSE
                      : GPUSYNC_OK;
}

/* A mutex's holder, or 0:
 *
 *  63    43  42  41    32 31    0
 * [ launch  | 1 | thread | block ] */
#define GPUSYNC_PRIV_HELD ((uint64_t)1 << 42)

/* The detail of a lock's note, as flags. */
#define GPUSYNC_PRIV_LOCK_IS_SHARED 1U
#define GPUSYNC_PRIV_LOCK_HELD_ELSEWHERE 2U /* by another launch */

GPUSYNC_PRIV_ANYWHERE int gpusync_priv_holds(uint64_t value, gpusync_compare compare,
                                             uint64_t target)
{
    switch (compare) {
    case GPUSYNC_EQ:
        return value == target;
    case GPUSYNC_NE:
        return value != target;
    case GPUSYNC_LT:
        return value < target;
    case GPUSYNC_LE:
        return value <= target;
    case GPUSYNC_GT:
        return value > target;
    case GPUSYNC_GE:
        return value >= target;
    default:
        return (int32_t)((value - target) >> 32) >= 0;
    }
}

#endif
