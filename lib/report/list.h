/* Sorting and grouping lists of findings. A signal handler may not call qsort(). */
#ifndef GPUSYNC_LIB_REPORT_LIST_H
#define GPUSYNC_LIB_REPORT_LIST_H

#include "report/finding.h"

/* Where a finding sorts: the first word that differs decides. */
struct standing {
    uint64_t words[8];
};

typedef struct standing standing_fn(const struct finding *finding);

bool gpusync_stands_before(const struct standing *a, const struct standing *b);

static inline struct standing by_key(const struct finding *finding)
{
    return (struct standing){{finding->key.scope, finding->key.word}};
}

static inline struct standing by_position(const struct finding *finding)
{
    return (struct standing){{finding->position}};
}

/* It keeps the order of equals. */
struct finding *gpusync_list_sort(struct finding *list, enum link link, standing_fn *standing);

/* Gives @p visit each list of the findings that have one key, and joins the lists that it returns.
 * Within each, the order is kept. */
struct finding *gpusync_list_group(struct finding *list,
                                   struct finding *(*visit)(struct finding *group));

#endif
