/* Words: those that kernels or other threads change meanwhile, and hashes. */
#ifndef GPUSYNC_LIB_BASE_WORD_H
#define GPUSYNC_LIB_BASE_WORD_H

#include <stddef.h>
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

static inline uint64_t mix(uint64_t hash, uint64_t value)
{
    const uint64_t product = (hash + value + 1) * 0x9E3779B97F4A7C15U;
    return product ^ product >> 29;
}

/* Up to a NUL, or @p size bytes. */
static inline uint64_t mix_text(uint64_t hash, const char *text, size_t size)
{
    for (size_t i = 0; i < size && text[i]; i++)
        hash = mix(hash, (unsigned char)text[i]);
    return hash;
}

#endif
