/* Reading a trace that may be changing. All of it is async-signal-safe. */
#ifndef GPUSYNC_LIB_TRACE_READ_H
#define GPUSYNC_LIB_TRACE_READ_H

#include "trace/collective.h"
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

/* What a wait is on: an object, or the ranks of a collective call. */
struct subject {
    char name[GPUSYNC_PRIV_NAME_SIZE];
    uint64_t identity; /* 0 if the trace does not say */
    uint64_t destroyed_ns;
    uint64_t type;
    uint64_t foreign_layout;
    uint64_t address;
    uint64_t stride;
    uint32_t index; /* of its control */
    uint32_t world_rank;
    uint32_t world_size;
    uint32_t first_rank; /* the world rank of LSA rank 0 */
    uint32_t lsa_size;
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

/* Reads place @p i. Returns whether it has a wait of a collective call, for which @p control gets
 * NULL, or of an object that the trace still has. */
bool gpusync_trace_read_place(const gpusync_priv_trace *trace, size_t i, struct snapshot *snapshot,
                              const gpusync_control **control);

struct subject gpusync_trace_read_subject(const gpusync_priv_trace *trace, uint64_t index);
void gpusync_trace_read_origin(const gpusync_priv_trace *trace, struct trace_origin *origin);

/* Turns the record of a collective call, as it stood at @p date, into an ordinary one. */
struct subject gpusync_trace_decode_collective(gpusync_priv_record *record, uint64_t date);

struct unlisted gpusync_trace_read_unlisted(const gpusync_control *control);

#endif
