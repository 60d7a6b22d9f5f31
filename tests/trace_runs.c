/* Merging trace files: what belongs together, and what a file can tell of its process. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lines.h"
#include "ranks.h"
#include "trace_folder.h"

const char image_name[] = "lsa";

#define MOST_PROCESSES 8
#define HEAP_BYTES ((size_t)4096)

/* Processes that meet at a barrier "step" in a heap that they share, with no all-gather. */
struct job {
    int32_t ranks;
    uint32_t absent;
    uint32_t round; /* before which that rank's kernel returns */
    pid_t pids[MOST_PROCESSES];
};

static void hang_as_rank(const struct job *job, int32_t rank, char *heap, int ready)
{
    const gpusync_domain_options options =
        GPUSYNC_DOMAIN_OPTIONS_INIT(.rank = rank, .ranks = job->ranks);
    struct local_ranks own = {.count = 1, .indices = 1, .threads = 1};
    gpusync_window *state = NULL;
    alarm(60);
    open_device((gpusync_context_options){0});
    OK(gpusync_domain_create(context, &options, own.domains));
    OK(gpusync_window_adopt_flat(*own.domains, heap, 2 * HEAP_BYTES, HEAP_BYTES, &state));
    OK(gpusync_window_adopt_flat(*own.domains, heap + HEAP_BYTES, 2 * HEAP_BYTES, HEAP_BYTES,
                                 own.windows));
    OK(gpusync_lsa_create_in(state, 1, OPTIONS(.name = "step"), own.barriers));
    OK(gpusync_lsa_get_view(*own.barriers, &own.views->lsa));
    OK(gpusync_window_get_view(*own.windows, &own.views->window));
    struct lsa_arguments arguments = lsa_arguments_for(&own, job->round);
    arguments.exercise.absent = job->absent;
    arguments.exercise.absent_round = job->round;
    arguments.exercise.late_every = 0;
    raise(SIGSTOP); /* until every rank has cleared its state */
    LAUNCH("lsa_rounds", SHAPE(1, 1), arguments);
    char words[40];
    snprintf(words, sizeof words, "(last epoch %u)", job->round - 1);
    if ((uint32_t)rank != job->absent)
        await_report(words);
    sleep_ms(250); /* so that every trace is dated after all have started */
    ck_assert_int_eq(write(ready, "!", 1), 1);
    for (;;)
        pause();
}

