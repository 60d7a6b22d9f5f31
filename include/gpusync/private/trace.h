/* The host memory that slow waits read and write. It is not API, but it is the trace file's
 * format: see docs/trace-format.md before changing it.
 *
 * Kernels only load and store here, since many links to the host lack atomics. */
#ifndef GPUSYNC_PRIVATE_TRACE_H
#define GPUSYNC_PRIVATE_TRACE_H

#include <gpusync/private/note.h>

/* The version of what inline device code shares with the host library. Views say 1, which every
 * kernel accepts. A kernel asks for 2 if it finds that the library has no mirrors. */
#define GPUSYNC_PRIV_LAYOUT 1U
#define GPUSYNC_PRIV_MIRROR_LAYOUT 2U

#define GPUSYNC_PRIV_MS ((uint64_t)1000000)
#define GPUSYNC_PRIV_DEVICE_TIMEOUT_NS (60000 * GPUSYNC_PRIV_MS)
#define GPUSYNC_PRIV_RANK_TIMEOUT_NS (600000 * GPUSYNC_PRIV_MS)

/* A slow wait shows after this long, and is then described anew as often. */
#define GPUSYNC_PRIV_NOTE_PERIOD_NS (1U << 24)
/* The most that the time between two of a waiter's looks counts for. */
#define GPUSYNC_PRIV_LONGEST_GAP_NS 8000000U

#define GPUSYNC_PRIV_RANGES 12U
#define GPUSYNC_PRIV_DEVICE_RECORDS 256U
#define GPUSYNC_PRIV_HOST_RECORDS 32U
#define GPUSYNC_PRIV_RECORDS (GPUSYNC_PRIV_DEVICE_RECORDS + GPUSYNC_PRIV_HOST_RECORDS)
#define GPUSYNC_PRIV_NAME_SIZE 64U

/* A range is first | last << 32, with this bit set if its members never opened the barrier. */
#define GPUSYNC_PRIV_RANGE_UNSTARTED ((uint64_t)1 << 63)

/* What a record waited for. */
enum {
    GPUSYNC_PRIV_WAIT_UNRECORDED = 0,
    GPUSYNC_PRIV_WAIT_GRID = 1,
    GPUSYNC_PRIV_WAIT_GRID_SUM = 2, /* only from kernels of release 1.0 */
    GPUSYNC_PRIV_WAIT_ROLL_CALL = 3,
    GPUSYNC_PRIV_WAIT_BROADCAST = 4,
    GPUSYNC_PRIV_WAIT_DISCOVERY = 5,
    GPUSYNC_PRIV_WAIT_SPAN = 6,
    GPUSYNC_PRIV_WAIT_LSA = 7,
    GPUSYNC_PRIV_WAIT_LINK_CHECK = 8,
    GPUSYNC_PRIV_WAIT_SIGNAL = 9,
    GPUSYNC_PRIV_WAIT_HOST_SIGNAL = 10,
    GPUSYNC_PRIV_WAIT_WORLD = 11,
    GPUSYNC_PRIV_WAIT_PROXY = 12,
    GPUSYNC_PRIV_WAIT_SHARED_SIGNAL = 13,
    GPUSYNC_PRIV_WAIT_ATTACH = 14, /* no wait: the host has found its state failed */
    GPUSYNC_PRIV_WAIT_COLLECTIVE = 15,
    GPUSYNC_PRIV_WAIT_WATCH = 16,
    GPUSYNC_PRIV_WAIT_MUTEX = 17,
    GPUSYNC_PRIV_WAIT_SEMAPHORE = 18,
    GPUSYNC_PRIV_WAIT_LATCH = 19,
    GPUSYNC_PRIV_WAIT_RESET = 20, /* the ranks' meeting in a reset on a stream */
    GPUSYNC_PRIV_WAIT_KINDS
};

enum {
    GPUSYNC_PRIV_RECORD_EMPTY = 0,
    GPUSYNC_PRIV_RECORD_WAITING = 1,
    GPUSYNC_PRIV_RECORD_IDLE = 2,
    GPUSYNC_PRIV_RECORD_DONE = 3,
    GPUSYNC_PRIV_RECORD_FAILED = 4
};

