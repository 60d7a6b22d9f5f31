/* One call of gpusync_window_bind(), as its two files see it. */
#ifndef GPUSYNC_LIB_RANKS_BINDING_H
#define GPUSYNC_LIB_RANKS_BINDING_H

#include "ranks/courier.h"
#include "ranks/window.h"

/* What a rank says about its copy of a window. */
struct offer {
    uint64_t size;
    uint64_t address;
    struct origin origin; /* for ranks of other processes */
    uint64_t checksum;
};

/* What a run of segments has in the place of a handle. */
struct parcel {
    struct address sender;
    uint64_t segments; /* 0 if an earlier window brings them */
};

_Static_assert(sizeof(struct parcel) <= sizeof(struct ipc_handle), "a parcel's size");

static inline void set_parcel(struct offer *offer, struct parcel parcel)
{
    memcpy(&offer->origin.allocation.handle, &parcel, sizeof parcel);
}

struct binding {
    gpusync_domain *domain;
    gpusync_window *const *windows;
    size_t count;
    struct offer *own;
    struct offer *offers;    /* each rank's in turn */
    struct courier *courier; /* NULL until segments are in play */
};

static inline const struct offer *offer_of(const struct binding *binding, int32_t rank, size_t at)
{
    return &binding->offers[(size_t)rank * binding->count + at];
}

/* Says, after the message that is there, that this rank's window @p at cannot be exported. */
gpusync_status gpusync_binding_refuse(const struct binding *binding, size_t at);

/* Collective, and the binding's end. Brings every rank's segments, if any has some, into the
 * imports that are open for them. Succeeds only if that does, and @p own is OK, on every rank. */
gpusync_status gpusync_binding_pass_segments(struct binding *binding, gpusync_status own);

#endif
