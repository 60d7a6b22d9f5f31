/* Putting outcomes, blocks and lists of participants into words. */
#include "report/phrases.h"

const char *gpusync_phrase_status(uint64_t status)
{
    const uint64_t no_such_status = 256; /* a cast alone could turn a corrupt word into "ok" */
    return gpusync_status_name((gpusync_status)(status < no_such_status ? status : no_such_status));
}

void gpusync_put_outcome(struct text *text, const gpusync_priv_record *record)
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

void gpusync_put_block(struct text *text, const gpusync_priv_record *record, uint64_t flat_id)
{
    const uint64_t x = (uint32_t)record->grid;
    const uint64_t y = (uint16_t)(record->grid >> 32);
    if (x && y)
        put(text, "(%u,%u,%u)", flat_id % x, flat_id / x % y, flat_id / x / y);
    else
        put(text, "%u", flat_id);
}

#define NO_MEMBER UINT64_MAX

/* The finding's lowest member from @p from on. */
static uint64_t next_member(const struct finding *finding, enum members which, uint64_t from)
{
    uint64_t lowest = NO_MEMBER;
    for (size_t i = 0; i < finding->report->count; i++) {
        const struct entry *entry = &finding->report->entries[i];
        const uint64_t member = which == WAITING_RANKS ? entry->rank : entry->index;
        if (entry->key == finding->key && member >= from && member < lowest)
            lowest = member;
    }
    return lowest;
}

/* Writes each run of members, with the format @p single if it has only one. */
static void put_runs(const struct finding *finding, struct text *text, enum members which,
                     const char *single, const char *several)
{
    uint64_t first = next_member(finding, which, 0);
    for (const char *comma = ""; first != NO_MEMBER; comma = ", ") {
        uint64_t last = first;
        uint64_t next = 0;
        while ((next = next_member(finding, which, last + 1)) == last + 1)
            last = next;
        put(text, comma);
        put(text, first == last ? single : several, first, last);
        first = next;
    }
}

void gpusync_put_members(const struct finding *finding, struct text *text, enum members which)
{
    const uint64_t first = next_member(finding, which, 0);
    if (next_member(finding, which, first + 1) == NO_MEMBER)
        put(text, which == WAITING_RANKS ? "rank " : "index ");
    else
        put(text, which == WAITING_RANKS ? "ranks " : "indices ");
    put_runs(finding, text, which, "%u", "%u-%u");
}

void gpusync_put_members_json(const struct finding *finding, struct text *text, enum members which)
{
    put_runs(finding, text, which, "[%u, %u]", "[%u, %u]");
}

void gpusync_put_missing(const struct finding *finding, struct text *text, struct missing missing)
{
    uint64_t listed = 0;
    put(text, "%s%s ", missing.noun, missing.count == 1 ? "" : "s");
    for (uint64_t i = 0; i < listed_ranges(finding->record); i++) {
        const struct range range = missing_range(finding->record, i, finding->id_offset);
        if (range.unstarted != missing.unstarted)
            continue;
        put(text, listed ? ", " : "");
        missing.put_range(finding, text, range);
        listed += range.last - range.first + 1;
    }
    if (listed < missing.count)
        put(text, listed ? " and %u more" : "(%u of them)", missing.count - listed);
}

const char *gpusync_phrase_not_arrived(const gpusync_priv_record *record, uint64_t count)
{
    if (record->state == GPUSYNC_PRIV_RECORD_DONE)
        return count == 1 ? " was late" : " were late";
    return count == 1 ? " has not arrived" : " have not arrived";
}
