/* The arguments of lock.c. */
#ifndef KERNELS_LOCK_ARGUMENTS_H
#define KERNELS_LOCK_ARGUMENTS_H

#include "arguments.h"

#define LOCKS 3U
#define RING_SLOTS 4U

/* As flags. */
enum lock_mode {
    LOCK_SHARED = 1,     /* in shared memory, for one block */
    LOCK_BARE_STATE = 2, /* through a view that the kernel makes */
    LOCK_TRIES = 4       /* in some rounds */
};

/* What a lock guards. */
struct guarded {
    uint32_t turns;
    uint32_t word;
    uint32_t inside; /* atomic */
};

enum action {
    END,
    AWAIT_HOST, /* until the gate has reached the count */
    DRAW,       /* gives the next ticket */
    LOCK,
    TRY_LOCK,
    UNLOCK,
    ACQUIRE,
    TRY_ACQUIRE,
    RELEASE,
    COUNT_DOWN,
    WAIT,
    TRY_WAIT
};

#define SCRIPT_STEPS 10U
#define UNANSWERED 77

struct step {
    uint32_t action;
    uint32_t index;
    uint32_t count;
    uint64_t timeout_ns;
    /* Out, from the group's last thread. */
    uint32_t status;
    int32_t answer;
};

struct lock_arguments {
    gpusync_lock_view view;
    struct exercise exercise;
    /* A semaphore's permits and limit, or a latch's count. Some kernels take a mutex if they are 0.
     */
    uint32_t start;
    uint32_t limit;
    struct guarded *guarded;
    struct step *steps; /* SCRIPT_STEPS for each warp */
    const uint32_t *gate;
};

#endif
