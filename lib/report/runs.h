/* Telling which traces belong together. */
#ifndef GPUSYNC_LIB_REPORT_RUNS_H
#define GPUSYNC_LIB_REPORT_RUNS_H

#include "report/finding.h"

/* Gives each source one of the zeroed @p runs, of which there must be as many as sources. */
gpusync_status gpusync_report_find_runs(struct report *report, struct run *runs);

#endif
