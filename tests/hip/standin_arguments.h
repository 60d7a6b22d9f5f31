#ifndef TESTS_HIP_STANDIN_ARGUMENTS_H
#define TESTS_HIP_STANDIN_ARGUMENTS_H

#include <gpusync/types.h>

struct standin_arguments {
    gpusync_grid_view view;
    uint32_t *words;
    uint32_t index;
};

#endif
