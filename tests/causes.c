/* A report puts the likeliest cause first, and fits a screen however much else there is. */
#include <sys/resource.h>
#include <unistd.h>

#include "grids.h"
#include "lines.h"
#include "ranks.h"
#include "task_arguments.h"
#include "warnings.h"

const char image_name[] = "tasks";

#define WAITERS 500U
#define FORGETFUL 37U /* the task that does not signal the next */
#define TASKS (FORGETFUL + 1 + WAITERS)
#define STARVED (FORGETFUL + 1)
#define LATER_NS (500 * MS)

static const struct graph {
    const char *name;
    int line;         /* on which the starved signal must be, at the latest */
    uint32_t step;    /* task n has the signal n * step, modulo their number */
    bool skips;       /* a task also needs the one before the last */
    bool has_side;    /* the last task has one more input, which has come */
    bool victims_lag; /* they begin to wait later than the starved task */
    bool starved_lags;
} graphs[] = {{"a chain", 1, .step = 1},
              {"two inputs each, shuffled", 1, .step = 211, .skips = true},
              {"a shuffled chain, starved first", 1, .step = 211, .victims_lag = true},
              {"a shuffled chain", 3, .step = 211},
              {"a chain whose victims wait first", 3, .step = 1, .starved_lags = true},
              {"a chain with a victim that is partly met", 3, .step = 1, .has_side = true}};

static gpusync_signal *signals;
static struct warnings warnings;

static uint32_t signal_of(const struct graph *graph, uint32_t task)
{
    return task * graph->step % TASKS;
}

static void add_edge(const struct graph *graph, struct task *tasks, uint32_t from, uint32_t to)
{
    if (to >= TASKS)
        return;
    tasks[to].inputs++;
    if (from != FORGETFUL || to != STARVED)
        tasks[from].outputs[tasks[from].output_count++] = signal_of(graph, to);
}

static void launch_graph(const struct graph *graph, uint64_t timeout_ns)
{
    static struct task tasks[TASKS];
    memset(tasks, 0, sizeof tasks);
    for (uint32_t task = 0; task < TASKS; task++) {
        const bool lags =
            task == STARVED ? graph->starved_lags : task > STARVED && graph->victims_lag;
        tasks[task].signal = signal_of(graph, task);
        tasks[task].delay_ns = lags ? LATER_NS : 0;
        add_edge(graph, tasks, task, task + 1);
        /* So that only the starved task is partly met. */
        if (graph->skips && task != FORGETFUL)
            add_edge(graph, tasks, task, task + 2);
    }
    if (graph->has_side)
        add_edge(graph, tasks, 0, TASKS - 1);
    struct task_arguments arguments = {.tasks = upload(tasks, sizeof tasks)};
    OK(gpusync_signal_create(context, TASKS, OPTIONS(.name = "deps", .timeout_ns = timeout_ns),
                             &signals));
    OK(gpusync_signal_get_view(signals, &arguments.signals));
    LAUNCH("run_tasks", SHAPE(TASKS, 1), arguments);
}

static const char *whole_json(void)
{
    static char json[1 << 19];
    ck_assert_uint_lt(gpusync_report_format(context, GPUSYNC_REPORT_JSON, json, sizeof json),
                      sizeof json);
    return json;
}

static void await_all_waiters(void)
{
    for (int tries = 0; tries < MOST_LOOKS; tries++, sleep_ms(5))
        if (occurrences(whole_json(), "\"waiting\"") == WAITERS)
            return;
    ck_abort_msg("they do not all wait:\n%s", report(PLAIN_TEXT));
}

static void expect_starved_signal(const struct graph *graph, const char *text)
{
    char need[40];
    snprintf(need, sizeof need, "it needs signal %u >= ", signal_of(graph, STARVED));
    ck_assert_msg(line_of(text, need) <= graph->line && lines_in(text) < 8, "%s", text);
}

static void open_roomy(void)
{
    open_device((gpusync_context_options){.cpu_resident_blocks = TASKS});
}

START_TEST(starved_signal_leads_the_report_during_the_hang_and_the_status_after)
{
    SKIP_IF(!affordable(TASKS, 1), TOO_LARGE);
    const struct graph *graph = &graphs[_i];
    open_roomy();
    launch_graph(graph, PATIENT_NS);
    await_all_waiters();
    expect_starved_signal(graph, report(PLAIN_TEXT));
    gpusync_signal_abort(signals);
    finish(NULL);
    expect_starved_signal(graph, report(PLAIN_TEXT));
    gpusync_signal_destroy(signals);

    begin_part("timing out");
    launch_graph(graph, 2 * LATER_NS);
    finish(NULL);
    char first_line[MESSAGE_SIZE];
    const char *text = report(PLAIN_TEXT);
    expect_starved_signal(graph, text);
    snprintf(first_line, sizeof first_line, "%.*s", (int)strcspn(text, "\n"), text);
    ck_assert_int_eq(gpusync_signal_status(signals), GPUSYNC_TIMEOUT);
    const char *message = gpusync_error_message();
    const char *hint = on_cpu() ? NULL : strstr(message, "; a sender or rank that never started");
    ck_assert_uint_eq(hint ? (size_t)(hint - message) : strlen(message), strlen(first_line));
    ck_assert_mem_eq(message, first_line, strlen(first_line));
    ck_assert_int_eq(occurrences(whole_json(), "\"failed\""), WAITERS);
    gpusync_signal_destroy(signals);
    close_device();
}
END_TEST

