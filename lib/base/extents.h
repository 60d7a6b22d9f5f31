/* A set of address ranges that do not overlap, in which any address is found in logarithmic time.
 */
#ifndef GPUSYNC_LIB_BASE_EXTENTS_H
#define GPUSYNC_LIB_BASE_EXTENTS_H

#include <search.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The first member of whatever a set holds. */
struct extent {
    void *base;
    size_t size;
};

/* All zeros is empty. */
struct extents {
    void *root;
};

static inline int compare_extents(const void *left, const void *right)
{
    const struct extent *a = left;
    const struct extent *b = right;
    return ((uintptr_t)a->base > (uintptr_t)b->base + (b->size - 1)) -
           ((uintptr_t)b->base > (uintptr_t)a->base + (a->size - 1));
}

/* Fails for want of memory. */
static inline bool extents_add(struct extents *set, struct extent *extent)
{
    return tsearch(extent, &set->root, compare_extents) != NULL;
}

/* What holds @p address, or NULL. */
static inline void *extents_find(const struct extents *set, const void *address)
{
    const struct extent byte = {(void *)address, 1};
    void *const *node = tfind(&byte, &set->root, compare_extents);
    return node ? *node : NULL;
}

/* NULL if the set is empty. */
static inline void *extents_any(const struct extents *set)
{
    return set->root ? *(void *const *)set->root : NULL;
}

static inline void extents_remove(struct extents *set, const struct extent *extent)
{
    tdelete(extent, &set->root, compare_extents);
}

#endif
