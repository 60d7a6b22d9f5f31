/* Mistakes are harmless or refused, and what only looks like one is not refused. */
#include <gpusync/private/state.h>

#include "base/word.h"
#include "grids.h"
#include "mistaken.h"

const char image_name[] = "mistakes";
static struct stage stage;
static struct mistake_arguments *const arguments = &stage.arguments;
static struct exercise *const exercise = &stage.arguments.exercise;

#define BLOCKS 4U
#define THREADS (BLOCKS * GROUP_BLOCK)
#define WHOLE SHAPE(BLOCKS, GROUP_BLOCK)
#define ONE_RANK 1

static const struct {
    const char *name;
} builds[] = {{"default"}, {"checked"}};

static void use_checked_build(void)
{
    use_image("mistakes_checked");
}

/* Opens the stage under row @p build. Returns whether that has the checks. */
static bool open_under(int build, uint32_t blocks, int32_t ranks)
{
    if (build)
        use_checked_build();
    open_stage(&stage, blocks, GROUP_BLOCK, ranks);
    return build || on_cpu();
}

static uint32_t choose_kind(enum group_kind kind)
{
    uint32_t members = 0;
    exercise->group = group_of_kind(kind, &members);
    return members;
}

static void run_healthy(const char *kernel, struct shape shape, uint32_t members)
{
    exercise->seed += 7;
    change_salt_on(NULL, exercise);
    RUN(kernel, shape, *arguments);
    EXPECT(exercise, threads_in(shape), shape.grid[0] * members, GPUSYNC_OK, exercise->rounds);
    ck_assert(!gpusync_context_failed(context));
}

static const struct {
    const char *name;
    uint32_t ways;
} harmless[] = {{"only copies", WAY_COPY},
                {"copies", WAY_OWN | WAY_COPY},
                {"reopened", WAY_OWN | WAY_REOPEN},
                {"beside a system session", WAY_OWN | WAY_SYSTEM},
                {"all of them", WAY_OWN | WAY_COPY | WAY_REOPEN | WAY_SYSTEM}};

START_TEST(copies_and_second_sessions_agree)
{
    open_under(_i, BLOCKS, ONE_RANK);
    for (size_t kind = 0; kind < COUNT_OF(acting_kinds); kind++) {
        const uint32_t members = choose_kind(acting_kinds[kind]);
        for (size_t i = kind ? COUNT_OF(harmless) - 1 : 0; i < COUNT_OF(harmless); i++) {
            begin_part("%s", harmless[i].name);
            arguments->ways = harmless[i].ways;
            run_healthy("mistake_grid", WHOLE, members);
        }
        begin_part("with no receipt left");
        arguments->habits = OPENS_MANY;
        run_healthy("mistake_grid", WHOLE, members);
        begin_part("with ranks that pass from block to block");
        arguments->ways = WAY_OWN | WAY_COPY;
        arguments->habits = CHANGES_RANKS | ONLY_SYNCS;
        run_healthy("mistake_grid", WHOLE, members);
        arguments->habits = 0;
    }
    close_stage(&stage);
}
END_TEST

START_TEST(copies_agree_in_a_larger_grid)
{
    const struct shape shape = SHAPE(blocks_in_class(MEDIUM_GRID), threads_in_class(MEDIUM_GRID));
    open_under(_i, shape.grid[0], ONE_RANK);
    arguments->ways = WAY_OWN | WAY_COPY | WAY_REOPEN;
    run_healthy("mistake_grid", shape, shape.block[0]);
    close_stage(&stage);
}
END_TEST

