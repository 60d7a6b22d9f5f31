/* The rules by which waits become one finding, and findings one line. Each kind of wait names one.
 */
#ifndef GPUSYNC_LIB_REPORT_MERGE_H
#define GPUSYNC_LIB_REPORT_MERGE_H

#include "report/finding.h"

struct merge_rule {
    /* Mixes into @p key what two waits of one object must have in common. */
    uint64_t (*mix)(uint64_t key, const struct finding *wait);
    bool merges_history; /* otherwise each wait that ended well is a finding */
    bool counts_waiters;
    bool across_ranks; /* the waiters and the missing are ranks, each with its own handle */
};

/* The waiters of one round of one barrier. */
extern const struct merge_rule gpusync_merge_by_round;
/* The waiters of one block, at one index. */
extern const struct merge_rule gpusync_merge_by_block;
/* Those that need the same of one signal. */
extern const struct merge_rule gpusync_merge_by_target;
/* Those that need the same of one word, under one tag. */
extern const struct merge_rule gpusync_merge_by_site;
/* The waiters of one lock. */
extern const struct merge_rule gpusync_merge_by_lock;
/* Ranks that miss the same ranks, whatever their indices. */
extern const struct merge_rule gpusync_merge_by_missing_ranks;
/* Ranks that need the same round. */
extern const struct merge_rule gpusync_merge_by_epoch;
/* Ranks in one collective call. */
extern const struct merge_rule gpusync_merge_by_call;
extern const struct merge_rule gpusync_merge_never;

/* The same for every handle of an object, on any rank of one run. */
uint64_t gpusync_identity_across_ranks(const struct subject *object);

/* Lists the report's findings, in no order. Waits of different kinds, states or statuses are never
 * merged, under any rule. */
void gpusync_report_merge(struct report *report);

/* Folds like findings into the first of them. They must be in order, and stay so. */
void gpusync_report_fold(struct report *report);

#endif
