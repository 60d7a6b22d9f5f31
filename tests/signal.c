/* Signals. */
#include <time.h>

#include "ranks.h"

const char image_name[] = "signal";

static gpusync_signal *signals;

static struct signal_arguments make_signals(uint32_t count, uint32_t flags, uint32_t threads,
                                            uint32_t rounds)
{
    struct signal_arguments arguments = {.exercise = make_exercise(threads, rounds)};
    OK(gpusync_signal_create(context, count,
                             OPTIONS(.name = "work", .flags = flags, .timeout_ns = PATIENT_NS),
                             &signals));
    OK(gpusync_signal_get_view(signals, &arguments.view));
    return arguments;
}

#define TOP ((uint64_t)1 << 63)

static const char *const comparisons[] = {[GPUSYNC_EQ] = "==",
                                          [GPUSYNC_NE] = "!=",
                                          [GPUSYNC_LT] = "<",
                                          [GPUSYNC_LE] = "<=",
                                          [GPUSYNC_GT] = ">",
                                          [GPUSYNC_GE] = ">=",
                                          [GPUSYNC_REACHED] = "has reached"};
#define COMPARISONS ((uint32_t)COUNT_OF(comparisons))
#define UNTOUCHED 99

static const struct {
    uint64_t value;
    uint64_t target;
    const char *holds; /* a digit for each comparison */
} boundaries[] = {{4, 5, "0111000"},
                  {5, 5, "1001011"},
                  {6, 5, "0100111"},
                  {0, 0, "1001011"},
                  {UINT64_MAX, UINT64_MAX, "1001011"},
                  {0, UINT64_MAX, "0111001"},
                  {UINT64_MAX, 0, "0100110"},
                  {TOP, TOP - 1, "0100111"},
                  {TOP - 1, TOP, "0111000"},
                  {TOP + 4, 5, "0100111"},
                  {TOP + 5, 5, "0100110"},
                  {0x100000005, 5, "0100111"}};

START_TEST(comparisons_hold_exactly_at_their_boundaries)
{
    struct signal_probe probes[COMPARISONS * COUNT_OF(boundaries)];
    struct signal_arguments arguments = make_signals(2, GPUSYNC_FLAG_HOST, 1, COUNT_OF(probes));
    for (uint32_t i = 0; i < COUNT_OF(probes); i++)
        probes[i] = (struct signal_probe){.value = boundaries[i / COMPARISONS].value,
                                          .target = boundaries[i / COMPARISONS].target,
                                          .compare = i % COMPARISONS,
                                          .holds = -1,
                                          .seen = UNTOUCHED};
    arguments.probes = upload(probes, sizeof probes);
    arguments.index = 1;
    RUN("signal_compare", SHAPE(1, 33), arguments);
    const struct signal_probe *got = download(arguments.probes, sizeof probes);
    for (uint32_t i = 0; i < COUNT_OF(probes); i++) {
        const int want = boundaries[i / COMPARISONS].holds[probes[i].compare] == '1';
        int on_host = -1;
        OK(gpusync_signal_host_set(signals, 0, probes[i].value));
        OK(gpusync_signal_host_test(signals, 0, probes[i].compare, probes[i].target, &on_host));
        ck_assert_msg(on_host == want && got[i].holds == want &&
                          got[i].status == (want ? GPUSYNC_OK : GPUSYNC_TIMEOUT) &&
                          got[i].seen == (want ? probes[i].value : UNTOUCHED),
                      "%#zx %s %#zx should give %d", (size_t)probes[i].value,
                      comparisons[probes[i].compare], (size_t)probes[i].target, want);
    }
    gpusync_signal_destroy(signals);
}
END_TEST

static const struct {
    const char *name;
    enum signal_mode mode;
    uint32_t flags;
} between_blocks[] = {{"set", .mode = SIGNAL_SET},
                      {"add", .mode = SIGNAL_ADD},
                      {"view made in the kernel", .mode = SIGNAL_BARE_STATE},
                      {"set in host memory", .mode = SIGNAL_SET, .flags = GPUSYNC_FLAG_HOST}};

