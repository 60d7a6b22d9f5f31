/* Notes, in which kernels describe their slow waits. */
#ifndef GPUSYNC_LIB_TRACE_NOTE_H
#define GPUSYNC_LIB_TRACE_NOTE_H

#include "trace/trace.h"

void gpusync_note_decode(const gpusync_priv_note *note, gpusync_priv_record *record);

#endif
