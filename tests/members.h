/* Who is in a group, as the host works it out. */
#ifndef TESTS_MEMBERS_H
#define TESTS_MEMBERS_H

#include <gpusync/device/types.h>

#include "harness.h"

/* A block with a short last warp. */
#define RAGGED_BLOCK (2 * warp_width + 21)

static inline uint64_t low_bits(uint32_t count)
{
    return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

static inline bool is_valid(struct group_spec spec, uint32_t threads, uint32_t thread)
{
    const uint32_t warp = thread / warp_width;
    switch (spec.kind) {
    case KIND_LANES:
        return (spec.mask >> thread % warp_width & 1) &&
               spec.mask <= low_bits(threads - warp * warp_width) &&
               spec.mask <= low_bits(warp_width);
    case KIND_ACTIVE:
        return spec.mask >> thread % warp_width & 1;
    case KIND_TILE:
        return __builtin_popcount(spec.count) == 1 && spec.count <= warp_width;
    case KIND_SPAN:
        return spec.id < GPUSYNC_SPAN_IDS && warp >= spec.first_warp &&
               warp - spec.first_warp < spec.count &&
               ((uint64_t)spec.first_warp + spec.count - 1) * warp_width < threads;
    default:
        return true;
    }
}

/* Lists the members of @p thread's group in a block of @p threads, and returns how
 * many there are. */
static inline uint32_t members_of(struct group_spec spec, uint32_t threads, uint32_t thread,
                                  uint32_t *members)
{
    const uint32_t widths[KINDS] = {
        [KIND_BLOCK] = threads, [KIND_SPAN] = threads, [KIND_THREAD] = 1, [KIND_TILE] = spec.count};
    const uint32_t width = widths[spec.kind] ? widths[spec.kind] : warp_width;
    uint32_t count = 0;
    for (uint32_t other = thread / width * width;
         is_valid(spec, threads, thread) && other < threads && other / width == thread / width;
         other++)
        if (is_valid(spec, threads, other))
            members[count++] = other;
    return count;
}

#endif
