/* A communicator whose collectives have a deadline. */
#ifndef GPUSYNC_LIB_MPI_CHANNEL_H
#define GPUSYNC_LIB_MPI_CHANNEL_H

#include <stdbool.h>

#include <gpusync/mpi.h>

#include "context/host_wait.h"

/* MPI cannot cancel a collective. So a channel owns the buffers, and one that is closed with a
 * collective in flight leaves them and its communicator to MPI. All zeros is a closed channel. */
struct channel {
    bool open;
    atomic_bool in_flight;
    MPI_Comm comm;
    MPI_Request request;
    void *buffer;
    uint64_t votes;       /* that it has started */
    gpusync_status error; /* of the last test of the request */
};

/* What ends a wait for the other ranks. */
struct limits {
    uint64_t timeout_ns;
    gpusync_context *context; /* by its abort; or NULL */
};

/* Laid out as MPI_2INT. */
struct vote {
    int value;
    int rank;
};

gpusync_status gpusync_mpi_check(int result, const char *call);
#define MPI(function, ...) gpusync_mpi_check(function(__VA_ARGS__), #function)

/* Collective, with no deadline. The ranks of one @p colour get a channel, ordered by @p key. */
gpusync_status gpusync_channel_open(struct channel *channel, MPI_Comm parent, int colour, int key);
/* Collective. Opens another channel among the ranks of @p parent. */
gpusync_status gpusync_channel_copy(struct channel *channel, struct channel *parent,
                                    struct limits limits);
/* Unless the ranks are known to be @p in_step, the communicator is left to MPI_Finalize: a late
 * message for a freed one can land on whichever is made next. */
void gpusync_channel_close(struct channel *channel, bool in_step);

/* Starts a barrier that also finds the ranks' highest @p value, and the lowest @p rank with it. */
gpusync_status gpusync_channel_start_vote(struct channel *channel, int value, int rank);
/* Waits for the collective in flight. Gives what gpusync_priv_host_wait() does, or else
 * GPUSYNC_SYSTEM_ERROR if MPI fails. */
gpusync_status gpusync_channel_await(struct channel *channel, struct host_wait *wait);
/* The same in no report, and with a message. */
gpusync_status gpusync_channel_finish(struct channel *channel, struct limits limits);

/* The result of a vote that is complete, until the channel's next collective. */
static inline struct vote vote_of(const struct channel *channel)
{
    return *(const struct vote *)channel->buffer;
}

/* A whole vote. */
gpusync_status gpusync_channel_vote(struct channel *channel, int value, int rank,
                                    struct limits limits);
gpusync_status gpusync_channel_gather(struct channel *channel, const void *send, void *receive,
                                      size_t size, struct limits limits);

/* Gives it a zeroed buffer for the next collective. */
gpusync_status gpusync_channel_renew_buffer(struct channel *channel, size_t size);
/* Replaces each of the buffer's @p count words with the highest of any rank's. */
gpusync_status gpusync_channel_find_highest(struct channel *channel, size_t count,
                                            struct limits limits);

#endif
