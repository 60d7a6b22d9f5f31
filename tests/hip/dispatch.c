/* What the HIP back end starts, and when: shapes, capacity and hardware queues. */
#include "standin_tests.h"

const char image_name[] = "standin";

#define UNITS 2

START_TEST(launch_has_its_shape_and_argument)
{
    NEEDS_INTERPRETER();
    open_standin();
    const uint32_t wanted[] = {4, 3, 2, 7, 5, 1, 99};
    const struct standin_arguments arguments = {.words = dirty(sizeof wanted), .index = 99};
    const gpusync_launch_options launch =
        GPUSYNC_LAUNCH_OPTIONS_INIT(.grid = {4, 3, 2}, .block = {7, 5},
                                    .stream = (void *)(intptr_t)_i, /* 1 is hipStreamLegacy */
                                    .flags = _i ? GPUSYNC_LAUNCH_COOPERATIVE : 0);
    OK(gpusync_launch(kernel_named("describe_launch"), &launch, &arguments, sizeof arguments));
    finish(NULL);
    ck_assert_mem_eq(download(arguments.words, sizeof wanted), wanted, sizeof wanted);
    close_device();
}
END_TEST

static gpusync_status meet_on(void *stream, const char *kernel, uint32_t blocks, uint32_t threads)
{
    gpusync_grid *grid = NULL;
    struct standin_arguments arguments = {0};
    struct shape shape = SHAPE(blocks, threads);
    shape.stream = stream;
    shape.unchecked = true;
    OK(gpusync_grid_create(context, blocks, OPTIONS(.timeout_ns = 50 * MS), &grid));
    OK(gpusync_grid_get_view(grid, 0, &arguments.view));
    RUN(kernel, shape, arguments);
    const gpusync_status status = gpusync_grid_status(grid);
    gpusync_grid_destroy(grid);
    return status;
}

static const struct {
    const char *name;
    uint32_t waves_per_simd;
} kernels[] = {{"meet_with_80_sgprs", 8}, {"meet_with_96_sgprs", 7}, {"meet_with_112_sgprs", 6}};

static const uint32_t block_sizes[] = {64, 100, 256, 448, 1024};

START_TEST(capacity_is_all_that_fit_and_no_more)
{
    NEEDS_INTERPRETER();
    standin.units = UNITS;
    open_standin();
    const char *kernel = kernels[_i].name;
    ck_assert_uint_eq(capacity_of(kernel, 256), (uintmax_t)UNITS * kernels[_i].waves_per_simd);
    for (size_t i = 0; i < COUNT_OF(block_sizes); i++) {
        const uint32_t blocks = capacity_of(kernel, block_sizes[i]);
        begin_part("%u blocks of %u", blocks, block_sizes[i]);
        OK(meet_on(NULL, kernel, blocks, block_sizes[i]));
        FAILS(meet_on(NULL, kernel, blocks + 1, block_sizes[i]), GPUSYNC_TIMEOUT, "never started");
    }
    close_device();
}
END_TEST

START_TEST(capacity_of_a_masked_stream_is_all_that_fit_there)
{
    NEEDS_INTERPRETER();
    hipStream_t stream = NULL;
    const uint32_t two_of_five = 0x11;
    uint32_t blocks = 0;
    standin.units = 5;
    open_standin();
    ck_assert(!hipExtStreamCreateWithCUMask(&stream, 1, &two_of_five));
    gpusync_launch_options launch = GPUSYNC_LAUNCH_OPTIONS_INIT(.block = {256}, .stream = stream);
    OK(gpusync_launch_capacity(kernel_named(kernels[1].name), &launch, &blocks));
    ck_assert_uint_eq(blocks, (uintmax_t)2 * kernels[1].waves_per_simd);
    OK(meet_on(stream, kernels[1].name, blocks, 256));
    FAILS(meet_on(stream, kernels[1].name, blocks + 1, 256), GPUSYNC_TIMEOUT, "never started");
    launch.grid[0] = blocks + 1;
    FAILS(gpusync_launch(kernel_named(kernels[1].name), &launch, &(struct standin_arguments){0},
                         sizeof(struct standin_arguments)),
          GPUSYNC_NOT_RESIDENT, "only 14 fit at once: its stream has 2 of the 5 multiprocessors");
    close_device();
}
END_TEST

static int query(int *blocks, const void *function, int threads, size_t shared_bytes)
{
    return (int)hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (hipFunction_t)function,
                                                                   threads, shared_bytes);
}

/* As for a __global__ function, whose image the library never sees. */
START_TEST(capacity_of_an_unseen_kernel_errs_low_by_a_wave_at_most)
{
    static char image[1 << 20];
    hipModule_t module = NULL;
    hipFunction_t function = NULL;
    standin.units = UNITS;
    open_standin();
    FILE *file = fopen(image_path(), "rbe");
    ck_assert(file && fread(image, 1, sizeof image, file) < sizeof image && fclose(file) == 0);
    ck_assert(!hipModuleLoadData(&module, image) &&
              !hipModuleGetFunction(&function, module, kernels[_i].name));
    for (size_t i = 0; i < COUNT_OF(block_sizes); i++) {
        uint32_t blocks = 0;
        OK(gpusync_runtime_capacity(context, query, function, block_sizes[i], 0, &blocks));
        ck_assert_uint_le(blocks, capacity_of(kernels[_i].name, block_sizes[i]));
        ck_assert_uint_ge(blocks + UNITS * (block_sizes[i] < 256 ? 4U : 1U),
                          capacity_of(kernels[_i].name, block_sizes[i]));
    }
    close_device();
}
END_TEST

/* Each of the caller's queues holds a kernel that does not fit, and waits. Had a copy gone into one
 * of them, it would have come only after that kernel's deadline. */
START_TEST(our_copies_pass_kernels_in_every_hardware_queue)
{
    NEEDS_INTERPRETER();
    void *streams[4];
    gpusync_grid *grids = NULL;
    gpusync_grid *other = NULL;
    standin.units = UNITS;
    open_standin();
    const uint32_t blocks = capacity_of(kernels->name, 1024) + 1;
    OK(gpusync_grid_create(context, blocks,
                           OPTIONS(.timeout_ns = PATIENT_NS, .count = COUNT_OF(streams)), &grids));
    for (uint32_t i = 0; i < COUNT_OF(streams); i++) {
        struct standin_arguments arguments = {0};
        OK(gpusync_stream_create(context, &streams[i]));
        OK(gpusync_grid_get_view(grids, i, &arguments.view));
        const struct shape shape = {{blocks, 1, 1}, {1024, 1, 1}, streams[i], .unchecked = true};
        LAUNCH(kernels->name, shape, arguments);
    }
    OK(gpusync_grid_create(context, 1, NULL, &other));
    OK(gpusync_grid_status(grids));
    gpusync_context_abort(context);
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        gpusync_stream_destroy(context, streams[i]);
    gpusync_grid_destroy(other);
    gpusync_grid_destroy(grids);
    close_device();
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("HIP dispatch");
    TCase *bare = add_bare_case(suite, "own context");
    tcase_add_loop_test(bare, launch_has_its_shape_and_argument, 0, 2);
    ADD_ROWS(bare, capacity_is_all_that_fit_and_no_more, kernels);
    ADD_ROWS(bare, capacity_of_an_unseen_kernel_errs_low_by_a_wave_at_most, kernels);
    tcase_add_test(bare, capacity_of_a_masked_stream_is_all_that_fit_there);
    tcase_add_test(bare, our_copies_pass_kernels_in_every_hardware_queue);
    return suite;
}
