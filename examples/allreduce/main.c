/* A one-shot all-reduce: each rank puts its input in a window and reads its peers', between two LSA
 * barriers. The ranks are threads here, spread over the devices. Processes would call
 * gpusync_domain_create(). */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include <gpusync/gpusync.h>

#include "arguments.h"

#define RANKS 4
#define BLOCKS 4
#define ROUNDS 10
#define DEADLINE_NS 20000000000U

struct rank {
    pthread_t thread;
    int64_t id;
    gpusync_context *context;
    gpusync_domain *domain;
    gpusync_program *program;
    gpusync_kernel *kernel;
    uint32_t wrong;
};

static void must(gpusync_status status)
{
    if (status != GPUSYNC_OK) {
        fprintf(stderr, "%s\n", gpusync_error_message());
        exit(1);
    }
}

static int64_t input(int64_t rank, int64_t round, int64_t i)
{
    return (rank + 1) * (round * 1000000007 - i);
}

static void *run_rank(void *argument)
{
    struct rank *rank = argument;
    gpusync_context *context = rank->context;
    gpusync_launch_options launch = GPUSYNC_LAUNCH_OPTIONS_INIT(.grid = {BLOCKS}, .block = {128});
    const gpusync_options options = GPUSYNC_OPTIONS_INIT(.timeout_ns = DEADLINE_NS);
    int64_t values[ROUNDS][ELEMENTS];
    int64_t(*inputs)[ELEMENTS] = NULL;
    int64_t(*sums)[ELEMENTS] = NULL;
    struct arguments arguments;
    gpusync_lsa *barriers = NULL;
    gpusync_window *shared = NULL;
    for (int round = 0; round < ROUNDS; round++)
        for (uint32_t i = 0; i < ELEMENTS; i++)
            values[round][i] = input(rank->id, round, i);
    must(gpusync_memory_alloc(context, GPUSYNC_MEMORY_DEVICE, sizeof values, (void **)&inputs));
    must(gpusync_memory_alloc(context, GPUSYNC_MEMORY_DEVICE, sizeof values, (void **)&sums));
    must(gpusync_memory_copy(context, inputs, values, sizeof values));
    must(gpusync_stream_create(context, &launch.stream));
    must(gpusync_lsa_create(rank->domain, BLOCKS, &options, &barriers));
    must(gpusync_lsa_get_view(barriers, &arguments.barriers));
    must(gpusync_window_create(rank->domain, sizeof *values, &shared));
    must(gpusync_window_get_view(shared, &arguments.shared));

    /* Streams share hardware queues. A copy, or a second launch, that waited in one for a kernel
     * could hold up the very rank that the kernel waits for. So the rounds have neither. */
    for (int round = 0; round < ROUNDS; round++) {
        arguments.inputs = inputs[round];
        arguments.sums = sums[round];
        must(gpusync_launch(rank->kernel, &launch, &arguments, sizeof arguments));
        must(gpusync_stream_wait(context, launch.stream));
        must(gpusync_lsa_status(barriers));
    }
    must(gpusync_memory_copy(context, values, sums, sizeof values));
    for (int round = 0; round < ROUNDS; round++)
        for (uint32_t i = 0; i < ELEMENTS; i++)
            rank->wrong += values[round][i] != input(0, round, i) * RANKS * (RANKS + 1) / 2;
    gpusync_window_destroy(shared);
    gpusync_lsa_destroy(barriers);
    gpusync_stream_destroy(context, launch.stream);
    return NULL;
}

int main(int argc, char **argv)
{
    (void)argc;
    struct rank ranks[RANKS] = {0};
    gpusync_context *contexts[RANKS];
    gpusync_domain *domains[RANKS];
    int32_t devices = 0;
    must(gpusync_device_count(GPUSYNC_BACKEND_AUTO, &devices));
    /* Loading can wait for running kernels, so every rank loads before any launches. */
    for (int i = 0; i < RANKS; i++) {
        const gpusync_context_options options = GPUSYNC_CONTEXT_OPTIONS_INIT(.device = i % devices);
        must(gpusync_context_create(&options, &contexts[i]));
        must(gpusync_program_load_file(contexts[i], argv[0], &ranks[i].program));
        must(gpusync_program_find_kernel(ranks[i].program, "allreduce", &ranks[i].kernel));
    }
    must(gpusync_domain_create_local(contexts, RANKS, domains));
    for (int i = 0; i < RANKS; i++) {
        ranks[i].id = i;
        ranks[i].context = contexts[i];
        ranks[i].domain = domains[i];
        if (pthread_create(&ranks[i].thread, NULL, run_rank, &ranks[i]) != 0)
            abort();
    }
    for (int i = 0; i < RANKS; i++)
        pthread_join(ranks[i].thread, NULL);

    uint32_t wrong = 0;
    for (int i = 0; i < RANKS; i++) {
        const gpusync_device_info *device = gpusync_context_device(contexts[i]);
        printf("Rank %d on %s %d: %u of %u sums over %d ranks are exact\n", i, device->name,
               device->device, ROUNDS * ELEMENTS - ranks[i].wrong, ROUNDS * ELEMENTS, RANKS);
        wrong += ranks[i].wrong;
        gpusync_domain_destroy(domains[i]);
        gpusync_program_destroy(ranks[i].program);
        must(gpusync_context_destroy(contexts[i]));
    }
    return wrong != 0;
}
