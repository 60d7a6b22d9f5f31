/* The table of the kinds of wait, and each one's sentence, for someone who has just been woken up.
 * Ranks, locks and watches have theirs in files of those names. A new kind is a sentence and a row.
 */
#include "report/kinds.h"

#include "report/locks.h"
#include "report/phrases.h"
#include "report/queues.h"
#include "report/ranks.h"
#include "report/watches.h"
#include "trace/note.h"

/* A wait that is aborted sooner may have come while blocks were still starting. */
#define TIME_TO_START_NS (100 * GPUSYNC_PRIV_MS)

static void put_block_range(const struct finding *finding, struct text *text, struct range range)
{
    gpusync_put_block(text, &finding->record, range.first);
    if (range.first != range.last) {
        put(text, " to ");
        gpusync_put_block(text, &finding->record, range.last);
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
    const gpusync_priv_record *record = &finding->record;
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
static void put_round(struct finding *finding, struct text *text)
{
    put(text, ", %s %u", finding->kind->name, finding->record.index);
    put_census(finding, text);
}

static void put_roll_call(struct finding *finding, struct text *text)
{
    put(text, ", roll call");
    put_census(finding, text);
}

static void put_broadcast(struct finding *finding, struct text *text)
{
    put_round(finding, text);
    if (!finding->record.missing)
        put(text, "; all have arrived, so no thread was the root");
}

static void put_span(struct finding *finding, struct text *text)
{
    put(text, ": span %u of ", finding->record.index);
    gpusync_put_waiting_block(finding, text);
    put(text, "; not all its warps have arrived");
}

/* "; it needs signal 2 >= 5, and last saw 0". */
static void put_need(const struct finding *finding, struct text *text, const char *noun)
{
    const gpusync_priv_record *record = &finding->record;
    if (record->index > 1)
        put(text, "; it needs any of %ss %u-%u", noun, record->peer + 1 - record->index,
            record->peer);
    else
        put(text, "; it needs %s %u", noun, record->peer);
    gpusync_put_comparison(text, record);
    if (finding->waiters > 1)
        put(text, "; %u wait for that in all", finding->waiters);
}

static bool signal_is_untouched(const struct finding *finding)
{
    return finding->record.seen == 0;
}

static void put_signal(struct finding *finding, struct text *text)
{
    put(text, ": ");
    gpusync_put_waiting_block(finding, text);
    put_need(finding, text, "signal");
}

static void put_shared_signal(struct finding *finding, struct text *text)
{
    put(text, ": ");
    gpusync_put_waiting_block(finding, text);
    put_need(finding, text, "shared signal");
}

static void put_host_signal(struct finding *finding, struct text *text)
{
    put(text, ": the host ");
    gpusync_put_outcome(text, &finding->record);
    put_need(finding, text, "signal");
}

static void put_call(struct finding *finding, struct text *text)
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
        [GPUSYNC_PRIV_WHY_INDEX_IN_TWO_GROUPS] = "two groups use index %u at once",
        [GPUSYNC_PRIV_WHY_MEMBER_LEFT] =
            "a reduction needs a value from every thread of the group, but some had returned",
        [GPUSYNC_PRIV_WHY_WORD] = "the word to wait for at tag %u is NULL or misaligned",
        [GPUSYNC_PRIV_WHY_NOT_HELD] = "it unlocks mutex %u, which it does not hold",
        [GPUSYNC_PRIV_WHY_HELD] = "it locks mutex %u, which it holds already",
        [GPUSYNC_PRIV_WHY_OVER_LIMIT] = "semaphore %u is released beyond its limit of %u",
        [GPUSYNC_PRIV_WHY_LOCKSTEP] =
            "lanes in lockstep could deadlock at lock %u, which admits %u; use GPUSYNC_IN_TURNS",
        [GPUSYNC_PRIV_WHY_OVER_COUNT] = "latch %u gets more than its %u arrivals"};
    const gpusync_priv_record *record = &finding->record;
    put(text, ": %s in block ", gpusync_phrase_status(record->status));
    gpusync_put_block(text, record, record->block);
    put(text, ": ");
    put(text,
        record->status == GPUSYNC_MISUSE ? NAME(reasons, record->detail)
                                         : reasons[GPUSYNC_PRIV_WHY_NONE],
        record->seen, record->expected);
}

static void put_attach(struct finding *finding, struct text *text)
{
    if (finding->object.stride || finding->object.type == GPUSYNC_PRIV_TYPE_LOCK)
        put(text, "[%u]", finding->record.index);
    put(text, ": its state had failed (%s) before this handle was attached; reset it",
        gpusync_phrase_status(finding->record.status));
}

