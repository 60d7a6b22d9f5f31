/* The host's side of the trace: controls, and the records and notes of slow waits. */
#ifndef GPUSYNC_LIB_TRACE_H
#define GPUSYNC_LIB_TRACE_H

#include <stdbool.h>

#include <gpusync/private/state.h>

#include "base/error.h"
#include "base/word.h"

#define TRACE_MAGIC "GPUSYNCT"
#define TRACE_VERSION 2U
#define TRACE_NOTES 1024U
#define TRACE_MAX_NOTES 65536U
/* A control's id is serial * TRACE_MAX_CONTROLS + slot. */
#define TRACE_MAX_CONTROLS 65536U

/* A trace's part in device memory. */
struct trace_twin {
    gpusync_priv_ledger ledger;
    uint32_t owners[GPUSYNC_PRIV_FIRST_NOTE + TRACE_NOTES];
    _Alignas(GPUSYNC_STATE_ALIGN) gpusync_priv_mirror mirrors[]; /* one for each control */
};

struct trace {
    gpusync_priv_trace *host;
    gpusync_priv_trace *on_device;
    size_t size;
    char *path; /* of its file, if it has one */
    int fd;
    struct trace_twin *twin;
    bool *in_use;
    uint64_t serial;
    uint32_t next_slot;
    uint32_t host_tickets;
    bool host_busy[GPUSYNC_PRIV_HOST_RECORDS];
};

static inline size_t trace_size(uint64_t controls, uint64_t notes)
{
    return sizeof(gpusync_priv_trace) + controls * sizeof(gpusync_control) +
           notes * sizeof(gpusync_priv_note);
}

static inline gpusync_control *trace_control(const gpusync_priv_trace *trace, uint64_t slot)
{
    return (gpusync_control *)(trace + 1) + slot;
}

/* A place is where a wait describes itself: one of the records, or after them one of the notes. */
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

static inline bool on_grid(const gpusync_priv_record *record)
{
    return record->kind >= GPUSYNC_PRIV_WAIT_GRID && record->kind <= GPUSYNC_PRIV_WAIT_DISCOVERY;
}

static inline bool among_ranks(const gpusync_priv_record *record)
{
    return record->kind == GPUSYNC_PRIV_WAIT_LSA || record->kind == GPUSYNC_PRIV_WAIT_LINK_CHECK ||
           record->kind == GPUSYNC_PRIV_WAIT_WORLD;
}

static inline bool on_signal(const gpusync_priv_record *record)
{
    return record->kind == GPUSYNC_PRIV_WAIT_SIGNAL ||
           record->kind == GPUSYNC_PRIV_WAIT_HOST_SIGNAL ||
           record->kind == GPUSYNC_PRIV_WAIT_SHARED_SIGNAL;
}

#endif
