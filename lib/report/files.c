/* One report on the trace files of any processes. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "report/report.h"
#include "trace/file.h"

gpusync_status gpusync_report_files(const char *const *paths, size_t count, uint32_t flags, int fd)
{
    REQUIRE(paths);
    if (fd < 0 || !knows_flags(flags))
        return FAIL(GPUSYNC_MISUSE, "cannot report to descriptor %d with the flags %#x", fd, flags);
    if (count == 0)
        return FAIL(GPUSYNC_MISUSE, "there are no trace files to report on");
    struct source *sources = calloc(count, sizeof *sources);
    if (!sources)
        return OUT_OF_MEMORY();
    struct report report = {
        .sources = sources, .source_count = count, .flags = flags, .from_files = true};
    gpusync_status status = GPUSYNC_OK;
    for (size_t i = 0; i < count && !status; i++) {
        status = paths[i] ? gpusync_trace_file_load(paths[i], &sources[i])
                          : FAIL(GPUSYNC_MISUSE, "path %zu is NULL", i);
        report.capacity += status ? 0 : trace_places(sources[i].trace) + sources[i].trace->controls;
    }
    if (!status) {
        report.entries = calloc(report.capacity, sizeof *report.entries);
        status = report.entries ? GPUSYNC_OK : OUT_OF_MEMORY();
    }
    if (!status) {
        struct text text = {.fd = fd};
        gpusync_report_print(&report, &text);
        if (!gpusync_text_finish(&text))
            status = FAIL(GPUSYNC_SYSTEM_ERROR, "cannot write the report: %s", strerror(errno));
    }
    for (size_t i = 0; i < count; i++)
        free((void *)sources[i].trace);
    free(report.entries);
    free(sources);
    return status;
}
