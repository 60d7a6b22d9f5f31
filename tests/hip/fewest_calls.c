/* The HIP back end on a runtime that has none of the optional calls. */
#include "standin_tests.h"

const char image_name[] = "standin";

START_TEST(only_what_needs_a_missing_call_is_refused)
{
    gpusync_grid *grid = NULL;
    standin.units = 2;
    open_standin();
    ck_assert_uint_eq(capacity_of("meet_with_80_sgprs", 256), 16);
    OK(gpusync_grid_create(context, 2, NULL, &grid));
    OK(gpusync_grid_reset(grid));
    FAILS(gpusync_grid_reset_on_stream(grid, NULL), GPUSYNC_UNSUPPORTED, "hipMemsetAsync");
    gpusync_grid_destroy(grid);
    close_device();
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("HIP with the fewest calls");
    tcase_add_test(add_bare_case(suite, "own context"), only_what_needs_a_missing_call_is_refused);
    return suite;
}
