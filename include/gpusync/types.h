/** @file
 * What host and device code share: statuses, scopes, teams and views. */
#ifndef GPUSYNC_TYPES_H
#define GPUSYNC_TYPES_H

#include <gpusync/arch/language.h>

/** The result of a call. Device code returns only the first five. */
typedef enum gpusync_status {
    GPUSYNC_OK = 0,
    GPUSYNC_TIMEOUT = 1,      /**< A wait passed its deadline. */
    GPUSYNC_ABORTED = 2,      /**< The host aborted the object. */
    GPUSYNC_MISUSE = 3,       /**< A bad argument, or a call out of order. */
    GPUSYNC_NOT_RESIDENT = 4, /**< These blocks cannot all run at once. */
    GPUSYNC_NO_MEMORY = 5,    /**< Memory or another resource ran out. */
    GPUSYNC_UNSUPPORTED = 6,  /**< The device or the link lacks the feature. */
    GPUSYNC_NOT_FOUND = 7,    /**< No such back end, device, file or symbol. */
    GPUSYNC_BAD_FORMAT = 8,   /**< A corrupt or foreign image, handle or trace. */
    GPUSYNC_MISMATCH = 9,     /**< Ranks or versions disagree. */
    GPUSYNC_PEER_FAILED = 10, /**< A collective call failed on another rank. */
    GPUSYNC_DEADLOCK = 11,    /**< A CPU kernel stopped at barriers that cannot complete. */
    GPUSYNC_SYSTEM_ERROR = 12 /**< A driver, the operating system or a callback failed. */
} gpusync_status;

/** The threads among which an operation is atomic and ordered. */
typedef enum gpusync_scope {
    GPUSYNC_SCOPE_THREAD = 0,
    GPUSYNC_SCOPE_WARP = 1,
    GPUSYNC_SCOPE_BLOCK = 2,
    GPUSYNC_SCOPE_AGENT = 3, /**< One device. */
    GPUSYNC_SCOPE_SYSTEM = 4 /**< Every device and the host. */
} gpusync_scope;

/** What an operation orders besides its own words. */
typedef enum gpusync_order {
    GPUSYNC_ORDER_RELAXED = 0,
    GPUSYNC_ORDER_ACQUIRE = 1,
    GPUSYNC_ORDER_RELEASE = 2,
    GPUSYNC_ORDER_ACQ_REL = 3
} gpusync_order;

/** A reduction. Floating-point minima and maxima ignore NaNs and order -0 below +0. */
typedef enum gpusync_op {
    GPUSYNC_OP_SUM = 0, /**< Integers wrap around. */
    GPUSYNC_OP_MIN = 1,
    GPUSYNC_OP_MAX = 2,
    GPUSYNC_OP_AND = 3, /**< Integers only. */
    GPUSYNC_OP_OR = 4   /**< Integers only. */
} gpusync_op;

/** Whether a member's scan takes in its own value. */
typedef enum gpusync_scan {
    GPUSYNC_INCLUSIVE = 0,
    GPUSYNC_EXCLUSIVE = 1
} gpusync_scan;

/** How a signal or a watched word is compared with a target, both unsigned. */
typedef enum gpusync_compare {
    GPUSYNC_EQ = 0,
    GPUSYNC_NE = 1,
    GPUSYNC_LT = 2,
    GPUSYNC_LE = 3,
    GPUSYNC_GT = 4,
    GPUSYNC_GE = 5,
    GPUSYNC_REACHED = 6 /**< At the target, or less than half the range past it: it may wrap. */
} gpusync_compare;

/** As a timeout: the object's own deadline. */
#define GPUSYNC_TIMEOUT_DEFAULT ((uint64_t)0)
/** As a timeout: give up at the first look at the clock. Pass this, not 0, when no time is left. */
#define GPUSYNC_TIMEOUT_NOW ((uint64_t)1)
/** As a timeout: no deadline and no alarm. The wait backs off and can be aborted. */
#define GPUSYNC_TIMEOUT_IDLE (~(uint64_t)0)

