/* The HIP back end's calls: their order and flags, their failures, and what they leave behind. */
#include "standin_tests.h"
#include "vendor_graph.h"

#define CALLERS_MODE hipStreamCaptureModeThreadLocal

const char image_name[] = "standin";

static void expect_no_trace(void)
{
    int device = -1;
    hipStreamCaptureMode mode = CALLERS_MODE;
    const hipError_t error = hipGetLastError();
    ck_assert(!hipGetDevice(&device) && !hipThreadExchangeStreamCaptureMode(&mode));
    ck_assert_msg(device == 0 && mode == CALLERS_MODE && !error && standin.live == 0,
                  "after %s failed: device %d, mode %d, error %d, %d live", standin.failed, device,
                  mode, error, standin.live);
}

static gpusync_status open_second(const char *folder)
{
    hipStreamCaptureMode mode = CALLERS_MODE;
    standin.devices = 2;
    standin.is_strict = true;
    ck_assert(!hipThreadExchangeStreamCaptureMode(&mode));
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
    TRY(gpusync_program_load_file(context, image_path(), &all->program));
    TRY(gpusync_program_write(all->program, "word", &word, sizeof word));
    TRY(gpusync_program_find_kernel(all->program, "describe_launch", &kernel));
    TRY(gpusync_stream_create(context, &all->stream));
    const gpusync_launch_options launch =
        GPUSYNC_LAUNCH_OPTIONS_INIT(.grid = {1}, .block = {1}, .stream = all->stream);
    TRY(gpusync_memory_alloc(context, GPUSYNC_MEMORY_DEVICE, 100, &memory));
    const struct standin_arguments arguments = {.words = memory};
    if (CAN_INTERPRET)
        TRY(gpusync_launch(kernel, &launch, &arguments, sizeof arguments));
    if (CAN_INTERPRET && strstr(BUILTIN_TARGETS, "gfx90a"))
        TRY(gpusync_grid_reset_on_stream(all->grid, all->stream));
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
    OK(use_everything(&all, NULL));
    for (int device = 1; device >= 0; device--) {
        ck_assert(!hipSetDevice(device));
        ck_assert_int_eq(hipDeviceEnablePeerAccess(!device, 0), hipErrorPeerAccessAlreadyEnabled);
        (void)hipGetLastError();
    }
    ck_assert_uint_eq(gpusync_context_device(context)->warp_width, 64);
    FAILS(gpusync_program_find_kernel(all.program, "absent", &kernel), GPUSYNC_NOT_FOUND,
          "no kernel named");
    standin.lacks_managed_memory = true;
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

/* Whether the call that failed is a question that we can do without an answer to. */
static bool is_optional(void)
{
    return strstr("hipDeviceGetAttribute hipExtStreamGetCUMask hipPointerGetAttribute",
                  standin.failed);
}

START_TEST(each_call_can_fail_without_a_leak)
{
    long nth = 0;
    long reported = 0;
    do {
        struct owned all = {0};
        standin.until_failure = ++nth;
        const gpusync_status status = use_everything(&all, _i ? "/dev/shm" : NULL);
        const bool failed = standin.until_failure <= 0;
        ck_assert_msg(status ? failed : !failed || is_optional(), "call %ld, %s: %s", nth,
                      standin.failed, gpusync_error_message());
        reported += status && strstr(gpusync_error_message(), standin.failed);
        release(&all);
    } while (standin.until_failure <= 0);
    ck_assert_int_gt(reported, 40);
}
END_TEST

static void fail_each_call_of_rank_1(struct peer *peer)
{
    const long enough = 20; /* the last rounds have no failure */
    gpusync_status status = GPUSYNC_OK;
    for (long nth = 1; nth <= enough; nth++) {
        gpusync_domain *domain = NULL;
        gpusync_lsa *lsa = NULL;
        OK(open_second(NULL));
        OK(join_peers(peer, &domain));
        standin.until_failure = peer->rank == 1 ? nth : 0;
        status = gpusync_lsa_create(domain, 4, NULL, &lsa);
        ck_assert(peer->rank == 1 ? !status == (standin.until_failure > 0 || is_optional())
                                  : !status || status == GPUSYNC_PEER_FAILED);
        ck_assert(nth > 1 || status);
        ck_assert(nth < enough || peer->rank == 0 || standin.until_failure > 0);
        standin.until_failure = 0;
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
    const int versions[] = {ROCM(5, 1), ROCM(8, 0), ROCM(5, 2) + 21153, ROCM(7, 1)};
    void *memory = NULL;
    standin.version = versions[_i];
    FAILS(open_second(NULL), _i < 2 ? GPUSYNC_MISMATCH : GPUSYNC_OK,
          _i < 2 ? "knows only 5.2 to 7" : "");
    if (context)
        FAILS(gpusync_memory_alloc(context, GPUSYNC_MEMORY_UNCACHED, 8, &memory),
              _i == 2 ? GPUSYNC_UNSUPPORTED : GPUSYNC_OK, "");
    OK(gpusync_context_destroy(context));
    expect_no_trace();
}
END_TEST

START_TEST(partitions_of_one_card_are_linked_as_two_devices)
{
    struct owned all = {0};
    setenv("STANDIN_PARTITIONS", "1", 1);
    OK(use_everything(&all, NULL));
    const gpusync_device_info *first = gpusync_context_device(all.first);
    ck_assert_str_eq(first->bus_id, gpusync_context_device(context)->bus_id);
    ck_assert_mem_ne(first->uuid, gpusync_context_device(context)->uuid, sizeof first->uuid);
    ck_assert_int_eq(hipDeviceEnablePeerAccess(1, 0), hipErrorPeerAccessAlreadyEnabled);
    (void)hipGetLastError();
    release(&all);
}
END_TEST

START_TEST(gpu_that_the_build_has_no_kernels_for_says_so)
{
    gpusync_signal *signal = NULL;
    standin.target = "gfx942";
    SKIP_IF(strstr(BUILTIN_TARGETS, standin.target), "this build has kernels for it");
    OK(open_second(NULL));
    OK(gpusync_signal_create(context, 1, NULL, &signal));
    FAILS(gpusync_signal_set_on_stream(signal, 0, 1, NULL), GPUSYNC_UNSUPPORTED,
          "build it with hipcc, and name the GPU in -Damd_targets");
    FAILS(gpusync_stream_prepare(context), GPUSYNC_UNSUPPORTED, "no kernels of its own");
    FAILS(gpusync_signal_reset_on_stream(signal, NULL), GPUSYNC_UNSUPPORTED,
          "no kernels of its own");
    gpusync_signal_destroy(signal);
    OK(gpusync_context_destroy(context));
    expect_no_trace();
}
END_TEST

START_TEST(tools_reach_the_runtime_that_the_library_loaded)
{
    int version = 0;
    OK(open_second(NULL));
    ck_assert_int_eq(vendor_call(context, "RuntimeGetVersion", &version, NULL), 0);
    ck_assert_int_eq(version, standin.version);
    ck_assert_int_eq(vendor_call(context, "NoSuchCall", NULL, NULL), -1);
    OK(gpusync_context_destroy(context));
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("HIP calls");
    TCase *bare = add_bare_case(suite, "own context");
    tcase_add_test(bare, calls_have_the_right_order_flags_and_arguments);
    tcase_add_loop_test(bare, each_call_can_fail_without_a_leak, 0, 2);
    tcase_add_test(bare, sharing_fails_on_both_ranks_or_on_neither);
    tcase_add_loop_test(bare, versions_from_5_2_to_7_are_accepted, 0, 4);
    tcase_add_test(bare, partitions_of_one_card_are_linked_as_two_devices);
    tcase_add_test(bare, gpu_that_the_build_has_no_kernels_for_says_so);
    tcase_add_test(bare, tools_reach_the_runtime_that_the_library_loaded);
    return suite;
}
