/* Other processes' allocations, mapped into this one. */
#ifndef GPUSYNC_LIB_CONTEXT_IMPORT_H
#define GPUSYNC_LIB_CONTEXT_IMPORT_H

#include "context/context.h"

/* Which allocation it is. Neither the vendor's handle nor the address tells: a new buffer can have
 * those of an old one. */
struct origin {
    uint64_t process;
    struct exported allocation;
    uint64_t offered_at; /* if it has no id, so that each offer counts as a new allocation */
};

struct import {
    struct import *next;
    gpusync_context *context;
    struct origin origin;
    void *base;
    size_t users;
    bool is_closing;
};

/* Describes the allocation of this process that holds @p memory, for others to open. */
gpusync_status gpusync_import_offer(gpusync_context *context, void *memory, struct origin *origin);
/* Maps the allocation, or finds it mapped. */
gpusync_status gpusync_import_open(gpusync_context *context, const struct origin *origin,
                                   struct import **import);
/* Takes NULL too. The mapping stays, since closing it may wait for running kernels. */
void gpusync_import_release(struct import *import);
gpusync_status gpusync_import_close_unused(gpusync_context *context);
/* At the context's end: drops the mappings that could not be closed. */
void gpusync_import_forget_all(gpusync_context *context);

#endif
