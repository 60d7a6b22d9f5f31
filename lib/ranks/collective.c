/* Waiting for the other ranks on the host. */
#include "ranks/collective.h"

#include "context/host_wait.h"

void gpusync_priv_collective_begin(struct host_record *call, gpusync_context *context,
                                   struct party *party, enum step step)
{
    *call = (struct host_record){.context = party->size > 1 ? context : NULL,
                                 .record = {.kind = GPUSYNC_PRIV_WAIT_COLLECTIVE,
                                            .address = party->identity,
                                            .detail = step,
                                            .index = ++party->meetings,
                                            .expected = date_ns(),
                                            .block = (uint64_t)party->rank,
                                            .peer = (uint64_t)party->first,
                                            .participants = (uint64_t)party->size}};
    /* Of two ranks, it can only be the other. */
    if (party->size == 2) {
        call->record.missing = call->record.range_count = 1;
        call->record.ranges[0] = party->rank == party->first ? 1 | (uint64_t)1 << 32 : 0;
    }
    if (call->context)
        gpusync_priv_object_record(call, GPUSYNC_PRIV_RECORD_WAITING);
}

gpusync_status gpusync_priv_collective_end(struct host_record *call, gpusync_status status)
{
    gpusync_priv_record *record = &call->record;
    const uint64_t date = date_ns();
    record->waited_ns = date > record->expected ? date - record->expected : 0;
    const bool was_slow = record->waited_ns >= GPUSYNC_PRIV_NOTE_PERIOD_NS;
    const bool gave_up = status == GPUSYNC_TIMEOUT || status == GPUSYNC_ABORTED;
    uint64_t state = GPUSYNC_PRIV_RECORD_EMPTY;
    /* A rank that finds that the others have given up was not waiting for anyone. */
    if (was_slow && (!status || gave_up)) {
        state = status ? GPUSYNC_PRIV_RECORD_FAILED : GPUSYNC_PRIV_RECORD_DONE;
        record->status = status;
    }
    if (call->context && (call->place || was_slow))
        gpusync_priv_object_record(call, state);
    return status;
}

struct patience {
    bool (*is_over)(void *argument);
    void *argument;
    const gpusync_context *context;
    uint64_t aborts;       /* of the context, when the wait began */
    uint64_t unaborted_ns; /* how long it had waited when it last saw no more */
    struct host_wait wait;
    uint64_t is_aborted;
};

static bool look(void *argument)
{
    struct patience *patience = argument;
    const uint64_t waited_ns = patience->wait.shown.record.waited_ns;
    if (!patience->context || load_word(&patience->context->aborts) == patience->aborts)
        patience->unaborted_ns = waited_ns;
    patience->is_aborted = waited_ns - patience->unaborted_ns >= ABORT_GRACE_NS;
    return patience->is_over(patience->argument);
}

gpusync_status gpusync_priv_collective_await(gpusync_context *context, uint64_t timeout_ns,
                                             bool (*is_over)(void *argument), void *argument)
{
    struct patience patience = {is_over, argument, context,
                                .aborts = context ? load_word(&context->aborts) : 0,
                                .wait = {.timeout_ns = &timeout_ns, .abort = &patience.is_aborted}};
    if (context)
        context->abortable_calls++;
    const gpusync_status status = gpusync_priv_host_wait(&patience.wait, look, &patience);
    if (context)
        context->abortable_calls--;
    return status;
}
