/* A rank's insides, and where it sits in its job. */
#ifndef GPUSYNC_LIB_MPI_JOB_H
#define GPUSYNC_LIB_MPI_JOB_H

#include "mpi/lines.h"
#include "ranks/collective.h"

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
    /* Only for gpusync_mpi_finish(), since a rank that is out of step may be on the others. */
    struct channel finishing;
    struct line *lines;
    int rank; /* in the communicator */
    struct party party;
    struct placement placement;
    uint64_t timeout_ns;
    uint64_t abort_after_ns; /* or 0 */
    gpusync_context *context;
    gpusync_domain *domain;
    int worlds; /* made so far */
    bool finished;
    bool lines_are_quiet; /* on every rank, when it finished */
    gpusync_status result;
    char message[MESSAGE_SIZE];
};

struct limits gpusync_mpi_limits(const gpusync_mpi *mpi);

/* Collective. Succeeds only if @p own is GPUSYNC_OK on every rank. */
gpusync_status gpusync_mpi_agree(gpusync_mpi *mpi, gpusync_status own, enum step step);

/* Collective. Succeeds only if every rank has the same number for its @p barrier. */
gpusync_status gpusync_mpi_match(gpusync_mpi *mpi, int barrier, enum step step);

/* Collective. Picks the rank's device in @p context, and fills in its placement and party. */
gpusync_status gpusync_mpi_find_placement(gpusync_mpi *mpi, const gpusync_mpi_options *options,
                                          gpusync_context_options *context);

#endif
