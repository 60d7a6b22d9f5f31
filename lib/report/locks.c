/* A wait for a lock names the holder, or the count that is still missing. */
#include "report/locks.h"

#include "report/kinds.h"
#include "report/phrases.h"

/* ": block (3,0,0) waiting for 1.0 s; shared mutex 5". */
static void put_lock(const struct finding *finding, struct text *text)
{
    put(text, ": ");
    gpusync_put_waiting_block(finding, text);
    put(text, "; %s%s %u", finding->record.detail & GPUSYNC_PRIV_LOCK_IS_SHARED ? "shared " : "",
        finding->kind->name, finding->record.peer);
}

static const char *tense(const struct finding *finding, const char *present, const char *past)
{
    return finding->record.state == GPUSYNC_PRIV_RECORD_DONE ? past : present;
}

void gpusync_put_mutex(struct finding *finding, struct text *text)
{
    const gpusync_priv_record *record = &finding->record;
    const uint64_t no_offset = 0;
    const uint64_t holder = missing_range(record, 0, no_offset).first;
    put_lock(finding, text);
    put(text, tense(finding, " is ", " was "));
    if (!record->missing) {
        put(text, "between two holders");
    } else if (record->detail & GPUSYNC_PRIV_LOCK_HELD_ELSEWHERE) {
        put(text, "held by thread %u of block %u in another launch", record->seen, holder);
    } else {
        put(text, "held by thread %u of block ", record->seen);
        gpusync_put_block(text, record, holder);
    }
    gpusync_put_least_waiters(finding, text);
}

void gpusync_put_semaphore(struct finding *finding, struct text *text)
{
    const uint64_t missing = finding->record.missing;
    put_lock(finding, text);
    put(text, " %s %u %s for its turn", tense(finding, "lacks", "lacked"), missing,
        missing == 1 ? "release" : "releases");
    gpusync_put_least_waiters(finding, text);
}

void gpusync_put_latch(struct finding *finding, struct text *text)
{
    put_lock(finding, text);
    put(text, " %s %u of its %u arrivals", tense(finding, "lacks", "lacked"),
        finding->record.missing, finding->record.expected);
    gpusync_put_least_waiters(finding, text);
}
