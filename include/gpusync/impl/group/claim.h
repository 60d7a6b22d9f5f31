/* What the checks for mistakes share: telling who is arriving, and at whose round.
 *
 * Counters count arrivals, whoever makes them. So in a checked build a group's leader first claims
 * its place at a barrier, in one word:
 *
 *  31    21 20    11 10   1    0
 * [ launch  | leader | what | busy ]   Busy until its wait is over. "What" is the barrier's own.
 *
 * An arrival that is refused is never counted, so it lets nobody pass. Launches and leaders are
 * hashed: a collision can hide a mistake, but is no reason to refuse. */
#ifndef GPUSYNC_IMPL_GROUP_CLAIM_H
#define GPUSYNC_IMPL_GROUP_CLAIM_H

#include <gpusync/impl/wait/access.h>

GPUSYNC_PRIV_BEGIN

#define GPUSYNC_PRIV_CLAIM_BUSY 1U
#define GPUSYNC_PRIV_CLAIM_WHAT 0x7FEU
#define GPUSYNC_PRIV_CLAIM_LEADER 0x1FF800U
#define GPUSYNC_PRIV_CLAIM_LAUNCH 0xFFE00000U

/* Values that are close differ in its high bits. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_hash(uint64_t value)
{
    return (uint32_t)(value * 0x9E3779B97F4A7C15U >> 32);
}

/* The caller's claim, as a leader. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_claim_of(uint32_t what)
{
    const uint32_t leader = gpusync_thread_rank() + gpusync_block_rank() * 1031;
    return (gpusync_priv_hash(gpusync_arch_launch()) & GPUSYNC_PRIV_CLAIM_LAUNCH) |
           (leader << 11 & GPUSYNC_PRIV_CLAIM_LEADER) | (what << 1 & GPUSYNC_PRIV_CLAIM_WHAT) |
           GPUSYNC_PRIV_CLAIM_BUSY;
}

GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_claim_what(uint32_t claim)
{
    return (claim & GPUSYNC_PRIV_CLAIM_WHAT) >> 1;
}

/* Puts @p own in place of @p held. If that has changed, says so and reads it anew. */
GPUSYNC_PRIV_INLINE int gpusync_priv_claim_take(uint32_t *claim, uint32_t *held, uint32_t own)
{
    const uint32_t expected = *held;
    *held = gpusync_arch_cas_u32(claim, expected, own, GPUSYNC_SCOPE_AGENT);
    return *held == expected;
}

/* Another group of the block may have taken over already. */
GPUSYNC_PRIV_INLINE void gpusync_priv_claim_leave(uint32_t *claim, uint32_t own)
{
    gpusync_arch_cas_u32(claim, own, own - GPUSYNC_PRIV_CLAIM_BUSY, GPUSYNC_SCOPE_AGENT);
}

/*  63    32 31  0
 * [  round  | who ]   A round belongs to the first who asks for it.
 *
 * Whether @p who may arrive at @p round. The caller has read the word, as @p before, and only then
 * the round: so one that is slow cannot take a word that has gone on to a later round. */
GPUSYNC_PRIV_INLINE int gpusync_priv_claim_round(uint64_t *word, uint64_t before, uint32_t round,
                                                 uint32_t who, gpusync_scope scope)
{
    const uint64_t own = (uint64_t)round << 32 | who | 1U << 31;
    if (before && before >> 32 == round)
        return before == own;
    const uint64_t found = gpusync_arch_cas(word, before, own, scope);
    return found == before || found == own;
}

GPUSYNC_PRIV_END

#endif
