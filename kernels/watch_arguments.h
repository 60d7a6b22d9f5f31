/* The arguments of watch.c. */
#ifndef KERNELS_WATCH_ARGUMENTS_H
#define KERNELS_WATCH_ARGUMENTS_H

#include "arguments.h"

/* How a thread waits. */
enum watch_form {
    FORM_NONE,
    FORM_U32,
    FORM_U64,
    FORM_TICK,    /* in GPUSYNC_WATCH(), which gives the line */
    FORM_TICK_ON, /* between a begin and an end */
    FORMS
};

/* What one thread waits for. */
struct need {
    uint32_t form;
    uint32_t compare;
    const void *word;
    uint64_t target;
    uint64_t tag;
    uint64_t seen;    /* out */
    uint64_t pass_ns; /* of FORM_TICK_ON */
    uint32_t passes;  /* out */
    uint32_t forgets_to_end;
};

struct watch_arguments {
    gpusync_watch_view watch;
    struct exercise exercise; /* its mode is the form */
    uint32_t scope;
    uint64_t *word;
    struct need *needs;
    const gpusync_watch_view *copy; /* in device memory */
};

/* Where the word of watch_ping_pong starts, so that both widths wrap around. */
#define FIRST_STEP (~(uint64_t)0 - 9)

#endif
