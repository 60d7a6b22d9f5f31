/* Opening a session on a grid barrier, and ending one that has failed. barrier.h has the protocol.
 *
 * Opening works out the plan, and reads the epoch from a counter of the group's own shard. That
 * cannot advance until this group arrives, so all participants read the same, however late they
 * start. */
#ifndef GPUSYNC_IMPL_GRID_SESSION_H
#define GPUSYNC_IMPL_GRID_SESSION_H

#include <gpusync/impl/group/verdict.h>

GPUSYNC_PRIV_BEGIN

/* One arrival in a counter, which private/state.h draws. */
#define GPUSYNC_PRIV_GRID_ARRIVAL ((uint64_t)4)

#define GPUSYNC_PRIV_GRID_LINE ((uint32_t)sizeof(gpusync_priv_grid_line))
#define GPUSYNC_PRIV_GRID_ROW (GPUSYNC_PRIV_GRID_COLUMNS * GPUSYNC_PRIV_GRID_LINE)

/* The size class of a grid: 0, 1 or 2. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_class(uint32_t count)
{
    return (uint32_t)(count > GPUSYNC_ARCH_GRID_SMALL) + (count > GPUSYNC_ARCH_GRID_MEDIUM);
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_replicas(uint32_t shards)
{
    return gpusync_priv_min(shards, GPUSYNC_PRIV_GRID_LINES / GPUSYNC_PRIV_GRID_COLUMNS);
}

GPUSYNC_PRIV_INLINE void gpusync_priv_grid_make_plan(gpusync_priv_grid_plan *plan, uint32_t count,
                                                     uint32_t rank)
{
    const uint32_t shard_bits = 2 * gpusync_priv_grid_class(count);
    const uint32_t counter = shard_bits / 2 * (uint32_t)sizeof(uint64_t);
    plan->shards = 1U << shard_bits;
    const uint32_t shard = rank & (plan->shards - 1);
    const uint32_t replica = rank >> shard_bits & (gpusync_priv_grid_replicas(plan->shards) - 1);
    const uint32_t others = (count - 1 - shard) >> shard_bits;
    plan->arrival = rank == shard ? GPUSYNC_PRIV_EPOCH - others * GPUSYNC_PRIV_GRID_ARRIVAL
                                  : GPUSYNC_PRIV_GRID_ARRIVAL;
    plan->column = shard * GPUSYNC_PRIV_GRID_LINE + counter;
    plan->row = replica * GPUSYNC_PRIV_GRID_ROW + counter;
    plan->delay = GPUSYNC_ARCH_GRID_DELAY(count);
    plan->rank = rank;
    plan->count = count;
}

/* A block reads its plan from the scratch each time, so that it holds no registers in between. */
#define GPUSYNC_PRIV_PLAN(session, member)                                   \
    ((session)->plan_is_shared ? +(session)->group.scratch->priv_plan.member \
                               : +(session)->plan.member)

GPUSYNC_PRIV_INLINE uint64_t *gpusync_priv_grid_word(const gpusync_grid_session *session,
                                                     uint32_t offset)
{
    return (uint64_t *)(void *)((char *)session->lines + offset);
}

/* The lines, for slow code, whose addresses would otherwise hold registers between rounds. */
GPUSYNC_PRIV_INLINE gpusync_priv_grid_line *
gpusync_priv_grid_opaque_lines(const gpusync_grid_session *session)
{
    return (gpusync_priv_grid_line *)gpusync_priv_opaque_u64((uint64_t)session->lines);
}

