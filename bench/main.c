/* gpusync-bench: times each primitive beside its peers, in turns, and checks every payload. */
#include "bench.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Lists end with zeros. */
static const struct shape grids[] = {{8, 256},   {32, 256},   {132, 256}, {132, 1024}, {264, 256},
                                     {528, 256}, {1056, 128}, {2112, 64}, {0}};
static const struct shape one_grid[] = {{132, 256}, {0}};
static const struct shape ranks[] = {{2, 256}, {4, 256}, {MOST_RANKS, 256}, {0}};
static const struct shape one_block[] = {{1, GROUP_THREADS}, {0}};
static const struct shape one_thread[] = {{1, 1}, {0}};
static const struct shape two_threads[] = {{2, 1}, {0}};

// clang-format off
#define OURS(kernel) {"gpusync", kernel, 0, NULL}
#define GRID_SYNC(kernel) {"grid.sync", kernel "_cg", PEER | COOPERATIVE, NULL}
#define BARRIER(kernel) {"cuda::barrier", kernel "_barrier", PEER, "barrier_init"}
#define GROUP_CASE(name) \
    {name, time_kernel, one_block, 200000, false, {OURS(name), {"cooperative groups", name "_cg", PEER, NULL}}}
#define RANKS_CASE(name, timer, kernel) \
    {name, timer, ranks, 10000, true, {OURS(kernel), {"nccl", kernel "_nccl", PEER | NCCL, NULL}}}

static const struct bench_case {
    const char *name;
    double (*timer)(struct trial *trial);
    const struct shape *shapes;
    uint32_t rounds;
    bool blocks_are_ranks;
    struct contender contenders[MOST_CONTENDERS];
} cases[] = {
    {"grid", time_kernel, grids, 10000, false, {OURS("grid"), GRID_SYNC("grid"), BARRIER("grid")}},
    {"grid_skewed", time_kernel, grids, 4000, false,
     {OURS("grid_skewed"), GRID_SYNC("grid_skewed"), BARRIER("grid_skewed")}},
    {"grid_traced", time_kernel, one_grid, 10000, false,
     {{"gpusync", "grid", TRACED, NULL}, {"untraced", "grid", 0, NULL}}},
    {"broadcast", time_kernel, one_grid, 10000, false, {OURS("broadcast"), GRID_SYNC("broadcast")}},
    {"reduce", time_kernel, one_grid, 10000, false, {OURS("reduce"), GRID_SYNC("reduce")}},
    {"reduce_value", time_kernel, one_grid, 10000, false, {OURS("reduce_value"), GRID_SYNC("reduce")}},
    RANKS_CASE("lsa", time_ranks, "lsa"),
    RANKS_CASE("lsa_relaxed", time_ranks, "lsa_relaxed"),
    RANKS_CASE("lsa_graph", time_ranks_in_graph, "lsa"),
    {"lsa_devices", time_ranks_on_devices, ranks, 10000, true, {OURS("lsa_devices")}},
    GROUP_CASE("warp_sync"),
    GROUP_CASE("warp_broadcast"),
    GROUP_CASE("warp_reduce"),
    GROUP_CASE("block_sync"),
    GROUP_CASE("block_broadcast"),
    GROUP_CASE("block_reduce"),
    {"round_trip", time_round_trip, one_thread, 100000, false,
     {OURS("round_trip"), {"bare flag", "round_trip_bare", 0, NULL}}},
    {"abort", time_abort, one_grid, 1, false, {OURS("stuck")}},
    {"floor", time_kernel, two_threads, 10000, false, {{"one hop", "hop", 0, NULL}}},
    {"relaunch", time_relaunch, one_grid, 1, false, {{"empty kernel", "empty", 0, NULL}}},
};
// clang-format on

static struct device plain;
static struct device traced;
static bool json;
static FILE *table;

static bool on_cpu(void)
{
    return gpusync_context_device(plain.context)->backend == GPUSYNC_BACKEND_CPU;
}

