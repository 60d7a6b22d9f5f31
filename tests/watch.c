/* Watched waits. */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness.h"
#include "lines.h"
#include "watch_arguments.h"

const char image_name[] = "watch";

#define WORDS 2048U

static gpusync_watch *watch;
static uint64_t *words; /* which the host can change while kernels run */

static struct watch_arguments make_watch(uint32_t threads, uint64_t timeout_ns)
{
    struct watch_arguments arguments = {
        .exercise = make_exercise(threads, 1),
        .needs = zeros(GPUSYNC_MEMORY_PINNED, threads * sizeof(struct need))};
    words = zeros(GPUSYNC_MEMORY_PINNED, WORDS * sizeof *words);
    OK(gpusync_watch_create(context, OPTIONS(.name = "graph", .timeout_ns = timeout_ns), &watch));
    OK(gpusync_watch_get_view(watch, &arguments.watch));
    return arguments;
}

static void set_word(uint32_t index, uint64_t value)
{
    __atomic_store_n(&words[index], value, __ATOMIC_RELEASE);
}

static const struct {
    const char *name;
    enum watch_form form;
} forms[] = {{"32 bits", FORM_U32},
             {"64 bits", FORM_U64},
             {"tick", FORM_TICK},
             {"tick on a word", FORM_TICK_ON}};

START_TEST(data_follows_the_word_across_its_wrap_around)
{
    const uint64_t first = FIRST_STEP;
    struct watch_arguments arguments = make_watch(1, PATIENT_NS);
    arguments.exercise = make_exercise(2 * warp_width, scaled(20000, 40));
    arguments.exercise.mode = forms[_i].form;
    for (uint32_t blocks = 1; blocks <= 2; blocks++) {
        begin_part("at %s scope", blocks == 1 ? "block" : "agent");
        arguments.scope = blocks == 1 ? GPUSYNC_SCOPE_BLOCK : GPUSYNC_SCOPE_AGENT;
        arguments.word = upload(&first, sizeof first);
        change_salt_on(NULL, &arguments.exercise);
        RUN("watch_ping_pong", SHAPE(blocks, 2 * warp_width / blocks), arguments);
        EXPECT(&arguments.exercise, 2 * warp_width, 2, GPUSYNC_OK, arguments.exercise.rounds);
    }
    OK(gpusync_watch_status(watch));
    ck_assert_str_eq(report(PLAIN_TEXT), "");
    gpusync_watch_destroy(watch);
}
END_TEST

START_TEST(comparisons_hold_exactly_at_their_boundaries)
{
    static const struct {
        uint32_t form;
        uint64_t value;
        uint64_t target;
        const char *holds; /* a digit for each comparison */
    } rows[] = {{FORM_U32, 4, 5, "0111000"},          {FORM_U32, 0x700000005, 5, "1001011"},
                {FORM_U32, 0, UINT32_MAX, "0111001"}, {FORM_U32, 0x80000004, 5, "0100111"},
                {FORM_U32, 0x80000005, 5, "0100110"}, {FORM_U64, 0x700000005, 5, "0100111"},
                {FORM_U64, 0, UINT32_MAX, "0111000"}, {FORM_U64, 0, UINT64_MAX, "0111001"}};
    const uint32_t compares = GPUSYNC_REACHED + 1;
    const uint32_t threads = COUNT_OF(rows) * compares;
    struct watch_arguments arguments = make_watch(threads, PATIENT_NS);
    arguments.exercise.timeout_ns = GPUSYNC_TIMEOUT_NOW;
    for (uint32_t i = 0; i < threads; i++) {
        set_word(i, rows[i / compares].value);
        arguments.needs[i] = (struct need){rows[i / compares].form, i % compares, &words[i],
                                           rows[i / compares].target, .seen = DIRT};
    }
    RUN("watch_needs", SHAPE(1, threads), arguments);
    const struct outcome *got = take_outcomes(&arguments.exercise, threads);
    for (uint32_t i = 0; i < threads; i++) {
        const bool holds = rows[i / compares].holds[i % compares] == '1';
        const uint64_t value = rows[i / compares].form == FORM_U32 ? (uint32_t)words[i] : words[i];
        ck_assert_msg(got[i].status == (holds ? GPUSYNC_OK : GPUSYNC_TIMEOUT) &&
                          arguments.needs[i].seen == (holds ? value : DIRT),
                      "row %u, comparison %u", i / compares, i % compares);
    }
    gpusync_watch_destroy(watch);
}
END_TEST

