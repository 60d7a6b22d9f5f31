/* The ways in which a kernel is timed. The host's clock runs around thousands of rounds. */
#include "bench.h"

#include <pthread.h>
#include <string.h>

#include "base/clock.h"
#include "vendor_graph.h"

#define GRAPH_KERNELS 100
#define GRAPH_REPLAYS 20

static double finish(const struct trial *trial, uint64_t start, uint32_t rounds)
{
    must(gpusync_stream_wait(trial->device->context, trial->device->stream));
    const uint64_t end = now_ns();
    check_payload(trial);
    return (double)(end - start) / rounds;
}

double time_kernel(struct trial *trial)
{
    const struct device *device = trial->device;
    must(gpusync_memory_zero(device->context, trial->arguments.state, PEER_STATE_SIZE));
    if (trial->contender->setup) {
        gpusync_kernel *setup = NULL;
        must(gpusync_program_find_kernel(device->images[PEER_IMAGE], trial->contender->setup,
                                         &setup));
        must(launch(trial, setup, sizeof trial->arguments));
        must(gpusync_stream_wait(device->context, device->stream));
    }
    const uint64_t start = now_ns();
    const gpusync_status status = launch(trial, trial->kernel, sizeof trial->arguments);
    if (status == GPUSYNC_UNSUPPORTED)
        return CANNOT_RUN;
    must(status);
    return finish(trial, start, trial->arguments.work.rounds);
}

/* The blocks share the rounds. A mutex guards one count, and with a semaphore each has its own. */
double time_lock(struct trial *trial)
{
    static uint32_t counts[MOST_BLOCKS];
    gpusync_context *context = trial->device->context;
    struct work *work = &trial->arguments.work;
    const uint32_t blocks = trial->shape.blocks;
    uint32_t sum = 0;
    work->rounds = (work->rounds - 1) / blocks + 1;
    trial->arguments.locks.states = trial->arguments.state;
    must(gpusync_memory_zero(context, work->payload, sizeof counts));
    const double ns = time_kernel(trial) / blocks;
    must(gpusync_memory_copy(context, counts, work->payload, sizeof counts));
    for (uint32_t block = 0; block < blocks; block++)
        sum += counts[block];
    check_result(trial, ns < 0 || sum == work->rounds * blocks);
    return ns;
}

static double time_graph(struct trial *trial, size_t argument_size)
{
    const struct device *device = trial->device;
    void *graph = NULL;
    if (vendor_graph_begin(device->context, device->stream) != 0)
        return CANNOT_RUN;
    for (int i = 0; i < GRAPH_KERNELS; i++, trial->arguments.work.salt += 2)
        must(launch(trial, trial->kernel, argument_size));
    int error = vendor_graph_end(device->context, device->stream, &graph);

    uint64_t start = 0;
    for (int replay = -1; replay < GRAPH_REPLAYS && !error; replay++) {
        if (replay == 0) { /* the first one uploads the graph */
            must(gpusync_stream_wait(device->context, device->stream));
            start = now_ns();
        }
        error = vendor_call(device->context, "GraphLaunch", graph, device->stream);
    }
    const double ns = finish(trial, start, GRAPH_KERNELS * GRAPH_REPLAYS);
    vendor_call(device->context, "GraphExecDestroy", graph, NULL);
    return error ? CANNOT_RUN : ns;
}

double time_relaunch(struct trial *trial)
{
    return time_graph(trial, sizeof(struct work));
}

static double time_two_syncs(struct trial *trial)
{
    trial->arguments.work.rounds = 2;
    return time_graph(trial, sizeof trial->arguments);
}

struct rank {
    pthread_t thread;
    gpusync_domain *domain;
    gpusync_lsa *lsa;
    gpusync_window *window;
};

static void *equip(void *argument)
{
    struct rank *rank = argument;
    must(gpusync_lsa_create(rank->domain, 1, NULL, &rank->lsa));
    must(gpusync_window_create(rank->domain, sizeof(uint32_t) * 2 * PAYLOAD_HALF, &rank->window));
    return NULL;
}

static bool join_ranks(struct rank *ranks, gpusync_context *const *contexts, uint32_t count)
{
    gpusync_domain *domains[MOST_RANKS];
    if (gpusync_domain_create_local(contexts, (int32_t)count, domains) != GPUSYNC_OK)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        ranks[i].domain = domains[i];
        must(pthread_create(&ranks[i].thread, NULL, equip, &ranks[i]) ? GPUSYNC_NO_MEMORY
                                                                      : GPUSYNC_OK);
    }
    for (uint32_t i = 0; i < count; i++)
        pthread_join(ranks[i].thread, NULL);
    return true;
}

static void leave_ranks(struct rank *ranks, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        gpusync_lsa_destroy(ranks[i].lsa);
        gpusync_window_destroy(ranks[i].window);
        gpusync_domain_destroy(ranks[i].domain);
    }
}

static double with_nccl_state(struct trial *trial, double (*timer)(struct trial *))
{
    gpusync_context *context = trial->device->context;
    const uint32_t count = trial->shape.blocks;
    if (gpusync_memory_alloc(context, GPUSYNC_MEMORY_DEVICE,
                             (count - 1) * NCCL_SPACING + PEER_STATE_SIZE,
                             &trial->arguments.state) != GPUSYNC_OK)
        return CANNOT_RUN;
    for (uint32_t i = 0; i < count; i++)
        must(gpusync_memory_zero(context, (char *)trial->arguments.state + i * NCCL_SPACING,
                                 PEER_STATE_SIZE));
    const double ns = timer(trial);
    must(gpusync_memory_free(context, trial->arguments.state));
    must(gpusync_context_trim(context));
    return ns;
}

