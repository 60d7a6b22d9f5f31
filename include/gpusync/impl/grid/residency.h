/* The roll call, which is a round with a short deadline, and the discovery of resident blocks.
 *
 * In discovery each block draws a number at a door. The first to finish a short sleep admits all
 * who have drawn so far. They have started, and none can end before that, so they are resident
 * together. Later blocks are turned away.
 *
 *            63     56 55    32 31         0
 * door      [ sitting | launch | drawn      ]
 * admitted  [ sitting | launch | how many   ]
 *
 * Nothing is cleared, and no block waits for another. A new launch begins a new sitting, whoever
 * stayed away from the last. But a graph's replay can look like the same launch, so a sitting also
 * ends when a whole grid has drawn. If some had not come, the first blocks of each later replay
 * make up the number and are turned away, and the rest begin the next sitting. */
#ifndef GPUSYNC_IMPL_GRID_RESIDENCY_H
#define GPUSYNC_IMPL_GRID_RESIDENCY_H

GPUSYNC_PRIV_BEGIN

#define GPUSYNC_PRIV_ROLL_CALL_NS (250 * GPUSYNC_PRIV_MS)

/* How many participants had arrived at a round that has failed. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_grid_count_present(const gpusync_grid_session *session)
{
    uint32_t present = 0;
    for (uint32_t rank = session->group.rank; rank < GPUSYNC_PRIV_PLAN(session, count);
         rank += session->group.size) {
        present += (uint32_t)gpusync_priv_grid_has_arrived(
            session, gpusync_priv_grid_slot_of(session, rank), session->epoch);
    }
    return gpusync_group_reduce_u32(&session->group, GPUSYNC_OP_SUM, &present) ? 0 : present;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_grid_roll_call(gpusync_grid_session *session,
                                                         uint64_t timeout_ns, uint32_t *present)
{
    *present = 0;
    if (gpusync_priv_grid_expect(session, GPUSYNC_PRIV_TO_ARRIVE))
        return gpusync_priv_grid_conclude(session);
    const uint64_t usual_ns = session->group.timeout_ns;
    session->group.timeout_ns =
        timeout_ns == GPUSYNC_TIMEOUT_DEFAULT ? GPUSYNC_PRIV_ROLL_CALL_NS : timeout_ns;
    gpusync_priv_grid_begin_for_all(session);
    const gpusync_status status =
        gpusync_priv_grid_meet(session, GPUSYNC_PRIV_WAIT_ROLL_CALL, GPUSYNC_ORDER_ACQ_REL);
    session->group.timeout_ns = usual_ns;
    *present =
        status ? gpusync_priv_grid_count_present(session) : GPUSYNC_PRIV_PLAN(session, count);
    return gpusync_priv_grid_conclude(session);
}

/* How long the first blocks wait for others before they admit them. */
#define GPUSYNC_PRIV_DISCOVERY_NS 20000U

/* In the high half of both words. */
#define GPUSYNC_PRIV_SITTING (1U << 24)

/* Draws a number, and returns it with its sitting, as in the door. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_grid_draw(uint64_t *door, uint32_t blocks)
{
    const uint64_t next_sitting = (uint64_t)GPUSYNC_PRIV_SITTING << 32;
    const uint32_t launch =
        gpusync_priv_hash(gpusync_arch_launch() + ((uint64_t)blocks << 32)) >> 8 | 1U << 23;
    const uint64_t before = gpusync_priv_device_load(door);
    /* Two sittings on, since the last may have run over into the next. */
    if ((uint32_t)(before >> 32) % GPUSYNC_PRIV_SITTING != launch)
        gpusync_arch_cas(door, before,
                         (before / next_sitting + 2) * next_sitting | (uint64_t)launch << 32,
                         GPUSYNC_SCOPE_AGENT);
    uint64_t drawn = gpusync_arch_fetch_add(door, 1, GPUSYNC_SCOPE_AGENT);
    if ((uint32_t)(drawn >> 32) % GPUSYNC_PRIV_SITTING != launch)
        return 0;
    if ((uint32_t)drawn >= blocks)
        drawn += next_sitting - blocks;
    else if ((uint32_t)drawn == blocks - 1)
        gpusync_arch_add(door, next_sitting - blocks, GPUSYNC_SCOPE_AGENT);
    return drawn;
}

/* The leader's part in discovery. Returns count << 32 | rank, where a count of 0 turns the block
 * away. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_grid_discover(const gpusync_grid_session *session,
                                                        uint32_t max_blocks)
{
    gpusync_priv_grid_line *state = session->lines;
    const uint32_t most = gpusync_priv_min(gpusync_block_count(), max_blocks);
    const uint64_t drawn = gpusync_priv_grid_draw(&state->door, gpusync_block_count());
    const uint32_t sitting = (uint32_t)(drawn >> 32);
    const uint32_t rank = (uint32_t)drawn;
    uint64_t admitted = gpusync_priv_device_load(&state->admitted);
    if (rank >= most || admitted >> 32 == sitting + GPUSYNC_PRIV_SITTING)
        return 0;
    if (admitted >> 32 != sitting) {
        if (rank + 1 < most)
            gpusync_sleep(GPUSYNC_PRIV_DISCOVERY_NS);
        const uint64_t door = gpusync_priv_device_load(&state->door);
        /* The door may still show the last sitting, which ours has run over from, or the next. */
        const uint32_t ahead = ((uint32_t)(door >> 32) - sitting) / GPUSYNC_PRIV_SITTING;
        const uint32_t so_far = (uint32_t)door - (ahead > 1 ? gpusync_block_count() : 0);
        const uint32_t count = ahead == 1 ? most : gpusync_priv_min(so_far, most);
        const uint64_t own = (uint64_t)sitting << 32 | count;
        const int is_ours = ((uint32_t)(door >> 32) ^ sitting) % GPUSYNC_PRIV_SITTING == 0;
        const uint64_t found =
            is_ours ? gpusync_arch_cas(&state->admitted, admitted, own, GPUSYNC_SCOPE_AGENT) : 0;
        admitted = is_ours && found == admitted ? own : found;
    }
    if (sitting && admitted >> 32 == sitting)
        return rank < (uint32_t)admitted ? admitted << 32 | rank : 0;
    /* Any count will do: the barrier is poisoned, and opening says so. */
    gpusync_priv_grid_condemn(session, GPUSYNC_MISUSE, GPUSYNC_PRIV_WHY_TWO_LAUNCHES, 0, 0);
    return (uint64_t)1 << 32;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_grid_open_resident(gpusync_grid_session *session,
                                                             const gpusync_grid_view *view,
                                                             const gpusync_group *group)
{
    if (gpusync_priv_grid_bind(session, view, group))
        return session->status;
    uint64_t answer = 0;
    /* A span must be whole before it follows its leader with no deadline. */
    gpusync_status result = gpusync_priv_group_sync(&session->group);
    if (!result) {
        if (group->rank == 0)
            answer = gpusync_priv_grid_discover(session, view->max_blocks);
        result = gpusync_priv_follow(&session->group, GPUSYNC_OK);
    }
    if (!result)
        result = gpusync_group_broadcast_u64(&session->group, &answer, 0);
    if (result)
        return gpusync_priv_grid_give_up(session, result, GPUSYNC_PRIV_WHY_GROUP);
    if (answer == 0) {
        session->status = GPUSYNC_NOT_RESIDENT;
        return session->status;
    }
    return gpusync_grid_open_subset(session, view, group, (uint32_t)(answer >> 32),
                                    (uint32_t)answer);
}

GPUSYNC_PRIV_END

#endif