START_TEST(like_waits_are_one_line_with_ranges)
{
    SKIP_IF(!affordable(TASKS, 1), TOO_LARGE);
    open_roomy();
    launch_graph(&(struct graph){.step = 1, .skips = true}, PATIENT_NS);
    await_all_waiters();
    const char *text = report(PLAIN_TEXT);
    ck_assert_msg(lines_in(text) == 3, "%s", text);
    ON_LINE(text, "it needs signal 38 >= 2, and last saw 1\n", 1);
    ON_LINE(text,
            "it needs signal 40 >= 2, and last saw 0; 497 more like it, for signals 41-537, in "
            "blocks (41,0,0) to (537,0,0)\n",
            3);
    gpusync_signal_abort(signals);
    finish(NULL);
    gpusync_signal_destroy(signals);
    close_device();
}
END_TEST

static gpusync_signal *fail_once(const char *name)
{
    gpusync_signal *signal = NULL;
    OK(gpusync_signal_create(context, 1, OPTIONS(.name = name, .flags = GPUSYNC_FLAG_HOST),
                             &signal));
    FAILS(gpusync_signal_host_wait(signal, 0, GPUSYNC_NE, 0, GPUSYNC_TIMEOUT_NOW, NULL),
          GPUSYNC_TIMEOUT, "");
    return signal;
}

START_TEST(live_hang_comes_before_old_failures_of_any_number)
{
    enum {
        OLD = 200
    };
    gpusync_signal *kept[OLD];
    gpusync_grid *grid = NULL;
    open_device((gpusync_context_options){.trace_dir = "/dev/shm",
                                          .warn_after_ns = 100 * MS,
                                          .on_warning = take_warning,
                                          .user = &warnings});
    unlink(gpusync_report_trace_path(context));
    use_image("barrier");
    for (int i = 0; i < OLD; i++)
        gpusync_signal_destroy(fail_once("request"));
    ON_LINE(report(PLAIN_TEXT), "; destroyed since; 198 more like it, on objects of that name", 2);
    for (int i = 0; i < OLD; i++) {
        char name[32];
        snprintf(name, sizeof name, "client %d", i);
        kept[i] = fail_once(name);
    }
    struct barrier_arguments arguments = make_barrier(&grid, 4, 4, 1, PATIENT_NS);
    arguments.exercise.absent = 2;
    LAUNCH("barrier_rounds", SHAPE(4, 4), arguments);
    for (int tries = 0; tries < MOST_LOOKS && !warnings.count; tries++)
        sleep_ms(5);
    ON_LINE(warnings.last, "grid barrier \"halo\", round 1: 3 of 4 blocks waiting for ", 1);
    ON_LINE(warnings.last, "left out: 381 more, less likely to be the cause; JSON has everything\n",
            lines_in(warnings.last));
    ck_assert_int_lt(lines_in(warnings.last), SCREEN_LINES);
    ck_assert_int_eq(occurrences(whole_json(), "\"destroyed\": true"), OLD);
    ck_assert_int_eq(occurrences(whole_json(), "\"destroyed\": false"), OLD + 1);

    begin_part("with no memory");
    if (!skip_part_if(UNDER_ASAN || UNDER_TSAN || !on_cpu(), "only plain code survives that")) {
        struct rlimit before;
        getrlimit(RLIMIT_AS, &before);
        setrlimit(RLIMIT_AS, &(struct rlimit){1, before.rlim_max});
        const char *text = report(PLAIN_TEXT);
        setrlimit(RLIMIT_AS, &before);
        ON_LINE(text, "\"halo\"", 1);
        CONTAINS(text, " more, for want of memory\n");
    }
    gpusync_grid_abort(grid);
    finish(NULL);
    gpusync_grid_destroy(grid);
    for (int i = 0; i < OLD; i++)
        gpusync_signal_destroy(kept[i]);
    close_device();
}
END_TEST