static void start_job(struct job *job)
{
    int ends[2];
    char byte = 0;
    char *heap = mmap(NULL, 2 * HEAP_BYTES * MOST_PROCESSES, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ck_assert(heap != MAP_FAILED && pipe(ends) == 0);
    for (int32_t rank = 0; rank < job->ranks; rank++) {
        job->pids[rank] = check_fork();
        if (job->pids[rank] == 0)
            hang_as_rank(job, rank, heap, ends[1]);
        ck_assert_int_eq(waitpid(job->pids[rank], NULL, WUNTRACED), job->pids[rank]);
    }
    close(ends[1]);
    for (int32_t rank = 0; rank < job->ranks; rank++)
        kill(job->pids[rank], SIGCONT);
    for (int32_t rank = 0; rank < job->ranks; rank++)
        ck_assert_int_eq(read(ends[0], &byte, 1), 1);
    close(ends[0]);
}

static void kill_rank(const struct job *job, int32_t rank)
{
    kill(job->pids[rank], SIGKILL);
    waitpid(job->pids[rank], NULL, 0);
}

static void kill_job(const struct job *job)
{
    for (int32_t rank = 0; rank < job->ranks; rank++)
        kill_rank(job, rank);
}

START_TEST(killed_run_is_told_from_the_live_one_and_follows_it)
{
    struct job old = {.ranks = 3, .absent = 1, .round = 4};
    struct job live = {.ranks = 3, .absent = 1, .round = 9};
    trace_into_new_folder();
    start_job(&old);
    kill_job(&old);
    start_job(&live);
    const char *text = shell("\"$trace\" $d", 0);
    ON_LINE(text, "run 1 of 2:\n", 1);
    ON_LINE(text, "round 9: ranks 0, 2 waiting for ", 5);
    ON_LINE(text, "run 2 of 2:\n", 6);
    ON_LINE(text, " UTC) has ended\n", 7);
    ON_LINE(text, "round 4: ranks 0, 2 waiting for ", 10);
    ck_assert_str_eq(shell("\"$trace\" --json $d | python3 -c 'import json, sys; "
                           "report = json.load(sys.stdin); "
                           "print([(one[\"run\"], one[\"epoch\"]) for one in report[\"findings\"]],"
                           " sorted({(one[\"run\"], one[\"state\"])"
                           " for one in report[\"processes\"]}))'",
                           0),
                     "[(1, 9), (2, 4)] [(1, 'running'), (2, 'ended')]\n");

    begin_part("both have ended");
    kill_job(&live);
    text = shell("\"$trace\" $d", 0);
    ck_assert_int_lt(line_of(text, "round 9: "), line_of(text, "round 4: "));

    begin_part("the old one is known only from copies");
    text =
        shell("mkdir $d/c; for f in $(ls -tr $d/*.trace | head -n 3); do cp $f $d/c; rm $f; done; "
              "\"$trace\" $d $d/c; rm -r $d",
              0);
    ck_assert_int_lt(line_of(text, "round 9: "), line_of(text, "this is a copy"));
}
END_TEST

START_TEST(many_processes_are_counted_and_the_dead_one_is_named)
{
    struct job job = {.ranks = MOST_PROCESSES, .absent = 6, .round = 2};
    trace_into_new_folder();
    start_job(&job);
    kill_rank(&job, 6);
    const char *text = shell("\"$trace\" $d", 0);
    ON_LINE(text, "8 processes: 7 running, 1 ended; last written 20", 1);
    ON_LINE(text, " (rank 6; cpu 0, CPU; last written 20", 2);
    ON_LINE(text, "ranks 0-5, 7 waiting for ", 3);
    for (int32_t rank = 0; rank < job.ranks; rank++)
        if (rank != 6)
            kill_rank(&job, rank);
    shell("rm -r $d", 0);
}
END_TEST

START_TEST(copy_claims_nothing_of_what_came_after_it)
{
    struct job job = {.ranks = 2, .absent = 1, .round = 2};
    trace_into_new_folder();
    start_job(&job);
    const char *text = shell("mkdir $d/copies; cp $d/*.trace $d/copies; \"$trace\" $d/copies", 0);
    ck_assert_int_eq(occurrences(text, " UTC) was running then; this is a copy\n"), 2);
    CONTAINS(shell("\"$trace\" --json $d/copies", 0), "\"running\": false, \"state\": \"unknown\"");
    shell("then=$(\"$trace\" $d/copies | sed -n '1s/.*written \\(.*\\)).*/\\1/p'); "
          "age=$(($(date +%s) - $(date -d \"$then\" +%s))); [ $age -ge 0 ] && [ $age -lt 60 ]",
          0);

    begin_part("beside the originals");
    text = shell("\"$trace\" $d/copies $d", 0);
    ck_assert_msg(lines_in(text) == 3 && occurrences(text, " is running\n") == 2, "%s", text);
    kill_job(&job);
    shell("rm -r $d", 0);
}
END_TEST

START_TEST(date_of_a_trace_moves_while_only_kernels_write)
{
    trace_into_new_folder();
    open_device((gpusync_context_options){0});
    shell("written() { \"$trace\" --json $d | grep written_ns; }; first=$(written); "
          "for try in $(seq 100); do [ \"$(written)\" = \"$first\" ] || exit 0; sleep 0.05; done; "
          "exit 1",
          0);
    close_device();
    shell("rmdir $d", 0);
}
END_TEST

/* Both are called "step", and on both rank 0 misses rank 1. */
START_TEST(barriers_of_one_name_are_not_one_finding)
{
    struct local_ranks sets[2];
    open_device((gpusync_context_options){0});
    for (uint32_t i = 0; i < 2; i++) {
        sets[i] =
            (struct local_ranks){.count = 2, .indices = 1, .threads = 1, .timeout_ns = 50 * MS};
        open_ranks(&sets[i]);
        struct lsa_arguments arguments = lsa_arguments_for(&sets[i], 1);
        RUN("lsa_rounds", SHAPE(1, 1), arguments);
    }
    ck_assert_int_eq(occurrences(report(PLAIN_TEXT), "; rank 1 has not arrived"), 2);
    close_ranks(&sets[0]);
    close_ranks(&sets[1]);
    close_device();
}
END_TEST

static void leave_failure(void)
{
    gpusync_signal *signal = NULL;
    const gpusync_context_options options = GPUSYNC_CONTEXT_OPTIONS_INIT(.max_objects = 1);
    OK(gpusync_context_create(&options, &context));
    OK(gpusync_signal_create(context, 1, OPTIONS(.flags = GPUSYNC_FLAG_HOST), &signal));
    FAILS(gpusync_signal_host_wait(signal, 0, GPUSYNC_NE, 0, GPUSYNC_TIMEOUT_NOW, NULL),
          GPUSYNC_TIMEOUT, "");
    gpusync_signal_destroy(signal);
    OK(gpusync_context_destroy(context));
}

START_TEST(many_runs_fit_a_screen_and_a_bad_file_is_skipped)
{
    trace_into_new_folder();
    for (int run = 0; run < 30; run++) {
        if (check_fork() == 0) {
            leave_failure();
            _exit(0);
        }
        ck_assert_int_gt(wait(NULL), 0);
    }
    const char *text = shell("\"$trace\" $d", 0);
    ck_assert_int_le(lines_in(text), SCREEN_LINES);
    ON_LINE(text, "left out: 25 more, less likely to be the cause, and with them 25 of the runs",
            lines_in(text));
    ck_assert_str_eq(shell("\"$trace\" --json $d | grep -c '\"host signal\"'", 0), "30\n");

    begin_part("bad files");
    shell("head -c 70000 \"$fixtures/format-2.trace\" >$d/cut.trace; echo >$d/notes.txt", 0);
    text = shell("\"$trace\" $d 2>&1 >/dev/null", 0);
    ck_assert_int_eq(lines_in(text), 1);
    CONTAINS(text, "cut.trace: the trace is truncated");
    CONTAINS(shell("\"$trace\" $d/*.trace", 0), "run 1 of 30:");
    CONTAINS(shell("\"$trace\" $d/typo $d", 1), "run 1 of 30:");
    CONTAINS(shell("rm $d/*; \"$trace\" $d", 1), "run the program with GPUSYNC_TRACE=1");
    shell("rmdir $d", 0);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("trace runs");
    TCase *bare = add_bare_case(suite, "own context");
    tcase_add_test(bare, killed_run_is_told_from_the_live_one_and_follows_it);
    tcase_add_test(bare, many_processes_are_counted_and_the_dead_one_is_named);
    tcase_add_test(bare, copy_claims_nothing_of_what_came_after_it);
    tcase_add_test(bare, date_of_a_trace_moves_while_only_kernels_write);
    tcase_add_test(bare, barriers_of_one_name_are_not_one_finding);
    tcase_add_test(bare, many_runs_fit_a_screen_and_a_bad_file_is_skipped);
    return suite;
}
