/* Choosing the records that matter, and merging those that say the same. */
#include "report.h"

#include <errno.h>
#include <string.h>

#include "context.h"

static uint64_t mix(uint64_t key, uint64_t value)
{
    return (key ^ value ^ key >> 29) * 0x100000001B3U;
}

/* Ranks that miss the same ranks at a barrier of the same name are one finding, whatever their
 * indices. So are the waiters of one signal. */
static uint64_t key_of(const gpusync_control *control, const gpusync_priv_record *record,
                       const void *place)
{
    uint64_t key =
        mix(mix(mix(mix(1, record->kind), record->state), record->status), control->type);
    if (record->kind == GPUSYNC_PRIV_WAIT_SIGNAL || record->kind == GPUSYNC_PRIV_WAIT_HOST_SIGNAL)
        return mix(mix(mix(mix(key, (uintptr_t)control), record->peer), record->expected),
                   record->detail);
    if (!among_ranks(record) || record->state == GPUSYNC_PRIV_RECORD_DONE)
        return mix(key, (uintptr_t)place);
    for (size_t i = 0; i < sizeof control->name && control->name[i]; i++)
        key = mix(key, (unsigned char)control->name[i]);
    for (uint64_t i = 0; i < listed_ranges(record); i++)
        key = mix(mix(key, range_end(control, record, i, false)),
                  range_end(control, record, i, true));
    return mix(key, record->missing ? record->missing
                                    : ~(record->peer + control->world_rank - control->lsa_rank));
}

static void add(struct report *report, size_t source, const gpusync_control *control,
                const gpusync_priv_record *place, const gpusync_priv_record *record)
{
    if (report->count == report->capacity) {
        report->left_out++;
        return;
    }
    report->entries[report->count++] =
        (struct entry){.control = control,
                       .record = place,
                       .key = key_of(control, record, place),
                       .source = (uint32_t)source,
                       .index = (uint32_t)record->index,
                       .rank = (uint32_t)control->world_rank,
                       .waited_ms = (uint32_t)(record->waited_ns / GPUSYNC_PRIV_MS)};
}

static bool matters(const struct report *report, const gpusync_control *control,
                    const gpusync_priv_record *record)
{
    if (record->state == GPUSYNC_PRIV_RECORD_EMPTY || record->state == GPUSYNC_PRIV_RECORD_DONE)
        return record->state == GPUSYNC_PRIV_RECORD_DONE &&
               (report->flags & GPUSYNC_REPORT_HISTORY);
    if (record->state != GPUSYNC_PRIV_RECORD_FAILED)
        return true;
    /* The first fault speaks for a grid. Other indices and signals fail on their own. */
    return load_word(&control->status) &&
           (among_ranks(record) || record->kind >= GPUSYNC_PRIV_WAIT_SIGNAL);
}

/* Faults come first, so that they are the last thing to be left out. */
static void gather(struct report *report)
{
    gpusync_priv_record record;
    for (size_t source = 0; source < report->source_count; source++) {
        const gpusync_priv_trace *trace = report->sources[source].trace;
        for (uint64_t slot = 0; slot < trace->controls; slot++) {
            const gpusync_control *control = trace_control(trace, slot);
            if (!load_word(&control->id) || !load_word(&control->status) ||
                (report->only && control != report->only))
                continue;
            gpusync_trace_read_record(&control->fault, &record);
            if (record.state != GPUSYNC_PRIV_RECORD_EMPTY || load_word(&control->foreign_layout))
                add(report, source, control, &control->fault, &record);
        }
    }
    for (size_t source = 0; source < report->source_count && !(report->only && report->count);
         source++) {
        const gpusync_priv_trace *trace = report->sources[source].trace;
        for (size_t i = 0; i < GPUSYNC_PRIV_RECORDS; i++) {
            gpusync_trace_read_record(&trace->records[i], &record);
            if (record.object == 0 || record.object % TRACE_MAX_CONTROLS >= trace->controls)
                continue;
            const gpusync_control *control =
                trace_control(trace, record.object % TRACE_MAX_CONTROLS);
            if (report->only &&
                (control != report->only || record.state != GPUSYNC_PRIV_RECORD_FAILED))
                continue;
            if (load_word(&control->id) == record.object && matters(report, control, &record))
                add(report, source, control, &trace->records[i], &record);
        }
    }
}

