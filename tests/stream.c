/* Creating objects in stream order, and signals that streams set and wait for. */
#include "allocators.h"
#include "primitives.h"

const char image_name[] = "stream";

#define BLOCK_BYTES 34816U /* a small grid barrier's state, and more */
#define WORDS (BLOCK_BYTES / (uint32_t)sizeof(uint32_t))

/* A block that has been given back to its allocator, and that a queued kernel has yet to sum. */
static struct {
    void *stream;
    uint32_t *block;
    gpusync_signal *gate;
    struct sum_arguments reader;
} pending;

static void queue_reader(void *stream, uint32_t *block)
{
    static uint32_t ones[WORDS];
    for (uint32_t i = 0; i < WORDS; i++)
        ones[i] = 1;
    finish(stream);
    OK(gpusync_memory_copy(context, block, ones, sizeof ones));
    pending.stream = stream;
    pending.block = block;
    pending.reader = (struct sum_arguments){block, WORDS, dirty(sizeof(uint32_t))};
    pending.gate = close_gate(stream);
    LAUNCH("stream_sum", ONE_THREAD_ON(stream), pending.reader);
}

static void expect_nothing_lost(void)
{
    open_gate(pending.gate, pending.stream);
    ck_assert_uint_eq(*(uint32_t *)download(pending.reader.sum, sizeof(uint32_t)), WORDS);
}

static void *take_cached(void *user, size_t size, size_t align)
{
    (void)user;
    (void)align;
    return size <= BLOCK_BYTES ? pending.block : NULL;
}

static void keep_cached(void *user, void *memory, size_t size)
{
    (void)user;
    (void)memory;
    (void)size;
}

static const gpusync_allocator caching = {take_cached, keep_cached, NULL};

static void *take_pooled(void *user, size_t size, size_t align)
{
    (void)user;
    (void)align;
    void *block = pool_alloc(pending.stream, size);
    ck_assert_msg(block == pending.block,
                  "the pool gave another block, so this would show nothing");
    return block;
}

static void free_pooled(void *user, void *memory, size_t size)
{
    (void)user;
    (void)size;
    pool_free(pending.stream, memory);
}

static void create_under_reader(int primitive, const gpusync_options *options)
{
    create_any(primitive, options);
    queue_handover(pending.stream);
    expect_nothing_lost();
    expect_handovers(1);
    ON_ANY(destroy);
}

START_TEST(pending_reader_of_the_callers_block_loses_nothing)
{
    void *stream = new_stream();
    void *block = dirty(BLOCK_BYTES);
    begin_part("memory");
    queue_reader(stream, block);
    create_under_reader(_i, OPTIONS(.memory = block, .memory_size = BLOCK_BYTES, .stream = stream,
                                    .timeout_ns = PATIENT_NS));
    begin_part("an allocator");
    queue_reader(stream, block);
    create_under_reader(_i,
                        OPTIONS(.allocator = &caching, .stream = stream, .timeout_ns = PATIENT_NS));
    begin_part("the default stream");
    queue_reader(NULL, block);
    create_under_reader(
        _i, OPTIONS(.allocator = &caching, .flags = GPUSYNC_FLAG_STREAM, .timeout_ns = PATIENT_NS));
    gpusync_stream_destroy(context, stream);
}
END_TEST

START_TEST(pending_reader_of_the_vendors_pool_loses_nothing)
{
    SKIP_IF(on_cpu(), "the CPU has no such pool");
    const gpusync_allocator pooled = {take_pooled, free_pooled, NULL};
    void *stream = new_stream();
    queue_reader(stream, pool_alloc(stream, BLOCK_BYTES));
    pool_free(stream, pending.block);
    create_under_reader(_i,
                        OPTIONS(.allocator = &pooled, .stream = stream, .timeout_ns = PATIENT_NS));
    gpusync_stream_destroy(context, stream);
}
END_TEST

