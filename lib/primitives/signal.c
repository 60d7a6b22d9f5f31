/* The signals' handle, and the host's calls on them: at once in pinned memory, or on a stream. */
#include <gpusync/signal.h>

#include <stdlib.h>

#include "context/host_wait.h"
#include "context/memory.h"
#include "primitives/object.h"
#include "ranks/window.h"

struct gpusync_signal {
    struct object object;
    gpusync_signal_view view;
    bool on_host;
    gpusync_window *window; /* if they are in one */
};

static uint32_t uses_of(const gpusync_options *options)
{
    return options->flags & GPUSYNC_FLAG_ADD ? USED_AS_COUNTERS : USED_PLAINLY;
}

static gpusync_status init_own(gpusync_signal *signal, gpusync_context *context,
                               const gpusync_options *options)
{
    gpusync_allocator pinned;
    signal->on_host = options->flags & GPUSYNC_FLAG_HOST;
    signal->view.priv_scope = signal->on_host ? GPUSYNC_SCOPE_SYSTEM : GPUSYNC_SCOPE_AGENT;
    signal->view.priv_can_add = !signal->on_host || (options->flags & GPUSYNC_FLAG_ADD);
    if (signal->on_host) {
        if (options->allocator || options->memory)
            return FAIL(GPUSYNC_MISUSE,
                        "signals with GPUSYNC_FLAG_HOST take no allocator and no memory");
        if (signal->view.priv_can_add && !context->device.host_atomics)
            return FAIL(
                GPUSYNC_UNSUPPORTED,
                "the link between the host and the %s has no atomics, so kernels cannot add",
                context->device.info.name);
        TRY(gpusync_allocator_init(context, GPUSYNC_MEMORY_PINNED, &pinned));
    }
    gpusync_options storage = *options;
    storage.allocator = signal->on_host ? &pinned : options->allocator;
    TRY(gpusync_object_open(&signal->object, context, NULL, GPUSYNC_PRIV_TYPE_SIGNAL, options));
    /* A copy of one word can wait behind kernels, so memory of our own has two. */
    const bool is_padded = signal->view.count == 1 && !storage.allocator && !storage.memory;
    TRY(gpusync_object_make_state(&signal->object,
                                  ((size_t)signal->view.count + is_padded) * sizeof(uint64_t),
                                  uses_of(options), &storage));
    /* Where adds would be lost, the signals can still be set. */
    struct shortcomings found;
    TRY(gpusync_memory_inspect(context, gpusync_proxy_address(signal->object.state, 0), &found));
    signal->view.priv_can_add &= !found.lacks_atomics;
    return GPUSYNC_OK;
}

static gpusync_status init_in_window(gpusync_signal *signal, gpusync_window *window, size_t offset,
                                     const gpusync_options *options)
{
    const size_t size = signal->view.count * sizeof(uint64_t);
    const gpusync_domain *domain = window->domain;
    atomic_fetch_add(&window->users, 1);
    signal->window = window;
    if (offset > window->view.size || size > window->view.size - offset ||
        ((uintptr_t)window->local + offset) % sizeof(uint64_t) != 0)
        return FAIL(GPUSYNC_MISUSE,
                    "%u signals at offset %zu are misaligned or outside the window of %zu bytes",
                    signal->view.count, offset, (size_t)window->view.size);
    signal->view.priv_scope = GPUSYNC_SCOPE_SYSTEM;
    signal->view.priv_can_add = (options->flags & GPUSYNC_FLAG_ADD) != 0;
    signal->view.priv_window = window->view;
    signal->view.priv_offset = offset;
    if (signal->view.priv_can_add && !domain->atomics)
        return FAIL(GPUSYNC_UNSUPPORTED,
                    "not every link from rank %d is known to have atomics, so kernels cannot add",
                    domain->lsa.rank);
    TRY(gpusync_object_check_memory(
        domain->context, (char *)window->local + offset,
        uses_of(options) | (domain->lsa.size > 1 ? USED_BY_OTHER_RANKS : USED_PLAINLY)));
    TRY(gpusync_object_open(&signal->object, domain->context, domain, GPUSYNC_PRIV_TYPE_SIGNAL,
                            options));
    return gpusync_proxy_borrow(domain->context, (char *)window->local + offset, size, 1,
                                &signal->object.state);
}

