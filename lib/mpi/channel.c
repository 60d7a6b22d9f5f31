/* MPI's non-blocking collectives, each awaited in the host's wait loop. */
#include "mpi/channel.h"

#include <stdlib.h>
#include <string.h>

#include "ranks/collective.h"

gpusync_status gpusync_mpi_check(int result, const char *call)
{
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    if (result == MPI_SUCCESS)
        return GPUSYNC_OK;
    MPI_Error_string(result, text, &length);
    return FAIL(GPUSYNC_SYSTEM_ERROR, "%s: %s", call, text);
}

gpusync_status gpusync_channel_open(struct channel *channel, MPI_Comm parent, int colour, int key)
{
    TRY(MPI(MPI_Comm_split, parent, colour, key, &channel->comm));
    channel->open = true;
    return MPI(MPI_Comm_set_errhandler, channel->comm, MPI_ERRORS_RETURN);
}

void gpusync_channel_close(struct channel *channel, bool in_step)
{
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (!channel->in_flight)
        free(channel->buffer);
    if (channel->open && !channel->in_flight && in_step && !finalized)
        MPI_Comm_free(&channel->comm);
    *channel = (struct channel){0};
}

gpusync_status gpusync_channel_renew_buffer(struct channel *channel, size_t size)
{
    if (channel->in_flight)
        return FAIL(GPUSYNC_TIMEOUT,
                    "the ranks are out of step since an earlier call timed out or was aborted");
    free(channel->buffer);
    channel->buffer = calloc(1, size);
    return channel->buffer ? GPUSYNC_OK : OUT_OF_MEMORY();
}

gpusync_status gpusync_channel_start_vote(struct channel *channel, int value, int rank)
{
    TRY(gpusync_channel_renew_buffer(channel, sizeof(struct vote)));
    *(struct vote *)channel->buffer = (struct vote){value, rank};
    TRY(MPI(MPI_Iallreduce, MPI_IN_PLACE, channel->buffer, 1, MPI_2INT, MPI_MAXLOC, channel->comm,
            &channel->request));
    channel->in_flight = true;
    channel->votes++;
    return GPUSYNC_OK;
}

/* Testing is also what makes the collective progress. */
static bool is_over(void *argument)
{
    struct channel *channel = argument;
    int done = 0;
    channel->error = MPI(MPI_Test, &channel->request, &done, MPI_STATUS_IGNORE);
    channel->in_flight = channel->error || !done;
    return channel->error || done;
}

gpusync_status gpusync_channel_await(struct channel *channel, struct host_wait *wait)
{
    TRY(gpusync_priv_host_wait(wait, is_over, channel));
    return channel->error;
}

gpusync_status gpusync_channel_finish(struct channel *channel, struct limits limits)
{
    const uint64_t start_ns = now_ns();
    const gpusync_status status =
        gpusync_priv_collective_await(limits.context, limits.timeout_ns, is_over, channel);
    return status ? FAIL(status, "not every rank has come after %.3f s%s",
                         (double)(now_ns() - start_ns) / 1e9,
                         status == GPUSYNC_ABORTED ? ", and the call was aborted" : "")
                  : channel->error;
}

gpusync_status gpusync_channel_copy(struct channel *channel, struct channel *parent,
                                    struct limits limits)
{
    TRY(gpusync_channel_renew_buffer(parent, sizeof(MPI_Comm)));
    TRY(MPI(MPI_Comm_idup, parent->comm, parent->buffer, &parent->request));
    parent->in_flight = true;
    TRY(gpusync_channel_finish(parent, limits));
    *channel = (struct channel){.open = true, .comm = *(MPI_Comm *)parent->buffer};
    return GPUSYNC_OK;
}

gpusync_status gpusync_channel_vote(struct channel *channel, int value, int rank,
                                    struct limits limits)
{
    TRY(gpusync_channel_start_vote(channel, value, rank));
    return gpusync_channel_finish(channel, limits);
}

gpusync_status gpusync_channel_gather(struct channel *channel, const void *send, void *receive,
                                      size_t size, struct limits limits)
{
    int rank = 0;
    int ranks = 0;
    TRY(MPI(MPI_Comm_rank, channel->comm, &rank));
    TRY(MPI(MPI_Comm_size, channel->comm, &ranks));
    TRY(gpusync_channel_renew_buffer(channel, (size_t)ranks * size));
    memcpy((char *)channel->buffer + (size_t)rank * size, send, size);
    TRY(MPI(MPI_Iallgather, MPI_IN_PLACE, 0, MPI_BYTE, channel->buffer, (int)size, MPI_BYTE,
            channel->comm, &channel->request));
    channel->in_flight = true;
    TRY(gpusync_channel_finish(channel, limits));
    memcpy(receive, channel->buffer, (size_t)ranks * size);
    return GPUSYNC_OK;
}

gpusync_status gpusync_channel_find_highest(struct channel *channel, size_t count,
                                            struct limits limits)
{
    TRY(MPI(MPI_Iallreduce, MPI_IN_PLACE, channel->buffer, (int)count, MPI_UINT64_T, MPI_MAX,
            channel->comm, &channel->request));
    channel->in_flight = true;
    return gpusync_channel_finish(channel, limits);
}
