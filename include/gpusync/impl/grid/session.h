/* Opening a session on a grid barrier. barrier.h has the protocol.
 *
 * Opening works out the plan and finds the receipt. It reads no round, and changes nothing that a
 * round depends on, so it may come while an earlier launch is still using the barrier. */
#ifndef GPUSYNC_IMPL_GRID_SESSION_H
#define GPUSYNC_IMPL_GRID_SESSION_H

#include <gpusync/impl/grid/check.h>

GPUSYNC_PRIV_BEGIN

/* One test and no branch, so that it can leave the caller's loop. */
GPUSYNC_PRIV_INLINE int gpusync_priv_is_state(uint64_t address)
{
    return (address != 0) & (address % GPUSYNC_STATE_ALIGN == 0);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_grid_view_init(gpusync_grid_view *view, void *state,
                                                         uint64_t size)
{
    const gpusync_grid_view empty = GPUSYNC_PRIV_ZERO;
    *view = empty;
    if (!gpusync_priv_is_state((uint64_t)state) || size < GPUSYNC_GRID_STATE_SIZE(1))
        return GPUSYNC_MISUSE;
    const uint64_t slots = (size - GPUSYNC_GRID_STATE_SIZE(0)) / sizeof(gpusync_priv_grid_slot);
    view->state = state;
    view->max_blocks =
        slots < GPUSYNC_PRIV_GRID_MAX_BLOCKS ? (uint32_t)slots : GPUSYNC_PRIV_GRID_MAX_BLOCKS;
    view->priv_layout = GPUSYNC_PRIV_LAYOUT;
    view->priv_mirror = GPUSYNC_PRIV_NO_MIRROR;
    return GPUSYNC_OK;
}

/* A session that has touched nothing yet. Returns its status. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_bind(gpusync_grid_session *session,
                                                          const gpusync_grid_view *view,
                                                          const gpusync_group *group)
{
    const gpusync_grid_session empty = GPUSYNC_PRIV_ZERO;
    const gpusync_priv_handle handle = {view->control, view->priv_mirror};
    const gpusync_group members = *group;
    *session = empty;
    session->group = members;
    gpusync_priv_group_open(&session->group, group, handle);
    /* Set on every path, so that it is a constant to the compiler. */
    session->plan_is_shared = (uint32_t)gpusync_priv_group_owns_scratch(group);
    if (group->has_scratch)
        session->group.scratch = (gpusync_scratch *)gpusync_arch_pin(group->scratch);
    session->max_blocks = view->max_blocks;
    session->lines = (gpusync_priv_grid_line *)view->state;
    if (!gpusync_priv_layout_matches(view->priv_layout, handle))
        session->status = GPUSYNC_MISUSE;
    return session->status;
}

/* Who takes part. */
enum {
    GPUSYNC_PRIV_EVERY_BLOCK,
    GPUSYNC_PRIV_SUBSET
};

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_open(gpusync_grid_session *session,
                                                          const gpusync_grid_view *view,
                                                          const gpusync_group *members,
                                                          uint32_t count, uint32_t rank,
                                                          int is_subset)
{
    const gpusync_group *group = &session->group;
    gpusync_priv_grid_bind(session, view, members);
    gpusync_priv_grid_make_plan(&session->plan, count, rank);
    session->is_subset = (uint32_t)is_subset;
    session->plan_is_shared &= !is_subset;
    if (session->status)
        return session->status;
    const int too_many = count > view->max_blocks;
    if (too_many || rank >= count)
        return gpusync_priv_grid_refuse(
            session, GPUSYNC_MISUSE, too_many ? GPUSYNC_PRIV_WHY_BLOCKS : GPUSYNC_PRIV_WHY_INDEX,
            too_many ? count : rank, too_many ? view->max_blocks : count);

    gpusync_status result = group->status;
    if (!result) {
        const uint32_t tally = gpusync_priv_vote_begin(group);
        gpusync_priv_grid_slot *slot = gpusync_priv_grid_slot_of(session, rank);
        const int healthy = group->rank == 0 && !gpusync_priv_device_load(&session->lines->status);
        if (healthy && session->plan_is_shared)
            group->scratch->priv_plan = session->plan;
        if (healthy)
            gpusync_arch_or_u32(&slot->stamp.marks, GPUSYNC_PRIV_MARK_OPENED, GPUSYNC_SCOPE_AGENT);
        if (healthy && group->has_scratch)
            gpusync_priv_grid_find_receipt(session, healthy);
        if (healthy && GPUSYNC_PRIV_CHECKS)
            gpusync_priv_grid_announce(session, slot);
        result = gpusync_priv_verdict(group, tally, 1, healthy, GPUSYNC_PRIV_WATCHED);
        const int takes = 0;
        if (group->has_scratch)
            session->receipt = gpusync_priv_grid_find_receipt(session, takes);
    }
    return result ? gpusync_priv_grid_give_up(session, result, GPUSYNC_PRIV_WHY_GROUP) : GPUSYNC_OK;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_grid_open(gpusync_grid_session *session,
                                                    const gpusync_grid_view *view,
                                                    const gpusync_group *group)
{
    return gpusync_priv_grid_open(session, view, group, gpusync_block_count(), gpusync_block_rank(),
                                  GPUSYNC_PRIV_EVERY_BLOCK);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_grid_open_subset(gpusync_grid_session *session,
                                                           const gpusync_grid_view *view,
                                                           const gpusync_group *group,
                                                           uint32_t count, uint32_t rank)
{
    return gpusync_priv_grid_open(session, view, group, count, rank, GPUSYNC_PRIV_SUBSET);
}

GPUSYNC_DEVICE_API uint32_t gpusync_grid_rank(const gpusync_grid_session *session)
{
    return session->plan.rank;
}

GPUSYNC_DEVICE_API uint32_t gpusync_grid_size(const gpusync_grid_session *session)
{
    return session->plan.count;
}

GPUSYNC_DEVICE_API void gpusync_grid_override_timeout(gpusync_grid_session *session,
                                                      uint64_t timeout_ns)
{
    session->group.timeout_ns = timeout_ns;
}

GPUSYNC_PRIV_END

#endif
