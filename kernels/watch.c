/* Verification kernels of watched waits. */
#include "verify.h"

#include "watch_arguments.h"

GPUSYNC_DEVICE gpusync_status spin_in_scope(const gpusync_watch_view *watch,
                                            const struct need *need, gpusync_scope scope)
{
    GPUSYNC_WATCH (spin, watch, need->tag)
        while (gpusync_atomic_load_u64((const uint64_t *)need->word, GPUSYNC_ORDER_ACQUIRE,
                                       scope) != need->target)
            if (gpusync_watch_tick(&spin))
                return gpusync_watch_tick(&spin); /* which must fail as that one did */
    return GPUSYNC_OK;
}

GPUSYNC_DEVICE gpusync_status spin_and_end(const gpusync_watch_view *watch, struct need *need,
                                           gpusync_scope scope)
{
    gpusync_status status = GPUSYNC_OK;
    gpusync_spin spin;
    gpusync_watch_begin(&spin, watch, need->tag);
    while (!status) {
        need->seen =
            gpusync_atomic_load_u64((const uint64_t *)need->word, GPUSYNC_ORDER_ACQUIRE, scope);
        if (need->seen == need->target)
            break;
        need->passes++;
        if (need->pass_ns)
            gpusync_sleep(need->pass_ns);
        status = gpusync_watch_tick_on(&spin, need->word, (gpusync_compare)need->compare,
                                       need->target, need->seen);
    }
    if (!need->forgets_to_end)
        gpusync_watch_end(&spin);
    return status;
}

GPUSYNC_DEVICE gpusync_status await(const gpusync_watch_view *watch, struct need *need,
                                    gpusync_scope scope)
{
    const gpusync_compare compare = (gpusync_compare)need->compare;
    if (need->form == FORM_TICK)
        return spin_in_scope(watch, need, scope);
    if (need->form == FORM_TICK_ON)
        return spin_and_end(watch, need, scope);
    if (need->form == FORM_U64)
        return gpusync_watch_wait_u64(watch, (const uint64_t *)need->word, compare, need->target,
                                      GPUSYNC_ORDER_ACQUIRE, scope, need->tag, &need->seen);
    uint32_t seen = (uint32_t)need->seen;
    const gpusync_status status =
        gpusync_watch_wait_u32(watch, (const uint32_t *)need->word, compare, (uint32_t)need->target,
                               GPUSYNC_ORDER_ACQUIRE, scope, need->tag, &seen);
    need->seen = seen;
    return status;
}

/* Two threads take turns. They are in two blocks, or in two warps. */
GPUSYNC_KERNEL(watch_ping_pong, struct watch_arguments, arguments)
{
    GPUSYNC_SHARED(uint64_t, shared, 1);
    const struct exercise *exercise = &arguments.exercise;
    const gpusync_scope scope = (gpusync_scope)arguments.scope;
    const uint32_t side = gpusync_block_rank() + warp_id();
    uint64_t *word = scope == GPUSYNC_SCOPE_BLOCK ? shared : arguments.word;
    if (!set_and_pick_lane(shared, FIRST_STEP))
        return;
    struct outcome *outcome = begin(exercise);
    for (uint32_t step = side; step < 2 * exercise->rounds; step += 2) {
        struct need need = {
            exercise->mode, GPUSYNC_REACHED, word, FIRST_STEP + step, step, 0, 0, 0, 0};
        if (!count_call(outcome, await(&arguments.watch, &need, scope)))
            return;
        outcome->stale += need.form != FORM_TICK && (uint32_t)need.seen != (uint32_t)need.target;
        if (step)
            check_word(exercise, outcome, exercise->payload, step - 1, 1 - side);
        hold_back(exercise, step / 2 + 1, side, 2);
        write_word(exercise, exercise->payload, step, side);
        if (need.form == FORM_U32)
            gpusync_atomic_add_u32((uint32_t *)word, 1, GPUSYNC_ORDER_RELEASE, scope);
        else
            gpusync_atomic_add_u64(word, 1, GPUSYNC_ORDER_RELEASE, scope);
    }
}

/* Each thread waits for its own need, and tries up to `rounds` times. */
GPUSYNC_KERNEL(watch_needs, struct watch_arguments, arguments)
{
    struct need *need = &arguments.needs[flat_thread()];
    if (need->form == FORM_NONE)
        return;
    struct outcome *outcome = begin(&arguments.exercise);
    gpusync_watch_override_timeout(&arguments.watch, arguments.exercise.timeout_ns);
    do
        outcome->status = await(&arguments.watch, need, GPUSYNC_SCOPE_SYSTEM);
    while (outcome->status == GPUSYNC_TIMEOUT && ++outcome->timeouts < arguments.exercise.rounds);
}
