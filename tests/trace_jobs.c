/* Reports on jobs of several processes, each of which has planted one wait in its trace. */
#include <sys/wait.h>
#include <unistd.h>

#include "context/context.h"
#include "lines.h"
#include "trace/collective.h"
#include "trace_folder.h"

const char image_name[] = "program";

#define RANKS 4U
#define JOB 1001U /* identities */
#define PAIR 2001U
#define LONG_NS (3000 * MS)

/* Leaves a trace with the wait that @p plant gives, on one object that all ranks share. */
static void leave_trace(uint32_t rank, gpusync_priv_record (*plant)(uint32_t rank), uint64_t type)
{
    gpusync_grid *grid = NULL;
    OK(gpusync_context_create(NULL, &context));
    OK(gpusync_grid_create(context, 1, OPTIONS(.name = "it"), &grid));
    struct trace *trace = &context->trace;
    gpusync_control *control = trace_control(trace->host, 0);
    control->type = type;
    control->world_rank = rank;
    control->world_size = RANKS;
    control->lsa_size = 1;
    trace->annex->objects->identity = JOB;
    trace->annex->origin.domains_joined = 1;
    trace->annex->origin.domains[0] = (struct trace_domain){JOB, rank};
    gpusync_priv_record *record = trace->host->records;
    *record = plant(rank);
    record->sequence = 2;
    record->waited_ns = LONG_NS;
    record->object = record->kind == GPUSYNC_PRIV_WAIT_COLLECTIVE ? NO_CONTROL : control->id;
    record->expected +=
        record->object == NO_CONTROL ? trace->annex->origin.started_ns - LONG_NS : 0;
}

/* The findings, after the lines that name the processes. */
static const char *findings_of(gpusync_priv_record (*plant)(uint32_t rank), uint64_t type)
{
    trace_into_new_folder();
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        if (check_fork() == 0) {
            leave_trace(rank, plant, type);
            _exit(0);
        }
        ck_assert_int_gt(wait(NULL), 0);
    }
    return shell("\"$trace\" $d | tail -n +5; rm -r $d", 0);
}

static gpusync_priv_record rank_2_froze(uint32_t rank)
{
    return (gpusync_priv_record){.state = GPUSYNC_PRIV_RECORD_WAITING,
                                 .kind = GPUSYNC_PRIV_WAIT_PROXY,
                                 .detail = GPUSYNC_PRIV_STAGE_NETWORK,
                                 .index = rank == 2 ? 7 : 8};
}

START_TEST(proxy_in_an_earlier_round_leads_and_the_others_fold)
{
    const char *text = findings_of(rank_2_froze, GPUSYNC_PRIV_TYPE_WORLD);
    ON_LINE(text, "round 7: the proxy of rank 2 is in the network", 1);
    ON_LINE(text, "; other nodes are in a later round; its process has ended\n", 1);
    ON_LINE(text, "; 2 more like it, in ranks 1, 3\n", 2);
}
END_TEST

static gpusync_priv_record rank_2_starves_in_a_ring(uint32_t rank)
{
    const uint64_t lap = rank == 2 ? 6 : 7;
    return (gpusync_priv_record){.state = GPUSYNC_PRIV_RECORD_WAITING,
                                 .kind = GPUSYNC_PRIV_WAIT_SIGNAL,
                                 .detail = GPUSYNC_GE,
                                 .expected = lap,
                                 .seen = lap - 1};
}

START_TEST(starved_signal_leads_across_processes)
{
    const char *text = findings_of(rank_2_starves_in_a_ring, GPUSYNC_PRIV_TYPE_SIGNAL);
    ON_LINE(text, " (rank 2): signal \"it\": ", 1);
}
END_TEST

/* Rank 0 has timed out, and has taken ranks 1 and 2 down with it. */
static gpusync_priv_record rank_3_stays_away(uint32_t rank)
{
    const uint64_t states[RANKS] = {GPUSYNC_PRIV_RECORD_FAILED, GPUSYNC_PRIV_RECORD_WAITING,
                                    GPUSYNC_PRIV_RECORD_WAITING, GPUSYNC_PRIV_RECORD_EMPTY};
    return (gpusync_priv_record){.state = states[rank],
                                 .status = rank == 0 ? GPUSYNC_TIMEOUT : GPUSYNC_OK,
                                 .kind = GPUSYNC_PRIV_WAIT_COLLECTIVE,
                                 .detail = STEP_WINDOW,
                                 .address = JOB,
                                 .block = rank,
                                 .participants = RANKS};
}

START_TEST(absent_rank_is_named_although_one_had_given_up)
{
    const char *text = findings_of(rank_3_stays_away, GPUSYNC_PRIV_TYPE_GRID);
    ON_LINE(text, "allocating a window: ranks 1-2 waiting for ", 1);
    ON_LINE(text, "rank 0 timed out after 3.0 s; rank 3 is not seen in this call\n", 2);
    ck_assert_int_eq(occurrences(text, "; rank 3 is not seen"), 2);
}
END_TEST

static gpusync_priv_record rank_2_waits_in_its_pair(uint32_t rank)
{
    return (gpusync_priv_record){.state = rank == 2 ? GPUSYNC_PRIV_RECORD_WAITING
                                                    : GPUSYNC_PRIV_RECORD_EMPTY,
                                 .kind = GPUSYNC_PRIV_WAIT_COLLECTIVE,
                                 .detail = STEP_RESET,
                                 .address = PAIR,
                                 .participants = 2};
}

START_TEST(domain_with_its_own_numbering_names_a_process)
{
    ON_LINE(findings_of(rank_2_waits_in_its_pair, GPUSYNC_PRIV_TYPE_GRID),
            " (rank 2), as rank 0: domain of ranks 0-1, resetting: ", 1);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("trace jobs");
    TCase *bare = add_bare_case(suite, "own context");
    tcase_add_test(bare, proxy_in_an_earlier_round_leads_and_the_others_fold);
    tcase_add_test(bare, starved_signal_leads_across_processes);
    tcase_add_test(bare, absent_rank_is_named_although_one_had_given_up);
    tcase_add_test(bare, domain_with_its_own_numbering_names_a_process);
    return suite;
}
