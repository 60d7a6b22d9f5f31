/* The library in real processes: ones that fork, close their streams, run out of something or have
 * many threads and objects. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "grids.h"
#include "ranks.h"
#include "trace_folder.h"

const char image_name[] = "barrier";

#define FORKED "before this process was forked"

static struct {
    gpusync_grid *grid;
    gpusync_signal *signal;
    gpusync_notifier *notifier;
    gpusync_lock *locks;
    gpusync_watch *watch;
    gpusync_proxy *proxy;
    gpusync_kernel *kernel;
    void *stream;
    void *memory;
    struct local_ranks ranks;
    struct barrier_arguments arguments;
} all;

static void make_one_of_everything(void)
{
    const gpusync_options *on_host = OPTIONS(.flags = GPUSYNC_FLAG_HOST);
    all.arguments = make_barrier(&all.grid, 2, 4, 3, PATIENT_NS);
    all.kernel = kernel_named("barrier_rounds");
    all.ranks = (struct local_ranks){.count = 2, .indices = 1, .threads = 1};
    open_ranks(&all.ranks);
    OK(gpusync_signal_create(context, 1, on_host, &all.signal));
    OK(gpusync_notifier_create(context, 1, on_host, &all.notifier));
    OK(gpusync_lock_create(context, 1, NULL, &all.locks));
    OK(gpusync_watch_create(context, NULL, &all.watch));
    OK(gpusync_proxy_create(context, NULL, 8, 1, NULL, &all.proxy));
    OK(gpusync_stream_create(context, &all.stream));
    OK(gpusync_memory_alloc(context, GPUSYNC_MEMORY_PINNED, 8, &all.memory));
}

static void destroy_everything(void)
{
    OK(gpusync_memory_free(context, all.memory));
    gpusync_stream_destroy(context, all.stream);
    gpusync_proxy_destroy(all.proxy);
    gpusync_watch_destroy(all.watch);
    gpusync_lock_destroy(all.locks);
    gpusync_notifier_destroy(all.notifier);
    gpusync_signal_destroy(all.signal);
    close_ranks(&all.ranks);
    gpusync_grid_destroy(all.grid);
    close_device();
}

static void expect_each_call_refused(void)
{
    const gpusync_launch_options launch = GPUSYNC_LAUNCH_OPTIONS_INIT(.grid = {2}, .block = {4});
    gpusync_grid *grid = NULL;
    gpusync_window *window = NULL;
    void *memory = NULL;
#define REFUSED(call) FAILS(call, GPUSYNC_MISUSE, FORKED)
    REFUSED(gpusync_launch(all.kernel, &launch, &all.arguments, sizeof all.arguments));
    REFUSED(gpusync_stream_wait(context, NULL));
    REFUSED(gpusync_program_find_kernel(program, "barrier_rounds", &all.kernel));
    REFUSED(gpusync_context_trim(context));
    REFUSED(gpusync_memory_alloc(context, GPUSYNC_MEMORY_HOST, 8, &memory));
    REFUSED(gpusync_proxy_reset(all.proxy));
    REFUSED(gpusync_grid_create(context, 1, NULL, &grid));
    REFUSED(gpusync_grid_get_view(all.grid, 0, &all.arguments.view));
    REFUSED(gpusync_grid_status(all.grid));
    REFUSED(gpusync_grid_reset(all.grid));
    REFUSED(gpusync_signal_host_set(all.signal, 0, 1));
    REFUSED(gpusync_signal_host_wait(all.signal, 0, GPUSYNC_NE, 0, PATIENT_NS, NULL));
    REFUSED(gpusync_signal_host_load(all.signal, 0, &(uint64_t){0}));
    REFUSED(gpusync_lock_get_view(all.locks, &(gpusync_lock_view){0}));
    REFUSED(gpusync_lock_reset(all.locks));
    REFUSED(gpusync_watch_get_view(all.watch, &(gpusync_watch_view){0}));
    REFUSED(gpusync_watch_name_tags(all.watch, 0, 1, "task"));
    REFUSED(gpusync_watch_reset(all.watch));
    REFUSED(gpusync_notifier_host_store(all.notifier, 0, 1));
    REFUSED(gpusync_notifier_reset(all.notifier));
    REFUSED(gpusync_lsa_reset(all.ranks.barriers[0]));
    REFUSED(gpusync_proxy_reset_on_stream(all.proxy, NULL));
    REFUSED(gpusync_grid_reset_on_stream(all.grid, NULL));
    REFUSED(gpusync_signal_set_on_stream(all.signal, 0, 1, NULL));
    REFUSED(gpusync_lsa_sync_on_stream(all.ranks.barriers[0], NULL, 0, NULL));
    REFUSED(gpusync_lsa_reset_on_stream(all.ranks.barriers[0], NULL));
    REFUSED(gpusync_domain_unmap(all.ranks.domains[0]));
    REFUSED(gpusync_window_create(all.ranks.domains[0], 8, &window));
    ck_assert(gpusync_context_failed(context));
    ck_assert_int_eq(gpusync_report_write(context, 0, STDOUT_FILENO), GPUSYNC_MISUSE);
    ck_assert_str_eq(report(PLAIN_TEXT), "");
}

static void expect_success_of(pid_t child)
{
    int status = 0;
    /* An assertion here would replace the child's message. */
    if (waitpid(child, &status, 0) != child || status != 0)
        exit(1);
}

