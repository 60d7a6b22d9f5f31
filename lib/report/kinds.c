/* The table of the kinds of wait, and each one's sentence, for someone who has just been woken up.
 * A new kind is a sentence and a row: nothing else in the library tells kinds apart. */
#include "report/kinds.h"

#include <string.h>

#include "report/phrases.h"
#include "trace/note.h"

/* A wait that is aborted sooner may have come while blocks were still starting. */
#define TIME_TO_START_NS (100 * GPUSYNC_PRIV_MS)

/* "block (3,0,0) waiting for 1.0 s". */
static void put_waiting_block(const struct finding *finding, struct text *text)
{
    put(text, "block ");
    gpusync_put_block(text, finding->record, finding->record->block);
    put(text, " ");
    gpusync_put_outcome(text, finding->record);
}

static void put_block_range(const struct finding *finding, struct text *text, struct range range)
{
    gpusync_put_block(text, finding->record, range.first);
    if (range.first != range.last) {
        put(text, " to ");
        gpusync_put_block(text, finding->record, range.last);
    }
}

/* Blocks start in order, so a grid that is too large lacks exactly its last ones. A block that
 * returned before it opened the barrier looks the same. */
static bool grid_may_not_fit(const gpusync_priv_record *record)
{
    if (!record->grid || listed_ranges(record) == 0)
        return false;
    const uint64_t no_offset = 0;
    const struct range last = missing_range(record, listed_ranges(record) - 1, no_offset);
    const bool lacks_its_end =
        last.unstarted && last.first == record->participants - record->unstarted;
    const bool had_time =
        record->status != GPUSYNC_ABORTED || record->waited_ns >= TIME_TO_START_NS;
    return lacks_its_end && had_time;
}

/* ": 3 of 4 blocks waiting for 1.0 s; block (2,0,0) has not arrived". */
static void put_census(const struct finding *finding, struct text *text)
{
    const gpusync_priv_record *record = finding->record;
    const char *noun = record->grid ? "block" : "participant";
    const uint64_t absent = record->missing - record->unstarted;
    put(text, ": %u of %u %ss ", record->participants - record->missing, record->participants,
        noun);
    gpusync_put_outcome(text, record);
    if (absent) {
        put(text, "; ");
        gpusync_put_missing(finding, text,
                            (struct missing){noun, put_block_range, .count = absent});
        put(text, gpusync_phrase_not_arrived(record, absent));
    }
    if (!record->unstarted)
        return;
    put(text, "; ");
    gpusync_put_missing(
        finding, text,
        (struct missing){noun, put_block_range, .unstarted = true, .count = record->unstarted});
    if (grid_may_not_fit(record))
        put(text,
            " never started: unless they returned before opening the barrier, the grid does "
            "not fit and only %u blocks are resident",
            record->participants - record->unstarted);
    else
        put(text, " never opened the barrier");
}

/* ", round 7: 3 of 4 blocks ...", with the kind's own name. */
static void put_round(const struct finding *finding, struct text *text)
{
    put(text, ", %s %u", finding->kind_name, finding->record->index);
    put_census(finding, text);
}

static void put_roll_call(const struct finding *finding, struct text *text)
{
    put(text, ", roll call");
    put_census(finding, text);
}

static void put_broadcast(const struct finding *finding, struct text *text)
{
    put_round(finding, text);
    if (!finding->record->missing)
        put(text, "; all have arrived, so no thread was the root");
}

static void put_span(const struct finding *finding, struct text *text)
{
    put(text, ": span %u of ", finding->record->index);
    put_waiting_block(finding, text);
    put(text, "; not all its warps have arrived");
}

static void put_rank_range(const struct finding *finding, struct text *text, struct range range)
{
    (void)finding;
    put(text, range.first == range.last ? "%u" : "%u-%u", range.first, range.last);
}