START_TEST(barrier_in_a_window_is_zeroed_in_stream_order)
{
    gpusync_domain *domain = NULL;
    gpusync_window *window = NULL;
    gpusync_lsa *lsa = NULL;
    void *stream = new_stream();
    OK(gpusync_domain_create_local(&context, 1, &domain));
    OK(gpusync_window_adopt_flat(domain, dirty(BLOCK_BYTES), BLOCK_BYTES, BLOCK_BYTES, &window));
    queue_reader(stream, gpusync_window_local(window));
    OK(gpusync_lsa_create_in(window, 1, OPTIONS(.stream = stream), &lsa));
    expect_nothing_lost();
    const size_t size = gpusync_lsa_state_size(1, 1);
    ck_assert_mem_eq(download(pending.block, size), zeros(GPUSYNC_MEMORY_HOST, size), size);
    gpusync_lsa_destroy(lsa);
    gpusync_window_destroy(window);
    gpusync_domain_destroy(domain);
    gpusync_stream_destroy(context, stream);
}
END_TEST

START_TEST(proxy_is_filled_and_reset_in_stream_order)
{
    const size_t count = 1001;
    gpusync_proxy *proxy = NULL;
    void *stream = new_stream();
    char *block = dirty(BLOCK_BYTES);
    for (int pass = 0; pass < 2; pass++) {
        queue_reader(stream, (void *)block);
        OK(proxy ? gpusync_proxy_reset_on_stream(proxy, stream)
                 : gpusync_proxy_create_on_stream(context, &caching, 4, count, "abc", stream,
                                                  &proxy));
        expect_nothing_lost();
        const uint32_t *words = download(block, BLOCK_BYTES);
        size_t filled = 0;
        while (memcmp(&words[filled], "abc", 4) == 0)
            filled++;
        ck_assert(filled == count && words[count] == 1);
    }
    gpusync_proxy_destroy(proxy);

    gpusync_allocator plain;
    OK(gpusync_allocator_init(context, GPUSYNC_MEMORY_HOST, &plain));
    if (!on_cpu())
        FAILS(gpusync_proxy_create_on_stream(context, &plain, 4, 1, NULL, stream, &proxy),
              GPUSYNC_MISUSE, "a stream cannot reach");
    gpusync_stream_destroy(context, stream);
}
END_TEST

/* The block's ones would read as a state that has timed out. */
START_TEST(attaching_on_a_stream_reads_nothing_early)
{
    gpusync_proxy *zeroing = NULL;
    void *stream = new_stream();
    uint64_t *block = zeros(GPUSYNC_MEMORY_PINNED, BLOCK_BYTES);
    for (size_t i = 0; i < BLOCK_BYTES / sizeof *block; i++)
        block[i] = GPUSYNC_TIMEOUT;
    pending.block = upload(block, BLOCK_BYTES);
    const gpusync_options *attach =
        OPTIONS(.memory = pending.block, .memory_size = BLOCK_BYTES, .flags = GPUSYNC_FLAG_ATTACH,
                .stream = stream, .timeout_ns = PATIENT_NS);
    begin_part("it has failed, as a kernel finds");
    create_any(_i, attach);
    queue_handover(stream);
    finish(stream);
    FAILS(ON_ANY(status), GPUSYNC_TIMEOUT, "");
    ON_ANY(destroy);

    begin_part("it is about to be zeroed");
    gpusync_signal *gate = close_gate(stream);
    OK(gpusync_proxy_create_on_stream(context, &caching, BLOCK_BYTES, 1, NULL, stream, &zeroing));
    create_any(_i, attach);
    queue_handover(stream);
    open_gate(gate, stream);
    expect_handovers(1);
    ON_ANY(destroy);
    gpusync_proxy_destroy(zeroing);
    gpusync_stream_destroy(context, stream);
}
END_TEST

/* Two streams of one rank: one writes a word and sets, and the other waits and reads. */
static struct {
    gpusync_domain *domain;
    gpusync_window *window;
    gpusync_signal *signal;
    struct exchange_arguments exchange;
    void *sender;
} pair;

#define ROUNDS 40U

static void open_pair(uint64_t timeout_ns)
{
    OK(gpusync_domain_create_local(&context, 1, &pair.domain));
    OK(gpusync_window_create(pair.domain, ROUNDS * sizeof(uint32_t), &pair.window));
    OK(gpusync_signal_create(context, 3, OPTIONS(.name = "ready", .timeout_ns = timeout_ns),
                             &pair.signal));
    pair.exchange = make_exchange(pair.window);
    pair.exchange.late_every = 4;
    pair.exchange.late_ns = 2 * MS;
    pair.sender = new_stream();
}

