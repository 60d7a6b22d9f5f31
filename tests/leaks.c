/* The host library under repetition and without memory. The linker sends its allocations here. */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "grids.h"

const char image_name[] = "barrier";

static atomic_bool counting;
static atomic_long live;
static atomic_long until_failure; /* the allocation that takes this to 0 fails */

static bool refuses(void)
{
    return counting && --until_failure == 0;
}

static void *counted(void *memory)
{
    live += counting && memory;
    return memory;
}

/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name
WRAP(malloc);
WRAP(calloc);
WRAP(posix_memalign);
WRAP(free);

WRAP(pthread_create);

void *__wrap_malloc(size_t size)
{
    return refuses() ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return refuses() ? NULL : counted(__real_calloc(count, size));
}

int __wrap_posix_memalign(void **memory, size_t align, size_t size)
{
    const int error = refuses() ? ENOMEM : __real_posix_memalign(memory, align, size);
    counted(error ? NULL : *memory);
    return error;
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    return refuses() ? EAGAIN : __real_pthread_create(thread, attributes, run, argument);
}

void __wrap_free(void *memory)
{
    live -= counting && memory;
    __real_free(memory);
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* One of everything. It asserts nothing itself, since Check allocates too. */
struct everything {
    gpusync_context *context;
    gpusync_program *program;
    void *stream;
    gpusync_proxy *proxy;
    gpusync_grid *grid;
    gpusync_domain *domain;
    gpusync_notifier *notifiers[2];
    gpusync_window *window;
    gpusync_lsa *barriers[2];
    gpusync_signal *signals[2];
    gpusync_lock *locks;
    gpusync_watch *watch;
    struct barrier_arguments arguments;
};

static gpusync_status create_objects(struct everything *all)
{
    TRY(gpusync_proxy_create(all->context, NULL, 4, 3, "abc", &all->proxy));
    TRY(gpusync_grid_create(all->context, 1, NULL, &all->grid));
    TRY(gpusync_domain_create_local(&all->context, 1, &all->domain));
    TRY(gpusync_notifier_create(all->context, 1, OPTIONS(.flags = GPUSYNC_FLAG_HOST),
                                &all->notifiers[0]));
    TRY(gpusync_notifier_create_system(all->domain, 1, NULL, &all->notifiers[1]));
    TRY(gpusync_window_create(all->domain, 4096, &all->window));
    TRY(gpusync_lsa_create(all->domain, 1, NULL, &all->barriers[0]));
    TRY(gpusync_lsa_create_in(all->window, 1, NULL, &all->barriers[1]));
    TRY(gpusync_lock_create(all->context, 3, NULL, &all->locks));
    TRY(gpusync_watch_create(all->context, NULL, &all->watch));
    TRY(gpusync_watch_name_tags(all->watch, 0, 8, "task"));
    TRY(gpusync_signal_create(all->context, 1, NULL, &all->signals[0]));
    return gpusync_signal_create_in(all->window, 2048, 1, NULL, &all->signals[1]);
}

/* Two blocks open a barrier that was made for one. */
static gpusync_status fail_and_reset(struct everything *all)
{
    const gpusync_launch_options launch =
        GPUSYNC_LAUNCH_OPTIONS_INIT(.grid = {2}, .block = {1}, .stream = all->stream);
    gpusync_kernel *kernel = NULL;
    TRY(gpusync_program_find_kernel(all->program, "barrier_rounds", &kernel));
    TRY(gpusync_grid_get_view(all->grid, 0, &all->arguments.view));
    TRY(gpusync_launch(kernel, &launch, &all->arguments, sizeof all->arguments));
    TRY(gpusync_stream_wait(all->context, all->stream));
    if (gpusync_grid_status(all->grid) != GPUSYNC_MISUSE)
        return GPUSYNC_MISMATCH;
    TRY(gpusync_grid_reset(all->grid));
    TRY(gpusync_lsa_reset(all->barriers[0]));
    TRY(gpusync_notifier_reset(all->notifiers[1]));
    return gpusync_grid_status(all->grid);
}

/* A window and a domain last as long as what is made from them, so they can go first. */
static void destroy_objects(const struct everything *all)
{
    gpusync_domain_destroy(all->domain);
    gpusync_window_destroy(all->window);
    for (int i = 0; i < 2; i++) {
        gpusync_signal_destroy(all->signals[i]);
        gpusync_lsa_destroy(all->barriers[i]);
        gpusync_notifier_destroy(all->notifiers[i]);
    }
    gpusync_watch_destroy(all->watch);
    gpusync_lock_destroy(all->locks);
    gpusync_grid_destroy(all->grid);
    gpusync_proxy_destroy(all->proxy);
}

START_TEST(ten_thousand_cycles_leave_memory_flat)
{
    struct everything all = {
        .context = context, .program = program, .arguments.exercise = make_exercise(2, 1)};
    const size_t files = open_files();
    gpusync_status status = GPUSYNC_OK;
    kernel_named("barrier_rounds");
    counting = true;
    for (int cycle = 0; cycle < (UNDER_TSAN ? 100 : 10000) && !status && live == 0; cycle++) {
        status = create_objects(&all);
        status = status ? status : fail_and_reset(&all);
        destroy_objects(&all);
        gpusync_context_trim(context);
    }
    counting = false;
    OK(status);
    ck_assert_msg(until_failure < 0, "no allocation was counted");
    ck_assert_int_eq(live, 0);
    ck_assert_uint_eq(open_files(), files);
}
END_TEST

static gpusync_status live_once(struct everything *all, const char *image, const char *folder)
{
    const gpusync_context_options options =
        GPUSYNC_CONTEXT_OPTIONS_INIT(.trace_dir = folder, .warn_after_ns = PATIENT_NS);
    TRY(gpusync_context_create(&options, &all->context));
    TRY(gpusync_program_load_file(all->context, image, &all->program));
    TRY(gpusync_stream_create(all->context, &all->stream));
    TRY(create_objects(all));
    TRY(fail_and_reset(all));
    gpusync_status status = gpusync_proxy_reset_on_stream(all->proxy, all->stream);
    status = status ? status : gpusync_lsa_reset_on_stream(all->barriers[0], all->stream);
    TRY(gpusync_stream_wait(all->context, all->stream));
    TRY(status);
    const char *path = gpusync_report_trace_path(all->context);
    return path ? gpusync_report_files(&path, 1, 0, STDOUT_FILENO) : GPUSYNC_OK;
}

static const struct {
    const char *name;
    bool in_file;
} traces[] = {{"trace in memory", .in_file = false}, {"trace in a file", .in_file = true}};

START_TEST(each_allocation_can_fail_without_a_leak)
{
    const struct exercise exercise = make_exercise(2, 1);
    const char *image = image_path();
    const size_t files = open_files();
    char folder[] = "/tmp/gpusync-test-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(folder));
    long nth = 0;
    do {
        struct everything all = {.arguments.exercise = exercise};
        until_failure = ++nth;
        counting = true;
        const gpusync_status status = live_once(&all, image, traces[_i].in_file ? folder : NULL);
        if (all.grid)
            gpusync_grid_reset(all.grid); /* or the trace file would stay */
        destroy_objects(&all);
        gpusync_stream_destroy(all.context, all.stream);
        gpusync_program_destroy(all.program);
        const gpusync_status closed = gpusync_context_destroy(all.context);
        counting = false;
        const bool among_the_last = until_failure > -20; /* only those may fail unreported */
        ck_assert_msg(!closed && live == 0 && open_files() == files &&
                          (status == GPUSYNC_NO_MEMORY || (!status && among_the_last)),
                      "allocation %ld: %s, %ld leaked: %s", nth, gpusync_status_name(status),
                      (long)live, gpusync_error_message());
    } while (until_failure <= 0);
    ck_assert_int_gt(nth, 60);
    ck_assert_int_eq(rmdir(folder), 0);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("leaks");
    TCase *tests = add_case(suite, "leaks");
    tcase_add_test(tests, ten_thousand_cycles_leave_memory_flat);
    ADD_ROWS(tests, each_allocation_can_fail_without_a_leak, traces);
    return suite;
}
