/* Mutexes, semaphores and latches, while all is well. */
#include "locks.h"

const char image_name[] = "lock";

static gpusync_lock *locks;

/* So that the count of releases wraps around while they are in use. */
static void start_near_wrap(const struct lock_arguments *arguments)
{
    gpusync_lock_state states[LOCKS];
    for (uint32_t i = 0; i < LOCKS; i++)
        states[i] = (gpusync_lock_state){.priv_word = (uint64_t)(UINT32_MAX - 4) << 32};
    OK(gpusync_memory_copy(context, arguments->view.states, states, sizeof states));
}

/* Runs lock_exclude. Returns the most that were inside at once. */
static uint32_t exclude(struct lock_arguments *arguments, uint32_t blocks, uint32_t kind)
{
    const uint32_t threads = blocks * GROUP_BLOCK;
    const uint32_t in_a_block[KINDS] = {
        [KIND_BLOCK] = 1, [KIND_THREAD] = GROUP_BLOCK,   [KIND_WARP] = 3,
        [KIND_LANES] = 3, [KIND_TILE] = GROUP_BLOCK / 8, [KIND_SPAN] = 1};
    const uint32_t groups = blocks * in_a_block[kind];
    struct exercise *exercise = &arguments->exercise;
    uint32_t size = 0;
    uint32_t company = 0;
    exercise->group = group_of_kind(kind, &size);
    exercise->rounds = 1 + (arguments->limit > 1 ? scaled(200, 12) : scaled(10000, 24)) / groups;
    exercise->late_every = 1 + groups * exercise->rounds / 8;
    OK(gpusync_memory_zero(context, arguments->guarded, sizeof(struct guarded)));
    start_near_wrap(arguments);
    change_salt_on(NULL, exercise);
    RUN("lock_exclude", SHAPE(blocks, GROUP_BLOCK), *arguments);
    const struct outcome *all = download(exercise->outcomes, threads * sizeof *all);
    for (uint32_t thread = 0; thread < threads; thread++)
        company = all[thread].company > company ? all[thread].company : company;
    EXPECT(exercise, threads, groups * size, GPUSYNC_OK, exercise->rounds);
    if (arguments->limit <= 1)
        ck_assert_uint_eq(
            ((struct guarded *)download(arguments->guarded, sizeof(struct guarded)))->turns,
            (size_t)groups * exercise->rounds);
    return company;
}

static const struct {
    const char *name;
    uint32_t mode;
    uint32_t permits; /* or 0, for a mutex */
} exclusions[] = {{"mutex in a block", LOCK_SHARED, 0},
                  {"mutex", 0, 0},
                  {"mutex that is tried, in zeroed memory", LOCK_TRIES | LOCK_BARE_STATE, 0},
                  {"semaphore in a block", LOCK_SHARED | LOCK_TRIES, 1},
                  {"semaphore", LOCK_TRIES, 1}};

START_TEST(each_holder_is_alone_and_sees_what_the_last_wrote)
{
    const uint32_t blocks = exclusions[_i].mode & LOCK_SHARED ? 1 : scaled(20, 2);
    struct lock_arguments arguments = make_locks(&locks, blocks * GROUP_BLOCK, 1);
    arguments.exercise.mode = exclusions[_i].mode;
    arguments.start = arguments.limit = exclusions[_i].permits;
    for (size_t i = 0; i < COUNT_OF(acting_kinds); i++)
        ck_assert_uint_eq(exclude(&arguments, blocks, acting_kinds[i]), 1);
    OK(gpusync_lock_status(locks));
    gpusync_lock_destroy(locks);
}
END_TEST

START_TEST(semaphore_admits_as_many_as_it_has_permits)
{
    const uint32_t blocks = scopes[_i].mode ? 1 : scaled(20, 2);
    struct lock_arguments arguments = make_locks(&locks, blocks * GROUP_BLOCK, 1);
    arguments.exercise.mode = scopes[_i].mode | LOCK_TRIES;
    arguments.exercise.late_ns = scaled(300000, 10 * MS);
    arguments.start = arguments.limit = 2;
    ck_assert_uint_eq(exclude(&arguments, blocks, KIND_WARP), 2);
    gpusync_lock_destroy(locks);
}
END_TEST