/* The blocks of one launch are the ranks. */
static double with_ranks(struct trial *trial, double (*timer)(struct trial *))
{
    if (trial->contender->flags & NCCL)
        return with_nccl_state(trial, timer);

    const uint32_t count = trial->shape.blocks;
    gpusync_context *contexts[MOST_RANKS] = {0};
    struct rank ranks[MOST_RANKS];
    for (uint32_t i = 0; i < count; i++)
        contexts[i] = trial->device->context;
    if (!join_ranks(ranks, contexts, count))
        return CANNOT_RUN;
    for (uint32_t i = 0; i < count; i++)
        must(gpusync_lsa_get_view(ranks[i].lsa, &trial->arguments.ranks[i]));
    const double ns = timer(trial);
    leave_ranks(ranks, count);
    return ns;
}

double time_ranks(struct trial *trial)
{
    return with_ranks(trial, time_kernel);
}

double time_ranks_in_graph(struct trial *trial)
{
    return with_ranks(trial, time_two_syncs);
}

static double race_devices(const struct trial *model, struct device *devices,
                           const struct rank *ranks)
{
    const uint32_t count = model->shape.blocks;
    struct trial trials[MOST_RANKS];
    for (uint32_t i = 0; i < count; i++) {
        gpusync_kernel *kernel = NULL;
        must(gpusync_program_find_kernel(devices[i].images[OUR_IMAGE], model->contender->kernel,
                                         &kernel));
        trials[i] = (struct trial){&devices[i],      model->contender,
                                   kernel,           {1, model->shape.threads},
                                   model->arguments, false};
        trials[i].arguments.work.payload = gpusync_window_local(ranks[i].window);
        trials[i].arguments.work.failed = devices[i].arguments.work.failed;
        must(gpusync_lsa_get_view(ranks[i].lsa, &trials[i].arguments.ranks[0]));
        must(gpusync_window_get_view(ranks[i].window, &trials[i].arguments.window));
    }
    const uint64_t start = now_ns();
    double ns = 0;
    for (uint32_t i = 0; i < count; i++)
        must(launch(&trials[i], trials[i].kernel, sizeof trials[i].arguments));
    for (uint32_t i = 0; i < count; i++)
        ns = finish(&trials[i], start, model->arguments.work.rounds);
    return ns;
}

double time_ranks_on_devices(struct trial *trial)
{
    const gpusync_backend backend = gpusync_context_device(trial->device->context)->backend;
    const uint32_t count = trial->shape.blocks;
    /* CPU contexts can stand for any number of devices. */
    const bool is_cpu = backend == GPUSYNC_BACKEND_CPU;
    int32_t found = 0;
    must(gpusync_device_count(backend, &found));
    if ((uint32_t)found < count && !is_cpu)
        return CANNOT_RUN;

    struct device devices[MOST_RANKS];
    gpusync_context *contexts[MOST_RANKS];
    struct rank ranks[MOST_RANKS];
    for (uint32_t i = 0; i < count; i++) {
        const gpusync_context_options options =
            GPUSYNC_CONTEXT_OPTIONS_INIT(.backend = backend, .device = is_cpu ? 0 : (int32_t)i);
        open_device(&devices[i], options);
        contexts[i] = devices[i].context;
    }
    double ns = CANNOT_RUN;
    if (join_ranks(ranks, contexts, count)) {
        ns = race_devices(trial, devices, ranks);
        leave_ranks(ranks, count);
    }
    for (uint32_t i = 0; i < count; i++)
        close_device(&devices[i]);
    return ns;
}

double time_round_trip(struct trial *trial)
{
    const struct device *device = trial->device;
    const struct work *work = &trial->arguments.work;
    const bool bare = strcmp(trial->contender->impl, "gpusync") != 0;
    uint64_t *mailbox = memset(trial->arguments.mailbox, 0, sizeof *mailbox * MAILBOX_WORDS);
    uint32_t wrong = 0;
    must(gpusync_signal_reset(device->signals));

    const uint64_t start = now_ns();
    must(launch(trial, trial->kernel, sizeof trial->arguments));
    for (uint64_t round = 1; round <= work->rounds; round++) {
        mailbox[QUESTION] = work->salt + round;
        if (bare) {
            __atomic_store_n(&mailbox[TO_DEVICE], round, __ATOMIC_RELEASE);
            while (__atomic_load_n(&mailbox[TO_HOST], __ATOMIC_ACQUIRE) != round)
                continue;
        } else {
            must(gpusync_signal_host_set(device->signals, TO_DEVICE, round));
            must(gpusync_signal_host_wait(device->signals, TO_HOST, GPUSYNC_EQ, round,
                                          GPUSYNC_TIMEOUT_DEFAULT, NULL));
        }
        wrong |= mailbox[ANSWER] != ~(work->salt + round);
    }
    if (wrong)
        must(gpusync_memory_copy(device->context, work->failed, &wrong, sizeof wrong));
    return finish(trial, start, work->rounds);
}

/* From the abort to the end of a kernel that has waited long enough to back off fully. */
double time_abort(struct trial *trial)
{
    const struct device *device = trial->device;
    must(launch(trial, trial->kernel, sizeof trial->arguments));
    sleep_ns(30 * NS_PER_MS + trial->arguments.work.salt % NS_PER_MS);
    const uint64_t start = now_ns();
    gpusync_grid_abort(device->grid);
    must(gpusync_stream_wait(device->context, device->stream));
    const uint64_t end = now_ns();
    must(gpusync_grid_reset(device->grid));
    check_payload(trial);
    return (double)(end - start);
}
