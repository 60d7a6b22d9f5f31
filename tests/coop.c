/* Groups. */
#include <math.h>

#include "grids.h"
#include "members.h"

const char image_name[] = "coop";

static const uint32_t block_sizes[] = {1, 31, 33, 48, 64, 65, 100, 128, 1024};

static void check_description(struct shape shape, struct group_spec spec,
                              struct description *on_device)
{
    const uint32_t threads = shape.block[0] * shape.block[1] * shape.block[2];
    const struct describe_arguments arguments = {spec, on_device};
    uint32_t members[1024];
    RUN("coop_describe", shape, arguments);
    struct description *all = download(on_device, threads_in(shape) * sizeof *all);
    for (uint32_t flat = 0; flat < threads_in(shape); flat++) {
        const uint32_t thread = flat % threads;
        const uint32_t size = members_of(spec, threads, thread, members);
        struct description want = {.status = size ? GPUSYNC_OK : GPUSYNC_MISUSE,
                                   .size = size,
                                   .num_threads = size,
                                   .lane = thread % warp_width};
        want.sync_status = want.status;
        while (want.rank < size && members[want.rank] != thread)
            want.rank++;
        for (uint32_t axis = 0, t = thread, b = flat / threads; axis < 3;
             t /= shape.block[axis], b /= shape.grid[axis], axis++)
            want.ids[axis] = (shape.grid[axis] * 10 + b % shape.grid[axis]) << 24 |
                             shape.block[axis] << 12 | t % shape.block[axis];
        if (memcmp(&all[flat], &want, sizeof want) != 0)
            ck_abort_msg("%s (first warp %u, count %u, mask %#llx), thread %u of %u: status %u, "
                         "rank %u of %u; wanted %u, %u of %u",
                         kind_name(spec.kind), spec.first_warp, spec.count,
                         (unsigned long long)spec.mask, thread, threads, all[flat].status,
                         all[flat].rank, all[flat].size, want.status, want.rank, size);
    }
    OK(gpusync_memory_free(context, all));
}

static void check_all_shapes(const struct group_spec *specs, size_t count)
{
    struct description *on_device = zeros(GPUSYNC_MEMORY_DEVICE, 1024 * sizeof *on_device);
    for (size_t i = 0; i < count; i++)
        check_description((struct shape){.grid = {1, 2, 2}, .block = {7, 3, 2}}, specs[i],
                          on_device);
    for (size_t j = 0; j < COUNT_OF(block_sizes); j++) {
        begin_part("blocks of %u", block_sizes[j]);
        if (skip_part_if(!affordable(4, block_sizes[j]), TOO_LARGE))
            continue;
        for (size_t i = 0; i < count; i++)
            check_description(SHAPE(1, block_sizes[j]), specs[i], on_device);
    }
}

START_TEST(ranks_and_sizes_match_the_host)
{
    const uint64_t full = low_bits(warp_width);
    const struct group_spec specs[] = {
        {.kind = KIND_THREAD},
        {.kind = KIND_WARP},
        {.kind = KIND_BLOCK},
        {.kind = KIND_LANES, .mask = full},
        {.kind = KIND_LANES, .mask = 0x15},
        {.kind = KIND_LANES, .mask = 1},
        {.kind = KIND_LANES, .mask = full ^ full >> 1},
        {.kind = KIND_LANES, .mask = full ^ full >> warp_width / 2},
        {.kind = KIND_LANES, .mask = full & 0xAAAAAAAAAAAAAAAA},
        {.kind = KIND_ACTIVE, .mask = 0x9000000090000306},
        {.kind = KIND_TILE, .count = 1},
        {.kind = KIND_TILE, .count = 4},
        {.kind = KIND_TILE, .count = warp_width / 2},
        {.kind = KIND_SPAN, .count = 1},
        {.kind = KIND_SPAN, .first_warp = 1, .count = 1, .id = 11},
        {.kind = KIND_SPAN, .count = 2, .id = 3},
        {.kind = KIND_SPAN, .first_warp = 2, .count = 2, .id = GPUSYNC_SPAN_IDS - 1}};
    check_all_shapes(specs, COUNT_OF(specs));
}
END_TEST

