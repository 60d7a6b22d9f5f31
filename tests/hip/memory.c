/* The HIP back end's memory: what it refuses, and how it opens other processes'. */
#include <pthread.h>

#include "standin_tests.h"

const char image_name[] = "standin";

#define BYTES (1 << 17)

enum source {
    OURS,
    CALLERS
};

static char *coarse_memory(enum source source)
{
    void *memory = NULL;
    if (source == OURS)
        return zeros(GPUSYNC_MEMORY_DEVICE, BYTES);
    ck_assert(!hipMalloc(&memory, BYTES));
    return memory;
}

static char *host_memory(enum source source)
{
    void *memory = NULL;
    if (source == OURS)
        return zeros(GPUSYNC_MEMORY_PINNED, BYTES);
    ck_assert(!hipHostMalloc(&memory, BYTES, hipHostMallocCoherent));
    return memory;
}

/* Tries a barrier and signals in rank 0's copy, which is not at the allocation's start. */
static void expect_in_window(char *memory, int32_t ranks, gpusync_status wanted, const char *words)
{
    gpusync_domain *domains[2] = {0};
    gpusync_window *window = NULL;
    gpusync_lsa *lsa = NULL;
    gpusync_signal *signal = NULL;
    OK(gpusync_domain_create_local((gpusync_context *[]){context, context}, ranks, domains));
    OK(gpusync_window_adopt_flat(domains[0], memory + 4096, 4096, 4096, &window));
    OK(gpusync_memory_copy(context, memory + 4096, "!", 1));
    FAILS(gpusync_signal_create_in(window, 1024, 1, NULL, &signal), wanted, words);
    FAILS(gpusync_lsa_create_in(window, 1, NULL, &lsa), wanted, words);
    ck_assert_int_eq(*(char *)download(memory + 4096, 1), wanted ? '!' : 0);
    gpusync_signal_destroy(signal);
    gpusync_lsa_destroy(lsa);
    gpusync_window_destroy(window);
    gpusync_domain_destroy(domains[0]);
    gpusync_domain_destroy(domains[1]);
}

START_TEST(ranks_cannot_meet_in_coarse_memory)
{
    standin.host_atomics = NO;
    open_standin();
    expect_in_window(coarse_memory((enum source)_i), 2, GPUSYNC_MISUSE, "is coarse-grained");
    begin_part("what can work");
    expect_in_window(coarse_memory((enum source)_i), 1, GPUSYNC_OK, "");
    expect_in_window(zeros(GPUSYNC_MEMORY_FINE_GRAINED, BYTES), 2, GPUSYNC_OK, "");
    expect_in_window(host_memory((enum source)_i), 2, GPUSYNC_OK, "");
    close_device();
}
END_TEST

static void expect_counters(gpusync_options options, gpusync_status wanted)
{
    const char *words = wanted ? "has no atomics" : "";
    gpusync_grid *grid = NULL;
    gpusync_notifier *notifier = NULL;
    gpusync_signal *signals[2] = {0};
    gpusync_signal_view view;
    options.size = sizeof options;
    FAILS(gpusync_grid_create(context, 4, &options, &grid), wanted, words);
    FAILS(gpusync_notifier_create(context, 4, &options, &notifier), wanted, words);
    /* Signals that are only set need none, and a kernel's add is then a misuse. */
    OK(gpusync_signal_create(context, 1, &options, &signals[0]));
    OK(gpusync_signal_get_view(signals[0], &view));
    ck_assert_uint_eq(view.priv_can_add, !wanted);
    options.flags = GPUSYNC_FLAG_ADD;
    FAILS(gpusync_signal_create(context, 1, &options, &signals[1]), wanted, words);
    gpusync_signal_destroy(signals[0]);
    gpusync_signal_destroy(signals[1]);
    gpusync_notifier_destroy(notifier);
    gpusync_grid_destroy(grid);
}

#define IN(place) ((gpusync_options){.memory = (place), .memory_size = BYTES})

