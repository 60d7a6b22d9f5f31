#include "launch.h"

#include <string.h>

/* The other hidden arguments serve printf, malloc and the like, and stay 0. */
static void write_hidden_arguments(struct launch *launch)
{
    const struct packet *packet = &launch->packet;
    for (uint32_t i = 0; i < launch->kernel->argument_count; i++) {
        const struct argument *argument = &launch->kernel->arguments[i];
        const int axis = argument->kind[strlen(argument->kind) - 1] - 'x';
        uint8_t *to = launch->arguments + argument->offset;
        if (starts_with(argument->kind, "hidden_block_count_"))
            memcpy(to, &launch->grid[axis], sizeof *launch->grid);
        else if (starts_with(argument->kind, "hidden_group_size_"))
            memcpy(to, &packet->block[axis], sizeof *packet->block);
        else if (starts_with(argument->kind, "hidden_grid_dims"))
            memcpy(to, &packet->dimensions, sizeof packet->dimensions);
        else
            memset(to, starts_with(argument->kind, "hidden_") ? 0 : POISON, argument->size);
    }
}

bool launch_prepare(struct launch *launch, const struct kernel *kernel, const uint32_t grid[3],
                    const uint32_t block[3], uint32_t shared_bytes)
{
    const uint32_t threads = block[0] * block[1] * block[2];
    const uint32_t fit = kernel_blocks_per_unit(kernel, threads, shared_bytes, TRAP_HANDLER_SGPRS);
    if (fit == 0 || threads > kernel->most_threads)
        return false;
    *launch = (struct launch){.kernel = kernel,
                              .footprint = UNIT_PARTS / fit,
                              .blocks = (uint64_t)grid[0] * grid[1] * grid[2]};
    struct packet *packet = &launch->packet;
    packet->dimensions = 3;
    packet->scratch_size = kernel->scratch_size;
    packet->lds_size = kernel->descriptor->lds_size + shared_bytes;
    for (int axis = 0; axis < 3; axis++) {
        launch->grid[axis] = grid[axis];
        packet->block[axis] = (uint16_t)block[axis];
        packet->threads[axis] = grid[axis] * block[axis];
    }
    DEMAND(kernel->descriptor->arguments_size <= sizeof launch->arguments);
    write_hidden_arguments(launch);
    return true;
}
