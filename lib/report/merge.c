/* Merging waits that say the same, and folding findings that say nearly that. */
#include "report/merge.h"

#include "report/kinds.h"
#include "report/list.h"

/* Fewer are clearer with a line each. */
#define FEWEST_TO_FOLD 3

static uint64_t mix_round(uint64_t key, const struct finding *wait)
{
    return mix(mix(key, wait->record.index), wait->record.address);
}

static uint64_t mix_block(uint64_t key, const struct finding *wait)
{
    return mix(mix(key, wait->record.index), wait->record.block);
}

static uint64_t mix_target(uint64_t key, const struct finding *wait)
{
    return mix(mix(mix(key, wait->record.peer), wait->record.expected), wait->record.detail);
}

static uint64_t mix_site(uint64_t key, const struct finding *wait)
{
    return mix(mix(mix_target(key, wait), wait->record.address), wait->site.line);
}

static uint64_t mix_lock(uint64_t key, const struct finding *wait)
{
    const gpusync_priv_record *record = &wait->record;
    return mix(mix(mix(key, record->peer), record->detail),
               record->detail & GPUSYNC_PRIV_LOCK_IS_SHARED ? record->block : 0);
}

static uint64_t mix_missing(uint64_t key, const gpusync_priv_record *record, uint64_t id_offset)
{
    for (uint64_t i = 0; i < listed_ranges(record); i++) {
        const struct range range = missing_range(record, i, id_offset);
        key = mix(mix(mix(key, range.first), range.last), range.unstarted);
    }
    return mix(key, record->missing);
}

static uint64_t mix_missing_ranks(uint64_t key, const struct finding *wait)
{
    /* With nobody missing, the rank that was polled is the one to blame. */
    return wait->record.missing ? mix_missing(key, &wait->record, wait->object.first_rank)
                                : mix(key, wait->record.peer + wait->object.first_rank);
}

static uint64_t mix_epoch(uint64_t key, const struct finding *wait)
{
    return mix(key, wait->record.expected);
}

static uint64_t mix_call(uint64_t key, const struct finding *wait)
{
    return mix(mix(key, wait->record.index), wait->record.detail);
}

const struct merge_rule gpusync_merge_by_round = {.mix = mix_round};
const struct merge_rule gpusync_merge_by_block = {.mix = mix_block};
const struct merge_rule gpusync_merge_by_target = {
    .mix = mix_target, .merges_history = true, .counts_waiters = true};
const struct merge_rule gpusync_merge_by_site = {
    .mix = mix_site, .merges_history = true, .counts_waiters = true};
const struct merge_rule gpusync_merge_by_lock = {
    .mix = mix_lock, .merges_history = true, .counts_waiters = true};
const struct merge_rule gpusync_merge_by_missing_ranks = {.mix = mix_missing_ranks,
                                                          .across_ranks = true};
const struct merge_rule gpusync_merge_by_epoch = {.mix = mix_epoch, .across_ranks = true};
const struct merge_rule gpusync_merge_by_call = {
    .mix = mix_call, .merges_history = true, .across_ranks = true};
const struct merge_rule gpusync_merge_never = {.mix = NULL};

static uint64_t mix_name(uint64_t key, const struct subject *object)
{
    return mix_text(mix(key, object->type), object->name, sizeof object->name);
}

static uint64_t mix_outcome(uint64_t key, const struct finding *finding)
{
    return mix(mix(mix(key, (uintptr_t)finding->kind), finding->record.state),
               finding->record.status);
}

/* In format 1, the name is all that tells which object it is. */
uint64_t gpusync_identity_across_ranks(const struct subject *object)
{
    return object->identity ? object->identity : mix_name(0, object);
}

static struct key key_of_its_own(const struct finding *finding)
{
    return key_in_source(finding, (uintptr_t)finding);
}