START_TEST(forked_child_is_refused_and_does_no_harm)
{
    trace_into_new_folder();
    open_device((gpusync_context_options){.warn_after_ns = PATIENT_NS});
    make_one_of_everything();
    RUN("barrier_rounds", SHAPE(2, 4), all.arguments);
    EXPECT(&all.arguments.exercise, 8, 8, GPUSYNC_OK, 3);
    const pid_t child = check_fork();
    if (child == 0) {
        expect_each_call_refused();
        gpusync_grid_set_timeout(all.grid, 1);
        gpusync_grid_abort(all.grid);
        gpusync_context_abort(context);
        destroy_everything();
        _exit(0);
    }
    expect_success_of(child);
    all.arguments.exercise.late_ns = 30 * MS; /* so that an abort would be seen */
    RUN("barrier_rounds", SHAPE(2, 4), all.arguments);
    EXPECT(&all.arguments.exercise, 8, 8, GPUSYNC_OK, 3);
    CONTAINS(shell("\"$trace\" $d", 0), " is running\n");
    destroy_everything();
    shell("rmdir $d", 0);
}
END_TEST

static atomic_bool is_done;

static void allocate_or_fork(int32_t role, void *unused)
{
    (void)unused;
    void *memory = NULL;
    while (role == 0 && !is_done &&
           !gpusync_memory_alloc(context, GPUSYNC_MEMORY_FINE_GRAINED, 8, &memory) &&
           !gpusync_memory_free(context, memory) && !gpusync_context_trim(context))
        continue;
    for (int i = 0; role == 1 && i < 100; i++) {
        const pid_t child = fork();
        if (child == 0) {
            gpusync_context *own = NULL;
            signal(SIGALRM, SIG_DFL);
            alarm(20);
            _exit(gpusync_context_create(NULL, &own) ||
                  gpusync_memory_alloc(own, GPUSYNC_MEMORY_FINE_GRAINED, 8, &memory) ||
                  gpusync_context_destroy(own));
        }
        expect_success_of(child);
    }
    is_done = true;
}

START_TEST(child_makes_its_own_context_whatever_its_parents_threads_held)
{
    SKIP_IF(!on_cpu(), "a GPU's driver does not work after a fork");
    SKIP_IF(UNDER_ASAN || UNDER_TSAN, "the sanitizers' own locks do not survive it");
    on_threads(2, allocate_or_fork, NULL);
}
END_TEST

/* Under CUDA a dead owner's lock lasts while its child lives. A child that shares the owner's
 * memory has that effect on any back end. */
static const struct {
    const char *name;
    bool shares_memory;
} children[] = {{"forked", false}, {"it keeps the owner's memory", true}};

static int started[2];
static int done[2];

static int linger(void *unused)
{
    char byte = 0;
    (void)unused;
    return write(started[1], "!", 1) + read(done[0], &byte, 1) != 1;
}

START_TEST(killed_owner_has_ended_although_its_child_lives)
{
    static _Alignas(16) char stack[1 << 16];
    siginfo_t end;
    char byte = 0;
    SKIP_IF(children[_i].shares_memory && (UNDER_ASAN || UNDER_TSAN),
            "the sanitizers cannot follow such a child");
    trace_into_new_folder();
    ck_assert(pipe2(started, O_CLOEXEC) == 0 && pipe2(done, O_CLOEXEC) == 0);
    const pid_t owner = check_fork();
    if (owner == 0) {
        open_device((gpusync_context_options){0});
        close(done[1]);
        if (children[_i].shares_memory)
            clone(linger, stack + sizeof stack, CLONE_VM, NULL);
        else if (fork() == 0)
            _exit(linger(NULL));
        pause();
    }
    close(started[1]);
    ck_assert_int_eq(read(started[0], &byte, 1), 1);
    CONTAINS(shell("\"$trace\" $d", 0), " is running\n");
    kill(owner, SIGKILL);
    waitid(P_PID, (id_t)owner, &end, WEXITED | WNOWAIT);
    CONTAINS(shell("\"$trace\" $d", 0), " has ended\n");
    waitpid(owner, NULL, 0);
    CONTAINS(shell("\"$trace\" $d; rm -r $d", 0), " has ended\n");
    close(done[1]);
}
END_TEST

START_TEST(closed_standard_streams_stay_closed)
{
    SKIP_IF(!on_cpu(), "a GPU's driver takes descriptors too");
    const int kept[] = {dup(STDIN_FILENO), dup(STDOUT_FILENO), dup(STDERR_FILENO)};
    int taken = 0;
    ck_assert(kept[0] >= 0 && kept[1] >= 0 && kept[2] >= 0);
    trace_into_new_folder();
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        close(fd);
    open_device((gpusync_context_options){.warn_after_ns = 20 * MS});
    make_one_of_everything();
    FAILS(gpusync_signal_host_wait(all.signal, 0, GPUSYNC_NE, 0, BRIEF_NS, NULL), GPUSYNC_TIMEOUT,
          "");
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        taken += fcntl(fd, F_GETFD) >= 0;
        dup2(kept[fd], fd);
    }
    ck_assert_int_eq(taken, 0);
    destroy_everything();
    CONTAINS(shell("\"$trace\" $d; rm -r $d", 0), "the host timed out");
}
END_TEST

