/* Choosing the waits that matter, and merging those that say the same.
 *
 * Each object's first fault is taken first, since it is the likeliest cause, and then every place.
 * A wait whose key has an entry already is merged into that, and the longer of the two stands for
 * both. Nothing can be allocated in a signal handler, so once the entries have run out, those that
 * matter least are only counted. */
#include "report/collect.h"

#include "report/kinds.h"

static enum urgency urgency_of(const gpusync_priv_record *record)
{
    switch (record->state) {
    case GPUSYNC_PRIV_RECORD_DONE:
        return URGENCY_HISTORY;
    case GPUSYNC_PRIV_RECORD_IDLE:
        return URGENCY_IDLE;
    case GPUSYNC_PRIV_RECORD_WAITING:
        return URGENCY_WAITING;
    default:
        return URGENCY_FAILED;
    }
}

static bool matters_more(const struct entry *a, const struct entry *b)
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
    for (size_t i = 0; i < report->count && !report->only_fault_of; i++)
        if (matters_more(least, &report->entries[i]))
            least = &report->entries[i];
    if (least->urgency >= URGENCY_WAITING)
        report->left_out += least->waiters ? least->waiters : 1;
    *least = entry;
}

static void add(struct report *report, size_t source, const gpusync_control *control,
                const void *place, const struct merge_rule *rule, const struct snapshot *wait)
{
    const gpusync_priv_record *record = &wait->record;
    const enum urgency urgency = urgency_of(record);
    const bool still_waits = urgency == URGENCY_IDLE || urgency == URGENCY_WAITING;
    struct entry entry = {.control = control,
                          .place = place,
                          .key = gpusync_merge_key(rule, control, place, record),
                          .source = (uint32_t)source,
                          .index = (uint32_t)record->index,
                          .rank = (uint32_t)control->world_rank,
                          .waited_ms = (uint32_t)(record->waited_ns / GPUSYNC_PRIV_MS),
                          .waiters = rule->counts_waiters && still_waits,
                          .urgency = urgency,
                          .is_torn = wait->is_torn};
    for (size_t i = 0; i < report->count && !rule->across_ranks; i++) {
        struct entry *same = &report->entries[i];
        if (same->key == entry.key) {
            entry.waiters = same->waiters += entry.waiters;
            if (says_more(&entry, same))
                *same = entry;
            return;
        }
    }
    keep(report, entry);
}

static bool is_wanted(const struct report *report, const gpusync_control *control,
                      const struct kind *kind, const gpusync_priv_record *record)
{
    const bool has_failed = record->state == GPUSYNC_PRIV_RECORD_FAILED;
    if (report->only_fault_of && (control != report->only_fault_of || !has_failed))
        return false;
    if (has_failed)
        return kind->failures == EACH_FAILURE ||
               (kind->failures == EACH_OF_FAILED_OBJECT && load_word(&control->status));
    if (record->state == GPUSYNC_PRIV_RECORD_DONE)
        return report->flags & GPUSYNC_REPORT_HISTORY;
    return record->state != GPUSYNC_PRIV_RECORD_EMPTY;
}

static void collect_fault(struct report *report, size_t source, const gpusync_control *control,
                          const void *place)
{
    struct snapshot fault;
    gpusync_trace_read_of(control, place, &fault);
    const struct kind *kind = gpusync_kind_decode(&fault);
    /* A kernel of another layout can say that much, but can write no fault. */
    if (fault.record.state != GPUSYNC_PRIV_RECORD_EMPTY || load_word(&control->foreign_layout))
        add(report, source, control, place, kind->merge, &fault);
}

static void collect_faults(struct report *report, size_t source)
{
    const gpusync_priv_trace *trace = report->sources[source].trace;
    for (uint64_t index = 0; index < trace->controls; index++) {
        const gpusync_control *control = trace_control(trace, index);
        const bool has_failed = load_word(&control->id) && load_word(&control->status);
        if (!has_failed || (report->only_fault_of && control != report->only_fault_of))
            continue;
        const bool host_was_first = load_word(&control->host_fault.status);
        if (host_was_first)
            collect_fault(report, source, control, &control->host_fault);
        if (!host_was_first || !report->only_fault_of)
            collect_fault(report, source, control, &control->fault);
    }
}

static void collect_places(struct report *report, size_t source)
{
    const gpusync_priv_trace *trace = report->sources[source].trace;
    for (size_t i = 0; i < trace_places(trace); i++) {
        struct snapshot wait;
        const gpusync_control *control = gpusync_trace_read_place(trace, i, &wait);
        if (!control)
            continue;
        const struct kind *kind = gpusync_kind_decode(&wait);
        if (is_wanted(report, control, kind, &wait.record))
            add(report, source, control, trace_place(trace, i), kind->merge, &wait);
    }
}

void gpusync_report_collect(struct report *report)
{
    for (size_t source = 0; source < report->source_count; source++)
        collect_faults(report, source);
    if (report->only_fault_of && report->count > 0)
        return;
    for (size_t source = 0; source < report->source_count; source++)
        collect_places(report, source);
}
