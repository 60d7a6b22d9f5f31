/** @file
 * The host's side of the notifier. */
#ifndef GPUSYNC_NOTIFIER_H
#define GPUSYNC_NOTIFIER_H

#include <gpusync/domain.h>
#include <gpusync/memory.h>

GPUSYNC_PRIV_BEGIN

typedef struct gpusync_notifier gpusync_notifier;

/** Makes a notifier of up to agent scope for up to @p max_blocks blocks, with the value 0. Options
 * are those of gpusync_grid_create(), and GPUSYNC_FLAG_HOST. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_notifier_create(gpusync_context *context,
                                                                    uint32_t max_blocks,
                                                                    const gpusync_options *options,
                                                                    gpusync_notifier **notifier);

/** Makes one of up to system scope among the ranks of @p domain. Collective. Blocks as
 * gpusync_window_bind() does. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status
gpusync_notifier_create_system(gpusync_domain *domain, uint32_t max_blocks,
                               const gpusync_options *options, gpusync_notifier **notifier);

/** The view of notifier @p index: 0, unless this is an array. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_notifier_get_view(
    const gpusync_notifier *notifier, uint32_t index, gpusync_notifier_view *view);

/** Sets the value of a notifier made with GPUSYNC_FLAG_HOST, and releases. No runtime call. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_notifier_host_store(gpusync_notifier *notifier,
                                                                        uint32_t index,
                                                                        uint64_t value);

/** Reads that value, and acquires. No runtime call. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status
gpusync_notifier_host_load(const gpusync_notifier *notifier, uint32_t index, uint64_t *value);

/** The first failure since the last reset, which gpusync_error_message() then explains. It makes
 * no runtime call. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status
gpusync_notifier_status(const gpusync_notifier *notifier);

/** Makes every slow wait return GPUSYNC_ABORTED, until a reset.
 * A plain store; async-signal-safe. */
GPUSYNC_API void gpusync_notifier_abort(gpusync_notifier *notifier);

/** Changes the deadline, also for running kernels and captured graphs. A plain store. */
GPUSYNC_API void gpusync_notifier_set_timeout(gpusync_notifier *notifier, uint64_t timeout_ns);

/** Clears state, failure and abort. Views stay valid. It acts at once, so no kernel may be using it
 * and no graph records it. Collective at system scope. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_notifier_reset(gpusync_notifier *notifier);

/** Queues a reset on @p stream, which also erases a failure that nobody has seen: see
 * docs/streams.md. Until it has run, the host's calls find the old values. At system scope, as
 * gpusync_lsa_reset_on_stream(). */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status
gpusync_notifier_reset_on_stream(gpusync_notifier *notifier, void *stream);

/** No kernel or queued call may be using it. At system scope, as gpusync_lsa_destroy(). */
GPUSYNC_API void gpusync_notifier_destroy(gpusync_notifier *notifier);

GPUSYNC_PRIV_END

#endif
