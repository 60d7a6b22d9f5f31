/* What the library passes to its own kernels, which are in kernels/builtin/. */
#ifndef GPUSYNC_LIB_CONTEXT_BUILTIN_ARGUMENTS_H
#define GPUSYNC_LIB_CONTEXT_BUILTIN_ARGUMENTS_H

#include <gpusync/private/state.h>

#define OWN_COPY (-1) /* as a peer */

enum meeting {
    MEETING_ROUND,
    MEETING_BEFORE_ZEROING, /* in a reset, at the index after the caller's last */
    MEETING_AFTER_ZEROING
};

struct meet_arguments {
    gpusync_lsa_view view;
    gpusync_team team;
    uint32_t index;
    uint32_t meeting;
};

struct set_arguments {
    gpusync_signal_view view;
    int32_t peer;
    uint32_t index;
    uint64_t value;
};

struct await_arguments {
    gpusync_signal_view view;
    uint32_t index;
    gpusync_compare compare;
    uint64_t target;
    uint64_t timeout_ns;
};

/* Grid barriers that must be told again where their boards are. */
struct board_links {
    uint64_t state; /* the first one's address, */
    uint64_t word;  /* and what it is told */
    uint64_t state_size;
    uint64_t board_bytes;
    uint64_t count;
};

/* What each adds to an object's count of aborts. */
#define ABORT_OF_OBJECT ((uint64_t)1)
#define ABORT_OF_CONTEXT ((uint64_t)1 << 32)

struct reset_arguments {
    gpusync_priv_mirror *mirror;
    struct board_links links;

    /* The next id is first_id + *ids_drawn, which then grows by id_step. */
    uint64_t *ids_drawn;
    uint64_t first_id;
    uint64_t id_step;

    const uint64_t *aborts; /* of the object, which only the host counts */
    uint64_t aborts_before; /* as many as there were when the reset was queued */
    uint32_t is_captured;
    uint32_t frees_notes;
};

#endif
