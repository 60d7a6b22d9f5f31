/* Ranks that meet, signal and reset on their streams. */
#include "streams.h"

const char image_name[] = "stream";

#define RANKS 3
#define ROUNDS 12U

static struct local_ranks ranks;
static void *streams[RANKS];
static struct exchange_arguments exchanges[RANKS];

static void open_three(void)
{
    find_stream_kernels();
    ranks =
        (struct local_ranks){.count = RANKS, .indices = 2, .threads = 64, .timeout_ns = PATIENT_NS};
    open_ranks(&ranks);
    for (int32_t rank = 0; rank < RANKS; rank++) {
        streams[rank] = new_stream();
        exchanges[rank] = make_exchange(ranks.windows[rank]);
    }
    exchanges[1].late_every = 3;
    exchanges[1].late_ns = 2 * MS;
}

static void close_three(void)
{
    for (int32_t rank = 0; rank < RANKS; rank++)
        gpusync_stream_destroy(context, streams[rank]);
    close_ranks(&ranks);
}

static void finish_all(void)
{
    for (int32_t rank = 0; rank < RANKS; rank++)
        finish(streams[rank]);
}

static void exchange_rounds(uint32_t rounds)
{
    for (uint32_t round = 0; round < rounds; round++)
        for (int32_t rank = 0; rank < RANKS; rank++)
            queue_exchange(&exchanges[rank], ranks.barriers[rank], streams[rank]);
}

static void expect_all_read(uint32_t rounds)
{
    finish_all();
    for (int32_t rank = 0; rank < RANKS; rank++) {
        OK(gpusync_lsa_status(ranks.barriers[rank]));
        expect_read(&exchanges[rank], rounds);
    }
}

START_TEST(streams_meet_each_other_and_a_kernel)
{
    const struct round_arguments in_kernel = {ranks.views[2].lsa, .index = 0};
    for (uint32_t round = 0; round < ROUNDS; round++) {
        queue_exchange(&exchanges[0], ranks.barriers[0], streams[0]);
        queue_exchange(&exchanges[1], ranks.barriers[1], streams[1]);
        LAUNCH("stream_write", ONE_THREAD_ON(streams[2]), exchanges[2]);
        if (round % 2)
            LAUNCH("stream_round", ONE_THREAD_ON(streams[2]), in_kernel);
        else
            OK(gpusync_lsa_sync_on_stream(ranks.barriers[2], NULL, 0, streams[2]));
        LAUNCH("stream_read", ONE_THREAD_ON(streams[2]), exchanges[2]);
    }
    expect_all_read(ROUNDS);
}
END_TEST

START_TEST(team_waits_for_its_own_ranks_only)
{
    const gpusync_team ends[] = {{2, 0, 2}, {2, 1, 2}};
    OK(gpusync_lsa_sync_on_stream(ranks.barriers[0], &ends[0], 1, streams[0]));
    const char *text = await_report("index 1, round 1: rank 0 waiting");
    CONTAINS(text, "; rank 2 has not arrived");
    ck_assert((strstr(text, "streams share hardware queues") == NULL) == on_cpu());
    OK(gpusync_lsa_sync_on_stream(ranks.barriers[2], &ends[1], 1, streams[2]));
    expect_all_read(0);

    FAILS(gpusync_lsa_sync_on_stream(ranks.barriers[1], &ends[0], 1, NULL), GPUSYNC_MISUSE,
          "does not fit the 3 LSA ranks");
    FAILS(gpusync_lsa_sync_on_stream(ranks.barriers[1], NULL, 2, NULL), GPUSYNC_MISUSE,
          "the set has 2");
}
END_TEST

