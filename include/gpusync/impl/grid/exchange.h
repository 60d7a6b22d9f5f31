/* The round of a reduction over the grid.
 *
 * Each group publishes its value on the board as it arrives at the barrier, and its clerks gather
 * everyone's while its first warp polls the counters. So any operation on any type takes one hop.
 * The barrier orders other memory if that is asked for, keeps a block from running two rounds
 * ahead, and knows who is missing.
 *
 * That many loads would swamp a large grid, and a board has only so much room. There the groups
 * form runs, whose first is their relay: it gathers the run's values, and publishes only the total.
 * A relay has read them before anyone can pass the round, so a participant's slot can hold one.
 * Several go on the board, after the totals. */
#ifndef GPUSYNC_IMPL_GRID_EXCHANGE_H
#define GPUSYNC_IMPL_GRID_EXCHANGE_H

#include <gpusync/impl/grid/clerks.h>

GPUSYNC_PRIV_BEGIN

/* Whose values a reduction takes. */
enum {
    GPUSYNC_PRIV_OF_LEADERS,
    GPUSYNC_PRIV_OF_THREADS
};

/* A run has 2 to this power groups, or none if it is 0. One value's totals fit any board. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_run_bits(const gpusync_priv_reduction *how,
                                                   uint32_t count, uint64_t board)
{
    const uint32_t least_room = GPUSYNC_PRIV_BOARD_ROOM(0) / gpusync_priv_words_of(how->type);
    const uint32_t most = gpusync_priv_min(
        GPUSYNC_ARCH_BOARD_VALUES, board % GPUSYNC_STATE_ALIGN ? 2 * least_room : least_room);
    const uint32_t usual = GPUSYNC_ARCH_RUN_BITS - (how->together == 4);
    return count * how->together <= most ? 0 : count <= 256U << usual ? usual : 16;
}

/* How many values everyone gathers. */
GPUSYNC_PRIV_INLINE uint32_t gpusync_priv_totals(const gpusync_priv_reduction *how, uint32_t count,
                                                 uint32_t run_bits)
{
    return (((count - 1) >> run_bits) + 1) * how->together;
}

/* Whether several values can travel together, before the round has begun. */
GPUSYNC_PRIV_INLINE int gpusync_priv_exchange_fits(const gpusync_grid_session *session,
                                                   const gpusync_priv_reduction *how)
{
    const uint32_t width = gpusync_warp_width();
    const uint32_t count = session->plan.count;
    const uint64_t board = gpusync_priv_grid_is_fresh(session)
                               ? gpusync_priv_grid_find_board(session)
                               : gpusync_priv_grid_receipt(session)->board;
    const uint32_t run_bits = gpusync_priv_run_bits(how, count, board);
    const uint32_t values =
        gpusync_priv_totals(how, count, run_bits) + (run_bits ? count * how->together : 0);
    return session->group.size % width == 0 && session->group.size > width &&
           values * gpusync_priv_words_of(how->type) <=
               GPUSYNC_PRIV_BOARD_ROOM((uint32_t)board % GPUSYNC_STATE_ALIGN);
}

GPUSYNC_PRIV_INLINE gpusync_priv_board gpusync_priv_exchange_board(
    const gpusync_grid_session *session, const gpusync_priv_reduction *how, uint64_t where)
{
    gpusync_priv_board board = gpusync_priv_board_of(session, where, session->epoch % 2);
    /* Groups that lay their values out differently must not take each other's. */
    board.tag += how->together / 2 * GPUSYNC_PRIV_TAG_TOGETHER;
    return board;
}

/* A group's part in a round that it has synced for. Each role works it out anew, so that it holds
 * no registers in between. */
typedef struct gpusync_priv_exchange {
    gpusync_priv_batch totals; /* what everyone gathers */
    gpusync_priv_batch run;    /* what the group's relay gathers */
    uint32_t run_bits;
    uint32_t place; /* of the group in its run */
    uint32_t total; /* where its run's goes; or its own value, if there are no runs */
} gpusync_priv_exchange;

