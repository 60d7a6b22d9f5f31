/* The arch layer: the only device code that knows a vendor. It is not API.
 *
 * Every target defines these, each with the prefix gpusync_arch_:
 *
 *   thread_id, block_dim, block_id, grid_dim   by axis, 0 to 2
 *   locate                                     block_id and grid_dim, read anew
 *   launch                                     differs between launches that run at once
 *   lane, warp_width, active_lanes             lane masks have 64 bits everywhere
 *   count_bits, lowest_bit
 *   ballot, shuffle                            among the lanes of a mask; they order no memory
 *   lanes_sync, block_sync                     barriers that order memory among their threads
 *   converge                                   keeps spare polling lanes from starving the others
 *   load, store, add, fetch_add, or, cas       relaxed, scoped, on 64-bit words; a word in
 *                                              shared memory needs block scope or less
 *   load_pair, store_pair                      two such words that are aligned together, each
 *                                              atomic by itself
 *   load_u32, store_u32, fetch_add_u32,        the same on 32-bit words
 *   and_u32, or_u32, cas_u32
 *   atomic, atomic_u32                         any operation, on global or shared memory at any
 *                                              scope; one that acquires is a poll
 *   fence_release, fence_acquire
 *   fence_async                                orders accesses with those of asynchronous copies
 *   poll, poll_done                            a load in a wait loop, and the acquire after the
 *                                              last; a target puts the cost in the cheaper one
 *   member_release, member_acquire             what the other threads of a group must do so that
 *                                              its leader's fences cover them
 *   clock, pause, delay                        a steady clock; backing off; a short exact delay
 *   opaque, opaque_u64                         its argument, from which nothing is derived early
 *   anew                                       as opaque, to the assembler too, which takes time
 *   late_zero                                  0, which the assembler learns only at this point
 *   pin                                        its argument, which then stays in a register
 *   cold                                       its argument, a local that only slow code uses
 *   stacked                                    the same, on the stack where registers are dearer
 *   hold                                       says what a wait holds, should its launch be cut off
 *   trap                                       ends the launch with an error
 *
 * and, with the prefix GPUSYNC_ARCH_:
 *
 *   NS_PER_TICK      of the clock, for waits that have no control to tell them
 *   CLOCK_VARIES     whether that is only a guess
 *   IS_LOCKSTEP      whether a lane can leave a loop only with the others of its warp
 *   FAST_POLLS       polls before a wait counts as slow
 *   SHARED_POLLS     the same, of shared memory
 *   SLOW_POLLS       polls between two looks at the clock after that
 *   ACCESS           what to load or store with, given a scope that is known only at run time
 *   POLLING_LANES    how many of a first warp run a healthy wait that needs this many
 *   POLLS_FIRST      whether an LSA round may spend registers to poll while it checks its guess
 *   GRID_*           the grid barrier's size classes; see impl/grid/barrier.h
 *   BOARD_VALUES     the most that a reduction gathers in one hop; see impl/grid/exchange.h
 *   BOARD_DELAY      before it first looks for so many values
 *   RUN_BITS         beyond that, a relay's run has 2 to this power groups
 *   RUN_DELAY        before the others first look for the relays' totals
 *   HAS_BLOCK_COUNT, HAS_NAMED_SYNC, HAS_LANES_REDUCE, HAS_WARP_SUM_F64
 *                    whether block_count, named_sync, lanes_reduce and warp_sum_f64 exist
 */
#ifndef GPUSYNC_ARCH_ARCH_H
#define GPUSYNC_ARCH_ARCH_H

#include <gpusync/arch/language.h>

#if defined(GPUSYNC_PRIV_AMDGPU)
#include <gpusync/arch/amdgpu.h>
#elif defined(GPUSYNC_PRIV_NVPTX)
#include <gpusync/arch/nvptx.h>
#else
#include <gpusync/arch/cpu.h>
#endif

#ifndef GPUSYNC_PRIV_NVPTX
GPUSYNC_PRIV_INLINE void *gpusync_arch_pin(void *pointer)
{
    return pointer;
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_anew(uint32_t value)
{
    return gpusync_arch_opaque(value);
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_arch_late_zero(void)
{
    return 0;
}

GPUSYNC_PRIV_INLINE void gpusync_arch_load_pair(const uint64_t *words, uint64_t *low,
                                                uint64_t *high, gpusync_scope scope)
{
    *low = gpusync_arch_load(words, scope);
    *high = gpusync_arch_load(words + 1, scope);
}

GPUSYNC_PRIV_INLINE void gpusync_arch_store_pair(uint64_t *words, uint64_t low, uint64_t high,
                                                 gpusync_scope scope)
{
    gpusync_arch_store(words, low, scope);
    gpusync_arch_store(words + 1, high, scope);
}
#endif

/* Whether to check for the mistakes that take time to see. The CPU is for finding them. */
#ifdef GPUSYNC_PRIV_AS_ON_A_GPU /* for tests of what only an ordinary build does */
#define GPUSYNC_PRIV_CHECKS 0
#elif defined(GPUSYNC_CHECKED) || !(defined(GPUSYNC_PRIV_AMDGPU) || defined(GPUSYNC_PRIV_NVPTX))
#define GPUSYNC_PRIV_CHECKS 1
#else
#define GPUSYNC_PRIV_CHECKS 0
#endif

#endif
