/* CPU streams: a queue of launches and copies, and a thread, started by the first, that runs them
 * in order. */
#include "backend/cpu_stream.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cpu_executor.h"

struct stream {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t runner;
    bool started;
    bool closing;
    struct cpu_launch *head; /* stays queued while it runs */
    struct cpu_launch *tail;
    gpusync_status status; /* the first failure that no wait has reported */
    char message[MESSAGE_SIZE];

    /* In a device's default stream: the launches of all its streams, the oldest first. This lock is
     * taken last. */
    pthread_mutex_t all_lock;
    pthread_cond_t one_finished;
    TAILQ_HEAD(launches, cpu_launch) all;
};

static void add_unfinished(struct cpu_launch *launch)
{
    /* For the process, since kernels of two contexts can meet at one barrier. */
    static uint64_t launches;
    struct stream *device = launch->device->handle;
    pthread_mutex_lock(&device->all_lock);
    launch->number = __atomic_add_fetch(&launches, 1, __ATOMIC_RELAXED);
    TAILQ_INSERT_TAIL(&device->all, launch, unfinished);
    pthread_mutex_unlock(&device->all_lock);
}

static void remove_unfinished(struct cpu_launch *launch)
{
    struct stream *device = launch->device->handle;
    pthread_mutex_lock(&device->all_lock);
    TAILQ_REMOVE(&device->all, launch, unfinished);
    pthread_cond_broadcast(&device->one_finished);
    pthread_mutex_unlock(&device->all_lock);
}

/* Not for later launches, which another thread could keep coming. */
void gpusync_cpu_drain(const struct device *device)
{
    struct stream *stream = device->handle;
    pthread_mutex_lock(&stream->all_lock);
    const uint64_t last =
        TAILQ_EMPTY(&stream->all) ? 0 : TAILQ_LAST(&stream->all, launches)->number;
    while (!TAILQ_EMPTY(&stream->all) && TAILQ_FIRST(&stream->all)->number <= last)
        pthread_cond_wait(&stream->one_finished, &stream->all_lock);
    pthread_mutex_unlock(&stream->all_lock);
}

struct copy {
    void *to;
    const void *from; /* NULL for zeros */
    size_t size;
};

static gpusync_status run_copy(const struct cpu_launch *launch)
{
    const struct copy *copy = (const void *)launch->argument;
    if (copy->from)
        memmove(copy->to, copy->from, copy->size);
    else
        memset(copy->to, 0, copy->size);
    return GPUSYNC_OK;
}

static void *run_stream(void *argument)
{
    struct stream *stream = argument;
    pthread_mutex_lock(&stream->lock);
    while (stream->head || !stream->closing) {
        struct cpu_launch *launch = stream->head;
        if (!launch) {
            pthread_cond_wait(&stream->changed, &stream->lock);
            continue;
        }
        pthread_mutex_unlock(&stream->lock);
        const gpusync_status status =
            launch->kernel ? gpusync_cpu_execute(launch) : run_copy(launch);
        pthread_mutex_lock(&stream->lock);
        if (status && !stream->status) {
            stream->status = status;
            snprintf(stream->message, sizeof stream->message, "%s", gpusync_error_message());
        }
        stream->head = launch->next;
        remove_unfinished(launch);
        free(launch);
        pthread_cond_broadcast(&stream->changed);
    }
    pthread_mutex_unlock(&stream->lock);
    return NULL;
}

gpusync_status gpusync_cpu_stream_create(void **handle)
{
    struct stream *stream = malloc(sizeof *stream);
    if (!stream)
        return OUT_OF_MEMORY();
    *stream = (struct stream){.lock = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER,
                              .all_lock = PTHREAD_MUTEX_INITIALIZER,
                              .one_finished = PTHREAD_COND_INITIALIZER};
    TAILQ_INIT(&stream->all);
    *handle = stream;
    return GPUSYNC_OK;
}

gpusync_status gpusync_cpu_stream_wait(const struct device *device, void *handle)
{
    struct stream *stream = handle ? handle : device->handle;
    pthread_mutex_lock(&stream->lock);
    while (stream->head)
        pthread_cond_wait(&stream->changed, &stream->lock);
    const gpusync_status status =
        stream->status ? FAIL(stream->status, "%s", stream->message) : GPUSYNC_OK;
    stream->status = GPUSYNC_OK;
    pthread_mutex_unlock(&stream->lock);
    return status;
}

gpusync_status gpusync_cpu_wait(const struct device *device)
{
    gpusync_cpu_drain(device);
    return gpusync_cpu_stream_wait(device, NULL);
}

void gpusync_cpu_stream_destroy(void *handle)
{
    struct stream *stream = handle;
    pthread_mutex_lock(&stream->lock);
    stream->closing = true;
    pthread_cond_broadcast(&stream->changed);
    pthread_mutex_unlock(&stream->lock);
    if (stream->started)
        pthread_join(stream->runner, NULL);
    pthread_cond_destroy(&stream->one_finished);
    pthread_mutex_destroy(&stream->all_lock);
    pthread_cond_destroy(&stream->changed);
    pthread_mutex_destroy(&stream->lock);
    free(stream);
}

static gpusync_status enqueue(const struct device *device, const gpusync_priv_cpu_kernel *kernel,
                              const gpusync_launch_options *launch, const void *argument,
                              size_t size)
{
    struct stream *stream = launch->stream ? launch->stream : device->handle;
    struct cpu_launch *queued = NULL;
    if (posix_memalign((void **)&queued, _Alignof(struct cpu_launch), sizeof *queued + size) != 0)
        return OUT_OF_MEMORY();
    *queued = (struct cpu_launch){.device = device, .kernel = kernel, .shape = *launch};
    memcpy(queued->argument, argument, size);

    pthread_mutex_lock(&stream->lock);
    const int error =
        stream->started ? 0 : pthread_create(&stream->runner, NULL, run_stream, stream);
    if (error) {
        free(queued);
    } else {
        stream->started = true;
        add_unfinished(queued);
        *(stream->head ? &stream->tail->next : &stream->head) = queued;
        stream->tail = queued;
        pthread_cond_broadcast(&stream->changed);
    }
    pthread_mutex_unlock(&stream->lock);
    return error ? FAIL(GPUSYNC_NO_MEMORY, "cannot start a thread: %s", strerror(error))
                 : GPUSYNC_OK;
}

gpusync_status gpusync_cpu_queue_copy(const struct device *device, void *to, const void *from,
                                      size_t size, void *stream)
{
    const struct copy copy = {to, from, size};
    return enqueue(device, NULL, &(gpusync_launch_options){.stream = stream}, &copy, sizeof copy);
}

gpusync_status gpusync_cpu_launch(const struct device *device, void *function,
                                  const gpusync_launch_options *launch, const void *argument,
                                  size_t size)
{
    const gpusync_priv_cpu_kernel *kernel = function;
    if (size != kernel->argument_size)
        return FAIL(GPUSYNC_MISUSE, "the kernel takes %zu bytes, but was given %zu",
                    kernel->argument_size, size);
    if (launch->shared_bytes > CPU_SHARED_BYTES)
        return FAIL(GPUSYNC_NOT_RESIDENT, "%zu bytes of dynamic shared memory do not fit a block",
                    launch->shared_bytes);
    return enqueue(device, kernel, launch, argument, size);
}
