/* Words: those that kernels or other threads change meanwhile, and hashes. */
#ifndef GPUSYNC_LIB_BASE_WORD_H
#define GPUSYNC_LIB_BASE_WORD_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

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

/* Word by word, since the owner may be changing them. */
static inline void load_words(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size / sizeof(uint64_t); i++) {
        const uint64_t word = load_word((const uint64_t *)from + i);
        memcpy((char *)to + i * sizeof word, &word, sizeof word);
    }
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