static const struct {
    const char *name;
    uint32_t ways;
    enum group_kind kind;
} out_of_step[] = {{"sync_once", WAY_OWN | WAY_ONCE, KIND_BLOCK},
                   {"another scratch", WAY_OWN | WAY_OTHER_SCRATCH, KIND_BLOCK},
                   {"a copy of a new session arrives", WAY_COPY_ARRIVES, KIND_BLOCK},
                   {"a copy arrives", WAY_OWN | WAY_COPY_ARRIVES, KIND_BLOCK},
                   {"both arrive", WAY_OWN | WAY_BOTH_ARRIVE, KIND_BLOCK},
                   {"a warp and its copy arrive", WAY_BOTH_ARRIVE, KIND_WARP},
                   {"a warp's copy arrives", WAY_OWN | WAY_COPY_ARRIVES, KIND_WARP}};

START_TEST(session_that_is_out_of_step_is_refused)
{
    open_under(_i, BLOCKS, ONE_RANK);
    exercise->rounds = 60;
    for (size_t i = 0; i < COUNT_OF(out_of_step); i++) {
        begin_part("%s", out_of_step[i].name);
        const uint32_t members = choose_kind(out_of_step[i].kind);
        arguments->ways = out_of_step[i].ways;
        change_salt_on(NULL, exercise);
        RUN("mistake_grid", WHOLE, *arguments);
        ck_assert_uint_eq(count_refused(exercise, THREADS), (uintmax_t)BLOCKS * members);
        FAILS(gpusync_grid_status(stage.grids), GPUSYNC_MISUSE, "a session is out of step");
        OK(gpusync_grid_reset(stage.grids));
    }
    close_stage(&stage);
}
END_TEST

static struct shape on_new_stream(struct shape shape)
{
    OK(gpusync_stream_create(context, &shape.stream));
    return shape;
}

/* Launches the stage's arguments, and waits until the report says @p words. */
static struct shape start(const char *kernel, struct shape shape, const char *words)
{
    shape = on_new_stream(shape);
    LAUNCH(kernel, shape, *arguments);
    await_report(words);
    return shape;
}

/* Runs another launch meanwhile, and then lets the @p first end. */
static void run_beside(struct shape first, const char *kernel, struct shape shape,
                       struct mistake_arguments second)
{
    shape = on_new_stream(shape);
    second.gate_round = 0;
    RUN(kernel, shape, second);
    OK(gpusync_signal_host_set(stage.gate, 0, 1));
    gpusync_stream_destroy(context, first.stream);
    gpusync_stream_destroy(context, shape.stream);
    OK(gpusync_signal_reset(stage.gate));
}

/* Every block's first warp and the others wait at the gate. */
static const char *all_at_gate(uint32_t blocks)
{
    static char words[64];
    snprintf(words, sizeof words, "%u wait for that in all", blocks * GROUP_BLOCK / warp_width);
    return words;
}

/* As under dependent launch. The gate stands for the wait for the earlier kernel. */
START_TEST(session_may_open_while_an_earlier_launch_runs)
{
    open_under(_i, BLOCKS, BLOCKS);
    arguments->gate_round = 1;
    const char *const kernels[] = {"mistake_grid", "mistake_lsa"};
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        begin_part("%s", kernels[i]);
        const struct mistake_arguments earlier = apart(*arguments, THREADS);
        change_salt_on(NULL, exercise);
        finish(NULL);
        run_beside(start(kernels[i], WHOLE, all_at_gate(BLOCKS)), kernels[i], WHOLE, earlier);
        EXPECT(&earlier.exercise, THREADS, THREADS, GPUSYNC_OK, exercise->rounds);
        EXPECT(exercise, THREADS, THREADS, GPUSYNC_OK, exercise->rounds);
    }
    close_stage(&stage);
}
END_TEST

START_TEST(subset_may_span_two_launches)
{
    open_under(_i, BLOCKS, ONE_RANK);
    const struct shape half = SHAPE(BLOCKS / 2, GROUP_BLOCK);
    arguments->habits = IS_SUBSET;
    arguments->count = BLOCKS;
    struct mistake_arguments second = apart(*arguments, THREADS);
    second.exercise.payload = exercise->payload;
    second.first = BLOCKS / 2;
    run_beside(start("mistake_grid", half, "2 of 4 participants"), "mistake_grid", half, second);
    EXPECT(exercise, THREADS / 2, THREADS / 2, GPUSYNC_OK, exercise->rounds);
    EXPECT(&second.exercise, THREADS / 2, THREADS / 2, GPUSYNC_OK, exercise->rounds);
    close_stage(&stage);
}
END_TEST

