/* gpusync-bench: times each primitive beside its peers, in turns, and checks every payload. */
#include "bench.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "vendor_graph.h"

#define FEWEST_SAMPLES ((size_t)500)

static struct device plain;
static struct device traced;
static bool json;
static bool row_is_new;
static FILE *table;

static bool on_cpu(void)
{
    return gpusync_context_device(plain.context)->backend == GPUSYNC_BACKEND_CPU;
}

/* A contender in one row. */
struct entrant {
    const struct bench_case *bench;
    const struct contender *contender;
    struct device *device;
    gpusync_kernel *kernel; /* NULL if it is not built */
    struct shape shape;
    uint32_t fit;
    double ns[REPEATS];
    double p99_ns; /* of single rounds, or 0 */
};

static void find_kernel(struct entrant *entrant, enum image image)
{
    gpusync_program *program = entrant->device->images[image];
    entrant->fit = 0;
    if (program &&
        !gpusync_program_find_kernel(program, entrant->contender->kernel, &entrant->kernel))
        must(gpusync_kernel_capacity(entrant->kernel, entrant->shape.threads, 0, &entrant->fit));
}

static struct entrant enter(const struct bench_case *bench, const struct contender *contender,
                            struct shape shape)
{
    const gpusync_context_options watched =
        GPUSYNC_CONTEXT_OPTIONS_INIT(.trace_dir = "/dev/shm", .warn_after_ns = 1000000000);
    if ((contender->flags & TRACED) && !traced.context)
        open_device(&traced, watched);
    struct entrant entrant = {bench, contender, contender->flags & TRACED ? &traced : &plain,
                              .shape = shape};
    find_kernel(&entrant, contender->image);
    return entrant;
}

static double run_trial(const struct entrant *entrant, struct shape shape, uint32_t repeat)
{
    static uint32_t salt;
    const struct bench_case *bench = entrant->bench;
    struct device *device = entrant->device;
    if (!entrant->fit || shape.blocks > entrant->fit)
        return CANNOT_RUN;

    struct trial trial = {device, entrant->contender, entrant->kernel,
                          shape,  device->arguments,  row_is_new};
    row_is_new = false;
    trial.arguments.work.rounds =
        on_cpu() ? 20 + 2000 / (shape.blocks * shape.threads) : bench->rounds;
    trial.arguments.work.variant = bench->variant;
    trial.arguments.work.salt = salt += 1000003;
    must(gpusync_notifier_get_view(device->notifier, repeat, &trial.arguments.notifier));
    must(gpusync_grid_get_view(plain.grid, repeat, &trial.arguments.grid));
    trial.arguments.state = (char *)trial.arguments.state + repeat * PEER_STATE_SPACING;
    /* The two contexts differ only in their controls. */
    trial.arguments.grid.control = device->arguments.grid.control;
    trial.arguments.work.payload = plain.arguments.work.payload;
    return bench->timer(&trial);
}

/* Tries the powers of two below the number of multiprocessors, and each multiple of it that fits.
 * A grid's time is the least of three. */
static void find_best_grid(struct entrant *entrant)
{
    const uint32_t step = gpusync_context_device(plain.context)->multiprocessors;
    double best_ns = 0;
    for (struct shape shape = {8, entrant->shape.threads};
         shape.blocks <= entrant->fit && shape.blocks <= MOST_BLOCKS;
         shape.blocks = 2 * shape.blocks < step ? 2 * shape.blocks
                                                : (shape.blocks / step + 1) * step) {
        for (uint32_t repeat = 0; repeat < 3; repeat++) {
            const double ns = run_trial(entrant, shape, repeat);
            if (ns > 0 && (best_ns == 0 || ns < best_ns)) {
                best_ns = ns;
                entrant->shape = shape;
            }
        }
    }
}

/* From further runs, in which the kernel's twin notes when each round starts, if it has enough. */
static void find_percentile(struct entrant *entrant)
{
    static uint32_t times[MOST_TIMES];
    static double ns[MOST_TIMES + FEWEST_SAMPLES];
    gpusync_context *context = entrant->device->context;
    uint32_t *noted = entrant->device->arguments.work.times;
    struct entrant twin = *entrant;
    size_t count = 0;
    find_kernel(&twin, TWINS + entrant->contender->image);
    for (uint32_t repeat = 0; count < FEWEST_SAMPLES && count * REPEATS >= repeat * FEWEST_SAMPLES;
         repeat++) {
        must(gpusync_memory_zero(context, noted, sizeof times));
        run_trial(&twin, twin.shape, repeat);
        must(gpusync_memory_copy(context, times, noted, sizeof times));
        for (uint32_t round = 1; round < MOST_TIMES && times[round]; round++)
            ns[count++] = times[round] - times[round - 1];
    }
    sort_times(ns, count);
    entrant->p99_ns = count < FEWEST_SAMPLES ? 0 : ns[count * 99 / 100];
}