static gpusync_status create(gpusync_context *context, gpusync_window *window, size_t offset,
                             uint32_t count, const gpusync_options *options,
                             gpusync_signal **signal)
{
    REQUIRE(signal);
    if (count == 0)
        return FAIL(GPUSYNC_MISUSE, "there must be at least one signal");
    gpusync_signal *created = calloc(1, sizeof *created);
    if (!created)
        return OUT_OF_MEMORY();
    created->view = (gpusync_signal_view){.count = count, .priv_layout = GPUSYNC_PRIV_LAYOUT};
    const gpusync_status status = window ? init_in_window(created, window, offset, options)
                                         : init_own(created, context, options);
    if (status) {
        gpusync_signal_destroy(created);
        return status;
    }
    created->view.words = gpusync_proxy_address(created->object.state, 0);
    created->view.control = created->object.on_device;
    created->view.priv_mirror = created->object.control->mirror;
    *signal = created;
    return GPUSYNC_OK;
}

gpusync_status gpusync_signal_create(gpusync_context *context, uint32_t count,
                                     const gpusync_options *options, gpusync_signal **signal)
{
    REQUIRE(context);
    gpusync_options ours;
    TRY(gpusync_object_read_options(
        &ours, options, OPTION_MEMORY | GPUSYNC_FLAG_HOST | GPUSYNC_FLAG_ADD, __func__));
    return create(context, NULL, 0, count, &ours, signal);
}

gpusync_status gpusync_signal_create_in(gpusync_window *window, size_t offset, uint32_t count,
                                        const gpusync_options *options, gpusync_signal **signal)
{
    REQUIRE(window);
    gpusync_options ours;
    TRY(gpusync_object_read_options(&ours, options, GPUSYNC_FLAG_ADD, __func__));
    return create(window->domain->context, window, offset, count, &ours, signal);
}

gpusync_status gpusync_signal_get_view(const gpusync_signal *signal, gpusync_signal_view *view)
{
    REQUIRE(signal);
    REQUIRE(view);
    *view = signal->view;
    return GPUSYNC_OK;
}

static gpusync_status check_call(const gpusync_signal *signal, uint32_t index,
                                 gpusync_compare compare)
{
    REQUIRE(signal);
    TRY(gpusync_priv_check_owner(signal->object.context));
    if (index >= signal->view.count)
        return FAIL(GPUSYNC_MISUSE, "index %u is out of range: there are %u signals", index,
                    signal->view.count);
    if ((uint32_t)compare > GPUSYNC_REACHED)
        return FAIL(GPUSYNC_MISUSE, "there is no comparison %d", (int)compare);
    return GPUSYNC_OK;
}

static gpusync_status check_host(const gpusync_signal *signal, uint32_t index,
                                 gpusync_compare compare)
{
    if (signal && !signal->on_host)
        return FAIL(GPUSYNC_MISUSE, "the signals were made without GPUSYNC_FLAG_HOST");
    return check_call(signal, index, compare);
}

gpusync_status gpusync_signal_host_set(gpusync_signal *signal, uint32_t index, uint64_t value)
{
    TRY(check_host(signal, index, GPUSYNC_EQ));
    send_to_kernels(signal->view.words + index, value);
    return GPUSYNC_OK;
}

gpusync_status gpusync_signal_host_load(const gpusync_signal *signal, uint32_t index,
                                        uint64_t *value)
{
    TRY(check_host(signal, index, GPUSYNC_EQ));
    REQUIRE(value);
    *value = receive_from_kernels(signal->view.words + index);
    return GPUSYNC_OK;
}

gpusync_status gpusync_signal_host_test(const gpusync_signal *signal, uint32_t index,
                                        gpusync_compare compare, uint64_t target, int *holds)
{
    TRY(check_host(signal, index, compare));
    REQUIRE(holds);
    *holds = gpusync_priv_holds(receive_from_kernels(signal->view.words + index), compare, target);
    return GPUSYNC_OK;
}

struct goal {
    const uint64_t *word;
    gpusync_priv_record *record; /* has the comparison and the target, and gets each miss */
    uint64_t value;
};

static bool is_reached(void *argument)
{
    struct goal *goal = argument;
    gpusync_priv_record *record = goal->record;
    goal->value = receive_from_kernels(goal->word);
    if (gpusync_priv_holds(goal->value, (gpusync_compare)record->detail, record->expected))
        return true;
    record->seen = goal->value;
    return false;
}

