/* Setting a rank up, and taking it down. */
#include "mpi/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <gpusync/private/trace.h>

#include "base/options.h"
#include "context/settings.h"
#include "context/tracing.h"

/* Until there is a context, there is no watchdog either, and the deadline stands in for it. */
struct limits gpusync_mpi_limits(const gpusync_mpi *mpi)
{
    const bool stands_in = !mpi->context && mpi->abort_after_ns;
    return (struct limits){stands_in && mpi->abort_after_ns < mpi->timeout_ns ? mpi->abort_after_ns
                                                                              : mpi->timeout_ns,
                           mpi->context};
}

/* A vote of all ranks, which shows in reports. */
static gpusync_status vote(gpusync_mpi *mpi, struct channel *channel, int value, enum step step,
                           struct limits limits)
{
    struct host_record call;
    gpusync_priv_collective_begin(&call, mpi->context, &mpi->party, step);
    const gpusync_status status =
        gpusync_priv_collective_end(&call, gpusync_channel_vote(channel, value, mpi->rank, limits));
    return status ? FAIL(status, "%s: %s", step_name(step), gpusync_error_message()) : GPUSYNC_OK;
}

gpusync_status gpusync_mpi_agree(gpusync_mpi *mpi, gpusync_status own, enum step step)
{
    /* The heaviest vote wins. Statuses weigh double, which leaves the least weight free for a rank
     * that only saw a peer fail, so that the rank named is one that failed by itself. */
    const int weight = own == GPUSYNC_PEER_FAILED ? 1 : 2 * (int)own;
    struct limits limits = gpusync_mpi_limits(mpi);
    if (own) {
        /* Having given up on a rank, it does not wait for that one all over again. */
        if (own == GPUSYNC_TIMEOUT || own == GPUSYNC_ABORTED)
            limits.timeout_ns = ABORT_GRACE_NS;
        char message[MESSAGE_SIZE];
        snprintf(message, sizeof message, "%s", gpusync_error_message());
        vote(mpi, &mpi->all, weight, step, limits);
        return FAIL(own, "%s", message);
    }
    TRY(vote(mpi, &mpi->all, weight, step, limits));
    const struct vote worst = vote_of(&mpi->all);
    if (worst.value)
        return FAIL(GPUSYNC_PEER_FAILED, "MPI rank %d failed while %s: %s", worst.rank,
                    step_name(step),
                    gpusync_status_name(worst.value == 1 ? GPUSYNC_PEER_FAILED
                                                         : (gpusync_status)(worst.value / 2)));
    return GPUSYNC_OK;
}

gpusync_status gpusync_mpi_match(gpusync_mpi *mpi, int barrier, enum step step)
{
    TRY(vote(mpi, &mpi->all, barrier, step, gpusync_mpi_limits(mpi)));
    const struct vote most = vote_of(&mpi->all);
    TRY(vote(mpi, &mpi->all, -barrier, step, gpusync_mpi_limits(mpi)));
    const struct vote least = vote_of(&mpi->all);
    if (most.value != -least.value)
        return FAIL(GPUSYNC_MISMATCH, "MPI ranks %d and %d mean different barriers while %s",
                    least.rank, most.rank, step_name(step));
    return GPUSYNC_OK;
}

static int gather_in_node(void *user, const void *send, void *receive, size_t size)
{
    gpusync_mpi *mpi = user;
    const gpusync_status status =
        gpusync_channel_gather(&mpi->node, send, receive, size, gpusync_mpi_limits(mpi));
    return status ? EXPLAINED(status) : 0;
}

static gpusync_status check_mpi(MPI_Comm comm)
{
    int started = 0;
    int ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (!started || ended)
        return FAIL(GPUSYNC_MISUSE, "MPI is not running: call MPI_Init_thread first");
    int is_inter = comm == MPI_COMM_NULL;
    if (!is_inter)
        TRY(MPI(MPI_Comm_test_inter, comm, &is_inter));
    return is_inter ? FAIL(GPUSYNC_MISUSE, "the communicator is null, or an intercommunicator")
                    : GPUSYNC_OK;
}

