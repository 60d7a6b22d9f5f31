/* Memory from the vendors' newer allocators, as a runtime would get it. */
#ifndef TESTS_ALLOCATORS_H
#define TESTS_ALLOCATORS_H

#include "harness.h"

/* From cudaMallocAsync's pool, or hipMallocAsync's. */
void *pool_alloc(void *stream, size_t size);
void pool_free(void *stream, void *memory);

/* What every GPU's segments are a multiple of. */
#define GRANULE ((size_t)2 << 20)

/* Segments of one, two and again one granule and so on, side by side, and then a hole. */
struct run {
    size_t count;
    bool is_private; /* they were made with no type of handle */
    char *base;
    size_t size;
};

/* Fills in its base and size. Only the context's device has access. */
void map_run(struct run *run);
void grant_run(const struct run *run, int32_t device);
void unmap_run(const struct run *run);

#endif
