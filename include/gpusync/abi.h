/** @file
 * The device API as symbols of libgpusync_device.TARGET.bc. Include this or <gpusync/device.h>,
 * whose headers describe each function.
 *
 * Enumerations are 32-bit integers, and pointers are generic. Every function is convergent. */
#ifndef GPUSYNC_ABI_H
#define GPUSYNC_ABI_H

#include <gpusync/device/types.h>

#ifdef GPUSYNC_PRIV_SINGLE_SOURCE
#include <gpusync/team.h>
#endif

#if defined(__clang__) && defined(GPUSYNC_PRIV_ENTRY)
#define GPUSYNC_PRIV_ABI GPUSYNC_PRIV_ON_DEVICE __attribute__((convergent))
#else
#define GPUSYNC_PRIV_ABI GPUSYNC_PRIV_ON_DEVICE
#endif

GPUSYNC_PRIV_BEGIN

/* device/thread.h */
GPUSYNC_PRIV_ABI uint32_t gpusync_thread_id(uint32_t axis);
GPUSYNC_PRIV_ABI uint32_t gpusync_block_dim(uint32_t axis);
GPUSYNC_PRIV_ABI uint32_t gpusync_block_id(uint32_t axis);
GPUSYNC_PRIV_ABI uint32_t gpusync_grid_dim(uint32_t axis);
GPUSYNC_PRIV_ABI uint32_t gpusync_thread_rank(void);
GPUSYNC_PRIV_ABI uint32_t gpusync_thread_count(void);
GPUSYNC_PRIV_ABI uint32_t gpusync_block_rank(void);
GPUSYNC_PRIV_ABI uint32_t gpusync_block_count(void);
GPUSYNC_PRIV_ABI uint32_t gpusync_warp_width(void);
GPUSYNC_PRIV_ABI uint32_t gpusync_lane_id(void);
GPUSYNC_PRIV_ABI void gpusync_fence(gpusync_order order, gpusync_scope scope);
GPUSYNC_PRIV_ABI void gpusync_sleep(uint64_t duration_ns);

/* device/storage.h */
GPUSYNC_PRIV_ABI uint32_t gpusync_storage_size(gpusync_storage type);
GPUSYNC_PRIV_ABI uint32_t gpusync_storage_align(gpusync_storage type);

/* device/group.h */
GPUSYNC_PRIV_ABI gpusync_status gpusync_group_thread(gpusync_group *group);
GPUSYNC_PRIV_ABI gpusync_status gpusync_group_tile(gpusync_group *group, uint32_t width);
GPUSYNC_PRIV_ABI gpusync_status gpusync_group_warp(gpusync_group *group);
GPUSYNC_PRIV_ABI gpusync_status gpusync_group_lanes(gpusync_group *group, uint64_t mask);
GPUSYNC_PRIV_ABI gpusync_status gpusync_group_active(gpusync_group *group);
GPUSYNC_PRIV_ABI gpusync_status gpusync_group_block(gpusync_group *group, gpusync_scratch *scratch);
GPUSYNC_PRIV_ABI gpusync_status gpusync_group_span(gpusync_group *group, const gpusync_group *block,
                                                   uint32_t first_warp, uint32_t warps,
                                                   uint32_t id);
GPUSYNC_PRIV_ABI uint32_t gpusync_group_thread_rank(const gpusync_group *group);
GPUSYNC_PRIV_ABI uint32_t gpusync_group_size(const gpusync_group *group);
GPUSYNC_PRIV_ABI uint32_t gpusync_group_num_threads(const gpusync_group *group);
GPUSYNC_PRIV_ABI void gpusync_group_override_timeout(gpusync_group *group, uint64_t timeout_ns);
GPUSYNC_PRIV_ABI void gpusync_group_attach(gpusync_group *group, gpusync_control *control);
GPUSYNC_PRIV_ABI void gpusync_group_fail(const gpusync_group *group, gpusync_status status);
GPUSYNC_PRIV_ABI gpusync_status gpusync_group_sync(const gpusync_group *group);
GPUSYNC_PRIV_ABI gpusync_status gpusync_group_sync_named(const gpusync_group *group);

