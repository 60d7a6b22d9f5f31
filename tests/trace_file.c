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

const char image_name[] = "barrier";

static char folder[] = "/dev/shm/gpusync-test-XXXXXX";
static gpusync_grid *grid;

static void trace_into_new_folder(void)
{
    ck_assert_ptr_nonnull(mkdtemp(folder));
    setenv("GPUSYNC_TRACE", folder, 1);
}

/* Runs the command, with the folder in $d. */
static const char *shell(const char *command, int wanted)
{
    static char output[3000];
    char line[4096];
    snprintf(line, sizeof line, "d='%s' trace='%s' fixtures='%s'; { %s; } 2>&1", folder,
             TRACE_COMMAND, FIXTURE_DIR, command);
    FILE *pipe = popen(line, "re"); /* NOLINT(cert-env33-c): a user runs it from a shell too */
    ck_assert_ptr_nonnull(pipe);
    output[fread(output, 1, sizeof output - 1, pipe)] = '\0';
    const int status = pclose(pipe);
    ck_assert_msg(WIFEXITED(status) && WEXITSTATUS(status) == wanted, "%s gave %#x:\n%s", command,
                  (unsigned)status, output);
    return output;
}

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
    const char *text = shell("\"$trace\" $d/*", 0);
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

/* What follows plays a newer writer, which puts waits of a kind that we lack into a live trace. */
#define NEWER_KIND 200

/* Its own mapping of the context's trace, which has one object: the grid barrier. */
static gpusync_priv_trace *trace;
static gpusync_control *control;

struct newer_wait {
    uint32_t state;
    uint32_t status;
    uint32_t block;
};

struct form {
    void *(*place)(size_t nth);
    void (*write)(void *place, struct newer_wait wait);
};

static void *nth_record(size_t nth)
{
    return &trace->records[nth];
}

static void *nth_note(size_t nth)
{
    return (void *)trace_place(trace, GPUSYNC_PRIV_RECORDS + nth);
}

static void write_record(void *place, struct newer_wait wait)
{
    *(gpusync_priv_record *)place = (gpusync_priv_record){.sequence = 2,
                                                          .state = wait.state,
                                                          .status = wait.status,
                                                          .waited_ns = 1500 * MS,
                                                          .object = control->id,
                                                          .kind = NEWER_KIND,
                                                          .index = 7,
                                                          .block = wait.block,
                                                          .grid = 8 | 1ULL << 32 | 1ULL << 48,
                                                          .expected = 5,
                                                          .seen = 3};
}

/* The census is what a barrier's wait left there before. */
static void write_note(void *place, struct newer_wait wait)
{
    *(gpusync_priv_note *)place =
        (gpusync_priv_note){.version = 2,
                            .is_note = 1,
                            .outcome = 1500 * MS | wait.status << 4 | wait.state,
                            .object = control->id,
                            .kind = NEWER_KIND,
                            .index = 7,
                            .block = {wait.block},
                            .grid = {8, 1, 1},
                            .expected = 5,
                            .seen = 3,
                            .participants = 9,
                            .missing = 9,
                            .edge_count = 1,
                            .edges = {GPUSYNC_PRIV_ABSENT}};
}

static const struct form as_record = {nth_record, write_record};
static const struct form as_note = {nth_note, write_note};

#define NEWER_SENTENCE(block, outcome)                              \
    "a wait of unknown kind 200 in block (" #block ",0,0) " outcome \
    " 1.5 s (index 7, expected 5, seen 3); a newer libgpusync can say more"
#define NEWER_LINE(block, outcome) "grid barrier \"halo\": " NEWER_SENTENCE(block, outcome) "\n"

static void open_shared_trace(void)
{
    struct stat file;
    trace_into_new_folder();
    open_device((gpusync_context_options){0});
    OK(gpusync_grid_create(context, 8, OPTIONS(.name = "halo"), &grid));
    const int fd = open(gpusync_report_trace_path(context), O_RDWR | O_CLOEXEC);
    ck_assert(fd >= 0 && fstat(fd, &file) == 0);
    trace = mmap(NULL, (size_t)file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    ck_assert_ptr_ne(trace, MAP_FAILED);
    close(fd);
    control = trace_control(trace, 0);
}

static void close_shared_trace(void)
{
    munmap(trace, trace_size(trace->controls, trace->notes));
    gpusync_grid_destroy(grid);
    close_device();
    shell("rm -r $d", 0);
}

/* Checks the live report, and the file's after the line that names the process. */
static void expect_lines(const char *lines)
{
    ck_assert_str_eq(report(GPUSYNC_REPORT_HISTORY), lines);
    ck_assert_str_eq(shell("\"$trace\" --history $d/* | tail -n +2", 0), lines);
}

static void expect_plain_sentence(struct form form)
{
    open_shared_trace();
    form.write(form.place(0), (struct newer_wait){GPUSYNC_PRIV_RECORD_WAITING, .block = 2});
    expect_lines(NEWER_LINE(2, "waiting for"));

    const char *json = shell("\"$trace\" --json $d/*", 0);
    ck_assert_str_eq(report(GPUSYNC_REPORT_JSON), json);
    CONTAINS(json, "\"kind\": \"unknown\", \"state\": \"waiting\"");
    CONTAINS(json, "\"participants\": 0, \"missing\": 0");
    CONTAINS(json, "\"missing_ranges\": [], \"text\": \"grid barrier \\\"halo\\\": " NEWER_SENTENCE(
                       2, "waiting for") "\"}");
    close_shared_trace();
}

START_TEST(record_of_unknown_kind_gets_a_plain_sentence)
{
    expect_plain_sentence(as_record);
}
END_TEST

START_TEST(note_of_unknown_kind_gets_a_plain_sentence)
{
    expect_plain_sentence(as_note);
}
END_TEST

static void expect_each_shown(struct form form)
{
    const struct newer_wait waiting = {GPUSYNC_PRIV_RECORD_WAITING, .block = 2};
    const struct newer_wait timed_out = {GPUSYNC_PRIV_RECORD_FAILED, GPUSYNC_TIMEOUT, .block = 4};
    open_shared_trace();
    form.write(form.place(0), waiting);
    form.write(form.place(1), waiting);
    form.write(form.place(2), timed_out);
#define ALL_THREE \
    NEWER_LINE(2, "waiting for") NEWER_LINE(2, "waiting for") NEWER_LINE(4, "timed out after")
    expect_lines(ALL_THREE);

    /* A first fault hides the failed waits of a grid barrier, but not these. */
    form.write(&control->fault, timed_out);
    control->status = GPUSYNC_TIMEOUT;
    expect_lines(NEWER_LINE(4, "timed out after") ALL_THREE);
    FAILS(gpusync_grid_status(grid), GPUSYNC_TIMEOUT, NEWER_SENTENCE(4, "timed out after"));
    close_shared_trace();
}

START_TEST(records_of_unknown_kind_are_neither_merged_nor_hidden)
{
    expect_each_shown(as_record);
}
END_TEST

START_TEST(notes_of_unknown_kind_are_neither_merged_nor_hidden)
{
    expect_each_shown(as_note);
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
    tcase_add_test(bare, record_of_unknown_kind_gets_a_plain_sentence);
    tcase_add_test(bare, note_of_unknown_kind_gets_a_plain_sentence);
    tcase_add_test(bare, records_of_unknown_kind_are_neither_merged_nor_hidden);
    tcase_add_test(bare, notes_of_unknown_kind_are_neither_merged_nor_hidden);
    return suite;
}
