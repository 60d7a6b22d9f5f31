/* Scans, what groups do lane by lane, and the lighter groups. */
#include <math.h>

#include "lanes_arguments.h"
#include "members.h"

const char image_name[] = "lanes";

/* A group, as one of its members sees it. */
struct members {
    uint32_t threads[1024];
    uint32_t count;
    uint32_t rank;
    bool is_wide;
};

typedef void check_fn(const void *result, uint32_t round, const struct members *group);

/* Runs a kernel with each kind of group, and checks each member's result of each round. */
static void check_each_kind(const char *kernel, size_t size, check_fn *check)
{
    const uint32_t rounds = scaled(60, 10);
    const uint32_t most = scaled(1024, RAGGED_BLOCK);
    struct lanes_arguments arguments = {.exercise = make_exercise(1, rounds)};
    struct members members;
    arguments.exercise.timeout_ns = PATIENT_NS;
    for (uint32_t row = 0; row < KINDS + 2; row++) {
        const uint32_t threads = row == KINDS ? most : row > KINDS ? warp_width : RAGGED_BLOCK;
        uint32_t unused = 0;
        struct group_spec *group = &arguments.exercise.group;
        *group = group_of_kind(row == KINDS ? KIND_BLOCK : row > KINDS ? KIND_LANES : row, &unused);
        if (row > KINDS)
            group->mask = low_bits(warp_width) & 0xD6DB6DB6DB6DB6DB;
        begin_part("%s in a block of %u", kind_name(group->kind), threads);
        arguments.results = zeros(GPUSYNC_MEMORY_DEVICE, size * rounds * threads);
        RUN(kernel, SHAPE(1, threads), arguments);
        const char *results = download(arguments.results, size * rounds * threads);
        for (uint32_t thread = 0; thread < threads; thread++) {
            members.count = members_of(*group, threads, thread, members.threads);
            members.is_wide = group->kind == KIND_BLOCK || group->kind == KIND_SPAN;
            for (members.rank = 0;
                 members.rank < members.count && members.threads[members.rank] != thread;)
                members.rank++;
            for (uint32_t round = 0; members.rank < members.count && round < rounds; round++)
                check(results + size * (round * threads + thread), round, &members);
        }
    }
}

#define COMBINE(op, a, b, unsigned_type)                                \
    ((op) == GPUSYNC_OP_SUM   ? (unsigned_type)(a) + (unsigned_type)(b) \
     : (op) == GPUSYNC_OP_AND ? (unsigned_type)(a) & (unsigned_type)(b) \
     : (op) == GPUSYNC_OP_OR                                            \
         ? (unsigned_type)(a) | (unsigned_type)(b)                      \
         : (unsigned_type)(((a) < (b)) == ((op) == GPUSYNC_OP_MIN) ? (a) : (b)))

static double combine_floats(gpusync_op op, double a, double b)
{
    return op == GPUSYNC_OP_SUM ? a + b : op == GPUSYNC_OP_MIN ? fmin(a, b) : fmax(a, b);
}

/* The scan of the first @p count members. */
static struct numbers scan_on_host(uint32_t round, const uint32_t *members, uint32_t count)
{
    static const struct numbers starts[] = {
        [GPUSYNC_OP_MIN] = {INT32_MAX, UINT32_MAX, INT64_MAX, UINT64_MAX, .f64 = INFINITY,
                            .f32 = INFINITY},
        [GPUSYNC_OP_MAX] = {INT32_MIN, 0, INT64_MIN, 0, .f64 = -INFINITY, .f32 = -INFINITY},
        [GPUSYNC_OP_AND] = {-1, UINT32_MAX, -1, .u64 = UINT64_MAX},
        [GPUSYNC_OP_OR] = {0}};
    const gpusync_op op = integer_op(round);
    struct numbers all = starts[op];
    all.f32 = starts[float_op(round)].f32;
    all.f64 = starts[float_op(round)].f64;
    for (uint32_t i = 0; i < count; i++) {
        const struct numbers n = numbers_of(round, members[i]);
        all.i32 = (int32_t)COMBINE(op, all.i32, n.i32, uint32_t);
        all.u32 = COMBINE(op, all.u32, n.u32, uint32_t);
        all.i64 = (int64_t)COMBINE(op, all.i64, n.i64, uint64_t);
        all.u64 = COMBINE(op, all.u64, n.u64, uint64_t);
        all.f32 = (float)combine_floats(float_op(round), all.f32, n.f32);
        all.f64 = combine_floats(float_op(round), all.f64, n.f64);
    }
    return all;
}

static bool agree(const struct numbers *a, const struct numbers *b)
{
    return a->i32 == b->i32 && a->u32 == b->u32 && a->i64 == b->i64 && a->u64 == b->u64 &&
           a->f32 == b->f32 && a->f64 == b->f64 && !signbit(a->f64) == !signbit(b->f64) &&
           a->status == b->status;
}

static void check_scan(const void *result, uint32_t round, const struct members *group)
{
    const struct scanned *got = result;
    const struct numbers own =
        scan_on_host(round, group->threads, group->rank + (scan_of(round) == GPUSYNC_INCLUSIVE));
    struct numbers total = scan_on_host(round, group->threads, group->count);
    total.u32 = 0; /* which is not asked for */
    if (!agree(&got->own, &own) || !agree(&got->total, &total))
        ck_abort_msg("%sround %u: rank %u has a wrong %s", current_part(), round, group->rank,
                     agree(&got->own, &own) ? "total" : "prefix");
}

