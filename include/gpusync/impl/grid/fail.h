/* Failing a grid barrier, and ending a session on it.
 *
 * Whoever fails claims its handle's fault first, and poisons the barrier only then. So those who
 * merely see the poison cannot take the report from one who knows the cause. They still try, since
 * their handle may be another, which would otherwise never hear of the failure. */
#ifndef GPUSYNC_IMPL_GRID_FAIL_H
#define GPUSYNC_IMPL_GRID_FAIL_H

#include <gpusync/impl/grid/receipt.h>

GPUSYNC_PRIV_BEGIN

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

/* Reports and poisons. Returns the barrier's lasting status, which is @p status if it had none. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_condemn(const gpusync_grid_session *session,
                                                             gpusync_status status, uint32_t why,
                                                             uint32_t seen, uint32_t expected)
{
    GPUSYNC_PRIV_FAILING();
    uint32_t earlier =
        (uint32_t)gpusync_priv_device_load(&gpusync_priv_grid_opaque_lines(session)->status);
    gpusync_priv_fault_report(session->group.handle, earlier ? (gpusync_status)earlier : status,
                              earlier ? (uint32_t)GPUSYNC_PRIV_WHY_NONE : why, seen, expected,
                              session->lines);
    earlier = gpusync_priv_grid_poison(session, status);
    return gpusync_priv_failure(earlier ? (gpusync_status)earlier : status);
}

/* Condemns a misuse by a group that will arrive all the same. Whoever failed first may still be
 * poisoning the counters, so the group does that itself to those that it will add to. */
GPUSYNC_PRIV_INLINE void gpusync_priv_grid_void_arrival(const gpusync_grid_session *session,
                                                        uint32_t why)
{
    const gpusync_status status = gpusync_priv_grid_condemn(session, GPUSYNC_MISUSE, why, 0, 0);
    const uint32_t column = GPUSYNC_PRIV_PLAN(session, column);
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t replica = 0; replica < GPUSYNC_PRIV_PLAN(session, replicas); replica++)
        gpusync_arch_or(gpusync_priv_grid_word(session, column + replica * GPUSYNC_PRIV_GRID_ROW),
                        (uint32_t)status, GPUSYNC_SCOPE_AGENT);
}

/* Ends the session. The first status wins, so every member gets the same with no further vote. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_refuse(gpusync_grid_session *session,
                                                            gpusync_status status, uint32_t why,
                                                            uint32_t seen, uint32_t expected)
{
    session->status = gpusync_priv_grid_condemn(session, status, why, seen, expected);
    session->next = GPUSYNC_PRIV_TO_ARRIVE;
    gpusync_priv_group_fail(&session->group, session->status);
    return session->status;
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_fail(gpusync_grid_session *session,
                                                          gpusync_status status, uint32_t why)
{
    return gpusync_priv_grid_refuse(session, status, why, 0, 0);
}

/* Ends a session whose group's sync or vote gave @p result. If that was because the leader's wait
 * failed, the barrier has that status already. Otherwise a misuse has the reason @p why. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_give_up(gpusync_grid_session *session,
                                                             gpusync_status result, uint32_t why)
{
    const int is_nay = result == GPUSYNC_PRIV_NAY;
    return gpusync_priv_grid_fail(session, is_nay ? GPUSYNC_MISUSE : result,
                                  is_nay ? (uint32_t)GPUSYNC_PRIV_WHY_LEADER_LEFT : why);
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_conclude(gpusync_grid_session *session)
{
    session->status = gpusync_priv_conclude(session->group.handle, session->status);
    return session->status;
}

/* The session's status, after checking that the caller's step is the @p next. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_grid_expect(gpusync_grid_session *session,
                                                            uint32_t next)
{
    if (!session->status && session->next != next)
        gpusync_priv_grid_fail(session, GPUSYNC_MISUSE, GPUSYNC_PRIV_WHY_ORDER);
    return session->status;
}

GPUSYNC_PRIV_END

#endif
