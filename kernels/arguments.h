/* The verification kernels' arguments, and the data that they and the tests both compute. */
#ifndef KERNELS_ARGUMENTS_H
#define KERNELS_ARGUMENTS_H

#include <gpusync/types.h>

#define NOBODY 0xFFFFFFFFU
#define BEFORE_OPENING 0 /* as a round */

enum group_kind {
    KIND_BLOCK,
    KIND_THREAD,
    KIND_WARP,
    KIND_LANES,
    KIND_TILE,
    KIND_ACTIVE,
    KIND_SPAN,
    KINDS
};

struct group_spec {
    uint32_t kind;
    uint32_t first_warp; /* of a span; for smaller groups, the warp that acts for its block */
    uint32_t count;      /* a span's warps, or a tile's lanes */
    uint32_t id;
    uint64_t mask; /* the lanes, or those that branch off to be the active ones */
};

struct membership {
    uint32_t rank;
    uint32_t size;
};

/* What one thread saw. A thread that took no part leaves it zero. */
struct outcome {
    uint32_t ran;
    uint32_t status;
    uint32_t passed; /* calls that returned GPUSYNC_OK */
    uint32_t stale;  /* wrong words read after such a call */
    union {
        uint64_t initial_value;       /* of a notifier in shared memory */
        struct membership membership; /* in a grid barrier */
        uint32_t present;             /* at a roll call */
        int32_t unseen_rank;          /* in a link check */
        uint32_t timeouts;            /* of a wait that was tried again */
        uint32_t times_last;          /* to add to a signal */
        uint32_t company;             /* the most that held a semaphore at once */
    };
};

/* Rounds in which every member writes a word, syncs, and reads another's. tests/mixed.c passes
 * this to the kernels of release 1.0, so its layout and an outcome's must stay. */
struct exercise {
    struct outcome *outcomes; /* by flat thread of the grid */
    uint32_t *payload;        /* two words per thread */
    const uint32_t *salt;     /* changes between launches whose arguments do not */
    struct group_spec group;
    uint32_t rounds;
    uint32_t late_every; /* in these rounds, one participant is held back */
    uint64_t late_ns;
    uint32_t seed;         /* if set, participants are also late at random */
    uint64_t timeout_ns;   /* overrides the deadline */
    uint32_t mode;         /* from the kernel's own enum */
    uint32_t absent;       /* this participant returns */
    uint32_t absent_round; /* before this round, counted from 1 */
};

GPUSYNC_PRIV_ANYWHERE uint32_t word_of(uint32_t round, uint32_t writer)
{
    return (round + 1) * 2654435761U ^ writer * 40503U;
}

GPUSYNC_PRIV_ANYWHERE uint64_t value_of(uint32_t round, uint32_t writer)
{
    return (uint64_t)word_of(round + 7, writer) << 32 | word_of(round, writer);
}

GPUSYNC_PRIV_ANYWHERE uint32_t scramble(uint32_t value)
{
    value = (value ^ value >> 16) * 2246822519U;
    value = (value ^ value >> 13) * 3266489917U;
    return value ^ value >> 16;
}

/* barrier.c */

enum barrier_mode {
    BARRIER_SYNC,
    BARRIER_SPLIT,
    BARRIER_ODD_BLOCKS,
    BARRIER_RESIDENT,
    BARRIER_ROLL_CALL,
    BARRIER_IGNORE_STATUS,
    BARRIER_FIRST_WARP_LEAVES,
    BARRIER_ARRIVE_TWICE,
    BARRIER_BARE_STATE,
    BARRIER_FENCES /* its own, around a relaxed sync; now and then beside ordinary ones */
};

struct barrier_arguments {
    gpusync_grid_view view;
    struct exercise exercise;
};

/* One round of collectives: its inputs, or one thread's results. */
struct numbers {
    int32_t i32;
    uint32_t u32;
    int64_t i64;
    uint64_t u64;
    double f64;
    float f32;
    float inexact; /* always summed */
    uint64_t broadcast64;
    uint32_t broadcast32;
    int32_t any;
    int32_t all;
    uint32_t status;
};

/* f32 and f64 are quarters, so their sums are exact in any order. */
GPUSYNC_PRIV_ANYWHERE struct numbers numbers_of(uint32_t round, uint32_t writer)
{
    const uint32_t word = word_of(round, writer) * (writer + 3);
    struct numbers in;
    in.i32 = (int32_t)word;
    in.u32 = ~word | 0x10;
    in.i64 = (int64_t)(value_of(round, writer) * (writer + 5));
    in.u64 = (uint64_t)in.i64 >> round % 3;
    in.f32 = (float)((int32_t)(word % 2001) - 1000) / 4;
    in.f64 = (double)in.i32 / 4;
    in.inexact = 1 / (float)(1 + word % 1000);
    in.broadcast64 = value_of(round, writer);
    in.broadcast32 = word;
    in.any = round % 2 && word % 5 == 0;
    in.all = round % 2 || word % 5 != 0 ? 2 : 0;
    in.status = 0;
    return in;
}

GPUSYNC_PRIV_ANYWHERE gpusync_op integer_op(uint32_t round)
{
    return (gpusync_op)(round % 5);
}

GPUSYNC_PRIV_ANYWHERE gpusync_op float_op(uint32_t round)
{
    return (gpusync_op)(round % 3);
}

struct reduce_arguments {
    gpusync_grid_view view;
    struct exercise exercise;
    uint32_t order;          /* a gpusync_order */
    struct numbers *results; /* by round, then by flat thread */
};

/* coop.c */