/* The last thread of block (1,1,0) waits for word 1457, which has 2 of 3. */
static struct shape plant_hang(struct watch_arguments *arguments, enum watch_form form,
                               uint64_t tag)
{
    set_word(1457, 2);
    arguments->needs[4 * 6 - 1] = (struct need){form, GPUSYNC_GE, &words[1457], 3, .tag = tag};
    return (struct shape){.grid = {2, 2, 1}, .block = {3, 2, 1}};
}

START_TEST(timeout_names_the_thread_the_tag_and_the_word)
{
    struct watch_arguments arguments = make_watch(24, BRIEF_NS);
    const struct shape shape = plant_hang(&arguments, forms[_i].form, (uint64_t)42 << 32 | 107);
    const bool has_word = forms[_i].form != FORM_TICK;
    char unnamed[100];
    snprintf(unnamed, sizeof unnamed,
             "at line 42, tag 107; it needs the word at %p >= 3, and last saw 2",
             (void *)&words[1457]);
    RUN("watch_needs", shape, arguments);
    EXPECT(&arguments.exercise, 24, 1, GPUSYNC_TIMEOUT, 0);
    ck_assert(gpusync_context_failed(context));
    FAILS(gpusync_watch_status(watch), GPUSYNC_TIMEOUT,
          "watch \"graph\": thread 5 of block (1,1,0) timed out after ");
    expect_time_after(report(PLAIN_TEXT), "timed out after ", BRIEF_NS / MS, 2 * BRIEF_NS / MS);
    CONTAINS(report(PLAIN_TEXT), " at line ");
    CONTAINS(report(PLAIN_TEXT), has_word ? unnamed : ", tag 107\n");

    OK(gpusync_watch_name_memory(watch, words, WORDS, sizeof *words, "deps"));
    OK(gpusync_watch_name_tags(watch, 100, 8, "task"));
    CONTAINS(report(PLAIN_TEXT), has_word
                                     ? "tag task[7]; it needs deps[1457] >= 3, and last saw 2\n"
                                     : "tag task[7]\n");
    CONTAINS(report(GPUSYNC_REPORT_JSON), "\"thread\": 5, \"tag\": 107, \"line\": ");
    CONTAINS(report(GPUSYNC_REPORT_JSON), has_word
                                              ? "\"word_name\": \"deps\", \"word_element\": 1457"
                                              : "\"tag_name\": \"task\", \"tag_element\": 7");

    begin_part("after a reset");
    OK(gpusync_watch_reset(watch));
    ck_assert_str_eq(report(PLAIN_TEXT), "");
    gpusync_watch_set_timeout(watch, GPUSYNC_TIMEOUT_NOW);
    RUN("watch_needs", shape, arguments);
    FAILS(gpusync_watch_status(watch), GPUSYNC_TIMEOUT, "tag task[7]");
    gpusync_watch_destroy(watch);
}
END_TEST

#define HANDLER_STACK ((size_t)20 * 1024)

static char written[4096];

static void write_both_reports(int number)
{
    (void)number;
    gpusync_report_format(context, GPUSYNC_REPORT_JSON, written, sizeof written);
    gpusync_report_format(context, PLAIN_TEXT, written, sizeof written);
}

/* A site is the largest part that a finding can have. The stack has a guard page below it, and
 * room above for the kernel's own frame. */