/* Of a note's outcome. */
GPUSYNC_PRIV_ANYWHERE int gpusync_priv_is_still_waiting(uint64_t outcome)
{
    return (outcome & 0xFF) == GPUSYNC_PRIV_RECORD_WAITING ||
           (outcome & 0xFF) == GPUSYNC_PRIV_RECORD_IDLE;
}

/* What a control belongs to. */
enum {
    GPUSYNC_PRIV_TYPE_GRID = 0,
    GPUSYNC_PRIV_TYPE_NOTIFIER = 1,
    GPUSYNC_PRIV_TYPE_LSA = 2,
    GPUSYNC_PRIV_TYPE_SIGNAL = 3,
    GPUSYNC_PRIV_TYPE_WORLD = 4,
    GPUSYNC_PRIV_TYPE_DOMAIN = 5, /* which has no control */
    GPUSYNC_PRIV_TYPE_WATCH = 6,
    GPUSYNC_PRIV_TYPE_LOCK = 7,
    GPUSYNC_PRIV_TYPES
};

/* Where a world barrier's proxy is in its round. */
enum {
    GPUSYNC_PRIV_STAGE_GPU = 0,
    GPUSYNC_PRIV_STAGE_NETWORK = 1,
    GPUSYNC_PRIV_STAGE_RELEASING = 2,
    GPUSYNC_PRIV_STAGE_DONE = 3,
    GPUSYNC_PRIV_STAGES
};

/* Why a kernel's call was a misuse. */
enum {
    GPUSYNC_PRIV_WHY_NONE = 0,
    GPUSYNC_PRIV_WHY_BLOCKS = 1,      /* seen: blocks; expected: the most allowed */
    GPUSYNC_PRIV_WHY_INDEX = 2,       /* seen: the index; expected: how many there are */
    GPUSYNC_PRIV_WHY_ORDER = 3,       /* arrive and wait did not alternate */
    GPUSYNC_PRIV_WHY_LEADER_LEFT = 4, /* the group's first warp had returned */
    GPUSYNC_PRIV_WHY_GROUP = 5,       /* the group was invalid or had failed */
    GPUSYNC_PRIV_WHY_TEAM = 6,
    GPUSYNC_PRIV_WHY_ARGUMENT = 7,
    GPUSYNC_PRIV_WHY_NO_ADD = 8,
    GPUSYNC_PRIV_WHY_TWO_LAUNCHES = 9,
    GPUSYNC_PRIV_WHY_TWO_GROUPS = 10, /* seen: their rank */
    GPUSYNC_PRIV_WHY_OTHER_SESSION = 11,
    GPUSYNC_PRIV_WHY_TWO_SPANS = 12, /* seen: the id */
    GPUSYNC_PRIV_WHY_NO_ROOT = 13,
    GPUSYNC_PRIV_WHY_TWO_ROOTS = 14,
    GPUSYNC_PRIV_WHY_INDEX_IN_TWO_LAUNCHES = 15, /* seen: the LSA index, as in the next */
    GPUSYNC_PRIV_WHY_INDEX_IN_TWO_GROUPS = 16,
    GPUSYNC_PRIV_WHY_MEMBER_LEFT = 17, /* a thread whose value is needed had returned */
    GPUSYNC_PRIV_WHY_WORD = 18,        /* a watched one is NULL or misaligned; seen: the tag */
    GPUSYNC_PRIV_WHY_NOT_HELD = 19,    /* seen: the lock; expected: its limit; as in the rest */
    GPUSYNC_PRIV_WHY_HELD = 20,
    GPUSYNC_PRIV_WHY_OVER_LIMIT = 21,
    GPUSYNC_PRIV_WHY_LOCKSTEP = 22,
    GPUSYNC_PRIV_WHY_OVER_COUNT = 23,
    GPUSYNC_PRIV_WHY_REASONS
};

