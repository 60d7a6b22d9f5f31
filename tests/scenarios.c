#include "scenarios.h"

#include "ranks.h"

static const struct {
    const char *name;
    const char *image;
    const char *kernel;
} primitives[PRIMITIVES] = {
    [BARRIER] = {"barrier", .image = "soak", .kernel = "soak_barrier"},
    [NOTIFIER] = {"notifier", .image = "notifier", .kernel = "notifier_rounds"},
    [LSA] = {"LSA", .image = "lsa", .kernel = "lsa_rounds"},
    [SIGNAL] = {"signal", .image = "signal", .kernel = "signal_ping_pong"},
    [GROUP] = {"group", .image = "coop", .kernel = "coop_sync"}};
static gpusync_program *programs[PRIMITIVES];
static struct exercise exercises[MOST_GRIDS];
static void *streams[MOST_GRIDS];
static uint32_t stream_count;
static gpusync_grid *grids;
static gpusync_notifier *notifier;
static gpusync_signal *signals;
static struct local_ranks ranks;
static struct lsa_arguments among_ranks_arguments;
static uint32_t draw_state;

uint32_t draw(uint32_t bound)
{
    return scramble(draw_state += 2654435761U) % bound;
}

void seed_draws(uint32_t seed)
{
    draw_state = scramble(seed);
}

void open_scenarios(uint32_t blocks)
{
    const gpusync_options *patient = OPTIONS(.timeout_ns = PATIENT_NS);
    for (int i = 0; i < PRIMITIVES; i++) {
        use_image(primitives[i].image);
        kernel_named(primitives[i].kernel);
        kernel_named("change_salt");
        if (i == NOTIFIER)
            kernel_named("notifier_relaxed_agent");
        programs[i] = program;
        program = NULL;
    }
    for (int i = 0; i < MOST_GRIDS; i++)
        exercises[i] = make_exercise(blocks * GROUP_BLOCK, 0);
    /* HIP has four hardware queues. The null stream takes one, and the soak's hammer needs one. */
    stream_count = gpusync_context_device(context)->backend == GPUSYNC_BACKEND_HIP ? 2 : MOST_GRIDS;
    for (uint32_t i = 0; i < stream_count; i++)
        OK(gpusync_stream_create(context, &streams[i]));
    OK(gpusync_grid_create(context, blocks, OPTIONS(.timeout_ns = PATIENT_NS, .count = MOST_GRIDS),
                           &grids));
    OK(gpusync_notifier_create(context, blocks, patient, &notifier));
    OK(gpusync_signal_create(context, 2, patient, &signals));
    ranks = (struct local_ranks){.count = blocks < 6 ? 2 : 6,
                                 .indices = 1,
                                 .threads = GROUP_BLOCK,
                                 .timeout_ns = PATIENT_NS};
    open_ranks(&ranks);
    among_ranks_arguments = lsa_arguments_for(&ranks, 0);
}

void close_scenarios(void)
{
    close_ranks(&ranks);
    gpusync_signal_destroy(signals);
    gpusync_notifier_destroy(notifier);
    gpusync_grid_destroy(grids);
    for (uint32_t i = 0; i < stream_count; i++)
        gpusync_stream_destroy(context, streams[i]);
    for (int i = 0; i < PRIMITIVES; i++)
        gpusync_program_destroy(programs[i]);
    program = NULL;
}

/* One launch's drawn settings. */
struct drawn {
    struct exercise exercise;
    struct shape shape;
    uint32_t members; /* in each block */
};

static struct drawn draw_launch(uint32_t grid, uint32_t blocks, struct limits limits)
{
    struct drawn drawn = {.exercise = exercises[grid], .shape = SHAPE(blocks, GROUP_BLOCK)};
    const uint32_t kind = draw(2) ? draw(KINDS) : KIND_BLOCK;
    drawn.exercise.group = group_of_kind(kind == KIND_ACTIVE ? KIND_BLOCK : kind, &drawn.members);
    if (drawn.exercise.group.kind == KIND_BLOCK)
        drawn.shape.block[0] = drawn.members = 1 + draw(GROUP_BLOCK);
    drawn.shape.stream = streams[grid % stream_count];
    drawn.exercise.rounds = limits.rounds - draw(limits.rounds / 2);
    drawn.exercise.seed = 1 + draw(UINT32_MAX);
    drawn.exercise.late_every = limits.rounds / (1 + draw(10));
    drawn.exercise.late_ns = draw(300000);
    drawn.exercise.timeout_ns = PATIENT_NS;
    change_salt_on(drawn.shape.stream, &drawn.exercise);
    return drawn;
}

/* Has one block return before a drawn round, under a deadline that no healthy round meets. */
static bool draw_fault(struct drawn *drawn, struct limits limits)
{
    if (!limits.faults || drawn->shape.grid[0] == 1 || draw(6) != 0)
        return false;
    drawn->exercise.absent = drawn->shape.grid[0] - 1;
    drawn->exercise.absent_round = 1 + draw(drawn->exercise.rounds);
    drawn->exercise.timeout_ns = (30 + draw(20)) * MS;
    return true;
}

