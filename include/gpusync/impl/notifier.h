/* The notifier. By its scope, a sync is a group's, a round of the grid barrier or a system barrier.
 */
#ifndef GPUSYNC_IMPL_NOTIFIER_H
#define GPUSYNC_IMPL_NOTIFIER_H

#include <gpusync/impl/grid/ring.h>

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
    return gpusync_priv_group_sync(group);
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

/* In a checked build, fails the barrier if another root has another value for the round that is
 * about to begin. The caller's group has yet to arrive, so the round cannot pass. */
GPUSYNC_PRIV_INLINE void gpusync_priv_notifier_check_root(const gpusync_grid_session *grid,
                                                          uint64_t value)
{
    if (!GPUSYNC_PRIV_CHECKS)
        return;
    uint64_t *root = &grid->lines->root;
    const uint64_t before = gpusync_priv_device_load(root);
    const uint32_t round = gpusync_priv_grid_done(grid) ^ grid->plan.size_class << 30;
    if (!gpusync_priv_claim_round(root, before, round, gpusync_priv_hash(value) >> 1,
                                  GPUSYNC_SCOPE_AGENT))
        gpusync_priv_grid_void_arrival(grid, GPUSYNC_PRIV_WHY_TWO_ROOTS);
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_notifier_broadcast_agent(gpusync_grid_session *grid,
                                                                         uint64_t *value,
                                                                         int is_root)
{
    gpusync_priv_grid_begin_for_all(grid);
    uint32_t tally;
    if (gpusync_priv_grid_assemble(grid, GPUSYNC_ORDER_ACQ_REL, &tally))
        return grid->status;
    /* The mail comes after the arrival, or the fence would wait for it. */
    if (grid->group.rank < gpusync_warp_width())
        gpusync_priv_grid_send(grid, GPUSYNC_ORDER_ACQ_REL);
    if (is_root)
        gpusync_priv_notifier_send(grid, grid->epoch, *value);
    gpusync_priv_converge(&grid->group);
    if (grid->group.rank < gpusync_warp_width())
        gpusync_arch_delay(GPUSYNC_PRIV_PLAN(grid, delay));
    return gpusync_priv_grid_wait(grid, GPUSYNC_PRIV_WAIT_BROADCAST, GPUSYNC_ORDER_ACQ_REL,
                                  GPUSYNC_PRIV_TO_WAIT, tally, value);
}

/* A system-scope round. One that @p ends_broadcast also takes this rank's mail away. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_notifier_cross(gpusync_system_session *system,
                                                               int ends_broadcast)
{
    const gpusync_grid_session *grid = &system->grid;
    /* Here the whole grid has read its last mail, and no root can send the next. */
    if (!gpusync_priv_system_gather(system) && gpusync_priv_is_first_thread(grid)) {
        for (uint32_t round = 0; round < 2; round++)
            gpusync_priv_notifier_send(grid, grid->epoch + round, 0);
        if (ends_broadcast)
            gpusync_arch_store_u32(&system->lsa.row->vote, 0, GPUSYNC_SCOPE_SYSTEM);
    }
    return gpusync_priv_system_cross(system);
}

enum {
    GPUSYNC_PRIV_ONLY_SYNCS,
    GPUSYNC_PRIV_ENDS_BROADCAST
};

GPUSYNC_DEVICE_API gpusync_status gpusync_notifier_sync(gpusync_notifier_session *session)
{
    gpusync_grid_session *grid = &session->system.grid;
    if (session->scope == GPUSYNC_SCOPE_SYSTEM)
        gpusync_priv_notifier_cross(&session->system, GPUSYNC_PRIV_ONLY_SYNCS);
    else if (session->scope == GPUSYNC_SCOPE_AGENT)
        gpusync_priv_notifier_sync_agent(grid);
    else if (!grid->status)
        return gpusync_priv_conclude(grid->group.handle, gpusync_priv_group_sync(&grid->group));
    return gpusync_priv_grid_conclude(grid);
}

/* The root writes to every rank's row. A second round lets all read before the next root writes. */
GPUSYNC_PRIV_INLINE gpusync_status
gpusync_priv_notifier_broadcast_system(gpusync_system_session *system, uint64_t *value, int is_root)
{
    for (int32_t rank = 0; is_root && rank < system->lsa.team.size; rank++) {
        gpusync_priv_lsa_head *row = gpusync_priv_lsa_row_of(&system->lsa, (uint32_t)rank);
        gpusync_arch_store(&row->mail, *value, GPUSYNC_SCOPE_SYSTEM);
        gpusync_arch_store_u32(&row->vote, 1, GPUSYNC_SCOPE_SYSTEM);
    }
    uint64_t mail = 0;
    GPUSYNC_PRIV_NO_UNROLL
    for (int round = GPUSYNC_PRIV_ONLY_SYNCS; !gpusync_priv_notifier_cross(system, round);
         round++) {
        if (round == GPUSYNC_PRIV_ENDS_BROADCAST) {
            *value = mail;
            break;
        }
        mail = gpusync_arch_load(&system->lsa.row->mail, GPUSYNC_SCOPE_SYSTEM);
        if (!gpusync_arch_load_u32(&system->lsa.row->vote, GPUSYNC_SCOPE_SYSTEM))
            gpusync_priv_grid_fail(&system->grid, GPUSYNC_MISUSE, GPUSYNC_PRIV_WHY_NO_ROOT);
    }
    return system->grid.status;
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_notifier_broadcast_group(const gpusync_group *group,
                                                                         uint64_t *value,
                                                                         int is_root)
{
    uint32_t root = is_root ? group->rank : group->size;
    gpusync_status status = gpusync_priv_group_sync(group);
    if (!status)
        status = gpusync_group_reduce_u32(group, GPUSYNC_OP_MIN, &root);
    return status ? status : gpusync_group_broadcast_u64(group, value, root);
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_notifier_broadcast(
    gpusync_notifier_session *session, uint64_t *value, int is_root, gpusync_order order)
{
    gpusync_grid_session *grid = &session->system.grid;
    if (grid->status)
        return gpusync_priv_grid_conclude(grid);
    if (session->scope < GPUSYNC_SCOPE_AGENT)
        return gpusync_priv_conclude(grid->group.handle, gpusync_priv_notifier_broadcast_group(
                                                             &grid->group, value, is_root));
    if (session->scope == GPUSYNC_SCOPE_AGENT && !order) {
        gpusync_priv_ring_broadcast(grid, value, is_root);
        return gpusync_priv_grid_conclude(grid);
    }
    if (is_root)
        gpusync_priv_notifier_check_root(grid, *value);
    if (session->scope == GPUSYNC_SCOPE_SYSTEM)
        gpusync_priv_notifier_broadcast_system(&session->system, value, is_root);
    else
        gpusync_priv_notifier_broadcast_agent(grid, value, is_root);
    return gpusync_priv_grid_conclude(grid);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_notifier_broadcast(gpusync_notifier_session *session,
                                                             uint64_t *value, int is_root)
{
    return gpusync_priv_notifier_broadcast(session, value, is_root, GPUSYNC_ORDER_ACQ_REL);
}

GPUSYNC_DEVICE_API gpusync_status
gpusync_notifier_broadcast_relaxed(gpusync_notifier_session *session, uint64_t *value, int is_root)
{
    return gpusync_priv_notifier_broadcast(session, value, is_root, GPUSYNC_ORDER_RELAXED);
}

GPUSYNC_PRIV_END

#endif
