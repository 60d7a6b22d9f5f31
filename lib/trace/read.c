/* Reading places without a lock, which kernels could not take.
 *
 * A place has one writer, which makes the first word odd, writes the rest, and makes the first word
 * even and new. So a copy is whole if that word was even, and the same before and after it.
 *
 * A writer may be slow, stopped or killed, so the reader gives up and calls its copy torn. Each of
 * its words is whole, but they may be of different moments. */
#include "trace/read.h"

#include "trace/note.h"

void gpusync_trace_read(const void *place, struct snapshot *snapshot)
{
    const uint64_t *from = place;
    snapshot->is_torn = true;
    for (int tries = 0; tries < MOST_TRIES && snapshot->is_torn; tries++) {
        for (size_t i = 0; i < PLACE_WORDS; i++)
            snapshot->words[i] = load_word(from + i);
        snapshot->is_torn = snapshot->words[0] % 2 != 0 || snapshot->words[0] != load_word(from);
    }
    if (snapshot->note.is_note)
        gpusync_note_decode(&snapshot->note, &snapshot->record);
    else
        gpusync_record_read(snapshot->words, &snapshot->record);
}

void gpusync_trace_read_of(const gpusync_control *control, const void *place,
                           struct snapshot *snapshot)
{
    if (place != &control->host_fault) {
        gpusync_trace_read(place, snapshot);
        return;
    }
    *snapshot = (struct snapshot){0};
    gpusync_record_read_fault(control, &snapshot->record);
}

bool gpusync_trace_read_place(const gpusync_priv_trace *trace, size_t i, struct snapshot *snapshot,
                              const gpusync_control **control)
{
    *control = NULL;
    /* Most places have never been written. */
    if (!load_word(trace_place(trace, i)))
        return false;
    gpusync_trace_read(trace_place(trace, i), snapshot);
    if (is_collective(&snapshot->record))
        return true;
    const uint64_t id = snapshot->record.object;
    const uint64_t index = id % TRACE_MAX_CONTROLS;
    if (id == 0 || index >= trace->controls)
        return false;
    *control = trace_control(trace, index);
    return load_word(&(*control)->id) == id;
}

struct subject gpusync_trace_read_subject(const gpusync_priv_trace *trace, uint64_t index)
{
    const gpusync_control *control = trace_control(trace, index);
    const struct trace_annex *annex = trace_annex(trace);
    const uint64_t world_rank = load_word(&control->world_rank);
    struct subject subject = {.identity = annex ? load_word(&annex->objects[index].identity) : 0,
                              .destroyed_ns =
                                  annex ? load_word(&annex->objects[index].destroyed_ns) : 0,
                              .type = load_word(&control->type),
                              .foreign_layout = load_word(&control->foreign_layout),
                              .address = load_word(&control->address),
                              .stride = load_word(&control->stride),
                              .index = (uint32_t)index,
                              .world_rank = (uint32_t)world_rank,
                              .world_size = (uint32_t)load_word(&control->world_size),
                              .first_rank = (uint32_t)(world_rank - load_word(&control->lsa_rank)),
                              .lsa_size = (uint32_t)load_word(&control->lsa_size)};
    load_words(subject.name, control->name, sizeof subject.name);
    return subject;
}

void gpusync_trace_read_origin(const gpusync_priv_trace *trace, struct trace_origin *origin)
{
    *origin = (struct trace_origin){0};
    if (trace_annex(trace))
        load_words(origin, &trace_annex(trace)->origin, sizeof *origin);
}

struct subject gpusync_trace_decode_collective(gpusync_priv_record *record, uint64_t date)
{
    const struct subject subject = {.identity = record->address,
                                    .destroyed_ns = record->seen,
                                    .type = GPUSYNC_PRIV_TYPE_DOMAIN,
                                    .world_rank = (uint32_t)record->block,
                                    .first_rank = (uint32_t)record->peer,
                                    .lsa_size = (uint32_t)record->participants};
    if (record->state == GPUSYNC_PRIV_RECORD_WAITING && date > record->expected)
        record->waited_ns = date - record->expected;
    record->address = record->block = record->peer = record->expected = record->seen = 0;
    return subject;
}

/*  63     32 31                          0
 * [  count  | the longest, in note periods ]   Each of a control's unlisted[]. */
struct unlisted gpusync_trace_read_unlisted(const gpusync_control *control)
{
    struct unlisted all = {0};
    for (size_t side = 0; side < COUNT_OF(control->unlisted) && load_word(&control->id); side++) {
        const uint64_t word = load_word(&control->unlisted[side]);
        const uint64_t longest_ns = (uint32_t)word * (uint64_t)GPUSYNC_PRIV_NOTE_PERIOD_NS;
        const uint64_t count = word >> 32;
        all.count += count;
        if (count > 0 && longest_ns > all.longest_ns)
            all.longest_ns = longest_ns;
    }
    return all;
}
