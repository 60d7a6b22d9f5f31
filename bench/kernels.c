/* Our side of the benchmark, with default settings; and the floors, which use no primitive. */
#include <gpusync/device.h>

#include "work.h"

GPUSYNC_PRIV_INLINE void grid_rounds(const struct arguments *arguments, int skewed)
{
    OPEN_BLOCK(block);
    gpusync_grid_session grid;
    if (gpusync_grid_open(&grid, &arguments->grid, &block) != GPUSYNC_OK)
        return;
    const struct words words = words_of(&arguments->work);
    FOR_ROUNDS (&arguments->work, round) {
        if (skewed)
            skew(&arguments->work, round);
        write_word(&arguments->work, words, round);
        if (gpusync_grid_sync(&grid) != GPUSYNC_OK)
            return;
        check_word(&arguments->work, words, round);
    }
}

GPUSYNC_KERNEL(grid, struct arguments, arguments)
{
    grid_rounds(&arguments, 0);
}

GPUSYNC_KERNEL(grid_skewed, struct arguments, arguments)
{
    grid_rounds(&arguments, 1);
}

GPUSYNC_KERNEL(grid_relaxed, struct arguments, arguments)
{
    OPEN_BLOCK(block);
    gpusync_grid_session grid;
    gpusync_grid_open(&grid, &arguments.grid, &block);
    FOR_ROUNDS (&arguments.work, round) {
        if (gpusync_grid_sync_relaxed(&grid) != GPUSYNC_OK)
            return;
    }
}

GPUSYNC_PRIV_INLINE void broadcast_rounds(const struct arguments *arguments, gpusync_order order)
{
    OPEN_BLOCK(block);
    const struct work *work = &arguments->work;
    gpusync_notifier_session notifier;
    if (gpusync_notifier_open(&notifier, &arguments->notifier, &block, GPUSYNC_SCOPE_AGENT) !=
        GPUSYNC_OK)
        return;
    uint32_t root = 0;
    FOR_ROUNDS (work, round) {
        uint64_t value = stamp_of(work, round) + gpusync_block_id(0);
        const int is_root = gpusync_block_id(0) == root && gpusync_thread_id(0) == 0;
        if (order ? gpusync_notifier_broadcast(&notifier, &value, is_root)
                  : gpusync_notifier_broadcast_relaxed(&notifier, &value, is_root))
            return;
        expect(work, value == stamp_of(work, round) + root);
        root = next_block(root);
    }
}

GPUSYNC_KERNEL(broadcast, struct arguments, arguments)
{
    broadcast_rounds(&arguments, GPUSYNC_ORDER_ACQ_REL);
}

GPUSYNC_KERNEL(broadcast_relaxed, struct arguments, arguments)
{
    broadcast_rounds(&arguments, GPUSYNC_ORDER_RELAXED);
}

#define SUM_KERNEL(name, count, order, call)                                      \
    GPUSYNC_KERNEL(name, struct arguments, arguments)                             \
    {                                                                             \
        OPEN_BLOCK(block);                                                        \
        gpusync_grid_session grid;                                                \
        gpusync_grid_open(&grid, &arguments.grid, &block);                        \
        SUM_ROUNDS(&arguments.work, count, order, if (call(count, order)) return) \
    }
#define OF_THREADS(count, order) \
    gpusync_grid_reduce_threads_f64(&grid, GPUSYNC_OP_SUM, sums, count, order)
#define IN_TWO_CALLS(count, order)                           \
    (gpusync_group_reduce_f64(&block, GPUSYNC_OP_SUM, sums), \
     gpusync_grid_reduce_f64(&grid, GPUSYNC_OP_SUM, sums, order))

SUM_KERNEL(sum, 1, GPUSYNC_ORDER_ACQ_REL, OF_THREADS)
SUM_KERNEL(sum_relaxed, 1, GPUSYNC_ORDER_RELAXED, OF_THREADS)
SUM_KERNEL(sum_four, 4, GPUSYNC_ORDER_ACQ_REL, OF_THREADS)
SUM_KERNEL(pair, 1, GPUSYNC_ORDER_ACQ_REL, IN_TWO_CALLS)
SUM_KERNEL(pair_relaxed, 1, GPUSYNC_ORDER_RELAXED, IN_TWO_CALLS)

