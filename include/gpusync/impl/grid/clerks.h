/* The clerks: the members of a group who fetch a reduction's values and combine them.
 *
 * A block shares the values out among whole warps, and spares the first, which is busy with the
 * barrier and its fence. Each warp leaves its result in shared memory, where every member combines
 * them after the verdict. Such a block can take several values at once: a clerk's lane then says
 * which one it deals with. In any other group the first warp does it all.
 *
 * Who adds what, and in which order, depends only on the shapes. So sums repeat bit for bit. */
#ifndef GPUSYNC_IMPL_GRID_CLERKS_H
#define GPUSYNC_IMPL_GRID_CLERKS_H

#include <gpusync/device/collective.h>
#include <gpusync/device/grid.h>

GPUSYNC_PRIV_BEGIN

/* The values that a clerk loads at once: seven warps then read a medium grid's in one trip. */
#define GPUSYNC_PRIV_CLERK_LOADS 3U

/* A loop over the first so many of at @p most. Its bound is constant, so that it unrolls and the
 * arrays that it indexes stay in registers. */
#define GPUSYNC_PRIV_FOR_FIRST(nth, count, most)    \
    for (uint32_t nth = 0; (nth) < (most); (nth)++) \
        if ((nth) < (count))

typedef struct gpusync_priv_reduction {
    gpusync_priv_type type;
    gpusync_op op;
    uint32_t together;  /* values that travel in one round: 1, 2 or 4 */
    uint64_t *partial;  /* shared: a wide group's own values, by warp and then by value */
    uint64_t *gathered; /* shared: the results of a block's clerks, likewise */
} gpusync_priv_reduction;

/* Values for a group to gather: on the board, or else one in each of the participants' slots. */
typedef struct gpusync_priv_batch {
    gpusync_priv_board board;
    int is_in_slots; /* then they are its lines */
    uint32_t first;
    uint32_t end;
} gpusync_priv_batch;

GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_words_of(gpusync_priv_type type)
{
    return gpusync_priv_is_64(type) ? 2 : 1;
}

/* The first word of value @p nth. */
GPUSYNC_PRIV_INLINE uint64_t *gpusync_priv_batch_word(const gpusync_priv_batch *batch,
                                                      gpusync_priv_type type, uint32_t nth)
{
    return batch->is_in_slots
               ? ((gpusync_priv_grid_slot *)(void *)batch->board.lines)[nth].own.value
               : gpusync_priv_board_word(&batch->board, nth * gpusync_priv_words_of(type));
}

GPUSYNC_PRIV_INLINE void gpusync_priv_publish(uint64_t *word, gpusync_priv_type type, uint32_t tag,
                                              uint64_t value)
{
    if (gpusync_priv_is_64(type))
        gpusync_arch_store_pair(word, gpusync_priv_tagged(tag, value),
                                gpusync_priv_tagged(tag, value >> 32), GPUSYNC_SCOPE_AGENT);
    else
        gpusync_arch_store(word, gpusync_priv_tagged(tag, value), GPUSYNC_SCOPE_AGENT);
}

/* Combines into @p value those of the batch from @p nth on: so many @p loads, so many @p lanes
 * apart. Says whether they all came in time. Only those still missing are loaded again. A single
 * load must be within the batch. */
