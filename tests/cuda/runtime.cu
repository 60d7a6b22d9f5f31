/* Inside a program that uses CUDA's runtime: green contexts, clusters, and shared hardware queues.
 */
#include <initializer_list>

#include <cuda.h>

#include <gpusync/gpusync.hpp>

#include <check.h>

extern "C" {
#include "harness.h"
#include "vendor_graph.h"
}

#include "kernels.cuh"

extern "C" const char image_name[] = "runtime";

#define NEEDS_CLUSTERS() SKIP_IF(!has_clusters(), "the GPU or the build is older than sm_90")

template <typename... Arguments> static void call_driver(const char *name, Arguments... arguments)
{
    const uintptr_t words[6] = {(uintptr_t)arguments...};
    ck_assert_int_eq(vendor_invoke_on_device(context, name, words), 0);
}

static bool has_clusters()
{
    cudaFuncAttributes attributes;
    ck_assert_int_eq(cudaFuncGetAttributes(&attributes, meet), cudaSuccess);
    return attributes.ptxVersion >= 90;
}

static gpusync_launch_options shaped(uint32_t threads, void *stream = nullptr)
{
    gpusync_launch_options launch = GPUSYNC_LAUNCH_OPTIONS_INIT();
    launch.block[0] = threads;
    launch.stream = stream;
    return launch;
}

static gpusync_status launch_and_meet(const char *name, const gpusync_launch_options &launch)
{
    const gpusync::grid_barrier barrier(8192, {"all", BRIEF_NS}, context);
    const gpusync_grid_view view = barrier;
    TRY(gpusync_launch(kernel_named(name), &launch, &view, sizeof view));
    finish(launch.stream);
    return gpusync_grid_status(barrier.get());
}

/* The grid grows along x, by @p step blocks in each of its @p rows. Returns the capacity. */
static uint32_t expect_exact_capacity(const char *name, const void *global,
                                      gpusync_launch_options launch, uint32_t step,
                                      uint32_t rows = 1)
{
    uint32_t blocks = 0;
    uint32_t of_global = 0;
    OK(gpusync_launch_capacity(kernel_named(name), &launch, &blocks));
    OK(gpusync_global_launch_capacity(context, global, &launch, &of_global));
    ck_assert_uint_eq(of_global, blocks);
    launch.grid[0] = blocks / rows;
    launch.grid[1] = rows;
    OK(launch_and_meet(name, launch));
    launch.grid[0] += step;
    FAILS(launch_and_meet(name, launch), GPUSYNC_NOT_RESIDENT, "fit at once");
    launch.flags = GPUSYNC_LAUNCH_UNCHECKED;
    FAILS(launch_and_meet(name, launch), GPUSYNC_TIMEOUT, "never");
    return blocks;
}

