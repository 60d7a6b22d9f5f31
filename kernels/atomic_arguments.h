/* The arguments of atomic.c. */
#ifndef KERNELS_ATOMIC_ARGUMENTS_H
#define KERNELS_ATOMIC_ARGUMENTS_H

#include "arguments.h"

enum atomic_call {
    CALL_LOAD,
    CALL_STORE,
    CALL_EXCHANGE,
    CALL_CAS,
    CALL_ADD,
    CALL_MIN,
    CALL_MAX,
    CALL_SIGNED_MIN,
    CALL_SIGNED_MAX,
    CALL_AND,
    CALL_OR,
    CALLS
};

/* A narrow call works on the first half, and must leave the second alone. */
union word {
    uint64_t wide;
    uint32_t narrow;
};

struct atomic_probe {
    uint32_t call;
    uint32_t is_wide;
    uint32_t order;
    uint32_t scope;
    uint64_t value;
    uint64_t expected;
    union word word; /* in and out */
    uint64_t result; /* out */
};

/* What all of a block's or a grid's threads work on at once. */
struct contended {
    uint32_t tickets;
    uint32_t counted; /* by compare-and-swap */
    uint64_t sum;
    uint64_t swapped;
    uint64_t taken; /* the sum of what the exchanges have returned */
    int64_t least;
    uint32_t most;
    uint32_t bits;
};

struct atomic_arguments {
    struct exercise exercise; /* its mode is the scope */
    gpusync_signal_view signals;
    struct atomic_probe *probes;
    struct contended *contended; /* by block, or one */
    uint32_t *words;
};

#endif
