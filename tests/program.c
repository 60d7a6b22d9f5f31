/* Programs: their globals, constructors and images. */
#include <elf.h>

#include "harness.h"

const char image_name[] = "program";

static void expect_results(const char *kernel, struct shape shape, uint32_t first, int32_t step)
{
    const struct program_arguments arguments = {dirty(sizeof(uint32_t) * PROGRAM_THREADS)};
    RUN(kernel, shape, arguments);
    const uint32_t *results = download(arguments.results, sizeof(uint32_t) * PROGRAM_THREADS);
    for (uint32_t i = 0; i < PROGRAM_THREADS; i++)
        ck_assert_uint_eq(results[i], first + i * (uint32_t)step);
}

START_TEST(globals_last_between_launches_and_are_fresh_on_each_load)
{
    const struct program_arguments none = {0};
    RUN("program_double", SHAPE(1, PROGRAM_THREADS), none);
    expect_results("program_read_back", SHAPE(1, PROGRAM_THREADS), 0, 2);

    gpusync_program *first = program;
    load_image(&program);
    expect_results("program_read_back", SHAPE(1, PROGRAM_THREADS), 0, 0);
    gpusync_program_destroy(program);
    program = first;
    expect_results("program_read_back", SHAPE(1, PROGRAM_THREADS), 0, 2);
    gpusync_program_destroy(program);
    load_image(&program);
    expect_results("program_read_back", SHAPE(1, PROGRAM_THREADS), 0, 0);
}
END_TEST

START_TEST(host_reads_and_writes_globals_by_name)
{
    uint32_t values[PROGRAM_THREADS];
    for (uint32_t i = 0; i < PROGRAM_THREADS; i++)
        values[i] = 500 + 3 * i;
    OK(gpusync_program_write(program, "doubled", values, sizeof values));
    expect_results("program_read_back", SHAPE(1, PROGRAM_THREADS), 500, 3);
    expect_results("program_reverse", SHAPE(4, PROGRAM_THREADS / 4), 500 + 4 * 63, -4);
    OK(gpusync_program_read(program, "doubled", values, 8));
    ck_assert(values[1] == 504 && values[2] == 506);

    gpusync_kernel *kernel = NULL;
    FAILS(gpusync_program_read(program, "doubled", values, 1000), GPUSYNC_MISUSE,
          "bytes, not 1000");
    FAILS(gpusync_program_read(program, "environ", values, 1), GPUSYNC_NOT_FOUND,
          "no global named \"environ\"");
    FAILS(gpusync_program_find_kernel(program, "doubled", &kernel), GPUSYNC_NOT_FOUND,
          "no kernel named \"doubled\"");
}
END_TEST

START_TEST(read_of_one_word_past_a_global_is_refused)
{
    SKIP_IF(UNDER_ASAN, "AddressSanitizer pads a global");
    uint32_t values[PROGRAM_THREADS + 1];
    FAILS(gpusync_program_read(program, "doubled", values, sizeof values), GPUSYNC_MISUSE,
          "has 256 bytes, not 260");
}
END_TEST

START_TEST(dynamic_shared_memory_is_the_blocks)
{
    const struct program_arguments arguments = {dirty(sizeof(uint32_t) * PROGRAM_THREADS)};
    const gpusync_launch_options launch =
        GPUSYNC_LAUNCH_OPTIONS_INIT(.grid = {1}, .block = {PROGRAM_THREADS}, .shared_bytes = 60000);
    OK(gpusync_launch(kernel_named("program_dynamic_shared"), &launch, &arguments,
                      sizeof arguments));
    finish(NULL);
    const uint32_t *results = download(arguments.results, sizeof(uint32_t) * PROGRAM_THREADS);
    for (uint32_t i = 0; i < PROGRAM_THREADS; i++)
        ck_assert_uint_eq(results[i], PROGRAM_THREADS - 1 - i);
}
END_TEST

START_TEST(constructors_and_destructors_run_once_in_order)
{
    SKIP_IF(!on_cpu() && !getenv("GPUSYNC_TEST_IMAGES"),
            "HIP and CUDA have no device constructors; the bitcode suite's images do");
    uint32_t digits = 0;
    expect_results("program_add_id", SHAPE(1, PROGRAM_THREADS), 100, 1);
    OK(gpusync_program_read(program, "constructed", &digits, sizeof digits));
    ck_assert_uint_eq(digits, 123);

    uint32_t *last_words = zeros(GPUSYNC_MEMORY_DEVICE, sizeof digits);
    OK(gpusync_program_write(program, "destructed", (const void *)&last_words, sizeof last_words));
    gpusync_program_destroy(program);
    program = NULL;
    ck_assert_uint_eq(*(uint32_t *)download(last_words, sizeof digits), 45);
}
END_TEST