/* It claims only what a wait of any kind says, and explains none of the raw words. */
static void put_unknown(struct finding *finding, struct text *text)
{
    const gpusync_priv_record *record = &finding->record;
    put(text, ": a wait of unknown kind %u in ", record->kind);
    gpusync_put_waiting_block(finding, text);
    put(text, " (index %u, expected %u, seen %u); a newer libgpusync can say more", record->index,
        record->expected, record->seen);
}

static void put_torn(struct finding *finding, struct text *text)
{
    put(text, ": ");
    gpusync_put_outcome(text, &finding->record);
    put(text, "; the rest of its record was being written, and cannot be read");
}

static void put_unlisted(struct finding *finding, struct text *text)
{
    const gpusync_priv_record *record = &finding->record;
    put(text, ": %u unlisted %s waiting for up to %t", record->participants,
        record->participants == 1 ? "waiter," : "waiters,", record->waited_ns);
}

#define GRID_KIND(name, put_sentence) \
    {name,                            \
     put_sentence,                    \
     &gpusync_merge_by_round,         \
     FIRST_FAULT_ONLY,                \
     DEPTH_WAITING_BLOCK,             \
     LIKES_UNNAMED,                   \
     .add_from_note = gpusync_note_add_blocks}

// clang-format off
static const struct kind kinds[] = {
    [GPUSYNC_PRIV_WAIT_UNRECORDED] = {"call", put_call,
        &gpusync_merge_by_block, FIRST_FAULT_ONLY, DEPTH_MISTAKE, LIKES_BY_BLOCK,
        .add_from_note = gpusync_note_add_address},
    [GPUSYNC_PRIV_WAIT_GRID] = GRID_KIND("round", put_round),
    [GPUSYNC_PRIV_WAIT_GRID_SUM] = GRID_KIND("sum", put_round),
    [GPUSYNC_PRIV_WAIT_ROLL_CALL] = GRID_KIND("roll call", put_roll_call),
    [GPUSYNC_PRIV_WAIT_BROADCAST] = GRID_KIND("broadcast", put_broadcast),
    [GPUSYNC_PRIV_WAIT_DISCOVERY] = GRID_KIND("discovery", put_round),
    [GPUSYNC_PRIV_WAIT_SPAN] = {"span", put_span,
        &gpusync_merge_by_block, FIRST_FAULT_ONLY, DEPTH_WITHIN_BLOCK, .likes = LIKES_BY_BLOCK},
    [GPUSYNC_PRIV_WAIT_LSA] = {"lsa", gpusync_put_lsa,
        &gpusync_merge_by_missing_ranks, EACH_OF_FAILED_OBJECT, DEPTH_WAITING_RANK, NO_LIKES,
        gpusync_note_add_ranks, .finds_no_start = gpusync_misses_a_new_rank, .names_its_ranks = true},
    [GPUSYNC_PRIV_WAIT_LINK_CHECK] = {"link check", gpusync_put_link_check,
        &gpusync_merge_by_missing_ranks, EACH_OF_FAILED_OBJECT, DEPTH_WAITING_RANK, NO_LIKES,
        gpusync_note_add_ranks, .finds_no_start = gpusync_misses_a_new_rank, .names_its_ranks = true},
    [GPUSYNC_PRIV_WAIT_RESET] = {"reset", gpusync_put_reset,
        &gpusync_merge_by_missing_ranks, EACH_OF_FAILED_OBJECT, DEPTH_WAITING_RANK, NO_LIKES,
        gpusync_note_add_ranks, .finds_no_start = gpusync_misses_a_new_rank, .names_its_ranks = true},
    [GPUSYNC_PRIV_WAIT_WORLD] = {"world", gpusync_put_world,
        &gpusync_merge_by_epoch, EACH_OF_FAILED_OBJECT, DEPTH_WAITING_NODE, NO_LIKES,
        gpusync_note_add_ranks, .names_its_ranks = true},
    [GPUSYNC_PRIV_WAIT_PROXY] = {"proxy", gpusync_put_proxy,
        &gpusync_merge_by_block, EACH_OF_FAILED_OBJECT, DEPTH_UNKNOWN, LIKES_UNNAMED,
        .judge = gpusync_judge_proxies, .names_its_ranks = true, .is_on_host = true},
    [GPUSYNC_PRIV_WAIT_SIGNAL] = {"signal", put_signal,
        &gpusync_merge_by_target, EACH_OF_FAILED_OBJECT, DEPTH_SIGNAL, LIKES_BY_SIGNAL,
        gpusync_note_add_peer, gpusync_judge_signals, .finds_no_start = signal_is_untouched},
    [GPUSYNC_PRIV_WAIT_HOST_SIGNAL] = {"host signal", put_host_signal,
        &gpusync_merge_by_target, EACH_OF_FAILED_OBJECT, DEPTH_SIGNAL, LIKES_BY_SIGNAL,
        gpusync_note_add_peer, gpusync_judge_signals, signal_is_untouched, .is_on_host = true},
    [GPUSYNC_PRIV_WAIT_SHARED_SIGNAL] = {"shared signal", put_shared_signal,
        &gpusync_merge_by_target, EACH_OF_FAILED_OBJECT, DEPTH_WITHIN_BLOCK, LIKES_BY_SIGNAL,
        .add_from_note = gpusync_note_add_peer},
    [GPUSYNC_PRIV_WAIT_ATTACH] = {"attach", put_attach,
        &gpusync_merge_never, FIRST_FAULT_ONLY, DEPTH_MISTAKE, LIKES_UNNAMED, .is_on_host = true},
    [GPUSYNC_PRIV_WAIT_COLLECTIVE] = {"collective", gpusync_put_collective,
        &gpusync_merge_by_call, EACH_FAILURE, DEPTH_WAITING_RANK, NO_LIKES,
        .judge = gpusync_judge_collectives, .names_its_ranks = true, .is_on_host = true},
    [GPUSYNC_PRIV_WAIT_WATCH] = {"watch", gpusync_put_watch,
        &gpusync_merge_by_site, EACH_OF_FAILED_OBJECT, DEPTH_SIGNAL, LIKES_BY_SITE,
        gpusync_note_add_word, .judge = gpusync_judge_signals},
    [GPUSYNC_PRIV_WAIT_MUTEX] = {"mutex", gpusync_put_mutex,
        &gpusync_merge_by_lock, EACH_OF_FAILED_OBJECT, DEPTH_WAITING_BLOCK, LIKES_BY_BLOCK,
        .add_from_note = gpusync_note_add_lock},
    [GPUSYNC_PRIV_WAIT_SEMAPHORE] = {"semaphore", gpusync_put_semaphore,
        &gpusync_merge_by_lock, EACH_OF_FAILED_OBJECT, DEPTH_SIGNAL, LIKES_BY_BLOCK,
        .add_from_note = gpusync_note_add_lock},
    [GPUSYNC_PRIV_WAIT_LATCH] = {"latch", gpusync_put_latch,
        &gpusync_merge_by_lock, EACH_OF_FAILED_OBJECT, DEPTH_SIGNAL, LIKES_BY_BLOCK,
        .add_from_note = gpusync_note_add_lock},
};
// clang-format on

