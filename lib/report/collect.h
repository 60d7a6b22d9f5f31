/* Copying the waits that matter out of traces. */
#ifndef GPUSYNC_LIB_REPORT_COLLECT_H
#define GPUSYNC_LIB_REPORT_COLLECT_H

#include "report/finding.h"

#define EVERY_OBJECT UINT32_MAX

/* Describes the trace in @p source, whose life must be set, and adds its waits to the report: all,
 * or those of the object at index @p only and of its peers there. The trace can then go. */
void gpusync_report_collect(struct report *report, struct source *source,
                            const gpusync_priv_trace *trace, uint32_t only);

/* Gives back the memory of the findings. */
void gpusync_report_release(struct report *report);

#endif
