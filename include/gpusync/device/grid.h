/** @file
 * The grid barrier: one group per block meets the others, under an ordinary launch.
 *
 * Counters form a matrix. A participant belongs to one shard (a column) and adds to that shard's
 * counter in every replica (a row); it then polls all the counters of one replica. So a round is
 * one hop however large the grid, yet no cache line sees more than a fraction of the arrivals or of
 * the polls. The grid's size picks a 1x1, 4x4 or 16x8 matrix, each with counters of its own.
 *
 * A shard's first member adds an epoch less the others' arrivals, so each round adds exactly one
 * epoch whatever the shard's size. One load at open therefore recovers the epoch. */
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
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_wait(gpusync_grid_session *session);

/** gpusync_grid_arrive(), then gpusync_grid_wait(). */
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_sync(gpusync_grid_session *session);

/**
 * A whole-grid gpusync_grid_sync() with no session and no scratch, for languages that have no local
 * storage. The state at @p address has GPUSYNC_GRID_STATE_SIZE() bytes for at least this grid. The
 * address is an integer since such languages have no generic pointer.
 *
 * Callers: every thread of every block.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_sync_once(uint64_t address, uint64_t timeout_ns);

GPUSYNC_PRIV_END

#ifndef GPUSYNC_PRIV_LINKED
#include <gpusync/impl/grid/barrier.h>
#endif

#endif
