/* Verification kernels of teams, windows and the barriers among ranks. */
#include "verify.h"

GPUSYNC_KERNEL(lsa_pointers, struct pointer_arguments, arguments)
{
    struct pointer_case *one = &arguments.cases[flat_thread()];
    one->unchecked =
        (uint64_t)gpusync_window_peer(&one->window, one->offset, &one->team, one->peer);
    one->checked =
        (uint64_t)gpusync_window_peer_checked(&one->window, one->offset, 8, &one->team, one->peer);
}

GPUSYNC_KERNEL(lsa_teams, struct team_arguments, arguments)
{
    struct team_results *out = arguments.results;
    gpusync_team_world(&out->world, &arguments.window);
    gpusync_team_lsa(&out->lsa, &arguments.window);
    out->inner_status = gpusync_team_inner(&out->inner, &out->lsa, arguments.inner_size);
    out->outer_status = gpusync_team_outer(&out->outer, &out->lsa, arguments.inner_size);
    out->outer_first_in_world = gpusync_team_translate(&out->outer, 0, &out->world);
    out->inner_has_lsa_first = gpusync_team_contains(&out->inner, &out->lsa, 0);
    out->session_size = (uint32_t)gpusync_storage_size(GPUSYNC_STORAGE_LSA_SESSION);
    out->session_align = (uint32_t)gpusync_storage_align(GPUSYNC_STORAGE_LSA_SESSION);
}

GPUSYNC_DEVICE void choose_team(gpusync_team *team, const gpusync_window_view *window,
                                uint32_t mode, uint32_t turn, int32_t inner_size)
{
    gpusync_team_lsa(team, window);
    if (mode == LSA_INNER || turn == TURN_OF_INNER)
        gpusync_team_inner(team, team, inner_size);
    else if (mode == LSA_OUTER || turn == TURN_OF_OUTER)
        gpusync_team_outer(team, team, inner_size);
    else if (mode == LSA_BAD_TEAM)
        team->stride = 2;
}

GPUSYNC_DEVICE gpusync_status meet(gpusync_lsa_session *lsa, const struct exercise *exercise,
                                   uint32_t round)
{
    const gpusync_order order =
        exercise->mode == LSA_FENCES ? GPUSYNC_ORDER_RELAXED : GPUSYNC_ORDER_ACQ_REL;
    if (exercise->mode == LSA_FENCES)
        gpusync_fence(GPUSYNC_ORDER_RELEASE, GPUSYNC_SCOPE_SYSTEM);
    if (exercise->mode != LSA_SPLIT) {
        const gpusync_status status = gpusync_lsa_sync(lsa, order);
        if (exercise->mode == LSA_FENCES)
            gpusync_fence(GPUSYNC_ORDER_ACQUIRE, GPUSYNC_SCOPE_SYSTEM);
        return status;
    }
    gpusync_lsa_arrive(lsa, GPUSYNC_ORDER_RELEASE);
    if ((round + gpusync_block_rank()) % 7 == 0)
        gpusync_sleep(5000);
    return gpusync_lsa_wait(lsa, GPUSYNC_ORDER_ACQUIRE);
}

/* A window is made of payloads, each with two words per thread of a block. */
GPUSYNC_DEVICE uint32_t *words_of(const gpusync_window_view *window, const gpusync_team *team,
                                  int32_t peer, uint32_t payload)
{
    return (uint32_t *)gpusync_window_peer(
        window, (uint64_t)payload * 2 * gpusync_thread_count() * sizeof(uint32_t), team, peer);
}

