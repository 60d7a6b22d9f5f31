/* The one loop in which host threads poll. */
#ifndef GPUSYNC_LIB_CONTEXT_HOST_WAIT_H
#define GPUSYNC_LIB_CONTEXT_HOST_WAIT_H

#include "context/host_record.h"

/* As a timeout: none, but unlike an idle wait this one raises alarms. */
#define TIMEOUT_NEVER (GPUSYNC_TIMEOUT_IDLE - 1)

struct host_wait {
    /* Other threads may change both words meanwhile. */
    const uint64_t *timeout_ns;
    const uint64_t *abort; /* or NULL */

    struct host_record shown; /* unless it has no control; the loop sets the time waited */
};

/* Polls @p is_over until it is true, and gives GPUSYNC_OK, GPUSYNC_TIMEOUT or GPUSYNC_ABORTED, with
 * no message. A slow wait shows in the trace until the caller shows it as done or failed. */
GPUSYNC_API gpusync_status gpusync_priv_host_wait(struct host_wait *wait,
                                                  bool (*is_over)(void *argument), void *argument);

static inline uint64_t state_of_wait(uint64_t timeout_ns)
{
    return timeout_ns == GPUSYNC_TIMEOUT_IDLE ? GPUSYNC_PRIV_RECORD_IDLE
                                              : GPUSYNC_PRIV_RECORD_WAITING;
}

#endif
