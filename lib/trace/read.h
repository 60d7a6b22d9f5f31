/* Reading a trace that may be changing. */
#ifndef GPUSYNC_LIB_TRACE_READ_H
#define GPUSYNC_LIB_TRACE_READ_H

#include "trace/trace.h"

/* Waits that have no place. */
struct unlisted {
    uint64_t count;
    uint64_t longest_ns;
};

/* Reads a place or a fault that may be changing. One that never settles, as when its writer was
 * killed, is taken as it is: every word is whole, and readers check them all. These three are
 * async-signal-safe. */
void gpusync_trace_read(const void *place, gpusync_priv_record *record);
/* Reads place @p i, and returns the control of its object, or NULL if that is gone. */
const gpusync_control *gpusync_trace_read_place(const gpusync_priv_trace *trace, size_t i,
                                                gpusync_priv_record *record);
struct unlisted gpusync_trace_read_unlisted(const gpusync_control *control);

/* Writes a record from the host. */
void gpusync_trace_write_record(gpusync_priv_record *record, const gpusync_priv_record *fields);

#endif
