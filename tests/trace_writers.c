/* Reports on what other writers leave in a live trace: a newer one, with waits of a kind that we
 * lack, and one that is slow or has died in the middle of a wait's place. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/trace.h"
#include "trace_folder.h"

const char image_name[] = "program";

static gpusync_grid *grid;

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

static void share_trace(void)
{
    struct stat file;
    open_device((gpusync_context_options){0});
    OK(gpusync_grid_create(context, 8, OPTIONS(.name = "halo"), &grid));
    const int fd = open(gpusync_report_trace_path(context), O_RDWR | O_CLOEXEC);
    ck_assert(fd >= 0 && fstat(fd, &file) == 0);
    trace = mmap(NULL, (size_t)file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    ck_assert_ptr_ne(trace, MAP_FAILED);
    close(fd);
    control = trace_control(trace, 0);
}

static void open_shared_trace(void)
{
    trace_into_new_folder();
    share_trace();
}

static void close_shared_trace(void)
{
    munmap(trace, whole_trace_size(trace->controls, trace->notes, trace->names));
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
    ck_assert_str_eq(strstr(report(GPUSYNC_REPORT_JSON), "findings"), strstr(json, "findings"));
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
    expect_lines(ALL_THREE NEWER_LINE(4, "timed out after"));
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

#define TORN_LINE                                                                              \
    "grid barrier \"halo\": waiting for 1.5 s; the rest of its record was being written, and " \
    "cannot be read\n"
#define WHOLE_LINE                                                                            \
    "grid barrier \"halo\", round 7: 7 of 8 blocks waiting for 1.5 s; block (5,0,0) has not " \
    "arrived\n"

/* A barrier's wait that has counted the missing, and not yet said who they are. */
static void *begin_writing(bool is_note)
{
    const struct form form = is_note ? as_note : as_record;
    gpusync_priv_note *note = form.place(0);
    gpusync_priv_record *record = form.place(0);
    form.write(form.place(0), (struct newer_wait){GPUSYNC_PRIV_RECORD_WAITING, .block = 2});
    note->version = 3;
    if (is_note) {
        note->kind = GPUSYNC_PRIV_WAIT_GRID;
        note->participants = 8;
        note->missing = 1;
        note->edge_count = 0;
    } else {
        record->kind = GPUSYNC_PRIV_WAIT_GRID;
        record->participants = 8;
        record->missing = 1;
    }
    return form.place(0);
}

START_TEST(place_that_stays_half_written_claims_nothing)
{
    open_shared_trace();
    begin_writing(_i);
    expect_lines(TORN_LINE);
    CONTAINS(report(GPUSYNC_REPORT_JSON), "\"kind\": \"unknown\", \"state\": \"waiting\"");
    CONTAINS(report(GPUSYNC_REPORT_JSON), "\"participants\": 0, \"missing\": 0");
    close_shared_trace();
}
END_TEST

static void *finish_writing_late(void *place)
{
    gpusync_priv_record *record = place;
    sleep_ms(15);
    store_word(&record->ranges[0], 5 | (uint64_t)5 << 32);
    store_word(&record->range_count, 1);
    store_word(&record->sequence, 4);
    return NULL;
}

/* Should the writer be held up for longer than a report waits, the next report must be whole. */
START_TEST(slow_writer_is_waited_for)
{
    int whole = 0;
    open_shared_trace();
    for (int i = 0; i < 5; i++) {
        pthread_t writer;
        pthread_create(&writer, NULL, finish_writing_late, begin_writing(false));
        const char *text = report(PLAIN_TEXT);
        whole += strcmp(text, WHOLE_LINE) == 0;
        ck_assert_msg(!strcmp(text, WHOLE_LINE) || !strcmp(text, TORN_LINE), "%s", text);
        pthread_join(writer, NULL);
        ck_assert_str_eq(report(PLAIN_TEXT), WHOLE_LINE);
    }
    ck_assert_int_gt(whole, 0);
    close_shared_trace();
}
END_TEST

/* Rank 0's proxy is in the network, so where the other is decides who is blamed. That one is in a
 * second trace, which is of the same run since it is of the same process. */
START_TEST(nobody_is_blamed_unless_every_proxy_can_be_read)
{
    gpusync_priv_record *proxies[2];
    struct {
        gpusync_context *context;
        gpusync_program *program;
        gpusync_grid *grid;
    } first = {0};
    trace_into_new_folder();
    for (uint64_t rank = 0; rank < 2; rank++) {
        first.context = context;
        first.program = program;
        first.grid = grid;
        share_trace();
        control->type = GPUSYNC_PRIV_TYPE_WORLD;
        control->world_rank = rank;
        control->world_size = 2;
        control->lsa_size = 1;
        trace_annex(trace)->objects->identity = 1;
        proxies[rank] = trace->records;
        *proxies[rank] = (gpusync_priv_record){.sequence = 2,
                                               .state = GPUSYNC_PRIV_RECORD_WAITING,
                                               .object = control->id,
                                               .kind = GPUSYNC_PRIV_WAIT_PROXY,
                                               .detail = GPUSYNC_PRIV_STAGE_NETWORK};
    }
    CONTAINS(shell("\"$trace\" $d", 0), "every node has arrived, so suspect a node or the network");
    proxies[1]->sequence = 3;
    const char *text = shell("\"$trace\" $d", 0);
    CONTAINS(text, "these traces do not show every node");
    ck_assert_ptr_null(strstr(text, "suspect"));
    proxies[1]->sequence = 4;
    proxies[1]->detail = GPUSYNC_PRIV_STAGE_GPU;
    text = shell("mkdir $d/c; cp $d/*.trace $d/c; \"$trace\" $d/c", 0);
    CONTAINS(text, "; rank 1 has not arrived\n");
    ck_assert_ptr_null(strstr(text, "suspect"));
    gpusync_grid_destroy(first.grid);
    gpusync_program_destroy(first.program);
    OK(gpusync_context_destroy(first.context));
    close_shared_trace();
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("trace writers");
    TCase *bare = add_bare_case(suite, "own context");
    tcase_add_test(bare, record_of_unknown_kind_gets_a_plain_sentence);
    tcase_add_test(bare, note_of_unknown_kind_gets_a_plain_sentence);
    tcase_add_test(bare, records_of_unknown_kind_are_neither_merged_nor_hidden);
    tcase_add_test(bare, notes_of_unknown_kind_are_neither_merged_nor_hidden);
    tcase_add_loop_test(bare, place_that_stays_half_written_claims_nothing, 0, 2);
    tcase_add_test(bare, slow_writer_is_waited_for);
    tcase_add_test(bare, nobody_is_blamed_unless_every_proxy_can_be_read);
    return suite;
}
