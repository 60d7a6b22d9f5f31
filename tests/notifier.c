/* The notifier. */
#include <gpusync/private/state.h>

#include "grids.h"
#include "ranks.h"

const char image_name[] = "notifier";

static gpusync_notifier *notifier;

static struct notifier_arguments make_notifier(uint32_t blocks, uint32_t threads, uint32_t rounds,
                                               gpusync_scope scope)
{
    struct notifier_arguments arguments = {
        .exercise = make_exercise(blocks * threads, rounds), .scope = scope, .ranks = 1};
    OK(gpusync_notifier_create(context, blocks, OPTIONS(.name = "news", .timeout_ns = PATIENT_NS),
                               &notifier));
    OK(gpusync_notifier_get_view(notifier, 0, &arguments.view));
    return arguments;
}

static const struct {
    const char *kernel;
    uint32_t blocks;
    uint32_t threads;
} references[] = {
#define BLOCK "notifier_reference_block"
#define AGENT "notifier_reference_agent"
    {BLOCK, 1, 1},    {BLOCK, 1, 2},    {BLOCK, 1, 64},    {BLOCK, 1, 128},  {BLOCK, 1, 256},
    {BLOCK, 1, 512},  {BLOCK, 1, 1024}, {AGENT, 1, 1},     {AGENT, 1, 2},    {AGENT, 1, 64},
    {AGENT, 1, 128},  {AGENT, 1, 256},  {AGENT, 1, 512},   {AGENT, 1, 1024}, {AGENT, 2, 1},
    {AGENT, 4, 1},    {AGENT, 8, 1},    {AGENT, 32, 1},    {AGENT, 38, 1},   {AGENT, 2, 1024},
    {AGENT, 4, 1024}, {AGENT, 8, 1024}, {AGENT, 32, 1024}, {AGENT, 38, 1024}};

START_TEST(reference_offset_reaches_every_thread)
{
    SKIP_IF(!affordable(references[_i].blocks, references[_i].threads), TOO_LARGE);
    const uint32_t threads = references[_i].blocks * references[_i].threads;
    const size_t size = REFERENCE_OFFSET + threads + 4096;
    struct notifier_arguments arguments =
        make_notifier(references[_i].blocks, references[_i].threads, 1, GPUSYNC_SCOPE_AGENT);
    arguments.buffer = zeros(GPUSYNC_MEMORY_DEVICE, size);
    RUN(references[_i].kernel, SHAPE(references[_i].blocks, references[_i].threads), arguments);
    EXPECT(&arguments.exercise, threads, threads, GPUSYNC_OK, 1);
    const unsigned char *buffer = download(arguments.buffer, size);
    for (size_t i = 0; i < size; i++)
        if (buffer[i] != (i - REFERENCE_OFFSET < threads ? REFERENCE_BYTE : 0))
            ck_abort_msg("byte %#zx is %#x", i, buffer[i]);
    gpusync_notifier_destroy(notifier);
}
END_TEST

/* A broadcast each round, alone or followed by a store and a sync. */
static const struct {
    const char *name;
    enum notifier_mode mode;
} forms[] = {{"broadcast", NOTIFIER_BROADCAST}, {"broadcast and store", NOTIFIER_STORE}};

START_TEST(broadcasts_repeat_back_to_back_from_any_root)
{
    const enum size_class size_class = (enum size_class)_i;
    const uint32_t blocks = blocks_in_class(size_class);
    const uint32_t threads = threads_in_class(size_class);
    struct notifier_arguments arguments = make_notifier(
        blocks, threads, rounds_in_class(size_class, 100000, 200), GPUSYNC_SCOPE_AGENT);
    for (size_t i = 0; i < COUNT_OF(forms); i++, arguments.exercise.rounds /= 10) {
        begin_part("%s", forms[i].name);
        arguments.exercise.mode = forms[i].mode;
        change_salt_on(NULL, &arguments.exercise);
        RUN("notifier_rounds", SHAPE(blocks, threads), arguments);
        EXPECT(&arguments.exercise, blocks * threads, blocks * threads, GPUSYNC_OK,
               arguments.exercise.rounds);
    }
    OK(gpusync_notifier_status(notifier));
    gpusync_notifier_destroy(notifier);
}
END_TEST

