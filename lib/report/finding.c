/* Putting a finding into words, for someone who has just been woken up. */
#include "report/finding.h"

#include <string.h>

#define put gpusync_text_put
#define NAME(names, i) ((i) < COUNT_OF(names) ? (names)[i] : "unknown")

static const char *const types[GPUSYNC_PRIV_TYPES] = {"grid barrier", "notifier", "LSA barrier",
                                                      "signal", "world barrier"};
static const char *const states[] = {"unknown", "waiting", "idle", "done", "failed"};
static const char *const kinds[GPUSYNC_PRIV_WAIT_KINDS] = {
    "call", "round",      "sum",    "roll call",   "broadcast", "discovery", "span",
    "lsa",  "link check", "signal", "host signal", "world",     "proxy",     "shared signal"};
static const char *const stages[GPUSYNC_PRIV_STAGES] = {"waiting for the GPU", "in the network",
                                                        "releasing", "done"};
static const char *const comparisons[] = {"==", "!=", "<", "<=", ">", ">=", "to reach"};

static const char *status_name(uint64_t status)
{
    return gpusync_status_name((gpusync_status)(status < 256 ? status : 256));
}

/* "waiting for 10.0 s", "timed out after 10.0 s" and so on. */
static void put_outcome(struct text *text, const gpusync_priv_record *record)
{
    const char *outcome = "waiting for";
    if (record->state == GPUSYNC_PRIV_RECORD_IDLE)
        outcome = "idle for";
    else if (record->state == GPUSYNC_PRIV_RECORD_DONE)
        outcome = "went on after";
    else if (record->state == GPUSYNC_PRIV_RECORD_FAILED && record->status == GPUSYNC_TIMEOUT)
        outcome = "timed out after";
    else if (record->state == GPUSYNC_PRIV_RECORD_FAILED)
        outcome = record->status == GPUSYNC_ABORTED ? "aborted after" : "failed after";
    put(text, "%s %t", outcome, record->waited_ns);
}

static void put_block(struct text *text, const gpusync_priv_record *record, uint64_t flat)
{
    const uint64_t x = (uint32_t)record->grid;
    const uint64_t y = (uint16_t)(record->grid >> 32);
    if (x && y)
        put(text, "(%u,%u,%u)", flat % x, flat / x % y, flat / x / y);
    else
        put(text, "%u", flat);
}

/* The lowest rank or index of the finding from @p from on, or UINT64_MAX. */
static uint64_t next_member(const struct finding *finding, bool ranks, uint64_t from)
{
    uint64_t lowest = UINT64_MAX;
    for (size_t i = 0; i < finding->report->count; i++) {
        const struct entry *entry = &finding->report->entries[i];
        const uint64_t value = ranks ? entry->rank : entry->index;
        if (entry->key == finding->key && value >= from && value < lowest)
            lowest = value;
    }
    return lowest;
}

/* "ranks 0-4, 6", or in JSON "[0, 4], [6, 6]". */
static void put_members(const struct finding *finding, struct text *text, bool ranks, bool json)
{
    uint64_t first = next_member(finding, ranks, 0);
    if (!json && next_member(finding, ranks, first + 1) == UINT64_MAX)
        put(text, ranks ? "rank " : "index ");
    else if (!json)
        put(text, ranks ? "ranks " : "indices ");
    for (const char *comma = ""; first != UINT64_MAX; comma = ", ") {
        uint64_t last = first;
        uint64_t next = 0;
        while ((next = next_member(finding, ranks, last + 1)) == last + 1)
            last = next;
        if (json)
            put(text, "%s[%u, %u]", comma, first, last);
        else
            put(text, first == last ? "%s%u" : "%s%u-%u", comma, first, last);
        first = next;
    }
}

