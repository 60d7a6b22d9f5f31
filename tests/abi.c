/* What programs that were built for other releases rely on. The records in abi_functions.c and
 * abi_types.c are checked by compiling them into this program. */
#ifdef HAVE_MPI
#include <gpusync/mpi.h>
#endif

#include "base/options.h"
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

/* Room for any option struct, with members of releases to come. */
struct words {
    size_t size;
    uint64_t members[63];
};

static struct words all_set(size_t size)
{
    struct words words;
    memset(&words, 0xFF, sizeof words);
    words.size = size;
    return words;
}

/* Reads as a later library would, in which the struct has two more words than now. */
static void expect_room_to_grow(struct options_type type, size_t first_size)
{
    struct words ours;
    type.size += 2 * sizeof(uint64_t);
    for (size_t given = first_size; given <= type.size; given += sizeof(uint64_t)) {
        const struct words theirs = all_set(given);
        struct words expected = theirs;
        expected.size = type.size;
        memset((char *)&expected + given, 0, type.size - given);
        ours = all_set(0);
        OK(gpusync_priv_read_options(type, &ours, &theirs));
        ck_assert_mem_eq(&ours, &expected, sizeof ours);
    }
    const size_t impossible[] = {0, first_size - sizeof(uint64_t), first_size + 1, SIZE_MAX};
    for (size_t i = 0; i < COUNT_OF(impossible); i++)
        FAILS(gpusync_priv_read_options(type, &ours, &(struct words){.size = impossible[i]}),
              GPUSYNC_MISUSE, type.name);
}

START_TEST(members_that_an_older_caller_lacks_get_their_defaults)
{
    expect_room_to_grow(CONTEXT_OPTIONS, 96);
    expect_room_to_grow(DOMAIN_OPTIONS, 40);
    expect_room_to_grow(LAUNCH_OPTIONS, 56);
    expect_room_to_grow(PRIMITIVE_OPTIONS, 56);
#ifdef HAVE_MPI
    expect_room_to_grow(RANK_OPTIONS, 32);
#endif
}
END_TEST

#define NEWER(type)     \
    struct {            \
        type known;     \
        uint64_t newer; \
    }

START_TEST(members_of_a_newer_caller_pass_only_while_they_are_zero)
{
    NEWER(gpusync_context_options) opening = {.known.size = sizeof opening, .newer = 1};
    NEWER(gpusync_domain_options) joining = {{.size = sizeof joining, .ranks = 1}, .newer = 1};
    NEWER(gpusync_launch_options)
    launch = {{.size = sizeof launch, .grid = {1}, .block = {1}}, .newer = 1};
    const gpusync_kernel *kernel = kernel_named("program_double");
    const struct program_arguments none = {0};
    gpusync_context *other = NULL;
    gpusync_domain *domain = NULL;
    FAILS(gpusync_context_create(&opening.known, &other), GPUSYNC_UNSUPPORTED,
          "gpusync_context_options sets byte");
    FAILS(gpusync_domain_create(context, &joining.known, &domain), GPUSYNC_UNSUPPORTED,
          "gpusync_domain_options sets byte");
    FAILS(gpusync_launch(kernel, &launch.known, &none, sizeof none), GPUSYNC_UNSUPPORTED,
          "gpusync_launch_options sets byte");

    opening.newer = joining.newer = launch.newer = 0;
    OK(gpusync_context_create(&opening.known, &other));
    OK(gpusync_domain_create(context, &joining.known, &domain));
    OK(gpusync_launch(kernel, &launch.known, &none, sizeof none));
    finish(NULL);
    gpusync_domain_destroy(domain);
    OK(gpusync_context_destroy(other));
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
    tcase_add_test(tests, members_that_an_older_caller_lacks_get_their_defaults);
    tcase_add_test(tests, members_of_a_newer_caller_pass_only_while_they_are_zero);
    tcase_add_test(tests, context_outlives_each_kind_of_child);
    return suite;
}
