/* Making groups and syncing them.
 *
 * A group is a plain value with a kind. Inlining makes the kind a constant, so each call folds to
 * the code for one: nothing, a warp's barrier, a span's word or the block's barrier. */
#ifndef GPUSYNC_IMPL_GROUP_GROUP_H
#define GPUSYNC_IMPL_GROUP_GROUP_H

#include <gpusync/impl/group/span.h>

GPUSYNC_PRIV_BEGIN

GPUSYNC_PRIV_INLINE int gpusync_priv_group_is_wide(const gpusync_group *group)
{
    return group->kind >= GPUSYNC_PRIV_SPAN;
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_min(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

/* The lanes that the caller's warp was launched with. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_live_lanes(void)
{
    const uint32_t width = gpusync_warp_width();
    return gpusync_priv_min(width, gpusync_thread_count() - gpusync_thread_rank() / width * width);
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_group_make(gpusync_group *group, uint32_t kind,
                                                           gpusync_status status, uint32_t rank,
                                                           uint32_t size, uint64_t mask)
{
    /* Member by member: a debug build copies a struct through more registers than a block has. */
    group->id = group->first_warp = group->has_scratch = group->is_in_session = 0;
    group->scratch = GPUSYNC_PRIV_NULL;
    group->vote = GPUSYNC_PRIV_NULL;
    group->handle.control = group->opened.control = GPUSYNC_PRIV_NULL;
    group->handle.mirror = group->opened.mirror = 0;
    group->timeout_ns = GPUSYNC_TIMEOUT_DEFAULT;
    group->kind = kind;
    group->status = status;
    group->rank = status ? 0 : rank;
    group->size = status ? 0 : size;
    group->mask = mask;
    return group->status;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_thread(gpusync_group *group)
{
    return gpusync_priv_group_make(group, GPUSYNC_PRIV_THREAD, GPUSYNC_OK, 0, 1,
                                   (uint64_t)1 << gpusync_lane_id());
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_tile(gpusync_group *group, uint32_t width)
{
    if (width == 0 || width > gpusync_warp_width() || (width & (width - 1)) != 0)
        return gpusync_priv_group_make(group, GPUSYNC_PRIV_TILE, GPUSYNC_MISUSE, 0, 0, 0);
    const uint32_t lane = gpusync_thread_rank() % gpusync_warp_width();
    const uint32_t first = lane & ~(width - 1);
    const uint32_t size = gpusync_priv_min(width, gpusync_priv_live_lanes() - first);
    gpusync_priv_group_make(group, GPUSYNC_PRIV_TILE, GPUSYNC_OK, lane - first, size,
                            gpusync_priv_low_bits(size) << first);
    group->id = width;
    return GPUSYNC_OK;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_warp(gpusync_group *group)
{
    return gpusync_group_tile(group, gpusync_warp_width());
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_lanes(gpusync_group *group, uint64_t mask)
{
    const uint64_t self = (uint64_t)1 << gpusync_lane_id();
    const int valid = (mask & self) && !(mask & ~gpusync_priv_low_bits(gpusync_priv_live_lanes()));
    return gpusync_priv_group_make(group, GPUSYNC_PRIV_LANES, valid ? GPUSYNC_OK : GPUSYNC_MISUSE,
                                   gpusync_arch_count_bits(mask & (self - 1)),
                                   gpusync_arch_count_bits(mask), mask);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_lanes_clipped(gpusync_group *group, uint64_t mask)
{
    return gpusync_group_lanes(group, mask & gpusync_priv_low_bits(gpusync_priv_live_lanes()));
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_active(gpusync_group *group)
{
    return gpusync_group_lanes(group, gpusync_arch_active_lanes());
}

/* A block with no scratch, which can sync and vote. @p vote is any word of its own. */
GPUSYNC_PRIV_INLINE void gpusync_priv_group_voting_block(gpusync_group *group, uint32_t *vote)
{
    gpusync_priv_group_make(group, GPUSYNC_PRIV_BLOCK, GPUSYNC_OK, gpusync_thread_rank(),
                            gpusync_thread_count(),
                            gpusync_priv_low_bits(gpusync_priv_live_lanes()));
    group->id = GPUSYNC_SPAN_IDS;
    group->vote = vote;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_block(gpusync_group *group,
                                                      gpusync_scratch *scratch)
{
    gpusync_priv_group_voting_block(group, &scratch->priv_vote);
    group->scratch = scratch;
    group->has_scratch = 1;
    /* A block that opens again keeps its receipts, on which its sessions depend. Any that are kept
     * wrongly, as after a graph's last replay, are never trusted and only take room. */
    const uint64_t tenant = gpusync_arch_launch() << 32 | gpusync_priv_with_block(1);
    const int is_new = gpusync_arch_load(&scratch->priv_tenant, GPUSYNC_SCOPE_BLOCK) != tenant;
    /* Its spans may be in a round, which the clearing would end early. */
    if (!is_new)
        gpusync_arch_block_sync();
    /* Every warp clears, since any may have returned already. */
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t i = gpusync_lane_id(); i <= GPUSYNC_SPAN_IDS; i += gpusync_priv_live_lanes()) {
        gpusync_arch_store_u32(&scratch->priv_counter[i], 0, GPUSYNC_SCOPE_BLOCK);
        if (is_new && i < GPUSYNC_PRIV_RECEIPTS)
            gpusync_arch_store(&scratch->priv_receipt[i].name, 0, GPUSYNC_SCOPE_BLOCK);
        if (GPUSYNC_PRIV_CHECKS && i < GPUSYNC_SPAN_IDS)
            gpusync_arch_store(&scratch->priv_shape[i], 0, GPUSYNC_SCOPE_BLOCK);
    }
    gpusync_arch_store(&scratch->priv_opened[0], 0, GPUSYNC_SCOPE_BLOCK);
    gpusync_arch_store(&scratch->priv_opened[1], 0, GPUSYNC_SCOPE_BLOCK);
    gpusync_arch_block_sync();
    gpusync_arch_store(&scratch->priv_tenant, tenant, GPUSYNC_SCOPE_BLOCK);
    return GPUSYNC_OK;
}

/* To all but its sync it is an invalid group, so no primitive needs to know of it. */
GPUSYNC_DEVICE_API gpusync_status gpusync_group_bare_block(gpusync_group *group)
{
    gpusync_priv_group_make(group, GPUSYNC_PRIV_THREAD, GPUSYNC_MISUSE, 0, 0, 0);
    group->rank = gpusync_thread_rank();
    group->size = gpusync_thread_count();
    group->id = GPUSYNC_SPAN_IDS;
    return GPUSYNC_OK;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_span(gpusync_group *group,
                                                     const gpusync_group *block,
                                                     uint32_t first_warp, uint32_t warps,
                                                     uint32_t id)
{
    const gpusync_group parent = *block;
    const uint32_t width = gpusync_warp_width();
    const uint32_t block_warps = (parent.size + width - 1) / width;
    const uint32_t first = first_warp * width;
    const int valid = parent.kind == GPUSYNC_PRIV_BLOCK && id < GPUSYNC_SPAN_IDS &&
                      first_warp < block_warps && warps <= block_warps - first_warp &&
                      parent.rank / width - first_warp < warps;
    gpusync_priv_group_make(group, GPUSYNC_PRIV_SPAN, valid ? GPUSYNC_OK : GPUSYNC_MISUSE,
                            parent.rank - first,
                            gpusync_priv_min(warps * width, parent.size - first), parent.mask);
    group->id = id % GPUSYNC_SPAN_IDS;
    group->first_warp = first_warp;
    group->scratch = parent.scratch;
    group->has_scratch = parent.has_scratch;
    group->handle = parent.handle;
    group->timeout_ns = parent.timeout_ns;
    return group->status;
}

GPUSYNC_DEVICE_API uint32_t gpusync_group_thread_rank(const gpusync_group *group)
{
    return group->rank;
}

GPUSYNC_DEVICE_API uint32_t gpusync_group_size(const gpusync_group *group)
{
    return group->size;
}

GPUSYNC_DEVICE_API uint32_t gpusync_group_num_threads(const gpusync_group *group)
{
    return group->size;
}

GPUSYNC_PRIV_INLINE int gpusync_priv_group_is_tile(const gpusync_group *group)
{
    return group->kind == GPUSYNC_PRIV_TILE && !group->status;
}

GPUSYNC_DEVICE_API uint32_t gpusync_group_tile_rank(const gpusync_group *group)
{
    return gpusync_priv_group_is_tile(group) ? gpusync_thread_rank() / group->id : 0;
}

GPUSYNC_DEVICE_API uint32_t gpusync_group_tile_count(const gpusync_group *group)
{
    return gpusync_priv_group_is_tile(group) ? (gpusync_thread_count() - 1) / group->id + 1 : 1;
}

GPUSYNC_DEVICE_API void gpusync_group_override_timeout(gpusync_group *group, uint64_t timeout_ns)
{
    group->timeout_ns = timeout_ns;
}

GPUSYNC_DEVICE_API void gpusync_group_attach(gpusync_group *group, gpusync_control *control)
{
    group->handle.control = control;
}

/* Puts a session's @p copy of @p group under @p handle, if it has a control, and remembers that the
 * group has opened that object. */
GPUSYNC_PRIV_INLINE void gpusync_priv_group_open(gpusync_group *copy, const gpusync_group *group,
                                                 gpusync_priv_handle handle)
{
    const uint64_t attached = handle.control ? 0 : (uint64_t)copy->handle.control;
    copy->handle.control = (gpusync_control *)((uint64_t)handle.control | attached);
    copy->handle.mirror = handle.mirror;
    copy->is_in_session = 1;
    if (!handle.control)
        return;
    if (group->has_scratch) {
        /* If two spans race, the pair may not match, which gpusync_priv_mirror_of() allows. */
        uint64_t *opened = group->scratch->priv_opened;
        gpusync_arch_store(opened, (uint64_t)handle.control, GPUSYNC_SCOPE_BLOCK);
        gpusync_arch_store(opened + 1, handle.mirror, GPUSYNC_SCOPE_BLOCK);
    } else {
        /* The caller's own group has nowhere else to keep it. A constructor has written there. */
        union {
            const gpusync_group *given;
            gpusync_group *writable;
        } own = {group};
        own.writable->opened.control = handle.control;
        own.writable->opened.mirror = handle.mirror;
    }
}

GPUSYNC_PRIV_INLINE void gpusync_priv_group_fail(const gpusync_group *group, gpusync_status status)
{
    if (group->kind == GPUSYNC_PRIV_SPAN && group->has_scratch)
        gpusync_arch_cas_u32(gpusync_priv_block_alarm(group), 0,
                             gpusync_priv_min(status, GPUSYNC_MISUSE), GPUSYNC_SCOPE_BLOCK);
}

/* Whether the group has all the lanes that its warps were launched with. */
GPUSYNC_PRIV_INLINE int gpusync_priv_group_fills_warp(const gpusync_group *group)
{
    return gpusync_priv_group_is_wide(group) ||
           (group->kind == GPUSYNC_PRIV_TILE && group->id == gpusync_warp_width());
}

/* The lanes that meet in a warp operation. Those that do not exist are not waited for, and a
 * constant saves the check that the warp has converged on its mask. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_group_meeting(const gpusync_group *group)
{
    return gpusync_priv_group_fills_warp(group) ? gpusync_priv_low_bits(gpusync_warp_width())
                                                : group->mask;
}

GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_group_sync(const gpusync_group *group)
{
    if (group->status || group->kind == GPUSYNC_PRIV_THREAD)
        return group->status;
    if (group->kind == GPUSYNC_PRIV_SPAN)
        return gpusync_priv_span_vote(group, GPUSYNC_PRIV_AYE, GPUSYNC_PRIV_WATCHED);
    if (group->kind == GPUSYNC_PRIV_BLOCK)
        gpusync_arch_block_sync();
    else
        gpusync_arch_lanes_sync(gpusync_priv_group_meeting(group));
    return GPUSYNC_OK;
}

/* The primitives use the private forms of these two. In the bitcode a public one may stay a call,
 * which would move the caller's session to the stack. */
GPUSYNC_DEVICE_API void gpusync_group_fail(const gpusync_group *group, gpusync_status status)
{
    gpusync_priv_group_fail(group, status);
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_sync(const gpusync_group *group)
{
    if (group->kind != GPUSYNC_PRIV_THREAD || group->id != GPUSYNC_SPAN_IDS)
        return gpusync_priv_group_sync(group);
    gpusync_arch_block_sync(); /* a bare block's */
    return GPUSYNC_OK;
}

GPUSYNC_DEVICE_API gpusync_status gpusync_group_sync_named(const gpusync_group *group)
{
    /* A named barrier cannot tell one span from another. */
#if GPUSYNC_ARCH_HAS_NAMED_SYNC && !GPUSYNC_PRIV_CHECKS
    if (group->kind == GPUSYNC_PRIV_SPAN && !group->status) {
        gpusync_arch_named_sync(group->id, (group->size - 1) / gpusync_warp_width() + 1);
        return GPUSYNC_OK;
    }
#endif
    return gpusync_group_sync(group);
}

GPUSYNC_PRIV_END

#endif
