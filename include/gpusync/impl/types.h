/* The members of groups and sessions. Their sizes are released, so new ones take from the
 * spares. */
#ifndef GPUSYNC_IMPL_TYPES_H
#define GPUSYNC_IMPL_TYPES_H

#define GPUSYNC_PRIV_MAX_WARPS 32U

/* Where a wait finds its object's deadline, abort and notes. An object that a kernel has made from
 * plain memory has no control. */
typedef struct gpusync_priv_handle {
    gpusync_control *control;
    uint64_t mirror;
} gpusync_priv_handle;

/* What a group needs for each round of a grid barrier, worked out at open. Offsets are in bytes,
 * from the start of the state. */
typedef struct gpusync_priv_grid_plan {
    uint64_t arrival; /* what the group adds */
    uint32_t column;  /* the offset of the group's shard in replica 0 */
    uint32_t row;     /* that of shard 0 in the group's replica */
    uint32_t shards;
    uint32_t replicas;
    uint32_t slot; /* the offset of the group's */
    uint32_t delay;
    uint32_t size_class;
    uint32_t spare;
    uint32_t rank;
    uint32_t count;
} gpusync_priv_grid_plan;

/* A tagged word that a wait needs: see impl/grid/board.h. */
typedef struct gpusync_priv_letter {
    const uint64_t *word; /* or NULL */
    uint32_t tag;
    uint32_t sender;
} gpusync_priv_letter;

/* A wait that has turned slow. A block keeps it in its scratch, where it takes no registers. */
typedef struct gpusync_priv_wait {
    struct gpusync_priv_mirror *mirror; /* NULL until the first check, or if there is no handle */
    struct gpusync_priv_note *note;     /* the one being written */
    uint64_t waited_ns;
    uint32_t checked_at; /* the clock's low half */
    uint32_t state;      /* the low byte of an outcome: see private/note.h */
    uint32_t place;      /* what it holds in the trace */
    uint32_t ticket;
    uint32_t probe; /* notes tried with this ticket */
    uint32_t note_is_due;
    uint32_t may_be_fault; /* its failure would be the object's */
    uint32_t is_fault;     /* it was the first to fail, and has the fault's note */
    uint64_t expected;
    uint64_t seen;
    gpusync_priv_letter letter;
    uint32_t item; /* of the words that it waits for in turn */

    /* A barrier's census. */
    uint32_t
        edges; /* the count so far, packed as an edge with the last participant's whereabouts */
    uint32_t missing;
    uint32_t unstarted;
    uint32_t epoch;
    uint32_t is_first_round;
} gpusync_priv_wait;

/* Where a participant is at a grid barrier, for all its sessions: see impl/grid/receipt.h. */
typedef struct gpusync_priv_receipt {
    uint64_t name;      /* its slot's address and its size class, or 0 if the receipt is free */
    uint64_t board;     /* see impl/grid/plan.h */
    uint32_t count;     /* the rounds that it has arrived at */
    uint32_t stamped;   /* the last round that its slot was told of */
    uint32_t is_split;  /* it has arrived, and has yet to call the wait */
    uint32_t opened_at; /* the first round since it opened */
} gpusync_priv_receipt;

#define GPUSYNC_PRIV_RECEIPTS 6U
/* The most warps of a block that gather a reduction's values. */
#define GPUSYNC_PRIV_CLERK_WARPS 8U

/* Each span has an id, and the block has the last. */
struct gpusync_scratch {
    uint32_t priv_counter[GPUSYNC_SPAN_IDS + 1];   /* the block's holds its spans' first failure */
    uint32_t priv_posted[GPUSYNC_SPAN_IDS + 1][2]; /* see gpusync_priv_post() */
    uint32_t priv_vote;
    uint64_t priv_opened[2]; /* the handle of the last object that any of them opened */
    uint64_t priv_partial[GPUSYNC_PRIV_MAX_WARPS];
    uint64_t priv_gathered[GPUSYNC_PRIV_CLERK_WARPS]; /* see impl/grid/clerks.h */
    gpusync_priv_wait priv_wait;
    gpusync_priv_grid_plan priv_plan;      /* the same for every barrier of the whole grid */
    uint64_t priv_shape[GPUSYNC_SPAN_IDS]; /* for the checks: the span that has an id's round */
    gpusync_priv_receipt priv_receipt[GPUSYNC_PRIV_RECEIPTS];
    uint64_t priv_tenant; /* the launch and block whose receipts those are */
    uint64_t priv_spare[1];
};

/* A tile is a run of lanes whose id is its nominal width; a warp is the widest tile. The kinds from
 * span on are wide: they reach across warps, through shared memory. */
enum {
    GPUSYNC_PRIV_THREAD,
    GPUSYNC_PRIV_TILE,
    GPUSYNC_PRIV_LANES,
    GPUSYNC_PRIV_SPAN,
    GPUSYNC_PRIV_BLOCK
};

struct gpusync_group {
    uint32_t kind;
    gpusync_status status;
    uint32_t rank;
    uint32_t size;
    uint64_t mask; /* the members in the caller's warp */
    uint32_t id;
    uint32_t first_warp;
    gpusync_scratch *scratch;
    uint32_t *vote; /* a block's */
    gpusync_priv_handle handle;
    gpusync_priv_handle opened; /* as in the scratch, for a group that has none */
    uint64_t timeout_ns;
    uint32_t has_scratch;   /* a constant to the compiler, which a test of the pointer is not */
    uint32_t is_in_session; /* which then says when to trap */
};