START_TEST(data_follows_the_signal_between_blocks)
{
    struct signal_arguments arguments =
        make_signals(2, between_blocks[_i].flags, 2 * GROUP_BLOCK, scaled(5000, 24));
    arguments.exercise.mode = between_blocks[_i].mode;
    arguments.exercise.timeout_ns = PATIENT_NS;
    for (size_t i = 0; i < COUNT_OF(acting_kinds); i++) {
        uint32_t size = 0;
        arguments.exercise.group = group_of_kind(acting_kinds[i], &size);
        OK(gpusync_signal_reset(signals));
        change_salt_on(NULL, &arguments.exercise);
        RUN("signal_ping_pong", SHAPE(2, GROUP_BLOCK), arguments);
        EXPECT(&arguments.exercise, 2 * GROUP_BLOCK, 2 * size, GPUSYNC_OK,
               arguments.exercise.rounds);
    }
    gpusync_signal_destroy(signals);
}
END_TEST

START_TEST(data_follows_the_signal_between_spans)
{
    struct signal_arguments arguments = {.exercise =
                                             make_exercise(4 * warp_width, scaled(5000, 40))};
    arguments.exercise.mode = SIGNAL_SHARED;
    arguments.exercise.timeout_ns = PATIENT_NS;
    RUN("signal_ping_pong", SHAPE(1, 4 * warp_width), arguments);
    EXPECT(&arguments.exercise, 4 * warp_width, 4 * warp_width, GPUSYNC_OK,
           arguments.exercise.rounds);
}
END_TEST

static void play_rank(struct peer *peer)
{
    gpusync_domain *domain = NULL;
    gpusync_window *window = NULL;
    open_device((gpusync_context_options){0});
    OK(join_peers(peer, &domain));
    OK(gpusync_window_create(domain, 4096, &window));
    FAILS(gpusync_signal_create_in(window, 4088, 2, NULL, &signals), GPUSYNC_MISUSE,
          "outside the window");
    const struct {
        const char *name;
        enum signal_mode mode;
        uint32_t flags;
        size_t offset;
    } forms[] = {{"set", .mode = SIGNAL_PEER},
                 {"add", .mode = SIGNAL_PEER_ADD, .flags = GPUSYNC_FLAG_ADD, .offset = 16}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        begin_part("%s", forms[i].name);
        struct signal_arguments arguments = {.exercise = make_exercise(40, 24)};
        arguments.exercise.mode = forms[i].mode;
        OK(gpusync_signal_create_in(window, forms[i].offset, 2,
                                    OPTIONS(.timeout_ns = PATIENT_NS, .flags = forms[i].flags),
                                    &signals));
        OK(gpusync_signal_get_view(signals, &arguments.view));
        OK(gpusync_window_get_view(window, &arguments.window));
        RUN("signal_ping_pong", SHAPE(1, 40), arguments);
        EXPECT(&arguments.exercise, 40, 40, GPUSYNC_OK, 24);
        gpusync_signal_destroy(signals);
        meet_peers(peer);
    }
    gpusync_window_destroy(window);
    gpusync_domain_destroy(domain);
    close_device();
}

START_TEST(data_follows_the_signal_into_a_peers_window)
{
    on_processes(2, play_rank, NO_VICTIM);
}
END_TEST

START_TEST(waits_for_any_and_for_all)
{
    const struct signal_arguments arguments = make_signals(6, NO_FLAGS, 6 * 33, scaled(2000, 40));
    RUN("signal_fan_in", SHAPE(6, 33), arguments);
    EXPECT(&arguments.exercise, 6 * 33, 6 * 33, GPUSYNC_OK, arguments.exercise.rounds);
    gpusync_signal_destroy(signals);
}
END_TEST

