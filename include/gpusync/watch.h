/** @file
 * The host's side of a watch, which gives waits on the caller's own words a deadline, an abort and
 * a report. */
#ifndef GPUSYNC_WATCH_H
#define GPUSYNC_WATCH_H

#include <gpusync/memory.h>

GPUSYNC_PRIV_BEGIN

typedef struct gpusync_watch gpusync_watch;

/** Makes a watch. It has no state, so any number of kernels and streams may use it at once. Of the
 * options it takes the name, the timeout and GPUSYNC_FLAG_TRAP. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_watch_create(gpusync_context *context,
                                                                 const gpusync_options *options,
                                                                 gpusync_watch **watch);

/** Its view. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_watch_get_view(const gpusync_watch *watch,
                                                                   gpusync_watch_view *view);

/**
 * Makes reports call the @p count elements of @p size bytes at @p address `name[0]` and so on, or a
 * single one `name`. The address is the one that kernels use, and is never read.
 *
 * Reports show the first 63 bytes of a name. It replaces this watch's earlier names that it
 * overlaps, and NULL only removes those. A context has room for 1,024. It makes no runtime call,
 * and is safe at any time, even during a hang.
 */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_watch_name_memory(gpusync_watch *watch,
                                                                      const volatile void *address,
                                                                      size_t count, size_t size,
                                                                      const char *name);

/** The same for @p count tags from @p first on. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_watch_name_tags(gpusync_watch *watch,
                                                                    uint32_t first, uint32_t count,
                                                                    const char *name);

/** The first failure since the last reset, whose likeliest cause gpusync_error_message() then
 * gives. It makes no runtime call. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_watch_status(const gpusync_watch *watch);

/** Makes every slow wait return GPUSYNC_ABORTED, until a reset.
 * A plain store; async-signal-safe. */
GPUSYNC_API void gpusync_watch_abort(gpusync_watch *watch);

/** Changes the deadline, also for running kernels and captured graphs. A plain store. */
GPUSYNC_API void gpusync_watch_set_timeout(gpusync_watch *watch, uint64_t timeout_ns);

/** Clears failure and abort. Views and names stay valid. It acts at once, so no kernel may be using
 * it and no graph records it. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_watch_reset(gpusync_watch *watch);

/** Queues a reset on @p stream, which also erases a failure that nobody has seen: see
 * docs/streams.md. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_watch_reset_on_stream(gpusync_watch *watch,
                                                                          void *stream);

/** No kernel or queued call may be using it. */
GPUSYNC_API void gpusync_watch_destroy(gpusync_watch *watch);

GPUSYNC_PRIV_END

#endif
