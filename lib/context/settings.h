/* The environment variables that change a context. */
#ifndef GPUSYNC_LIB_CONTEXT_SETTINGS_H
#define GPUSYNC_LIB_CONTEXT_SETTINGS_H

#include "context/context.h"

/* Applies the environment to the context and its device's options. */
gpusync_status gpusync_settings_read(gpusync_context *context);

/* What the environment allows a collective call, for one that has no context yet. A variable that
 * is not set leaves its number as it is. */
GPUSYNC_API gpusync_status gpusync_priv_read_rank_limits(uint64_t *timeout_ns,
                                                         uint64_t *abort_after_ns);

#endif