/** The alignment of state in the caller's memory. */
#define GPUSYNC_STATE_ALIGN 128
/** The bytes of state of a grid barrier or a notifier for up to @p max_blocks participants. */
#define GPUSYNC_GRID_STATE_SIZE(max_blocks) (32768 + ((uint64_t)(max_blocks) + 3) / 4 * 128)

/** The most values that one grid reduction takes. */
#define GPUSYNC_GRID_MAX_VALUES 4U

/** The most permits of a semaphore. */
#define GPUSYNC_LOCK_MAX_COUNT (1U << 24)

/** A mutex, a semaphore or a latch, in memory. All zeros is its start. */
typedef struct gpusync_lock_state {
    uint64_t priv_word;
    uint64_t priv_holder;
} gpusync_lock_state;

/** Evenly spaced ranks, as one of them sees them. */
typedef struct gpusync_team {
    int32_t size;
    int32_t rank;
    int32_t stride; /**< World ranks between neighbours; 0 if they are not evenly spaced. */
} gpusync_team;

/** An object's deadline, abort word and fault record, in host memory that the device maps. */
typedef struct gpusync_control gpusync_control;

/* Views are passed to kernels by value. Members named priv_* are not API. */

/** A grid barrier, for kernels. */
typedef struct gpusync_grid_view {
    void *state;
    gpusync_control *control; /**< NULL: no abort and no report. */
    uint32_t max_blocks;
    uint32_t priv_layout;
    uint64_t priv_mirror;
    uint64_t priv_spare[2];
} gpusync_grid_view;

/** A window, for kernels. */
typedef struct gpusync_window_view {
    const uint64_t *bases; /**< Each LSA rank's address, in device memory; NULL if flat. */
    uint64_t base;         /**< Flat layout: the address of LSA rank 0's copy. */
    uint64_t spacing;      /**< Flat layout: the bytes from one rank's copy to the next. */
    uint64_t size;
    int32_t lsa_rank;
    int32_t lsa_size;
    int32_t world_rank;
    int32_t world_size;
    uint64_t priv_spare[2];
} gpusync_window_view;

/** A set of LSA barriers, for kernels. */
typedef struct gpusync_lsa_view {
    gpusync_window_view window; /**< The barriers' state; teams can be derived from it. */
    gpusync_control *control;
    uint32_t indices;
    uint32_t priv_layout;
    void *priv_local;
    uint64_t priv_mirror;
} gpusync_lsa_view;

/** An array of signals, for kernels. */
typedef struct gpusync_signal_view {
    uint64_t *words;
    gpusync_control *control;
    uint32_t count;
    uint32_t priv_layout;
    uint32_t priv_scope;
    uint32_t priv_can_add;
    uint64_t priv_offset;
    gpusync_window_view priv_window;
    uint64_t priv_mirror;
    struct gpusync_scratch *priv_scratch; /* of the block whose shared memory they are in */
    uint64_t priv_spare[1];
} gpusync_signal_view;

/** A watch, for kernels. One that is all zeros has a deadline, but no abort and no report. */
typedef struct gpusync_watch_view {
    gpusync_control *control;
    uint64_t priv_mirror;
    uint64_t priv_timeout_ns;
    uint64_t priv_spare[1];
} gpusync_watch_view;

/** An array of locks, for kernels. */
typedef struct gpusync_lock_view {
    gpusync_lock_state *states;
    gpusync_control *control;
    uint32_t count;
    uint32_t priv_scope;
    uint64_t priv_mirror;
    struct gpusync_scratch *priv_scratch; /* of the block whose shared memory they are in */
    uint64_t priv_spare[3];
} gpusync_lock_view;

/** A notifier, for kernels. */
typedef struct gpusync_notifier_view {
    gpusync_grid_view grid; /**< The barrier behind agent scope. Open it only as a notifier. */
    gpusync_lsa_view priv_lsa;
    uint64_t *priv_value;
    uint32_t priv_value_scope;
    uint32_t priv_max_scope;
    uint64_t priv_spare[4];
} gpusync_notifier_view;

/** A barrier across nodes, for kernels. */
typedef struct gpusync_world_view {
    gpusync_lsa_view lsa; /**< The barrier inside the node. Open it only as a world barrier. */
    gpusync_signal_view priv_proxy;
    uint64_t priv_spare[4];
} gpusync_world_view;

#endif