_Static_assert(COUNT_OF(kinds) == GPUSYNC_PRIV_WAIT_KINDS, "each kind of wait needs a row");

/* A newer writer's. There is no telling what it repeats or follows from, so each wait is shown. */
static const struct kind unknown = {"unknown", put_unknown, &gpusync_merge_never, EACH_FAILURE,
                                    .depth = DEPTH_UNKNOWN};
static const struct kind torn = {"unknown",     put_torn,      &gpusync_merge_never, EACH_FAILURE,
                                 DEPTH_UNKNOWN, LIKES_UNNAMED, .is_on_host = true};
const struct kind gpusync_kind_unlisted = {"unlisted",        put_unlisted,  &gpusync_merge_never,
                                           EACH_FAILURE,      DEPTH_UNKNOWN, LIKES_UNNAMED,
                                           .is_on_host = true};

const struct kind *gpusync_kind_decode(struct snapshot *snapshot)
{
    const uint64_t code = snapshot->record.kind;
    const struct kind *kind = code < COUNT_OF(kinds) && kinds[code].name ? &kinds[code] : &unknown;
    if (snapshot->note.is_note && kind->add_from_note)
        kind->add_from_note(&snapshot->note, &snapshot->record);
    return kind;
}

void gpusync_kind_make_torn(struct finding *finding)
{
    gpusync_priv_record *record = &finding->record;
    *record = (gpusync_priv_record){
        .state = record->state, .status = record->status, .waited_ns = record->waited_ns};
    finding->kind = &torn;
    finding->depth = torn.depth;
    finding->waiters = 0;
}

const char *gpusync_type_name(const struct subject *object)
{
    static const char *const types[GPUSYNC_PRIV_TYPES] = {
        [GPUSYNC_PRIV_TYPE_GRID] = "grid barrier",   [GPUSYNC_PRIV_TYPE_NOTIFIER] = "notifier",
        [GPUSYNC_PRIV_TYPE_LSA] = "LSA barrier",     [GPUSYNC_PRIV_TYPE_SIGNAL] = "signal",
        [GPUSYNC_PRIV_TYPE_WORLD] = "world barrier", [GPUSYNC_PRIV_TYPE_DOMAIN] = "domain",
        [GPUSYNC_PRIV_TYPE_WATCH] = "watch",         [GPUSYNC_PRIV_TYPE_LOCK] = "lock",
    };
    return NAME(types, object->type);
}
