/* Teams, windows and the barriers among ranks of one process. */
#include <gpusync/device/types.h>
#include <gpusync/private/state.h>

#include "ranks.h"

const char image_name[] = "lsa";

_Static_assert(sizeof(gpusync_lsa_view) == 96 && _Alignof(gpusync_lsa_view) == 8, "view");
_Static_assert(sizeof(gpusync_lsa_session) == 320 && _Alignof(gpusync_lsa_session) == 8, "session");

#define BASE 0x7000000000U
#define GIB4 0x100000000U

static const struct {
    int32_t lsa_rank;
    gpusync_team team;
    int32_t peer;
    uint64_t spacing;
    uint64_t offset;
    uint64_t address;
    bool in_range;
} pointers[] = {{0, {8, 0, 1}, 0, GIB4, 0, 0x7000000000, true},
                {3, {8, 3, 1}, 3, GIB4, 0, 0x7300000000, true},
                {3, {8, 3, 1}, 4, GIB4, 0, 0x7400000000, true},
                {3, {8, 3, 1}, 7, GIB4, 16, 0x7700000010, true},
                {3, {8, 3, 1}, 0, GIB4, 16, 0x7000000010, true},
                {7, {8, 7, 1}, 6, GIB4, 0x80000000, 0x7680000000, true},
                {2, {4, 1, 2}, 1, GIB4, 8, 0x7200000008, true},
                {2, {4, 1, 2}, 3, GIB4, 8, 0x7600000008, true},
                {5, {4, 2, 2}, 0, GIB4, 8, 0x7100000008, true},
                {5, {4, 2, 2}, 3, 2 * GIB4, 0xFFFFFFFF, 0x7EFFFFFFFF, true},
                {6, {4, 2, 1}, 0, GIB4, 0, 0x7400000000, true},
                {6, {4, 2, 1}, 3, 3 * GIB4, 0x100000000, 0x8600000000, true},
                {4, {2, 0, 1}, 1, 16 * GIB4, 0x234567890, 0xC234567890, true},
                {0, {8, 0, 1}, 1, 65535 * GIB4, 0, 0x1006F00000000, true},
                {0, {8, 0, 1}, 7, 65535 * GIB4, 0xFFFFFFFF, 0x70069FFFFFFFF, true},
                {7, {4, 3, 2}, 0, 65535 * GIB4, 0x80000000, 0x1006F80000000, true},
                {7, {4, 3, 2}, 2, 65535 * GIB4, 0x100000001, 0x5006C00000001, true},
                {1, {8, 1, 1}, 2, GIB4, 0xFFFFFFF8, 0x72FFFFFFF8, true},
                {1, {8, 1, 1}, 2, GIB4, 0xFFFFFFFF, 0x72FFFFFFFF, false},
                {1, {8, 1, 1}, 2, GIB4, 0x100000000, 0x7300000000, false},
                {1, {4, 1, 1}, 4, GIB4, 0, 0x7400000000, false},
                {5, {4, 1, 1}, -1, GIB4, 0, 0x7300000000, false},
                {6, {4, 1, 2}, 2, GIB4, 0, 0x7800000000, false}};

START_TEST(peer_pointers_have_their_literal_addresses)
{
    for (size_t i = 0; i < 2 * COUNT_OF(pointers); i++) {
        const __typeof__(*pointers) *want = &pointers[i / 2];
        struct pointer_case one = {.team = want->team, .peer = want->peer, .offset = want->offset};
        gpusync_domain *domain = NULL;
        gpusync_window *window = NULL;
        void *bases[8];
        for (uint64_t rank = 0; rank < 8; rank++)
            bases[rank] = (void *)(BASE + rank * want->spacing);
        if (i % 2 && want->address >= BASE + 8 * want->spacing)
            continue; /* the unchecked form would read past the table */
        OK(gpusync_domain_create(context,
                                 &(gpusync_domain_options){.size = sizeof(gpusync_domain_options),
                                                           .rank = want->lsa_rank,
                                                           .ranks = 8},
                                 &domain));
        OK(i % 2 ? gpusync_window_adopt(domain, bases, want->spacing, &window)
                 : gpusync_window_adopt_flat(domain, bases[0], want->spacing, want->spacing,
                                             &window));
        OK(gpusync_window_get_view(window, &one.window));
        const struct pointer_arguments arguments = {upload(&one, sizeof one)};
        RUN("lsa_pointers", SHAPE(1, 1), arguments);
        const struct pointer_case *got = download(arguments.cases, sizeof one);
        ck_assert_msg(
            got->unchecked == want->address && got->checked == (want->in_range ? want->address : 0),
            "case %zu gave %#zx and %#zx", i / 2, (size_t)got->unchecked, (size_t)got->checked);
        gpusync_window_destroy(window);
        gpusync_domain_destroy(domain);
    }
}
END_TEST