/* The entry that speaks for entry @p at's finding, or NULL if an earlier one has its key. */
static const struct entry *speaker(const struct report *report, size_t at)
{
    const struct entry *longest = &report->entries[at];
    for (size_t i = 0; i < report->count; i++) {
        const struct entry *entry = &report->entries[i];
        if (entry->key == longest->key && i < at)
            return NULL;
        if (entry->key == longest->key && entry->waited_ms > longest->waited_ms)
            longest = entry;
    }
    return longest;
}

static void print_sources(const struct report *report, struct text *text)
{
    for (size_t i = 0; i < report->source_count; i++) {
        const gpusync_priv_trace *trace = report->sources[i].trace;
        const bool running = report->sources[i].running;
        if (report->flags & GPUSYNC_REPORT_JSON)
            gpusync_text_put(
                text, "%s\n  {\"pid\": %u, \"label\": \"%q\", \"device\": \"%q\", \"running\": %s}",
                i ? "," : "", trace->pid, trace->label, trace->device, running ? "true" : "false");
        else if (report->from_files)
            gpusync_text_put(text, "process %u (%q%s%q) %s\n", trace->pid, trace->label,
                             *trace->label ? "; " : "", trace->device,
                             running ? "is running" : "has ended");
    }
}

static void print_findings(const struct report *report, struct text *text)
{
    for (size_t i = 0; i < report->count; i++) {
        const struct entry *entry = speaker(report, i);
        if (!entry)
            continue;
        struct finding finding = {.report = report, .key = entry->key, .control = entry->control};
        gpusync_trace_read_record(entry->record, &finding.record);
        const uint64_t pid = report->sources[entry->source].trace->pid;
        if (report->flags & GPUSYNC_REPORT_JSON) {
            gpusync_text_put(text, "%s\n  {\"pid\": %u, ", i ? "," : "", pid);
            gpusync_finding_print_json(&finding, text);
            gpusync_text_put(text, "}");
            continue;
        }
        if (report->source_count > 1 && !among_ranks(&finding.record) &&
            finding.record.kind != GPUSYNC_PRIV_WAIT_PROXY)
            gpusync_text_put(text, "process %u: ", pid);
        gpusync_finding_print(&finding, text);
        if (report->only)
            return;
        gpusync_text_put(text, "\n");
    }
}

void gpusync_report_print(struct report *report, struct text *text)
{
    gather(report);
    for (size_t i = 0; i < report->source_count && !report->only; i++)
        report->left_out += load_word(&report->sources[i].trace->overflow) +
                            load_word(&report->sources[i].trace->host_overflow);

    const bool json = report->flags & GPUSYNC_REPORT_JSON;
    gpusync_text_put(text, json ? "{\"processes\": [" : "");
    print_sources(report, text);
    gpusync_text_put(text, json ? "\n], \"findings\": [" : "");
    print_findings(report, text);
    if (json)
        gpusync_text_put(text, "\n], \"unrecorded_waits\": %u}\n", report->left_out);
    else if (report->count && report->left_out && !report->only)
        gpusync_text_put(text, "%u slow waits have gone unrecorded since the start\n",
                         report->left_out);
    else if (!report->count && report->from_files)
        gpusync_text_put(text, "nothing is waiting, and nothing has failed\n");
}

static bool print_context(const gpusync_context *context, uint32_t flags, struct text *text)
{
    struct entry entries[GPUSYNC_PRIV_RECORDS + 64];
    const struct source source = {.trace = context ? context->trace.host : NULL, .running = true};
    struct report report = {.sources = &source,
                            .source_count = context && knows_flags(flags),
                            .flags = flags,
                            .entries = entries,
                            .capacity = COUNT_OF(entries)};
    gpusync_report_print(&report, text);
    return gpusync_text_finish(text);
}

size_t gpusync_report_format(const gpusync_context *context, uint32_t flags, char *buffer,
                             size_t size)
{
    struct text text = {.fd = -1, .buffer = buffer, .size = buffer ? size : 0};
    print_context(context, flags, &text);
    return text.length;
}

gpusync_status gpusync_report_write(const gpusync_context *context, uint32_t flags, int fd)
{
    if (!context || fd < 0 || !knows_flags(flags))
        return GPUSYNC_MISUSE;
    const int saved = errno;
    struct text text = {.fd = fd};
    const bool written = print_context(context, flags, &text);
    errno = saved;
    return written ? GPUSYNC_OK : GPUSYNC_SYSTEM_ERROR;
}
