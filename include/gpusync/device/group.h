/** @file
 * Groups: making them and synchronising them.
 *
 * A constructor that returns GPUSYNC_MISUSE leaves a group of size 0, on which every call
 * returns the same. */
#ifndef GPUSYNC_DEVICE_GROUP_H
#define GPUSYNC_DEVICE_GROUP_H

#include <gpusync/device/types.h>
#include <gpusync/device/wait.h>

GPUSYNC_PRIV_BEGIN

/* A tile is a run of lanes whose id is its nominal width; a warp is the widest tile. The kinds
 * from span on are wide: they reach across warps, through shared memory. */
enum {
    GPUSYNC_PRIV_THREAD,
    GPUSYNC_PRIV_TILE,
    GPUSYNC_PRIV_LANES,
    GPUSYNC_PRIV_SPAN,
    GPUSYNC_PRIV_BLOCK
};

GPUSYNC_PRIV_INLINE int gpusync_priv_group_is_wide(const gpusync_group *group)
{
    return group->kind >= GPUSYNC_PRIV_SPAN;
}

/* @p count is 1 to 64. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_low_bits(uint32_t count)
{
    return ~(uint64_t)0 >> (8 * sizeof(uint64_t) - count);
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
                                                           int valid, uint32_t rank, uint32_t size,
                                                           uint64_t mask)
{
    const gpusync_group empty = GPUSYNC_PRIV_ZERO;
    *group = empty;
    group->kind = kind;
    group->status = valid ? GPUSYNC_OK : GPUSYNC_MISUSE;
    group->rank = valid ? rank : 0;
    group->size = valid ? size : 0;
    group->mask = mask;
    return group->status;
}

/** The calling thread alone. */
GPUSYNC_DEVICE_API gpusync_status gpusync_group_thread(gpusync_group *group)
{
    return gpusync_priv_group_make(group, GPUSYNC_PRIV_THREAD, 1, 0, 1,
                                   (uint64_t)1 << gpusync_lane_id());
}

/** The caller's aligned run of @p width lanes: a power of two, up to the warp width. The end of
 * the block can cut it short. */
GPUSYNC_DEVICE_API gpusync_status gpusync_group_tile(gpusync_group *group, uint32_t width)
{
    if (width == 0 || width > gpusync_warp_width() || (width & (width - 1)) != 0)
        return gpusync_priv_group_make(group, GPUSYNC_PRIV_TILE, 0, 0, 0, 0);
    const uint32_t lane = gpusync_thread_rank() % gpusync_warp_width();
    const uint32_t first = lane & ~(width - 1);
    const uint32_t size = gpusync_priv_min(width, gpusync_priv_live_lanes() - first);
    gpusync_priv_group_make(group, GPUSYNC_PRIV_TILE, 1, lane - first, size,
                            gpusync_priv_low_bits(size) << first);
    group->id = width;
    return GPUSYNC_OK;
}

/** The caller's warp. A block's last warp can be short. */
GPUSYNC_DEVICE_API gpusync_status gpusync_group_warp(gpusync_group *group)
{
    return gpusync_group_tile(group, gpusync_warp_width());
}

/** The lanes of @p mask in the caller's warp, ranked from the lowest. The caller must be one of
 * them, and they must all exist. */
GPUSYNC_DEVICE_API gpusync_status gpusync_group_lanes(gpusync_group *group, uint64_t mask)
{
    const uint64_t self = (uint64_t)1 << gpusync_lane_id();
    const int valid = (mask & self) && !(mask & ~gpusync_priv_low_bits(gpusync_priv_live_lanes()));
    return gpusync_priv_group_make(group, GPUSYNC_PRIV_LANES, valid,
                                   gpusync_arch_count_bits(mask & (self - 1)),
                                   gpusync_arch_count_bits(mask), mask);
}

/** The lanes that are executing this call together. The hardware decides which those are. */
GPUSYNC_DEVICE_API gpusync_status gpusync_group_active(gpusync_group *group)
{
    return gpusync_group_lanes(group, gpusync_arch_active_lanes());
}

/* A block with no scratch, which can sync and vote. @p vote is any word of its own. */
GPUSYNC_PRIV_INLINE void gpusync_priv_group_bare_block(gpusync_group *group, uint64_t *vote)
{
    gpusync_priv_group_make(group, GPUSYNC_PRIV_BLOCK, 1, gpusync_thread_rank(),
                            gpusync_thread_count(),
                            gpusync_priv_low_bits(gpusync_priv_live_lanes()));
    group->id = GPUSYNC_SPAN_IDS;
    group->vote = vote;
}