START_TEST(teams_factor_and_translate)
{
    const int32_t want[] = {24, 15, 1, 12,         7,          1, 3, 1,   1,
                            4,  2,  3, GPUSYNC_OK, GPUSYNC_OK, 9, 0, 320, 8};
    const struct team_arguments arguments = {
        {.lsa_rank = 7, .lsa_size = 12, .world_rank = 15, .world_size = 24},
        3,
        zeros(GPUSYNC_MEMORY_DEVICE, sizeof want)};
    RUN("lsa_teams", SHAPE(1, 1), arguments);
    ck_assert_mem_eq(download(arguments.results, sizeof want), want, sizeof want);

    const gpusync_team all = {12, 7, 1};
    const gpusync_team outer = {4, 2, 3};
    gpusync_team team = {-1, -1, -1};
    ck_assert_int_eq(gpusync_team_inner(&team, &all, 5), GPUSYNC_MISUSE);
    ck_assert_int_eq(gpusync_team_outer(&team, &all, 0), GPUSYNC_MISUSE);
    ck_assert_int_eq(team.size, -1);
    ck_assert_int_eq(gpusync_team_translate(&all, 10, &outer), 3);
    ck_assert_int_eq(gpusync_team_translate(&all, 9, &outer), -1);
    ck_assert_int_eq(gpusync_team_translate(&all, 12, &outer), -1);
    ck_assert(gpusync_team_contains(&outer, &all, 1));
}
END_TEST

static struct local_ranks ranks;

static struct lsa_arguments open_for(int32_t count, uint32_t indices, uint32_t threads,
                                     uint32_t rounds)
{
    ranks = (struct local_ranks){
        .count = count, .indices = indices, .threads = threads, .timeout_ns = PATIENT_NS};
    open_ranks(&ranks);
    return lsa_arguments_for(&ranks, rounds);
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

static const int32_t rank_counts[] = {1, 2, 3, 8, 72, 128};

/* Each kind is also a later launch on the same barrier, which must still wait. */
START_TEST(ranks_wait_for_the_late_one_under_each_kind)
{
    const uint32_t count = (uint32_t)rank_counts[_i];
    struct lsa_arguments arguments =
        open_for(rank_counts[_i], 1, GROUP_BLOCK, scaled(1000, count > 8 ? 2 : 20));
    for (uint32_t kind = 0; kind < KINDS; kind++) {
        uint32_t size = 0;
        arguments.exercise.group = group_of_kind(kind, &size);
        if (kind != KIND_ACTIVE && affordable(count, GROUP_BLOCK) && (count < 128 || !on_cpu()))
            run_healthy(&arguments, GROUP_BLOCK, size);
    }
    arguments.exercise.group.kind = KIND_BLOCK;
    run_healthy(&arguments, 3, 3);
    close_ranks(&ranks);
}
END_TEST

START_TEST(split_sub_team_and_one_call_forms_wait_too)
{
    const uint32_t modes[] = {LSA_SPLIT, LSA_INNER, LSA_SYNC,        LSA_OUTER,
                              LSA_MIXED, LSA_ONCE,  LSA_CHECK_LINKS, LSA_FENCES};
    struct lsa_arguments arguments = open_for(6, 2, 40, scaled(3000, 40));
    arguments.inner_size = 3;
    arguments.exercise.timeout_ns = PATIENT_NS;
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        arguments.exercise.mode = modes[i];
        run_healthy(&arguments, 40, 40);
    }
    close_ranks(&ranks);
}
END_TEST

