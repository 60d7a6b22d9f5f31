/* Choosing a report's entries. */
#ifndef GPUSYNC_LIB_REPORT_COLLECT_H
#define GPUSYNC_LIB_REPORT_COLLECT_H

#include "report/finding.h"

/* Fills the report's entries from its sources. */
void gpusync_report_collect(struct report *report);

#endif