static gpusync_status check_arguments(const gpusync_mpi_options *theirs,
                                      gpusync_mpi_options *options,
                                      gpusync_context_options *context)
{
    int level = 0;
    MPI_Query_thread(&level);
    if (level < MPI_THREAD_MULTIPLE)
        return FAIL(GPUSYNC_UNSUPPORTED,
                    "MPI granted thread level %d, but the proxy needs MPI_THREAD_MULTIPLE (%d)",
                    level, MPI_THREAD_MULTIPLE);
    /* The two libraries share private structs. */
    if (strcmp(gpusync_version(), GPUSYNC_VERSION) != 0)
        return FAIL(GPUSYNC_MISMATCH, "libgpusync-mpi is %s, but libgpusync is %s", GPUSYNC_VERSION,
                    gpusync_version());
    TRY(gpusync_priv_read_options(RANK_OPTIONS, options, theirs));
    if (options->flags & ~GPUSYNC_MPI_SHARE_DEVICES)
        return FAIL(GPUSYNC_MISUSE, "unknown flags %#x", options->flags);
    return gpusync_priv_read_options(CONTEXT_OPTIONS, context, options->context);
}

static gpusync_status join(gpusync_mpi *mpi, gpusync_context_options context)
{
    const struct placement *placement = &mpi->placement;
    char label[GPUSYNC_PRIV_NAME_SIZE];
    snprintf(label, sizeof label,
             placement->world.rank == mpi->rank ? "rank %d" : "rank %d, MPI rank %d",
             placement->world.rank, mpi->rank);
    context.label = context.label ? context.label : label;
    TRY(gpusync_channel_open(&mpi->node, mpi->all.comm, placement->node, mpi->rank));
    TRY(gpusync_channel_open(&mpi->leaders, mpi->all.comm, placement->lsa.rank == 0, mpi->rank));
    const gpusync_status opened = gpusync_context_create(&context, &mpi->context);
    if (!opened && placement->world.size > 1)
        gpusync_priv_trace_join(mpi->context, mpi->party.identity, placement->world.rank, 0);
    TRY(gpusync_mpi_agree(mpi, opened, STEP_OPEN_DEVICE));
    const gpusync_domain_options domain =
        GPUSYNC_DOMAIN_OPTIONS_INIT(.rank = placement->lsa.rank, .ranks = placement->lsa.size,
                                    .allgather = gather_in_node, .user = mpi,
                                    .world_rank = placement->world.rank,
                                    .world_size = placement->world.size);
    return gpusync_mpi_agree(mpi, gpusync_domain_create(mpi->context, &domain, &mpi->domain),
                             STEP_JOIN_NODE);
}

/* Making a communicator has no deadline, so the ranks first meet on the caller's. A late rank can
 * complete that meeting with those who have given it up, so they say so in a second one. Every rank
 * begins both, which keeps the communicator in step for the caller. */
static gpusync_status meet(const gpusync_mpi *mpi, MPI_Comm comm)
{
    struct channel first = {.comm = comm};
    struct channel second = {.comm = comm};
    gpusync_status status = gpusync_channel_vote(&first, 0, 0, gpusync_mpi_limits(mpi));
    const gpusync_status begun = gpusync_channel_start_vote(&second, status != 0, mpi->rank);
    if (!status)
        status = begun ? begun : gpusync_channel_finish(&second, gpusync_mpi_limits(mpi));
    if (!status && vote_of(&second).value)
        status = FAIL(GPUSYNC_TIMEOUT, "MPI rank %d had given up waiting", vote_of(&second).rank);
    gpusync_channel_close(&first, !status);
    gpusync_channel_close(&second, !status);
    return status ? FAIL(status, "starting the job: %s", gpusync_error_message()) : GPUSYNC_OK;
}

static gpusync_status start(gpusync_mpi *mpi, MPI_Comm comm, const gpusync_mpi_options *theirs,
                            gpusync_status status)
{
    gpusync_mpi_options options = {0};
    gpusync_context_options context = {0};
    uint64_t from_environment = 0;
    if (!status)
        status = check_arguments(theirs, &options, &context);
    if (!status)
        status = gpusync_priv_read_rank_limits(&from_environment, &mpi->abort_after_ns);
    mpi->timeout_ns = from_environment ? from_environment : TIMEOUT_NEVER;
    TRY(MPI(MPI_Comm_rank, comm, &mpi->rank));
    TRY(meet(mpi, comm));
    if (!from_environment)
        mpi->timeout_ns = options.timeout_ns ? options.timeout_ns : GPUSYNC_PRIV_RANK_TIMEOUT_NS;
    TRY(gpusync_channel_open(&mpi->all, comm, 0, mpi->rank));
    TRY(gpusync_channel_open(&mpi->finishing, mpi->all.comm, 0, mpi->rank));
    TRY(gpusync_mpi_agree(mpi, status, STEP_ARGUMENTS));
    TRY(gpusync_mpi_find_placement(mpi, &options, &context));
    return join(mpi, context);
}

