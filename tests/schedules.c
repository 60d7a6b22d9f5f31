/* A property test on the CPU's seeded schedules: nobody leaves early, even after a mistake,
 * and nothing deadlocks.
 * GPUSYNC_SEEDS=FIRST:COUNT runs other seeds. */
#include "mistaken.h"
#include "scenarios.h"

const char image_name[] = "soak";

START_TEST(drawn_sequence_holds_under_its_schedule)
{
    const uint32_t residencies[] = {2, 3, 5, 7, 12, 36};
    const uint32_t seed = (uint32_t)_i;
    seed_draws(seed);
    const uint32_t drawn = residencies[draw(COUNT_OF(residencies))];
    begin_part("%u resident blocks", drawn);
    const uint32_t blocks =
        skip_part_if(UNDER_TSAN && drawn > residencies[0], TOO_LARGE ", so fewer run")
            ? residencies[0]
            : drawn;
    unsetenv("GPUSYNC_CPU_WARP");
    printf("GPUSYNC_SEEDS=%u:1 replays this\n", seed);
    fflush(stdout);
    open_device((gpusync_context_options){.cpu_seed = 1 + draw(UINT32_MAX),
                                          .cpu_warp_width = 32U << draw(2),
                                          .cpu_resident_blocks = blocks});
    open_scenarios(blocks);
    for (int step = 0; step < 8; step++)
        run_scenario(draw(2) ? BARRIER : (enum primitive)draw(PRIMITIVES),
                     (struct limits){.blocks = blocks,
                                     .grids = 1,
                                     .rounds = blocks > 7 ? 4 : 16,
                                     .faults = blocks <= 7});
    close_scenarios();
    close_device();
}
END_TEST

/* Some participants stall for longer than a wait takes to turn slow, or to leave a note. */
static void draw_timing(struct exercise *exercise)
{
    const uint64_t stalls_ns[] = {0, 3000, 100000, 2 * MS, 20 * MS};
    exercise->seed = 1 + draw(UINT32_MAX);
    exercise->late_ns = stalls_ns[draw(COUNT_OF(stalls_ns))];
    exercise->rounds = exercise->late_ns > MS ? 6 : 12;
    exercise->late_every = exercise->late_ns > MS ? 4 : 1 + draw(3);
    change_salt_on(NULL, exercise);
}

static void draw_sessions(struct stage *stage, uint32_t blocks)
{
    struct mistake_arguments arguments = stage->arguments;
    const uint32_t harmless = WAY_OWN | WAY_COPY | WAY_REOPEN | WAY_SYSTEM;
    const bool is_block = draw(2);
    const uint32_t threads = is_block ? 1 + draw(5) : GROUP_BLOCK;
    uint32_t members = 0;
    if (!is_block)
        arguments.exercise.group = group_of_kind(acting_kinds[1 + draw(KINDS - 2)], &members);
    arguments.ways = 1 + draw(harmless);
    if (draw(2))
        arguments.ways |= is_block ? (uint32_t)WAY_ONCE << draw(3) : WAY_COPY_ARRIVES;
    arguments.habits = draw(4) ? 0 : OPENS_MANY;
    draw_timing(&arguments.exercise);
    begin_part("ways %#x, habits %#x", arguments.ways, arguments.habits);
    RUN("mistake_grid", SHAPE(blocks, threads), arguments);
    const uint32_t refused = count_refused(&arguments.exercise, blocks * threads);
    ck_assert(refused == 0 || arguments.ways > harmless);
    if (refused) {
        OK(gpusync_grid_reset(stage->grids));
        reset_ranks(&stage->ranks);
    }
}

static void draw_warps(struct stage *stage, uint32_t blocks)
{
    struct mistake_arguments arguments = stage->arguments;
    arguments.exercise.group.kind = KIND_WARP;
    arguments.habits = EVERY_GROUP_OPENS | EVERY_GROUP_ARRIVES;
    draw_timing(&arguments.exercise);
    begin_part("two warps");
    RUN("mistake_grid", SHAPE(blocks, warp_width + 1), arguments);
    ck_assert_uint_gt(count_refused(&arguments.exercise, blocks * (warp_width + 1)), 0);
    OK(gpusync_grid_reset(stage->grids));
}

