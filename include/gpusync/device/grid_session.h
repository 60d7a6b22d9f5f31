/** @file
 * Opening a session on a grid barrier. device/grid.h has its rounds. */
#ifndef GPUSYNC_DEVICE_GRID_SESSION_H
#define GPUSYNC_DEVICE_GRID_SESSION_H

#include <gpusync/device/group.h>

GPUSYNC_PRIV_BEGIN

/** Makes a view of @p size bytes at @p state that were zero before their first use, such as a
 * device global. Such a barrier has a deadline, but no abort and no report. */
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_view_init(gpusync_grid_view *view, void *state,
                                                         uint64_t size);

/**
 * Opens a session over the whole grid. A barrier that has failed gives its status here, and every
 * later call on the session returns the same.
 *
 * Sessions may be copied, and a group may open several: they agree on the round if they share a
 * scratch or have none. Opening reads no round, so it may come before an earlier launch has ended.
 * docs/mistakes.md says what else is harmless, and what is refused.
 *
 * Callers:  every thread of one @p group in each block.
 * Progress: it does not wait for other blocks.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_open(gpusync_grid_session *session,
                                                    const gpusync_grid_view *view,
                                                    const gpusync_group *group);

/** As gpusync_grid_open(), over @p count groups, each with its own @p rank below @p count. */
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_open_subset(gpusync_grid_session *session,
                                                           const gpusync_grid_view *view,
                                                           const gpusync_group *group,
                                                           uint32_t count, uint32_t rank);

/** This group's rank among the participants. */
GPUSYNC_DEVICE_API uint32_t gpusync_grid_rank(const gpusync_grid_session *session);

/** The number of participating groups. */
GPUSYNC_DEVICE_API uint32_t gpusync_grid_size(const gpusync_grid_session *session);

/** Sets the deadline of the session's later waits.
 * GPUSYNC_TIMEOUT_DEFAULT restores the object's. */
GPUSYNC_DEVICE_API void gpusync_grid_override_timeout(gpusync_grid_session *session,
                                                      uint64_t timeout_ns);

GPUSYNC_PRIV_END

#ifndef GPUSYNC_PRIV_LINKED
#include <gpusync/impl/grid/session.h>
#endif

#endif
