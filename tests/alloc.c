/* Contexts, allocators and proxies, and what they do with bad input. */
#include "grids.h"

const char image_name[] = "barrier";

static const struct {
    const char *name;
    gpusync_memory_kind kind;
} memory_kinds[] = {
    {"device", GPUSYNC_MEMORY_DEVICE},     {"fine-grained", GPUSYNC_MEMORY_FINE_GRAINED},
    {"uncached", GPUSYNC_MEMORY_UNCACHED}, {"managed", GPUSYNC_MEMORY_MANAGED},
    {"pinned", GPUSYNC_MEMORY_PINNED},     {"host", GPUSYNC_MEMORY_HOST}};

START_TEST(memory_holds_data_or_is_refused)
{
    const gpusync_memory_kind kind = memory_kinds[_i].kind;
    const uint32_t initial[3] = {7, 8, 9};
    const uint32_t cleared[3] = {0};
    gpusync_allocator allocator;
    gpusync_proxy *proxy = NULL;
    OK(gpusync_allocator_init(context, kind, &allocator));
    const gpusync_status status =
        gpusync_proxy_create(context, &allocator, sizeof initial, 9000, initial, &proxy);
    /* Which kinds an AMD GPU has depends on the machine. */
    const bool lacks_it = gpusync_context_device(context)->backend == GPUSYNC_BACKEND_HIP
                              ? status == GPUSYNC_UNSUPPORTED
                              : kind == GPUSYNC_MEMORY_UNCACHED;
    if (lacks_it) {
        FAILS(status, GPUSYNC_UNSUPPORTED, "memory");
        ck_assert_ptr_null(proxy);
    }
    begin_part("holding data");
    if (skip_part_if(lacks_it, "the device has no such memory"))
        return;
    OK(status);
    ck_assert_uint_eq((uintptr_t)gpusync_proxy_address(proxy, 0) % GPUSYNC_STATE_ALIGN, 0);
    ck_assert_ptr_null(gpusync_proxy_address(proxy, 9000));
    ck_assert(!memcmp(download(gpusync_proxy_address(proxy, 8999), sizeof initial), initial,
                      sizeof initial));
    void *middle = gpusync_proxy_address(proxy, 5462);
    OK(gpusync_memory_zero(context, middle, sizeof initial));
    ck_assert(!memcmp(download(middle, sizeof initial), cleared, sizeof initial));
    OK(gpusync_proxy_reset(proxy));
    ck_assert(!memcmp(download(middle, sizeof initial), initial, sizeof initial));
    gpusync_proxy_destroy(proxy);
    OK(gpusync_context_trim(context));
}
END_TEST

#define POOL_BYTES (1 << 17)

/* Hands out one dirty block of device memory. */
struct pool {
    char *memory;
    int live;
};

static void *pool_alloc(void *user, size_t size, size_t align)
{
    struct pool *pool = user;
    ck_assert(size <= POOL_BYTES && align == GPUSYNC_STATE_ALIGN);
    pool->live += pool->memory != NULL;
    return pool->memory;
}

static void pool_free(void *user, void *memory, size_t size)
{
    struct pool *pool = user;
    ck_assert(memory == pool->memory && size > 0);
    pool->live--;
}

static void use_array(gpusync_grid *grid)
{
    struct barrier_arguments arguments = {.exercise = make_exercise(3 * 8, 5)};
    for (uint32_t index = 0; index < 2; index++) {
        OK(gpusync_grid_get_view(grid, index, &arguments.view));
        change_salt_on(NULL, &arguments.exercise);
        RUN("barrier_rounds", SHAPE(3, 8), arguments);
        EXPECT(&arguments.exercise, 24, 24, GPUSYNC_OK, 5);
    }
    FAILS(gpusync_grid_get_view(grid, 2, &arguments.view), GPUSYNC_MISUSE,
          "index 2 is out of range");
    arguments.exercise.mode = BARRIER_ARRIVE_TWICE;
    RUN("barrier_rounds", SHAPE(1, 8), arguments);
    FAILS(gpusync_grid_status(grid), GPUSYNC_MISUSE, "\"pair\"[1]");
    gpusync_grid_destroy(grid);
}

