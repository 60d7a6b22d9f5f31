/* One report on the trace files of any processes. Only one file is in memory at a time. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "report/collect.h"
#include "report/report.h"
#include "report/runs.h"

static gpusync_status add_file(struct report *report, struct source *source, const char *path)
{
    gpusync_priv_trace *trace = NULL;
    TRY(gpusync_trace_file_load(path, &trace, &source->life));
    gpusync_report_collect(report, source, trace, EVERY_OBJECT);
    free(trace);
    const time_t written = (time_t)(source->origin.written_ns / NS_PER_S);
    struct tm date;
    if (written && gmtime_r(&written, &date))
        strftime(source->written, sizeof source->written, "%Y-%m-%d %H:%M:%S UTC", &date);
    return GPUSYNC_OK;
}

static gpusync_status write_report(struct report *report, struct run *runs,
                                   const char *const *paths, int fd)
{
    for (size_t i = 0; i < report->source_count; i++)
        TRY(paths[i] ? add_file(report, &report->sources[i], paths[i])
                     : FAIL(GPUSYNC_MISUSE, "path %zu is NULL", i));
    TRY(gpusync_report_find_runs(report, runs));
    struct text text = {.fd = fd};
    gpusync_report_print(report, &text);
    return gpusync_text_finish(&text)
               ? GPUSYNC_OK
               : FAIL(GPUSYNC_SYSTEM_ERROR, "cannot write the report: %s", strerror(errno));
}

gpusync_status gpusync_report_files(const char *const *paths, size_t count, uint32_t flags, int fd)
{
    REQUIRE(paths);
    if (fd < 0 || !knows_flags(flags))
        return FAIL(GPUSYNC_MISUSE, "cannot report to descriptor %d with the flags %#x", fd, flags);
    if (count == 0)
        return FAIL(GPUSYNC_MISUSE, "there are no trace files to report on");
    struct report report = {.sources = calloc(count, sizeof *report.sources),
                            .source_count = count,
                            .flags = flags,
                            .from_files = true};
    struct run *runs = calloc(count, sizeof *runs);
    const gpusync_status status =
        report.sources && runs ? write_report(&report, runs, paths, fd) : OUT_OF_MEMORY();
    gpusync_report_release(&report);
    free(runs);
    free(report.sources);
    return status;
}
