/* Showing the host's own slow waits in the trace. */
#include "primitives/host_record.h"

#include "trace/record.h"

/* A place among the host's records, numbered as a kernel's are, or none. As on the device, idle
 * waits keep to half of them and are not counted without one. */
static uint32_t claim_host_record(struct trace *trace, gpusync_priv_record *record)
{
    const bool is_idle = record->state == GPUSYNC_PRIV_RECORD_IDLE;
    for (uint32_t tries = 0; tries < GPUSYNC_PRIV_HOST_RECORDS; tries++) {
        record->ticket = __atomic_add_fetch(&trace->host_tickets, 1, __ATOMIC_RELAXED);
        const uint32_t place = record->ticket % GPUSYNC_PRIV_HOST_RECORDS >> is_idle;
        if (!__atomic_exchange_n(&trace->host_busy[place], true, __ATOMIC_ACQUIRE))
            return GPUSYNC_PRIV_FIRST_NOTE + place;
    }
    return record->state == GPUSYNC_PRIV_RECORD_WAITING ? GPUSYNC_PRIV_UNLISTED
                                                        : GPUSYNC_PRIV_NOWHERE;
}

/* The longest keeps saying so, and leaves 0 for the next. */
static void count_unlisted(const struct object *object, bool was, bool is, uint64_t waited_ns)
{
    uint64_t *word = &object->control->unlisted[1];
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
    if (*place < GPUSYNC_PRIV_FIRST_NOTE)
        *place = claim_host_record(trace, record);
    if (*place >= GPUSYNC_PRIV_FIRST_NOTE) {
        const uint32_t own = *place - GPUSYNC_PRIV_FIRST_NOTE;
        gpusync_record_write(&trace->host->records[GPUSYNC_PRIV_DEVICE_RECORDS + own], record);
        if (record->state >= GPUSYNC_PRIV_RECORD_DONE) {
            __atomic_store_n(&trace->host_busy[own], false, __ATOMIC_RELEASE);
            *place = GPUSYNC_PRIV_NOWHERE;
        }
    }
    if (was_unlisted || *place == GPUSYNC_PRIV_UNLISTED)
        count_unlisted(object, was_unlisted, *place == GPUSYNC_PRIV_UNLISTED, record->waited_ns);
    if (record->state != GPUSYNC_PRIV_RECORD_FAILED)
        return;
    pthread_mutex_lock(&object->context->lock);
    if (!load_word(&object->control->status)) {
        gpusync_record_write(&object->control->fault, record);
        store_word(&object->control->status, record->status);
        store_word(&trace->host->failed, 1);
    }
    pthread_mutex_unlock(&object->context->lock);
}