START_TEST(more_memory_than_the_machine_has_is_refused)
{
    SKIP_IF(!on_cpu(), "a GPU's driver decides that");
    const size_t huge = (size_t)1 << 45;
    gpusync_domain *domain = NULL;
    gpusync_window *window = NULL;
    gpusync_proxy *proxy = NULL;
    OK(gpusync_domain_create_local(&context, 1, &domain));
    FAILS(gpusync_window_create(domain, huge, &window), GPUSYNC_NO_MEMORY, "the machine has only");
    FAILS(gpusync_proxy_create(context, NULL, huge, 1, NULL, &proxy), GPUSYNC_NO_MEMORY,
          "the machine has only");
    gpusync_domain_destroy(domain);
}
END_TEST

static void join_without_descriptors(struct peer *peer)
{
    struct rlimit before;
    gpusync_domain *domain = NULL;
    int32_t count = 0;
    open_device((gpusync_context_options){0});
    getrlimit(RLIMIT_NOFILE, &before);
    if (peer->rank == 1) {
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, before.rlim_max});
        FAILS(join_peers(peer, &domain), GPUSYNC_SYSTEM_ERROR, "Too many open files");
        FAILS(gpusync_device_count(GPUSYNC_BACKEND_HIP, &count), GPUSYNC_SYSTEM_ERROR,
              "cannot look for a GPU: Too many open files");
        setrlimit(RLIMIT_NOFILE, &before);
    } else {
        FAILS(join_peers(peer, &domain), GPUSYNC_PEER_FAILED, "rank 1 failed while linking");
    }
    close_device();
}

START_TEST(want_of_descriptors_is_named_as_that)
{
    SKIP_IF(UNDER_ASAN || UNDER_TSAN, "the sanitizers need descriptors too");
    on_processes(2, join_without_descriptors, NO_VICTIM);
}
END_TEST

#define FINDERS 4

static void find_kernel(int32_t thread, void *found)
{
    static atomic_uint ready;
    const unsigned round = ready++ / FINDERS + 1;
    while (ready < round * FINDERS)
        sched_yield();
    gpusync_program_find_kernel(program, "barrier_rounds", (gpusync_kernel **)found + thread);
}

START_TEST(threads_that_find_one_kernel_get_one_handle)
{
    for (uint32_t round = 0; round < scaled(5, 200); round++) {
        gpusync_kernel *found[FINDERS] = {0};
        use_image("barrier");
        on_threads(FINDERS, find_kernel, (void *)found);
        for (int i = 0; i < FINDERS; i++)
            ck_assert(found[i] && found[i] == found[0]);
    }
}
END_TEST

/* The last stays failed, which the context must go on knowing. */
START_TEST(most_objects_can_be_made_named_and_destroyed)
{
    static gpusync_signal *signals[65536];
    const uint32_t count = on_cpu() ? COUNT_OF(signals) : 64;
    open_device((gpusync_context_options){.max_objects = count});
    for (uint32_t i = 0; i < count; i++) {
        const gpusync_options *options =
            OPTIONS(.name = i ? NULL : "first", .flags = GPUSYNC_FLAG_HOST);
        if (gpusync_signal_create(context, 1, options, &signals[i]))
            ck_abort_msg("%s", gpusync_error_message());
    }
    FAILS(gpusync_signal_host_wait(signals[count - 1], 0, GPUSYNC_NE, 0, GPUSYNC_TIMEOUT_NOW, NULL),
          GPUSYNC_TIMEOUT, "");
    FAILS(gpusync_context_destroy(context), GPUSYNC_MISUSE,
          " (signal \"first\", signal #1, signal #2, signal #3, signal #4, ...)");
    for (uint32_t i = 0; i < count - 1; i++)
        gpusync_signal_destroy(signals[i]);
    ck_assert(gpusync_context_failed(context));
    gpusync_signal_destroy(signals[count - 1]);
    ck_assert(!gpusync_context_failed(context));
    close_device();
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("process");
    TCase *tests = add_case(suite, "process");
    tcase_add_test(tests, child_makes_its_own_context_whatever_its_parents_threads_held);
    tcase_add_test(tests, more_memory_than_the_machine_has_is_refused);
    tcase_add_test(tests, threads_that_find_one_kernel_get_one_handle);
    TCase *bare = add_bare_case(suite, "own context");
    tcase_add_test(bare, forked_child_is_refused_and_does_no_harm);
    ADD_ROWS(bare, killed_owner_has_ended_although_its_child_lives, children);
    tcase_add_test(bare, closed_standard_streams_stay_closed);
    tcase_add_test(bare, want_of_descriptors_is_named_as_that);
    tcase_add_test(bare, most_objects_can_be_made_named_and_destroyed);
    return suite;
}
