/* How the warps of a span meet and vote, through one word of shared memory.
 *
 *  31      26 25  20 19         3      2      1    0
 * [ arrivals | ayes | rounds done | carried | status ]
 *
 * Each warp adds an arrival, and an aye if it votes yes. The last clears both, sets "carried" if
 * there was an aye, and advances the round, for which the others wait. A failure is only marked
 * while an arrival is still missing, and then stops the last. So a round completes or fails for
 * every warp alike. */
#ifndef GPUSYNC_IMPL_GROUP_SPAN_H
#define GPUSYNC_IMPL_GROUP_SPAN_H

#include <gpusync/impl/group/claim.h>
#include <gpusync/impl/wait/slow.h>

GPUSYNC_PRIV_BEGIN

#define GPUSYNC_PRIV_SPAN_CARRIED 4U
#define GPUSYNC_PRIV_SPAN_ROUND 8U
#define GPUSYNC_PRIV_SPAN_AYE (1U << 20)
#define GPUSYNC_PRIV_SPAN_ARRIVAL (1U << 26)
#define GPUSYNC_PRIV_SPAN_ROUNDS (GPUSYNC_PRIV_SPAN_AYE - GPUSYNC_PRIV_SPAN_ROUND)

/* A vote's result when nobody said yes and nothing has failed. No caller of the API sees it. */
#define GPUSYNC_PRIV_NAY ((gpusync_status)4)
/* The vote of a warp that only syncs. */
#define GPUSYNC_PRIV_AYE 1

/* Whether a span's round has a deadline. It must not while one warp is in another wait, whose
 * deadline may be the longer, and the rest are known to be on their way. */
enum {
    GPUSYNC_PRIV_UNWATCHED,
    GPUSYNC_PRIV_WATCHED
};

/* The first failure among the spans of the group's block. */
GPUSYNC_PRIV_INLINE uint32_t *gpusync_priv_block_alarm(const gpusync_group *group)
{
    return &group->scratch->priv_counter[GPUSYNC_SPAN_IDS];
}

/* Polls until the round that the word was in @p before has completed or failed. */
GPUSYNC_PRIV_INLINE int gpusync_priv_span_poll(const uint32_t *counter, uint32_t before,
                                               uint32_t *seen, uint32_t polls)
{
    GPUSYNC_PRIV_NO_UNROLL
    do {
        *seen = gpusync_arch_load_u32(counter, GPUSYNC_SCOPE_BLOCK);
        if ((*seen ^ (before & ~GPUSYNC_PRIV_FAILED)) &
            (GPUSYNC_PRIV_SPAN_ROUNDS | GPUSYNC_PRIV_FAILED))
            return 1;
        gpusync_arch_pause(0);
    } while (--polls);
    return 0;
}

GPUSYNC_PRIV_INLINE void gpusync_priv_span_check(const gpusync_group *span, gpusync_priv_wait *wait,
                                                 uint32_t seen)
{
    gpusync_priv_wait_check(
        wait, span, GPUSYNC_SCOPE_BLOCK, GPUSYNC_TIMEOUT_DEFAULT,
        gpusync_arch_load_u32(gpusync_priv_block_alarm(span), GPUSYNC_SCOPE_BLOCK));
    const uint32_t status = gpusync_priv_wait_status(wait);
    if (status && (seen / GPUSYNC_PRIV_SPAN_ARRIVAL == wait->expected ||
                   gpusync_arch_cas_u32(&span->scratch->priv_counter[span->id], seen, seen | status,
                                        GPUSYNC_SCOPE_BLOCK) != seen))
        wait->state = GPUSYNC_PRIV_RECORD_WAITING; /* too late: look again */
    wait->seen = seen / GPUSYNC_PRIV_SPAN_ARRIVAL;
    if (gpusync_priv_note_open(wait, GPUSYNC_PRIV_UNSHARED)) {
        gpusync_priv_note_describe(wait->note, GPUSYNC_PRIV_WAIT_SPAN, GPUSYNC_EQ, span->id);
        gpusync_priv_note_close(wait);
    }
}

/* The slow wait for the round that the word was in @p before. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_span_await(const gpusync_group *span,
                                                           uint32_t warps, uint32_t before,
                                                           uint32_t *seen, int watch)
{
    gpusync_priv_wait own;
    gpusync_priv_wait *wait = gpusync_priv_wait_begin((gpusync_priv_wait *)gpusync_arch_cold(&own));
    wait->epoch = before;
    wait->expected = warps;
    GPUSYNC_PRIV_AWAIT(wait,
                       gpusync_priv_span_poll(&span->scratch->priv_counter[span->id], wait->epoch,
                                              seen, GPUSYNC_ARCH_SLOW_POLLS),
                       GPUSYNC_PRIV_NO_STATUS,
                       watch == GPUSYNC_PRIV_WATCHED ? gpusync_priv_span_check(span, wait, *seen)
                                                     : (void)0);
}

/* One lane's arrival for its warp. Returns the word as that left it, before any advance. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_span_arrive(uint32_t *counter, uint32_t warps, int aye)
{
    const uint32_t arrival = GPUSYNC_PRIV_SPAN_ARRIVAL + (aye ? GPUSYNC_PRIV_SPAN_AYE : 0);
    /* Pairs with the acquire in gpusync_priv_span_vote(). The last warp's add passes it on. */
    gpusync_arch_fence_release(GPUSYNC_SCOPE_BLOCK);
    const uint32_t own =
        gpusync_arch_fetch_add_u32(counter, arrival, GPUSYNC_SCOPE_BLOCK) + arrival;
    if (own / GPUSYNC_PRIV_SPAN_ARRIVAL == warps && !(own & GPUSYNC_PRIV_FAILED)) {
        const uint32_t next = (own + GPUSYNC_PRIV_SPAN_ROUND) & GPUSYNC_PRIV_SPAN_ROUNDS;
        const uint32_t carried = own % GPUSYNC_PRIV_SPAN_ARRIVAL >= GPUSYNC_PRIV_SPAN_AYE
                                     ? GPUSYNC_PRIV_SPAN_CARRIED
                                     : 0;
        gpusync_arch_fetch_add_u32(counter, (next | carried) - own, GPUSYNC_SCOPE_BLOCK);
    }
    return own;
}