GPUSYNC_PRIV_INLINE gpusync_priv_exchange
gpusync_priv_exchange_plan(const gpusync_grid_session *session, const gpusync_priv_reduction *how)
{
    const uint64_t board = gpusync_priv_grid_has_receipt(session)
                               ? gpusync_priv_grid_receipt(session)->board
                               : session->board;
    const uint32_t count = gpusync_arch_anew(GPUSYNC_PRIV_PLAN(session, count));
    const uint32_t rank = GPUSYNC_PRIV_PLAN(session, rank);
    gpusync_priv_exchange plan;
    plan.run_bits = gpusync_priv_run_bits(how, count, board);
    plan.place = rank & ((1U << plan.run_bits) - 1);
    plan.total = (rank >> plan.run_bits) * how->together;

    plan.totals.board = gpusync_priv_exchange_board(session, how, board);
    plan.totals.is_in_slots = 0;
    plan.totals.first = 0;
    plan.totals.end = gpusync_priv_totals(how, count, plan.run_bits);

    plan.run = plan.totals;
    plan.run.is_in_slots = how->together == 1;
    if (plan.run.is_in_slots)
        plan.run.board.lines = (char *)gpusync_priv_grid_slots(session->lines);
    const uint32_t start = plan.run.is_in_slots ? 0 : plan.totals.end;
    plan.run.first = start + (rank - plan.place) * how->together;
    plan.run.end =
        start + gpusync_priv_min(rank - plan.place + (1U << plan.run_bits), count) * how->together;
    return plan;
}

/* One warp publishes the leader's @p own value, or else it @p folds the partials. */
GPUSYNC_PRIV_INLINE void gpusync_priv_exchange_publish(const gpusync_grid_session *session,
                                                       const gpusync_priv_reduction *how, int folds,
                                                       uint64_t own)
{
    const gpusync_group *group = &session->group;
    const uint32_t lane = group->rank % gpusync_warp_width();
    const gpusync_priv_exchange plan = gpusync_priv_exchange_plan(session, how);
    uint64_t *word =
        plan.run_bits ? gpusync_priv_batch_word(&plan.run, how->type,
                                                plan.run.first + plan.place * how->together + lane)
                      : gpusync_priv_batch_word(&plan.totals, how->type, plan.total + lane);
    if (folds)
        own = gpusync_priv_clerks_fold(group, how, group->size > gpusync_warp_width());
    if (lane < how->together)
        gpusync_priv_publish(word, how->type, plan.totals.board.tag, own);
}

/* Whether the group is a relay that has yet to publish. Once it has, its run may have gone on to
 * the next round. */
GPUSYNC_PRIV_INLINE int gpusync_priv_exchange_relays(const gpusync_priv_exchange *plan,
                                                     gpusync_priv_type type, int is_first_try)
{
    return plan->run_bits && plan->place == 0 &&
           (is_first_try ||
            gpusync_priv_device_load(gpusync_priv_batch_word(&plan->totals, type, plan->total)) >>
                    32 !=
                plan->totals.board.tag);
}

/* The clerks of a group: the first so many lanes of so many warps. */
typedef struct gpusync_priv_clerks {
    uint32_t warps;
    uint32_t lanes;
    uint32_t warp; /* the caller's among them */
    uint32_t lane;
} gpusync_priv_clerks;

/* If members have returned, the leader is @p alone. Each step works this out anew. */
GPUSYNC_PRIV_INLINE gpusync_priv_clerks gpusync_priv_clerks_of(const gpusync_group *group,
                                                               const gpusync_priv_reduction *how,
                                                               int alone)
{
    const uint32_t width = gpusync_warp_width();
    const uint32_t rank = gpusync_arch_anew(group->rank);
    const int spares_first = how->together > 1 || (gpusync_priv_group_owns_scratch(group) &&
                                                   group->size >= 2 * width && !alone);
    const gpusync_priv_clerks clerks = {
        spares_first ? gpusync_priv_clerk_warps(group) : 1,
        spares_first ? width : gpusync_priv_min(alone ? 1 : group->size, width),
        rank / width - (uint32_t)spares_first, rank % width};
    return clerks;
}

/* Gathers for the group, after its run if it is a relay. Says whether the caller's share came in
 * time. */