/* Lists the missing that did start, or those that did not. There are @p count of them. */
static void put_missing(const struct finding *finding, struct text *text, bool unstarted,
                        uint64_t count)
{
    const gpusync_priv_record *record = &finding->record;
    const char *noun = record->grid ? "block" : "participant";
    uint64_t listed = 0;
    put(text, "%s%s ", among_ranks(record) ? "rank" : noun, count == 1 ? "" : "s");
    for (uint64_t i = 0; i < listed_ranges(record); i++) {
        if (!(record->ranges[i] & GPUSYNC_PRIV_RANGE_UNSTARTED) == unstarted)
            continue;
        const uint64_t first = range_end(finding->control, record, i, false);
        const uint64_t last = range_end(finding->control, record, i, true);
        put(text, listed ? ", " : "");
        listed += last - first + 1;
        if (among_ranks(record)) {
            put(text, first == last ? "%u" : "%u-%u", first, last);
            continue;
        }
        put_block(text, record, first);
        if (first != last) {
            put(text, " to ");
            put_block(text, record, last);
        }
    }
    if (listed < count)
        put(text, listed ? " and %u more" : "(%u of them)", count - listed);
}

static const char *not_arrived(const gpusync_priv_record *record, uint64_t count)
{
    if (record->state == GPUSYNC_PRIV_RECORD_DONE)
        return count == 1 ? " was late" : " were late";
    return count == 1 ? " has not arrived" : " have not arrived";
}

static void put_grid(const struct finding *finding, struct text *text)
{
    const gpusync_priv_record *record = &finding->record;
    const uint64_t absent = record->missing - record->unstarted;
    if (record->kind == GPUSYNC_PRIV_WAIT_ROLL_CALL)
        put(text, ", roll call");
    else
        put(text, ", %s %u", NAME(kinds, record->kind), record->index);
    put(text, ": %u of %u %s ", record->participants - record->missing, record->participants,
        record->grid ? "blocks" : "participants");
    put_outcome(text, record);
    if (absent) {
        put(text, "; ");
        put_missing(finding, text, false, absent);
        put(text, not_arrived(record, absent));
    }
    if (record->unstarted) {
        put(text, "; ");
        put_missing(finding, text, true, record->unstarted);
        /* Blocks start in order, so a grid that is too large lacks its last ones. A block that
         * returned before it opened the barrier looks the same. */
        const uint64_t last = listed_ranges(record) - 1;
        const bool at_end = last < GPUSYNC_PRIV_RANGES &&
                            (record->ranges[last] & GPUSYNC_PRIV_RANGE_UNSTARTED) &&
                            range_end(finding->control, record, last, false) ==
                                record->participants - record->unstarted;
        /* An early abort may have come while they were still starting. */
        const bool had_time =
            record->status != GPUSYNC_ABORTED || record->waited_ns >= 100 * GPUSYNC_PRIV_MS;
        if (at_end && had_time && record->grid)
            put(text,
                " never started: unless they returned before opening the barrier, the grid does "
                "not fit and only %u blocks are resident",
                record->participants - record->unstarted);
        else
            put(text, " never opened the barrier");
    }
    if (!record->missing && record->kind == GPUSYNC_PRIV_WAIT_BROADCAST)
        put(text, "; all have arrived, so no thread was the root");
}

static void put_ranks(const struct finding *finding, struct text *text)
{
    const gpusync_priv_record *record = &finding->record;
    const gpusync_control *control = finding->control;
    if (control->type == GPUSYNC_PRIV_TYPE_LSA) {
        put(text, ", ");
        put_members(finding, text, false, false);
    }
    if (record->kind == GPUSYNC_PRIV_WAIT_LINK_CHECK)
        put(text, ", link check");
    else if (control->type != GPUSYNC_PRIV_TYPE_WORLD)
        put(text, ", round %u", record->expected / GPUSYNC_PRIV_LSA_EPOCH);
    put(text, ": ");
    put_members(finding, text, true, false);
    put(text, " ");
    put_outcome(text, record);

    if (record->kind == GPUSYNC_PRIV_WAIT_WORLD) {
        put(text, "; their node is complete, and waits for the others");
    } else if (record->missing) {
        put(text, record->kind == GPUSYNC_PRIV_WAIT_LINK_CHECK ? "; they cannot see the stores of "
                                                               : "; ");
        put_missing(finding, text, false, record->missing);
        if (record->kind == GPUSYNC_PRIV_WAIT_LINK_CHECK)
            return;
        put(text, "%s (last epoch %u)", not_arrived(record, record->missing), record->last_epoch);
        if (record->last_epoch == 0 && record->index > 0)
            put(text, ": it has never been here, so it may have launched fewer blocks");
    } else if (record->seen & GPUSYNC_PRIV_FAILED) {
        put(text, "; rank %u had failed before",
            record->peer + control->world_rank - control->lsa_rank);
    }
}

