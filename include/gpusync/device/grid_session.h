/** @file
 * Opening a session on a grid barrier. device/grid.h describes the algorithm. */
#ifndef GPUSYNC_DEVICE_GRID_SESSION_H
#define GPUSYNC_DEVICE_GRID_SESSION_H

#include <gpusync/device/verdict.h>

GPUSYNC_PRIV_BEGIN

/* A counter is epoch | arrivals | status. */
#define GPUSYNC_PRIV_GRID_ARRIVAL ((uint64_t)4)

#define GPUSYNC_PRIV_GRID_LINE ((uint32_t)sizeof(gpusync_priv_grid_line))
#define GPUSYNC_PRIV_GRID_ROW (GPUSYNC_PRIV_GRID_COLUMNS * GPUSYNC_PRIV_GRID_LINE)

GPUSYNC_PRIV_INLINE void gpusync_priv_grid_make_plan(gpusync_priv_grid_plan *plan, uint32_t member,
                                                     uint32_t count, uint32_t rank)
{
    const uint32_t size_class =
        (uint32_t)(count > GPUSYNC_ARCH_GRID_SMALL) + (count > GPUSYNC_ARCH_GRID_MEDIUM);
    const uint32_t shard_bits = 2 * size_class;
    const uint32_t counter = size_class * (uint32_t)sizeof(uint64_t);
    plan->shards = 1U << shard_bits;
    plan->replicas =
        gpusync_priv_min(plan->shards, GPUSYNC_PRIV_GRID_LINES / GPUSYNC_PRIV_GRID_COLUMNS);

    const uint32_t shard = rank & (plan->shards - 1);
    const uint32_t others = (count - 1 - shard) >> shard_bits;
    plan->arrival = rank == shard ? GPUSYNC_PRIV_EPOCH - others * GPUSYNC_PRIV_GRID_ARRIVAL
                                  : GPUSYNC_PRIV_GRID_ARRIVAL;
    plan->member = member;
    plan->column = shard * GPUSYNC_PRIV_GRID_LINE + counter;
    plan->row = (rank >> shard_bits & (plan->replicas - 1)) * GPUSYNC_PRIV_GRID_ROW + counter;
    plan->slot = GPUSYNC_PRIV_GRID_LINES * GPUSYNC_PRIV_GRID_LINE +
                 rank * (uint32_t)sizeof(gpusync_priv_grid_slot);
    plan->stamp = size_class << 2 | GPUSYNC_PRIV_STAMP_ARRIVED;
    plan->delay = GPUSYNC_ARCH_GRID_DELAY(count);
    plan->fresh = 1;
}

GPUSYNC_PRIV_INLINE uint64_t *gpusync_priv_grid_word(const gpusync_grid_session *session,
                                                     uint32_t offset)
{
    return (uint64_t *)(void *)((char *)session->lines + offset);
}

/* @p stamp is the low half. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_stamp(const gpusync_grid_session *session,
                                                 uint32_t stamp)
{
    gpusync_arch_store(gpusync_priv_grid_word(session, session->plan.slot),
                       session->plan.epoch * GPUSYNC_PRIV_EPOCH | stamp, GPUSYNC_SCOPE_AGENT);
}

/* Ends the session with the barrier's lasting status, which becomes @p status if it has none.
 * The first status wins, so every member gets the same one with no further vote. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_fail(gpusync_grid_session *session,
                                                          gpusync_status status, uint32_t why)
{
    status = gpusync_priv_fail(session->group.control, session->lines, status, why, 0, 0);
    gpusync_group_fail(&session->group, status);
    session->arrived = 0;
    session->status = gpusync_priv_failure(status);
    return session->status;
}

/* Runs a wait in which those who have arrived bear @p stamp. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_run(gpusync_grid_session *session,
                                                         gpusync_priv_wait *wait, uint32_t kind,
                                                         uint32_t stamp)
{
    gpusync_priv_group_watch(&session->group, wait, kind);
    wait->lines = session->lines;
    wait->participants = session->count;
    wait->step = 1;
    wait->stamp = stamp;
    wait->is_subset = session->is_subset;
    wait->grid_plan = session->plan;
    const gpusync_status status = gpusync_priv_wait_run(wait);
    session->plan = wait->grid_plan;
    return status;
}

/** Makes a view of @p size bytes at @p state that were zero before their first use, such as a
 * device global. Such a barrier has a deadline, but no abort and no report. */
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_view_init(gpusync_grid_view *view, void *state,
                                                         uint64_t size)
{
    const gpusync_grid_view empty = GPUSYNC_PRIV_ZERO;
    *view = empty;
    if (!state || (uint64_t)state % GPUSYNC_STATE_ALIGN != 0 || size < GPUSYNC_GRID_STATE_SIZE(1))
        return GPUSYNC_MISUSE;
    const uint64_t slots = (size - GPUSYNC_GRID_STATE_SIZE(0)) / sizeof(gpusync_priv_grid_slot);
    view->state = state;
    view->max_blocks =
        slots < GPUSYNC_PRIV_GRID_MAX_BLOCKS ? (uint32_t)slots : GPUSYNC_PRIV_GRID_MAX_BLOCKS;
    view->priv_layout = GPUSYNC_PRIV_LAYOUT;
    return GPUSYNC_OK;
}