/* Each is set as soon as it is known to be awaited, which is long before a deadline of its own. */
START_TEST(wait_for_all_has_one_deadline)
{
    const uint32_t count = 100;
    struct signal_arguments arguments = make_signals(count, GPUSYNC_FLAG_HOST, 1, 1);
    arguments.index = count;
    arguments.exercise.timeout_ns = BRIEF_NS;
    LAUNCH("signal_all", SHAPE(1, 1), arguments);
    for (uint32_t index = 0; index < count && !gpusync_context_failed(context); index++) {
        char need[32];
        snprintf(need, sizeof need, "needs signal %u ", index);
        while (!strstr(report(PLAIN_TEXT), need) && !gpusync_context_failed(context))
            sleep_ms(1);
        OK(gpusync_signal_host_set(signals, index, 1));
    }
    finish(NULL);
    EXPECT(&arguments.exercise, 1, 1, GPUSYNC_TIMEOUT, 0);
    gpusync_signal_destroy(signals);
}
END_TEST

START_TEST(first_failure_stays_whether_of_host_or_kernel)
{
    struct signal_arguments arguments = make_signals(3, GPUSYNC_FLAG_HOST, 8, 1);
    const uint64_t start_ns = now_ns();
    arguments.index = 2;
    FAILS(gpusync_signal_host_wait(signals, 1, GPUSYNC_EQ, 5, GPUSYNC_TIMEOUT_NOW, NULL),
          GPUSYNC_TIMEOUT, "its target is 5");
    gpusync_signal_abort(signals);
    RUN("signal_retry", SHAPE(1, 8), arguments);
    EXPECT(&arguments.exercise, 8, 8, GPUSYNC_ABORTED, 0);
    FAILS(gpusync_signal_status(signals), GPUSYNC_TIMEOUT, "it needs signal 1 == 5");
    CONTAINS(report(PLAIN_TEXT), "it needs signal 2 == 7");

    OK(gpusync_signal_reset(signals));
    arguments.exercise.timeout_ns = GPUSYNC_TIMEOUT_NOW;
    RUN("signal_retry", SHAPE(1, 8), arguments);
    EXPECT(&arguments.exercise, 8, 8, GPUSYNC_TIMEOUT, 0);
    gpusync_signal_abort(signals);
    FAILS(gpusync_signal_host_wait(signals, 1, GPUSYNC_EQ, 5, PATIENT_NS, NULL), GPUSYNC_ABORTED,
          "");
    FAILS(gpusync_signal_status(signals), GPUSYNC_TIMEOUT, "it needs signal 2 == 7");
    expect_prompt_since(start_ns);
    gpusync_signal_destroy(signals);
}
END_TEST

START_TEST(timeout_is_followed_by_a_successful_retry)
{
    struct signal_arguments arguments = make_signals(3, GPUSYNC_FLAG_HOST, 40, 1000);
    uint64_t seen = 1;
    arguments.index = 2;
    arguments.exercise.timeout_ns = 20 * MS;
    LAUNCH("signal_retry", SHAPE(1, 40), arguments);
    await_report("timed out");
    FAILS(gpusync_signal_host_wait(signals, 2, GPUSYNC_EQ, RETRY_TARGET, 5 * MS, &seen),
          GPUSYNC_TIMEOUT, "its target is 7, and it holds 0");
    OK(gpusync_signal_host_set(signals, 2, RETRY_TARGET));
    finish(NULL);
    ck_assert_uint_ge(
        ((struct outcome *)download(arguments.exercise.outcomes, sizeof(struct outcome)))->timeouts,
        1);
    EXPECT(&arguments.exercise, 40, 40, GPUSYNC_OK, 0);
    ck_assert_uint_eq(seen, 1);
    OK(gpusync_signal_host_wait(signals, 2, GPUSYNC_EQ, RETRY_TARGET, 5 * MS, &seen));
    ck_assert_uint_eq(seen, RETRY_TARGET);
    gpusync_signal_destroy(signals);
}
END_TEST

static gpusync_notifier *notifier;