gpusync_status gpusync_signal_host_wait(gpusync_signal *signal, uint32_t index,
                                        gpusync_compare compare, uint64_t target,
                                        uint64_t timeout_ns, uint64_t *seen)
{
    TRY(check_host(signal, index, compare));
    gpusync_control *control = signal->object.control;
    struct host_wait wait = {
        .timeout_ns = timeout_ns == GPUSYNC_TIMEOUT_DEFAULT ? &control->timeout_ns : &timeout_ns,
        .abort = &control->abort,
        .shown = {.context = signal->object.context,
                  .control = control,
                  .record = {.kind = GPUSYNC_PRIV_WAIT_HOST_SIGNAL,
                             .detail = compare,
                             .peer = index,
                             .expected = target}}};
    struct goal goal = {.word = signal->view.words + index, .record = &wait.shown.record};
    const gpusync_status status = gpusync_priv_host_wait(&wait, is_reached, &goal);
    if (status) {
        goal.record->status = status;
        gpusync_priv_object_record(&wait.shown, GPUSYNC_PRIV_RECORD_FAILED);
        return FAIL(status,
                    "the wait for signal %u %s after %.3f s: its target is %llu, and it holds %llu",
                    index, status == GPUSYNC_ABORTED ? "was aborted" : "timed out",
                    (double)goal.record->waited_ns / 1e9, (unsigned long long)target,
                    (unsigned long long)goal.value);
    }
    if (wait.shown.place != GPUSYNC_PRIV_NOWHERE)
        gpusync_priv_object_record(&wait.shown, GPUSYNC_PRIV_RECORD_DONE);
    if (seen)
        *seen = goal.value;
    return GPUSYNC_OK;
}

gpusync_status gpusync_signal_set_on_stream(gpusync_signal *signal, uint32_t index, uint64_t value,
                                            void *stream)
{
    TRY(check_call(signal, index, GPUSYNC_EQ));
    const struct set_arguments arguments = {signal->view, OWN_COPY, index, value};
    return gpusync_builtin_queue(signal->object.context, BUILTIN_SET, &arguments, sizeof arguments,
                                 stream);
}

gpusync_status gpusync_signal_set_peer_on_stream(gpusync_signal *signal, int32_t peer,
                                                 uint32_t index, uint64_t value, void *stream)
{
    TRY(check_call(signal, index, GPUSYNC_EQ));
    if (!signal->window)
        return FAIL(GPUSYNC_MISUSE, "the signals are not in a window, so no peer has a copy");
    if (peer < 0 || peer >= signal->window->view.lsa_size)
        return FAIL(GPUSYNC_MISUSE, "rank %d is out of range: there are %d", peer,
                    signal->window->view.lsa_size);
    const struct set_arguments arguments = {signal->view, peer, index, value};
    return gpusync_builtin_queue(signal->object.context, BUILTIN_SET, &arguments, sizeof arguments,
                                 stream);
}

gpusync_status gpusync_signal_wait_on_stream(gpusync_signal *signal, uint32_t index,
                                             gpusync_compare compare, uint64_t target,
                                             uint64_t timeout_ns, void *stream)
{
    TRY(check_call(signal, index, compare));
    const struct await_arguments arguments = {signal->view, index, compare, target, timeout_ns};
    return gpusync_builtin_queue(signal->object.context, BUILTIN_AWAIT, &arguments,
                                 sizeof arguments, stream);
}

gpusync_status gpusync_signal_status(const gpusync_signal *signal)
{
    return gpusync_object_status(OBJECT_OF(signal));
}

void gpusync_signal_abort(gpusync_signal *signal)
{
    gpusync_object_abort(OBJECT_OF(signal));
}

void gpusync_signal_set_timeout(gpusync_signal *signal, uint64_t timeout_ns)
{
    gpusync_object_set_timeout(OBJECT_OF(signal), timeout_ns);
}

gpusync_status gpusync_signal_reset(gpusync_signal *signal)
{
    return gpusync_object_reset(OBJECT_OF(signal));
}

gpusync_status gpusync_signal_reset_on_stream(gpusync_signal *signal, void *stream)
{
    return gpusync_object_reset_on_stream(OBJECT_OF(signal), NULL, stream);
}

gpusync_status gpusync_signal_zero_on_stream(gpusync_signal *signal, void *stream)
{
    REQUIRE(signal);
    return gpusync_proxy_reset_on_stream(signal->object.state, stream);
}

void gpusync_signal_destroy(gpusync_signal *signal)
{
    if (!signal)
        return;
    gpusync_object_close(&signal->object);
    gpusync_window_destroy(signal->window);
    free(signal);
}
