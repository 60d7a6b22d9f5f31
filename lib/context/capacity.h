/* What a launch asks for, and whether there is room for it. */
#ifndef GPUSYNC_LIB_CONTEXT_CAPACITY_H
#define GPUSYNC_LIB_CONTEXT_CAPACITY_H

#include "context/program.h"

/* Reads the caller's options, fills in the defaults, and checks all but the grid. */
gpusync_status gpusync_launch_read(const gpusync_context *context,
                                   const gpusync_launch_options *theirs,
                                   gpusync_launch_options *launch);

/* GPUSYNC_NOT_RESIDENT unless the whole grid fits at once. */
gpusync_status gpusync_launch_check_room(const gpusync_kernel *kernel,
                                         const gpusync_launch_options *launch);

#endif
