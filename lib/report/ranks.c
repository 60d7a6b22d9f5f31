/* What is said of waits among ranks, and what one rank's wait tells about another's. */
#include "report/ranks.h"

#include "report/kinds.h"
#include "report/list.h"
#include "report/phrases.h"

static void put_rank_range(const struct finding *finding, struct text *text, struct range range)
{
    (void)finding;
    put(text, range.first == range.last ? "%u" : "%u-%u", range.first, range.last);
}

static void put_missing_ranks(const struct finding *finding, struct text *text)
{
    gpusync_put_missing(finding, text,
                        (struct missing){"rank", put_rank_range, .count = finding->record.missing});
}

/* Only a set of LSA barriers has several. */
static void put_indices(struct finding *finding, struct text *text)
{
    if (finding->object.type != GPUSYNC_PRIV_TYPE_LSA)
        return;
    put(text, ", ");
    gpusync_put_members(&finding->members, text, INDICES);
}

/* ", index 0, round 3". A world barrier's round is left to its proxy's finding. */
static void put_indices_and_round(struct finding *finding, struct text *text)
{
    put_indices(finding, text);
    if (finding->object.type != GPUSYNC_PRIV_TYPE_WORLD)
        put(text, ", round %u", finding->record.expected / GPUSYNC_PRIV_LSA_EPOCH);
}

/* ": ranks 0, 2 waiting for 1.0 s". */
static void put_waiting_ranks(struct finding *finding, struct text *text)
{
    put(text, ": ");
    gpusync_put_members(&finding->members, text, RANKS);
    put(text, " ");
    gpusync_put_outcome(text, &finding->record);
}

static void put_failed_peer(const struct finding *finding, struct text *text)
{
    if (finding->record.seen & GPUSYNC_PRIV_FAILED)
        put(text, "; rank %u had failed before", finding->record.peer + id_offset(finding));
}

bool gpusync_may_have_fewer_blocks(const struct finding *finding)
{
    bool only_later = finding->record.kind == GPUSYNC_PRIV_WAIT_LSA && finding->record.missing &&
                      finding->tier != TIER_HISTORY;
    FOR_EACH (wait, finding->members, IN_FINDING)
        only_later &= wait->record.index > 0 && wait->record.block > 0;
    return only_later;
}

/* A peer is never two rounds behind, unless it has zeroed its counts and we have not. */
static bool peer_has_reset_alone(const gpusync_priv_record *record)
{
    return (record->seen & GPUSYNC_PRIV_FAILED) && record->seen < GPUSYNC_PRIV_LSA_EPOCH &&
           record->expected >= 2 * GPUSYNC_PRIV_LSA_EPOCH;
}

bool gpusync_misses_a_new_rank(const struct finding *finding)
{
    return finding->record.missing && finding->record.last_epoch == 0 &&
           !gpusync_may_have_fewer_blocks(finding) && !peer_has_reset_alone(&finding->record) &&
           !(finding->record.expected & GPUSYNC_PRIV_FAILED);
}

void gpusync_put_lsa(struct finding *finding, struct text *text)
{
    const gpusync_priv_record *record = &finding->record;
    put_indices_and_round(finding, text);
    put_waiting_ranks(finding, text);
    if (peer_has_reset_alone(record)) {
        put(text, "; a reset on the stream of rank %u had failed before",
            record->peer + id_offset(finding));
        return;
    }
    if (!record->missing) {
        put_failed_peer(finding, text);
        return;
    }
    put(text, "; ");
    put_missing_ranks(finding, text);
    put(text, "%s (last epoch %u)", gpusync_phrase_not_arrived(record, record->missing),
        record->last_epoch);
    if (gpusync_may_have_fewer_blocks(finding))
        put(text, ": %s, so it may have launched fewer blocks",
            record->last_epoch ? "only later blocks wait here" : "it has never been here");
}