START_TEST(barriers_work_in_the_callers_memory)
{
    struct pool pool = {.memory = dirty(POOL_BYTES)};
    const gpusync_allocator allocator = {pool_alloc, pool_free, &pool};
    gpusync_grid *grid = NULL;
    OK(gpusync_grid_create(
        context, 3,
        OPTIONS(.name = "pair", .allocator = &allocator, .count = 2, .timeout_ns = PATIENT_NS),
        &grid));
    ck_assert_int_eq(pool.live, 1);
    use_array(grid);
    ck_assert_int_eq(pool.live, 0);

    char *memory = dirty(POOL_BYTES);
    const size_t size = 2 * gpusync_grid_state_size(3);
    OK(gpusync_grid_create(context, 3,
                           OPTIONS(.name = "pair", .memory = memory, .memory_size = size,
                                   .count = 2, .timeout_ns = PATIENT_NS),
                           &grid));
    use_array(grid);
    ck_assert_int_eq(*(char *)download(memory + size, 1), DIRT);
}
END_TEST

START_TEST(bad_memory_is_refused_and_given_back)
{
    struct pool pool = {0};
    gpusync_allocator allocator = {pool_alloc, pool_free, &pool};
    gpusync_grid *grid = NULL;
    char *memory = dirty(POOL_BYTES);
    FAILS(gpusync_grid_create(context, 3, OPTIONS(.allocator = &allocator), &grid),
          GPUSYNC_NO_MEMORY, "allocator refused");
    pool.memory = memory + 8;
    FAILS(gpusync_grid_create(context, 3, OPTIONS(.allocator = &allocator), &grid), GPUSYNC_MISUSE,
          "not aligned to 128");
    ck_assert_int_eq(pool.live, 0);
    allocator.free = NULL;
    FAILS(gpusync_grid_create(context, 3, OPTIONS(.allocator = &allocator), &grid), GPUSYNC_MISUSE,
          "both alloc and free");
    FAILS(gpusync_grid_create(context, 3, OPTIONS(.memory = memory + 8, .memory_size = 1 << 16),
                              &grid),
          GPUSYNC_MISUSE, "not aligned to 128");
    FAILS(gpusync_grid_create(context, 3, OPTIONS(.memory = memory, .memory_size = 100), &grid),
          GPUSYNC_MISUSE, "has 100 bytes, but 1 x 32896");
    ck_assert_ptr_null(grid);
    ck_assert_int_eq(*(char *)download(memory + 8, 1), DIRT);
}
END_TEST

START_TEST(memory_that_the_gpu_cannot_reach_is_refused)
{
    SKIP_IF(on_cpu(), "the CPU reaches all memory");
    gpusync_allocator allocator;
    gpusync_grid *grid = NULL;
    OK(gpusync_allocator_init(context, GPUSYNC_MEMORY_HOST, &allocator));
    FAILS(gpusync_grid_create(context, 3, OPTIONS(.allocator = &allocator), &grid), GPUSYNC_MISUSE,
          "cannot reach");
    ck_assert_ptr_null(grid);
}
END_TEST

