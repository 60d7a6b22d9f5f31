/* Any primitive of one device behind one set of calls, with a kernel that uses it. */
#ifndef TESTS_PRIMITIVES_H
#define TESTS_PRIMITIVES_H

#include "streams.h"

/* In the order of enum primitive. The last has no state. */
static const struct {
    const char *name;
} primitives[] = {{"grid"}, {"notifier"}, {"lock"}, {"signal"}, {"watch"}};

static struct {
    gpusync_grid *grid;
    gpusync_notifier *notifier;
    gpusync_lock *lock;
    gpusync_signal *signal;
    gpusync_watch *watch;
    struct handover_arguments arguments;
} any;

#define ON_ANY(verb) CALL_ANY(verb, )
#define ON_ANY_WITH(verb, argument) CALL_ANY(verb, , argument)
#define CALL_ANY(verb, ...)                                             \
    (any.grid       ? gpusync_grid_##verb(any.grid __VA_ARGS__)         \
     : any.notifier ? gpusync_notifier_##verb(any.notifier __VA_ARGS__) \
     : any.lock     ? gpusync_lock_##verb(any.lock __VA_ARGS__)         \
     : any.signal   ? gpusync_signal_##verb(any.signal __VA_ARGS__)     \
                    : gpusync_watch_##verb(any.watch __VA_ARGS__))

static inline void create_any(int primitive, const gpusync_options *options)
{
    struct handover_arguments *arguments = &any.arguments;
    memset(&any, 0, sizeof any);
    *arguments = (struct handover_arguments){(uint32_t)primitive, .late_ns = 2 * MS,
                                             zeros(GPUSYNC_MEMORY_PINNED, sizeof(struct handover))};
    if (primitive == PRIMITIVE_GRID) {
        OK(gpusync_grid_create(context, 2, options, &any.grid));
        OK(gpusync_grid_get_view(any.grid, 0, &arguments->grid));
    } else if (primitive == PRIMITIVE_NOTIFIER) {
        OK(gpusync_notifier_create(context, 2, options, &any.notifier));
        OK(gpusync_notifier_get_view(any.notifier, 0, &arguments->notifier));
    } else if (primitive == PRIMITIVE_LOCK) {
        OK(gpusync_lock_create(context, 64, options, &any.lock));
        OK(gpusync_lock_get_view(any.lock, &arguments->lock));
    } else if (primitive == PRIMITIVE_SIGNAL) {
        OK(gpusync_signal_create(context, 64, options, &any.signal));
        OK(gpusync_signal_get_view(any.signal, &arguments->signal));
    } else {
        OK(gpusync_watch_create(context, options, &any.watch));
        OK(gpusync_watch_get_view(any.watch, &arguments->watch));
    }
}

static inline void queue_handover(void *stream)
{
    LAUNCH("stream_count_launch", ONE_THREAD_ON(stream), any.arguments);
    LAUNCH("stream_hand_over", ((struct shape){{2, 1, 1}, {1, 1, 1}, .stream = stream}),
           any.arguments);
}

static inline void expect_handovers(uint32_t count)
{
    OK(ON_ANY(status));
    ck_assert_uint_eq(any.arguments.handover->passed, count);
    ck_assert_uint_eq(any.arguments.handover->stale, 0);
}

#endif