/* The second inner team fails, and meanwhile the first does all its rounds. */
START_TEST(one_teams_failure_leaves_another_alone)
{
    struct lsa_arguments arguments = open_for(4, 1, 8, 20);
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
    struct lsa_arguments arguments = open_for(2, 4096, 1, 2);
    struct shape shape = SHAPE(2 * scaled(4096, UNDER_TSAN ? 100 : 4096), 1);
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

START_TEST(epoch_survives_wraparound)
{
    const uint64_t wraps[] = {1ULL << 31, 1ULL << 32, 1ULL << 60, 1ULL << 61};
    struct lsa_arguments arguments = open_for(3, 1, 5, 12);
    arguments.exercise.late_every = 1;
    set_epochs(wraps[_i] - 6);
    run_healthy(&arguments, 5, 5);

    set_epochs(wraps[_i] - 6);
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
    const uint32_t times = scaled(1000, UNDER_TSAN ? 20 : 1000);
    struct lsa_arguments arguments = open_for(2, 3, 4, 2);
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
    struct lsa_arguments arguments = open_for(4, 1, 8, 5);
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
    struct lsa_arguments arguments = open_for(2, 2, 2 * warp_width, 3);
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

/* One thread adopts one heap for three ranks. If @p broken, rank 2's stores miss rank 0. */
static struct lsa_arguments adopt_heap(bool broken, gpusync_window **states)
{
    gpusync_context *contexts[] = {context, context, context};
    char *heap = zeros(GPUSYNC_MEMORY_FINE_GRAINED, (size_t)4 * 8192);
    ranks = (struct local_ranks){.count = 3, .indices = 1, .threads = 8};
    OK(gpusync_domain_create_local(contexts, 3, ranks.domains));
    for (int rank = 0; rank < 3; rank++) {
        void *bases[] = {broken && rank == 2 ? heap + 24576 : heap, heap + 8192, heap + 16384};
        OK(gpusync_window_adopt(ranks.domains[rank], bases, 4096, &states[rank]));
        OK(gpusync_window_adopt_flat(ranks.domains[rank], heap + 4096, 8192, 4096,
                                     &ranks.windows[rank]));
        FAILS(gpusync_lsa_create_in(states[rank], 17, NULL, &ranks.barriers[rank]), GPUSYNC_MISUSE,
              "has 4096 bytes");
        OK(gpusync_lsa_create_in(states[rank], 1, OPTIONS(.name = "heap"), &ranks.barriers[rank]));
        OK(gpusync_lsa_get_view(ranks.barriers[rank], &ranks.views[rank].lsa));
        OK(gpusync_window_get_view(ranks.windows[rank], &ranks.views[rank].window));
    }
    return lsa_arguments_for(&ranks, 10);
}

START_TEST(adopted_heap_works_and_a_broken_link_is_named)
{
    gpusync_window *states[3];
    struct lsa_arguments arguments = adopt_heap(_i, states);
    arguments.exercise.mode = LSA_CHECK_LINKS;
    arguments.exercise.timeout_ns = _i ? BRIEF_NS : PATIENT_NS;
    if (_i) {
        RUN("lsa_rounds", SHAPE(3, 8), arguments);
        const struct outcome *outcomes =
            download(arguments.exercise.outcomes, 24 * sizeof *outcomes);
        ck_assert(outcomes[7].note == 1 + 2 && outcomes[8].note == 0 && outcomes[16].note == 0);
        EXPECT(&arguments.exercise, 24, 24, GPUSYNC_TIMEOUT, 0);
        FAILS(gpusync_lsa_status(ranks.barriers[0]), GPUSYNC_TIMEOUT,
              "cannot see the stores of rank 2");
    } else {
        run_healthy(&arguments, 8, 8);
    }
    close_ranks(&ranks);
    for (int rank = 0; rank < 3; rank++)
        gpusync_window_destroy(states[rank]);
}
END_TEST

/* Rank r has 2 + r blocks, on a stream of its own. */
START_TEST(system_barrier_joins_grids_of_different_sizes)
{
    const uint32_t rounds = scaled(2000, 30);
    struct system_arguments arguments[3];
    struct shape shapes[3];
    gpusync_grid *grids[3];
    open_for(3, 2, 33, 1);
    kernel_named("lsa_system");
    for (uint32_t rank = 0; rank < 3; rank++) {
        arguments[rank] = (struct system_arguments){.views = ranks.views[rank],
                                                    .exercise = make_exercise(4 * 33, rounds)};
        arguments[rank].exercise.mode = 2;
        arguments[rank].exercise.absent = _i ? 203 : NOBODY;
        arguments[rank].exercise.absent_round = 4;
        shapes[rank] = SHAPE(2 + rank, 33);
        OK(gpusync_grid_create(context, 4,
                               OPTIONS(.timeout_ns = _i && rank == 2 ? BRIEF_NS : PATIENT_NS),
                               &grids[rank]));
        OK(gpusync_grid_get_view(grids[rank], 0, &arguments[rank].grid));
        OK(gpusync_stream_create(context, &shapes[rank].stream));
    }
    for (uint32_t rank = 0; rank < 3; rank++)
        LAUNCH("lsa_system", shapes[rank], arguments[rank]);
    for (uint32_t rank = 0; rank < 3; rank++) {
        const uint32_t threads = (_i && rank == 2 ? 3 : 2 + rank) * 33;
        gpusync_stream_destroy(context, shapes[rank].stream);
        EXPECT(&arguments[rank].exercise, threads, threads, _i ? GPUSYNC_TIMEOUT : GPUSYNC_OK,
               _i ? 3 : rounds);
        gpusync_grid_destroy(grids[rank]);
    }
    ck_assert(!strstr(report(0), "20.0 s"));
    close_ranks(&ranks);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("lsa");
    TCase *tests = add_case(suite, "lsa");
    tcase_add_test(tests, peer_pointers_have_their_literal_addresses);
    tcase_add_test(tests, teams_factor_and_translate);
    tcase_add_loop_test(tests, ranks_wait_for_the_late_one_under_each_kind, 0,
                        COUNT_OF(rank_counts));
    tcase_add_test(tests, split_sub_team_and_one_call_forms_wait_too);
    tcase_add_test(tests, one_teams_failure_leaves_another_alone);
    tcase_add_test(tests, thousands_of_indices_are_independent);
    tcase_add_loop_test(tests, epoch_survives_wraparound, 0, 4);
    tcase_add_test(tests, graph_replays_with_varying_grid_sizes);
    tcase_add_test(tests, failure_reaches_the_peers_and_lasts_until_reset);
    tcase_add_test(tests, misuse_is_a_status_with_a_reason);
    tcase_add_loop_test(tests, adopted_heap_works_and_a_broken_link_is_named, 0, 2);
    tcase_add_loop_test(tests, system_barrier_joins_grids_of_different_sizes, 0, 2);
    return suite;
}
