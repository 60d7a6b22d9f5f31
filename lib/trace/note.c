/* Working out, from the raw words of a kernel's note, what a record says outright.
 *
 * A barrier's waiter takes a census of the participants, and writes an edge wherever one's state
 * differs from the last one's. A run lasts from one edge to the next, and those that have not
 * arrived become the record's ranges.
 *
 * <gpusync/private/note.h> draws the packed words. */
#include "trace/note.h"

/* Participant n has the id first + n * step. */
struct numbering {
    uint32_t first;
    uint32_t step;
};

static void add_range(gpusync_priv_record *record, uint32_t first, uint32_t last, uint32_t where)
{
    record->ranges[record->range_count++] =
        first | (uint64_t)last << 32 |
        (where == GPUSYNC_PRIV_UNSTARTED ? GPUSYNC_PRIV_RANGE_UNSTARTED : 0);
}

/* A note has edges for more runs than a record has ranges, so the ranges are full before a run
 * whose end was not kept. */
static void decode_census(const gpusync_priv_note *note, struct numbering ids,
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
            const uint32_t last = ids.step == 1 ? end - 1 : nth;
            add_range(record, ids.first + nth * ids.step, ids.first + last * ids.step, where);
            nth = last + 1;
        }
    }
}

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
}

void gpusync_note_add_blocks(const gpusync_priv_note *note, gpusync_priv_record *record)
{
    record->address = note->mark;
    record->grid = note->is_subset ? 0 : record->grid;
    decode_census(note, (struct numbering){.first = 0, .step = 1}, record);
}

void gpusync_note_add_ranks(const gpusync_priv_note *note, gpusync_priv_record *record)
{
    record->peer = note->first + note->peer * note->step;
    record->last_epoch = note->missing ? note->mark / GPUSYNC_PRIV_LSA_EPOCH : 0;
    decode_census(note, (struct numbering){.first = note->first, .step = note->step}, record);
}

void gpusync_note_add_peer(const gpusync_priv_note *note, gpusync_priv_record *record)
{
    record->peer = note->peer;
}

void gpusync_note_add_address(const gpusync_priv_note *note, gpusync_priv_record *record)
{
    record->address = note->mark;
}

/* The peer is the tag. The thread and the line are no part of a record. */
void gpusync_note_add_word(const gpusync_priv_note *note, gpusync_priv_record *record)
{
    record->index = 0;
    gpusync_note_add_peer(note, record);
    gpusync_note_add_address(note, record);
}

/* A mutex misses its holder's block, and has seen that one's thread. The others miss a count. */
void gpusync_note_add_lock(const gpusync_priv_note *note, gpusync_priv_record *record)
{
    gpusync_note_add_peer(note, record);
    if (note->kind != GPUSYNC_PRIV_WAIT_MUTEX) {
        const uint32_t lacking = (uint32_t)(note->expected - note->seen);
        const bool is_latch = note->kind == GPUSYNC_PRIV_WAIT_LATCH;
        record->missing =
            (is_latch ? note->seen < note->expected : lacking <= INT32_MAX) ? lacking : 0;
        return;
    }
    record->expected = 0;
    record->seen = note->mark % GPUSYNC_PRIV_HELD >> 32;
    record->missing = (note->mark & GPUSYNC_PRIV_HELD) != 0;
    if (record->missing)
        add_range(record, (uint32_t)note->mark, (uint32_t)note->mark, GPUSYNC_PRIV_ABSENT);
}