static void put_signal(const struct finding *finding, struct text *text)
{
    const gpusync_priv_record *record = &finding->record;
    if (record->kind == GPUSYNC_PRIV_WAIT_HOST_SIGNAL) {
        put(text, ": the host ");
    } else {
        put(text, ": block ");
        put_block(text, record, record->block);
        put(text, " ");
    }
    put_outcome(text, record);
    const char *shared = record->kind == GPUSYNC_PRIV_WAIT_SHARED_SIGNAL ? "shared " : "";
    if (record->index > 1)
        put(text, "; it needs any of %ssignals %u-%u", shared, record->peer + 1 - record->index,
            record->peer);
    else
        put(text, "; it needs %ssignal %u", shared, record->peer);
    put(text, " %s %u, and last saw %u", NAME(comparisons, record->detail), record->expected,
        record->seen);
    if (finding->waiters > 1)
        put(text, "; %u wait for that in all", finding->waiters);
}

/* Whether another node's proxy for this barrier is at @p stage of the same round. */
static bool other_proxy_is(const struct finding *finding, uint64_t stage)
{
    for (size_t i = 0; i < finding->report->count; i++) {
        const struct entry *entry = &finding->report->entries[i];
        gpusync_priv_record other;
        gpusync_trace_read(entry->place, &other);
        if (entry->control != finding->control && other.kind == GPUSYNC_PRIV_WAIT_PROXY &&
            other.detail == stage && other.index == finding->record.index &&
            finding->report->sources[entry->source].running >=
                (other.state != GPUSYNC_PRIV_RECORD_FAILED && stage == GPUSYNC_PRIV_STAGE_GPU) &&
            strncmp(entry->control->name, finding->control->name, sizeof entry->control->name) == 0)
            return true;
    }
    return false;
}

static void put_proxy(const struct finding *finding, struct text *text)
{
    const gpusync_priv_record *record = &finding->record;
    const uint64_t first = finding->control->world_rank;
    const uint64_t last = first + finding->control->lsa_size - 1;
    put(text, ", round %u: the proxy of ", record->index);
    put(text, first == last ? "rank %u" : "ranks %u-%u", first, last);
    put(text, " is %s, ", NAME(stages, record->detail));
    put_outcome(text, record);
    if (record->detail == GPUSYNC_PRIV_STAGE_GPU &&
        other_proxy_is(finding, GPUSYNC_PRIV_STAGE_NETWORK))
        put(text, first == last ? "; rank %u has not arrived" : "; this node has not arrived",
            first);
    else if (record->detail == GPUSYNC_PRIV_STAGE_NETWORK && finding->report->source_count > 1 &&
             !other_proxy_is(finding, GPUSYNC_PRIV_STAGE_GPU))
        put(text, "; no live GPU in these traces is behind, so suspect a node or the network");
}

static void put_call(const struct finding *finding, struct text *text)
{
    static const char *const reasons[GPUSYNC_PRIV_WHY_REASONS] = {
        "another wait had failed",
        "%u blocks opened it, but it was made for %u",
        "index or rank %u is out of range: there are %u",
        "arrive and wait did not alternate",
        "the group's first warp had returned",
        "the group is invalid, or its sync failed",
        "a team of %u does not fit the %u LSA ranks",
        "an argument is invalid",
        "it adds across a link, but the signals were made without GPUSYNC_FLAG_ADD"};
    const gpusync_priv_record *record = &finding->record;
    put(text, ": %s in block ", status_name(record->status));
    put_block(text, record, record->block);
    put(text, ": ");
    put(text, record->status == GPUSYNC_MISUSE ? NAME(reasons, record->detail) : reasons[0],
        record->seen, record->expected);
}

