/* Windows, as the primitives that are made in them see them. */
#ifndef GPUSYNC_LIB_RANKS_WINDOW_H
#define GPUSYNC_LIB_RANKS_WINDOW_H

#include <gpusync/window.h>

#include "context/import.h"
#include "ranks/domain.h"

struct gpusync_window {
    gpusync_domain *domain;
    atomic_size_t users; /* the caller, and each primitive that was made in it */
    gpusync_window_view view;
    void *local;
    uint64_t identity; /* the same on every rank that has bound it, or has adopted it in turn */
    atomic_size_t barriers; /* that have been made in it */
    bool owned;
    bool bound;
    bool was_exchanged;       /* it was bound, and not adopted */
    gpusync_proxy *table;     /* the bases, on the device */
    struct import *imports[]; /* by rank: the allocation that was opened for it, if any */
};

#endif
