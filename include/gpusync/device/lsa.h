/** @file
 * The LSA barrier: one group per rank meets the others, using only loads and stores.
 * Any sequence of teams can use one index. */
#ifndef GPUSYNC_DEVICE_LSA_H
#define GPUSYNC_DEVICE_LSA_H

#include <gpusync/device/lsa_session.h>

GPUSYNC_PRIV_BEGIN

/**
 * Arrives without waiting for the other ranks. One gpusync_lsa_wait() must follow before the group,
 * or that of a later launch, arrives at this index again.
 *
 * Callers:  every thread of the session's group.
 * Ordering: if @p order releases, the group's earlier reads and writes are released at
 *           system scope.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_lsa_arrive(gpusync_lsa_session *session,
                                                     gpusync_order order);

/**
 * Waits until every rank of the team has arrived. A failure is passed to the team's other ranks,
 * and lasts until the host resets the set.
 *
 * Callers:  every thread of the session's group.
 * Ordering: if @p order acquires, on GPUSYNC_OK what the peers released is visible to the group.
 * Progress: the peers' groups must be running at the same time.
 */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_lsa_wait(gpusync_lsa_session *session,
                                                                    gpusync_order order);

/** gpusync_lsa_arrive(), then gpusync_lsa_wait(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_lsa_sync(gpusync_lsa_session *session,
                                                                    gpusync_order order);

/**
 * Checks, within @p timeout_ns or the session's deadline, that every pair in the team sees each
 * other's stores. On failure,
 * @p unseen receives the lowest team rank whose store did not reach this rank. Otherwise, or if the
 * broken pair is another one, it receives -1. The report names the pair too.
 *
 * Callers: as gpusync_lsa_sync(), on every rank at about the same time.
 */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_lsa_check_links(gpusync_lsa_session *session, uint64_t timeout_ns, int32_t *unseen);

/**
 * An acquire-release gpusync_lsa_sync() among all LSA ranks with no session and no scratch, for
 * languages that have no local storage. At @p address in device memory is a copy of the
 * gpusync_lsa_view.
 *
 * Callers: every thread of one block on each rank.
 */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_lsa_sync_once(uint64_t address,
                                                                         uint32_t index,
                                                                         uint64_t timeout_ns);

GPUSYNC_PRIV_END

#ifndef GPUSYNC_PRIV_LINKED
#include <gpusync/impl/lsa/barrier.h>
#endif

#endif
