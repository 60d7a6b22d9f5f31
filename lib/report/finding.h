/* From traces to findings. Everything here is async-signal-safe and trusts no word of a trace. */
#ifndef GPUSYNC_LIB_REPORT_FINDING_H
#define GPUSYNC_LIB_REPORT_FINDING_H

#include <gpusync/report.h>

#include "base/text.h"
#include "trace/file.h"
#include "trace/read.h"

/* Waits worth reporting that say the same, and the longest of them. Ranks keep an entry each, and
 * those with the same key make one finding. */
struct entry {
    const gpusync_control *control;
    const void *place;
    uint64_t key;
    uint32_t source;
    uint32_t index;
    uint32_t rank;
    uint32_t waited_ms;
    uint32_t waiters; /* that are still waiting, if the finding counts them */
    uint32_t urgency;
};

struct report {
    const struct source *sources;
    size_t source_count;
    uint32_t flags;
    bool from_files;
    const gpusync_control *only; /* if set, just this object's first fault */
    struct entry *entries;
    size_t capacity;
    size_t count;
    uint64_t left_out; /* for want of entries */
};

/* One finding: the longest wait among the entries that share a key. */
struct finding {
    const struct report *report;
    uint64_t key;
    uint64_t waiters;
    const gpusync_control *control;
    gpusync_priv_record record;
};

static inline uint64_t listed_ranges(const gpusync_priv_record *record)
{
    return record->range_count < GPUSYNC_PRIV_RANGES ? record->range_count : GPUSYNC_PRIV_RANGES;
}

/* The ends of a range of the missing, as flat block ids or world ranks. */
static inline uint64_t range_end(const gpusync_control *control, const gpusync_priv_record *record,
                                 uint64_t i, bool last)
{
    const uint64_t end = last ? (record->ranges[i] & ~GPUSYNC_PRIV_RANGE_UNSTARTED) >> 32
                              : (uint32_t)record->ranges[i];
    return among_ranks(record) ? end + control->world_rank - control->lsa_rank : end;
}

/* finding.c: the finding as one sentence, or as the members of a JSON object. */
void gpusync_finding_print(const struct finding *finding, struct text *text);
void gpusync_finding_print_json(const struct finding *finding, struct text *text);
void gpusync_finding_print_unlisted(const gpusync_control *control, struct unlisted unlisted,
                                    struct text *text);

#endif