static void put_missing_ranks(const struct finding *finding, struct text *text)
{
    gpusync_put_missing(
        finding, text, (struct missing){"rank", put_rank_range, .count = finding->record->missing});
}

/* Only a set of LSA barriers has several. */
static void put_indices(const struct finding *finding, struct text *text)
{
    if (finding->control->type != GPUSYNC_PRIV_TYPE_LSA)
        return;
    put(text, ", ");
    gpusync_put_members(finding, text, WAITING_INDICES);
}

/* ", index 0, round 3". A world barrier's round is left to its proxy's finding. */
static void put_indices_and_round(const struct finding *finding, struct text *text)
{
    put_indices(finding, text);
    if (finding->control->type != GPUSYNC_PRIV_TYPE_WORLD)
        put(text, ", round %u", finding->record->expected / GPUSYNC_PRIV_LSA_EPOCH);
}

/* ": ranks 0, 2 waiting for 1.0 s". */
static void put_waiting_ranks(const struct finding *finding, struct text *text)
{
    put(text, ": ");
    gpusync_put_members(finding, text, WAITING_RANKS);
    put(text, " ");
    gpusync_put_outcome(text, finding->record);
}

static void put_failed_peer(const struct finding *finding, struct text *text)
{
    if (finding->record->seen & GPUSYNC_PRIV_FAILED)
        put(text, "; rank %u had failed before", finding->record->peer + finding->id_offset);
}

static void put_lsa(const struct finding *finding, struct text *text)
{
    const gpusync_priv_record *record = finding->record;
    put_indices_and_round(finding, text);
    put_waiting_ranks(finding, text);
    if (!record->missing) {
        put_failed_peer(finding, text);
        return;
    }
    put(text, "; ");
    put_missing_ranks(finding, text);
    put(text, "%s (last epoch %u)", gpusync_phrase_not_arrived(record, record->missing),
        record->last_epoch);
    if (record->last_epoch == 0 && record->index > 0)
        put(text, ": it has never been here, so it may have launched fewer blocks");
}

static void put_link_check(const struct finding *finding, struct text *text)
{
    put_indices(finding, text);
    put(text, ", link check");
    put_waiting_ranks(finding, text);
    if (!finding->record->missing) {
        put_failed_peer(finding, text);
        return;
    }
    put(text, "; they cannot see the stores of ");
    put_missing_ranks(finding, text);
}

static void put_world(const struct finding *finding, struct text *text)
{
    put_indices_and_round(finding, text);
    put_waiting_ranks(finding, text);
    put(text, "; their node is complete, and waits for the others");
}

/* "; it needs signal 2 >= 5, and last saw 0". */
static void put_need(const struct finding *finding, struct text *text, const char *noun)
{
    static const char *const comparisons[] = {
        [GPUSYNC_EQ] = "==",           [GPUSYNC_NE] = "!=", [GPUSYNC_LT] = "<",
        [GPUSYNC_LE] = "<=",           [GPUSYNC_GT] = ">",  [GPUSYNC_GE] = ">=",
        [GPUSYNC_REACHED] = "to reach"};
    const gpusync_priv_record *record = finding->record;
    if (record->index > 1)
        put(text, "; it needs any of %ss %u-%u", noun, record->peer + 1 - record->index,
            record->peer);
    else
        put(text, "; it needs %s %u", noun, record->peer);
    put(text, " %s %u, and last saw %u", NAME(comparisons, record->detail), record->expected,
        record->seen);
    if (finding->waiters > 1)
        put(text, "; %u wait for that in all", finding->waiters);
}

static void put_signal(const struct finding *finding, struct text *text)
{
    put(text, ": ");
    put_waiting_block(finding, text);
    put_need(finding, text, "signal");
}

static void put_shared_signal(const struct finding *finding, struct text *text)
{
    put(text, ": ");
    put_waiting_block(finding, text);
    put_need(finding, text, "shared signal");
}

