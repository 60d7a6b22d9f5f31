/* The host's wait loop: its deadline, abort, back-off and reports. */
#include "context/host_wait.h"

#include <sched.h>

#include "base/clock.h"

/* Spins at first, then yields, then sleeps for 1/1,024 of the time waited, up to 1 ms. A thread
 * that slept sooner would keep its peers waiting long enough to sleep too. */
static void back_off(uint64_t waited_ns)
{
    if (waited_ns >= 2 * NS_PER_MS)
        sleep_ns(waited_ns < NS_PER_S ? waited_ns / 1024 : NS_PER_MS);
    else if (waited_ns >= 20 * NS_PER_US)
        sched_yield();
}

gpusync_status gpusync_priv_host_wait(struct host_wait *wait, bool (*is_over)(void *argument),
                                      void *argument)
{
    gpusync_priv_record *record = &wait->shown.record;
    struct stopwatch stopwatch = stopwatch_start();
    uint64_t shown_ns = 0;
    for (record->waited_ns = 0;; record->waited_ns = stopwatch_read(&stopwatch)) {
        /* Read first, so that the last poll sees all that came before the abort. Otherwise a relay
         * that is stopped could miss a failure that it must pass on. */
        const bool is_aborted = wait->abort && load_word(wait->abort);
        if (is_over(argument))
            return GPUSYNC_OK;
        if (is_aborted)
            return GPUSYNC_ABORTED;
        const uint64_t timeout_ns = load_word(wait->timeout_ns);
        if (record->waited_ns >= timeout_ns)
            return GPUSYNC_TIMEOUT;
        if (wait->shown.control && record->waited_ns - shown_ns >= GPUSYNC_PRIV_NOTE_PERIOD_NS) {
            gpusync_priv_object_record(&wait->shown, state_of_wait(timeout_ns));
            shown_ns = record->waited_ns;
        }
        back_off(record->waited_ns);
    }
}
