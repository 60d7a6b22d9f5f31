/* Reading the option structs of callers that were built for any release. */
#include "base/options.h"

#include <string.h>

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
