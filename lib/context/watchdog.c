/* The opt-in thread that warns of long waits, or aborts them. */
#include "context/watchdog.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <gpusync/report.h>

#include "base/clock.h"
#include "base/thread.h"
#include "trace/read.h"

#define PERIOD_NS (20 * NS_PER_MS)

/* What is known of the wait at one place, or of the longest that an object has unlisted. */
struct sighting {
    uint64_t who; /* 0 if nobody waits */
    uint64_t waited_ns;
    bool covered[2]; /* by a warning, and by an abort */
};

struct watchdog {
    gpusync_context *context;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stopped;
    bool stopping;
    char report[1 << 17];
    size_t count;
    struct sighting sightings[];
};

/* Unlisted waits have no ticket, so a drop in age is what tells that the longest is another. */
static void sight(struct sighting *sighting, uint64_t who, uint64_t waited_ns)
{
    if (who != sighting->who ||
        waited_ns + 2 * (uint64_t)GPUSYNC_PRIV_NOTE_PERIOD_NS < sighting->waited_ns)
        *sighting = (struct sighting){.who = who};
    sighting->waited_ns = waited_ns;
}

static void sight_all(struct watchdog *watchdog)
{
    const gpusync_priv_trace *trace = watchdog->context->trace.host;
    struct sighting *next = watchdog->sightings;
    for (size_t i = 0; i < trace_places(trace); i++) {
        struct snapshot snapshot;
        const gpusync_priv_record *record = &snapshot.record;
        if (gpusync_trace_read_place(trace, i, &snapshot) &&
            record->state == GPUSYNC_PRIV_RECORD_WAITING)
            sight(next++, record->object << 32 ^ record->ticket, record->waited_ns);
        else
            sight(next++, 0, 0);
    }
    for (uint64_t slot = 0; slot < trace->controls; slot++) {
        const struct unlisted unlisted = gpusync_trace_read_unlisted(trace_control(trace, slot));
        sight(next++, unlisted.count != 0, unlisted.longest_ns);
    }
}

/* Whether a wait has newly passed @p limit_ns. Every wait of that moment counts as covered, so a
 * hang gives one warning however many are caught in it. */
static bool overdue(struct watchdog *watchdog, uint64_t limit_ns, bool aborts)
{
    struct sighting *all = watchdog->sightings;
    bool found = false;
    for (size_t i = 0; limit_ns && i < watchdog->count; i++)
        found |= all[i].waited_ns >= limit_ns && !all[i].covered[aborts];
    for (size_t i = 0; found && i < watchdog->count; i++)
        all[i].covered[aborts] = true;
    return found;
}

static void look(struct watchdog *watchdog)
{
    gpusync_context *context = watchdog->context;
    const gpusync_context_options *options = &context->device.options;
    sight_all(watchdog);
    const bool warn = overdue(watchdog, options->warn_after_ns, false);
    const bool abort = overdue(watchdog, options->abort_after_ns, true);
    if (!warn && !abort)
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

static void *watch(void *argument)
{
    struct watchdog *watchdog = argument;
    pthread_mutex_lock(&watchdog->lock);
    while (!watchdog->stopping) {
        const struct timespec until = to_timespec(now_ns() + PERIOD_NS);
        pthread_cond_timedwait(&watchdog->stopped, &watchdog->lock, &until);
        look(watchdog);
    }
    pthread_mutex_unlock(&watchdog->lock);
    return NULL;
}

gpusync_status gpusync_watchdog_start(gpusync_context *context)
{
    if (!context->device.options.warn_after_ns && !context->device.options.abort_after_ns)
        return GPUSYNC_OK;
    const size_t count = trace_places(context->trace.host) + context->trace.host->controls;
    struct watchdog *watchdog = calloc(1, sizeof *watchdog + count * sizeof(struct sighting));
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