/* What a thread needs for each round of an LSA barrier, worked out at open. */
typedef struct gpusync_priv_lsa_plan {
    /* For the first peer that the thread serves, which is usually the only one. */
    uint64_t base; /* of its window */
    uint64_t sent;
    uint32_t peer;

    uint32_t others; /* in the team */
    uint32_t pollers;
    uint32_t has_row;       /* its view, index and team are sound */
    uint32_t sub_team;      /* GPUSYNC_PRIV_LSA_SUB_TEAM, or 0 */
    uint32_t never_guesses; /* it is a sub-team, or has more peers than pollers */
} gpusync_priv_lsa_plan;

/* A barrier session's next step. */
enum {
    GPUSYNC_PRIV_TO_ARRIVE,
    GPUSYNC_PRIV_TO_WAIT
};

/* Another object, whose abort or failure ends a grid barrier's wait too. */
typedef struct gpusync_priv_partner {
    gpusync_priv_handle handle;
    const uint64_t *words; /* that show a failure in their low bits */
    int32_t step;
    uint32_t count;
} gpusync_priv_partner;

struct gpusync_grid_session {
    gpusync_group group;
    gpusync_priv_grid_plan plan;
    struct gpusync_priv_grid_line *lines;
    gpusync_status status;
    uint32_t next;
    uint32_t is_subset; /* ranks are not block ids */
    uint32_t plan_is_shared;
    uint32_t receipt; /* see impl/grid/receipt.h */
    /* Found anew for each round. */
    uint32_t epoch; /* its number */
    /* The receipt's, or in place of one. */
    uint32_t stamped;
    uint32_t opened_at;
    /* The leader's, in a checked build. */
    uint32_t claim; /* the slot's, as last seen */
    uint32_t why;   /* it refuses the round that has begun */
    uint32_t has_arrived;
    uint32_t max_blocks;
    uint64_t board; /* the receipt's, or in place of one */
    gpusync_priv_partner partner;
    uint64_t spare[2];
};

struct gpusync_lsa_session {
    gpusync_group group;
    gpusync_priv_lsa_plan plan;
    gpusync_window_view window;
    gpusync_team team;
    uint32_t index;
    struct gpusync_priv_lsa_head *row;
    gpusync_status status;
    uint32_t next;
    const uint64_t *alarm; /* in a system barrier, the grid's status */
    uint32_t has_arrived;
    uint32_t spare_half;
    uint64_t spare[9];
};

struct gpusync_signal_session {
    gpusync_group group;
    uint64_t *words;
    uint32_t count;
    gpusync_scope scope;
    uint32_t can_add;
    gpusync_status status;
    uint64_t spare[3];
};

struct gpusync_system_session {
    gpusync_grid_session grid;
    gpusync_lsa_session lsa;
    uint64_t spare[4];
};

struct gpusync_notifier_session {
    gpusync_system_session system;
    uint64_t *value;
    gpusync_scope scope;
    gpusync_scope value_scope;
    uint64_t spare[4];
};

struct gpusync_world_session {
    gpusync_lsa_session lsa;
    uint64_t *relay; /* its signals */
    uint64_t spare[5];
};

/* Locks are opened as signals are, and each is two of their words. */
typedef struct gpusync_priv_locks {
    gpusync_signal_session signals;
    uint32_t start; /* the permits, or the arrivals that a latch needs */
    uint32_t limit; /* of the permits or the arrivals */
    uint64_t spare[3];
} gpusync_priv_locks;

struct gpusync_mutex_session {
    gpusync_priv_locks locks;
};

struct gpusync_semaphore_session {
    gpusync_priv_locks locks;
};

struct gpusync_latch_session {
    gpusync_priv_locks locks;
};

struct gpusync_spin {
    gpusync_priv_wait wait;
    gpusync_watch_view watch;
    uint64_t tag;
    uint32_t ticks; /* until it next looks at the clock */
    uint32_t check_is_due;
    uint32_t spoken; /* in lockstep: the place of the lane that last spoke for the warp */
    uint32_t has_ended;
    uint64_t spare[5];
};

GPUSYNC_PRIV_ASSERT(sizeof(gpusync_scratch) == GPUSYNC_SCRATCH_SIZE);
GPUSYNC_PRIV_ASSERT(sizeof(gpusync_group) == GPUSYNC_GROUP_SIZE);
GPUSYNC_PRIV_ASSERT(sizeof(gpusync_grid_session) == GPUSYNC_GRID_SESSION_SIZE);
GPUSYNC_PRIV_ASSERT(sizeof(gpusync_lsa_session) == GPUSYNC_LSA_SESSION_SIZE);
GPUSYNC_PRIV_ASSERT(sizeof(gpusync_signal_session) == GPUSYNC_SIGNAL_SESSION_SIZE);
GPUSYNC_PRIV_ASSERT(sizeof(gpusync_system_session) == GPUSYNC_SYSTEM_SESSION_SIZE);
GPUSYNC_PRIV_ASSERT(sizeof(gpusync_notifier_session) == GPUSYNC_NOTIFIER_SESSION_SIZE);
GPUSYNC_PRIV_ASSERT(sizeof(gpusync_world_session) == GPUSYNC_WORLD_SESSION_SIZE);
GPUSYNC_PRIV_ASSERT(sizeof(gpusync_priv_locks) == GPUSYNC_LOCK_SESSION_SIZE);
GPUSYNC_PRIV_ASSERT(sizeof(gpusync_spin) == GPUSYNC_SPIN_SIZE);

#endif