START_TEST(signals_reach_the_next_ranks_stream)
{
    const size_t offset = 256;
    gpusync_signal *signals[RANKS];
    for (int32_t rank = 0; rank < RANKS; rank++)
        OK(gpusync_signal_create_in(ranks.windows[rank], offset, 2,
                                    OPTIONS(.timeout_ns = PATIENT_NS), &signals[rank]));
    for (uint32_t round = 1; round <= ROUNDS; round++) {
        for (int32_t rank = 0; rank < RANKS; rank++) {
            void *stream = streams[rank];
            LAUNCH("stream_write", ONE_THREAD_ON(stream), exchanges[rank]);
            OK(gpusync_signal_set_peer_on_stream(signals[rank], exchanges[rank].reader, 1, round,
                                                 stream));
            OK(gpusync_signal_wait_on_stream(signals[rank], 1, GPUSYNC_GE, round,
                                             GPUSYNC_TIMEOUT_DEFAULT, stream));
            LAUNCH("stream_read", ONE_THREAD_ON(stream), exchanges[rank]);
        }
    }
    expect_all_read(ROUNDS);
    FAILS(gpusync_signal_set_peer_on_stream(signals[0], RANKS, 0, 1, NULL), GPUSYNC_MISUSE,
          "rank 3 is out of range");
    for (int32_t rank = 0; rank < RANKS; rank++) {
        OK(gpusync_signal_status(signals[rank]));
        gpusync_signal_destroy(signals[rank]);
    }
}
END_TEST

/* Rank 1 comes to the reset last, and its aborted round still writes to the others' state. */
START_TEST(ranks_reset_together_without_the_host)
{
    exchange_rounds(2);
    for (uint32_t pass = 1; pass <= 2; pass++) {
        finish_all();
        gpusync_signal *gate = close_gate(streams[1]);
        gpusync_lsa_abort(ranks.barriers[1]);
        OK(gpusync_lsa_sync_on_stream(ranks.barriers[1], NULL, 0, streams[1]));
        for (int32_t rank = 0; rank < RANKS; rank++)
            OK(gpusync_lsa_reset_on_stream(ranks.barriers[rank], streams[rank]));
        exchange_rounds(3);
        await_report("reset on a stream: ranks 0, 2 waiting");
        open_gate(gate, streams[1]);
        expect_all_read(2 + 3 * pass);
    }
    ck_assert(!gpusync_context_failed(context));
}
END_TEST

/* Rank 0 has zeroed its counts, so the others' old ones could pass for its next rounds. */
START_TEST(reset_that_misses_a_rank_fails_every_index)
{
    const uint64_t start_ns = now_ns();
    exchange_rounds(2);
    finish_all();
    gpusync_lsa_set_timeout(ranks.barriers[0], 50 * MS);
    OK(gpusync_lsa_reset_on_stream(ranks.barriers[0], streams[0]));
    finish(streams[0]);
    FAILS(gpusync_lsa_status(ranks.barriers[0]), GPUSYNC_TIMEOUT, "ranks 1-2 have not arrived");
    CONTAINS(report(PLAIN_TEXT), "\"step\", reset on a stream: rank 0 timed out");
    for (int32_t rank = 1; rank < RANKS; rank++) {
        OK(gpusync_lsa_sync_on_stream(ranks.barriers[rank], NULL, (uint32_t)rank - 1,
                                      streams[rank]));
        finish(streams[rank]);
        FAILS(gpusync_lsa_status(ranks.barriers[rank]), GPUSYNC_TIMEOUT, "");
    }
    CONTAINS(report(PLAIN_TEXT), "round 3: rank 1 timed out");
    CONTAINS(report(PLAIN_TEXT), "; a reset on the stream of rank 0 had failed before");
    OK(gpusync_lsa_reset_on_stream(ranks.barriers[0], streams[0]));
    finish(streams[0]);
    FAILS(gpusync_lsa_status(ranks.barriers[0]), GPUSYNC_TIMEOUT, "an earlier one had failed");
    expect_prompt_since(start_ns);

    gpusync_lsa_set_timeout(ranks.barriers[0], PATIENT_NS);
    reset_ranks(&ranks);
    for (int32_t rank = 0; rank < RANKS; rank++)
        OK(gpusync_lsa_reset_on_stream(ranks.barriers[rank], streams[rank]));
    exchange_rounds(2);
    expect_all_read(4);
}
END_TEST

/* Rank 2 skips a round, so it waits in the reset for longer than the others wait for it. */
START_TEST(reset_outlasts_a_round_that_one_rank_has_skipped)
{
    for (int32_t rank = 0; rank < RANKS; rank++)
        gpusync_lsa_set_timeout(ranks.barriers[rank], 2 * BRIEF_NS);
    OK(gpusync_lsa_reset_on_stream(ranks.barriers[2], streams[2]));
    await_report("reset on a stream: rank 2 waiting");
    for (int32_t rank = 0; rank < 2; rank++) {
        OK(gpusync_lsa_sync_on_stream(ranks.barriers[rank], NULL, 0, streams[rank]));
        OK(gpusync_lsa_reset_on_stream(ranks.barriers[rank], streams[rank]));
    }
    exchange_rounds(2);
    expect_all_read(2);
}
END_TEST

