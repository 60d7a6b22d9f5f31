/** @file
 * The notifier: a 64-bit value, and a sync among the threads that share it. */
#ifndef GPUSYNC_DEVICE_NOTIFIER_H
#define GPUSYNC_DEVICE_NOTIFIER_H

#include <gpusync/device/collective.h>
#include <gpusync/device/system.h>

GPUSYNC_PRIV_BEGIN

/** As gpusync_grid_view_init(), for a notifier of up to agent scope. */
GPUSYNC_DEVICE_API gpusync_status gpusync_notifier_view_init(gpusync_notifier_view *view,
                                                             void *state, uint64_t size);

/**
 * Makes a notifier of up to block scope, with the value 0, in one @p word of shared memory.
 *
 * Callers:  every thread of @p group, which includes all who will use the notifier.
 * Ordering: that of gpusync_group_sync().
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_notifier_view_init_shared(gpusync_notifier_view *view,
                                                                    uint64_t *word,
                                                                    const gpusync_group *group);

/**
 * Opens a session. Up to block scope, the participants are @p group, which must fit the scope. At
 * agent scope they are one group in each block, and at system scope that on every rank. From agent
 * scope on, it is a session on a grid barrier: see gpusync_grid_open().
 *
 * Callers: every participant.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_notifier_open(gpusync_notifier_session *session,
                                                        const gpusync_notifier_view *view,
                                                        const gpusync_group *group,
                                                        gpusync_scope scope);

/** Sets the deadline of the session's later waits.
 * GPUSYNC_TIMEOUT_DEFAULT restores the object's. */
GPUSYNC_DEVICE_API void gpusync_notifier_override_timeout(gpusync_notifier_session *session,
                                                          uint64_t timeout_ns);

/**
 * Sets the value. Nothing is stored once the session has failed.
 *
 * Callers:  one participant between two syncs.
 * Ordering: none; the others see it after the next sync.
 */
GPUSYNC_DEVICE_API void gpusync_notifier_store(const gpusync_notifier_session *session,
                                               uint64_t value);

/** The value, or 0 if the session was refused. Any participant may call it; it orders nothing. */
GPUSYNC_DEVICE_API uint64_t gpusync_notifier_load(const gpusync_notifier_session *session);

/** An acquire and release fence for the caller alone, at the session's scope, or at system scope
 * if the host shares the value. */
GPUSYNC_DEVICE_API void gpusync_notifier_fence(const gpusync_notifier_session *session);

/**
 * Waits for every participant.
 *
 * Callers:  every participant.
 * Ordering: on GPUSYNC_OK, the value and whatever else they wrote before is visible to all.
 * Progress: that of gpusync_group_sync(), gpusync_grid_sync() or gpusync_system_sync(), by scope.
 */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_notifier_sync(gpusync_notifier_session *session);

/**
 * gpusync_notifier_sync(), which also replaces @p value with the root's. It can be repeated back to
 * back, and leaves the notifier's own value alone.
 *
 * Callers: every participant. @p is_root holds in exactly one; the others need not know which.
 */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_notifier_broadcast(gpusync_notifier_session *session, uint64_t *value, int is_root);

/**
 * Replaces @p value with the root's, and does nothing else. At agent scope participants wait only
 * for the root, except that all meet at every 64th call and when the grid's size has changed. It
 * can be repeated back to back from any root, and mixed with the other calls. At other scopes it is
 * gpusync_notifier_broadcast().
 *
 * Callers:  every participant. @p is_root holds in exactly one; the others need not know which.
 * Ordering: none. A release gpusync_fence() in the root before the call pairs with any
 *           participant's acquire one after it.
 * Progress: that of gpusync_notifier_sync(), since some calls do wait for everyone.
 */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_notifier_broadcast_relaxed(gpusync_notifier_session *session, uint64_t *value, int is_root);

GPUSYNC_PRIV_END

#ifndef GPUSYNC_PRIV_LINKED
#include <gpusync/impl/notifier.h>
#endif

#endif
