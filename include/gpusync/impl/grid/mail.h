/* A notifier's broadcast at agent scope travels as mail: two words in each replica, which are
 * polled beside the counters.
 *
 *  63     32 31                0
 * [  epoch  | half of the value ]
 *
 * The epoch tells a word from the last round's, so mail needs no fence and no extra trip to memory.
 * Every round sends some, at system scope too, so that none can be left from 2^31 rounds ago. */
#ifndef GPUSYNC_IMPL_GRID_MAIL_H
#define GPUSYNC_IMPL_GRID_MAIL_H

#include <gpusync/device/grid.h>

GPUSYNC_PRIV_BEGIN

/* Sends @p value as the mail of the round of @p epoch. */
GPUSYNC_PRIV_INLINE void gpusync_priv_notifier_send(const gpusync_grid_session *grid,
                                                    uint32_t epoch, uint64_t value)
{
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t replica = 0; replica < GPUSYNC_PRIV_PLAN(grid, replicas); replica++) {
        const uint32_t row =
            replica * GPUSYNC_PRIV_GRID_ROW + GPUSYNC_PRIV_PLAN(grid, row) % GPUSYNC_PRIV_GRID_ROW;
        for (uint32_t half = 0; half < 2; half++)
            gpusync_arch_store(
                gpusync_priv_grid_word(grid, row + gpusync_priv_grid_mail(epoch, half)),
                epoch * GPUSYNC_PRIV_EPOCH | (uint32_t)(value >> 32 * half), GPUSYNC_SCOPE_AGENT);
    }
}

GPUSYNC_PRIV_INLINE int gpusync_priv_is_first_thread(const gpusync_grid_session *grid)
{
    return grid->plan.rank == 0 && grid->group.rank == 0;
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_notifier_sync_agent(gpusync_grid_session *grid)
{
    if (!gpusync_priv_grid_sync(grid, GPUSYNC_ORDER_ACQ_REL) && gpusync_priv_is_first_thread(grid))
        gpusync_priv_notifier_send(grid, grid->epoch, 0);
    return grid->status;
}

GPUSYNC_PRIV_END

#endif
