/* Resets in stream order, of the primitives of one device. */
#include <gpusync/private/state.h>

#include "primitives.h"

const char image_name[] = "stream";

static void queue_reset(void *stream)
{
    OK(ON_ANY_WITH(reset_on_stream, stream));
}

static void queue_reset_and_handover(void *stream)
{
    queue_reset(stream);
    queue_handover(stream);
}

static void time_out(void *stream)
{
    any.arguments.handover->is_absent = true;
    ON_ANY_WITH(set_timeout, 50 * MS);
    queue_reset_and_handover(stream);
    finish(stream);
    FAILS(ON_ANY(status), GPUSYNC_TIMEOUT, "timed out");
    ON_ANY_WITH(set_timeout, PATIENT_NS);
    any.arguments.handover->is_absent = false;
}

START_TEST(reset_waits_its_turn_and_clears_the_failure)
{
    void *stream = new_stream();
    create_any(_i, NULL);
    for (uint32_t pass = 1; pass <= 2; pass++) {
        time_out(stream);
        gpusync_signal *gate = close_gate(stream);
        queue_reset_and_handover(stream);
        FAILS(ON_ANY(status), GPUSYNC_TIMEOUT, "timed out");
        ck_assert(gpusync_context_failed(context));
        open_gate(gate, stream);
        expect_handovers(pass);
        ck_assert(!gpusync_context_failed(context));
        ck_assert_str_eq(report(PLAIN_TEXT), "");
    }
    ON_ANY(destroy);
    gpusync_stream_destroy(context, stream);
}
END_TEST

START_TEST(graph_resets_at_each_replay_and_not_at_its_capture)
{
    create_any(_i, NULL);
    time_out(NULL);
    void *stream = capture(queue_reset_and_handover);
    FAILS(ON_ANY(status), GPUSYNC_TIMEOUT, "timed out");
    replay(10);
    expect_handovers(10);

    begin_part("a later failure is reported alone");
    time_out(stream);
    const char *line = strstr(report(PLAIN_TEXT), "timed out");
    ck_assert_msg(line && !strstr(line + 1, "timed out"), "%s", report(PLAIN_TEXT));
    ON_ANY(abort);
    replay(1);
    expect_handovers(11);
    ON_ANY(destroy);
}
END_TEST

START_TEST(abort_and_reset_keep_the_hosts_order)
{
    void *stream = new_stream();
    create_any(_i, OPTIONS(.timeout_ns = PATIENT_NS));
    begin_part("an abort before the reset is cleared");
    ON_ANY(abort);
    queue_reset_and_handover(stream);
    finish(stream);
    expect_handovers(1);

    for (int has_failed = 0; has_failed < 2; has_failed++) {
        begin_part("one after it is not, though it lands first (failed before: %d)", has_failed);
        const uint64_t start_ns = now_ns();
        any.arguments.handover->is_absent = true;
        gpusync_signal *gate = close_gate(stream);
        queue_reset_and_handover(stream);
        ON_ANY(abort);
        open_gate(gate, stream);
        expect_prompt_since(start_ns);
        FAILS(ON_ANY(status), GPUSYNC_ABORTED, "aborted");
    }
    ON_ANY(destroy);
    gpusync_stream_destroy(context, stream);
}
END_TEST

START_TEST(graph_keeps_an_abort_until_it_has_ended_a_wait)
{
    SKIP_IF(on_cpu(), "the CPU has no graphs");
    create_any(PRIMITIVE_GRID, OPTIONS(.timeout_ns = PATIENT_NS));
    capture(queue_reset_and_handover);
    any.arguments.handover->is_absent = true;
    ON_ANY(abort);
    replay(1);
    FAILS(ON_ANY(status), GPUSYNC_ABORTED, "aborted");
    any.arguments.handover->is_absent = false;
    replay(1);
    expect_handovers(1);

    begin_part("the context's abort stops every replay");
    const uint64_t start_ns = now_ns();
    any.arguments.handover->is_absent = true;
    start_replay(3);
    await_report("waiting for");
    gpusync_context_abort(context);
    replay(0);
    expect_prompt_since(start_ns);
    FAILS(ON_ANY(status), GPUSYNC_ABORTED, "aborted");
    ON_ANY(destroy);
}
END_TEST

static void queue_zeroing_and_handover(void *stream)
{
    OK(any.lock ? gpusync_lock_zero_on_stream(any.lock, stream)
                : gpusync_signal_zero_on_stream(any.signal, stream));
    queue_handover(stream);
}

START_TEST(zeroing_serves_each_replay_and_keeps_a_failure)
{
    create_any(_i, OPTIONS(.timeout_ns = BRIEF_NS));
    capture(queue_zeroing_and_handover);
    replay(5);
    expect_handovers(5);
    any.arguments.handover->is_absent = true;
    replay(1);
    any.arguments.handover->is_absent = false;
    replay(1);
    ck_assert_uint_eq(any.arguments.handover->passed, 6);
    FAILS(ON_ANY(status), GPUSYNC_TIMEOUT, "timed out");
    ON_ANY(destroy);
}
END_TEST

