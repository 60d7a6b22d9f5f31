/* A grid barrier that times out, is aborted or is misused. */
#include "grids.h"

const char image_name[] = "barrier";
static gpusync_grid *grid;

START_TEST(missing_block_fails_a_sum)
{
    const struct barrier_arguments barrier = make_barrier(&grid, 4, 8, 3, BRIEF_NS);
    struct reduce_arguments arguments = {
        .view = barrier.view,
        .exercise = barrier.exercise,
        .order = GPUSYNC_ORDER_RELAXED,
        .results = zeros(GPUSYNC_MEMORY_DEVICE, sizeof(struct numbers) * 3 * 4 * 8)};
    arguments.exercise.absent = 3;
    arguments.exercise.absent_round = 2;
    RUN("barrier_reduce", SHAPE(4, 8), arguments);
    EXPECT(&arguments.exercise, 3 * 8, 3 * 8, GPUSYNC_TIMEOUT, 1);
    FAILS(gpusync_grid_status(grid), GPUSYNC_TIMEOUT, "round 11: 3 of 4 blocks timed out");
    CONTAINS(report(PLAIN_TEXT), "block (3,0,0) has not arrived");
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(block_that_returns_early_gives_a_lasting_timeout)
{
    const enum size_class size_class = (enum size_class)_i;
    const uint32_t blocks = blocks_in_class(size_class);
    struct barrier_arguments arguments = make_barrier(&grid, blocks, 6, 9, BRIEF_NS);
    struct exercise *exercise = &arguments.exercise;
    exercise->mode = BARRIER_IGNORE_STATUS;
    exercise->absent = blocks - 1;
    exercise->absent_round = 4;
    RUN("barrier_rounds", SHAPE(blocks, 6), arguments);
    EXPECT(exercise, (blocks - 1) * 6, (blocks - 1) * 6, GPUSYNC_TIMEOUT, 3);
    take_outcomes(exercise, blocks * 6);
    FAILS(gpusync_grid_status(grid), GPUSYNC_TIMEOUT, "has not arrived");
    ck_assert(gpusync_context_failed(context));

    /* One more arrival would complete the failed round. No size of grid may succeed. */
    exercise->absent = NOBODY;
    gpusync_grid_set_timeout(grid, PATIENT_NS);
    for (uint32_t again = 1; again <= blocks; again += blocks - 1) {
        RUN("barrier_rounds", SHAPE(again, 6), arguments);
        EXPECT(exercise, again * 6, again * 6, GPUSYNC_TIMEOUT, 0);
    }
    OK(gpusync_grid_reset(grid));
    ck_assert(!gpusync_context_failed(context));
    run_barrier(grid, SHAPE(blocks, 6), &arguments);
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(block_that_comes_after_the_timeout_does_not_succeed)
{
    struct barrier_arguments arguments = make_barrier(&grid, 3, 40, 1, 20 * MS);
    arguments.exercise.late_ns = 2 * BRIEF_NS;
    RUN("barrier_rounds", SHAPE(3, 40), arguments);
    EXPECT(&arguments.exercise, 120, 120, GPUSYNC_TIMEOUT, 0);
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(grid_too_large_is_refused_or_times_out)
{
    const uint32_t threads = on_cpu() ? 2 : 1024 / 4;
    const uint32_t fit = capacity_of("barrier_rounds", threads);
    struct barrier_arguments arguments = make_barrier(&grid, fit + 1, threads, 2, BRIEF_NS);
    gpusync_launch_options options =
        GPUSYNC_LAUNCH_OPTIONS_INIT(.grid = {fit + 1}, .block = {threads});
    char numbers[100];
    snprintf(numbers, sizeof numbers, "%u blocks of %u threads, but only %u fit", fit + 1, threads,
             fit);
    FAILS(gpusync_launch(kernel_named("barrier_rounds"), &options, &arguments, sizeof arguments),
          GPUSYNC_NOT_RESIDENT, numbers);

    struct shape shape = SHAPE(fit + 1, threads);
    shape.unchecked = true;
    RUN("barrier_rounds", shape, arguments);
    EXPECT(&arguments.exercise, threads_in(shape), threads_in(shape), GPUSYNC_TIMEOUT, 0);
    OK(gpusync_grid_reset(grid));
    gpusync_grid_set_timeout(grid, PATIENT_NS);
    run_barrier(grid, SHAPE(fit, threads), &arguments);
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(host_abort_frees_the_waiters)
{
    struct barrier_arguments arguments = make_barrier(&grid, 4, 40, 1, PATIENT_NS);
    arguments.exercise.absent = 2;
    LAUNCH("barrier_rounds", SHAPE(4, 40), arguments);
    await_report("3 of 4 blocks waiting");
    gpusync_grid_abort(grid);
    finish(NULL);
    EXPECT(&arguments.exercise, 160, 120, GPUSYNC_ABORTED, 0);
    FAILS(gpusync_grid_status(grid), GPUSYNC_ABORTED, "aborted after");
    OK(gpusync_grid_reset(grid));
    arguments.exercise.absent = NOBODY;
    arguments.exercise.late_ns = 5 * MS;
    run_barrier(grid, SHAPE(4, 40), &arguments);
    gpusync_grid_destroy(grid);
}
END_TEST

/* A block stamps its slot just before it arrives, and a census can come in between. */
START_TEST(late_block_keeps_its_name_until_it_has_arrived)
{
    struct barrier_arguments arguments = make_barrier(&grid, 4, 8, 1, PATIENT_NS);
    const gpusync_priv_stamp stamp = {.epoch = 1};
    arguments.exercise.absent = 2;
    LAUNCH("barrier_rounds", SHAPE(4, 8), arguments);
    await_report("3 of 4 blocks waiting");
    gpusync_priv_stamp *late = &gpusync_priv_grid_slots(arguments.view.state)[2].stamp;
    if (on_cpu()) /* where a copy would be a race */
        __atomic_store_n(&late->epoch, stamp.epoch, __ATOMIC_RELAXED);
    else
        OK(gpusync_memory_copy(context, late, &stamp, sizeof stamp));
    sleep_ms(300);
    CONTAINS(report(PLAIN_TEXT), "block (2,0,0)");
    gpusync_grid_abort(grid);
    finish(NULL);
    gpusync_grid_destroy(grid);
}
END_TEST

static const struct {
    const char *name;
    uint32_t round;
    uint32_t most_passed;
} departures[] = {{"before it opens", .round = BEFORE_OPENING, .most_passed = 0},
                  {"after two rounds", .round = 3, .most_passed = 2}};

START_TEST(block_whose_first_warp_left_never_succeeds)
{
    const uint32_t threads = 2 * warp_width;
    struct barrier_arguments arguments = make_barrier(&grid, 3, threads, 5, PATIENT_NS);
    arguments.exercise.mode = BARRIER_FIRST_WARP_LEAVES;
    arguments.exercise.absent = 2;
    arguments.exercise.absent_round = departures[_i].round;
    RUN("barrier_rounds", SHAPE(3, threads), arguments);
    const struct outcome *outcomes = take_outcomes(&arguments.exercise, 3 * threads);
    const uint32_t warp_that_left = arguments.exercise.absent * threads / warp_width;
    for (uint32_t i = 0; i < 3 * threads; i++)
        if (i / warp_width != warp_that_left && (outcomes[i].status != GPUSYNC_MISUSE ||
                                                 outcomes[i].passed > departures[_i].most_passed))
            ck_abort_msg("thread %u ended with %u after %u successes", i, outcomes[i].status,
                         outcomes[i].passed);
    FAILS(gpusync_grid_status(grid), GPUSYNC_MISUSE,
          "block (2,0,0): the group's first warp had returned");
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(misuse_is_a_status_with_a_reason)
{
    struct barrier_arguments arguments = make_barrier(&grid, 3, 2 * 8, 2, PATIENT_NS);
    RUN("barrier_rounds", SHAPE(4, 8), arguments);
    EXPECT(&arguments.exercise, 32, 32, GPUSYNC_MISUSE, 0);
    FAILS(gpusync_grid_status(grid), GPUSYNC_MISUSE, "4 blocks opened it, but it was made for 3");

    OK(gpusync_grid_reset(grid));
    arguments.exercise.mode = BARRIER_ARRIVE_TWICE;
    RUN("barrier_rounds", SHAPE(3, 8), arguments);
    EXPECT(&arguments.exercise, 24, 24, GPUSYNC_MISUSE, 0);
    FAILS(gpusync_grid_status(grid), GPUSYNC_MISUSE, "did not alternate");

    OK(gpusync_grid_reset(grid));
    arguments.view.priv_layout++;
    RUN("barrier_rounds", SHAPE(3, 8), arguments);
    EXPECT(&arguments.exercise, 24, 24, GPUSYNC_MISUSE, 0);
    FAILS(gpusync_grid_status(grid), GPUSYNC_MISMATCH, "built for layout 1");

    /* As the library of release 1.0 makes it. */
    OK(gpusync_grid_reset(grid));
    arguments.view.priv_layout--;
    arguments.view.priv_mirror = 0;
    RUN("barrier_rounds", SHAPE(3, 8), arguments);
    EXPECT(&arguments.exercise, 24, 24, GPUSYNC_MISUSE, 0);
    FAILS(gpusync_grid_status(grid), GPUSYNC_MISMATCH, "built for layout 2");
    gpusync_grid_destroy(grid);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("barrier faults");
    TCase *tests = add_case(suite, "barrier faults");
    tcase_add_test(tests, missing_block_fails_a_sum);
    ADD_ROWS(tests, block_that_returns_early_gives_a_lasting_timeout, size_classes);
    tcase_add_test(tests, block_that_comes_after_the_timeout_does_not_succeed);
    tcase_add_test(tests, grid_too_large_is_refused_or_times_out);
    tcase_add_test(tests, host_abort_frees_the_waiters);
    tcase_add_test(tests, late_block_keeps_its_name_until_it_has_arrived);
    ADD_ROWS(tests, block_whose_first_warp_left_never_succeeds, departures);
    tcase_add_test(tests, misuse_is_a_status_with_a_reason);
    return suite;
}
