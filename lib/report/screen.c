/* A report as text: each run's processes and then its findings, as far as a screen has room. */
#include "base/clock.h"
#include "report/kinds.h"
#include "report/phrases.h"
#include "report/print.h"

/* A screen has 24. The watchdog's heading takes one, and the closing lines up to three. */
#define BODY_LINES 20
/* What a run needs to be worth showing. The first leaves as many to the second. */
#define LEAST_RUN_LINES 6
#define MOST_PROCESS_LINES 4U
/* A trace that is so much older than another of its run had stopped being written. */
#define STALE_NS (2 * NS_PER_S)
#define QUIET_RUNS 0U /* as a run's number: all that have no findings */

struct screen {
    const struct report *report;
    struct text *text;
    int lines; /* that are left */
};

static void end_line(struct screen *screen)
{
    put(screen->text, "\n");
    screen->lines--;
}

/* The label, or "rank 3", after @p before. Returns whether it has either. */
static bool put_label(const struct source *source, struct text *text, const char *before)
{
    if (*source->label)
        put(text, "%s%q", before, source->label);
    else if (rank_of(source) != SEVERAL_RANKS)
        put(text, "%srank %u", before, rank_of(source));
    return *source->label || rank_of(source) != SEVERAL_RANKS;
}

static void print_process(struct screen *screen, const struct source *source)
{
    static const char *const lives[] = {[LIFE_RUNNING] = "is running",
                                        [LIFE_UNKNOWN] = "was running then; this is a copy",
                                        [LIFE_ENDED] = "has ended"};
    struct text *text = screen->text;
    put(text, "process %u (", source->pid);
    put(text, put_label(source, text, "") ? "; %q" : "%q", source->device);
    put(text, *source->written ? "; last written %s" : "", source->written);
    put(text, ") %s", lives[source->life]);
    end_line(screen);
}

static bool is_in(const struct source *source, uint64_t run)
{
    return source->run && source->run->number == run;
}

static bool stands_out(const struct source *source)
{
    return source->life != source->run->life ||
           source->run->written_ns - source->origin.written_ns > STALE_NS;
}

static bool is_odder(const struct source *a, const struct source *b)
{
    return !b ||
           (a->life != b->life ? a->life > b->life : a->origin.written_ns < b->origin.written_ns);
}

struct census {
    uint64_t count;
    uint64_t by_life[LIFE_ENDED + 1];
    const struct source *newest;
    const struct source *oddest[2]; /* that stand out */
};

static struct census take_census(const struct report *report, uint64_t run)
{
    struct census census = {0};
    for (size_t i = 0; i < report->source_count; i++) {
        const struct source *source = &report->sources[i];
        if (!is_in(source, run))
            continue;
        census.count++;
        census.by_life[source->life]++;
        if (!census.newest || source->origin.written_ns > census.newest->origin.written_ns)
            census.newest = source;
        for (size_t nth = 0; nth < COUNT_OF(census.oddest) && source && stands_out(source); nth++) {
            const struct source *other = census.oddest[nth];
            if (is_odder(source, other)) {
                census.oddest[nth] = source;
                source = other;
            }
        }
    }
    return census;
}

/* Each one, or else how many there are and those that died or fell silent first. */
static void print_processes(struct screen *screen, uint64_t run)
{
    static const char *const lives[] = {[LIFE_RUNNING] = "running",
                                        [LIFE_UNKNOWN] = "known only from copies",
                                        [LIFE_ENDED] = "ended"};
    const struct report *report = screen->report;
    const struct census census = take_census(report, run);
    if (census.count <= MOST_PROCESS_LINES) {
        for (size_t i = 0; i < report->source_count; i++)
            if (is_in(&report->sources[i], run))
                print_process(screen, &report->sources[i]);
        return;
    }
    put(screen->text, "%u processes", census.count);
    const char *comma = ":";
    for (size_t life = 0; life < COUNT_OF(lives); life++) {
        if (census.by_life[life]) {
            put(screen->text, "%s %u %s", comma, census.by_life[life], lives[life]);
            comma = ",";
        }
    }
    put(screen->text, *census.newest->written ? "; last written %s" : "", census.newest->written);
    end_line(screen);
    for (size_t nth = 0; nth < COUNT_OF(census.oddest) && census.oddest[nth]; nth++)
        print_process(screen, census.oddest[nth]);
}

static void print_finding(struct screen *screen, struct finding *finding)
{
    const bool names_its_ranks = finding->kind->names_its_ranks;
    const struct finding *shown = names_its_ranks ? renumbered_member(finding) : finding;
    if (shown && shown->source->run->sources > 1) {
        put(screen->text, "process %u", shown->source->pid);
        put(screen->text, put_label(shown->source, screen->text, " (") ? ")" : "");
        put(screen->text, names_its_ranks ? ", as rank %u: " : ": ",
            (uint64_t)shown->object.world_rank);
    }
    gpusync_put_finding(finding, screen->text);
    end_line(screen);
}

struct left_out {
    uint64_t findings;
    uint64_t runs;
};

/* Returns the first finding of the next run. */
static struct finding *print_run(struct screen *screen, struct finding *finding, uint64_t runs,
                                 struct left_out *left_out)
{
    const struct run *run = finding->source->run;
    const bool is_shown = screen->lines >= LEAST_RUN_LINES;
    const int kept = run->number == 1 && runs > 1 ? LEAST_RUN_LINES : 0;
    left_out->runs += !is_shown;
    if (is_shown && runs > 1) {
        put(screen->text, "run %u of %u:", run->number, runs);
        end_line(screen);
    }
    if (is_shown && screen->report->from_files)
        print_processes(screen, run->number);
    for (; finding && finding->source->run == run; finding = finding->next[IN_REPORT])
        if (is_shown && screen->lines > kept)
            print_finding(screen, finding);
        else
            left_out->findings += 1 + finding->like_count;
    return finding;
}

void gpusync_print_screen(struct report *report, struct text *text)
{
    struct screen screen = {report, text, BODY_LINES};
    struct left_out left_out = {0};
    uint64_t runs = 0;
    uint64_t dropped = 0;
    FOR_EACH (finding, report->first, IN_REPORT)
        runs = finding->source->run->number;
    for (size_t i = 0; i < report->source_count; i++)
        dropped += report->sources[i].run ? report->sources[i].dropped : 0;

    /* Only of the likeliest cause: the rest often wait for senders that wait themselves. */
    const bool may_be_held_back = report->first && gpusync_may_be_held_back(report->first);
    screen.lines -= may_be_held_back;
    for (struct finding *next = report->first; next;)
        next = print_run(&screen, next, runs, &left_out);
    if (may_be_held_back)
        put(text, HELD_BACK "\n");
    const uint64_t quiet = report->from_files ? take_census(report, QUIET_RUNS).count : 0;
    if (quiet && !runs) {
        print_processes(&screen, QUIET_RUNS);
        put(text, "nothing is waiting, and nothing has failed\n");
    } else if (quiet) {
        put(text, "%u other %s nothing to report\n", quiet,
            quiet == 1 ? "process has" : "processes have");
    }
    if (runs && dropped)
        put(text, "%u slow waits have gone unrecorded since the start\n", dropped);
    if (report->left_out) {
        put(text, "left out: %u more, for want of memory\n", report->left_out + left_out.findings);
    } else if (left_out.findings) {
        put(text, "left out: %u more, less likely to be the cause", left_out.findings);
        put(text, left_out.runs ? ", and with them %u of the runs" : "", left_out.runs);
        put(text, "; JSON has everything\n");
    }
}