static void print_entrant(const struct entrant *entrant, double our_ns)
{
    static const char *comma = "";
    const struct bench_case *bench = entrant->bench;
    const double *ns = entrant->ns;
    const uint32_t blocks = entrant->shape.blocks;
    fprintf(table, "  %s ", entrant->contender->impl);
    if (ns[0] < 0) {
        fprintf(table, "not run");
        return;
    }
    const int registers = vendor_registers(entrant->kernel);
    fprintf(table, "%7.1f", ns[REPEATS / 2]);
    if (our_ns > 0)
        fprintf(table, " (%.2fx)", ns[REPEATS / 2] / our_ns);
    fprintf(table, " [%d registers", registers);
    if (bench->is_program)
        fprintf(table, ", %u blocks, %u fit", blocks, entrant->fit);
    if (entrant->p99_ns > 0)
        fprintf(table, ", p99 %.0f", entrant->p99_ns);
    fputs("]", table);
    if (json)
        printf("%s\n{\"case\": \"%s\", \"blocks\": %u, \"threads\": %u, \"ranks\": %u, \"impl\": "
               "\"%s\", \"median_ns\": %.1f, \"min_ns\": %.1f, \"max_ns\": %.1f, \"p99_ns\": %.0f, "
               "\"registers\": %d, \"fit\": %u, \"program\": %s}",
               comma, bench->name, blocks, entrant->shape.threads,
               bench->blocks_are_ranks ? blocks : 1, entrant->contender->impl, ns[REPEATS / 2],
               ns[0], ns[REPEATS - 1], entrant->p99_ns, registers, entrant->fit,
               bench->is_program ? "true" : "false");
    comma = ",";
}

static void run_shape(const struct bench_case *bench, struct shape shape)
{
    struct entrant all[MOST_CONTENDERS];
    size_t count = 0;
    row_is_new = true;
    for (; count < MOST_CONTENDERS && bench->contenders[count].impl; count++) {
        all[count] = enter(bench, &bench->contenders[count], shape);
        if (shape.blocks == BEST_GRID)
            find_best_grid(&all[count]);
    }
    /* The first turn warms up, and is overwritten. */
    for (uint32_t turn = 0; turn <= REPEATS; turn++)
        for (size_t i = 0; i < count; i++)
            all[i].ns[turn % REPEATS] = run_trial(&all[i], all[i].shape, turn % REPEATS);

    if (shape.blocks == BEST_GRID)
        fprintf(table, "%-17s bestx%-4u", bench->name, shape.threads);
    else
        fprintf(table, "%-17s %4ux%-4u", bench->name, shape.blocks, shape.threads);
    for (size_t i = 0; i < count; i++) {
        sort_times(all[i].ns, REPEATS);
        find_percentile(&all[i]);
        print_entrant(&all[i], i > 0 && all[0].ns[0] > 0 ? all[0].ns[REPEATS / 2] : 0);
    }
    fprintf(table, "\n");
    fflush(table);
}

static int usage(FILE *to, int status)
{
    fputs("Usage: gpusync-bench [--json] [CASE...]\n"
          "Times libgpusync beside its peers on the device that GPUSYNC_BACKEND picks.\n\n"
          "  --json  print JSON, and the table to standard error\n\nCases:",
          to);
    for (size_t i = 0; i < case_count; i++)
        fprintf(to, "%s%s", i % 6 ? " " : "\n  ", cases[i].name);
    fputs("\n", to);
    return status;
}

int main(int argc, char **argv)
{
    const struct option options[] = {
        {"json", no_argument, NULL, 'j'}, {"help", no_argument, NULL, 'h'}, {0}};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1; json = true)
        if (option != 'j')
            return option == 'h' ? usage(stdout, 0) : usage(stderr, 2);

    bool chosen[MOST_CASES] = {0};
    for (int argument = optind; argument < argc; argument++) {
        size_t i = 0;
        while (i < case_count && strcmp(argv[argument], cases[i].name) != 0)
            i++;
        if (i == case_count) {
            fprintf(stderr, "gpusync-bench: there is no case \"%s\"\n", argv[argument]);
            return usage(stderr, 2);
        }
        chosen[i] = true;
    }

    open_device(&plain, (gpusync_context_options)GPUSYNC_CONTEXT_OPTIONS_INIT());
    table = json ? stderr : stdout;
    fprintf(table, "%s: median ns per round. Above 1x, gpusync is faster.\n",
            gpusync_context_device(plain.context)->name);
    fputs(json ? "[" : "", stdout);
    for (size_t i = 0; i < case_count; i++) {
        for (const struct shape *shape = cases[i].shapes;
             shape->blocks && (chosen[i] || optind == argc); shape++) {
            /* A CPU has no peer to beat, so it only shows that each case runs. */
            const struct shape small = {shape->blocks < 8 ? shape->blocks : 8, shape->threads};
            if (!on_cpu() || shape == cases[i].shapes)
                run_shape(&cases[i], on_cpu() ? small : *shape);
        }
    }
    fputs(json ? "\n]\n" : "", stdout);
    if (traced.context)
        close_device(&traced);
    close_device(&plain);
    return 0;
}
