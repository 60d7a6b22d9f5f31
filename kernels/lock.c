/* Verification kernels of mutexes, semaphores and latches. */
#include "verify.h"

#include "lock_arguments.h"

#define OPEN_LOCKS(block, view)                        \
    GPUSYNC_SCRATCH(scratch);                          \
    GPUSYNC_SHARED(gpusync_lock_state, states, LOCKS); \
    gpusync_group block;                               \
    gpusync_lock_view view = arguments.view;           \
    open_locks(&(block), scratch, &(view), states, &arguments)

GPUSYNC_PRIV_INLINE void open_locks(gpusync_group *block, gpusync_scratch *scratch,
                                    gpusync_lock_view *view, gpusync_lock_state *states,
                                    const struct lock_arguments *arguments)
{
    const struct exercise *exercise = &arguments->exercise;
    gpusync_group_block(block, scratch);
    if (exercise->mode & LOCK_BARE_STATE)
        gpusync_lock_view_init(view, view->states, view->count);
    if (!(exercise->mode & LOCK_SHARED))
        return;
    /* Whoever did not wait for this thread would find what was there before. */
    if (gpusync_thread_rank() == 0)
        gpusync_sleep(10 * exercise->late_ns);
    gpusync_lock_view_init_shared(view, states, LOCKS, block);
}

/* The holder checks what the last one wrote, and its last thread writes anew. */
GPUSYNC_DEVICE void hold(const struct lock_arguments *arguments, const gpusync_group *group,
                         struct outcome *outcome, uint32_t round)
{
    const struct exercise *exercise = &arguments->exercise;
    const gpusync_order relaxed = GPUSYNC_ORDER_RELAXED;
    const int is_last = gpusync_group_thread_rank(group) == gpusync_group_size(group) - 1;
    const int is_alone = arguments->limit <= 1;
    struct guarded *guarded = arguments->guarded;
    const uint32_t turns = is_alone ? guarded->turns : 0;
    outcome->stale += turns && guarded->word != word_of(turns + *exercise->salt, 0);
    if (gpusync_group_sync(group) || !is_last)
        return;
    const uint32_t company =
        gpusync_atomic_add_u32(&guarded->inside, 1, relaxed, GPUSYNC_SCOPE_AGENT) + 1;
    outcome->company = company > outcome->company ? company : outcome->company;
    if (!is_alone || (turns + round) % exercise->late_every == 0)
        gpusync_sleep(exercise->late_ns);
    if (is_alone) {
        guarded->turns = turns + 1;
        guarded->word = word_of(turns + 1 + *exercise->salt, 0);
    }
    gpusync_atomic_add_u32(&guarded->inside, ~0U, relaxed, GPUSYNC_SCOPE_AGENT);
}

struct either {
    gpusync_mutex_session mutex;
    gpusync_semaphore_session semaphore;
};

GPUSYNC_DEVICE gpusync_status take_turn(const struct lock_arguments *arguments,
                                        const struct either *locks, const gpusync_group *group,
                                        struct outcome *outcome, uint32_t round)
{
    const struct exercise *exercise = &arguments->exercise;
    gpusync_status status = GPUSYNC_OK;
    int is_held = 0;
    if ((exercise->mode & LOCK_TRIES) && round % 2)
        status = arguments->limit ? gpusync_semaphore_try_acquire(&locks->semaphore, 1, &is_held)
                                  : gpusync_mutex_try_lock(&locks->mutex, 1, &is_held);
    if (!status && !is_held)
        status = arguments->limit
                     ? gpusync_semaphore_acquire(&locks->semaphore, 1, exercise->timeout_ns)
                     : gpusync_mutex_lock(&locks->mutex, 1, exercise->timeout_ns);
    if (status)
        return status;
    hold(arguments, group, outcome, round);
    return arguments->limit ? gpusync_semaphore_release(&locks->semaphore, 1, 1)
                            : gpusync_mutex_unlock(&locks->mutex, 1);
}

/* Every group of the kind that the blocks can hold takes turns at one lock. */
GPUSYNC_KERNEL(lock_exclude, struct lock_arguments, arguments)
{
    OPEN_LOCKS(block, view);
    const struct exercise *exercise = &arguments.exercise;
    gpusync_group group;
    struct either locks;
    if (make_group(&group, &block, exercise->group) != GPUSYNC_OK)
        return;
    struct outcome *outcome = begin(exercise);
    gpusync_mutex_open(&locks.mutex, &view, &group);
    gpusync_semaphore_open(&locks.semaphore, &view, &group, arguments.start,
                           arguments.limit + !arguments.limit);
    for (uint32_t round = 1; round <= exercise->rounds && !outcome->status; round++)
        GPUSYNC_IN_TURNS (&group)
            count_call(outcome, take_turn(&arguments, &locks, &group, outcome, round));
}

