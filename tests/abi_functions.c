/* The functions that have been released. Lines may be added here, but never changed. */
#include <gpusync/device.h>
#include <gpusync/gpusync.h>

#define DEVICE(name, result, ...) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result(__VA_ARGS__)), #name)
#define HOST DEVICE
#define WITH_MPI DEVICE
/* Starts a release's lines: its node in the version scripts, and how many symbols that has. */
#define RELEASE(node, symbols) _Static_assert((symbols) > 0, #node)

RELEASE(GPUSYNC_1, 101);
HOST(gpusync_version, const char *, void);
HOST(gpusync_status_name, const char *, gpusync_status);
HOST(gpusync_error_message, const char *, void);
HOST(gpusync_backend_name, const char *, gpusync_backend);
HOST(gpusync_device_count, gpusync_status, gpusync_backend, int32_t *);
HOST(gpusync_device_describe, gpusync_status, gpusync_backend, int32_t, gpusync_device_info *);
HOST(gpusync_context_create, gpusync_status, const gpusync_context_options *, gpusync_context **);
HOST(gpusync_context_destroy, gpusync_status, gpusync_context *);
HOST(gpusync_context_device, const gpusync_device_info *, const gpusync_context *);
HOST(gpusync_context_trim, gpusync_status, gpusync_context *);
HOST(gpusync_context_failed, int, const gpusync_context *);
HOST(gpusync_context_abort, void, gpusync_context *);
HOST(gpusync_domain_create, gpusync_status, gpusync_context *, const gpusync_domain_options *,
     gpusync_domain **);
HOST(gpusync_domain_create_local, gpusync_status, gpusync_context *const *, int32_t,
     gpusync_domain **);
HOST(gpusync_domain_get_teams, gpusync_status, const gpusync_domain *, gpusync_team *,
     gpusync_team *);
HOST(gpusync_domain_destroy, void, gpusync_domain *);
HOST(gpusync_memory_alloc, gpusync_status, gpusync_context *, gpusync_memory_kind, size_t, void **);
HOST(gpusync_memory_free, gpusync_status, gpusync_context *, void *);
HOST(gpusync_memory_copy, gpusync_status, gpusync_context *, void *, const void *, size_t);
HOST(gpusync_memory_zero, gpusync_status, gpusync_context *, void *, size_t);
HOST(gpusync_allocator_init, gpusync_status, gpusync_context *, gpusync_memory_kind,
     gpusync_allocator *);
HOST(gpusync_proxy_create, gpusync_status, gpusync_context *, const gpusync_allocator *, size_t,
     size_t, const void *, gpusync_proxy **);
HOST(gpusync_proxy_address, void *, const gpusync_proxy *, size_t);
HOST(gpusync_proxy_reset, gpusync_status, gpusync_proxy *);
HOST(gpusync_proxy_destroy, void, gpusync_proxy *);
HOST(gpusync_grid_state_size, size_t, uint32_t);
HOST(gpusync_grid_create, gpusync_status, gpusync_context *, uint32_t, const gpusync_options *,
     gpusync_grid **);
HOST(gpusync_grid_get_view, gpusync_status, const gpusync_grid *, uint32_t, gpusync_grid_view *);
HOST(gpusync_grid_status, gpusync_status, const gpusync_grid *);
HOST(gpusync_grid_abort, void, gpusync_grid *);
HOST(gpusync_grid_set_timeout, void, gpusync_grid *, uint64_t);
HOST(gpusync_grid_reset, gpusync_status, gpusync_grid *);
HOST(gpusync_grid_destroy, void, gpusync_grid *);
HOST(gpusync_window_create, gpusync_status, gpusync_domain *, size_t, gpusync_window **);
HOST(gpusync_window_register, gpusync_status, gpusync_domain *, void *, size_t, gpusync_window **);
HOST(gpusync_window_bind, gpusync_status, gpusync_domain *, gpusync_window *const *, size_t);
HOST(gpusync_window_adopt, gpusync_status, gpusync_domain *, void *const *, size_t,
     gpusync_window **);
HOST(gpusync_window_adopt_flat, gpusync_status, gpusync_domain *, void *, size_t, size_t,
     gpusync_window **);
HOST(gpusync_window_local, void *, const gpusync_window *);
HOST(gpusync_window_get_view, gpusync_status, const gpusync_window *, gpusync_window_view *);
HOST(gpusync_window_destroy, void, gpusync_window *);
HOST(gpusync_lsa_state_size, size_t, int32_t, uint32_t);
HOST(gpusync_lsa_create, gpusync_status, gpusync_domain *, uint32_t, const gpusync_options *,
     gpusync_lsa **);
