/* What kernels.c and host.c share. */
#ifndef TESTS_MANUAL_H
#define TESTS_MANUAL_H

#include <gpusync/device/types.h>

/* How often a kernel calls a function of the manual. A mistake may show only from the second. */
#define ROUNDS 16U
#define DEADLINE_NS 5000000000U

/* What one thread got from one call. */
struct result {
    uint32_t status;
    float value;
};

struct means_arguments {
    struct result *results; /* ROUNDS for each thread */
};

struct ring_arguments {
    gpusync_lsa_view barriers;
    gpusync_window_view data;
    struct result *results; /* likewise */
};

struct relay {
    uint32_t sent;
    uint32_t taken;
    float slot;
};

struct relay_arguments {
    gpusync_watch_view watch;
    struct relay *relay;
    struct result *results; /* likewise */
};

struct row_arguments {
    gpusync_lock_view locks;
    uint32_t width; /* of a tile, and of the row */
    float *row;
};

/* It differs for each round and owner, and floats sum it exactly. */
#define INPUT(round, owner) ((float)(1000 * (round) + (owner) + 1))

#endif
