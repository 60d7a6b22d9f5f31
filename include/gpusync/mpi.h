/** @file
 * libgpusync-mpi: ranks from a communicator, and a barrier across nodes.
 *
 * MPI must be initialised with MPI_THREAD_MULTIPLE before these calls, and finalised after them. */
#ifndef GPUSYNC_MPI_H
#define GPUSYNC_MPI_H

#include <mpi.h>

#include <gpusync/domain.h>
#include <gpusync/memory.h>

GPUSYNC_PRIV_BEGIN

/** One rank of a job: its context, and its node's domain. */
typedef struct gpusync_mpi gpusync_mpi;

/** Let ranks share a GPU if there are too few. Sharing processes take turns, so this is slow. */
#define GPUSYNC_MPI_SHARE_DEVICES 1U

/** Zero means the default. */
typedef struct gpusync_mpi_options {
    size_t size;                            /**< sizeof this struct, as its initialiser sets it. */
    const gpusync_context_options *context; /**< Its device is ignored: we pick one. */
    uint64_t timeout_ns; /**< Of later collective calls on the host. Default 10 min. */
    int32_t node;        /**< The ranks of a machine that pass the same colour form a node. */
    uint32_t flags;
} gpusync_mpi_options;

/** Initialises a gpusync_mpi_options, as GPUSYNC_CONTEXT_OPTIONS_INIT() does its struct. */
#define GPUSYNC_MPI_OPTIONS_INIT(...) GPUSYNC_PRIV_OPTIONS_INIT(gpusync_mpi_options, __VA_ARGS__)

/** Makes a rank of each process of @p comm, which it duplicates. The nth rank of a machine gets its
 * nth visible GPU. Collective, with no deadline but the environment's. @p options may be NULL. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_mpi_create(MPI_Comm comm,
                                                               const gpusync_mpi_options *options,
                                                               gpusync_mpi **mpi);

/** The rank's context. It belongs to @p mpi. */
GPUSYNC_API gpusync_context *gpusync_mpi_context(const gpusync_mpi *mpi);

/** The domain of the rank's node. It belongs to @p mpi. */
GPUSYNC_API gpusync_domain *gpusync_mpi_domain(const gpusync_mpi *mpi);

/** The rank's teams; any pointer may be NULL. World ranks count node by node, so they are the
 * communicator's if each node's ranks are consecutive there. @p cross_node has the ranks with the
 * caller's LSA rank, from every node that has one. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_mpi_get_teams(const gpusync_mpi *mpi,
                                                                  gpusync_team *world,
                                                                  gpusync_team *lsa,
                                                                  gpusync_team *cross_node);

/** Meets the other ranks for the last time, and tells them whether this one has @p failed. Gives
 * GPUSYNC_PEER_FAILED on every rank if any has, or GPUSYNC_TIMEOUT if some rank has not come within
 * @p timeout_ns. A second call only repeats the result. Blocks. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_mpi_finish(gpusync_mpi *mpi, int failed,
                                                               uint64_t timeout_ns);

/** Closes the domain and the context, as gpusync_context_destroy() does. It waits for no rank.
 * After GPUSYNC_MISUSE, only destroying is allowed. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_mpi_destroy(gpusync_mpi *mpi);

/** A barrier of every rank of a job. */
typedef struct gpusync_world gpusync_world;

/** Makes one. If there are several nodes, each one's first rank starts a proxy thread.
 * Collective. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_world_create(gpusync_mpi *mpi,
                                                                 const gpusync_options *options,
                                                                 gpusync_world **world);

/** The barrier's view. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_world_get_view(const gpusync_world *world,
                                                                   gpusync_world_view *view);

/** As gpusync_grid_status(). */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_world_status(const gpusync_world *world);

/** As gpusync_grid_abort(). */
GPUSYNC_API void gpusync_world_abort(gpusync_world *world);

/** As gpusync_grid_set_timeout(). */
GPUSYNC_API void gpusync_world_set_timeout(gpusync_world *world, uint64_t timeout_ns);

/** As gpusync_grid_reset(). Collective. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_world_reset(gpusync_world *world);

/** No kernel may be using it. It waits for no rank. */
GPUSYNC_API void gpusync_world_destroy(gpusync_world *world);

GPUSYNC_PRIV_END

#endif
