/* Records: how kernels that were built with release 1.0 describe their slow waits. Such kernels
 * must get their reports from every later library, and this file is kept for that.
 *
 * They work a whole record out on the device, so it needs no decoding. They try for one only once,
 * and count themselves in the trace's header if none is free. The host's own waits use the same
 * form. */
#ifndef GPUSYNC_LIB_TRACE_RECORD_H
#define GPUSYNC_LIB_TRACE_RECORD_H

#include "trace/trace.h"

#define PLACE_WORDS (sizeof(gpusync_priv_record) / sizeof(uint64_t))

void gpusync_record_read(const uint64_t words[PLACE_WORDS], gpusync_priv_record *record);

/* How many slow waits have found no record since the trace began. */
uint64_t gpusync_record_count_dropped(const gpusync_priv_trace *trace);

/* The caller must be the only writer of @p place. */
void gpusync_record_write(gpusync_priv_record *place, const gpusync_priv_record *record);

/* Adds a run of missing participants, after those that it has. */
void gpusync_record_add_missing(gpusync_priv_record *record, uint32_t first, uint32_t last);

/* Writes a host's fault, whose place must be clear. */
void gpusync_record_write_fault(gpusync_priv_host_fault *place, const gpusync_priv_record *record);
void gpusync_record_read_fault(const gpusync_control *control, gpusync_priv_record *record);

#endif
