/* Printing a report, as text or as JSON. */
#include "report/report.h"

#include "base/clock.h"
#include "report/collect.h"
#include "report/kinds.h"
#include "report/phrases.h"

static void put_object(const gpusync_control *control, struct text *text)
{
    put(text, "%s ", gpusync_type_name(control));
    if (*control->name)
        put(text, "\"%q\"", control->name);
    else
        put(text, "#%u", load_word(&control->id) % TRACE_MAX_CONTROLS);
}

static void put_sentence(const struct finding *finding, const struct kind *kind, struct text *text)
{
    const gpusync_priv_record *record = finding->record;
    const gpusync_control *control = finding->control;
    put_object(control, text);
    const uint64_t stride = load_word(&control->stride);
    const bool is_in_array = stride && record->address;
    if (is_in_array)
        put(text, "[%u]", (record->address - load_word(&control->address)) / stride);

    if (record->state == GPUSYNC_PRIV_RECORD_EMPTY && load_word(&control->foreign_layout))
        put(text,
            ": a kernel was built for layout %u, but its view is from another; this library has "
            "layout %u",
            load_word(&control->foreign_layout), (uint64_t)GPUSYNC_PRIV_LAYOUT);
    else
        kind->put_sentence(finding, text);
}

static void put_json_members(const struct finding *finding, const struct kind *kind,
                             struct text *text)
{
    static const char *const states[] = {[GPUSYNC_PRIV_RECORD_EMPTY] = "unknown",
                                         [GPUSYNC_PRIV_RECORD_WAITING] = "waiting",
                                         [GPUSYNC_PRIV_RECORD_IDLE] = "idle",
                                         [GPUSYNC_PRIV_RECORD_DONE] = "done",
                                         [GPUSYNC_PRIV_RECORD_FAILED] = "failed"};
    const gpusync_priv_record *record = finding->record;
    put(text,
        "\"object\": \"%q\", \"type\": \"%s\", \"kind\": \"%s\", \"state\": \"%s\", \"status\": "
        "\"%s\", ",
        finding->control->name, gpusync_type_name(finding->control), kind->name,
        NAME(states, record->state), gpusync_phrase_status(record->status));
    put(text,
        "\"waited_ns\": %u, \"block\": %u, \"index\": %u, \"expected\": %u, \"seen\": %u, "
        "\"participants\": %u, \"missing\": %u, \"never_started\": %u, ",
        record->waited_ns, record->block, record->index, record->expected, record->seen,
        record->participants, record->missing, record->unstarted);
    put(text, "\"peer\": %u, \"detail\": %u, ", record->peer, record->detail);
    if (finding->waiters > 1)
        put(text, "\"waiters\": %u, ", finding->waiters);
    if (kind->merge->across_ranks) {
        put(text, "\"epoch\": %u, \"last_epoch\": %u, \"waiting_ranks\": [",
            record->expected / GPUSYNC_PRIV_LSA_EPOCH, record->last_epoch);
        gpusync_put_members_json(finding, text, WAITING_RANKS);
        put(text, "], \"indices\": [");
        gpusync_put_members_json(finding, text, WAITING_INDICES);
        put(text, "], ");
    }
    put(text, "\"missing_ranges\": [");
    for (uint64_t i = 0; i < listed_ranges(record); i++) {
        const struct range range = missing_range(record, i, finding->id_offset);
        put(text, "%s{\"first\": %u, \"last\": %u, \"started\": %s}", i ? ", " : "", range.first,
            range.last, range.unstarted ? "false" : "true");
    }
    put(text, "], \"text\": \"");
    text->in_json_string = true;
    put_sentence(finding, kind, text);
    text->in_json_string = false;
    put(text, "\"");
}

/* The longest wait with the key of entry @p at, or NULL if an earlier entry has that key, so that
 * each finding is printed once. */
static const struct entry *longest_of_finding(const struct report *report, size_t at)
{
    const struct entry *longest = &report->entries[at];
    for (size_t i = 0; i < report->count; i++) {
        const struct entry *entry = &report->entries[i];
        if (entry->key == longest->key && i < at)
            return NULL;
        if (entry->key == longest->key && says_more(entry, longest))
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
            put(text, "%s\n  {\"pid\": %u, \"label\": \"%q\", \"device\": \"%q\", \"running\": %s}",
                i ? "," : "", trace->pid, trace->label, trace->device, running ? "true" : "false");
        else if (report->from_files)
            put(text, "process %u (%q%s%q) %s\n", trace->pid, trace->label,
                *trace->label ? "; " : "", trace->device, running ? "is running" : "has ended");
    }
}

