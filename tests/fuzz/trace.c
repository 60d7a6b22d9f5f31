/* libFuzzer target: the trace reader, and the reports that it makes. */
#include <stdlib.h>
#include <string.h>

#include "report/collect.h"
#include "report/report.h"
#include "report/runs.h"

#define CONTROLS 2
#define NOTES 8
#define NAMES 2

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void print(const gpusync_priv_trace *trace, uint32_t flags)
{
    static char output[1 << 16];
    struct run runs[2] = {0};
    struct source sources[] = {{.life = LIFE_RUNNING}, {.life = LIFE_ENDED}};
    struct report report = {
        .sources = sources, .source_count = COUNT_OF(sources), .flags = flags, .from_files = true};
    gpusync_report_collect(&report, &sources[0], trace, EVERY_OBJECT);
    gpusync_report_collect(&report, &sources[1], trace, EVERY_OBJECT);
    sources[1].origin.identity ^= flags & GPUSYNC_REPORT_HISTORY; /* or else it is a copy */
    gpusync_report_find_runs(&report, runs);
    struct text text = {.fd = -1, .buffer = output, .size = sizeof output};
    gpusync_report_print(&report, &text);
    gpusync_text_finish(&text);
    gpusync_report_release(&report);
    /* No name may reach a terminal unescaped. */
    for (const char *at = output; *at; at++)
        if ((unsigned char)*at < ' ' && *at != '\n')
            abort();
}

/* Few mutations of a whole file would hit a word that matters. So any other input becomes the
 * controls, the notes, the annex and the names of a valid trace. Its own first word says which of
 * those is a record. */
static gpusync_priv_trace *build_around(const uint8_t *data, size_t size)
{
    const size_t whole = whole_trace_size(CONTROLS, NOTES, NAMES);
    const size_t room = whole - sizeof(gpusync_priv_trace);
    gpusync_priv_trace *trace = calloc(1, whole);
    trace->controls = CONTROLS;
    trace->notes = NOTES;
    trace->annex_size = annex_size(CONTROLS);
    trace->names = NAMES;
    memcpy(trace + 1, data, size < room ? size : room);
    for (uint64_t slot = 0; slot < CONTROLS; slot++)
        trace_control(trace, slot)->id = TRACE_MAX_CONTROLS + slot;
    for (size_t i = 0; i < NAMES; i++)
        trace_names(trace)[i].identity = trace_annex(trace)->objects->identity;
    gpusync_priv_note *notes = (void *)trace_control(trace, CONTROLS);
    for (size_t i = 0; i < NOTES; i++) {
        uint64_t *object =
            notes[i].is_note ? &notes[i].object : &((gpusync_priv_record *)&notes[i])->object;
        *object = TRACE_MAX_CONTROLS + *object % (CONTROLS + 1);
        /* The last kind is unknown. */
        if (notes[i].is_note)
            notes[i].kind %= GPUSYNC_PRIV_WAIT_KINDS + 1;
        else
            ((gpusync_priv_record *)&notes[i])->kind %= GPUSYNC_PRIV_WAIT_KINDS + 1;
        if (*object % TRACE_MAX_CONTROLS == CONTROLS)
            *object = NO_CONTROL;
    }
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
