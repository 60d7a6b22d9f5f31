/* Reports of planted faults, and the defences against a grid that does not fit. */
#include <unistd.h>

#include "grids.h"
#include "ranks.h"
#include "warnings.h"

const char image_name[] = "barrier";

static gpusync_grid *grid;

START_TEST(block_that_returned_is_named_during_the_hang_and_after)
{
    struct barrier_arguments arguments = make_barrier(&grid, 12, 8, 50, PATIENT_NS);
    arguments.exercise.absent = 10;
    arguments.exercise.absent_round = 41;
    ck_assert_str_eq(report(PLAIN_TEXT), "");
    LAUNCH("barrier_rounds", ((struct shape){.grid = {3, 2, 2}, .block = {8, 1, 1}}), arguments);
    const char *text =
        await_report("grid barrier \"halo\", round 41: 11 of 12 blocks waiting for ");
    CONTAINS(text, "; block (1,1,1) has not arrived\n");
    ck_assert(!gpusync_context_failed(context));

    gpusync_grid_set_timeout(grid, 1);
    finish(NULL);
    text = report(PLAIN_TEXT);
    CONTAINS(text, "round 41: 11 of 12 blocks timed out after ");
    ck_assert_ptr_eq(strchr(text, '\n'), text + strlen(text) - 1);
    text = report(GPUSYNC_REPORT_JSON);
    CONTAINS(text, "\"object\": \"halo\", \"type\": \"grid barrier\", \"kind\": \"round\", "
                   "\"state\": \"failed\", \"status\": \"timeout\"");
    CONTAINS(text, "\"missing_ranges\": [{\"first\": 10, \"last\": 10, \"started\": true}]");

    const uint32_t unknown_flag = 0x100;
    ck_assert_int_eq(gpusync_report_write(context, unknown_flag, STDOUT_FILENO), GPUSYNC_MISUSE);
    char tiny[8] = "xxxxxxx";
    ck_assert_uint_eq(gpusync_report_format(context, PLAIN_TEXT, tiny, 5),
                      strlen(report(PLAIN_TEXT)));
    ck_assert_mem_eq(tiny, "grid\0xx", 8);
    OK(gpusync_grid_reset(grid));
    ck_assert_str_eq(report(GPUSYNC_REPORT_HISTORY), "");
    gpusync_grid_destroy(grid);
}
END_TEST

#define OVERFILL_BLOCK (on_cpu() ? 1U : 256U)

/* Launches twice the capacity. An earlier launch has left its stamps, and the other half does start
 * after the fault. */
static struct barrier_arguments overfill(enum barrier_mode mode, uint64_t timeout_ns)
{
    const uint32_t threads = OVERFILL_BLOCK;
    const uint32_t fit = capacity_of("barrier_rounds", threads);
    struct barrier_arguments arguments = make_barrier(&grid, 2 * fit, threads, 2, 2 * BRIEF_NS);
    struct shape shape = SHAPE(2 * fit, threads);
    char words[200];
    RUN("barrier_rounds", SHAPE(fit, threads), arguments);
    take_outcomes(&arguments.exercise, fit * threads);
    shape.unchecked = true;
    arguments.exercise.mode = mode;
    arguments.exercise.late_every = 0;
    gpusync_grid_set_timeout(grid, timeout_ns);
    RUN("barrier_rounds", shape, arguments);
    snprintf(words, sizeof words, "%u of %u blocks timed out after ", fit, 2 * fit);
    FAILS(gpusync_grid_status(grid), GPUSYNC_TIMEOUT, words);
    snprintf(words, sizeof words, "blocks (%u,0,0) to (%u,0,0) never started", fit, 2 * fit - 1);
    CONTAINS(report(PLAIN_TEXT), words);
    return arguments;
}