/* device/collective.h */
GPUSYNC_PRIV_ABI gpusync_status gpusync_group_broadcast_u32(const gpusync_group *group,
                                                            uint32_t *value, uint32_t root);
GPUSYNC_PRIV_ABI gpusync_status gpusync_group_broadcast_u64(const gpusync_group *group,
                                                            uint64_t *value, uint32_t root);
GPUSYNC_PRIV_ABI gpusync_status gpusync_group_any(const gpusync_group *group, int *predicate);
GPUSYNC_PRIV_ABI gpusync_status gpusync_group_all(const gpusync_group *group, int *predicate);
GPUSYNC_PRIV_ABI gpusync_status gpusync_group_reduce_i32(const gpusync_group *group, gpusync_op op,
                                                         int32_t *value);
GPUSYNC_PRIV_ABI gpusync_status gpusync_group_reduce_u32(const gpusync_group *group, gpusync_op op,
                                                         uint32_t *value);
GPUSYNC_PRIV_ABI gpusync_status gpusync_group_reduce_i64(const gpusync_group *group, gpusync_op op,
                                                         int64_t *value);
GPUSYNC_PRIV_ABI gpusync_status gpusync_group_reduce_u64(const gpusync_group *group, gpusync_op op,
                                                         uint64_t *value);
GPUSYNC_PRIV_ABI gpusync_status gpusync_group_reduce_f32(const gpusync_group *group, gpusync_op op,
                                                         float *value);
GPUSYNC_PRIV_ABI gpusync_status gpusync_group_reduce_f64(const gpusync_group *group, gpusync_op op,
                                                         double *value);

/* device/grid_session.h */
GPUSYNC_PRIV_ABI gpusync_status gpusync_grid_view_init(gpusync_grid_view *view, void *state,
                                                       uint64_t size);
GPUSYNC_PRIV_ABI gpusync_status gpusync_grid_open(gpusync_grid_session *session,
                                                  const gpusync_grid_view *view,
                                                  const gpusync_group *group);
GPUSYNC_PRIV_ABI gpusync_status gpusync_grid_open_subset(gpusync_grid_session *session,
                                                         const gpusync_grid_view *view,
                                                         const gpusync_group *group, uint32_t count,
                                                         uint32_t rank);
GPUSYNC_PRIV_ABI uint32_t gpusync_grid_rank(const gpusync_grid_session *session);
GPUSYNC_PRIV_ABI uint32_t gpusync_grid_size(const gpusync_grid_session *session);
GPUSYNC_PRIV_ABI void gpusync_grid_override_timeout(gpusync_grid_session *session,
                                                    uint64_t timeout_ns);

/* device/grid.h */
GPUSYNC_PRIV_ABI gpusync_status gpusync_grid_arrive(gpusync_grid_session *session);
GPUSYNC_PRIV_ABI gpusync_status gpusync_grid_wait(gpusync_grid_session *session);
GPUSYNC_PRIV_ABI gpusync_status gpusync_grid_sync(gpusync_grid_session *session);
GPUSYNC_PRIV_ABI gpusync_status gpusync_grid_sync_once(uint64_t address, uint64_t timeout_ns);

/* device/grid_reduce.h */
GPUSYNC_PRIV_ABI gpusync_status gpusync_grid_reduce_i32(gpusync_grid_session *session,
                                                        gpusync_op op, int32_t *value,
                                                        gpusync_order order);
GPUSYNC_PRIV_ABI gpusync_status gpusync_grid_reduce_u32(gpusync_grid_session *session,
                                                        gpusync_op op, uint32_t *value,
                                                        gpusync_order order);
GPUSYNC_PRIV_ABI gpusync_status gpusync_grid_reduce_i64(gpusync_grid_session *session,
                                                        gpusync_op op, int64_t *value,
                                                        gpusync_order order);
GPUSYNC_PRIV_ABI gpusync_status gpusync_grid_reduce_u64(gpusync_grid_session *session,
                                                        gpusync_op op, uint64_t *value,
                                                        gpusync_order order);
GPUSYNC_PRIV_ABI gpusync_status gpusync_grid_reduce_f32(gpusync_grid_session *session,
                                                        gpusync_op op, float *value,
                                                        gpusync_order order);
