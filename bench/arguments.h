/* What the benchmark passes to its kernels. */
#ifndef BENCH_ARGUMENTS_H
#define BENCH_ARGUMENTS_H

#include <gpusync/types.h>

#define GROUP_THREADS 256U
#define MOST_RANKS 8
#define PAYLOAD_HALF ((size_t)1 << 18)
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

struct work {
    uint32_t *payload;
    uint32_t *failed;
    uint32_t rounds;
    uint32_t salt; /* new for each launch */
};

struct arguments {
    struct work work;
    gpusync_grid_view grid;
    gpusync_notifier_view notifier;
    gpusync_signal_view signals;
    gpusync_lsa_view ranks[MOST_RANKS]; /* by block */
    gpusync_window_view window;         /* the payload, if the ranks have a GPU each */
    uint64_t *mailbox;
    void *state; /* a peer's own, zeroed */
};

struct world_arguments {
    gpusync_world_view view;
    uint32_t rounds;
};

#endif