START_TEST(lanes_that_would_deadlock_in_lockstep_are_refused)
{
    const bool is_lockstep = gpusync_context_device(context)->backend == GPUSYNC_BACKEND_HIP;
    struct lock_arguments arguments = make_locks(&locks, 8, 1);
    arguments.start = arguments.limit = 4;
    RUN("lock_without_turns", SHAPE(1, 8), arguments);
    EXPECT(&arguments.exercise, 8, 8, GPUSYNC_OK, 1);
    arguments.start = arguments.limit = 3;
    RUN("lock_without_turns", SHAPE(1, 8), arguments);
    EXPECT(&arguments.exercise, 8, 8, is_lockstep ? GPUSYNC_MISUSE : GPUSYNC_OK, !is_lockstep);
    if (is_lockstep)
        FAILS(gpusync_lock_status(locks), GPUSYNC_MISUSE, "which admits 3; use GPUSYNC_IN_TURNS");

    begin_part("two lanes, each with its own mutex");
    OK(gpusync_lock_reset(locks));
    arguments.exercise = make_exercise(2, 1);
    arguments.limit = 0;
    RUN("lock_without_turns", SHAPE(1, 2), arguments);
    EXPECT(&arguments.exercise, 2, 2, is_lockstep ? GPUSYNC_MISUSE : GPUSYNC_OK, !is_lockstep);
    gpusync_lock_destroy(locks);
}
END_TEST

START_TEST(ring_passes_from_producer_to_consumer)
{
    const uint32_t blocks = scopes[_i].mode ? 1 : 2;
    const uint32_t threads = scopes[_i].mode ? 2 * warp_width : warp_width + 5;
    struct lock_arguments arguments = make_locks(&locks, RING_SLOTS * threads, scaled(10000, 40));
    arguments.exercise.mode = scopes[_i].mode;
    start_near_wrap(&arguments);
    for (int launch = 0; launch < 2; launch++) {
        change_salt_on(NULL, &arguments.exercise);
        RUN("lock_ring", SHAPE(blocks, threads), arguments);
        EXPECT(&arguments.exercise, blocks * threads, blocks * threads, GPUSYNC_OK,
               arguments.exercise.rounds);
    }
    gpusync_lock_destroy(locks);
}
END_TEST

START_TEST(latches_carry_data_in_launches_of_any_size)
{
    const uint32_t most = scopes[_i].mode ? 1 : scaled(100, 3);
    const uint32_t threads = scopes[_i].mode ? GROUP_BLOCK : warp_width + 5;
    const uint32_t rounds = scaled(2001, 25);
    struct lock_arguments arguments = {.exercise = make_exercise(most * threads, rounds)};
    arguments.exercise.mode = scopes[_i].mode;
    arguments.exercise.timeout_ns = PATIENT_NS;
    OK(gpusync_lock_create(context, rounds, NULL, &locks));
    OK(gpusync_lock_get_view(locks, &arguments.view));
    for (uint32_t blocks = most; blocks > 0; blocks = blocks * 2 / 3) {
        change_salt_on(NULL, &arguments.exercise);
        RUN("lock_meet", SHAPE(blocks, threads), arguments);
        EXPECT(&arguments.exercise, blocks * threads, blocks * threads, GPUSYNC_OK, rounds);
        OK(gpusync_lock_reset(locks));
    }
    gpusync_lock_destroy(locks);
}
END_TEST

START_TEST(handle_refuses_what_it_cannot_honour)
{
    gpusync_lock_view view;
    void *memory = zeros(GPUSYNC_MEMORY_DEVICE, GPUSYNC_STATE_ALIGN);
    locks = NULL;
    FAILS(gpusync_lock_create(context, 0, NULL, &locks), GPUSYNC_MISUSE, "at least one");
    FAILS(gpusync_lock_create(context, 1, OPTIONS(.count = 2), &locks), GPUSYNC_MISUSE, "array");
    FAILS(gpusync_lock_create(context, 1, OPTIONS(.flags = GPUSYNC_FLAG_HOST), &locks),
          GPUSYNC_MISUSE, "flags");
    FAILS(gpusync_lock_create(
              context, 9, OPTIONS(.memory = memory, .memory_size = GPUSYNC_STATE_ALIGN), &locks),
          GPUSYNC_MISUSE, "144");
    FAILS(gpusync_lock_get_view(locks, &view), GPUSYNC_MISUSE, "lock");
    FAILS(gpusync_lock_status(locks), GPUSYNC_MISUSE, "NULL");
    gpusync_lock_destroy(locks);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("lock");
    TCase *tests = add_case(suite, "lock");
    ADD_ROWS(tests, each_holder_is_alone_and_sees_what_the_last_wrote, exclusions);
    ADD_ROWS(tests, semaphore_admits_as_many_as_it_has_permits, scopes);
    tcase_add_test(tests, lanes_that_would_deadlock_in_lockstep_are_refused);
    ADD_ROWS(tests, ring_passes_from_producer_to_consumer, scopes);
    ADD_ROWS(tests, latches_carry_data_in_launches_of_any_size, scopes);
    tcase_add_test(tests, handle_refuses_what_it_cannot_honour);
    return suite;
}