HOST(gpusync_lsa_create_in, gpusync_status, gpusync_window *, uint32_t, const gpusync_options *,
     gpusync_lsa **);
HOST(gpusync_lsa_get_view, gpusync_status, const gpusync_lsa *, gpusync_lsa_view *);
HOST(gpusync_lsa_status, gpusync_status, const gpusync_lsa *);
HOST(gpusync_lsa_abort, void, gpusync_lsa *);
HOST(gpusync_lsa_set_timeout, void, gpusync_lsa *, uint64_t);
HOST(gpusync_lsa_reset, gpusync_status, gpusync_lsa *);
HOST(gpusync_lsa_destroy, void, gpusync_lsa *);
HOST(gpusync_notifier_create, gpusync_status, gpusync_context *, uint32_t, const gpusync_options *,
     gpusync_notifier **);
HOST(gpusync_notifier_create_system, gpusync_status, gpusync_domain *, uint32_t,
     const gpusync_options *, gpusync_notifier **);
HOST(gpusync_notifier_get_view, gpusync_status, const gpusync_notifier *, uint32_t,
     gpusync_notifier_view *);
HOST(gpusync_notifier_host_store, gpusync_status, gpusync_notifier *, uint32_t, uint64_t);
HOST(gpusync_notifier_host_load, gpusync_status, const gpusync_notifier *, uint32_t, uint64_t *);
HOST(gpusync_notifier_status, gpusync_status, const gpusync_notifier *);
HOST(gpusync_notifier_abort, void, gpusync_notifier *);
HOST(gpusync_notifier_set_timeout, void, gpusync_notifier *, uint64_t);
HOST(gpusync_notifier_reset, gpusync_status, gpusync_notifier *);
HOST(gpusync_notifier_destroy, void, gpusync_notifier *);
HOST(gpusync_program_load, gpusync_status, gpusync_context *, const void *, size_t,
     gpusync_program **);
HOST(gpusync_program_load_file, gpusync_status, gpusync_context *, const char *,
     gpusync_program **);
HOST(gpusync_program_destroy, void, gpusync_program *);
HOST(gpusync_program_find_kernel, gpusync_status, gpusync_program *, const char *,
     gpusync_kernel **);
HOST(gpusync_program_find_global, gpusync_status, gpusync_program *, const char *, void **,
     size_t *);
HOST(gpusync_program_read, gpusync_status, gpusync_program *, const char *, void *, size_t);
HOST(gpusync_program_write, gpusync_status, gpusync_program *, const char *, const void *, size_t);
HOST(gpusync_stream_create, gpusync_status, gpusync_context *, void **);
HOST(gpusync_stream_wait, gpusync_status, gpusync_context *, void *);
HOST(gpusync_stream_destroy, void, gpusync_context *, void *);
HOST(gpusync_kernel_capacity, gpusync_status, const gpusync_kernel *, uint32_t, size_t, uint32_t *);
HOST(gpusync_launch, gpusync_status, const gpusync_kernel *, const gpusync_launch_options *,
     const void *, size_t);
HOST(gpusync_runtime_capacity, gpusync_status, gpusync_context *, gpusync_occupancy_fn,
     const void *, uint32_t, size_t, uint32_t *);
HOST(gpusync_report_format, size_t, const gpusync_context *, uint32_t, char *, size_t);
HOST(gpusync_report_write, gpusync_status, const gpusync_context *, uint32_t, int);
HOST(gpusync_report_files, gpusync_status, const char *const *, size_t, uint32_t, int);
HOST(gpusync_report_trace_path, const char *, const gpusync_context *);
HOST(gpusync_signal_create, gpusync_status, gpusync_context *, uint32_t, const gpusync_options *,
     gpusync_signal **);
HOST(gpusync_signal_create_in, gpusync_status, gpusync_window *, size_t, uint32_t,
     const gpusync_options *, gpusync_signal **);
HOST(gpusync_signal_get_view, gpusync_status, const gpusync_signal *, gpusync_signal_view *);
HOST(gpusync_signal_host_set, gpusync_status, gpusync_signal *, uint32_t, uint64_t);
HOST(gpusync_signal_host_test, gpusync_status, const gpusync_signal *, uint32_t, gpusync_compare,
     uint64_t, int *);
HOST(gpusync_signal_host_wait, gpusync_status, gpusync_signal *, uint32_t, gpusync_compare,
     uint64_t, uint64_t, uint64_t *);
