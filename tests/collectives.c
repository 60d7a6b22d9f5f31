/* A collective call of the host's that a rank does not make. */
#include <pthread.h>

#include "lines.h"
#include "ranks.h"
#include "trace_folder.h"
#include "warnings.h"

const char image_name[] = "program";

#define RANKS 40 /* more than the host has records for */
#define ABSENT 5

static gpusync_domain *domains[RANKS];
static struct warnings warnings;

struct call {
    pthread_t thread;
    gpusync_domain *domain;
    gpusync_lsa *barrier;
    gpusync_status status;
    char message[MESSAGE_SIZE];
};

static struct call calls[RANKS];

/* Makes the barrier, or resets it if it has been made. */
static void *make_call(void *argument)
{
    struct call *call = argument;
    call->status = call->barrier ? gpusync_lsa_reset(call->barrier)
                                 : gpusync_lsa_create(call->domain, 1, NULL, &call->barrier);
    snprintf(call->message, sizeof call->message, "%s", gpusync_error_message());
    return NULL;
}

static void start_call(int rank)
{
    calls[rank].domain = domains[rank];
    ck_assert_int_eq(pthread_create(&calls[rank].thread, NULL, make_call, &calls[rank]), 0);
}

static void start_all_but(int absent)
{
    for (int rank = 0; rank < RANKS; rank++)
        if (rank != absent)
            start_call(rank);
}

static void expect_all_but(int absent, gpusync_status status, const char *words)
{
    for (int rank = 0; rank < RANKS; rank++) {
        if (rank == absent)
            continue;
        pthread_join(calls[rank].thread, NULL);
        ck_assert_int_eq(calls[rank].status, status);
        CONTAINS(calls[rank].message, words);
    }
}

static void open_domains(gpusync_context_options options)
{
    gpusync_context *contexts[RANKS];
    options.on_warning = take_warning;
    options.user = &warnings;
    open_device(options);
    for (int rank = 0; rank < RANKS; rank++)
        contexts[rank] = context;
    OK(gpusync_domain_create_local(contexts, RANKS, domains));
}

static void close_domains(void)
{
    for (int rank = 0; rank < RANKS; rank++) {
        gpusync_lsa_destroy(calls[rank].barrier);
        gpusync_domain_destroy(domains[rank]);
    }
    ck_assert_str_eq(report(PLAIN_TEXT), "");
    close_device();
}

#define CALL "domain of ranks 0-39, creating an LSA barrier: 39 of 40 ranks "
#define CULPRIT "; rank 5 has not arrived\n"

START_TEST(late_rank_is_named_and_warned_of)
{
    open_domains((gpusync_context_options){.warn_after_ns = 500 * MS});
    start_all_but(ABSENT);
    const char *text = await_report(CALL "waiting for ");
    ON_LINE(text, CULPRIT, lines_in(text));
    for (int tries = 0; tries < MOST_LOOKS && !warnings.count; tries++)
        sleep_ms(5);
    ON_LINE(warnings.last, CULPRIT, 1);
    CONTAINS(report(GPUSYNC_REPORT_JSON), "\"type\": \"domain\", \"kind\": \"collective\"");
    start_call(ABSENT);
    expect_all_but(RANKS, GPUSYNC_OK, "");
    close_domains();
}
END_TEST

START_TEST(abort_ends_the_call)
{
    open_domains((gpusync_context_options){0});
    start_all_but(ABSENT);
    await_report(CALL "waiting for ");
    gpusync_context_abort(context);
    expect_all_but(ABSENT, GPUSYNC_ABORTED, "rank 5 had not made this collective call");
    CONTAINS(report(PLAIN_TEXT), CALL "aborted after ");
    FAILS(gpusync_lsa_create(domains[ABSENT], 1, NULL, &calls[ABSENT].barrier), GPUSYNC_ABORTED,
          "rank 5 had not made");
    close_domains();
}
END_TEST

