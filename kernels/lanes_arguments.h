/* The arguments of lanes.c. */
#ifndef KERNELS_LANES_ARGUMENTS_H
#define KERNELS_LANES_ARGUMENTS_H

#include "arguments.h"

/* One thread's results of one round, whose inputs are numbers_of() it. */
struct scanned {
    struct numbers own;
    struct numbers total;
};

struct shuffled {
    struct numbers own; /* its u32, u64, f32 and f64 */
    uint64_t votes;
    uint32_t refused; /* the status of a shuffle in which the last member names none */
    struct membership part;
    uint32_t part_sum; /* of its members' flat threads */
};

struct placed {
    uint32_t tile_rank;
    uint32_t tile_count;
    struct membership clipped; /* to the group's mask */
    struct membership bare;
};

struct lanes_arguments {
    struct exercise exercise;
    gpusync_signal_view signals;
    void *results; /* by round, and then by thread */
};

GPUSYNC_PRIV_ANYWHERE gpusync_scan scan_of(uint32_t round)
{
    return round % 2 ? GPUSYNC_EXCLUSIVE : GPUSYNC_INCLUSIVE;
}

/* Not a permutation: some are read twice. */
GPUSYNC_PRIV_ANYWHERE uint32_t source_of(uint32_t round, uint32_t rank, uint32_t size)
{
    return scramble(word_of(round, rank)) % size;
}

GPUSYNC_PRIV_ANYWHERE int vote_of(uint32_t round, uint32_t thread)
{
    return (int)(scramble(word_of(round, thread)) % 3);
}

#endif