GPUSYNC_PRIV_INLINE int gpusync_priv_fetch(const gpusync_priv_batch *batch,
                                           const gpusync_priv_reduction *how, uint32_t nth,
                                           uint32_t loads, uint32_t lanes, uint32_t delay,
                                           uint64_t *value)
{
    const uint32_t width = gpusync_warp_width();
    const uint32_t words = gpusync_priv_words_of(how->type);
    const uint32_t tag = batch->board.tag;
    const uint64_t none = gpusync_priv_identity(how->type, how->op);
    const uint64_t *first = gpusync_priv_batch_word(batch, how->type, nth);
    uint64_t low[GPUSYNC_PRIV_CLERK_LOADS];
    uint64_t high[GPUSYNC_PRIV_CLERK_LOADS];
    uint32_t lacks[GPUSYNC_PRIV_CLERK_LOADS];
    GPUSYNC_PRIV_FOR_FIRST (i, loads, GPUSYNC_PRIV_CLERK_LOADS) {
        low[i] = gpusync_priv_tagged(tag, none);
        high[i] = gpusync_priv_tagged(tag, none >> 32);
        lacks[i] = loads == 1 || nth + i * lanes < batch->end;
    }
    /* Loads that come too early slow the stores down, and must be repeated. */
    if (delay)
        gpusync_arch_delay(delay);
    uint32_t polls = GPUSYNC_ARCH_FAST_POLLS;
    uint32_t any;
    GPUSYNC_PRIV_NO_UNROLL
    do {
        GPUSYNC_PRIV_FOR_FIRST (i, loads, GPUSYNC_PRIV_CLERK_LOADS) {
            /* A warp's loads from the board are evenly spaced, and then need one address. */
            const uint64_t *word = !batch->is_in_slots && lanes == width
                                       ? first + gpusync_priv_board_offset(i * width * words)
                                       : gpusync_priv_batch_word(batch, how->type, nth + i * lanes);
            if (lacks[i] && words == 2)
                gpusync_arch_load_pair(word, &low[i], &high[i], GPUSYNC_SCOPE_AGENT);
            else if (lacks[i])
                low[i] = gpusync_arch_load(word, GPUSYNC_SCOPE_AGENT);
        }
        any = 0;
        GPUSYNC_PRIV_FOR_FIRST (i, loads, GPUSYNC_PRIV_CLERK_LOADS) {
            lacks[i] = ((uint32_t)(low[i] >> 32) != tag) | ((uint32_t)(high[i] >> 32) != tag);
            any |= lacks[i];
        }
        if (any)
            gpusync_arch_pause(0);
    } while (any & (--polls != 0));
    GPUSYNC_PRIV_FOR_FIRST (i, loads, GPUSYNC_PRIV_CLERK_LOADS)
        *value = gpusync_priv_combine(how->type, how->op, *value, high[i] << 32 | (uint32_t)low[i]);
    return !any;
}

/* Reduces over a whole warp, among the lanes that deal with the same value. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_clerks_reduce(const gpusync_group *group,
                                                        const gpusync_priv_reduction *how,
                                                        uint64_t value)
{
    const uint32_t width = gpusync_warp_width();
    return how->together == 1 ? gpusync_priv_warp_reduce(group, how->type, how->op, value)
                              : gpusync_priv_butterfly(gpusync_priv_low_bits(width), width,
                                                       how->together, how->type, how->op, value);
}

/* Reduces the threads' values within each warp. A wide group leaves the results in its partials,
 * and any other its one in @p bits. */
GPUSYNC_PRIV_INLINE void gpusync_priv_reduce_in_warps(const gpusync_group *group,
                                                      const gpusync_priv_reduction *how,
                                                      int is_whole, uint64_t *bits)
{
    const uint32_t width = gpusync_warp_width();
    uint64_t results[GPUSYNC_GRID_MAX_VALUES];
    if (group->kind == GPUSYNC_PRIV_THREAD)
        return;
    GPUSYNC_PRIV_FOR_FIRST (nth, how->together, GPUSYNC_GRID_MAX_VALUES)
        results[nth] = is_whole ? gpusync_priv_warp_reduce(group, how->type, how->op, bits[nth])
                                : gpusync_priv_lanes_reduce(group, how->type, how->op, bits[nth]);
    bits[0] = results[0];
    for (uint32_t nth = 0; nth < GPUSYNC_GRID_MAX_VALUES; nth++)
        if (nth < how->together && gpusync_priv_group_is_wide(group) && group->rank % width == 0)
            how->partial[group->rank / width * how->together + nth] = results[nth];
}

/* A wide group's own value, from those of its warps. The caller's warp works it out, which is a
 * whole one if there are several. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_clerks_fold(const gpusync_group *group,
                                                      const gpusync_priv_reduction *how,
                                                      int is_whole)
{
    const uint32_t width = gpusync_warp_width();
    const uint32_t lane = group->rank % width;
    const uint32_t words = (group->size + width - 1) / width * how->together;
    uint64_t value = lane < words ? how->partial[lane] : gpusync_priv_identity(how->type, how->op);
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t nth = lane + width; how->together > 1 && nth < words; nth += width)
        value = gpusync_priv_combine(how->type, how->op, value, how->partial[nth]);
    return is_whole ? gpusync_priv_clerks_reduce(group, how, value) : value;
}

/* One of so many @p warps gathers its share of a batch, in its first so many @p lanes: all that the
 * group has there, or one. Says whether the caller's came in time. */
