/* The host's side of the trace: controls, and the records of slow waits. */
#ifndef GPUSYNC_LIB_TRACE_H
#define GPUSYNC_LIB_TRACE_H

#include <stdbool.h>

#include <gpusync/private/state.h>

#include "error.h"

#define TRACE_MAGIC "GPUSYNCT"
#define TRACE_VERSION 1U
/* A control's id is serial * TRACE_MAX_CONTROLS + slot. */
#define TRACE_MAX_CONTROLS 65536U

struct trace {
    gpusync_priv_trace *host;
    gpusync_priv_trace *on_device;
    size_t size;
    char *path; /* of its file, if it has one */
    int fd;
    gpusync_priv_ledger *ledger; /* followed by each control's fault claim */
    bool *in_use;
    uint64_t serial;
    uint32_t next_slot;
    uint32_t host_tickets;
    bool host_busy[GPUSYNC_PRIV_HOST_RECORDS];
};

/* Words that kernels or other threads change meanwhile. The loads pair with the releases in
 * gpusync_priv_tell_host() and gpusync_priv_record_write(). */
static inline uint64_t load_word(const uint64_t *word)
{
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

static inline void store_word(uint64_t *word, uint64_t value)
{
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
}

static inline size_t trace_size(uint64_t controls)
{
    return sizeof(gpusync_priv_trace) + controls * sizeof(gpusync_control);
}

static inline gpusync_control *trace_control(const gpusync_priv_trace *trace, uint64_t slot)
{
    return (gpusync_control *)(trace + 1) + slot;
}

gpusync_status gpusync_trace_open(gpusync_context *context);
void gpusync_trace_close(gpusync_context *context);

/* Copies a record that may be changing. One that never settles, as when its writer was killed, is
 * taken as it is: every word is whole, and readers check them all. Async-signal-safe. */
void gpusync_trace_read_record(const gpusync_priv_record *record, gpusync_priv_record *copy);

/* Writes a record from the host. */
void gpusync_trace_write_record(gpusync_priv_record *record, const gpusync_priv_record *fields);

/* trace_file.c */
gpusync_status gpusync_trace_file_create(struct trace *trace, const char *folder);
void gpusync_trace_file_close(struct trace *trace, bool keep);
/* Checks untrusted bytes, which must be aligned like a trace. */
gpusync_status gpusync_trace_check(const void *bytes, size_t size);

#endif