static const struct {
    const char *name;
    uint32_t gate_round;
    uint32_t
        first_missing; /* the first launch's blocks from here on return, and the second's before */
    uint32_t second_first;
} overlaps[] = {{"in a round", .first_missing = BLOCKS - 1},
                {"half of each", .first_missing = BLOCKS / 2, .second_first = BLOCKS / 2},
                {"between rounds", .gate_round = 3, .first_missing = NOBODY}};

START_TEST(barrier_in_two_streams_is_refused)
{
    use_checked_build();
    open_stage(&stage, BLOCKS, GROUP_BLOCK, ONE_RANK);
    struct mistake_arguments second = apart(*arguments, THREADS);
    second.first = overlaps[_i].second_first;
    arguments->gate_round = overlaps[_i].gate_round;
    exercise->absent = overlaps[_i].first_missing;
    exercise->absent_round = 1;
    const uint32_t stay = arguments->gate_round ? BLOCKS : exercise->absent;
    char waiting[64];
    snprintf(waiting, sizeof waiting, "%u of 4 blocks waiting", stay);
    run_beside(start("mistake_grid", WHOLE, arguments->gate_round ? all_at_gate(BLOCKS) : waiting),
               "mistake_grid", WHOLE, second);
    EXPECT(exercise, stay * GROUP_BLOCK, stay * GROUP_BLOCK, GPUSYNC_MISUSE,
           arguments->gate_round ? arguments->gate_round - 1 : 0);
    count_refused(&second.exercise, THREADS);
    FAILS(gpusync_grid_status(stage.grids), GPUSYNC_MISUSE, "two launches use it at once");
    close_stage(&stage);
}
END_TEST

START_TEST(warps_that_each_arrive_are_refused)
{
    use_checked_build();
    open_stage(&stage, BLOCKS, GROUP_BLOCK, ONE_RANK);
    const uint32_t members = choose_kind(KIND_WARP);
    begin_part("all open, and one arrives");
    arguments->habits = EVERY_GROUP_OPENS;
    run_healthy("mistake_grid", WHOLE, members);

    begin_part("all arrive");
    arguments->habits |= EVERY_GROUP_ARRIVES;
    change_salt_on(NULL, exercise);
    RUN("mistake_grid", WHOLE, *arguments);
    ck_assert_uint_eq(count_refused(exercise, THREADS), (uintmax_t)THREADS);
    FAILS(gpusync_grid_status(stage.grids), GPUSYNC_MISUSE, "two groups arrive as participant");
    close_stage(&stage);
}
END_TEST

START_TEST(spans_may_share_an_id_only_in_turn)
{
    const uint32_t threads = 4 * warp_width;
    use_checked_build();
    open_stage(&stage, BLOCKS, GROUP_BLOCK, ONE_RANK);
    arguments->habits = TAKES_TURNS;
    RUN("mistake_spans", SHAPE(1, threads), *arguments);
    EXPECT(exercise, threads, threads, GPUSYNC_OK, exercise->rounds / 2);

    arguments->habits = 0;
    exercise->late_ns = 20 * MS;
    exercise->rounds = 3;
    change_salt_on(NULL, exercise);
    RUN("mistake_spans", SHAPE(1, threads), *arguments);
    EXPECT(exercise, threads, threads, GPUSYNC_MISUSE, 0);
    FAILS(gpusync_grid_status(stage.grids), GPUSYNC_MISUSE, "two spans use id 5 at once");
    close_stage(&stage);
}
END_TEST

