/* A report as JSON. A key for which format 1 has no word is left out. */
#include "report/kinds.h"
#include "report/phrases.h"
#include "report/print.h"
#include "report/watches.h"

/* Many readers keep numbers as doubles. */
#define EXACT_IN_A_DOUBLE (((uint64_t)1 << 53) - 1)

static void put_process(const struct report *report, const struct source *source, struct text *text)
{
    static const char *const lives[] = {
        [LIFE_RUNNING] = "running", [LIFE_UNKNOWN] = "unknown", [LIFE_ENDED] = "ended"};
    put(text, "{\"pid\": %u, \"label\": \"%q\", \"device\": \"%q\", \"running\": %s", source->pid,
        source->label, source->device, source->life == LIFE_RUNNING ? "true" : "false");
    if (source->origin.identity)
        put(text, ", \"state\": \"%s\", \"run\": %u", lives[source->life], source->run->number);
    if (rank_of(source) != SEVERAL_RANKS)
        put(text, ", \"rank\": %u", rank_of(source));
    if (source->origin.identity && report->from_files)
        put(text, ", \"started_ns\": %u, \"written_ns\": %u", source->origin.started_ns,
            source->origin.written_ns);
    put(text, "}");
}

static void put_finding(struct finding *finding, struct text *text)
{
    static const char *const states[] = {[GPUSYNC_PRIV_RECORD_EMPTY] = "unknown",
                                         [GPUSYNC_PRIV_RECORD_WAITING] = "waiting",
                                         [GPUSYNC_PRIV_RECORD_IDLE] = "idle",
                                         [GPUSYNC_PRIV_RECORD_DONE] = "done",
                                         [GPUSYNC_PRIV_RECORD_FAILED] = "failed"};
    const gpusync_priv_record *record = &finding->record;
    const struct subject *object = &finding->object;
    put(text, "{\"pid\": %u, ", finding->source->pid);
    if (finding->source->origin.identity)
        put(text, "\"run\": %u, \"object_id\": %u, \"destroyed\": %s, ",
            finding->source->run->number, object->identity & EXACT_IN_A_DOUBLE,
            object->destroyed_ns ? "true" : "false");
    put(text,
        "\"object\": \"%q\", \"type\": \"%s\", \"kind\": \"%s\", \"state\": \"%s\", \"status\": "
        "\"%s\", ",
        object->name, gpusync_type_name(object), finding->kind->name, NAME(states, record->state),
        gpusync_phrase_status(record->status));
    put(text,
        "\"waited_ns\": %u, \"block\": %u, \"index\": %u, \"expected\": %u, \"seen\": %u, "
        "\"participants\": %u, \"missing\": %u, \"never_started\": %u, ",
        record->waited_ns, record->block, record->index, record->expected, record->seen,
        record->participants, record->missing, record->unstarted);
    put(text, "\"peer\": %u, \"detail\": %u, ", record->peer, record->detail);
    gpusync_put_site_json(finding, text);
    if (finding->waiters > 1)
        put(text, "\"waiters\": %u, ", finding->waiters);
    if (finding->kind->merge->across_ranks) {
        put(text, "\"epoch\": %u, \"last_epoch\": %u, \"waiting_ranks\": [",
            record->expected / GPUSYNC_PRIV_LSA_EPOCH, record->last_epoch);
        gpusync_put_members_json(&finding->members, text, RANKS);
        put(text, "], \"indices\": [");
        gpusync_put_members_json(&finding->members, text, INDICES);
        put(text, "], ");
    }
    put(text, "\"missing_ranges\": [");
    for (uint64_t i = 0; i < listed_ranges(record); i++) {
        const struct range range = missing_range(record, i, id_offset(finding));
        put(text, "%s{\"first\": %u, \"last\": %u, \"started\": %s}", i ? ", " : "", range.first,
            range.last, range.unstarted ? "false" : "true");
    }
    put(text, "], \"text\": \"");
    text->in_json_string = true;
    gpusync_put_finding(finding, text);
    text->in_json_string = false;
    put(text, "\"}");
}

void gpusync_print_json(struct report *report, struct text *text)
{
    uint64_t unrecorded = report->left_out;
    uint64_t runs = 0;
    const char *comma = "";
    FOR_EACH (finding, report->first, IN_REPORT)
        runs = finding->source->run->number;
    put(text, "{\"processes\": [");
    for (size_t i = 0; i < report->source_count; i++) {
        const struct source *source = &report->sources[i];
        if (!source->run)
            continue;
        if (!source->run->number)
            source->run->number = ++runs;
        put(text, "%s\n  ", comma);
        put_process(report, source, text);
        unrecorded += source->dropped;
        comma = ",";
    }
    put(text, "\n], \"findings\": [");
    comma = "";
    FOR_EACH (finding, report->first, IN_REPORT) {
        if (finding->kind == &gpusync_kind_unlisted) {
            unrecorded += finding->record.participants;
            continue;
        }
        put(text, "%s\n  ", comma);
        put_finding(finding, text);
        comma = ",";
    }
    put(text, "\n], \"unrecorded_waits\": %u}\n", unrecorded);
}
