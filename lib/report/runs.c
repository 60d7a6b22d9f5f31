/* A run is the traces that are tied together, directly or through others, by a process or a domain.
 * A tie whose identity is only a guess holds between traces that were alive at the same time. */
#include "report/runs.h"

#include <stdlib.h>

struct tie {
    uint64_t identity;
    const struct source *source;
};

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* By identity, and then the most current first. */
static int compare_versions(const void *left, const void *right)
{
    const struct tie *a = left;
    const struct tie *b = right;
    if (a->identity != b->identity)
        return COMPARE(a->identity, b->identity);
    const int is_known = COMPARE(a->source->life == LIFE_UNKNOWN, b->source->life == LIFE_UNKNOWN);
    return is_known ? is_known
                    : COMPARE(b->source->origin.written_ns, a->source->origin.written_ns);
}

/* By identity, and then the oldest first. */
static int compare_ties(const void *left, const void *right)
{
    const struct tie *a = left;
    const struct tie *b = right;
    return a->identity != b->identity
               ? COMPARE(a->identity, b->identity)
               : COMPARE(a->source->origin.started_ns, b->source->origin.started_ns);
}

/* Of the files that have one trace, only the most current gets a run. */
static void drop_copies(struct report *report, struct tie *ties)
{
    for (size_t i = 0; i < report->source_count; i++)
        ties[i] = (struct tie){report->sources[i].origin.identity, &report->sources[i]};
    qsort(ties, report->source_count, sizeof *ties, compare_versions);
    for (size_t i = 1; i < report->source_count; i++)
        if (ties[i].identity && ties[i].identity == ties[i - 1].identity)
            report->sources[ties[i].source - report->sources].run = NULL;
}

static size_t list_ties(const struct source *source, struct tie *ties)
{
    const struct trace_origin *origin = &source->origin;
    size_t count = 0;
    /* Of format 1 we know only that a job which has ended is not one that runs. */
    ties[count++] = (struct tie){origin->identity ? origin->process : 2 * source->life + 1, source};
    for (size_t i = 0; i < TRACE_DOMAINS; i++)
        if (origin->domains[i].identity)
            ties[count++] = (struct tie){origin->domains[i].identity, source};
    return count;
}

/* Each source has a leader, and a run is those whose leaders end at the same one. */
static size_t last_leader(size_t *leaders, size_t source)
{
    while (leaders[source] != source)
        source = leaders[source] = leaders[leaders[source]];
    return source;
}

static uint64_t alive_until(const struct source *source)
{
    return source->life == LIFE_RUNNING ? UINT64_MAX : source->origin.written_ns;
}

static void follow_ties(const struct report *report, struct tie *ties, size_t *leaders)
{
    size_t count = 0;
    uint64_t until = 0; /* when the last of those with this identity was still alive */
    for (size_t i = 0; i < report->source_count; i++) {
        leaders[i] = i;
        count += report->sources[i].run ? list_ties(&report->sources[i], ties + count) : 0;
    }
    qsort(ties, count, sizeof *ties, compare_ties);
    for (size_t i = 0; i < count; i++) {
        const struct source *source = ties[i].source;
        const bool holds = i > 0 && ties[i].identity == ties[i - 1].identity &&
                           (!is_guessed(ties[i].identity) || source->origin.started_ns <= until);
        if (holds)
            leaders[last_leader(leaders, (size_t)(source - report->sources))] =
                last_leader(leaders, (size_t)(ties[i - 1].source - report->sources));
        if (!holds || alive_until(source) > until)
            until = alive_until(source);
    }
}

static void join(struct source *source, struct run *run)
{
    source->run = run;
    if (run->sources++ == 0 || source->life < run->life)
        run->life = source->life;
    if (source->origin.written_ns > run->written_ns)
        run->written_ns = source->origin.written_ns;
}

gpusync_status gpusync_report_find_runs(struct report *report, struct run *runs)
{
    struct tie *ties = calloc(report->source_count, (1 + TRACE_DOMAINS) * sizeof *ties);
    size_t *leaders = calloc(report->source_count, sizeof *leaders);
    const gpusync_status status = ties && leaders ? GPUSYNC_OK : OUT_OF_MEMORY();
    if (!status) {
        for (size_t i = 0; i < report->source_count; i++)
            report->sources[i].run = &runs[i];
        drop_copies(report, ties);
        follow_ties(report, ties, leaders);
        for (size_t i = 0; i < report->source_count; i++)
            if (report->sources[i].run)
                join(&report->sources[i], &runs[last_leader(leaders, i)]);
    }
    free(leaders);
    free(ties);
    return status;
}
