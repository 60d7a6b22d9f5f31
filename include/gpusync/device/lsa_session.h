/** @file
 * Opening a session on an LSA barrier. device/lsa.h has its rounds. */
#ifndef GPUSYNC_DEVICE_LSA_SESSION_H
#define GPUSYNC_DEVICE_LSA_SESSION_H

#include <gpusync/device/group.h>
#include <gpusync/device/window.h>

GPUSYNC_PRIV_BEGIN

/**
 * Opens a session on barrier @p index of a set, among @p team. It waits for nobody.
 *
 * Callers: every thread of one @p group on each rank of the team. On one rank, groups that run at
 *          the same time need different indices, unless their teams share no other rank. A group
 *          may copy its session, or take turns among several at one index.
 */
GPUSYNC_DEVICE_API gpusync_status gpusync_lsa_open(gpusync_lsa_session *session,
                                                   const gpusync_lsa_view *view,
                                                   const gpusync_group *group,
                                                   const gpusync_team *team, uint32_t index);

/** Sets the deadline of the session's later waits.
 * GPUSYNC_TIMEOUT_DEFAULT restores the object's. */
GPUSYNC_DEVICE_API void gpusync_lsa_override_timeout(gpusync_lsa_session *session,
                                                     uint64_t timeout_ns);

GPUSYNC_PRIV_END

#ifndef GPUSYNC_PRIV_LINKED
#include <gpusync/impl/lsa/session.h>
#endif

#endif
