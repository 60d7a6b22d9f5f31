/* Running a test as several ranks: threads of this process, or processes. */
#ifndef TESTS_RANKS_H
#define TESTS_RANKS_H

#include <sys/types.h>

#include "harness.h"

#define MOST_RANKS 128

/* Calls @p body for each rank, on a thread each. */
void on_threads(int32_t ranks, void (*body)(int32_t rank, void *user), void *user);

/* Ranks on the one device, each with a barrier set and a window for lsa_rounds. */
struct local_ranks {
    int32_t count;
    uint32_t indices;
    uint32_t threads;
    uint64_t timeout_ns;
    gpusync_domain *domains[MOST_RANKS];
    gpusync_lsa *barriers[MOST_RANKS];
    gpusync_window *windows[MOST_RANKS];
    struct rank_views views[MOST_RANKS];
};

/* The first four members must be set. */
void open_ranks(struct local_ranks *ranks);
void reset_ranks(struct local_ranks *ranks);
void close_ranks(struct local_ranks *ranks);
/* Fills one rank's members from its domain. Collective. */
void equip_rank(int32_t rank, void *ranks);
struct lsa_arguments lsa_arguments_for(const struct local_ranks *ranks, uint32_t rounds);

/* An all-gather among forked processes, through a board in memory that they share. It can be made
 * slow or faulty on one rank. */
struct peer {
    struct board *board;
    int32_t rank;
    int32_t ranks;
    uint32_t calls;
    uint32_t delay_ms; /* before each call */
    void (*before_call)(void);
    uint32_t fault_call; /* in this call, counted from 1, */
    enum {
        FAULT_NONE,
        FAULT_FAIL,
        FAULT_TRUNCATE,
        FAULT_SWAP
    } fault;
};

#define ALLGATHER_ERROR 42 /* what FAULT_FAIL returns */
#define NO_VICTIM (-1)

/* Forks a process per rank before any driver has started, and checks how they end. Rank @p victim,
 * if any, must die of SIGKILL. There are two boards, for a second set of ranks. */
void on_processes(int32_t ranks, void (*body)(struct peer *peer), int32_t victim);
struct peer second_board(const struct peer *peer, int32_t rank, int32_t ranks);
gpusync_status join_peers(struct peer *peer, gpusync_domain **domain);
void meet_peers(struct peer *peer);

#endif
