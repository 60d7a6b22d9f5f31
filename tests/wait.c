/* What holds for every wait: it is seen however many there are, and its deadline is its own. */
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "grids.h"
#include "ranks.h"
#include "warnings.h"

const char image_name[] = "wait";

#define NOTES 1024U
#define CROWD (NOTES + 100)
#define HOST_CROWD 40U
#define NEVER_WARN 0

static struct warnings warnings;

static void await_warnings(int count)
{
    for (int tries = 0; tries < MOST_LOOKS && warnings.count < count; tries++)
        sleep_ms(5);
    ck_assert_int_eq(warnings.count, count);
}

static void open_watched(uint64_t warn_after_ns)
{
    open_device((gpusync_context_options){.cpu_resident_blocks = CROWD + 1,
                                          .warn_after_ns = warn_after_ns,
                                          .on_warning = take_warning,
                                          .user = &warnings});
}

struct waiters {
    gpusync_signal *signal;
    struct wait_arguments arguments;
    struct shape shape;
};

static struct waiters make_waiters(const char *name, uint32_t blocks, uint32_t threads)
{
    struct waiters waiters = {.arguments.exercise = make_exercise(blocks * threads, 1),
                              .arguments.deadlocking_block = NOBODY,
                              .shape = SHAPE(blocks, threads)};
    OK(gpusync_signal_create(
        context, CROWD_SIGNALS,
        OPTIONS(.name = name, .flags = GPUSYNC_FLAG_HOST, .timeout_ns = PATIENT_NS),
        &waiters.signal));
    OK(gpusync_signal_get_view(waiters.signal, &waiters.arguments.signals));
    OK(gpusync_stream_create(context, &waiters.shape.stream));
    return waiters;
}

static void dismiss(const struct waiters *waiters)
{
    gpusync_stream_destroy(context, waiters->shape.stream);
    gpusync_signal_destroy(waiters->signal);
}

static void release(const struct waiters *waiters)
{
    const uint32_t threads = threads_in(waiters->shape);
    OK(gpusync_signal_host_set(waiters->signal, CROWD_RELEASE, 1));
    finish(waiters->shape.stream);
    EXPECT(&waiters->arguments.exercise, threads, threads, GPUSYNC_OK, 1);
}

static void await_whole_crowd(void)
{
    await_report("; 1024 wait for that in all\n");
    await_report("signal \"crowd\": 100 unlisted waiters, waiting for up to ");
}

START_TEST(wait_behind_a_crowd_is_counted_warned_of_and_then_listed)
{
    SKIP_IF(!affordable(CROWD, 1), TOO_LARGE);
    open_watched(1500 * MS);
    const struct waiters crowd = make_waiters("crowd", CROWD, 1);
    const struct waiters last = make_waiters("last", 1, 1);
    LAUNCH("wait_in_crowd", crowd.shape, crowd.arguments);
    await_whole_crowd();
    CONTAINS(report(GPUSYNC_REPORT_JSON), "\"waiters\": 1024, ");
    CONTAINS(report(GPUSYNC_REPORT_JSON), "\"unrecorded_waits\": 100}");
    await_warnings(1);

    LAUNCH("wait_in_crowd", last.shape, last.arguments);
    await_warnings(2);
    CONTAINS(warnings.last, "signal \"last\": 1 unlisted waiter, waiting for up to 1.");
    release(&crowd);
    await_report("signal \"last\": block (0,0,0) waiting for ");
    release(&last);
    ck_assert_str_eq(report(PLAIN_TEXT), "");
    dismiss(&last);
    dismiss(&crowd);
    close_device();
}
END_TEST

START_TEST(idle_crowd_leaves_notes_for_a_hang)
{
    SKIP_IF(!affordable(CROWD, 1), TOO_LARGE);
    open_watched(NEVER_WARN);
    struct waiters crowd = make_waiters("crowd", CROWD, 1);
    const struct waiters last = make_waiters("last", 1, 1);
    crowd.arguments.exercise.timeout_ns = GPUSYNC_TIMEOUT_IDLE;
    LAUNCH("wait_in_crowd", crowd.shape, crowd.arguments);
    await_report("; 512 wait for that in all\n");
    LAUNCH("wait_in_crowd", last.shape, last.arguments);
    await_report("\"last\": block (0,0,0) waiting");
    CONTAINS(report(GPUSYNC_REPORT_JSON), "\"unrecorded_waits\": 0}");
    release(&last);
    release(&crowd);
    dismiss(&last);
    dismiss(&crowd);
    close_device();
}
END_TEST

