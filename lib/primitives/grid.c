/* The grid barrier's handle: an object whose state is an array of barriers. */
#include "primitives/grid.h"

#include <stdlib.h>

#include "context/host_record.h"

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
        return FAIL(GPUSYNC_MISUSE, "max_blocks is %u, not 1 to %u", max_blocks,
                    GPUSYNC_PRIV_GRID_MAX_BLOCKS);
    grid->max_blocks = max_blocks;
    grid->count = options->count;
    TRY(gpusync_object_open(&grid->object, context, domain, type, options));
    TRY(gpusync_object_make_state(&grid->object, size, USED_AS_COUNTERS, options));
    return options->flags & GPUSYNC_FLAG_ATTACH ? inherit_failure(grid) : GPUSYNC_OK;
}

gpusync_status gpusync_grid_create(gpusync_context *context, uint32_t max_blocks,
                                   const gpusync_options *options, gpusync_grid **grid)
{
    REQUIRE(context);
    REQUIRE(grid);
    gpusync_options ours;
    TRY(gpusync_object_read_options(&ours, options, OPTION_MEMORY | OPTION_COUNT, __func__));
    gpusync_grid *created = calloc(1, sizeof *created);
    if (!created)
        return OUT_OF_MEMORY();
    const gpusync_status status =
        gpusync_grid_init(created, context, NULL, GPUSYNC_PRIV_TYPE_GRID, max_blocks, &ours);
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
    return gpusync_object_reset(OBJECT_OF(grid));
}

void gpusync_grid_destroy(gpusync_grid *grid)
{
    if (grid)
        gpusync_object_close(&grid->object);
    free(grid);
}
