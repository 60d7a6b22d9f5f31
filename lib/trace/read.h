/* Reading a trace that may be changing. All of it is async-signal-safe. */
#ifndef GPUSYNC_LIB_TRACE_READ_H
#define GPUSYNC_LIB_TRACE_READ_H

#include "trace/record.h"

/* What a place or a fault held at one moment. */
struct snapshot {
    union {
        uint64_t words[PLACE_WORDS];
        gpusync_priv_note note; /* if its is_note says so */
    };
    gpusync_priv_record record; /* of a note, only what every kind of wait writes */
    bool is_torn;
};

/* How often a reader tries a place at once, and how long it then waits for running writers: a large
 * grid's census is slow. */
#define MOST_TRIES 8
#define WRITER_PAUSE_NS 250000
#define MOST_WRITER_PAUSES 400

/* Waits that have no place. */
struct unlisted {
    uint64_t count;
    uint64_t longest_ns;
};

void gpusync_trace_read(const void *place, struct snapshot *snapshot);

/* Reads a @p place that has been found to be of @p control, or either of its faults. */
void gpusync_trace_read_of(const gpusync_control *control, const void *place,
                           struct snapshot *snapshot);

/* Reads place @p i, and returns the control of its object, or NULL if that is gone. */
const gpusync_control *gpusync_trace_read_place(const gpusync_priv_trace *trace, size_t i,
                                                struct snapshot *snapshot);

struct unlisted gpusync_trace_read_unlisted(const gpusync_control *control);

#endif
