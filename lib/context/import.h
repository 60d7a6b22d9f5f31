/* Other processes' allocations, mapped into this one. */
#ifndef GPUSYNC_LIB_CONTEXT_IMPORT_H
#define GPUSYNC_LIB_CONTEXT_IMPORT_H

#include "context/context.h"

/* Which allocation it is. Neither the vendor's handle nor the address tells: a new buffer can have
 * those of an old one. */
struct origin {
    uint64_t process;
    struct exported allocation;
    uint64_t offer; /* drawn if it has no id of its own, so that each offer is a new allocation */
};

struct import {
    struct import *next;
    gpusync_context *context;
    struct origin origin;
    void *base;
    size_t users;
    bool is_closing;

    /* If it is in segments: those that are mapped so far, from the base on. */
    uint64_t *sizes;
    size_t segments;
    size_t mapped_bytes;
};

bool gpusync_origin_is(const struct origin *a, const struct origin *b);

static inline bool is_in_segments(const struct origin *origin)
{
    return origin->allocation.id == IN_SEGMENTS;
}

/* Describes for others the allocation of this process that holds @p memory, or else the run of
 * @p segments that hold as much of it as they can. */
gpusync_status gpusync_import_offer(gpusync_context *context, struct extent memory,
                                    struct origin *origin, uint64_t *segments);
/* Exports the segment of such a run that starts at @p base. The caller closes its descriptor. */
gpusync_status gpusync_import_export(gpusync_context *context, void *base, struct segment *segment);
/* Maps the allocation, or finds it mapped. For a run of segments it only reserves addresses. */
gpusync_status gpusync_import_open(gpusync_context *context, const struct origin *origin,
                                   struct import **import);
/* Maps a run's next segments. */
gpusync_status gpusync_import_extend(struct import *import, const struct segment *segments,
                                     size_t count);
/* Takes NULL too. The mapping stays, since closing it may wait for running kernels. */
void gpusync_import_release(struct import *import);
/* Waits for running kernels, if closing does not. */
gpusync_status gpusync_import_close_unused(gpusync_context *context);
/* At the context's end: drops the mappings that could not be closed. */
void gpusync_import_forget_all(gpusync_context *context);

#endif
