/* The relay's thread. Each round has three stages:
 *
 *   GPU        it waits until the node's leading kernel sets the request signal to the round
 *   network    it votes with the other nodes' relays: a barrier that gives their worst status
 *   releasing  it sets the release signal to the round and that status
 *
 * A kernel that has failed leaves its status in the request. The relay still votes, so that the
 * other nodes fail promptly too, and then it ends. */
#include "mpi/relay.h"

#include <string.h>

#include "base/thread.h"

/* No stage has a deadline, since the kernels keep that. Each shows at once, so that a report can
 * tell which node is behind. */
static void enter(struct relay *relay, uint64_t stage)
{
    static const uint64_t idle = GPUSYNC_TIMEOUT_IDLE;
    static const uint64_t never = TIMEOUT_NEVER;
    struct host_wait *wait = &relay->wait;
    /* Waiting for the GPU is idle, since no kernel need be running. */
    wait->timeout_ns = stage == GPUSYNC_PRIV_STAGE_GPU ? &idle : &never;
    wait->shown.record.detail = stage;
    wait->shown.record.waited_ns = 0;
    gpusync_priv_object_record(&wait->shown, state_of_wait(*wait->timeout_ns));
}

/* Whether the kernel has asked for the round, or has failed. */
static bool has_request(void *argument)
{
    struct relay *relay = argument;
    uint64_t request = 0;
    /* Only a load, since it holds at once. Pairs with the release in gpusync_priv_world_cross(). */
    gpusync_signal_host_wait(relay->signals, GPUSYNC_PRIV_WORLD_REQUEST, GPUSYNC_GE, 0,
                             GPUSYNC_TIMEOUT_IDLE, &request);
    relay->status = (gpusync_status)(request & GPUSYNC_PRIV_FAILED);
    return relay->status || gpusync_priv_holds(request, GPUSYNC_REACHED, relay->round);
}

/* Returns false if it was stopped. */
static bool await_request(struct relay *relay)
{
    enter(relay, GPUSYNC_PRIV_STAGE_GPU);
    return gpusync_priv_host_wait(&relay->wait, has_request, relay) == GPUSYNC_OK;
}

/* Likewise. The round's status becomes the worst of the nodes'. To the kernels, an error of MPI's
 * is an abort. */
static bool cross_network(struct relay *relay)
{
    struct channel *leaders = &relay->line->channel;
    enter(relay, GPUSYNC_PRIV_STAGE_NETWORK);
    gpusync_status voted = gpusync_channel_start_vote(leaders, (int)relay->status, 0);
    if (!voted)
        voted = gpusync_channel_await(leaders, &relay->wait);
    if (voted == GPUSYNC_ABORTED)
        return false;
    relay->status = voted ? GPUSYNC_ABORTED : (gpusync_status)vote_of(leaders).value;
    return true;
}

static void release_kernel(struct relay *relay)
{
    gpusync_priv_record *record = &relay->wait.shown.record;
    const uint64_t network_ns = record->waited_ns;
    enter(relay, GPUSYNC_PRIV_STAGE_RELEASING);
    gpusync_signal_host_set(relay->signals, GPUSYNC_PRIV_WORLD_RELEASE,
                            relay->round | relay->status);
    record->detail = GPUSYNC_PRIV_STAGE_DONE;
    record->waited_ns = network_ns;
    /* Only slow rounds become history, which fast ones would flood. */
    if (network_ns >= GPUSYNC_PRIV_NOTE_PERIOD_NS || relay->status)
        gpusync_priv_object_record(&relay->wait.shown, GPUSYNC_PRIV_RECORD_DONE);
}

static void *run(void *argument)
{
    struct relay *relay = argument;
    gpusync_priv_record *record = &relay->wait.shown.record;
    for (record->index = 1; !relay->status; record->index++) {
        relay->round = record->index * GPUSYNC_PRIV_LSA_EPOCH;
        if (!await_request(relay) || !cross_network(relay))
            break;
        release_kernel(relay);
    }
    /* The trace file of a failed barrier keeps the stage at which its relay stood. */
    record->status = load_word(&relay->object->control->status);
    if (relay->wait.shown.place != GPUSYNC_PRIV_NOWHERE)
        gpusync_priv_object_record(&relay->wait.shown, record->status ? GPUSYNC_PRIV_RECORD_FAILED
                                                                      : GPUSYNC_PRIV_RECORD_DONE);
    return NULL;
}

gpusync_status gpusync_relay_start(struct relay *relay)
{
    relay->stopping = false;
    relay->status = GPUSYNC_OK;
    relay->wait = (struct host_wait){.abort = &relay->stopping,
                                     .shown = {relay->object->context, relay->object->control,
                                               .record = {.kind = GPUSYNC_PRIV_WAIT_PROXY}}};
    const int error = start_quiet_thread(&relay->thread, run, relay);
    relay->running = !error;
    return error ? FAIL(GPUSYNC_NO_MEMORY, "cannot start the proxy: %s", strerror(error))
                 : GPUSYNC_OK;
}

void gpusync_relay_stop(struct relay *relay)
{
    store_word(&relay->stopping, true);
    if (relay->running)
        pthread_join(relay->thread, NULL);
    relay->running = false;
    if (relay->line)
        relay->line->is_retired = true;
    relay->line = NULL;
}
