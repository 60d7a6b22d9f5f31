/* Watched waits. A wait on a word is the one slow loop. A spin is that loop turned inside out: the
 * caller has the loop and the poll, and each tick runs the rest of one pass.
 *
 * The threads of a block that wait for the same share a note, since any number of them may spin. */
#ifndef GPUSYNC_IMPL_WATCH_H
#define GPUSYNC_IMPL_WATCH_H

#include <gpusync/impl/group/errand.h>

GPUSYNC_PRIV_BEGIN

/* The ticks that only count, at first and between two looks at the clock. They are few, and none
 * after a look that finds a check due, since one pass of the caller's loop may itself be slow. */
#define GPUSYNC_PRIV_FIRST_TICKS 32U
#define GPUSYNC_PRIV_FREE_TICKS 15U
/* For the same reason, only a longer gap than this is taken for time in which it did not run. */
#define GPUSYNC_PRIV_LONGEST_PASS_NS 500000000U

GPUSYNC_DEVICE_API void gpusync_watch_override_timeout(gpusync_watch_view *watch,
                                                       uint64_t timeout_ns)
{
    watch->priv_timeout_ns = timeout_ns;
}

GPUSYNC_PRIV_INLINE gpusync_priv_handle gpusync_priv_watch_handle(const gpusync_watch_view *watch)
{
    const gpusync_priv_handle handle = {watch->control, watch->priv_mirror};
    return handle;
}

GPUSYNC_PRIV_INLINE void gpusync_priv_watch_check(gpusync_priv_wait *wait,
                                                  const gpusync_watch_view *watch, uint64_t tag,
                                                  const gpusync_priv_goal *goal, int may_share)
{
    gpusync_group self;
    gpusync_priv_group_make(&self, GPUSYNC_PRIV_THREAD, GPUSYNC_OK, 0, 1, 0);
    self.handle = gpusync_priv_watch_handle(watch);
    gpusync_priv_wait_check(wait, &self, GPUSYNC_SCOPE_AGENT, watch->priv_timeout_ns, 0);
    wait->expected = goal->target;
    wait->seen = goal->seen;
    uint32_t key = gpusync_priv_stir((uint32_t)(tag >> 32), (uint32_t)tag);
    key = gpusync_priv_stir(key + (uint32_t)goal->target, (uint32_t)(uint64_t)goal->word);
    key = gpusync_priv_note_key(wait, key);
    if (!gpusync_priv_note_open(wait, may_share ? key : GPUSYNC_PRIV_UNSHARED))
        return;
    gpusync_priv_host_store(&wait->note->mark, (uint64_t)goal->word);
    gpusync_priv_host_store_u32(&wait->note->peer, (uint32_t)tag);
    gpusync_priv_host_store_u32(&wait->note->first, (uint32_t)(tag >> 32));
    gpusync_priv_note_describe(wait->note, GPUSYNC_PRIV_WAIT_WATCH, goal->compare,
                               gpusync_priv_thread_rank_anew());
    gpusync_priv_note_close(wait);
}

/* Looks once at a word of this @p size, in any memory. */
GPUSYNC_PRIV_INLINE int gpusync_priv_watch_look(gpusync_priv_goal *goal, size_t size, int acquires)
{
    goal->seen =
        gpusync_priv_operate(GPUSYNC_PRIV_LOAD, goal->word, size, 0, 0, acquires, goal->scope);
    return size == sizeof(uint32_t) && goal->compare == GPUSYNC_REACHED
               ? (int32_t)(goal->seen - goal->target) >= 0
               : gpusync_priv_holds(goal->seen, goal->compare, goal->target);
}

GPUSYNC_PRIV_INLINE int gpusync_priv_watch_poll(gpusync_priv_goal *goal, size_t size, int acquires)
{
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t polls = GPUSYNC_ARCH_SLOW_POLLS; polls; polls--)
        if (gpusync_priv_watch_look(goal, size, acquires))
            return 1;
    return 0;
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_watch_await(const gpusync_watch_view *watch,
                                                            gpusync_priv_goal *goal, size_t size,
                                                            int acquires, uint64_t tag, int whose)
{
    const int may_share = 1;
    gpusync_priv_wait own;
    gpusync_priv_wait *wait = gpusync_priv_wait_begin(
        (gpusync_priv_wait *)(whose == GPUSYNC_PRIV_BLOCK ? gpusync_arch_stacked(&own)
                                                          : gpusync_arch_cold(&own)));
    GPUSYNC_PRIV_AWAIT(wait, gpusync_priv_watch_poll(goal, size, acquires), GPUSYNC_PRIV_NO_STATUS,
                       gpusync_priv_watch_check(wait, watch, tag, goal, may_share));
}

GPUSYNC_PRIV_INLINE const uint64_t *gpusync_priv_watched(const volatile void *word)
{
    const union {
        const volatile void *given;
        const uint64_t *plain;
    } at = {word};
    return at.plain;
}