START_TEST(watchdog_ends_the_call)
{
    open_domains((gpusync_context_options){.abort_after_ns = 500 * MS});
    start_all_but(ABSENT);
    expect_all_but(ABSENT, GPUSYNC_ABORTED, "rank 5 ");
    close_domains();
    CONTAINS(warnings.last, CULPRIT);
}
END_TEST

START_TEST(deadline_ends_the_call_and_the_trace_file_stays)
{
    setenv("GPUSYNC_RANK_TIMEOUT", "500ms", 1);
    trace_into_new_folder();
    open_domains((gpusync_context_options){0});
    start_all_but(ABSENT);
    expect_all_but(ABSENT, GPUSYNC_TIMEOUT, "rank 5 has not made this collective call");
    for (int rank = 0; rank < RANKS; rank++)
        gpusync_domain_destroy(domains[rank]);
    close_device();
    const char *text = shell("\"$trace\" $d; rm -r $d", 0);
    ON_LINE(text, CALL "timed out after ", 2);
    ON_LINE(text, CULPRIT, 2);
}
END_TEST

/* As when each rank aborts the context to end its kernel, and then resets. */
START_TEST(abort_spares_a_reset_that_the_ranks_reach)
{
    open_domains((gpusync_context_options){0});
    start_all_but(RANKS);
    expect_all_but(RANKS, GPUSYNC_OK, "");
    gpusync_context_abort(context);
    start_all_but(ABSENT);
    await_report("resetting: 39 of 40 ranks waiting for ");
    sleep_ms(300);
    gpusync_context_abort(context);
    OK(gpusync_lsa_reset(calls[ABSENT].barrier));
    expect_all_but(ABSENT, GPUSYNC_OK, "");
    close_domains();
}
END_TEST

static void await_merged(const char *words)
{
    const char *text = "";
    for (int tries = 0; tries < 300 && !strstr(text, words); tries++, sleep_ms(20))
        text = shell("\"$trace\" $d", 0);
    CONTAINS(text, words);
    ck_assert_msg(!strstr(text, "run 1 of"), "%s", text);
}

/* Rank 1 holds back until the others show. Only their traces together tell who that is. */
static void hold_rank_1_back(struct peer *peer)
{
    gpusync_domain *domain = NULL;
    gpusync_window *window = NULL;
    open_device((gpusync_context_options){
        .abort_after_ns = 50 * MS, .on_warning = take_warning, .user = &warnings});
    if (peer->rank == 1)
        await_merged("joining the domain: ranks 0, 2 waiting for ");
    OK(join_peers(peer, &domain));
    if (peer->rank == 1) {
        await_merged("domain of ranks 0-2, allocating a window: ranks 0, 2 waiting for 1.");
        await_merged("; rank 1 is not seen in this call\n");
    }
    OK(gpusync_window_create(domain, 64, &window));
    gpusync_window_destroy(window);
    gpusync_domain_destroy(domain);
    close_device();
    ck_assert_int_eq(warnings.aborts, 0); /* which could not have ended it */
    if (peer->rank == 0)
        CONTAINS(warnings.last, "domain of ranks 0-2, allocating a window: rank 0 waiting for ");
}

START_TEST(wait_in_the_callers_all_gather_shows)
{
    trace_into_new_folder();
    on_processes(3, hold_rank_1_back, NO_VICTIM);
    shell("rmdir $d", 0);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("collectives");
    TCase *bare = add_bare_case(suite, "own context");
    tcase_add_test(bare, late_rank_is_named_and_warned_of);
    tcase_add_test(bare, abort_ends_the_call);
    tcase_add_test(bare, watchdog_ends_the_call);
    tcase_add_test(bare, deadline_ends_the_call_and_the_trace_file_stays);
    tcase_add_test(bare, abort_spares_a_reset_that_the_ranks_reach);
    tcase_add_test(bare, wait_in_the_callers_all_gather_shows);
    return suite;
}
