/* The layout of a trace: the host memory, or file, in which slow waits describe themselves.
 *
 *   [ header | records | controls | notes | annex | names ]
 *
 *   control  an object's deadline, abort word and first fault
 *   note     the raw words of a kernel's wait
 *   record   a wait of the host's, or of a kernel of release 1.0; also what a note is decoded into
 *   place    a record or a note, as somewhere that a wait can hold
 *   ticket   a number that tells a wait from the last one in its place
 *   unlisted said of a wait that found no place, and is only counted in its control
 *   annex    whose trace it is, when it was written, and what it has in common with others
 *   name     what a watch's reports call some tags, or a range of memory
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
#define TRACE_NAMES 1024U
#define TRACE_MAX_NAMES 65536U
/*  63      16 15     0
 * [  serial  |  index ]   A control's id. Each creation and each reset draws a new serial. */
#define TRACE_MAX_CONTROLS 65536U
/* Set in the ids that the device draws, which so differ from the host's. */
#define DRAWN_ON_DEVICE ((uint64_t)1 << 63)

#define TRACE_DOMAINS 28U
#define SEVERAL_RANKS UINT64_MAX

/* An identity is the same in every trace that has the thing, and for no other thing. Where ranks
 * have exchanged nothing, theirs is only a guess, and another job may make the same. */
static inline uint64_t guessed_identity(uint64_t hash)
{
    return hash << 2 | 2;
}

static inline bool is_guessed(uint64_t identity)
{
    return identity % 2 == 0;
}

/* Times are dates. */
struct trace_origin {
    uint64_t identity; /* of the trace */
    uint64_t process;
    uint64_t file; /* the machine and inode that it was made in, which no copy has */
    uint64_t started_ns;
    uint64_t written_ns;
    uint64_t is_closed;
    uint64_t domains_joined; /* which may be more than are kept */
    uint64_t pid_space;      /* in which the header has its pid */
    struct trace_domain {
        uint64_t identity; /* 0 if there is none */
        uint64_t rank;     /* in the world, or SEVERAL_RANKS */
    } domains[TRACE_DOMAINS];
};

struct trace_annex {
    struct trace_origin origin;
    struct trace_object {
        uint64_t identity;
        uint64_t destroyed_ns; /* or 0 */
    } objects[];               /* one for each control */
};

_Static_assert(sizeof(struct trace_annex) == 512, "it is part of the file");

#define OF_TAGS 0U /* as a size */

struct trace_name {
    uint64_t identity; /* of its watch; 0 if it is free */
    uint64_t control;
    struct named {
        uint64_t first; /* a tag or an address */
        uint64_t count;
        uint64_t size; /* of an element */
    } named;
    char name[GPUSYNC_PRIV_NAME_SIZE];
};

_Static_assert(sizeof(struct trace_name) == 104, "it is part of the file");

/* A trace's part in device memory. */
struct trace_device_part {
    gpusync_priv_ledger ledger;
    uint64_t ids_drawn; /* by resets on streams */
    uint32_t owners[GPUSYNC_PRIV_FIRST_NOTE + TRACE_NOTES];
    _Alignas(GPUSYNC_STATE_ALIGN) gpusync_priv_mirror mirrors[]; /* one for each control */
};

/* A trace, as the context that owns it holds it. */
struct trace {
    gpusync_priv_trace *host;
    gpusync_priv_trace *on_device;
    struct trace_annex *annex;
    size_t size;
    char *path; /* of its file, if it has one */
    void *lock; /* a mapping that holds the file's lock */
    struct trace_device_part *device_part;
    uint64_t *aborts;     /* by index, in pinned memory: how often it has been aborted */
    _Atomic bool *in_use; /* by index */
    uint32_t *free_queue; /* a ring of the other indices */
    uint32_t free_first;
    uint32_t free_count;
    uint32_t last_failed; /* where to look for a failed object first */
    uint64_t serial;      /* the last that was drawn */
    uint32_t host_tickets;
    bool host_busy[GPUSYNC_PRIV_HOST_RECORDS];
};

/* Indices of a control's unlisted[]. Each word has one writing side, as links may lack atomics. */
enum {
    UNLISTED_BY_KERNELS,
    UNLISTED_BY_HOST
};

/* Without the annex and the names. */
static inline size_t trace_size(uint64_t controls, uint64_t notes)
{
    return sizeof(gpusync_priv_trace) + controls * sizeof(gpusync_control) +
           notes * sizeof(gpusync_priv_note);
}

static inline size_t annex_size(uint64_t controls)
{
    return sizeof(struct trace_annex) + controls * sizeof(struct trace_object);
}

/* NULL if it has none, as in format 1. */
static inline struct trace_annex *trace_annex(const gpusync_priv_trace *trace)
{
    return trace->annex_size ? (void *)((char *)trace + trace_size(trace->controls, trace->notes))
                             : NULL;
}

static inline struct trace_name *trace_names(const gpusync_priv_trace *trace)
{
    return (void *)((char *)trace + trace_size(trace->controls, trace->notes) + trace->annex_size);
}

static inline size_t whole_trace_size(uint64_t controls, uint64_t notes, uint64_t names)
{
    return trace_size(controls, notes) + annex_size(controls) + names * sizeof(struct trace_name);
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
