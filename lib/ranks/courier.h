/* Passing descriptors to the other processes of a domain, which no all-gather can carry. */
#ifndef GPUSYNC_LIB_RANKS_COURIER_H
#define GPUSYNC_LIB_RANKS_COURIER_H

#include <unistd.h>

#include "backend/backend.h"

/* Where a sender listens. Anyone can find out the name, but only the ranks learn the secret. */
struct address {
    uint64_t name;
    uint64_t secret[2];
};

struct courier {
    struct address address;
    int listener;
    int32_t ranks;
    struct route {
        int to;   /* a socket on which this rank sends, or -1 */
        int from; /* one on which it receives */
    } routes[];   /* by rank */
};

/* No call waits. Between the steps the ranks must meet in some other way:
 *
 *   1. A sender listens, and publishes its address.
 *   2. Each receiver calls it.
 *   3. The sender admits them, and sends.
 *   4. They receive. It may then send more. */
gpusync_status gpusync_courier_create(int32_t ranks, struct courier **courier);
gpusync_status gpusync_courier_listen(struct courier *courier);
gpusync_status gpusync_courier_call(struct courier *courier, int32_t own_rank, int32_t sender,
                                    const struct address *address);
/* Fails unless each rank that is @p expected has called. */
gpusync_status gpusync_courier_admit(struct courier *courier, const bool *expected);
/* To every rank that it has admitted. */
gpusync_status gpusync_courier_send(const struct courier *courier, const struct segment *segment);
/* The caller closes the segment's descriptor. */
gpusync_status gpusync_courier_receive(const struct courier *courier, int32_t sender,
                                       struct segment *segment);
/* Takes NULL too. */
void gpusync_courier_destroy(struct courier *courier);

static inline void close_if_open(int fd)
{
    if (fd >= 0)
        close(fd);
}

#endif