/* Threads that do not take turns, as they would be written for NVIDIA alone. */
GPUSYNC_KERNEL(lock_without_turns, struct lock_arguments, arguments)
{
    gpusync_group thread;
    struct either locks;
    const uint32_t index = flat_thread() % 2;
    struct outcome *outcome = begin(&arguments.exercise);
    gpusync_group_thread(&thread);
    if (arguments.limit) {
        gpusync_semaphore_open(&locks.semaphore, &arguments.view, &thread, arguments.start,
                               arguments.limit);
        if (count_call(outcome,
                       gpusync_semaphore_acquire(&locks.semaphore, index, GPUSYNC_TIMEOUT_DEFAULT)))
            outcome->status = gpusync_semaphore_release(&locks.semaphore, index, 1);
        return;
    }
    gpusync_mutex_open(&locks.mutex, &arguments.view, &thread);
    if (count_call(outcome, gpusync_mutex_lock(&locks.mutex, index, GPUSYNC_TIMEOUT_DEFAULT)))
        outcome->status = gpusync_mutex_unlock(&locks.mutex, index);
}

/* Two blocks of two warps lock a mutex. The absent warp of the first to hold it then returns. The
 * wait's deadline is late_ns. */
GPUSYNC_KERNEL(lock_lose_a_warp, struct lock_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    const struct exercise *exercise = &arguments.exercise;
    gpusync_group group;
    gpusync_mutex_session mutex;
    join(&group, scratch, exercise->group);
    gpusync_group_override_timeout(&group, exercise->timeout_ns);
    gpusync_mutex_open(&mutex, &arguments.view, &group);
    const gpusync_status status = gpusync_mutex_lock(&mutex, 0, exercise->late_ns);
    if (status || warp_id() != exercise->absent)
        begin(exercise)->status = status ? status : gpusync_mutex_unlock(&mutex, 0);
}

/* Makes the @p group that acts for the caller: its warp, or with device memory its block. */
GPUSYNC_PRIV_INLINE uint32_t pick_side(gpusync_group *group, const gpusync_group *block,
                                       uint32_t mode)
{
    *group = *block;
    if (mode & LOCK_SHARED)
        gpusync_group_warp(group);
    return gpusync_block_rank() + gpusync_group_tile_rank(group);
}

/* One side fills a ring, and the other empties it. Lock 0 counts the items, and lock 1 the room,
 * which comes back two slots at a time. */
GPUSYNC_KERNEL(lock_ring, struct lock_arguments, arguments)
{
    OPEN_LOCKS(block, view);
    const struct exercise *exercise = &arguments.exercise;
    gpusync_group group;
    gpusync_semaphore_session taken;
    gpusync_semaphore_session given;
    const uint32_t side = pick_side(&group, &block, exercise->mode);
    const uint32_t rank = gpusync_group_thread_rank(&group);
    const uint32_t size = gpusync_group_size(&group);
    struct outcome *outcome = begin(exercise);
    gpusync_semaphore_open(&taken, &view, &group, side ? 0 : RING_SLOTS, RING_SLOTS);
    gpusync_semaphore_open(&given, &view, &group, side ? RING_SLOTS : 0, RING_SLOTS);
    for (uint32_t round = 1; round <= exercise->rounds; round++) {
        uint32_t *slot = exercise->payload + (size_t)2 * size * (round % RING_SLOTS);
        if (!count_call(outcome, gpusync_semaphore_acquire(&taken, 1 - side, exercise->timeout_ns)))
            return;
        if (rank == size - 1)
            hold_back(exercise, round, side, 2);
        if (side)
            check_word(exercise, outcome, slot, round, size - 1 - rank);
        else
            write_word(exercise, slot, round, rank);
        outcome->status |= gpusync_semaphore_release(&given, side, side ? 2 - round % 2 * 2 : 1);
    }
}

