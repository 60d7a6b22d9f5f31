/* Locks, step by step: whose turn it is, who is named, and what is refused. An actor is a block of
 * one warp, or for locks in shared memory a warp of the one block. */
#include "lines.h"
#include "locks.h"

const char image_name[] = "lock";

#define ACTORS 4U
#define NOT_YET 99U

static gpusync_lock *locks;
static struct lock_arguments arguments;
static struct step (*steps)[SCRIPT_STEPS];
static uint32_t *gate;

#define SCRIPT(actor, ...) \
    memcpy(steps[actor], (struct step[SCRIPT_STEPS]){__VA_ARGS__}, sizeof steps[actor])
#define AT_GATE(number) {AWAIT_HOST, .count = (number)}
#define DO(...) {.index = 2, .action = __VA_ARGS__}

static void prepare(uint32_t mode, uint32_t start, uint32_t limit)
{
    arguments = make_locks(&locks, 1, 1);
    arguments.exercise.mode = mode;
    arguments.start = start;
    arguments.limit = limit;
    steps = zeros(GPUSYNC_MEMORY_PINNED, ACTORS * sizeof *steps);
    arguments.steps = *steps;
    arguments.gate = gate = zeros(GPUSYNC_MEMORY_PINNED, sizeof *gate);
}

static void open_gate(uint32_t number)
{
    __atomic_store_n(gate, number, __ATOMIC_RELAXED);
}

static void start_actors(void)
{
    const uint32_t blocks = arguments.exercise.mode & LOCK_SHARED ? 1 : ACTORS;
    for (uint32_t i = 0; i < ACTORS * SCRIPT_STEPS; i++)
        steps[i / SCRIPT_STEPS][i % SCRIPT_STEPS].status = NOT_YET;
    open_gate(0);
    LAUNCH("lock_script", SHAPE(blocks, ACTORS * warp_width / blocks), arguments);
}

static void expect_step(uint32_t actor, uint32_t nth, gpusync_status status)
{
    const uint32_t *got = &steps[actor][nth].status;
    for (int tries = 0; tries < MOST_LOOKS && __atomic_load_n(got, __ATOMIC_RELAXED) == NOT_YET;
         tries++)
        sleep_ms(5);
    const uint32_t found = __atomic_load_n(got, __ATOMIC_RELAXED);
    ck_assert_msg(found == status, "%sstep %u of actor %u gave %u, not %u:\n%s", current_part(),
                  nth, actor, found, status, report(PLAIN_TEXT));
}

static const struct {
    const char *name;
    uint32_t take;
    uint32_t attempt;
    uint32_t give;
} pairs[] = {{"mutex", LOCK, TRY_LOCK, UNLOCK}, {"semaphore", ACQUIRE, TRY_ACQUIRE, RELEASE}};

/* The holder asks again as soon as it has let go, which with an unfair lock would win. */
START_TEST(turns_are_in_order_of_arrival)
{
    const struct step take = DO(pairs[_i].take);
    const struct step give = DO(pairs[_i].give, .count = 1);
    const uint32_t order[] = {2, 3, 1};
    prepare(0, 1, 1);
    SCRIPT(0, take, AT_GATE(4), give, DO(pairs[_i].attempt), take, DO(DRAW), give);
    for (uint32_t i = 0; i < COUNT_OF(order); i++)
        SCRIPT(order[i], AT_GATE(1 + i), take, DO(DRAW), AT_GATE(5), give);
    start_actors();
    expect_step(0, 0, GPUSYNC_OK);
    open_gate(1);
    await_report("block (2,0,0) waiting");
    open_gate(2);
    await_report("2 wait for that");
    open_gate(3);
    await_report("3 wait for that");
    open_gate(4);
    expect_step(0, 3, GPUSYNC_OK);
    open_gate(5);
    finish(NULL);
    ck_assert_int_eq(steps[0][3].answer, 0);
    ck_assert_int_eq(steps[0][5].answer, 3);
    for (uint32_t i = 0; i < COUNT_OF(order); i++)
        ck_assert_int_eq(steps[order[i]][2].answer, i);
    ck_assert_str_eq(report(PLAIN_TEXT), "");
    gpusync_lock_destroy(locks);
}
END_TEST

