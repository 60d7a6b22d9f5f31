/* The kinds of wait whose waiters are ranks. */
#ifndef GPUSYNC_LIB_REPORT_RANKS_H
#define GPUSYNC_LIB_REPORT_RANKS_H

#include "report/finding.h"

void gpusync_put_lsa(struct finding *finding, struct text *text);
void gpusync_put_link_check(struct finding *finding, struct text *text);
void gpusync_put_reset(struct finding *finding, struct text *text);
void gpusync_put_world(struct finding *finding, struct text *text);
void gpusync_put_proxy(struct finding *finding, struct text *text);
void gpusync_put_collective(struct finding *finding, struct text *text);

struct finding *gpusync_judge_proxies(struct finding *group);
struct finding *gpusync_judge_collectives(struct finding *group);

/* Whether only later blocks wait, at later indices of a set. */
bool gpusync_may_have_fewer_blocks(const struct finding *finding);
/* Whether the first missing rank has never come to this index, or maybe to any. */
bool gpusync_misses_a_new_rank(const struct finding *finding);

#endif
