/* Formatting that is async-signal-safe, into a buffer or a file descriptor. */
#ifndef GPUSYNC_LIB_BASE_TEXT_H
#define GPUSYNC_LIB_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct text {
    int fd; /* or -1 for the buffer */
    char *buffer;
    size_t size;
    size_t length;
    bool in_json_string; /* escapes everything once more */
    bool failed;
    size_t pending;
    char staged[512];
};

/* In @p format, which is not printf's:
 *   %s  a trusted string
 *   %u  a uint64_t
 *   %x  the same, in hexadecimal
 *   %t  a uint64_t of nanoseconds, as a duration
 *   %q  an untrusted name of up to GPUSYNC_PRIV_NAME_SIZE bytes, escaped as in a JSON string */
void gpusync_text_put(struct text *text, const char *format, ...);

/* Flushes, or ends the buffer with a NUL. Returns whether every write succeeded. */
bool gpusync_text_finish(struct text *text);

#endif
