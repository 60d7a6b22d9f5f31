/* GPUSYNC_FLAG_TRAP: a failed wait ends the launch, with its report written and no thread gone on.
 */
#include <signal.h>
#include <unistd.h>

#include <gpusync/private/state.h>

#include "lock_arguments.h"
#include "ranks.h"
#include "watch_arguments.h"

const char image_name[] = "barrier";

#define BLOCKS 3U
#define THREADS 40U
#define TRAPPING OPTIONS(.timeout_ns = BRIEF_NS, .flags = GPUSYNC_FLAG_TRAP)

static const char *expected;
static const struct outcome *outcomes;

/* NOLINTBEGIN(bugprone-signal-handler) */
static bool is_as_expected(void)
{
    for (uint32_t i = 0; i < BLOCKS * THREADS; i++)
        if (outcomes[i].status)
            return false;
    return gpusync_context_failed(context) && strstr(report(PLAIN_TEXT), expected);
}

/* HIP's runtime aborts the process, where a crash handler can still have the report. */
static void on_abort(int number)
{
    (void)number;
    if (!is_as_expected())
        _exit(1);
}
/* NOLINTEND(bugprone-signal-handler) */

/* Its outcomes outlast the driver's context. */
static struct exercise open_for(const char *image, const char *words)
{
    open_device((gpusync_context_options){0});
    use_image(image);
    struct exercise exercise = make_exercise(BLOCKS * THREADS, 5);
    outcomes = exercise.outcomes =
        zeros(GPUSYNC_MEMORY_PINNED, sizeof *outcomes * BLOCKS * THREADS);
    expected = words;
    signal(SIGABRT, on_abort);
    return exercise;
}

/* Returns whether the context can still be closed. */
static bool expect_trap(void)
{
    FAILS(gpusync_stream_wait(context, NULL), GPUSYNC_SYSTEM_ERROR, on_cpu() ? "trapped" : "");
    ck_assert_msg(is_as_expected(), "a thread went on, or no \"%s\" is in:\n%s", expected,
                  report(PLAIN_TEXT));
    return on_cpu();
}

START_TEST(grid_barrier_traps)
{
    gpusync_grid *grid = NULL;
    struct barrier_arguments arguments = {.exercise =
                                              open_for("barrier", "block (2,0,0) has not arrived")};
    OK(gpusync_grid_create(context, BLOCKS, TRAPPING, &grid));
    OK(gpusync_grid_get_view(grid, 0, &arguments.view));
    arguments.exercise.mode = BARRIER_IGNORE_STATUS;
    RUN("barrier_rounds", SHAPE(BLOCKS, THREADS), arguments);
    OK(gpusync_grid_reset(grid));
    arguments.exercise.absent = 2;
    arguments.exercise.absent_round = 3;
    LAUNCH("barrier_rounds", SHAPE(BLOCKS, THREADS), arguments);
    if (!expect_trap())
        return;
    gpusync_grid_destroy(grid);
    close_device();
}
END_TEST

START_TEST(signal_traps)
{
    gpusync_signal *signals = NULL;
    struct signal_arguments arguments = {.exercise = open_for("signal", "it needs signal 0 == 7")};
    OK(gpusync_signal_create(context, 1, TRAPPING, &signals));
    OK(gpusync_signal_get_view(signals, &arguments.view));
    LAUNCH("signal_retry", SHAPE(BLOCKS, THREADS), arguments);
    if (!expect_trap())
        return;
    gpusync_signal_destroy(signals);
    close_device();
}
END_TEST

START_TEST(watched_wait_traps)
{
    gpusync_watch *watch = NULL;
    struct watch_arguments arguments = {.exercise = open_for("watch", "tag 7")};
    arguments.needs = zeros(GPUSYNC_MEMORY_PINNED, sizeof(struct need));
    *arguments.needs =
        (struct need){(uint32_t)_i, GPUSYNC_EQ, zeros(GPUSYNC_MEMORY_DEVICE, 8), 1, .tag = 7};
    OK(gpusync_watch_create(context, TRAPPING, &watch));
    OK(gpusync_watch_get_view(watch, &arguments.watch));
    LAUNCH("watch_needs", SHAPE(1, 1), arguments);
    if (!expect_trap())
        return;
    gpusync_watch_destroy(watch);
    close_device();
}
END_TEST

START_TEST(lock_traps)
{
    gpusync_lock *locks = NULL;
    struct lock_arguments arguments = {
        .exercise = open_for("lock", "latch 0 lacks 2 of its 2 arrivals"), .start = 2, .limit = 2};
    arguments.steps = zeros(GPUSYNC_MEMORY_PINNED, SCRIPT_STEPS * sizeof(struct step));
    arguments.steps->action = WAIT;
    OK(gpusync_lock_create(context, LOCKS, TRAPPING, &locks));
    OK(gpusync_lock_get_view(locks, &arguments.view));
    LAUNCH("lock_script", SHAPE(1, warp_width), arguments);
    if (!expect_trap())
        return;
    ck_assert_uint_eq(arguments.steps->status, GPUSYNC_OK); /* which was never written */
    gpusync_lock_destroy(locks);
    close_device();
}
END_TEST

static void make_trapping(int32_t rank, void *user)
{
    struct local_ranks *ranks = user;
    gpusync_lsa_destroy(ranks->barriers[rank]);
    OK(gpusync_lsa_create(ranks->domains[rank], 1, rank ? NULL : TRAPPING, &ranks->barriers[rank]));
    OK(gpusync_lsa_get_view(ranks->barriers[rank], &ranks->views[rank].lsa));
}

START_TEST(lsa_barrier_traps_once_it_has_told_its_peers)
{
    const struct exercise exercise = open_for("lsa", "rank 1 has not arrived");
    struct local_ranks ranks = {.count = 2, .indices = 1, .threads = THREADS};
    open_ranks(&ranks);
    on_threads(ranks.count, make_trapping, &ranks);
    struct lsa_arguments arguments = lsa_arguments_for(&ranks, 1);
    arguments.exercise = exercise;
    LAUNCH("lsa_rounds", SHAPE(1, THREADS), arguments);
    if (!expect_trap())
        return;
    const uint64_t *inboxes = gpusync_priv_lsa_inboxes(ranks.views[1].lsa.priv_local);
    ck_assert_uint_eq(inboxes[0] & GPUSYNC_PRIV_FAILED, GPUSYNC_TIMEOUT);
    close_ranks(&ranks);
    close_device();
}
END_TEST

Suite *make_suite(void)
{
    const int ends_by = signal_of_a_trap();
    Suite *suite = suite_create("trap");
    TCase *tests = add_bare_case(suite, "own context");
    tcase_add_test_raise_signal(tests, grid_barrier_traps, ends_by);
    tcase_add_test_raise_signal(tests, signal_traps, ends_by);
    tcase_add_loop_test_raise_signal(tests, watched_wait_traps, ends_by, FORM_U64, FORM_TICK + 1);
    tcase_add_test_raise_signal(tests, lock_traps, ends_by);
    tcase_add_test_raise_signal(tests, lsa_barrier_traps_once_it_has_told_its_peers, ends_by);
    return suite;
}
