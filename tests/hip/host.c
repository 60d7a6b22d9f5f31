/* The HIP back end, against the test double. Nothing here runs on AMD hardware. */
#include "double.h"
#include "ranks.h"
#include "vendor_graph.h"

#define CALLERS_MODE 1

const char image_name[] = "program";
static const char empty_bundle[32] = "__CLANG_OFFLOAD_BUNDLE__";

static void expect_no_trace(void)
{
    ck_assert_msg(hip_double.device == 0 && hip_double.capture_mode == CALLERS_MODE &&
                      !hip_double.unread_error && hip_double.live == 0,
                  "after %s failed: device %d, mode %d, error %d, %d live", hip_double.failed,
                  hip_double.device, hip_double.capture_mode, hip_double.unread_error,
                  hip_double.live);
}

static gpusync_status open_second(const char *folder)
{
    hip_double.capture_mode = CALLERS_MODE;
    context = NULL;
    const gpusync_context_options options =
        GPUSYNC_CONTEXT_OPTIONS_INIT(.backend = GPUSYNC_BACKEND_HIP, .device = 1,
                                     .trace_dir = folder);
    return gpusync_context_create(&options, &context);
}

struct owned {
    gpusync_program *program;
    void *stream;
    gpusync_grid *grid;
    gpusync_context *first;
    gpusync_domain *domains[2];
};

static gpusync_status use_everything(struct owned *all, const char *folder)
{
    gpusync_kernel *kernel = NULL;
    void *memory = NULL;
    uint32_t word = 7;
    TRY(open_second(folder));
    for (gpusync_memory_kind kind = GPUSYNC_MEMORY_DEVICE; kind <= GPUSYNC_MEMORY_HOST; kind++)
        TRY(gpusync_memory_alloc(context, kind, 100, &memory));
    TRY(gpusync_grid_create(context, 8, NULL, &all->grid));
    TRY(gpusync_grid_reset(all->grid));
    TRY(gpusync_program_load(context, empty_bundle, sizeof empty_bundle, &all->program));
    TRY(gpusync_program_write(all->program, "word", &word, sizeof word));
    TRY(gpusync_program_find_kernel(all->program, "kernel", &kernel));
    TRY(gpusync_stream_create(context, &all->stream));
    const gpusync_launch_options launch =
        GPUSYNC_LAUNCH_OPTIONS_INIT(.grid = {4, 3, 2}, .block = {7, 5}, .shared_bytes = 96,
                                    .stream = all->stream);
    TRY(gpusync_launch(kernel, &launch, &word, sizeof word));
    TRY(gpusync_stream_wait(context, all->stream));
    const gpusync_context_options first =
        GPUSYNC_CONTEXT_OPTIONS_INIT(.backend = GPUSYNC_BACKEND_HIP);
    TRY(gpusync_context_create(&first, &all->first));
    return gpusync_domain_create_local((gpusync_context *[]){all->first, context}, 2, all->domains);
}

static void release(const struct owned *all)
{
    gpusync_domain_destroy(all->domains[0]);
    gpusync_domain_destroy(all->domains[1]);
    gpusync_stream_destroy(context, all->stream);
    gpusync_program_destroy(all->program);
    gpusync_grid_destroy(all->grid);
    OK(gpusync_context_destroy(all->first));
    OK(gpusync_context_destroy(context));
    expect_no_trace();
}

START_TEST(calls_have_the_right_order_flags_and_arguments)
{
    struct owned all = {0};
    gpusync_kernel *kernel = NULL;
    void *memory = NULL;
    uint32_t blocks = 0;
    OK(use_everything(&all, NULL));
    ck_assert(hip_double.launches == 1 && hip_double.argument_size == 4 &&
              hip_double.peers_enabled == 3);
    ck_assert(
        !memcmp(hip_double.shape, (unsigned[]){4, 3, 2, 7, 5, 1, 96}, sizeof hip_double.shape));
    ck_assert_uint_eq(gpusync_context_device(context)->warp_width, 64);
    FAILS(gpusync_program_find_kernel(all.program, "absent", &kernel), GPUSYNC_NOT_FOUND,
          "no kernel named");
    OK(gpusync_program_find_kernel(all.program, "kernel", &kernel));
    OK(gpusync_kernel_capacity(kernel, 64, 0, &blocks));
    ck_assert_uint_eq(blocks, (uintmax_t)DOUBLE_UNITS * DOUBLE_BLOCKS_PER_UNIT);
    FAILS(gpusync_memory_alloc(all.first, GPUSYNC_MEMORY_MANAGED, 8, &memory), GPUSYNC_UNSUPPORTED,
          "no managed memory");

    gpusync_window *window = NULL;
    gpusync_signal *signal = NULL;
    OK(gpusync_window_register(all.domains[1], zeros(GPUSYNC_MEMORY_FINE_GRAINED, 8), 8, &window));
    FAILS(gpusync_signal_create_in(window, 0, 1, OPTIONS(.flags = GPUSYNC_FLAG_ADD), &signal),
          GPUSYNC_UNSUPPORTED, "atomics");
    gpusync_window_destroy(window);
    release(&all);
}
END_TEST