HOST(gpusync_signal_status, gpusync_status, const gpusync_signal *);
HOST(gpusync_signal_abort, void, gpusync_signal *);
HOST(gpusync_signal_set_timeout, void, gpusync_signal *, uint64_t);
HOST(gpusync_signal_reset, gpusync_status, gpusync_signal *);
HOST(gpusync_signal_destroy, void, gpusync_signal *);

#ifdef HAVE_MPI
#include <gpusync/mpi.h>

WITH_MPI(gpusync_mpi_create, gpusync_status, MPI_Comm, const gpusync_mpi_options *, gpusync_mpi **);
WITH_MPI(gpusync_mpi_context, gpusync_context *, const gpusync_mpi *);
WITH_MPI(gpusync_mpi_domain, gpusync_domain *, const gpusync_mpi *);
WITH_MPI(gpusync_mpi_get_teams, gpusync_status, const gpusync_mpi *, gpusync_team *, gpusync_team *,
         gpusync_team *);
WITH_MPI(gpusync_mpi_finish, gpusync_status, gpusync_mpi *, int, uint64_t);
WITH_MPI(gpusync_mpi_destroy, gpusync_status, gpusync_mpi *);
WITH_MPI(gpusync_world_create, gpusync_status, gpusync_mpi *, const gpusync_options *,
         gpusync_world **);
WITH_MPI(gpusync_world_get_view, gpusync_status, const gpusync_world *, gpusync_world_view *);
WITH_MPI(gpusync_world_status, gpusync_status, const gpusync_world *);
WITH_MPI(gpusync_world_abort, void, gpusync_world *);
WITH_MPI(gpusync_world_set_timeout, void, gpusync_world *, uint64_t);
WITH_MPI(gpusync_world_reset, gpusync_status, gpusync_world *);
WITH_MPI(gpusync_world_destroy, void, gpusync_world *);
#endif

DEVICE(gpusync_thread_id, uint32_t, uint32_t);
DEVICE(gpusync_block_dim, uint32_t, uint32_t);
DEVICE(gpusync_block_id, uint32_t, uint32_t);
DEVICE(gpusync_grid_dim, uint32_t, uint32_t);
DEVICE(gpusync_thread_rank, uint32_t, void);
DEVICE(gpusync_thread_count, uint32_t, void);
DEVICE(gpusync_block_rank, uint32_t, void);
DEVICE(gpusync_block_count, uint32_t, void);
DEVICE(gpusync_warp_width, uint32_t, void);
DEVICE(gpusync_lane_id, uint32_t, void);
DEVICE(gpusync_fence, void, gpusync_order, gpusync_scope);
DEVICE(gpusync_sleep, void, uint64_t);
DEVICE(gpusync_storage_size, uint32_t, gpusync_storage);
DEVICE(gpusync_storage_align, uint32_t, gpusync_storage);
DEVICE(gpusync_group_thread, gpusync_status, gpusync_group *);
DEVICE(gpusync_group_tile, gpusync_status, gpusync_group *, uint32_t);
DEVICE(gpusync_group_warp, gpusync_status, gpusync_group *);
DEVICE(gpusync_group_lanes, gpusync_status, gpusync_group *, uint64_t);
DEVICE(gpusync_group_active, gpusync_status, gpusync_group *);
DEVICE(gpusync_group_block, gpusync_status, gpusync_group *, gpusync_scratch *);
DEVICE(gpusync_group_span, gpusync_status, gpusync_group *, const gpusync_group *, uint32_t,
       uint32_t, uint32_t);
DEVICE(gpusync_group_thread_rank, uint32_t, const gpusync_group *);
DEVICE(gpusync_group_size, uint32_t, const gpusync_group *);
DEVICE(gpusync_group_num_threads, uint32_t, const gpusync_group *);
DEVICE(gpusync_group_override_timeout, void, gpusync_group *, uint64_t);
DEVICE(gpusync_group_attach, void, gpusync_group *, gpusync_control *);
DEVICE(gpusync_group_fail, void, const gpusync_group *, gpusync_status);
DEVICE(gpusync_group_sync, gpusync_status, const gpusync_group *);
DEVICE(gpusync_group_sync_named, gpusync_status, const gpusync_group *);
DEVICE(gpusync_group_broadcast_u32, gpusync_status, const gpusync_group *, uint32_t *, uint32_t);
DEVICE(gpusync_group_broadcast_u64, gpusync_status, const gpusync_group *, uint64_t *, uint32_t);
DEVICE(gpusync_group_any, gpusync_status, const gpusync_group *, int *);
DEVICE(gpusync_group_all, gpusync_status, const gpusync_group *, int *);
DEVICE(gpusync_group_reduce_i32, gpusync_status, const gpusync_group *, gpusync_op, int32_t *);
DEVICE(gpusync_group_reduce_u32, gpusync_status, const gpusync_group *, gpusync_op, uint32_t *);
DEVICE(gpusync_group_reduce_i64, gpusync_status, const gpusync_group *, gpusync_op, int64_t *);
DEVICE(gpusync_group_reduce_u64, gpusync_status, const gpusync_group *, gpusync_op, uint64_t *);
DEVICE(gpusync_group_reduce_f32, gpusync_status, const gpusync_group *, gpusync_op, float *);
DEVICE(gpusync_group_reduce_f64, gpusync_status, const gpusync_group *, gpusync_op, double *);
DEVICE(gpusync_grid_view_init, gpusync_status, gpusync_grid_view *, void *, uint64_t);
DEVICE(gpusync_grid_open, gpusync_status, gpusync_grid_session *, const gpusync_grid_view *,
       const gpusync_group *);
