/* Putting the likeliest cause first. */
#ifndef GPUSYNC_LIB_REPORT_ORDER_H
#define GPUSYNC_LIB_REPORT_ORDER_H

#include "report/finding.h"

/* Sorts the report's findings by run, and numbers the runs that have any. */
void gpusync_report_order(struct report *report);

#endif