/**
 * The caller's block, ranked x fastest. Clears @p scratch, which GPUSYNC_SCRATCH() declares.
 *
 * Callers:  every thread of the block, once for each scratch.
 * Ordering: that of gpusync_group_sync().
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_group_block(gpusync_group *group,
                                                      gpusync_scratch *scratch)
{
    gpusync_priv_group_bare_block(group, &scratch->priv_vote[GPUSYNC_SPAN_IDS]);
    group->scratch = scratch;
    /* Every warp clears, since any may have returned already. */
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t i = gpusync_lane_id(); i <= GPUSYNC_SPAN_IDS; i += gpusync_priv_live_lanes())
        gpusync_arch_store(&scratch->priv_counter[i], 0, GPUSYNC_SCOPE_BLOCK);
    gpusync_arch_block_sync();
    return GPUSYNC_OK;
}

/**
 * @p warps consecutive warps of @p block, from @p first_warp on. Spans that are in use at the same
 * time need different ids, below GPUSYNC_SPAN_IDS. The span inherits the block's deadline and
 * control.
 *
 * Callers: the span's members only; nothing is synchronised.
 */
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
    gpusync_priv_group_make(group, GPUSYNC_PRIV_SPAN, valid, parent.rank - first,
                            gpusync_priv_min(warps * width, parent.size - first), parent.mask);
    group->id = id % GPUSYNC_SPAN_IDS;
    group->first_warp = first_warp;
    group->scratch = parent.scratch;
    group->vote = parent.scratch ? &parent.scratch->priv_vote[group->id] : GPUSYNC_PRIV_NULL;
    group->control = parent.control;
    group->timeout_ns = parent.timeout_ns;
    return group->status;
}

/** The caller's rank in @p group. */
GPUSYNC_DEVICE_API uint32_t gpusync_group_thread_rank(const gpusync_group *group)
{
    return group->rank;
}

/** The threads in @p group. */
GPUSYNC_DEVICE_API uint32_t gpusync_group_size(const gpusync_group *group)
{
    return group->size;
}

/** The same as gpusync_group_size(). */
GPUSYNC_DEVICE_API uint32_t gpusync_group_num_threads(const gpusync_group *group)
{
    return group->size;
}

/** Sets the deadline of the group's own waits, and of sessions that are opened on it later. */
GPUSYNC_DEVICE_API void gpusync_group_override_timeout(gpusync_group *group, uint64_t timeout_ns)
{
    group->timeout_ns = timeout_ns;
}

/** Puts the group's own waits under a view's @p control: its deadline, abort and report. */
GPUSYNC_DEVICE_API void gpusync_group_attach(gpusync_group *group, gpusync_control *control)
{
    group->control = control;
}

/**
 * Says that this span is leaving with @p status, which is a timeout, an abort or a misuse. The
 * block's spans then stop waiting for each other and return it. A span whose barrier or sync fails
 * does this by itself.
 *
 * Callers: any member. Other kinds of group ignore it.
 */
GPUSYNC_DEVICE_API void gpusync_group_fail(const gpusync_group *group, gpusync_status status)
{
    if (group->kind == GPUSYNC_PRIV_SPAN && group->scratch)
        gpusync_arch_cas(&group->scratch->priv_counter[GPUSYNC_SPAN_IDS], 0,
                         gpusync_priv_min(status, GPUSYNC_MISUSE), GPUSYNC_SCOPE_BLOCK);
}

/* Why the group cannot sync, or GPUSYNC_OK if it can. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_group_failure(const gpusync_group *group)
{
    if (group->status || group->kind != GPUSYNC_PRIV_SPAN)
        return group->status;
    return (gpusync_status)(gpusync_arch_load(&group->scratch->priv_counter[group->id],
                                              GPUSYNC_SCOPE_BLOCK) &
                            GPUSYNC_PRIV_FAILED);
}

/* Puts a wait under the group's deadline and control, and a block-scope one under its alarm. */
GPUSYNC_PRIV_INLINE void gpusync_priv_group_watch(const gpusync_group *group,
                                                  gpusync_priv_wait *wait, uint32_t kind)
{
    wait->kind = kind;
    wait->control = group->control;
    wait->timeout_ns = group->timeout_ns;
    if (wait->scope == GPUSYNC_SCOPE_BLOCK && group->scratch)
        wait->alarm = &group->scratch->priv_counter[GPUSYNC_SPAN_IDS];
}

/* A span's counter: epoch | arrivals | parity of the round that failed | status. */
#define GPUSYNC_PRIV_SPAN_PARITY ((uint64_t)4)
#define GPUSYNC_PRIV_SPAN_ARRIVAL ((uint64_t)8)

/* One lane's part in a span's round. A round either completes or fails, for every warp alike:
 * a failure is only marked in a round that is still open, along with that round's parity.
 *
 * Out of line, since every use of a group whose kind is not a constant would carry a copy. */
