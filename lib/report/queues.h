/* Finding the head of a queue of waits for signals. */
#ifndef GPUSYNC_LIB_REPORT_QUEUES_H
#define GPUSYNC_LIB_REPORT_QUEUES_H

#include "report/finding.h"

struct finding *gpusync_judge_signals(struct finding *group);

#endif
