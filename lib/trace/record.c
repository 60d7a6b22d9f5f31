/* Reading and writing records, the form of release 1.0. */
#include "trace/record.h"

#include <string.h>

void gpusync_record_read(const uint64_t words[PLACE_WORDS], gpusync_priv_record *record)
{
    memcpy(record, words, sizeof *record);
}

uint64_t gpusync_record_count_dropped(const gpusync_priv_trace *trace)
{
    return load_word(&trace->overflow) + load_word(&trace->host_overflow);
}

/* The releases pair with the acquires in gpusync_trace_read(). Without them a new word could show
 * under the old sequence, and a torn record pass for whole. */
void gpusync_record_write(gpusync_priv_record *place, const gpusync_priv_record *record)
{
    uint64_t words[PLACE_WORDS];
    memcpy(words, record, sizeof words);
    /* It keeps to 32 bits, since a high half that is not 0 marks a note. */
    const uint32_t odd_sequence = (uint32_t)load_word(&place->sequence) | 1;
    store_word(&place->sequence, odd_sequence);
    for (size_t i = 1; i < PLACE_WORDS; i++)
        store_word((uint64_t *)place + i, words[i]);
    store_word(&place->sequence, odd_sequence + 1);
}

void gpusync_record_add_missing(gpusync_priv_record *record, uint32_t first, uint32_t last)
{
    const uint64_t count = record->range_count;
    record->missing += last - first + 1;
    if (count > 0 && count <= GPUSYNC_PRIV_RANGES && (record->ranges[count - 1] >> 32) + 1 == first)
        record->ranges[count - 1] = (uint32_t)record->ranges[count - 1] | (uint64_t)last << 32;
    else if (record->range_count++ < GPUSYNC_PRIV_RANGES)
        record->ranges[count] = first | (uint64_t)last << 32;
}

void gpusync_record_write_fault(gpusync_priv_host_fault *place, const gpusync_priv_record *record)
{
    store_word(&place->waited_ns, record->waited_ns);
    store_word(&place->expected, record->expected);
    store_word(&place->seen, record->seen);
    store_word(&place->kind_and_detail, record->kind | record->detail << 32);
    store_word(&place->index_and_peer, (uint32_t)record->index | record->peer << 32);
    store_word(&place->status, record->status);
}

void gpusync_record_read_fault(const gpusync_control *control, gpusync_priv_record *record)
{
    const gpusync_priv_host_fault *place = &control->host_fault;
    const uint64_t status = load_word(&place->status);
    const uint64_t kind_and_detail = load_word(&place->kind_and_detail);
    const uint64_t index_and_peer = load_word(&place->index_and_peer);
    *record = (gpusync_priv_record){.state = GPUSYNC_PRIV_RECORD_FAILED,
                                    .status = status,
                                    .waited_ns = load_word(&place->waited_ns),
                                    .object = load_word(&control->id),
                                    .kind = (uint32_t)kind_and_detail,
                                    .detail = kind_and_detail >> 32,
                                    .index = (uint32_t)index_and_peer,
                                    .peer = index_and_peer >> 32,
                                    .expected = load_word(&place->expected),
                                    .seen = load_word(&place->seen)};
}
