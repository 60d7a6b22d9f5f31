/* Showing the host's own slow waits in the trace. */
#include "context/host_record.h"

#include "base/clock.h"
#include "trace/read.h"

/* The host numbers its places as kernels do, with records where they have notes. */
#define FIRST_RECORD GPUSYNC_PRIV_FIRST_NOTE

/* Pairs with give_back(). Otherwise the last holder's words could land over ours. */
static bool try_to_take(struct trace *trace, uint32_t own)
{
    return !__atomic_exchange_n(&trace->host_busy[own], true, __ATOMIC_ACQUIRE);
}

static void give_back(struct trace *trace, uint32_t own)
{
    __atomic_store_n(&trace->host_busy[own], false, __ATOMIC_RELEASE);
}

static gpusync_priv_record *host_place(const struct trace *trace, uint32_t own)
{
    return &trace->host->records[GPUSYNC_PRIV_DEVICE_RECORDS + own];
}

/* As on the device, idle waits keep to half of the records, so that they cannot crowd out a hang,
 * and are not counted if they find none. Collective calls do too: they wait in crowds. */
static uint32_t claim_host_record(struct trace *trace, gpusync_priv_record *record)
{
    const bool gives_way = record->state == GPUSYNC_PRIV_RECORD_IDLE || is_collective(record);
    for (uint32_t tries = 0; tries < GPUSYNC_PRIV_HOST_RECORDS; tries++) {
        record->ticket = __atomic_add_fetch(&trace->host_tickets, 1, __ATOMIC_RELAXED);
        const uint32_t drawn = record->ticket % GPUSYNC_PRIV_HOST_RECORDS;
        const uint32_t own = gives_way ? drawn / 2 : drawn;
        if (try_to_take(trace, own))
            return FIRST_RECORD + own;
    }
    return record->state == GPUSYNC_PRIV_RECORD_WAITING && !gives_way ? GPUSYNC_PRIV_UNLISTED
                                                                      : GPUSYNC_PRIV_NOWHERE;
}

/* Updates the count for a wait that @p was unlisted, @p is, or both. When the longest leaves,
 * nobody knows the next, so the age is 0 until another wait reports its own. */
static void count_unlisted(const struct host_record *wait, bool was, bool is)
{
    uint64_t *word = &wait->control->unlisted[UNLISTED_BY_HOST];
    const uint32_t own = (uint32_t)(wait->record.waited_ns / GPUSYNC_PRIV_NOTE_PERIOD_NS);
    pthread_mutex_lock(&wait->context->lock);
    const uint64_t count = (load_word(word) >> 32) + is - was;
    uint32_t longest = (uint32_t)load_word(word);
    if (own >= longest || count == 0)
        longest = is ? own : 0;
    store_word(word, count << 32 | longest);
    pthread_mutex_unlock(&wait->context->lock);
}

void gpusync_control_fail(gpusync_context *context, gpusync_control *control,
                          const gpusync_priv_record *record)
{
    pthread_mutex_lock(&context->lock);
    if (!load_word(&control->status)) {
        gpusync_record_write_fault(&control->host_fault, record);
        store_word(&control->status, record->status);
        store_word(&context->trace.host->failed, 1);
    }
    pthread_mutex_unlock(&context->lock);
}

void gpusync_priv_object_record(struct host_record *wait, uint64_t state)
{
    struct trace *trace = &wait->context->trace;
    gpusync_priv_record *record = &wait->record;
    const bool was_unlisted = wait->place == GPUSYNC_PRIV_UNLISTED;
    record->state = state;
    record->object = wait->control ? load_word(&wait->control->id) : NO_CONTROL;
    if (wait->place < FIRST_RECORD)
        wait->place = claim_host_record(trace, record);
    if (wait->place >= FIRST_RECORD) {
        const uint32_t own = wait->place - FIRST_RECORD;
        gpusync_record_write(host_place(trace, own), record);
        if (state != GPUSYNC_PRIV_RECORD_WAITING && state != GPUSYNC_PRIV_RECORD_IDLE) {
            give_back(trace, own);
            wait->place = GPUSYNC_PRIV_NOWHERE;
        }
    }
    if (!wait->control)
        return;
    if (was_unlisted || wait->place == GPUSYNC_PRIV_UNLISTED)
        count_unlisted(wait, was_unlisted, wait->place == GPUSYNC_PRIV_UNLISTED);
    if (state == GPUSYNC_PRIV_RECORD_FAILED)
        gpusync_control_fail(wait->context, wait->control, record);
}

void gpusync_priv_retire_collectives(gpusync_context *context, uint64_t identity)
{
    struct trace *trace = &context->trace;
    /* So that two ranks which part at once do not each skip a record that the other holds. */
    pthread_mutex_lock(&context->lock);
    for (uint32_t own = 0; own < GPUSYNC_PRIV_HOST_RECORDS; own++) {
        if (!try_to_take(trace, own))
            continue;
        gpusync_priv_record record = *host_place(trace, own);
        if (is_collective(&record) && record.address == identity) {
            record.seen = date_ns();
            record.object = trace->path && record.status ? NO_CONTROL : 0;
            gpusync_record_write(host_place(trace, own), &record);
        }
        give_back(trace, own);
    }
    pthread_mutex_unlock(&context->lock);
}