/* @p whose is the kind of group that the caller waits for: itself, or its block. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_watch_wait(const gpusync_watch_view *watch,
                                                           gpusync_priv_goal *goal, size_t size,
                                                           gpusync_order order, uint64_t tag,
                                                           int whose)
{
    const gpusync_priv_handle handle = gpusync_priv_watch_handle(watch);
    const int acquires = (order & GPUSYNC_ORDER_ACQUIRE) != 0;
    const int is_no_word = !goal->word || (uint64_t)goal->word % size != 0;
    if (GPUSYNC_PRIV_UNLIKELY(is_no_word || (uint32_t)goal->compare > GPUSYNC_REACHED ||
                              (uint32_t)order > GPUSYNC_ORDER_ACQ_REL ||
                              (uint32_t)goal->scope > GPUSYNC_SCOPE_SYSTEM))
        return gpusync_priv_conclude(
            handle, gpusync_priv_misuse(
                        handle, is_no_word ? GPUSYNC_PRIV_WHY_WORD : GPUSYNC_PRIV_WHY_ARGUMENT,
                        (uint32_t)tag, 0));
    /* The slow loop is inside the fast one, so that success is one branch from the load. */
    uint32_t polls =
        goal->scope <= GPUSYNC_SCOPE_BLOCK ? GPUSYNC_ARCH_SHARED_POLLS : GPUSYNC_ARCH_FAST_POLLS;
    GPUSYNC_PRIV_NO_UNROLL
    while (!gpusync_priv_watch_look(goal, size, acquires)) {
        gpusync_arch_pause(0);
        if (GPUSYNC_PRIV_LIKELY(--polls))
            continue;
        const gpusync_status status =
            gpusync_priv_watch_await(watch, goal, size, acquires, tag, whose);
        if (status)
            return gpusync_priv_conclude(handle, status);
        break;
    }
    /* Pairs with the release of whoever wrote the word. Without it the caller could read stale data
     * from its cache. */
    if (acquires)
        gpusync_arch_poll_done(goal->scope);
    return GPUSYNC_OK;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_watch_wait_u32(const gpusync_watch_view *watch,
                                                         const volatile uint32_t *word,
                                                         gpusync_compare compare, uint32_t target,
                                                         gpusync_order order, gpusync_scope scope,
                                                         uint64_t tag, uint32_t *seen)
{
    gpusync_priv_goal goal = {gpusync_priv_watched(word), scope, compare, target, 0, 0, 0};
    const gpusync_status status =
        gpusync_priv_watch_wait(watch, &goal, sizeof *word, order, tag, GPUSYNC_PRIV_THREAD);
    if (seen && !status)
        *seen = (uint32_t)goal.seen;
    return status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_watch_wait_u64(const gpusync_watch_view *watch,
                                                         const volatile uint64_t *word,
                                                         gpusync_compare compare, uint64_t target,
                                                         gpusync_order order, gpusync_scope scope,
                                                         uint64_t tag, uint64_t *seen)
{
    gpusync_priv_goal goal = {gpusync_priv_watched(word), scope, compare, target, 0, 0, 0};
    const gpusync_status status =
        gpusync_priv_watch_wait(watch, &goal, sizeof *word, order, tag, GPUSYNC_PRIV_THREAD);
    if (seen && !status)
        *seen = goal.seen;
    return status;
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_watch_wait_once(const gpusync_watch_view *watch,
                                                                gpusync_priv_goal *goal,
                                                                size_t size, uint64_t tag)
{
    GPUSYNC_SHARED(uint32_t, vote, 1);
    gpusync_group block;
    gpusync_priv_errand errand;
    if (!watch)
        return GPUSYNC_MISUSE;
    gpusync_priv_group_voting_block(&block, vote);
    if (gpusync_priv_errand_begin(&errand, &block, GPUSYNC_ORDER_ACQUIRE, goal->scope))
        errand.own = gpusync_priv_watch_wait(watch, goal, size, GPUSYNC_ORDER_ACQUIRE, tag,
                                             GPUSYNC_PRIV_BLOCK);
    const gpusync_status result = gpusync_priv_errand_vote(
        &errand, &block, !errand.own, GPUSYNC_ORDER_ACQUIRE, goal->scope, GPUSYNC_PRIV_NULL);
    if (GPUSYNC_PRIV_LIKELY(!result))
        return GPUSYNC_OK;
    block.handle = gpusync_priv_watch_handle(watch);
    return gpusync_priv_conclude(block.handle,
                                 gpusync_priv_errand_fail(&block, result, errand.own));
}

GPUSYNC_DEVICE_API gpusync_status gpusync_watch_wait_once_u32(uint64_t watch, uint64_t address,
                                                              gpusync_compare compare,
                                                              uint32_t target, gpusync_scope scope,
                                                              uint64_t tag)
{
    gpusync_priv_goal goal = {(const uint64_t *)address, scope, compare, target, 0, 0, 0};
    return gpusync_priv_watch_wait_once((const gpusync_watch_view *)watch, &goal, sizeof target,
                                        tag);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_watch_wait_once_u64(uint64_t watch, uint64_t address,
                                                              gpusync_compare compare,
                                                              uint64_t target, gpusync_scope scope,
                                                              uint64_t tag)
{
    gpusync_priv_goal goal = {(const uint64_t *)address, scope, compare, target, 0, 0, 0};
    return gpusync_priv_watch_wait_once((const gpusync_watch_view *)watch, &goal, sizeof target,
                                        tag);
}

GPUSYNC_DEVICE_API void gpusync_watch_begin(gpusync_spin *spin, const gpusync_watch_view *watch,
                                            uint64_t tag)
{
    /* Member by member, as a group is made. */
    spin->wait.mirror = GPUSYNC_PRIV_NULL;
    spin->wait.waited_ns = 0;
    spin->wait.checked_at = spin->wait.note_is_due = spin->wait.is_fault = 0;
    spin->wait.state = GPUSYNC_PRIV_RECORD_EMPTY;
    spin->wait.place = spin->spoken = GPUSYNC_PRIV_NOWHERE;
    spin->ticks = GPUSYNC_PRIV_FIRST_TICKS;
    spin->check_is_due = spin->has_ended = 0;
    spin->watch.control = watch->control;
    spin->watch.priv_mirror = watch->priv_mirror;
    spin->watch.priv_timeout_ns = watch->priv_timeout_ns;
    spin->tag = tag;
}

/* A lane in lockstep that has left the loop cannot end its spin until the others have. So only the
 * first that is still there speaks, and it hides the note of the one that spoke before it. */
GPUSYNC_PRIV_INLINE void gpusync_priv_spin_check_in_lockstep(gpusync_spin *spin,
                                                             const gpusync_priv_goal *goal)
{
    const int may_share = 0;
    gpusync_priv_wait *wait = &spin->wait;
    const uint64_t lanes = gpusync_arch_active_lanes();
    const uint32_t first = gpusync_arch_lowest_bit(lanes);
    const uint32_t speaks = gpusync_lane_id() == first;
    if (speaks && wait->mirror && spin->spoken >= GPUSYNC_PRIV_FIRST_NOTE &&
        spin->spoken != wait->place)
        gpusync_priv_host_store(&gpusync_priv_note_at(wait, spin->spoken)->outcome, 0);
    wait->note_is_due &= speaks;
    gpusync_priv_watch_check(wait, &spin->watch, spin->tag, goal, may_share);
    spin->spoken = gpusync_arch_shuffle(lanes, wait->place, first);
}

/* A check comes one tick after the look at the clock, so that the caller polls between them. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_spin_tick(gpusync_spin *spin,
                                                          const gpusync_priv_goal *goal)
{
    const int may_share = 1;
    gpusync_priv_wait *wait = &spin->wait;
    if (GPUSYNC_PRIV_LIKELY(spin->ticks)) {
        spin->ticks--;
        gpusync_arch_pause(0);
        return GPUSYNC_OK;
    }
    if (wait->state == GPUSYNC_PRIV_RECORD_EMPTY)
        gpusync_priv_wait_begin(wait);
    if (GPUSYNC_PRIV_UNLIKELY(spin->check_is_due)) {
        if (GPUSYNC_ARCH_IS_LOCKSTEP)
            gpusync_priv_spin_check_in_lockstep(spin, goal);
        else
            gpusync_priv_watch_check(wait, &spin->watch, spin->tag, goal, may_share);
        if (gpusync_priv_wait_is_over(wait) && wait->place)
            gpusync_priv_note_leave(wait);
    }
    if (gpusync_priv_wait_is_over(wait)) {
        spin->check_is_due = 0;
        return gpusync_priv_conclude(gpusync_priv_watch_handle(&spin->watch),
                                     gpusync_priv_failure(gpusync_priv_wait_status(wait)));
    }
    spin->check_is_due = (uint32_t)gpusync_priv_wait_rest(wait, GPUSYNC_PRIV_LONGEST_PASS_NS);
    spin->ticks = spin->check_is_due ? 0 : GPUSYNC_PRIV_FREE_TICKS;
    return GPUSYNC_OK;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_watch_tick_on(gpusync_spin *spin,
                                                        const volatile void *word,
                                                        gpusync_compare compare, uint64_t target,
                                                        uint64_t seen)
{
    const gpusync_priv_goal goal = {
        gpusync_priv_watched(word), GPUSYNC_SCOPE_THREAD, compare, target, 0, 0, seen};
    return gpusync_priv_spin_tick(spin, &goal);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_watch_tick(gpusync_spin *spin)
{
    const gpusync_priv_goal none = GPUSYNC_PRIV_ZERO;
    return gpusync_priv_spin_tick(spin, &none);
}

GPUSYNC_DEVICE_API void gpusync_watch_end(gpusync_spin *spin)
{
    if (GPUSYNC_PRIV_LIKELY(!spin->wait.place))
        return;
    gpusync_priv_wait_end(&spin->wait, GPUSYNC_OK);
    gpusync_priv_note_leave(&spin->wait);
}

GPUSYNC_PRIV_END

#endif