DEVICE(gpusync_grid_open_subset, gpusync_status, gpusync_grid_session *, const gpusync_grid_view *,
       const gpusync_group *, uint32_t, uint32_t);
DEVICE(gpusync_grid_rank, uint32_t, const gpusync_grid_session *);
DEVICE(gpusync_grid_size, uint32_t, const gpusync_grid_session *);
DEVICE(gpusync_grid_override_timeout, void, gpusync_grid_session *, uint64_t);
DEVICE(gpusync_grid_arrive, gpusync_status, gpusync_grid_session *);
DEVICE(gpusync_grid_wait, gpusync_status, gpusync_grid_session *);
DEVICE(gpusync_grid_sync, gpusync_status, gpusync_grid_session *);
DEVICE(gpusync_grid_sync_once, gpusync_status, uint64_t, uint64_t);
DEVICE(gpusync_grid_reduce_i32, gpusync_status, gpusync_grid_session *, gpusync_op, int32_t *,
       gpusync_order);
DEVICE(gpusync_grid_reduce_u32, gpusync_status, gpusync_grid_session *, gpusync_op, uint32_t *,
       gpusync_order);
DEVICE(gpusync_grid_reduce_i64, gpusync_status, gpusync_grid_session *, gpusync_op, int64_t *,
       gpusync_order);
DEVICE(gpusync_grid_reduce_u64, gpusync_status, gpusync_grid_session *, gpusync_op, uint64_t *,
       gpusync_order);
DEVICE(gpusync_grid_reduce_f32, gpusync_status, gpusync_grid_session *, gpusync_op, float *,
       gpusync_order);
DEVICE(gpusync_grid_reduce_f64, gpusync_status, gpusync_grid_session *, gpusync_op, double *,
       gpusync_order);
DEVICE(gpusync_grid_any, gpusync_status, gpusync_grid_session *, int *, gpusync_order);
DEVICE(gpusync_grid_all, gpusync_status, gpusync_grid_session *, int *, gpusync_order);
DEVICE(gpusync_grid_roll_call, gpusync_status, gpusync_grid_session *, uint64_t, uint32_t *);
DEVICE(gpusync_grid_open_resident, gpusync_status, gpusync_grid_session *,
       const gpusync_grid_view *, const gpusync_group *);
DEVICE(gpusync_notifier_view_init, gpusync_status, gpusync_notifier_view *, void *, uint64_t);
DEVICE(gpusync_notifier_view_init_shared, gpusync_status, gpusync_notifier_view *, uint64_t *,
       const gpusync_group *);
DEVICE(gpusync_notifier_open, gpusync_status, gpusync_notifier_session *,
       const gpusync_notifier_view *, const gpusync_group *, gpusync_scope);
DEVICE(gpusync_notifier_override_timeout, void, gpusync_notifier_session *, uint64_t);
DEVICE(gpusync_notifier_store, void, const gpusync_notifier_session *, uint64_t);
DEVICE(gpusync_notifier_load, uint64_t, const gpusync_notifier_session *);
DEVICE(gpusync_notifier_fence, void, const gpusync_notifier_session *);
DEVICE(gpusync_notifier_sync, gpusync_status, gpusync_notifier_session *);
DEVICE(gpusync_notifier_broadcast, gpusync_status, gpusync_notifier_session *, uint64_t *, int);
DEVICE(gpusync_signal_view_init, gpusync_status, gpusync_signal_view *, uint64_t *, uint32_t);
DEVICE(gpusync_signal_view_init_shared, gpusync_status, gpusync_signal_view *, uint64_t *, uint32_t,
       const gpusync_group *);