static void close_pair(void)
{
    gpusync_stream_destroy(context, pair.sender);
    gpusync_signal_destroy(pair.signal);
    gpusync_window_destroy(pair.window);
    gpusync_domain_destroy(pair.domain);
}

static void queue_wait(uint32_t index, gpusync_compare compare, uint64_t target, void *stream)
{
    OK(gpusync_signal_wait_on_stream(pair.signal, index, compare, target, GPUSYNC_TIMEOUT_DEFAULT,
                                     stream));
}

/* A graph's values are fixed, so each side clears the signal that it has waited for. */
static void queue_receiver(void *stream)
{
    queue_wait(0, GPUSYNC_EQ, 1, stream);
    OK(gpusync_signal_set_on_stream(pair.signal, 0, 0, stream));
    LAUNCH("stream_read", ONE_THREAD_ON(stream), pair.exchange);
    OK(gpusync_signal_set_on_stream(pair.signal, 1, 1, stream));
}

START_TEST(graph_waits_for_a_late_stream)
{
    open_pair(PATIENT_NS);
    void *receiver = capture(queue_receiver);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        start_replay(1);
        LAUNCH("stream_write", ONE_THREAD_ON(pair.sender), pair.exchange);
        OK(gpusync_signal_set_on_stream(pair.signal, 0, 1, pair.sender));
        queue_wait(1, GPUSYNC_GE, 1, pair.sender);
        OK(gpusync_signal_set_on_stream(pair.signal, 1, 0, pair.sender));
    }
    finish(receiver);
    finish(pair.sender);
    OK(gpusync_signal_status(pair.signal));
    expect_read(&pair.exchange, ROUNDS);
    close_pair();
}
END_TEST

static uint64_t signal_value(uint32_t index)
{
    gpusync_signal_view view;
    OK(gpusync_signal_get_view(pair.signal, &view));
    return *(uint64_t *)download(view.words + index, sizeof(uint64_t));
}

START_TEST(failed_wait_is_not_passed_on_as_a_success)
{
    const uint64_t start_ns = now_ns();
    open_pair(PATIENT_NS);
    OK(gpusync_signal_wait_on_stream(pair.signal, 2, GPUSYNC_GE, 5, 50 * MS, pair.sender));
    OK(gpusync_signal_set_on_stream(pair.signal, 1, 7, pair.sender));
    queue_wait(0, GPUSYNC_EQ, 1, pair.sender);
    finish(pair.sender);
    expect_prompt_since(start_ns);
    FAILS(gpusync_signal_status(pair.signal), GPUSYNC_TIMEOUT,
          "it needs signal 2 >= 5, and last saw 0");
    ck_assert_uint_eq(signal_value(1), 0);

    OK(_i ? gpusync_signal_reset_on_stream(pair.signal, pair.sender)
          : gpusync_signal_reset(pair.signal));
    OK(gpusync_signal_set_on_stream(pair.signal, 1, 7, pair.sender));
    finish(pair.sender);
    ck_assert_uint_eq(signal_value(1), 7);
    close_pair();
}
END_TEST

/* HIP's runtime aborts the process, and no GPU's context can be closed afterwards. */
START_TEST(failed_wait_traps_if_asked)
{
    gpusync_signal *signal = NULL;
    uint64_t value = 1;
    open_device((gpusync_context_options){0});
    OK(gpusync_signal_create(context, 2, OPTIONS(.flags = GPUSYNC_FLAG_HOST | GPUSYNC_FLAG_TRAP),
                             &signal));
    OK(gpusync_signal_wait_on_stream(signal, 0, GPUSYNC_EQ, 1, BRIEF_NS, NULL));
    OK(gpusync_signal_set_on_stream(signal, 1, 7, NULL));
    FAILS(gpusync_stream_wait(context, NULL), GPUSYNC_SYSTEM_ERROR, "");
    FAILS(gpusync_signal_status(signal), GPUSYNC_TIMEOUT, "it needs signal 0 == 1");
    OK(gpusync_signal_host_load(signal, 1, &value));
    ck_assert_uint_eq(value, 0);
    gpusync_signal_destroy(signal);
    if (on_cpu())
        close_device();
}
END_TEST

