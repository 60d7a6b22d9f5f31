/* Kernels as users write them, whose registers footprint.py counts. */
#ifdef WITH_BITCODE
#include <gpusync/abi.h>
#else
#include <gpusync/device.h>
#endif

struct arguments {
    gpusync_grid_view grid;
    gpusync_lsa_view lsa;
    gpusync_signal_view signals;
    float *data;
    int threads;
    uint32_t rounds;
};

#define OPEN_BLOCK            \
    GPUSYNC_SCRATCH(scratch); \
    gpusync_group block;      \
    gpusync_group_block(&block, scratch)

#define UNROLLED(floats) _Pragma("unroll") for (int i = 0; i < (floats); i++)

/* Rounds in which so many floats stay alive across @p sync, which says whether it failed. */
#define ROUNDS(floats, sync)                                                                   \
    const int self = (int)(gpusync_block_id(0) * gpusync_block_dim(0) + gpusync_thread_id(0)); \
    float *data = arguments.data;                                                              \
    float alive[floats];                                                                       \
    UNROLLED(floats) alive[i] = data[self + i * arguments.threads];                            \
    for (uint32_t round = 1; round <= arguments.rounds; round++) {                             \
        data[self] = alive[0];                                                                 \
        if (sync)                                                                              \
            return;                                                                            \
        const float theirs = data[(self + 256) % arguments.threads];                           \
        UNROLLED(floats) alive[i] = alive[i] * theirs + alive[(i + 1) % (floats)];             \
    }                                                                                          \
    UNROLLED(floats) alive[0] += alive[i];                                                     \
    data[self] = alive[0]

/* Rounds with next to no work. */
#define LEAST_ROUNDS(sync)                                                                      \
    for (uint32_t round = 1; round <= arguments.rounds; round++) {                              \
        if (sync)                                                                               \
            return;                                                                             \
        arguments.data[gpusync_block_id(0) * gpusync_block_dim(0) + gpusync_thread_id(0)] += 1; \
    }

#define GRID_KERNEL(name, rounds)                          \
    GPUSYNC_KERNEL(name, struct arguments, arguments)      \
    {                                                      \
        OPEN_BLOCK;                                        \
        gpusync_grid_session grid;                         \
        gpusync_grid_open(&grid, &arguments.grid, &block); \
        rounds;                                            \
    }

GRID_KERNEL(least_grid, LEAST_ROUNDS(gpusync_grid_sync(&grid)))

GPUSYNC_KERNEL(least_once, struct arguments, arguments)
{
    LEAST_ROUNDS(gpusync_grid_sync_once((uint64_t)arguments.grid.state, GPUSYNC_TIMEOUT_DEFAULT));
}

GRID_KERNEL(least_sum, double sum = 1;
            LEAST_ROUNDS(gpusync_grid_reduce_threads_f64(&grid, GPUSYNC_OP_SUM, &sum, 1,
                                                         GPUSYNC_ORDER_ACQ_REL) ||
                         sum == 0))

GPUSYNC_KERNEL(least_lsa, struct arguments, arguments)
{
    OPEN_BLOCK;
    gpusync_team team;
    gpusync_lsa_session lsa;
    gpusync_team_lsa(&team, &arguments.lsa.window);
    gpusync_lsa_open(&lsa, &arguments.lsa, &block, &team, gpusync_block_rank());
    LEAST_ROUNDS(gpusync_lsa_sync(&lsa, GPUSYNC_ORDER_ACQ_REL));
}

GPUSYNC_KERNEL(least_signal, struct arguments, arguments)
{
    OPEN_BLOCK;
    gpusync_signal_session signals;
    gpusync_signal_open(&signals, &arguments.signals, &block);
    LEAST_ROUNDS(gpusync_signal_wait(&signals, gpusync_block_rank(), GPUSYNC_GE, round,
                                     GPUSYNC_TIMEOUT_DEFAULT, NULL));
}

struct own_arguments {
    gpusync_watch_view watch;
    gpusync_lock_view locks;
    const uint32_t *flags;
    float *data;
    uint32_t rounds;
};

GPUSYNC_KERNEL(least_watch, struct own_arguments, arguments)
{
    LEAST_ROUNDS(gpusync_watch_wait_u32(&arguments.watch, arguments.flags + gpusync_block_id(0),
                                        GPUSYNC_GE, round, GPUSYNC_ORDER_ACQUIRE,
                                        GPUSYNC_SCOPE_AGENT, GPUSYNC_HERE(round), NULL));
}

