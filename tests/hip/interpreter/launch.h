/* What a hardware queue holds: a kernel's launch, or a copy. */
#ifndef TESTS_HIP_INTERPRETER_LAUNCH_H
#define TESTS_HIP_INTERPRETER_LAUNCH_H

#include "code_object.h"

/* HSA's kernel dispatch packet, as far as kernels read it. */
struct packet {
    uint16_t header;
    uint16_t dimensions;
    uint16_t block[4];
    uint32_t threads[3]; /* of the whole grid */
    uint32_t scratch_size;
    uint32_t lds_size;
    uint64_t unread[4];
};

struct launch {
    uint8_t arguments[4096 + 256]; /* the caller's, and the hidden ones */
    struct region region;          /* of those */
    struct packet packet;
    const struct packet *dispatched; /* its copy in the queue's ring, once it has started */
    struct launch *next;
    size_t *pending; /* its stream's count */

    const struct kernel *kernel; /* NULL in a copy */
    uint32_t grid[3];
    uint32_t footprint; /* of a block, in UNIT_PARTS */
    uint64_t blocks;
    uint64_t started;
    uint64_t finished;

    void *to;
    const void *from; /* NULL for zeros */
    size_t size;
};

/* So many that a share of a compute unit can be rounded down. */
#define UNIT_PARTS (1U << 20)

/* False if a block does not fit a compute unit. The caller then writes its own arguments. */
bool launch_prepare(struct launch *launch, const struct kernel *kernel, const uint32_t grid[3],
                    const uint32_t block[3], uint32_t shared_bytes);

static inline uint32_t threads_per_block(const struct launch *launch)
{
    const uint16_t *block = launch->packet.block;
    return (uint32_t)block[0] * block[1] * block[2];
}

#endif