void gpusync_put_link_check(struct finding *finding, struct text *text)
{
    put_indices(finding, text);
    put(text, ", link check");
    put_waiting_ranks(finding, text);
    if (!finding->record.missing) {
        put_failed_peer(finding, text);
        return;
    }
    put(text, "; they cannot see the stores of ");
    put_missing_ranks(finding, text);
}

void gpusync_put_reset(struct finding *finding, struct text *text)
{
    put(text, ", reset on a stream");
    put_waiting_ranks(finding, text);
    if (finding->record.expected & GPUSYNC_PRIV_FAILED) {
        put(text, "; an earlier one had failed");
    } else if (!finding->record.missing) {
        put_failed_peer(finding, text);
    } else {
        put(text, "; ");
        put_missing_ranks(finding, text);
        put(text, gpusync_phrase_not_arrived(&finding->record, finding->record.missing));
    }
    if (finding->record.status)
        put(text, "; only a reset from the host mends that");
}

void gpusync_put_world(struct finding *finding, struct text *text)
{
    put_indices_and_round(finding, text);
    put_waiting_ranks(finding, text);
    put(text, "; their node is complete, and waits for the others");
}

static bool is_at(const struct finding *proxy, uint64_t stage)
{
    return proxy->record.detail == stage && proxy->tier != TIER_HISTORY;
}

/* The proxies of one round of one barrier. */
static struct finding *judge_round(struct finding *group)
{
    uint64_t arrived = 0; /* ranks */
    bool any_is_behind = false;
    enum tier tier = TIER_HISTORY;
    FOR_EACH (proxy, group, IN_REPORT) {
        any_is_behind |= is_at(proxy, GPUSYNC_PRIV_STAGE_GPU);
        if (is_at(proxy, GPUSYNC_PRIV_STAGE_NETWORK)) {
            arrived += proxy->object.lsa_size;
            tier = proxy->tier < tier ? proxy->tier : tier;
        }
    }
    FOR_EACH (proxy, arrived ? group : NULL, IN_REPORT) {
        const bool is_in_network = is_at(proxy, GPUSYNC_PRIV_STAGE_NETWORK);
        const bool died_there =
            is_in_network && tier == TIER_LIVE && proxy->tier == TIER_LAST_WAITS;
        if (is_at(proxy, GPUSYNC_PRIV_STAGE_GPU) || died_there) {
            proxy->verdict = VERDICT_BEHIND;
            proxy->depth = DEPTH_WAITING_RANK;
            proxy->tier = tier;
        } else if (is_in_network && !any_is_behind && proxy->source->run->sources > 1) {
            proxy->verdict =
                arrived == proxy->object.world_size ? VERDICT_ALL_ARRIVED : VERDICT_UNSEEN;
        }
    }
    return group;
}

struct finding *gpusync_judge_proxies(struct finding *group)
{
    const struct finding *foremost = NULL;
    FOR_EACH (proxy, group, IN_REPORT) {
        proxy->key = key_in_run(proxy, proxy->record.index);
        if (is_at(proxy, GPUSYNC_PRIV_STAGE_NETWORK) &&
            (!foremost || proxy->record.index > foremost->record.index))
            foremost = proxy;
    }
    group = gpusync_list_group(group, judge_round);
    /* One that was stopped as a round ended has not seen the end that the others saw. */
    FOR_EACH (proxy, foremost ? group : NULL, IN_REPORT) {
        if (proxy->tier != TIER_HISTORY && proxy->record.index < foremost->record.index) {
            proxy->verdict = VERDICT_EARLIER_ROUND;
            proxy->depth = DEPTH_WAITING_RANK;
            proxy->tier = foremost->tier;
        }
    }
    return group;
}

