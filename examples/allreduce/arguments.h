#ifndef ALLREDUCE_ARGUMENTS_H
#define ALLREDUCE_ARGUMENTS_H

#include <gpusync/types.h>

#define ELEMENTS 4096U

struct arguments {
    gpusync_lsa_view barriers; /* an index for each block */
    gpusync_window_view shared;
    const int64_t *inputs;
    int64_t *sums;
};

#endif