static struct signal_arguments start_server(uint32_t blocks, uint32_t threads, uint32_t rounds,
                                            uint64_t usual_ns, uint64_t override_ns)
{
    struct signal_arguments arguments =
        make_signals(SERVER_SIGNALS, GPUSYNC_FLAG_HOST, blocks * threads, rounds);
    OK(gpusync_notifier_create(
        context, blocks, OPTIONS(.flags = GPUSYNC_FLAG_HOST, .timeout_ns = usual_ns), &notifier));
    OK(gpusync_notifier_get_view(notifier, 0, &arguments.notifier));
    gpusync_signal_set_timeout(signals, usual_ns);
    arguments.exercise.payload = zeros(GPUSYNC_MEMORY_PINNED, 8);
    arguments.exercise.timeout_ns = override_ns;
    LAUNCH("signal_server", SHAPE(blocks, threads), arguments);
    return arguments;
}

static void ask_server(const struct signal_arguments *arguments, uint32_t round)
{
    uint64_t answer = 0;
    arguments->exercise.payload[0] = word_of(round, 1);
    if (gpusync_notifier_host_store(notifier, 0, value_of(round, 0)) ||
        gpusync_signal_host_set(signals, SERVER_REQUEST, round) ||
        gpusync_signal_host_wait(signals, SERVER_REPLY, GPUSYNC_REACHED, round, PATIENT_NS, NULL) ||
        gpusync_notifier_host_load(notifier, 0, &answer))
        ck_abort_msg("round %u: %s", round, gpusync_error_message());
    if (answer != ~value_of(round, 0) ||
        arguments->exercise.payload[1] != word_of(round, 1) + round)
        ck_abort_msg("round %u came back with stale data", round);
}

START_TEST(host_and_grid_make_round_trips_with_changing_data)
{
    const uint32_t rounds = UNDER_TSAN || is_interpreted() ? 1000 : 100000;
    const uint32_t blocks = on_cpu() ? 1 : 4;
    const uint32_t threads = on_cpu() ? 1 : 64;
    const struct signal_arguments arguments =
        start_server(blocks, threads, rounds, PATIENT_NS, GPUSYNC_TIMEOUT_DEFAULT);
    for (uint32_t round = 1; round <= rounds; round++)
        ask_server(&arguments, round);
    finish(NULL);
    EXPECT(&arguments.exercise, blocks * threads, blocks * threads, GPUSYNC_OK, rounds);
    gpusync_notifier_destroy(notifier);
    gpusync_signal_destroy(signals);
}
END_TEST

START_TEST(idle_server_outlives_its_deadline_and_can_be_aborted)
{
    const struct signal_arguments arguments = start_server(4, 33, 9, 20 * MS, GPUSYNC_TIMEOUT_IDLE);
    ask_server(&arguments, 1);
    await_report("broadcast 2: 3 of 4 blocks idle");
    sleep_ms(200);
    ck_assert(!gpusync_context_failed(context));
    ask_server(&arguments, 2);
    await_report("broadcast 3");
    gpusync_context_abort(context);
    finish(NULL);
    EXPECT(&arguments.exercise, 4 * 33, 4 * 33, GPUSYNC_ABORTED, 2);
    FAILS(
        gpusync_signal_host_wait(signals, SERVER_REPLY, GPUSYNC_EQ, 9, GPUSYNC_TIMEOUT_IDLE, NULL),
        GPUSYNC_ABORTED, "was aborted");
    gpusync_notifier_destroy(notifier);
    gpusync_signal_destroy(signals);
}
END_TEST

