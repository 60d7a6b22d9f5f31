/* Whole reports. */
#ifndef GPUSYNC_LIB_REPORT_REPORT_H
#define GPUSYNC_LIB_REPORT_REPORT_H

#include "report/collect.h"

static inline bool knows_flags(uint32_t flags)
{
    return !(flags & ~(GPUSYNC_REPORT_JSON | GPUSYNC_REPORT_HISTORY));
}

/* Prints what has been collected, once the sources have their runs. */
void gpusync_report_print(struct report *report, struct text *text);

/* A report on a trace of this process, or an empty one if @p trace is NULL. @p only is an object's
 * index, or EVERY_OBJECT. */
void gpusync_report_live(const gpusync_priv_trace *trace, uint32_t only, uint32_t flags,
                         struct text *text);

/* The first line of that report which explains why the object at @p index has this @p status. */
void gpusync_report_explain(const gpusync_priv_trace *trace, uint32_t index, gpusync_status status,
                            struct text *text);

#endif
