/* Verification kernels of scans, of what groups do lane by lane, and of the lighter groups. */
#include "verify.h"

#include "lanes_arguments.h"

#define OPEN_GROUP(group)                                                     \
    GPUSYNC_SCRATCH(scratch);                                                 \
    gpusync_group block;                                                      \
    gpusync_group group;                                                      \
    gpusync_group_block(&block, scratch);                                     \
    gpusync_group_override_timeout(&block, arguments.exercise.timeout_ns);    \
    if (make_group(&(group), &block, arguments.exercise.group) != GPUSYNC_OK) \
    return

GPUSYNC_DEVICE uint32_t result_of(uint32_t round)
{
    return round * gpusync_block_count() * gpusync_thread_count() + flat_thread();
}

GPUSYNC_KERNEL(lanes_scan, struct lanes_arguments, arguments)
{
    OPEN_GROUP(group);
    for (uint32_t round = 0; round < arguments.exercise.rounds; round++) {
        struct scanned *out = (struct scanned *)arguments.results + result_of(round);
        struct numbers *n = &out->own;
        const gpusync_scan scan = scan_of(round);
        *n = numbers_of(round, flat_thread());
        hold_back(&arguments.exercise, round + 1, gpusync_group_thread_rank(&group),
                  gpusync_group_size(&group));
        n->status |=
            gpusync_group_scan_i32(&group, integer_op(round), scan, &n->i32, &out->total.i32);
        n->status |=
            gpusync_group_scan_u32(&group, integer_op(round), scan, &n->u32, GPUSYNC_PRIV_NULL);
        n->status |=
            gpusync_group_scan_i64(&group, integer_op(round), scan, &n->i64, &out->total.i64);
        n->status |=
            gpusync_group_scan_u64(&group, integer_op(round), scan, &n->u64, &out->total.u64);
        n->status |=
            gpusync_group_scan_f32(&group, float_op(round), scan, &n->f32, &out->total.f32);
        n->status |=
            gpusync_group_scan_f64(&group, float_op(round), scan, &n->f64, &out->total.f64);
    }
}

GPUSYNC_KERNEL(lanes_shuffle, struct lanes_arguments, arguments)
{
    OPEN_GROUP(group);
    const uint32_t rank = gpusync_group_thread_rank(&group);
    const uint32_t size = gpusync_group_size(&group);
    for (uint32_t round = 0; round < arguments.exercise.rounds; round++) {
        struct shuffled *out = (struct shuffled *)arguments.results + result_of(round);
        struct numbers *n = &out->own;
        const uint32_t source = source_of(round, rank, size);
        gpusync_group part = group;
        *n = numbers_of(round, flat_thread());
        hold_back(&arguments.exercise, round + 1, rank, size);
        out->refused = gpusync_group_shuffle_u32(&group, &n->u32, rank + 1);
        n->status |= gpusync_group_shuffle_u32(&group, &n->u32, source);
        n->status |= gpusync_group_shuffle_u64(&group, &n->u64, source);
        n->status |= gpusync_group_shuffle_f32(&group, &n->f32, source);
        n->status |= gpusync_group_shuffle_f64(&group, &n->f64, source);
        n->status |= gpusync_group_ballot(&group, vote_of(round, flat_thread()), &out->votes);
        n->status |= gpusync_group_partition(&part, &part, vote_of(round, flat_thread()));
        out->part.rank = gpusync_group_thread_rank(&part);
        out->part.size = gpusync_group_size(&part);
        out->part_sum = flat_thread();
        n->status |= gpusync_group_reduce_u32(&part, GPUSYNC_OP_SUM, &out->part_sum);
    }
}

GPUSYNC_KERNEL(lanes_place, struct lanes_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    struct placed *out = (struct placed *)arguments.results + flat_thread();
    gpusync_group block;
    gpusync_group group;
    gpusync_group_block(&block, scratch);
    make_group(&group, &block, arguments.exercise.group);
    out->tile_rank = gpusync_group_tile_rank(&group);
    out->tile_count = gpusync_group_tile_count(&group);
    gpusync_group_lanes_clipped(&group, arguments.exercise.group.mask);
    out->clipped.rank = gpusync_group_thread_rank(&group);
    out->clipped.size = gpusync_group_size(&group);
    gpusync_group_bare_block(&group);
    out->bare.rank = gpusync_group_thread_rank(&group);
    out->bare.size = gpusync_group_size(&group);
}

/* A bare block syncs. Any other call that it gets away with counts as a stale word. */
GPUSYNC_KERNEL(lanes_bare_block, struct lanes_arguments, arguments)
{
    const struct exercise *exercise = &arguments.exercise;
    struct outcome *outcome = begin(exercise);
    gpusync_group block;
    gpusync_group other;
    gpusync_signal_session signals;
    uint32_t word = 0;
    uint64_t votes = 0;
    int predicate = 0;
    gpusync_group_bare_block(&block);
    const uint32_t rank = gpusync_group_thread_rank(&block);
    const uint32_t size = gpusync_group_size(&block);
    const uint32_t base = flat_thread() - rank;
    for (uint32_t round = 1; round <= exercise->rounds; round++) {
        hold_back(exercise, round, rank, size);
        write_word(exercise, exercise->payload, round, base + rank);
        if (!count_call(outcome,
                        round % 2 ? gpusync_group_sync(&block) : gpusync_group_sync_named(&block)))
            return;
        check_word(exercise, outcome, exercise->payload, round, base + size - 1 - rank);
    }
    outcome->stale +=
        !gpusync_group_broadcast_u32(&block, &word, 0) || !gpusync_group_all(&block, &predicate) ||
        !gpusync_group_reduce_u32(&block, GPUSYNC_OP_SUM, &word) ||
        !gpusync_group_scan_u32(&block, GPUSYNC_OP_SUM, GPUSYNC_INCLUSIVE, &word,
                                GPUSYNC_PRIV_NULL) ||
        !gpusync_group_shuffle_u32(&block, &word, 0) || !gpusync_group_ballot(&block, 1, &votes) ||
        !gpusync_group_partition(&other, &block, 1) ||
        !gpusync_group_span(&other, &block, 0, 1, 0) ||
        !gpusync_signal_open(&signals, &arguments.signals, &block);
}

/* The first two warps vote, one of them late, while the others go on to open the block again. */
GPUSYNC_KERNEL(lanes_block_again, struct lanes_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    const struct exercise *exercise = &arguments.exercise;
    struct outcome *outcome = begin(exercise);
    for (uint32_t round = 1; round <= exercise->rounds; round++) {
        gpusync_group block;
        gpusync_group span;
        const int is_late = warp_id() == round % 2;
        int predicate = is_late;
        gpusync_group_block(&block, scratch);
        gpusync_group_override_timeout(&block, exercise->timeout_ns);
        gpusync_sleep(is_late ? 2 * exercise->late_ns : warp_id() < 2 ? 0 : exercise->late_ns);
        if (gpusync_group_span(&span, &block, 0, 2, 0) == GPUSYNC_OK) {
            outcome->status |= gpusync_group_any(&span, &predicate);
            outcome->stale += !predicate;
        }
        outcome->passed++;
    }
}
