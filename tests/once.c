/* The calls for languages that have no local storage, and what the host learns of them. */
#include "grids.h"
#include "watch_arguments.h"

const char image_name[] = "once";

static gpusync_grid *grid;

static struct barrier_arguments make_once(gpusync_grid **made, uint32_t blocks, uint32_t threads,
                                          uint32_t rounds, uint64_t timeout_ns)
{
    struct barrier_arguments arguments = make_barrier(made, blocks, threads, rounds, timeout_ns);
    arguments.exercise.mode = BARRIER_BARE_STATE;
    return arguments;
}

static void run_healthy(struct shape shape, const struct barrier_arguments *arguments)
{
    change_salt_on(NULL, &arguments->exercise);
    RUN("once_rounds", shape, *arguments);
    EXPECT(&arguments->exercise, threads_in(shape), threads_in(shape), GPUSYNC_OK,
           arguments->exercise.rounds);
}

/* The last block leaves before round 3. The others ignore their statuses. */
static void run_hang(struct shape shape, struct barrier_arguments arguments)
{
    const uint32_t others = threads_in(shape) - shape.block[0];
    arguments.exercise.absent = shape.grid[0] - 1;
    arguments.exercise.absent_round = 3;
    RUN("once_rounds", shape, arguments);
    EXPECT(&arguments.exercise, others, others, GPUSYNC_TIMEOUT, 2);
    take_outcomes(&arguments.exercise, threads_in(shape));
}

