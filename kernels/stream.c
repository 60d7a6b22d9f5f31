/* Verification kernels for the calls on streams. Most are the plain work around those calls. */
#include <gpusync/device.h>

#include "stream_arguments.h"

GPUSYNC_KERNEL(stream_sum, struct sum_arguments, a)
{
    uint32_t sum = 0;
    for (uint32_t i = 0; i < a.count; i++)
        sum += a.words[i];
    *a.sum = sum;
}

GPUSYNC_DEVICE uint32_t *word_of(const struct exchange_arguments *a, int32_t rank, uint32_t round)
{
    gpusync_team team;
    gpusync_team_lsa(&team, &a->window);
    return (uint32_t *)gpusync_window_peer(&a->window, 0, &team, rank) + a->first +
           (uint64_t)round * a->spacing;
}

GPUSYNC_KERNEL(stream_write, struct exchange_arguments, a)
{
    const uint32_t round = a.side->written++;
    if (a.late_every && round % a.late_every == 0)
        gpusync_sleep(a.late_ns);
    *word_of(&a, a.reader, round) = round + 1;
}

GPUSYNC_KERNEL(stream_read, struct exchange_arguments, a)
{
    const uint32_t round = a.side->read++;
    a.side->stale += *word_of(&a, a.window.lsa_rank, round) != round + 1;
}

/* A round of the LSA barrier in a kernel of the user's. */
GPUSYNC_KERNEL(stream_round, struct round_arguments, a)
{
    gpusync_group thread;
    gpusync_team team;
    gpusync_lsa_session session;
    gpusync_group_thread(&thread);
    gpusync_team_lsa(&team, &a.barriers.window);
    gpusync_lsa_open(&session, &a.barriers, &thread, &team, a.index);
    gpusync_lsa_sync(&session, GPUSYNC_ORDER_ACQ_REL);
}

GPUSYNC_DEVICE gpusync_status hand_over(const struct handover_arguments *a,
                                        const gpusync_group *self, int sends)
{
    const uint64_t usual = GPUSYNC_TIMEOUT_DEFAULT;
    if (a->primitive == PRIMITIVE_GRID) {
        gpusync_grid_session grid;
        gpusync_grid_open(&grid, &a->grid, self);
        return gpusync_grid_sync(&grid);
    }
    if (a->primitive == PRIMITIVE_NOTIFIER) {
        gpusync_notifier_session notifier;
        gpusync_notifier_open(&notifier, &a->notifier, self, GPUSYNC_SCOPE_AGENT);
        return gpusync_notifier_sync(&notifier);
    }
    /* A latch and a signal serve only once, unless they are reset. */
    if (a->primitive == PRIMITIVE_LOCK) {
        gpusync_latch_session latch;
        gpusync_latch_open(&latch, &a->lock, self, 1);
        return sends ? gpusync_latch_count_down(&latch, 0, 1)
                     : gpusync_latch_wait(&latch, 0, usual);
    }
    if (a->primitive == PRIMITIVE_SIGNAL) {
        gpusync_signal_session signal;
        gpusync_signal_open(&signal, &a->signal, self);
        return sends ? gpusync_signal_set(&signal, 0, 1)
                     : gpusync_signal_wait(&signal, 0, GPUSYNC_EQ, 1, usual, GPUSYNC_PRIV_NULL);
    }
    if (!sends)
        return gpusync_watch_wait_u32(&a->watch, &a->handover->flag, GPUSYNC_EQ,
                                      a->handover->launches, GPUSYNC_ORDER_ACQUIRE,
                                      GPUSYNC_SCOPE_AGENT, 0, GPUSYNC_PRIV_NULL);
    gpusync_atomic_store_u32(&a->handover->flag, a->handover->launches, GPUSYNC_ORDER_RELEASE,
                             GPUSYNC_SCOPE_AGENT);
    return GPUSYNC_OK;
}

/* A watched loop that is never ended. It lasts until the host sets the flag. */
GPUSYNC_KERNEL(stream_abandon_spin, struct handover_arguments, a)
{
    gpusync_spin spin;
    gpusync_watch_begin(&spin, &a.watch, 7);
    while (
        !gpusync_atomic_load_u32(&a.handover->flag, GPUSYNC_ORDER_RELAXED, GPUSYNC_SCOPE_SYSTEM) &&
        !gpusync_watch_tick(&spin))
        continue;
}

GPUSYNC_KERNEL(stream_count_launch, struct handover_arguments, a)
{
    a.handover->launches++;
}

/* Two blocks of one thread. */
GPUSYNC_KERNEL(stream_hand_over, struct handover_arguments, a)
{
    struct handover *handover = a.handover;
    const int sends = gpusync_block_rank() == 1;
    gpusync_group thread;
    gpusync_group_thread(&thread);
    if (sends && handover->is_absent)
        return;
    if (sends) {
        gpusync_sleep(a.late_ns);
        handover->word = handover->launches;
    }
    if (hand_over(&a, &thread, sends) == GPUSYNC_OK && !sends) {
        handover->passed++;
        handover->stale += handover->word != handover->launches;
    }
}
