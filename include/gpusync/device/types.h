/** @file
 * Groups and sessions. They live in the caller's storage and need no closing. Their members are
 * not API. */
#ifndef GPUSYNC_DEVICE_TYPES_H
#define GPUSYNC_DEVICE_TYPES_H

#include <gpusync/types.h>

/** Span ids run from 0 to one less than this. */
#define GPUSYNC_SPAN_IDS 15U

/** Sizes of the types below, for languages that cannot read this header. They never change. */
#define GPUSYNC_SCRATCH_SIZE 1024
#define GPUSYNC_GROUP_SIZE 96
#define GPUSYNC_GRID_SESSION_SIZE 192
#define GPUSYNC_LSA_SESSION_SIZE 256
#define GPUSYNC_SIGNAL_SESSION_SIZE 144
#define GPUSYNC_SYSTEM_SESSION_SIZE 480
#define GPUSYNC_NOTIFIER_SESSION_SIZE 528
#define GPUSYNC_WORLD_SESSION_SIZE 304
/** The alignment of them all. */
#define GPUSYNC_SESSION_ALIGN 8

/** Names those types for gpusync_storage_size() and gpusync_storage_align(). */
typedef enum gpusync_storage {
    GPUSYNC_STORAGE_SCRATCH = 0,
    GPUSYNC_STORAGE_GROUP = 1,
    GPUSYNC_STORAGE_GRID_SESSION = 2,
    GPUSYNC_STORAGE_LSA_SESSION = 3,
    GPUSYNC_STORAGE_SIGNAL_SESSION = 4,
    GPUSYNC_STORAGE_SYSTEM_SESSION = 5,
    GPUSYNC_STORAGE_NOTIFIER_SESSION = 6,
    GPUSYNC_STORAGE_WORLD_SESSION = 7
} gpusync_storage;

#define GPUSYNC_PRIV_MAX_WARPS 32U

/** The shared memory of a block and its spans. The block has the last id. */
typedef struct gpusync_scratch {
    uint64_t priv_counter[GPUSYNC_SPAN_IDS + 1]; /* the block's holds its first failure */
    uint64_t priv_vote[GPUSYNC_SPAN_IDS + 1];
    uint32_t priv_posted[GPUSYNC_SPAN_IDS + 1][2];
    uint64_t priv_partial[GPUSYNC_PRIV_MAX_WARPS];
    uint64_t priv_spare[48];
} gpusync_scratch;

/** Declares @p name as a pointer to the scratch that gpusync_group_block() needs. */
#define GPUSYNC_SCRATCH(name) GPUSYNC_SHARED(gpusync_scratch, name, 1)

/** The threads that make a call together. A plain value: copy it freely. */
typedef struct gpusync_group {
    uint32_t kind;
    gpusync_status status;
    uint32_t rank;
    uint32_t size;
    uint64_t mask; /* the members in the caller's warp */
    uint32_t id;
    uint32_t first_warp;
    gpusync_scratch *scratch;
    uint64_t *vote;
    gpusync_control *control;
    uint64_t timeout_ns;
    uint64_t spare[4];
} gpusync_group;

/** One group's part in a grid barrier. */
typedef struct gpusync_grid_session {
    gpusync_group group;
    struct gpusync_priv_grid_line *lines;
    uint32_t rank;
    uint32_t count;
    uint32_t size_class;
    uint32_t epoch; /* of the last round that this group arrived at */
    gpusync_status status;
    uint32_t arrived;
    uint32_t fresh;     /* no round has completed since open */
    uint32_t is_subset; /* ranks are not block ids */
    uint32_t sum_known;
    uint32_t sum_round;
    uint64_t last_sum[2];    /* the older round's first */
    uint64_t *first_counter; /* that this thread adds to, if any */
    uint64_t arrival;        /* what it adds */
    uint64_t spare[2];
} gpusync_grid_session;

/** One group's part in an LSA barrier. */
typedef struct gpusync_lsa_session {
    gpusync_group group;
    gpusync_window_view window;
    gpusync_team team;
    uint32_t index;
    struct gpusync_priv_lsa_head *row;
    uint64_t *first_inbox; /* ours, on the first peer that this thread serves */
    uint64_t first_sent;
    gpusync_status status;
    uint32_t arrived;
    uint64_t spare[6];
} gpusync_lsa_session;

/** One group's access to an array of signals. */
typedef struct gpusync_signal_session {
    gpusync_group group;
    uint64_t *words;
    uint32_t count;
    gpusync_scope scope;
    uint32_t can_add;
    gpusync_status status;
    uint64_t spare[3];
} gpusync_signal_session;

/** One group's part in a barrier of every rank's grid. */
typedef struct gpusync_system_session {
    gpusync_grid_session grid;
    gpusync_lsa_session lsa;
    uint64_t spare[4];
} gpusync_system_session;

/** One group's part in a notifier. */
typedef struct gpusync_notifier_session {
    gpusync_system_session system;
    uint64_t *value;
    gpusync_scope scope;
    gpusync_scope value_scope;
    uint64_t spare[4];
} gpusync_notifier_session;

/** One group's part in a barrier across nodes. */
typedef struct gpusync_world_session {
    gpusync_lsa_session lsa;
    uint64_t *proxy;
    uint64_t spare[5];
} gpusync_world_session;

GPUSYNC_PRIV_ASSERT(sizeof(gpusync_scratch) == GPUSYNC_SCRATCH_SIZE);
GPUSYNC_PRIV_ASSERT(sizeof(gpusync_group) == GPUSYNC_GROUP_SIZE);
GPUSYNC_PRIV_ASSERT(sizeof(gpusync_grid_session) == GPUSYNC_GRID_SESSION_SIZE);
GPUSYNC_PRIV_ASSERT(sizeof(gpusync_lsa_session) == GPUSYNC_LSA_SESSION_SIZE);
GPUSYNC_PRIV_ASSERT(sizeof(gpusync_signal_session) == GPUSYNC_SIGNAL_SESSION_SIZE);
GPUSYNC_PRIV_ASSERT(sizeof(gpusync_system_session) == GPUSYNC_SYSTEM_SESSION_SIZE);
GPUSYNC_PRIV_ASSERT(sizeof(gpusync_notifier_session) == GPUSYNC_NOTIFIER_SESSION_SIZE);
GPUSYNC_PRIV_ASSERT(sizeof(gpusync_world_session) == GPUSYNC_WORLD_SESSION_SIZE);

#endif