START_TEST(report_fits_the_stack_that_a_signal_handler_is_told_to_have)
{
    SKIP_IF(UNDER_ASAN || UNDER_TSAN, "the sanitizers' frames are larger");
    struct watch_arguments arguments = make_watch(24, BRIEF_NS);
    const struct shape shape = plant_hang(&arguments, FORM_U64, 7);
    OK(gpusync_watch_name_memory(watch, words, WORDS, sizeof *words, "deps"));
    RUN("watch_needs", shape, arguments);
    ck_assert_str_ne(report(PLAIN_TEXT), "");

    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t size = HANDLER_STACK + (size_t)sysconf(_SC_MINSIGSTKSZ);
    char *guard =
        mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(guard != MAP_FAILED && mprotect(guard, page, PROT_NONE) == 0);
    const stack_t stack = {.ss_sp = guard + page, .ss_size = size};
    const struct sigaction action = {.sa_handler = write_both_reports, .sa_flags = SA_ONSTACK};
    ck_assert(sigaltstack(&stack, NULL) == 0 && sigaction(SIGUSR1, &action, NULL) == 0);
    raise(SIGUSR1);
    CONTAINS(written, "deps[1457]");
    gpusync_watch_destroy(watch);
}
END_TEST

START_TEST(later_names_replace_those_that_they_overlap)
{
    gpusync_watch *other = NULL;
    struct watch_arguments arguments = make_watch(24, GPUSYNC_TIMEOUT_NOW);
    const struct shape shape = plant_hang(&arguments, FORM_U32, 7);
    RUN("watch_needs", shape, arguments);
    OK(gpusync_watch_create(context, NULL, &other));
    OK(gpusync_watch_name_tags(other, 7, 1, "another's"));
    OK(gpusync_watch_name_memory(watch, words, 1457, sizeof *words, "before"));
    OK(gpusync_watch_name_memory(watch, &words[1458], 1, 1, "after"));
    CONTAINS(report(PLAIN_TEXT), " at tag 7; it needs the word at 0x");
    OK(gpusync_watch_name_memory(watch, &words[1450], 4, 3 * sizeof *words, "slots"));
    OK(gpusync_watch_name_tags(watch, 7, 1, "epi\"logue\n"));
    CONTAINS(report(PLAIN_TEXT), " at tag epi\\\"logue\\u000a; it needs slots[2]+8 >= 3");
    OK(gpusync_watch_name_memory(watch, &words[1457], 1, sizeof(uint32_t), "done"));
    CONTAINS(report(PLAIN_TEXT), "it needs done >= 3");
    OK(gpusync_watch_name_memory(watch, words, WORDS, sizeof *words, NULL));
    CONTAINS(report(PLAIN_TEXT), "logue\\u000a; it needs the word at 0x");

    begin_part("with no room");
    for (uint32_t tag = 1000; tag < 1000 + 1022; tag++)
        OK(gpusync_watch_name_tags(other, tag, 1, "filler"));
    FAILS(gpusync_watch_name_memory(watch, &words[1457], 1, 4, "late"), GPUSYNC_NO_MEMORY,
          "1024 names");
    OK(gpusync_watch_name_tags(watch, 0, 10, "stage"));
    gpusync_watch_destroy(other);
    OK(gpusync_watch_name_memory(watch, &words[1457], 1, 4, "late"));
    CONTAINS(report(PLAIN_TEXT), " at tag stage[7]; it needs late >= 3");
    gpusync_watch_destroy(watch);
}
END_TEST