DEVICE(gpusync_signal_open, gpusync_status, gpusync_signal_session *, const gpusync_signal_view *,
       const gpusync_group *);
DEVICE(gpusync_signal_open_peer, gpusync_status, gpusync_signal_session *,
       const gpusync_signal_view *, const gpusync_group *, const gpusync_team *, int32_t);
DEVICE(gpusync_signal_set, gpusync_status, const gpusync_signal_session *, uint32_t, uint64_t);
DEVICE(gpusync_signal_add, gpusync_status, const gpusync_signal_session *, uint32_t, uint64_t);
DEVICE(gpusync_signal_test, gpusync_status, const gpusync_signal_session *, uint32_t,
       gpusync_compare, uint64_t, int *);
DEVICE(gpusync_signal_wait, gpusync_status, const gpusync_signal_session *, uint32_t,
       gpusync_compare, uint64_t, uint64_t, uint64_t *);
DEVICE(gpusync_signal_wait_any, gpusync_status, const gpusync_signal_session *, uint32_t, uint32_t,
       gpusync_compare, uint64_t, uint64_t, uint32_t *);
DEVICE(gpusync_signal_wait_all, gpusync_status, const gpusync_signal_session *, uint32_t, uint32_t,
       gpusync_compare, uint64_t, uint64_t);
DEVICE(gpusync_window_peer, void *, const gpusync_window_view *, uint64_t, const gpusync_team *,
       int32_t);
DEVICE(gpusync_window_peer_checked, void *, const gpusync_window_view *, uint64_t, uint64_t,
       const gpusync_team *, int32_t);
DEVICE(gpusync_lsa_open, gpusync_status, gpusync_lsa_session *, const gpusync_lsa_view *,
       const gpusync_group *, const gpusync_team *, uint32_t);
DEVICE(gpusync_lsa_override_timeout, void, gpusync_lsa_session *, uint64_t);
DEVICE(gpusync_lsa_arrive, gpusync_status, gpusync_lsa_session *, gpusync_order);
DEVICE(gpusync_lsa_wait, gpusync_status, gpusync_lsa_session *, gpusync_order);
DEVICE(gpusync_lsa_sync, gpusync_status, gpusync_lsa_session *, gpusync_order);
DEVICE(gpusync_lsa_check_links, gpusync_status, gpusync_lsa_session *, uint64_t, int32_t *);
DEVICE(gpusync_lsa_sync_once, gpusync_status, uint64_t, uint32_t, uint64_t);
DEVICE(gpusync_system_open, gpusync_status, gpusync_system_session *, const gpusync_grid_view *,
       const gpusync_lsa_view *, const gpusync_group *, const gpusync_team *, uint32_t);
DEVICE(gpusync_system_override_timeout, void, gpusync_system_session *, uint64_t);
DEVICE(gpusync_system_sync, gpusync_status, gpusync_system_session *);
DEVICE(gpusync_world_open, gpusync_status, gpusync_world_session *, const gpusync_world_view *,
       const gpusync_group *);
DEVICE(gpusync_world_override_timeout, void, gpusync_world_session *, uint64_t);
DEVICE(gpusync_world_sync, gpusync_status, gpusync_world_session *);
DEVICE(gpusync_team_world, void, gpusync_team *, const gpusync_window_view *);
DEVICE(gpusync_team_lsa, void, gpusync_team *, const gpusync_window_view *);
DEVICE(gpusync_team_inner, gpusync_status, gpusync_team *, const gpusync_team *, int32_t);
DEVICE(gpusync_team_outer, gpusync_status, gpusync_team *, const gpusync_team *, int32_t);
DEVICE(gpusync_team_translate, int32_t, const gpusync_team *, int32_t, const gpusync_team *);
DEVICE(gpusync_team_contains, int, const gpusync_team *, const gpusync_team *, int32_t);

RELEASE(GPUSYNC_1.1, 37);
HOST(gpusync_stream_prepare, gpusync_status, gpusync_context *);
HOST(gpusync_lock_zero_on_stream, gpusync_status, gpusync_lock *, void *);
HOST(gpusync_signal_zero_on_stream, gpusync_status, gpusync_signal *, void *);
HOST(gpusync_domain_unmap, gpusync_status, gpusync_domain *);
HOST(gpusync_launch_capacity, gpusync_status, const gpusync_kernel *,
     const gpusync_launch_options *, uint32_t *);
HOST(gpusync_runtime_launch_capacity, gpusync_status, gpusync_context *, gpusync_occupancy_fn,
     gpusync_resolve_fn, const void *, const gpusync_launch_options *, uint32_t *);
