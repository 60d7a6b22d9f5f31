/* The opt-in thread that warns of long waits, or aborts them. */
#include "context.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <gpusync/report.h>

#include "clock.h"
#include "thread.h"

#define PERIOD_NS (20 * NS_PER_MS)

struct watchdog {
    gpusync_context *context;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stopped;
    bool stopping;
    /* The tickets of the waits that a warning, or an abort, has covered. */
    uint64_t covered[2][GPUSYNC_PRIV_RECORDS];
    char report[16384];
};

/* Whether a wait has newly passed @p limit_ns. Every wait of that moment counts as covered, so a
 * hang gives one warning however many are caught in it. */
static bool overdue(const gpusync_priv_trace *trace, uint64_t limit_ns, uint64_t *covered)
{
    uint64_t waiting[GPUSYNC_PRIV_RECORDS];
    bool found = false;
    for (size_t i = 0; limit_ns && i < GPUSYNC_PRIV_RECORDS; i++) {
        gpusync_priv_record record = {0};
        if (load_word(&trace->records[i].state) == GPUSYNC_PRIV_RECORD_WAITING)
            gpusync_trace_read_record(&trace->records[i], &record);
        waiting[i] = record.state == GPUSYNC_PRIV_RECORD_WAITING ? record.ticket : 0;
        found |= waiting[i] && waiting[i] != covered[i] && record.waited_ns >= limit_ns;
    }
    if (found)
        memcpy(covered, waiting, sizeof waiting);
    return found;
}

static void look(struct watchdog *watchdog)
{
    gpusync_context *context = watchdog->context;
    const gpusync_context_options *options = &context->device.options;
    const bool warn = overdue(context->trace.host, options->warn_after_ns, watchdog->covered[0]);
    const bool abort = overdue(context->trace.host, options->abort_after_ns, watchdog->covered[1]);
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
    struct watchdog *watchdog = calloc(1, sizeof *watchdog);
    if (!watchdog)
        return OUT_OF_MEMORY();
    watchdog->context = context;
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
