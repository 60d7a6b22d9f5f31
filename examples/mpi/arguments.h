#ifndef MPI_ARGUMENTS_H
#define MPI_ARGUMENTS_H

#include <gpusync/types.h>

#define ROUNDS 100U

struct arguments {
    gpusync_world_view barrier;
    gpusync_window_view steps; /* the last round that each rank of the node began */
    uint32_t *early;           /* counts the times that a rank was seen behind */
};

#endif