HOST(gpusync_proxy_create_on_stream, gpusync_status, gpusync_context *, const gpusync_allocator *,
     size_t, size_t, const void *, void *, gpusync_proxy **);
HOST(gpusync_proxy_reset_on_stream, gpusync_status, gpusync_proxy *, void *);
HOST(gpusync_grid_reset_on_stream, gpusync_status, gpusync_grid *, void *);
HOST(gpusync_lock_reset_on_stream, gpusync_status, gpusync_lock *, void *);
HOST(gpusync_lsa_reset_on_stream, gpusync_status, gpusync_lsa *, void *);
HOST(gpusync_notifier_reset_on_stream, gpusync_status, gpusync_notifier *, void *);
HOST(gpusync_signal_reset_on_stream, gpusync_status, gpusync_signal *, void *);
HOST(gpusync_watch_reset_on_stream, gpusync_status, gpusync_watch *, void *);
HOST(gpusync_lsa_sync_on_stream, gpusync_status, gpusync_lsa *, const gpusync_team *, uint32_t,
     void *);
HOST(gpusync_signal_set_on_stream, gpusync_status, gpusync_signal *, uint32_t, uint64_t, void *);
HOST(gpusync_signal_set_peer_on_stream, gpusync_status, gpusync_signal *, int32_t, uint32_t,
     uint64_t, void *);
HOST(gpusync_signal_wait_on_stream, gpusync_status, gpusync_signal *, uint32_t, gpusync_compare,
     uint64_t, uint64_t, void *);
HOST(gpusync_signal_host_load, gpusync_status, const gpusync_signal *, uint32_t, uint64_t *);
HOST(gpusync_watch_create, gpusync_status, gpusync_context *, const gpusync_options *,
     gpusync_watch **);
HOST(gpusync_watch_get_view, gpusync_status, const gpusync_watch *, gpusync_watch_view *);
HOST(gpusync_watch_name_memory, gpusync_status, gpusync_watch *, const volatile void *, size_t,
     size_t, const char *);
HOST(gpusync_watch_name_tags, gpusync_status, gpusync_watch *, uint32_t, uint32_t, const char *);
HOST(gpusync_watch_status, gpusync_status, const gpusync_watch *);
HOST(gpusync_watch_abort, void, gpusync_watch *);
HOST(gpusync_watch_set_timeout, void, gpusync_watch *, uint64_t);
HOST(gpusync_watch_reset, gpusync_status, gpusync_watch *);
HOST(gpusync_watch_destroy, void, gpusync_watch *);
HOST(gpusync_lock_create, gpusync_status, gpusync_context *, uint32_t, const gpusync_options *,
     gpusync_lock **);
HOST(gpusync_lock_get_view, gpusync_status, const gpusync_lock *, gpusync_lock_view *);
HOST(gpusync_lock_status, gpusync_status, const gpusync_lock *);
HOST(gpusync_lock_abort, void, gpusync_lock *);
HOST(gpusync_lock_set_timeout, void, gpusync_lock *, uint64_t);
HOST(gpusync_lock_reset, gpusync_status, gpusync_lock *);
HOST(gpusync_lock_destroy, void, gpusync_lock *);
HOST(gpusync_context_wait, gpusync_status, gpusync_context *);
HOST(gpusync_report_format_object, size_t, const gpusync_context *, const gpusync_control *,
     uint32_t, char *, size_t);

DEVICE(gpusync_grid_reduce_threads_i32, gpusync_status, gpusync_grid_session *, gpusync_op,
       int32_t *, uint32_t, gpusync_order);
DEVICE(gpusync_grid_reduce_threads_u32, gpusync_status, gpusync_grid_session *, gpusync_op,
       uint32_t *, uint32_t, gpusync_order);
DEVICE(gpusync_grid_reduce_threads_i64, gpusync_status, gpusync_grid_session *, gpusync_op,
       int64_t *, uint32_t, gpusync_order);
DEVICE(gpusync_grid_reduce_threads_u64, gpusync_status, gpusync_grid_session *, gpusync_op,
       uint64_t *, uint32_t, gpusync_order);
DEVICE(gpusync_grid_reduce_threads_f32, gpusync_status, gpusync_grid_session *, gpusync_op, float *,
       uint32_t, gpusync_order);
DEVICE(gpusync_grid_reduce_threads_f64, gpusync_status, gpusync_grid_session *, gpusync_op,
       double *, uint32_t, gpusync_order);
DEVICE(gpusync_grid_sync_relaxed, gpusync_status, gpusync_grid_session *);
DEVICE(gpusync_notifier_broadcast_relaxed, gpusync_status, gpusync_notifier_session *, uint64_t *,
       int);
