/* The system barrier. The grid meets, its first block meets the other ranks, and the grid meets
 * again. Each of the three is cumulative, so every block's writes reach every other. */
#ifndef GPUSYNC_IMPL_SYSTEM_H
#define GPUSYNC_IMPL_SYSTEM_H

GPUSYNC_PRIV_BEGIN

/* A failure on either level fails the other, so that nobody is left waiting on it. Every block
 * tells the other ranks, since the first may be the one that is missing. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_system_spread(gpusync_system_session *session)
{
    if (session->lsa.status && !session->grid.status)
        gpusync_priv_grid_fail(&session->grid, session->lsa.status, GPUSYNC_PRIV_WHY_NONE);
    else if (session->grid.status && !session->lsa.status)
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
    if (session->lsa.status && session->lsa.plan.has_row)
        gpusync_priv_lsa_tell(&session->lsa, session->lsa.status);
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

/* The first step: the grid meets. While a block is missing, the LSA barrier's abort or a peer's
 * failure must end the wait. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_system_gather(gpusync_system_session *session)
{
    gpusync_grid_session *grid = &session->grid;
    const gpusync_lsa_session *lsa = &session->lsa;
    if (grid->status)
        return grid->status;
    /* Pairs with the member acquire in gpusync_priv_system_cross(), on the other ranks. The first
     * block's fences need not reach the caches of a distant part of the device. No check can catch
     * its loss. */
    gpusync_arch_member_release(GPUSYNC_SCOPE_SYSTEM);
    grid->partner.handle = lsa->group.handle;
    grid->partner.words = gpusync_priv_lsa_inbox(lsa, gpusync_priv_lsa_member(lsa, 0));
    grid->partner.step = lsa->team.stride;
    grid->partner.count = (uint32_t)lsa->team.size;
    gpusync_priv_grid_sync(grid, GPUSYNC_ORDER_ACQ_REL);
    grid->partner.count = 0;
    return grid->status;
}

/* The other two steps, or passing on the failure of the first. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_system_cross(gpusync_system_session *session)
{
    gpusync_grid_session *grid = &session->grid;
    /* The first block arrives for its whole grid. */
    if (!grid->status && grid->plan.rank == 0)
        gpusync_priv_lsa_sync(&session->lsa, GPUSYNC_PRIV_WAIT_LSA, GPUSYNC_ORDER_ACQ_REL);
    if (!grid->status && !session->lsa.status) {
        /* The others wait here for the first block, which has the longer deadline between ranks.
         * So they need none of their own. */
        const uint64_t usual_ns = grid->group.timeout_ns;
        grid->group.timeout_ns = GPUSYNC_TIMEOUT_IDLE;
        gpusync_priv_grid_sync(grid, GPUSYNC_ORDER_ACQ_REL);
        grid->group.timeout_ns = usual_ns;
        /* Pairs with the member release in gpusync_priv_system_gather(). The grid's acquire leaves
         * a peer's lines in a cache that is coherent only within the device. No check can catch its
         * loss. */
        gpusync_arch_member_acquire(GPUSYNC_SCOPE_SYSTEM);
    }
    return gpusync_priv_system_spread(session);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_system_sync(gpusync_system_session *session)
{
    gpusync_priv_system_gather(session);
    gpusync_priv_system_cross(session);
    gpusync_priv_lsa_conclude(&session->lsa);
    return gpusync_priv_grid_conclude(&session->grid);
}

GPUSYNC_PRIV_END

#endif