static const struct {
    const char *name;
    int version;
    enum answer atomics;
    gpusync_status wanted;
} host_links[] = {{"none", ROCM(6, 4), NO, GPUSYNC_UNSUPPORTED},
                  {"atomics", ROCM(7, 1), YES, GPUSYNC_OK},
                  {"the runtime cannot tell", ROCM(5, 2), NO, GPUSYNC_OK}};

START_TEST(counters_on_the_host_need_atomics)
{
    const gpusync_status wanted = host_links[_i].wanted;
    gpusync_allocator allocator;
    standin.version = host_links[_i].version;
    standin.host_atomics = host_links[_i].atomics;
    open_standin();
    expect_counters(IN(host_memory(OURS)), wanted);
    expect_counters(IN(host_memory(CALLERS)), wanted);
    expect_counters(IN(zeros(GPUSYNC_MEMORY_MANAGED, BYTES)), wanted);
    OK(gpusync_allocator_init(context, GPUSYNC_MEMORY_PINNED, &allocator));
    expect_counters((gpusync_options){.allocator = &allocator}, wanted);
    expect_counters(IN(coarse_memory(CALLERS)), GPUSYNC_OK);

    gpusync_domain *domain = NULL;
    gpusync_window *window = NULL;
    gpusync_signal *signal = NULL;
    OK(gpusync_domain_create_local(&context, 1, &domain));
    OK(gpusync_window_adopt_flat(domain, host_memory(OURS), 64, 64, &window));
    FAILS(gpusync_signal_create_in(window, 0, 1, OPTIONS(.flags = GPUSYNC_FLAG_ADD), &signal),
          wanted, "");
    gpusync_signal_destroy(signal);
    gpusync_window_destroy(window);
    gpusync_domain_destroy(domain);
    close_device();
}
END_TEST

START_TEST(counters_on_a_peer_need_atomics)
{
    void *memory = NULL;
    standin.devices = 2;
    standin.peer_atomics = _i ? YES : NO;
    ck_assert(!hipSetDevice(1) &&
              !hipExtMallocWithFlags(&memory, BYTES, hipDeviceMallocFinegrained));
    open_standin();
    expect_counters(IN(memory), _i ? GPUSYNC_OK : GPUSYNC_UNSUPPORTED);
    close_device();
}
END_TEST

/* Binds a window over @p buffer, and checks that the mapping that this has opened is the peer's. */
static void bind_and_check(struct peer *peer, gpusync_domain *domain, char *buffer, char mark)
{
    gpusync_window *window = NULL;
    gpusync_window_view view;
    OK(gpusync_memory_copy(context, buffer, &mark, 1));
    OK(gpusync_window_register(domain, buffer, BYTES, &window));
    OK(gpusync_window_bind(domain, &window, 1));
    OK(gpusync_window_get_view(window, &view));
    char *const *bases = (char *const *)download(view.bases, 2 * sizeof *bases);
    ck_assert_int_eq(*(char *)download(bases[!peer->rank], 1), mark);
    gpusync_window_destroy(window);
    meet_peers(peer);
}

static void replace(char *buffer)
{
    ck_assert(!hipFree(buffer));
    ck_assert_ptr_eq(coarse_memory(CALLERS), buffer);
}

/* Closing would wait for kernels. So before a trim, only a mapping with the same handle is closed,
 * and then only if the buffer may be another. */
static void replace_buffers(struct peer *peer)
{
    const bool reuses_handles = standin.version >= ROCM(7, 0);
    gpusync_domain *domain = NULL;
    open_standin();
    OK(join_peers(peer, &domain));
    char *buffer = coarse_memory(CALLERS);
    bind_and_check(peer, domain, buffer, 'a');
    bind_and_check(peer, domain, buffer, 'b');
    ck_assert_int_eq(standin.imports_closed, standin.lacks_buffer_ids);
    for (int count = 1; count < 5; count++) {
        replace(buffer);
        bind_and_check(peer, domain, buffer, (char)count);
        ck_assert_int_eq(standin.imports_opened - standin.imports_closed,
                         reuses_handles ? 1 : 1 + count);
    }
    OK(gpusync_context_trim(context));
    ck_assert_int_eq(standin.imports_opened, standin.imports_closed);
    gpusync_domain_destroy(domain);
    close_device();
}