/* A file's copy cannot change, but a live place can become whole. The findings share the pauses. */
static const struct kind *read_patiently(const struct report *report, const struct entry *entry,
                                         int *pauses, struct snapshot *wait)
{
    gpusync_trace_read_of(entry->control, entry->place, wait);
    for (; wait->is_torn && !report->from_files && *pauses < MOST_WRITER_PAUSES; ++*pauses) {
        sleep_ns(WRITER_PAUSE_NS);
        gpusync_trace_read_of(entry->control, entry->place, wait);
    }
    return wait->is_torn ? gpusync_kind_of_torn(wait) : gpusync_kind_decode(wait);
}

static void print_findings(const struct report *report, struct text *text)
{
    int pauses = 0;
    for (size_t i = 0; i < report->count; i++) {
        const struct entry *entry = longest_of_finding(report, i);
        if (!entry)
            continue;
        struct snapshot wait;
        const struct kind *kind = read_patiently(report, entry, &pauses, &wait);
        const struct finding finding = {
            .report = report,
            .kind_name = kind->name,
            .key = entry->key,
            .waiters = entry->waiters,
            .control = entry->control,
            .record = &wait.record,
            .id_offset = kind->merge->across_ranks ? first_world_rank(entry->control) : 0};
        const uint64_t pid = report->sources[entry->source].trace->pid;
        if (report->flags & GPUSYNC_REPORT_JSON) {
            put(text, "%s\n  {\"pid\": %u, ", i ? "," : "", pid);
            put_json_members(&finding, kind, text);
            put(text, "}");
            continue;
        }
        if (report->source_count > 1 && !kind->names_its_ranks)
            put(text, "process %u: ", pid);
        put_sentence(&finding, kind, text);
        if (report->only_fault_of)
            return;
        put(text, "\n");
    }
}

/* Returns how many waits have no place, and unless it is JSON says so for each object. */
static uint64_t print_unlisted(const struct report *report, struct text *text)
{
    uint64_t count = 0;
    for (size_t i = 0; i < report->source_count; i++) {
        const gpusync_priv_trace *trace = report->sources[i].trace;
        for (uint64_t index = 0; index < trace->controls; index++) {
            const gpusync_control *control = trace_control(trace, index);
            const struct unlisted unlisted = gpusync_trace_read_unlisted(control);
            count += unlisted.count;
            if (!unlisted.count || (report->flags & GPUSYNC_REPORT_JSON))
                continue;
            if (report->source_count > 1)
                put(text, "process %u: ", trace->pid);
            put_object(control, text);
            put(text, ": %u unlisted %s waiting for up to %t\n", unlisted.count,
                unlisted.count == 1 ? "waiter," : "waiters,", unlisted.longest_ns);
        }
    }
    return count;
}

void gpusync_report_print(struct report *report, struct text *text)
{
    const bool json = report->flags & GPUSYNC_REPORT_JSON;
    gpusync_report_collect(report);
    put(text, json ? "{\"processes\": [" : "");
    print_sources(report, text);
    put(text, json ? "\n], \"findings\": [" : "");
    print_findings(report, text);
    if (report->only_fault_of)
        return;

    const uint64_t unlisted = print_unlisted(report, text);
    uint64_t dropped = 0;
    for (size_t i = 0; i < report->source_count; i++)
        dropped += gpusync_record_count_dropped(report->sources[i].trace);
    if (json) {
        put(text, "\n], \"unrecorded_waits\": %u}\n", unlisted + report->left_out + dropped);
        return;
    }
    if (report->left_out)
        put(text, "%u more did not fit this report\n", report->left_out);
    if (report->count && dropped)
        put(text, "%u slow waits have gone unrecorded since the start\n", dropped);
    if (!report->count && !unlisted && report->from_files)
        put(text, "nothing is waiting, and nothing has failed\n");
}
