/** @file
 * The host's side of mutexes, semaphores and latches. */
#ifndef GPUSYNC_LOCK_H
#define GPUSYNC_LOCK_H

#include <gpusync/memory.h>

GPUSYNC_PRIV_BEGIN

typedef struct gpusync_lock gpusync_lock;

/** Makes @p count locks at agent scope, each a gpusync_lock_state. Kernels choose what they are.
 * They fail one by one, but share a name, deadline, abort and host status. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_lock_create(gpusync_context *context,
                                                                uint32_t count,
                                                                const gpusync_options *options,
                                                                gpusync_lock **lock);

/** The view of all the locks. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_lock_get_view(const gpusync_lock *lock,
                                                                  gpusync_lock_view *view);

/** The first failure since the last reset, whose likeliest cause gpusync_error_message() then
 * gives. It makes no runtime call. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_lock_status(const gpusync_lock *lock);

/** Makes every slow wait return GPUSYNC_ABORTED, until a reset.
 * A plain store; async-signal-safe. */
GPUSYNC_API void gpusync_lock_abort(gpusync_lock *lock);

/** Changes the deadline, also for running kernels and captured graphs. A plain store. */
GPUSYNC_API void gpusync_lock_set_timeout(gpusync_lock *lock, uint64_t timeout_ns);

/** Clears state, failure and abort. Views stay valid. It acts at once, so no kernel may be using it
 * and no graph records it. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_lock_reset(gpusync_lock *lock);

/** Queues a reset on @p stream, which also erases a failure that nobody has seen: see
 * docs/streams.md. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_lock_reset_on_stream(gpusync_lock *lock,
                                                                         void *stream);

/** Queues only the zeroing of the locks, so that a graph can use a latch again. The handle keeps
 * its failure and its abort. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_lock_zero_on_stream(gpusync_lock *lock,
                                                                        void *stream);

/** No kernel or queued call may be using it. */
GPUSYNC_API void gpusync_lock_destroy(gpusync_lock *lock);

GPUSYNC_PRIV_END

#endif