GPUSYNC_PRIV_INLINE int gpusync_priv_exchange_gather(const gpusync_grid_session *session,
                                                     const gpusync_priv_reduction *how,
                                                     int is_first_try, int alone, uint64_t *found)
{
    const gpusync_group *group = &session->group;
    gpusync_priv_clerks clerks = gpusync_priv_clerks_of(group, how, alone);
    if (clerks.warp >= clerks.warps || clerks.lane >= clerks.lanes)
        return 1;
    int passed = 1;
    GPUSYNC_PRIV_NO_UNROLL
    for (int has_total = 0;; has_total = 1) {
        const gpusync_priv_exchange plan = gpusync_priv_exchange_plan(session, how);
        if (has_total && clerks.lane < how->together)
            gpusync_priv_publish(
                gpusync_priv_batch_word(&plan.totals, how->type, plan.total + clerks.lane),
                how->type, plan.totals.board.tag, *found);
        const int relays = !has_total && clerks.warp == 0 &&
                           gpusync_priv_exchange_relays(&plan, how->type, is_first_try);
        const gpusync_priv_batch batch = relays ? plan.run : plan.totals;
        if (plan.place != 0)
            gpusync_arch_delay(GPUSYNC_ARCH_RUN_DELAY);
        passed = gpusync_priv_gather(group, how, &batch,
                                     clerks.warp * GPUSYNC_PRIV_CLERK_LOADS * gpusync_warp_width() +
                                         clerks.lane,
                                     relays ? 1 : clerks.warps, clerks.lanes, found);
        clerks = gpusync_priv_clerks_of(group, how, alone);
        if (!relays)
            break;
        /* A lane that has returned does not complain, but its share is missing too. */
        if (clerks.lanes > 1 ? gpusync_arch_count_bits(gpusync_arch_ballot(
                                   gpusync_priv_group_meeting(group), passed)) != clerks.lanes
                             : !passed)
            return 0;
    }
    const int is_block = gpusync_priv_group_owns_scratch(group);
    if (!is_block && clerks.lane == 0) {
        gpusync_priv_post(group, 0, (uint32_t)*found);
        gpusync_priv_post(group, 1, (uint32_t)(*found >> 32));
    }
    /* They also stand in for the warps that the block lacks. */
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t nth = clerks.warp;
         is_block && clerks.lane < how->together && nth < GPUSYNC_PRIV_CLERK_WARPS;
         nth += clerks.warps)
        how->gathered[nth * how->together + clerks.lane] =
            nth == clerks.warp ? *found : gpusync_priv_identity(how->type, how->op);
    return passed;
}

/* The first word that the group gathers and that has yet to come, or else its last. */
GPUSYNC_PRIV_INLINE gpusync_priv_letter
gpusync_priv_exchange_lacks(const gpusync_grid_session *session, const gpusync_priv_reduction *how)
{
    const gpusync_priv_exchange plan = gpusync_priv_exchange_plan(session, how);
    const uint32_t words = gpusync_priv_words_of(how->type);
    const int is_first_try = 0;
    const int relays = gpusync_priv_exchange_relays(&plan, how->type, is_first_try);
    const gpusync_priv_batch batch = relays ? plan.run : plan.totals;
    const uint32_t first_sender = relays ? GPUSYNC_PRIV_PLAN(session, rank) : 0;
    const uint32_t run_bits = relays ? 0 : plan.run_bits;
    gpusync_priv_letter letter = {GPUSYNC_PRIV_NULL, batch.board.tag, 0};
    uint32_t word = batch.first * words;
    GPUSYNC_PRIV_NO_UNROLL
    do
        letter.word = gpusync_priv_batch_word(&batch, how->type, word / words) + word % words;
    while (gpusync_priv_device_load(letter.word) >> 32 == letter.tag && ++word < batch.end * words);
    letter.sender =
        first_sender +
        ((gpusync_priv_min(word / words, batch.end - 1) - batch.first) / how->together << run_bits);
    return letter;
}

