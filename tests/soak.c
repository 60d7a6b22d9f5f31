/* Every primitive, with random delays and checked payloads, beside a kernel that hammers memory.
 * GPUSYNC_SOAK_SECONDS says for how long, and GPUSYNC_SOAK_BARRIERS leaves out the other
 * primitives, for many more rounds. */
#include <time.h>

#include "scenarios.h"

const char image_name[] = "soak";

static long soak_seconds(void)
{
    const char *text = getenv("GPUSYNC_SOAK_SECONDS");
    return text ? strtol(text, NULL, 10) : 1;
}

static void run_each(uint64_t rounds[PRIMITIVES], uint32_t blocks, uint32_t barrier_rounds)
{
    /* Mostly many small grids at once, and now and then a large one alone. */
    const bool only_barriers = getenv("GPUSYNC_SOAK_BARRIERS");
    const uint32_t grids =
        draw(only_barriers ? 8 : 4) ? scaled(only_barriers ? MOST_GRIDS : 16, 2) : 1;
    rounds[BARRIER] += run_scenario(
        BARRIER, (struct limits){.blocks = grids == 1 ? blocks : blocks / 2,
                                 .grids = grids,
                                 .rounds = grids == 1 ? barrier_rounds / 4 : barrier_rounds});
    for (enum primitive primitive = NOTIFIER; primitive < PRIMITIVES && !only_barriers; primitive++)
        rounds[primitive] += run_scenario(
            primitive, (struct limits){.blocks = blocks, .rounds = 4 + barrier_rounds / 50});
}

START_TEST(no_word_is_stale_beside_a_hammer)
{
    const time_t start = time(NULL);
    const uint32_t seed = getenv("GPUSYNC_SOAK_SECONDS") ? (uint32_t)start : 1;
    gpusync_signal *stop = NULL;
    uint64_t rounds[PRIMITIVES] = {0};
    /* So that the streams do not queue behind each other. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
    open_device((gpusync_context_options){0});
    seed_draws(seed);

    /* The hammer gets at most a block for each two multiprocessors. */
    const uint32_t blocks =
        scaled(6 * gpusync_context_device(context)->multiprocessors, UNDER_TSAN ? 4 : 12);
    gpusync_launch_options launch =
        GPUSYNC_LAUNCH_OPTIONS_INIT(.grid = {scaled(1U << (31 - __builtin_clz(1 | blocks / 12)),
                                                    1)},
                                    .block = {scaled(128, 1)});
    struct hammer_arguments hammer = {.count = 1U << scaled(26, 20),
                                      .passes = scaled(100000, 10000000)};
    gpusync_program *own = program;
    const gpusync_kernel *kernel = kernel_named("soak_hammer");
    program = NULL;
    open_scenarios(blocks);
    hammer.words = zeros(GPUSYNC_MEMORY_DEVICE, hammer.count * sizeof *hammer.words);
    OK(gpusync_stream_create(context, &launch.stream));
    OK(gpusync_signal_create(context, 1, OPTIONS(.flags = GPUSYNC_FLAG_HOST), &stop));
    OK(gpusync_signal_get_view(stop, &hammer.stop));
    run_each(rounds, blocks, 8); /* a kernel's first launch can wait for running ones */

    time_t shown = start;
    do {
        OK(gpusync_signal_reset(stop));
        OK(gpusync_launch(kernel, &launch, &hammer, sizeof hammer));
        run_each(rounds, blocks, scaled(soak_seconds() > 1 ? 100000 : 10000, 100));
        OK(gpusync_signal_host_set(stop, 0, 1));
        finish(launch.stream);
        OK(gpusync_context_trim(context));
        if (time(NULL) - shown < 5 && time(NULL) - start < soak_seconds())
            continue;
        shown = time(NULL);
        printf("%4ld s, seed %u; rounds with no stale word: barrier %zu, notifier %zu, LSA %zu, "
               "signal %zu, group %zu\n",
               (long)(shown - start), seed, (size_t)rounds[BARRIER], (size_t)rounds[NOTIFIER],
               (size_t)rounds[LSA], (size_t)rounds[SIGNAL], (size_t)rounds[GROUP]);
        fflush(stdout);
    } while (shown - start < soak_seconds());

    gpusync_signal_destroy(stop);
    gpusync_stream_destroy(context, launch.stream);
    close_scenarios();
    program = own;
    close_device();
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("soak");
    TCase *tests = add_bare_case(suite, "own context");
    tcase_set_timeout(tests, (double)soak_seconds() + 90);
    tcase_add_test(tests, no_word_is_stale_beside_a_hammer);
    return suite;
}