static struct key merge_key(const struct finding *wait)
{
    const struct merge_rule *rule = wait->kind->merge;
    if (!rule->mix || (wait->tier == TIER_HISTORY && !rule->merges_history))
        return key_of_its_own(wait);
    const uint64_t word = rule->mix(mix_outcome(0, wait), wait);
    return rule->across_ranks
               ? key_in_run(wait, mix(word, gpusync_identity_across_ranks(&wait->object)))
               : key_in_source(wait, mix(word, wait->object.index));
}

static struct standing by_what_it_says(const struct finding *wait)
{
    return (struct standing){
        {wait->is_torn, wait->tier, ~(wait->record.waited_ns / GPUSYNC_PRIV_MS)}};
}

/* The wait that says the most stands for all. */
static struct finding *merge_group(struct finding *group)
{
    FOR_EACH (wait, group, IN_REPORT)
        wait->next[IN_FINDING] = wait->next[IN_REPORT];
    struct finding *finding = gpusync_list_sort(group, IN_FINDING, by_what_it_says);
    const bool still_waits = finding->record.state == GPUSYNC_PRIV_RECORD_WAITING ||
                             finding->record.state == GPUSYNC_PRIV_RECORD_IDLE;
    finding->members = finding;
    finding->position = group->position;
    finding->next[IN_REPORT] = NULL;
    FOR_EACH (wait, finding, IN_FINDING) {
        finding->waiters += finding->kind->merge->counts_waiters && still_waits;
        finding->is_own |= wait->is_own;
        finding->is_first_fault |= wait->is_first_fault;
        finding->lag_ns = wait->lag_ns < finding->lag_ns ? wait->lag_ns : finding->lag_ns;
    }
    if (finding->is_torn)
        gpusync_kind_make_torn(finding);
    return finding;
}

void gpusync_report_merge(struct report *report)
{
    struct finding *waits = NULL;
    for (size_t i = report->count; i-- > 0;) {
        struct finding *wait = &report->all[i];
        if (!wait->source->run)
            continue;
        wait->key = merge_key(wait);
        wait->position = i;
        wait->next[IN_REPORT] = waits;
        waits = wait;
    }
    report->first = gpusync_list_group(waits, merge_group);
}

static struct key fold_key(const struct finding *finding)
{
    const gpusync_priv_record *record = &finding->record;
    if (finding->kind->likes == NO_LIKES)
        return key_of_its_own(finding);
    uint64_t key = mix_name(0, &finding->object);
    key = mix_missing(mix(mix_outcome(key, finding), record->detail), record, 0);
    key = mix(mix(mix(mix(key, finding->tier), finding->depth), finding->seat), finding->verdict);
    key = mix(key, finding->tier == TIER_HISTORY ? 0 : record->index);
    const struct site *site = &finding->site;
    key = mix_text(mix(key, site->line), site->tag.name, sizeof site->tag.name);
    key = mix_text(mix(key, 0), site->word.name, sizeof site->word.name);
    const enum likes likes = finding->kind->likes;
    const bool is_partly_met =
        (likes == LIKES_BY_SIGNAL || likes == LIKES_BY_SITE) && record->seen != 0;
    return key_in_run(finding, mix(mix(key, finding->is_in_late_rank), is_partly_met));
}

static struct finding *fold_group(struct finding *group)
{
    size_t count = 0;
    FOR_EACH (finding, group, IN_REPORT)
        count++;
    if (count < FEWEST_TO_FOLD)
        return group;
    struct finding **end = &group->likes;
    FOR_EACH (like, group->next[IN_REPORT], IN_REPORT) {
        const bool counts_each = like->kind->merge->counts_waiters;
        for (*end = like->members; *end; end = &(*end)->next[IN_FINDING])
            group->like_count += counts_each;
        group->like_count += !counts_each;
    }
    group->next[IN_REPORT] = NULL;
    return group;
}

void gpusync_report_fold(struct report *report)
{
    FOR_EACH (finding, report->first, IN_REPORT)
        finding->key = fold_key(finding);
    report->first =
        gpusync_list_sort(gpusync_list_group(report->first, fold_group), IN_REPORT, by_position);
}
