/* The arguments of stream.c. */
#ifndef KERNELS_STREAM_ARGUMENTS_H
#define KERNELS_STREAM_ARGUMENTS_H

#include <gpusync/types.h>

struct sum_arguments {
    const uint32_t *words;
    uint32_t count;
    uint32_t *sum;
};

/* One stream's side of an exchange. Each round has a word of its own in the reader's window. */
struct side {
    uint32_t written; /* rounds */
    uint32_t read;
    uint32_t stale;
};

struct exchange_arguments {
    gpusync_window_view window;
    struct side *side;
    int32_t reader;
    uint32_t first;      /* the first round's word, */
    uint32_t spacing;    /* and the words from one to the next */
    uint32_t late_every; /* rounds, or 0 */
    uint32_t late_ns;
};

enum primitive {
    PRIMITIVE_GRID,
    PRIMITIVE_NOTIFIER,
    PRIMITIVE_LOCK,
    PRIMITIVE_SIGNAL,
    PRIMITIVE_WATCH
};

/* Block 1 hands a word to block 0, late, through one of the views. */
struct handover {
    uint32_t launches;
    uint32_t word;
    uint32_t flag;      /* for the watch */
    uint32_t is_absent; /* block 1 returns instead */
    uint32_t passed;
    uint32_t stale;
};

struct handover_arguments {
    uint32_t primitive;
    uint32_t late_ns;
    struct handover *handover;
    gpusync_grid_view grid;
    gpusync_notifier_view notifier;
    gpusync_lock_view lock;
    gpusync_signal_view signal;
    gpusync_watch_view watch;
};

struct round_arguments {
    gpusync_lsa_view barriers;
    uint32_t index;
};

#endif
