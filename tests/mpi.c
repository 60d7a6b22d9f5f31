/* Ranks under MPI. The first argument gives each rank's node, as a digit. mpi.sh starts it. */
#include <sys/resource.h>

#include <gpusync/mpi.h>

#include "harness.h"

#define THREADS 40

const char image_name[] = "lsa";
static const char *nodes;
static int rank;
static int ranks;
static gpusync_mpi *job;
static gpusync_world *world;
static gpusync_team teams[3];

static gpusync_mpi_options options_for(int32_t node)
{
    return (gpusync_mpi_options){.size = sizeof(gpusync_mpi_options),
                                 .timeout_ns = PATIENT_NS,
                                 .node = node,
                                 .flags = GPUSYNC_MPI_SHARE_DEVICES};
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
    const gpusync_domain_options machine = {
        .size = sizeof machine, .rank = rank, .ranks = ranks, .allgather = gather_all};
    gpusync_domain *domain = NULL;
    gpusync_window_view view;
    context = gpusync_mpi_context(job);
    load_image(&program);
    kernel_named("lsa_world");
    OK(gpusync_mpi_get_teams(job, &teams[0], &teams[1], &teams[2]));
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

START_TEST(teams_follow_the_nodes)
{ /* By rank: its world rank, LSA size and rank, and cross-node size, rank and stride. */
    static const char *const layouts[][2] = {{"0", "010101"},
                                             {"00", "020101 121101"},
                                             {"01", "010201 110211"},
                                             {"0000", "040101 141101 242101 343101"},
                                             {"0011", "020202 121202 220212 321212"},
                                             {"0001", "030203 131101 232101 310213"},
                                             {"5727", "010300 120310 310320 221101"}};
    size_t i = 0;
    while (i < COUNT_OF(layouts) - 1 && strcmp(layouts[i][0], nodes) != 0)
        i++;
    char got[80];
    snprintf(got, sizeof got, "%d%d%d%d%d%d", teams[0].rank, teams[1].size, teams[1].rank,
             teams[2].size, teams[2].rank, teams[2].stride);
    ck_assert_msg(strncmp(got, layouts[i][1] + (size_t)7 * (size_t)rank, 6) == 0, "rank %d has %s",
                  rank, got);
    ck_assert_int_eq(teams[0].size, ranks);
}
END_TEST

START_TEST(nobody_leaves_before_the_late_rank)
{
    run_healthy(1000);
    run_healthy(3);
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
    char words[100];
    arguments.exercise.absent = (uint32_t)ranks - 1;
    arguments.exercise.absent_round = 4;
    LAUNCH("lsa_world", SHAPE(1, THREADS), arguments);
    /* Before the stalled rank's kernel has ended, it can be named for being merely slow. */
    const bool stalled = teams[0].rank == ranks - 1;
    if (stalled)
        finish(NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    snprintf(words, sizeof words, "rank %d has not arrived", ranks - 1);
    if (rank == 0)
        await_merged(words);
    if (rank == 0 && teams[1].size < ranks)
        await_merged("is in the network, waiting for ");
    MPI_Barrier(MPI_COMM_WORLD);
    if (teams[1].rank == 0)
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
    if (rank == 0)
        gpusync_world_set_timeout(world, 50 * MS);
    if (teams[0].rank == ranks - 1)
        sleep_ms(500);
    arguments.exercise.late_every = 0;
    RUN("lsa_world", SHAPE(1, THREADS), arguments);
    const struct outcome *outcome = take_outcomes(&arguments.exercise, THREADS);
    ck_assert(outcome->status == GPUSYNC_TIMEOUT && outcome->passed <= 1 && !outcome->stale);
    ck_assert_msg(!strstr(report(0), "20.0 s"), "%s", report(0));
    OK(gpusync_world_reset(world));
}
END_TEST

/* Its node's first rank is waiting for the other node by then. */
START_TEST(second_ranks_abort_reaches_its_nodes_first)
{
    const bool applies = strcmp(nodes, "0011") == 0 || strcmp(nodes, "0001") == 0;
    if (applies && nodes[rank] == '0') {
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
    if (teams[1].rank == 0 && teams[1].size < ranks)
        CONTAINS(report(0), "is waiting for the GPU, idle for ");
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
    options.flags |= guilty ? 64 : 0;
    FAILS(gpusync_mpi_create(MPI_COMM_WORLD, &options, &other), status,
          guilty ? "unknown flags" : "failed while checking its arguments: misuse");
    FAILS(gpusync_mpi_create(MPI_COMM_NULL, NULL, &other), GPUSYNC_MISUSE, "is null");
    FAILS(gpusync_world_create(job, OPTIONS(.count = 1 + guilty), &second), status,
          guilty ? "array of 2" : "misuse");
    int32_t devices = 0;
    OK(gpusync_device_count(GPUSYNC_BACKEND_AUTO, &devices));
    if (!on_cpu() && ranks > devices)
        FAILS(gpusync_mpi_create(MPI_COMM_WORLD, NULL, &other), GPUSYNC_NOT_FOUND,
              "2 ranks but 1 GPUs");
    ck_assert(!other && !second);
    run_healthy(2);
}
END_TEST

START_TEST(finishing_tells_of_a_failure_and_never_hangs)
{
    const gpusync_mpi_options options = options_for(nodes[rank]);
    gpusync_mpi *other = NULL;
    OK(gpusync_mpi_create(MPI_COMM_WORLD, &options, &other));
    for (int again = 0; again < 2; again++)
        FAILS(gpusync_mpi_finish(other, rank == ranks - 1 && !again, 0), GPUSYNC_PEER_FAILED,
              "has failed");
    OK(gpusync_mpi_destroy(other));

    OK(gpusync_mpi_create(MPI_COMM_WORLD, &options, &other));
    for (int again = 0; again < 2 && rank != 0; again++) /* the first rank skips it */
        FAILS(gpusync_mpi_finish(other, 0, 100 * MS), GPUSYNC_TIMEOUT, "not every rank has come");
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
        srunner_run_all(runner, CK_SILENT);
        const int failed = srunner_ntests_failed(runner) > 0 || srunner_ntests_run(runner) != 1;
        if (failed || rank == 0)
            srunner_print(runner, CK_NORMAL);
        fflush(stdout);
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
                                  idle_proxy_sleeps,
                                  second_ranks_abort_reaches_its_nodes_first,
                                  one_ranks_mistake_fails_every_rank,
                                  finishing_tells_of_a_failure_and_never_hangs,
                                  stalled_rank_is_named_and_a_reset_recovers,
                                  one_ranks_timeout_reaches_every_node};
    if (argc > 2)
        run_test(planted_failure);
    for (size_t i = 0; i < COUNT_OF(tests) - (ranks == 1 ? 2 : 0); i++)
        run_test(tests[i]);
    MPI_Finalize();
    return 0;
}