START_TEST(grid_of_twice_the_capacity_is_told_apart)
{
    overfill(BARRIER_SYNC, GPUSYNC_TIMEOUT_DEFAULT);
    expect_time_after(report(PLAIN_TEXT), "timed out after ", 600, 700);
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(roll_call_counts_the_blocks_that_fit_within_its_own_deadline)
{
    const uint32_t threads = OVERFILL_BLOCK;
    struct barrier_arguments arguments = overfill(BARRIER_ROLL_CALL, PATIENT_NS);
    expect_time_after(report(PLAIN_TEXT), "timed out after ", 250, 300);
    CONTAINS(report(PLAIN_TEXT), "\"halo\", roll call: ");
    ck_assert_uint_eq(take_outcomes(&arguments.exercise, threads)[threads - 1].present,
                      capacity_of("barrier_rounds", threads));
    OK(gpusync_grid_reset(grid));
    arguments.exercise.timeout_ns = PATIENT_NS;
    RUN("barrier_rounds", SHAPE(3, threads), arguments);
    ck_assert_uint_eq(take_outcomes(&arguments.exercise, 1)->present, 3);
    OK(gpusync_grid_status(grid));
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(device_that_over_promises_is_found_out)
{
    SKIP_IF(!on_cpu(), "only the CPU can be made to promise too much");
    open_device((gpusync_context_options){
        .backend = GPUSYNC_BACKEND_CPU, .cpu_resident_blocks = 28, .cpu_advertised_blocks = 32});
    const struct barrier_arguments arguments = make_barrier(&grid, 32, 4, 1, BRIEF_NS);
    RUN("barrier_rounds", SHAPE(32, 4), arguments);
    CONTAINS(report(PLAIN_TEXT),
             " never started: unless they returned before opening the barrier, the grid "
             "does not fit and only 28 blocks are resident");
    CONTAINS(report(PLAIN_TEXT), "blocks (28,0,0) to (31,0,0)");
    gpusync_grid_destroy(grid);
    close_device();
}
END_TEST

static void check_discovery(const struct exercise *exercise, uint32_t blocks, uint32_t threads,
                            uint32_t most)
{
    const struct outcome *outcomes = take_outcomes(exercise, blocks * threads);
    unsigned char *seen = zeros(GPUSYNC_MEMORY_HOST, blocks);
    uint32_t claimed = 0;
    uint32_t members = 0;
    for (uint32_t i = 0; i < blocks * threads; i++) {
        const struct outcome *one = &outcomes[i];
        if (one->status == GPUSYNC_NOT_RESIDENT && one->passed == 0)
            continue;
        claimed = claimed ? claimed : one->membership.size;
        if (one->status || one->passed != exercise->rounds || one->stale ||
            one->membership.size != claimed || one->membership.rank >= claimed ||
            (i % threads == 0 && seen[one->membership.rank]++))
            ck_abort_msg("thread %u: status %u, %u successes, rank %u of %u", i, one->status,
                         one->passed, one->membership.rank, one->membership.size);
        members++;
    }
    ck_assert(claimed >= 1 && claimed <= most && members == claimed * threads);
}

/* The second time, another kernel holds part of the device until it is aborted. */
START_TEST(discovery_runs_ten_times_the_capacity)
{
    const uint32_t threads = on_cpu() ? 2 : 128;
    const uint32_t fit = capacity_of("barrier_rounds", threads);
    gpusync_grid *other = NULL;
    struct barrier_arguments arguments = make_barrier(&grid, fit, 10 * threads, 20, PATIENT_NS);
    struct barrier_arguments hog = make_barrier(&other, 1 + fit / 2, threads, 1, PATIENT_NS);
    struct shape shape = SHAPE(10 * fit, threads);
    struct shape hog_shape = SHAPE(1 + fit / 2, threads);
    OK(gpusync_stream_create(context, &shape.stream));
    OK(gpusync_stream_create(context, &hog_shape.stream));
    shape.unchecked = true;
    arguments.exercise.mode = BARRIER_RESIDENT;
    RUN("barrier_rounds", shape, arguments);
    check_discovery(&arguments.exercise, 10 * fit, threads, fit);

    hog.exercise.absent = 0;
    change_salt_on(shape.stream, &arguments.exercise);
    LAUNCH("barrier_rounds", hog_shape, hog);
    await_report("waiting");
    RUN("barrier_rounds", shape, arguments);
    check_discovery(&arguments.exercise, 10 * fit, threads, on_cpu() ? fit : fit - fit / 2);
    OK(gpusync_grid_status(other));
    gpusync_grid_abort(other);
    gpusync_stream_destroy(context, hog_shape.stream);
    gpusync_stream_destroy(context, shape.stream);
    gpusync_grid_destroy(other);
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(stalled_rank_is_named_and_its_waiters_are_not)
{
    struct local_ranks ranks = {.count = 8, .indices = 1, .threads = 4, .timeout_ns = PATIENT_NS};
    use_image("lsa");
    open_ranks(&ranks);
    struct lsa_arguments arguments = lsa_arguments_for(&ranks, 9);
    arguments.exercise.absent = 5;
    arguments.exercise.absent_round = 4;
    LAUNCH("lsa_rounds", SHAPE(8, 4), arguments);
    const char *text =
        await_report("LSA barrier \"step\", index 0, round 4: ranks 0-4, 6-7 waiting for ");
    CONTAINS(text, "; rank 5 has not arrived (last epoch 3)\n");
    CONTAINS(report(GPUSYNC_REPORT_JSON), "\"last_epoch\": 3, \"waiting_ranks\": [[0, 4], [6, 7]]");
    gpusync_lsa_set_timeout(ranks.barriers[2], 1);
    finish(NULL);
    text = report(PLAIN_TEXT);
    CONTAINS(text, "ranks 0-4, 6-7 timed out after ");
    ck_assert_ptr_eq(strchr(text, '\n'), text + strlen(text) - 1);
    close_ranks(&ranks);
}
END_TEST

START_TEST(rank_with_fewer_blocks_is_named)
{
    struct local_ranks ranks = {.count = 3, .indices = 8, .threads = 4, .timeout_ns = 2 * BRIEF_NS};
    struct lsa_arguments arguments[3];
    void *streams[3];
    use_image("lsa");
    open_ranks(&ranks);
    kernel_named("lsa_rounds");
    for (size_t rank = 0; rank < 3; rank++) {
        arguments[rank] = lsa_arguments_for(&ranks, 3);
        arguments[rank].views += rank;
        arguments[rank].local_ranks = 1;
        OK(gpusync_stream_create(context, &streams[rank]));
    }
    for (size_t rank = 0; rank < 3; rank++)
        LAUNCH("lsa_rounds",
               ((struct shape){
                   .grid = {rank == 1 ? 6 : 8, 1, 1}, .block = {4, 1, 1}, .stream = streams[rank]}),
               arguments[rank]);
    for (size_t rank = 0; rank < 3; rank++)
        gpusync_stream_destroy(context, streams[rank]);
    CONTAINS(report(PLAIN_TEXT), "indices 6-7, round 1: ranks 0, 2 timed out after ");
    CONTAINS(report(PLAIN_TEXT),
             "rank 1 has not arrived (last epoch 0): it has never been here, so it may "
             "have launched fewer blocks");
    close_ranks(&ranks);
}
END_TEST

START_TEST(signal_that_is_never_sent_is_described_and_its_name_escaped)
{
    gpusync_signal *signal = NULL;
    struct signal_arguments arguments = {.exercise = make_exercise(8, 1), .index = 2};
    use_image("signal");
    OK(gpusync_signal_create(context, 3,
                             OPTIONS(.name = "a\"b\\\n\033[1m\xff\xc3\xa9", .timeout_ns = 50 * MS),
                             &signal));
    OK(gpusync_signal_get_view(signal, &arguments.view));
    RUN("signal_retry", SHAPE(1, 8), arguments);
    CONTAINS(
        report(PLAIN_TEXT),
        "signal \"a\\\"b\\\\\\u000a\\u001b[1m\\u00ff\xc3\xa9\": block (0,0,0) timed out after ");
    CONTAINS(report(PLAIN_TEXT), "; it needs signal 2 == 7, and last saw 0\n");
    CONTAINS(report(GPUSYNC_REPORT_JSON),
             "\"object\": \"a\\\"b\\\\\\u000a\\u001b[1m\\u00ff\xc3\xa9\"");
    CONTAINS(report(GPUSYNC_REPORT_JSON), "\"text\": \"signal \\\"a\\\\\\\"b\\\\\\\\\\\\u000a");
    gpusync_signal_destroy(signal);
}
END_TEST

START_TEST(late_rank_gives_one_warning_and_then_succeeds)
{
    struct warnings warnings = {0};
    struct local_ranks ranks = {.count = 4, .indices = 2, .threads = 4, .timeout_ns = PATIENT_NS};
    setenv("GPUSYNC_WARN_AFTER", "1s", 1);
    open_device((gpusync_context_options){.on_warning = take_warning, .user = &warnings});
    use_image("lsa");
    open_ranks(&ranks);
    struct lsa_arguments arguments = lsa_arguments_for(&ranks, 1);
    arguments.exercise.late_ns = 2000 * MS;
    RUN("lsa_rounds", SHAPE(8, 4), arguments);
    EXPECT(&arguments.exercise, 32, 32, GPUSYNC_OK, 1);
    ck_assert_str_eq(report(PLAIN_TEXT), "");
    CONTAINS(report(GPUSYNC_REPORT_HISTORY), "rank 3 was late");
    close_ranks(&ranks);
    close_device();
    ck_assert(warnings.count == 1 && warnings.aborts == 0);
    CONTAINS(warnings.last, "ranks 0-2 waiting for 1.");
    CONTAINS(warnings.last, "rank 3 has not arrived");
}
END_TEST

/* One block is late by five times what the watchdog allows. */
static void run_watched(struct warnings *warnings, uint64_t timeout_ns, gpusync_status status,
                        uint32_t passed)
{
    setenv("GPUSYNC_ABORT_AFTER", "0.1s", 1);
    open_device((gpusync_context_options){
        .warn_after_ns = 100 * MS, .on_warning = take_warning, .user = warnings});
    struct barrier_arguments arguments = make_barrier(&grid, 2, 4, 1, PATIENT_NS);
    arguments.exercise.late_ns = 500 * MS;
    arguments.exercise.timeout_ns = timeout_ns;
    RUN("barrier_rounds", SHAPE(2, 4), arguments);
    EXPECT(&arguments.exercise, 8, 8, status, passed);
    gpusync_grid_destroy(grid);
    close_device();
}

START_TEST(watchdog_aborts_a_hang)
{
    struct warnings warnings = {0};
    run_watched(&warnings, GPUSYNC_TIMEOUT_DEFAULT, GPUSYNC_ABORTED, 0);
    ck_assert_int_ge(warnings.aborts, 1);
}
END_TEST

START_TEST(watchdog_leaves_an_idle_wait_alone)
{
    struct warnings warnings = {0};
    run_watched(&warnings, GPUSYNC_TIMEOUT_IDLE, GPUSYNC_OK, 1);
    ck_assert_int_eq(warnings.count, 0);
}
END_TEST

START_TEST(environment_sets_the_deadline)
{
    setenv("GPUSYNC_TIMEOUT", "0.25s", 1);
    open_device((gpusync_context_options){0});
    struct barrier_arguments arguments = make_barrier(&grid, 2, 4, 1, PATIENT_NS);
    arguments.exercise.absent = 0;
    RUN("barrier_rounds", SHAPE(2, 4), arguments);
    FAILS(gpusync_grid_status(grid), GPUSYNC_TIMEOUT,
          " ms; block (0,0,0) never opened the barrier");
    expect_time_after(report(PLAIN_TEXT), "timed out after ", 250, 1000);
    gpusync_grid_destroy(grid);
    close_device();
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("trace");
    TCase *tests = add_case(suite, "trace");
    tcase_add_test(tests, block_that_returned_is_named_during_the_hang_and_after);
    tcase_add_test(tests, grid_of_twice_the_capacity_is_told_apart);
    tcase_add_test(tests, roll_call_counts_the_blocks_that_fit_within_its_own_deadline);
    tcase_add_test(tests, discovery_runs_ten_times_the_capacity);
    tcase_add_test(tests, stalled_rank_is_named_and_its_waiters_are_not);
    tcase_add_test(tests, rank_with_fewer_blocks_is_named);
    tcase_add_test(tests, signal_that_is_never_sent_is_described_and_its_name_escaped);
    TCase *bare = add_bare_case(suite, "own context");
    tcase_add_test(bare, device_that_over_promises_is_found_out);
    tcase_add_test(bare, late_rank_gives_one_warning_and_then_succeeds);
    tcase_add_test(bare, watchdog_aborts_a_hang);
    tcase_add_test(bare, watchdog_leaves_an_idle_wait_alone);
    tcase_add_test(bare, environment_sets_the_deadline);
    return suite;
}
