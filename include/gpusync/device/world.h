/** @file
 * The world barrier: one group per rank, across nodes. libgpusync-mpi creates it. */
#ifndef GPUSYNC_DEVICE_WORLD_H
#define GPUSYNC_DEVICE_WORLD_H

#include <gpusync/device/lsa.h>
#include <gpusync/device/signal.h>

GPUSYNC_PRIV_BEGIN

/**
 * Opens a session. It waits for nobody.
 *
 * Callers: every thread of one @p group on each rank.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_world_open(gpusync_world_session *session,
                                                     const gpusync_world_view *view,
                                                     const gpusync_group *group);

/** Sets the deadline of the session's later waits.
 * GPUSYNC_TIMEOUT_DEFAULT restores the object's. */
GPUSYNC_DEVICE_API void gpusync_world_override_timeout(gpusync_world_session *session,
                                                       uint64_t timeout_ns);

/**
 * Waits for every rank of every node.
 *
 * Callers:  every thread of the session's group.
 * Ordering: within a node, that of an acquire-release gpusync_lsa_sync(). Between nodes no memory
 *           is shared, and none is moved or flushed: only the arrivals are ordered.
 * Progress: every rank's group must be running, and each node's proxy thread.
 */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_world_sync(gpusync_world_session *session);

GPUSYNC_PRIV_END

#ifndef GPUSYNC_PRIV_LINKED
#include <gpusync/impl/world.h>
#endif

#endif