START_TEST(bad_images_say_what_is_wrong)
{
    static char image[8 << 20];
    gpusync_program *bad = NULL;
    FILE *file = fopen(image_path(), "rbe");
    ck_assert_ptr_nonnull(file);
    const size_t size = fread(image, 1, sizeof image, file);
    fclose(file);
    ck_assert(size > 30 && size < sizeof image);
    for (size_t cut = 30; cut < size; cut += size / 7)
        FAILS(gpusync_program_load(context, image, cut, &bad), GPUSYNC_BAD_FORMAT, "truncated");
    FAILS(gpusync_program_load(context, "garbage", 7, &bad), GPUSYNC_BAD_FORMAT,
          "not a kernel image");
    FAILS(gpusync_program_load(context, image, 0, &bad), GPUSYNC_BAD_FORMAT, "0 bytes");
    FAILS(gpusync_program_load_file(context, "/nonexistent/image", &bad), GPUSYNC_NOT_FOUND,
          "/nonexistent/image.");

    Elf64_Ehdr foreign = {.e_ident = ELFMAG "\2\1\1",
                          .e_machine = on_cpu() ? EM_AMDGPU : EM_X86_64};
    FAILS(gpusync_program_load(context, &foreign, sizeof foreign, &bad), GPUSYNC_BAD_FORMAT,
          "for another target");
    const gpusync_backend backend = gpusync_context_device(context)->backend;
    const char ptx[] = ".version 8.0\n.target sm_70\n.address_size 64\nnonsense";
    FAILS(gpusync_program_load(context, ptx, sizeof ptx, &bad), GPUSYNC_BAD_FORMAT,
          backend == GPUSYNC_BACKEND_CUDA ? "PTX" : "cuda, not");
    ck_assert_ptr_null(bad);
}
END_TEST

START_TEST(image_for_another_cpu_is_refused)
{
    SKIP_IF(!on_cpu(), "a GPU loads no image for a CPU");
    const Elf64_Ehdr foreign = {.e_ident = ELFMAG "\2\1\1", .e_machine = EM_VAX};
    gpusync_program *bad = NULL;
    FAILS(gpusync_program_load(context, &foreign, sizeof foreign, &bad), GPUSYNC_BAD_FORMAT,
          "cannot load");
    ck_assert_ptr_null(bad);
}
END_TEST

START_TEST(capacity_of_0_says_what_would_fit)
{
    const gpusync_kernel *kernel = kernel_named("change_salt");
    gpusync_launch_options launch =
        GPUSYNC_LAUNCH_OPTIONS_INIT(.grid = {1}, .block = {8, 4}, .shared_bytes = 1 << 20);
    uint32_t blocks = 1;
    OK(gpusync_kernel_capacity(kernel, 32, launch.shared_bytes, &blocks));
    ck_assert_uint_eq(blocks, 0);
    CONTAINS(gpusync_error_message(), "1048576 bytes of dynamic shared memory do not fit a block");
    const size_t most = strtoul(strrchr(gpusync_error_message(), ' '), NULL, 10);
    FAILS(gpusync_launch(kernel, &launch, &(struct program_arguments){0},
                         sizeof(struct program_arguments)),
          GPUSYNC_NOT_RESIDENT, "only 0 fit at once: 1048576 bytes");
    launch.shared_bytes = most + 1;
    FAILS(gpusync_launch_capacity(kernel, &launch, &blocks), GPUSYNC_NOT_RESIDENT, "the most is");
    launch.shared_bytes = most;
    OK(gpusync_launch_capacity(kernel, &launch, &blocks));
    ck_assert_uint_gt(blocks, 0);

    launch.cluster[1] = 2;
    if (gpusync_context_device(context)->backend != GPUSYNC_BACKEND_CUDA)
        FAILS(gpusync_launch_capacity(kernel, &launch, &blocks), GPUSYNC_UNSUPPORTED,
              "has no clusters");
    FAILS(gpusync_launch_capacity(kernel, NULL, &blocks), GPUSYNC_MISUSE, "options is NULL");
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("program");
    TCase *tests = add_case(suite, "program");
    tcase_add_test(tests, globals_last_between_launches_and_are_fresh_on_each_load);
    tcase_add_test(tests, host_reads_and_writes_globals_by_name);
    tcase_add_test(tests, read_of_one_word_past_a_global_is_refused);
    tcase_add_test(tests, dynamic_shared_memory_is_the_blocks);
    tcase_add_test(tests, constructors_and_destructors_run_once_in_order);
    tcase_add_test(tests, bad_images_say_what_is_wrong);
    tcase_add_test(tests, image_for_another_cpu_is_refused);
    tcase_add_test(tests, capacity_of_0_says_what_would_fit);
    return suite;
}
