/* Windows across processes over the vendors' newer allocators, and when their memory may be freed.
 */
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "allocators.h"
#include "streams.h"

const char image_name[] = "stream";

#define NEEDS_GPU() SKIP_IF(on_cpu(), "the CPU has no such allocator")
#define WAY_OUT "gpusync_window_create()"

static gpusync_domain *domain;
static gpusync_lsa *barrier;

static void join(struct peer *peer)
{
    setenv("STANDIN_ROCM", "7", 1); /* 5 cannot share segments */
    open_device((gpusync_context_options){0});
    find_stream_kernels();
    OK(join_peers(peer, &domain));
    OK(gpusync_lsa_create(domain, 1, OPTIONS(.timeout_ns = PATIENT_NS), &barrier));
}

static void leave(void)
{
    gpusync_lsa_destroy(barrier);
    OK(gpusync_domain_unmap(domain));
    gpusync_domain_destroy(domain);
    close_device();
}

static gpusync_status bind_one(void *memory, size_t size, gpusync_window **window)
{
    OK(gpusync_window_register(domain, memory, size, window));
    return gpusync_window_bind(domain, window, 1);
}

/* Writes to the next rank once in each granule, and checks what the last one has written. */
static void exchange_in(const gpusync_window *window)
{
    struct exchange_arguments exchange = make_exchange(window);
    const uint32_t rounds = (uint32_t)((exchange.window.size - sizeof(uint32_t)) / GRANULE + 1);
    exchange.spacing = GRANULE / sizeof(uint32_t);
    for (uint32_t round = 0; round < rounds; round++)
        OK(gpusync_memory_zero(context, (char *)gpusync_window_local(window) + round * GRANULE,
                               sizeof(uint32_t)));
    OK(gpusync_lsa_sync_on_stream(barrier, NULL, 0, NULL));
    for (uint32_t round = 0; round < rounds; round++)
        LAUNCH("stream_write", ONE_THREAD_ON(NULL), exchange);
    OK(gpusync_lsa_sync_on_stream(barrier, NULL, 0, NULL));
    for (uint32_t round = 0; round < rounds; round++)
        LAUNCH("stream_read", ONE_THREAD_ON(NULL), exchange);
    finish(NULL);
    OK(gpusync_lsa_status(barrier));
    expect_read(&exchange, rounds);
}

/* The ranks' slices start in different segments, and rank 2 has a plain allocation. */
static void bind_slices(struct peer *peer)
{
    const struct {
        size_t offset;
        size_t size;
    } slices[] = {
        {4096, 5 * GRANULE}, {GRANULE, 4096}, {6 * GRANULE - 64, GRANULE + 128}, {64, 64}};
    gpusync_window *windows[COUNT_OF(slices)];
    struct run run = {.count = 6};
    join(peer);
    map_run(&run);
    char *base = peer->rank == 2 ? zeros(GPUSYNC_MEMORY_DEVICE, run.size)
                                 : run.base + (size_t)peer->rank * GRANULE;
    for (size_t i = 0; i < COUNT_OF(slices); i++)
        OK(gpusync_window_register(domain, base + slices[i].offset, slices[i].size, &windows[i]));
    OK(gpusync_window_bind(domain, windows, COUNT_OF(windows)));
    for (size_t i = 0; i < COUNT_OF(slices); i++) {
        begin_part("slice %zu", i);
        exchange_in(windows[i]);
        gpusync_window_destroy(windows[i]);
    }
    OK(gpusync_domain_unmap(domain));
    unmap_run(&run);
    leave();
}

START_TEST(slices_of_segments_are_bound_in_one_call)
{
    NEEDS_GPU();
    on_processes(3, bind_slices, NO_VICTIM);
}
END_TEST

/* More than one batch takes. The second run is new memory, most likely at the first one's address.
 */
static void bind_many_twice(struct peer *peer)
{
    size_t files = 0;
    join(peer);
    for (int pass = 0; pass < 2; pass++) {
        gpusync_window *window = NULL;
        struct run run = {.count = 70};
        map_run(&run);
        OK(bind_one(run.base, run.size, &window));
        exchange_in(window);
        gpusync_window_destroy(window);
        OK(gpusync_domain_unmap(domain));
        unmap_run(&run);
        ck_assert(pass == 0 || open_files() == files);
        files = open_files();
    }
    leave();
}

