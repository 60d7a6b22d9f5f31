/* A context's trace. */
#ifndef GPUSYNC_LIB_CONTEXT_TRACING_H
#define GPUSYNC_LIB_CONTEXT_TRACING_H

#include "context/context.h"

gpusync_status gpusync_trace_open(gpusync_context *context);
void gpusync_trace_close(gpusync_context *context);

#endif
