/* What reports say of waits in the user's own protocols. */
#ifndef GPUSYNC_LIB_REPORT_WATCHES_H
#define GPUSYNC_LIB_REPORT_WATCHES_H

#include "report/finding.h"

/* Fills in the finding's site from its @p note and the trace's names, if its kind has one. */
void gpusync_find_site(struct finding *finding, const gpusync_priv_trace *trace,
                       const gpusync_priv_note *note);

void gpusync_put_watch(struct finding *finding, struct text *text);

/* The site's keys, each with a comma after it. */
void gpusync_put_site_json(const struct finding *finding, struct text *text);

#endif
