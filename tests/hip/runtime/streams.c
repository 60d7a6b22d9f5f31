/* Streams and graphs. Streams of one priority share a few hardware queues: a new stream gets the
 * one with the fewest users, and the null stream is the first. */
#include <stdlib.h>
#include <string.h>

#include "call.h"

#define MOST_QUEUES 64
#define HIGHEST_PRIORITY (-1)
#define LOWEST_PRIORITY 1

struct shared_queue {
    struct queue queue;
    bool is_added;
    int users;
};

struct graph {
    size_t count;
    struct launch launches[16];
};

struct ihipStream_t {
    struct shared_queue *shared;
    size_t pending;
    struct graph *captured;
};

static struct shared_queue pools[MOST_DEVICES][LOWEST_PRIORITY - HIGHEST_PRIORITY + 1][MOST_QUEUES];
static struct ihipStream_t null_streams[MOST_DEVICES];

static struct shared_queue *take_queue(int priority)
{
    const int count = setting("GPU_MAX_HW_QUEUES", 4);
    DEMAND(count <= MOST_QUEUES && priority >= HIGHEST_PRIORITY && priority <= LOWEST_PRIORITY);
    struct shared_queue *pool = pools[current_device][priority - HIGHEST_PRIORITY];
    struct shared_queue *least = pool;
    for (int i = 0; i < count; i++)
        least = pool[i].users < least->users ? &pool[i] : least;
    least->queue.device = current_device;
    if (!least->is_added)
        scheduler_add_queue(&least->queue);
    least->is_added = true;
    least->users++;
    return least;
}

static hipStream_t or_null_stream(hipStream_t stream)
{
    hipStream_t null_stream = &null_streams[current_device];
    if (!null_stream->shared)
        null_stream->shared = take_queue(0);
    return (uintptr_t)stream > 1 ? stream : null_stream; /* 1 is hipStreamLegacy */
}

void stream_submit(hipStream_t stream, const struct launch *launch)
{
    stream = or_null_stream(stream);
    demand_entered(stream->shared->queue.device);
    struct graph *graph = stream->captured;
    DEMAND(!graph || graph->count < COUNT_OF(graph->launches));
    if (graph)
        graph->launches[graph->count++] = *launch;
    else
        scheduler_submit(&stream->shared->queue, launch, &stream->pending);
}

void stream_await(hipStream_t stream)
{
    stream = or_null_stream(stream);
    demand_entered(stream->shared->queue.device);
    scheduler_await(&stream->pending);
}

static hipError_t create(hipStream_t *stream, unsigned flags, int priority)
{
    demand_entered(current_device);
    DEMAND(!standin.is_strict || flags == hipStreamNonBlocking);
    or_null_stream(NULL);
    *stream = allocate_filled(sizeof **stream, 0);
    (*stream)->shared = take_queue(priority);
    standin.live++;
    return hipSuccess;
}

hipError_t hipStreamCreateWithPriority(hipStream_t *stream, unsigned flags, int priority)
{
    FALLIBLE_CALL();
    return create(stream, flags, priority);
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags)
{
    FALLIBLE_CALL();
    return create(stream, flags, 0);
}

hipError_t hipStreamCreate(hipStream_t *stream)
{
    return hipStreamCreateWithFlags(stream, hipStreamDefault);
}

/* Such a stream has a queue of its own. */
hipError_t hipExtStreamCreateWithCUMask(hipStream_t *stream, uint32_t words, const uint32_t *mask)
{
    CALL();
    DEMAND(words == 1);
    *stream = allocate_filled(sizeof **stream, 0);
    (*stream)->shared = allocate_filled(sizeof *(*stream)->shared, 0);
    (*stream)->shared->queue =
        (struct queue){.device = current_device, .units = (uint32_t)__builtin_popcount(*mask)};
    scheduler_add_queue(&(*stream)->shared->queue);
    standin.live++;
    return hipSuccess;
}

hipError_t hipExtStreamGetCUMask(hipStream_t stream, uint32_t words, uint32_t *mask)
{
    FALLIBLE_CALL();
    const uint32_t masked = stream ? stream->shared->queue.units : 0;
    const uint32_t units = masked ? masked : (uint32_t)standin.units;
    DEMAND(32 * words >= (uint32_t)standin.units);
    memset(mask, 0, (units + 31) / 32 * sizeof *mask);
    for (uint32_t unit = 0; unit < units; unit++)
        mask[unit / 32] |= 1U << unit % 32;
    return hipSuccess;
}

hipError_t hipDeviceSynchronize(void)
{
    CALL();
    scheduler_await_device(current_device);
    return hipSuccess;
}

hipError_t hipStreamSynchronize(hipStream_t stream)
{
    FALLIBLE_CALL();
    stream_await(stream);
    return hipSuccess;
}

hipError_t hipStreamDestroy(hipStream_t stream)
{
    CALL();
    DEMAND((uintptr_t)stream > 1);
    stream_await(stream);
    stream->shared->users--;
    free(stream);
    standin.live--;
    return hipSuccess;
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode)
{
    CALL();
    DEMAND(stream && !stream->captured && mode <= hipStreamCaptureModeRelaxed);
    stream->captured = allocate_filled(sizeof *stream->captured, 0);
    return hipSuccess;
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus *status)
{
    CALL();
    DEMAND(stream);
    *status = stream->captured ? hipStreamCaptureStatusActive : hipStreamCaptureStatusNone;
    return hipSuccess;
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t *graph)
{
    CALL();
    DEMAND(stream->captured);
    *graph = (hipGraph_t)stream->captured;
    stream->captured = NULL;
    return hipSuccess;
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t *executable, hipGraph_t graph,
                                        unsigned long long flags)
{
    DEMAND(flags == 0);
    *executable = memcpy(allocate_filled(sizeof(struct graph), 0), graph, sizeof(struct graph));
    return hipSuccess;
}

hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream)
{
    CALL();
    const struct graph *graph = (struct graph *)executable;
    for (size_t i = 0; i < graph->count; i++)
        stream_submit(stream, &graph->launches[i]);
    return hipSuccess;
}

hipError_t hipGraphDestroy(hipGraph_t graph)
{
    free(graph);
    return hipSuccess;
}

hipError_t hipGraphExecDestroy(hipGraphExec_t executable)
{
    free(executable);
    return hipSuccess;
}