START_TEST(scans_match_the_host_back_to_back)
{
    check_each_kind("lanes_scan", sizeof(struct scanned), check_scan);
}
END_TEST

static void check_shuffle(const void *result, uint32_t round, const struct members *group)
{
    const struct shuffled *got = result;
    const uint32_t self = group->threads[group->rank];
    struct shuffled want = {numbers_of(round, self), .refused = GPUSYNC_MISUSE,
                            .part_sum = group->is_wide ? self : 0};
    want.own.status = group->is_wide ? GPUSYNC_MISUSE : GPUSYNC_OK;
    for (uint32_t other = 0; other < group->count && !group->is_wide; other++) {
        const uint32_t thread = group->threads[other];
        const struct numbers theirs = numbers_of(round, thread);
        if (other == source_of(round, group->rank, group->count))
            want.own = (struct numbers){want.own.i32, theirs.u32, want.own.i64,
                                        theirs.u64,   theirs.f64, .f32 = theirs.f32};
        want.votes |= (uint64_t)(vote_of(round, thread) != 0) << other;
        if (!vote_of(round, thread) == !vote_of(round, self)) {
            want.part.rank += other < group->rank;
            want.part.size++;
            want.part_sum += thread;
        }
    }
    if (!agree(&got->own, &want.own) || got->refused != want.refused || got->votes != want.votes)
        ck_abort_msg("%sround %u: rank %u has a wrong shuffle or ballot", current_part(), round,
                     group->rank);
    if (got->part.rank != want.part.rank || got->part.size != want.part.size ||
        got->part_sum != want.part_sum)
        ck_abort_msg("%sround %u: rank %u is in a wrong part", current_part(), round, group->rank);
}

START_TEST(shuffles_ballots_and_parts_match_the_host_or_are_refused)
{
    check_each_kind("lanes_shuffle", sizeof(struct shuffled), check_shuffle);
}
END_TEST

START_TEST(tiles_clipped_lanes_and_bare_blocks_know_their_places)
{
    const struct group_spec specs[] = {{KIND_TILE, .count = 8, .mask = UINT64_MAX},
                                       {KIND_WARP, .count = warp_width, .mask = 0xAAAAAAAAAAAAAAAA},
                                       {KIND_TILE, .count = 3, .mask = (uint64_t)1 << 63},
                                       {KIND_BLOCK, .mask = 0}};
    const struct shape shape = {.grid = {1, 1, 1}, .block = {7, 5, 3}};
    const uint32_t threads = threads_in(shape);
    struct lanes_arguments arguments = {.results = dirty(threads * sizeof(struct placed))};
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        const uint32_t width = i < 2 ? specs[i].count : threads;
        arguments.exercise.group = specs[i];
        RUN("lanes_place", shape, arguments);
        const struct placed *got = download(arguments.results, threads * sizeof *got);
        for (uint32_t thread = 0; thread < threads; thread++) {
            const uint32_t lane = thread % warp_width;
            const uint64_t mask =
                specs[i].mask & low_bits(warp_width) & low_bits(threads - thread + lane);
            struct placed want = {thread / width, (threads + width - 1) / width,
                                  .bare = {thread, threads}};
            if (mask >> lane & 1)
                want.clipped =
                    (struct membership){(uint32_t)__builtin_popcountll(mask & low_bits(lane)),
                                        (uint32_t)__builtin_popcountll(mask)};
            if (memcmp(&got[thread], &want, sizeof want) != 0)
                ck_abort_msg("row %zu: thread %u has a wrong place", i, thread);
        }
    }
}
END_TEST

START_TEST(bare_block_carries_data_and_refuses_the_rest)
{
    gpusync_signal *signals = NULL;
    struct lanes_arguments arguments = {.exercise =
                                            make_exercise(2 * RAGGED_BLOCK, scaled(2000, 24))};
    OK(gpusync_signal_create(context, 1, NULL, &signals));
    OK(gpusync_signal_get_view(signals, &arguments.signals));
    RUN("lanes_bare_block", SHAPE(2, RAGGED_BLOCK), arguments);
    EXPECT(&arguments.exercise, 2 * RAGGED_BLOCK, 2 * RAGGED_BLOCK, GPUSYNC_OK,
           arguments.exercise.rounds);
    FAILS(gpusync_signal_status(signals), GPUSYNC_MISUSE, "the group is invalid");
    gpusync_signal_destroy(signals);
}
END_TEST

START_TEST(block_that_opens_again_lets_its_spans_finish)
{
    const uint32_t threads = 4 * warp_width;
    struct lanes_arguments arguments = {.exercise = make_exercise(threads, 8)};
    arguments.exercise.late_ns = 2 * MS;
    arguments.exercise.timeout_ns = PATIENT_NS / 8;
    RUN("lanes_block_again", SHAPE(1, threads), arguments);
    EXPECT(&arguments.exercise, threads, threads, GPUSYNC_OK, arguments.exercise.rounds);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("lanes");
    TCase *tests = add_case(suite, "lanes");
    tcase_add_test(tests, scans_match_the_host_back_to_back);
    tcase_add_test(tests, shuffles_ballots_and_parts_match_the_host_or_are_refused);
    tcase_add_test(tests, tiles_clipped_lanes_and_bare_blocks_know_their_places);
    tcase_add_test(tests, bare_block_carries_data_and_refuses_the_rest);
    tcase_add_test(tests, block_that_opens_again_lets_its_spans_finish);
    return suite;
}