/* One slow or failed wait, as the host and kernels of release 1.0 write it. */
typedef struct gpusync_priv_record {
    uint64_t sequence; /* odd while the record is being written */
    uint64_t ticket;   /* tells a record from the last one in its place */
    uint64_t state;
    uint64_t status;
    uint64_t waited_ns;
    uint64_t object; /* the control's id */
    uint64_t kind;
    uint64_t detail; /* a misuse: why. A signal: the comparison. A proxy: its stage. */
    uint64_t index;
    uint64_t block; /* the waiter's, flat */
    uint64_t grid;  /* x | y << 32 | z << 48; 0 if participants are not simply the blocks */
    uint64_t peer;  /* the LSA rank or signal that the waiter was polling */
    uint64_t expected;
    uint64_t seen;
    uint64_t participants;
    uint64_t missing;
    uint64_t unstarted; /* of the missing */
    uint64_t range_count;
    uint64_t address;    /* of a grid barrier's state, to tell the elements of an array apart */
    uint64_t last_epoch; /* of the first missing rank */
    uint64_t ranges[GPUSYNC_PRIV_RANGES]; /* the first of the missing */
} gpusync_priv_record;

/* Device memory through which kernels of release 1.0 claim records. */
typedef struct gpusync_priv_ledger {
    uint64_t tickets;
    uint64_t overflow;
    uint64_t busy[GPUSYNC_PRIV_DEVICE_RECORDS];
} gpusync_priv_ledger;

/* A context's trace. Its controls follow it, then its notes, and then the host's annex and
 * names. */
typedef struct gpusync_priv_trace {
    char magic[8];
    uint64_t version;
    uint64_t controls;
    uint64_t pid;
    uint64_t failed;
    uint64_t overflow;
    uint64_t host_overflow;
    uint64_t ns_per_tick_q16; /* 0 if the rate is unknown */
    gpusync_priv_ledger *ledger;
    uint64_t notes;
    uint64_t annex_size;
    uint64_t names;
    uint64_t spare[4];
    char device[GPUSYNC_PRIV_NAME_SIZE];
    char label[GPUSYNC_PRIV_NAME_SIZE];
    gpusync_priv_record records[GPUSYNC_PRIV_RECORDS];
} gpusync_priv_trace;

/* An object's first failure, if that was the host's. Host and kernels cannot race for one place,
 * since no atomic serves both. The words are a record's. */
typedef struct gpusync_priv_host_fault {
    uint64_t status; /* written last; 0 if there is none */
    uint64_t waited_ns;
    uint64_t expected;
    uint64_t seen;
    uint64_t kind_and_detail; /* low and high half, as in the next */
    uint64_t index_and_peer;
} gpusync_priv_host_fault;

/* Pointers in here are device addresses. The first three members keep their place in every
 * layout, so that a kernel of another version can still say so. */
struct gpusync_control {
    uint64_t status;
    uint64_t foreign_layout;
    uint64_t *context_failed;
    uint64_t abort;
    uint64_t timeout_ns;
    uint64_t id; /* never reused; 0 marks a free control */
    gpusync_priv_trace *trace;
    uint64_t *fault_claim;
    uint64_t type;
    uint64_t world_rank;
    uint64_t lsa_rank;
    uint64_t world_size; /* 0 if the object belongs to one device */
    uint64_t lsa_size;
    uint64_t address; /* of element 0, */
    uint64_t stride;  /* if the object is an array */
    uint64_t mirror;
    /* The waits of kernels, and of the host, that are not listed: how many << 32 | the longest, in
     * note periods. */
    uint64_t unlisted[2];
    gpusync_priv_host_fault host_fault;
    char name[GPUSYNC_PRIV_NAME_SIZE];
    gpusync_priv_record fault; /* the first of the kernels; or a note */
};

GPUSYNC_PRIV_ASSERT(sizeof(gpusync_priv_record) == 256);
GPUSYNC_PRIV_ASSERT(sizeof(gpusync_priv_trace) == 256 + 256 * GPUSYNC_PRIV_RECORDS);
GPUSYNC_PRIV_ASSERT(sizeof(gpusync_control) == 512);

#endif
