/** @file
 * The host's side of signals. */
#ifndef GPUSYNC_SIGNAL_H
#define GPUSYNC_SIGNAL_H

#include <gpusync/memory.h>
#include <gpusync/window.h>

GPUSYNC_PRIV_BEGIN

typedef struct gpusync_signal gpusync_signal;

/** Makes @p count signals, all 0: at agent scope, or with GPUSYNC_FLAG_HOST at system scope in host
 * memory. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_signal_create(gpusync_context *context,
                                                                  uint32_t count,
                                                                  const gpusync_options *options,
                                                                  gpusync_signal **signal);

/** Makes @p count system-scope signals at @p offset in each rank's copy of @p window, which must be
 * fine-grained. They keep the values that are there, so this is not collective. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_signal_create_in(gpusync_window *window,
                                                                     size_t offset, uint32_t count,
                                                                     const gpusync_options *options,
                                                                     gpusync_signal **signal);

/** The view of all the signals. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_signal_get_view(const gpusync_signal *signal,
                                                                    gpusync_signal_view *view);

/** Sets a signal made with GPUSYNC_FLAG_HOST, and releases this thread's writes.
 * No runtime call. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_signal_host_set(gpusync_signal *signal,
                                                                    uint32_t index, uint64_t value);

/** As gpusync_signal_load(), on the host. No runtime call. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_signal_host_load(const gpusync_signal *signal,
                                                                     uint32_t index,
                                                                     uint64_t *value);

/** As gpusync_signal_test(), on the host. No runtime call. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_signal_host_test(const gpusync_signal *signal,
                                                                     uint32_t index,
                                                                     gpusync_compare compare,
                                                                     uint64_t target, int *holds);

/** As gpusync_signal_wait(), on the host. No runtime call.
 * Blocks: it spins at first, then sleeps. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status
gpusync_signal_host_wait(gpusync_signal *signal, uint32_t index, gpusync_compare compare,
                         uint64_t target, uint64_t timeout_ns, uint64_t *seen);

/** Queues a set on @p stream, which releases what earlier work there wrote. See docs/streams.md. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_signal_set_on_stream(gpusync_signal *signal,
                                                                         uint32_t index,
                                                                         uint64_t value,
                                                                         void *stream);

/** The same, for signals in a window: in the copy of LSA rank @p peer. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_signal_set_peer_on_stream(
    gpusync_signal *signal, int32_t peer, uint32_t index, uint64_t value, void *stream);

/**
 * Queues a wait on @p stream.
 *
 * Ordering: unless it fails, later work on the stream sees what the sender wrote before it
 *           signalled.
 * Failure:  shows in gpusync_signal_status(). The stream goes on, unless the signals trap on a GPU.
 * Until a reset, this handle's queued waits then end at once, and its queued sets do nothing.
 */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status
gpusync_signal_wait_on_stream(gpusync_signal *signal, uint32_t index, gpusync_compare compare,
                              uint64_t target, uint64_t timeout_ns, void *stream);

/** The first failure since the last reset, whose likeliest cause gpusync_error_message() then
 * gives. It makes no runtime call. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_signal_status(const gpusync_signal *signal);

/** Makes every slow wait return GPUSYNC_ABORTED, until a reset.
 * A plain store; async-signal-safe. */
GPUSYNC_API void gpusync_signal_abort(gpusync_signal *signal);

/** Changes the deadline, also for running kernels and captured graphs. A plain store. */
GPUSYNC_API void gpusync_signal_set_timeout(gpusync_signal *signal, uint64_t timeout_ns);

/** Clears state, failure and abort. Views stay valid. It acts at once, so no kernel may be using it
 * and no graph records it. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_signal_reset(gpusync_signal *signal);

/** Queues a reset on @p stream, which also erases a failure that nobody has seen: see
 * docs/streams.md. Until it has run, the host's calls find the old values. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_signal_reset_on_stream(gpusync_signal *signal,
                                                                           void *stream);

/** Queues only the zeroing of the signals, so that a graph can use them again. The handle keeps its
 * failure and its abort. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_signal_zero_on_stream(gpusync_signal *signal,
                                                                          void *stream);

/** No kernel or queued call may be using it. */
GPUSYNC_API void gpusync_signal_destroy(gpusync_signal *signal);

GPUSYNC_PRIV_END

#endif
