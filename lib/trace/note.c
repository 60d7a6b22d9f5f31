/* Working out, from the raw words of a kernel's note, what a record says outright. */
#include "trace/note.h"

static void add_range(gpusync_priv_record *record, uint32_t first, uint32_t last, uint32_t where)
{
    record->ranges[record->range_count++] =
        first | (uint64_t)last << 32 |
        (where == GPUSYNC_PRIV_UNSTARTED ? GPUSYNC_PRIV_RANGE_UNSTARTED : 0);
}

/* Participant n is called @p first + n * @p step. A note has edges for more runs than a record has
 * ranges, so the last one that was kept ends no range too late. */
static void decode_census(const gpusync_priv_note *note, uint32_t first, uint32_t step,
                          gpusync_priv_record *record)
{
    const uint32_t kept =
        note->edge_count < GPUSYNC_PRIV_EDGES ? note->edge_count : GPUSYNC_PRIV_EDGES;
    record->participants = note->participants;
    record->missing = note->missing;
    record->unstarted = note->unstarted;
    for (uint32_t i = 0; i < kept; i++) {
        const uint32_t where = note->edges[i] % 4;
        const uint32_t end = i + 1 < kept ? note->edges[i + 1] / 4 : note->participants;
        uint32_t nth = note->edges[i] / 4;
        while (where != GPUSYNC_PRIV_ARRIVED && nth < end &&
               record->range_count < GPUSYNC_PRIV_RANGES) {
            const uint32_t last = step == 1 ? end - 1 : nth;
            add_range(record, first + nth * step, first + last * step, where);
            nth = last + 1;
        }
    }
}

/* A note is not cleared between waits, so only the words of its own kind are read. */
void gpusync_note_decode(const gpusync_priv_note *note, gpusync_priv_record *record)
{
    const uint32_t *grid = note->grid;
    const uint32_t *block = note->block;
    *record = (gpusync_priv_record){
        .ticket = note->ticket,
        .state = note->outcome & 0xF,
        .status = note->outcome >> 4 & 0xF,
        .waited_ns = note->outcome & ~(uint64_t)0xFF,
        .object = note->object,
        .kind = note->kind,
        .detail = note->detail,
        .index = note->index,
        .block = block[0] + grid[0] * (block[1] + (uint64_t)grid[1] * block[2]),
        .grid = grid[0] | (uint64_t)grid[1] << 32 | (uint64_t)grid[2] << 48,
        .expected = note->expected,
        .seen = note->seen};
    if (among_ranks(record)) {
        record->peer = note->first + note->peer * note->step;
        record->last_epoch = note->missing ? note->mark / GPUSYNC_PRIV_LSA_EPOCH : 0;
        decode_census(note, note->first, note->step, record);
    } else if (on_grid(record)) {
        record->address = note->mark;
        record->grid = note->is_subset ? 0 : record->grid;
        decode_census(note, 0, 1, record);
    } else if (on_signal(record)) {
        record->peer = note->peer;
    } else if (record->kind == GPUSYNC_PRIV_WAIT_UNRECORDED) {
        record->address = note->mark;
    }
}