START_TEST(lsa_sessions_agree_under_each_kind)
{
    open_under(_i, BLOCKS, BLOCKS);
    arguments->ways = WAY_OWN | WAY_COPY | WAY_REOPEN;
    for (size_t kind = 0; kind < COUNT_OF(acting_kinds); kind++) {
        arguments->count = kind % 2 ? 2 : 0;
        run_healthy("mistake_lsa", WHOLE, choose_kind(acting_kinds[kind]));
    }
    close_stage(&stage);
}
END_TEST

/* A session then finds its count stale by any number of rounds, before or after it has polled. */
START_TEST(lsa_sessions_take_turns_at_an_index)
{
    open_under(_i, BLOCKS, BLOCKS);
    arguments->ways = WAY_OWN | WAY_REOPEN | WAY_ONCE;
    exercise->rounds = scaled(20000, 30);
    exercise->late_every = scaled(50, 2);
    for (int is_relaxed = 0; is_relaxed < 2; is_relaxed++) {
        begin_part(is_relaxed ? "relaxed" : "ordered");
        arguments->habits = is_relaxed ? FENCES_ITSELF : 0;
        run_healthy("mistake_lsa", WHOLE, GROUP_BLOCK);
    }
    close_stage(&stage);
}
END_TEST

static const struct {
    const char *name;
    uint32_t team_size;
    uint32_t gate_round;
} lsa_overlaps[] = {{"in a round", .team_size = 0},
                    {"in a round of a smaller team", .team_size = 2},
                    {"between rounds", .gate_round = 3}};

START_TEST(lsa_index_in_two_streams_is_refused)
{
    use_checked_build();
    open_stage(&stage, BLOCKS, GROUP_BLOCK, BLOCKS);
    arguments->count = lsa_overlaps[_i].team_size;
    arguments->gate_round = lsa_overlaps[_i].gate_round;
    const struct mistake_arguments second = apart(*arguments, THREADS);
    const struct shape shape = SHAPE(arguments->gate_round ? BLOCKS : 1, GROUP_BLOCK);
    run_beside(
        start("mistake_lsa", shape, arguments->gate_round ? all_at_gate(BLOCKS) : "not arrived"),
        "mistake_lsa", shape, second);
    ck_assert_uint_eq(count_refused(exercise, THREADS), threads_in(shape));
    count_refused(&second.exercise, THREADS);
    CONTAINS(report(PLAIN_TEXT), "two launches use index 0 at once");
    close_stage(&stage);
}
END_TEST

START_TEST(warps_that_share_an_lsa_index_are_refused)
{
    use_checked_build();
    open_stage(&stage, BLOCKS, GROUP_BLOCK, BLOCKS);
    choose_kind(KIND_WARP);
    arguments->habits = EVERY_GROUP_ARRIVES;
    exercise->late_every = 0;
    RUN("mistake_lsa", SHAPE(1, GROUP_BLOCK), *arguments);
    EXPECT(exercise, GROUP_BLOCK, GROUP_BLOCK, GPUSYNC_MISUSE, 0);
    FAILS(gpusync_lsa_status(stage.ranks.barriers[0]), GPUSYNC_MISUSE,
          "two groups use index 0 at once");
    close_stage(&stage);
}
END_TEST

START_TEST(notifier_sessions_agree_and_need_one_root)
{
    const gpusync_scope scopes[] = {GPUSYNC_SCOPE_AGENT, GPUSYNC_SCOPE_SYSTEM};
    const bool has_checks = open_under(_i, BLOCKS, ONE_RANK);
    gpusync_notifier *notifier = NULL;
    OK(gpusync_notifier_create_system(stage.ranks.domains[0], BLOCKS,
                                      OPTIONS(.timeout_ns = PATIENT_NS), &notifier));
    OK(gpusync_notifier_get_view(notifier, 0, &arguments->notifier));
    arguments->ways = WAY_OWN | WAY_COPY | WAY_REOPEN;
    for (size_t i = 0; i < COUNT_OF(scopes); i++) {
        arguments->scope = scopes[i];
        arguments->habits = 0;
        run_healthy("mistake_notifier", WHOLE, GROUP_BLOCK);
        if (!has_checks)
            continue;
        arguments->habits = HAS_TWO_ROOTS;
        RUN("mistake_notifier", WHOLE, *arguments);
        ck_assert_uint_eq(count_refused(exercise, THREADS), (uintmax_t)THREADS);
        FAILS(gpusync_notifier_status(notifier), GPUSYNC_MISUSE, "two roots");
        OK(gpusync_notifier_reset(notifier));
    }
    arguments->habits = HAS_NO_ROOT;
    RUN("mistake_notifier", WHOLE, *arguments);
    ck_assert_uint_eq(count_refused(exercise, THREADS), (uintmax_t)THREADS);
    FAILS(gpusync_notifier_status(notifier), GPUSYNC_MISUSE, "no thread was the root");
    gpusync_notifier_destroy(notifier);
    close_stage(&stage);
}
END_TEST

