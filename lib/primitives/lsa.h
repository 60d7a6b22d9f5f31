/* The LSA barrier's handle, and the parts that the notifier and the world barrier share. */
#ifndef GPUSYNC_LIB_PRIMITIVES_LSA_H
#define GPUSYNC_LIB_PRIMITIVES_LSA_H

#include <gpusync/lsa.h>

#include "primitives/object.h"

struct gpusync_lsa {
    struct object object;
    gpusync_window *window;
    bool owns_window;
    uint32_t indices;
};

gpusync_lsa_view gpusync_lsa_make_view(const struct object *object, const gpusync_window *window,
                                       uint32_t indices);

/* Collective. Makes the window of a set of @p indices. It has one more, at which resets on streams
 * meet. */
gpusync_status gpusync_lsa_create_window(gpusync_domain *domain, uint32_t indices,
                                         gpusync_window **window);

/* Collective. Resets an object and zeroes such a window. */
gpusync_status gpusync_lsa_reset_together(struct object *object, gpusync_window *window);
/* Queues that. */
gpusync_status gpusync_lsa_reset_together_on_stream(const struct object *object,
                                                    const gpusync_window *window, uint32_t indices,
                                                    void *stream);

#endif