static gpusync_status stop(gpusync_mpi *mpi)
{
    gpusync_domain_destroy(mpi->domain);
    mpi->domain = NULL;
    TRY(gpusync_context_destroy(mpi->context));
    const bool in_step = mpi->finished && (!mpi->result || mpi->result == GPUSYNC_PEER_FAILED);
    gpusync_lines_close(&mpi->lines, mpi->lines_are_quiet);
    gpusync_channel_close(&mpi->leaders, in_step);
    gpusync_channel_close(&mpi->node, in_step);
    gpusync_channel_close(&mpi->finishing, in_step);
    gpusync_channel_close(&mpi->all, in_step);
    return GPUSYNC_OK;
}

gpusync_status gpusync_mpi_create(MPI_Comm comm, const gpusync_mpi_options *options,
                                  gpusync_mpi **mpi)
{
    TRY(check_mpi(comm));
    /* A rank that has no handle must still tell the others so. */
    gpusync_mpi stand_in = {0};
    gpusync_mpi *created = mpi ? calloc(1, sizeof *created) : NULL;
    gpusync_status status = GPUSYNC_OK;
    if (!created)
        status =
            mpi ? OUT_OF_MEMORY() : FAIL(GPUSYNC_MISUSE, "the pointer to receive the rank is NULL");
    status = start(created ? created : &stand_in, comm, options, status);
    if (status || !created) {
        stop(created ? created : &stand_in);
        free(created);
    } else {
        *mpi = created;
    }
    return status;
}

gpusync_context *gpusync_mpi_context(const gpusync_mpi *mpi)
{
    return mpi ? mpi->context : NULL;
}

gpusync_domain *gpusync_mpi_domain(const gpusync_mpi *mpi)
{
    return mpi ? mpi->domain : NULL;
}

gpusync_status gpusync_mpi_get_teams(const gpusync_mpi *mpi, gpusync_team *world, gpusync_team *lsa,
                                     gpusync_team *cross_node)
{
    REQUIRE(mpi);
    if (cross_node)
        *cross_node = mpi->placement.cross_node;
    return gpusync_domain_get_teams(mpi->domain, world, lsa);
}

static gpusync_status finish(gpusync_mpi *mpi, int failed, uint64_t timeout_ns)
{
    enum {
        QUIET,
        IN_A_ROUND,
        FAILED
    };
    const int own = failed ? FAILED : gpusync_lines_are_quiet(mpi->lines) ? QUIET : IN_A_ROUND;
    struct limits limits = gpusync_mpi_limits(mpi);
    if (timeout_ns != GPUSYNC_TIMEOUT_DEFAULT)
        limits.timeout_ns = timeout_ns;
    TRY(vote(mpi, &mpi->finishing, own, STEP_FINISH, limits));
    const struct vote worst = vote_of(&mpi->finishing);
    mpi->lines_are_quiet = worst.value == QUIET;
    return worst.value == FAILED ? FAIL(GPUSYNC_PEER_FAILED, "%s: MPI rank %d has failed",
                                        step_name(STEP_FINISH), worst.rank)
                                 : GPUSYNC_OK;
}

gpusync_status gpusync_mpi_finish(gpusync_mpi *mpi, int failed, uint64_t timeout_ns)
{
    REQUIRE(mpi);
    TRY(gpusync_priv_check_owner(mpi->context));
    if (!mpi->finished) {
        TRY(check_mpi(mpi->finishing.comm));
        mpi->finished = true;
        mpi->result = finish(mpi, failed, timeout_ns);
        snprintf(mpi->message, sizeof mpi->message, "%s", gpusync_error_message());
    }
    return mpi->result ? FAIL(mpi->result, "%s", mpi->message) : GPUSYNC_OK;
}

gpusync_status gpusync_mpi_destroy(gpusync_mpi *mpi)
{
    if (!mpi || gpusync_priv_check_owner(mpi->context))
        return GPUSYNC_OK;
    TRY(stop(mpi));
    free(mpi);
    return GPUSYNC_OK;
}
