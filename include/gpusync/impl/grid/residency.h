/* The roll call, which is a round with a short deadline, and the discovery of resident blocks.
 *
 * In discovery each block draws a rank from one word, until the first to finish a short sleep
 * closes it and publishes the count:
 *
 *  63       32 31         0
 * [  closings |  applicants  ]
 *
 * Blocks that drew before the closing have all started, and none can end until it has the count. So
 * they are resident together. Later blocks are turned away, and the last of all clears the words
 * for the next launch. */
#ifndef GPUSYNC_IMPL_GRID_RESIDENCY_H
#define GPUSYNC_IMPL_GRID_RESIDENCY_H

GPUSYNC_PRIV_BEGIN

#define GPUSYNC_PRIV_ROLL_CALL_NS (250 * GPUSYNC_PRIV_MS)

GPUSYNC_DEVICE_API gpusync_status gpusync_grid_roll_call(gpusync_grid_session *session,
                                                         uint64_t timeout_ns, uint32_t *present)
{
    *present = 0;
    if (gpusync_priv_grid_expect(session, GPUSYNC_PRIV_TO_ARRIVE) ||
        gpusync_priv_grid_arrive(session))
        return session->status;
    const uint64_t usual_ns = session->group.timeout_ns;
    session->group.timeout_ns =
        timeout_ns == GPUSYNC_TIMEOUT_DEFAULT ? GPUSYNC_PRIV_ROLL_CALL_NS : timeout_ns;
    const gpusync_status status = gpusync_priv_grid_wait(
        session, GPUSYNC_PRIV_WAIT_ROLL_CALL, GPUSYNC_PRIV_PLAN(session, delay), GPUSYNC_PRIV_NULL);
    session->group.timeout_ns = usual_ns;
    if (!status) {
        *present = GPUSYNC_PRIV_PLAN(session, count);
        return GPUSYNC_OK;
    }

    const uint64_t arrived = session->epoch * GPUSYNC_PRIV_EPOCH |
                             gpusync_priv_grid_stamp_low(session, GPUSYNC_PRIV_STAMP_ARRIVED);
    for (uint32_t i = session->group.rank; i < GPUSYNC_PRIV_PLAN(session, count);
         i += session->group.size)
        *present += gpusync_priv_device_load(gpusync_priv_grid_stamp_of(session, i)) == arrived;
    if (gpusync_group_reduce_u32(&session->group, GPUSYNC_OP_SUM, present))
        *present = 0;
    return status;
}

/* How long the first blocks wait for others before they close. */
#define GPUSYNC_PRIV_DISCOVERY_NS 20000U

/* The leader's part in discovery. Returns count << 32 | rank, where a count of 0 turns the block
 * away. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_grid_discover(gpusync_grid_session *session,
                                                        uint32_t max_blocks)
{
    const uint64_t closed = (uint64_t)1 << 32;
    gpusync_priv_grid_line *state = session->lines;
    const uint64_t rank = gpusync_arch_fetch_add(&state->applicants, 1, GPUSYNC_SCOPE_AGENT);
    uint64_t answer = 0;
    if (rank < max_blocks) {
        if (rank + 1 < gpusync_priv_min(gpusync_block_count(), max_blocks))
            gpusync_sleep(GPUSYNC_PRIV_DISCOVERY_NS);
        const uint64_t applicants =
            gpusync_arch_fetch_add(&state->applicants, closed, GPUSYNC_SCOPE_AGENT);
        if (applicants < closed)
            gpusync_arch_store(&state->residents,
                               gpusync_priv_min((uint32_t)applicants, max_blocks),
                               GPUSYNC_SCOPE_AGENT);
        const gpusync_status status = gpusync_priv_grid_await(
            session, GPUSYNC_PRIV_WAIT_DISCOVERY,
            gpusync_priv_goal_of(&state->residents, GPUSYNC_NE, 0, GPUSYNC_SCOPE_AGENT,
                                 GPUSYNC_PRIV_NO_STATUS),
            GPUSYNC_PRIV_ONE_WORD);
        /* After a failed wait any count will do: the barrier is poisoned, and open says so. */
        answer = status ? closed : gpusync_priv_device_load(&state->residents) << 32 | rank;
    }

    /* This release pairs with the acquire of the last block, below. Without them its clearing could
     * overtake another block's accesses above. No check can catch the loss of either. */
    gpusync_arch_fence_release(GPUSYNC_SCOPE_AGENT);
    if (gpusync_arch_fetch_add(&state->answered, 1, GPUSYNC_SCOPE_AGENT) + 1 ==
        gpusync_block_count()) {
        gpusync_arch_fence_acquire(GPUSYNC_SCOPE_AGENT);
        gpusync_arch_store(&state->applicants, 0, GPUSYNC_SCOPE_AGENT);
        gpusync_arch_store(&state->residents, 0, GPUSYNC_SCOPE_AGENT);
        gpusync_arch_store(&state->answered, 0, GPUSYNC_SCOPE_AGENT);
    }
    return answer;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_grid_open_resident(gpusync_grid_session *session,
                                                             const gpusync_grid_view *view,
                                                             const gpusync_group *group)
{
    if (gpusync_priv_grid_bind(session, view, group))
        return session->status;
    uint64_t answer = 0;
    /* A span must be whole before it follows its leader with no deadline. */
    gpusync_status result = gpusync_group_sync(&session->group);
    if (!result) {
        if (group->rank == 0)
            answer = gpusync_priv_grid_discover(session, view->max_blocks);
        result = gpusync_priv_follow(&session->group, GPUSYNC_OK);
    }
    if (!result)
        result = gpusync_group_broadcast_u64(&session->group, &answer, 0);
    if (result)
        return gpusync_priv_grid_give_up(session, result);
    if (answer == 0) {
        session->status = GPUSYNC_NOT_RESIDENT;
        return session->status;
    }
    return gpusync_grid_open_subset(session, view, group, (uint32_t)(answer >> 32),
                                    (uint32_t)answer);
}

GPUSYNC_PRIV_END

#endif
