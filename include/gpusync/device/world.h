/** @file
 * The world barrier: one group per rank, across nodes. libgpusync-mpi creates it.
 *
 * A node's ranks meet, its first rank has a host thread meet the other nodes, and the node's ranks
 * meet again. */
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
                                                     const gpusync_group *group)
{
    gpusync_team node;
    gpusync_team_lsa(&node, &view->lsa.window);
    session->proxy = view->priv_proxy.words;
    return gpusync_lsa_open(&session->lsa, &view->lsa, group, &node, 0);
}

/** Sets the deadline of the session's later waits.
 * GPUSYNC_TIMEOUT_DEFAULT restores the object's. */
GPUSYNC_DEVICE_API void gpusync_world_override_timeout(gpusync_world_session *session,
                                                       uint64_t timeout_ns)
{
    gpusync_lsa_override_timeout(&session->lsa, timeout_ns);
}

/* Asks the proxy for one more round, and waits until it has been released. A failure, here or
 * earlier on this node, is left in the request for the proxy to pass on. */
GPUSYNC_PRIV_INLINE void gpusync_priv_world_cross(gpusync_world_session *session)
{
    gpusync_lsa_session *lsa = &session->lsa;
    uint64_t *request = session->proxy + GPUSYNC_PRIV_WORLD_REQUEST;
    uint64_t round = lsa->group.rank == 0 ? gpusync_priv_host_load(request) : 0;
    if (!lsa->status) {
        round = gpusync_priv_lsa_next(round, 0);
        /* Untested: pairs with the proxy's acquire, so that the host sees what the node wrote. The
         * first sync has brought all of that to this thread, but a relaxed store would not pass it
         * on. */
        if (lsa->group.rank == 0) {
            gpusync_arch_fence_release(GPUSYNC_SCOPE_SYSTEM);
            gpusync_priv_host_store(request, round);
        }
        /* A request that had failed before is its own answer. Untested: the wrap, after 2^61
         * rounds, at which a plain comparison would release at once. */
        gpusync_priv_wait wait = gpusync_priv_wait_for(
            round & GPUSYNC_PRIV_FAILED ? request : session->proxy + GPUSYNC_PRIV_WORLD_RELEASE,
            GPUSYNC_REACHED, round, GPUSYNC_SCOPE_SYSTEM);
        wait.fail_mask = GPUSYNC_PRIV_FAILED;
        gpusync_priv_lsa_watch(lsa, &wait, GPUSYNC_PRIV_WAIT_WORLD);
        const gpusync_status status = gpusync_priv_signal_receive(&lsa->group, &wait, 0);
        if (status)
            gpusync_priv_lsa_fail(lsa, status, GPUSYNC_PRIV_WHY_NONE);
    }
    if (lsa->status && lsa->group.rank == 0 && !(round & GPUSYNC_PRIV_FAILED))
        gpusync_priv_host_store(request, round | lsa->status);
}

/**
 * Waits for every rank of every node.
 *
 * Callers:  every thread of the session's group.
 * Ordering: within a node, that of an acquire-release gpusync_lsa_sync(). Between nodes no memory
 *           is shared, and none is moved or flushed: only the arrivals are ordered.
 * Progress: every rank's group must be running, and each node's proxy thread.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_world_sync(gpusync_world_session *session)
{
    gpusync_lsa_session *lsa = &session->lsa;
    if (lsa->status)
        return lsa->status;
    gpusync_lsa_sync(lsa, GPUSYNC_ORDER_ACQ_REL);
    if (lsa->window.lsa_size == lsa->window.world_size)
        return lsa->status;
    if (lsa->team.rank == 0)
        gpusync_priv_world_cross(session);
    return gpusync_priv_lsa_sync(lsa, GPUSYNC_PRIV_WAIT_WORLD, GPUSYNC_ORDER_ACQ_REL);
}

GPUSYNC_PRIV_END

#endif