struct description {
    uint32_t status;
    uint32_t rank;
    uint32_t size;
    uint32_t num_threads;
    uint32_t sync_status;
    uint32_t lane;
    uint32_t ids[3];
};

struct describe_arguments {
    struct group_spec group;
    struct description *threads;
};

/* One thread's inputs, and then its results. */
struct edge_values {
    double most;
    float least;
    float anded;        /* which a float cannot be */
    uint32_t broadcast; /* from a rank that the group lacks */
    uint32_t and_status;
    uint32_t broadcast_status;
};

struct edge_arguments {
    struct edge_values *threads;
};

#define SECOND_SPAN_ROUNDS 37

enum coop_mode {
    COOP_SYNC,
    COOP_NAMED,
    COOP_SIBLING_TIMES_OUT,
    COOP_SIBLING_GIVES_UP,
    COOP_SIBLING_STALLS
};

/* notifier.c */

#define REFERENCE_OFFSET 0x100B00U
#define REFERENCE_BYTE 0xF9

enum notifier_mode {
    NOTIFIER_STORE,
    NOTIFIER_BROADCAST,
    NOTIFIER_NO_ROOT,
    NOTIFIER_SHARED,
    NOTIFIER_BARE_STATE,
    NOTIFIER_TWO_ROOTS,
    NOTIFIER_LISTENER_LEAVES, /* the absent block is not the root */
    NOTIFIER_FENCES           /* its own, around a relaxed broadcast */
};

struct notifier_arguments {
    gpusync_notifier_view view;
    struct exercise exercise;
    unsigned char *buffer;
    uint32_t scope;
    uint32_t rank;
    uint32_t ranks; /* 1 below system scope */
};

/* lsa.c */

struct pointer_case {
    gpusync_window_view window;
    gpusync_team team;
    int32_t peer;
    uint64_t offset;
    uint64_t unchecked; /* out */
    uint64_t checked;   /* out, for 8 bytes */
};

struct pointer_arguments {
    struct pointer_case *cases;
};

struct team_results {
    gpusync_team world;
    gpusync_team lsa;
    gpusync_team inner;
    gpusync_team outer;
    uint32_t inner_status;
    uint32_t outer_status;
    int32_t outer_first_in_world;
    int32_t inner_has_lsa_first;
    uint32_t session_size;
    uint32_t session_align;
};

struct team_arguments {
    gpusync_window_view window;
    int32_t inner_size;
    struct team_results *results;
};

enum lsa_mode {
    LSA_SYNC,
    LSA_SPLIT,
    LSA_INNER,
    LSA_OUTER,
    LSA_MIXED,
    LSA_ONCE,
    LSA_CHECK_LINKS,
    LSA_FIRST_WARP_LEAVES,
    LSA_IGNORE_STATUS,
    LSA_BAD_TEAM,
    LSA_FENCES,
    LSA_BAD_GROUP
};

/* The teams that take turns under LSA_MIXED. */
enum lsa_turn {
    TURN_OF_ALL,
    TURN_OF_INNER,
    TURN_OF_OUTER,
    LSA_TURNS
};

struct rank_views {
    gpusync_lsa_view lsa;
    gpusync_window_view window;
};

/* Block b is the group of local rank b % local_ranks, at index b / local_ranks. */
struct lsa_arguments {
    const struct rank_views *views;
    uint32_t local_ranks;
    int32_t inner_size;
    struct exercise exercise;
};

struct system_arguments {
    gpusync_grid_view grid;
    struct rank_views views;
    struct exercise exercise;   /* this rank's, in which a block can be absent */
    uint32_t first_rank_blocks; /* each later rank has one more */
};

struct world_arguments {
    gpusync_world_view view;
    struct exercise exercise; /* payload: two words per rank, which every rank can reach */
};

/* signal.c */

struct signal_probe {
    uint64_t value;
    uint64_t target;
    uint32_t compare;
    int32_t holds;   /* out */
    uint32_t status; /* out, of a short wait */
    uint64_t seen;   /* out */
};

#define RETRY_TARGET 7
#define WINDOW_PAYLOAD_OFFSET 64 /* the signals lie below it */

/* The signals of signal_server. */
enum {
    SERVER_REQUEST,
    SERVER_REPLY,
    SERVER_SIGNALS
};

enum signal_mode {
    SIGNAL_SET,
    SIGNAL_ADD,
    SIGNAL_SHARED,
    SIGNAL_BARE_STATE,
    SIGNAL_PEER,
    SIGNAL_PEER_ADD
};

struct signal_arguments {
    gpusync_signal_view view;
    gpusync_notifier_view notifier;
    gpusync_window_view window;
    struct exercise exercise;
    struct signal_probe *probes;
    uint32_t index;
};

/* wait.c */

/* The signals of wait_in_crowd. */
enum {
    CROWD_RELEASE,
    CROWD_DEADLOCK,
    CROWD_SIGNALS
};

/* The barrier of wait_deserted. */
enum wait_mode {
    WAIT_AT_GRID,
    WAIT_AT_LSA
};

struct wait_arguments {
    gpusync_signal_view signals;
    gpusync_grid_view grid;
    const struct rank_views *ranks; /* by block */
    struct exercise exercise;
    uint32_t deadlocking_block; /* or NOBODY */
    uint32_t block_opens;       /* the signals, and not the group that is made from it */
    uint32_t syncs;             /* the group waits for its members, and not for a shared signal */
};

/* soak.c */

struct hammer_arguments {
    gpusync_signal_view stop;
    uint32_t *words;
    uint32_t count;  /* a power of two */
    uint32_t passes; /* at most */
};

/* program.c */

#define PROGRAM_THREADS 64

struct program_arguments {
    uint32_t *results;
};

#endif
