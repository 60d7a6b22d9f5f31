/* Ranks in separate processes: two that share the GPU, or four on the CPU. */
#include <glob.h>
#include <signal.h>

#include "ranks.h"

const char image_name[] = "lsa";

#define THREADS 40
#define RANKS ((int32_t)scaled(2, 4))

static struct local_ranks own = {
    .count = 1, .indices = 1, .threads = THREADS, .timeout_ns = PATIENT_NS};

static void exchange(uint32_t rounds)
{
    const struct lsa_arguments arguments = lsa_arguments_for(&own, rounds);
    RUN("lsa_rounds", SHAPE(1, THREADS), arguments);
    EXPECT(&arguments.exercise, THREADS, THREADS, GPUSYNC_OK, rounds);
}

static void join(struct peer *peer)
{
    OK(join_peers(peer, &own.domains[0]));
    equip_rank(0, &own);
}

static void survive(struct peer *peer)
{
    const int32_t survivors = peer->ranks - 1;
    open_device((gpusync_context_options){0});
    peer->delay_ms = peer->rank == 1 ? 30 : 0;
    join(peer);
    exchange(30);
    OK(gpusync_lsa_reset(own.barriers[0]));

    struct lsa_arguments arguments = lsa_arguments_for(&own, UINT32_MAX - 1);
    arguments.exercise.timeout_ns = 2000 * MS;
    meet_peers(peer);
    LAUNCH("lsa_rounds", SHAPE(1, THREADS), arguments);
    if (peer->rank == survivors) {
        sleep_ms(300);
        raise(SIGKILL);
    }
    finish(NULL);
    const struct outcome *outcome = take_outcomes(&arguments.exercise, THREADS);
    ck_assert(outcome->status == GPUSYNC_TIMEOUT && outcome->passed > 0 && !outcome->stale);
    FAILS(gpusync_lsa_status(own.barriers[0]), GPUSYNC_TIMEOUT, "LSA barrier \"step\", index 0");
    close_ranks(&own);

    struct peer again = second_board(peer, peer->rank, survivors);
    join(&again);
    exchange(30);
    meet_peers(&again);
    close_ranks(&own);
    close_device();
}