GPUSYNC_PRIV_INLINE void reduce_rounds(const struct arguments *arguments, gpusync_order order)
{
    OPEN_BLOCK(block);
    const struct work *work = &arguments->work;
    gpusync_grid_session grid;
    if (gpusync_grid_open(&grid, &arguments->grid, &block) != GPUSYNC_OK)
        return;
    FOR_ROUNDS (work, round) {
        uint32_t value = stamp_of(work, round) + gpusync_block_id(0);
        if (gpusync_grid_reduce_u32(&grid, GPUSYNC_OP_SUM, &value, order) != GPUSYNC_OK)
            return;
        expect(work, value == sum_of(stamp_of(work, round), gpusync_grid_dim(0)));
    }
}

GPUSYNC_KERNEL(reduce, struct arguments, arguments)
{
    reduce_rounds(&arguments, GPUSYNC_ORDER_ACQ_REL);
}

GPUSYNC_KERNEL(reduce_value, struct arguments, arguments)
{
    reduce_rounds(&arguments, GPUSYNC_ORDER_RELAXED);
}

/* Each block is a rank. A relaxed barrier orders no payload, so it has none. */
GPUSYNC_PRIV_INLINE void lsa_rounds(const struct work *work, const gpusync_lsa_view *view,
                                    gpusync_order order)
{
    OPEN_BLOCK(block);
    gpusync_team team;
    gpusync_lsa_session lsa;
    gpusync_team_lsa(&team, &view->window);
    if (gpusync_lsa_open(&lsa, view, &block, &team, 0) != GPUSYNC_OK)
        return;
    const struct words words = words_of(work);
    FOR_ROUNDS (work, round) {
        if (order != GPUSYNC_ORDER_RELAXED)
            write_word(work, words, round);
        if (gpusync_lsa_sync(&lsa, order) != GPUSYNC_OK)
            return;
        if (order != GPUSYNC_ORDER_RELAXED)
            check_word(work, words, round);
    }
}

GPUSYNC_KERNEL(lsa, struct arguments, arguments)
{
    lsa_rounds(&arguments.work, &arguments.ranks[gpusync_block_id(0)], GPUSYNC_ORDER_ACQ_REL);
}

GPUSYNC_KERNEL(lsa_relaxed, struct arguments, arguments)
{
    lsa_rounds(&arguments.work, &arguments.ranks[gpusync_block_id(0)], GPUSYNC_ORDER_RELAXED);
}

/* One block on each device. */
GPUSYNC_KERNEL(lsa_devices, struct arguments, arguments)
{
    OPEN_BLOCK(block);
    const struct work *work = &arguments.work;
    gpusync_team team;
    gpusync_lsa_session lsa;
    gpusync_team_lsa(&team, &arguments.window);
    if (gpusync_lsa_open(&lsa, &arguments.ranks[0], &block, &team, 0) != GPUSYNC_OK)
        return;
    const uint32_t *theirs = (const uint32_t *)gpusync_window_peer(&arguments.window, 0, &team,
                                                                   (team.rank + 1) % team.size);
    const struct words words = {work->payload + gpusync_thread_id(0),
                                theirs + gpusync_thread_id(0)};
    FOR_ROUNDS (work, round) {
        write_word(work, words, round);
        if (gpusync_lsa_sync(&lsa, GPUSYNC_ORDER_ACQ_REL) != GPUSYNC_OK)
            return;
        check_word(work, words, round);
    }
}

/* Nodes share no memory, so there is no payload. */
GPUSYNC_KERNEL(world, struct world_arguments, arguments)
{
    OPEN_BLOCK(block);
    gpusync_world_session session;
    gpusync_world_open(&session, &arguments.view, &block);
    for (uint32_t round = 0; round < arguments.rounds; round++)
        if (gpusync_world_sync(&session) != GPUSYNC_OK)
            return;
}

