/* The grid barrier's handle, on which the notifier's is built. */
#ifndef GPUSYNC_LIB_PRIMITIVES_GRID_H
#define GPUSYNC_LIB_PRIMITIVES_GRID_H

#include <gpusync/grid.h>

#include "primitives/object.h"

struct gpusync_grid {
    struct object object;
    uint32_t max_blocks;
    uint32_t count;
    gpusync_proxy *padded; /* holds the states, or NULL */
    gpusync_proxy *boards; /* or NULL */
    uint32_t board_size;
    gpusync_priv_grid_owner owner; /* what its states know of it, or zeros */
    void *pinned_owner;            /* a copy, once a stream has needed one */
    bool must_disown;              /* the caller's memory points to it */
};

/* Fills a zeroed handle, whose object must be closed afterwards even if this fails. */
gpusync_status gpusync_grid_init(gpusync_grid *grid, gpusync_context *context,
                                 const gpusync_domain *domain, uint32_t type, uint32_t max_blocks,
                                 const gpusync_options *options);

#endif