START_TEST(deadlocked_launch_leaves_no_notes)
{
    SKIP_IF(!on_cpu(), "only the CPU ends a deadlocked launch");
    SKIP_IF(!affordable(CROWD, 2), TOO_LARGE);
    open_watched(NEVER_WARN);
    struct waiters crowd = make_waiters("crowd", CROWD + 1, 2);
    crowd.arguments.deadlocking_block = CROWD;
    LAUNCH("wait_in_crowd", crowd.shape, crowd.arguments);
    await_report("101 unlisted waiters");
    OK(gpusync_signal_host_set(crowd.signal, CROWD_DEADLOCK, 1));
    FAILS(gpusync_stream_wait(context, crowd.shape.stream), GPUSYNC_DEADLOCK, "is deadlocked");
    ck_assert_str_eq(report(PLAIN_TEXT), "");

    take_outcomes(&crowd.arguments.exercise, threads_in(crowd.shape));
    crowd.shape.grid[0] = CROWD;
    LAUNCH("wait_in_crowd", crowd.shape, crowd.arguments);
    await_whole_crowd();
    release(&crowd);
    dismiss(&crowd);
    close_device();
}
END_TEST

static uint64_t host_timeout_ns = PATIENT_NS;

static void *wait_on_host(void *signal)
{
    return (void *)(uintptr_t)gpusync_signal_host_wait(signal, CROWD_RELEASE, GPUSYNC_EQ, 1,
                                                       host_timeout_ns, NULL);
}

static pthread_t start_host_wait(gpusync_signal *signal)
{
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, wait_on_host, signal), 0);
    return thread;
}

static void expect_host_success(pthread_t thread)
{
    void *status = NULL;
    pthread_join(thread, &status);
    ck_assert_ptr_null(status);
}

START_TEST(host_wait_behind_a_crowd_is_counted_warned_of_and_then_listed)
{
    pthread_t threads[HOST_CROWD];
    open_watched(1000 * MS);
    const struct waiters crowd = make_waiters("crowd", 1, 1);
    const struct waiters last = make_waiters("last", 1, 1);
    for (size_t i = 0; i < HOST_CROWD; i++)
        threads[i] = start_host_wait(crowd.signal);
    CONTAINS(await_report("\"crowd\": 8 unlisted waiters"), "; 32 wait for that in all\n");
    await_warnings(1);

    const pthread_t thread = start_host_wait(last.signal);
    await_warnings(2);
    CONTAINS(warnings.last, "\"last\": 1 unlisted waiter");
    OK(gpusync_signal_host_set(crowd.signal, CROWD_RELEASE, 1));
    for (size_t i = 0; i < HOST_CROWD; i++)
        expect_host_success(threads[i]);
    await_report("\"last\": the host waiting for ");
    OK(gpusync_signal_host_set(last.signal, CROWD_RELEASE, 1));
    expect_host_success(thread);
    ck_assert_str_eq(report(PLAIN_TEXT), "");
    dismiss(&last);
    dismiss(&crowd);
    close_device();
}
END_TEST

/* Waits on the host and in a kernel, and ends both a little after a byte comes from @p pipe. */
static void wait_through_a_stop(int pipe)
{
    char byte = 0;
    open_device((gpusync_context_options){0});
    struct waiters waiters = make_waiters("work", 1, 1);
    waiters.arguments.exercise.timeout_ns = host_timeout_ns = 1000 * MS;
    const pthread_t thread = start_host_wait(waiters.signal);
    LAUNCH("wait_in_crowd", waiters.shape, waiters.arguments);
    await_report("the host waiting");
    await_report("block (0,0,0) waiting");
    raise(SIGSTOP);
    ck_assert_int_eq(read(pipe, &byte, 1), 1);
    sleep_ms(50);
    release(&waiters);
    expect_host_success(thread);
    dismiss(&waiters);
    close_device();
}