START_TEST(try_succeeds_exactly_when_it_need_not_wait)
{
    prepare(scopes[_i].mode, 2, 3);
    SCRIPT(1, DO(TRY_ACQUIRE), DO(TRY_ACQUIRE), DO(TRY_ACQUIRE), DO(RELEASE, .count = 3),
           DO(TRY_ACQUIRE));
    SCRIPT(2, {.action = TRY_LOCK}, {.action = TRY_LOCK}, {.action = UNLOCK}, {.action = TRY_LOCK},
           {.action = UNLOCK});
    SCRIPT(3, {TRY_WAIT, .index = 1}, {COUNT_DOWN, 1, .count = 1}, {TRY_WAIT, .index = 1},
           {COUNT_DOWN, 1, .count = 1}, {TRY_WAIT, .index = 1}, {WAIT, .index = 1},
           {TRY_WAIT, .index = 1});
    const char *const answers[ACTORS] = {"", "110-1", "10-1-", "0-0-1-1"};
    start_actors();
    finish(NULL);
    for (uint32_t actor = 0; actor < ACTORS; actor++)
        for (uint32_t nth = 0; answers[actor][nth]; nth++) {
            expect_step(actor, nth, GPUSYNC_OK);
            ck_assert_int_eq(steps[actor][nth].answer,
                             answers[actor][nth] == '-' ? UNANSWERED : answers[actor][nth] - '0');
        }
    gpusync_lock_destroy(locks);
}
END_TEST

static const struct {
    const char *name;
    uint32_t mode;
    uint32_t start;
    struct step first; /* of actor 1, which then stalls */
    uint32_t wait;
    uint32_t attempt;
    const char *says;
} hangs[] = {
    {"mutex", 0, 1, DO(LOCK), LOCK, TRY_LOCK, "; mutex 2 is held by thread 0 of block (1,0,0)"},
    {"semaphore", 0, 1, DO(ACQUIRE), ACQUIRE, TRY_ACQUIRE,
     "; semaphore 2 lacks 1 release for its turn"},
    {"latch", 0, 7, DO(COUNT_DOWN, .count = 4), WAIT, TRY_WAIT,
     "; latch 2 lacks 3 of its 7 arrivals"},
    {"shared mutex", LOCK_SHARED, 1, DO(LOCK), LOCK, TRY_LOCK,
     "; shared mutex 2 is held by thread "},
    {"shared latch", LOCK_SHARED, 7, DO(COUNT_DOWN, .count = 4), WAIT, TRY_WAIT,
     "; shared latch 2 lacks 3 of its 7 arrivals"}};

/* Actor 2 times out, 3 waits behind it with a long deadline, and 0 comes afterwards. */
START_TEST(timeout_names_the_cause_and_lets_nobody_in)
{
    const uint32_t give = hangs[_i].wait == LOCK   ? UNLOCK
                          : hangs[_i].wait == WAIT ? COUNT_DOWN
                                                   : RELEASE;
    prepare(hangs[_i].mode, hangs[_i].start, hangs[_i].start);
    SCRIPT(1, hangs[_i].first, AT_GATE(4), DO(give, .count = give == RELEASE ? 1 : 3));
    SCRIPT(2, AT_GATE(1), DO(hangs[_i].wait));
    SCRIPT(3, AT_GATE(2), DO(hangs[_i].wait, .timeout_ns = PATIENT_NS));
    SCRIPT(0, AT_GATE(5), DO(hangs[_i].attempt), DO(hangs[_i].wait, .timeout_ns = PATIENT_NS),
           {.action = TRY_LOCK});
    /* A lock in shared memory has no deadline that the host could shorten. */
    steps[2][1].timeout_ns = hangs[_i].mode ? 4 * BRIEF_NS : GPUSYNC_TIMEOUT_DEFAULT;
    const uint64_t start_ns = now_ns();
    start_actors();
    expect_step(1, 0, GPUSYNC_OK);
    open_gate(1);
    CONTAINS(await_report(hangs[_i].says), "lock \"tiles\": block ");
    open_gate(2);
    if (!hangs[_i].mode)
        await_report("at least 2 wait for that");
    gpusync_lock_set_timeout(locks, MS);
    expect_step(2, 1, GPUSYNC_TIMEOUT);
    expect_step(3, 1, GPUSYNC_TIMEOUT);
    open_gate(4);
    expect_step(1, 2, give == UNLOCK ? GPUSYNC_OK : GPUSYNC_TIMEOUT);
    open_gate(5);
    finish(NULL);
    expect_prompt_since(start_ns);
    expect_step(0, 1, GPUSYNC_TIMEOUT);
    expect_step(0, 2, GPUSYNC_TIMEOUT);
    ck_assert_int_eq(steps[0][1].answer, UNANSWERED);
    ck_assert_int_eq(steps[0][3].answer, 1);
    FAILS(gpusync_lock_status(locks), GPUSYNC_TIMEOUT, hangs[_i].says);
    gpusync_lock_destroy(locks);
}
END_TEST