START_TEST(capacity_on_a_green_context_is_all_that_fit_there)
{
#if CUDA_VERSION >= 12050
    CUdevResource whole;
    CUdevResource part;
    CUdevResourceDesc description = nullptr;
    CUgreenCtx green = nullptr;
    CUstream stream = nullptr;
    unsigned parts = 1;
    call_driver("DeviceGetDevResource", 0, &whole, CU_DEV_RESOURCE_TYPE_SM);
    call_driver("DevSmResourceSplitByCount", &part, &parts, &whole, 0, 0, 16);
    call_driver("DevResourceGenerateDesc", &description, &part, 1);
    call_driver("GreenCtxCreate", &green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
    call_driver("GreenCtxStreamCreate", &stream, green, CU_STREAM_NON_BLOCKING, 0);
    const uint32_t blocks = expect_exact_capacity("meet", (void *)meet, shaped(256, stream), 1);
    ck_assert(blocks * whole.sm.smCount == capacity_of("meet", 256) * part.sm.smCount);
    ck_assert_uint_eq(gpusync::context(context).capacity(meet, 256, 0, stream), blocks);
    ck_assert_uint_eq(
        gpusync::grid_barrier(meet, 256, 0, gpusync::options().on_stream(stream), context)
            .max_blocks(),
        blocks);
    if (has_clusters())
        expect_exact_capacity("meet_in_eights", (void *)meet_in_eights, shaped(1024, stream), 4, 2);

    gpusync::signals signal(1, {nullptr, BRIEF_NS}, context);
    signal.reset_on_stream(stream);
    signal.set_on_stream(0, 1, stream);
    signal.wait_on_stream(0, GPUSYNC_EQ, 1, stream);
    finish(stream);
    OK(gpusync_signal_status(signal.get()));

    begin_part("during a capture");
    cudaGraph_t graph = nullptr;
    ck_assert_int_eq(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    ck_assert_uint_eq(gpusync::context(context).capacity(meet, 256, 0, stream), blocks);
    ck_assert_int_eq(cudaStreamEndCapture(stream, &graph), cudaSuccess);

    begin_part("the default stream, while the green context is current");
    CUcontext current = nullptr;
    call_driver("CtxFromGreenCtx", &current, green);
    ck_assert_int_eq(vendor_call(context, "CtxSetCurrent", current, nullptr), 0);
    const gpusync::grid_barrier barrier(meet, 256, 0, {nullptr, BRIEF_NS}, context);
    ck_assert_uint_eq(barrier.max_blocks(), blocks);
    meet<<<blocks, 256>>>(barrier);
    ck_assert_int_eq(cudaDeviceSynchronize(), cudaSuccess);
    OK(gpusync_grid_status(barrier.get()));
    if (has_clusters())
        ck_assert_uint_le(barrier.context().capacity(meet_in_eights, 1024),
                          uintmax_t{2} * part.sm.smCount);
#else
    SKIP_IF(true, "green contexts need CUDA 12.5");
#endif
}
END_TEST

START_TEST(capacity_in_clusters_is_all_that_fit)
{
    NEEDS_CLUSTERS();
    for (const uint32_t size : {4, 8}) {
        begin_part("clusters of %u", size);
        gpusync_launch_options launch = shaped(1024);
        launch.cluster[0] = size;
        launch.shared_bytes = 120000; /* one block to a multiprocessor */
        ck_assert(!cudaFuncSetAttribute(meet, cudaFuncAttributeMaxDynamicSharedMemorySize, 120000));
        expect_exact_capacity("meet", (void *)meet, launch, size);
        launch.grid[0] = size + 1;
        FAILS(launch_and_meet("meet", launch), GPUSYNC_MISUSE, "do not make whole clusters");
        launch.grid[0] = size;
        launch.flags = GPUSYNC_LAUNCH_COOPERATIVE;
        OK(launch_and_meet("meet", launch));
    }
    begin_part("the kernel's own");
    uint32_t blocks = 0;
    OK(gpusync_global_capacity(context, (void *)meet_in_eights, 256, 0, &blocks));
    ck_assert_uint_eq(blocks, capacity_of("meet_in_eights", 256));
    ck_assert_uint_eq(
        blocks, expect_exact_capacity("meet_in_eights", (void *)meet_in_eights, shaped(256), 4, 2));
}
END_TEST

START_TEST(capacity_of_0_says_why)
{
    uint32_t blocks = 1;
    gpusync_launch_options launch = shaped(256);
    FAILS(gpusync_launch_capacity(kernel_named("meet_in_small_blocks"), &launch, &blocks),
          GPUSYNC_NOT_RESIDENT, "launch bounds allow a block 128 threads, not 256");
    OK(gpusync_global_capacity(context, (void *)meet, 256, 60000, &blocks));
    ck_assert_uint_eq(blocks, 0);
    CONTAINS(gpusync_error_message(), "unless cudaFuncSetAttribute() can raise");
    if (skip_part_if(!has_clusters(), "it is older than sm_90"))
        return;
    launch.cluster[0] = 64;
    FAILS(gpusync_launch_capacity(kernel_named("meet"), &launch, &blocks), GPUSYNC_NOT_RESIDENT,
          "the cluster is too large");
}
END_TEST

static gpusync::options on_host()
{
    gpusync::options options("gate", 3000 * MS);
    options.flags = GPUSYNC_FLAG_HOST;
    return options;
}

/* There is one hardware queue, and its second kernel waits for its first. A call that waited its
 * turn there, or for running kernels, would come back only when the gate had timed out. */
START_TEST(calls_pass_kernels_that_fill_the_hardware_queues)
{
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 1);
    open_device(gpusync_context_options());
    {
        gpusync::signals gate(1, on_host(), context);
        void *stream = nullptr;
        OK(gpusync_stream_create(context, &stream));
        gate.wait_on_stream(0, GPUSYNC_EQ, 1, stream);
        gate.wait_on_stream(0, GPUSYNC_EQ, 1, stream);
        const gpusync::context second;
        gpusync::grid_barrier grid(600, {}, second);
        gpusync::signals one(1, {}, second);
        gpusync::locks locks(3, {}, second);
        grid.reset();
        const uint64_t words[] = {1, 2, 3};
        ck_assert_mem_eq(download(upload(words, sizeof words), sizeof words), words, sizeof words);
        OK(gpusync_signal_status(gate.get()));
        gate.set(0, 1);
        gpusync_stream_destroy(context, stream);
    }
    close_device();
}
END_TEST

START_TEST(first_context_and_prepared_calls_pass_the_runtimes_own_kernel)
{
    uint64_t *word = nullptr;
    int *status = nullptr;
    cudaStream_t waiting = nullptr;
    ck_assert(!cudaMallocHost(&word, 128) && !cudaMallocHost(&status, sizeof *status) &&
              !cudaStreamCreateWithFlags(&waiting, cudaStreamNonBlocking));
    *word = 0;
    await_word<<<1, 1, 0, waiting>>>(word, {}, status);
    const gpusync::context own;
    gpusync::options in_place;
    in_place.memory = word;
    in_place.memory_size = sizeof *word;
    gpusync::signals signal(1, in_place, own);
    __atomic_store_n(word, 1, __ATOMIC_RELEASE);
    ck_assert(!cudaStreamSynchronize(waiting) && *status == GPUSYNC_OK);

    own.prepare_streams();
    signal.reset();
    await_word<<<1, 1, 0, waiting>>>(word, {}, status);
    signal.set_on_stream(0, 1, nullptr);
    ck_assert(!cudaDeviceSynchronize() && *status == GPUSYNC_OK);
}
END_TEST

/* A call on the default stream would end the capture of one that syncs with it. */
START_TEST(capacity_and_creation_leave_a_capture_alone)
{
    cudaStream_t stream = nullptr;
    cudaGraph_t graph = nullptr;
    ck_assert(!cudaStreamCreate(&stream) &&
              !cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    const gpusync::grid_barrier barrier(meet, 256, 0, {}, context);
    ck_assert_uint_eq(capacity_of("meet", 256), barrier.max_blocks());
    ck_assert_uint_gt(capacity_of("meet_in_eights", 256), 0);
    ck_assert_uint_gt(capacity_of("send_with_a_large_stack", 1), 0);
    ck_assert_uint_gt(barrier.context().capacity(meet_in_eights, 256, 0, stream), 0);
    ck_assert_int_eq(cudaStreamEndCapture(stream, &graph), cudaSuccess);
}
END_TEST

START_TEST(kernel_with_a_large_stack_starts_beside_one_that_waits)
{
    gpusync::signals gate(1, on_host(), context);
    const gpusync_signal_view view = gate;
    void *streams[2];
    const gpusync_kernel *sender = kernel_named("send_with_a_large_stack");
    for (void *&stream : streams)
        OK(gpusync_stream_create(context, &stream));
    gate.wait_on_stream(0, GPUSYNC_EQ, 1, streams[0]);
    gpusync_launch_options launch = shaped(1, streams[1]);
    launch.grid[0] = 1;
    OK(gpusync_launch(sender, &launch, &view, sizeof view));
    for (void *stream : streams)
        gpusync_stream_destroy(context, stream);
    OK(gpusync_signal_status(gate.get()));
}
END_TEST

START_TEST(device_has_the_uuid_that_the_runtime_gives)
{
    cudaDeviceProp properties;
    ck_assert_int_eq(cudaGetDeviceProperties(&properties, 0), cudaSuccess);
    ck_assert_mem_eq(gpusync_context_device(context)->uuid, &properties.uuid,
                     sizeof properties.uuid);
}
END_TEST

/* The driver ignores machine code here, as it must on a GPU that is newer than the build. */
START_TEST(images_run_from_their_ptx)
{
    setenv("CUDA_FORCE_PTX_JIT", "1", 1);
    open_device(gpusync_context_options());
    gpusync_launch_options launch = shaped(64);
    launch.grid[0] = 4;
    OK(launch_and_meet("meet", launch));
    {
        gpusync::signals gate(1, on_host(), context);
        gate.set_on_stream(0, 5, nullptr);
        ck_assert_uint_eq(gate.wait(0, GPUSYNC_NE, 0), 5);
        finish(nullptr);
    }
    close_device();
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("CUDA runtime");
    TCase *tests = add_case(suite, "CUDA runtime");
    tcase_add_test(tests, capacity_on_a_green_context_is_all_that_fit_there);
    tcase_add_test(tests, capacity_in_clusters_is_all_that_fit);
    tcase_add_test(tests, capacity_of_0_says_why);
    tcase_add_test(tests, capacity_and_creation_leave_a_capture_alone);
    tcase_add_test(tests, kernel_with_a_large_stack_starts_beside_one_that_waits);
    tcase_add_test(tests, device_has_the_uuid_that_the_runtime_gives);
    TCase *bare = add_bare_case(suite, "own context");
    tcase_add_test(bare, calls_pass_kernels_that_fill_the_hardware_queues);
    tcase_add_test(bare, first_context_and_prepared_calls_pass_the_runtimes_own_kernel);
    tcase_add_test(bare, images_run_from_their_ptx);
    return suite;
}