START_TEST(retried_wait_does_not_lead_a_later_hang_of_its_signals)
{
    struct task task = {.signal = 1, .inputs = 1};
    struct task_arguments arguments = {.tasks = upload(&task, sizeof task)};
    OK(gpusync_signal_create(
        context, 2, OPTIONS(.flags = GPUSYNC_FLAG_HOST, .timeout_ns = PATIENT_NS), &signals));
    OK(gpusync_signal_get_view(signals, &arguments.signals));
    FAILS(gpusync_signal_host_wait(signals, 0, GPUSYNC_EQ, 1, MS, NULL), GPUSYNC_TIMEOUT, "");
    LAUNCH("run_tasks", SHAPE(1, 1), arguments);
    const char *text = await_report("needs signal 1 ");
    ON_LINE(text, "needs signal 1 ", 1);
    FAILS(gpusync_signal_status(signals), GPUSYNC_TIMEOUT, "the host timed out");
    OK(gpusync_signal_host_set(signals, 1, 1));
    finish(NULL);
    gpusync_signal_destroy(signals);
}
END_TEST

START_TEST(late_rank_comes_before_the_blocks_that_wait_for_it)
{
    struct local_ranks ranks = {.count = 2, .indices = 2, .threads = 4, .timeout_ns = PATIENT_NS};
    gpusync_grid *grid = NULL;
    use_image("lsa");
    OK(gpusync_grid_create(context, 4, OPTIONS(.timeout_ns = PATIENT_NS), &grid));
    open_ranks(&ranks);
    struct system_arguments arguments = {
        .views = ranks.views[0], .exercise = make_exercise(16, 1), .first_rank_blocks = 4};
    arguments.exercise.late_every = 0;
    OK(gpusync_grid_get_view(grid, 0, &arguments.grid));
    LAUNCH("lsa_system", SHAPE(4, 4), arguments);
    await_report("3 of 4 blocks ");
    const char *text = await_report("rank 1 has not arrived");
    ON_LINE(text, "rank 1 has not arrived", 1);
    gpusync_lsa_set_timeout(ranks.barriers[0], 1);
    finish(NULL);
    text = report(PLAIN_TEXT);
    CONTAINS(text, "grid barrier");
    ON_LINE(text, "rank 1 has not arrived", 1);
    close_ranks(&ranks);
    gpusync_grid_destroy(grid);
}
END_TEST

static const struct {
    const char *name;
    uint32_t blocks; /* of rank 1, where the others have 4 */
    const char *ending;
} short_launches[] = {
    {"fewer", 2,
     "(last epoch 3): only later blocks wait here, so it may have launched fewer blocks\n"},
    {"none", 0, "(last epoch 3)\n"}};

static void launch_ranks(const struct local_ranks *ranks, uint32_t blocks_of_rank_1)
{
    struct lsa_arguments arguments[2];
    struct shape shapes[2] = {SHAPE(4, 4), SHAPE(blocks_of_rank_1, 4)};
    for (size_t rank = 0; rank < 2; rank++) {
        arguments[rank] = lsa_arguments_for(ranks, 3);
        arguments[rank].views += rank;
        arguments[rank].local_ranks = 1;
        OK(gpusync_stream_create(context, &shapes[rank].stream));
    }
    for (size_t rank = 0; rank < 2 && shapes[rank].grid[0]; rank++)
        LAUNCH("lsa_rounds", shapes[rank], arguments[rank]);
    for (size_t rank = 0; rank < 2; rank++)
        gpusync_stream_destroy(context, shapes[rank].stream);
}

START_TEST(rank_with_fewer_blocks_gets_the_hint_on_a_used_barrier)
{
    struct local_ranks ranks = {.count = 2, .indices = 4, .threads = 4, .timeout_ns = PATIENT_NS};
    use_image("lsa");
    open_ranks(&ranks);
    kernel_named("lsa_rounds");
    launch_ranks(&ranks, 4);
    gpusync_lsa_set_timeout(ranks.barriers[0], 2 * BRIEF_NS);
    launch_ranks(&ranks, short_launches[_i].blocks);
    CONTAINS(report(PLAIN_TEXT), short_launches[_i].ending);
    FAILS(gpusync_lsa_status(ranks.barriers[0]), GPUSYNC_TIMEOUT, "-3, round 4: rank 0 timed out");
    close_ranks(&ranks);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("causes");
    TCase *tests = add_case(suite, "causes");
    tcase_add_test(tests, retried_wait_does_not_lead_a_later_hang_of_its_signals);
    tcase_add_test(tests, late_rank_comes_before_the_blocks_that_wait_for_it);
    ADD_ROWS(tests, rank_with_fewer_blocks_gets_the_hint_on_a_used_barrier, short_launches);
    TCase *bare = add_bare_case(suite, "own context");
    ADD_ROWS(bare, starved_signal_leads_the_report_during_the_hang_and_the_status_after, graphs);
    tcase_add_test(bare, like_waits_are_one_line_with_ranges);
    tcase_add_test(bare, live_hang_comes_before_old_failures_of_any_number);
    return suite;
}
