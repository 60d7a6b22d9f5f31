/* The order of findings.
 *
 * Nearly every wait of a hang is a victim's. What is current comes first, and within that, a wait
 * for someone who is not waiting in turn. It is only a guess, so it decides the order and nothing
 * that a report claims. */
#include "report/order.h"

#include "report/kinds.h"
#include "report/list.h"
#include "report/ranks.h"

/* Of blocks or ranks. Larger ids share the bits, which only blurs the guess. */
#define SET_BITS 8192U

struct set {
    uint8_t bytes[SET_BITS / 8];
};

static void add(struct set *set, uint64_t id)
{
    set->bytes[id % SET_BITS / 8] |= (uint8_t)(1U << id % 8);
}

static bool has(const struct set *set, uint64_t id)
{
    return set->bytes[id % SET_BITS / 8] >> id % 8 & 1;
}

/* Whether any that it misses is not @p waiting. Those are added to @p late, if there is one. */
static bool misses_others(const struct finding *finding, const struct set *waiting,
                          struct set *late)
{
    bool found = false;
    for (uint64_t i = 0; i < listed_ranges(&finding->record); i++) {
        const struct range range = missing_range(&finding->record, i, id_offset(finding));
        for (uint64_t id = range.first; id <= range.last && id - range.first < SET_BITS; id++) {
            found |= !has(waiting, id);
            if (late && !has(waiting, id))
                add(late, id);
        }
    }
    return found;
}

/* Of one trace and tier, and of launches of one shape. */
static struct finding *follow_blocks(struct finding *group)
{
    struct set waiting = {0};
    FOR_EACH (finding, group, IN_REPORT)
        FOR_EACH (wait, finding->kind->is_on_host ? NULL : finding->members, IN_FINDING)
            add(&waiting, wait->record.block);
    FOR_EACH (finding, group, IN_REPORT)
        if (finding->depth == DEPTH_WAITING_BLOCK && misses_others(finding, &waiting, NULL))
            finding->depth = DEPTH_LATE_BLOCK;
    return group;
}

static bool has_the_runs_ranks(const struct finding *finding)
{
    return finding->kind->merge->across_ranks && !renumbered_member(finding);
}

/* Of one run and tier. */
static struct finding *follow_ranks(struct finding *group)
{
    struct set waiting = {0};
    struct set late = {0};
    FOR_EACH (finding, group, IN_REPORT)
        FOR_EACH (wait, has_the_runs_ranks(finding) ? finding->members : NULL, IN_FINDING)
            add(&waiting, wait->object.world_rank);
    FOR_EACH (finding, group, IN_REPORT) {
        if (finding->kind->depth != DEPTH_WAITING_RANK)
            continue;
        const bool misses = has_the_runs_ranks(finding) ? misses_others(finding, &waiting, &late)
                                                        : finding->record.missing > 0;
        if (misses || gpusync_may_have_fewer_blocks(finding))
            finding->depth = DEPTH_LATE_RANK;
        else if (!finding->record.missing)
            finding->depth = DEPTH_UNKNOWN;
    }
    FOR_EACH (finding, group, IN_REPORT)
        finding->is_in_late_rank =
            rank_of(finding->source) != SEVERAL_RANKS && has(&late, rank_of(finding->source));
    return group;
}

static struct finding *judge(struct finding *group)
{
    return group->kind->judge ? group->kind->judge(group) : group;
}

static struct standing by_likelihood(const struct finding *finding)
{
    /* What a late rank is stuck in follows the line that names that rank. */
    const uint64_t stage = finding->depth <= DEPTH_LATE_RANK ? 0 : finding->is_in_late_rank ? 1 : 2;
    const gpusync_priv_record *record = &finding->record;
    /* Those that will be listed in ranges go by their numbers, and the rest by their age. */
    const uint64_t own = finding->kind->likes == LIKES_BY_SIGNAL  ? record->peer
                         : finding->kind->likes == LIKES_BY_SITE  ? record->address
                         : finding->kind->likes == LIKES_BY_BLOCK ? record->block
                                                                  : ~record->waited_ns;
    return (struct standing){{finding->tier, stage, finding->depth, finding->seat,
                              !finding->is_first_fault, ~finding->object.destroyed_ns, own,
                              finding->position}};
}

static struct finding *sort_run(struct finding *group)
{
    return gpusync_list_sort(group, IN_REPORT, by_likelihood);
}

/* Of a run's first finding. One that is in trouble now comes before those that were, and they
 * before one that only idles. */
static struct standing by_need(const struct finding *first)
{
    const struct run *run = first->source->run;
    return (struct standing){{first->tier == TIER_IDLE || first->tier == TIER_HISTORY,
                              run->life != LIFE_RUNNING,
                              run->life == LIFE_RUNNING ? 0 : ~run->written_ns, first->tier,
                              first->depth, ~first->record.waited_ns}};
}

static struct standing by_run(const struct finding *finding)
{
    return (struct standing){{finding->source->run->number}};
}

/* The findings of each run must be together, and in order. */
static void order_runs(struct report *report)
{
    struct finding *firsts = NULL;
    struct finding **end = &firsts;
    const struct run *run = NULL;
    uint64_t count = 0;
    FOR_EACH (finding, report->first, IN_REPORT) {
        if (finding->source->run != run) {
            run = finding->source->run;
            *end = finding;
            end = &finding->next[IN_PASSING];
        }
    }
    *end = NULL;
    FOR_EACH (first, gpusync_list_sort(firsts, IN_PASSING, by_need), IN_PASSING)
        first->source->run->number = ++count;
    report->first = gpusync_list_sort(report->first, IN_REPORT, by_run);
}

static struct key judges_key(const struct finding *finding)
{
    const struct kind *kind = finding->kind;
    const uint64_t object =
        kind->names_its_ranks ? gpusync_identity_across_ranks(&finding->object) : 0;
    return kind->judge ? key_in_run(finding, mix((uintptr_t)kind->judge, object))
                       : key_in_run(finding, 0);
}

static void look_for_causes(struct report *report)
{
    FOR_EACH (finding, report->first, IN_REPORT)
        finding->key = judges_key(finding);
    report->first = gpusync_list_group(report->first, judge);
    FOR_EACH (finding, report->first, IN_REPORT)
        finding->key = key_in_source(finding, mix(finding->record.grid, finding->tier));
    report->first = gpusync_list_group(report->first, follow_blocks);
    FOR_EACH (finding, report->first, IN_REPORT)
        finding->key = key_in_run(finding, finding->tier);
    report->first = gpusync_list_group(report->first, follow_ranks);
}

/* A few lines on one trace of release 1.0 read exactly as they did there. */
static bool keeps_its_order(const struct report *report)
{
    return report->source_count == 1 && !report->sources->origin.identity && report->count <= 8;
}

void gpusync_report_order(struct report *report)
{
    uint64_t position = 0;
    if (keeps_its_order(report)) {
        report->first = gpusync_list_sort(report->first, IN_REPORT, by_position);
    } else {
        look_for_causes(report);
        FOR_EACH (finding, report->first, IN_REPORT)
            finding->key = key_in_run(finding, 0);
        report->first = gpusync_list_group(report->first, sort_run);
    }
    order_runs(report);
    FOR_EACH (finding, report->first, IN_REPORT)
        finding->position = position++;
}
