#include "trace/read.h"

#include <string.h>

#include "trace/note.h"

#define RECORD_WORDS (sizeof(gpusync_priv_record) / sizeof(uint64_t))

void gpusync_trace_read(const void *place, gpusync_priv_record *record)
{
    const uint64_t *from = place;
    union {
        uint64_t words[RECORD_WORDS];
        gpusync_priv_record record;
        gpusync_priv_note note;
    } copy;
    for (int tries = 0; tries < 1000; tries++) {
        for (size_t i = 0; i < RECORD_WORDS; i++)
            copy.words[i] = load_word(from + i);
        if (copy.words[0] % 2 == 0 && copy.words[0] == load_word(from))
            break;
    }
    if (copy.note.is_note)
        gpusync_note_decode(&copy.note, record);
    else
        *record = copy.record;
}

const gpusync_control *gpusync_trace_read_place(const gpusync_priv_trace *trace, size_t i,
                                                gpusync_priv_record *record)
{
    /* Most places have never been written. */
    if (!load_word(trace_place(trace, i)))
        return NULL;
    gpusync_trace_read(trace_place(trace, i), record);
    const uint64_t slot = record->object % TRACE_MAX_CONTROLS;
    if (record->object == 0 || slot >= trace->controls)
        return NULL;
    const gpusync_control *control = trace_control(trace, slot);
    return load_word(&control->id) == record->object ? control : NULL;
}

struct unlisted gpusync_trace_read_unlisted(const gpusync_control *control)
{
    struct unlisted all = {0};
    for (size_t side = 0; side < COUNT_OF(control->unlisted) && load_word(&control->id); side++) {
        const uint64_t word = load_word(&control->unlisted[side]);
        const uint64_t longest_ns = (uint32_t)word * (uint64_t)GPUSYNC_PRIV_NOTE_PERIOD_NS;
        all.count += word >> 32;
        if (word >> 32 && longest_ns > all.longest_ns)
            all.longest_ns = longest_ns;
    }
    return all;
}

void gpusync_trace_write_record(gpusync_priv_record *record, const gpusync_priv_record *fields)
{
    uint64_t words[RECORD_WORDS];
    memcpy(words, fields, sizeof words);
    /* The high half would mark a note. */
    const uint32_t sequence = (uint32_t)load_word(&record->sequence) | 1;
    store_word(&record->sequence, sequence);
    for (size_t i = 1; i < RECORD_WORDS; i++)
        store_word((uint64_t *)record + i, words[i]);
    store_word(&record->sequence, sequence + 1);
}
