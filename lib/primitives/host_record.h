/* The host's own slow waits, as the trace shows them. */
#ifndef GPUSYNC_LIB_PRIMITIVES_HOST_RECORD_H
#define GPUSYNC_LIB_PRIMITIVES_HOST_RECORD_H

#include "primitives/object.h"

/* Records a wait of the host's, as a slow one does once in each note period. @p place starts as
 * GPUSYNC_PRIV_NOWHERE and is kept between calls. A record that is done or failed ends the wait,
 * and a failed one fails the object. */
GPUSYNC_API void gpusync_priv_object_record(const struct object *object, uint32_t *place,
                                            gpusync_priv_record *record);

#endif
