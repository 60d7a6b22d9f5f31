/** @file
 * The host's side of the grid barrier. */
#ifndef GPUSYNC_GRID_H
#define GPUSYNC_GRID_H

#include <gpusync/memory.h>

GPUSYNC_PRIV_BEGIN

typedef struct gpusync_grid gpusync_grid;

/** The bytes of the caller's memory that one barrier or notifier needs; an array needs a multiple.
 * 0 if @p max_blocks is out of range. */
GPUSYNC_API size_t gpusync_grid_state_size(uint32_t max_blocks);

/** Makes a barrier for up to @p max_blocks participants. The members of an array share one name,
 * deadline, abort and host status. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_grid_create(gpusync_context *context,
                                                                uint32_t max_blocks,
                                                                const gpusync_options *options,
                                                                gpusync_grid **grid);

/** The view of barrier @p index: 0, unless this is an array. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_grid_get_view(const gpusync_grid *grid,
                                                                  uint32_t index,
                                                                  gpusync_grid_view *view);

/** The first failure since the last reset, whose likeliest cause gpusync_error_message() then
 * gives. It makes no runtime call. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_grid_status(const gpusync_grid *grid);

/** Makes every slow wait return GPUSYNC_ABORTED, until a reset.
 * A plain store; async-signal-safe. */
GPUSYNC_API void gpusync_grid_abort(gpusync_grid *grid);

/** Changes the deadline, also for running kernels and captured graphs. A plain store. */
GPUSYNC_API void gpusync_grid_set_timeout(gpusync_grid *grid, uint64_t timeout_ns);

/** Clears state, failure and abort. Views stay valid. It acts at once, so no kernel may be using it
 * and no graph records it. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_grid_reset(gpusync_grid *grid);

/** Queues a reset on @p stream, which also erases a failure that nobody has seen: see
 * docs/streams.md. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_grid_reset_on_stream(gpusync_grid *grid,
                                                                         void *stream);

/** No kernel or queued call may be using it. */
GPUSYNC_API void gpusync_grid_destroy(gpusync_grid *grid);

GPUSYNC_PRIV_END

#endif
