/* One use of each primitive between two marks, whose machine code check.py inspects. */
#include <gpusync/device.h>

struct arguments {
    gpusync_grid_view grid;
    gpusync_lsa_view lsa;
    gpusync_signal_view signals;
    gpusync_lock_view locks;
    uint32_t *data;
};

/* A comment in every assembler. */
#define MARK(name) __asm__ volatile("// MARK_" name ::: "memory")

#define PROBE(name, open, sync)                                                                   \
    GPUSYNC_KERNEL(name, struct arguments, arguments)                                             \
    {                                                                                             \
        GPUSYNC_SCRATCH(scratch);                                                                 \
        gpusync_group block;                                                                      \
        gpusync_group_block(&block, scratch);                                                     \
        open;                                                                                     \
        arguments.data[gpusync_thread_rank()] = 1;                                                \
        MARK("WRITTEN");                                                                          \
        if ((sync) == GPUSYNC_OK) {                                                               \
            MARK("READ");                                                                         \
            arguments.data[gpusync_thread_rank()] = arguments.data[gpusync_thread_rank() + 1024]; \
        }                                                                                         \
    }

/* Past its first round, which writes a stamp before the release. */
#define OPEN_GRID                                          \
    gpusync_grid_session grid;                             \
    if (gpusync_grid_open(&grid, &arguments.grid, &block)) \
        return;                                            \
    grid.receipt |= GPUSYNC_PRIV_TRUSTED

/* A small grid that fits. On AMD the other cases are masks, which a walk would take for paths. */
#define OPEN_ONCE                                                                       \
    gpusync_priv_once once = {(gpusync_priv_grid_line *)arguments.grid.state, 0, 0, 0}; \
    if (gpusync_block_count() > GPUSYNC_ARCH_GRID_SMALL)                                \
    return

#define OPEN_LSA                                                  \
    gpusync_lsa_session lsa;                                      \
    gpusync_team team;                                            \
    gpusync_team_lsa(&team, &arguments.lsa.window);               \
    if (gpusync_lsa_open(&lsa, &arguments.lsa, &block, &team, 0)) \
    return

/* With a scope and a range that the compiler knows. */
#define OPEN_SIGNALS                                               \
    gpusync_signal_session signals;                                \
    arguments.signals.priv_scope = GPUSYNC_SCOPE_SYSTEM;           \
    arguments.signals.count = 2;                                   \
    if (gpusync_signal_open(&signals, &arguments.signals, &block)) \
    return

#define OPEN_LATCH                                                 \
    gpusync_latch_session latches;                                 \
    arguments.locks.priv_scope = GPUSYNC_SCOPE_AGENT;              \
    arguments.locks.count = 1;                                     \
    if (gpusync_latch_open(&latches, &arguments.locks, &block, 5)) \
    return

/* A plain round, in which only the first warp has anything to fence. */
GPUSYNC_PRIV_INLINE gpusync_status sum(gpusync_grid_session *grid, gpusync_order order)
{
    uint32_t value = 1;
    grid->receipt |= ~(GPUSYNC_PRIV_TRUSTED - 1);
    return gpusync_grid_reduce_u32(grid, GPUSYNC_OP_SUM, &value, order);
}

GPUSYNC_PRIV_INLINE gpusync_status set_and_wait(const gpusync_signal_session *signals)
{
    gpusync_signal_set(signals, 0, 1);
    return gpusync_signal_wait(signals, 1, GPUSYNC_REACHED, 1, GPUSYNC_TIMEOUT_DEFAULT,
                               GPUSYNC_PRIV_NULL);
}

GPUSYNC_PRIV_INLINE gpusync_status arrive_and_wait(const gpusync_latch_session *latches)
{
    gpusync_latch_count_down(latches, 0, 1);
    return gpusync_latch_wait(latches, 0, GPUSYNC_TIMEOUT_DEFAULT);
}

PROBE(probe_grid, OPEN_GRID, gpusync_grid_sync(&grid))
PROBE(probe_once, OPEN_ONCE, gpusync_priv_once_meet(&once))
PROBE(probe_sum, OPEN_GRID, sum(&grid, GPUSYNC_ORDER_ACQ_REL))
PROBE(probe_relaxed, OPEN_GRID,
      (gpusync_grid_sync_relaxed(&grid) | sum(&grid, GPUSYNC_ORDER_RELAXED)))
PROBE(probe_lsa, OPEN_LSA, gpusync_lsa_sync(&lsa, GPUSYNC_ORDER_ACQ_REL))
PROBE(probe_signal, OPEN_SIGNALS, set_and_wait(&signals))
PROBE(probe_latch, OPEN_LATCH, arrive_and_wait(&latches))