START_TEST(bad_arguments_are_named)
{
    gpusync_grid *grid = NULL;
    gpusync_proxy *proxy = NULL;
    void *memory = NULL;
    FAILS(gpusync_grid_create(NULL, 1, NULL, &grid), GPUSYNC_MISUSE, "context is NULL");
    FAILS(gpusync_grid_create(context, 1, NULL, NULL), GPUSYNC_MISUSE, "grid is NULL");
    FAILS(gpusync_grid_create(context, 0, NULL, &grid), GPUSYNC_MISUSE, "max_blocks is 0");
    FAILS(gpusync_grid_create(context, UINT32_MAX, NULL, &grid), GPUSYNC_MISUSE,
          "max_blocks is 4294967295");
    FAILS(gpusync_grid_create(context, 1, &(gpusync_options){0}, &grid), GPUSYNC_MISUSE,
          "size is 0");
    FAILS(gpusync_grid_create(context, 1, OPTIONS(.flags = GPUSYNC_FLAG_HOST), &grid),
          GPUSYNC_MISUSE, "flags 0x2");
    FAILS(gpusync_grid_status(NULL), GPUSYNC_MISUSE, "NULL");
    FAILS(gpusync_proxy_create(context, NULL, 0, 1, NULL, &proxy), GPUSYNC_MISUSE,
          "1 objects of 0 bytes");
    FAILS(gpusync_proxy_create(context, NULL, SIZE_MAX / 2, 3, NULL, &proxy), GPUSYNC_MISUSE,
          "cannot make 3");
    FAILS(gpusync_memory_alloc(context, GPUSYNC_MEMORY_DEVICE, 0, &memory), GPUSYNC_MISUSE,
          "0 bytes");
    FAILS(gpusync_memory_alloc(context, (gpusync_memory_kind)9, 8, &memory), GPUSYNC_MISUSE,
          "kind 9");
    FAILS(gpusync_memory_alloc(context, GPUSYNC_MEMORY_DEVICE, (size_t)1 << 60, &memory),
          GPUSYNC_NO_MEMORY, "of device memory");
    ck_assert(!grid && !proxy && !memory);

    memory = zeros(GPUSYNC_MEMORY_DEVICE, 8);
    OK(gpusync_memory_free(context, memory));
    FAILS(gpusync_memory_free(context, memory), GPUSYNC_MISUSE, "not a live allocation");
    FAILS(gpusync_context_destroy(context), GPUSYNC_MISUSE, "still has live");
    gpusync_grid_destroy(NULL);
    gpusync_proxy_destroy(NULL);
}
END_TEST

START_TEST(options_of_a_newer_header_pass_unless_they_are_used)
{
    struct {
        gpusync_options known;
        uint64_t newer;
    } options = {.known.size = sizeof options};
    gpusync_grid *grid = NULL;
    OK(gpusync_grid_create(context, 1, &options.known, &grid));
    gpusync_grid_destroy(grid);
    options.newer = 1;
    FAILS(gpusync_grid_create(context, 1, &options.known, &grid), GPUSYNC_UNSUPPORTED,
          "knows only");
}
END_TEST

START_TEST(bad_launches_are_refused)
{
    const gpusync_kernel *kernel = kernel_named("barrier_rounds");
    const struct barrier_arguments arguments = {0};
    gpusync_launch_options launch = GPUSYNC_LAUNCH_OPTIONS_INIT(.grid = {0}, .block = {1});
    FAILS(gpusync_launch(kernel, &launch, &arguments, sizeof arguments), GPUSYNC_MISUSE,
          "not 0 x 1 x 1");
    launch = (gpusync_launch_options)GPUSYNC_LAUNCH_OPTIONS_INIT(.grid = {1},
                                                                 .block = {1 << 16, 1 << 16, 1});
    FAILS(gpusync_launch(kernel, &launch, &arguments, sizeof arguments), GPUSYNC_MISUSE,
          "not 4294967296");
    launch = (gpusync_launch_options)GPUSYNC_LAUNCH_OPTIONS_INIT(.grid = {1}, .block = {1},
                                                                 .shared_bytes = 1 << 20);
    FAILS(gpusync_launch(kernel, &launch, &arguments, sizeof arguments), GPUSYNC_NOT_RESIDENT,
          "only 0 fit");
    FAILS(gpusync_launch(kernel, &launch, NULL, sizeof arguments), GPUSYNC_MISUSE,
          "argument is NULL");
}
END_TEST

