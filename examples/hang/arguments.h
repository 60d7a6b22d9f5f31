#ifndef HANG_ARGUMENTS_H
#define HANG_ARGUMENTS_H

#include <gpusync/types.h>

struct arguments {
    gpusync_grid_view barrier;
};

#endif
