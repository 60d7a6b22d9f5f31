/* Which of many waits for signals, or for watched words, is the starved one.
 *
 * When a task forgets to signal, all that depend on it wait too, and a trace does not say who would
 * have sent what. No one clue is always right, so each picks a wait, and the picks get the first
 * lines. Where they agree there is only one. Ties go to the lowest signal, since tasks are usually
 * numbered in an order in which they can run. */
#include "report/queues.h"

#include "report/kinds.h"
#include "report/list.h"

enum clue {
    NEARLY_MET,    /* its other inputs have come; failing that, it began first */
    LOWEST_SIGNAL, /* a victim can be nearly met too, or can have begun long before */
    EARLIEST,
    LOWEST_TARGET, /* in a ring, those before the break wait for the next lap */
    LOWEST_BLOCK,
    FIRST_TO_FAIL,
    CLUES
};

#define UNTOUCHED UINT64_MAX

/* The waits of kernels, or of the host, in one tier. */
struct queue {
    enum tier tier;
    bool is_on_host;
    size_t length;
    int64_t longest_ns;
    bool is_level; /* all are equally near, as when signals count rounds */
};

static uint64_t shortfall(const gpusync_priv_record *record)
{
    const uint64_t below = record->expected - record->seen;
    if (record->seen == 0 || record->detail == GPUSYNC_NE)
        return UNTOUCHED;
    return (below < -below ? below : -below) +
           (record->detail == GPUSYNC_GT || record->detail == GPUSYNC_LT);
}

/* Waits that time out have all lasted as long, so it is as of the first failure. */
static int64_t age_ns(const struct finding *finding)
{
    return (int64_t)(finding->record.waited_ns % (UINT64_MAX / 4)) - (int64_t)finding->lag_ns;
}

/* Notes are up to a period old, and clocks drift while threads are held up. */
static bool began_later(const struct finding *finding, const struct queue *queue)
{
    const int64_t slack_ns = 3 * (int64_t)GPUSYNC_PRIV_NOTE_PERIOD_NS + queue->longest_ns / 256;
    return age_ns(finding) < queue->longest_ns - slack_ns;
}

static struct standing standing_by(enum clue clue, const struct finding *finding,
                                   const struct queue *queue)
{
    const gpusync_priv_record *record = &finding->record;
    const uint64_t is_later = began_later(finding, queue);
    const uint64_t words[CLUES] = {[NEARLY_MET] =
                                       queue->is_level ? record->expected : shortfall(record),
                                   [EARLIEST] = is_later,
                                   [LOWEST_TARGET] = record->expected,
                                   [LOWEST_BLOCK] = record->block,
                                   [FIRST_TO_FAIL] = !finding->is_first_fault};
    return (struct standing){{words[clue], clue == NEARLY_MET && is_later, finding->object.index,
                              record->address, record->peer}};
}

static bool is_in(const struct queue *queue, const struct finding *finding)
{
    return finding->tier == queue->tier && finding->kind->is_on_host == queue->is_on_host;
}

static struct queue measure(struct finding *group, enum tier tier, bool is_on_host)
{
    struct queue queue = {tier, is_on_host, .longest_ns = INT64_MIN / 2, .is_level = true};
    uint64_t first = 0;
    FOR_EACH (finding, group, IN_REPORT) {
        if (!is_in(&queue, finding))
            continue;
        first = queue.length++ ? first : shortfall(&finding->record);
        queue.is_level &= first != UNTOUCHED && first == shortfall(&finding->record);
        if (age_ns(finding) > queue.longest_ns)
            queue.longest_ns = age_ns(finding);
    }
    return queue;
}

static void elect(struct finding *group, struct queue queue, uint8_t first_seat)
{
    for (enum clue clue = 0; clue < CLUES && queue.length > 1; clue++) {
        struct finding *pick = NULL;
        struct standing best = {0};
        FOR_EACH (finding, group, IN_REPORT) {
            const struct standing own = standing_by(clue, finding, &queue);
            if (is_in(&queue, finding) && (!pick || gpusync_stands_before(&own, &best))) {
                pick = finding;
                best = own;
            }
        }
        if (pick && !pick->seat) {
            pick->seat = (uint8_t)(first_seat + clue);
            /* The host usually waits for the end of it all. */
            pick->depth = queue.is_on_host ? DEPTH_HEAD_ON_HOST : DEPTH_HEAD_OF_QUEUE;
        }
    }
}

static struct standing by_object(const struct finding *finding)
{
    return (struct standing){{(uintptr_t)finding->source, finding->object.index, finding->tier,
                              ~finding->record.waited_ns}};
}

/* Those behind a wait time out after it. So a failure is part of the hang that its object still
 * has, unless a wait there has already lasted longer. */
static void join_live_waits(struct finding *sorted)
{
    const struct finding *longest = sorted;
    FOR_EACH (finding, sorted, IN_REPORT) {
        if (finding->source != longest->source || finding->object.index != longest->object.index)
            longest = finding;
        if (finding->tier == TIER_FAILED && finding->record.waited_ns >= longest->record.waited_ns)
            finding->tier = longest->tier;
    }
}

static void elect_in_each_queue(struct finding *group, uint8_t first_seat)
{
    for (enum tier tier = 0; tier < TIER_HISTORY; tier++)
        for (int is_on_host = 0; is_on_host <= 1 && tier != TIER_IDLE; is_on_host++)
            elect(group, measure(group, tier, is_on_host), first_seat);
}

static struct finding *elect_in_trace(struct finding *group)
{
    elect_in_each_queue(group, 1 + CLUES);
    return group;
}

/* Signals can cross ranks, so the run's picks lead. Those of each trace follow. */
struct finding *gpusync_judge_signals(struct finding *group)
{
    group = gpusync_list_sort(group, IN_REPORT, by_object);
    join_live_waits(group);
    elect_in_each_queue(group, 1);
    FOR_EACH (finding, group, IN_REPORT)
        finding->key = key_in_source(finding, 0);
    return gpusync_list_group(group, elect_in_trace);
}