/* One round of so many @p blocks, which find that someone has claimed a failure of the barrier but
 * has yet to poison its counters. */
static void expect_refusal_amid_failure(const char *kernel, void *state, uint32_t blocks)
{
    const uint64_t status = GPUSYNC_MISUSE;
    gpusync_priv_grid_line *lines = state;
    arguments->gate_round = exercise->rounds = 1;
    const struct shape shape = start(kernel, WHOLE, all_at_gate(blocks));
    if (on_cpu()) /* where a copy would be a data race */
        store_word(&lines->status, status);
    else
        OK(gpusync_memory_copy(context, &lines->status, &status, sizeof status));
    OK(gpusync_signal_host_set(stage.gate, 0, 1));
    gpusync_stream_destroy(context, shape.stream);
    EXPECT(exercise, blocks * GROUP_BLOCK, blocks * GROUP_BLOCK, GPUSYNC_MISUSE, 0);
}

START_TEST(second_arrival_is_refused_while_another_is_failing)
{
    open_under(_i, BLOCKS, ONE_RANK);
    arguments->ways = WAY_BOTH_ARRIVE;
    exercise->absent = exercise->absent_round = 1;
    expect_refusal_amid_failure("mistake_grid", arguments->grid.state, 1);
    close_stage(&stage);
}
END_TEST

START_TEST(second_root_is_refused_while_another_is_failing)
{
    gpusync_notifier *notifier = NULL;
    use_checked_build();
    open_stage(&stage, BLOCKS, GROUP_BLOCK, ONE_RANK);
    OK(gpusync_notifier_create(context, BLOCKS, OPTIONS(.timeout_ns = PATIENT_NS), &notifier));
    OK(gpusync_notifier_get_view(notifier, 0, &arguments->notifier));
    arguments->scope = GPUSYNC_SCOPE_AGENT;
    arguments->habits = HAS_TWO_ROOTS;
    expect_refusal_amid_failure("mistake_notifier", arguments->notifier.grid.state, BLOCKS);
    gpusync_notifier_destroy(notifier);
    close_stage(&stage);
}
END_TEST

/* The counter stands where 2^30 syncs would have left it, and some more follow. */
START_TEST(broadcast_is_new_after_many_system_syncs)
{
    const uint64_t aged = ((uint64_t)1 << 31) * GPUSYNC_PRIV_EPOCH;
    gpusync_notifier *notifier = NULL;
    open_stage(&stage, BLOCKS, GROUP_BLOCK, ONE_RANK);
    OK(gpusync_notifier_create_system(stage.ranks.domains[0], BLOCKS,
                                      OPTIONS(.timeout_ns = PATIENT_NS), &notifier));
    OK(gpusync_notifier_get_view(notifier, 0, &arguments->notifier));
    OK(gpusync_memory_copy(context, arguments->notifier.grid.state, &aged, sizeof aged));
    exercise->rounds = 4;
    arguments->scope = GPUSYNC_SCOPE_SYSTEM;
    arguments->habits = ONLY_SYNCS;
    run_healthy("mistake_notifier", WHOLE, GROUP_BLOCK);
    /* Mail that old would be taken at once, before the root has sent its own. */
    const gpusync_priv_grid_line *line = download(arguments->notifier.grid.state, sizeof *line);
    for (uint32_t word = 0; word < 4; word++)
        ck_assert_uint_le(
            (line->counter[0] - line->mail[word / 2][word % 2][0]) / GPUSYNC_PRIV_EPOCH, 1);
    arguments->scope = GPUSYNC_SCOPE_AGENT;
    arguments->habits = 0;
    run_healthy("mistake_notifier", WHOLE, GROUP_BLOCK);
    gpusync_notifier_destroy(notifier);
    close_stage(&stage);
}
END_TEST

