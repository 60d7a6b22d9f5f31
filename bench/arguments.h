/* What the benchmark passes to its kernels. */
#ifndef BENCH_ARGUMENTS_H
#define BENCH_ARGUMENTS_H

#include <gpusync/types.h>

#define GROUP_THREADS 256U
#define MOST_RANKS 8
#define PAYLOAD_HALF ((size_t)1 << 19)
/* NCCL needs its ranks' state this far apart. */
#define NCCL_SPACING ((uint64_t)1 << 32)

/* Words of the host's mailbox, a cache line apart. */
enum {
    TO_DEVICE = 0,
    TO_HOST = 16,
    QUESTION = 32,
    ANSWER = 48,
    MAILBOX_WORDS = 64
};

#define COUNTER_SPACING 16U /* a cache line */
#define TASK_WIDTH 512U
#define TASK_WORDS 512U
#define MESH_DEGREE 4U
#define UNSEEN UINT32_MAX
#define SOLVER_ITERATIONS 100
#define MOST_TIMES 4000U
#define PERMITS 4U

struct graph {
    uint32_t *depths;
    uint32_t *queue;
    uint32_t *found; /* how many vertices, by level */
    uint32_t *edges; /* as many for each vertex */
    uint32_t degree;
};

struct work {
    uint32_t *payload;
    uint32_t *failed;
    uint32_t *times; /* MOST_TIMES, for when each round starts */
    uint32_t rounds;
    uint32_t salt; /* new for each launch */
    uint32_t variant;
};

struct arguments {
    struct work work;
    gpusync_grid_view grid;
    gpusync_notifier_view notifier;
    gpusync_signal_view signals;
    gpusync_watch_view watch;
    gpusync_lock_view locks;            /* its states are the peer's */
    gpusync_lsa_view ranks[MOST_RANKS]; /* by block */
    gpusync_window_view window;         /* the payload, if the ranks have a GPU each */
    uint64_t *mailbox;
    void *state; /* a peer's own, zeroed */

    /* For whole programs. */
    gpusync_signal_view counters;
    void *data;
    struct graph graph;
};

struct world_arguments {
    gpusync_world_view view;
    uint32_t rounds;
};

#endif
