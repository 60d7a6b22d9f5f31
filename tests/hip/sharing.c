/* The HIP back end's segments: each runtime's ways, each call's failure, and a peer's rights. */
#include "allocators.h"
#include "standin_tests.h"

const char image_name[] = "standin";

static gpusync_status bind_run(gpusync_domain *domain, const struct run *run, int32_t peer,
                               char mark)
{
    gpusync_window *window = NULL;
    gpusync_window_view view;
    const long until_failure = standin.until_failure;
    standin.until_failure = 0;
    OK(gpusync_memory_copy(context, run->base + run->size - 1, &mark, 1));
    OK(gpusync_window_register(domain, run->base, run->size, &window));
    standin.until_failure = until_failure;
    const gpusync_status status = gpusync_window_bind(domain, &window, 1);
    const long left = standin.until_failure;
    standin.until_failure = 0;
    if (!status) {
        OK(gpusync_window_get_view(window, &view));
        char *const *bases = (char *const *)download(view.bases, 2 * sizeof *bases);
        ck_assert_int_eq(*(char *)download(bases[peer] + run->size - 1, 1), mark);
    }
    gpusync_window_destroy(window);
    standin.until_failure = left;
    return status;
}

static void fail_each_call_of_rank_1(struct peer *peer)
{
    const long enough = 40; /* the last rounds have no failure */
    long failures = 0;
    for (long nth = 1; nth <= enough; nth++) {
        gpusync_domain *domain = NULL;
        struct run run = {.count = 3};
        open_standin();
        OK(join_peers(peer, &domain));
        const size_t files = open_files();
        map_run(&run);
        standin.until_failure = peer->rank == 1 ? nth : 0;
        const gpusync_status status = bind_run(domain, &run, !peer->rank, (char)nth);
        ck_assert(peer->rank == 1 ? !status == (standin.until_failure > 0)
                                  : !status || status == GPUSYNC_PEER_FAILED);
        ck_assert(nth < enough || !status);
        failures += status != GPUSYNC_OK;
        standin.until_failure = 0;
        OK(gpusync_domain_unmap(domain));
        unmap_run(&run);
        ck_assert_uint_eq(open_files(), files);
        gpusync_domain_destroy(domain);
        close_device();
        ck_assert_int_eq(standin.live, 0);
        ck_assert_int_eq(hipGetLastError(), hipSuccess);
    }
    ck_assert_int_gt(failures, 20);
}

static const struct {
    const char *name;
    int version;
} runtimes[] = {{"ROCm 6.1", ROCM(6, 1)}, {"ROCm 7.1", ROCM(7, 1)}, {"ROCm 7.12", ROCM(7, 12)}};

START_TEST(segments_are_bound_on_both_ranks_or_on_neither_without_a_leak)
{
    standin.version = runtimes[_i].version;
    on_processes(2, fail_each_call_of_rank_1, NO_VICTIM);
}
END_TEST

static struct {
    gpusync_domain *domains[2];
    gpusync_window *windows[2];
    gpusync_status statuses[2];
} both;

static void bind_own(int32_t rank, void *unused)
{
    (void)unused;
    both.statuses[rank] = gpusync_window_bind(both.domains[rank], &both.windows[rank], 1);
    if (both.statuses[rank] == GPUSYNC_UNSUPPORTED)
        CONTAINS(gpusync_error_message(), "rank 1's device cannot reach rank 0's window 0");
}

START_TEST(segment_that_a_peer_of_this_process_cannot_reach_is_refused)
{
    const gpusync_context_options other =
        GPUSYNC_CONTEXT_OPTIONS_INIT(.backend = GPUSYNC_BACKEND_HIP, .device = 1);
    gpusync_context *contexts[2];
    struct run run = {.count = 1};
    void *plain = NULL;
    standin.devices = 2;
    open_standin();
    contexts[0] = context;
    OK(gpusync_context_create(&other, &contexts[1]));
    OK(gpusync_domain_create_local(contexts, 2, both.domains));
    map_run(&run);
    OK(gpusync_memory_alloc(contexts[1], GPUSYNC_MEMORY_DEVICE, 64, &plain));
    OK(gpusync_window_register(both.domains[0], run.base, 64, &both.windows[0]));
    OK(gpusync_window_register(both.domains[1], plain, 64, &both.windows[1]));
    on_threads(2, bind_own, NULL);
    ck_assert(both.statuses[0] == GPUSYNC_PEER_FAILED && both.statuses[1] == GPUSYNC_UNSUPPORTED);
    grant_run(&run, 1);
    on_threads(2, bind_own, NULL);
    ck_assert(!both.statuses[0] && !both.statuses[1]);
    for (int rank = 0; rank < 2; rank++) {
        gpusync_window_destroy(both.windows[rank]);
        gpusync_domain_destroy(both.domains[rank]);
    }
    OK(gpusync_context_destroy(contexts[1]));
    close_device();
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("HIP sharing");
    TCase *bare = add_bare_case(suite, "own context");
    ADD_ROWS(bare, segments_are_bound_on_both_ranks_or_on_neither_without_a_leak, runtimes);
    tcase_add_test(bare, segment_that_a_peer_of_this_process_cannot_reach_is_refused);
    return suite;
}
