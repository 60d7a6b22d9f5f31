/* The notifier's relaxed broadcast. */
#include "grids.h"

const char image_name[] = "notifier";

#define LAP 64U

static const char *kernel;
static gpusync_notifier *notifier;
static struct notifier_arguments arguments;
static struct exercise *const exercise = &arguments.exercise;

static void open_notifier(uint32_t blocks, uint32_t threads, uint32_t rounds)
{
    /* With fences, each round has a word of the payload. */
    const uint32_t room = blocks * threads > rounds ? blocks * threads : rounds;
    kernel = "notifier_relaxed_agent";
    arguments = (struct notifier_arguments){.exercise = make_exercise(room, rounds)};
    OK(gpusync_notifier_create(context, blocks, OPTIONS(.name = "news", .timeout_ns = PATIENT_NS),
                               &notifier));
    OK(gpusync_notifier_get_view(notifier, 0, &arguments.view));
}

static void run_healthy(struct shape shape, uint32_t members)
{
    change_salt_on(NULL, exercise);
    RUN(kernel, shape, arguments);
    EXPECT(exercise, threads_in(shape), shape.grid[0] * members, GPUSYNC_OK, exercise->rounds);
}

START_TEST(values_come_from_any_root_while_a_listener_lags)
{
    const enum size_class size_class = (enum size_class)_i;
    const uint32_t threads = threads_in_class(size_class);
    const struct shape shape = SHAPE(
        as_many_as_fit(blocks_in_class(size_class), capacity_of("notifier_relaxed_agent", threads)),
        threads);
    open_notifier(shape.grid[0], shape.block[0],
                  scaled(100000, size_class == SMALL_GRID ? 4 * LAP : LAP + 5));
    /* The last block is late first, for as long as it takes the others to go round the ring. */
    exercise->late_every = scaled(exercise->rounds / 50, LAP + 1);
    exercise->late_ns = scaled(1, 200) * MS;
    run_healthy(shape, shape.block[0]);
    gpusync_notifier_destroy(notifier);
}
END_TEST

START_TEST(callers_fences_carry_a_payload_under_every_kind_of_group)
{
    open_notifier(3, GROUP_BLOCK, scaled(1000, LAP / 4));
    exercise->mode = NOTIFIER_FENCES;
    for (size_t i = 0; i < COUNT_OF(acting_kinds); i++) {
        uint32_t size = 0;
        begin_part("%s", kind_name(acting_kinds[i]));
        exercise->group = group_of_kind(acting_kinds[i], &size);
        run_healthy(SHAPE(3, GROUP_BLOCK), size);
    }
    begin_part("block scope");
    kernel = "notifier_relaxed_block";
    exercise->group.kind = KIND_BLOCK;
    run_healthy(SHAPE(1, GROUP_BLOCK), GROUP_BLOCK);
    gpusync_notifier_destroy(notifier);
}
END_TEST

START_TEST(launches_of_any_size_need_no_reset)
{
    const uint32_t medium = blocks_in_class(MEDIUM_GRID);
    const uint32_t blocks[] = {2, 2, 5, 2, medium, 1, medium, medium - 1, 5, 5};
    open_notifier(medium, 3, scaled(LAP + 7, 11));
    exercise->late_every = 1;
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        begin_part("launch %zu", i);
        run_healthy(SHAPE(blocks[i], 3), 3);
    }
    gpusync_notifier_destroy(notifier);
}
END_TEST

START_TEST(count_survives_wraparound)
{
    open_notifier(3, 5, 2 * LAP);
    gpusync_priv_grid_slot *first = gpusync_priv_grid_slots(arguments.view.grid.state);
    const uint64_t count = UINT32_MAX - LAP - 3;
    OK(gpusync_memory_copy(context, &first->own.broadcasts, &count, sizeof count));
    exercise->late_every = 1;
    exercise->late_ns = 20000;
    run_healthy(SHAPE(3, 5), 5);
    gpusync_notifier_destroy(notifier);
}
END_TEST

START_TEST(root_that_stays_away_is_named)
{
    open_notifier(3, 5, 9);
    exercise->absent = 1;
    exercise->absent_round = 7;
    gpusync_notifier_set_timeout(notifier, BRIEF_NS);
    RUN(kernel, SHAPE(3, 5), arguments);
    EXPECT(exercise, 5, 5, GPUSYNC_TIMEOUT, 6);
    FAILS(gpusync_notifier_status(notifier), GPUSYNC_TIMEOUT, "broadcast 7: 2 of 3 blocks");
    FAILS(gpusync_notifier_status(notifier), GPUSYNC_TIMEOUT, "block (1,0,0) has not arrived");
    gpusync_notifier_destroy(notifier);
}
END_TEST

/* Nobody waits for it, so the first launch succeeds. */
START_TEST(listener_that_left_early_takes_no_old_value)
{
    open_notifier(3, 5, 4);
    exercise->absent = 2;
    exercise->absent_round = 4;
    exercise->mode = NOTIFIER_LISTENER_LEAVES;
    gpusync_notifier_set_timeout(notifier, BRIEF_NS);
    RUN(kernel, SHAPE(3, 5), arguments);
    OK(gpusync_notifier_status(notifier));
    exercise->absent = NOBODY;
    RUN(kernel, SHAPE(3, 5), arguments);
    FAILS(gpusync_notifier_status(notifier), GPUSYNC_TIMEOUT, "broadcast 4");
    gpusync_notifier_destroy(notifier);
}
END_TEST

START_TEST(broadcast_without_a_root_fails_until_a_reset)
{
    open_notifier(3, 5, 2);
    exercise->mode = NOTIFIER_NO_ROOT;
    gpusync_notifier_set_timeout(notifier, BRIEF_NS);
    for (int launch = 0; launch < 2; launch++, exercise->mode = NOTIFIER_BROADCAST) {
        RUN(kernel, SHAPE(3, 5), arguments);
        EXPECT(exercise, 15, 15, GPUSYNC_TIMEOUT, 0);
        FAILS(gpusync_notifier_status(notifier), GPUSYNC_TIMEOUT, "no thread was the root");
    }
    OK(gpusync_notifier_reset(notifier));
    run_healthy(SHAPE(3, 5), 5);
    gpusync_notifier_destroy(notifier);
}
END_TEST

START_TEST(second_root_is_refused)
{
    SKIP_IF(!on_cpu(), "these kernels have no checks");
    open_notifier(3, 5, 1);
    exercise->mode = NOTIFIER_TWO_ROOTS;
    RUN(kernel, SHAPE(3, 5), arguments);
    FAILS(gpusync_notifier_status(notifier), GPUSYNC_MISUSE, "two roots");
    gpusync_notifier_destroy(notifier);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("ring");
    TCase *tests = add_case(suite, "ring");
    ADD_ROWS(tests, values_come_from_any_root_while_a_listener_lags, size_classes);
    tcase_add_test(tests, callers_fences_carry_a_payload_under_every_kind_of_group);
    tcase_add_test(tests, launches_of_any_size_need_no_reset);
    tcase_add_test(tests, count_survives_wraparound);
    tcase_add_test(tests, root_that_stays_away_is_named);
    tcase_add_test(tests, listener_that_left_early_takes_no_old_value);
    tcase_add_test(tests, broadcast_without_a_root_fails_until_a_reset);
    tcase_add_test(tests, second_root_is_refused);
    return suite;
}
