/* The barriers among ranks of one process. */
#include <gpusync/device/types.h>
#include <gpusync/private/state.h>

#include "ranks.h"

const char image_name[] = "lsa";

_Static_assert(sizeof(gpusync_lsa_view) == 96 && _Alignof(gpusync_lsa_view) == 8, "view");
_Static_assert(sizeof(gpusync_lsa_session) == 320 && _Alignof(gpusync_lsa_session) == 8, "session");

static struct local_ranks ranks;

struct setting {
    int32_t ranks;
    uint32_t indices;
    uint32_t threads;
    uint32_t rounds;
};

#define OPEN_FOR(...) open_for((struct setting){__VA_ARGS__})

static struct lsa_arguments open_for(struct setting setting)
{
    ranks = (struct local_ranks){.count = setting.ranks,
                                 .indices = setting.indices,
                                 .threads = setting.threads,
                                 .timeout_ns = PATIENT_NS};
    open_ranks(&ranks);
    return lsa_arguments_for(&ranks, setting.rounds);
}

static void run_healthy(const struct lsa_arguments *arguments, uint32_t threads, uint32_t size)
{
    const uint32_t blocks = (uint32_t)ranks.count * ranks.indices;
    change_salt_on(NULL, &arguments->exercise);
    RUN("lsa_rounds", SHAPE(blocks, threads), *arguments);
    EXPECT(&arguments->exercise, blocks * threads, blocks * size, GPUSYNC_OK,
           arguments->exercise.rounds);
    ck_assert(!gpusync_context_failed(context));
}

static const int32_t rank_counts[] = {1, 2, 3, 8, 72, MOST_RANKS};

/* Each kind is also a later launch on the same barrier, which must still wait. */
START_TEST(ranks_wait_for_the_late_one_under_each_kind)
{
    const uint32_t count = (uint32_t)rank_counts[_i];
    struct lsa_arguments arguments =
        OPEN_FOR(.ranks = rank_counts[_i], .indices = 1, .threads = GROUP_BLOCK,
                 .rounds = scaled(1000, count > 8 ? 2 : 20));
    begin_part("each kind of group");
    if (!skip_part_if(!affordable(count, GROUP_BLOCK), TOO_LARGE) &&
        !skip_part_if(on_cpu() && count == MOST_RANKS, TOO_SLOW))
        for (size_t i = 0; i < COUNT_OF(acting_kinds); i++) {
            uint32_t size = 0;
            arguments.exercise.group = group_of_kind(acting_kinds[i], &size);
            run_healthy(&arguments, GROUP_BLOCK, size);
        }
    begin_part("blocks of 3");
    arguments.exercise.group.kind = KIND_BLOCK;
    run_healthy(&arguments, 3, 3);
    close_ranks(&ranks);
}
END_TEST

START_TEST(split_sub_team_and_one_call_forms_wait_too)
{
    const struct {
        const char *name;
        enum lsa_mode mode;
    } forms[] = {
        {"arrive and wait", LSA_SPLIT},  {"inner teams", LSA_INNER},   {"sync", LSA_SYNC},
        {"outer teams", LSA_OUTER},      {"teams in turn", LSA_MIXED}, {"one call", LSA_ONCE},
        {"link check", LSA_CHECK_LINKS}, {"own fences", LSA_FENCES}};
    struct lsa_arguments arguments =
        OPEN_FOR(.ranks = 6, .indices = 2, .threads = 40, .rounds = scaled(3000, 40));
    arguments.inner_size = 3;
    arguments.exercise.timeout_ns = PATIENT_NS;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        begin_part("%s", forms[i].name);
        arguments.exercise.mode = forms[i].mode;
        run_healthy(&arguments, 40, 40);
    }
    close_ranks(&ranks);
}
END_TEST

/* The second inner team fails, and meanwhile the first does all its rounds. */
START_TEST(one_teams_failure_leaves_another_alone)
{
    struct lsa_arguments arguments = OPEN_FOR(.ranks = 4, .indices = 1, .threads = 8, .rounds = 20);
    arguments.inner_size = 2;
    arguments.exercise.mode = LSA_INNER;
    arguments.exercise.timeout_ns = BRIEF_NS;
    arguments.exercise.absent = 3;
    arguments.exercise.absent_round = 2;
    RUN("lsa_rounds", SHAPE(4, 8), arguments);
    EXPECT(&arguments.exercise, 16, 16, GPUSYNC_OK, 20);
    EXPECT(&arguments.exercise, 24, 8, GPUSYNC_TIMEOUT, 1);
    OK(gpusync_lsa_status(ranks.barriers[1]));
    close_ranks(&ranks);
}
END_TEST