START_TEST(names_are_in_the_trace_file_after_the_watch_is_gone)
{
    char text[1000] = "";
    const int fd = memfd_create("report", 0);
    open_device((gpusync_context_options){.trace_dir = "/dev/shm"});
    const char *path = strdupa(gpusync_report_trace_path(context));
    struct watch_arguments arguments = make_watch(24, GPUSYNC_TIMEOUT_NOW);
    OK(gpusync_watch_name_memory(watch, words, WORDS, sizeof *words, "deps"));
    const struct shape shape = plant_hang(&arguments, FORM_U64, 7);
    RUN("watch_needs", shape, arguments);
    gpusync_watch_destroy(watch);
    close_device();
    const gpusync_status status = gpusync_report_files(&path, 1, PLAIN_TEXT, fd);
    unlink(path);
    OK(status);
    ck_assert_int_gt(pread(fd, text, sizeof text - 1, 0), 0);
    CONTAINS(text, "it needs deps[1457] >= 3, and last saw 2");
    close(fd);
}
END_TEST

/* Lanes 0 and 2 of one warp, and a thread of another block, are served one by one. */
START_TEST(report_shows_only_those_that_still_wait)
{
    struct watch_arguments arguments = make_watch(8, PATIENT_NS);
    const uint32_t waiters[] = {0, 2, 5};
    for (uint32_t i = 0; i < COUNT_OF(waiters); i++)
        arguments.needs[waiters[i]] =
            (struct need){forms[_i].form, GPUSYNC_EQ, &words[i], 1, .tag = 70 + i};
    LAUNCH("watch_needs", SHAPE(2, 4), arguments);
    await_report("thread 1 of block (1,0,0) waiting for ");
    await_report("thread 0 of block (0,0,0) waiting for ");
    set_word(2, 1);
    set_word(0, 1);
    await_report("thread 2 of block (0,0,0) waiting for ");
    for (int tries = 0; tries < MOST_LOOKS && lines_in(report(PLAIN_TEXT)) != 1; tries++)
        sleep_ms(5);
    const char *text = await_report("tag 71");
    ck_assert_msg(lines_in(text) == 1, "%s", text);
    set_word(1, 1);
    finish(NULL);
    EXPECT(&arguments.exercise, 8, 3, GPUSYNC_OK, 0);
    ck_assert_str_eq(report(PLAIN_TEXT), "");
    CONTAINS(report(GPUSYNC_REPORT_HISTORY), " went on after ");
    OK(gpusync_watch_status(watch));
    gpusync_watch_destroy(watch);
}
END_TEST

START_TEST(idle_crowd_takes_a_note_a_block_and_can_be_aborted)
{
    const uint32_t blocks = scaled(64, 3);
    const uint32_t threads = scaled(256, 2) * blocks;
    char all_wait[64];
    struct watch_arguments arguments = make_watch(threads, GPUSYNC_TIMEOUT_NOW);
    arguments.exercise.timeout_ns = GPUSYNC_TIMEOUT_IDLE;
    const uint64_t *word = zeros(GPUSYNC_MEMORY_DEVICE, sizeof *word);
    for (uint32_t i = 0; i < threads; i++)
        arguments.needs[i] = (struct need){forms[_i].form, GPUSYNC_EQ, word, 1, .tag = 7};
    LAUNCH("watch_needs", SHAPE(blocks, threads / blocks), arguments);
    snprintf(all_wait, sizeof all_wait, "; at least %u wait for that\n", blocks);
    CONTAINS(await_report(all_wait), " idle for ");
    OK(gpusync_watch_status(watch));
    gpusync_watch_abort(watch);
    finish(NULL);
    EXPECT(&arguments.exercise, threads, threads, GPUSYNC_ABORTED, 0);
    FAILS(gpusync_watch_status(watch), GPUSYNC_ABORTED, " aborted after ");
    ck_assert_ptr_null(strstr(report(PLAIN_TEXT), " idle for "));
    gpusync_watch_destroy(watch);
}
END_TEST

