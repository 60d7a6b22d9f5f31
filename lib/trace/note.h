/* Decoding notes, in which kernels leave the raw words of their slow waits. */
#ifndef GPUSYNC_LIB_TRACE_NOTE_H
#define GPUSYNC_LIB_TRACE_NOTE_H

#include "trace/trace.h"

/* Fills @p record with what every kind of wait writes. */
void gpusync_note_decode(const gpusync_priv_note *note, gpusync_priv_record *record);

/* Each adds the words that only some kinds write. A note is not cleared between waits, so for any
 * other kind they are stale. */
void gpusync_note_add_blocks(const gpusync_priv_note *note, gpusync_priv_record *record);
void gpusync_note_add_ranks(const gpusync_priv_note *note, gpusync_priv_record *record);
void gpusync_note_add_peer(const gpusync_priv_note *note, gpusync_priv_record *record);
void gpusync_note_add_word(const gpusync_priv_note *note, gpusync_priv_record *record);
void gpusync_note_add_lock(const gpusync_priv_note *note, gpusync_priv_record *record);
void gpusync_note_add_address(const gpusync_priv_note *note, gpusync_priv_record *record);

#endif
