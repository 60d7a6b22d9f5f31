/* Lines: the channels of the relays, one for each start of a world barrier. */
#ifndef GPUSYNC_LIB_MPI_LINES_H
#define GPUSYNC_LIB_MPI_LINES_H

#include "mpi/channel.h"

/* Every node's first rank has the same list of them. */
struct line {
    struct line *next;
    struct channel channel;
    atomic_bool is_retired; /* its relay has stopped */
};

/* Collective among the @p leaders. Frees the lines that all have retired, and adds @p line, which
 * must be zeroed. If that fails, it is still the caller's. */
gpusync_status gpusync_lines_add(struct line **lines, struct line *line, struct channel *leaders,
                                 struct limits limits);

bool gpusync_lines_are_quiet(const struct line *lines);

/* As gpusync_channel_close(), for all of them. */
void gpusync_lines_close(struct line **lines, bool in_step);

#endif