GPUSYNC_KERNEL(warp_sync, struct arguments, arguments)
{
    GPUSYNC_SHARED(uint32_t, words, (size_t)2 * GROUP_THREADS);
    gpusync_group warp;
    gpusync_group_warp(&warp);
    GROUP_SYNC_ROUNDS(&arguments.work, words, gpusync_group_sync(&warp))
}

GPUSYNC_KERNEL(warp_broadcast, struct arguments, arguments)
{
    gpusync_group warp;
    gpusync_group_warp(&warp);
    GROUP_VALUE_ROUNDS(&arguments.work, gpusync_warp_width(),
                       gpusync_group_broadcast_u32(&warp, &value, round % gpusync_warp_width()),
                       stamp + round % gpusync_warp_width());
}

GPUSYNC_KERNEL(warp_reduce, struct arguments, arguments)
{
    gpusync_group warp;
    gpusync_group_warp(&warp);
    GROUP_VALUE_ROUNDS(&arguments.work, gpusync_warp_width(),
                       gpusync_group_reduce_u32(&warp, GPUSYNC_OP_SUM, &value),
                       sum_of(stamp, gpusync_warp_width()));
}

GPUSYNC_KERNEL(block_sync, struct arguments, arguments)
{
    GPUSYNC_SHARED(uint32_t, words, (size_t)2 * GROUP_THREADS);
    OPEN_BLOCK(block);
    GROUP_SYNC_ROUNDS(&arguments.work, words, gpusync_group_sync(&block))
}

GPUSYNC_KERNEL(block_broadcast, struct arguments, arguments)
{
    OPEN_BLOCK(block);
    GROUP_VALUE_ROUNDS(&arguments.work, GROUP_THREADS,
                       gpusync_group_broadcast_u32(&block, &value, round % GROUP_THREADS),
                       stamp + round % GROUP_THREADS);
}

GPUSYNC_KERNEL(block_reduce, struct arguments, arguments)
{
    OPEN_BLOCK(block);
    GROUP_VALUE_ROUNDS(&arguments.work, GROUP_THREADS,
                       gpusync_group_reduce_u32(&block, GPUSYNC_OP_SUM, &value),
                       sum_of(stamp, GROUP_THREADS));
}

GPUSYNC_KERNEL(round_trip, struct arguments, arguments)
{
    gpusync_group thread;
    gpusync_signal_session signals;
    gpusync_group_thread(&thread);
    if (gpusync_signal_open(&signals, &arguments.signals, &thread) != GPUSYNC_OK)
        return;
    for (uint32_t round = 1; round <= arguments.work.rounds; round++) {
        if (gpusync_signal_wait(&signals, TO_DEVICE, GPUSYNC_EQ, round, GPUSYNC_TIMEOUT_DEFAULT,
                                GPUSYNC_PRIV_NULL) != GPUSYNC_OK)
            return;
        arguments.mailbox[ANSWER] = ~arguments.mailbox[QUESTION];
        gpusync_signal_set(&signals, TO_HOST, round);
    }
}

GPUSYNC_PRIV_INLINE void await_flag(const uint64_t *flag, uint64_t value, gpusync_scope scope)
{
    while (gpusync_arch_poll(flag, scope) != value)
        gpusync_arch_pause(0);
    /* Pairs with the release in raise_flag(), or with the host's. */
    gpusync_arch_poll_done(scope);
}

GPUSYNC_PRIV_INLINE void raise_flag(uint64_t *flag, uint64_t value, gpusync_scope scope)
{
    /* Pairs with the acquire in await_flag(), or with the host's. */
    gpusync_arch_fence_release(scope);
    gpusync_arch_store(flag, value, scope);
}

GPUSYNC_KERNEL(round_trip_bare, struct arguments, arguments)
{
    for (uint32_t round = 1; round <= arguments.work.rounds; round++) {
        await_flag(&arguments.mailbox[TO_DEVICE], round, GPUSYNC_SCOPE_SYSTEM);
        arguments.mailbox[ANSWER] = ~arguments.mailbox[QUESTION];
        raise_flag(&arguments.mailbox[TO_HOST], round, GPUSYNC_SCOPE_SYSTEM);
    }
}