static void put_object(const gpusync_control *control, struct text *text)
{
    put(text, "%s ", NAME(types, control->type));
    if (*control->name)
        put(text, "\"%q\"", control->name);
    else
        put(text, "#%u", load_word(&control->id) % TRACE_MAX_CONTROLS);
}

void gpusync_finding_print_unlisted(const gpusync_control *control, struct unlisted unlisted,
                                    struct text *text)
{
    put_object(control, text);
    put(text, ": %u unlisted %s waiting for up to %t\n", unlisted.count,
        unlisted.count == 1 ? "waiter," : "waiters,", unlisted.longest_ns);
}

void gpusync_finding_print(const struct finding *finding, struct text *text)
{
    const gpusync_priv_record *record = &finding->record;
    const gpusync_control *control = finding->control;
    put_object(control, text);
    const uint64_t stride = load_word(&control->stride);
    if (stride && record->address)
        put(text, "[%u]", (record->address - load_word(&control->address)) / stride);

    if (record->state == GPUSYNC_PRIV_RECORD_EMPTY) {
        put(text,
            ": a kernel was built for layout %u, but its view is from another; this library has "
            "layout %u",
            load_word(&control->foreign_layout), (uint64_t)GPUSYNC_PRIV_LAYOUT);
    } else if (among_ranks(record)) {
        put_ranks(finding, text);
    } else if (on_signal(record)) {
        put_signal(finding, text);
    } else if (record->kind == GPUSYNC_PRIV_WAIT_PROXY) {
        put_proxy(finding, text);
    } else if (record->kind == GPUSYNC_PRIV_WAIT_SPAN) {
        put(text, ": span %u of block ", record->index);
        put_block(text, record, record->block);
        put(text, " ");
        put_outcome(text, record);
        put(text, "; not all its warps have arrived");
    } else if (record->kind == GPUSYNC_PRIV_WAIT_UNRECORDED) {
        put_call(finding, text);
    } else {
        put_grid(finding, text);
    }
}

void gpusync_finding_print_json(const struct finding *finding, struct text *text)
{
    const gpusync_priv_record *record = &finding->record;
    put(text,
        "\"object\": \"%q\", \"type\": \"%s\", \"kind\": \"%s\", \"state\": \"%s\", \"status\": "
        "\"%s\", ",
        finding->control->name, NAME(types, finding->control->type), NAME(kinds, record->kind),
        NAME(states, record->state), status_name(record->status));
    put(text,
        "\"waited_ns\": %u, \"block\": %u, \"index\": %u, \"expected\": %u, \"seen\": %u, "
        "\"participants\": %u, \"missing\": %u, \"never_started\": %u, ",
        record->waited_ns, record->block, record->index, record->expected, record->seen,
        record->participants, record->missing, record->unstarted);
    put(text, "\"peer\": %u, \"detail\": %u, ", record->peer, record->detail);
    if (finding->waiters > 1)
        put(text, "\"waiters\": %u, ", finding->waiters);
    if (among_ranks(record)) {
        put(text, "\"epoch\": %u, \"last_epoch\": %u, \"waiting_ranks\": [",
            record->expected / GPUSYNC_PRIV_LSA_EPOCH, record->last_epoch);
        put_members(finding, text, true, true);
        put(text, "], \"indices\": [");
        put_members(finding, text, false, true);
        put(text, "], ");
    }
    put(text, "\"missing_ranges\": [");
    for (uint64_t i = 0; i < listed_ranges(record); i++)
        put(text, "%s{\"first\": %u, \"last\": %u, \"started\": %s}", i ? ", " : "",
            range_end(finding->control, record, i, false),
            range_end(finding->control, record, i, true),
            record->ranges[i] & GPUSYNC_PRIV_RANGE_UNSTARTED ? "false" : "true");
    put(text, "], \"text\": \"");
    text->in_json_string = true;
    gpusync_finding_print(finding, text);
    text->in_json_string = false;
    put(text, "\"");
}
