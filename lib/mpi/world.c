/* The world barrier's handle: an LSA barrier for the node and, on its first rank, a relay. */
#include <stdlib.h>

#include "mpi/job.h"
#include "mpi/relay.h"
#include "primitives/lsa.h"

struct gpusync_world {
    gpusync_mpi *mpi;
    int number; /* in the order of creation, from 1 */
    gpusync_lsa *node;
    struct relay relay;
};

static bool has_relay(const gpusync_mpi *mpi)
{
    return mpi->placement.lsa.rank == 0 && mpi->placement.lsa.size < mpi->placement.world.size;
}

/* Collective. The line is new each time, since a failure can leave a round in flight. */
static gpusync_status start(gpusync_world *world, gpusync_status status, enum step step)
{
    gpusync_mpi *mpi = world->mpi;
    struct line *line = has_relay(mpi) ? calloc(1, sizeof *line) : NULL;
    if (!status && has_relay(mpi) && !line)
        status = OUT_OF_MEMORY();
    const gpusync_status agreed = gpusync_mpi_agree(mpi, status, step);
    status = agreed || !line
                 ? agreed
                 : gpusync_lines_add(&mpi->lines, line, &mpi->leaders, gpusync_mpi_limits(mpi));
    if (status) {
        free(line);
    } else if (line) {
        world->relay.line = line;
        status = gpusync_relay_start(&world->relay);
    }
    return agreed ? agreed : gpusync_mpi_agree(mpi, status, STEP_RELAY);
}

static gpusync_status create_parts(gpusync_world *world, const gpusync_options *options)
{
    const gpusync_options on_host = GPUSYNC_OPTIONS_INIT(.flags = GPUSYNC_FLAG_HOST);
    TRY(gpusync_lsa_create(world->mpi->domain, 1, options, &world->node));
    store_word(&world->node->object.control->type, GPUSYNC_PRIV_TYPE_WORLD);
    identify_object(&world->node->object, mix(world->mpi->party.identity, (uint64_t)world->number));
    world->relay.object = &world->node->object;
    return gpusync_signal_create(world->mpi->context, GPUSYNC_PRIV_WORLD_SIGNALS, &on_host,
                                 &world->relay.signals);
}

static void drop(gpusync_world *world)
{
    gpusync_relay_stop(&world->relay);
    gpusync_signal_destroy(world->relay.signals);
    gpusync_lsa_destroy(world->node);
    free(world);
}

gpusync_status gpusync_world_create(gpusync_mpi *mpi, const gpusync_options *options,
                                    gpusync_world **world)
{
    const enum step step = STEP_WORLD;
    REQUIRE(mpi);
    TRY(gpusync_priv_check_owner(mpi->context));
    gpusync_world *created = world ? calloc(1, sizeof *created) : NULL;
    if (!created)
        return gpusync_mpi_agree(
            mpi,
            world ? OUT_OF_MEMORY()
                  : FAIL(GPUSYNC_MISUSE, "the pointer to receive the barrier is NULL"),
            step);
    created->mpi = mpi;
    gpusync_status status = gpusync_mpi_agree(mpi, GPUSYNC_OK, step);
    if (!status)
        status = gpusync_mpi_match(mpi, mpi->worlds + 1, step);
    if (!status)
        created->number = ++mpi->worlds;
    if (!status)
        status = start(created, create_parts(created, options), step);
    if (status)
        drop(created);
    else
        *world = created;
    return status;
}

gpusync_status gpusync_world_get_view(const gpusync_world *world, gpusync_world_view *view)
{
    REQUIRE(world);
    REQUIRE(view);
    *view = (gpusync_world_view){0};
    TRY(gpusync_lsa_get_view(world->node, &view->lsa));
    return gpusync_signal_get_view(world->relay.signals, &view->priv_proxy);
}

gpusync_status gpusync_world_status(const gpusync_world *world)
{
    return gpusync_lsa_status(world ? world->node : NULL);
}

void gpusync_world_abort(gpusync_world *world)
{
    gpusync_lsa_abort(world ? world->node : NULL);
}

void gpusync_world_set_timeout(gpusync_world *world, uint64_t timeout_ns)
{
    gpusync_lsa_set_timeout(world ? world->node : NULL, timeout_ns);
}

gpusync_status gpusync_world_reset(gpusync_world *world)
{
    const enum step step = STEP_WORLD_RESET;
    REQUIRE(world);
    TRY(gpusync_priv_check_owner(world->mpi->context));
    /* Until every rank is here, a kernel may still need this relay. */
    TRY(gpusync_mpi_agree(world->mpi, GPUSYNC_OK, step));
    TRY(gpusync_mpi_match(world->mpi, world->number, step));
    gpusync_relay_stop(&world->relay);
    const gpusync_status status = gpusync_lsa_reset(world->node);
    return start(world, status ? status : gpusync_signal_reset(world->relay.signals), step);
}

void gpusync_world_destroy(gpusync_world *world)
{
    if (world && gpusync_priv_check_owner(world->mpi->context) == GPUSYNC_OK)
        drop(world);
}
