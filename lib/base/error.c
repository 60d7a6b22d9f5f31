#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[MESSAGE_SIZE];

const char *gpusync_version(void)
{
    return GPUSYNC_VERSION;
}

const char *gpusync_status_name(gpusync_status status)
{
    static const char *const names[] = {"ok",           "timeout",   "aborted",     "misuse",
                                        "not resident", "no memory", "unsupported", "not found",
                                        "bad format",   "mismatch",  "peer failed", "deadlock",
                                        "system error"};
    return (size_t)status < COUNT_OF(names) ? names[status] : "unknown status";
}

const char *gpusync_error_message(void)
{
    return message;
}

void gpusync_priv_set_error(const char *format, ...)
{
    char text[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, strlen(text) + 1);
}

gpusync_status gpusync_priv_read_options(void *ours, size_t size, const void *theirs,
                                         const char *type)
{
    const size_t largest = 4096;
    memset(ours, 0, size);
    if (!theirs)
        return GPUSYNC_OK;
    const size_t given = *(const size_t *)theirs;
    if (given < size || given > largest)
        return FAIL(GPUSYNC_MISUSE, "%s.size is %zu: set it to sizeof(%s), which is %zu", type,
                    given, type, size);
    for (size_t i = size; i < given; i++)
        if (((const unsigned char *)theirs)[i])
            return FAIL(GPUSYNC_UNSUPPORTED, "%s sets byte %zu, but libgpusync %s knows only %zu",
                        type, i, GPUSYNC_VERSION, size);
    memcpy(ours, theirs, size);
    return GPUSYNC_OK;
}
