/* The host's own slow waits and failures, as the trace shows them. */
#ifndef GPUSYNC_LIB_CONTEXT_HOST_RECORD_H
#define GPUSYNC_LIB_CONTEXT_HOST_RECORD_H

#include "context/context.h"

/* A wait of the host's. Its place starts as GPUSYNC_PRIV_NOWHERE. */
struct host_record {
    gpusync_context *context;
    gpusync_control *control; /* NULL for a collective call */
    gpusync_priv_record record;
    uint32_t place;
};

/* Shows the wait in this @p state. Any but waiting and idle ends it, and a failure is the object's
 * too. */
GPUSYNC_API void gpusync_priv_object_record(struct host_record *wait, uint64_t state);

/* Makes a failure of the host's the object's, unless it has failed before. */
void gpusync_control_fail(gpusync_context *context, gpusync_control *control,
                          const gpusync_priv_record *record);

/* For when the ranks with this @p identity part: their failed calls go as a destroyed object's do.
 */
GPUSYNC_API void gpusync_priv_retire_collectives(gpusync_context *context, uint64_t identity);

#endif
