/* The C++ header. */
#include <string>
#include <type_traits>
#include <utility>

#include <unistd.h>

#include <gpusync/gpusync.hpp>

#include <check.h>

extern "C" {
#include "harness.h"
}

#include "arguments.hpp"

const char image_name[] = "cxx";

static_assert(!std::is_copy_constructible<gpusync::watch>::value &&
                  std::is_nothrow_move_constructible<gpusync::watch>::value,
              "an owner moves");
static_assert(!std::is_convertible<gpusync::status, int>::value, "a status is no number");

#define THROWS(statement, status, words)                  \
    do {                                                  \
        try {                                             \
            statement;                                    \
            ck_abort_msg("%s did not throw", #statement); \
        } catch (const gpusync::error &failure) {         \
            ck_assert_int_eq(failure.code(), status);     \
            CONTAINS(failure.what(), words);              \
        }                                                 \
    } while (0)

static shape line_of(uint32_t blocks, uint32_t threads)
{
    return shape{{blocks, 1, 1}, {threads, 1, 1}, nullptr, false};
}

static cxx_arguments make_arguments(uint32_t threads, uint32_t rounds)
{
    cxx_arguments arguments = cxx_arguments();
    arguments.exercise = make_exercise(threads, rounds);
    return arguments;
}

START_TEST(two_grids_share_a_scratch_and_a_hang_throws)
{
    const uint32_t blocks = scaled(100, 3);
    const shape all = line_of(blocks, warp_width + 1);
    const gpusync::grid_barrier first(blocks, {"first", PATIENT_NS}, context);
    gpusync::grid_barrier second(blocks, {"second", PATIENT_NS}, context);
    cxx_arguments arguments = make_arguments(threads_in(all), scaled(3000, 24));
    arguments.first = first;
    arguments.second = second.view();
    for (int launch = 0; launch < 2; launch++) {
        change_salt_on(nullptr, &arguments.exercise);
        RUN("cxx_two_barriers", all, arguments);
        EXPECT(&arguments.exercise, threads_in(all), threads_in(all), GPUSYNC_OK,
               arguments.exercise.rounds);
    }
    second.check();

    arguments.exercise.absent = 2;
    arguments.exercise.absent_round = 1;
    second.set_timeout(BRIEF_NS);
    RUN("cxx_two_barriers", all, arguments);
    first.check();
    THROWS(second.check(), GPUSYNC_TIMEOUT, "block (2,0,0) has not arrived");
    second.reset();
    second.check();
}
END_TEST

START_TEST(grid_watches_over_the_spans_of_its_members)
{
    gpusync::grid_barrier barrier(1, {"step", PATIENT_NS}, context);
    cxx_arguments arguments = make_arguments(2 * warp_width, 1);
    arguments.first = barrier;
    LAUNCH("cxx_span_of_a_grid", line_of(1, 2 * warp_width), arguments);
    await_report("\"step\": span 1 of block (0,0,0)");
    barrier.abort();
    finish(nullptr);
    EXPECT(&arguments.exercise, 2 * warp_width, warp_width, GPUSYNC_ABORTED, 0);
}
END_TEST

START_TEST(each_type_finds_its_own_call)
{
    const shape all = line_of(2, 2 * warp_width);
    const gpusync::grid_barrier barrier(2, {"sums", PATIENT_NS}, context);
    cxx_arguments arguments = make_arguments(threads_in(all), 1);
    arguments.first = barrier;
    RUN("cxx_groups", all, arguments);
    EXPECT(&arguments.exercise, threads_in(all), threads_in(all), GPUSYNC_MISUSE, 1);
    RUN("cxx_grid_sums", all, arguments);
    EXPECT(&arguments.exercise, threads_in(all), threads_in(all), GPUSYNC_OK, 1);
}
END_TEST

START_TEST(spins_end_with_their_scope)
{
    gpusync::watch watch({"flags", PATIENT_NS}, context);
    cxx_arguments arguments = make_arguments(3, 1);
    arguments.watch = watch;
    arguments.flag =
        static_cast<unsigned *>(zeros(GPUSYNC_MEMORY_PINNED, 2 * sizeof(unsigned))) + 1;
    watch.name_memory(arguments.flag - 1, 2, "ready");
    watch.name_tags(72, 1, "macro");
    LAUNCH("cxx_watch", line_of(3, 1), arguments);
    await_report("tag 70; it needs ready[1] == 1");
    await_report("tag 71; it needs ready[1] == 1");
    await_report("tag macro\n");
    __atomic_store_n(arguments.flag, 1, __ATOMIC_RELEASE);
    finish(nullptr);
    EXPECT(&arguments.exercise, 3, 3, GPUSYNC_OK, 0);
    ck_assert_str_eq(report(PLAIN_TEXT), "");

    *arguments.flag = 0;
    watch.abort();
    RUN("cxx_watch", line_of(3, 1), arguments);
    EXPECT(&arguments.exercise, 3, 3, GPUSYNC_ABORTED, 0);
    THROWS(watch.check(), GPUSYNC_ABORTED, "watch \"flags\"");
}
END_TEST

START_TEST(mbarrier_that_never_completes_is_named)
{
    const gpusync::watch watch({"pipeline", BRIEF_NS}, context);
    cxx_arguments arguments = make_arguments(2, 1000);
    arguments.watch = watch;
    arguments.exercise.absent = 0;
    arguments.exercise.absent_round = 900;
    RUN("cxx_bulk_copy", line_of(1, 1), arguments);
    SKIP_IF(!static_cast<outcome *>(download(arguments.exercise.outcomes, sizeof(outcome)))->ran,
            "only sm_90 and later have bulk copies");
    EXPECT(&arguments.exercise, 1, 1, GPUSYNC_TIMEOUT, 899);
    THROWS(watch.check(), GPUSYNC_TIMEOUT, " at tag 900");
}
END_TEST

/* The harness's context cannot be destroyed at the end if anything made from it has leaked. */
START_TEST(owners_throw_move_and_free)
{
    THROWS(gpusync::grid_barrier(0, "none", context), GPUSYNC_MISUSE, "max_blocks");
    THROWS(gpusync::locks(0, "none", context), GPUSYNC_MISUSE, "at least one");
    gpusync::options on_host("mail");
    on_host.flags = GPUSYNC_FLAG_HOST;
    gpusync::signals signals(2, on_host, context);
    signals.set(1, 5);
    ck_assert(signals.load(1) == 5 && signals.wait(1, GPUSYNC_GE, 4) == 5);
    THROWS(signals.wait(0, GPUSYNC_EQ, 1, GPUSYNC_TIMEOUT_NOW), GPUSYNC_TIMEOUT, "signal 0");

    gpusync::locks locks(3, "old", context);
    gpusync::locks moved(std::move(locks));
    moved = gpusync::locks(4, "new", context);
    ck_assert_uint_eq(moved.view().count, 4);
    ck_assert_uint_eq(gpusync::notifier(7, nullptr, context).view().grid.max_blocks, 7);

    gpusync_domain_options alone = GPUSYNC_DOMAIN_OPTIONS_INIT();
    alone.ranks = 1;
    alone.allgather = [](void *, const void *send, void *receive, size_t size) {
        return memcpy(receive, send, size) ? 0 : 1;
    };
    const gpusync::domain domain(alone, context);
    const gpusync::window window(domain, 256);
    ck_assert(window.local() && window.view().size == 256);
    ck_assert_uint_eq(gpusync::lsa_barrier(domain, 5).view().indices, 5);
}
END_TEST

START_TEST(context_lasts_as_long_as_what_was_made_from_it)
{
    gpusync_context_options traced = gpusync::current_device();
    traced.trace_dir = "/dev/shm";
    gpusync::watch watch("first", gpusync::context(traced));
    const std::string path = gpusync_report_trace_path(watch.context().get());
    ck_assert_int_eq(access(path.c_str(), F_OK), 0);
    watch = gpusync::watch("second");
    ck_assert_int_ne(access(path.c_str(), F_OK), 0);
    ck_assert_int_eq(watch.context().device().backend, gpusync_context_device(context)->backend);
    traced.device = 1000;
    THROWS(gpusync::context{traced}, GPUSYNC_NOT_FOUND, "1000");
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("cxx");
    TCase *tests = add_case(suite, "cxx");
    tcase_add_test(tests, two_grids_share_a_scratch_and_a_hang_throws);
    tcase_add_test(tests, grid_watches_over_the_spans_of_its_members);
    tcase_add_test(tests, each_type_finds_its_own_call);
    tcase_add_test(tests, spins_end_with_their_scope);
    tcase_add_test(tests, mbarrier_that_never_completes_is_named);
    tcase_add_test(tests, owners_throw_move_and_free);
    tcase_add_test(tests, context_lasts_as_long_as_what_was_made_from_it);
    return suite;
}