START_TEST(abort_ends_the_queue_and_a_reset_mends_the_lock)
{
    gpusync_lock *attached = NULL;
    prepare(0, 1, 1);
    SCRIPT(3, DO(LOCK));
    start_actors();
    finish(NULL);
    for (uint32_t actor = 0; actor < ACTORS; actor++)
        SCRIPT(actor, DO(LOCK, .timeout_ns = GPUSYNC_TIMEOUT_IDLE), DO(UNLOCK));
    start_actors();
    CONTAINS(await_report("at least 4 wait for that"),
             "is held by thread 0 of block 3 in another launch");
    CONTAINS(report(GPUSYNC_REPORT_JSON), "\"missing_ranges\": [{\"first\": 3, \"last\": 3,");
    gpusync_lock_abort(locks);
    finish(NULL);
    for (uint32_t actor = 0; actor < ACTORS; actor++) {
        expect_step(actor, 0, GPUSYNC_ABORTED);
        expect_step(actor, 1, GPUSYNC_MISUSE);
    }
    FAILS(gpusync_lock_status(locks), GPUSYNC_ABORTED, "aborted after");

    OK(gpusync_lock_create(context, LOCKS,
                           OPTIONS(.memory = arguments.view.states,
                                   .memory_size = LOCKS * sizeof(gpusync_lock_state),
                                   .flags = GPUSYNC_FLAG_ATTACH),
                           &attached));
    FAILS(gpusync_lock_status(attached), GPUSYNC_ABORTED, "[2]: its state had failed");
    gpusync_lock_destroy(attached);

    OK(gpusync_lock_reset(locks));
    start_actors();
    finish(NULL);
    for (uint32_t actor = 0; actor < ACTORS; actor++)
        expect_step(actor, 1, GPUSYNC_OK);
    OK(gpusync_lock_status(locks));
    gpusync_lock_destroy(locks);
}
END_TEST

static const struct {
    const char *name;
    uint32_t start;
    uint32_t limit;
    struct step other; /* an earlier one, by another actor */
    struct step wrong;
    const char *says;
} mistakes[] = {
    {"unlocking a free mutex", 0, 0, DO(DRAW), DO(UNLOCK),
     "it unlocks mutex 2, which it does not hold"},
    {"unlocking another's", 0, 0, DO(LOCK), DO(UNLOCK),
     "it unlocks mutex 2, which it does not hold"},
    {"releasing what nobody holds", 2, 2, DO(DRAW), DO(RELEASE, .count = 1),
     "semaphore 2 is released beyond its limit of 2"},
    {"releasing more than is held", 2, 2, DO(ACQUIRE), DO(RELEASE, .count = 2),
     "beyond its limit of 2"},
    {"releasing a negative count", 2, 2, DO(ACQUIRE), DO(RELEASE, .count = UINT32_MAX),
     "beyond its limit of 2"},
    {"one arrival too many", 3, 0, DO(COUNT_DOWN, .count = 2), DO(COUNT_DOWN, .count = 2),
     "latch 2 gets more than its 3 arrivals"},
    {"a negative arrival", 3, 0, DO(COUNT_DOWN, .count = 2), DO(COUNT_DOWN, .count = UINT32_MAX),
     "more than its 3 arrivals"},
    {"no such lock", 0, 0, DO(DRAW), {LOCK, .index = LOCKS}, "3 is out of range: there are 3"},
    {"more permits than the limit", 3, 2, DO(DRAW), DO(ACQUIRE), "an argument is invalid"},
    {"a limit of 0", 0, 0, DO(DRAW), DO(RELEASE), "an argument is invalid"},
    {"too high a limit", 0, GPUSYNC_LOCK_MAX_COUNT + 1, DO(DRAW), DO(ACQUIRE),
     "an argument is invalid"}};

