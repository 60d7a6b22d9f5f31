/* Choosing the records that matter, and merging those that say the same. */
#include "report/report.h"

static uint64_t mix(uint64_t key, uint64_t value)
{
    return (key ^ value ^ key >> 29) * 0x100000001B3U;
}

/* Ranks that miss the same ranks at a barrier of the same name are one finding, whatever their
 * indices. So are the waiters of one signal, of one round and of one span. */
static uint64_t key_of(const gpusync_control *control, const gpusync_priv_record *record,
                       const void *place)
{
    uint64_t key =
        mix(mix(mix(mix(1, record->kind), record->state), record->status), control->type);
    if (on_signal(record))
        return mix(mix(mix(mix(key, (uintptr_t)control), record->peer), record->expected),
                   record->detail);
    if (record->state == GPUSYNC_PRIV_RECORD_DONE)
        return mix(key, (uintptr_t)place);
    if (!among_ranks(record))
        return mix(mix(mix(key, (uintptr_t)control), record->index),
                   on_grid(record) ? record->address : record->block);
    for (size_t i = 0; i < sizeof control->name && control->name[i]; i++)
        key = mix(key, (unsigned char)control->name[i]);
    for (uint64_t i = 0; i < listed_ranges(record); i++)
        key = mix(mix(key, range_end(control, record, i, false)),
                  range_end(control, record, i, true));
    return mix(key, record->missing ? record->missing
                                    : ~(record->peer + control->world_rank - control->lsa_rank));
}

enum {
    HISTORY,
    IDLE,
    WAITING,
    FAILED
};

static uint32_t urgency_of(const gpusync_priv_record *record)
{
    switch (record->state) {
    case GPUSYNC_PRIV_RECORD_DONE:
        return HISTORY;
    case GPUSYNC_PRIV_RECORD_IDLE:
        return IDLE;
    case GPUSYNC_PRIV_RECORD_WAITING:
        return WAITING;
    default:
        return FAILED;
    }
}

static bool outranks(const struct entry *a, const struct entry *b)
{
    return a->urgency != b->urgency ? a->urgency > b->urgency : a->waited_ms > b->waited_ms;
}

/* With no room left, the entry that matters least is only counted. */
static void keep(struct report *report, struct entry entry)
{
    if (report->count < report->capacity) {
        report->entries[report->count++] = entry;
        return;
    }
    struct entry *least = &entry;
    for (size_t i = 0; i < report->count && !report->only; i++)
        if (outranks(least, &report->entries[i]))
            least = &report->entries[i];
    if (least->urgency >= WAITING)
        report->left_out += least->waiters ? least->waiters : 1;
    *least = entry;
}

static void add(struct report *report, size_t source, const gpusync_control *control,
                const void *place, const gpusync_priv_record *record)
{
    const uint32_t urgency = urgency_of(record);
    struct entry entry = {.control = control,
                          .place = place,
                          .key = key_of(control, record, place),
                          .source = (uint32_t)source,
                          .index = (uint32_t)record->index,
                          .rank = (uint32_t)control->world_rank,
                          .waited_ms = (uint32_t)(record->waited_ns / GPUSYNC_PRIV_MS),
                          .waiters = on_signal(record) && (urgency == IDLE || urgency == WAITING),
                          .urgency = urgency};
    for (size_t i = 0; i < report->count && !among_ranks(record); i++) {
        struct entry *same = &report->entries[i];
        if (same->key == entry.key) {
            entry.waiters = same->waiters += entry.waiters;
            if (outranks(&entry, same))
                *same = entry;
            return;
        }
    }
    keep(report, entry);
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

/* Faults come first. */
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
            gpusync_trace_read(&control->fault, &record);
            if (record.state != GPUSYNC_PRIV_RECORD_EMPTY || load_word(&control->foreign_layout))
                add(report, source, control, &control->fault, &record);
        }
    }
    for (size_t source = 0; source < report->source_count && !(report->only && report->count);
         source++) {
        const gpusync_priv_trace *trace = report->sources[source].trace;
        for (size_t i = 0; i < trace_places(trace); i++) {
            const gpusync_control *control = gpusync_trace_read_place(trace, i, &record);
            if (report->only &&
                (control != report->only || record.state != GPUSYNC_PRIV_RECORD_FAILED))
                continue;
            if (control && matters(report, control, &record))
                add(report, source, control, trace_place(trace, i), &record);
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
        struct finding finding = {.report = report,
                                  .key = entry->key,
                                  .waiters = entry->waiters,
                                  .control = entry->control};
        gpusync_trace_read(entry->place, &finding.record);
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

/* Returns how many waits have no place, and unless it is JSON says so for each object. */
static uint64_t print_unlisted(const struct report *report, struct text *text)
{
    uint64_t count = 0;
    for (size_t i = 0; i < report->source_count; i++) {
        const gpusync_priv_trace *trace = report->sources[i].trace;
        for (uint64_t slot = 0; slot < trace->controls; slot++) {
            const gpusync_control *control = trace_control(trace, slot);
            const struct unlisted unlisted = gpusync_trace_read_unlisted(control);
            count += unlisted.count;
            if (!unlisted.count || (report->flags & GPUSYNC_REPORT_JSON))
                continue;
            if (report->source_count > 1)
                gpusync_text_put(text, "process %u: ", trace->pid);
            gpusync_finding_print_unlisted(control, unlisted, text);
        }
    }
    return count;
}

void gpusync_report_print(struct report *report, struct text *text)
{
    const bool json = report->flags & GPUSYNC_REPORT_JSON;
    gather(report);
    gpusync_text_put(text, json ? "{\"processes\": [" : "");
    print_sources(report, text);
    gpusync_text_put(text, json ? "\n], \"findings\": [" : "");
    print_findings(report, text);
    if (report->only)
        return;

    const uint64_t unlisted = print_unlisted(report, text);
    uint64_t dropped = 0; /* by release 1.0, whose waits tried for a record only once */
    for (size_t i = 0; i < report->source_count; i++)
        dropped += load_word(&report->sources[i].trace->overflow) +
                   load_word(&report->sources[i].trace->host_overflow);
    if (json) {
        gpusync_text_put(text, "\n], \"unrecorded_waits\": %u}\n",
                         unlisted + report->left_out + dropped);
        return;
    }
    if (report->left_out)
        gpusync_text_put(text, "%u more did not fit this report\n", report->left_out);
    if (report->count && dropped)
        gpusync_text_put(text, "%u slow waits have gone unrecorded since the start\n", dropped);
    if (!report->count && !unlisted && report->from_files)
        gpusync_text_put(text, "nothing is waiting, and nothing has failed\n");
}
