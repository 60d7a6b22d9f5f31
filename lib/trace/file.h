/* Trace files. */
#ifndef GPUSYNC_LIB_TRACE_FILE_H
#define GPUSYNC_LIB_TRACE_FILE_H

#include "trace/trace.h"

/* What is known of the process that wrote a trace, from the most alive to the least. */
enum life {
    LIFE_RUNNING,
    LIFE_UNKNOWN,
    LIFE_ENDED
};

/* Maps a new file of trace->size bytes, and gives the word by which it knows itself. */
gpusync_status gpusync_trace_file_create(struct trace *trace, const char *folder, uint64_t *file);
void gpusync_trace_file_close(struct trace *trace, bool keep);
/* Checks untrusted bytes, which must be aligned like a trace. */
gpusync_status gpusync_trace_check(const void *bytes, size_t size);
/* Reads a whole trace, which the caller frees. */
gpusync_status gpusync_trace_file_load(const char *path, gpusync_priv_trace **loaded,
                                       enum life *life);

#endif
