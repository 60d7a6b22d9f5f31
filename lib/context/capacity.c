/* How many blocks a launch really has room for, and why if that is none. */
#include "context/capacity.h"

#include <stdio.h>

#include "base/options.h"

#define MAX_THREADS 1024U
#define MAX_CLUSTER 1024U

/* A kernel of a program, or a function that the caller's runtime knows. */
struct candidate {
    gpusync_context *context;
    const gpusync_kernel *kernel;
    const void *global;
    gpusync_occupancy_fn query;
    gpusync_resolve_fn resolve; /* or NULL */
};

struct room {
    uint32_t blocks;
    uint32_t units; /* the multiprocessors that they are on */
};

gpusync_status gpusync_launch_read(const gpusync_context *context,
                                   const gpusync_launch_options *theirs,
                                   gpusync_launch_options *launch)
{
    if (!theirs)
        return FAIL(GPUSYNC_MISUSE, "the argument options is NULL");
    TRY(gpusync_priv_read_options(LAUNCH_OPTIONS, launch, theirs));
    if (launch->flags & ~(uint64_t)(GPUSYNC_LAUNCH_UNCHECKED | GPUSYNC_LAUNCH_COOPERATIVE))
        return FAIL(GPUSYNC_MISUSE, "unknown launch flags %#llx",
                    (unsigned long long)launch->flags);
    if (launch->priv_spare)
        return FAIL(GPUSYNC_UNSUPPORTED,
                    "gpusync_launch_options sets a member that libgpusync %s lacks",
                    GPUSYNC_VERSION);
    for (int axis = 0; axis < 3; axis++) {
        launch->grid[axis] += axis > 0 && launch->grid[axis] == 0;
        launch->block[axis] += axis > 0 && launch->block[axis] == 0;
        launch->cluster[axis] += launch->cluster[axis] == 0;
    }
    const unsigned long long threads = volume(launch->block);
    if (threads == 0 || threads > MAX_THREADS)
        return FAIL(GPUSYNC_MISUSE, "a block has 1 to %u threads, not %llu", MAX_THREADS, threads);
    if (launch->shared_bytes > INT32_MAX)
        return FAIL(GPUSYNC_MISUSE, "a block cannot have %zu bytes of shared memory",
                    launch->shared_bytes);
    if (volume(launch->cluster) > MAX_CLUSTER)
        return FAIL(GPUSYNC_MISUSE, "a cluster cannot have %u x %u x %u blocks", launch->cluster[0],
                    launch->cluster[1], launch->cluster[2]);
    if (volume(launch->cluster) > 1 && !context->device.has_clusters)
        return FAIL(GPUSYNC_UNSUPPORTED, "the %s has no clusters", context->device.info.name);
    return GPUSYNC_OK;
}

static gpusync_status ask_runtime(const struct candidate *candidate,
                                  const gpusync_launch_options *launch, struct room *room)
{
    int each = 0;
    if (volume(launch->cluster) > 1)
        return FAIL(GPUSYNC_UNSUPPORTED,
                    "clusters cannot be counted without the driver's handle of "
                    "the function");
    const int error =
        candidate->query(&each, candidate->global, (int)launch->block[0], launch->shared_bytes);
    room->blocks = (uint32_t)each * room->units;
    return error ? FAIL(GPUSYNC_SYSTEM_ERROR, "the runtime's occupancy query gave error %d", error)
                 : GPUSYNC_OK;
}

/* It and the next two need the device current. */
static gpusync_status measure(const struct candidate *candidate,
                              const gpusync_launch_options *launch, struct room *room)
{
    const struct device *device = &candidate->context->device;
    const struct backend *backend = device->backend;
    const gpusync_kernel *kernel = candidate->kernel;
    void *function = kernel ? kernel->function : NULL;
    if (candidate->resolve)
        function = candidate->resolve(candidate->global);
    if (kernel && backend->allow_shared)
        backend->allow_shared(function, launch->shared_bytes);
    room->units = backend->stream_units(device, launch->stream);
    TRY(kernel || function ? backend->capacity(device, function, launch, room->units, &room->blocks)
                           : ask_runtime(candidate, launch, room));
    if (backend->correct_capacity)
        room->blocks =
            backend->correct_capacity(device, room->units, room->blocks, launch->block[0],
                                      kernel ? kernel->scalar_registers : 0);
    return GPUSYNC_OK;
}

static bool fits(const struct candidate *candidate, gpusync_launch_options launch, uint32_t threads,
                 size_t shared_bytes)
{
    struct room room = {0};
    launch.block[0] = threads;
    launch.shared_bytes = shared_bytes;
    return measure(candidate, &launch, &room) == GPUSYNC_OK && room.blocks > 0;
}

