/* Options as a program built for the first release passes them. The records in abi_functions.c and
 * abi_types.c are checked by compiling them into this program. */
#include "harness.h"

const char image_name[] = "program";

START_TEST(first_releases_option_sizes_are_accepted)
{
    const gpusync_launch_options launch = {.size = 56, .grid = {1}, .block = {1}};
    const struct program_arguments none = {0};
    gpusync_context *other = NULL;
    gpusync_domain *domain = NULL;
    gpusync_grid *grid = NULL;
    OK(gpusync_context_create(&(gpusync_context_options){.size = 96}, &other));
    OK(gpusync_domain_create(other, &(gpusync_domain_options){.size = 40, .ranks = 1}, &domain));
    OK(gpusync_grid_create(other, 1, &(gpusync_options){.size = 56}, &grid));
    OK(gpusync_launch(kernel_named("program_double"), &launch, &none, sizeof none));
    finish(NULL);
    gpusync_grid_destroy(grid);
    gpusync_domain_destroy(domain);
    OK(gpusync_context_destroy(other));

    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", GPUSYNC_VERSION_MAJOR, GPUSYNC_VERSION_MINOR,
             GPUSYNC_VERSION_PATCH);
    ck_assert_str_eq(gpusync_version(), version);
}
END_TEST

START_TEST(context_outlives_each_kind_of_child)
{
    gpusync_context *parent = NULL;
    gpusync_grid *grid = NULL;
    gpusync_domain *domains[2];
    gpusync_program *loaded = NULL;
    void *stream = NULL;
    gpusync_proxy *proxy = NULL;
    OK(gpusync_context_create(NULL, &parent));
    OK(gpusync_grid_create(parent, 1, NULL, &grid));
    OK(gpusync_domain_create_local((gpusync_context *[]){parent, parent}, 2, domains));
    OK(gpusync_program_load_file(parent, image_path(), &loaded));
    OK(gpusync_stream_create(parent, &stream));
    OK(gpusync_proxy_create(parent, NULL, 1, 1, NULL, &proxy));

    FAILS(gpusync_context_destroy(parent), GPUSYNC_MISUSE, "live primitives: 1");
    gpusync_grid_destroy(grid);
    FAILS(gpusync_context_destroy(parent), GPUSYNC_MISUSE, "live domains, or their windows: 2");
    gpusync_domain_destroy(domains[0]);
    gpusync_domain_destroy(domains[1]);
    FAILS(gpusync_context_destroy(parent), GPUSYNC_MISUSE, "live programs: 1");
    gpusync_program_destroy(loaded);
    FAILS(gpusync_context_destroy(parent), GPUSYNC_MISUSE, "live streams: 1");
    gpusync_stream_destroy(parent, stream);
    FAILS(gpusync_context_destroy(parent), GPUSYNC_MISUSE, "live proxies: 1");
    gpusync_proxy_destroy(proxy);
    OK(gpusync_context_destroy(parent));
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("abi");
    TCase *tests = add_case(suite, "abi");
    tcase_add_test(tests, first_releases_option_sizes_are_accepted);
    tcase_add_test(tests, context_outlives_each_kind_of_child);
    return suite;
}
