/* The system barrier. */
#include "ranks.h"

const char image_name[] = "lsa";

#define RANKS 3
#define FIRST_RANK_BLOCKS 2U
#define THREADS 33U

/* A block that returns before a round. */
struct fault {
    uint32_t rank;
    uint32_t block;
    uint32_t round;
    bool is_patient; /* otherwise its own grid, and only that, has a short deadline */
};

static struct local_ranks ranks;
static struct system_arguments arguments[RANKS];
static struct shape shapes[RANKS];
static gpusync_grid *grids[RANKS];

/* Launches the ranks, each with one more block than the last. */
static void start(uint32_t rounds, struct fault fault)
{
    ranks = (struct local_ranks){
        .count = RANKS, .indices = 2, .threads = THREADS, .timeout_ns = PATIENT_NS};
    open_ranks(&ranks);
    kernel_named("lsa_system");
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        const bool faulty = rank == fault.rank;
        arguments[rank] = (struct system_arguments){.views = ranks.views[rank],
                                                    .exercise = make_exercise(4 * THREADS, rounds),
                                                    .first_rank_blocks = FIRST_RANK_BLOCKS};
        arguments[rank].exercise.absent = faulty ? fault.block : NOBODY;
        arguments[rank].exercise.absent_round = fault.round;
        shapes[rank] = SHAPE(FIRST_RANK_BLOCKS + rank, THREADS);
        OK(gpusync_grid_create(
            context, 4, OPTIONS(.timeout_ns = faulty && !fault.is_patient ? BRIEF_NS : PATIENT_NS),
            &grids[rank]));
        OK(gpusync_grid_get_view(grids[rank], 0, &arguments[rank].grid));
        OK(gpusync_stream_create(context, &shapes[rank].stream));
    }
    for (uint32_t rank = 0; rank < RANKS; rank++)
        LAUNCH("lsa_system", shapes[rank], arguments[rank]);
}

/* Checks how every thread that stayed has ended. */
static void expect_end(gpusync_status status, uint32_t passed)
{
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        struct exercise *exercise = &arguments[rank].exercise;
        const bool lost_one = exercise->absent != NOBODY;
        begin_part("rank %u", rank);
        gpusync_stream_destroy(context, shapes[rank].stream);
        if (lost_one)
            OK(gpusync_memory_zero(context, exercise->outcomes + (size_t)exercise->absent * THREADS,
                                   THREADS * sizeof(struct outcome)));
        EXPECT(exercise, threads_in(shapes[rank]), threads_in(shapes[rank]) - lost_one * THREADS,
               status, passed);
        ck_assert_int_eq(gpusync_lsa_status(ranks.barriers[rank]), status);
        gpusync_grid_destroy(grids[rank]);
    }
    close_ranks(&ranks);
}

START_TEST(system_barrier_joins_grids_of_different_sizes)
{
    const uint32_t rounds = scaled(2000, 30);
    start(rounds, (struct fault){.rank = NOBODY});
    expect_end(GPUSYNC_OK, rounds);
}
END_TEST

static const struct {
    const char *name;
    uint32_t block;
} missing[] = {{"the first", 0}, {"the last", 3}};

START_TEST(missing_block_on_one_rank_times_out_every_rank)
{
    start(9, (struct fault){.rank = 2, .block = missing[_i].block, .round = 4});
    const uint64_t start_ns = now_ns();
    expect_end(GPUSYNC_TIMEOUT, 3);
    expect_prompt_since(start_ns);
}
END_TEST

static const struct {
    const char *name;
    uint32_t block;
    int32_t aborted_rank;
} aborts[] = {{"its own, which lacks its first block", 0, 2},
              {"its own, which lacks its last", 3, 2},
              {"another's", 3, 0}};

START_TEST(abort_of_the_lsa_barrier_frees_a_grid_that_lacks_a_block)
{
    start(9, (struct fault){.rank = 2, .block = aborts[_i].block, .round = 4, .is_patient = true});
    await_report("round 7: 3 of 4 blocks waiting");
    const uint64_t start_ns = now_ns();
    gpusync_lsa_abort(ranks.barriers[aborts[_i].aborted_rank]);
    expect_end(GPUSYNC_ABORTED, 3);
    expect_prompt_since(start_ns);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("system");
    TCase *tests = add_case(suite, "system");
    tcase_add_test(tests, system_barrier_joins_grids_of_different_sizes);
    ADD_ROWS(tests, missing_block_on_one_rank_times_out_every_rank, missing);
    ADD_ROWS(tests, abort_of_the_lsa_barrier_frees_a_grid_that_lacks_a_block, aborts);
    return suite;
}