START_TEST(many_segments_are_bound_and_leave_no_descriptor)
{
    NEEDS_GPU();
    on_processes(2, bind_many_twice, NO_VICTIM);
}
END_TEST

static void expect_refused(const struct peer *peer, void *memory, size_t size,
                           gpusync_status status, const char *own_words, const char *peers_words)
{
    gpusync_window *window = NULL;
    FAILS(bind_one(peer->rank == 1 ? memory : zeros(GPUSYNC_MEMORY_FINE_GRAINED, size), size,
                   &window),
          peer->rank == 1 ? status : GPUSYNC_PEER_FAILED,
          peer->rank == 1 ? own_words : peers_words);
    gpusync_window_destroy(window);
}

/* Only rank 1's memory is unfit. */
static void offer_unfit_memory(struct peer *peer)
{
    struct run run = {.count = 2};
    struct run hidden = {.count = 1, .is_private = true};
    gpusync_window *window = NULL;
    join(peer);
    map_run(&run);
    map_run(&hidden);
    void *pooled = pool_alloc(NULL, 4096 + 256);
    finish(NULL);
    begin_part("a pool");
    expect_refused(peer, pooled, 4096, GPUSYNC_UNSUPPORTED, WAY_OUT, WAY_OUT);
    begin_part("a segment with no type of handle");
    expect_refused(peer, hidden.base, 4096, GPUSYNC_UNSUPPORTED, WAY_OUT, WAY_OUT);
    begin_part("a hole");
    expect_refused(peer, run.base + run.size - 64, 128, GPUSYNC_MISUSE, "ends after 64",
                   "rank 1 failed");

    begin_part("an offer that arrives truncated");
    peer->fault = peer->rank == 1 ? FAULT_TRUNCATE : FAULT_NONE;
    peer->fault_call = peer->calls + 2;
    expect_refused(peer, run.base, 4096, GPUSYNC_BAD_FORMAT, "truncated", "rank 1 failed");

    begin_part("one window for two of the peer's");
    gpusync_window *two[2] = {0};
    OK(gpusync_window_register(domain, zeros(GPUSYNC_MEMORY_DEVICE, 64), 64, &two[0]));
    OK(gpusync_window_register(domain, run.base, 64, &two[1]));
    FAILS(gpusync_window_bind(domain, (gpusync_window *[]){two[peer->rank], two[1]}, 2),
          peer->rank == 1 ? GPUSYNC_MISMATCH : GPUSYNC_PEER_FAILED,
          peer->rank == 1 ? "twice" : "rank 1 failed");
    gpusync_window_destroy(two[0]);
    gpusync_window_destroy(two[1]);

    begin_part("afterwards");
    OK(bind_one(run.base, run.size, &window));
    exchange_in(window);
    gpusync_window_destroy(window);
    leave();
}

START_TEST(unfit_memory_fails_every_rank_with_the_way_out)
{
    NEEDS_GPU();
    on_processes(2, offer_unfit_memory, NO_VICTIM);
}
END_TEST

/* Ranks 0 and 1 are threads on one context, and rank 2 is another process. */
static void bind_as_rank(int32_t thread, void *user)
{
    const struct peer *process = user;
    struct peer peer = second_board(process, 2 * process->rank + thread, 3);
    struct run run = {.count = 5};
    gpusync_domain *own = NULL;
    gpusync_window *window = NULL;
    gpusync_window_view view;
    uint64_t bases[3];
    int32_t mark = 0;
    OK(join_peers(&peer, &own));
    map_run(&run);
    OK(gpusync_memory_copy(context, run.base + run.size - sizeof mark, &peer.rank, sizeof mark));
    OK(gpusync_window_register(own, run.base, run.size, &window));
    OK(gpusync_window_bind(own, &window, 1));
    OK(gpusync_window_get_view(window, &view));
    OK(gpusync_memory_copy(context, bases, view.bases, sizeof bases));
    for (int32_t rank = 0; rank < 3; rank++) {
        OK(gpusync_memory_copy(context, &mark, (char *)bases[rank] + run.size - sizeof mark,
                               sizeof mark));
        ck_assert_int_eq(mark, rank);
    }
    gpusync_window_destroy(window);
    OK(gpusync_domain_unmap(own));
    gpusync_domain_destroy(own);
}