static gpusync_notifier *notifiers[RANKS];

static void make_notifier(int32_t rank, void *unused)
{
    (void)unused;
    OK(gpusync_notifier_create_system(ranks.domains[rank], 1, OPTIONS(.timeout_ns = PATIENT_NS),
                                      &notifiers[rank]));
}

START_TEST(system_notifier_is_reset_together)
{
    gpusync_notifier_view view;
    on_threads(RANKS, make_notifier, NULL);
    OK(gpusync_notifier_get_view(notifiers[0], 0, &view));
    OK(gpusync_memory_copy(context, view.priv_value, &(uint64_t){5}, sizeof(uint64_t)));
    OK(gpusync_notifier_reset_on_stream(notifiers[0], streams[0]));
    await_report("reset on a stream: rank 0 waiting");
    ck_assert_uint_eq(*(uint64_t *)download(view.priv_value, sizeof(uint64_t)), 5);
    for (int32_t rank = 1; rank < RANKS; rank++)
        OK(gpusync_notifier_reset_on_stream(notifiers[rank], streams[rank]));
    finish_all();
    ck_assert_uint_eq(*(uint64_t *)download(view.priv_value, sizeof(uint64_t)), 0);
    for (int32_t rank = 0; rank < RANKS; rank++) {
        OK(gpusync_notifier_status(notifiers[rank]));
        gpusync_notifier_destroy(notifiers[rank]);
    }
}
END_TEST

static void queue_own_exchange(void *stream)
{
    queue_exchange(exchanges, ranks.barriers[0], stream);
}

static void replay_with_one_late_then_absent(struct peer *peer)
{
    const uint32_t rounds = is_interpreted() || UNDER_TSAN ? 100 : 1000;
    char words[64];
    open_device((gpusync_context_options){0});
    find_stream_kernels();
    ranks = (struct local_ranks){
        .count = 1, .indices = 1, .threads = 2 * rounds, .timeout_ns = PATIENT_NS};
    OK(join_peers(peer, ranks.domains));
    equip_rank(0, &ranks);
    *exchanges = make_exchange(ranks.windows[0]);
    exchanges->late_every = peer->rank == 1 ? rounds / 10 : 0;
    exchanges->late_ns = 10 * MS;
    capture(queue_own_exchange);
    sleep_ms(peer->rank == 1 ? 100 : 0);
    replay(rounds);
    OK(gpusync_lsa_status(ranks.barriers[0]));
    expect_read(exchanges, rounds);

    meet_peers(peer);
    if (peer->rank == 0) {
        const uint64_t start_ns = now_ns();
        gpusync_lsa_set_timeout(ranks.barriers[0], BRIEF_NS);
        replay(100); /* only the first waits */
        expect_prompt_since(start_ns);
        snprintf(words, sizeof words, "rank 1 has not arrived (last epoch %u)", rounds);
        FAILS(gpusync_lsa_status(ranks.barriers[0]), GPUSYNC_TIMEOUT, words);
    }
    meet_peers(peer);
    close_ranks(&ranks);
    close_device();
}

START_TEST(two_processes_replay_a_graph_with_one_late_and_then_absent)
{
    on_processes(2, replay_with_one_late_then_absent, NO_VICTIM);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("stream ranks");
    TCase *tests = add_case(suite, "threads");
    tcase_add_checked_fixture(tests, open_three, close_three);
    tcase_add_test(tests, streams_meet_each_other_and_a_kernel);
    tcase_add_test(tests, team_waits_for_its_own_ranks_only);
    tcase_add_test(tests, signals_reach_the_next_ranks_stream);
    tcase_add_test(tests, ranks_reset_together_without_the_host);
    tcase_add_test(tests, reset_that_misses_a_rank_fails_every_index);
    tcase_add_test(tests, reset_outlasts_a_round_that_one_rank_has_skipped);
    tcase_add_test(tests, system_notifier_is_reset_together);
    tcase_add_test(add_bare_case(suite, "processes"),
                   two_processes_replay_a_graph_with_one_late_and_then_absent);
    return suite;
}
