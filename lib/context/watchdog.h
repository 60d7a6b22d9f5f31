/* The thread that warns of long waits, or aborts them. */
#ifndef GPUSYNC_LIB_CONTEXT_WATCHDOG_H
#define GPUSYNC_LIB_CONTEXT_WATCHDOG_H

#include "context/context.h"

/* Does nothing unless the options ask for it, or for a trace file. */
gpusync_status gpusync_watchdog_start(gpusync_context *context);
void gpusync_watchdog_stop(gpusync_context *context);

#endif
