/* Whole reports. */
#ifndef GPUSYNC_LIB_REPORT_REPORT_H
#define GPUSYNC_LIB_REPORT_REPORT_H

#include "report/finding.h"

static inline bool knows_flags(uint32_t flags)
{
    return !(flags & ~(GPUSYNC_REPORT_JSON | GPUSYNC_REPORT_HISTORY));
}

/* Fills the report's entries, and prints them. */
void gpusync_report_print(struct report *report, struct text *text);

#endif