/* Returns a negative number if the contender is not built, does not fit, or cannot run here. */
static double run_trial(const struct bench_case *bench, const struct contender *contender,
                        struct shape shape, uint32_t repeat)
{
    static uint32_t salt;
    if ((contender->flags & TRACED) && !traced.context)
        open_device(&traced, (gpusync_context_options){.trace_dir = "/dev/shm",
                                                       .warn_after_ns = 1000000000});
    struct device *device = contender->flags & TRACED ? &traced : &plain;
    gpusync_program *program = contender->flags & PEER ? device->peers : device->ours;
    gpusync_kernel *kernel = NULL;
    uint32_t capacity = 0;
    if (!program || gpusync_program_find_kernel(program, contender->kernel, &kernel) != GPUSYNC_OK)
        return -1;
    must(gpusync_kernel_capacity(kernel, shape.threads, 0, &capacity));
    if (shape.blocks > capacity)
        return -1;

    struct trial trial = {device, contender, kernel, shape, device->arguments};
    trial.arguments.work.rounds =
        on_cpu() ? 20 + 2000 / (shape.blocks * shape.threads) : bench->rounds;
    trial.arguments.work.salt = salt += 1000003;
    must(gpusync_notifier_get_view(device->notifier, repeat, &trial.arguments.notifier));
    must(gpusync_grid_get_view(plain.grid, repeat, &trial.arguments.grid));
    trial.arguments.state = (char *)trial.arguments.state + repeat * PEER_STATE_SPACING;
    /* The two contexts differ only in their controls. */
    trial.arguments.grid.control = device->arguments.grid.control;
    trial.arguments.work.payload = plain.arguments.work.payload;
    return bench->timer(&trial);
}

static void print_json(const struct bench_case *bench, struct shape shape, const char *impl,
                       const double *ns)
{
    static const char *comma = "";
    printf("%s\n{\"case\": \"%s\", \"blocks\": %u, \"threads\": %u, \"ranks\": %u, \"impl\": "
           "\"%s\", \"median_ns\": %.1f, \"min_ns\": %.1f, \"max_ns\": %.1f}",
           comma, bench->name, shape.blocks, shape.threads,
           bench->blocks_are_ranks ? shape.blocks : 1, impl, ns[REPEATS / 2], ns[0],
           ns[REPEATS - 1]);
    comma = ",";
}

static void run_shape(const struct bench_case *bench, struct shape shape)
{
    double ns[MOST_CONTENDERS][REPEATS] = {0};
    size_t count = 0;
    while (count < MOST_CONTENDERS && bench->contenders[count].impl)
        count++;
    /* The first turn warms up, and is overwritten. */
    for (uint32_t turn = 0; turn <= REPEATS; turn++)
        for (size_t i = 0; i < count; i++)
            ns[i][turn % REPEATS] = run_trial(bench, &bench->contenders[i], shape, turn % REPEATS);

    fprintf(table, "%-16s %4ux%-4u", bench->name, shape.blocks, shape.threads);
    for (size_t i = 0; i < count; i++) {
        sort_times(ns[i]);
        fprintf(table, "  %s ", bench->contenders[i].impl);
        if (ns[i][0] < 0) {
            fprintf(table, "not run");
            continue;
        }
        fprintf(table, "%7.1f", ns[i][REPEATS / 2]);
        if (i > 0 && ns[0][0] > 0)
            fprintf(table, " (%.2fx)", ns[i][REPEATS / 2] / ns[0][REPEATS / 2]);
        if (json)
            print_json(bench, shape, bench->contenders[i].impl, ns[i]);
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
    for (size_t i = 0; i < COUNT_OF(cases); i++)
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

    bool chosen[COUNT_OF(cases)] = {0};
    for (int argument = optind; argument < argc; argument++) {
        size_t i = 0;
        while (i < COUNT_OF(cases) && strcmp(argv[argument], cases[i].name) != 0)
            i++;
        if (i == COUNT_OF(cases)) {
            fprintf(stderr, "gpusync-bench: there is no case \"%s\"\n", argv[argument]);
            return usage(stderr, 2);
        }
        chosen[i] = true;
    }

    open_device(&plain, (gpusync_context_options){0});
    table = json ? stderr : stdout;
    fprintf(table, "%s: median ns per round. Above 1x, gpusync is faster.\n",
            gpusync_context_device(plain.context)->name);
    fputs(json ? "[" : "", stdout);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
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
