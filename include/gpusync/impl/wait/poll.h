/* A healthy wait: a load, a compare and a branch. If that is not enough, slow.h takes over. */
#ifndef GPUSYNC_IMPL_WAIT_POLL_H
#define GPUSYNC_IMPL_WAIT_POLL_H

#include <gpusync/impl/wait/access.h>

GPUSYNC_PRIV_BEGIN

/* A word, and what it must hold. */
typedef struct gpusync_priv_goal {
    const uint64_t *word;
    gpusync_scope scope;
    gpusync_compare compare;
    uint64_t target;
    /* Bits that the comparison leaves out. With GPUSYNC_REACHED and a fail_mask, instead the bits
     * by which the word may be ahead, which are not the mask's. */
    uint64_t ignored;
    uint32_t fail_mask; /* bits that hold another participant's failure */
    uint64_t seen;      /* out */
} gpusync_priv_goal;

/* As a fail_mask. */
#define GPUSYNC_PRIV_NO_STATUS 0U

GPUSYNC_PRIV_INLINE gpusync_priv_goal gpusync_priv_goal_of(const uint64_t *word,
                                                           gpusync_compare compare, uint64_t target,
                                                           gpusync_scope scope, uint32_t fail_mask)
{
    const gpusync_priv_goal goal = {word, scope, compare, target, 0, fail_mask, 0};
    return goal;
}

/* Whether what the goal has seen will do. The barriers' comparisons are spelt out, since every
 * round waits for each instruction here. */
GPUSYNC_PRIV_INLINE int gpusync_priv_is_met(const gpusync_priv_goal *goal)
{
    const uint32_t low = (uint32_t)goal->seen;
    const uint32_t failed = low & goal->fail_mask;
    if (goal->compare != GPUSYNC_REACHED || !goal->fail_mask)
        return (failed == 0) &
               gpusync_priv_holds(goal->seen & ~goal->ignored, goal->compare, goal->target);
    if (goal->ignored)
        return !((goal->seen - goal->target) & ~goal->ignored);
    const uint32_t ahead = (uint32_t)(goal->seen >> 32) - (uint32_t)(goal->target >> 32) -
                           (low < (uint32_t)goal->target);
    return !((ahead & 1U << 31) | failed);
}

/* Whether the goal is met within so many @p polls. It orders nothing: on success the caller
 * acquires with gpusync_arch_poll_done(). */
GPUSYNC_PRIV_INLINE int gpusync_priv_poll(gpusync_priv_goal *goal, uint32_t polls)
{
    int met;
    GPUSYNC_PRIV_NO_UNROLL
    do {
        goal->seen = gpusync_arch_poll(goal->word, goal->scope);
        met = gpusync_priv_is_met(goal);
        if (!met)
            gpusync_arch_pause(0);
    } while (!met & (--polls != 0));
    return met;
}

GPUSYNC_PRIV_END

#endif
