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
