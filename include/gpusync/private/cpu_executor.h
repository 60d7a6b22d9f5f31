/* The contract between CPU kernels and the executor that runs them. It is not API.
 *
 * A kernel reaches the executor only through its thread, so an image needs no library. */
#ifndef GPUSYNC_PRIVATE_CPU_EXECUTOR_H
#define GPUSYNC_PRIVATE_CPU_EXECUTOR_H

#include <gpusync/types.h>

#define GPUSYNC_PRIV_CPU_VERSION 1U

typedef enum gpusync_priv_cpu_request {
    GPUSYNC_PRIV_CPU_STEP,  /* a point where a seeded schedule may switch threads */
    GPUSYNC_PRIV_CPU_PAUSE, /* a: nanoseconds */
    GPUSYNC_PRIV_CPU_CLOCK,
    GPUSYNC_PRIV_CPU_BLOCK_SYNC,
    GPUSYNC_PRIV_CPU_LANES_SYNC, /* a: mask */
    GPUSYNC_PRIV_CPU_BALLOT,     /* a: mask, b: predicate */
    GPUSYNC_PRIV_CPU_SHUFFLE,    /* a: mask, b: source lane << 32 | value */
    GPUSYNC_PRIV_CPU_ACTIVE,
    GPUSYNC_PRIV_CPU_RELEASE, /* a: scope; tells ThreadSanitizer of a fence */
    GPUSYNC_PRIV_CPU_ACQUIRE, /* a: scope */
    /* These two need a mirror, which only a library that knows them gives out. */
    GPUSYNC_PRIV_CPU_HOLD, /* a: the mirror, b: a place */
    GPUSYNC_PRIV_CPU_TRAP,
    GPUSYNC_PRIV_CPU_LAUNCH /* release 1.0 answers 0 */
} gpusync_priv_cpu_request;

typedef struct gpusync_priv_cpu_thread gpusync_priv_cpu_thread;

typedef struct gpusync_priv_cpu_block {
    uint32_t id[3];
    uint32_t dim[3];
    uint32_t grid_dim[3];
    uint32_t warp_width;
    uint32_t seeded;
    void *dynamic_shared;
    uint64_t (*request)(gpusync_priv_cpu_thread *self, gpusync_priv_cpu_request what, uint64_t a,
                        uint64_t b);
    /* The block's copy of the variable that @p key stands for. */
    void *(*shared)(gpusync_priv_cpu_thread *self, const void *key, size_t size, size_t align);
} gpusync_priv_cpu_block;

struct gpusync_priv_cpu_thread {
    uint32_t id[3];
    uint32_t lane;
    const gpusync_priv_cpu_block *block;
};

/* What an image exports for kernel NAME, as gpusync_priv_kernel_NAME. With no thread, enter only
 * sets up the image's thread-local storage. */
typedef struct gpusync_priv_cpu_kernel {
    uint32_t version;
    size_t argument_size;
    void (*enter)(gpusync_priv_cpu_thread *self, const void *argument);
} gpusync_priv_cpu_kernel;

#endif