START_TEST(queued_wait_shows_in_reports_and_can_be_aborted)
{
    const char *causes = "streams share hardware queues";
    open_pair(PATIENT_NS);
    queue_wait(2, GPUSYNC_EQ, 1, pair.sender);
    ck_assert((strstr(await_report("it needs signal 2 == 1"), causes) == NULL) == on_cpu());
    gpusync_signal_abort(pair.signal);
    finish(pair.sender);
    FAILS(gpusync_signal_status(pair.signal), GPUSYNC_ABORTED,
          on_cpu() ? "\"ready\"" : "1 KiB of stack");

    begin_part("a sender that has run is not said to be held back");
    OK(gpusync_signal_reset(pair.signal));
    OK(gpusync_signal_set_on_stream(pair.signal, 2, 1, pair.sender));
    OK(gpusync_signal_wait_on_stream(pair.signal, 2, GPUSYNC_EQ, 2, 50 * MS, pair.sender));
    finish(pair.sender);
    CONTAINS(report(PLAIN_TEXT), "and last saw 1\n");
    ck_assert_ptr_null(strstr(report(PLAIN_TEXT), causes));
    close_pair();
}
END_TEST

START_TEST(bad_arguments_queue_nothing)
{
    open_pair(PATIENT_NS);
    FAILS(gpusync_signal_set_on_stream(NULL, 0, 1, NULL), GPUSYNC_MISUSE, "signal is NULL");
    FAILS(gpusync_signal_set_on_stream(pair.signal, 3, 1, NULL), GPUSYNC_MISUSE,
          "there are 3 signals");
    FAILS(gpusync_signal_set_peer_on_stream(pair.signal, 0, 0, 1, NULL), GPUSYNC_MISUSE,
          "not in a window");
    FAILS(gpusync_signal_wait_on_stream(pair.signal, 0, (gpusync_compare)7, 1, 0, NULL),
          GPUSYNC_MISUSE, "no comparison 7");
    FAILS(gpusync_lsa_sync_on_stream(NULL, NULL, 0, NULL), GPUSYNC_MISUSE, "lsa is NULL");
    FAILS(gpusync_grid_reset_on_stream(NULL, NULL), GPUSYNC_MISUSE, "NULL");
    FAILS(gpusync_watch_reset_on_stream(NULL, NULL), GPUSYNC_MISUSE, "NULL");
    FAILS(gpusync_proxy_reset_on_stream(NULL, NULL), GPUSYNC_MISUSE, "NULL");
    finish(NULL);
    ck_assert(!gpusync_context_failed(context));
    close_pair();
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("stream");
    TCase *tests = add_case(suite, "stream");
    tcase_add_checked_fixture(tests, find_stream_kernels, NULL);
    for (int i = 0; i < PRIMITIVE_WATCH; i++) {
        add_row(tests, pending_reader_of_the_callers_block_loses_nothing, i, "%s",
                primitives[i].name);
        add_row(tests, pending_reader_of_the_vendors_pool_loses_nothing, i, "%s",
                primitives[i].name);
        if (i != PRIMITIVE_SIGNAL)
            add_row(tests, attaching_on_a_stream_reads_nothing_early, i, "%s", primitives[i].name);
    }
    tcase_add_test(tests, barrier_in_a_window_is_zeroed_in_stream_order);
    tcase_add_test(tests, proxy_is_filled_and_reset_in_stream_order);
    tcase_add_test(tests, graph_waits_for_a_late_stream);
    add_row(tests, failed_wait_is_not_passed_on_as_a_success, 0, "until a reset from the host");
    add_row(tests, failed_wait_is_not_passed_on_as_a_success, 1, "until one on the stream");
    tcase_add_test(tests, queued_wait_shows_in_reports_and_can_be_aborted);
    tcase_add_test(tests, bad_arguments_queue_nothing);
    tcase_add_test_raise_signal(add_bare_case(suite, "own context"), failed_wait_traps_if_asked,
                                signal_of_a_trap());
    return suite;
}
