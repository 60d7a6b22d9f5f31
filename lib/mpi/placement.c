/* Which GPU, node and teams each rank gets. */
#include "mpi/job.h"

#include <stdlib.h>
#include <string.h>

struct seat {
    int rank;
    int machine; /* its first rank */
    int colour;
    int node; /* its first rank; worked out by everyone */
    uint32_t shares;
    char bus_id[sizeof((gpusync_device_info *)0)->bus_id];
};

static gpusync_status find_machine(const gpusync_mpi *mpi, int *first, int *local_rank)
{
    MPI_Comm machine = MPI_COMM_NULL;
    TRY(MPI(MPI_Comm_split_type, mpi->all.comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine));
    MPI_Comm_rank(machine, local_rank);
    *first = mpi->rank;
    const gpusync_status status = MPI(MPI_Bcast, first, 1, MPI_INT, 0, machine);
    MPI_Comm_free(&machine);
    return status;
}

/* A launcher may show each rank only its own GPU, so sharing is told by bus ids and
 * not by counts. */
static gpusync_status pick_device(struct seat *self, gpusync_context_options *context,
                                  int local_rank)
{
    int32_t count = 0;
    gpusync_device_info info;
    TRY(gpusync_device_count(context->backend, &count));
    context->device = local_rank % count;
    TRY(gpusync_device_describe(context->backend, context->device, &info));
    memcpy(self->bus_id, info.bus_id, sizeof self->bus_id);
    self->shares |= info.backend == GPUSYNC_BACKEND_CPU;
    return GPUSYNC_OK;
}

static int compare_devices(const void *left, const void *right)
{
    const struct seat *a = left;
    const struct seat *b = right;
    return a->machine != b->machine ? a->machine - b->machine
                                    : strncmp(a->bus_id, b->bus_id, sizeof a->bus_id);
}

static gpusync_status check_devices(struct seat *seats, int count)
{
    qsort(seats, (size_t)count, sizeof *seats, compare_devices);
    for (int first = 0, end = 0; first < count; first = end) {
        int devices = 0;
        bool shares = true;
        for (; end < count && seats[end].machine == seats[first].machine; end++) {
            devices += end == first || compare_devices(&seats[end - 1], &seats[end]) != 0;
            shares &= seats[end].shares != 0;
        }
        if (devices < end - first && !shares)
            return FAIL(GPUSYNC_NOT_FOUND,
                        "the machine of MPI rank %d has %d ranks but %d GPUs for them; "
                        "GPUSYNC_MPI_SHARE_DEVICES lets ranks share",
                        seats[first].machine, end - first, devices);
    }
    return GPUSYNC_OK;
}

static int compare_colours(const void *left, const void *right)
{
    const struct seat *a = left;
    const struct seat *b = right;
    if (a->machine != b->machine)
        return a->machine - b->machine;
    return a->colour != b->colour ? (a->colour > b->colour) - (a->colour < b->colour)
                                  : a->rank - b->rank;
}

static int compare_nodes(const void *left, const void *right)
{
    const struct seat *a = left;
    const struct seat *b = right;
    return a->node != b->node ? a->node - b->node : a->rank - b->rank;
}

/* Afterwards a seat's index is its world rank. */
static void sort_by_node(struct seat *seats, int count)
{
    qsort(seats, (size_t)count, sizeof *seats, compare_colours);
    for (int i = 0; i < count; i++) {
        const bool joins = i > 0 && seats[i].machine == seats[i - 1].machine &&
                           seats[i].colour == seats[i - 1].colour;
        seats[i].node = joins ? seats[i - 1].node : seats[i].rank;
    }
    qsort(seats, (size_t)count, sizeof *seats, compare_nodes);
}

static struct placement place_of(const struct seat *seats, int count, int rank)
{
    struct placement place = {.world = {count, 0, 1}, .lsa = {0, 0, 1}, .cross_node = {0, 0, 1}};
    while (place.world.rank < count - 1 && seats[place.world.rank].rank != rank)
        place.world.rank++;
    place.node = seats[place.world.rank].node;
    for (int i = 0; i < count; i++) {
        place.lsa.size += seats[i].node == place.node;
        place.lsa.rank += seats[i].node == place.node && i < place.world.rank;
    }

    gpusync_team *cross = &place.cross_node;
    for (int i = 0, first = 0, last = 0; i < count; i++) {
        first = seats[i].node == seats[first].node ? first : i;
        if (i - first != place.lsa.rank)
            continue;
        if (cross->size > 0)
            cross->stride = cross->size == 1 || cross->stride == i - last ? i - last : 0;
        cross->rank += i < place.world.rank;
        cross->size++;
        last = i;
    }
    return place;
}

gpusync_status gpusync_mpi_place(gpusync_mpi *mpi, const gpusync_mpi_options *options,
                                 gpusync_context_options *context)
{
    struct seat self = {.rank = mpi->rank,
                        .colour = options->node,
                        .shares = options->flags & GPUSYNC_MPI_SHARE_DEVICES};
    int local_rank = 0;
    int count = 0;
    TRY(MPI(MPI_Comm_size, mpi->all.comm, &count));
    TRY(find_machine(mpi, &self.machine, &local_rank));
    struct seat *seats = calloc((size_t)count, sizeof *seats);
    gpusync_status status =
        gpusync_mpi_agree(mpi, seats ? pick_device(&self, context, local_rank) : OUT_OF_MEMORY(),
                          "looking for a device");
    if (!status)
        status = gpusync_channel_gather(&mpi->all, &self, seats, sizeof self, mpi->timeout_ns);
    if (!status && seats)
        status = check_devices(seats, count);
    if (!status && seats) {
        sort_by_node(seats, count);
        mpi->place = place_of(seats, count, mpi->rank);
    }
    free(seats);
    return status;
}
