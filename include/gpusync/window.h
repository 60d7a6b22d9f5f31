/** @file
 * Windows: memory of one size on every rank of a domain, which all of them can address. */
#ifndef GPUSYNC_WINDOW_H
#define GPUSYNC_WINDOW_H

#include <gpusync/domain.h>

GPUSYNC_PRIV_BEGIN

typedef struct gpusync_window gpusync_window;

/** Allocates, zeroes and binds @p size bytes of fine-grained memory. Collective. Blocks as
 * gpusync_window_bind() does. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_window_create(gpusync_domain *domain,
                                                                  size_t size,
                                                                  gpusync_window **window);

/** Makes a window of the caller's @p memory: an allocation, segments from cuMemCreate() or
 * hipMemCreate() that are mapped side by side, or a slice of either. Its view can be captured in a
 * graph at once, but no kernel may use it until it is bound. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_window_register(gpusync_domain *domain,
                                                                    void *memory, size_t size,
                                                                    gpusync_window **window);

/** Binds @p count registered windows in one exchange, opening each allocation once. Collective.
 * Memory that a peer cannot open or reach, such as a stream-ordered pool's, fails every rank.
 * Blocks only if it must first close the mapping of an allocation that a peer has freed, or while
 * HIP maps a segment. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_window_bind(gpusync_domain *domain,
                                                                gpusync_window *const *windows,
                                                                size_t count);

/** Makes a bound window of copies that the caller has mapped already, rank i's at @p bases[i]. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_window_adopt(gpusync_domain *domain,
                                                                 void *const *bases, size_t size,
                                                                 gpusync_window **window);

/** The same, with rank i's copy at @p base + i * @p spacing. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_window_adopt_flat(gpusync_domain *domain,
                                                                      void *base, size_t spacing,
                                                                      size_t size,
                                                                      gpusync_window **window);

/** The device address of this rank's copy. */
GPUSYNC_API void *gpusync_window_local(const gpusync_window *window);

/** The window's view. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_window_get_view(const gpusync_window *window,
                                                                    gpusync_window_view *view);

/** Not collective. The window lasts until what was made in it is destroyed. Its memory then stays
 * mapped until a trim or gpusync_domain_unmap(), by which time the peers' kernels must have stopped
 * using it. */
GPUSYNC_API void gpusync_window_destroy(gpusync_window *window);

GPUSYNC_PRIV_END

#endif