START_TEST(thousands_of_indices_are_independent)
{
    struct lsa_arguments arguments =
        OPEN_FOR(.ranks = 2, .indices = 4096, .threads = 1, .rounds = 2);
    begin_part("indices from 100 on");
    const uint32_t indices = skip_part_if(!affordable(2 * 4096, 1), TOO_LARGE) ? 100 : 4096;
    begin_part("%u indices", indices);
    struct shape shape = SHAPE(2 * indices, 1);
    shape.unchecked = true; /* neighbouring blocks pair up, so they need not all fit */
    arguments.exercise.late_every = 0;
    RUN("lsa_rounds", shape, arguments);
    EXPECT(&arguments.exercise, shape.grid[0], shape.grid[0], GPUSYNC_OK, 2);
    ck_assert_uint_le(gpusync_lsa_state_size(128, 4096), 17 * 128 * 4096);
    close_ranks(&ranks);
}
END_TEST

static void set_epochs(uint64_t epoch)
{
    const uint32_t to_sent = gpusync_priv_lsa_to_sent(ranks.count);
    uint64_t words[32] = {0};
    for (int rank = 0; rank < ranks.count; rank++) {
        for (int i = 0; i < ranks.count; i++)
            words[i] = words[to_sent + (uint32_t)i] =
                i == rank ? 0 : epoch * GPUSYNC_PRIV_LSA_EPOCH;
        OK(gpusync_memory_copy(context, gpusync_priv_lsa_inboxes(ranks.views[rank].lsa.priv_local),
                               words, (to_sent + (size_t)ranks.count) * sizeof *words));
    }
}

static const struct {
    const char *name;
    uint64_t epoch;
} wraps[] = {{"at 2^31", 1ULL << 31},
             {"at 2^32", 1ULL << 32},
             {"at 2^60", 1ULL << 60},
             {"at 2^61", 1ULL << 61}};

START_TEST(epoch_survives_wraparound)
{
    struct lsa_arguments arguments = OPEN_FOR(.ranks = 3, .indices = 1, .threads = 5, .rounds = 12);
    arguments.exercise.late_every = 1;
    set_epochs(wraps[_i].epoch - 6);
    run_healthy(&arguments, 5, 5);

    set_epochs(wraps[_i].epoch - 6);
    arguments.exercise.absent = 1;
    arguments.exercise.absent_round = 6;
    arguments.exercise.timeout_ns = BRIEF_NS;
    RUN("lsa_rounds", SHAPE(3, 5), arguments);
    FAILS(gpusync_lsa_status(ranks.barriers[0]), GPUSYNC_TIMEOUT, "; rank 1 has not arrived");
    close_ranks(&ranks);
}
END_TEST

START_TEST(graph_replays_with_varying_grid_sizes)
{
    const uint32_t times = UNDER_TSAN && on_cpu() ? 20 : 1000;
    struct lsa_arguments arguments = OPEN_FOR(.ranks = 2, .indices = 3, .threads = 4, .rounds = 2);
    arguments.exercise.late_ns = 10000;
    kernel_named("change_salt");
    kernel_named("lsa_rounds");
    void *stream = begin_capture();
    for (uint32_t indices = 1; indices <= 3; indices += 2) {
        change_salt_on(stream, &arguments.exercise);
        LAUNCH("lsa_rounds",
               ((struct shape){.grid = {2 * indices, 1, 1}, .block = {4, 1, 1}, .stream = stream}),
               arguments);
    }
    end_capture();
    replay(times);
    EXPECT(&arguments.exercise, 8, 8, GPUSYNC_OK, 4 * times);
    EXPECT(&arguments.exercise, 24, 16, GPUSYNC_OK, 2 * times);
    close_ranks(&ranks);
}
END_TEST

