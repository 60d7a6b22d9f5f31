/* Which GPU, node and teams each rank gets. */
#include "mpi/job.h"

#include <stdlib.h>
#include <string.h>

/* What each rank tells the others about itself. */
struct process {
    uint64_t drawn; /* the first rank's becomes the job's identity */
    int rank;
    int machine; /* its first rank */
    int colour;
    int node; /* its first rank; worked out by everyone */
    uint32_t shares;
    char bus_id[sizeof((gpusync_device_info *)0)->bus_id];
    unsigned char uuid[sizeof((gpusync_device_info *)0)->uuid]; /* MIG instances share a bus id */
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

/* A launcher may show each rank only its own GPU, so sharing is told by ids, not counts. */
static gpusync_status pick_device(struct process *self, gpusync_context_options *context,
                                  int local_rank)
{
    int32_t count = 0;
    gpusync_device_info info;
    TRY(gpusync_device_count(context->backend, &count));
    context->device = local_rank % count;
    TRY(gpusync_device_describe(context->backend, context->device, &info));
    memcpy(self->bus_id, info.bus_id, sizeof self->bus_id);
    memcpy(self->uuid, info.uuid, sizeof self->uuid);
    self->shares |= info.backend == GPUSYNC_BACKEND_CPU;
    return GPUSYNC_OK;
}

static int compare_devices(const void *left, const void *right)
{
    const struct process *a = left;
    const struct process *b = right;
    if (a->machine != b->machine)
        return a->machine - b->machine;
    const int order = strncmp(a->bus_id, b->bus_id, sizeof a->bus_id);
    return order ? order : memcmp(a->uuid, b->uuid, sizeof a->uuid);
}

static gpusync_status check_devices(struct process *processes, int count)
{
    qsort(processes, (size_t)count, sizeof *processes, compare_devices);
    for (int first = 0, end = 0; first < count; first = end) {
        int devices = 0;
        bool shares = true;
        for (; end < count && processes[end].machine == processes[first].machine; end++) {
            devices += end == first || compare_devices(&processes[end - 1], &processes[end]) != 0;
            shares &= processes[end].shares != 0;
        }
        if (devices < end - first && !shares)
            return FAIL(GPUSYNC_NOT_FOUND,
                        "the machine of MPI rank %d has %d ranks but %d GPUs for them; "
                        "GPUSYNC_MPI_SHARE_DEVICES lets ranks share",
                        processes[first].machine, end - first, devices);
    }
    return GPUSYNC_OK;
}

static int compare_colours(const void *left, const void *right)
{
    const struct process *a = left;
    const struct process *b = right;
    if (a->machine != b->machine)
        return a->machine - b->machine;
    return a->colour != b->colour ? (a->colour > b->colour) - (a->colour < b->colour)
                                  : a->rank - b->rank;
}

static int compare_nodes(const void *left, const void *right)
{
    const struct process *a = left;
    const struct process *b = right;
    return a->node != b->node ? a->node - b->node : a->rank - b->rank;
}

/* Afterwards a process's index is its world rank. */
static void sort_by_node(struct process *processes, int count)
{
    qsort(processes, (size_t)count, sizeof *processes, compare_colours);
    for (int i = 0; i < count; i++) {
        const bool joins = i > 0 && processes[i].machine == processes[i - 1].machine &&
                           processes[i].colour == processes[i - 1].colour;
        processes[i].node = joins ? processes[i - 1].node : processes[i].rank;
    }
    qsort(processes, (size_t)count, sizeof *processes, compare_nodes);
}

static struct placement placement_of(const struct process *processes, int count, int rank)
{
    struct placement placement = {
        .world = {count, 0, 1}, .lsa = {0, 0, 1}, .cross_node = {0, 0, 1}};
    while (placement.world.rank < count - 1 && processes[placement.world.rank].rank != rank)
        placement.world.rank++;
    placement.node = processes[placement.world.rank].node;
    for (int i = 0; i < count; i++) {
        placement.lsa.size += processes[i].node == placement.node;
        placement.lsa.rank += processes[i].node == placement.node && i < placement.world.rank;
    }

    gpusync_team *cross = &placement.cross_node;
    for (int i = 0, first = 0, last = 0; i < count; i++) {
        first = processes[i].node == processes[first].node ? first : i;
        if (i - first != placement.lsa.rank)
            continue;
        if (cross->size > 0)
            cross->stride = cross->size == 1 || cross->stride == i - last ? i - last : 0;
        cross->rank += i < placement.world.rank;
        cross->size++;
        last = i;
    }
    return placement;
}

gpusync_status gpusync_mpi_find_placement(gpusync_mpi *mpi, const gpusync_mpi_options *options,
                                          gpusync_context_options *context)
{
    struct process self = {.drawn = gpusync_priv_draw_identity(),
                           .rank = mpi->rank,
                           .colour = options->node,
                           .shares = options->flags & GPUSYNC_MPI_SHARE_DEVICES};
    int local_rank = 0;
    int count = 0;
    TRY(MPI(MPI_Comm_size, mpi->all.comm, &count));
    TRY(find_machine(mpi, &self.machine, &local_rank));
    struct process *processes = calloc((size_t)count, sizeof *processes);
    gpusync_status status = gpusync_mpi_agree(
        mpi, processes ? pick_device(&self, context, local_rank) : OUT_OF_MEMORY(),
        STEP_FIND_DEVICE);
    if (!status)
        status = gpusync_channel_gather(&mpi->all, &self, processes, sizeof self,
                                        gpusync_mpi_limits(mpi));
    if (!status && processes)
        status = check_devices(processes, count);
    if (!status && processes) {
        sort_by_node(processes, count);
        mpi->placement = placement_of(processes, count, mpi->rank);
        mpi->party = (struct party){
            .identity = processes->drawn, .size = count, .rank = mpi->placement.world.rank};
    }
    free(processes);
    return status;
}
