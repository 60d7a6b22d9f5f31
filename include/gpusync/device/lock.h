/** @file
 * Mutexes, semaphores and latches. An array of locks serves as any of them, by how it is opened.
 * Every session on one lock must be of the same kind, with the same numbers.
 *
 * Callers:  every thread of the session's group, with the same arguments. The group counts once.
 * Ordering: what a group wrote before it unlocked, released or counted down is visible to the group
 *           that this lets through.
 * Progress: turns are in order of arrival. A group that is smaller than its warp takes and gives
 *           back a mutex or a permit within GPUSYNC_IN_TURNS(). It waits for a latch outside that,
 *           once its warp has made its own arrivals.
 * Failure:  a call that fails, other than for its index, fails that lock until a reset. It lets
 *           nobody else in, and its other waiters leave promptly with that status. Results are
 *           written only on GPUSYNC_OK. */
#ifndef GPUSYNC_DEVICE_LOCK_H
#define GPUSYNC_DEVICE_LOCK_H

#include <gpusync/device/lanes.h>
#include <gpusync/device/signal.h>

GPUSYNC_PRIV_BEGIN

/** Makes a view of @p count agent-scope locks in device memory that was zero before their first
 * use. They have a deadline, but no abort and no report. */
GPUSYNC_DEVICE_API gpusync_status gpusync_lock_view_init(gpusync_lock_view *view,
                                                         gpusync_lock_state *states,
                                                         uint32_t count);

/** Makes @p count block-scope locks in shared memory. @p group includes all who will use them, and
 * is synchronised. They are watched over as shared-memory signals are. */
GPUSYNC_DEVICE_API gpusync_status gpusync_lock_view_init_shared(gpusync_lock_view *view,
                                                                gpusync_lock_state *states,
                                                                uint32_t count,
                                                                const gpusync_group *group);

/** Opens the locks as mutexes, which start unlocked. It reads no memory. */
GPUSYNC_DEVICE_API gpusync_status gpusync_mutex_open(gpusync_mutex_session *session,
                                                     const gpusync_lock_view *view,
                                                     const gpusync_group *group);

/** Waits for the group's turn, and holds the mutex. It is not recursive. */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_mutex_lock(const gpusync_mutex_session *session, uint32_t index, uint64_t timeout_ns);

/** Holds it if nobody does and nobody waits. @p locked receives whether. */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_mutex_try_lock(const gpusync_mutex_session *session, uint32_t index, int *locked);

/** Lets the next one in. It is a misuse unless a group with the same first thread holds it, in this
 * launch. A waiter's failure does not fail it, except through the sync of a span in that block. */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_mutex_unlock(const gpusync_mutex_session *session, uint32_t index);

/** Opens the locks as semaphores that start with so many @p permits, and may never have more than
 * @p limit, which is from 1 to GPUSYNC_LOCK_MAX_COUNT. The two are equal for a pool, and a queue's
 * count of items starts at 0. */
GPUSYNC_DEVICE_API gpusync_status gpusync_semaphore_open(gpusync_semaphore_session *session,
                                                         const gpusync_lock_view *view,
                                                         const gpusync_group *group,
                                                         uint32_t permits, uint32_t limit);

/** Waits for the group's turn, and takes a permit. */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_semaphore_acquire(
    const gpusync_semaphore_session *session, uint32_t index, uint64_t timeout_ns);

/** Takes one if it is free, and no waiter's. @p acquired receives whether. */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_semaphore_try_acquire(
    const gpusync_semaphore_session *session, uint32_t index, int *acquired);

/** Gives @p count permits. Any group may, but going beyond the limit is a misuse. */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_semaphore_release(const gpusync_semaphore_session *session, uint32_t index, uint32_t count);

/** Opens the locks as latches that open after @p count arrivals, and then stay open until they are
 * zeroed or reset. */
GPUSYNC_DEVICE_API gpusync_status gpusync_latch_open(gpusync_latch_session *session,
                                                     const gpusync_lock_view *view,
                                                     const gpusync_group *group, uint32_t count);

/** Makes @p count arrivals, without waiting. More than the latch lacks is a misuse. */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_latch_count_down(const gpusync_latch_session *session, uint32_t index, uint32_t count);

/** Waits until the latch is open. */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_latch_wait(const gpusync_latch_session *session, uint32_t index, uint64_t timeout_ns);

/** Looks once: @p is_open receives whether it is. If so, the ordering is that of a wait. */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_latch_try_wait(const gpusync_latch_session *session, uint32_t index, int *is_open);

GPUSYNC_PRIV_END

#ifndef GPUSYNC_PRIV_LINKED
#include <gpusync/impl/lock/latch.h>
#include <gpusync/impl/lock/turns.h>
#endif

#endif
