/* The CPU executor's threads and blocks. Each worker is a host thread that runs its share of the
 * resident blocks, with a fiber per GPU thread. A block never changes worker, so none of this is
 * locked. */
#ifndef GPUSYNC_LIB_BACKEND_CPU_SCHEDULER_H
#define GPUSYNC_LIB_BACKEND_CPU_SCHEDULER_H

#include <stdatomic.h>

#include <gpusync/private/trace.h>

#include "backend/cpu_launch.h"
#include "backend/fiber.h"

#define CPU_SHARED_VARIABLES 64

enum thread_state {
    RUNNABLE,
    PAUSING,
    FINDING_ACTIVE, /* waiting to learn which lanes are with it */
    AT_LANES,
    AT_BARRIER,
    RETURNED
};

struct thread {
    gpusync_priv_cpu_thread visible; /* first, so that kernels can hand it back */
    struct block *block;
    enum thread_state state;
    gpusync_priv_cpu_request request; /* the lane operation that it is in, */
    uint64_t mask;                    /* among these lanes; or, if FINDING_ACTIVE, its call site */
    uint64_t operand;
    uint64_t answer;
    uint64_t lane_syncs;
    uint64_t lanes_key[2];
    gpusync_priv_mirror *mirror; /* what its wait holds in a trace */
    uint32_t place;
    struct fiber fiber;
};

struct block {
    gpusync_priv_cpu_block visible;
    struct worker *worker;
    struct block *next;
    size_t mapping_size;
    uint32_t count;
    uint32_t live;
    uint32_t blocked;
    uint32_t at_barrier;
    uint64_t barriers;
    uint64_t barrier_key[2];
    uint64_t fence_key;
    size_t shared_used;
    uint32_t variable_count;
    struct {
        const void *key;
        void *memory;
    } variables[CPU_SHARED_VARIABLES];
    struct thread threads[];
};

struct run {
    const struct cpu_launch *launch;
    uint64_t blocks;
    uint32_t threads;
    bool guarded;
    _Atomic uint64_t next_block;
    _Atomic gpusync_status status;
    char message[MESSAGE_SIZE];
};

struct worker {
    struct run *run;
    struct fiber fiber;
    struct thread *current;
    struct block *blocks;
    uint32_t room;         /* for this many more blocks */
    struct thread **queue; /* a ring of the threads that can run */
    size_t capacity;
    size_t head;
    size_t length;
    size_t pauses;     /* in a row, */
    uint64_t pause_ns; /* and the shortest of them */
    uint64_t random;   /* 0 unless seeded */
    uint64_t start_ns;
    uint64_t virtual_ns;
};

/* The next fiber to run: a thread's, or the worker's if there is none or the launch has failed. */
struct fiber *gpusync_cpu_pick(struct worker *worker);
void gpusync_cpu_enqueue(struct thread *thread);
void gpusync_cpu_wake(struct thread *thread);
/* Lets another thread run. The caller continues once it has been woken. */
void gpusync_cpu_switch_away(struct thread *self);
void gpusync_cpu_pause(struct thread *self, uint64_t ns);
/* Ends the whole launch with the calling thread's error message. */
void gpusync_cpu_abandon(struct worker *worker, gpusync_status status);

#endif
