/* Runs the code of the README and the manual, as blocks.py takes it from the pages. A function
 * there that no test here calls twice fails the last one. */
#include <sys/mman.h>

#include <gpusync/gpusync.h>

/* Calls by function. Check runs each test in a process of its own, so this is shared memory. */
static uint32_t *calls;
#define ON_ENTRY(function) calls[function]++
#define HOST_BLOCKS
#include "manual_blocks.h"

/* After the blocks, whose parameters would shadow the harness's globals. */
#include "manual.h"
#include "ranks.h"

#define BLOCKS 2U
#define RANKS 3

const char image_name[] = "manual";

static void add_device_calls(void)
{
    uint32_t on_device[FUNCTIONS];
    OK(gpusync_program_read(program, "calls", on_device, sizeof on_device));
    for (uint32_t function = 0; function < FUNCTIONS; function++)
        calls[function] += on_device[function];
}

static size_t results_size(struct shape shape)
{
    return sizeof(struct result) * threads_in(shape) * ROUNDS;
}

static void expect_result(const struct result *results, uint32_t thread, uint32_t round,
                          gpusync_status status, float value)
{
    const struct result got = results[thread * ROUNDS + round];
    if (got.status != status || got.value != value)
        ck_abort_msg("call %u gave thread %u %s and %.1f; wanted %s and %.1f", round + 1, thread,
                     gpusync_status_name(got.status), got.value, gpusync_status_name(status),
                     value);
}

/* The kernel has no output. But the report of one more round, which fails, gives its number. */
START_TEST(iterate_passes_every_round_of_two_launches)
{
    gpusync_grid *grid = NULL;
    gpusync_grid_view view;
    OK(make_barrier(context, &grid, &view));
    gpusync_grid_set_timeout(grid, DEADLINE_NS);
    RUN("iterate", SHAPE(BLOCKS, warp_width + 1), view);
    RUN("iterate", SHAPE(BLOCKS, warp_width + 1), view);
    OK(gpusync_grid_status(grid));

    gpusync_grid_set_timeout(grid, BRIEF_NS);
    RUN("miss_a_round", SHAPE(BLOCKS, 1), view);
    FAILS(gpusync_grid_status(grid), GPUSYNC_TIMEOUT, "\"halo\", round 2001:");
    gpusync_grid_destroy(grid);
}
END_TEST

START_TEST(make_barrier_gives_barriers_that_fail_apart)
{
    gpusync_grid *failing = NULL;
    gpusync_grid *healthy = NULL;
    gpusync_grid_view failing_view;
    gpusync_grid_view healthy_view;
    OK(make_barrier(context, &failing, &failing_view));
    OK(make_barrier(context, &healthy, &healthy_view));
    gpusync_grid_set_timeout(failing, BRIEF_NS);
    gpusync_grid_set_timeout(healthy, DEADLINE_NS);
    RUN("miss_a_round", SHAPE(BLOCKS, 1), failing_view);
    RUN("iterate", SHAPE(BLOCKS, 1), healthy_view);
    FAILS(gpusync_grid_status(failing), GPUSYNC_TIMEOUT, "block (1,0,0)");
    OK(gpusync_grid_status(healthy));
    gpusync_grid_destroy(failing);
    gpusync_grid_destroy(healthy);
}
END_TEST

START_TEST(two_warps_of_three_get_their_mean_in_every_call)
{
    const uint32_t threads = 3 * warp_width;
    const uint32_t members = 2 * warp_width;
    const struct shape shape = SHAPE(BLOCKS, threads);
    const struct means_arguments arguments = {zeros(GPUSYNC_MEMORY_DEVICE, results_size(shape))};
    RUN("take_means", shape, arguments);

    const struct result *results = download(arguments.results, results_size(shape));
    for (uint32_t round = 0; round < ROUNDS; round++)
        for (uint32_t thread = 0; thread < threads_in(shape); thread++) {
            const uint32_t first = thread / threads * threads;
            const float mean = (INPUT(round, first) + INPUT(round, first + members - 1)) / 2;
            if (thread - first < members)
                expect_result(results, thread, round, GPUSYNC_OK, mean);
            else
                expect_result(results, thread, round, GPUSYNC_MISUSE, INPUT(round, thread));
        }
}
END_TEST

START_TEST(each_block_reads_the_next_rank_in_every_call)
{
    const uint32_t threads = warp_width + 1;
    struct local_ranks ranks = {
        .count = RANKS, .indices = BLOCKS, .threads = threads, .timeout_ns = DEADLINE_NS};
    struct ring_arguments arguments[RANKS];
    struct shape shapes[RANKS];
    open_ranks(&ranks);
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        shapes[rank] = SHAPE(BLOCKS, threads);
        OK(gpusync_stream_create(context, &shapes[rank].stream));
        arguments[rank] =
            (struct ring_arguments){ranks.views[rank].lsa, ranks.views[rank].window,
                                    zeros(GPUSYNC_MEMORY_DEVICE, results_size(shapes[rank]))};
    }
    for (uint32_t rank = 0; rank < RANKS; rank++)
        LAUNCH("read_round_the_ring", shapes[rank], arguments[rank]);
    for (uint32_t rank = 0; rank < RANKS; rank++)
        finish(shapes[rank].stream);

    for (uint32_t rank = 0; rank < RANKS; rank++) {
        const struct result *results =
            download(arguments[rank].results, results_size(shapes[rank]));
        for (uint32_t round = 0; round < ROUNDS; round++)
            for (uint32_t thread = 0; thread < BLOCKS * threads; thread++) {
                const uint32_t owner = (rank + 1) % RANKS * BLOCKS + thread / threads;
                expect_result(results, thread, round, GPUSYNC_OK, INPUT(round, owner));
            }
        gpusync_stream_destroy(context, shapes[rank].stream);
    }
    close_ranks(&ranks);
}
END_TEST

