/** @file
 * Allocators, proxies, and the options that all primitives share. */
#ifndef GPUSYNC_MEMORY_H
#define GPUSYNC_MEMORY_H

#include <gpusync/context.h>

GPUSYNC_PRIV_BEGIN

/** A kind that a device lacks is GPUSYNC_UNSUPPORTED, never a weaker substitute. */
typedef enum gpusync_memory_kind {
    GPUSYNC_MEMORY_DEVICE = 0,
    GPUSYNC_MEMORY_FINE_GRAINED = 1, /**< Device memory that peers can share while kernels run. */
    GPUSYNC_MEMORY_UNCACHED = 2,     /**< HIP only, from ROCm 6. */
    GPUSYNC_MEMORY_MANAGED = 3,
    GPUSYNC_MEMORY_PINNED = 4, /**< Host memory at the same address on the device. */
    GPUSYNC_MEMORY_HOST = 5    /**< Plain host memory, which a GPU cannot reach. */
} gpusync_memory_kind;

/** Allocates uninitialised memory, aligned to GPUSYNC_STATE_ALIGN. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_memory_alloc(gpusync_context *context,
                                                                 gpusync_memory_kind kind,
                                                                 size_t size, void **memory);

/** Frees it at the next trim, since a driver's free would wait for running kernels. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_memory_free(gpusync_context *context,
                                                                void *memory);

/** Copies between any two kinds of memory, at once: it does not wait for any stream's work. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_memory_copy(gpusync_context *context, void *to,
                                                                const void *from, size_t size);

/** Fills with zeros, in the same way. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_memory_zero(gpusync_context *context,
                                                                void *memory, size_t size);

/** A source of memory. Objects keep a copy of this struct. */
typedef struct gpusync_allocator {
    void *(*alloc)(void *user, size_t size, size_t align); /**< NULL on failure. */
    void (*free)(void *user, void *memory, size_t size);
    void *user;
} gpusync_allocator;

/** The built-in allocator of @p kind. Valid as long as the context. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_allocator_init(gpusync_context *context,
                                                                   gpusync_memory_kind kind,
                                                                   gpusync_allocator *allocator);

/** Owns an array of initialised objects in an allocator's memory, and never dereferences it. */
typedef struct gpusync_proxy gpusync_proxy;

/** Makes @p count copies of the @p size bytes at @p initial, or of zeros if that is NULL. A NULL
 * @p allocator means device memory. It writes at once, so no queued work may still use what the
 * allocator gives. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_proxy_create(gpusync_context *context,
                                                                 const gpusync_allocator *allocator,
                                                                 size_t size, size_t count,
                                                                 const void *initial,
                                                                 gpusync_proxy **proxy);

/** The same, but it writes in the order of @p stream, as a stream-ordered allocator needs. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_proxy_create_on_stream(
    gpusync_context *context, const gpusync_allocator *allocator, size_t size, size_t count,
    const void *initial, void *stream, gpusync_proxy **proxy);

/** The device address of object @p index, or NULL if there is none. */
GPUSYNC_API void *gpusync_proxy_address(const gpusync_proxy *proxy, size_t index);

/** Initialises the objects again, in place. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_proxy_reset(gpusync_proxy *proxy);

/** Queues that on @p stream. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_proxy_reset_on_stream(gpusync_proxy *proxy,
                                                                          void *stream);

/** Gives the memory back to its allocator. */
GPUSYNC_API void gpusync_proxy_destroy(gpusync_proxy *proxy);

/** With gpusync_options::memory: the state is zero or in use already, so leave it as it is. If
 * it has failed, so has the handle: at once, or with a stream when a kernel first finds it so. */
#define GPUSYNC_FLAG_ATTACH 1U
/** The host shares the notifier's value, or the signals, while kernels run. */
#define GPUSYNC_FLAG_HOST 2U
/** Kernels will add to these signals across a link, so refuse a link that has no atomics. */
#define GPUSYNC_FLAG_ADD 4U
/** For kernels that ignore statuses: a wait that fails traps, once its report is written and its
 * peers are told. A trap ends the launch, and on a GPU the driver's context too. */
#define GPUSYNC_FLAG_TRAP 8U
/** gpusync_options::stream is meant even if it is NULL, which is then the default stream. */
#define GPUSYNC_FLAG_STREAM 16U
/** Kernels will give gpusync_grid_sync_once() the address of this barrier's
 * gpusync_options::memory. The state then points to the handle until that is destroyed, and must
 * outlive it. */
#define GPUSYNC_FLAG_BY_ADDRESS 32U

/** How to create a primitive. NULL or zero means the default; a member or flag that the primitive
 * cannot honour is GPUSYNC_MISUSE. */
typedef struct gpusync_options {
    size_t size;         /**< sizeof this struct, as its initialiser sets it. */
    const char *name;    /**< For reports, which show its first 63 bytes. */
    uint64_t timeout_ns; /**< Default: 60 s inside one device, 10 min across ranks. */
    /** Where the state comes from. With no stream it is zeroed at once, and would ruin a block that
     * queued kernels still use: for a caching or stream-ordered allocator, name its stream. */
    const gpusync_allocator *allocator;
    /** Or the caller's own, aligned to GPUSYNC_STATE_ALIGN. With no stream it too is zeroed at
     * once, so no queued work may still read or write it. */
    void *memory;
    size_t memory_size;
    uint32_t count; /**< Grid barriers or notifiers in an array. Default 1. */
    uint32_t flags;
    /** Whatever creation zeroes of the caller's or the allocator's memory, it zeroes in the order
     * of this stream. The object is then ready for later work on it. For the default stream, set
     * GPUSYNC_FLAG_STREAM. */
    void *stream;
} gpusync_options;

/** Initialises a gpusync_options, as GPUSYNC_CONTEXT_OPTIONS_INIT() does its struct. */
#define GPUSYNC_OPTIONS_INIT(...) GPUSYNC_PRIV_OPTIONS_INIT(gpusync_options, __VA_ARGS__)

GPUSYNC_PRIV_END

#endif
