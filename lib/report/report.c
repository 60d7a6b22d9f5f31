/* The steps of a report, in their order. */
#include "report/report.h"

#include "report/kinds.h"
#include "report/order.h"
#include "report/phrases.h"
#include "report/print.h"

void gpusync_report_print(struct report *report, struct text *text)
{
    gpusync_report_merge(report);
    gpusync_report_order(report);
    if (report->flags & GPUSYNC_REPORT_JSON) {
        gpusync_print_json(report, text);
    } else {
        gpusync_report_fold(report);
        gpusync_print_screen(report, text);
    }
}

void gpusync_report_live(const gpusync_priv_trace *trace, uint32_t only, uint32_t flags,
                         struct text *text)
{
    struct run run = {.sources = 1, .life = LIFE_RUNNING};
    struct source source = {.run = &run, .life = LIFE_RUNNING};
    struct report report = {.sources = &source, .source_count = trace != NULL, .flags = flags};
    if (trace)
        gpusync_report_collect(&report, &source, trace, only);
    gpusync_report_print(&report, text);
    gpusync_report_release(&report);
}

static struct finding *first_to_explain(struct finding *findings, gpusync_status status)
{
    struct finding *fault = findings;
    while (fault && !(fault->is_own && fault->is_first_fault))
        fault = fault->next[IN_REPORT];
    FOR_EACH (finding, findings, IN_REPORT) {
        /* The starved wait of a queue may not have timed out yet. */
        const bool is_in_its_queue =
            fault && finding->tier == fault->tier && !finding->record.status;
        if (finding->is_own &&
            (finding == fault || finding->record.status == status || is_in_its_queue))
            return finding;
    }
    return NULL;
}

void gpusync_report_explain(const gpusync_priv_trace *trace, uint32_t index, gpusync_status status,
                            struct text *text)
{
    struct run run = {.sources = 1, .life = LIFE_RUNNING};
    struct source source = {.run = &run, .life = LIFE_RUNNING};
    struct report report = {.sources = &source, .source_count = 1};
    gpusync_report_collect(&report, &source, trace, index);
    gpusync_report_merge(&report);
    gpusync_report_order(&report);
    struct finding *finding = first_to_explain(report.first, status);
    gpusync_report_fold(&report);
    if (finding)
        gpusync_put_finding(finding, text);
    if (finding && gpusync_may_be_held_back(finding))
        put(text, "; " HELD_BACK);
    gpusync_report_release(&report);
}