GPUSYNC_KERNEL(lsa_rounds, struct lsa_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    const struct exercise *exercise = &arguments.exercise;
    const struct rank_views *views = &arguments.views[gpusync_block_rank() % arguments.local_ranks];
    const uint32_t index = gpusync_block_rank() / arguments.local_ranks;
    const uint32_t rank = (uint32_t)views->window.lsa_rank;
    const int may_leave = exercise->mode != LSA_FIRST_WARP_LEAVES || warp_id() == 0;
    gpusync_group group;
    gpusync_team team;
    gpusync_lsa_session sessions[2];
    if (!join(&group, scratch, exercise->group))
        return;
    struct outcome *outcome = begin(exercise);
    const uint32_t member = gpusync_group_thread_rank(&group);
    const uint32_t last = gpusync_group_size(&group) - 1;

    for (uint32_t step = 1;
         step <= exercise->rounds && !(may_leave && is_absent(exercise, rank, step)); step++) {
        /* In mixed mode everyone, the inner team and the outer team take turns on one index, and
         * the first one's session stays open. Each has its own payload, since one team's sync says
         * nothing of another's readers. */
        const uint32_t turn =
            exercise->mode == LSA_MIXED ? step % LSA_TURNS : (uint32_t)TURN_OF_ALL;
        const uint32_t round = exercise->mode == LSA_MIXED ? step / LSA_TURNS : step;
        gpusync_lsa_session *lsa = &sessions[turn != TURN_OF_ALL];
        choose_team(&team, &views->window, exercise->mode, turn, arguments.inner_size);
        if (turn != TURN_OF_ALL || round == 1) {
            outcome->status = gpusync_lsa_open(lsa, &views->lsa, &group, &team, index);
            gpusync_lsa_override_timeout(lsa, exercise->timeout_ns);
        }
        if (step == 1 && exercise->mode == LSA_CHECK_LINKS) {
            int32_t unseen = 0;
            outcome->status = gpusync_lsa_check_links(lsa, exercise->timeout_ns, &unseen);
            outcome->unseen_rank = unseen;
        }
        if (outcome->status && exercise->mode != LSA_IGNORE_STATUS)
            return;

        /* The round carries the rank, so that reading the wrong rank's window shows. */
        const int32_t peer = (int32_t)partner((uint32_t)team.rank, (uint32_t)team.size, round);
        const uint32_t peer_rank = rank + (uint32_t)((peer - team.rank) * team.stride);
        if (member == last)
            hold_back(exercise, step, rank, (uint32_t)views->window.lsa_size);
        if (!outcome->status)
            write_word(exercise,
                       words_of(&views->window, &team, team.rank, LSA_TURNS * index + turn),
                       round + 2000000 * rank, member);
        if (count_call(outcome, exercise->mode == LSA_ONCE
                                    ? gpusync_lsa_sync_once((uint64_t)&views->lsa, index,
                                                            exercise->timeout_ns)
                                    : meet(lsa, exercise, round)))
            check_word(exercise, outcome,
                       words_of(&views->window, &team, peer, LSA_TURNS * index + turn),
                       round + 2000000 * peer_rank, last - member);
    }
}

/* Every block reads the words of another rank's last block. */
GPUSYNC_KERNEL(lsa_system, struct system_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    const struct exercise *exercise = &arguments.exercise;
    const gpusync_window_view *window = &arguments.views.window;
    struct outcome *outcome = begin(exercise);
    gpusync_group block;
    gpusync_team team;
    gpusync_system_session system;
    gpusync_group_block(&block, scratch);
    gpusync_team_lsa(&team, window);
    gpusync_system_open(&system, &arguments.grid, &arguments.views.lsa, &block, &team, 0);
    gpusync_system_override_timeout(&system, exercise->timeout_ns);
    for (uint32_t round = 1;
         round <= exercise->rounds && !is_absent(exercise, gpusync_block_rank(), round); round++) {
        const int32_t peer = (int32_t)partner((uint32_t)team.rank, (uint32_t)team.size, round);
        if (gpusync_block_rank() == gpusync_block_count() - 1)
            hold_back(exercise, round, (uint32_t)team.rank, (uint32_t)team.size);
        write_word(exercise, words_of(window, &team, team.rank, gpusync_block_rank()), round,
                   gpusync_thread_rank());
        if (!count_call(outcome, gpusync_system_sync(&system)))
            return;
        check_word(exercise, outcome,
                   words_of(window, &team, peer, arguments.first_rank_blocks + (uint32_t)peer - 1),
                   round, gpusync_thread_rank());
    }
}

GPUSYNC_KERNEL(lsa_world, struct world_arguments, arguments)
{
    GPUSYNC_SCRATCH(scratch);
    const struct exercise *exercise = &arguments.exercise;
    struct outcome *outcome = begin(exercise);
    gpusync_group block;
    gpusync_team team;
    gpusync_world_session world;
    gpusync_group_block(&block, scratch);
    if (exercise->mode == LSA_BAD_GROUP)
        gpusync_group_tile(&block, 0);
    gpusync_team_world(&team, &arguments.view.lsa.window);
    gpusync_world_open(&world, &arguments.view, &block);
    gpusync_world_override_timeout(&world, exercise->timeout_ns);
    for (uint32_t round = 1;
         round <= exercise->rounds && !is_absent(exercise, (uint32_t)team.rank, round); round++) {
        if (gpusync_thread_rank() == gpusync_thread_count() - 1) {
            hold_back(exercise, round, (uint32_t)team.rank, (uint32_t)team.size);
            write_word(exercise, exercise->payload, round, (uint32_t)team.rank);
        }
        if (!count_call(outcome, gpusync_world_sync(&world)))
            return;
        check_word(exercise, outcome, exercise->payload, round,
                   gpusync_thread_rank() % (uint32_t)team.size);
    }
}