/* Waits for a round that the group has arrived at. Its values are then the clerks' to give out.
 *
 * After a verdict against, the leader waits for the counters, and the clerks try again. Only if a
 * value is missing even then does it look for that one, which takes long. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_exchange_wait(gpusync_grid_session *session,
                                                              const gpusync_priv_reduction *how,
                                                              gpusync_order order, int whose,
                                                              uint64_t *found)
{
    const gpusync_group *group = &session->group;
    /* Only a block goes on without members. A copy tells the compiler, which counts the code. */
    gpusync_group block = *group;
    block.kind = GPUSYNC_PRIV_BLOCK;
    const int is_block = group->kind == GPUSYNC_PRIV_BLOCK;
    enum {
        FIRST_TRY,
        AGAIN,
        ALONE
    };
    GPUSYNC_PRIV_NO_UNROLL
    for (uint32_t attempt = FIRST_TRY;;) {
        const int alone = whose == GPUSYNC_PRIV_OF_LEADERS && attempt == ALONE;
        const uint32_t no_mail = 0;
        const uint32_t no_delay = 0;
        const uint32_t tally = gpusync_priv_vote_begin(group);
        gpusync_priv_goal goal;
        int passed = gpusync_priv_exchange_gather(session, how, attempt == FIRST_TRY, alone, found);
        if (group->rank < gpusync_priv_grid_pollers(session, no_mail) && attempt == FIRST_TRY)
            passed &= gpusync_priv_grid_look(session, order, no_delay, no_mail, &goal);
        gpusync_status result =
            alone ? gpusync_priv_vote_end(&block, tally, passed && group->rank == 0,
                                          GPUSYNC_PRIV_UNWATCHED)
                  : gpusync_priv_unanimous(group, tally, passed, GPUSYNC_PRIV_WATCHED);
        if (GPUSYNC_PRIV_LIKELY(result != GPUSYNC_PRIV_NAY) ||
            !gpusync_priv_are_present(
                group, gpusync_priv_min(group->size, is_block ? GPUSYNC_PRIV_PLAN(session, replicas)
                                                              : gpusync_warp_width())))
            return result;

        gpusync_priv_letter letter = GPUSYNC_PRIV_ZERO;
        if (attempt != FIRST_TRY && group->rank == 0)
            letter = gpusync_priv_exchange_lacks(session, how);
        result = gpusync_priv_grid_lead(session, order, GPUSYNC_PRIV_WAIT_GRID,
                                        GPUSYNC_PRIV_FOR_BOARD, &letter);
        if (result)
            return result;
        attempt = whose == GPUSYNC_PRIV_OF_LEADERS && is_block &&
                          gpusync_priv_unanimous(&block, gpusync_priv_vote_begin(&block),
                                                 GPUSYNC_PRIV_AYE, GPUSYNC_PRIV_UNWATCHED)
                      ? ALONE
                      : AGAIN;
    }
}

/* The sync before an arrival. A thread that has returned has left no value, and the group must find
 * that out before it publishes. @p tally is that of gpusync_priv_assemble_to_vote(). */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_exchange_assemble(
    const gpusync_grid_session *session, gpusync_order order, int whose, uint32_t *tally)
{
    const gpusync_group *group = &session->group;
    /* Pairs with the member acquire in gpusync_priv_exchange_end(), in the other blocks. */
    if (order)
        gpusync_arch_member_release(GPUSYNC_SCOPE_AGENT);
    if (whose == GPUSYNC_PRIV_OF_LEADERS)
        return gpusync_priv_assemble_to_vote(group, session->why, tally);
    if (group->kind == GPUSYNC_PRIV_SPAN) {
        const uint64_t lanes = group->mask;
        const gpusync_status any_lacks = gpusync_priv_span_vote(
            group, gpusync_arch_ballot(lanes, GPUSYNC_PRIV_AYE) != lanes, GPUSYNC_PRIV_WATCHED);
        if (any_lacks != GPUSYNC_PRIV_NAY)
            return any_lacks ? any_lacks : GPUSYNC_PRIV_NAY;
    }
    const gpusync_status result = gpusync_priv_unanimous(group, gpusync_priv_vote_begin(group),
                                                         !session->why, GPUSYNC_PRIV_WATCHED);
    if (tally)
        *tally = gpusync_priv_vote_begin(group);
    return result;
}

/* Publishes and arrives. */
GPUSYNC_PRIV_INLINE void gpusync_priv_exchange_arrive(gpusync_grid_session *session,
                                                      const gpusync_priv_reduction *how,
                                                      gpusync_order order, int folds, uint64_t own)
{
    const gpusync_group *group = &session->group;
    const uint32_t width = gpusync_warp_width();
    /* The last whole warp is the least likely to have other work. */
    if (group->rank / width == (folds && group->size >= width ? group->size / width - 1 : 0)) {
        gpusync_priv_exchange_publish(session, how, folds, own);
        gpusync_priv_converge(group);
    }
    if (group->rank < width)
        gpusync_priv_grid_send(session, order);
}

/* After a wait that has succeeded. */
GPUSYNC_PRIV_INLINE void gpusync_priv_exchange_end(const gpusync_grid_session *session,
                                                   gpusync_order order)
{
    /* Pairs with the member release in gpusync_priv_exchange_assemble(). */
    if (order)
        gpusync_arch_member_acquire(GPUSYNC_SCOPE_AGENT);
    gpusync_priv_grid_leave(session);
}

GPUSYNC_PRIV_END

#endif
