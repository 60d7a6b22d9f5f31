/* The names in a trace: of objects, and of a watch's tags and memory. */
#ifndef GPUSYNC_LIB_TRACE_NAMES_H
#define GPUSYNC_LIB_TRACE_NAMES_H

#include "trace/trace.h"

/* What a tag or an address is called. All zeros if it has no name. */
struct label {
    char name[GPUSYNC_PRIV_NAME_SIZE];
    uint64_t element;
    uint64_t offset; /* in the element */
    bool is_in_array;
};

/* Writes any @p name, or none, over one that a report may be reading. */
void gpusync_name_write(char *to, const char *name);

/* Gives the watch at @p control this name in place of those that it overlaps. The caller holds the
 * context's lock. Returns whether there was room. */
bool gpusync_names_set(struct trace *trace, uint32_t control, struct named named, const char *name);

/* Async-signal-safe, and trusts no word of the trace. */
void gpusync_names_find(const gpusync_priv_trace *trace, uint64_t identity, bool is_tag,
                        uint64_t value, struct label *label);

#endif
