/* A rank's insides, and where it sits in its job. */
#ifndef GPUSYNC_LIB_MPI_JOB_H
#define GPUSYNC_LIB_MPI_JOB_H

#include "mpi/channel.h"

struct placement {
    gpusync_team world;
    gpusync_team lsa;
    gpusync_team cross_node;
    int node; /* the communicator's rank of the node's first */
};

struct gpusync_mpi {
    struct channel all;
    struct channel node;
    struct channel leaders; /* the nodes' first ranks; of no use on the others */
    /* Its own, since ranks that are out of step may still be on the others. */
    struct channel farewell;
    int rank; /* in the communicator */
    struct placement place;
    uint64_t timeout_ns;
    gpusync_context *context;
    gpusync_domain *domain;
    bool finished;
    gpusync_status result;
    char message[MESSAGE_SIZE];
};

/* job.c: collective. Succeeds only if @p own is GPUSYNC_OK on every rank. */
gpusync_status gpusync_mpi_agree(gpusync_mpi *mpi, gpusync_status own, const char *doing);

/* placement.c: collective. Picks the rank's device in @p context, and fills in its place. */
gpusync_status gpusync_mpi_place(gpusync_mpi *mpi, const gpusync_mpi_options *options,
                                 gpusync_context_options *context);

#endif