static void put_host_signal(const struct finding *finding, struct text *text)
{
    put(text, ": the host ");
    gpusync_put_outcome(text, finding->record);
    put_need(finding, text, "signal");
}

enum answer {
    NO,
    YES,
    CANNOT_TELL
};

/* Whether another node's proxy for this barrier is at @p stage of the same round. One that waits
 * for its GPU counts only while its process lives: otherwise that node is dead, and not behind. */
static enum answer other_proxy_is_at(const struct finding *finding, uint64_t stage)
{
    enum answer answer = NO;
    for (size_t i = 0; i < finding->report->count; i++) {
        const struct entry *entry = &finding->report->entries[i];
        struct snapshot snapshot;
        gpusync_trace_read_of(entry->control, entry->place, &snapshot);
        const gpusync_priv_record *other = &snapshot.record;
        const bool must_be_alive =
            stage == GPUSYNC_PRIV_STAGE_GPU && other->state != GPUSYNC_PRIV_RECORD_FAILED;
        if (snapshot.is_torn)
            answer = CANNOT_TELL;
        if (snapshot.is_torn || (must_be_alive && !finding->report->sources[entry->source].running))
            continue;
        const bool is_other_proxy =
            entry->control != finding->control && other->kind == finding->record->kind &&
            strncmp(entry->control->name, finding->control->name, sizeof entry->control->name) == 0;
        if (is_other_proxy && other->index == finding->record->index && other->detail == stage)
            return YES;
    }
    return answer;
}

static void put_proxy(const struct finding *finding, struct text *text)
{
    static const char *const stages[GPUSYNC_PRIV_STAGES] = {
        [GPUSYNC_PRIV_STAGE_GPU] = "waiting for the GPU",
        [GPUSYNC_PRIV_STAGE_NETWORK] = "in the network",
        [GPUSYNC_PRIV_STAGE_RELEASING] = "releasing",
        [GPUSYNC_PRIV_STAGE_DONE] = "done"};
    const gpusync_priv_record *record = finding->record;
    const uint64_t first = finding->control->world_rank;
    const uint64_t last = first + finding->control->lsa_size - 1;
    put(text, ", round %u: the proxy of ", record->index);
    put(text, first == last ? "rank %u" : "ranks %u-%u", first, last);
    put(text, " is %s, ", NAME(stages, record->detail));
    gpusync_put_outcome(text, record);
    if (record->detail == GPUSYNC_PRIV_STAGE_GPU &&
        other_proxy_is_at(finding, GPUSYNC_PRIV_STAGE_NETWORK) == YES)
        put(text, first == last ? "; rank %u has not arrived" : "; this node has not arrived",
            first);
    else if (record->detail == GPUSYNC_PRIV_STAGE_NETWORK && finding->report->source_count > 1 &&
             other_proxy_is_at(finding, GPUSYNC_PRIV_STAGE_GPU) == NO)
        put(text, "; no live GPU in these traces is behind, so suspect a node or the network");
}

