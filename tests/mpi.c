/* Ranks under MPI. The first argument gives each rank's node, as a digit. mpi.sh starts it. */
#include <sys/resource.h>

#include <gpusync/mpi.h>

#include "harness.h"

#define THREADS 40
#define ONE_NODE "a single node needs no proxy"
#define UNKNOWN_FLAG 64

const char image_name[] = "lsa";
static const char *nodes;
static int rank;
static int ranks;
static gpusync_mpi *job;
static gpusync_world *world;
static gpusync_team world_team;
static gpusync_team lsa_team;
static gpusync_team cross_node_team;
static struct tally tally;

static gpusync_mpi_options options_for(int32_t node)
{
    return (gpusync_mpi_options)GPUSYNC_MPI_OPTIONS_INIT(.timeout_ns = PATIENT_NS, .node = node,
                                                         .flags = GPUSYNC_MPI_SHARE_DEVICES);
}

static int gather_all(void *user, const void *send, void *receive, size_t size)
{
    (void)user;
    return MPI_Allgather(send, (int)size, MPI_BYTE, receive, (int)size, MPI_BYTE, MPI_COMM_WORLD);
}

/* The nodes are really one machine, so a window of the first rank's can hold everyone's payload. */
static gpusync_window *payload;
static struct world_arguments arguments;

static void set_up(void)
{
    const gpusync_domain_options machine =
        GPUSYNC_DOMAIN_OPTIONS_INIT(.rank = rank, .ranks = ranks, .allgather = gather_all);
    gpusync_domain *domain = NULL;
    gpusync_window_view view;
    context = gpusync_mpi_context(job);
    load_image(&program);
    kernel_named("lsa_world");
    OK(gpusync_mpi_get_teams(job, &world_team, &lsa_team, &cross_node_team));
    OK(gpusync_world_create(job, OPTIONS(.name = "all", .timeout_ns = PATIENT_NS), &world));
    OK(gpusync_world_get_view(world, &arguments.view));
    OK(gpusync_domain_create(context, &machine, &domain));
    OK(gpusync_window_create(domain, 4096, &payload));
    OK(gpusync_window_get_view(payload, &view));
    gpusync_domain_destroy(domain);
    arguments.exercise = make_exercise(THREADS, 9);
    arguments.exercise.payload = *(uint32_t **)download(view.bases, sizeof *view.bases);
}

static void tear_down(void)
{
    gpusync_window_destroy(payload);
    gpusync_world_destroy(world);
    gpusync_program_destroy(program);
}

static void run_healthy(uint32_t rounds)
{
    arguments.exercise.rounds = rounds;
    arguments.exercise.absent = NOBODY;
    arguments.exercise.late_every = 1 + rounds / 100;
    change_salt_on(NULL, &arguments.exercise);
    RUN("lsa_world", SHAPE(1, THREADS), arguments);
    EXPECT(&arguments.exercise, THREADS, THREADS, GPUSYNC_OK, rounds);
    OK(gpusync_world_status(world));
}

/* A team is its size, the rank in it, and its stride. */
static const struct layout {
    const char *nodes;
    struct {
        int32_t world_rank;
        gpusync_team lsa;
        gpusync_team cross_node;
    } by_rank[4];
} layouts[] = {{"0", {{0, {1, 0, 1}, {1, 0, 1}}}},
               {"00", {{0, {2, 0, 1}, {1, 0, 1}}, {1, {2, 1, 1}, {1, 0, 1}}}},
               {"01", {{0, {1, 0, 1}, {2, 0, 1}}, {1, {1, 0, 1}, {2, 1, 1}}}},
               {"0000",
                {{0, {4, 0, 1}, {1, 0, 1}},
                 {1, {4, 1, 1}, {1, 0, 1}},
                 {2, {4, 2, 1}, {1, 0, 1}},
                 {3, {4, 3, 1}, {1, 0, 1}}}},
               {"0011",
                {{0, {2, 0, 1}, {2, 0, 2}},
                 {1, {2, 1, 1}, {2, 0, 2}},
                 {2, {2, 0, 1}, {2, 1, 2}},
                 {3, {2, 1, 1}, {2, 1, 2}}}},
               {"0001",
                {{0, {3, 0, 1}, {2, 0, 3}},
                 {1, {3, 1, 1}, {1, 0, 1}},
                 {2, {3, 2, 1}, {1, 0, 1}},
                 {3, {1, 0, 1}, {2, 1, 3}}}},
               {"5727",
                {{0, {1, 0, 1}, {3, 0, 0}},
                 {1, {2, 0, 1}, {3, 1, 0}},
                 {3, {1, 0, 1}, {3, 2, 0}},
                 {2, {2, 1, 1}, {1, 0, 1}}}}};

