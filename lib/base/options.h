/* Option structs, which start with their size so that they can grow.
 *
 * A new member goes at the end, means its default when it is zero, and leaves no padding, whose
 * bytes an older library would take for a request. Nothing here changes when one is added. */
#ifndef GPUSYNC_LIB_BASE_OPTIONS_H
#define GPUSYNC_LIB_BASE_OPTIONS_H

#include "base/error.h"

struct options_type {
    const char *name;
    size_t size;
    size_t first_size; /* in the release that brought it */
};

#define END_OF(type, member) (offsetof(type, member) + sizeof((type *)0)->member)
#define OPTIONS_TYPE(type, last_of_first_release) \
    ((struct options_type){#type, sizeof(type), END_OF(type, last_of_first_release)})

#define CONTEXT_OPTIONS OPTIONS_TYPE(gpusync_context_options, cpu_stack_bytes)
#define DOMAIN_OPTIONS OPTIONS_TYPE(gpusync_domain_options, world_size)
#define LAUNCH_OPTIONS OPTIONS_TYPE(gpusync_launch_options, flags)
#define PRIMITIVE_OPTIONS OPTIONS_TYPE(gpusync_options, flags)
#define RANK_OPTIONS OPTIONS_TYPE(gpusync_mpi_options, flags)

/* Copies @p theirs, which may be NULL, into a struct of our size. Members that they lack are zero.
 * Members that we lack must be zero, since ignoring a request could break what the caller relies
 * on. */
GPUSYNC_API gpusync_status gpusync_priv_read_options(struct options_type type, void *ours,
                                                     const void *theirs);

#endif
