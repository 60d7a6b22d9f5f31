#include "mpi/relay.h"

#include <string.h>

#include "base/thread.h"

static void publish(struct relay *relay, uint64_t state)
{
    relay->record.state = state;
    gpusync_priv_object_record(relay->object, &relay->place, &relay->record);
}

/* Waiting for the GPU is idle, since no kernel need be running. */
static void enter(struct relay *relay, uint64_t stage)
{
    relay->stage = stopwatch_start();
    relay->record.detail = stage;
    relay->record.waited_ns = 0;
    publish(relay, stage == GPUSYNC_PRIV_STAGE_GPU ? GPUSYNC_PRIV_RECORD_IDLE
                                                   : GPUSYNC_PRIV_RECORD_WAITING);
}

/* Between two polls. Returns whether to go on. */
static bool linger(struct relay *relay)
{
    const uint64_t waited_ns = stopwatch_read(&relay->stage);
    if (waited_ns - relay->record.waited_ns >= GPUSYNC_PRIV_NOTE_PERIOD_NS) {
        relay->record.waited_ns = waited_ns;
        publish(relay, relay->record.state);
    }
    back_off(waited_ns);
    return !atomic_load(&relay->stopping);
}

/* Returns whether the kernel has asked for the round, or has failed with @p status. */
static bool await_request(struct relay *relay, uint64_t round, gpusync_status *status)
{
    uint64_t request = 0;
    enter(relay, GPUSYNC_PRIV_STAGE_GPU);
    for (bool last_look = false;; last_look = !linger(relay)) {
        /* It holds at once, and pairs with the release in gpusync_priv_world_cross(). */
        gpusync_signal_host_wait(relay->signals, GPUSYNC_PRIV_WORLD_REQUEST, GPUSYNC_GE, 0,
                                 GPUSYNC_TIMEOUT_IDLE, &request);
        *status = (gpusync_status)(request & GPUSYNC_PRIV_FAILED);
        if (*status || gpusync_priv_holds(request, GPUSYNC_REACHED, round))
            return true;
        if (last_look)
            return false;
    }
}

/* Returns whether every node has come. @p status becomes the worst of theirs. An error of MPI's is
 * an abort to the kernels. */
static bool cross(struct relay *relay, gpusync_status *status)
{
    struct channel *leaders = &relay->leaders;
    enter(relay, GPUSYNC_PRIV_STAGE_NETWORK);
    gpusync_status broken = gpusync_channel_start_vote(leaders, (int)*status, 0);
    while (!broken && !(broken = gpusync_channel_test(leaders)) && leaders->in_flight)
        if (!linger(relay))
            return false;
    *status = broken ? GPUSYNC_ABORTED : (gpusync_status)vote_of(leaders).value;
    return true;
}

static void *run(void *argument)
{
    struct relay *relay = argument;
    gpusync_status status = GPUSYNC_OK;
    for (relay->record.index = 1; !status; relay->record.index++) {
        const uint64_t round = relay->record.index * GPUSYNC_PRIV_LSA_EPOCH;
        if (!await_request(relay, round, &status) || !cross(relay, &status))
            break;
        const uint64_t network_ns = relay->record.waited_ns;
        enter(relay, GPUSYNC_PRIV_STAGE_RELEASING);
        gpusync_signal_host_set(relay->signals, GPUSYNC_PRIV_WORLD_RELEASE, round | status);
        /* Only slow rounds become history, which fast ones would flood. */
        relay->record.detail = GPUSYNC_PRIV_STAGE_DONE;
        relay->record.waited_ns = network_ns;
        if (network_ns || status)
            publish(relay, GPUSYNC_PRIV_RECORD_DONE);
    }
    /* The trace file of a failed barrier keeps the stage at which its proxy stood. */
    relay->record.status = load_word(&relay->object->control->status);
    if (relay->place)
        publish(relay,
                relay->record.status ? GPUSYNC_PRIV_RECORD_FAILED : GPUSYNC_PRIV_RECORD_DONE);
    return NULL;
}

gpusync_status gpusync_relay_start(struct relay *relay)
{
    relay->record = (gpusync_priv_record){.kind = GPUSYNC_PRIV_WAIT_PROXY};
    atomic_store(&relay->stopping, false);
    const int error = start_quiet_thread(&relay->thread, run, relay);
    relay->running = !error;
    return error ? FAIL(GPUSYNC_NO_MEMORY, "cannot start the proxy: %s", strerror(error))
                 : GPUSYNC_OK;
}

void gpusync_relay_stop(struct relay *relay)
{
    atomic_store(&relay->stopping, true);
    if (relay->running)
        pthread_join(relay->thread, NULL);
    relay->running = false;
    gpusync_channel_close(&relay->leaders, false);
}