static void expect_done(uint32_t times)
{
    const uint32_t *done = download(exercise->payload, arguments->count * sizeof *done);
    for (uint32_t i = 0; i < arguments->count; i++)
        ck_assert_uint_eq(done[i], times);
    OK(gpusync_memory_zero(context, exercise->payload, arguments->count * sizeof *done));
    OK(gpusync_grid_status(stage.grids));
}

START_TEST(return_before_discovery_harms_no_launch)
{
    const struct {
        uint32_t blocks;
        uint32_t return_early;
    } launches[] = {{8, 0}, {8, 2}, {4, 0}, {4, 0}, {8, 7}, {8, 0}, {8, 5}, {8, 0}, {3, 0}};
    open_stage(&stage, 8, GROUP_BLOCK, ONE_RANK);
    arguments->count = 16;
    for (size_t i = 0; i < COUNT_OF(launches); i++) {
        arguments->first = launches[i].return_early;
        RUN("mistake_resident", SHAPE(launches[i].blocks, 2), *arguments);
        expect_done(1);
    }

    /* A replay may not look like a new launch. */
    struct shape shape = SHAPE(8, 2);
    shape.stream = begin_capture();
    arguments->first = 3;
    LAUNCH("mistake_resident", shape, *arguments);
    arguments->first = 0;
    LAUNCH("mistake_resident", shape, *arguments);
    end_capture();
    replay(5);
    expect_done(10);
    close_stage(&stage);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("mistakes");
    TCase *tests = add_case(suite, "mistakes");
    /* The CPU has only the one build. */
    for (int i = 0; i < (on_cpu() ? 1 : (int)COUNT_OF(builds)); i++) {
        add_row(tests, copies_and_second_sessions_agree, i, "%s", builds[i].name);
        add_row(tests, copies_agree_in_a_larger_grid, i, "%s", builds[i].name);
        add_row(tests, session_that_is_out_of_step_is_refused, i, "%s", builds[i].name);
        add_row(tests, second_arrival_is_refused_while_another_is_failing, i, "%s", builds[i].name);
        add_row(tests, session_may_open_while_an_earlier_launch_runs, i, "%s", builds[i].name);
        add_row(tests, subset_may_span_two_launches, i, "%s", builds[i].name);
        add_row(tests, lsa_sessions_agree_under_each_kind, i, "%s", builds[i].name);
        add_row(tests, lsa_sessions_take_turns_at_an_index, i, "%s", builds[i].name);
        add_row(tests, notifier_sessions_agree_and_need_one_root, i, "%s", builds[i].name);
    }
    ADD_ROWS(tests, barrier_in_two_streams_is_refused, overlaps);
    tcase_add_test(tests, warps_that_each_arrive_are_refused);
    tcase_add_test(tests, spans_may_share_an_id_only_in_turn);
    ADD_ROWS(tests, lsa_index_in_two_streams_is_refused, lsa_overlaps);
    tcase_add_test(tests, warps_that_share_an_lsa_index_are_refused);
    tcase_add_test(tests, second_root_is_refused_while_another_is_failing);
    tcase_add_test(tests, broadcast_is_new_after_many_system_syncs);
    tcase_add_test(tests, return_before_discovery_harms_no_launch);
    return suite;
}
