/* Trace files, and reports from outside the process or from its last breath. */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "grids.h"
#include "ranks.h"
#include "trace/trace.h"
#include "trace_folder.h"

const char image_name[] = "barrier";

static gpusync_grid *grid;

static void hang(void)
{
    open_device((gpusync_context_options){.label = "victim"});
    struct barrier_arguments arguments = make_barrier(&grid, 4, 8, 9, PATIENT_NS);
    arguments.exercise.absent = 2;
    arguments.exercise.absent_round = 7;
    LAUNCH("barrier_rounds", SHAPE(4, 8), arguments);
    await_report("has not arrived");
}

#define HANG "grid barrier \"halo\", round 7: 3 of 4 blocks waiting for "

static int crash_report;

static void on_crash(int number)
{
    /* NOLINTNEXTLINE(bugprone-signal-handler): it is safe */
    gpusync_report_write(context, 0, crash_report);
    _exit(number);
}

START_TEST(crash_handler_writes_the_report)
{
    int ends[2];
    char text[500] = "";
    int status = 0;
    ck_assert_int_eq(pipe(ends), 0);
    if (check_fork() == 0) {
        crash_report = ends[1];
        hang();
        signal(SIGSEGV, on_crash);
        raise(SIGSEGV);
    }
    close(ends[1]);
    ck_assert_int_gt(read(ends[0], text, sizeof text - 1), 0);
    ck_assert(wait(&status) > 0 && WEXITSTATUS(status) == SIGSEGV);
    CONTAINS(text, HANG);
}
END_TEST

START_TEST(command_reads_a_live_process_and_a_killed_one)
{
    int ends[2];
    char ready = 0;
    trace_into_new_folder();
    ck_assert_int_eq(pipe(ends), 0);
    const pid_t child = check_fork();
    if (child == 0) {
        hang();
        ck_assert_int_eq(write(ends[1], "!", 1), 1);
        pause();
    }
    ck_assert_int_gt(child, 0);
    close(ends[1]);
    ck_assert_int_eq(read(ends[0], &ready, 1), 1);
    /* A kill could land while the record is being written. A stop shows what it would leave. */
    const char *text = NULL;
    do {
        kill(child, SIGCONT);
        usleep(5000);
        kill(child, SIGSTOP);
        ck_assert_int_eq(waitpid(child, NULL, WUNTRACED), child);
        text = shell("\"$trace\" $d/*", 0);
    } while (strstr(text, "was being written"));
    kill(child, SIGKILL);
    ck_assert_int_eq(wait(NULL), child);
    CONTAINS(text, ") is running\n" HANG);
    ck_assert_str_eq(shell("stat -c %a $d/*", 0), "600\n");
    text = shell("\"$trace\" $d/*", 0);
    CONTAINS(text, "(victim; ");
    CONTAINS(text, ") has ended\n" HANG);
    CONTAINS(text, "block (2,0,0) has not arrived");
    ck_assert_str_eq(shell("\"$trace\" --json $d/* | python3 -c 'import json, sys; "
                           "print(json.load(sys.stdin)[\"findings\"][0][\"missing\"])'",
                           0),
                     "1\n");
    shell("rm -r $d", 0);
}
END_TEST

static void stall_rank_1(struct peer *peer)
{
    struct local_ranks own = {.count = 1, .indices = 1, .threads = 4, .timeout_ns = PATIENT_NS};
    open_device((gpusync_context_options){0});
    use_image("lsa");
    OK(join_peers(peer, &own.domains[0]));
    equip_rank(0, &own);
    struct lsa_arguments arguments = lsa_arguments_for(&own, 9);
    arguments.exercise.absent = 1;
    arguments.exercise.absent_round = 3;
    LAUNCH("lsa_rounds", SHAPE(1, 4), arguments);
    if (peer->rank != 1)
        await_report("rank 1 has not arrived (last epoch 2)");
    meet_peers(peer);
    gpusync_context_abort(context);
    finish(NULL);
    meet_peers(peer);
    close_ranks(&own);
    close_device();
}

/* The stalled rank itself ends cleanly, so only the others leave a file. */
START_TEST(command_merges_the_ranks_that_failed)
{
    trace_into_new_folder();
    on_processes(3, stall_rank_1, -1);
    ck_assert_str_eq(shell("ls $d | wc -l", 0), "2\n");
    const char *text = shell("\"$trace\" $d/*", 0);
    CONTAINS(text, "has ended\nLSA barrier \"step\", index 0, round 3: ranks 0, 2 aborted after ");
    CONTAINS(text, "rank 1 has not arrived (last epoch 2)");
    shell("rm -r $d", 0);
}
END_TEST

START_TEST(file_avoids_a_planted_link_and_goes_after_a_clean_run)
{
    char command[200];
    trace_into_new_folder();
    snprintf(command, sizeof command, "echo precious >$d/mine; ln -s mine $d/gpusync-%d-0.trace",
             (int)getpid());
    shell(command, 0);
    open_device((gpusync_context_options){0});
    CONTAINS(gpusync_report_trace_path(context), "-1.trace");
    CONTAINS(shell("\"$trace\" $d/*-1.trace", 0), "nothing is waiting, and nothing has failed");
    close_device();
    ck_assert_str_eq(shell("cat $d/mine; ls $d | wc -l; rm -r $d", 0), "precious\n2\n");
    FAILS(gpusync_context_create(NULL, &context), GPUSYNC_SYSTEM_ERROR, "GPUSYNC_TRACE");
}
END_TEST

START_TEST(each_format_reads_whole)
{
    shell("for f in \"$fixtures/format-1\" \"$fixtures/format-2\"; do"
          " \"$trace\" --history \"$f.trace\" | diff - \"$f.txt\" || exit;"
          " \"$trace\" --json --history \"$f.trace\" | diff - \"$f.json\" || exit; done",
          0);
}
END_TEST

START_TEST(bad_files_are_refused)
{
    trace_into_new_folder();
    shell("cd $d; f=$fixtures/format-1.trace; head -c 70000 \"$f\" >short; : >empty; mkfifo pipe; "
          "head -c -256 \"$fixtures/format-2.trace\" >noteless; "
          "{ head -c 8 \"$f\"; printf '\\011'; tail -c +10 \"$f\"; } >newer",
          0);
    CONTAINS(shell("\"$trace\" $d/short", 1), "short: the trace is truncated or corrupt");
    CONTAINS(shell("\"$trace\" $d/noteless", 1), "truncated or corrupt");
    CONTAINS(shell("\"$trace\" $d/empty", 1), "not a libgpusync trace");
    CONTAINS(shell("\"$trace\" $d/pipe", 1), "not a regular file");
    CONTAINS(shell("\"$trace\" $d/newer", 1),
             "has format 9, but this libgpusync reads format 1 to 2");
    CONTAINS(shell("\"$trace\" $d/none", 1), "No such file");
    CONTAINS(shell("\"$trace\" --frobnicate", 2), "Usage:");
    shell("rm -r $d", 0);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("trace file");
    TCase *bare = add_bare_case(suite, "own context");
    tcase_add_test(bare, crash_handler_writes_the_report);
    tcase_add_test(bare, command_reads_a_live_process_and_a_killed_one);
    tcase_add_test(bare, command_merges_the_ranks_that_failed);
    tcase_add_test(bare, file_avoids_a_planted_link_and_goes_after_a_clean_run);
    tcase_add_test(bare, each_format_reads_whole);
    tcase_add_test(bare, bad_files_are_refused);
    return suite;
}
