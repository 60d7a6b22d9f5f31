/* The environment variables that change a context. */
#ifndef GPUSYNC_LIB_CONTEXT_SETTINGS_H
#define GPUSYNC_LIB_CONTEXT_SETTINGS_H

#include "context/context.h"

/* Applies the environment to the context and its device's options. */
gpusync_status gpusync_settings_read(gpusync_context *context);

#endif
