/** @file
 * The host's side of the LSA barrier. */
#ifndef GPUSYNC_LSA_H
#define GPUSYNC_LSA_H

#include <gpusync/memory.h>
#include <gpusync/window.h>

GPUSYNC_PRIV_BEGIN

typedef struct gpusync_lsa gpusync_lsa;

/** The bytes per rank of a set of @p indices barriers among @p ranks; 0 if either
 * is out of range. */
GPUSYNC_API size_t gpusync_lsa_state_size(int32_t ranks, uint32_t indices);

/** Makes a set of @p indices independent barriers. Collective. Blocks as gpusync_window_bind()
 * does. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_lsa_create(gpusync_domain *domain,
                                                               uint32_t indices,
                                                               const gpusync_options *options,
                                                               gpusync_lsa **lsa);

/** Makes the set at the start of a bound @p window of fine-grained memory. Among several ranks,
 * memory that is known to be coarse-grained is GPUSYNC_MISUSE.
 * Neither this nor its reset is collective: each clears this rank's copy, and the caller makes sure
 * that every rank has done so, on its stream if it names one, before any launches. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_lsa_create_in(gpusync_window *window,
                                                                  uint32_t indices,
                                                                  const gpusync_options *options,
                                                                  gpusync_lsa **lsa);

/** The view of the whole set. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_lsa_get_view(const gpusync_lsa *lsa,
                                                                 gpusync_lsa_view *view);

/**
 * Queues a round of barrier @p index on @p stream, among @p team or, if that is NULL, all LSA
 * ranks. Peers may meet it from their streams or from kernels. See docs/streams.md.
 *
 * Ordering: unless the set fails, later work on the stream sees what earlier work on the peers'
 *           streams wrote.
 * Failure:  shows in gpusync_lsa_status(). The stream goes on, unless the set traps on a GPU.
 */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_lsa_sync_on_stream(gpusync_lsa *lsa,
                                                                       const gpusync_team *team,
                                                                       uint32_t index,
                                                                       void *stream);

/** The first failure since the last reset, whose likeliest cause gpusync_error_message() then
 * gives. It makes no runtime call. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_lsa_status(const gpusync_lsa *lsa);

/** Makes every slow wait return GPUSYNC_ABORTED, until a reset.
 * A plain store; async-signal-safe. */
GPUSYNC_API void gpusync_lsa_abort(gpusync_lsa *lsa);

/** Changes the deadline, also for running kernels and captured graphs. A plain store. */
GPUSYNC_API void gpusync_lsa_set_timeout(gpusync_lsa *lsa, uint64_t timeout_ns);

/** Clears state, failure and abort. Views stay valid. It acts at once, so no kernel may be using it
 * and no graph records it. Collective: ranks that reset different sets get GPUSYNC_MISMATCH. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_lsa_reset(gpusync_lsa *lsa);

/** Queues a reset on @p stream, which also erases a failure that nobody has seen: see
 * docs/streams.md. The ranks meet in their streams, within twice the deadline, or else the set
 * stays failed. A set from gpusync_lsa_create_in() has no such meeting: its caller orders the
 * ranks. */
GPUSYNC_API GPUSYNC_MUST_USE gpusync_status gpusync_lsa_reset_on_stream(gpusync_lsa *lsa,
                                                                        void *stream);

/** No kernel or queued call of this rank may be using it. Not collective, so it is safe after a
 * rank has died. Peers' kernels write to its state, so they must end before this rank's next trim.
 */
GPUSYNC_API void gpusync_lsa_destroy(gpusync_lsa *lsa);

GPUSYNC_PRIV_END

#endif
