/* The kernels of the Python tests. */
#include <gpusync/device.h>

struct meet_arguments {
    gpusync_grid_view barrier;
    uint64_t leaver;
};

/* Two rounds, as a Triton kernel makes them. One block leaves between them. */
GPUSYNC_KERNEL(meet, struct meet_arguments, a)
{
    const uint64_t state = (uint64_t)a.barrier.state;
    if (!gpusync_grid_sync_once(state, GPUSYNC_TIMEOUT_DEFAULT) && gpusync_block_rank() != a.leaver)
        gpusync_grid_sync_once(state, GPUSYNC_TIMEOUT_DEFAULT);
}

struct add_arguments {
    uint32_t small;
    gpusync_signal_view gate;
    double real;
    int64_t negative;
    double *sum;
};

GPUSYNC_KERNEL(add_after_gate, struct add_arguments, a)
{
    gpusync_group thread;
    gpusync_signal_session gate;
    gpusync_group_thread(&thread);
    gpusync_signal_open(&gate, &a.gate, &thread);
    if (!gpusync_signal_wait(&gate, 0, GPUSYNC_EQ, 1, GPUSYNC_TIMEOUT_DEFAULT, NULL))
        *a.sum = a.small + a.real + (double)a.negative;
}

struct watch_arguments {
    gpusync_watch_view watch;
    uint32_t *words;
};

GPUSYNC_KERNEL(need_third_word, struct watch_arguments, a)
{
    gpusync_watch_wait_u32(&a.watch, a.words + 2, GPUSYNC_GE, 7, GPUSYNC_ORDER_ACQUIRE,
                           GPUSYNC_SCOPE_AGENT, 0, NULL);
}

/* The second block needs a mutex that the first never gives back. */
GPUSYNC_KERNEL(keep_mutex, gpusync_lock_view, locks)
{
    gpusync_group thread;
    gpusync_mutex_session mutexes;
    gpusync_group_thread(&thread);
    gpusync_mutex_open(&mutexes, &locks, &thread);
    gpusync_sleep((uint64_t)gpusync_block_rank() * 200000000);
    gpusync_mutex_lock(&mutexes, 0, GPUSYNC_TIMEOUT_DEFAULT);
}

GPUSYNC_KERNEL(notify, gpusync_notifier_view, view)
{
    GPUSYNC_SCRATCH(scratch);
    gpusync_group block;
    gpusync_notifier_session notifier;
    gpusync_group_block(&block, scratch);
    gpusync_notifier_open(&notifier, &view, &block, GPUSYNC_SCOPE_AGENT);
    if (gpusync_block_rank() != 1)
        gpusync_notifier_sync(&notifier);
}
