/* Making a finding of each wait that matters: every object's first fault, and then the places.
 *
 * A signal handler may not call malloc(), but it may map memory. Should even that fail, the waits
 * that matter least are only counted. */
#include "report/collect.h"

#include <string.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "report/kinds.h"
#include "report/watches.h"

/* The clocks whose rate a runtime cannot tell are no faster. */
#define LEAST_UNKNOWN_TICK_NS 10U

struct collector {
    struct report *report;
    const struct source *source;
    const gpusync_priv_trace *trace;
    uint32_t only;
    uint64_t date_ns; /* at which the trace stands */
    int pauses;       /* for writers, which the places share */
};

void gpusync_report_release(struct report *report)
{
    if (report->capacity > FINDINGS_AT_HAND)
        munmap(report->all, report->capacity * sizeof *report->all);
}

static bool make_room(struct report *report)
{
    if (!report->capacity) {
        report->all = report->at_hand;
        report->capacity = FINDINGS_AT_HAND;
    }
    if (report->count < report->capacity)
        return true;
    const size_t capacity = 4 * report->capacity;
    struct finding *all = mmap(NULL, capacity * sizeof *all, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (all == MAP_FAILED)
        return false;
    memcpy(all, report->all, report->count * sizeof *all);
    gpusync_report_release(report);
    report->all = all;
    report->capacity = capacity;
    return true;
}

static void keep(struct report *report, struct finding *finding)
{
    if (!report->left_out && make_room(report)) {
        report->all[report->count++] = *finding;
        return;
    }
    struct finding *least = finding;
    for (size_t i = 0; i < report->count; i++)
        if (report->all[i].tier > least->tier)
            least = &report->all[i];
    *least = *finding;
    report->left_out++;
}

static enum tier tier_of(const struct finding *finding)
{
    const uint64_t state = finding->record.state;
    if (state == GPUSYNC_PRIV_RECORD_DONE)
        return TIER_HISTORY;
    if (finding->object.destroyed_ns)
        return TIER_DESTROYED;
    if (state == GPUSYNC_PRIV_RECORD_WAITING)
        return finding->source->life == LIFE_ENDED ? TIER_LAST_WAITS : TIER_LIVE;
    return state == GPUSYNC_PRIV_RECORD_IDLE ? TIER_IDLE : TIER_FAILED;
}

static void add(struct collector *collector, struct finding *finding)
{
    finding->source = collector->source;
    finding->tier = tier_of(finding);
    /* A call that is refused for another's timeout or abort has made no mistake. */
    const uint64_t status = finding->record.status;
    const bool only_follows = finding->kind->depth == DEPTH_MISTAKE &&
                              (status == GPUSYNC_TIMEOUT || status == GPUSYNC_ABORTED);
    finding->depth = only_follows ? DEPTH_UNKNOWN : finding->kind->depth;
    finding->is_own = finding->object.type != GPUSYNC_PRIV_TYPE_DOMAIN &&
                      finding->object.index == collector->only;
    keep(collector->report, finding);
}

static bool is_chosen(const struct collector *collector, uint64_t index)
{
    if (collector->only == EVERY_OBJECT)
        return true;
    const struct trace_object *objects = trace_annex(collector->trace)->objects;
    return load_word(&objects[index].identity) == load_word(&objects[collector->only].identity);
}

/* A file's copy cannot change, but a live place can become whole. */
static bool waits_for_writer(struct collector *collector, const struct snapshot *wait)
{
    if (!wait->is_torn || collector->report->from_files ||
        collector->pauses++ >= MOST_WRITER_PAUSES)
        return false;
    sleep_ns(WRITER_PAUSE_NS);
    return true;
}

static void add_fault(struct collector *collector, uint64_t index, const void *place, bool is_first)
{
    const gpusync_control *control = trace_control(collector->trace, index);
    struct snapshot fault;
    do
        gpusync_trace_read_of(control, place, &fault);
    while (waits_for_writer(collector, &fault));
    struct finding finding = {.kind = gpusync_kind_decode(&fault),
                              .object = gpusync_trace_read_subject(collector->trace, index),
                              .is_torn = fault.is_torn,
                              .is_first_fault = is_first};
    finding.record = fault.record;
    gpusync_find_site(&finding, collector->trace, &fault.note);
    /* A kernel of another layout can say that much, but can write no fault. */
    if (fault.record.state != GPUSYNC_PRIV_RECORD_EMPTY || finding.object.foreign_layout)
        add(collector, &finding);
}

static void collect_control(struct collector *collector, uint64_t index)
{
    const gpusync_control *control = trace_control(collector->trace, index);
    if (!is_chosen(collector, index) || !load_word(&control->id))
        return;
    if (load_word(&control->status)) {
        const bool host_was_first = load_word(&control->host_fault.status);
        if (host_was_first)
            add_fault(collector, index, &control->host_fault, true);
        add_fault(collector, index, &control->fault, !host_was_first);
    }
    const struct unlisted unlisted = gpusync_trace_read_unlisted(control);
    if (unlisted.count && collector->only == EVERY_OBJECT)
        add(collector,
            &(struct finding){.kind = &gpusync_kind_unlisted,
                              .object = gpusync_trace_read_subject(collector->trace, index),
                              .record = {.state = GPUSYNC_PRIV_RECORD_WAITING,
                                         .waited_ns = unlisted.longest_ns,
                                         .participants = unlisted.count}});
}

static bool is_wanted(const struct collector *collector, const gpusync_control *control,
                      const struct finding *finding)
{
    const enum failures failures = finding->kind->failures;
    switch (finding->record.state) {
    case GPUSYNC_PRIV_RECORD_EMPTY:
        return false;
    case GPUSYNC_PRIV_RECORD_DONE:
        return collector->report->flags & GPUSYNC_REPORT_HISTORY;
    case GPUSYNC_PRIV_RECORD_FAILED:
        return failures == EACH_FAILURE ||
               (failures == EACH_OF_FAILED_OBJECT && load_word(&control->status));
    default:
        return control || finding->record.waited_ns >= GPUSYNC_PRIV_NOTE_PERIOD_NS;
    }
}

/* Whoever writes records, and not notes, leaves the wait of a fault in its place as well. */
static bool repeats_fault(const gpusync_control *control, const void *place,
                          const gpusync_priv_record *record)
{
    struct snapshot fault;
    gpusync_trace_read_of(control, place, &fault);
    return fault.record.kind == record->kind && fault.record.waited_ns == record->waited_ns &&
           fault.record.block == record->block && fault.record.peer == record->peer &&
           fault.record.status == record->status;
}

/* A note's version is twice the clock at its writing. That wraps, on NVIDIA after 2 s, so a long
 * lag can pass for a short one, which costs only the order of two lines. A little before is no lag.
 */
static uint64_t lag_behind_fault(const gpusync_priv_trace *trace, const gpusync_control *control,
                                 const struct snapshot *wait)
{
    struct snapshot fault;
    gpusync_trace_read(&control->fault, &fault);
    const uint32_t twice = wait->note.version - fault.note.version;
    if (!wait->note.is_note || !fault.note.is_note || twice > UINT32_MAX - UINT32_MAX / 32)
        return 0;
    const uint32_t ns_per_tick_q16 = (uint32_t)trace->ns_per_tick_q16;
    return (uint64_t)(twice / 2) *
               (ns_per_tick_q16 ? ns_per_tick_q16 : LEAST_UNKNOWN_TICK_NS << 16) >>
           16;
}

static void collect_place(struct collector *collector, size_t i)
{
    const gpusync_priv_trace *trace = collector->trace;
    const gpusync_control *control = NULL;
    struct snapshot wait;
    uint64_t index = 0;
    do {
        if (!gpusync_trace_read_place(trace, i, &wait, &control))
            return;
        index = wait.record.object % TRACE_MAX_CONTROLS;
        if (control ? !is_chosen(collector, index) : collector->only != EVERY_OBJECT)
            return;
    } while (waits_for_writer(collector, &wait));

    struct finding finding = {.kind = gpusync_kind_decode(&wait), .is_torn = wait.is_torn};
    finding.record = wait.record;
    finding.object = control ? gpusync_trace_read_subject(trace, index)
                             : gpusync_trace_decode_collective(&finding.record, collector->date_ns);
    if (!is_wanted(collector, control, &finding))
        return;
    if (control && finding.record.state == GPUSYNC_PRIV_RECORD_FAILED) {
        if (!wait.note.is_note && finding.kind->failures != EACH_FAILURE &&
            (repeats_fault(control, &control->host_fault, &wait.record) ||
             repeats_fault(control, &control->fault, &wait.record)))
            return;
        finding.lag_ns = lag_behind_fault(trace, control, &wait);
    }
    gpusync_find_site(&finding, trace, &wait.note);
    add(collector, &finding);
}

void gpusync_report_collect(struct report *report, struct source *source,
                            const gpusync_priv_trace *trace, uint32_t only)
{
    gpusync_trace_read_origin(trace, &source->origin);
    source->pid = trace->pid;
    source->dropped = gpusync_record_count_dropped(trace);
    memcpy(source->label, trace->label, sizeof source->label);
    memcpy(source->device, trace->device, sizeof source->device);

    struct collector collector = {
        report, source, trace, only,
        .date_ns = source->life == LIFE_RUNNING ? date_ns() : source->origin.written_ns};
    /* An object of one device has no peers, and there may be very many controls. */
    if (only != EVERY_OBJECT && !load_word(&trace_control(trace, only)->world_size))
        collect_control(&collector, only);
    else
        for (uint64_t index = 0; index < trace->controls; index++)
            collect_control(&collector, index);
    for (size_t i = 0; i < trace_places(trace); i++)
        collect_place(&collector, i);
}
