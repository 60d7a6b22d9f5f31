/** @file
 * Pointers into other ranks' copies of a window. */
#ifndef GPUSYNC_DEVICE_WINDOW_H
#define GPUSYNC_DEVICE_WINDOW_H

#include <gpusync/team.h>

GPUSYNC_PRIV_BEGIN

/** The address of byte @p offset in the copy of @p team's member @p peer. Nothing is checked. */
GPUSYNC_DEVICE_API void *gpusync_window_peer(const gpusync_window_view *window, uint64_t offset,
                                             const gpusync_team *team, int32_t peer);

/** As gpusync_window_peer(), but NULL unless the window is bound, the peer is within reach, and
 * @p size bytes from @p offset on are inside. */
GPUSYNC_DEVICE_API void *gpusync_window_peer_checked(const gpusync_window_view *window,
                                                     uint64_t offset, uint64_t size,
                                                     const gpusync_team *team, int32_t peer);

GPUSYNC_PRIV_END

#ifndef GPUSYNC_PRIV_LINKED
#include <gpusync/impl/window.h>
#endif

#endif
