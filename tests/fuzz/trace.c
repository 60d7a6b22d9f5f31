/* libFuzzer target: the trace reader, and the reports that it makes. */
#include <stdlib.h>
#include <string.h>

#include "report.h"

#define CONTROLS 2

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void print(const gpusync_priv_trace *trace, uint32_t flags)
{
    static struct entry entries[400];
    static char output[1 << 16];
    const struct source sources[] = {{trace, true}, {trace, false}};
    struct report report = {.sources = sources,
                            .source_count = 1 + flags / 2,
                            .flags = flags,
                            .from_files = true,
                            .entries = entries,
                            .capacity = COUNT_OF(entries)};
    struct text text = {.fd = -1, .buffer = output, .size = sizeof output};
    gpusync_report_print(&report, &text);
    gpusync_text_finish(&text);
    /* No name may reach a terminal unescaped. */
    for (const char *at = output; *at; at++)
        if ((unsigned char)*at < ' ' && *at != '\n')
            abort();
}

/* Few mutations of a whole file would hit a word that matters. So any other input becomes the
 * controls and the first records of a valid trace. */
static gpusync_priv_trace *build_around(const uint8_t *data, size_t size)
{
    const size_t head =
        size < CONTROLS * sizeof(gpusync_control) ? size : CONTROLS * sizeof(gpusync_control);
    const size_t tail = size - head < 8 * sizeof(gpusync_priv_record)
                            ? size - head
                            : 8 * sizeof(gpusync_priv_record);
    gpusync_priv_trace *trace = calloc(1, trace_size(CONTROLS));
    trace->controls = CONTROLS;
    memcpy(trace_control(trace, 0), data, head);
    memcpy(trace->records, data + head, tail);
    for (uint64_t slot = 0; slot < CONTROLS; slot++)
        trace_control(trace, slot)->id = TRACE_MAX_CONTROLS + slot;
    for (size_t i = 0; i < tail / sizeof *trace->records; i++)
        trace->records[i].object = TRACE_MAX_CONTROLS + trace->records[i].object % (CONTROLS + 1);
    return trace;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    gpusync_priv_trace *trace = memcpy(malloc(size + 1), data, size);
    if (gpusync_trace_check(trace, size) != GPUSYNC_OK) {
        free(trace);
        trace = build_around(data, size);
    }
    print(trace, GPUSYNC_REPORT_JSON);
    print(trace, GPUSYNC_REPORT_HISTORY);
    free(trace);
    return 0;
}