START_TEST(misuse_is_a_status_with_a_reason)
{
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        const uint32_t action = mistakes[i].wrong.action;
        struct step next = mistakes[i].wrong;
        next.action = action <= UNLOCK ? TRY_LOCK : action <= RELEASE ? TRY_ACQUIRE : TRY_WAIT;
        begin_part("%s", mistakes[i].name);
        prepare(scopes[_i].mode, mistakes[i].start, mistakes[i].limit);
        SCRIPT(0, mistakes[i].other);
        SCRIPT(1, AT_GATE(1), mistakes[i].wrong, next);
        start_actors();
        expect_step(0, 0, GPUSYNC_OK);
        open_gate(1);
        finish(NULL);
        expect_step(1, 1, GPUSYNC_MISUSE);
        expect_step(1, 2, GPUSYNC_MISUSE);
        FAILS(gpusync_lock_status(locks), GPUSYNC_MISUSE, mistakes[i].says);
        gpusync_lock_destroy(locks);
    }
}
END_TEST

START_TEST(holder_that_locks_again_is_named)
{
    prepare(0, 0, 0);
    SCRIPT(1, DO(LOCK), DO(LOCK, .timeout_ns = GPUSYNC_TIMEOUT_NOW));
    start_actors();
    finish(NULL);
    if (on_cpu())
        FAILS(gpusync_lock_status(locks), GPUSYNC_MISUSE,
              "it locks mutex 2, which it holds already");
    else
        FAILS(gpusync_lock_status(locks), GPUSYNC_TIMEOUT, "is held by thread 0 of block (1,0,0)");
    gpusync_lock_destroy(locks);
}
END_TEST

START_TEST(latch_stays_open_and_refuses_the_next_launchs_arrivals)
{
    prepare(0, 2, 0);
    SCRIPT(0, DO(COUNT_DOWN, .count = 2));
    SCRIPT(1, DO(WAIT), DO(WAIT));
    start_actors();
    finish(NULL);
    SCRIPT(0, DO(TRY_WAIT));
    start_actors();
    finish(NULL);
    expect_step(1, 1, GPUSYNC_OK);
    ck_assert_int_eq(steps[0][0].answer, 1);
    SCRIPT(0, DO(COUNT_DOWN, .count = 1));
    start_actors();
    finish(NULL);
    FAILS(gpusync_lock_status(locks), GPUSYNC_MISUSE, "more than its 2 arrivals");
    gpusync_lock_destroy(locks);
}
END_TEST

static const struct {
    const char *name;
    struct group_spec group;
    uint32_t absent;
    gpusync_status status;
} losses[] = {{"a span's last warp", {KIND_SPAN, .count = 2}, 1, GPUSYNC_TIMEOUT},
              {"a span's leader", {KIND_SPAN, .count = 2}, 0, GPUSYNC_TIMEOUT},
              {"a block's leader", {.kind = KIND_BLOCK}, 0, GPUSYNC_MISUSE}};

/* The other block waits with a long deadline. */
START_TEST(unlock_that_fails_tells_the_waiters)
{
    const uint32_t threads = 2 * warp_width;
    arguments = make_locks(&locks, 2 * threads, 1);
    arguments.exercise.group = losses[_i].group;
    arguments.exercise.absent = losses[_i].absent;
    arguments.exercise.timeout_ns = BRIEF_NS;
    arguments.exercise.late_ns = PATIENT_NS;
    const uint64_t start_ns = now_ns();
    RUN("lock_lose_a_warp", SHAPE(2, threads), arguments);
    expect_prompt_since(start_ns);
    EXPECT(&arguments.exercise, 2 * threads, 3 * warp_width, losses[_i].status, 0);
    gpusync_lock_destroy(locks);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("lock_faults");
    TCase *tests = add_case(suite, "lock_faults");
    ADD_ROWS(tests, turns_are_in_order_of_arrival, pairs);
    ADD_ROWS(tests, try_succeeds_exactly_when_it_need_not_wait, scopes);
    ADD_ROWS(tests, timeout_names_the_cause_and_lets_nobody_in, hangs);
    tcase_add_test(tests, abort_ends_the_queue_and_a_reset_mends_the_lock);
    ADD_ROWS(tests, misuse_is_a_status_with_a_reason, scopes);
    tcase_add_test(tests, holder_that_locks_again_is_named);
    tcase_add_test(tests, latch_stays_open_and_refuses_the_next_launchs_arrivals);
    ADD_ROWS(tests, unlock_that_fails_tells_the_waiters, losses);
    return suite;
}
