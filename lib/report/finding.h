/* What a report is made of. Everything in this folder but files.c and runs.c is async-signal-safe,
 * and none of it trusts a word of a trace.
 *
 *   source   one trace
 *   run      the sources that belong together, as the processes of one job do
 *   finding  a wait, with the members that say the same: an object of JSON, or a line of text
 *   likes    findings that differ from it only in who waits, and that the text folds into its line
 *
 * A report collects each wait as a finding, merges them, puts them in order, and prints them. */
#ifndef GPUSYNC_LIB_REPORT_FINDING_H
#define GPUSYNC_LIB_REPORT_FINDING_H

#include <gpusync/report.h>

#include "base/text.h"
#include "trace/file.h"
#include "trace/names.h"
#include "trace/read.h"

struct run {
    size_t sources;
    enum life life;      /* of the most alive */
    uint64_t written_ns; /* the latest */
    uint64_t number;     /* from 1, in the order of the report; 0 if it has no findings */
};

struct source {
    struct run *run;            /* NULL if another file has the same trace, and is newer */
    struct trace_origin origin; /* all zeros if it has no annex */
    enum life life;
    uint64_t pid;
    uint64_t dropped; /* waits that kernels of release 1.0 could not record */
    char label[GPUSYNC_PRIV_NAME_SIZE];
    char device[GPUSYNC_PRIV_NAME_SIZE];
    char written[32]; /* the date in words, if it is a file's and says */
};

/* How current a wait is, in the order of a report. */
enum tier {
    TIER_LIVE,
    TIER_LAST_WAITS, /* of a process that has ended */
    TIER_FAILED,
    TIER_IDLE,
    TIER_DESTROYED,
    TIER_HISTORY
};

/* How far from the cause a wait is likely to be, in the order within a tier. */
enum depth {
    DEPTH_MISTAKE,
    DEPTH_LATE_RANK,    /* it misses a rank that is not waiting for others */
    DEPTH_WAITING_RANK, /* or only ranks that are */
    DEPTH_LATE_BLOCK,
    DEPTH_HEAD_OF_QUEUE, /* of many that wait for signals */
    DEPTH_HEAD_ON_HOST,
    DEPTH_SIGNAL,
    DEPTH_WITHIN_BLOCK,
    DEPTH_WAITING_BLOCK,
    DEPTH_WAITING_NODE,
    DEPTH_UNKNOWN
};

/* What other findings say of this one. */
enum verdict {
    VERDICT_NONE,
    VERDICT_BEHIND,        /* other nodes wait for this one */
    VERDICT_EARLIER_ROUND, /* than theirs */
    VERDICT_ALL_ARRIVED,   /* every node waits */
    VERDICT_UNSEEN         /* the traces do not show those that it waits for */
};

enum link {
    IN_REPORT,
    IN_FINDING,
    IN_PASSING, /* for a list that one step makes and drops */
    LINKS
};

/* Findings have one key if their words are equal within one source, or one run. */
struct key {
    uintptr_t scope;
    uint64_t word;
};

/* Where in the user's own code and memory a wait is, if its kind says. */
struct site {
    struct label tag;
    struct label word;
    uint32_t thread;
    uint32_t line; /* or 0 */
};

struct finding {
    gpusync_priv_record record;
    struct subject object;
    struct site site;
    const struct kind *kind;
    const struct source *source;
    struct finding *next[LINKS];
    struct finding *members; /* itself among them */
    struct finding *likes;   /* their members */
    struct key key;          /* by which the list is being grouped */
    uint64_t position;       /* among the waits as they were found, and then in the report */
    uint64_t waiters;        /* that are still waiting, if its kind counts them */
    uint64_t like_count;
    uint64_t lag_ns; /* how long after its object's first failure it failed, if that is known */
    enum tier tier;
    enum depth depth;
    enum verdict verdict;
    uint8_t seat; /* at the head of a queue, from 1 */
    bool is_torn;
    bool is_first_fault;
    bool is_in_late_rank;
    bool is_own; /* a member is of the object that the report explains */
};

static inline struct key key_in_source(const struct finding *finding, uint64_t word)
{
    return (struct key){(uintptr_t)finding->source, word};
}

static inline struct key key_in_run(const struct finding *finding, uint64_t word)
{
    return (struct key){(uintptr_t)finding->source->run, word};
}

#define FOR_EACH(item, list, link) \
    for (struct finding *item = (list); item; item = item->next[link])

/* As many as a signal handler's stack has room for. More are mapped. */
#define FINDINGS_AT_HAND 12

struct report {
    struct source *sources;
    size_t source_count;
    uint32_t flags;
    bool from_files;
    struct finding *first;

    /* Where they are kept. */
    struct finding *all;
    size_t count;
    size_t capacity;
    uint64_t left_out; /* for want of memory */
    struct finding at_hand[FINDINGS_AT_HAND];
};

/*       63    62  32 31    0
 * [ unstarted | last | first ]   A range of the missing, in a record. */
struct range {
    uint64_t first;
    uint64_t last;
    bool unstarted; /* they never opened the barrier */
};

static inline uint64_t listed_ranges(const gpusync_priv_record *record)
{
    return record->range_count < GPUSYNC_PRIV_RANGES ? record->range_count : GPUSYNC_PRIV_RANGES;
}

static inline struct range missing_range(const gpusync_priv_record *record, uint64_t i,
                                         uint64_t id_offset)
{
    const uint64_t word = record->ranges[i];
    return (struct range){.first = (uint32_t)word + id_offset,
                          .last = ((word & ~GPUSYNC_PRIV_RANGE_UNSTARTED) >> 32) + id_offset,
                          .unstarted = (word & GPUSYNC_PRIV_RANGE_UNSTARTED) != 0};
}

/* The world rank of the source's process, or SEVERAL_RANKS if it has none or more. */
static inline uint64_t rank_of(const struct source *source)
{
    return source->origin.domains_joined ? source->origin.domains->rank : SEVERAL_RANKS;
}

/* A member whose rank in this domain is not the one by which its process is known, if any. */
static inline const struct finding *renumbered_member(const struct finding *finding)
{
    const struct finding *member = finding->members;
    while (member && (rank_of(member->source) == SEVERAL_RANKS ||
                      rank_of(member->source) == member->object.world_rank))
        member = member->next[IN_FINDING];
    return member;
}

#endif