static void put_call(const struct finding *finding, struct text *text)
{
    static const char *const reasons[GPUSYNC_PRIV_WHY_REASONS] = {
        [GPUSYNC_PRIV_WHY_NONE] = "another wait had failed",
        [GPUSYNC_PRIV_WHY_BLOCKS] = "%u blocks opened it, but it was made for %u",
        [GPUSYNC_PRIV_WHY_INDEX] = "index or rank %u is out of range: there are %u",
        [GPUSYNC_PRIV_WHY_ORDER] =
            "arrive and wait did not alternate, or a copy of the session made one of the calls",
        [GPUSYNC_PRIV_WHY_LEADER_LEFT] = "the group's first warp had returned",
        [GPUSYNC_PRIV_WHY_GROUP] = "the group is invalid, or its sync failed",
        [GPUSYNC_PRIV_WHY_TEAM] = "a team of %u does not fit the %u LSA ranks",
        [GPUSYNC_PRIV_WHY_ARGUMENT] = "an argument is invalid",
        [GPUSYNC_PRIV_WHY_NO_ADD] =
            "it adds across a link, but the signals were made without GPUSYNC_FLAG_ADD",
        [GPUSYNC_PRIV_WHY_TWO_LAUNCHES] = "two launches use it at once; each stream needs its own",
        [GPUSYNC_PRIV_WHY_TWO_GROUPS] =
            "two groups arrive as participant %u; a block may have one, and ranks must differ",
        [GPUSYNC_PRIV_WHY_OTHER_SESSION] =
            ("a session is out of step: since its last round, the barrier was used by sync_once or "
             "by another group or scratch, or a copy of it has arrived and not waited"),
        [GPUSYNC_PRIV_WHY_TWO_SPANS] = "two spans use id %u at once",
        [GPUSYNC_PRIV_WHY_NO_ROOT] = "no thread was the root of a broadcast",
        [GPUSYNC_PRIV_WHY_TWO_ROOTS] = "a broadcast has two roots with different values",
        [GPUSYNC_PRIV_WHY_INDEX_IN_TWO_LAUNCHES] =
            "two launches use index %u at once; each stream needs its own",
        [GPUSYNC_PRIV_WHY_INDEX_IN_TWO_GROUPS] = "two groups use index %u at once"};
    const gpusync_priv_record *record = finding->record;
    put(text, ": %s in block ", gpusync_phrase_status(record->status));
    gpusync_put_block(text, record, record->block);
    put(text, ": ");
    put(text,
        record->status == GPUSYNC_MISUSE ? NAME(reasons, record->detail)
                                         : reasons[GPUSYNC_PRIV_WHY_NONE],
        record->seen, record->expected);
}

static void put_attach(const struct finding *finding, struct text *text)
{
    if (load_word(&finding->control->stride))
        put(text, "[%u]", finding->record->index);
    put(text, ": its state had failed (%s) before this handle was attached; reset it",
        gpusync_phrase_status(finding->record->status));
}

/* It claims only what a wait of any kind says, and explains none of the raw words. */
static void put_unknown(const struct finding *finding, struct text *text)
{
    const gpusync_priv_record *record = finding->record;
    put(text, ": a wait of unknown kind %u in ", record->kind);
    put_waiting_block(finding, text);
    put(text, " (index %u, expected %u, seen %u); a newer libgpusync can say more", record->index,
        record->expected, record->seen);
}

static void put_torn(const struct finding *finding, struct text *text)
{
    put(text, ": ");
    gpusync_put_outcome(text, finding->record);
    put(text, "; the rest of its record was being written, and cannot be read");
}

