/* Collective calls under MPI that a rank does not make, and the communicators that they leave.
 * mpi.sh starts two ranks. */
#include <pthread.h>

#include <gpusync/mpi.h>

#include "harness.h"
#include "warnings.h"

const char image_name[] = "lsa";
static int rank;
static int ranks;
static int32_t node;
static struct warnings warnings;

/* Through MPI's profiling interface. */
static int communicators;

int MPI_Comm_split(MPI_Comm comm, int colour, int key, MPI_Comm *made)
{
    communicators++;
    return PMPI_Comm_split(comm, colour, key, made);
}

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *made)
{
    communicators++;
    return PMPI_Comm_split_type(comm, type, key, info, made);
}

int MPI_Comm_idup(MPI_Comm comm, MPI_Comm *made, MPI_Request *request)
{
    communicators++;
    return PMPI_Comm_idup(comm, made, request);
}

int MPI_Comm_free(MPI_Comm *comm)
{
    communicators--;
    return PMPI_Comm_free(comm);
}

static gpusync_status create_job(gpusync_context_options own, gpusync_mpi **job)
{
    own.size = sizeof own;
    own.on_warning = take_warning;
    own.user = &warnings;
    const gpusync_mpi_options options =
        GPUSYNC_MPI_OPTIONS_INIT(.context = &own, .timeout_ns = PATIENT_NS, .node = node);
    const gpusync_status status = gpusync_mpi_create(MPI_COMM_WORLD, &options, job);
    context = status ? NULL : gpusync_mpi_context(*job);
    return status;
}

static void run_rounds(gpusync_world *world, uint32_t rounds, gpusync_status status)
{
    struct world_arguments arguments = {.exercise = make_exercise(1, rounds)};
    arguments.exercise.late_every = 0;
    OK(gpusync_world_get_view(world, &arguments.view));
    RUN("lsa_world", SHAPE(1, 1), arguments);
    ck_assert_int_eq(gpusync_world_status(world), status);
}

START_TEST(communicators_are_given_back)
{
    gpusync_mpi *job = NULL;
    gpusync_world *kept = NULL;
    OK(create_job((gpusync_context_options){0}, &job));
    load_image(&program);
    OK(gpusync_world_create(job, NULL, &kept));
    const int least = communicators;
    for (int i = 0; i < 8; i++) {
        gpusync_world *world = NULL;
        OK(gpusync_world_create(job, NULL, &world));
        run_rounds(world, 1, GPUSYNC_OK);
        /* A round that only one node begins stays in flight. */
        if (i % 4 == 1 && rank == 0) {
            gpusync_world_set_timeout(world, 50 * MS);
            run_rounds(world, 1, GPUSYNC_TIMEOUT);
        }
        if (i % 2)
            OK(gpusync_world_reset(world));
        run_rounds(world, 1, GPUSYNC_OK);
        gpusync_world_destroy(world);
        ck_assert_int_eq(communicators, least + 1);
    }
    run_rounds(kept, 2, GPUSYNC_OK);
    OK(gpusync_mpi_finish(job, 0, GPUSYNC_TIMEOUT_DEFAULT));
    gpusync_world_destroy(kept);
    gpusync_program_destroy(program);
    OK(gpusync_mpi_destroy(job));
    ck_assert_int_eq(communicators, 0);
}
END_TEST

static void *abort_once_it_shows(void *words)
{
    char text[500] = "";
    for (int tries = 0; tries < MOST_LOOKS && !strstr(text, words); tries++, sleep_ms(5))
        gpusync_report_format(context, 0, text, sizeof text);
    gpusync_context_abort(context);
    return NULL;
}

enum ending {
    BY_DEADLINE,
    BY_WATCHDOG,
    BY_ABORT
};

/* Rank 1 stays away from a call of the job's, or of its node's domain. */
static void expect_ending(enum ending ending, bool in_node)
{
    const gpusync_status status = ending == BY_DEADLINE ? GPUSYNC_TIMEOUT : GPUSYNC_ABORTED;
    const char *call = in_node ? "allocating a window: " : "creating a world barrier: ";
    gpusync_mpi *job = NULL;
    gpusync_world *world = NULL;
    gpusync_window *window = NULL;
    pthread_t thread;
    node = in_node ? 0 : rank;
    warnings.count = 0;
    setenv("GPUSYNC_RANK_TIMEOUT", ending == BY_DEADLINE ? "1s" : "", 1);
    OK(create_job(
        (gpusync_context_options){.abort_after_ns = ending == BY_WATCHDOG ? 1000 * MS : 0}, &job));
    if (rank != 1) {
        const uint64_t start_ns = now_ns();
        if (ending == BY_ABORT)
            pthread_create(&thread, NULL, abort_once_it_shows, (void *)call);
        FAILS(in_node ? gpusync_window_create(gpusync_mpi_domain(job), 8, &window)
                      : gpusync_world_create(job, NULL, &world),
              status, "not every rank has come");
        expect_prompt_since(start_ns);
        if (ending == BY_ABORT)
            pthread_join(thread, NULL);
        CONTAINS(report(PLAIN_TEXT), call);
        CONTAINS(report(PLAIN_TEXT), "; rank 1 has not arrived\n");
        ck_assert_int_eq(warnings.count > 0, ending == BY_WATCHDOG);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    FAILS(gpusync_mpi_finish(job, rank != 1, PATIENT_NS), GPUSYNC_PEER_FAILED, "rank 0 has failed");
    OK(gpusync_mpi_destroy(job));
}

START_TEST(call_that_a_rank_does_not_make_shows_and_ends)
{
    for (enum ending ending = BY_DEADLINE; ending <= BY_ABORT; ending++) {
        for (int in_node = 0; in_node <= 1; in_node++) {
            begin_part("ending %d, %s", ending, in_node ? "in the node" : "in the job");
            expect_ending(ending, in_node);
        }
    }
}
END_TEST

START_TEST(creation_obeys_the_environment_and_can_be_tried_again)
{
    gpusync_mpi *job = NULL;
    int go = 0;
    setenv("GPUSYNC_RANK_TIMEOUT", rank == 0 ? "300ms" : "20s", 1);
    if (rank == 1)
        MPI_Recv(&go, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    FAILS(create_job((gpusync_context_options){0}, &job), GPUSYNC_TIMEOUT,
          rank == 0 ? "starting the job: not every rank has come" : "rank 0 had given up");
    if (rank == 0)
        MPI_Send(&go, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    unsetenv("GPUSYNC_RANK_TIMEOUT");
    OK(create_job((gpusync_context_options){0}, &job));
    OK(gpusync_mpi_finish(job, 0, GPUSYNC_TIMEOUT_DEFAULT));
    OK(gpusync_mpi_destroy(job));
}
END_TEST

int main(void)
{
    int level = 0;
    struct tally tally = {0};
    setenv("GPUSYNC_BACKEND", "cpu", 1);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    node = rank;
    const TTest *const tests[] = {communicators_are_given_back,
                                  call_that_a_rank_does_not_make_shows_and_ends,
                                  creation_obeys_the_environment_and_can_be_tried_again};
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        Suite *suite = suite_create(tests[i]->name);
        tcase_add_test(add_bare_case(suite, "mpi"), tests[i]);
        SRunner *runner = srunner_create(suite);
        srunner_set_fork_status(runner, CK_NOFORK);
        run_tests(runner, &tally);
        srunner_free(runner);
        if (tally.failed || ranks != 2)
            MPI_Abort(MPI_COMM_WORLD, 1);
    }
    if (rank == 0)
        print_tally(&tally);
    MPI_Finalize();
    return 0;
}
