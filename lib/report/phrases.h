/* The pieces that the sentences of findings share. */
#ifndef GPUSYNC_LIB_REPORT_PHRASES_H
#define GPUSYNC_LIB_REPORT_PHRASES_H

#include "report/finding.h"

#define put gpusync_text_put

/* Looks a word of a trace up in an array of names. */
#define NAME(names, i) ((i) < COUNT_OF(names) ? (names)[i] : "unknown")

/* What the members of a finding differ in. */
enum members {
    RANKS,
    INDICES,
    SIGNALS,
    ELEMENTS,
    BLOCKS,
    PROCESSES
};

/* Writes one range of the missing. */
typedef void put_range_fn(const struct finding *finding, struct text *text, struct range range);

/* Some of the missing, and what to call them. */
struct missing {
    const char *noun;
    put_range_fn *put_range;
    bool unstarted; /* those that never opened the barrier, or else the others */
    uint64_t count;
};

const char *gpusync_phrase_status(uint64_t status);

/* `grid barrier "halo"`, "signal #3" or "domain of ranks 0-7". */
void gpusync_put_subject(struct text *text, const struct subject *object);

/* Whether a GPU may be holding back the kernel that it waits for, as these words then say. */
bool gpusync_may_be_held_back(const struct finding *finding);
#define HELD_BACK                                                                                 \
    "a sender or rank that never started may be held back: streams share hardware queues, and a " \
    "first launch waits for running kernels if it loads code or needs over 1 KiB of stack"

/* All that is said of a finding, with no newline. */
void gpusync_put_finding(struct finding *finding, struct text *text);

/* "waiting for 10.0 s", "timed out after 10.0 s" and so on. */
void gpusync_put_outcome(struct text *text, const gpusync_priv_record *record);

/* "block (3,0,0) waiting for 1.0 s". */
void gpusync_put_waiting_block(const struct finding *finding, struct text *text);

/* " >= 5, and last saw 0". */
void gpusync_put_comparison(struct text *text, const gpusync_priv_record *record);

/* "; at least 300 wait for that", of a kind whose waiters in one block share a note. */
void gpusync_put_least_waiters(const struct finding *finding, struct text *text);

/* "(3,1,0)", or just @p flat_id if the participants are not simply the blocks. */
void gpusync_put_block(struct text *text, const gpusync_priv_record *record, uint64_t flat_id);

void gpusync_sort_members(struct finding **members, enum members which);
/* "ranks 0-4, 6", or only the first few runs "and 12 more". Both sort the list. */
void gpusync_put_members(struct finding **members, struct text *text, enum members which);
/* "[0, 4], [6, 6]". */
void gpusync_put_members_json(struct finding **members, struct text *text, enum members which);

/* "blocks (2,0,0) to (5,0,0), (9,0,0) and 3 more". */
void gpusync_put_missing(const struct finding *finding, struct text *text, struct missing missing);

/* " has not arrived", " were late" and so on, for @p count participants. */
const char *gpusync_phrase_not_arrived(const gpusync_priv_record *record, uint64_t count);

#endif
