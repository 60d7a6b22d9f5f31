/* Views of locks, and sessions on them. */
#ifndef GPUSYNC_IMPL_LOCK_SESSION_H
#define GPUSYNC_IMPL_LOCK_SESSION_H

GPUSYNC_PRIV_BEGIN

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_lock_view_make(gpusync_lock_view *view,
                                                               gpusync_lock_state *states,
                                                               uint32_t count, gpusync_scope scope)
{
    const gpusync_lock_view empty = GPUSYNC_PRIV_ZERO;
    *view = empty;
    if (!states || (uint64_t)states % sizeof(uint64_t) != 0 || count == 0)
        return GPUSYNC_MISUSE;
    view->states = states;
    view->count = count;
    view->priv_scope = scope;
    view->priv_mirror = GPUSYNC_PRIV_NO_MIRROR;
    return GPUSYNC_OK;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_lock_view_init(gpusync_lock_view *view,
                                                         gpusync_lock_state *states, uint32_t count)
{
    return gpusync_priv_lock_view_make(view, states, count, GPUSYNC_SCOPE_AGENT);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_lock_view_init_shared(gpusync_lock_view *view,
                                                                gpusync_lock_state *states,
                                                                uint32_t count,
                                                                const gpusync_group *group)
{
    if (gpusync_priv_lock_view_make(view, states, group->status ? 0 : count, GPUSYNC_SCOPE_BLOCK))
        return GPUSYNC_MISUSE;
    view->priv_scratch = group->scratch;
    for (uint32_t i = group->rank; i < count; i += group->size) {
        gpusync_arch_store(&states[i].priv_word, 0, GPUSYNC_SCOPE_BLOCK);
        gpusync_arch_store(&states[i].priv_holder, 0, GPUSYNC_SCOPE_BLOCK);
    }
    return gpusync_priv_group_sync(group);
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_locks_open(gpusync_priv_locks *locks,
                                                           const gpusync_lock_view *view,
                                                           const gpusync_group *group,
                                                           uint32_t start, uint32_t limit,
                                                           int are_valid)
{
    gpusync_signal_view words = GPUSYNC_PRIV_ZERO;
    words.words = (uint64_t *)(void *)view->states;
    words.control = view->control;
    words.count = view->count;
    words.priv_layout = GPUSYNC_PRIV_LAYOUT;
    words.priv_scope =
        view->priv_scope == GPUSYNC_SCOPE_BLOCK ? GPUSYNC_SCOPE_BLOCK : GPUSYNC_SCOPE_AGENT;
    words.priv_mirror = view->priv_mirror;
    words.priv_scratch = view->priv_scratch;
    gpusync_signal_session *signals = &locks->signals;
    locks->start = start;
    locks->limit = limit;
    if (!gpusync_signal_open(signals, &words, group) && !(are_valid && view->count))
        signals->status =
            gpusync_priv_misuse(gpusync_priv_find_handle(&signals->group, signals->scope),
                                GPUSYNC_PRIV_WHY_ARGUMENT, 0, 0);
    return signals->status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_mutex_open(gpusync_mutex_session *session,
                                                     const gpusync_lock_view *view,
                                                     const gpusync_group *group)
{
    return gpusync_priv_locks_open(&session->locks, view, group, 1, 1, 1);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_semaphore_open(gpusync_semaphore_session *session,
                                                         const gpusync_lock_view *view,
                                                         const gpusync_group *group,
                                                         uint32_t permits, uint32_t limit)
{
    return gpusync_priv_locks_open(&session->locks, view, group, permits, limit,
                                   permits <= limit && limit - 1 < GPUSYNC_LOCK_MAX_COUNT);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_latch_open(gpusync_latch_session *session,
                                                     const gpusync_lock_view *view,
                                                     const gpusync_group *group, uint32_t count)
{
    return gpusync_priv_locks_open(&session->locks, view, group, count, count, 1);
}

GPUSYNC_PRIV_END

#endif
