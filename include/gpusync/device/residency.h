/** @file
 * Two defences against a grid whose blocks do not all run at once. */
#ifndef GPUSYNC_DEVICE_RESIDENCY_H
#define GPUSYNC_DEVICE_RESIDENCY_H

#include <gpusync/device/collective.h>
#include <gpusync/device/grid.h>

GPUSYNC_PRIV_BEGIN

/**
 * A gpusync_grid_sync() for the start of a kernel, with a short deadline of its own: @p timeout_ns,
 * or 250 ms by default. @p present receives the number of participants that answered. Blocks that
 * start only after a failure get its status and a count of 0.
 */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_grid_roll_call(gpusync_grid_session *session, uint64_t timeout_ns, uint32_t *present);

/**
 * Opens a session over blocks that are found to be resident, so that a grid of any size is safe.
 * Divide the work by gpusync_grid_rank() and gpusync_grid_size(). Every other block gets
 * GPUSYNC_NOT_RESIDENT, which is no failure, and should return.
 *
 * Callers:  every thread of one @p group in each block, once a launch, and when no other launch is
 *           using the barrier.
 * Progress: it takes about 20 us, and finds at least one block.
 */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_grid_open_resident(
    gpusync_grid_session *session, const gpusync_grid_view *view, const gpusync_group *group);

GPUSYNC_PRIV_END

#ifndef GPUSYNC_PRIV_LINKED
#include <gpusync/impl/grid/residency.h>
#endif

#endif