START_TEST(teams_follow_the_nodes)
{
    const struct layout *layout = layouts;
    while (strcmp(layout->nodes, nodes) != 0)
        ck_assert_msg(++layout < layouts + COUNT_OF(layouts), "no layout for nodes %s", nodes);
    ck_assert_int_eq(world_team.size, ranks);
    ck_assert_int_eq(world_team.rank, layout->by_rank[rank].world_rank);
    ck_assert_mem_eq(&lsa_team, &layout->by_rank[rank].lsa, sizeof lsa_team);
    ck_assert_mem_eq(&cross_node_team, &layout->by_rank[rank].cross_node, sizeof cross_node_team);
}
END_TEST

START_TEST(nobody_leaves_before_the_late_rank)
{
    run_healthy(1000);
    run_healthy(3);
}
END_TEST

START_TEST(healthy_barrier_can_be_reset)
{
    OK(gpusync_world_reset(world));
    run_healthy(2);
}
END_TEST

static const char *merged_report(void)
{
    static char text[3000];
    char command[4096];
    snprintf(command, sizeof command, "'%s' \"$GPUSYNC_TRACE\"/*", TRACE_COMMAND);
    FILE *pipe = popen(command, "re"); /* NOLINT(cert-env33-c): a user runs it from a shell too */
    ck_assert_ptr_nonnull(pipe);
    text[fread(text, 1, sizeof text - 1, pipe)] = '\0';
    pclose(pipe);
    return text;
}

static void await_merged(const char *words)
{
    for (int tries = 0; tries < 300 && !strstr(merged_report(), words); tries++)
        sleep_ms(50);
    const char *text = merged_report();
    CONTAINS(text, words);
}

