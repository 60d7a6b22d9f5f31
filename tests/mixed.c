/* One barrier, used in turn by kernels of this release and of the one in GPUSYNC_RELEASED_IMAGE. */
#include "grids.h"

const char image_name[] = "barrier";

START_TEST(kernels_of_two_releases_take_turns)
{
    gpusync_grid *grid = NULL;
    enum {
        CURRENT,
        RELEASED
    };
    gpusync_program *releases[2] = {[CURRENT] = program};
    OK(gpusync_program_load_file(context, getenv("GPUSYNC_RELEASED_IMAGE"), &releases[RELEASED]));
    const uint32_t blocks = blocks_in_class((enum size_class)_i);
    struct barrier_arguments arguments = make_barrier(&grid, blocks, 8, 5, PATIENT_NS);
    for (int turn = 0; turn < 4; turn++) {
        program = releases[turn % 2];
        run_barrier(grid, SHAPE(blocks, 8), &arguments);
    }

    /* The failure of either is the other's too. */
    gpusync_grid_set_timeout(grid, BRIEF_NS);
    arguments.exercise.absent_round = 2;
    for (int first = CURRENT; first <= RELEASED; first++) {
        begin_part("the %s kernel fails first", first == CURRENT ? "current" : "released");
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
    program = releases[CURRENT];
    gpusync_program_destroy(releases[RELEASED]);
    gpusync_grid_destroy(grid);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("mixed");
    TCase *tests = add_case(suite, "mixed");
    ADD_ROWS(tests, kernels_of_two_releases_take_turns, size_classes);
    return suite;
}