START_TEST(time_in_which_the_process_was_stopped_does_not_count)
{
    SKIP_IF(!on_cpu(), "a GPU runs on while its process is stopped");
    int ends[2];
    int status = 0;
    ck_assert_int_eq(pipe(ends), 0);
    const pid_t child = check_fork();
    if (child == 0) {
        wait_through_a_stop(ends[0]);
        _exit(0);
    }
    ck_assert(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
    sleep_ms(1500);
    kill(child, SIGCONT);
    ck_assert_int_eq(write(ends[1], "!", 1), 1);
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
}
END_TEST

static const struct inner_wait {
    const char *name;
    enum group_kind kind;
    bool block_opens;
    bool syncs;
} within_block[] = {{"span syncs, block opens", KIND_SPAN, .block_opens = true, .syncs = true},
                    {"span syncs and opens", KIND_SPAN, .syncs = true},
                    {"span awaits a signal, block opens", KIND_SPAN, .block_opens = true},
                    {"block awaits a signal and opens", KIND_BLOCK, .block_opens = true},
                    {"warp awaits a signal, block opens", KIND_WARP, .block_opens = true},
                    {"warp awaits a signal and opens", KIND_WARP, .block_opens = false}};

static const char *finding_of(const struct inner_wait *wait)
{
    return wait->syncs ? "signal \"work\": span 4 of block (0,0,0) "
                       : "; it needs shared signal 2 >= 5, and last saw 0";
}

/* A span that syncs includes the third warp, which returns. */
static struct waiters start_within_block(const struct inner_wait *wait, uint64_t timeout_ns)
{
    struct waiters waiters = make_waiters("work", 1, GROUP_BLOCK);
    gpusync_signal_set_timeout(waiters.signal, 1); /* which is not theirs */
    waiters.arguments.exercise.timeout_ns = timeout_ns;
    waiters.arguments.block_opens = wait->block_opens;
    waiters.arguments.syncs = wait->syncs;
    waiters.arguments.exercise.group =
        (struct group_spec){.kind = wait->kind, .count = wait->syncs ? 3 : 2, .id = 4};
    LAUNCH("wait_within_block", waiters.shape, waiters.arguments);
    return waiters;
}

static void finish_within_block(const struct waiters *waiters, const struct inner_wait *wait,
                                gpusync_status status)
{
    finish(waiters->shape.stream);
    EXPECT(&waiters->arguments.exercise, GROUP_BLOCK, 2 * warp_width, status, 0);
    FAILS(gpusync_signal_status(waiters->signal), status, finding_of(wait));
    dismiss(waiters);
    close_device();
}

START_TEST(wait_within_a_block_obeys_the_deadline_of_the_environment)
{
    setenv("GPUSYNC_TIMEOUT", "100ms", 1);
    open_device((gpusync_context_options){0});
    const struct waiters waiters = start_within_block(&within_block[_i], GPUSYNC_TIMEOUT_DEFAULT);
    expect_time_after(await_report("timed out after "), "timed out after ", 100, 110);
    finish_within_block(&waiters, &within_block[_i], GPUSYNC_TIMEOUT);
}
END_TEST

START_TEST(wait_within_a_block_is_warned_of_and_can_be_aborted)
{
    open_watched(100 * MS);
    const struct waiters waiters = start_within_block(&within_block[_i], GPUSYNC_TIMEOUT_DEFAULT);
    await_warnings(1);
    CONTAINS(warnings.last, finding_of(&within_block[_i]));
    gpusync_signal_abort(waiters.signal);
    finish_within_block(&waiters, &within_block[_i], GPUSYNC_ABORTED);
}
END_TEST

START_TEST(own_deadline_of_a_wait_within_a_block_fails_no_object)
{
    const struct waiters waiters = start_within_block(&within_block[_i], 30 * MS);
    finish(waiters.shape.stream);
    EXPECT(&waiters.arguments.exercise, GROUP_BLOCK, 2 * warp_width, GPUSYNC_TIMEOUT, 0);
    OK(gpusync_signal_status(waiters.signal));
    ck_assert_str_eq(report(PLAIN_TEXT), "");
    dismiss(&waiters);
}
END_TEST

START_TEST(span_can_wait_again_after_a_sweep_that_outlasts_its_deadline)
{
    uint32_t size = 0;
    gpusync_signal *signal = NULL;
    struct wait_arguments arguments = {.exercise = make_exercise(GROUP_BLOCK, 1)};
    arguments.exercise.group = group_of_kind(KIND_SPAN, &size);
    OK(gpusync_signal_create(context, scaled(200000, 60000), OPTIONS(.timeout_ns = 20 * MS),
                             &signal));
    OK(gpusync_signal_get_view(signal, &arguments.signals));
    RUN("wait_again", SHAPE(1, GROUP_BLOCK), arguments);
    EXPECT(&arguments.exercise, GROUP_BLOCK, size, GPUSYNC_TIMEOUT, 1);
    gpusync_signal_destroy(signal);
}
END_TEST

/* The third rank never comes, and the thread that would have waited for it has returned. */
START_TEST(deserted_leader_of_a_rank_does_not_succeed)
{
    struct local_ranks ranks = {.count = 3, .indices = 1, .threads = 4, .timeout_ns = PATIENT_NS};
    open_ranks(&ranks);
    struct wait_arguments arguments = {.ranks = lsa_arguments_for(&ranks, 1).views,
                                       .exercise = make_exercise(8, 1)};
    arguments.exercise.mode = WAIT_AT_LSA;
    RUN("wait_deserted", SHAPE(2, 4), arguments);
    EXPECT(&arguments.exercise, 8, 2, GPUSYNC_MISUSE, 0);
    close_ranks(&ranks);
}
END_TEST

START_TEST(deserted_leader_of_a_block_is_a_misuse)
{
    gpusync_grid *grid = NULL;
    const uint32_t blocks = blocks_in_class(MEDIUM_GRID);
    const struct barrier_arguments barrier = make_barrier(&grid, blocks, 4, 1, PATIENT_NS);
    struct wait_arguments arguments = {.grid = barrier.view, .exercise = barrier.exercise};
    arguments.exercise.mode = WAIT_AT_GRID;
    RUN("wait_deserted", SHAPE(blocks, 4), arguments);
    EXPECT(&arguments.exercise, blocks * 4, blocks, GPUSYNC_MISUSE, 0);
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(span_waits_although_its_first_lanes_have_returned)
{
    uint32_t size = 0;
    struct wait_arguments arguments = {.exercise = make_exercise(GROUP_BLOCK, 1)};
    arguments.exercise.group = group_of_kind(KIND_SPAN, &size);
    arguments.exercise.timeout_ns = PATIENT_NS;
    RUN("wait_without_first_lanes", SHAPE(1, GROUP_BLOCK), arguments);
    EXPECT(&arguments.exercise, GROUP_BLOCK, size - 2, GPUSYNC_OK, 1);
}
END_TEST

START_TEST(discovery_by_a_broken_span_times_out)
{
    uint32_t size = 0;
    gpusync_grid *grid = NULL;
    const struct barrier_arguments barrier = make_barrier(&grid, 1, GROUP_BLOCK, 1, 30 * MS);
    struct wait_arguments arguments = {.grid = barrier.view, .exercise = barrier.exercise};
    arguments.exercise.group = group_of_kind(KIND_SPAN, &size);
    LAUNCH("wait_for_discovery", SHAPE(1, GROUP_BLOCK), arguments);
    await_report("span 11 of block (0,0,0) timed out");
    finish(NULL);
    EXPECT(&arguments.exercise, GROUP_BLOCK, warp_width, GPUSYNC_TIMEOUT, 0);
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(scattered_blocks_are_counted_and_the_same_hang_is_warned_of_again)
{
    gpusync_grid *grid = NULL;
    struct wait_arguments arguments = {0};
    open_watched(100 * MS);
    OK(gpusync_grid_create(context, 60, OPTIONS(.timeout_ns = PATIENT_NS), &grid));
    OK(gpusync_grid_get_view(grid, 0, &arguments.grid));
    for (int hang = 1; hang <= 2; hang++) {
        LAUNCH("wait_for_scattered", SHAPE(60, 2), arguments);
        await_warnings(hang);
        gpusync_grid_abort(grid);
        finish(NULL);
        CONTAINS(report(PLAIN_TEXT), "round 1: 20 of 60 blocks aborted after ");
        CONTAINS(report(PLAIN_TEXT),
                 "; blocks (2,0,0), (5,0,0), (8,0,0), (11,0,0), (14,0,0), (17,0,0) and "
                 "14 more have not arrived; blocks (1,0,0), (4,0,0), (7,0,0), (10,0,0), "
                 "(13,0,0), (16,0,0) and 14 more never opened the barrier\n");
        OK(gpusync_grid_reset(grid));
    }
    gpusync_grid_destroy(grid);
    close_device();
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("wait");
    TCase *tests = add_case(suite, "wait");
    ADD_ROWS(tests, own_deadline_of_a_wait_within_a_block_fails_no_object, within_block);
    tcase_add_test(tests, span_can_wait_again_after_a_sweep_that_outlasts_its_deadline);
    tcase_add_test(tests, deserted_leader_of_a_rank_does_not_succeed);
    tcase_add_test(tests, deserted_leader_of_a_block_is_a_misuse);
    tcase_add_test(tests, span_waits_although_its_first_lanes_have_returned);
    tcase_add_test(tests, discovery_by_a_broken_span_times_out);
    TCase *bare = add_bare_case(suite, "own context");
    tcase_add_test(bare, wait_behind_a_crowd_is_counted_warned_of_and_then_listed);
    tcase_add_test(bare, idle_crowd_leaves_notes_for_a_hang);
    tcase_add_test(bare, deadlocked_launch_leaves_no_notes);
    tcase_add_test(bare, time_in_which_the_process_was_stopped_does_not_count);
    tcase_add_test(bare, host_wait_behind_a_crowd_is_counted_warned_of_and_then_listed);
    ADD_ROWS(bare, wait_within_a_block_obeys_the_deadline_of_the_environment, within_block);
    ADD_ROWS(bare, wait_within_a_block_is_warned_of_and_can_be_aborted, within_block);
    tcase_add_test(bare, scattered_blocks_are_counted_and_the_same_hang_is_warned_of_again);
    return suite;
}
