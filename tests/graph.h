/* The harness's one graph. */
#ifndef TESTS_GRAPH_H
#define TESTS_GRAPH_H

#include "harness.h"

/* Takes a launch if the CPU is capturing it. */
bool graph_record(const gpusync_kernel *kernel, const gpusync_launch_options *options,
                  const void *argument, size_t size);
void graph_destroy(void);

#endif