/* The last rank stalls, and each node's first is aborted. */
START_TEST(stalled_rank_is_named_and_a_reset_recovers)
{
    SKIP_IF(ranks == 1, "it needs two ranks");
    char words[100];
    arguments.exercise.absent = (uint32_t)ranks - 1;
    arguments.exercise.absent_round = 4;
    LAUNCH("lsa_world", SHAPE(1, THREADS), arguments);
    /* Before the stalled rank's kernel has ended, it can be named for being merely slow. */
    const bool stalled = world_team.rank == ranks - 1;
    if (stalled)
        finish(NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    snprintf(words, sizeof words, "rank %d has not arrived", ranks - 1);
    if (rank == 0)
        await_merged(words);
    begin_part("the proxy's report");
    if (!skip_part_if(lsa_team.size == ranks, ONE_NODE) && rank == 0)
        await_merged("is in the network, waiting for ");
    begin_part("abort and reset");
    MPI_Barrier(MPI_COMM_WORLD);
    if (lsa_team.rank == 0)
        gpusync_world_abort(world);
    finish(NULL);
    EXPECT(&arguments.exercise, THREADS, THREADS, stalled ? GPUSYNC_OK : GPUSYNC_ABORTED, 3);
    if (!stalled)
        FAILS(gpusync_world_status(world), GPUSYNC_ABORTED, "world barrier \"all\"");
    OK(gpusync_world_reset(world));
    run_healthy(5);
}
END_TEST

/* Only the first rank's deadline is short. Other nodes may pass that round, since everyone does
 * come, but no later one. */
START_TEST(one_ranks_timeout_reaches_every_node)
{
    SKIP_IF(ranks == 1, "it needs two ranks");
    if (rank == 0)
        gpusync_world_set_timeout(world, 50 * MS);
    if (world_team.rank == ranks - 1)
        sleep_ms(500);
    arguments.exercise.late_every = 0;
    const uint64_t start_ns = now_ns();
    RUN("lsa_world", SHAPE(1, THREADS), arguments);
    const struct outcome *outcome = take_outcomes(&arguments.exercise, THREADS);
    ck_assert(outcome->status == GPUSYNC_TIMEOUT && outcome->passed <= 1 && !outcome->stale);
    expect_prompt_since(start_ns);
    OK(gpusync_world_reset(world));
}
END_TEST

/* Its node's first rank is waiting for the other node by then. */
START_TEST(second_ranks_abort_reaches_its_nodes_first)
{
    SKIP_IF(strncmp(nodes, "00", 2) != 0 || lsa_team.size == ranks,
            "it needs two nodes, with ranks 0 and 1 on one");
    if (nodes[rank] == '0') {
        arguments.exercise.late_every = 0;
        LAUNCH("lsa_world", SHAPE(1, THREADS), arguments);
        if (rank == 1) {
            await_report("their node is complete");
            gpusync_world_abort(world);
        }
        finish(NULL);
        EXPECT(&arguments.exercise, THREADS, THREADS, GPUSYNC_ABORTED, 0);
    }
    OK(gpusync_world_reset(world));
    run_healthy(2);
}
END_TEST

/* The first rank is the one that speaks to its node's relay, and the last is not, on some layouts.
 */
START_TEST(rank_that_cannot_open_fails_every_node)
{
    const int guilty[] = {0, ranks - 1};
    arguments.exercise.late_every = 0;
    for (size_t i = 0; i < COUNT_OF(guilty); i++) {
        const uint64_t start_ns = now_ns();
        arguments.exercise.mode = world_team.rank == guilty[i] ? LSA_BAD_GROUP : LSA_SYNC;
        RUN("lsa_world", SHAPE(1, THREADS), arguments);
        EXPECT(&arguments.exercise, THREADS, THREADS, GPUSYNC_MISUSE, 0);
        expect_prompt_since(start_ns);
        OK(gpusync_world_reset(world));
    }
    arguments.exercise.mode = LSA_SYNC;
}
END_TEST

START_TEST(ranks_must_reset_the_same_barrier)
{
    SKIP_IF(ranks == 1, "it needs two ranks");
    gpusync_world *second = NULL;
    OK(gpusync_world_create(job, NULL, &second));
    FAILS(gpusync_world_reset(rank == 0 ? second : world), GPUSYNC_MISMATCH,
          "mean different barriers while resetting");
    gpusync_world_destroy(second);
    run_healthy(2);
}
END_TEST

static double cpu_seconds(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

START_TEST(idle_proxy_sleeps)
{
    const double before = cpu_seconds();
    sleep_ms(400);
    ck_assert_double_lt(cpu_seconds() - before, 0.15);
    begin_part("the proxy's report");
    if (!skip_part_if(lsa_team.size == ranks, ONE_NODE) && lsa_team.rank == 0)
        CONTAINS(report(PLAIN_TEXT), "is waiting for the GPU, idle for ");
    begin_part("waking");
    run_healthy(2);
}
END_TEST

START_TEST(one_ranks_mistake_fails_every_rank)
{
    const bool guilty = rank == ranks - 1;
    const gpusync_status status = guilty ? GPUSYNC_MISUSE : GPUSYNC_PEER_FAILED;
    gpusync_mpi_options options = options_for(0);
    gpusync_mpi *other = NULL;
    gpusync_world *second = NULL;
    options.flags |= guilty ? UNKNOWN_FLAG : NO_FLAGS;
    FAILS(gpusync_mpi_create(MPI_COMM_WORLD, &options, &other), status,
          guilty ? "unknown flags" : "failed while checking its arguments: misuse");
    FAILS(gpusync_mpi_create(MPI_COMM_NULL, NULL, &other), GPUSYNC_MISUSE, "is null");
    FAILS(gpusync_world_create(job, OPTIONS(.count = guilty ? 2 : 1), &second), status,
          guilty ? "array of 2" : "misuse");
    ck_assert(!other && !second);
    run_healthy(2);
}
END_TEST

START_TEST(more_ranks_than_gpus_are_refused)
{
    gpusync_mpi *other = NULL;
    int32_t devices = 0;
    OK(gpusync_device_count(GPUSYNC_BACKEND_AUTO, &devices));
    SKIP_IF(on_cpu() || ranks <= devices, "it needs GPUs, and fewer of them than ranks");
    FAILS(gpusync_mpi_create(MPI_COMM_WORLD, NULL, &other), GPUSYNC_NOT_FOUND,
          "2 ranks but 1 GPUs");
    ck_assert_ptr_null(other);
    run_healthy(2);
}
END_TEST

START_TEST(finishing_tells_of_a_failure_and_never_hangs)
{
    const gpusync_mpi_options options = options_for(nodes[rank]);
    gpusync_mpi *other = NULL;
    OK(gpusync_mpi_create(MPI_COMM_WORLD, &options, &other));
    /* A second call only repeats the result, whatever it is told. */
    enum {
        SUCCEEDED,
        FAILED
    };
    FAILS(
        gpusync_mpi_finish(other, rank == ranks - 1 ? FAILED : SUCCEEDED, GPUSYNC_TIMEOUT_DEFAULT),
        GPUSYNC_PEER_FAILED, "has failed");
    FAILS(gpusync_mpi_finish(other, SUCCEEDED, GPUSYNC_TIMEOUT_DEFAULT), GPUSYNC_PEER_FAILED,
          "has failed");
    OK(gpusync_mpi_destroy(other));

    begin_part("the first rank stays away");
    if (skip_part_if(ranks == 1, "it needs two ranks"))
        return;
    OK(gpusync_mpi_create(MPI_COMM_WORLD, &options, &other));
    for (int again = 0; again < 2 && rank != 0; again++)
        FAILS(gpusync_mpi_finish(other, SUCCEEDED, 100 * MS), GPUSYNC_TIMEOUT,
              "not every rank has come");
    OK(gpusync_mpi_destroy(other));
}
END_TEST

/* For mpi.sh. The others would wait for ever. */
START_TEST(planted_failure)
{
    ck_assert_msg(rank != 1, "the planted assertion");
    gpusync_world_set_timeout(world, GPUSYNC_TIMEOUT_IDLE);
    run_healthy(1);
}
END_TEST

/* Without forks, which MPI does not survive. A failed assertion ends only that rank's test, so the
 * ranks compare results after each, and one that has failed does not wait long for the others. */
static void run_test(const TTest *test)
{
    const gpusync_mpi_options options = options_for(nodes[rank]);
    Suite *suite = suite_create(test->name);
    TCase *tests = add_bare_case(suite, "mpi");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, test);
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_NOFORK);
    gpusync_status status = gpusync_mpi_create(MPI_COMM_WORLD, &options, &job);
    if (!status) {
        run_tests(runner, &tally);
        const bool failed = tally.failed || srunner_ntests_run(runner) != 1;
        status = gpusync_mpi_finish(job, failed, failed ? 1000 * MS : 3 * PATIENT_NS);
    }
    if (status || gpusync_mpi_destroy(job)) {
        fprintf(stderr, "rank %d, %s: %s\n", rank, test->name, gpusync_error_message());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    srunner_free(runner);
}

int main(int argc, char **argv)
{
    int level = 0;
    nodes = argc > 1 ? argv[1] : "0";
    setenv("GPUSYNC_BACKEND", "cpu", 0);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (strlen(nodes) != (size_t)ranks)
        MPI_Abort(MPI_COMM_WORLD, 2);

    const TTest *const tests[] = {teams_follow_the_nodes,
                                  nobody_leaves_before_the_late_rank,
                                  healthy_barrier_can_be_reset,
                                  rank_that_cannot_open_fails_every_node,
                                  ranks_must_reset_the_same_barrier,
                                  idle_proxy_sleeps,
                                  second_ranks_abort_reaches_its_nodes_first,
                                  one_ranks_mistake_fails_every_rank,
                                  more_ranks_than_gpus_are_refused,
                                  finishing_tells_of_a_failure_and_never_hangs,
                                  stalled_rank_is_named_and_a_reset_recovers,
                                  one_ranks_timeout_reaches_every_node};
    prints_skips = rank == 0;
    if (argc > 2 && strcmp(argv[2], "planted") == 0)
        run_test(planted_failure);
    for (size_t i = 0; i < COUNT_OF(tests); i++)
        run_test(tests[i]);
    if (rank == 0)
        print_tally(&tally);
    MPI_Finalize();
    return 0;
}