static void draw_spans(struct stage *stage, uint32_t blocks)
{
    struct mistake_arguments arguments = stage->arguments;
    (void)blocks;
    draw_timing(&arguments.exercise);
    begin_part("two spans");
    RUN("mistake_spans", SHAPE(1, 4 * warp_width), arguments);
    count_refused(&arguments.exercise, 4 * warp_width);
    OK(gpusync_grid_reset(stage->grids));
}

/* Each launch has a thread of its own, so only their inner orders replay. */
static void draw_streams(struct stage *stage, uint32_t blocks)
{
    struct mistake_arguments arguments[2];
    struct shape shapes[2];
    begin_part("two streams");
    for (int i = 0; i < 2; i++) {
        arguments[i] = apart(stage->arguments, blocks);
        shapes[i] = SHAPE(blocks, 1);
        draw_timing(&arguments[i].exercise);
        OK(gpusync_stream_create(context, &shapes[i].stream));
    }
    finish(NULL);
    for (int i = 0; i < 2; i++)
        LAUNCH("mistake_grid", shapes[i], arguments[i]);
    for (int i = 0; i < 2; i++) {
        gpusync_stream_destroy(context, shapes[i].stream);
        count_refused(&arguments[i].exercise, blocks);
    }
    OK(gpusync_grid_reset(stage->grids));
}

/* Rank 0 has failed before it arrives, so nobody may pass. */
static void draw_failed_rank(void)
{
    struct stage stage;
    uint32_t members = 2;
    open_stage(&stage, 3, 2, 3);
    stage.arguments.exercise.group =
        (struct group_spec){.kind = draw(2) ? KIND_SPAN : KIND_BLOCK, .count = 1};
    stage.arguments.ways = draw(2) ? WAY_REOPEN : WAY_OWN;
    stage.arguments.exercise.late_every = 0;
    begin_part("a rank that has failed");
    for (int again = 0; again < 40; again++) {
        stage.arguments.habits = again % 2 ? ARRIVES_TWICE : FAILS_FIRST;
        stage.arguments.exercise.seed = 1 + draw(UINT32_MAX);
        RUN("mistake_lsa", SHAPE(3, members), stage.arguments);
        EXPECT(&stage.arguments.exercise, 3 * members, 3 * members, GPUSYNC_MISUSE, 0);
        reset_ranks(&stage.ranks);
    }
    close_stage(&stage);
}

START_TEST(drawn_mistakes_give_no_false_success)
{
    void (*const mistakes[])(struct stage *, uint32_t) = {
        draw_sessions, draw_sessions, draw_sessions, draw_warps, draw_spans, draw_streams};
    const uint32_t sizes[] = {2, 3, 5, UNDER_TSAN ? 2 : 10};
    struct stage stage;
    seed_draws((uint32_t)_i);
    const uint32_t blocks = sizes[draw(COUNT_OF(sizes))];
    open_device((gpusync_context_options){.cpu_seed = 1 + draw(UINT32_MAX)});
    use_image("mistakes");
    open_stage(&stage, blocks, 2 * GROUP_BLOCK, 1);
    for (int step = 0; step < 6; step++)
        mistakes[draw(COUNT_OF(mistakes))](&stage, blocks);
    close_stage(&stage);
    draw_failed_rank();
    close_device();
}
END_TEST

Suite *make_suite(void)
{
    const char *seeds = getenv("GPUSYNC_SEEDS");
    char *end = NULL;
    const int first = seeds ? (int)strtol(seeds, &end, 10) : 1;
    const int count = seeds && *end == ':' ? (int)strtol(end + 1, NULL, 10) : 24;
    Suite *suite = suite_create("schedules");
    TCase *tests = add_bare_case(suite, "own context");
    tcase_add_loop_test(tests, drawn_sequence_holds_under_its_schedule, first, first + count);
    tcase_add_loop_test(tests, drawn_mistakes_give_no_false_success, first, first + count);
    return suite;
}