START_TEST(context_stays_failed_while_another_object_is)
{
    gpusync_signal *other = NULL;
    OK(gpusync_signal_create(context, 1, OPTIONS(.flags = GPUSYNC_FLAG_HOST), &other));
    FAILS(gpusync_signal_host_wait(other, 0, GPUSYNC_EQ, 1, GPUSYNC_TIMEOUT_NOW, NULL),
          GPUSYNC_TIMEOUT, "");
    create_any(PRIMITIVE_GRID, NULL);
    time_out(NULL);
    queue_reset(NULL);
    finish(NULL);
    ck_assert(gpusync_context_failed(context));
    OK(gpusync_signal_reset_on_stream(other, NULL));
    finish(NULL);
    ck_assert(!gpusync_context_failed(context));

    begin_part("the host's old failure does not stand in for a kernel's");
    OK(gpusync_signal_wait_on_stream(other, 0, GPUSYNC_EQ, 1, PATIENT_NS, NULL));
    gpusync_signal_abort(other);
    finish(NULL);
    FAILS(gpusync_signal_status(other), GPUSYNC_ABORTED, "aborted");
    gpusync_signal_destroy(other);
    ON_ANY(destroy);
}
END_TEST

/* Its note would keep the next wait at that place in the code silent. */
START_TEST(reset_mends_a_spin_that_was_never_ended)
{
    create_any(PRIMITIVE_WATCH, OPTIONS(.timeout_ns = PATIENT_NS));
    for (int launch = 0; launch < 2; launch++) {
        any.arguments.handover->flag = 0;
        LAUNCH("stream_abandon_spin", ONE_THREAD_ON(NULL), any.arguments);
        await_report("tag 7");
        __atomic_store_n(&any.arguments.handover->flag, 1, __ATOMIC_RELAXED);
        queue_reset(NULL);
        finish(NULL);
        ck_assert_str_eq(report(PLAIN_TEXT), "");
    }
    ON_ANY(destroy);
}
END_TEST

/* Each barrier of an array keeps its own board, and that is cleared. */
START_TEST(grids_are_left_as_they_were_made)
{
    const uint32_t blocks = 600;
    const uint32_t count = 3;
    const size_t size = gpusync_grid_state_size(blocks);
    gpusync_grid *grids = NULL;
    gpusync_grid_view first;
    OK(gpusync_grid_create(context, blocks, OPTIONS(.count = count), &grids));
    OK(gpusync_grid_get_view(grids, 0, &first));
    const char *made = download(first.state, count * size);
    const uint64_t link = ((const gpusync_priv_grid_line *)(const void *)(made + 2 * size))->board;
    uint64_t *board = (uint64_t *)(link - link % GPUSYNC_STATE_ALIGN);
    OK(gpusync_memory_copy(context, board, dirty(sizeof *board), sizeof *board));
    OK(gpusync_memory_copy(context, first.state, dirty(count * size), count * size));
    OK(gpusync_grid_reset_on_stream(grids, NULL));
    finish(NULL);
    ck_assert(memcmp(download(first.state, count * size), made, count * size) == 0);
    ck_assert_uint_eq(*(uint64_t *)download(board, sizeof *board), 0);
    gpusync_grid_destroy(grids);
}
END_TEST

START_TEST(value_that_the_host_shares_is_cleared_in_its_turn)
{
    uint64_t value = 0;
    create_any(PRIMITIVE_NOTIFIER, OPTIONS(.flags = GPUSYNC_FLAG_HOST));
    OK(gpusync_notifier_host_store(any.notifier, 0, 5));
    gpusync_signal *gate = close_gate(NULL);
    queue_reset(NULL);
    OK(gpusync_notifier_host_load(any.notifier, 0, &value));
    ck_assert_uint_eq(value, 5);
    open_gate(gate, NULL);
    OK(gpusync_notifier_host_load(any.notifier, 0, &value));
    ck_assert_uint_eq(value, 0);
    ON_ANY(destroy);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("stream resets");
    TCase *tests = add_case(suite, "stream resets");
    tcase_add_checked_fixture(tests, find_stream_kernels, NULL);
    ADD_ROWS(tests, reset_waits_its_turn_and_clears_the_failure, primitives);
    ADD_ROWS(tests, graph_resets_at_each_replay_and_not_at_its_capture, primitives);
    add_row(tests, abort_and_reset_keep_the_hosts_order, PRIMITIVE_GRID, "grid");
    add_row(tests, abort_and_reset_keep_the_hosts_order, PRIMITIVE_WATCH, "watch");
    tcase_add_test(tests, graph_keeps_an_abort_until_it_has_ended_a_wait);
    add_row(tests, zeroing_serves_each_replay_and_keeps_a_failure, PRIMITIVE_LOCK, "lock");
    add_row(tests, zeroing_serves_each_replay_and_keeps_a_failure, PRIMITIVE_SIGNAL, "signal");
    tcase_add_test(tests, context_stays_failed_while_another_object_is);
    tcase_add_test(tests, reset_mends_a_spin_that_was_never_ended);
    tcase_add_test(tests, grids_are_left_as_they_were_made);
    tcase_add_test(tests, value_that_the_host_shares_is_cleared_in_its_turn);
    return suite;
}
