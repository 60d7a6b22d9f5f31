/* The notifier. By its scope, a sync is a group's, a round of the grid barrier or a system barrier.
 *
 * At agent scope a broadcast travels as mail: two words in each replica, which are polled beside
 * the counters.
 *
 *  63     32 31                0
 * [  epoch  | half of the value ]
 *
 * The epoch tells a word from the last round's, so mail needs no fence and no extra trip to memory.
 * Every round sends some, so that none can be left from 2^32 rounds ago. */
#ifndef GPUSYNC_IMPL_NOTIFIER_H
#define GPUSYNC_IMPL_NOTIFIER_H

GPUSYNC_PRIV_BEGIN

GPUSYNC_DEVICE_API gpusync_status gpusync_notifier_view_init(gpusync_notifier_view *view,
                                                             void *state, uint64_t size)
{
    const gpusync_notifier_view empty = GPUSYNC_PRIV_ZERO;
    *view = empty;
    if (gpusync_grid_view_init(&view->grid, state, size))
        return GPUSYNC_MISUSE;
    view->priv_value = &((gpusync_priv_grid_line *)state)->value;
    view->priv_value_scope = GPUSYNC_SCOPE_AGENT;
    view->priv_max_scope = GPUSYNC_SCOPE_AGENT;
    return GPUSYNC_OK;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_notifier_view_init_shared(gpusync_notifier_view *view,
                                                                    uint64_t *word,
                                                                    const gpusync_group *group)
{
    const gpusync_notifier_view empty = GPUSYNC_PRIV_ZERO;
    *view = empty;
    if (!word || group->status)
        return GPUSYNC_MISUSE;
    view->grid.priv_layout = GPUSYNC_PRIV_LAYOUT;
    view->grid.priv_mirror = GPUSYNC_PRIV_NO_MIRROR;
    view->priv_value = word;
    view->priv_value_scope = GPUSYNC_SCOPE_BLOCK;
    view->priv_max_scope = GPUSYNC_SCOPE_BLOCK;
    if (group->rank == 0)
        gpusync_arch_store(word, 0, GPUSYNC_SCOPE_BLOCK);
    return gpusync_group_sync(group);
}

GPUSYNC_PRIV_INLINE gpusync_scope gpusync_priv_group_scope(const gpusync_group *group)
{
    if (group->kind == GPUSYNC_PRIV_THREAD)
        return GPUSYNC_SCOPE_THREAD;
    return gpusync_priv_group_is_wide(group) ? GPUSYNC_SCOPE_BLOCK : GPUSYNC_SCOPE_WARP;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_notifier_open(gpusync_notifier_session *session,
                                                        const gpusync_notifier_view *view,
                                                        const gpusync_group *group,
                                                        gpusync_scope scope)
{
    gpusync_grid_session *grid = &session->system.grid;
    const gpusync_notifier_session empty = GPUSYNC_PRIV_ZERO;
    *session = empty;
    session->scope = scope;
    if (gpusync_priv_grid_bind(grid, &view->grid, group))
        return grid->status;
    if ((uint32_t)scope > view->priv_max_scope || scope < gpusync_priv_group_scope(group) ||
        (group->status && scope < GPUSYNC_SCOPE_AGENT)) {
        grid->status = gpusync_priv_misuse(
            grid->group.handle, group->status ? GPUSYNC_PRIV_WHY_GROUP : GPUSYNC_PRIV_WHY_ARGUMENT,
            0, 0);
        return grid->status;
    }
    session->value = view->priv_value;
    session->value_scope = (gpusync_scope)view->priv_value_scope;
    if (scope == GPUSYNC_SCOPE_SYSTEM) {
        gpusync_team team;
        gpusync_team_lsa(&team, &view->priv_lsa.window);
        return gpusync_system_open(&session->system, &view->grid, &view->priv_lsa, group, &team, 0);
    }
    return scope == GPUSYNC_SCOPE_AGENT ? gpusync_grid_open(grid, &view->grid, group) : GPUSYNC_OK;
}

GPUSYNC_DEVICE_API void gpusync_notifier_override_timeout(gpusync_notifier_session *session,
                                                          uint64_t timeout_ns)
{
    gpusync_system_override_timeout(&session->system, timeout_ns);
}

GPUSYNC_DEVICE_API void gpusync_notifier_store(const gpusync_notifier_session *session,
                                               uint64_t value)
{
    const gpusync_lsa_session *lsa = &session->system.lsa;
    if (session->system.grid.status)
        return;
    if (session->scope != GPUSYNC_SCOPE_SYSTEM)
        gpusync_arch_store(session->value, value, session->value_scope);
    for (int32_t rank = 0; session->scope == GPUSYNC_SCOPE_SYSTEM && rank < lsa->team.size; rank++)
        gpusync_arch_store(&gpusync_priv_lsa_row_of(lsa, (uint32_t)rank)->value, value,
                           GPUSYNC_SCOPE_SYSTEM);
}

GPUSYNC_DEVICE_API uint64_t gpusync_notifier_load(const gpusync_notifier_session *session)
{
    return session->value ? gpusync_arch_load(session->value, session->value_scope) : 0;
}

GPUSYNC_DEVICE_API void gpusync_notifier_fence(const gpusync_notifier_session *session)
{
    gpusync_fence(GPUSYNC_ORDER_ACQ_REL, session->value_scope == GPUSYNC_SCOPE_SYSTEM
                                             ? GPUSYNC_SCOPE_SYSTEM
                                             : session->scope);
}

/* An agent-scope round, which is a broadcast if it has a @p value. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_notifier_round(gpusync_grid_session *grid,
                                                               int is_root, uint64_t *value)
{
    if (grid->status || gpusync_priv_grid_arrive(grid))
        return grid->status;
    const uint32_t replicas = gpusync_priv_grid_replicas(GPUSYNC_PRIV_PLAN(grid, shards));
    const uint64_t mail = value ? *value : 0;
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t replica = 0; is_root && replica < replicas; replica++) {
        const uint32_t row =
            replica * GPUSYNC_PRIV_GRID_ROW + GPUSYNC_PRIV_PLAN(grid, row) % GPUSYNC_PRIV_GRID_ROW;
        for (uint32_t half = 0; half < 2; half++)
            gpusync_arch_store(
                gpusync_priv_grid_word(grid, row + gpusync_priv_grid_mail(grid->epoch, half)),
                grid->epoch * GPUSYNC_PRIV_EPOCH | (uint32_t)(mail >> 32 * half),
                GPUSYNC_SCOPE_AGENT);
    }
    gpusync_priv_converge(&grid->group);
    return gpusync_priv_grid_wait(grid,
                                  value ? GPUSYNC_PRIV_WAIT_BROADCAST : GPUSYNC_PRIV_WAIT_GRID,
                                  GPUSYNC_PRIV_PLAN(grid, delay), value);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_notifier_sync(gpusync_notifier_session *session)
{
    gpusync_grid_session *grid = &session->system.grid;
    if (session->scope == GPUSYNC_SCOPE_SYSTEM)
        return gpusync_system_sync(&session->system);
    if (session->scope == GPUSYNC_SCOPE_AGENT)
        return gpusync_priv_notifier_round(grid, grid->plan.rank == 0 && grid->group.rank == 0,
                                           GPUSYNC_PRIV_NULL);
    return grid->status ? grid->status : gpusync_group_sync(&grid->group);
}

GPUSYNC_PRIV_INLINE gpusync_status
gpusync_priv_notifier_broadcast_system(gpusync_system_session *system, uint64_t *value, int is_root)
{
    for (int32_t rank = 0; is_root && rank < system->lsa.team.size; rank++)
        gpusync_arch_store(&gpusync_priv_lsa_row_of(&system->lsa, (uint32_t)rank)->mail, *value,
                           GPUSYNC_SCOPE_SYSTEM);
    if (gpusync_system_sync(system))
        return system->grid.status;
    const uint64_t mail = gpusync_arch_load(&system->lsa.row->mail, GPUSYNC_SCOPE_SYSTEM);
    /* Everyone must have read before the next root writes. */
    if (!gpusync_system_sync(system))
        *value = mail;
    return system->grid.status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_notifier_broadcast(gpusync_notifier_session *session,
                                                             uint64_t *value, int is_root)
{
    gpusync_grid_session *grid = &session->system.grid;
    if (grid->status)
        return grid->status;
    if (session->scope == GPUSYNC_SCOPE_SYSTEM)
        return gpusync_priv_notifier_broadcast_system(&session->system, value, is_root);
    if (session->scope == GPUSYNC_SCOPE_AGENT)
        return gpusync_priv_notifier_round(grid, is_root, value);

    uint32_t root = is_root ? grid->group.rank : grid->group.size;
    gpusync_status status = gpusync_group_sync(&grid->group);
    if (!status)
        status = gpusync_group_reduce_u32(&grid->group, GPUSYNC_OP_MIN, &root);
    return status ? status : gpusync_group_broadcast_u64(&grid->group, value, root);
}

GPUSYNC_PRIV_END

#endif