/* Only an optional attribute, or a wait on the way out, may fail unreported. */
START_TEST(each_call_can_fail_without_a_leak)
{
    long nth = 0;
    long reported = 0;
    do {
        struct owned all = {0};
        hip_double.until_failure = ++nth;
        const gpusync_status status = use_everything(&all, _i ? "/dev/shm" : NULL);
        const bool failed = hip_double.until_failure <= 0;
        ck_assert_msg(status ? failed
                             : !failed || strstr("hipDeviceGetAttribute hipDeviceGetByPCIBusId",
                                                 hip_double.failed),
                      "call %ld, %s: %s", nth, hip_double.failed, gpusync_error_message());
        reported += status && strstr(gpusync_error_message(), hip_double.failed);
        release(&all);
    } while (hip_double.until_failure <= 0);
    ck_assert_int_gt(reported, 40);
}
END_TEST

static void fail_each_call_of_rank_1(struct peer *peer)
{
    gpusync_status status = GPUSYNC_SYSTEM_ERROR;
    for (long nth = 1; status; nth++) {
        gpusync_domain *domain = NULL;
        gpusync_lsa *lsa = NULL;
        OK(open_second(NULL));
        OK(join_peers(peer, &domain));
        hip_double.until_failure = peer->rank == 1 ? nth : 0;
        status = gpusync_lsa_create(domain, 4, NULL, &lsa);
        ck_assert(peer->rank == 1 ? !status == (hip_double.until_failure > 0)
                                  : !status || status == GPUSYNC_PEER_FAILED);
        ck_assert(status || nth > 8);
        hip_double.until_failure = 0;
        gpusync_lsa_destroy(lsa);
        gpusync_domain_destroy(domain);
        OK(gpusync_context_destroy(context));
        expect_no_trace();
    }
}

START_TEST(sharing_fails_on_both_ranks_or_on_neither)
{
    on_processes(2, fail_each_call_of_rank_1, -1);
}
END_TEST

START_TEST(versions_from_5_2_to_7_are_accepted)
{
    const int versions[] = {50100000, 80000000, 50221153, 70100000};
    void *memory = NULL;
    hip_double.version = versions[_i];
    FAILS(open_second(NULL), _i < 2 ? GPUSYNC_MISMATCH : GPUSYNC_OK,
          _i < 2 ? "knows only 5.2 to 7" : "");
    if (context)
        FAILS(gpusync_memory_alloc(context, GPUSYNC_MEMORY_UNCACHED, 8, &memory),
              _i == 2 ? GPUSYNC_UNSUPPORTED : GPUSYNC_OK, "");
    OK(gpusync_context_destroy(context));
    expect_no_trace();
}
END_TEST

START_TEST(tools_reach_the_runtime_that_the_library_loaded)
{
    int version = 0;
    OK(open_second(NULL));
    ck_assert_int_eq(vendor_call(context, "RuntimeGetVersion", &version, NULL), 0);
    ck_assert_int_eq(version, hip_double.version);
    ck_assert_int_eq(vendor_call(context, "NoSuchCall", NULL, NULL), -1);
    OK(gpusync_context_destroy(context));
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("HIP double");
    TCase *bare = add_bare_case(suite, "own context");
    tcase_add_test(bare, calls_have_the_right_order_flags_and_arguments);
    tcase_add_loop_test(bare, each_call_can_fail_without_a_leak, 0, 2);
    tcase_add_test(bare, sharing_fails_on_both_ranks_or_on_neither);
    tcase_add_loop_test(bare, versions_from_5_2_to_7_are_accepted, 0, 4);
    tcase_add_test(bare, tools_reach_the_runtime_that_the_library_loaded);
    return suite;
}
