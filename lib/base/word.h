/* Words that kernels or other threads change meanwhile. */
#ifndef GPUSYNC_LIB_BASE_WORD_H
#define GPUSYNC_LIB_BASE_WORD_H

#include <stdint.h>

/* Pairs with store_word(), and with the release before a kernel's store to the trace. Without it a
 * report could find a status set, and still read the fault from before. */
static inline uint64_t load_word(const uint64_t *word)
{
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

static inline void store_word(uint64_t *word, uint64_t value)
{
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
}

#endif
