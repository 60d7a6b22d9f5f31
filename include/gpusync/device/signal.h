/** @file
 * Signals: 64-bit words through which producers wake consumers.
 *
 * Callers: every thread of the session's group, with the same arguments. The group's first thread
 *          touches the word, so an add counts once.
 * Failure: a timeout belongs to its call and can be retried. Results are written only on
 *          GPUSYNC_OK. */
#ifndef GPUSYNC_DEVICE_SIGNAL_H
#define GPUSYNC_DEVICE_SIGNAL_H

#include <gpusync/device/collective.h>
#include <gpusync/device/window.h>

GPUSYNC_PRIV_BEGIN

/** Makes a view of @p count agent-scope signals in device memory, with the values
 * that are there. */
GPUSYNC_DEVICE_API gpusync_status gpusync_signal_view_init(gpusync_signal_view *view,
                                                           uint64_t *words, uint32_t count);

/** Makes @p count block-scope signals, all 0, in shared memory. @p group includes all who will use
 * them, and is synchronised. */
GPUSYNC_DEVICE_API gpusync_status gpusync_signal_view_init_shared(gpusync_signal_view *view,
                                                                  uint64_t *words, uint32_t count,
                                                                  const gpusync_group *group);

/** Opens a session on the signals of @p view: in a window, on this rank's. It reads no memory. */
GPUSYNC_DEVICE_API gpusync_status gpusync_signal_open(gpusync_signal_session *session,
                                                      const gpusync_signal_view *view,
                                                      const gpusync_group *group);

/** Opens a session on the signals in the window of @p team's member @p peer. */
GPUSYNC_DEVICE_API gpusync_status gpusync_signal_open_peer(gpusync_signal_session *session,
                                                           const gpusync_signal_view *view,
                                                           const gpusync_group *group,
                                                           const gpusync_team *team, int32_t peer);

/** Sets a signal, and releases what the group wrote before at the signal's scope. */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_signal_set(const gpusync_signal_session *session, uint32_t index, uint64_t value);

/** As gpusync_signal_set(), but adds. At system scope it is a misuse unless the signals were
 * created with GPUSYNC_FLAG_ADD. */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_signal_add(const gpusync_signal_session *session, uint32_t index, uint64_t value);

/** As gpusync_signal_add(), and @p count receives the signal's new value. It acquires too, so the
 * group whose add completes a count sees what all who added before it wrote. */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_signal_add_fetch(
    const gpusync_signal_session *session, uint32_t index, uint64_t value, uint64_t *count);

/** Gives every member the signal's @p value, with the ordering of gpusync_signal_wait(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_signal_load(const gpusync_signal_session *session, uint32_t index, uint64_t *value);

/** Looks once: @p holds receives whether the signal compares so with @p target. If it does, the
 * ordering is that of gpusync_signal_wait(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_signal_test(const gpusync_signal_session *session, uint32_t index, gpusync_compare compare,
                    uint64_t target, int *holds);

/**
 * Waits until the signal compares so with @p target. @p seen, unless NULL, receives its value.
 *
 * Ordering: on GPUSYNC_OK, what the senders wrote before they signalled is visible to the group.
 * Progress: the sender must be able to run meanwhile, so it cannot be in the caller's warp.
 */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_signal_wait(const gpusync_signal_session *session, uint32_t index, gpusync_compare compare,
                    uint64_t target, uint64_t timeout_ns, uint64_t *seen);

/** As gpusync_signal_wait(), for any of @p count signals from @p first on. @p index, unless NULL,
 * receives the one that was found. */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_signal_wait_any(
    const gpusync_signal_session *session, uint32_t first, uint32_t count, gpusync_compare compare,
    uint64_t target, uint64_t timeout_ns, uint32_t *index);

/** As gpusync_signal_wait(), until each of @p count signals from @p first on has been seen to
 * compare so, in order and under one deadline. */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_signal_wait_all(const gpusync_signal_session *session, uint32_t first, uint32_t count,
                        gpusync_compare compare, uint64_t target, uint64_t timeout_ns);

GPUSYNC_PRIV_END

#ifndef GPUSYNC_PRIV_LINKED
#include <gpusync/impl/signal/signal.h>
#endif

#endif
