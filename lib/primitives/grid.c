/* The grid barrier's handle: an object whose state is an array of barriers. */
#include "primitives/grid.h"

#include <stdlib.h>
#include <string.h>

#include "context/host_record.h"
#include "context/memory.h"

#define UNALIGNED_BLOCKS 2048U
#define LARGEST_BOARD 4U
#define MOST_BOARD_BYTES ((uint64_t)4 << 20)

size_t gpusync_grid_state_size(uint32_t max_blocks)
{
    if (max_blocks == 0 || max_blocks > GPUSYNC_PRIV_GRID_MAX_BLOCKS)
        return 0;
    return GPUSYNC_GRID_STATE_SIZE(max_blocks);
}

/* A state that has failed fails its new handle, as it will every kernel. */
static gpusync_status inherit_failure(gpusync_grid *grid)
{
    for (uint32_t index = 0; index < grid->count; index++) {
        const gpusync_priv_grid_line *lines = gpusync_proxy_address(grid->object.state, index);
        gpusync_priv_record record = {.kind = GPUSYNC_PRIV_WAIT_ATTACH, .index = index};
        TRY(gpusync_memory_copy(grid->object.context, &record.status, &lines->status,
                                sizeof record.status));
        /* Anything else is not a status, but memory that the caller has yet to zero. */
        if (record.status && record.status <= GPUSYNC_MISUSE)
            gpusync_control_fail(grid->object.context, grid->object.control, &record);
    }
    return GPUSYNC_OK;
}

gpusync_status gpusync_grid_init(gpusync_grid *grid, gpusync_context *context,
                                 const gpusync_domain *domain, uint32_t type, uint32_t max_blocks,
                                 const gpusync_options *options)
{
    const size_t size = gpusync_grid_state_size(max_blocks);
    if (size == 0)
        return FAIL(GPUSYNC_MISUSE, "max_blocks is %u, not 1 to %u%s", max_blocks,
                    GPUSYNC_PRIV_GRID_MAX_BLOCKS,
                    max_blocks ? "" : "; if that is a capacity, its call's message says why");
    grid->max_blocks = max_blocks;
    grid->count = options->count;
    TRY(gpusync_object_open(&grid->object, context, domain, type, options));
    TRY(gpusync_object_make_state(&grid->object, size, USED_AS_COUNTERS, options));
    return is_attached_at_once(options) ? inherit_failure(grid) : GPUSYNC_OK;
}

/* The largest grids are a tenth faster on an H100 if their lines are aligned to their size, which
 * spreads them evenly over its cache. Gives the @p options such memory. */
static gpusync_status align_states(gpusync_grid *grid, gpusync_context *context,
                                   uint32_t max_blocks, gpusync_options *options)
{
    const size_t lines = GPUSYNC_GRID_STATE_SIZE(0);
    options->memory_size = gpusync_grid_state_size(max_blocks) * options->count;
    if (max_blocks <= UNALIGNED_BLOCKS || !options->memory_size)
        return GPUSYNC_OK;
    TRY(gpusync_proxy_create(context, NULL, options->memory_size + lines, 1, NULL, &grid->padded));
    char *start = gpusync_proxy_address(grid->padded, 0);
    options->memory = start + -(uintptr_t)start % lines;
    return GPUSYNC_OK;
}

/* A state has room for the values of only a small grid. So where the memory is ours to choose, each
 * barrier gets a larger board, as far as an array of them can afford. */
static gpusync_status make_boards(gpusync_grid *grid)
{
    const uint32_t words = 2 * GPUSYNC_GRID_MAX_VALUES * grid->max_blocks;
    while (grid->board_size < LARGEST_BOARD && GPUSYNC_PRIV_BOARD_ROOM(grid->board_size) < words &&
           GPUSYNC_PRIV_BOARD_BYTES(grid->board_size + 1) * grid->count <= MOST_BOARD_BYTES)
        grid->board_size++;
    return grid->board_size ? gpusync_proxy_create(grid->object.context, NULL,
                                                   GPUSYNC_PRIV_BOARD_BYTES(grid->board_size),
                                                   grid->count, NULL, &grid->boards)
                            : GPUSYNC_OK;
}

/* The state says where its board is, and not the view. Whoever zeroes the state, which starts the
 * rounds anew, thereby gives up the board with its old ones. */
static struct board_links links_of(const gpusync_grid *grid)
{
    return (struct board_links){.state = (uintptr_t)gpusync_proxy_address(grid->object.state, 0),
                                .word = (uintptr_t)gpusync_proxy_address(grid->boards, 0) +
                                        grid->board_size,
                                .state_size = gpusync_grid_state_size(grid->max_blocks),
                                .board_bytes = GPUSYNC_PRIV_BOARD_BYTES(grid->board_size),
                                .count = grid->boards ? grid->count : 0};
}

static gpusync_status link_boards(const gpusync_grid *grid)
{
    const struct board_links links = links_of(grid);
    for (uint64_t i = 0; i < links.count; i++) {
        gpusync_priv_grid_line *lines = (void *)(links.state + i * links.state_size);
        /* With the zero after it, since a copy of one word can wait behind kernels. */
        const uint64_t words[2] = {links.word + i * links.board_bytes, 0};
        TRY(gpusync_memory_copy(grid->object.context, &lines->board, words, sizeof words));
    }
    return GPUSYNC_OK;
}

static void *owner_in(const gpusync_grid *grid, uint32_t index)
{
    return gpusync_priv_grid_owner_of(gpusync_proxy_address(grid->object.state, index));
}

