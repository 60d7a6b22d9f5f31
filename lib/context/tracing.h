/* A context's trace. */
#ifndef GPUSYNC_LIB_CONTEXT_TRACING_H
#define GPUSYNC_LIB_CONTEXT_TRACING_H

#include "context/context.h"

gpusync_status gpusync_trace_open(gpusync_context *context);
void gpusync_trace_close(gpusync_context *context);

/* Says that the trace is current. */
void gpusync_trace_stamp(gpusync_context *context);

/* Says that the context is @p rank among the ranks with this @p identity, so that their traces are
 * merged as one run. It takes the place of an earlier @p guess, unless that is 0. */
GPUSYNC_API void gpusync_priv_trace_join(gpusync_context *context, uint64_t identity, int32_t rank,
                                         uint64_t guess);

#endif
