/* Showing the host's own slow waits in the trace. */
#include "primitives/host_record.h"

#include "trace/record.h"

/* The host numbers its places as kernels do, with records where they have notes. */
#define FIRST_RECORD GPUSYNC_PRIV_FIRST_NOTE

/* As on the device, idle waits keep to half of the records, so that they cannot crowd out a hang,
 * and are not counted if they find none. */
static uint32_t claim_host_record(struct trace *trace, gpusync_priv_record *record)
{
    const bool is_idle = record->state == GPUSYNC_PRIV_RECORD_IDLE;
    for (uint32_t tries = 0; tries < GPUSYNC_PRIV_HOST_RECORDS; tries++) {
        record->ticket = __atomic_add_fetch(&trace->host_tickets, 1, __ATOMIC_RELAXED);
        const uint32_t drawn = record->ticket % GPUSYNC_PRIV_HOST_RECORDS;
        const uint32_t own = is_idle ? drawn / 2 : drawn;
        /* Pairs with the release below. Otherwise the last holder's words could land over ours. */
        if (!__atomic_exchange_n(&trace->host_busy[own], true, __ATOMIC_ACQUIRE))
            return FIRST_RECORD + own;
    }
    return record->state == GPUSYNC_PRIV_RECORD_WAITING ? GPUSYNC_PRIV_UNLISTED
                                                        : GPUSYNC_PRIV_NOWHERE;
}

/* Updates the count for a wait that @p was unlisted, @p is, or both. When the longest leaves,
 * nobody knows the next, so the age is 0 until another wait reports its own. */
static void count_unlisted(const struct object *object, bool was, bool is, uint64_t waited_ns)
{
    uint64_t *word = &object->control->unlisted[UNLISTED_BY_HOST];
    const uint32_t own = (uint32_t)(waited_ns / GPUSYNC_PRIV_NOTE_PERIOD_NS);
    pthread_mutex_lock(&object->context->lock);
    const uint64_t count = (load_word(word) >> 32) + is - was;
    uint32_t longest = (uint32_t)load_word(word);
    if (own >= longest || count == 0)
        longest = is ? own : 0;
    store_word(word, count << 32 | longest);
    pthread_mutex_unlock(&object->context->lock);
}

void gpusync_priv_object_record(const struct object *object, uint32_t *place,
                                gpusync_priv_record *record)
{
    struct trace *trace = &object->context->trace;
    const bool was_unlisted = *place == GPUSYNC_PRIV_UNLISTED;
    record->object = load_word(&object->control->id);
    if (*place < FIRST_RECORD)
        *place = claim_host_record(trace, record);
    if (*place >= FIRST_RECORD) {
        const uint32_t own = *place - FIRST_RECORD;
        gpusync_record_write(&trace->host->records[GPUSYNC_PRIV_DEVICE_RECORDS + own], record);
        if (record->state == GPUSYNC_PRIV_RECORD_DONE ||
            record->state == GPUSYNC_PRIV_RECORD_FAILED) {
            __atomic_store_n(&trace->host_busy[own], false, __ATOMIC_RELEASE);
            *place = GPUSYNC_PRIV_NOWHERE;
        }
    }
    if (was_unlisted || *place == GPUSYNC_PRIV_UNLISTED)
        count_unlisted(object, was_unlisted, *place == GPUSYNC_PRIV_UNLISTED, record->waited_ns);
    if (record->state == GPUSYNC_PRIV_RECORD_FAILED)
        gpusync_object_fail(object, record);
}
