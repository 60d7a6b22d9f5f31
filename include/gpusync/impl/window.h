/* The bodies of device/window.h. The ranks' copies are in a table, or else evenly spaced. */
#ifndef GPUSYNC_IMPL_WINDOW_H
#define GPUSYNC_IMPL_WINDOW_H

GPUSYNC_PRIV_BEGIN

GPUSYNC_PRIV_INLINE uint64_t gpusync_priv_window_base(const gpusync_window_view *window,
                                                      uint32_t lsa_rank)
{
    return window->bases ? window->bases[lsa_rank] : window->base + lsa_rank * window->spacing;
}

GPUSYNC_DEVICE_API void *gpusync_window_peer(const gpusync_window_view *window, uint64_t offset,
                                             const gpusync_team *team, int32_t peer)
{
    return (void *)(gpusync_priv_window_base(window,
                                             (uint32_t)gpusync_priv_lsa_rank(window, team, peer)) +
                    offset);
}

GPUSYNC_DEVICE_API void *gpusync_window_peer_checked(const gpusync_window_view *window,
                                                     uint64_t offset, uint64_t size,
                                                     const gpusync_team *team, int32_t peer)
{
    const uint64_t rank = (uint64_t)gpusync_priv_lsa_rank(window, team, peer);
    if (peer < 0 || peer >= team->size || (team->stride == 0 && peer != team->rank) ||
        rank >= (uint32_t)window->lsa_size || offset >= window->size ||
        size > window->size - offset)
        return GPUSYNC_PRIV_NULL;
    const uint64_t base = gpusync_priv_window_base(window, (uint32_t)rank);
    return base ? (void *)(base + offset) : GPUSYNC_PRIV_NULL;
}

GPUSYNC_PRIV_END

#endif
