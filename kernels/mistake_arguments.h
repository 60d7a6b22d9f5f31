/* The arguments of mistakes.c. */
#ifndef KERNELS_MISTAKE_ARGUMENTS_H
#define KERNELS_MISTAKE_ARGUMENTS_H

#include "arguments.h"

/* How a kernel comes by the session for a round, as flags. Each round draws one of them. */
enum way {
    WAY_OWN = 1,
    WAY_COPY = 2,           /* as a function that takes it by value */
    WAY_REOPEN = 4,         /* as one that takes the view */
    WAY_SYSTEM = 8,         /* a system session beside it */
    WAY_ONCE = 16,          /* the call with no session */
    WAY_OTHER_SCRATCH = 32, /* as a function that also makes its own block */
    WAY_COPY_ARRIVES = 64,  /* a copy arrives, and then the session syncs */
    WAY_BOTH_ARRIVE = 128   /* the session arrives, then a copy, and the session waits */
};

/* What else a kernel does, as flags. */
enum habit {
    ONLY_SYNCS = 1,        /* it draws no reduction */
    EVERY_GROUP_OPENS = 2, /* and not only one in each block */
    EVERY_GROUP_ARRIVES = 4,
    IS_SUBSET = 8,    /* its blocks are participants from the first on, of so many */
    OPENS_MANY = 16,  /* other barriers, before this one */
    FAILS_FIRST = 32, /* rank 0 waits without arriving, and then goes on */
    HAS_TWO_ROOTS = 64,
    HAS_NO_ROOT = 128,
    TAKES_TURNS = 256,    /* spans that share an id */
    CHANGES_RANKS = 512,  /* it reopens with another rank after every second round */
    ARRIVES_TWICE = 1024, /* rank 0 does, at a first round of the others', and then goes on */
    FENCES_ITSELF = 2048  /* around a relaxed LSA barrier */
};

#define OTHER_BARRIERS 8

struct mistake_arguments {
    gpusync_grid_view grid;
    const gpusync_grid_view *others;
    gpusync_notifier_view notifier;
    const struct rank_views *ranks; /* by block; or just one, for a system session */
    gpusync_signal_view gate;
    struct exercise exercise;
    uint32_t ways;
    uint32_t habits;
    uint32_t gate_round; /* before this round, it waits for the host to set the signal */
    uint32_t first;      /* outside a subset, blocks before this one take no part */
    uint32_t count;
    uint32_t scope;
};

#endif