GPUSYNC_PRIV_ABI gpusync_status gpusync_grid_reduce_f64(gpusync_grid_session *session,
                                                        gpusync_op op, double *value,
                                                        gpusync_order order);
GPUSYNC_PRIV_ABI gpusync_status gpusync_grid_any(gpusync_grid_session *session, int *predicate,
                                                 gpusync_order order);
GPUSYNC_PRIV_ABI gpusync_status gpusync_grid_all(gpusync_grid_session *session, int *predicate,
                                                 gpusync_order order);

/* device/residency.h */
GPUSYNC_PRIV_ABI gpusync_status gpusync_grid_roll_call(gpusync_grid_session *session,
                                                       uint64_t timeout_ns, uint32_t *present);
GPUSYNC_PRIV_ABI gpusync_status gpusync_grid_open_resident(gpusync_grid_session *session,
                                                           const gpusync_grid_view *view,
                                                           const gpusync_group *group);

/* device/notifier.h */
GPUSYNC_PRIV_ABI gpusync_status gpusync_notifier_view_init(gpusync_notifier_view *view, void *state,
                                                           uint64_t size);
GPUSYNC_PRIV_ABI gpusync_status gpusync_notifier_view_init_shared(gpusync_notifier_view *view,
                                                                  uint64_t *word,
                                                                  const gpusync_group *group);
GPUSYNC_PRIV_ABI gpusync_status gpusync_notifier_open(gpusync_notifier_session *session,
                                                      const gpusync_notifier_view *view,
                                                      const gpusync_group *group,
                                                      gpusync_scope scope);
GPUSYNC_PRIV_ABI void gpusync_notifier_override_timeout(gpusync_notifier_session *session,
                                                        uint64_t timeout_ns);
GPUSYNC_PRIV_ABI void gpusync_notifier_store(const gpusync_notifier_session *session,
                                             uint64_t value);
GPUSYNC_PRIV_ABI uint64_t gpusync_notifier_load(const gpusync_notifier_session *session);
GPUSYNC_PRIV_ABI void gpusync_notifier_fence(const gpusync_notifier_session *session);
GPUSYNC_PRIV_ABI gpusync_status gpusync_notifier_sync(gpusync_notifier_session *session);
GPUSYNC_PRIV_ABI gpusync_status gpusync_notifier_broadcast(gpusync_notifier_session *session,
                                                           uint64_t *value, int is_root);

/* device/signal.h */
GPUSYNC_PRIV_ABI gpusync_status gpusync_signal_view_init(gpusync_signal_view *view, uint64_t *words,
                                                         uint32_t count);
GPUSYNC_PRIV_ABI gpusync_status gpusync_signal_view_init_shared(gpusync_signal_view *view,
                                                                uint64_t *words, uint32_t count,
                                                                const gpusync_group *group);
GPUSYNC_PRIV_ABI gpusync_status gpusync_signal_open(gpusync_signal_session *session,
                                                    const gpusync_signal_view *view,
                                                    const gpusync_group *group);
GPUSYNC_PRIV_ABI gpusync_status gpusync_signal_open_peer(gpusync_signal_session *session,
                                                         const gpusync_signal_view *view,
                                                         const gpusync_group *group,
                                                         const gpusync_team *team, int32_t peer);
GPUSYNC_PRIV_ABI gpusync_status gpusync_signal_set(const gpusync_signal_session *session,
                                                   uint32_t index, uint64_t value);
GPUSYNC_PRIV_ABI gpusync_status gpusync_signal_add(const gpusync_signal_session *session,
                                                   uint32_t index, uint64_t value);
GPUSYNC_PRIV_ABI gpusync_status gpusync_signal_test(const gpusync_signal_session *session,
                                                    uint32_t index, gpusync_compare compare,
                                                    uint64_t target, int *holds);
GPUSYNC_PRIV_ABI gpusync_status gpusync_signal_wait(const gpusync_signal_session *session,
                                                    uint32_t index, gpusync_compare compare,
                                                    uint64_t target, uint64_t timeout_ns,
                                                    uint64_t *seen);
GPUSYNC_PRIV_ABI gpusync_status gpusync_signal_wait_any(const gpusync_signal_session *session,
                                                        uint32_t first, uint32_t count,
                                                        gpusync_compare compare, uint64_t target,
                                                        uint64_t timeout_ns, uint32_t *index);
