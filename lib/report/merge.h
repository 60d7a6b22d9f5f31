/* The rules by which waits become one finding. Each kind of wait names one. */
#ifndef GPUSYNC_LIB_REPORT_MERGE_H
#define GPUSYNC_LIB_REPORT_MERGE_H

#include "report/finding.h"

struct merge_rule {
    /* Mixes into @p key what two waits must have in common. */
    uint64_t (*mix)(uint64_t key, const gpusync_control *control,
                    const gpusync_priv_record *record);
    bool merges_history; /* otherwise each wait that ended well is a finding */
    bool counts_waiters;
    /* The waiters and the missing are ranks. Each waiter keeps its entry, so that all are named. */
    bool across_ranks;
};

/* The waiters of one round of one barrier. */
extern const struct merge_rule gpusync_merge_by_round;
/* The waiters of one block, at one index. */
extern const struct merge_rule gpusync_merge_by_block;
/* Those that need the same of one signal. */
extern const struct merge_rule gpusync_merge_by_target;
/* Ranks that miss the same ranks at a barrier of the same name, whatever their indices. */
extern const struct merge_rule gpusync_merge_by_missing_ranks;
extern const struct merge_rule gpusync_merge_never;

/* Waits of different kinds, states or statuses never share a key, under any rule. */
uint64_t gpusync_merge_key(const struct merge_rule *rule, const gpusync_control *control,
                           const void *place, const gpusync_priv_record *record);

#endif
