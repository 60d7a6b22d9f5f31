/* The sentences of waits for mutexes, semaphores and latches. */
#ifndef GPUSYNC_LIB_REPORT_LOCKS_H
#define GPUSYNC_LIB_REPORT_LOCKS_H

#include "report/finding.h"

void gpusync_put_mutex(struct finding *finding, struct text *text);
void gpusync_put_semaphore(struct finding *finding, struct text *text);
void gpusync_put_latch(struct finding *finding, struct text *text);

#endif