GPUSYNC_PRIV_INLINE int gpusync_priv_gather(const gpusync_group *group,
                                            const gpusync_priv_reduction *how,
                                            const gpusync_priv_batch *batch, uint32_t nth,
                                            uint32_t warps, uint32_t lanes, uint64_t *value)
{
    /* A block with one value comes here too rarely to spend registers on more loads. It adds in the
     * same order. */
    const uint32_t loads =
        how->together == 1 && gpusync_priv_group_owns_scratch(group) ? 1 : GPUSYNC_PRIV_CLERK_LOADS;
    const uint32_t share = GPUSYNC_PRIV_CLERK_LOADS * gpusync_warp_width();
    const uint32_t no_delay = 0;
    int passed = 1;
    *value = gpusync_priv_identity(how->type, how->op);
    GPUSYNC_PRIV_NO_UNROLL
    while (batch->first + nth < batch->end && passed) {
        passed = gpusync_priv_fetch(batch, how, batch->first + nth, loads, lanes, no_delay, value);
        nth += loads * lanes + (nth % share + loads * lanes >= share ? (warps - 1) * share : 0);
    }
    if (lanes > 1) {
        gpusync_priv_converge(group);
        *value = how->together > 1 ? gpusync_priv_clerks_reduce(group, how, *value)
                                   : gpusync_priv_lanes_reduce(group, how->type, how->op, *value);
    }
    return passed;
}

/* A block's clerk warps are those after the first. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_clerk_warps(const gpusync_group *group)
{
    return gpusync_priv_min(group->size / gpusync_warp_width() - 1, GPUSYNC_PRIV_CLERK_WARPS);
}

/* After the verdict, for every member: the result of one value, of at @p most so many. A narrow
 * group's is what its leader has @p found. */
GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_clerks_result(const gpusync_group *group,
                                                        const gpusync_priv_reduction *how,
                                                        uint32_t most, uint64_t found)
{
    if (!gpusync_priv_group_owns_scratch(group)) {
        const uint64_t high = gpusync_priv_is_64(how->type)
                                  ? gpusync_priv_collect(group, 1, (uint32_t)(found >> 32), 0)
                                  : 0;
        return high << 32 | gpusync_priv_collect(group, 0, (uint32_t)found, 0);
    }
    /* In pairs, whose additions overlap. The warps that had no share have left the identity. */
    const uint64_t *words = how->gathered;
    uint64_t value = gpusync_priv_combine(how->type, how->op, words[0], words[1]);
    if (most > 2 * GPUSYNC_PRIV_CLERK_LOADS * gpusync_warp_width())
        for (uint32_t warp = 2; warp < GPUSYNC_PRIV_CLERK_WARPS; warp += 2)
            value = gpusync_priv_combine(
                how->type, how->op, value,
                gpusync_priv_combine(how->type, how->op, words[warp], words[warp + 1]));
    return value;
}

/* The same for several values, in a block of whole warps. Each lane takes one word. */
GPUSYNC_PRIV_INLINE void gpusync_priv_clerks_results(const gpusync_group *group,
                                                     const gpusync_priv_reduction *how,
                                                     uint64_t *bits)
{
    const uint64_t warp = gpusync_priv_low_bits(gpusync_warp_width());
    const uint32_t words = GPUSYNC_PRIV_CLERK_WARPS * how->together;
    const uint64_t value = gpusync_priv_butterfly(warp, words, how->together, how->type, how->op,
                                                  how->gathered[group->rank % words]);
    GPUSYNC_PRIV_FOR_FIRST (nth, how->together, GPUSYNC_GRID_MAX_VALUES)
        bits[nth] = gpusync_priv_shuffle(warp, how->type, value, nth);
}

GPUSYNC_PRIV_END

#endif
