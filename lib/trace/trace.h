/* The layout of a trace: the host memory, or file, in which slow waits describe themselves.
 *
 *   [ header | records | controls | notes ]
 *
 *   control  an object's deadline, abort word and first fault
 *   note     the raw words of a kernel's wait
 *   record   a wait of the host's, or of a kernel of release 1.0; also what a note is decoded into
 *   place    a record or a note, as somewhere that a wait can hold
 *   ticket   a number that tells a wait from the last one in its place
 *   unlisted said of a wait that found no place, and is only counted in its control
 *
 * Device memory has the rest: each control's mirror, which spares waiters a trip to the host; the
 * owner of each note; and the ledger, through which kernels of release 1.0 claim records. */
#ifndef GPUSYNC_LIB_TRACE_TRACE_H
#define GPUSYNC_LIB_TRACE_TRACE_H

#include <stdbool.h>

#include <gpusync/private/state.h>

#include "base/error.h"
#include "base/word.h"

#define TRACE_MAGIC "GPUSYNCT"
#define TRACE_VERSION 2U
#define TRACE_NOTES 1024U
#define TRACE_MAX_NOTES 65536U
/*  63      16 15     0
 * [  serial  |  index ]   A control's id. Each creation and each reset draws a new serial. */
#define TRACE_MAX_CONTROLS 65536U

/* A trace's part in device memory. */
struct trace_device_part {
    gpusync_priv_ledger ledger;
    uint32_t owners[GPUSYNC_PRIV_FIRST_NOTE + TRACE_NOTES];
    _Alignas(GPUSYNC_STATE_ALIGN) gpusync_priv_mirror mirrors[]; /* one for each control */
};

/* A trace, as the context that owns it holds it. */
struct trace {
    gpusync_priv_trace *host;
    gpusync_priv_trace *on_device;
    size_t size;
    char *path; /* of its file, if it has one */
    int fd;
    struct trace_device_part *device_part;
    bool *in_use;    /* by index */
    uint64_t serial; /* the last that was drawn */
    uint32_t next_index;
    uint32_t host_tickets;
    bool host_busy[GPUSYNC_PRIV_HOST_RECORDS];
};

/* Indices of a control's unlisted[]. Each word has one writing side, as links may lack atomics. */
enum {
    UNLISTED_BY_KERNELS,
    UNLISTED_BY_HOST
};

static inline size_t trace_size(uint64_t controls, uint64_t notes)
{
    return sizeof(gpusync_priv_trace) + controls * sizeof(gpusync_control) +
           notes * sizeof(gpusync_priv_note);
}

static inline gpusync_control *trace_control(const gpusync_priv_trace *trace, uint64_t index)
{
    return (gpusync_control *)(trace + 1) + index;
}

/* Places are numbered through the records, and then through the notes. */
static inline size_t trace_places(const gpusync_priv_trace *trace)
{
    return GPUSYNC_PRIV_RECORDS + trace->notes;
}

static inline const void *trace_place(const gpusync_priv_trace *trace, size_t i)
{
    const gpusync_priv_note *notes = (const void *)trace_control(trace, trace->controls);
    return i < GPUSYNC_PRIV_RECORDS ? (const void *)&trace->records[i]
                                    : &notes[i - GPUSYNC_PRIV_RECORDS];
}

#endif