START_TEST(each_value_passes_through_the_slot)
{
    const struct shape shape = SHAPE(BLOCKS, 1);
    gpusync_watch *watch = NULL;
    struct relay_arguments arguments = {.relay = zeros(GPUSYNC_MEMORY_DEVICE, sizeof(struct relay)),
                                        .results =
                                            zeros(GPUSYNC_MEMORY_DEVICE, results_size(shape))};
    OK(gpusync_watch_create(context, OPTIONS(.timeout_ns = DEADLINE_NS), &watch));
    OK(gpusync_watch_get_view(watch, &arguments.watch));
    RUN("relay_values", shape, arguments);
    const struct result *results = download(arguments.results, results_size(shape));
    for (uint32_t round = 0; round < ROUNDS; round++)
        for (uint32_t thread = 0; thread < BLOCKS; thread++)
            expect_result(results, thread, round, GPUSYNC_OK, INPUT(round, 0));
    gpusync_watch_destroy(watch);
}
END_TEST

START_TEST(no_tile_loses_its_part_of_the_row)
{
    const uint32_t width = warp_width / 2;
    const uint32_t tiles = 4;
    gpusync_lock *locks = NULL;
    struct row_arguments arguments = {.width = width,
                                      .row = zeros(GPUSYNC_MEMORY_DEVICE, width * sizeof(float))};
    OK(gpusync_lock_create(context, 1, OPTIONS(.timeout_ns = DEADLINE_NS), &locks));
    OK(gpusync_lock_get_view(locks, &arguments.locks));
    RUN("add_to_one_row", SHAPE(BLOCKS, tiles * width), arguments);
    OK(gpusync_lock_status(locks));
    float sum = 0;
    for (uint32_t round = 0; round < ROUNDS; round++)
        sum += INPUT(round, 0) * (float)(BLOCKS * tiles);
    const float *row = download(arguments.row, width * sizeof(float));
    for (uint32_t i = 0; i < width; i++)
        ck_assert_float_eq(row[i], sum);
    gpusync_lock_destroy(locks);
}
END_TEST

static int gather_alone(void *user, const void *send, void *receive, size_t size)
{
    (void)user;
    memcpy(receive, send, size);
    return 0;
}

START_TEST(join_gives_barriers_that_outlive_the_domain_handle)
{
    for (int call = 0; call < 2; call++) {
        gpusync_lsa *barriers = NULL;
        OK(join(context, 0, 1, gather_alone, &barriers));
        OK(gpusync_lsa_reset(barriers));
        gpusync_lsa_destroy(barriers);
    }
}
END_TEST

START_TEST(barrier_from_pool_is_ready_on_its_stream)
{
    gpusync_allocator pool;
    void *streams[2] = {NULL};
    OK(gpusync_allocator_init(context, GPUSYNC_MEMORY_DEVICE, &pool));
    OK(gpusync_stream_create(context, &streams[1]));
    for (int call = 0; call < 2; call++) {
        gpusync_grid *barrier = NULL;
        gpusync_grid_view view;
        OK(barrier_from_pool(context, &pool, streams[call], &barrier));
        OK(gpusync_grid_get_view(barrier, 0, &view));
        RUN("iterate", ((struct shape){{2, 1, 1}, {1, 1, 1}, .stream = streams[call]}), view);
        OK(gpusync_grid_status(barrier));
        gpusync_grid_destroy(barrier);
    }
    gpusync_stream_destroy(context, streams[1]);
}
END_TEST

START_TEST(every_function_has_been_called_twice)
{
    const char *const names[FUNCTIONS] = {FUNCTION_NAMES};
    for (uint32_t function = 0; function < FUNCTIONS; function++)
        ck_assert_msg(calls[function] >= 2, "%s ran %u times; tests/manual must run it twice",
                      names[function], calls[function]);
}
END_TEST

Suite *make_suite(void)
{
    calls = mmap(NULL, FUNCTIONS * sizeof *calls, PROT_READ | PROT_WRITE,
                 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (calls == MAP_FAILED)
        abort();
    Suite *suite = suite_create("manual");
    TCase *tests = add_case(suite, "manual");
    tcase_add_checked_fixture(tests, NULL, add_device_calls);
    /* Less than the default deadline, which is that of a wait that the manual's code sets up. */
    tcase_set_timeout(tests, 20);
    tcase_add_test(tests, iterate_passes_every_round_of_two_launches);
    tcase_add_test(tests, make_barrier_gives_barriers_that_fail_apart);
    tcase_add_test(tests, two_warps_of_three_get_their_mean_in_every_call);
    tcase_add_test(tests, each_block_reads_the_next_rank_in_every_call);
    tcase_add_test(tests, each_value_passes_through_the_slot);
    tcase_add_test(tests, no_tile_loses_its_part_of_the_row);
    tcase_add_test(tests, join_gives_barriers_that_outlive_the_domain_handle);
    tcase_add_test(tests, barrier_from_pool_is_ready_on_its_stream);
    tcase_add_test(tests, every_function_has_been_called_twice);
    return suite;
}
