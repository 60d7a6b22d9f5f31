/* Option structs, which start with their size so that they can grow. */
#ifndef GPUSYNC_LIB_BASE_OPTIONS_H
#define GPUSYNC_LIB_BASE_OPTIONS_H

#include "base/error.h"

/* Copies a struct that starts with its size, or gives zeros for NULL. A longer one from a newer
 * header is accepted as long as it asks for nothing new. */
GPUSYNC_API gpusync_status gpusync_priv_read_options(void *ours, size_t size, const void *theirs,
                                                     const char *type);

#endif
