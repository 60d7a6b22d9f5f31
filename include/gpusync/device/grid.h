/** @file
 * The grid barrier: one group per block meets the others, under an ordinary launch. */
#ifndef GPUSYNC_DEVICE_GRID_H
#define GPUSYNC_DEVICE_GRID_H

#include <gpusync/device/grid_session.h>

GPUSYNC_PRIV_BEGIN

/**
 * Arrives without waiting for the other groups. One gpusync_grid_wait() must follow before the
 * next arrival, and before the kernel ends.
 *
 * Callers:  every thread of the session's group.
 * Ordering: releases, at agent scope, what the group wrote and what was handed to it.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_arrive(gpusync_grid_session *session);

/**
 * Waits until every participant has arrived. After a failure the barrier stays failed until the
 * host resets it.
 *
 * Callers:  every thread of the session's group.
 * Ordering: on GPUSYNC_OK, what any participant released when it arrived is visible to the group.
 * Progress: every participant must be resident at the same time.
 */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_grid_wait(gpusync_grid_session *session);

/** gpusync_grid_arrive(), then gpusync_grid_wait(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_grid_sync(gpusync_grid_session *session);

/**
 * A gpusync_grid_sync() that orders no memory, for callers who bring their own fences or exchange
 * only atomics. Participants may mix the two in one round.
 *
 * Callers:  every thread of the session's group.
 * Ordering: none. A thread's release gpusync_fence() at agent scope before the call pairs with any
 *           participant's acquire one after it.
 * Progress: every participant must be resident at the same time.
 */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_grid_sync_relaxed(gpusync_grid_session *session);

/**
 * A whole-grid gpusync_grid_sync() with no session and no scratch, for languages that have no local
 * storage. The state at @p address has GPUSYNC_GRID_STATE_SIZE() bytes for at least this grid. The
 * address is an integer since such languages have no generic pointer.
 *
 * If the state is a handle's, the call has its deadline, abort and report, and refuses a grid that
 * is too large. In the caller's own memory that takes GPUSYNC_FLAG_BY_ADDRESS.
 *
 * Callers: every thread of every block.
 */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_grid_sync_once(uint64_t address,
                                                                          uint64_t timeout_ns);

GPUSYNC_PRIV_END

#ifndef GPUSYNC_PRIV_LINKED
#include <gpusync/impl/grid/barrier.h>
#include <gpusync/impl/grid/once.h>
#endif

#endif