/* The low half of a stamp, where @p what is GPUSYNC_PRIV_STAMP_OPENED or _ARRIVED. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_stamp_low(const gpusync_grid_session *session,
                                                         uint32_t what)
{
    return gpusync_priv_grid_class(GPUSYNC_PRIV_PLAN(session, count)) << 2 | what;
}

GPUSYNC_PRIV_INLINE uint64_t *gpusync_priv_grid_stamp_of(const gpusync_grid_session *session,
                                                         uint32_t rank)
{
    return &gpusync_priv_grid_slots(gpusync_priv_grid_opaque_lines(session))[rank].stamp;
}

/* Stamps the group's slot with the session's epoch and @p low. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_stamp(const gpusync_grid_session *session, uint32_t low)
{
    gpusync_arch_store(gpusync_priv_grid_stamp_of(session, GPUSYNC_PRIV_PLAN(session, rank)),
                       session->epoch * GPUSYNC_PRIV_EPOCH | low, GPUSYNC_SCOPE_AGENT);
}

/* Gives the barrier its lasting status, unless it has one. Returns the one it had. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_poison(const gpusync_grid_session *session,
                                                      gpusync_status status)
{
    GPUSYNC_PRIV_FAILING();
    gpusync_priv_grid_line *lines = gpusync_priv_grid_opaque_lines(session);
    uint64_t earlier = gpusync_priv_device_load(&lines->status);
    if (!earlier)
        earlier = gpusync_arch_cas(&lines->status, 0, status, GPUSYNC_SCOPE_AGENT);
    /* The arrivals of a failed round stay counted, so the failure must show in the counters. */
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t i = 0; !earlier && i < GPUSYNC_PRIV_GRID_LINES; i++)
        for (uint32_t word = 0; word < GPUSYNC_PRIV_GRID_POLLED; word++)
            gpusync_arch_or((uint64_t *)(void *)&lines[gpusync_arch_opaque(i)] + word,
                            (uint32_t)status, GPUSYNC_SCOPE_AGENT);
    return (uint32_t)earlier;
}

/* Ends the session with the barrier's lasting status, which becomes @p status if it has none. The
 * first status wins, so every member gets the same one with no further vote. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_refuse(gpusync_grid_session *session,
                                                            gpusync_status status, uint32_t why,
                                                            uint32_t seen, uint32_t expected)
{
    const uint32_t earlier = gpusync_priv_grid_poison(session, status);
    if (!earlier)
        gpusync_priv_fault_report(session->group.handle, status, why, seen, expected,
                                  session->lines);
    session->status = gpusync_priv_failure(earlier ? (gpusync_status)earlier : status);
    session->next = GPUSYNC_PRIV_TO_ARRIVE;
    gpusync_group_fail(&session->group, session->status);
    return session->status;
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_fail(gpusync_grid_session *session,
                                                          gpusync_status status, uint32_t why)
{
    return gpusync_priv_grid_refuse(session, status, why, 0, 0);
}

/* Ends a session whose group's sync or vote gave @p result. If that was because the leader's wait
 * failed, the barrier has that status already. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_give_up(gpusync_grid_session *session,
                                                             gpusync_status result)
{
    const int is_nay = result == GPUSYNC_PRIV_NAY;
    return gpusync_priv_grid_fail(session, is_nay ? GPUSYNC_MISUSE : result,
                                  is_nay ? GPUSYNC_PRIV_WHY_LEADER_LEFT : GPUSYNC_PRIV_WHY_GROUP);
}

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
    const gpusync_priv_grid_plan *plan = &session->plan;
    gpusync_priv_grid_bind(session, view, members);
    gpusync_priv_grid_make_plan(&session->plan, count, rank);
    session->is_subset = (uint32_t)is_subset;
    session->plan_is_shared = !is_subset && gpusync_priv_group_owns_scratch(group);
    session->is_first_round = 1;
    if (session->status)
        return session->status;
    const int too_many = count > view->max_blocks;
    if (too_many || rank >= count)
        return gpusync_priv_grid_refuse(
            session, GPUSYNC_MISUSE, too_many ? GPUSYNC_PRIV_WHY_BLOCKS : GPUSYNC_PRIV_WHY_INDEX,
            too_many ? count : rank, too_many ? view->max_blocks : count);

    gpusync_status result = group->status;
    if (!result) {
        const uint64_t tally = gpusync_priv_vote_begin(group);
        /* This counter cannot pass into another epoch until this group arrives. */
        const uint64_t *counter = gpusync_priv_grid_word(
            session, plan->row + (rank & (plan->shards - 1)) * GPUSYNC_PRIV_GRID_LINE);
        session->epoch = (uint32_t)(gpusync_priv_device_load(counter) / GPUSYNC_PRIV_EPOCH);
        const int healthy = group->rank == 0 && !gpusync_priv_device_load(&session->lines->status);
        if (healthy && session->plan_is_shared)
            group->scratch->priv_plan = *plan;
        if (healthy)
            gpusync_priv_grid_stamp(
                session, gpusync_priv_grid_stamp_low(session, GPUSYNC_PRIV_STAMP_OPENED));
        result = gpusync_priv_verdict(group, tally, 1, healthy, GPUSYNC_PRIV_WATCHED);
    }
    return result ? gpusync_priv_grid_give_up(session, result) : GPUSYNC_OK;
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