/* Block b waits for word 100 + b, but the starved one has the only word that is partly there. */
START_TEST(starved_wait_leads_the_many_behind_it)
{
    enum {
        BLOCKS = 30,
        STARVED = 11
    };
    struct watch_arguments arguments = make_watch(BLOCKS, PATIENT_NS);
    OK(gpusync_watch_name_memory(watch, words, WORDS, sizeof *words, "deps"));
    set_word(100 + STARVED, 1);
    for (uint32_t block = 0; block < BLOCKS; block++)
        arguments.needs[block] =
            (struct need){FORM_U32, GPUSYNC_GE, &words[100 + block], 2, .tag = block};
    LAUNCH("watch_needs", SHAPE(BLOCKS, 1), arguments);
    const char *text = await_report("-129, in blocks");
    for (int tries = 0; tries < MOST_LOOKS && !strstr(text, "deps[111]"); tries++)
        text = await_report("-129, in blocks");
    ON_LINE(text, "it needs deps[111] >= 2, and last saw 1", 1);
    CONTAINS(text, " more like it, for elements ");
    ck_assert_int_le(lines_in(text), 6);
    gpusync_watch_abort(watch);
    finish(NULL);
    gpusync_watch_destroy(watch);
}
END_TEST

START_TEST(timeout_is_followed_by_a_successful_retry)
{
    struct watch_arguments arguments = make_watch(1, 30 * MS);
    arguments.exercise.rounds = 1000;
    *arguments.needs = (struct need){forms[_i].form, GPUSYNC_EQ, words, .target = 1};
    LAUNCH("watch_needs", SHAPE(1, 1), arguments);
    await_report("timed out");
    set_word(0, 1);
    finish(NULL);
    const struct outcome *got = take_outcomes(&arguments.exercise, 1);
    ck_assert(got->status == GPUSYNC_OK && got->timeouts > 0);
    ck_assert_ptr_null(strstr(report(PLAIN_TEXT), "waiting"));
    gpusync_watch_destroy(watch);
}
END_TEST

/* Up to 48 passes come before the first is timed, and 30 fill the deadline. A slower machine needs
 * fewer. If each counted for 8 ms, as a wait's gaps do, they would be over 120. */
START_TEST(slow_passes_count_in_full)
{
    struct watch_arguments arguments = make_watch(1, 600 * MS);
    *arguments.needs = (struct need){FORM_TICK_ON, GPUSYNC_EQ, words, 1, .pass_ns = 20 * MS};
    RUN("watch_needs", SHAPE(1, 1), arguments);
    EXPECT(&arguments.exercise, 1, 1, GPUSYNC_TIMEOUT, 0);
    ck_assert_uint_le(arguments.needs->passes, 80);
    gpusync_watch_destroy(watch);
}
END_TEST

START_TEST(reset_mends_a_spin_that_was_never_ended)
{
    struct watch_arguments arguments = make_watch(1, PATIENT_NS);
    for (uint64_t launch = 0; launch < 2; launch++) {
        set_word(0, 0);
        *arguments.needs =
            (struct need){FORM_TICK_ON, GPUSYNC_EQ, words, 1, .tag = 7, .forgets_to_end = 1};
        LAUNCH("watch_needs", SHAPE(1, 1), arguments);
        await_report("tag 7");
        set_word(0, 1);
        finish(NULL);
        OK(gpusync_watch_reset(watch));
        ck_assert_str_eq(report(PLAIN_TEXT), "");
    }
    gpusync_watch_destroy(watch);
}
END_TEST

START_TEST(view_of_zeros_has_a_deadline_and_no_report)
{
    struct watch_arguments arguments = make_watch(1, PATIENT_NS);
    arguments.watch = (gpusync_watch_view){0};
    arguments.exercise.timeout_ns = 50 * MS;
    *arguments.needs = (struct need){forms[_i].form, GPUSYNC_EQ, words, .target = 1};
    RUN("watch_needs", SHAPE(1, 1), arguments);
    EXPECT(&arguments.exercise, 1, 1, GPUSYNC_TIMEOUT, 0);
    ck_assert(!gpusync_context_failed(context));
    gpusync_watch_destroy(watch);
}
END_TEST

