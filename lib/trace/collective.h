/* How a collective call of the host's shows in a trace: as a record with no control.
 *
 * Its thread may be stuck in the caller's all-gather, and cannot write again. So the record says
 * when the wait began, and the reader works out how long it has lasted. Its words are:
 *
 *   object    NO_CONTROL                  block         the waiter's world rank
 *   address   the ranks' identity         peer          the first rank's
 *   detail    the step                    participants  how many ranks there are
 *   index     its number among theirs     missing       0 if that is not known
 *   expected  the date when it began      seen          that when the ranks parted, or 0 */
#ifndef GPUSYNC_LIB_TRACE_COLLECTIVE_H
#define GPUSYNC_LIB_TRACE_COLLECTIVE_H

#include "trace/trace.h"

/* No control has this id, since serials start at 1. */
#define NO_CONTROL 1U

/* The points at which ranks meet. Their numbers are in traces and in votes. */
enum step {
    STEP_JOIN,
    STEP_LINK,
    STEP_WINDOW,
    STEP_BIND,
    STEP_OPEN,
    STEP_LSA,
    STEP_NOTIFIER,
    STEP_RESET,
    STEP_ARGUMENTS,
    STEP_FIND_DEVICE,
    STEP_OPEN_DEVICE,
    STEP_JOIN_NODE,
    STEP_WORLD,
    STEP_WORLD_RESET,
    STEP_RELAY,
    STEP_FINISH,
    STEP_UNMAP,
    STEPS
};

static inline const char *step_name(uint64_t step)
{
    static const char *const names[STEPS] = {[STEP_JOIN] = "joining the domain",
                                             [STEP_LINK] = "linking the devices",
                                             [STEP_WINDOW] = "allocating a window",
                                             [STEP_BIND] = "exporting windows",
                                             [STEP_OPEN] = "opening the peers' windows",
                                             [STEP_LSA] = "creating an LSA barrier",
                                             [STEP_NOTIFIER] = "creating a notifier",
                                             [STEP_RESET] = "resetting",
                                             [STEP_ARGUMENTS] = "checking its arguments",
                                             [STEP_FIND_DEVICE] = "looking for a device",
                                             [STEP_OPEN_DEVICE] = "opening its device",
                                             [STEP_JOIN_NODE] = "joining its node",
                                             [STEP_WORLD] = "creating a world barrier",
                                             [STEP_WORLD_RESET] = "resetting a world barrier",
                                             [STEP_RELAY] = "starting its proxy",
                                             [STEP_FINISH] = "finishing the job",
                                             [STEP_UNMAP] = "unmapping windows"};
    return step < STEPS ? names[step] : "in a collective call";
}

static inline bool is_collective(const gpusync_priv_record *record)
{
    return record->kind == GPUSYNC_PRIV_WAIT_COLLECTIVE && record->object == NO_CONTROL;
}

#endif
