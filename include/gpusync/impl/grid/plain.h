/* A short cut through the commonest round of a reduction. exchange.h has the protocol.
 *
 * In a warp that the whole grid is waiting for, each instruction takes 3 ns, and telling the rarer
 * rounds apart would take a third of the time. So a session notes after one round whether the next
 * will be plain. A plain round writes and adds just as any other does, and goes on as one if its
 * first verdict is against. */
#ifndef GPUSYNC_IMPL_GRID_PLAIN_H
#define GPUSYNC_IMPL_GRID_PLAIN_H

#include <gpusync/impl/grid/exchange.h>

GPUSYNC_PRIV_BEGIN

/* A session's bit for whether rounds of such values are plain. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_plain_bit(const gpusync_priv_reduction *how)
{
    return GPUSYNC_PRIV_TRUSTED << (how->together / 2 * 2 + gpusync_priv_words_of(how->type));
}

/* A round is plain if a block of whole warps trusts its receipt, there are no runs, and the clerks
 * load everything at once. */
GPUSYNC_PRIV_INLINE int gpusync_priv_exchange_is_plain(const gpusync_grid_session *session,
                                                       const gpusync_priv_reduction *how)
{
    const gpusync_group *group = &session->group;
    const uint32_t width = gpusync_warp_width();
    if (!gpusync_priv_group_owns_scratch(group) || gpusync_priv_grid_is_fresh(session) ||
        group->size % width)
        return 0;
    const gpusync_priv_exchange plan = gpusync_priv_exchange_plan(session, how);
    return !plan.run_bits &&
           plan.totals.end <= gpusync_priv_clerk_warps(group) * GPUSYNC_PRIV_CLERK_LOADS * width;
}

/* A plain round, up to its first @p verdict. Says whether it has arrived, as it has unless a
 * thread has returned or a check has refused it. */
GPUSYNC_PRIV_INLINE int gpusync_priv_exchange_plainly(gpusync_grid_session *session,
                                                      const gpusync_priv_reduction *how,
                                                      gpusync_order order, int whose,
                                                      uint64_t *bits, gpusync_status *verdict)
{
    const gpusync_group *group = &session->group;
    const uint32_t width = gpusync_warp_width();
    const uint32_t lane = group->rank % width;
    const uint32_t warp = group->rank / width - 1;
    const uint32_t share = GPUSYNC_PRIV_CLERK_LOADS * width;
    gpusync_priv_batch batch = GPUSYNC_PRIV_ZERO;
    batch.board =
        gpusync_priv_exchange_board(session, how, gpusync_priv_grid_receipt(session)->board);
    batch.end = session->plan.count * how->together;
    uint64_t *word = (uint64_t *)gpusync_arch_opaque_u64((uint64_t)gpusync_priv_batch_word(
        &batch, how->type,
        GPUSYNC_PRIV_PLAN(session, rank) * how->together + (how->together > 1 ? lane : 0)));
    /* All that is worked out while the warps reduce. */
    const int is_whole = 1;
    if (whose == GPUSYNC_PRIV_OF_THREADS)
        gpusync_priv_reduce_in_warps(group, how, is_whole, bits);
    uint64_t own = bits[0];

    uint32_t tally = 0;
    const int has_synced = !gpusync_priv_exchange_assemble(session, order, whose, &tally);
    if (whose == GPUSYNC_PRIV_OF_THREADS && group->rank + width >= group->size) {
        own = gpusync_priv_clerks_fold(group, how, is_whole);
        if (has_synced && lane < how->together)
            gpusync_priv_publish(word, how->type, batch.board.tag, own);
    }
    if (GPUSYNC_PRIV_UNLIKELY(!has_synced))
        return 0;
    int passed = 1;
    if (group->rank < width) {
        const uint32_t no_mail = 0;
        gpusync_priv_goal goal;
        if (whose == GPUSYNC_PRIV_OF_LEADERS && lane == 0)
            gpusync_priv_publish(word, how->type, batch.board.tag, own);
        gpusync_priv_grid_send(session, order);
        if (lane < GPUSYNC_PRIV_CLERK_WARPS * how->together &&
            lane / how->together * share >= batch.end)
            how->gathered[lane] = gpusync_priv_identity(how->type, how->op);
        passed = gpusync_priv_grid_look(session, order, GPUSYNC_PRIV_PLAN(session, delay), no_mail,
                                        &goal) |
                 (lane >= gpusync_priv_grid_pollers(session, no_mail));
    } else if (warp * share < batch.end) {
        uint64_t value = gpusync_priv_identity(how->type, how->op);
        passed = gpusync_priv_fetch(
            &batch, how, warp * share + lane, GPUSYNC_PRIV_CLERK_LOADS, width,
            GPUSYNC_ARCH_BOARD_DELAY(session->plan.count * (3 + how->together) / 4), &value);
        gpusync_priv_converge(group);
        value = gpusync_priv_clerks_reduce(group, how, value);
        if (lane < how->together)
            how->gathered[warp * how->together + lane] = value;
    }
    *verdict = gpusync_priv_unanimous(group, tally, passed, GPUSYNC_PRIV_WATCHED);
    return 1;
}

GPUSYNC_PRIV_END

#endif
