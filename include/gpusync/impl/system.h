/* The system barrier. The grid meets, its first block meets the other ranks, and the grid meets
 * again. Each of the three is cumulative, so every block's writes reach every other. */
#ifndef GPUSYNC_IMPL_SYSTEM_H
#define GPUSYNC_IMPL_SYSTEM_H

GPUSYNC_PRIV_BEGIN

/* A failure on either level fails the other, so that nobody is left waiting on it. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_system_spread(gpusync_system_session *session)
{
    if (session->lsa.status && !session->grid.status)
        gpusync_priv_grid_fail(&session->grid, session->lsa.status, GPUSYNC_PRIV_WHY_NONE);
    else if (session->grid.status && !session->lsa.status && session->grid.plan.rank == 0)
        gpusync_priv_lsa_fail(&session->lsa, session->grid.status, GPUSYNC_PRIV_WHY_NONE);
    return session->grid.status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_system_open(gpusync_system_session *session,
                                                      const gpusync_grid_view *grid,
                                                      const gpusync_lsa_view *lsa,
                                                      const gpusync_group *group,
                                                      const gpusync_team *team, uint32_t index)
{
    gpusync_lsa_open(&session->lsa, lsa, group, team, index);
    gpusync_grid_open(&session->grid, grid, group);
    if (!session->grid.status)
        session->lsa.alarm = &session->grid.lines->status;
    return gpusync_priv_system_spread(session);
}

GPUSYNC_DEVICE_API void gpusync_system_override_timeout(gpusync_system_session *session,
                                                        uint64_t timeout_ns)
{
    gpusync_grid_override_timeout(&session->grid, timeout_ns);
    gpusync_lsa_override_timeout(&session->lsa, timeout_ns);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_system_sync(gpusync_system_session *session)
{
    gpusync_grid_session *grid = &session->grid;
    if (grid->status)
        return grid->status;
    /* Pairs with the member acquire below, on the other ranks. The first block's fences need not
     * reach the caches of a distant part of the device. No check can catch its loss. */
    gpusync_arch_member_release(GPUSYNC_SCOPE_SYSTEM);
    /* The first block arrives for its whole grid. */
    if (!gpusync_grid_sync(grid) && grid->plan.rank == 0)
        gpusync_lsa_sync(&session->lsa, GPUSYNC_ORDER_ACQ_REL);
    if (gpusync_priv_system_spread(session))
        return grid->status;

    /* The others wait here for the first block, which has the longer deadline between ranks. So
     * they need none of their own. */
    const uint64_t usual_ns = grid->group.timeout_ns;
    grid->group.timeout_ns = GPUSYNC_TIMEOUT_IDLE;
    gpusync_grid_sync(grid);
    grid->group.timeout_ns = usual_ns;
    /* Pairs with the member release above. The grid's acquire leaves a peer's lines in a cache that
     * is coherent only within the device. No check can catch its loss. */
    gpusync_arch_member_acquire(GPUSYNC_SCOPE_SYSTEM);
    return gpusync_priv_system_spread(session);
}

GPUSYNC_PRIV_END

#endif