/* A session that has touched nothing yet. Returns its status. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_bind(gpusync_grid_session *session,
                                                          const gpusync_grid_view *view,
                                                          const gpusync_group *group)
{
    const gpusync_grid_session empty = GPUSYNC_PRIV_ZERO;
    const gpusync_group members = *group;
    *session = empty;
    session->group = members;
    if (view->control)
        session->group.control = view->control;
    session->lines = (gpusync_priv_grid_line *)view->state;
    if (!gpusync_priv_layout_matches(view->priv_layout, view->control))
        session->status = GPUSYNC_MISUSE;
    return session->status;
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_open(gpusync_grid_session *session,
                                                          const gpusync_grid_view *view,
                                                          const gpusync_group *members,
                                                          uint32_t count, uint32_t rank)
{
    const gpusync_group *group = &session->group;
    gpusync_priv_grid_bind(session, view, members);
    gpusync_priv_grid_make_plan(&session->plan, group->rank, count, rank);
    session->rank = rank;
    session->count = count;
    if (session->status)
        return session->status;
    if (count > view->max_blocks || rank >= count) {
        if (count > view->max_blocks)
            gpusync_priv_fail(group->control, session->lines, GPUSYNC_MISUSE,
                              GPUSYNC_PRIV_WHY_BLOCKS, count, view->max_blocks);
        else
            gpusync_priv_fail(group->control, session->lines, GPUSYNC_MISUSE,
                              GPUSYNC_PRIV_WHY_INDEX, rank, count);
        return gpusync_priv_grid_fail(session, GPUSYNC_MISUSE, GPUSYNC_PRIV_WHY_NONE);
    }

    uint64_t ticket;
    const gpusync_status status = gpusync_priv_vote_begin(group, &ticket);
    if (status)
        return gpusync_priv_grid_fail(session, status, GPUSYNC_PRIV_WHY_GROUP);
    /* This counter cannot pass into another epoch until this group arrives. */
    const uint64_t *counter = gpusync_priv_grid_word(
        session, session->plan.row + (rank & (session->plan.shards - 1)) * GPUSYNC_PRIV_GRID_LINE);
    session->plan.epoch =
        (uint32_t)(gpusync_arch_load(counter, GPUSYNC_SCOPE_AGENT) / GPUSYNC_PRIV_EPOCH);
    const int healthy =
        group->rank == 0 && gpusync_arch_load(&session->lines->status, GPUSYNC_SCOPE_AGENT) == 0;
    if (healthy)
        gpusync_priv_grid_stamp(session, (session->plan.stamp & GPUSYNC_PRIV_STAMP_CLASS) |
                                             GPUSYNC_PRIV_STAMP_OPENED);
    if (!gpusync_priv_verdict(group, ticket, 1, healthy))
        return gpusync_priv_grid_fail(session, GPUSYNC_MISUSE, GPUSYNC_PRIV_WHY_LEADER_LEFT);
    return GPUSYNC_OK;
}

/**
 * Opens a session over the whole grid. A barrier that has failed gives its status here, and every
 * later call on the session returns the same.
 *
 * A session counts the rounds itself. Once the group has used another session on this barrier, the
 * older one must not be used again: it would not wait. Pass a session to your helpers, not a view.
 *
 * Callers:  every thread of one @p group in each block.
 * Progress: it does not wait for other blocks.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_open(gpusync_grid_session *session,
                                                    const gpusync_grid_view *view,
                                                    const gpusync_group *group)
{
    return gpusync_priv_grid_open(session, view, group, gpusync_block_count(),
                                  gpusync_block_rank());
}

/** As gpusync_grid_open(), over @p count groups, each with its own @p rank below @p count. */
GPUSYNC_DEVICE_API gpusync_status gpusync_grid_open_subset(gpusync_grid_session *session,
                                                           const gpusync_grid_view *view,
                                                           const gpusync_group *group,
                                                           uint32_t count, uint32_t rank)
{
    const gpusync_status status = gpusync_priv_grid_open(session, view, group, count, rank);
    session->is_subset = 1;
    return status;
}

/** This group's rank among the participants. */
GPUSYNC_DEVICE_API uint32_t gpusync_grid_rank(const gpusync_grid_session *session)
{
    return session->rank;
}

/** The number of participating groups. */
GPUSYNC_DEVICE_API uint32_t gpusync_grid_size(const gpusync_grid_session *session)
{
    return session->count;
}

/** Sets the deadline of the session's later waits.
 * GPUSYNC_TIMEOUT_DEFAULT restores the object's. */
GPUSYNC_DEVICE_API void gpusync_grid_override_timeout(gpusync_grid_session *session,
                                                      uint64_t timeout_ns)
{
    session->group.timeout_ns = timeout_ns;
}

GPUSYNC_PRIV_END

#endif
