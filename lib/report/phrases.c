/* Putting objects, outcomes, blocks and lists of participants into words. */
#include "report/phrases.h"

#include "report/kinds.h"
#include "report/list.h"

/* Of a list of members, in text. */
#define MOST_RUNS 8U

const char *gpusync_phrase_status(uint64_t status)
{
    const uint64_t no_such_status = 256; /* a cast alone could turn a corrupt word into "ok" */
    return gpusync_status_name((gpusync_status)(status < no_such_status ? status : no_such_status));
}

void gpusync_put_subject(struct text *text, const struct subject *object)
{
    const uint64_t first = object->first_rank;
    put(text, "%s ", gpusync_type_name(object));
    if (object->type == GPUSYNC_PRIV_TYPE_DOMAIN)
        put(text, "of ranks %u-%u", first, first + object->lsa_size - 1);
    else if (*object->name)
        put(text, "\"%q\"", object->name);
    else
        put(text, "#%u", (uint64_t)object->index);
}

/* "; 498 more like it: signals 2-499 in blocks (2,0,0) to (499,0,0)". */
static void put_likes(struct finding *finding, struct text *text)
{
    bool in_other_traces = false;
    bool on_other_objects = false;
    FOR_EACH (like, finding->likes, IN_FINDING) {
        in_other_traces |= like->source != finding->source;
        on_other_objects |= like->object.index != finding->object.index;
    }
    put(text, "; %u more like it", finding->like_count);
    if (in_other_traces) {
        put(text, ", in ");
        gpusync_put_members(&finding->likes, text,
                            finding->kind->names_its_ranks ? RANKS : PROCESSES);
        return;
    }
    if (on_other_objects) {
        put(text, *finding->object.name ? ", on objects of that name" : ", on unnamed objects");
    } else if (finding->kind->likes == LIKES_BY_SIGNAL || finding->site.word.is_in_array) {
        put(text, ", for ");
        gpusync_put_members(&finding->likes, text,
                            finding->site.word.is_in_array ? ELEMENTS : SIGNALS);
    }
    if (finding->kind->likes != LIKES_UNNAMED && !finding->kind->is_on_host) {
        put(text, ", in ");
        gpusync_put_members(&finding->likes, text, BLOCKS);
    }
}

bool gpusync_may_be_held_back(const struct finding *finding)
{
    const bool is_on_gpu = memcmp(finding->source->device, "cpu", strlen("cpu")) != 0;
    return is_on_gpu && finding->tier <= TIER_FAILED && finding->kind->finds_no_start &&
           finding->kind->finds_no_start(finding);
}

void gpusync_put_finding(struct finding *finding, struct text *text)
{
    const gpusync_priv_record *record = &finding->record;
    const struct subject *object = &finding->object;
    gpusync_put_subject(text, object);
    if (object->stride && record->address)
        put(text, "[%u]", (record->address - object->address) / object->stride);
    if (record->state == GPUSYNC_PRIV_RECORD_EMPTY && object->foreign_layout)
        put(text,
            ": a kernel was built for layout %u, but its view is from another; this library has "
            "layout %u",
            object->foreign_layout, (uint64_t)GPUSYNC_PRIV_LAYOUT);
    else
        finding->kind->put_sentence(finding, text);
    if (finding->tier == TIER_DESTROYED && finding->source->life != LIFE_ENDED)
        put(text, "; destroyed since");
    if (finding->likes)
        put_likes(finding, text);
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

void gpusync_put_waiting_block(const struct finding *finding, struct text *text)
{
    put(text, "block ");
    gpusync_put_block(text, &finding->record, finding->record.block);
    put(text, " ");
    gpusync_put_outcome(text, &finding->record);
}

void gpusync_put_comparison(struct text *text, const gpusync_priv_record *record)
{
    static const char *const comparisons[] = {
        [GPUSYNC_EQ] = "==",           [GPUSYNC_NE] = "!=", [GPUSYNC_LT] = "<",
        [GPUSYNC_LE] = "<=",           [GPUSYNC_GT] = ">",  [GPUSYNC_GE] = ">=",
        [GPUSYNC_REACHED] = "to reach"};
    put(text, " %s %u, and last saw %u", NAME(comparisons, record->detail), record->expected,
        record->seen);
}

void gpusync_put_least_waiters(const struct finding *finding, struct text *text)
{
    if (finding->waiters > 1)
        put(text, "; at least %u wait for that", finding->waiters);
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

static uint64_t id_of(const struct finding *member, enum members which)
{
    const uint64_t ids[] = {
        [RANKS] = member->object.world_rank, [INDICES] = member->record.index,
        [SIGNALS] = member->record.peer,     [ELEMENTS] = member->site.word.element,
        [BLOCKS] = member->record.block,     [PROCESSES] = member->source->pid};
    return ids[which];
}

void gpusync_sort_members(struct finding **members, enum members which)
{
    FOR_EACH (member, *members, IN_FINDING)
        member->key = (struct key){.word = id_of(member, which)};
    *members = gpusync_list_sort(*members, IN_FINDING, by_key);
}

/* The last of the sorted members whose ids run on from that of @p first. */
static struct finding *end_of_run(struct finding *first)
{
    struct finding *last = first;
    while (last->next[IN_FINDING] && last->next[IN_FINDING]->key.word - last->key.word <= 1)
        last = last->next[IN_FINDING];
    return last;
}

static void put_id(struct text *text, const struct finding *member, enum members which)
{
    if (which == BLOCKS)
        gpusync_put_block(text, &member->record, member->key.word);
    else
        put(text, "%u", member->key.word);
}

void gpusync_put_members(struct finding **members, struct text *text, enum members which)
{
    static const char *const nouns[][2] = {
        [RANKS] = {"rank", "ranks"},       [INDICES] = {"index", "indices"},
        [SIGNALS] = {"signal", "signals"}, [ELEMENTS] = {"element", "elements"},
        [BLOCKS] = {"block", "blocks"},    [PROCESSES] = {"process", "processes"}};
    uint64_t runs = 0;
    uint64_t more = 0;
    gpusync_sort_members(members, which);
    for (struct finding *first = *members, *last; first; first = last->next[IN_FINDING], runs++) {
        last = end_of_run(first);
        if (runs == 0)
            put(text, "%s",
                nouns[which][last->key.word != first->key.word || last->next[IN_FINDING]]);
        if (runs >= MOST_RUNS) {
            more += last->key.word - first->key.word + 1;
            continue;
        }
        put(text, runs ? ", " : " ");
        put_id(text, first, which);
        if (last->key.word != first->key.word) {
            put(text, which == BLOCKS ? " to " : "-");
            put_id(text, last, which);
        }
    }
    put(text, more ? " and %u more" : "", more);
}

void gpusync_put_members_json(struct finding **members, struct text *text, enum members which)
{
    gpusync_sort_members(members, which);
    for (struct finding *first = *members, *last; first; first = last->next[IN_FINDING]) {
        last = end_of_run(first);
        put(text, "%s[%u, %u]", first == *members ? "" : ", ", first->key.word, last->key.word);
    }
}

void gpusync_put_missing(const struct finding *finding, struct text *text, struct missing missing)
{
    uint64_t listed = 0;
    put(text, "%s%s ", missing.noun, missing.count == 1 ? "" : "s");
    for (uint64_t i = 0; i < listed_ranges(&finding->record); i++) {
        const struct range range = missing_range(&finding->record, i, id_offset(finding));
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
