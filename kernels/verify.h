/* What the verification kernels share. They use only the public API, so they can be built with the
 * inline headers or against the bitcode library. */
#ifndef KERNELS_VERIFY_H
#define KERNELS_VERIFY_H

#ifdef VERIFY_BITCODE
#include <gpusync/abi.h>
#else
#include <gpusync/device.h>
#endif

#include "arguments.h"

GPUSYNC_DEVICE uint32_t flat_thread(void)
{
    return gpusync_block_rank() * gpusync_thread_count() + gpusync_thread_rank();
}

GPUSYNC_DEVICE uint32_t warp_id(void)
{
    return gpusync_thread_rank() / gpusync_warp_width();
}

/* The kind is known only at run time here, which the examples and the benchmark do not cover. */
GPUSYNC_DEVICE gpusync_status make_group(gpusync_group *group, const gpusync_group *block,
                                         struct group_spec spec)
{
    switch (spec.kind) {
    case KIND_THREAD:
        return gpusync_group_thread(group);
    case KIND_WARP:
        return gpusync_group_warp(group);
    case KIND_TILE:
        return gpusync_group_tile(group, spec.count);
    case KIND_SPAN:
        return gpusync_group_span(group, block, spec.first_warp, spec.count, spec.id);
    case KIND_LANES:
        return gpusync_group_lanes(group, spec.mask);
    case KIND_ACTIVE:
        return spec.mask >> gpusync_lane_id() & 1 ? gpusync_group_active(group)
                                                  : gpusync_group_lanes(group, 0);
    default:
        *group = *block;
        return GPUSYNC_OK;
    }
}

/* Makes the one group that acts for this block. Returns whether the caller is in it. */
GPUSYNC_DEVICE int join(gpusync_group *group, gpusync_scratch *scratch, struct group_spec spec)
{
    gpusync_group block;
    gpusync_group_block(&block, scratch);
    if (make_group(group, &block, spec) != GPUSYNC_OK)
        return 0;
    if (spec.kind == KIND_BLOCK || spec.kind == KIND_SPAN)
        return 1;
    const int is_first = spec.kind == KIND_LANES || spec.kind == KIND_ACTIVE ||
                         gpusync_lane_id() == gpusync_group_thread_rank(group);
    return is_first && warp_id() == spec.first_warp;
}

GPUSYNC_DEVICE struct outcome *begin(const struct exercise *exercise)
{
    struct outcome *outcome = &exercise->outcomes[flat_thread()];
    outcome->ran++;
    return outcome;
}

/* Counts a call. Returns whether it succeeded. */
GPUSYNC_DEVICE int count_call(struct outcome *outcome, gpusync_status status)
{
    if (status)
        outcome->status = status;
    else
        outcome->passed++;
    return status == GPUSYNC_OK;
}

GPUSYNC_DEVICE int is_absent(const struct exercise *exercise, uint32_t participant, uint32_t round)
{
    return participant == exercise->absent && round == exercise->absent_round;
}

/* Each of @p count participants takes its turn at being late, the last one first. */
GPUSYNC_DEVICE void hold_back(const struct exercise *exercise, uint32_t round, uint32_t participant,
                              uint32_t count)
{
    if (exercise->late_every && round % exercise->late_every == 0 &&
        count - 1 - (round / exercise->late_every - 1) % count == participant)
        gpusync_sleep(exercise->late_ns);
    const uint32_t random = scramble(word_of(round + exercise->seed, participant));
    if (exercise->seed && random / 4096 % (4 * count) == 0)
        gpusync_sleep(random % 4096);
}

/* Rounds alternate between two halves, so one sync a round keeps readers and writers apart. */
GPUSYNC_DEVICE void write_word(const struct exercise *exercise, uint32_t *payload, uint32_t round,
                               uint32_t writer)
{
    payload[2 * writer + round % 2] = word_of(round + *exercise->salt, writer);
}

GPUSYNC_DEVICE void check_word(const struct exercise *exercise, struct outcome *outcome,
                               const uint32_t *payload, uint32_t round, uint32_t writer)
{
    outcome->stale += payload[2 * writer + round % 2] != word_of(round + *exercise->salt, writer);
}

/* Another of @p count participants, and a different one each round. */
GPUSYNC_DEVICE uint32_t partner(uint32_t self, uint32_t count, uint32_t round)
{
    return count == 1 ? self : (self + 1 + round % (count - 1)) % count;
}

/* Sets a @p word of shared memory for the block. Returns whether the caller is its warp's last. */
GPUSYNC_DEVICE int set_and_pick_lane(uint64_t *word, uint64_t value)
{
    gpusync_group block;
    gpusync_group_bare_block(&block);
    if (gpusync_group_thread_rank(&block) == 0)
        *word = value;
    return !gpusync_group_sync(&block) && gpusync_lane_id() == gpusync_warp_width() - 1;
}

/* Runs between launches. */
GPUSYNC_KERNEL(change_salt, struct program_arguments, arguments)
{
    *arguments.results += 1000003;
}

#endif