/* All meet at a new latch in each round. In shared memory that is the same one, made anew. */
GPUSYNC_KERNEL(lock_meet, struct lock_arguments, arguments)
{
    OPEN_LOCKS(block, view);
    const struct exercise *exercise = &arguments.exercise;
    gpusync_group group;
    gpusync_latch_session latches;
    const uint32_t self = pick_side(&group, &block, exercise->mode);
    const uint32_t groups = gpusync_block_count() * gpusync_group_tile_count(&group);
    const uint32_t rank = gpusync_group_thread_rank(&group);
    const uint32_t size = gpusync_group_size(&group);
    struct outcome *outcome = begin(exercise);
    gpusync_latch_open(&latches, &view, &group, groups * size);
    for (uint32_t round = 1; round <= exercise->rounds; round++) {
        const uint32_t index = exercise->mode & LOCK_SHARED ? 0 : round - 1;
        int passed = 0;
        if ((exercise->mode & LOCK_SHARED) && !gpusync_group_sync(&block))
            gpusync_lock_view_init_shared(&view, states, 1, &block);
        if (rank == size - 1)
            hold_back(exercise, round, self, groups);
        write_word(exercise, exercise->payload, round, self * size + rank);
        gpusync_status status = gpusync_latch_count_down(&latches, index, size);
        if (!status && round % 3 == 0)
            status = gpusync_latch_try_wait(&latches, index, &passed);
        if (!count_call(outcome, status || passed
                                     ? status
                                     : gpusync_latch_wait(&latches, index, exercise->timeout_ns)))
            return;
        check_word(exercise, outcome, exercise->payload, round,
                   partner(self, groups, round) * size + size - 1 - rank);
    }
}

GPUSYNC_PRIV_INLINE gpusync_status act(const struct lock_arguments *arguments,
                                       const gpusync_lock_view *view, const gpusync_group *group,
                                       const struct step *step, int *answer)
{
    struct either locks;
    gpusync_latch_session latches;
    if (step->action >= COUNT_DOWN)
        gpusync_latch_open(&latches, view, group, arguments->start);
    else if (step->action >= ACQUIRE)
        gpusync_semaphore_open(&locks.semaphore, view, group, arguments->start, arguments->limit);
    else
        gpusync_mutex_open(&locks.mutex, view, group);
    switch (step->action) {
    case LOCK:
        return gpusync_mutex_lock(&locks.mutex, step->index, step->timeout_ns);
    case TRY_LOCK:
        return gpusync_mutex_try_lock(&locks.mutex, step->index, answer);
    case UNLOCK:
        return gpusync_mutex_unlock(&locks.mutex, step->index);
    case ACQUIRE:
        return gpusync_semaphore_acquire(&locks.semaphore, step->index, step->timeout_ns);
    case TRY_ACQUIRE:
        return gpusync_semaphore_try_acquire(&locks.semaphore, step->index, answer);
    case RELEASE:
        return gpusync_semaphore_release(&locks.semaphore, step->index, step->count);
    case COUNT_DOWN:
        return gpusync_latch_count_down(&latches, step->index, step->count);
    case WAIT:
        return gpusync_latch_wait(&latches, step->index, step->timeout_ns);
    default:
        return gpusync_latch_try_wait(&latches, step->index, answer);
    }
}

/* Each warp follows its script. */
GPUSYNC_KERNEL(lock_script, struct lock_arguments, arguments)
{
    OPEN_LOCKS(block, view);
    gpusync_group warp;
    gpusync_mutex_session watching;
    gpusync_watch_view unseen = GPUSYNC_PRIV_ZERO;
    gpusync_group_warp(&warp);
    gpusync_mutex_open(&watching, &arguments.view, &warp);
    gpusync_watch_override_timeout(&unseen, arguments.exercise.timeout_ns);
    const int is_last = gpusync_group_thread_rank(&warp) == gpusync_group_size(&warp) - 1;
    const uint32_t actor =
        gpusync_block_rank() * gpusync_group_tile_count(&warp) + gpusync_group_tile_rank(&warp);
    for (struct step *step = arguments.steps + (size_t)actor * SCRIPT_STEPS; step->action != END;
         step++) {
        int answer = UNANSWERED;
        gpusync_status status = GPUSYNC_OK;
        if (step->action == AWAIT_HOST && is_last)
            status = gpusync_watch_wait_u32(&unseen, arguments.gate, GPUSYNC_GE, step->count,
                                            GPUSYNC_ORDER_RELAXED, GPUSYNC_SCOPE_SYSTEM, 0,
                                            GPUSYNC_PRIV_NULL);
        else if (step->action == DRAW && is_last)
            answer = (int)gpusync_atomic_add_u32(&arguments.guarded->inside, 1,
                                                 GPUSYNC_ORDER_RELAXED, GPUSYNC_SCOPE_AGENT);
        else if (step->action >= LOCK)
            status = act(&arguments, &view, &warp, step, &answer);
        if (is_last) {
            step->answer = answer;
            gpusync_atomic_store_u32(&step->status, status, GPUSYNC_ORDER_RELAXED,
                                     GPUSYNC_SCOPE_SYSTEM);
        }
        gpusync_group_sync(&warp);
    }
}