START_TEST(misuse_is_a_status_with_a_reason)
{
    struct watch_arguments arguments = make_watch(1, PATIENT_NS);
    const struct {
        struct need need;
        const char *reason;
    } rows[] = {{{FORM_U32, GPUSYNC_EQ, .word = NULL, .tag = 9}, "at tag 9 is NULL or misaligned"},
                {{FORM_U32, GPUSYNC_EQ, .word = (char *)words + 2}, "NULL or misaligned"},
                {{FORM_U64, GPUSYNC_EQ, .word = (char *)words + 4}, "NULL or misaligned"},
                {{FORM_U64, GPUSYNC_REACHED + 1, .word = words}, "an argument is invalid"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        *arguments.needs = rows[i].need;
        RUN("watch_needs", SHAPE(1, 1), arguments);
        EXPECT(&arguments.exercise, 1, 1, GPUSYNC_MISUSE, 0);
        FAILS(gpusync_watch_status(watch), GPUSYNC_MISUSE, rows[i].reason);
        OK(gpusync_watch_reset(watch));
    }

    gpusync_watch *refused = NULL;
    FAILS(gpusync_watch_create(context, OPTIONS(.count = 2), &refused), GPUSYNC_MISUSE, "array");
    FAILS(gpusync_watch_create(context, OPTIONS(.memory = words), &refused), GPUSYNC_MISUSE,
          "no memory");
    FAILS(gpusync_watch_create(context, OPTIONS(.flags = GPUSYNC_FLAG_HOST), &refused),
          GPUSYNC_MISUSE, "flags");
    ck_assert_ptr_null(refused);
    FAILS(gpusync_watch_name_memory(watch, NULL, 1, 4, "a"), GPUSYNC_MISUSE, "no range");
    FAILS(gpusync_watch_name_memory(watch, words, 0, 4, "a"), GPUSYNC_MISUSE, "no range");
    FAILS(gpusync_watch_name_memory(watch, words, 1, 0, "a"), GPUSYNC_MISUSE, "no range");
    FAILS(gpusync_watch_name_memory(watch, words, SIZE_MAX / 4, 4, "a"), GPUSYNC_MISUSE,
          "no range");
    FAILS(gpusync_watch_name_tags(watch, UINT32_MAX, 2, "a"), GPUSYNC_MISUSE, "no range");
    FAILS(gpusync_watch_name_tags(watch, 0, 1, ""), GPUSYNC_MISUSE, "empty");
    FAILS(gpusync_watch_name_tags(NULL, 0, 1, "a"), GPUSYNC_MISUSE, "watch");
    OK(gpusync_watch_name_tags(watch, UINT32_MAX, 1, "a"));
    gpusync_watch_destroy(watch);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("watch");
    TCase *tests = add_case(suite, "watch");
    ADD_ROWS(tests, data_follows_the_word_across_its_wrap_around, forms);
    tcase_add_test(tests, comparisons_hold_exactly_at_their_boundaries);
    ADD_ROWS(tests, timeout_names_the_thread_the_tag_and_the_word, forms);
    tcase_add_test(tests, report_fits_the_stack_that_a_signal_handler_is_told_to_have);
    tcase_add_test(tests, later_names_replace_those_that_they_overlap);
    ADD_ROWS(tests, report_shows_only_those_that_still_wait, forms);
    ADD_ROWS(tests, idle_crowd_takes_a_note_a_block_and_can_be_aborted, forms);
    tcase_add_test(tests, starved_wait_leads_the_many_behind_it);
    ADD_ROWS(tests, timeout_is_followed_by_a_successful_retry, forms);
    tcase_add_test(tests, slow_passes_count_in_full);
    tcase_add_test(tests, reset_mends_a_spin_that_was_never_ended);
    ADD_ROWS(tests, view_of_zeros_has_a_deadline_and_no_report, forms);
    tcase_add_test(tests, misuse_is_a_status_with_a_reason);
    tcase_add_test(add_bare_case(suite, "own context"),
                   names_are_in_the_trace_file_after_the_watch_is_gone);
    return suite;
}
