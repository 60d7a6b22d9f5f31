#include "ranks.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct job {
    pthread_t thread;
    int32_t rank;
    void (*body)(int32_t rank, void *user);
    void *user;
};

static void *run_job(void *argument)
{
    const struct job *job = argument;
    job->body(job->rank, job->user);
    return NULL;
}

void on_threads(int32_t ranks, void (*body)(int32_t rank, void *user), void *user)
{
    struct job jobs[MOST_RANKS];
    for (int32_t rank = 0; rank < ranks; rank++) {
        jobs[rank] = (struct job){.rank = rank, .body = body, .user = user};
        ck_assert_int_eq(pthread_create(&jobs[rank].thread, NULL, run_job, &jobs[rank]), 0);
    }
    for (int32_t rank = 0; rank < ranks; rank++)
        pthread_join(jobs[rank].thread, NULL);
}

void equip_rank(int32_t rank, void *user)
{
    struct local_ranks *ranks = user;
    OK(gpusync_lsa_create(ranks->domains[rank], ranks->indices,
                          OPTIONS(.name = "step", .timeout_ns = ranks->timeout_ns),
                          &ranks->barriers[rank]));
    OK(gpusync_window_create(ranks->domains[rank],
                             sizeof(uint32_t) * 2 * LSA_TURNS * ranks->indices * ranks->threads,
                             &ranks->windows[rank]));
    OK(gpusync_lsa_get_view(ranks->barriers[rank], &ranks->views[rank].lsa));
    OK(gpusync_window_get_view(ranks->windows[rank], &ranks->views[rank].window));
}

void open_ranks(struct local_ranks *ranks)
{
    gpusync_context *contexts[MOST_RANKS];
    for (int32_t rank = 0; rank < ranks->count; rank++)
        contexts[rank] = context;
    OK(gpusync_domain_create_local(contexts, ranks->count, ranks->domains));
    on_threads(ranks->count, equip_rank, ranks);
}

static void reset_rank(int32_t rank, void *ranks)
{
    OK(gpusync_lsa_reset(((struct local_ranks *)ranks)->barriers[rank]));
}

void reset_ranks(struct local_ranks *ranks)
{
    on_threads(ranks->count, reset_rank, ranks);
}

void close_ranks(struct local_ranks *ranks)
{
    for (int32_t rank = 0; rank < ranks->count; rank++) {
        gpusync_domain_destroy(ranks->domains[rank]);
        gpusync_lsa_destroy(ranks->barriers[rank]);
        gpusync_window_destroy(ranks->windows[rank]);
    }
}

struct lsa_arguments lsa_arguments_for(const struct local_ranks *ranks, uint32_t rounds)
{
    const uint32_t count = (uint32_t)ranks->count;
    return (struct lsa_arguments){
        .views = upload(ranks->views, count * sizeof *ranks->views),
        .local_ranks = count,
        .exercise = make_exercise(count * ranks->indices * ranks->threads, rounds)};
}

#define MOST_PEERS 8
#define MOST_BYTES 4096

/* Calls alternate between two sets of messages, so one count of arrivals is enough. */
struct board {
    atomic_uint arrivals;
    unsigned char messages[2][MOST_PEERS][MOST_BYTES];
};

static int allgather(void *user, const void *send, void *receive, size_t size)
{
    struct peer *peer = user;
    const uint32_t call = ++peer->calls;
    const int fault = call == peer->fault_call ? (int)peer->fault : FAULT_NONE;
    if (fault == FAULT_FAIL || size > MOST_BYTES)
        return ALLGATHER_ERROR;
    sleep_ms(peer->delay_ms);
    if (peer->before_call)
        peer->before_call();
    memcpy(peer->board->messages[call % 2][peer->rank], send, size);
    atomic_fetch_add(&peer->board->arrivals, 1);
    for (int waited_ms = 0; atomic_load(&peer->board->arrivals) < call * (uint32_t)peer->ranks;
         waited_ms++) {
        if (waited_ms > 30000)
            return 1;
        sleep_ms(1);
    }
    for (int32_t rank = 0; rank < peer->ranks; rank++)
        memcpy((char *)receive + (size_t)rank * size,
               peer->board->messages[call % 2][fault == FAULT_SWAP ? peer->ranks - 1 - rank : rank],
               fault == FAULT_TRUNCATE ? size / 2 : size);
    return 0;
}

void meet_peers(struct peer *peer)
{
    char everyone[MOST_PEERS];
    ck_assert_int_eq(allgather(peer, "", everyone, 1), 0);
}

gpusync_status join_peers(struct peer *peer, gpusync_domain **domain)
{
    const gpusync_domain_options options =
        GPUSYNC_DOMAIN_OPTIONS_INIT(.rank = peer->rank, .ranks = peer->ranks,
                                    .allgather = allgather, .user = peer);
    return gpusync_domain_create(context, &options, domain);
}

struct peer second_board(const struct peer *peer, int32_t rank, int32_t ranks)
{
    return (struct peer){.board = peer->board + 1, .rank = rank, .ranks = ranks};
}

void on_processes(int32_t ranks, void (*body)(struct peer *peer), int32_t victim)
{
    pid_t children[MOST_PEERS];
    struct board *boards =
        mmap(NULL, 2 * sizeof *boards, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ck_assert(boards != MAP_FAILED);
    for (int32_t rank = 0; rank < ranks; rank++) {
        children[rank] = check_fork();
        if (children[rank] == 0) {
            body(&(struct peer){.board = boards, .rank = rank, .ranks = ranks});
            exit(0);
        }
    }
    for (int32_t rank = 0; rank < ranks; rank++) {
        int status = 0;
        /* An assertion here would replace the message of the rank that failed. */
        if (waitpid(children[rank], &status, 0) < 0 || status != (rank == victim ? SIGKILL : 0))
            exit(1);
    }
    munmap(boards, 2 * sizeof *boards);
}