START_TEST(bad_groups_are_misuse_and_never_truncated)
{
    const struct group_spec specs[] = {{.kind = KIND_LANES, .mask = 0},
                                       {.kind = KIND_LANES, .mask = 1 | (uint64_t)1 << 40},
                                       {.kind = KIND_TILE, .count = 0},
                                       {.kind = KIND_TILE, .count = 3},
                                       {.kind = KIND_TILE, .count = 2 * warp_width},
                                       {.kind = KIND_SPAN, .count = 0},
                                       {.kind = KIND_SPAN, .count = 33},
                                       {.kind = KIND_SPAN, .first_warp = 1, .count = UINT32_MAX},
                                       {.kind = KIND_SPAN, .first_warp = 1U << 27, .count = 1},
                                       {.kind = KIND_SPAN, .count = 1, .id = GPUSYNC_SPAN_IDS}};
    check_all_shapes(specs, COUNT_OF(specs));
}
END_TEST

/* The threads of a ragged block that are in some group. */
static uint32_t count_members(struct group_spec spec)
{
    uint32_t count = 0;
    for (uint32_t thread = 0; thread < RAGGED_BLOCK; thread++)
        count += is_valid(spec, RAGGED_BLOCK, thread);
    return count;
}

static const struct {
    const char *name;
    enum coop_mode mode;
} syncs[] = {{"sync", COOP_SYNC}, {"named sync", COOP_NAMED}};

START_TEST(sync_carries_data_past_a_late_member)
{
    struct barrier_arguments arguments = {.exercise =
                                              make_exercise(2 * RAGGED_BLOCK, scaled(2000, 24))};
    arguments.exercise.timeout_ns = PATIENT_NS;
    arguments.exercise.mode = syncs[_i].mode;
    for (uint32_t kind = 0; kind < KINDS; kind++) {
        uint32_t size = 0;
        arguments.exercise.group = group_of_kind(kind, &size);
        change_salt_on(NULL, &arguments.exercise);
        RUN("coop_sync", SHAPE(2, RAGGED_BLOCK), arguments);
        EXPECT(&arguments.exercise, 2 * RAGGED_BLOCK, 2 * count_members(arguments.exercise.group),
               GPUSYNC_OK, arguments.exercise.rounds);
    }
}
END_TEST

START_TEST(spans_run_independently_after_a_warp_has_left)
{
    struct barrier_arguments arguments = {.exercise = make_exercise(5 * warp_width, 1000)};
    arguments.exercise.timeout_ns = PATIENT_NS;
    arguments.exercise.late_every = 30;
    arguments.exercise.mode = syncs[_i].mode;
    RUN("coop_two_spans", SHAPE(1, 5 * warp_width), arguments);
    EXPECT(&arguments.exercise, 3 * warp_width, 2 * warp_width, GPUSYNC_OK, 1000);
    EXPECT(&arguments.exercise, 5 * warp_width, 2 * warp_width, GPUSYNC_OK, SECOND_SPAN_ROUNDS);
}
END_TEST

START_TEST(span_that_times_out_fails_in_every_warp)
{
    struct barrier_arguments arguments = {.exercise = make_exercise(3 * warp_width, 2)};
    arguments.exercise.group = (struct group_spec){.kind = KIND_SPAN, .count = 3};
    arguments.exercise.timeout_ns = 20 * MS;
    arguments.exercise.late_ns = 2 * BRIEF_NS;
    RUN("coop_sync", SHAPE(1, 3 * warp_width), arguments);
    EXPECT(&arguments.exercise, 3 * warp_width, 3 * warp_width, GPUSYNC_TIMEOUT, 0);
}
END_TEST

static const struct {
    const char *name;
    enum coop_mode mode;
    gpusync_status status;
} span_failures[] = {{"it times out", COOP_SIBLING_TIMES_OUT, GPUSYNC_TIMEOUT},
                     {"it gives up", COOP_SIBLING_GIVES_UP, GPUSYNC_MISUSE},
                     {"the host aborts", COOP_SIBLING_STALLS, GPUSYNC_ABORTED}};

START_TEST(sibling_of_a_failed_span_leaves_too)
{
    gpusync_grid *grid = NULL;
    struct barrier_arguments arguments = make_barrier(&grid, 2, warp_width, 1, PATIENT_NS);
    arguments.exercise.mode = span_failures[_i].mode;
    arguments.exercise.timeout_ns = 50 * MS;
    LAUNCH("coop_sibling", SHAPE(1, 2 * warp_width), arguments);
    const uint64_t start_ns = now_ns();
    if (arguments.exercise.mode == COOP_SIBLING_STALLS) {
        await_report("span 1 of block (0,0,0) waiting");
        gpusync_grid_abort(grid);
    }
    finish(NULL);
    take_outcomes(&arguments.exercise, warp_width);
    EXPECT(&arguments.exercise, 2 * warp_width, warp_width, span_failures[_i].status, 0);
    expect_prompt_since(start_ns);
    gpusync_grid_destroy(grid);
}
END_TEST