START_TEST(late_block_holds_the_others_back_between_sessions)
{
    const enum size_class size_class = (enum size_class)_i;
    const struct shape shape = SHAPE(blocks_in_class(size_class), threads_in_class(size_class));
    const struct barrier_arguments arguments = make_once(
        &grid, shape.grid[0], shape.block[0], rounds_in_class(size_class, 20000, 200), PATIENT_NS);
    set_epochs(&arguments.view, UINT32_MAX - 4);
    run_healthy(shape, &arguments);
    struct barrier_arguments in_session = arguments;
    in_session.exercise.mode = BARRIER_SYNC;
    run_healthy(shape, &in_session);
    run_healthy(shape, &arguments);
    run_healthy(SHAPE(1, 1), &arguments);
    OK(gpusync_grid_status(grid));
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(lanes_agree_on_the_round_in_any_order)
{
    SKIP_IF(!on_cpu(), "only the CPU has seeded schedules");
    for (uint64_t seed = 1; seed <= 4; seed++) {
        open_device((gpusync_context_options){.cpu_seed = seed});
        const struct shape shape = SHAPE(blocks_in_class(MEDIUM_GRID), 4);
        const struct barrier_arguments arguments =
            make_once(&grid, shape.grid[0], shape.block[0], 50, PATIENT_NS);
        run_healthy(shape, &arguments);
        gpusync_grid_destroy(grid);
        close_device();
    }
}
END_TEST

START_TEST(timeout_names_the_block_after_any_reset)
{
    const enum size_class size_class = (enum size_class)_i;
    const struct shape shape = SHAPE(blocks_in_class(size_class), threads_in_class(size_class));
    const struct barrier_arguments arguments =
        make_once(&grid, shape.grid[0], shape.block[0], 6, BRIEF_NS);
    char words[100];
    snprintf(words, sizeof words, "block (%u,0,0) has not arrived", shape.grid[0] - 1);
    run_hang(shape, arguments);
    FAILS(gpusync_grid_status(grid), GPUSYNC_TIMEOUT, words);
    OK(gpusync_grid_reset(grid));
    run_hang(shape, arguments);
    FAILS(gpusync_grid_status(grid), GPUSYNC_TIMEOUT, words);
    begin_part("on a stream");
    if (!skip_part_if(gpusync_stream_prepare(context), "the library has no kernels for this GPU")) {
        OK(gpusync_grid_reset_on_stream(grid, NULL));
        run_hang(shape, arguments);
        FAILS(gpusync_grid_status(grid), GPUSYNC_TIMEOUT, words);
    }
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(block_that_comes_after_the_timeout_does_not_succeed)
{
    struct barrier_arguments arguments = make_once(&grid, 3, 40, 3, 20 * MS);
    arguments.exercise.late_every = 1;
    arguments.exercise.late_ns = BRIEF_NS;
    RUN("once_rounds", SHAPE(3, 40), arguments);
    EXPECT(&arguments.exercise, 120, 120, GPUSYNC_TIMEOUT, 0);
    gpusync_grid_destroy(grid);
}
END_TEST

/* Whoever fails first sets the status, and only then poisons the counters. */
START_TEST(nobody_arrives_while_a_failure_spreads)
{
    const struct barrier_arguments arguments = make_once(&grid, 3, 40, 2, PATIENT_NS);
    const uint64_t status = GPUSYNC_TIMEOUT;
    gpusync_priv_grid_line *lines = arguments.view.state;
    OK(gpusync_memory_copy(context, &lines->status, &status, sizeof status));
    RUN("once_rounds", SHAPE(3, 40), arguments);
    EXPECT(&arguments.exercise, 120, 120, GPUSYNC_TIMEOUT, 0);
    ck_assert_uint_eq(*(uint64_t *)download(lines->counter, sizeof(uint64_t)), 0);
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(abort_frees_the_waiters)
{
    struct barrier_arguments arguments = make_once(&grid, 4, 40, 1, PATIENT_NS);
    arguments.exercise.absent = 3;
    arguments.exercise.absent_round = 1;
    LAUNCH("once_rounds", SHAPE(4, 40), arguments);
    await_report("block (3,0,0) never started");
    gpusync_grid_abort(grid);
    OK(gpusync_context_wait(context));
    FAILS(gpusync_grid_status(grid), GPUSYNC_ABORTED, "3 of 4 blocks");
    EXPECT(&arguments.exercise, 120, 120, GPUSYNC_ABORTED, 0);
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(grid_larger_than_its_state_is_refused_and_writes_nothing_beyond)
{
    const size_t size = gpusync_grid_state_size(4);
    struct barrier_arguments arguments = {.exercise = make_exercise(9 * 40, 2)};
    arguments.exercise.mode = BARRIER_BARE_STATE;
    char *memory = zeros(GPUSYNC_MEMORY_DEVICE, 2 * size);
    OK(gpusync_grid_create(
        context, 4,
        OPTIONS(.memory = memory, .memory_size = size, .flags = GPUSYNC_FLAG_BY_ADDRESS), &grid));
    OK(gpusync_grid_get_view(grid, 0, &arguments.view));
    RUN("once_rounds", SHAPE(9, 40), arguments);
    EXPECT(&arguments.exercise, 9 * 40, 9 * 40, GPUSYNC_MISUSE, 0);
    FAILS(gpusync_grid_status(grid), GPUSYNC_MISUSE, "9 blocks opened it, but it was made for 4");
    ck_assert_mem_eq(download(memory + size, size), zeros(GPUSYNC_MEMORY_PINNED, size), size);
    gpusync_grid_destroy(grid);
}
END_TEST

static const struct {
    const char *name;
    uint32_t flags;
} attachments[] = {{"zeroed", GPUSYNC_FLAG_BY_ADDRESS},
                   {"attached", GPUSYNC_FLAG_BY_ADDRESS | GPUSYNC_FLAG_ATTACH},
                   {"on a stream", GPUSYNC_FLAG_BY_ADDRESS | GPUSYNC_FLAG_STREAM}};

START_TEST(handle_in_callers_memory_hears_of_a_timeout_until_it_is_destroyed)
{
    const size_t size = 2 * gpusync_grid_state_size(3);
    struct barrier_arguments arguments = {.exercise = make_exercise(3 * 40, 4)};
    arguments.exercise.mode = BARRIER_BARE_STATE;
    void *memory = zeros(GPUSYNC_MEMORY_DEVICE, size);
    const gpusync_options *options =
        OPTIONS(.timeout_ns = BRIEF_NS, .memory = memory, .memory_size = size, .count = 2,
                .flags = attachments[_i].flags);
    OK(gpusync_grid_create(context, 3, options, &grid));
    OK(gpusync_context_wait(context));
    gpusync_grid_destroy(grid);
    ck_assert_mem_eq(download(memory, size), zeros(GPUSYNC_MEMORY_PINNED, size), size);

    OK(gpusync_grid_create(context, 3, options, &grid));
    OK(gpusync_grid_get_view(grid, 1, &arguments.view));
    run_hang(SHAPE(3, 40), arguments);
    FAILS(gpusync_grid_status(grid), GPUSYNC_TIMEOUT, "block (2,0,0) has not arrived");
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(callers_memory_is_left_alone_unless_it_asks)
{
    const size_t size = gpusync_grid_state_size(3);
    void *memory = dirty(size);
    const void *before = download(memory, size);
    OK(gpusync_grid_create(
        context, 3, OPTIONS(.memory = memory, .memory_size = size, .flags = GPUSYNC_FLAG_ATTACH),
        &grid));
    ck_assert_mem_eq(download(memory, size), before, size);
    gpusync_grid_destroy(grid);
    ck_assert_mem_eq(download(memory, size), before, size);
}
END_TEST

START_TEST(report_on_one_object_leaves_the_others_out)
{
    gpusync_grid *other = NULL;
    char text[2048];
    const struct barrier_arguments first = make_once(&grid, 3, 8, 4, BRIEF_NS);
    const struct barrier_arguments second = make_once(&other, 5, 8, 4, BRIEF_NS);
    run_hang(SHAPE(3, 8), first);
    gpusync_report_format_object(context, second.view.control, PLAIN_TEXT, text, sizeof text);
    ck_assert_str_eq(text, "");
    run_hang(SHAPE(5, 8), second);
    gpusync_report_format_object(context, second.view.control, GPUSYNC_REPORT_JSON, text,
                                 sizeof text);
    CONTAINS(text, "\"missing_ranges\": [{\"first\": 4, \"last\": 4,");
    ck_assert_ptr_null(strstr(text, "block (2,0,0)"));
    ck_assert_uint_eq(gpusync_report_format_object(context, NULL, PLAIN_TEXT, NULL, 0), 0);
    ck_assert_uint_eq(gpusync_report_format_object(context, first.view.state, PLAIN_TEXT, NULL, 0),
                      0);
    ck_assert_uint_eq(gpusync_report_format_object(NULL, first.view.control, PLAIN_TEXT, NULL, 0),
                      0);
    gpusync_grid_destroy(other);
    gpusync_grid_destroy(grid);
}
END_TEST

static const struct {
    const char *name;
    enum watch_form form;
} forms[] = {{"32 bits", FORM_U32}, {"64 bits", FORM_U64}};

START_TEST(whole_block_follows_a_watched_word_or_fails_as_one)
{
    const uint32_t threads = 2 * warp_width + 3;
    gpusync_watch *watch = NULL;
    struct watch_arguments arguments = {.exercise = make_exercise(2 * threads, scaled(20000, 40)),
                                        .word = zeros(GPUSYNC_MEMORY_DEVICE, sizeof(uint64_t))};
    OK(gpusync_watch_create(context, OPTIONS(.timeout_ns = PATIENT_NS), &watch));
    OK(gpusync_watch_name_memory(watch, arguments.word, 1, sizeof(uint64_t), "turn"));
    OK(gpusync_watch_get_view(watch, &arguments.watch));
    arguments.copy = upload(&arguments.watch, sizeof arguments.watch);
    arguments.exercise.mode = forms[_i].form;
    RUN("once_watched", SHAPE(2, threads), arguments);
    EXPECT(&arguments.exercise, 2 * threads, 2 * threads, GPUSYNC_OK, arguments.exercise.rounds);

    begin_part("the second block leaves");
    gpusync_watch_set_timeout(watch, BRIEF_NS);
    OK(gpusync_memory_zero(context, arguments.word, sizeof(uint64_t)));
    arguments.exercise.absent = 1;
    arguments.exercise.absent_round = 3;
    RUN("once_watched", SHAPE(2, threads), arguments);
    EXPECT(&arguments.exercise, threads, threads, GPUSYNC_TIMEOUT, 2);
    FAILS(gpusync_watch_status(watch), GPUSYNC_TIMEOUT,
          "tag 4; it needs turn == 4, and last saw 3");
    gpusync_watch_destroy(watch);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("once");
    TCase *tests = add_case(suite, "once");
    ADD_ROWS(tests, late_block_holds_the_others_back_between_sessions, size_classes);
    ADD_ROWS(tests, timeout_names_the_block_after_any_reset, size_classes);
    tcase_add_test(tests, block_that_comes_after_the_timeout_does_not_succeed);
    tcase_add_test(tests, nobody_arrives_while_a_failure_spreads);
    tcase_add_test(tests, abort_frees_the_waiters);
    tcase_add_test(tests, grid_larger_than_its_state_is_refused_and_writes_nothing_beyond);
    ADD_ROWS(tests, handle_in_callers_memory_hears_of_a_timeout_until_it_is_destroyed, attachments);
    tcase_add_test(tests, callers_memory_is_left_alone_unless_it_asks);
    tcase_add_test(tests, report_on_one_object_leaves_the_others_out);
    ADD_ROWS(tests, whole_block_follows_a_watched_word_or_fails_as_one, forms);
    tcase_add_test(add_bare_case(suite, "own context"), lanes_agree_on_the_round_in_any_order);
    return suite;
}
