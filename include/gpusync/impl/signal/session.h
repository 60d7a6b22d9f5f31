/* Views of signals, sessions on them, and the calls that a session refuses. */
#ifndef GPUSYNC_IMPL_SIGNAL_SESSION_H
#define GPUSYNC_IMPL_SIGNAL_SESSION_H

GPUSYNC_PRIV_BEGIN

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_signal_view_make(gpusync_signal_view *view,
                                                                 uint64_t *words, uint32_t count,
                                                                 gpusync_scope scope)
{
    const gpusync_signal_view empty = GPUSYNC_PRIV_ZERO;
    *view = empty;
    if (!words || (uint64_t)words % sizeof *words != 0 || count == 0)
        return GPUSYNC_MISUSE;
    view->words = words;
    view->count = count;
    view->priv_layout = GPUSYNC_PRIV_LAYOUT;
    view->priv_scope = scope;
    view->priv_can_add = 1;
    view->priv_mirror = GPUSYNC_PRIV_NO_MIRROR;
    return GPUSYNC_OK;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_signal_view_init(gpusync_signal_view *view,
                                                           uint64_t *words, uint32_t count)
{
    return gpusync_priv_signal_view_make(view, words, count, GPUSYNC_SCOPE_AGENT);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_signal_view_init_shared(gpusync_signal_view *view,
                                                                  uint64_t *words, uint32_t count,
                                                                  const gpusync_group *group)
{
    if (gpusync_priv_signal_view_make(view, words, count, GPUSYNC_SCOPE_BLOCK) || group->status)
        return GPUSYNC_MISUSE;
    view->priv_scratch = group->scratch;
    for (uint32_t i = group->rank; i < count; i += group->size)
        gpusync_arch_store(words + i, 0, GPUSYNC_SCOPE_BLOCK);
    return gpusync_priv_group_sync(group);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_signal_open(gpusync_signal_session *session,
                                                      const gpusync_signal_view *view,
                                                      const gpusync_group *group)
{
    const gpusync_signal_session empty = GPUSYNC_PRIV_ZERO;
    const gpusync_priv_handle handle = {view->control, view->priv_mirror};
    *session = empty;
    session->group = *group;
    gpusync_priv_group_open(&session->group, group, handle);
    /* A warp learns through the signals what its block has opened. */
    if (!gpusync_priv_group_is_wide(group))
        session->group.scratch = view->priv_scratch;
    session->words = view->words;
    session->scope = (gpusync_scope)view->priv_scope;
    session->can_add = view->priv_can_add;
    if (!gpusync_priv_layout_matches(view->priv_layout, handle))
        session->status = GPUSYNC_MISUSE;
    else if (group->status)
        session->status = gpusync_priv_misuse(handle, GPUSYNC_PRIV_WHY_GROUP, 0, 0);
    else
        session->count = view->count;
    return session->status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_signal_open_peer(gpusync_signal_session *session,
                                                           const gpusync_signal_view *view,
                                                           const gpusync_group *group,
                                                           const gpusync_team *team, int32_t peer)
{
    if (gpusync_signal_open(session, view, group))
        return session->status;
    session->words = (uint64_t *)gpusync_window_peer_checked(
        &view->priv_window, view->priv_offset, view->count * sizeof(uint64_t), team, peer);
    if (!session->words)
        session->status =
            gpusync_priv_misuse(session->group.handle, GPUSYNC_PRIV_WHY_INDEX, (uint32_t)peer,
                                view->priv_window.size ? (uint32_t)team->size : 0);
    session->count = session->words ? session->count : 0;
    return session->status;
}

/* Whether a call must be refused. @p why is its own reason, if it has one. A session that has
 * failed has no signals. */
GPUSYNC_PRIV_INLINE int gpusync_priv_signal_refuses(const gpusync_signal_session *session,
                                                    uint32_t first, uint32_t count, uint32_t why)
{
    const int is_outside = first >= session->count || count > session->count - first;
    if (GPUSYNC_PRIV_LIKELY(!is_outside && !why))
        return 0;
    if (!session->status)
        gpusync_priv_misuse(session->group.handle,
                            is_outside ? (uint32_t)GPUSYNC_PRIV_WHY_INDEX : why,
                            first >= session->count ? first : session->count, session->count);
    return 1;
}

GPUSYNC_PRIV_END

#endif
