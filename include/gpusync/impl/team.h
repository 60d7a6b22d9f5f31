/* The bodies of team.h. Member n of a team is (n - rank) * stride ranks away from the caller. */
#ifndef GPUSYNC_IMPL_TEAM_H
#define GPUSYNC_IMPL_TEAM_H

GPUSYNC_PRIV_BEGIN

GPUSYNC_COMMON_API void gpusync_team_world(gpusync_team *team, const gpusync_window_view *window)
{
    team->size = window->world_size;
    team->rank = window->world_rank;
    team->stride = 1;
}

GPUSYNC_COMMON_API void gpusync_team_lsa(gpusync_team *team, const gpusync_window_view *window)
{
    team->size = window->lsa_size;
    team->rank = window->lsa_rank;
    team->stride = 1;
}

GPUSYNC_PRIV_ANYWHERE int gpusync_priv_team_divides(const gpusync_team *team, int32_t inner_size)
{
    return team->rank >= 0 && team->rank < team->size && inner_size > 0 &&
           team->size % inner_size == 0;
}

GPUSYNC_COMMON_API gpusync_status gpusync_team_inner(gpusync_team *team, const gpusync_team *parent,
                                                     int32_t inner_size)
{
    if (!gpusync_priv_team_divides(parent, inner_size))
        return GPUSYNC_MISUSE;
    const gpusync_team inner = {inner_size, parent->rank % inner_size, parent->stride};
    *team = inner;
    return GPUSYNC_OK;
}

GPUSYNC_COMMON_API gpusync_status gpusync_team_outer(gpusync_team *team, const gpusync_team *parent,
                                                     int32_t inner_size)
{
    const int64_t stride = (int64_t)parent->stride * inner_size;
    if (!gpusync_priv_team_divides(parent, inner_size) || stride != (int32_t)stride)
        return GPUSYNC_MISUSE;
    const gpusync_team outer = {parent->size / inner_size, parent->rank / inner_size,
                                (int32_t)stride};
    *team = outer;
    return GPUSYNC_OK;
}

GPUSYNC_COMMON_API int32_t gpusync_team_translate(const gpusync_team *from, int32_t rank,
                                                  const gpusync_team *to)
{
    if (rank < 0 || rank >= from->size)
        return -1;
    if (rank == from->rank)
        return to->rank;
    const int64_t distance = ((int64_t)rank - from->rank) * from->stride;
    if (distance == 0 || to->stride == 0 || distance % to->stride != 0)
        return -1;
    const int64_t translated = to->rank + distance / to->stride;
    return translated >= 0 && translated < to->size ? (int32_t)translated : -1;
}

GPUSYNC_COMMON_API int gpusync_team_contains(const gpusync_team *team, const gpusync_team *from,
                                             int32_t rank)
{
    return gpusync_team_translate(from, rank, team) >= 0;
}

GPUSYNC_PRIV_ANYWHERE int64_t gpusync_priv_lsa_rank(const gpusync_window_view *window,
                                                    const gpusync_team *team, int32_t peer)
{
    return window->lsa_rank + ((int64_t)peer - team->rank) * team->stride;
}

/* Whether the caller is in @p team, and all of it is within reach. */
GPUSYNC_PRIV_ANYWHERE int gpusync_priv_team_fits(const gpusync_window_view *window,
                                                 const gpusync_team *team)
{
    return team->rank >= 0 && team->rank < team->size && (team->stride != 0 || team->size == 1) &&
           (uint64_t)gpusync_priv_lsa_rank(window, team, 0) < (uint32_t)window->lsa_size &&
           (uint64_t)gpusync_priv_lsa_rank(window, team, team->size - 1) <
               (uint32_t)window->lsa_size;
}

GPUSYNC_PRIV_END

#endif
