/* A host thread's wait for the other ranks: how it shows in reports, and when it gives up. */
#ifndef GPUSYNC_LIB_RANKS_COLLECTIVE_H
#define GPUSYNC_LIB_RANKS_COLLECTIVE_H

#include "base/clock.h"
#include "context/host_record.h"
#include "trace/collective.h"

/* An abort frees the ranks that were stuck in kernels, and they may be on their way to the reset in
 * which another waits. So it ends only a call that still waits this much later. */
#define ABORT_GRACE_NS (200 * NS_PER_MS)

/* The ranks that make calls together: a run of world ranks. */
struct party {
    uint64_t identity;
    uint64_t meetings; /* so far */
    int32_t first;
    int32_t size;
    int32_t rank; /* the caller's, in the world */
};

/* Shows that this rank waits for its @p party, until the end. @p context may be NULL. */
GPUSYNC_API void gpusync_priv_collective_begin(struct host_record *call, gpusync_context *context,
                                               struct party *party, enum step step);
/* Returns @p status. */
GPUSYNC_API gpusync_status gpusync_priv_collective_end(struct host_record *call,
                                                       gpusync_status status);

/* Polls @p is_over as gpusync_priv_host_wait() does. An abort of the @p context, if there is one,
 * ends the wait if it comes meanwhile. */
GPUSYNC_API gpusync_status gpusync_priv_collective_await(gpusync_context *context,
                                                         uint64_t timeout_ns,
                                                         bool (*is_over)(void *argument),
                                                         void *argument);

#endif
