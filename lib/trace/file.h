/* Trace files. */
#ifndef GPUSYNC_LIB_TRACE_FILE_H
#define GPUSYNC_LIB_TRACE_FILE_H

#include "trace/trace.h"

/* A trace to report on, and whether its process still runs. */
struct source {
    const gpusync_priv_trace *trace;
    bool running;
};

gpusync_status gpusync_trace_file_create(struct trace *trace, const char *folder);
void gpusync_trace_file_close(struct trace *trace, bool keep);
/* Checks untrusted bytes, which must be aligned like a trace. */
gpusync_status gpusync_trace_check(const void *bytes, size_t size);
/* Reads and checks a copy, which the caller frees. */
gpusync_status gpusync_trace_file_load(const char *path, struct source *source);

#endif
