/* What the tests of calls on streams share. */
#ifndef TESTS_STREAMS_H
#define TESTS_STREAMS_H

#include "ranks.h"
#include "stream_arguments.h"

#define ONE_THREAD_ON(queue) ((struct shape){{1, 1, 1}, {1, 1, 1}, .stream = (queue)})

/* Before any of them has to pass a wait. */
static inline void find_stream_kernels(void)
{
    const char *const names[] = {"stream_count_launch", "stream_hand_over", "stream_read",
                                 "stream_round",        "stream_sum",       "stream_write"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        kernel_named(names[i]);
}

static inline void *new_stream(void)
{
    void *stream = NULL;
    OK(gpusync_stream_create(context, &stream));
    return stream;
}

/* Holds a stream back until the host opens it. A call that waited for the stream would time it out.
 */
static inline gpusync_signal *close_gate(void *stream)
{
    gpusync_signal *gate = NULL;
    OK(gpusync_signal_create(context, 1,
                             OPTIONS(.timeout_ns = PATIENT_NS, .flags = GPUSYNC_FLAG_HOST), &gate));
    OK(gpusync_signal_wait_on_stream(gate, 0, GPUSYNC_EQ, 1, GPUSYNC_TIMEOUT_DEFAULT, stream));
    return gate;
}

/* And waits for the stream. */
static inline void open_gate(gpusync_signal *gate, void *stream)
{
    OK(gpusync_signal_host_set(gate, 0, 1));
    finish(stream);
    OK(gpusync_signal_status(gate));
    gpusync_signal_destroy(gate);
}

/* In which each rank writes to the next. */
static inline struct exchange_arguments make_exchange(const gpusync_window *window)
{
    struct exchange_arguments exchange = {.side = zeros(GPUSYNC_MEMORY_DEVICE, sizeof(struct side)),
                                          .spacing = 1};
    OK(gpusync_window_get_view(window, &exchange.window));
    exchange.reader = (exchange.window.lsa_rank + 1) % exchange.window.lsa_size;
    return exchange;
}

static inline void queue_exchange(const struct exchange_arguments *exchange, gpusync_lsa *lsa,
                                  void *stream)
{
    LAUNCH("stream_write", ONE_THREAD_ON(stream), *exchange);
    OK(gpusync_lsa_sync_on_stream(lsa, NULL, 0, stream));
    LAUNCH("stream_read", ONE_THREAD_ON(stream), *exchange);
}

static inline void expect_read(const struct exchange_arguments *exchange, uint32_t rounds)
{
    const struct side *side = download(exchange->side, sizeof *side);
    ck_assert_msg(side->read == rounds && !side->stale, "%srank %d read %u words of %u, %u stale",
                  current_part(), exchange->window.lsa_rank, side->read, rounds, side->stale);
}

#endif
