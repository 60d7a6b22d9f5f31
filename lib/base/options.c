/* Reading the option structs of callers that were built for any release. */
#include "base/options.h"

#include <stdbool.h>
#include <string.h>

/* A larger size is taken for garbage, and not followed. */
#define LARGEST_SIZE 4096

gpusync_status gpusync_priv_read_options(struct options_type type, void *ours, const void *theirs)
{
    memset(ours, 0, type.size);
    if (theirs) {
        const size_t given = *(const size_t *)theirs;
        /* No release had such a size, and it could end in the middle of a pointer. */
        const bool splits_a_word = given < type.size && given % sizeof(size_t) != 0;
        if (given < type.first_size || given > LARGEST_SIZE || splits_a_word)
            return FAIL(GPUSYNC_MISUSE, "%s.size is %zu: set it to sizeof(%s), which is %zu",
                        type.name, given, type.name, type.size);
        for (size_t i = type.size; i < given; i++)
            if (((const unsigned char *)theirs)[i])
                return FAIL(GPUSYNC_UNSUPPORTED,
                            "%s sets byte %zu, but libgpusync %s knows only %zu", type.name, i,
                            GPUSYNC_VERSION, type.size);
        memcpy(ours, theirs, given < type.size ? given : type.size);
    }
    *(size_t *)ours = type.size;
    return GPUSYNC_OK;
}