/* Rank 0 alone is aborted. The others are waiting for rank 3, not for it, and must still leave. */
START_TEST(failure_reaches_the_peers_and_lasts_until_reset)
{
    struct lsa_arguments arguments = OPEN_FOR(.ranks = 4, .indices = 1, .threads = 8, .rounds = 5);
    arguments.exercise.mode = LSA_IGNORE_STATUS;
    arguments.exercise.absent = 3;
    arguments.exercise.absent_round = 3;
    LAUNCH("lsa_rounds", SHAPE(4, 8), arguments);
    await_report("ranks 0-2 waiting");
    gpusync_lsa_abort(ranks.barriers[0]);
    finish(NULL);
    EXPECT(&arguments.exercise, 24, 24, GPUSYNC_ABORTED, 2);
    take_outcomes(&arguments.exercise, 32);
    FAILS(gpusync_lsa_status(ranks.barriers[2]), GPUSYNC_ABORTED, "rank 3 has not arrived");

    arguments.exercise.absent = NOBODY;
    RUN("lsa_rounds", SHAPE(4, 8), arguments);
    EXPECT(&arguments.exercise, 32, 32, GPUSYNC_ABORTED, 0);
    reset_ranks(&ranks);
    run_healthy(&arguments, 8, 8);
    close_ranks(&ranks);
}
END_TEST

START_TEST(misuse_is_a_status_with_a_reason)
{
    struct lsa_arguments arguments =
        OPEN_FOR(.ranks = 2, .indices = 2, .threads = 2 * warp_width, .rounds = 3);
    const size_t size = gpusync_lsa_state_size(2, 2);
    void *clean = download(ranks.views[0].lsa.priv_local, size);
    arguments.exercise.mode = LSA_BAD_TEAM;
    RUN("lsa_rounds", SHAPE(2, 4), arguments);
    EXPECT(&arguments.exercise, 8, 8, GPUSYNC_MISUSE, 0);
    FAILS(gpusync_lsa_status(ranks.barriers[0]), GPUSYNC_MISUSE, "a team of 2 does not fit");
    ck_assert_mem_eq(download(ranks.views[0].lsa.priv_local, size), clean, size);

    reset_ranks(&ranks);
    arguments.exercise.mode = LSA_SYNC;
    RUN("lsa_rounds", SHAPE(6, 4), arguments);
    EXPECT(&arguments.exercise, 16, 16, GPUSYNC_OK, 3);
    EXPECT(&arguments.exercise, 24, 8, GPUSYNC_MISUSE, 0);
    FAILS(gpusync_lsa_status(ranks.barriers[1]), GPUSYNC_MISUSE, "2 is out of range: there are 2");

    reset_ranks(&ranks);
    arguments.exercise.mode = LSA_FIRST_WARP_LEAVES;
    arguments.exercise.absent = 1;
    arguments.exercise.absent_round = 1;
    RUN("lsa_rounds", SHAPE(2, 2 * warp_width), arguments);
    EXPECT(&arguments.exercise, 2 * warp_width, 2 * warp_width, GPUSYNC_MISUSE, 0);
    take_outcomes(&arguments.exercise, 3 * warp_width);
    EXPECT(&arguments.exercise, 4 * warp_width, warp_width, GPUSYNC_MISUSE, 0);
    close_ranks(&ranks);
}
END_TEST

enum links {
    SOUND_LINKS,
    RANK_2_MISSES_RANK_0
};

static gpusync_window *states[3];

/* One thread adopts one heap for three ranks, which begin with a link check. */
static struct lsa_arguments adopt_heap(enum links links)
{
    gpusync_context *contexts[] = {context, context, context};
    char *heap = zeros(GPUSYNC_MEMORY_FINE_GRAINED, (size_t)4 * 8192);
    ranks = (struct local_ranks){.count = 3, .indices = 1, .threads = 8};
    OK(gpusync_domain_create_local(contexts, 3, ranks.domains));
    for (int rank = 0; rank < 3; rank++) {
        const bool astray = links == RANK_2_MISSES_RANK_0 && rank == 2;
        void *bases[] = {astray ? heap + 24576 : heap, heap + 8192, heap + 16384};
        OK(gpusync_window_adopt(ranks.domains[rank], bases, 4096, &states[rank]));
        OK(gpusync_window_adopt_flat(ranks.domains[rank], heap + 4096, 8192, 4096,
                                     &ranks.windows[rank]));
        FAILS(gpusync_lsa_create_in(states[rank], 17, NULL, &ranks.barriers[rank]), GPUSYNC_MISUSE,
              "has 4096 bytes");
        OK(gpusync_lsa_create_in(states[rank], 1, OPTIONS(.name = "heap"), &ranks.barriers[rank]));
        OK(gpusync_lsa_get_view(ranks.barriers[rank], &ranks.views[rank].lsa));
        OK(gpusync_window_get_view(ranks.windows[rank], &ranks.views[rank].window));
    }
    struct lsa_arguments arguments = lsa_arguments_for(&ranks, 10);
    arguments.exercise.mode = LSA_CHECK_LINKS;
    return arguments;
}