/* Whether no other span is using this one's id. If one is, the id is spoilt for both: the warps
 * that were refused could otherwise arrive a round late. */
GPUSYNC_PRIV_INLINE int gpusync_priv_span_claim(const gpusync_group *span, uint32_t warps)
{
    const uint64_t spoilt = 1;
    uint64_t *word = &span->scratch->priv_shape[span->id];
    const uint64_t before = gpusync_arch_load(word, GPUSYNC_SCOPE_BLOCK);
    const uint32_t round =
        gpusync_arch_load_u32(&span->scratch->priv_counter[span->id], GPUSYNC_SCOPE_BLOCK) &
        GPUSYNC_PRIV_SPAN_ROUNDS;
    const uint32_t shape = span->first_warp * GPUSYNC_PRIV_MAX_WARPS + warps - 1;
    if (before != spoilt &&
        gpusync_priv_claim_round(word, before, round, shape, GPUSYNC_SCOPE_BLOCK))
        return 1;
    gpusync_arch_store(word, spoilt, GPUSYNC_SCOPE_BLOCK);
    gpusync_priv_misuse(gpusync_priv_find_handle(span, GPUSYNC_SCOPE_BLOCK),
                        GPUSYNC_PRIV_WHY_TWO_SPANS, span->id, 0);
    return 0;
}

/* Ends a span's sync, and with it those of the block's other spans. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_span_fail(const gpusync_group *span,
                                                          uint32_t status)
{
    gpusync_arch_cas_u32(gpusync_priv_block_alarm(span), 0, status, GPUSYNC_SCOPE_BLOCK);
    if (!span->is_in_session)
        gpusync_priv_trap_if_asked(gpusync_priv_find_mirror(span, GPUSYNC_SCOPE_BLOCK));
    return (gpusync_status)status;
}

/* Syncs a valid span. Returns GPUSYNC_OK if @p aye holds in the first lane of any of its warps,
 * GPUSYNC_PRIV_NAY if in none, or its failure. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_span_vote(const gpusync_group *span, int aye,
                                                          int watch)
{
    const uint64_t warp = gpusync_priv_low_bits(gpusync_warp_width());
    const uint32_t warps = (span->size - 1) / gpusync_warp_width() + 1;
    uint32_t *counter = &span->scratch->priv_counter[span->id];
    gpusync_arch_lanes_sync(warp);
    /* As at a hardware barrier, lanes that have returned do not count. */
    const uint32_t first = gpusync_arch_lowest_bit(gpusync_arch_ballot(warp, 1));
    const uint32_t lane = span->rank % gpusync_warp_width() - first;
    if (warps == 1)
        return gpusync_arch_shuffle(warp, (uint32_t)aye, first) ? GPUSYNC_OK : GPUSYNC_PRIV_NAY;
    if (GPUSYNC_PRIV_CHECKS &&
        gpusync_arch_ballot(warp, lane == 0 && !gpusync_priv_span_claim(span, warps)))
        return gpusync_priv_span_fail(span, GPUSYNC_MISUSE);
    const uint32_t own = gpusync_arch_shuffle(
        warp, lane == 0 ? gpusync_priv_span_arrive(counter, warps, aye) : 0, first);
    uint32_t seen = own;
    if (lane < GPUSYNC_ARCH_POLLING_LANES(1) &&
        !gpusync_priv_span_poll(counter, own, &seen, GPUSYNC_ARCH_SHARED_POLLS) && lane == 0) {
        const gpusync_status status = gpusync_priv_span_await(span, warps, own, &seen, watch);
        seen |= status;
    }
    /* Pairs with the release in gpusync_priv_span_arrive(). Without it this warp could read what
     * was there before. */
    gpusync_arch_fence_acquire(GPUSYNC_SCOPE_BLOCK);
    gpusync_arch_lanes_sync(warp);
    seen = gpusync_arch_shuffle(warp, seen, first);
    if (GPUSYNC_PRIV_LIKELY((seen ^ own) & GPUSYNC_PRIV_SPAN_ROUNDS))
        return seen & GPUSYNC_PRIV_SPAN_CARRIED ? GPUSYNC_OK : GPUSYNC_PRIV_NAY;
    return gpusync_priv_span_fail(span, seen & GPUSYNC_PRIV_FAILED);
}

GPUSYNC_PRIV_END

#endif
