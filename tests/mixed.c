/* One barrier, used in turn by kernels of this release and of the one in GPUSYNC_RELEASED_IMAGE. */
#include "grids.h"

const char image_name[] = "barrier";

START_TEST(kernels_of_two_releases_take_turns)
{
    gpusync_grid *grid = NULL;
    gpusync_program *releases[2] = {program};
    OK(gpusync_program_load_file(context, getenv("GPUSYNC_RELEASED_IMAGE"), &releases[1]));
    const uint32_t blocks = blocks_in_class((uint32_t)_i);
    struct barrier_arguments arguments = make_barrier(&grid, blocks, 8, 5, PATIENT_NS);
    for (int turn = 0; turn < 4; turn++) {
        program = releases[turn % 2];
        run_barrier(grid, SHAPE(blocks, 8), &arguments);
    }

    /* The failure of either is the other's too. */
    gpusync_grid_set_timeout(grid, BRIEF_NS);
    arguments.exercise.absent_round = 2;
    for (int first = 0; first < 2; first++) {
        program = releases[first];
        arguments.exercise.absent = blocks - 1;
        RUN("barrier_rounds", SHAPE(blocks, 8), arguments);
        take_outcomes(&arguments.exercise, blocks * 8);
        program = releases[1 - first];
        arguments.exercise.absent = NOBODY;
        RUN("barrier_rounds", SHAPE(blocks, 8), arguments);
        EXPECT(&arguments.exercise, blocks * 8, blocks * 8, GPUSYNC_TIMEOUT, 0);
        FAILS(gpusync_grid_status(grid), GPUSYNC_TIMEOUT, ",0,0) has not arrived");
        OK(gpusync_grid_reset(grid));
    }
    program = releases[0];
    gpusync_program_destroy(releases[1]);
    gpusync_grid_destroy(grid);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("mixed");
    tcase_add_loop_test(add_case(suite, "mixed"), kernels_of_two_releases_take_turns, 0, 3);
    return suite;
}
