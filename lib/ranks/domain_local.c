/* Ranks of one process, and an all-gather among their threads.
 *
 * The ranks share a hub, in which each has a seat. A rank leaves its buffers in its seat and sleeps
 * until the round has moved on. The last to arrive copies for everyone, while the others' buffers
 * are still there. After a timeout, an abort, a mismatch or a rank's leaving the hub stays broken,
 * so no later round can use the buffers of a call that has returned. */
#include "ranks/domain.h"

#include <stdlib.h>
#include <string.h>

#include "trace/record.h"

struct seat {
    struct hub *hub;
    gpusync_domain *domain;
    const void *send;
    void *receive;
    size_t size;
    uint64_t rounds; /* that it has come to */
    int32_t counted; /* how many had arrived when it last looked who was missing */
};

struct hub {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t rounds;
    int32_t ranks;
    int32_t arrived;
    int32_t users;
    gpusync_status status; /* lasts: the ranks are out of step for good */
    int32_t culprit;
    struct seat seats[];
};

static void break_hub(struct hub *hub, gpusync_status status, int32_t culprit)
{
    if (hub->status)
        return;
    hub->status = status;
    hub->culprit = culprit;
}

static void deliver(struct hub *hub, size_t size)
{
    for (int32_t rank = 0; rank < hub->ranks; rank++)
        if (hub->seats[rank].size != size)
            break_hub(hub, GPUSYNC_MISMATCH, rank);
    for (int32_t to = 0; to < hub->ranks && !hub->status; to++)
        for (int32_t from = 0; from < hub->ranks; from++)
            memcpy((char *)hub->seats[to].receive + (size_t)from * size, hub->seats[from].send,
                   size);
    hub->arrived = 0;
    hub->rounds += !hub->status;
}

static int explain(const struct hub *hub)
{
    const char *why =
        hub->status == GPUSYNC_MISMATCH ? "is making another call" : "has left the domain";
    if (hub->status == GPUSYNC_TIMEOUT)
        why = "has not made this collective call; each rank needs a thread of its own";
    if (hub->status == GPUSYNC_ABORTED)
        why = "had not made this collective call when it was aborted";
    return EXPLAINED(FAIL(hub->status, "rank %d %s", hub->culprit, why));
}

static bool has_ended(const struct seat *seat)
{
    return seat->hub->rounds >= seat->rounds || seat->hub->status;
}

static void show_missing(struct seat *seat)
{
    const struct hub *hub = seat->hub;
    struct host_record *call = &seat->domain->call;
    seat->counted = hub->arrived;
    call->record.missing = call->record.range_count = 0;
    for (uint32_t rank = 0; rank < (uint32_t)hub->ranks; rank++)
        if (hub->seats[rank].rounds < seat->rounds)
            gpusync_record_add_missing(&call->record, rank, rank);
    gpusync_priv_object_record(call, GPUSYNC_PRIV_RECORD_WAITING);
}

/* It sleeps too, since there may be many more ranks than cores. */
static bool is_over(void *argument)
{
    struct seat *seat = argument;
    struct hub *hub = seat->hub;
    const struct timespec next_look = to_timespec(now_ns() + GPUSYNC_PRIV_LONGEST_GAP_NS / 2);
    pthread_mutex_lock(&hub->lock);
    if (!has_ended(seat))
        pthread_cond_timedwait(&hub->changed, &hub->lock, &next_look);
    const bool ended = has_ended(seat);
    if (!ended && seat->counted != hub->arrived)
        show_missing(seat);
    pthread_mutex_unlock(&hub->lock);
    return ended;
}

static int hub_allgather(void *user, const void *send, void *receive, size_t size)
{
    struct seat *seat = user;
    struct hub *hub = seat->hub;
    gpusync_context *context = seat->domain->context;
    pthread_mutex_lock(&hub->lock);
    *seat = (struct seat){hub, seat->domain, send, receive, size, .rounds = hub->rounds + 1};
    if (!hub->status && ++hub->arrived == hub->ranks) {
        deliver(hub, size);
        pthread_cond_broadcast(&hub->changed);
    }
    pthread_mutex_unlock(&hub->lock);

    const gpusync_status waited = gpusync_priv_collective_await(
        context, context->rank_timeout_ns ? context->rank_timeout_ns : GPUSYNC_PRIV_RANK_TIMEOUT_NS,
        is_over, seat);
    pthread_mutex_lock(&hub->lock);
    for (int32_t rank = 0; waited && rank < hub->ranks; rank++)
        if (hub->seats[rank].rounds < seat->rounds)
            break_hub(hub, waited, rank);
    const int error = hub->rounds < seat->rounds ? explain(hub) : 0;
    pthread_mutex_unlock(&hub->lock);
    return error;
}

/* A rank that has left will never arrive, so the others need not wait for it. */
static void leave_hub(void *user)
{
    const struct seat *seat = user;
    struct hub *hub = seat->hub;
    pthread_mutex_lock(&hub->lock);
    const bool last = --hub->users == 0;
    break_hub(hub, GPUSYNC_PEER_FAILED, (int32_t)(seat - hub->seats));
    pthread_cond_broadcast(&hub->changed);
    pthread_mutex_unlock(&hub->lock);
    if (last) {
        pthread_cond_destroy(&hub->changed);
        pthread_mutex_destroy(&hub->lock);
        free(hub);
    }
}

static gpusync_status seat_ranks(struct hub *hub, gpusync_context *const *contexts,
                                 gpusync_domain **domains)
{
    const uint64_t identity = gpusync_priv_draw_identity();
    for (int32_t rank = 0; rank < hub->ranks; rank++) {
        const gpusync_domain_options options = {.rank = rank,
                                                .ranks = hub->ranks,
                                                .allgather = hub_allgather,
                                                .user = &hub->seats[rank]};
        hub->seats[rank].hub = hub;
        TRY(gpusync_domain_new(contexts[rank], &options, identity, &domains[rank]));
        hub->seats[rank].domain = domains[rank];
    }
    for (int32_t rank = 0; rank < hub->ranks; rank++)
        for (int32_t peer = 0; peer < hub->ranks; peer++)
            TRY(gpusync_domain_link(domains[rank], peer, &contexts[peer]->device.info, true));
    return GPUSYNC_OK;
}

gpusync_status gpusync_domain_create_local(gpusync_context *const *contexts, int32_t ranks,
                                           gpusync_domain **domains)
{
    REQUIRE(contexts);
    REQUIRE(domains);
    if (ranks < 1 || ranks > GPUSYNC_MAX_RANKS)
        return FAIL(GPUSYNC_MISUSE, "a domain has 1 to %d ranks, not %d", GPUSYNC_MAX_RANKS, ranks);
    struct hub *hub = calloc(1, sizeof *hub + (size_t)ranks * sizeof *hub->seats);
    if (!hub)
        return OUT_OF_MEMORY();
    hub->ranks = ranks;
    hub->users = ranks;
    gpusync_domain *created[GPUSYNC_MAX_RANKS] = {0};
    const gpusync_status status = seat_ranks(hub, contexts, created);
    if (status) {
        for (int32_t rank = 0; rank < ranks; rank++)
            gpusync_domain_destroy(created[rank]);
        free(hub);
        return status;
    }

    init_steady_condition(&hub->changed);
    pthread_mutex_init(&hub->lock, NULL);
    for (int32_t rank = 0; rank < ranks; rank++) {
        created[rank]->release_user = leave_hub;
        domains[rank] = created[rank];
    }
    return GPUSYNC_OK;
}
