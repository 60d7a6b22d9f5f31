/* What a report is made of. Everything in this folder but files.c is async-signal-safe, and none of
 * it trusts a word of a trace.
 *
 *   source   one trace
 *   entry    a wait that is worth reporting, standing also for those that were merged into it
 *   key      a hash of what a wait says; waits with one key say the same
 *   finding  the entries with one key: a line of text, or an object of JSON */
#ifndef GPUSYNC_LIB_REPORT_FINDING_H
#define GPUSYNC_LIB_REPORT_FINDING_H

#include <gpusync/report.h>

#include "base/text.h"
#include "trace/file.h"
#include "trace/read.h"

/* From what matters least to what matters most. */
enum urgency {
    URGENCY_HISTORY,
    URGENCY_IDLE,
    URGENCY_WAITING,
    URGENCY_FAILED
};

/* Small, since a signal handler's stack holds hundreds. The wait is read again to be printed. */
struct entry {
    const gpusync_control *control;
    const void *place;
    uint64_t key;
    uint32_t source;
    uint32_t index;
    uint32_t rank;
    uint32_t waited_ms;
    uint32_t waiters; /* that are still waiting, if its kind counts them */
    enum urgency urgency : 8;
    bool is_torn;
};

/* Which of two entries with one key stands for both. */
static inline bool says_more(const struct entry *a, const struct entry *b)
{
    return a->is_torn != b->is_torn ? b->is_torn : a->waited_ms > b->waited_ms;
}

struct report {
    const struct source *sources;
    size_t source_count;
    uint32_t flags;
    bool from_files;
    const gpusync_control *only_fault_of; /* if set, just this object's first failure */
    struct entry *entries;
    size_t capacity;
    size_t count;
    uint64_t left_out; /* for want of entries */
};

struct finding {
    const struct report *report;
    const char *kind_name;
    uint64_t key;
    uint64_t waiters;
    /* Of its longest wait. */
    const gpusync_control *control;
    const gpusync_priv_record *record;
    uint64_t id_offset; /* turns the ids in the record's ranges into those that people know */
};

/*       63    62  32 31    0
 * [ unstarted | last | first ]   A range of the missing, in a record. */
struct range {
    uint64_t first;
    uint64_t last;
    bool unstarted; /* they never opened the barrier */
};

static inline uint64_t listed_ranges(const gpusync_priv_record *record)
{
    return record->range_count < GPUSYNC_PRIV_RANGES ? record->range_count : GPUSYNC_PRIV_RANGES;
}

static inline struct range missing_range(const gpusync_priv_record *record, uint64_t i,
                                         uint64_t id_offset)
{
    const uint64_t word = record->ranges[i];
    return (struct range){.first = (uint32_t)word + id_offset,
                          .last = ((word & ~GPUSYNC_PRIV_RANGE_UNSTARTED) >> 32) + id_offset,
                          .unstarted = (word & GPUSYNC_PRIV_RANGE_UNSTARTED) != 0};
}

/* The world rank of LSA rank 0. */
static inline uint64_t first_world_rank(const gpusync_control *control)
{
    return control->world_rank - control->lsa_rank;
}

#endif