static void bind_as_ranks(struct peer *peer)
{
    join(peer);
    on_threads(2 - peer->rank, bind_as_rank, peer);
    leave();
}

START_TEST(ranks_that_share_a_context_each_get_a_peers_segments)
{
    NEEDS_GPU();
    on_processes(2, bind_as_ranks, NO_VICTIM);
}
END_TEST

static int strangers[2];

/* Calls the socket on which this process listens, once with a wrong secret and once in silence. */
static void call_own_socket(void)
{
    for (int fd = 0; fd < 1024 && !strangers[0]; fd++) {
        struct sockaddr_un name = {0};
        socklen_t length = sizeof name;
        if (getsockname(fd, (struct sockaddr *)&name, &length) != 0 ||
            strncmp(name.sun_path + 1, "gpusync-", strlen("gpusync-")) != 0)
            continue;
        for (size_t i = 0; i < COUNT_OF(strangers); i++) {
            strangers[i] = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
            ck_assert(strangers[i] >= 0 &&
                      connect(strangers[i], (struct sockaddr *)&name, length) == 0);
        }
        const uint64_t guess[3] = {0};
        ck_assert_int_eq(send(strangers[0], guess, sizeof guess, 0), sizeof guess);
    }
}

static void bind_beside_strangers(struct peer *peer)
{
    struct run run = {.count = 1};
    gpusync_window *window = NULL;
    join(peer);
    map_run(&run);
    peer->before_call = call_own_socket;
    OK(bind_one(run.base, run.size, &window));
    ck_assert_int_gt(strangers[0], 0);
    for (size_t i = 0; i < COUNT_OF(strangers); i++)
        ck_assert_int_eq(recv(strangers[i], (char[256]){0}, 256, 0), 0);
    exchange_in(window);
    gpusync_window_destroy(window);
    leave();
}

START_TEST(caller_without_the_secret_gets_nothing_and_holds_nobody_up)
{
    NEEDS_GPU();
    on_processes(2, bind_beside_strangers, NO_VICTIM);
}
END_TEST

static size_t mapped_windows(void)
{
    char line[512];
    size_t count = 0;
    FILE *maps = fopen("/proc/self/maps", "re");
    while (maps && fgets(line, sizeof line, maps))
        count += strstr(line, "gpusync-window") != NULL;
    ck_assert(maps && fclose(maps) == 0);
    return count;
}

static void unmap_in_step(struct peer *peer)
{
    gpusync_window *window = NULL;
    join(peer);
    OK(gpusync_window_create(domain, 4096, &window));
    const size_t mapped = mapped_windows();
    gpusync_window_destroy(peer->rank == 0 ? window : NULL);
    FAILS(gpusync_domain_unmap(domain), GPUSYNC_MISMATCH, "destroyed different windows");
    gpusync_window_destroy(peer->rank == 1 ? window : NULL);
    OK(gpusync_domain_unmap(domain));
    /* It has closed the peer's copy, and has not freed its own. */
    ck_assert_uint_eq(mapped_windows(), on_cpu() ? mapped - 1 : 0);

    OK(gpusync_context_trim(context));
    OK(gpusync_window_create(domain, 4096, &window));
    exchange_in(window);
    gpusync_window_destroy(window);
    leave();
}

START_TEST(unmap_succeeds_only_once_no_rank_has_the_window)
{
    on_processes(2, unmap_in_step, NO_VICTIM);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("segments");
    TCase *bare = add_bare_case(suite, "processes");
    tcase_add_test(bare, slices_of_segments_are_bound_in_one_call);
    tcase_add_test(bare, many_segments_are_bound_and_leave_no_descriptor);
    tcase_add_test(bare, unfit_memory_fails_every_rank_with_the_way_out);
    tcase_add_test(bare, ranks_that_share_a_context_each_get_a_peers_segments);
    tcase_add_test(bare, caller_without_the_secret_gets_nothing_and_holds_nobody_up);
    tcase_add_test(bare, unmap_succeeds_only_once_no_rank_has_the_window);
    return suite;
}
