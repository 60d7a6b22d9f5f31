/* The two forms of a report, whose findings are in order. */
#ifndef GPUSYNC_LIB_REPORT_PRINT_H
#define GPUSYNC_LIB_REPORT_PRINT_H

#include "report/finding.h"

/* Text that fits a screen, and says what it has left out. */
void gpusync_print_screen(struct report *report, struct text *text);
/* Everything. */
void gpusync_print_json(struct report *report, struct text *text);

#endif