static uint64_t check(const struct drawn *drawn)
{
    const struct exercise *exercise = &drawn->exercise;
    const bool faulty = exercise->absent != NOBODY;
    const uint32_t blocks = drawn->shape.grid[0] - faulty;
    const uint32_t rounds = faulty ? exercise->absent_round - 1 : exercise->rounds;
    finish(drawn->shape.stream);
    EXPECT(exercise, blocks * drawn->shape.block[0], blocks * drawn->members,
           faulty ? GPUSYNC_TIMEOUT : GPUSYNC_OK, rounds);
    if (faulty)
        EXPECT(exercise, threads_in(drawn->shape), drawn->members, GPUSYNC_OK, rounds);
    return rounds;
}

static uint64_t run_barriers(struct limits limits)
{
    struct drawn all[MOST_GRIDS];
    uint64_t rounds = 0;
    bool faulty = false;
    for (uint32_t i = 0; i < limits.grids; i++) {
        all[i] = draw_launch(i, 1 + draw(limits.blocks / limits.grids), limits);
        faulty |= draw_fault(&all[i], limits);
        struct barrier_arguments arguments = {.exercise = all[i].exercise};
        OK(gpusync_grid_get_view(grids, i, &arguments.view));
        LAUNCH("soak_barrier", all[i].shape, arguments);
    }
    for (uint32_t i = 0; i < limits.grids; i++)
        rounds += check(&all[i]);
    if (faulty) {
        FAILS(gpusync_grid_status(grids), GPUSYNC_TIMEOUT, "blocks timed out");
        OK(gpusync_grid_reset(grids));
    }
    return rounds;
}

static uint64_t run_notifier(struct limits limits)
{
    const struct drawn drawn = draw_launch(0, 1 + draw(limits.blocks), limits);
    struct notifier_arguments arguments = {
        .exercise = drawn.exercise, .scope = GPUSYNC_SCOPE_AGENT, .ranks = 1};
    arguments.exercise.mode = draw(2) ? NOTIFIER_BROADCAST : NOTIFIER_STORE;
    OK(gpusync_notifier_get_view(notifier, 0, &arguments.view));
    LAUNCH(draw(2) ? "notifier_rounds" : "notifier_relaxed_agent", drawn.shape, arguments);
    return check(&drawn);
}

static uint64_t run_lsa(struct limits limits)
{
    const uint32_t modes[] = {LSA_SYNC, LSA_SPLIT, LSA_FENCES, LSA_INNER, LSA_OUTER, LSA_MIXED};
    const uint32_t whole_team_modes = 3; /* the first ones, where a fault reaches every rank */
    struct drawn drawn = draw_launch(0, (uint32_t)ranks.count, limits);
    struct lsa_arguments arguments = among_ranks_arguments;
    const bool faulty = draw_fault(&drawn, limits);
    arguments.exercise = drawn.exercise;
    arguments.exercise.mode = modes[draw(faulty ? whole_team_modes : COUNT_OF(modes))];
    arguments.inner_size = 2;
    LAUNCH("lsa_rounds", drawn.shape, arguments);
    const uint64_t rounds = check(&drawn);
    if (faulty)
        reset_ranks(&ranks);
    return rounds;
}

static uint64_t run_signals(struct limits limits)
{
    const struct drawn drawn = draw_launch(0, 2, limits);
    struct signal_arguments arguments = {.exercise = drawn.exercise};
    arguments.exercise.mode = draw(2) ? SIGNAL_ADD : SIGNAL_SET;
    OK(gpusync_signal_reset(signals));
    OK(gpusync_signal_get_view(signals, &arguments.view));
    LAUNCH("signal_ping_pong", drawn.shape, arguments);
    return check(&drawn);
}

/* Here every group of the kind runs, and not only one in each block. */
static uint64_t run_groups(struct limits limits)
{
    struct drawn drawn = draw_launch(0, 1 + draw(2), limits);
    const struct barrier_arguments arguments = {.exercise = drawn.exercise};
    if (drawn.exercise.group.kind != KIND_SPAN)
        drawn.members =
            drawn.exercise.group.kind == KIND_LANES ? 3 * drawn.members : drawn.shape.block[0];
    LAUNCH("coop_sync", drawn.shape, arguments);
    return check(&drawn);
}

uint64_t run_scenario(enum primitive primitive, struct limits limits)
{
    uint64_t (*const run[PRIMITIVES])(struct limits) = {[BARRIER] = run_barriers,
                                                        [NOTIFIER] = run_notifier,
                                                        [LSA] = run_lsa,
                                                        [SIGNAL] = run_signals,
                                                        [GROUP] = run_groups};
    begin_part("%s", primitives[primitive].name);
    program = programs[primitive];
    return run[primitive](limits);
}
