/* A property test on the CPU's seeded schedules: nobody leaves early, and nothing deadlocks.
 * GPUSYNC_SEEDS=FIRST:COUNT runs other seeds. */
#include "scenarios.h"

const char image_name[] = "soak";

START_TEST(drawn_sequence_holds_under_its_schedule)
{
    const uint32_t residencies[] = {2, 3, 5, 7, 12, 36};
    const uint32_t seed = (uint32_t)_i;
    seed_draws(seed);
    const uint32_t drawn = residencies[draw(COUNT_OF(residencies))];
    begin_part("%u resident blocks", drawn);
    const uint32_t blocks =
        skip_part_if(UNDER_TSAN && drawn > residencies[0], TOO_LARGE ", so fewer run")
            ? residencies[0]
            : drawn;
    unsetenv("GPUSYNC_CPU_WARP");
    printf("GPUSYNC_SEEDS=%u:1 replays this\n", seed);
    fflush(stdout);
    open_device((gpusync_context_options){.cpu_seed = 1 + draw(UINT32_MAX),
                                          .cpu_warp_width = 32U << draw(2),
                                          .cpu_resident_blocks = blocks});
    open_scenarios(blocks);
    for (int step = 0; step < 8; step++)
        run_scenario(draw(2) ? BARRIER : (enum primitive)draw(PRIMITIVES),
                     (struct limits){.blocks = blocks,
                                     .grids = 1,
                                     .rounds = blocks > 7 ? 4 : 16,
                                     .faults = blocks <= 7});
    close_scenarios();
    close_device();
}
END_TEST

Suite *make_suite(void)
{
    const char *seeds = getenv("GPUSYNC_SEEDS");
    char *end = NULL;
    const int first = seeds ? (int)strtol(seeds, &end, 10) : 1;
    const int count = seeds && *end == ':' ? (int)strtol(end + 1, NULL, 10) : 24;
    Suite *suite = suite_create("schedules");
    tcase_add_loop_test(add_bare_case(suite, "own context"),
                        drawn_sequence_holds_under_its_schedule, first, first + count);
    return suite;
}
