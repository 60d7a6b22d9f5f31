/* Filling a table of a vendor's functions. */
#include "backend/symbols.h"

#include <dlfcn.h>
#include <string.h>

const char *gpusync_resolve_symbols(void *library, const struct symbol *symbols, size_t count)
{
    const char *missing = NULL;
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, symbols[i].name);
        missing = missing || address ? missing : symbols[i].name;
        memcpy(symbols[i].pointer, (const void *)&address, sizeof address);
    }
    return missing;
}
