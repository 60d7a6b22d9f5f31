/** @file
 * Watched waits: a deadline, an abort and a report for a protocol of the caller's own.
 *
 * A tag is any 32-bit number by which the report is to know a wait, or GPUSYNC_HERE() of one.
 *
 * Callers:  any thread, by itself.
 * Progress: what it waits for must be able to run meanwhile, so it cannot be in the caller's warp.
 * Failure:  a timeout belongs to its call, and can be retried. Only the caller learns of it, so
 *           a block must agree to leave, as with gpusync_group_any(). */
#ifndef GPUSYNC_DEVICE_WATCH_H
#define GPUSYNC_DEVICE_WATCH_H

#include <gpusync/device/atomic.h>
#include <gpusync/device/group.h>

/** @p tag, with the line of the source on which this stands. */
#define GPUSYNC_HERE(tag) ((uint64_t)__LINE__ << 32 | (uint32_t)(tag))

GPUSYNC_PRIV_BEGIN

/** Sets the deadline of later waits through this copy of the view. GPUSYNC_TIMEOUT_DEFAULT restores
 * the watch's. */
GPUSYNC_DEVICE_API void gpusync_watch_override_timeout(gpusync_watch_view *watch,
                                                       uint64_t timeout_ns);

/**
 * Waits until the @p word, in global or shared memory, compares so with @p target. On GPUSYNC_OK
 * @p seen, unless NULL, receives its value.
 *
 * Ordering: that of a gpusync_atomic_load_u32() with this @p order and @p scope.
 */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_watch_wait_u32(
    const gpusync_watch_view *watch, const volatile uint32_t *word, gpusync_compare compare,
    uint32_t target, gpusync_order order, gpusync_scope scope, uint64_t tag, uint32_t *seen);

/** As gpusync_watch_wait_u32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_watch_wait_u64(
    const gpusync_watch_view *watch, const volatile uint64_t *word, gpusync_compare compare,
    uint64_t target, gpusync_order order, gpusync_scope scope, uint64_t tag, uint64_t *seen);

/**
 * An acquiring gpusync_watch_wait_u32() for a whole block, in languages that have no local storage.
 * At @p watch in device memory is a copy of the gpusync_watch_view. One thread polls the word at
 * @p address, and all get its status.
 *
 * Callers: every thread of the block, with the same arguments.
 */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_watch_wait_once_u32(uint64_t watch, uint64_t address, gpusync_compare compare,
                            uint32_t target, gpusync_scope scope, uint64_t tag);

/** As gpusync_watch_wait_once_u32(). */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status
gpusync_watch_wait_once_u64(uint64_t watch, uint64_t address, gpusync_compare compare,
                            uint64_t target, gpusync_scope scope, uint64_t tag);

/**
 * Declares @p spin for the loop that follows, and ends it however that is left. The tag gets the
 * line.
 *
 *     GPUSYNC_WATCH(spin, &watch, 7)
 *         while (!ready())
 *             if (gpusync_watch_tick(&spin))
 *                 return;
 */
#ifdef __cplusplus
#define GPUSYNC_WATCH(spin, watch, tag)                                              \
    for (gpusync_priv_scoped_spin spin(watch, GPUSYNC_HERE(tag)); !(spin).has_ended; \
         (spin).has_ended = 1)
#else
#define GPUSYNC_WATCH(spin, watch, tag)                                                   \
    for (gpusync_spin spin __attribute__((cleanup(gpusync_watch_end))),                   \
         *gpusync_priv_begun_##spin __attribute__((unused)) =                             \
             (gpusync_watch_begin(&(spin), watch, GPUSYNC_HERE(tag)), (gpusync_spin *)0); \
         !(spin).has_ended; (spin).has_ended = 1)
#endif

/** Begins one run of a loop, where GPUSYNC_WATCH() cannot be used. It touches no memory. */
GPUSYNC_DEVICE_API void gpusync_watch_begin(gpusync_spin *spin, const gpusync_watch_view *watch,
                                            uint64_t tag);

/** Says that the loop goes round again. The first 32 ticks only count, and the deadline runs from
 * then on, as later ones back off and look at the clock. Once one has failed, so do the rest. It
 * orders no memory. */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_watch_tick(gpusync_spin *spin);

/** gpusync_watch_tick(), which also tells the report that the loop needs the @p word to compare so
 * with @p target, and has @p seen this. It does not read the word. */
GPUSYNC_DEVICE_API GPUSYNC_MUST_USE gpusync_status gpusync_watch_tick_on(gpusync_spin *spin,
                                                                         const volatile void *word,
                                                                         gpusync_compare compare,
                                                                         uint64_t target,
                                                                         uint64_t seen);

/** Ends it. Otherwise reports would go on showing a loop that was slow and is over, in place of its
 * later runs, until a reset. */
GPUSYNC_DEVICE_API void gpusync_watch_end(gpusync_spin *spin);

GPUSYNC_PRIV_END

#ifdef __cplusplus
/* nvcc has no clean-up attribute in device code. */
struct gpusync_priv_scoped_spin : gpusync_spin {
    GPUSYNC_PRIV_MEMBER gpusync_priv_scoped_spin(const gpusync_watch_view *view, uint64_t site)
    {
        gpusync_watch_begin(this, view, site);
    }
    GPUSYNC_PRIV_MEMBER ~gpusync_priv_scoped_spin()
    {
        gpusync_watch_end(this);
    }
    gpusync_priv_scoped_spin(const gpusync_priv_scoped_spin &) = delete;
    gpusync_priv_scoped_spin &operator=(const gpusync_priv_scoped_spin &) = delete;
};
#endif

#ifndef GPUSYNC_PRIV_LINKED
#include <gpusync/impl/watch.h>
#endif

#endif
