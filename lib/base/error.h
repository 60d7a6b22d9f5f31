/* Error messages, and the checks that public calls share. */
#ifndef GPUSYNC_LIB_BASE_ERROR_H
#define GPUSYNC_LIB_BASE_ERROR_H

#include <gpusync/context.h>

#define MESSAGE_SIZE 1024
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Sets this thread's message. An argument may be the previous message. */
__attribute__((format(printf, 1, 2))) GPUSYNC_API void gpusync_priv_set_error(const char *format,
                                                                              ...);

/* A macro, so that analysers see which status comes back. */
#define FAIL(status, ...) ((gpusync_status)(gpusync_priv_set_error(__VA_ARGS__), (status)))
#define OUT_OF_MEMORY() FAIL(GPUSYNC_NO_MEMORY, "%s: out of host memory", __func__)

/* What an all-gather of our own returns for a status whose message it has set. */
#define EXPLAINED(status) (INT32_MIN + (int)(status))

#define REQUIRE(pointer)                                                      \
    do {                                                                      \
        if (!(pointer))                                                       \
            return FAIL(GPUSYNC_MISUSE, "the argument %s is NULL", #pointer); \
    } while (0)

#define TRY(call)                            \
    do {                                     \
        const gpusync_status tried = (call); \
        if (tried)                           \
            return tried;                    \
    } while (0)

#endif