/* Lets gpusync_grid_sync_once() find the handle from a state's address. */
static gpusync_status sign_states(gpusync_grid *grid, struct when when)
{
    gpusync_context *context = grid->object.context;
    const size_t size = sizeof grid->owner;
    if (!grid->owner.mirror)
        return GPUSYNC_OK;
    if (when.is_queued && !grid->pinned_owner) {
        TRY(gpusync_memory_alloc(context, GPUSYNC_MEMORY_PINNED, size, &grid->pinned_owner));
        memcpy(grid->pinned_owner, &grid->owner, size);
    }
    for (uint32_t i = 0; i < grid->count; i++)
        TRY(when.is_queued ? gpusync_memory_queue_copy(context, owner_in(grid, i),
                                                       grid->pinned_owner, size, when.stream)
                           : gpusync_memory_copy(context, owner_in(grid, i), &grid->owner, size));
    return GPUSYNC_OK;
}

/* Nothing is left in the caller's memory unasked, since that may outlive the context. */
static gpusync_status own_states(gpusync_grid *grid, const gpusync_options *options, bool is_ours)
{
    const bool is_callers = options->memory && !is_ours;
    if (is_callers && !(options->flags & GPUSYNC_FLAG_BY_ADDRESS))
        return GPUSYNC_OK;
    const size_t bytes = gpusync_grid_state_size(grid->max_blocks) - GPUSYNC_GRID_STATE_SIZE(0);
    grid->owner = (gpusync_priv_grid_owner){grid->object.control->mirror,
                                            bytes / sizeof(gpusync_priv_grid_slot)};
    grid->must_disown = is_callers;
    return sign_states(grid, when_to_zero(options));
}

/* Unless another handle has signed them since. */
static void disown_states(const gpusync_grid *grid)
{
    gpusync_context *context = grid->object.context;
    for (uint32_t i = 0; i < grid->count; i++) {
        gpusync_priv_grid_owner found;
        if (!gpusync_memory_copy(context, &found, owner_in(grid, i), sizeof found) &&
            found.mirror == grid->owner.mirror)
            gpusync_memory_zero(context, owner_in(grid, i), sizeof found);
    }
}

gpusync_status gpusync_grid_create(gpusync_context *context, uint32_t max_blocks,
                                   const gpusync_options *options, gpusync_grid **grid)
{
    REQUIRE(context);
    REQUIRE(grid);
    gpusync_options ours;
    TRY(gpusync_object_read_options(
        &ours, options, OPTION_MEMORY | OPTION_COUNT | GPUSYNC_FLAG_BY_ADDRESS, __func__));
    gpusync_grid *created = calloc(1, sizeof *created);
    if (!created)
        return OUT_OF_MEMORY();
    const bool memory_is_ours = !ours.memory && !ours.allocator;
    gpusync_status status =
        memory_is_ours ? align_states(created, context, max_blocks, &ours) : GPUSYNC_OK;
    if (!status)
        status =
            gpusync_grid_init(created, context, NULL, GPUSYNC_PRIV_TYPE_GRID, max_blocks, &ours);
    if (!status && memory_is_ours)
        status = make_boards(created);
    if (!status)
        status = link_boards(created);
    if (!status)
        status = own_states(created, &ours, memory_is_ours);
    if (status)
        gpusync_grid_destroy(created);
    else
        *grid = created;
    return status;
}

gpusync_status gpusync_grid_get_view(const gpusync_grid *grid, uint32_t index,
                                     gpusync_grid_view *view)
{
    REQUIRE(grid);
    REQUIRE(view);
    TRY(gpusync_priv_check_owner(grid->object.context));
    if (index >= grid->count)
        return FAIL(GPUSYNC_MISUSE, "index %u is out of range: the array has %u", index,
                    grid->count);
    *view = (gpusync_grid_view){.state = gpusync_proxy_address(grid->object.state, index),
                                .control = grid->object.on_device,
                                .max_blocks = grid->max_blocks,
                                .priv_layout = GPUSYNC_PRIV_LAYOUT,
                                .priv_mirror = grid->object.control->mirror};
    return GPUSYNC_OK;
}

gpusync_status gpusync_grid_status(const gpusync_grid *grid)
{
    return gpusync_object_status(OBJECT_OF(grid));
}

void gpusync_grid_abort(gpusync_grid *grid)
{
    gpusync_object_abort(OBJECT_OF(grid));
}

void gpusync_grid_set_timeout(gpusync_grid *grid, uint64_t timeout_ns)
{
    gpusync_object_set_timeout(OBJECT_OF(grid), timeout_ns);
}

gpusync_status gpusync_grid_reset(gpusync_grid *grid)
{
    TRY(gpusync_object_reset(OBJECT_OF(grid)));
    if (grid->boards)
        TRY(gpusync_proxy_reset(grid->boards));
    TRY(link_boards(grid));
    return sign_states(grid, AT_ONCE);
}

gpusync_status gpusync_grid_reset_on_stream(gpusync_grid *grid, void *stream)
{
    REQUIRE(grid);
    const struct board_links links = links_of(grid);
    TRY(gpusync_object_reset_on_stream(&grid->object, &links, stream));
    if (grid->boards)
        TRY(gpusync_proxy_reset_on_stream(grid->boards, stream));
    return sign_states(grid, ON_STREAM(stream));
}

void gpusync_grid_destroy(gpusync_grid *grid)
{
    if (!grid)
        return;
    if (grid->must_disown && !is_inherited(grid->object.context))
        disown_states(grid);
    if (grid->pinned_owner)
        gpusync_memory_free(grid->object.context, grid->pinned_owner);
    gpusync_proxy_destroy(grid->boards);
    gpusync_object_close(&grid->object);
    gpusync_proxy_destroy(grid->padded);
    free(grid);
}