DEVICE(gpusync_atomic_load_u32, uint32_t, const volatile uint32_t *, gpusync_order, gpusync_scope);
DEVICE(gpusync_atomic_load_u64, uint64_t, const volatile uint64_t *, gpusync_order, gpusync_scope);
DEVICE(gpusync_atomic_store_u32, void, volatile uint32_t *, uint32_t, gpusync_order, gpusync_scope);
DEVICE(gpusync_atomic_store_u64, void, volatile uint64_t *, uint64_t, gpusync_order, gpusync_scope);
DEVICE(gpusync_atomic_exchange_u32, uint32_t, volatile uint32_t *, uint32_t, gpusync_order,
       gpusync_scope);
DEVICE(gpusync_atomic_exchange_u64, uint64_t, volatile uint64_t *, uint64_t, gpusync_order,
       gpusync_scope);
DEVICE(gpusync_atomic_cas_u32, uint32_t, volatile uint32_t *, uint32_t, uint32_t, gpusync_order,
       gpusync_scope);
DEVICE(gpusync_atomic_cas_u64, uint64_t, volatile uint64_t *, uint64_t, uint64_t, gpusync_order,
       gpusync_scope);
DEVICE(gpusync_atomic_add_u32, uint32_t, volatile uint32_t *, uint32_t, gpusync_order,
       gpusync_scope);
DEVICE(gpusync_atomic_add_u64, uint64_t, volatile uint64_t *, uint64_t, gpusync_order,
       gpusync_scope);
DEVICE(gpusync_atomic_min_u32, uint32_t, volatile uint32_t *, uint32_t, gpusync_order,
       gpusync_scope);
DEVICE(gpusync_atomic_min_u64, uint64_t, volatile uint64_t *, uint64_t, gpusync_order,
       gpusync_scope);
DEVICE(gpusync_atomic_min_i32, int32_t, volatile int32_t *, int32_t, gpusync_order, gpusync_scope);
DEVICE(gpusync_atomic_min_i64, int64_t, volatile int64_t *, int64_t, gpusync_order, gpusync_scope);
DEVICE(gpusync_atomic_max_u32, uint32_t, volatile uint32_t *, uint32_t, gpusync_order,
       gpusync_scope);
DEVICE(gpusync_atomic_max_u64, uint64_t, volatile uint64_t *, uint64_t, gpusync_order,
       gpusync_scope);
DEVICE(gpusync_atomic_max_i32, int32_t, volatile int32_t *, int32_t, gpusync_order, gpusync_scope);
DEVICE(gpusync_atomic_max_i64, int64_t, volatile int64_t *, int64_t, gpusync_order, gpusync_scope);
DEVICE(gpusync_atomic_and_u32, uint32_t, volatile uint32_t *, uint32_t, gpusync_order,
       gpusync_scope);
DEVICE(gpusync_atomic_and_u64, uint64_t, volatile uint64_t *, uint64_t, gpusync_order,
       gpusync_scope);
DEVICE(gpusync_atomic_or_u32, uint32_t, volatile uint32_t *, uint32_t, gpusync_order,
       gpusync_scope);
DEVICE(gpusync_atomic_or_u64, uint64_t, volatile uint64_t *, uint64_t, gpusync_order,
       gpusync_scope);
DEVICE(gpusync_fence_async, void, void);
DEVICE(gpusync_group_lanes_clipped, gpusync_status, gpusync_group *, uint64_t);
DEVICE(gpusync_group_bare_block, gpusync_status, gpusync_group *);
DEVICE(gpusync_group_tile_rank, uint32_t, const gpusync_group *);
DEVICE(gpusync_group_tile_count, uint32_t, const gpusync_group *);
DEVICE(gpusync_group_shuffle_u32, gpusync_status, const gpusync_group *, uint32_t *, uint32_t);
DEVICE(gpusync_group_shuffle_u64, gpusync_status, const gpusync_group *, uint64_t *, uint32_t);
DEVICE(gpusync_group_shuffle_f32, gpusync_status, const gpusync_group *, float *, uint32_t);
DEVICE(gpusync_group_shuffle_f64, gpusync_status, const gpusync_group *, double *, uint32_t);
DEVICE(gpusync_group_ballot, gpusync_status, const gpusync_group *, int, uint64_t *);
DEVICE(gpusync_group_partition, gpusync_status, gpusync_group *, const gpusync_group *, int);
DEVICE(gpusync_group_turns, uint64_t, const gpusync_group *);
DEVICE(gpusync_group_has_turn, int, const gpusync_group *, uint64_t);
DEVICE(gpusync_group_scan_i32, gpusync_status, const gpusync_group *, gpusync_op, gpusync_scan,
       int32_t *, int32_t *);