// clang-format off
static const struct kind kinds[] = {
    [GPUSYNC_PRIV_WAIT_UNRECORDED] = {"call", put_call,
        &gpusync_merge_by_block, FIRST_FAULT_ONLY, .add_from_note = gpusync_note_add_address},
    [GPUSYNC_PRIV_WAIT_GRID] = {"round", put_round,
        &gpusync_merge_by_round, FIRST_FAULT_ONLY, .add_from_note = gpusync_note_add_blocks},
    [GPUSYNC_PRIV_WAIT_GRID_SUM] = {"sum", put_round,
        &gpusync_merge_by_round, FIRST_FAULT_ONLY, .add_from_note = gpusync_note_add_blocks},
    [GPUSYNC_PRIV_WAIT_ROLL_CALL] = {"roll call", put_roll_call,
        &gpusync_merge_by_round, FIRST_FAULT_ONLY, .add_from_note = gpusync_note_add_blocks},
    [GPUSYNC_PRIV_WAIT_BROADCAST] = {"broadcast", put_broadcast,
        &gpusync_merge_by_round, FIRST_FAULT_ONLY, .add_from_note = gpusync_note_add_blocks},
    [GPUSYNC_PRIV_WAIT_DISCOVERY] = {"discovery", put_round,
        &gpusync_merge_by_round, FIRST_FAULT_ONLY, .add_from_note = gpusync_note_add_blocks},
    [GPUSYNC_PRIV_WAIT_SPAN] = {"span", put_span,
        &gpusync_merge_by_block, .failures = FIRST_FAULT_ONLY},
    [GPUSYNC_PRIV_WAIT_LSA] = {"lsa", put_lsa,
        &gpusync_merge_by_missing_ranks, EACH_OF_FAILED_OBJECT, gpusync_note_add_ranks,
        .names_its_ranks = true},
    [GPUSYNC_PRIV_WAIT_LINK_CHECK] = {"link check", put_link_check,
        &gpusync_merge_by_missing_ranks, EACH_OF_FAILED_OBJECT, gpusync_note_add_ranks,
        .names_its_ranks = true},
    [GPUSYNC_PRIV_WAIT_WORLD] = {"world", put_world,
        &gpusync_merge_by_missing_ranks, EACH_OF_FAILED_OBJECT, gpusync_note_add_ranks,
        .names_its_ranks = true},
    [GPUSYNC_PRIV_WAIT_PROXY] = {"proxy", put_proxy,
        &gpusync_merge_by_block, EACH_OF_FAILED_OBJECT, .names_its_ranks = true},
    [GPUSYNC_PRIV_WAIT_SIGNAL] = {"signal", put_signal,
        &gpusync_merge_by_target, EACH_OF_FAILED_OBJECT, .add_from_note = gpusync_note_add_peer},
    [GPUSYNC_PRIV_WAIT_HOST_SIGNAL] = {"host signal", put_host_signal,
        &gpusync_merge_by_target, EACH_OF_FAILED_OBJECT, .add_from_note = gpusync_note_add_peer},
    [GPUSYNC_PRIV_WAIT_SHARED_SIGNAL] = {"shared signal", put_shared_signal,
        &gpusync_merge_by_target, EACH_OF_FAILED_OBJECT, .add_from_note = gpusync_note_add_peer},
    [GPUSYNC_PRIV_WAIT_ATTACH] = {"attach", put_attach,
        &gpusync_merge_never, .failures = FIRST_FAULT_ONLY},
};
// clang-format on

_Static_assert(COUNT_OF(kinds) == GPUSYNC_PRIV_WAIT_KINDS, "each kind of wait needs a row");

/* A newer writer's. There is no telling what it repeats or follows from, so each wait is shown. */
static const struct kind unknown = {"unknown", put_unknown, &gpusync_merge_never,
                                    .failures = EACH_FAILURE};

const struct kind *gpusync_kind_decode(struct snapshot *snapshot)
{
    const uint64_t code = snapshot->record.kind;
    const struct kind *kind = code < COUNT_OF(kinds) && kinds[code].name ? &kinds[code] : &unknown;
    if (snapshot->note.is_note && kind->add_from_note)
        kind->add_from_note(&snapshot->note, &snapshot->record);
    return kind;
}

const struct kind *gpusync_kind_of_torn(struct snapshot *snapshot)
{
    static const struct kind torn = {"unknown", put_torn, &gpusync_merge_never,
                                     .failures = EACH_FAILURE};
    gpusync_priv_record *record = &snapshot->record;
    *record = (gpusync_priv_record){
        .state = record->state, .status = record->status, .waited_ns = record->waited_ns};
    return &torn;
}

const char *gpusync_type_name(const gpusync_control *control)
{
    static const char *const types[GPUSYNC_PRIV_TYPES] = {
        [GPUSYNC_PRIV_TYPE_GRID] = "grid barrier",   [GPUSYNC_PRIV_TYPE_NOTIFIER] = "notifier",
        [GPUSYNC_PRIV_TYPE_LSA] = "LSA barrier",     [GPUSYNC_PRIV_TYPE_SIGNAL] = "signal",
        [GPUSYNC_PRIV_TYPE_WORLD] = "world barrier",
    };
    return NAME(types, control->type);
}