GPUSYNC_PRIV_ABI gpusync_status gpusync_signal_wait_all(const gpusync_signal_session *session,
                                                        uint32_t first, uint32_t count,
                                                        gpusync_compare compare, uint64_t target,
                                                        uint64_t timeout_ns);

/* device/window.h */
GPUSYNC_PRIV_ABI void *gpusync_window_peer(const gpusync_window_view *window, uint64_t offset,
                                           const gpusync_team *team, int32_t peer);
GPUSYNC_PRIV_ABI void *gpusync_window_peer_checked(const gpusync_window_view *window,
                                                   uint64_t offset, uint64_t size,
                                                   const gpusync_team *team, int32_t peer);

/* device/lsa_session.h and device/lsa.h */
GPUSYNC_PRIV_ABI gpusync_status gpusync_lsa_open(gpusync_lsa_session *session,
                                                 const gpusync_lsa_view *view,
                                                 const gpusync_group *group,
                                                 const gpusync_team *team, uint32_t index);
GPUSYNC_PRIV_ABI void gpusync_lsa_override_timeout(gpusync_lsa_session *session,
                                                   uint64_t timeout_ns);
GPUSYNC_PRIV_ABI gpusync_status gpusync_lsa_arrive(gpusync_lsa_session *session,
                                                   gpusync_order order);
GPUSYNC_PRIV_ABI gpusync_status gpusync_lsa_wait(gpusync_lsa_session *session, gpusync_order order);
GPUSYNC_PRIV_ABI gpusync_status gpusync_lsa_sync(gpusync_lsa_session *session, gpusync_order order);
GPUSYNC_PRIV_ABI gpusync_status gpusync_lsa_check_links(gpusync_lsa_session *session,
                                                        uint64_t timeout_ns, int32_t *unseen);
GPUSYNC_PRIV_ABI gpusync_status gpusync_lsa_sync_once(uint64_t address, uint32_t index,
                                                      uint64_t timeout_ns);

/* device/system.h */
GPUSYNC_PRIV_ABI gpusync_status gpusync_system_open(gpusync_system_session *session,
                                                    const gpusync_grid_view *grid,
                                                    const gpusync_lsa_view *lsa,
                                                    const gpusync_group *group,
                                                    const gpusync_team *team, uint32_t index);
GPUSYNC_PRIV_ABI void gpusync_system_override_timeout(gpusync_system_session *session,
                                                      uint64_t timeout_ns);
GPUSYNC_PRIV_ABI gpusync_status gpusync_system_sync(gpusync_system_session *session);

/* device/world.h */
GPUSYNC_PRIV_ABI gpusync_status gpusync_world_open(gpusync_world_session *session,
                                                   const gpusync_world_view *view,
                                                   const gpusync_group *group);
GPUSYNC_PRIV_ABI void gpusync_world_override_timeout(gpusync_world_session *session,
                                                     uint64_t timeout_ns);
GPUSYNC_PRIV_ABI gpusync_status gpusync_world_sync(gpusync_world_session *session);

/* team.h. HIP and CUDA have these inline, since their host code uses them too. */
#ifndef GPUSYNC_PRIV_SINGLE_SOURCE
GPUSYNC_PRIV_ABI void gpusync_team_world(gpusync_team *team, const gpusync_window_view *window);
GPUSYNC_PRIV_ABI void gpusync_team_lsa(gpusync_team *team, const gpusync_window_view *window);
GPUSYNC_PRIV_ABI gpusync_status gpusync_team_inner(gpusync_team *team, const gpusync_team *parent,
                                                   int32_t inner_size);
GPUSYNC_PRIV_ABI gpusync_status gpusync_team_outer(gpusync_team *team, const gpusync_team *parent,
                                                   int32_t inner_size);
GPUSYNC_PRIV_ABI int32_t gpusync_team_translate(const gpusync_team *from, int32_t rank,
                                                const gpusync_team *to);
GPUSYNC_PRIV_ABI int gpusync_team_contains(const gpusync_team *team, const gpusync_team *from,
                                           int32_t rank);
#endif

GPUSYNC_PRIV_END

#endif