static void check_collectives(const struct reduce_arguments *arguments, uint32_t threads)
{
    const size_t size = sizeof(struct numbers) * arguments->exercise.rounds * threads;
    const char *kind = kind_name(arguments->exercise.group.kind);
    uint32_t members[1024];
    begin_part("%s in a block of %u", kind, threads);
    OK(gpusync_memory_zero(context, arguments->results, size));
    RUN("coop_collectives", SHAPE(1, threads), *arguments);
    const struct numbers *results = download(arguments->results, size);
    for (uint32_t i = 0; i < arguments->exercise.rounds * threads; i++) {
        const uint32_t round = i / threads;
        const uint32_t count = members_of(arguments->exercise.group, threads, i % threads, members);
        const struct numbers *got = &results[i];
        if (count == 0)
            continue;
        if (i % threads == members[0])
            expect_numbers(got, round, members, count, 1);
        if (got->broadcast32 != numbers_of(round, members[round * 37 % count]).broadcast32 ||
            got->broadcast64 != numbers_of(round, members[count - 1 - round % count]).broadcast64 ||
            memcmp((const char *)got, (const char *)&results[round * threads + members[0]],
                   sizeof *got) != 0)
            ck_abort_msg(
                "%s, round %u: thread %u has a wrong broadcast, or differs from its leader", kind,
                round, i % threads);
    }
    RUN("coop_collectives", SHAPE(1, threads), *arguments);
    ck_assert_msg(memcmp((const char *)results, download(arguments->results, size), size) == 0,
                  "%s: a second run gave other bits", kind);
}

START_TEST(collectives_match_the_host_back_to_back)
{
    const uint32_t rounds = scaled(60, 5);
    struct reduce_arguments arguments = {
        .exercise = make_exercise(1024, rounds),
        .results = zeros(GPUSYNC_MEMORY_DEVICE, sizeof(struct numbers) * rounds * 1024)};
    arguments.exercise.timeout_ns = PATIENT_NS;
    for (uint32_t kind = 0; kind < KINDS; kind++) {
        uint32_t size = 0;
        arguments.exercise.group = group_of_kind(kind, &size);
        check_collectives(&arguments, RAGGED_BLOCK);
    }
    arguments.exercise.group =
        (struct group_spec){.kind = KIND_LANES, .mask = low_bits(warp_width) & 0xD6DB6DB6DB6DB6DB};
    check_collectives(&arguments, warp_width);
    arguments.exercise.group.kind = KIND_BLOCK;
    check_collectives(&arguments, scaled(512, warp_width + 1));
}
END_TEST

START_TEST(reductions_order_zeros_ignore_nans_and_refuse_bad_arguments)
{
    const struct edge_values in[] = {{.least = NAN, .most = -0.0, .broadcast = 1},
                                     {.least = 0.0F, .most = NAN, .anded = 2},
                                     {.least = -0.0F, .most = 0.0},
                                     {.least = 5, .most = -(double)INFINITY}};
    const struct edge_arguments arguments = {upload(in, sizeof in)};
    RUN("coop_edges", SHAPE(1, COUNT_OF(in)), arguments);
    const struct edge_values *out = download(arguments.threads, sizeof in);
    for (size_t i = 0; i < COUNT_OF(in); i++) {
        ck_assert(out[i].least == 0 && signbit(out[i].least));
        ck_assert(out[i].most == 0 && !signbit(out[i].most));
        ck_assert(out[i].broadcast_status == GPUSYNC_MISUSE && out[i].broadcast == in[i].broadcast);
        ck_assert(out[i].and_status == GPUSYNC_MISUSE && out[i].anded == in[i].anded);
    }
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("coop");
    TCase *tests = add_case(suite, "coop");
    tcase_add_test(tests, ranks_and_sizes_match_the_host);
    tcase_add_test(tests, bad_groups_are_misuse_and_never_truncated);
    ADD_ROWS(tests, sync_carries_data_past_a_late_member, syncs);
    ADD_ROWS(tests, spans_run_independently_after_a_warp_has_left, syncs);
    tcase_add_test(tests, span_that_times_out_fails_in_every_warp);
    ADD_ROWS(tests, sibling_of_a_failed_span_leaves_too, span_failures);
    tcase_add_test(tests, collectives_match_the_host_back_to_back);
    tcase_add_test(tests, reductions_order_zeros_ignore_nans_and_refuse_bad_arguments);
    return suite;
}