DEVICE(gpusync_group_scan_u32, gpusync_status, const gpusync_group *, gpusync_op, gpusync_scan,
       uint32_t *, uint32_t *);
DEVICE(gpusync_group_scan_i64, gpusync_status, const gpusync_group *, gpusync_op, gpusync_scan,
       int64_t *, int64_t *);
DEVICE(gpusync_group_scan_u64, gpusync_status, const gpusync_group *, gpusync_op, gpusync_scan,
       uint64_t *, uint64_t *);
DEVICE(gpusync_group_scan_f32, gpusync_status, const gpusync_group *, gpusync_op, gpusync_scan,
       float *, float *);
DEVICE(gpusync_group_scan_f64, gpusync_status, const gpusync_group *, gpusync_op, gpusync_scan,
       double *, double *);
DEVICE(gpusync_signal_add_fetch, gpusync_status, const gpusync_signal_session *, uint32_t, uint64_t,
       uint64_t *);
DEVICE(gpusync_signal_load, gpusync_status, const gpusync_signal_session *, uint32_t, uint64_t *);
DEVICE(gpusync_watch_override_timeout, void, gpusync_watch_view *, uint64_t);
DEVICE(gpusync_watch_wait_u32, gpusync_status, const gpusync_watch_view *,
       const volatile uint32_t *, gpusync_compare, uint32_t, gpusync_order, gpusync_scope, uint64_t,
       uint32_t *);
DEVICE(gpusync_watch_wait_u64, gpusync_status, const gpusync_watch_view *,
       const volatile uint64_t *, gpusync_compare, uint64_t, gpusync_order, gpusync_scope, uint64_t,
       uint64_t *);
DEVICE(gpusync_watch_wait_once_u32, gpusync_status, uint64_t, uint64_t, gpusync_compare, uint32_t,
       gpusync_scope, uint64_t);
DEVICE(gpusync_watch_wait_once_u64, gpusync_status, uint64_t, uint64_t, gpusync_compare, uint64_t,
       gpusync_scope, uint64_t);
DEVICE(gpusync_watch_begin, void, gpusync_spin *, const gpusync_watch_view *, uint64_t);
DEVICE(gpusync_watch_tick, gpusync_status, gpusync_spin *);
DEVICE(gpusync_watch_tick_on, gpusync_status, gpusync_spin *, const volatile void *,
       gpusync_compare, uint64_t, uint64_t);
DEVICE(gpusync_watch_end, void, gpusync_spin *);
DEVICE(gpusync_lock_view_init, gpusync_status, gpusync_lock_view *, gpusync_lock_state *, uint32_t);
DEVICE(gpusync_lock_view_init_shared, gpusync_status, gpusync_lock_view *, gpusync_lock_state *,
       uint32_t, const gpusync_group *);
DEVICE(gpusync_mutex_open, gpusync_status, gpusync_mutex_session *, const gpusync_lock_view *,
       const gpusync_group *);
DEVICE(gpusync_mutex_lock, gpusync_status, const gpusync_mutex_session *, uint32_t, uint64_t);
DEVICE(gpusync_mutex_try_lock, gpusync_status, const gpusync_mutex_session *, uint32_t, int *);
DEVICE(gpusync_mutex_unlock, gpusync_status, const gpusync_mutex_session *, uint32_t);
DEVICE(gpusync_semaphore_open, gpusync_status, gpusync_semaphore_session *,
       const gpusync_lock_view *, const gpusync_group *, uint32_t, uint32_t);
DEVICE(gpusync_semaphore_acquire, gpusync_status, const gpusync_semaphore_session *, uint32_t,
       uint64_t);
DEVICE(gpusync_semaphore_try_acquire, gpusync_status, const gpusync_semaphore_session *, uint32_t,
       int *);
DEVICE(gpusync_semaphore_release, gpusync_status, const gpusync_semaphore_session *, uint32_t,
       uint32_t);
DEVICE(gpusync_latch_open, gpusync_status, gpusync_latch_session *, const gpusync_lock_view *,
       const gpusync_group *, uint32_t);
DEVICE(gpusync_latch_count_down, gpusync_status, const gpusync_latch_session *, uint32_t, uint32_t);
DEVICE(gpusync_latch_wait, gpusync_status, const gpusync_latch_session *, uint32_t, uint64_t);
DEVICE(gpusync_latch_try_wait, gpusync_status, const gpusync_latch_session *, uint32_t, int *);
