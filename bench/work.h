/* The work around each primitive, which is the same for our kernels and the peers'. Grids and
 * blocks are one-dimensional. */
#ifndef BENCH_WORK_H
#define BENCH_WORK_H

#include "arguments.h"

#include <gpusync/device/thread.h>

#define OPEN_BLOCK(block)     \
    GPUSYNC_SCRATCH(scratch); \
    gpusync_group block;      \
    gpusync_group_block(&(block), scratch)

GPUSYNC_DEVICE uint32_t stamp_of(const struct work *work, uint32_t round)
{
    return work->salt + round;
}

/* Noting times would slow a kernel and cost it registers, so a twin of each image does that. */
#ifndef NOTES_TIMES
#define NOTES_TIMES 0
#endif

/* The grid's first thread notes when a round starts, in nanoseconds and never as 0. */
GPUSYNC_DEVICE void note_time(const struct work *work, uint32_t round)
{
    if (NOTES_TIMES && round < MOST_TIMES && gpusync_block_id(0) == 0 && gpusync_thread_id(0) == 0)
        work->times[round] = (uint32_t)gpusync_arch_clock() * GPUSYNC_ARCH_NS_PER_TICK | 1;
}

#define FOR_ROUNDS(work, round) \
    for (uint32_t round = 0; note_time(work, round), (round) < (work)->rounds; (round)++)

GPUSYNC_DEVICE uint32_t next_block(uint32_t block)
{
    return block + 1 == gpusync_grid_dim(0) ? 0 : block + 1;
}

/* A thread's word and its neighbour's in the next block. Rounds alternate between two halves, so
 * one sync a round keeps readers and writers apart. */
struct words {
    uint32_t *own;
    const uint32_t *theirs;
};

GPUSYNC_DEVICE struct words words_of(const struct work *work)
{
    uint32_t *column = work->payload + gpusync_thread_id(0);
    const struct words words = {column + (size_t)gpusync_block_id(0) * gpusync_block_dim(0),
                                column +
                                    (size_t)next_block(gpusync_block_id(0)) * gpusync_block_dim(0)};
    return words;
}

GPUSYNC_DEVICE void write_word(const struct work *work, struct words words, uint32_t round)
{
    words.own[round % 2 * PAYLOAD_HALF] = stamp_of(work, round);
}

GPUSYNC_DEVICE void expect(const struct work *work, int holds)
{
    if (!holds)
        *work->failed = 1;
}

GPUSYNC_DEVICE void check_word(const struct work *work, struct words words, uint32_t round)
{
    expect(work, words.theirs[round % 2 * PAYLOAD_HALF] == stamp_of(work, round));
}

/* Keeps the block busy for 0 to 255 dependent steps, drawn anew each round. The variant is 0, but
 * since a compiler cannot know that, it makes the same loop in every kernel. */
GPUSYNC_DEVICE void skew(const struct work *work, uint32_t round)
{
    uint32_t random =
        (round * 4099 + gpusync_block_id(0) + 1 + (gpusync_thread_id(0) & work->variant)) *
        2654435761U;
    random = (random ^ random >> 15) * 2246822519U;
    uint32_t odd = 1;
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t steps = random >> 24; steps > 0; steps--)
        odd = odd * odd + 2 * random;
    expect(work, odd != 0);
}

/* The sum of stamp + i over @p count participants. */
GPUSYNC_DEVICE uint32_t sum_of(uint32_t stamp, uint32_t count)
{
    return stamp * count + count * (count - 1) / 2;
}

/* A thread's @p nth term of a sum of doubles. They are small integers, so any order of additions is
 * exact. */
GPUSYNC_DEVICE double term_of(uint32_t round, uint32_t nth)
{
    return (round + nth) % 8 + gpusync_block_id(0) % 2;
}

GPUSYNC_DEVICE void check_sum(const struct work *work, uint32_t round, uint32_t nth, double sum)
{
    const uint32_t blocks = gpusync_grid_dim(0);
    const uint32_t exact = ((round + nth) % 8 * blocks + blocks / 2) * gpusync_block_dim(0);
    expect(work, sum == exact);
}

/* Rounds of a @p reduction that replaces @p count sums. If it is @p ordered, it carries the words
 * too. */
#define SUM_ROUNDS(work, count, ordered, reduction)  \
    const struct words words = words_of(work);       \
    FOR_ROUNDS (work, round) {                       \
        double sums[count];                          \
        if (ordered)                                 \
            write_word(work, words, round);          \
        for (uint32_t nth = 0; nth < (count); nth++) \
            sums[nth] = term_of(round, nth);         \
        reduction;                                   \
        if (ordered)                                 \
            check_word(work, words, round);          \
        for (uint32_t nth = 0; nth < (count); nth++) \
            check_sum(work, round, nth, sums[nth]);  \
    }

/* Rounds in which a block holds a lock, and its last thread adds one to a @p count. */
#define LOCK_ROUNDS(work, count, is_skewed, take, give)       \
    FOR_ROUNDS (work, round) {                                \
        take;                                                 \
        if (gpusync_thread_id(0) == gpusync_block_dim(0) - 1) \
            (work)->payload[count] += 1;                      \
        give;                                                 \
        if (is_skewed)                                        \
            skew(work, round);                                \
    }

/* Two blocks take turns at a word, and each round is one hop, which carries a stamp. */
#define HOP_ROUNDS(work, wait, raise)                                                \
    for (uint32_t round = gpusync_block_id(0); round < (work)->rounds; round += 2) { \
        wait;                                                                        \
        expect(work, round == 0 || *(work)->payload == stamp_of(work, round));       \
        *(work)->payload = stamp_of(work, round + 1);                                \
        raise;                                                                       \
    }

/* Rounds of a group's sync, with words in @p shared, which has two for each thread. */
#define GROUP_SYNC_ROUNDS(work, shared, sync)                                               \
    for (uint32_t round = 0; round < (work)->rounds; round++) {                             \
        (shared)[round % 2 * GROUP_THREADS + gpusync_thread_id(0)] = stamp_of(work, round); \
        sync;                                                                               \
        expect(work, (shared)[round % 2 * GROUP_THREADS + (gpusync_thread_id(0) ^ 7)] ==    \
                         stamp_of(work, round));                                            \
    }

/* Rounds of a @p collective that replaces value, among @p size threads.
 * Each depends on the last. */
#define GROUP_VALUE_ROUNDS(work, size, collective, expected)            \
    uint32_t wrong = 0;                                                 \
    for (uint32_t round = 0; round < (work)->rounds; round++) {         \
        const uint32_t stamp = stamp_of(work, round);                   \
        uint32_t value = stamp + gpusync_thread_id(0) % (size) + wrong; \
        collective;                                                     \
        wrong |= value ^ (expected);                                    \
    }                                                                   \
    expect(work, !wrong)

#endif
