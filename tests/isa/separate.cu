/* Compiled twice, as relocatable code: a kernel with launch bounds, and the helpers that it calls,
 * which know neither those bounds nor the kind of group. */
#include <gpusync/device.h>

struct sessions {
    gpusync_group group;
    gpusync_grid_session grid;
    gpusync_lsa_session lsa;
    gpusync_signal_session signals;
};

__device__ gpusync_status sync_group(sessions *all);
__device__ gpusync_status sync_grid(sessions *all);
__device__ gpusync_status sync_ranks(sessions *all);
__device__ gpusync_status await_signal(sessions *all);

#ifdef HELPERS
__device__ gpusync_status sync_group(sessions *all)
{
    return gpusync_group_sync(&all->group);
}

__device__ gpusync_status sync_grid(sessions *all)
{
    return gpusync_grid_sync(&all->grid);
}

__device__ gpusync_status sync_ranks(sessions *all)
{
    return gpusync_lsa_sync(&all->lsa, GPUSYNC_ORDER_ACQ_REL);
}

__device__ gpusync_status await_signal(sessions *all)
{
    return gpusync_signal_wait(&all->signals, 0, GPUSYNC_EQ, 1, GPUSYNC_TIMEOUT_DEFAULT, nullptr);
}
#else
__global__ void __launch_bounds__(1024) bounded(sessions *all, int *failed)
{
    *failed = sync_group(all) || sync_grid(all) || sync_ranks(all) || await_signal(all);
}
#endif
