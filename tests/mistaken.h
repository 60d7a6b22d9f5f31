/* Launches of kernels/mistakes.c, and what may come of them. */
#ifndef TESTS_MISTAKEN_H
#define TESTS_MISTAKEN_H

#include "mistake_arguments.h"
#include "ranks.h"

/* Every object that those kernels use. */
struct stage {
    gpusync_grid *grids; /* the barrier, and then the others */
    gpusync_signal *gate;
    struct local_ranks ranks;
    struct mistake_arguments arguments;
};

/* For up to @p blocks of @p threads, and so many LSA @p ranks. */
void open_stage(struct stage *stage, uint32_t blocks, uint32_t threads, int32_t ranks);
void close_stage(struct stage *stage);

/* The same arguments, with outcomes and a payload of their own. */
struct mistake_arguments apart(struct mistake_arguments arguments, uint32_t threads);

/* Checks that none of @p threads read a stale word, and that each that ran has either passed all
 * its rounds or been told of a misuse. Returns how many were told. */
uint32_t count_refused(const struct exercise *exercise, uint32_t threads);

#endif
