/* Vendors' libraries are loaded at run time, so that one build serves machines that lack them. */
#ifndef GPUSYNC_LIB_BACKEND_SYMBOLS_H
#define GPUSYNC_LIB_BACKEND_SYMBOLS_H

#include <stddef.h>

/* A vendor's function, found at run time. The name is expanded first, since headers map some
 * names to versioned symbols. */
struct symbol {
    const char *name;
    void *pointer;
};

#define SYMBOL_NAME(name) #name
#define SYMBOL_MEMBER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */

/* Those that @p library lacks become NULL. Returns the name of the first, or NULL. */
const char *gpusync_resolve_symbols(void *library, const struct symbol *symbols, size_t count);

#endif