/* No vendor says why nothing fits, so this finds what would. */
static gpusync_status explain(const struct candidate *candidate,
                              const gpusync_launch_options *launch)
{
    const uint32_t threads = launch->block[0];
    const bool is_shared_memory = fits(candidate, *launch, threads, 0);
    size_t most = 0;
    for (size_t too_many = is_shared_memory ? launch->shared_bytes : threads;
         too_many - most > 1;) {
        const size_t middle = (most + too_many) / 2;
        if (is_shared_memory ? fits(candidate, *launch, threads, middle)
                             : fits(candidate, *launch, (uint32_t)middle, 0))
            most = middle;
        else
            too_many = middle;
    }
    const bool must_ask = !candidate->kernel && candidate->context->device.backend->allow_shared;
    if (is_shared_memory)
        return FAIL(
            GPUSYNC_OK, "%zu bytes of dynamic shared memory do not fit a block: the most is %zu%s",
            launch->shared_bytes, most,
            must_ask ? ", unless cudaFuncSetAttribute() can raise the function's limit" : "");
    if (most)
        return FAIL(GPUSYNC_OK,
                    "the kernel's registers or launch bounds allow a block %zu threads, not %u",
                    most, threads);
    return FAIL(GPUSYNC_OK, "not even a block of one thread fits: %s",
                candidate->context->device.has_clusters
                    ? "the cluster is too large for the stream's multiprocessors, or is not the "
                      "size that the kernel requires"
                    : "the kernel has too much static shared memory");
}

/* If there is no room, that is no failure, but the message says why. */
static gpusync_status find_room(const struct candidate *candidate, gpusync_launch_options launch,
                                struct room *room)
{
    launch.block[0] = (uint32_t)volume(launch.block);
    launch.block[1] = launch.block[2] = 1;
    const bool as_caller = !candidate->kernel;
    TRY(ON_DEVICE_AS(candidate->context, as_caller, measure(candidate, &launch, room)));
    return room->blocks ? GPUSYNC_OK
                        : ON_DEVICE_AS(candidate->context, as_caller, explain(candidate, &launch));
}

/* @p if_none is the status of a capacity of 0. */
static gpusync_status count_blocks(const struct candidate *candidate,
                                   const gpusync_launch_options *options, gpusync_status if_none,
                                   uint32_t *blocks)
{
    gpusync_launch_options launch;
    struct room room = {0};
    REQUIRE(blocks);
    TRY(gpusync_launch_read(candidate->context, options, &launch));
    if (!candidate->kernel && candidate->context->device.info.backend == GPUSYNC_BACKEND_CPU)
        return FAIL(GPUSYNC_UNSUPPORTED,
                    "a __global__ function needs a GPU, but the context is the CPU's");
    TRY(find_room(candidate, launch, &room));
    if (room.blocks == 0)
        TRY(if_none);
    *blocks = room.blocks;
    return GPUSYNC_OK;
}

#define OF_BLOCK(threads, bytes)                                              \
    (&(gpusync_launch_options)GPUSYNC_LAUNCH_OPTIONS_INIT(.block = {threads}, \
                                                          .shared_bytes = (bytes)))

gpusync_status gpusync_kernel_capacity(const gpusync_kernel *kernel, uint32_t threads,
                                       size_t shared_bytes, uint32_t *blocks)
{
    REQUIRE(kernel);
    return count_blocks(&(struct candidate){kernel->context, .kernel = kernel},
                        OF_BLOCK(threads, shared_bytes), GPUSYNC_OK, blocks);
}

gpusync_status gpusync_launch_capacity(const gpusync_kernel *kernel,
                                       const gpusync_launch_options *options, uint32_t *blocks)
{
    REQUIRE(kernel);
    return count_blocks(&(struct candidate){kernel->context, .kernel = kernel}, options,
                        GPUSYNC_NOT_RESIDENT, blocks);
}

gpusync_status gpusync_runtime_capacity(gpusync_context *context, gpusync_occupancy_fn query,
                                        const void *function, uint32_t threads, size_t shared_bytes,
                                        uint32_t *blocks)
{
    REQUIRE(context);
    REQUIRE(query);
    REQUIRE(function);
    return count_blocks(&(struct candidate){context, .global = function, .query = query},
                        OF_BLOCK(threads, shared_bytes), GPUSYNC_OK, blocks);
}

gpusync_status gpusync_runtime_launch_capacity(gpusync_context *context, gpusync_occupancy_fn query,
                                               gpusync_resolve_fn resolve, const void *function,
                                               const gpusync_launch_options *options,
                                               uint32_t *blocks)
{
    REQUIRE(context);
    REQUIRE(query);
    REQUIRE(function);
    return count_blocks(&(struct candidate){context, NULL, function, query, resolve}, options,
                        GPUSYNC_NOT_RESIDENT, blocks);
}

gpusync_status gpusync_launch_check_room(const gpusync_kernel *kernel,
                                         const gpusync_launch_options *launch)
{
    const uint32_t all_units = kernel->context->device.info.multiprocessors;
    struct room room = {0};
    char why[MESSAGE_SIZE / 2] = "";
    TRY(find_room(&(struct candidate){kernel->context, .kernel = kernel}, *launch, &room));
    if (volume(launch->grid) <= room.blocks)
        return GPUSYNC_OK;
    if (room.blocks == 0)
        snprintf(why, sizeof why, ": %s", gpusync_error_message());
    else if (room.units < all_units)
        snprintf(why, sizeof why, ": its stream has %u of the %u multiprocessors", room.units,
                 all_units);
    return FAIL(
        GPUSYNC_NOT_RESIDENT,
        "kernel \"%s\" was launched with %u blocks of %u threads, but only %u fit at once%s",
        kernel->name, (uint32_t)volume(launch->grid), (uint32_t)volume(launch->block), room.blocks,
        why);
}