void gpusync_put_proxy(struct finding *finding, struct text *text)
{
    static const char *const stages[GPUSYNC_PRIV_STAGES] = {
        [GPUSYNC_PRIV_STAGE_GPU] = "waiting for the GPU",
        [GPUSYNC_PRIV_STAGE_NETWORK] = "in the network",
        [GPUSYNC_PRIV_STAGE_RELEASING] = "releasing",
        [GPUSYNC_PRIV_STAGE_DONE] = "done"};
    const gpusync_priv_record *record = &finding->record;
    const uint64_t first = finding->object.world_rank;
    const uint64_t last = first + finding->object.lsa_size - 1;
    put(text, ", round %u: the proxy of ", record->index);
    put(text, first == last ? "rank %u" : "ranks %u-%u", first, last);
    put(text, " is %s, ", NAME(stages, record->detail));
    gpusync_put_outcome(text, record);
    if (finding->verdict == VERDICT_BEHIND && record->detail == GPUSYNC_PRIV_STAGE_GPU)
        put(text, first == last ? "; rank %u has not arrived" : "; this node has not arrived",
            first);
    if (finding->verdict == VERDICT_EARLIER_ROUND)
        put(text, "; other nodes are in a later round");
    if (finding->depth == DEPTH_WAITING_RANK && finding->source->life == LIFE_ENDED)
        put(text, "; its process has ended");
    if (finding->verdict == VERDICT_ALL_ARRIVED)
        put(text, "; every node has arrived, so suspect a node or the network");
    if (finding->verdict == VERDICT_UNSEEN)
        put(text, "; these traces do not show every node in this round");
}

static struct standing by_rank(const struct finding *wait)
{
    return (struct standing){{wait->object.world_rank}};
}

/* Each rank knows only that it waits. Those that no trace shows in the call are the missing. */
static void find_unseen(struct finding *call, struct finding *seen)
{
    gpusync_priv_record *record = &call->record;
    uint32_t next = 0;
    record->missing = record->range_count = 0;
    FOR_EACH (wait, seen, IN_PASSING) {
        const uint32_t rank = wait->object.world_rank - call->object.first_rank;
        if (rank > next && rank < call->object.lsa_size)
            gpusync_record_add_missing(record, next, rank - 1);
        next = rank + 1;
    }
    if (next < call->object.lsa_size)
        gpusync_record_add_missing(record, next, call->object.lsa_size - 1);
    call->verdict = VERDICT_UNSEEN;
}

/* The findings of one call: it has several if some ranks have given up. */
static struct finding *judge_call(struct finding *group)
{
    struct finding *seen = NULL;
    size_t count = 0;
    FOR_EACH (call, group, IN_REPORT) {
        FOR_EACH (wait, call->members, IN_FINDING) {
            wait->next[IN_PASSING] = seen;
            seen = wait;
            count++;
        }
    }
    seen = gpusync_list_sort(seen, IN_PASSING, by_rank);
    FOR_EACH (call, group, IN_REPORT) {
        /* If both of two ranks wait, each has blamed the other. */
        const bool knows = call->record.missing && !(call->object.lsa_size == 2 && count > 1);
        if (!knows && call->tier != TIER_HISTORY && (count > 1 || call->source->run->sources > 1))
            find_unseen(call, seen);
    }
    return group;
}

struct finding *gpusync_judge_collectives(struct finding *group)
{
    FOR_EACH (call, group, IN_REPORT)
        call->key = key_in_run(call, mix(mix(0, call->record.index), call->record.detail));
    return gpusync_list_group(group, judge_call);
}

void gpusync_put_collective(struct finding *finding, struct text *text)
{
    const gpusync_priv_record *record = &finding->record;
    put(text, ", %s", step_name(record->detail));
    if (record->missing && finding->verdict != VERDICT_UNSEEN) {
        put(text, ": %u of %u ranks ", record->participants - record->missing,
            record->participants);
        gpusync_put_outcome(text, record);
    } else {
        put_waiting_ranks(finding, text);
    }
    if (!record->missing)
        return;
    put(text, "; ");
    put_missing_ranks(finding, text);
    if (finding->verdict == VERDICT_UNSEEN)
        put(text, " %s not seen in this call", record->missing == 1 ? "is" : "are");
    else
        put(text, gpusync_phrase_not_arrived(record, record->missing));
}
