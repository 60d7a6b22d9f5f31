/* The CPU back end's own promises. */
#include "grids.h"

const char image_name[] = "coop";

#define UNSEEDED 0
#define TSAN_EXIT_STATUS 66

START_TEST(deadlock_ends_in_a_report)
{
    const struct program_arguments arguments = {zeros(GPUSYNC_MEMORY_DEVICE, 4)};
    LAUNCH("coop_deadlock", SHAPE(1, 8), arguments);
    FAILS(gpusync_stream_wait(context, NULL), GPUSYNC_DEADLOCK,
          "block (0,0,0) is deadlocked: 7 threads wait at the block barrier and 1 for other lanes, "
          "the first being thread 3 with mask 0xff");
    RUN("change_salt", SHAPE(1, 1), arguments);
}
END_TEST

START_TEST(trim_waits_for_the_kernels_of_every_stream)
{
    struct barrier_arguments arguments = {.exercise = make_exercise(2, 1)};
    struct shape shape = SHAPE(1, 2);
    arguments.exercise.late_ns = BRIEF_NS;
    OK(gpusync_stream_create(context, &shape.stream));
    LAUNCH("coop_sync", shape, arguments);
    OK(gpusync_memory_free(context, arguments.exercise.payload));
    OK(gpusync_context_trim(context));
    EXPECT(&arguments.exercise, 2, 2, GPUSYNC_OK, 1);
    gpusync_stream_destroy(context, shape.stream);
}
END_TEST

/* The order in which threads took their turns, as a number. */
static uint64_t schedule_of(uint64_t seed)
{
    open_device((gpusync_context_options){.cpu_seed = seed});
    const struct program_arguments arguments = {zeros(GPUSYNC_MEMORY_DEVICE, 4)};
    RUN("coop_schedule", SHAPE(3, 20), arguments);
    const uint64_t order = *(uint32_t *)download(arguments.results, 4);
    close_device();
    return order;
}

START_TEST(seed_replays_its_schedule)
{
    SKIP_IF(UNDER_TSAN, "its kernel races on purpose, which ThreadSanitizer would report");
    ck_assert_uint_eq(schedule_of(1), schedule_of(1));
    ck_assert_uint_eq(schedule_of(77), schedule_of(77));
    ck_assert_uint_ne(schedule_of(1), schedule_of(77));
}
END_TEST

START_TEST(sanitizer_reports_a_users_race)
{
    SKIP_IF(!UNDER_TSAN, "it needs ThreadSanitizer");
    schedule_of(UNSEEDED);
}
END_TEST

START_TEST(wrong_argument_size_is_refused)
{
    const gpusync_launch_options launch = GPUSYNC_LAUNCH_OPTIONS_INIT(.grid = {1}, .block = {1});
    FAILS(gpusync_launch(kernel_named("change_salt"), &launch, &launch, sizeof launch),
          GPUSYNC_MISUSE, "takes 8 bytes");
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("executor");
    TCase *tests = add_case(suite, "executor");
    tcase_add_test(tests, deadlock_ends_in_a_report);
    tcase_add_test(tests, trim_waits_for_the_kernels_of_every_stream);
    tcase_add_test(tests, wrong_argument_size_is_refused);
    TCase *bare = add_bare_case(suite, "own context");
    tcase_add_exit_test(bare, sanitizer_reports_a_users_race,
                        UNDER_TSAN ? TSAN_EXIT_STATUS : EXIT_SUCCESS);
    tcase_add_test(bare, seed_replays_its_schedule);
    return suite;
}