static const struct {
    const char *name;
    int version;
} runtimes[] = {{"ROCm 5", ROCM(5, 2)}, {"ROCm 6", ROCM(6, 4)}, {"ROCm 7", ROCM(7, 1)}};

START_TEST(replaced_buffer_is_opened_and_the_old_one_closed)
{
    standin.version = runtimes[_i].version;
    on_processes(2, replace_buffers, NO_VICTIM);
    standin.lacks_buffer_ids = standin.takes_other_ipc_flag = true;
    on_processes(2, replace_buffers, NO_VICTIM);
}
END_TEST

static void replace_under_another_context(struct peer *peer)
{
    gpusync_context *contexts[2];
    char *buffer = coarse_memory(CALLERS);
    for (int i = 0; i < 2; i++) {
        gpusync_domain *domain = NULL;
        open_standin();
        contexts[i] = context;
        OK(join_peers(peer, &domain));
        replace(buffer);
        bind_and_check(peer, domain, buffer, (char)i);
        gpusync_domain_destroy(domain);
        gpusync_program_destroy(program);
    }
    OK(gpusync_context_destroy(contexts[0]));
    OK(gpusync_context_destroy(contexts[1]));
    ck_assert_int_eq(standin.imports_opened, standin.imports_closed);
}

START_TEST(another_contexts_stale_mapping_is_closed_too)
{
    standin.version = ROCM(7, 1);
    on_processes(2, replace_under_another_context, NO_VICTIM);
}
END_TEST

static void *trim(void *unused)
{
    OK(gpusync_context_trim(context));
    return unused;
}

/* The trim's close waits for a kernel that does not fit, until that times out. */
static void replace_during_a_trim(struct peer *peer)
{
    gpusync_domain *domain = NULL;
    gpusync_grid *grid = NULL;
    struct standin_arguments arguments = {0};
    pthread_t trimmer;
    open_standin();
    OK(join_peers(peer, &domain));
    char *buffer = coarse_memory(CALLERS);
    bind_and_check(peer, domain, buffer, 'a');
    replace(buffer);
    OK(gpusync_grid_create(context, 3, OPTIONS(.timeout_ns = BRIEF_NS), &grid));
    OK(gpusync_grid_get_view(grid, 0, &arguments.view));
    LAUNCH("meet_with_80_sgprs", ((struct shape){{3, 1, 1}, {1024, 1, 1}, .unchecked = true}),
           arguments);
    pthread_create(&trimmer, NULL, trim, NULL);
    sleep_ms(50);
    bind_and_check(peer, domain, buffer, 'b');
    pthread_join(trimmer, NULL);
    gpusync_grid_destroy(grid);
    gpusync_domain_destroy(domain);
    close_device();
}

START_TEST(mapping_that_is_being_closed_is_not_revived)
{
    NEEDS_INTERPRETER();
    standin.version = ROCM(7, 1);
    standin.units = 1;
    on_processes(2, replace_during_a_trim, NO_VICTIM);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("HIP memory");
    TCase *bare = add_bare_case(suite, "own context");
    tcase_add_loop_test(bare, ranks_cannot_meet_in_coarse_memory, OURS, CALLERS + 1);
    ADD_ROWS(bare, counters_on_the_host_need_atomics, host_links);
    tcase_add_loop_test(bare, counters_on_a_peer_need_atomics, 0, 2);
    ADD_ROWS(bare, replaced_buffer_is_opened_and_the_old_one_closed, runtimes);
    tcase_add_test(bare, another_contexts_stale_mapping_is_closed_too);
    tcase_add_test(bare, mapping_that_is_being_closed_is_not_revived);
    return suite;
}