START_TEST(long_host_wait_sleeps)
{
    struct timespec before;
    struct timespec after;
    make_signals(1, GPUSYNC_FLAG_HOST, 1, 1);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &before);
    FAILS(gpusync_signal_host_wait(signals, 0, GPUSYNC_NE, 0, 500 * MS, NULL), GPUSYNC_TIMEOUT,
          "timed out after 0.5");
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &after);
    ck_assert_int_lt(
        (after.tv_sec - before.tv_sec) * 1000 + (after.tv_nsec - before.tv_nsec) / 1000000, 250);
    for (int again = 0; again < 40; again++) /* more than there are records */
        gpusync_signal_host_wait(signals, 0, GPUSYNC_EQ, 5, 1, NULL);
    FAILS(gpusync_signal_status(signals), GPUSYNC_TIMEOUT, "it needs signal 0 != 0");
    gpusync_signal_destroy(signals);
}
END_TEST

START_TEST(misuse_is_a_status_with_a_reason)
{
    struct signal_arguments arguments = make_signals(2, GPUSYNC_FLAG_HOST, 8, 1);
    arguments.exercise.mode = SIGNAL_ADD;
    RUN("signal_ping_pong", SHAPE(1, 8), arguments);
    EXPECT(&arguments.exercise, 8, 8, GPUSYNC_MISUSE, 1);
    FAILS(gpusync_signal_status(signals), GPUSYNC_MISUSE, "without GPUSYNC_FLAG_ADD");
    OK(gpusync_signal_reset(signals));
    arguments.index = 2;
    RUN("signal_retry", SHAPE(1, 8), arguments);
    EXPECT(&arguments.exercise, 8, 8, GPUSYNC_MISUSE, 0);
    FAILS(gpusync_signal_status(signals), GPUSYNC_MISUSE, "2 is out of range");
    FAILS(gpusync_signal_host_set(signals, 2, 0), GPUSYNC_MISUSE, "index 2");
    gpusync_signal_destroy(signals);

    make_signals(1, NO_FLAGS, 8, 1);
    FAILS(gpusync_signal_host_set(signals, 0, 0), GPUSYNC_MISUSE, "without GPUSYNC_FLAG_HOST");
    gpusync_signal_destroy(signals);
}
END_TEST

START_TEST(add_reaches_the_host_or_is_refused)
{
    struct signal_arguments arguments = {.exercise = make_exercise(8, 1)};
    const gpusync_status status = gpusync_signal_create(
        context, 2, OPTIONS(.flags = GPUSYNC_FLAG_HOST | GPUSYNC_FLAG_ADD), &signals);
    const bool refused = status && !on_cpu();
    if (refused)
        FAILS(status, GPUSYNC_UNSUPPORTED, "has no atomics");
    begin_part("the add");
    if (skip_part_if(refused, "this machine's link has no atomics"))
        return;
    OK(status);
    OK(gpusync_signal_get_view(signals, &arguments.view));
    arguments.exercise.mode = SIGNAL_ADD;
    RUN("signal_ping_pong", SHAPE(1, 8), arguments);
    OK(gpusync_signal_host_wait(signals, 1, GPUSYNC_EQ, 1, 1, NULL));
    gpusync_signal_destroy(signals);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("signal");
    TCase *tests = add_case(suite, "signal");
    tcase_add_test(tests, comparisons_hold_exactly_at_their_boundaries);
    ADD_ROWS(tests, data_follows_the_signal_between_blocks, between_blocks);
    tcase_add_test(tests, data_follows_the_signal_between_spans);
    tcase_add_test(tests, waits_for_any_and_for_all);
    tcase_add_test(tests, wait_for_all_has_one_deadline);
    tcase_add_test(tests, first_failure_stays_whether_of_host_or_kernel);
    tcase_add_test(tests, timeout_is_followed_by_a_successful_retry);
    tcase_add_test(tests, host_and_grid_make_round_trips_with_changing_data);
    tcase_add_test(tests, idle_server_outlives_its_deadline_and_can_be_aborted);
    tcase_add_test(tests, long_host_wait_sleeps);
    tcase_add_test(tests, misuse_is_a_status_with_a_reason);
    tcase_add_test(tests, add_reaches_the_host_or_is_refused);
    TCase *bare = add_bare_case(suite, "own context");
    tcase_add_test(bare, data_follows_the_signal_into_a_peers_window);
    return suite;
}
