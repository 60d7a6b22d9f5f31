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
#define GPUSYNC_GRID_SESSION_SIZE 256
#define GPUSYNC_LSA_SESSION_SIZE 320
#define GPUSYNC_SIGNAL_SESSION_SIZE 144
#define GPUSYNC_SYSTEM_SESSION_SIZE 608
#define GPUSYNC_NOTIFIER_SESSION_SIZE 656
#define GPUSYNC_WORLD_SESSION_SIZE 368
#define GPUSYNC_LOCK_SESSION_SIZE 176 /**< A mutex's, a semaphore's or a latch's. */
#define GPUSYNC_SPIN_SIZE 208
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
    GPUSYNC_STORAGE_WORLD_SESSION = 7,
    GPUSYNC_STORAGE_LOCK_SESSION = 8,
    GPUSYNC_STORAGE_SPIN = 9
} gpusync_storage;

/** The shared memory of a block and its spans. */
typedef struct gpusync_scratch gpusync_scratch;

/** Declares @p name as a pointer to the scratch that gpusync_group_block() needs. */
#define GPUSYNC_SCRATCH(name) GPUSYNC_SHARED(gpusync_scratch, name, 1)

/** The threads that make a call together. A plain value: copy it freely. */
typedef struct gpusync_group gpusync_group;

/** One group's part in a grid barrier. */
typedef struct gpusync_grid_session gpusync_grid_session;

/** One group's part in an LSA barrier. */
typedef struct gpusync_lsa_session gpusync_lsa_session;

/** One group's access to an array of signals. */
typedef struct gpusync_signal_session gpusync_signal_session;

/** One group's part in a barrier of every rank's grid. */
typedef struct gpusync_system_session gpusync_system_session;

/** One group's part in a notifier. */
typedef struct gpusync_notifier_session gpusync_notifier_session;

/** One group's part in a barrier across nodes. */
typedef struct gpusync_world_session gpusync_world_session;

/** One group's access to an array of locks, as mutexes. */
typedef struct gpusync_mutex_session gpusync_mutex_session;

/** The same, as semaphores. */
typedef struct gpusync_semaphore_session gpusync_semaphore_session;

/** The same, as latches. */
typedef struct gpusync_latch_session gpusync_latch_session;

/** One thread's run of a loop that is watched. It alone must be ended. */
typedef struct gpusync_spin gpusync_spin;

#include <gpusync/impl/types.h>

#endif
