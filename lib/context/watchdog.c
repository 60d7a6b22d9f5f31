/* The opt-in thread that warns of long waits, or aborts them. Once a period it reads how long each
 * wait in the trace has lasted, so it makes no runtime call and works while the device hangs.
 *
 * It also keeps the date in a trace file current, which kernels cannot. */
#include "context/watchdog.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <gpusync/report.h>

#include "base/clock.h"
#include "base/thread.h"
#include "context/tracing.h"
#include "trace/read.h"

#define PERIOD_NS (20 * NS_PER_MS)
#define DATING_PERIOD_NS (100 * NS_PER_MS) /* if that is all that it does */

enum action {
    WARN,
    ABORT,
    ACTIONS
};

/* What is known of the wait at one place, or of the longest that an object has unlisted. */
struct watched {
    uint64_t identity; /* 0 if nobody waits */
    uint64_t waited_ns;
    bool is_collective;
    bool dealt_with[ACTIONS];
};

struct watchdog {
    gpusync_context *context;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stopped;
    bool stopping;
    char report[1 << 16];
    size_t count;
    struct watched waits[];
};

/* Unlisted waits have no ticket, so a drop in age is what tells that the longest is another. */
static void update(struct watched *wait, uint64_t identity, uint64_t waited_ns)
{
    if (identity != wait->identity ||
        waited_ns + 2 * (uint64_t)GPUSYNC_PRIV_NOTE_PERIOD_NS < wait->waited_ns)
        *wait = (struct watched){.identity = identity};
    wait->waited_ns = waited_ns;
}

static void update_all(struct watchdog *watchdog)
{
    const gpusync_priv_trace *trace = watchdog->context->trace.host;
    struct watched *next = watchdog->waits;
    for (size_t i = 0; i < trace_places(trace); i++, next++) {
        struct snapshot snapshot;
        const gpusync_priv_record *record = &snapshot.record;
        const gpusync_control *control = NULL;
        if (!gpusync_trace_read_place(trace, i, &snapshot, &control) ||
            record->state != GPUSYNC_PRIV_RECORD_WAITING) {
            update(next, 0, 0);
            continue;
        }
        const uint64_t identity = record->object << 32 ^ record->ticket;
        /* A collective call does not say, and its date would count time in which we were stopped.
         */
        const uint64_t watched_ns = identity == next->identity ? next->waited_ns + PERIOD_NS : 0;
        update(next, identity, control ? record->waited_ns : watched_ns);
        next->is_collective = !control;
    }
    for (uint64_t index = 0; index < trace->controls; index++) {
        const struct unlisted unlisted = gpusync_trace_read_unlisted(trace_control(trace, index));
        update(next++, unlisted.count != 0, unlisted.longest_ns);
    }
}

/* Whether a wait has newly passed @p limit_ns. If the action @p covers_all, every wait of that
 * moment counts as dealt with, so a hang gives one warning however many are caught in it. */
static bool overdue(struct watchdog *watchdog, uint64_t limit_ns, enum action action,
                    bool covers_all)
{
    struct watched *all = watchdog->waits;
    bool found = false;
    for (size_t i = 0; limit_ns && i < watchdog->count; i++)
        found |= all[i].waited_ns >= limit_ns && !all[i].dealt_with[action];
    for (size_t i = 0; found && i < watchdog->count; i++)
        all[i].dealt_with[action] |= covers_all || all[i].waited_ns >= limit_ns;
    return found;
}

/* An abort cannot end the caller's own all-gather, and would only spoil what that call makes. */
static bool abort_would_help(const struct watchdog *watchdog, uint64_t limit_ns)
{
    bool helps = watchdog->context->abortable_calls > 0;
    for (size_t i = 0; i < watchdog->count; i++)
        helps |= watchdog->waits[i].waited_ns >= limit_ns && !watchdog->waits[i].is_collective;
    return helps;
}

static void look(struct watchdog *watchdog)
{
    gpusync_context *context = watchdog->context;
    const gpusync_context_options *options = &context->device.options;
    update_all(watchdog);
    const bool would_help = abort_would_help(watchdog, options->abort_after_ns);
    const bool warn = overdue(watchdog, options->warn_after_ns, WARN, true);
    const bool is_too_long = overdue(watchdog, options->abort_after_ns, ABORT, would_help);
    const bool abort = is_too_long && would_help;
    if (!warn && !is_too_long)
        return;
    gpusync_report_format(context, 0, watchdog->report, sizeof watchdog->report);
    if (options->on_warning)
        options->on_warning(options->user, watchdog->report, abort);
    else
        fprintf(stderr, "gpusync: %s\n%s",
                abort ? "aborting a wait that took too long:" : "a wait is taking long:",
                watchdog->report);
    if (abort)
        gpusync_context_abort(context);
}

static bool has_limits(const gpusync_context *context)
{
    return context->device.options.warn_after_ns || context->device.options.abort_after_ns;
}

static void *watch(void *argument)
{
    struct watchdog *watchdog = argument;
    const bool looks = has_limits(watchdog->context);
    pthread_mutex_lock(&watchdog->lock);
    while (!watchdog->stopping) {
        const struct timespec until =
            to_timespec(now_ns() + (looks ? PERIOD_NS : DATING_PERIOD_NS));
        pthread_cond_timedwait(&watchdog->stopped, &watchdog->lock, &until);
        gpusync_trace_stamp(watchdog->context);
        if (looks)
            look(watchdog);
    }
    pthread_mutex_unlock(&watchdog->lock);
    return NULL;
}

gpusync_status gpusync_watchdog_start(gpusync_context *context)
{
    if (!has_limits(context) && !context->trace.path)
        return GPUSYNC_OK;
    const size_t count = trace_places(context->trace.host) + context->trace.host->controls;
    struct watchdog *watchdog = calloc(1, sizeof *watchdog + count * sizeof(struct watched));
    if (!watchdog)
        return OUT_OF_MEMORY();
    watchdog->context = context;
    watchdog->count = count;
    pthread_mutex_init(&watchdog->lock, NULL);
    init_steady_condition(&watchdog->stopped);

    const int error = start_quiet_thread(&watchdog->thread, watch, watchdog);
    if (error) {
        free(watchdog);
        return FAIL(GPUSYNC_NO_MEMORY, "cannot start the watchdog: %s", strerror(error));
    }
    context->watchdog = watchdog;
    return GPUSYNC_OK;
}

void gpusync_watchdog_stop(gpusync_context *context)
{
    struct watchdog *watchdog = context->watchdog;
    if (!watchdog)
        return;
    pthread_mutex_lock(&watchdog->lock);
    watchdog->stopping = true;
    pthread_cond_signal(&watchdog->stopped);
    pthread_mutex_unlock(&watchdog->lock);
    pthread_join(watchdog->thread, NULL);
    pthread_cond_destroy(&watchdog->stopped);
    pthread_mutex_destroy(&watchdog->lock);
    free(watchdog);
}
