/* What the tests of locks share. */
#ifndef TESTS_LOCKS_H
#define TESTS_LOCKS_H

#include "harness.h"
#include "lock_arguments.h"

static const struct {
    const char *name;
    uint32_t mode;
} scopes[] = {{"block", LOCK_SHARED}, {"agent", 0}};

static inline struct lock_arguments make_locks(gpusync_lock **locks, uint32_t threads,
                                               uint32_t rounds)
{
    struct lock_arguments arguments = {.exercise = make_exercise(threads, rounds),
                                       .guarded =
                                           zeros(GPUSYNC_MEMORY_DEVICE, sizeof(struct guarded))};
    arguments.exercise.timeout_ns = PATIENT_NS;
    OK(gpusync_lock_create(context, LOCKS, OPTIONS(.name = "tiles", .timeout_ns = PATIENT_NS),
                           locks));
    OK(gpusync_lock_get_view(*locks, &arguments.view));
    return arguments;
}

#endif
