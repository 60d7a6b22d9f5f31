/** @file
 * Teams: arithmetic on ranks, for host and device code alike. */
#ifndef GPUSYNC_TEAM_H
#define GPUSYNC_TEAM_H

#include <gpusync/types.h>

GPUSYNC_PRIV_BEGIN

/** Every rank of the job. */
GPUSYNC_COMMON_API void gpusync_team_world(gpusync_team *team, const gpusync_window_view *window);

/** The ranks that can address each other's memory. */
GPUSYNC_COMMON_API void gpusync_team_lsa(gpusync_team *team, const gpusync_window_view *window);

/** Cuts @p parent into runs of @p inner_size, which must divide its size, and
 * gives the caller's. */
GPUSYNC_COMMON_API gpusync_status gpusync_team_inner(gpusync_team *team, const gpusync_team *parent,
                                                     int32_t inner_size);

/** The ranks of @p parent that have the caller's place in their run of @p inner_size. */
GPUSYNC_COMMON_API gpusync_status gpusync_team_outer(gpusync_team *team, const gpusync_team *parent,
                                                     int32_t inner_size);

/** The rank in @p to of member @p rank of @p from, or -1 if it is not known to be in both. */
GPUSYNC_COMMON_API int32_t gpusync_team_translate(const gpusync_team *from, int32_t rank,
                                                  const gpusync_team *to);

/** Whether member @p rank of @p from is also in @p team. */
GPUSYNC_COMMON_API int gpusync_team_contains(const gpusync_team *team, const gpusync_team *from,
                                             int32_t rank);

GPUSYNC_PRIV_END

#ifndef GPUSYNC_PRIV_LINKED
#include <gpusync/impl/team.h>
#endif

#endif