GPUSYNC_PRIV_OUT_OF_LINE gpusync_status gpusync_priv_span_meet(gpusync_scratch *scratch,
                                                               uint32_t id, uint64_t arrival,
                                                               gpusync_control *control,
                                                               uint64_t timeout_ns, int watched)
{
    uint64_t *counter = &scratch->priv_counter[id];
    /* Pairs with the acquire below, in the other warps. */
    gpusync_arch_fence_release(GPUSYNC_SCOPE_BLOCK);
    const uint64_t before = gpusync_arch_fetch_add(counter, arrival, GPUSYNC_SCOPE_BLOCK);
    if (before & GPUSYNC_PRIV_FAILED)
        return (gpusync_status)(before & GPUSYNC_PRIV_FAILED);

    const uint64_t round = before / GPUSYNC_PRIV_EPOCH;
    const uint64_t parity = round % 2 * GPUSYNC_PRIV_SPAN_PARITY;
    gpusync_priv_wait wait =
        gpusync_priv_wait_for(counter, GPUSYNC_NE, round * GPUSYNC_PRIV_EPOCH, GPUSYNC_SCOPE_BLOCK);
    wait.ignored = (GPUSYNC_PRIV_EPOCH - 1) & ~GPUSYNC_PRIV_FAILED;
    wait.kind = GPUSYNC_PRIV_WAIT_SPAN;
    wait.index = id;
    wait.control = watched ? control : GPUSYNC_PRIV_NULL;
    wait.timeout_ns = watched ? timeout_ns : GPUSYNC_TIMEOUT_IDLE;
    wait.alarm = watched ? &scratch->priv_counter[GPUSYNC_SPAN_IDS] : GPUSYNC_PRIV_NULL;
    const gpusync_status status = gpusync_priv_wait_run(&wait);

    uint64_t seen = wait.seen;
    while (status && !(seen & GPUSYNC_PRIV_FAILED) && seen / GPUSYNC_PRIV_EPOCH == round) {
        gpusync_arch_cas(counter, seen, seen | parity | status, GPUSYNC_SCOPE_BLOCK);
        seen = gpusync_arch_poll(counter, GPUSYNC_SCOPE_BLOCK);
    }
    if ((seen & GPUSYNC_PRIV_FAILED) && (seen & GPUSYNC_PRIV_SPAN_PARITY) == parity)
        return (gpusync_status)(seen & GPUSYNC_PRIV_FAILED);
    /* Pairs with the release above. Without it this warp could read what was there before. */
    gpusync_arch_poll_done(GPUSYNC_SCOPE_BLOCK);
    return GPUSYNC_OK;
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

/* @p watched is 0 where every member is known to be on its way, so that no deadline applies. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_span_sync(const gpusync_group *span, int watched)
{
    uint32_t status = GPUSYNC_OK;
    gpusync_arch_lanes_sync(gpusync_priv_group_meeting(span));
    if (span->rank % gpusync_warp_width() == 0) {
        const uint32_t others = (span->size - 1) / gpusync_warp_width();
        const uint64_t arrival = span->rank == 0
                                     ? GPUSYNC_PRIV_EPOCH - others * GPUSYNC_PRIV_SPAN_ARRIVAL
                                     : GPUSYNC_PRIV_SPAN_ARRIVAL;
        status = gpusync_priv_span_meet(span->scratch, span->id, arrival, span->control,
                                        span->timeout_ns, watched);
        if (status)
            gpusync_group_fail(span, (gpusync_status)status);
    }
    gpusync_arch_lanes_sync(gpusync_priv_group_meeting(span));
    return (gpusync_status)gpusync_arch_shuffle(gpusync_priv_group_meeting(span), status, 0);
}

/**
 * Waits for every member.
 *
 * Callers:  every thread of @p group.
 * Ordering: on GPUSYNC_OK, what any member wrote before is visible to all.
 * Progress: only a span's sync has a deadline, and once failed it stays failed. The others are
 *           hardware barriers, which cannot time out and ignore threads that have returned.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_group_sync(const gpusync_group *group)
{
    if (group->status || group->kind == GPUSYNC_PRIV_THREAD)
        return group->status;
    if (group->kind == GPUSYNC_PRIV_SPAN)
        return gpusync_priv_span_sync(group, 1);
    if (group->kind == GPUSYNC_PRIV_BLOCK)
        gpusync_arch_block_sync();
    else
        gpusync_arch_lanes_sync(gpusync_priv_group_meeting(group));
    return GPUSYNC_OK;
}

/**
 * gpusync_group_sync(), but a span uses the hardware's named barrier id + 1 where there is one.
 * That is faster and cannot time out. The span's id should be a compile-time constant: otherwise
 * the kernel reserves every barrier, and fewer blocks fit.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_group_sync_named(const gpusync_group *group)
{
#if GPUSYNC_ARCH_HAS_NAMED_SYNC
    if (group->kind == GPUSYNC_PRIV_SPAN && !group->status) {
        gpusync_arch_named_sync(group->id, (group->size - 1) / gpusync_warp_width() + 1);
        return GPUSYNC_OK;
    }
#endif
    return gpusync_group_sync(group);
}

GPUSYNC_PRIV_END

#endif