static void close_heap(void)
{
    close_ranks(&ranks);
    for (int rank = 0; rank < 3; rank++)
        gpusync_window_destroy(states[rank]);
}

START_TEST(barrier_works_in_an_adopted_heap)
{
    struct lsa_arguments arguments = adopt_heap(SOUND_LINKS);
    arguments.exercise.timeout_ns = PATIENT_NS;
    run_healthy(&arguments, 8, 8);
    close_heap();
}
END_TEST

START_TEST(link_check_names_a_broken_link)
{
    struct lsa_arguments arguments = adopt_heap(RANK_2_MISSES_RANK_0);
    arguments.exercise.timeout_ns = BRIEF_NS;
    RUN("lsa_rounds", SHAPE(3, 8), arguments);
    const struct outcome(*by_rank)[8] = download(arguments.exercise.outcomes, 3 * sizeof *by_rank);
    ck_assert_int_eq(by_rank[0][7].unseen_rank, 2);
    ck_assert_int_eq(by_rank[1][0].unseen_rank, -1);
    ck_assert_int_eq(by_rank[2][0].unseen_rank, -1);
    EXPECT(&arguments.exercise, 24, 24, GPUSYNC_TIMEOUT, 0);
    FAILS(gpusync_lsa_status(ranks.barriers[0]), GPUSYNC_TIMEOUT,
          "cannot see the stores of rank 2");
    close_heap();
}
END_TEST

/* Rank 1 sees everyone, and has the shorter deadline. It must still be there to hear from rank 0.
 */
START_TEST(link_check_outlasts_its_first_round_by_default)
{
    const struct lsa_arguments arguments = adopt_heap(RANK_2_MISSES_RANK_0);
    gpusync_lsa_set_timeout(ranks.barriers[0], 3 * BRIEF_NS);
    gpusync_lsa_set_timeout(ranks.barriers[1], 2 * BRIEF_NS);
    RUN("lsa_rounds", SHAPE(3, 8), arguments);
    EXPECT(&arguments.exercise, 24, 24, GPUSYNC_TIMEOUT, 0);
    FAILS(gpusync_lsa_status(ranks.barriers[0]), GPUSYNC_TIMEOUT,
          "cannot see the stores of rank 2");
    expect_time_after(gpusync_lsa_status(ranks.barriers[0]) ? gpusync_error_message() : "",
                      "timed out after ", 3 * BRIEF_NS / MS, PATIENT_NS / MS);
    close_heap();
}
END_TEST

static void reset_own_choice(int32_t rank, void *sets)
{
    FAILS(gpusync_lsa_reset(((struct local_ranks *)sets)[rank].barriers[rank]), GPUSYNC_MISMATCH,
          "are resetting different barriers");
}

START_TEST(ranks_must_reset_the_same_set)
{
    const struct lsa_arguments arguments =
        OPEN_FOR(.ranks = 2, .indices = 1, .threads = 8, .rounds = 9);
    struct local_ranks sets[] = {ranks, ranks};
    on_threads(2, equip_rank, &sets[1]);
    run_healthy(&arguments, 8, 8);
    on_threads(2, reset_own_choice, sets);
    run_healthy(&arguments, 8, 8);
    for (int rank = 0; rank < 2; rank++)
        sets[1].domains[rank] = NULL;
    close_ranks(&sets[1]);
    close_ranks(&ranks);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("lsa");
    TCase *tests = add_case(suite, "lsa");
    for (int i = 0; i < (int)COUNT_OF(rank_counts); i++)
        add_row(tests, ranks_wait_for_the_late_one_under_each_kind, i, "team of %d",
                rank_counts[i]);
    tcase_add_test(tests, split_sub_team_and_one_call_forms_wait_too);
    tcase_add_test(tests, one_teams_failure_leaves_another_alone);
    tcase_add_test(tests, thousands_of_indices_are_independent);
    ADD_ROWS(tests, epoch_survives_wraparound, wraps);
    tcase_add_test(tests, graph_replays_with_varying_grid_sizes);
    tcase_add_test(tests, failure_reaches_the_peers_and_lasts_until_reset);
    tcase_add_test(tests, misuse_is_a_status_with_a_reason);
    tcase_add_test(tests, barrier_works_in_an_adopted_heap);
    tcase_add_test(tests, link_check_names_a_broken_link);
    tcase_add_test(tests, link_check_outlasts_its_first_round_by_default);
    tcase_add_test(tests, ranks_must_reset_the_same_set);
    return suite;
}