START_TEST(every_scope_takes_every_group_that_fits_it)
{
    const char *const scopes[] = {[GPUSYNC_SCOPE_THREAD] = "thread",
                                  [GPUSYNC_SCOPE_WARP] = "warp",
                                  [GPUSYNC_SCOPE_BLOCK] = "block",
                                  [GPUSYNC_SCOPE_AGENT] = "agent",
                                  [GPUSYNC_SCOPE_SYSTEM] = "system"};
    const gpusync_scope narrowest[KINDS] = {[KIND_BLOCK] = GPUSYNC_SCOPE_BLOCK,
                                            [KIND_SPAN] = GPUSYNC_SCOPE_BLOCK,
                                            [KIND_WARP] = GPUSYNC_SCOPE_WARP,
                                            [KIND_LANES] = GPUSYNC_SCOPE_WARP,
                                            [KIND_TILE] = GPUSYNC_SCOPE_WARP};
    struct notifier_arguments arguments =
        make_notifier(2, GROUP_BLOCK, scaled(200, 8), GPUSYNC_SCOPE_THREAD);
    for (arguments.scope = 0; arguments.scope < COUNT_OF(scopes); arguments.scope++)
        for (size_t i = 0; i < COUNT_OF(acting_kinds); i++) {
            uint32_t size = 0;
            begin_part("%s scope", scopes[arguments.scope]);
            arguments.exercise.group = group_of_kind(acting_kinds[i], &size);
            const uint32_t blocks = arguments.scope < GPUSYNC_SCOPE_AGENT ? 1 : 2;
            const bool fits = arguments.scope >= narrowest[acting_kinds[i]] &&
                              arguments.scope != GPUSYNC_SCOPE_SYSTEM;
            change_salt_on(NULL, &arguments.exercise);
            RUN("notifier_rounds", SHAPE(blocks, GROUP_BLOCK), arguments);
            EXPECT(&arguments.exercise, blocks * GROUP_BLOCK, blocks * size,
                   fits ? GPUSYNC_OK : GPUSYNC_MISUSE, fits ? arguments.exercise.rounds : 0);
        }
    gpusync_notifier_destroy(notifier);
}
END_TEST

static struct exercise run_without_host_object(enum notifier_mode mode, gpusync_scope scope)
{
    struct notifier_arguments arguments = {
        .view.grid = {.state = zeros(GPUSYNC_MEMORY_DEVICE, gpusync_grid_state_size(3)),
                      .max_blocks = 3},
        .exercise = make_exercise(3 * 70, 20),
        .scope = scope,
        .ranks = 1};
    arguments.exercise.mode = mode;
    arguments.exercise.timeout_ns = PATIENT_NS;
    RUN("notifier_rounds", SHAPE(3, 70), arguments);
    return arguments.exercise;
}

START_TEST(notifier_in_shared_memory_starts_at_zero_and_works)
{
    const struct exercise exercise = run_without_host_object(NOTIFIER_SHARED, GPUSYNC_SCOPE_BLOCK);
    const struct outcome *outcomes = download(exercise.outcomes, 70 * sizeof *outcomes);
    ck_assert_uint_eq(outcomes[69].initial_value, 0);
    EXPECT(&exercise, 3 * 70, 3 * 70, GPUSYNC_OK, 20);
}
END_TEST

START_TEST(notifier_works_in_zeroed_memory)
{
    const struct exercise exercise =
        run_without_host_object(NOTIFIER_BARE_STATE, GPUSYNC_SCOPE_AGENT);
    EXPECT(&exercise, 3 * 70, 3 * 70, GPUSYNC_OK, 20);
}
END_TEST

static const struct {
    const char *name;
    uint32_t epoch;
} wraps[] = {{"signed", INT32_MAX - 7}, {"unsigned", UINT32_MAX - 7}};

START_TEST(broadcast_survives_wraparound)
{
    struct notifier_arguments arguments = make_notifier(3, 5, 12, GPUSYNC_SCOPE_AGENT);
    const uint64_t epoch = wraps[_i].epoch * GPUSYNC_PRIV_EPOCH;
    gpusync_priv_grid_line *lines = download(arguments.view.grid.state, GPUSYNC_GRID_STATE_SIZE(0));
    for (uint32_t i = 0; i < GPUSYNC_PRIV_GRID_LINES; i++)
        for (uint32_t word = 0; word < 4; word++)
            lines[i].counter[0] = lines[i].mail[word / 2][word % 2][0] = epoch;
    OK(gpusync_memory_copy(context, arguments.view.grid.state, lines, GPUSYNC_GRID_STATE_SIZE(0)));
    arguments.exercise.late_every = 1;
    RUN("notifier_rounds", SHAPE(3, 5), arguments);
    EXPECT(&arguments.exercise, 15, 15, GPUSYNC_OK, 12);
    gpusync_notifier_destroy(notifier);
}
END_TEST

