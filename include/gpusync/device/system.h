/** @file
 * The system barrier: every block of every rank's grid. */
#ifndef GPUSYNC_DEVICE_SYSTEM_H
#define GPUSYNC_DEVICE_SYSTEM_H

#include <gpusync/device/grid.h>
#include <gpusync/device/lsa.h>

GPUSYNC_PRIV_BEGIN

/**
 * Opens a session over this rank's whole grid and, at @p index, the ranks of @p team. The ranks'
 * grids may differ in size. It counts as a session on the grid barrier: see gpusync_grid_open(). To
 * abort it, abort the LSA barrier.
 *
 * Callers: every thread of one @p group in each block of each rank.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_system_open(gpusync_system_session *session,
                                                      const gpusync_grid_view *grid,
                                                      const gpusync_lsa_view *lsa,
                                                      const gpusync_group *group,
                                                      const gpusync_team *team, uint32_t index);

/** Sets the deadline of the session's later waits.
 * GPUSYNC_TIMEOUT_DEFAULT restores the objects'. */
GPUSYNC_DEVICE_API void gpusync_system_override_timeout(gpusync_system_session *session,
                                                        uint64_t timeout_ns);

/**
 * Waits for every block of every rank.
 *
 * Callers:  every thread of the session's group.
 * Ordering: on GPUSYNC_OK, what any of them wrote before is visible to all, at system scope.
 * Progress: all those blocks must be resident at the same time.
 */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_system_sync(gpusync_system_session *session);

GPUSYNC_PRIV_END

#ifndef GPUSYNC_PRIV_LINKED
#include <gpusync/impl/system.h>
#endif

#endif