static size_t shared_files(void)
{
    glob_t found = {0};
    glob("/dev/shm/*", 0, NULL, &found);
    const size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

START_TEST(ranks_join_slowly_lose_one_and_rebuild)
{
    const size_t before = shared_files();
    on_processes(RANKS, survive, RANKS - 1);
    ck_assert_uint_le(shared_files(), before);
}
END_TEST

/* The launch is captured before its window is bound, along with another slice of one allocation. */
static void bind_late(struct peer *peer)
{
    gpusync_window *slices[2];
    open_device((gpusync_context_options){0});
    join(peer);
    char *memory = zeros(GPUSYNC_MEMORY_FINE_GRAINED, 1 << 16);
    for (size_t i = 0; i < 2; i++)
        OK(gpusync_window_register(own.domains[0], memory + 1024 * (size_t)peer->rank + 8192 * i,
                                   4096, &slices[i]));
    OK(gpusync_window_get_view(slices[1], &own.views[0].window));

    const struct lsa_arguments arguments = lsa_arguments_for(&own, 10);
    struct pointer_case cases[2] = {{.team = {peer->ranks, peer->rank, 1}, .peer = !peer->rank}};
    cases[1] = cases[0];
    cases[1].window = own.views[0].window;
    OK(gpusync_window_get_view(slices[0], &cases[0].window));
    const struct pointer_arguments pointers = {upload(cases, sizeof cases)};
    RUN("lsa_pointers", SHAPE(1, 2), pointers);
    ck_assert_uint_eq(((struct pointer_case *)download(pointers.cases, sizeof cases))->checked, 0);

    struct shape shape = SHAPE(1, THREADS);
    kernel_named("lsa_rounds");
    shape.stream = begin_capture();
    LAUNCH("lsa_rounds", shape, arguments);
    end_capture();
    const uint32_t calls = peer->calls;
    OK(gpusync_window_bind(own.domains[0], slices, 2));
    ck_assert_uint_eq(peer->calls - calls, 3); /* the handles, and a vote on each side */
    replay(1);
    EXPECT(&arguments.exercise, THREADS, THREADS, GPUSYNC_OK, 10);

    RUN("lsa_pointers", SHAPE(1, 2), pointers);
    const struct pointer_case *got = download(pointers.cases, sizeof cases);
    ck_assert_uint_eq(got[1].checked - got[0].checked, 8192); /* so it was mapped once */
    meet_peers(peer);
    gpusync_window_destroy(slices[0]);
    gpusync_window_destroy(slices[1]);
    close_ranks(&own);
    close_device();
}

START_TEST(slices_are_bound_after_capture_in_one_exchange)
{
    on_processes(RANKS, bind_late, NO_VICTIM);
}
END_TEST

#define BUFFER_BYTES (4 << 20) /* so large that no driver puts two in one block */

static gpusync_status bind_buffer(void *buffer, gpusync_window **window)
{
    OK(gpusync_window_register(own.domains[0], buffer, BUFFER_BYTES, window));
    OK(gpusync_window_get_view(*window, &own.views[0].window));
    return gpusync_window_bind(own.domains[0], window, 1);
}

/* Rank 1 frees its buffer and makes another, most likely at the same address. The others keep their
 * mappings of the old one, and if @p holds_on, also their windows. */
static void replace_buffer(struct peer *peer, bool holds_on)
{
    open_device((gpusync_context_options){0});
    join(peer);
    void *buffer = zeros(GPUSYNC_MEMORY_FINE_GRAINED, BUFFER_BYTES);
    gpusync_window *window = NULL;
    OK(bind_buffer(buffer, &window));
    for (int pass = 0; pass < 3; pass++) {
        gpusync_window *held = holds_on && peer->rank != 1 ? window : NULL;
        exchange(5);
        meet_peers(peer);
        gpusync_window_destroy(held ? NULL : window);
        if (peer->rank == 1) {
            OK(gpusync_memory_free(context, buffer));
            OK(gpusync_context_trim(context));
            buffer = zeros(GPUSYNC_MEMORY_FINE_GRAINED, BUFFER_BYTES);
        }
        const gpusync_status status = bind_buffer(buffer, &window);
        gpusync_window_destroy(held);
        /* A runtime may be unable to map both at once. */
        if (holds_on && status) {
            FAILS(status, held ? GPUSYNC_MISUSE : GPUSYNC_PEER_FAILED,
                  held ? "destroy that window first" : "failed while opening");
            OK(gpusync_window_bind(own.domains[0], &window, 1));
        } else {
            OK(status);
        }
    }
    exchange(5);
    meet_peers(peer);
    gpusync_window_destroy(window);
    close_ranks(&own);
    close_device();
}

static void replace_released_buffer(struct peer *peer)
{
    replace_buffer(peer, false);
}

static void replace_held_buffer(struct peer *peer)
{
    replace_buffer(peer, true);
}

START_TEST(new_buffer_at_an_old_address_is_the_one_that_peers_use)
{
    on_processes(2, replace_released_buffer, NO_VICTIM);
}
END_TEST

START_TEST(buffer_that_replaces_an_open_one_is_used_or_refused)
{
    on_processes(2, replace_held_buffer, NO_VICTIM);
}
END_TEST

/* Rank 1 makes each mistake. Every rank must fail, and the domain must stay usable. */
static void make_mistakes(struct peer *peer)
{
    const bool guilty = peer->rank == 1;
    gpusync_lsa *lsa = NULL;
    gpusync_window *window = NULL;
    open_device((gpusync_context_options){0});
    gpusync_domain *domain = NULL;
    OK(join_peers(peer, &domain));

    FAILS(gpusync_lsa_create(domain, guilty ? 6 : 8, NULL, &lsa), GPUSYNC_MISMATCH,
          "disagree on the number of indices");
    FAILS(gpusync_window_create(domain, guilty ? 64 : 128, &window), GPUSYNC_MISMATCH,
          "rank 1 has 64");
    FAILS(guilty ? gpusync_window_create(domain, 64, &window)
                 : gpusync_lsa_create(domain, 1, NULL, &lsa),
          GPUSYNC_MISMATCH, "allocating a window");
    FAILS(gpusync_lsa_create(domain, guilty ? 0 : 1, NULL, &lsa),
          guilty ? GPUSYNC_MISUSE : GPUSYNC_PEER_FAILED,
          guilty ? "indices, not 0" : "rank 1 failed");
    for (int fault = FAULT_TRUNCATE; fault <= FAULT_SWAP; fault++) {
        begin_part("%s handles", fault == FAULT_SWAP ? "swapped" : "truncated");
        peer->fault = guilty ? (unsigned)fault : FAULT_NONE;
        peer->fault_call = peer->calls + 3; /* the handles */
        FAILS(gpusync_window_create(domain, 64, &window),
              guilty ? GPUSYNC_BAD_FORMAT : GPUSYNC_PEER_FAILED,
              guilty ? "truncated or foreign" : "rank 1 failed");
    }
    ck_assert(!lsa && !window);
    begin_part("later mistakes");

    OK(gpusync_window_register(
        domain, zeros(guilty ? GPUSYNC_MEMORY_HOST : GPUSYNC_MEMORY_FINE_GRAINED, 64), 64,
        &window));
    FAILS(gpusync_window_bind(domain, &window, 1),
          guilty ? GPUSYNC_UNSUPPORTED : GPUSYNC_PEER_FAILED,
          guilty ? "cannot be exported" : "rank 1 failed");
    gpusync_window_destroy(window);
    OK(gpusync_window_register(domain, zeros(GPUSYNC_MEMORY_FINE_GRAINED, 64), guilty ? 32 : 64,
                               &window));
    FAILS(gpusync_window_bind(domain, &window, 1), GPUSYNC_MISMATCH, "size of window 0");
    gpusync_window_destroy(window);

    peer->fault = FAULT_FAIL;
    peer->fault_call = peer->calls + 1;
    FAILS(gpusync_lsa_create(domain, 1, NULL, &lsa), GPUSYNC_SYSTEM_ERROR,
          "callback failed with 42");
    peer->fault = FAULT_NONE;
    peer->calls--;

    own.domains[0] = domain;
    equip_rank(0, &own);
    exchange(5);
    meet_peers(peer);
    close_ranks(&own);
    close_device();
}

START_TEST(one_ranks_mistake_fails_every_rank)
{
    on_processes(RANKS, make_mistakes, NO_VICTIM);
}
END_TEST

/* Bytes of what a rank sends first. */
enum {
    MAGIC_BYTE = 0,
    LAYOUT_BYTE = 4,
    RANK_BYTE = 8,
    RANKS_SECOND_BYTE = 13
};

/* Echoes the caller's bytes as rank 1's, with one byte changed. */
static int echo_changed(void *user, const void *send, void *receive, size_t size)
{
    memcpy(receive, send, size);
    memcpy((char *)receive + size, send, size);
    ((char *)receive)[size + RANK_BYTE] = 1;
    ((char *)receive)[size + *(size_t *)user] ^= 2;
    return 0;
}

static int echo_as_release_1_0(void *user, const void *send, void *receive, size_t size)
{
    echo_changed(user, send, receive, size);
    memcpy((char *)receive + size + MAGIC_BYTE, "VSPG", sizeof(uint32_t));
    return 0;
}

START_TEST(ranks_of_another_version_or_count_are_refused)
{
    size_t changed = LAYOUT_BYTE;
    gpusync_domain *domain = NULL;
    gpusync_domain_options options =
        GPUSYNC_DOMAIN_OPTIONS_INIT(.ranks = 2, .allgather = echo_changed, .user = &changed);
    FAILS(gpusync_domain_create(context, &options, &domain), GPUSYNC_MISMATCH,
          "rank 1 has layout version 3, but rank 0 has 1");
    changed = RANKS_SECOND_BYTE;
    FAILS(gpusync_domain_create(context, &options, &domain), GPUSYNC_MISMATCH,
          "calls itself rank 1 of 514");
    changed = MAGIC_BYTE;
    FAILS(gpusync_domain_create(context, &options, &domain), GPUSYNC_BAD_FORMAT, "foreign");
    options.allgather = echo_as_release_1_0;
    FAILS(gpusync_domain_create(context, &options, &domain), GPUSYNC_MISMATCH,
          "rank 1 runs libgpusync 1.0");
    options.rank = 2;
    FAILS(gpusync_domain_create(context, &options, &domain), GPUSYNC_MISUSE,
          "rank 2 is out of range");
    ck_assert_ptr_null(domain);
}
END_TEST

static void open_two_local_ranks(gpusync_domain *domains[2])
{
    setenv("GPUSYNC_RANK_TIMEOUT", "50ms", 1);
    open_device((gpusync_context_options){0});
    OK(gpusync_domain_create_local((gpusync_context *[]){context, context}, 2, domains));
}

START_TEST(local_rank_that_never_comes_is_named)
{
    gpusync_domain *domains[2];
    gpusync_lsa *lsa = NULL;
    open_two_local_ranks(domains);
    FAILS(gpusync_lsa_create(domains[0], 1, NULL, &lsa), GPUSYNC_TIMEOUT,
          "rank 1 has not made this collective call");
    gpusync_domain_destroy(domains[0]);
    gpusync_domain_destroy(domains[1]);
    close_device();
}
END_TEST

START_TEST(local_rank_that_has_left_is_named)
{
    gpusync_domain *domains[2];
    gpusync_lsa *lsa = NULL;
    open_two_local_ranks(domains);
    gpusync_domain_destroy(domains[1]);
    FAILS(gpusync_lsa_create(domains[0], 1, NULL, &lsa), GPUSYNC_PEER_FAILED, "rank 1 has left");
    gpusync_domain_destroy(domains[0]);
    close_device();
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("lsa processes");
    TCase *tests = add_case(suite, "lsa processes");
    tcase_add_test(tests, ranks_of_another_version_or_count_are_refused);
    TCase *bare = add_bare_case(suite, "own context");
    tcase_add_test(bare, local_rank_that_never_comes_is_named);
    tcase_add_test(bare, local_rank_that_has_left_is_named);
    tcase_add_test(bare, ranks_join_slowly_lose_one_and_rebuild);
    tcase_add_test(bare, slices_are_bound_after_capture_in_one_exchange);
    tcase_add_test(bare, new_buffer_at_an_old_address_is_the_one_that_peers_use);
    tcase_add_test(bare, buffer_that_replaces_an_open_one_is_used_or_refused);
    tcase_add_test(bare, one_ranks_mistake_fails_every_rank);
    return suite;
}
