/* The manual's device code, and kernels that call its functions. */
#include <gpusync/device.h>

#include "manual.h"

#define STAGGER_NS ((uint64_t)5000000)

GPUSYNC_DEVICE void enter(uint32_t function);
#define ON_ENTRY enter
#define DEVICE_BLOCKS
#include "manual_blocks.h"

GPUSYNC_GLOBAL uint32_t calls[FUNCTIONS];

GPUSYNC_DEVICE uint32_t flat_thread(void)
{
    return gpusync_block_rank() * gpusync_thread_count() + gpusync_thread_rank();
}

/* Counts the calls of the grid's first thread, and spreads the warps out: the first goes on at
 * once, and the others in reverse order. So a block's last warp gets ahead into its next call while
 * the first is waiting for the second. */
GPUSYNC_DEVICE void enter(uint32_t function)
{
    /* Atomic, since the ranks' grids run at once. */
    if (flat_thread() == 0)
        gpusync_arch_fetch_add_u32(&calls[function], 1, GPUSYNC_SCOPE_AGENT);
    const uint32_t warps = (gpusync_thread_count() - 1) / gpusync_warp_width() + 1;
    const uint32_t warp = gpusync_thread_rank() / gpusync_warp_width();
    if (warp != 0)
        gpusync_sleep((warps - warp) * STAGGER_NS);
}

GPUSYNC_KERNEL(miss_a_round, gpusync_grid_view, view)
{
    GPUSYNC_SCRATCH(scratch);
    gpusync_group block;
    gpusync_grid_session grid;
    gpusync_group_block(&block, scratch);
    gpusync_grid_open(&grid, &view, &block);
    if (gpusync_block_rank() != 1)
        gpusync_grid_sync(&grid);
}

GPUSYNC_KERNEL(take_means, struct means_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    gpusync_group block;
    gpusync_group_block(&block, scratch);
    gpusync_group_override_timeout(&block, DEADLINE_NS);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        struct result *result = &arguments.results[flat_thread() * ROUNDS + round];
        result->value = INPUT(round, flat_thread());
        result->status = mean_of_first_two_warps(&block, &result->value);
    }
}

GPUSYNC_KERNEL(read_round_the_ring, struct ring_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    gpusync_group block;
    gpusync_team team;
    gpusync_group_block(&block, scratch);
    gpusync_team_lsa(&team, &arguments.data);
    float *own = (float *)gpusync_window_peer(&arguments.data, 0, &team, team.rank);
    const uint32_t owner = (uint32_t)team.rank * gpusync_block_count() + gpusync_block_rank();
    for (uint32_t round = 0; round < ROUNDS; round++) {
        struct result *result = &arguments.results[flat_thread() * ROUNDS + round];
        if (gpusync_thread_rank() == 0)
            own[gpusync_block_rank()] = INPUT(round, owner);
        result->status =
            read_next_rank(&arguments.barriers, &arguments.data, &block, &result->value);
    }
}

/* Block 0 sends block 1 a value in each round, through one slot. Each has one thread. */
GPUSYNC_KERNEL(relay_values, struct relay_arguments, arguments)
{
    struct relay *relay = arguments.relay;
    const int sends = gpusync_block_rank() == 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        struct result *result = &arguments.results[flat_thread() * ROUNDS + round];
        if (sends && round < ROUNDS / 2)
            result->status = await_room(&arguments.watch, &relay->taken, round, 1);
        else
            result->status = await_inputs(&arguments.watch, sends ? &relay->taken : &relay->sent,
                                          round + !sends, round);
        if (round % 2 == (uint32_t)sends)
            gpusync_sleep(STAGGER_NS);
        if (sends)
            relay->slot = INPUT(round, 0);
        result->value = relay->slot;
        gpusync_atomic_add_u32(sends ? &relay->sent : &relay->taken, 1, GPUSYNC_ORDER_RELEASE,
                               GPUSYNC_SCOPE_AGENT);
    }
}

GPUSYNC_KERNEL(add_to_one_row, struct row_arguments, arguments)
{
    gpusync_group tile;
    gpusync_group_tile(&tile, arguments.width);
    for (uint32_t round = 0; round < ROUNDS; round++)
        add_to_row(&arguments.locks, 0, &tile, arguments.row, INPUT(round, 0));
}
