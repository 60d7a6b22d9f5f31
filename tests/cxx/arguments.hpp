/* What kernels.cpp and host.cpp share. */
#ifndef TESTS_CXX_ARGUMENTS_HPP
#define TESTS_CXX_ARGUMENTS_HPP

#include "../../kernels/arguments.h"

struct cxx_arguments {
    gpusync_grid_view first;
    gpusync_grid_view second;
    gpusync_watch_view watch;
    struct exercise exercise;
    unsigned *flag;
};

#endif
