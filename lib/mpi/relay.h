/* The proxy thread, which takes a node's arrivals across the network. device/world.h is the other
 * side. */
#ifndef GPUSYNC_LIB_MPI_RELAY_H
#define GPUSYNC_LIB_MPI_RELAY_H

#include <gpusync/signal.h>

#include "base/clock.h"
#include "mpi/channel.h"
#include "primitives/host_record.h"

struct relay {
    /* Set by the owner. */
    const struct object *object;
    gpusync_signal *signals;
    struct channel leaders;

    bool running;
    atomic_bool stopping;
    pthread_t thread;
    uint32_t place;
    gpusync_priv_record record;
    struct stopwatch stage;
};

gpusync_status gpusync_relay_start(struct relay *relay);
/* Also closes the channel. It waits for no other node. */
void gpusync_relay_stop(struct relay *relay);

#endif
