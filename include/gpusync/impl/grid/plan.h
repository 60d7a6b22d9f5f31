/* Where a group's words are in a grid barrier's state. barrier.h has the protocol. */
#ifndef GPUSYNC_IMPL_GRID_PLAN_H
#define GPUSYNC_IMPL_GRID_PLAN_H

#include <gpusync/impl/group/verdict.h>

GPUSYNC_PRIV_BEGIN

/* One arrival in a counter, which private/state.h draws. */
#define GPUSYNC_PRIV_GRID_ARRIVAL ((uint64_t)4)

#define GPUSYNC_PRIV_GRID_LINE ((uint32_t)sizeof(gpusync_priv_grid_line))
#define GPUSYNC_PRIV_GRID_ROW (GPUSYNC_PRIV_GRID_COLUMNS * GPUSYNC_PRIV_GRID_LINE)

GPUSYNC_PRIV_INLINE void gpusync_priv_grid_make_plan(gpusync_priv_grid_plan *plan, uint32_t count,
                                                     uint32_t rank)
{
    const uint32_t size_class =
        (uint32_t)(count > GPUSYNC_ARCH_GRID_SMALL) + (count > GPUSYNC_ARCH_GRID_MEDIUM);
    const uint32_t shard_bits = 2 * size_class;
    const uint32_t counter = size_class * (uint32_t)sizeof(uint64_t);
    plan->shards = 1U << shard_bits;
    plan->replicas = size_class ? 4 * size_class : 1;
    const uint32_t shard = rank & (plan->shards - 1);
    const uint32_t replica = rank >> shard_bits & (plan->replicas - 1);
    const uint32_t others = (count - 1 - shard) >> shard_bits;
    plan->arrival = rank == shard ? GPUSYNC_PRIV_EPOCH - others * GPUSYNC_PRIV_GRID_ARRIVAL
                                  : GPUSYNC_PRIV_GRID_ARRIVAL;
    plan->column = shard * GPUSYNC_PRIV_GRID_LINE + counter;
    plan->row = replica * GPUSYNC_PRIV_GRID_ROW + counter;
    plan->slot = GPUSYNC_PRIV_GRID_LINES * GPUSYNC_PRIV_GRID_LINE +
                 rank * (uint32_t)sizeof(gpusync_priv_grid_slot);
    plan->delay = GPUSYNC_ARCH_GRID_DELAY(count);
    plan->size_class = size_class;
    plan->rank = rank;
    plan->count = count;
}

/* A block reads its plan from the scratch each time, so that it holds no registers in between. */
#define GPUSYNC_PRIV_PLAN(session, member)                                   \
    ((session)->plan_is_shared ? +(session)->group.scratch->priv_plan.member \
                               : +(session)->plan.member)

GPUSYNC_PRIV_INLINE uint64_t *gpusync_priv_grid_word(const gpusync_grid_session *session,
                                                     uint32_t offset)
{
    return (uint64_t *)(void *)((char *)session->lines + offset);
}

/* The lines, for slow code, whose addresses would otherwise hold registers between rounds. */
GPUSYNC_PRIV_INLINE gpusync_priv_grid_line *
gpusync_priv_grid_opaque_lines(const gpusync_grid_session *session)
{
    return (gpusync_priv_grid_line *)((uint64_t)session->lines + gpusync_arch_anew(0));
}

/* The address of the barrier's board, plus its size. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_grid_find_board(const gpusync_grid_session *session)
{
    const gpusync_priv_grid_line *lines = gpusync_priv_grid_opaque_lines(session);
    const uint64_t larger = gpusync_priv_device_load(&lines->board);
    return larger ? larger : (uint64_t)lines;
}

GPUSYNC_PRIV_INLINE gpusync_priv_grid_slot *
gpusync_priv_grid_slot_of(const gpusync_grid_session *session, uint32_t rank)
{
    return gpusync_priv_grid_slots(gpusync_priv_grid_opaque_lines(session)) + rank;
}

GPUSYNC_PRIV_INLINE gpusync_priv_grid_slot *
gpusync_priv_grid_own_slot(const gpusync_grid_session *session)
{
    return (gpusync_priv_grid_slot *)(void *)((char *)gpusync_priv_grid_opaque_lines(session) +
                                              GPUSYNC_PRIV_PLAN(session, slot));
}

GPUSYNC_PRIV_END

#endif