/* Two blocks take turns, and each round is one hop. */
GPUSYNC_KERNEL(hop, struct arguments, arguments)
{
    for (uint32_t round = gpusync_block_id(0); round < arguments.work.rounds; round += 2) {
        await_flag((uint64_t *)arguments.state, round, GPUSYNC_SCOPE_AGENT);
        raise_flag((uint64_t *)arguments.state, round + 1, GPUSYNC_SCOPE_AGENT);
    }
}

#define RAISE(word) \
    gpusync_atomic_store_u32(word, round + 1, GPUSYNC_ORDER_RELEASE, GPUSYNC_SCOPE_AGENT)

GPUSYNC_KERNEL(watch_wait, struct arguments, arguments)
{
    uint32_t *word = (uint32_t *)arguments.state;
    HOP_ROUNDS(
        &arguments.work,
        if (gpusync_watch_wait_u32(&arguments.watch, word, GPUSYNC_EQ, round, GPUSYNC_ORDER_ACQUIRE,
                                   GPUSYNC_SCOPE_AGENT, GPUSYNC_HERE(round), NULL)) return,
        RAISE(word))
}

GPUSYNC_PRIV_INLINE int spin_until(const gpusync_watch_view *watch, const uint32_t *word,
                                   uint32_t round)
{
    GPUSYNC_WATCH (spin, watch, round)
        while (gpusync_atomic_load_u32(word, GPUSYNC_ORDER_ACQUIRE, GPUSYNC_SCOPE_AGENT) != round)
            if (gpusync_watch_tick(&spin))
                return 0;
    return 1;
}

GPUSYNC_KERNEL(watch_tick, struct arguments, arguments)
{
    uint32_t *word = (uint32_t *)arguments.state;
    HOP_ROUNDS(&arguments.work, if (!spin_until(&arguments.watch, word, round)) return, RAISE(word))
}

GPUSYNC_PRIV_INLINE void mutex_rounds(const struct arguments *arguments, int is_skewed)
{
    OPEN_BLOCK(block);
    gpusync_mutex_session mutex;
    gpusync_mutex_open(&mutex, &arguments->locks, &block);
    LOCK_ROUNDS(&arguments->work, 0, is_skewed,
                if (gpusync_mutex_lock(&mutex, 0, GPUSYNC_TIMEOUT_DEFAULT)) return,
                if (gpusync_mutex_unlock(&mutex, 0)) return)
}

GPUSYNC_KERNEL(mutex, struct arguments, arguments)
{
    mutex_rounds(&arguments, 0);
}

GPUSYNC_KERNEL(mutex_skewed, struct arguments, arguments)
{
    mutex_rounds(&arguments, 1);
}

GPUSYNC_KERNEL(semaphore, struct arguments, arguments)
{
    OPEN_BLOCK(block);
    gpusync_semaphore_session semaphore;
    gpusync_semaphore_open(&semaphore, &arguments.locks, &block, PERMITS, PERMITS);
    LOCK_ROUNDS(&arguments.work, gpusync_block_id(0), 0,
                if (gpusync_semaphore_acquire(&semaphore, 0, GPUSYNC_TIMEOUT_DEFAULT)) return,
                if (gpusync_semaphore_release(&semaphore, 0, 1)) return)
}

GPUSYNC_KERNEL(empty, struct work, work)
{
    (void)work;
}

/* Waits for a participant that does not exist. */
GPUSYNC_KERNEL(stuck, struct arguments, arguments)
{
    OPEN_BLOCK(block);
    gpusync_grid_session grid;
    gpusync_grid_open_subset(&grid, &arguments.grid, &block, gpusync_block_count() + 1,
                             gpusync_block_rank());
    expect(&arguments.work, gpusync_grid_sync(&grid) == GPUSYNC_ABORTED);
}