START_TEST(shared_memory_counts_against_the_capacity)
{
    uint32_t with_shared = 0;
    OK(gpusync_kernel_capacity(kernel_named("barrier_rounds"), 32, 60000, &with_shared));
    ck_assert_uint_gt(with_shared, 0);
    begin_part("fewer blocks fit");
    if (!skip_part_if(on_cpu(), "the CPU's blocks do not compete for shared memory"))
        ck_assert_uint_lt(with_shared, capacity_of("barrier_rounds", 32));
}
END_TEST

START_TEST(absent_devices_are_errors_and_never_fallbacks)
{
    gpusync_device_info info;
    int32_t count = 0;
    OK(gpusync_device_count(GPUSYNC_BACKEND_AUTO, &count));
    OK(gpusync_device_describe(GPUSYNC_BACKEND_AUTO, count - 1, &info));
    ck_assert_str_eq(gpusync_backend_name(info.backend), getenv("GPUSYNC_BACKEND"));
    ck_assert(*info.name && info.multiprocessors > 0 &&
              (info.warp_width == 32 || info.warp_width == 64));
    FAILS(gpusync_context_create(
              &(gpusync_context_options)GPUSYNC_CONTEXT_OPTIONS_INIT(.device = count), &context),
          GPUSYNC_NOT_FOUND, "there is no");

    for (gpusync_backend backend = GPUSYNC_BACKEND_CUDA; backend <= GPUSYNC_BACKEND_HIP;
         backend++) {
        setenv("GPUSYNC_BACKEND", gpusync_backend_name(backend), 1);
        begin_part("no %s device", gpusync_backend_name(backend));
        const bool absent = gpusync_device_count(backend, &count) == GPUSYNC_NOT_FOUND;
        if (!skip_part_if(!absent, "this machine has one"))
            FAILS(gpusync_context_create(NULL, &context), GPUSYNC_NOT_FOUND, "");
    }
    begin_part("unknown back end");
    setenv("GPUSYNC_BACKEND", "opencl", 1);
    FAILS(gpusync_context_create(NULL, &context), GPUSYNC_MISUSE, "GPUSYNC_BACKEND is \"opencl\"");
    ck_assert_ptr_null(context);
}
END_TEST

START_TEST(objects_are_limited_and_their_places_reused)
{
    gpusync_grid *grids[3] = {0};
    open_device((gpusync_context_options){.max_objects = 2});
    OK(gpusync_grid_create(context, 1, NULL, &grids[0]));
    OK(gpusync_grid_create(context, 1, NULL, &grids[1]));
    FAILS(gpusync_grid_create(context, 1, NULL, &grids[2]), GPUSYNC_NO_MEMORY, "max_objects");
    gpusync_grid_destroy(grids[0]);
    OK(gpusync_grid_create(context, 1, NULL, &grids[2]));
    gpusync_grid_destroy(grids[1]);
    gpusync_grid_destroy(grids[2]);
    close_device();
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("alloc");
    TCase *tests = add_case(suite, "alloc");
    ADD_ROWS(tests, memory_holds_data_or_is_refused, memory_kinds);
    tcase_add_test(tests, barriers_work_in_the_callers_memory);
    tcase_add_test(tests, bad_memory_is_refused_and_given_back);
    tcase_add_test(tests, memory_that_the_gpu_cannot_reach_is_refused);
    tcase_add_test(tests, bad_arguments_are_named);
    tcase_add_test(tests, options_of_a_newer_header_pass_unless_they_are_used);
    tcase_add_test(tests, bad_launches_are_refused);
    tcase_add_test(tests, shared_memory_counts_against_the_capacity);
    TCase *bare = add_bare_case(suite, "own context");
    tcase_add_test(bare, absent_devices_are_errors_and_never_fallbacks);
    tcase_add_test(bare, objects_are_limited_and_their_places_reused);
    return suite;
}