START_TEST(broadcast_without_a_root_fails)
{
    struct notifier_arguments arguments = make_notifier(3, 5, 2, GPUSYNC_SCOPE_BLOCK);
    arguments.exercise.mode = NOTIFIER_NO_ROOT;
    RUN("notifier_rounds", SHAPE(1, 5), arguments);
    EXPECT(&arguments.exercise, 5, 5, GPUSYNC_MISUSE, 0);

    arguments.scope = GPUSYNC_SCOPE_AGENT;
    gpusync_notifier_set_timeout(notifier, BRIEF_NS);
    RUN("notifier_rounds", SHAPE(3, 5), arguments);
    EXPECT(&arguments.exercise, 15, 15, GPUSYNC_TIMEOUT, 0);
    FAILS(gpusync_notifier_status(notifier), GPUSYNC_TIMEOUT, "no thread was the root");

    OK(gpusync_notifier_reset(notifier));
    arguments.exercise.mode = NOTIFIER_STORE;
    RUN("notifier_rounds", SHAPE(3, 5), arguments);
    EXPECT(&arguments.exercise, 15, 15, GPUSYNC_OK, 2);
    gpusync_notifier_destroy(notifier);
}
END_TEST

struct system_notifiers {
    gpusync_domain *domains[3];
    gpusync_notifier *notifiers[3];
    struct exercise shared;
};

static void run_system_rank(int32_t rank, void *user)
{
    struct system_notifiers *all = user;
    struct notifier_arguments arguments = {
        .exercise = all->shared, .scope = GPUSYNC_SCOPE_SYSTEM, .rank = (uint32_t)rank, .ranks = 3};
    struct shape shape = SHAPE(2, 33);
    arguments.exercise.outcomes += (size_t)rank * 66;
    OK(gpusync_stream_create(context, &shape.stream));
    OK(gpusync_notifier_create_system(all->domains[rank], 2, OPTIONS(.timeout_ns = PATIENT_NS),
                                      &all->notifiers[rank]));
    OK(gpusync_notifier_get_view(all->notifiers[rank], 0, &arguments.view));
    OK(gpusync_notifier_reset(all->notifiers[rank]));
    RUN("notifier_rounds", shape, arguments);
    gpusync_stream_destroy(context, shape.stream);
}

START_TEST(system_scope_spans_every_ranks_grid)
{
    gpusync_context *contexts[] = {context, context, context};
    struct system_notifiers all = {.shared = make_exercise(3 * 66, scaled(1000, 16))};
    all.shared.mode = forms[_i].mode;
    kernel_named("notifier_rounds");
    OK(gpusync_domain_create_local(contexts, 3, all.domains));
    on_threads(3, run_system_rank, &all);
    EXPECT(&all.shared, 3 * 66, 3 * 66, GPUSYNC_OK, all.shared.rounds);
    for (int rank = 0; rank < 3; rank++) {
        gpusync_notifier_destroy(all.notifiers[rank]);
        gpusync_domain_destroy(all.domains[rank]);
    }
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("notifier");
    TCase *tests = add_case(suite, "notifier");
    for (int i = 0; i < (int)COUNT_OF(references); i++)
        add_row(tests, reference_offset_reaches_every_thread, i, "%s, %u x %u",
                references[i].kernel, references[i].blocks, references[i].threads);
    ADD_ROWS(tests, broadcasts_repeat_back_to_back_from_any_root, size_classes);
    tcase_add_test(tests, every_scope_takes_every_group_that_fits_it);
    tcase_add_test(tests, notifier_in_shared_memory_starts_at_zero_and_works);
    tcase_add_test(tests, notifier_works_in_zeroed_memory);
    ADD_ROWS(tests, broadcast_survives_wraparound, wraps);
    tcase_add_test(tests, broadcast_without_a_root_fails);
    ADD_ROWS(tests, system_scope_spans_every_ranks_grid, forms);
    return suite;
}
