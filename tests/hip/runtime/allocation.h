/* The stand-in's allocations. */
#ifndef TESTS_HIP_RUNTIME_ALLOCATION_H
#define TESTS_HIP_RUNTIME_ALLOCATION_H

#include "call.h"

enum kind {
    DEVICE,
    MANAGED,
    PINNED,
    REGISTERED,
    IMPORTED,
    POOLED,
    SEGMENT
};

/* The host can touch only managed and pinned memory at its address. */
struct allocation {
    struct region region;
    struct allocation *next;
    enum kind kind;
    int device;
    bool is_coarse;
    uint32_t id;
    int exported_fd; /* or -1 */
    hipIpcMemHandle_t handle;
    int times_opened;
    struct pages *pages;       /* of a segment, */
    bool rights[MOST_DEVICES]; /* which only these devices may use */
};

extern struct allocation *allocations;

struct allocation *allocation_create(enum kind kind, void *bytes, size_t size);
/* At an @p address that the caller has reserved. Kernels cannot reach it yet. */
struct allocation *allocation_place(enum kind kind, void *address, void *bytes, size_t size);
/* Like the real frees, it waits for everything on the device. An import's close has done so, and
 * a segment's unmapping does not. */
void allocation_destroy(struct allocation *allocation);
/* The one that holds @p address, or NULL. */
struct allocation *allocation_at(const void *address);
/* The one that starts there, which must exist. */
struct allocation *allocation_from(const void *address);

#endif
