/* The relay: the thread that takes a node's arrivals across the network. The manual and the reports
 * call it the proxy, a word that lib/ keeps for gpusync_proxy. */
#ifndef GPUSYNC_LIB_MPI_RELAY_H
#define GPUSYNC_LIB_MPI_RELAY_H

#include <gpusync/signal.h>

#include "mpi/lines.h"
#include "primitives/object.h"

struct relay {
    /* Set by the owner. */
    const struct object *object;
    gpusync_signal *signals;
    struct line *line;

    bool running;
    uint64_t stopping; /* the abort word of its waits */
    pthread_t thread;
    uint64_t round;        /* as the signals count it */
    gpusync_status status; /* of that round */
    struct host_wait wait;
};

gpusync_status gpusync_relay_start(struct relay *relay);
/* Also retires the line. It waits for no other node. */
void gpusync_relay_stop(struct relay *relay);

#endif