GPUSYNC_PRIV_INLINE int spin_fails(const gpusync_watch_view *watch, const uint32_t *flag,
                                   uint32_t round)
{
    GPUSYNC_WATCH (spin, watch, round)
        while (gpusync_atomic_load_u32(flag, GPUSYNC_ORDER_ACQUIRE, GPUSYNC_SCOPE_AGENT) < round)
            if (gpusync_watch_tick(&spin))
                return 1;
    return 0;
}

GPUSYNC_KERNEL(least_spin, struct own_arguments, arguments)
{
    LEAST_ROUNDS(spin_fails(&arguments.watch, arguments.flags + gpusync_block_id(0), round));
}

GPUSYNC_KERNEL(least_mutex, struct own_arguments, arguments)
{
    OPEN_BLOCK;
    gpusync_mutex_session mutex;
    gpusync_mutex_open(&mutex, &arguments.locks, &block);
    LEAST_ROUNDS(gpusync_mutex_lock(&mutex, 0, GPUSYNC_TIMEOUT_DEFAULT) ||
                 gpusync_mutex_unlock(&mutex, 0));
}

GPUSYNC_KERNEL(least_semaphore, struct own_arguments, arguments)
{
    OPEN_BLOCK;
    gpusync_semaphore_session pool;
    gpusync_semaphore_open(&pool, &arguments.locks, &block, 4, 4);
    LEAST_ROUNDS(gpusync_semaphore_acquire(&pool, 0, GPUSYNC_TIMEOUT_DEFAULT) ||
                 gpusync_semaphore_release(&pool, 0, 1));
}

GPUSYNC_KERNEL(least_latch, struct own_arguments, arguments)
{
    OPEN_BLOCK;
    gpusync_latch_session latches;
    gpusync_latch_open(&latches, &arguments.locks, &block, gpusync_grid_dim(0));
    LEAST_ROUNDS(gpusync_latch_count_down(&latches, round, 1) ||
                 gpusync_latch_wait(&latches, round, GPUSYNC_TIMEOUT_DEFAULT));
}

/* AMD's compilers move a local that stays in memory to LDS, with a copy for each of 1,024 threads.
 * So there the other primitives are counted too. */
#ifdef __AMDGCN__
GRID_KERNEL(with_sum, float sum = 1;
            LEAST_ROUNDS(gpusync_grid_reduce_f32(&grid, GPUSYNC_OP_SUM, &sum,
                                                 GPUSYNC_ORDER_ACQ_REL) ||
                         sum == 0))

struct more_arguments {
    gpusync_grid_view grid;
    gpusync_lsa_view lsa;
    gpusync_notifier_view notifier;
    gpusync_world_view world;
    float *data;
    uint32_t rounds;
};

GPUSYNC_KERNEL(with_system, struct more_arguments, arguments)
{
    OPEN_BLOCK;
    gpusync_team team;
    gpusync_system_session system;
    gpusync_team_lsa(&team, &arguments.lsa.window);
    gpusync_system_open(&system, &arguments.grid, &arguments.lsa, &block, &team, 0);
    LEAST_ROUNDS(gpusync_system_sync(&system));
}

GPUSYNC_KERNEL(with_notifier, struct more_arguments, arguments)
{
    OPEN_BLOCK;
    gpusync_notifier_session notifier;
    gpusync_notifier_open(&notifier, &arguments.notifier, &block, GPUSYNC_SCOPE_AGENT);
    LEAST_ROUNDS(gpusync_notifier_sync(&notifier));
}

GPUSYNC_KERNEL(with_world, struct more_arguments, arguments)
{
    OPEN_BLOCK;
    gpusync_world_session world;
    gpusync_world_open(&world, &arguments.world, &block);
    LEAST_ROUNDS(gpusync_world_sync(&world));
}
#endif

#ifdef __NVCC__
#include <cooperative_groups.h>

#define BESIDE_VENDOR(floats)                                            \
    GRID_KERNEL(ours_##floats, ROUNDS(floats, gpusync_grid_sync(&grid))) \
    GPUSYNC_KERNEL(vendors_##floats, struct arguments, arguments)        \
    {                                                                    \
        ROUNDS(floats, (cooperative_groups::this_grid().sync(), false)); \
    }

BESIDE_VENDOR(16)
BESIDE_VENDOR(40)
BESIDE_VENDOR(100)
#endif
