/* The kernels that the library queues on its caller's streams. Each is one warp. */
#include <gpusync/device.h>

#include "../../lib/context/builtin_arguments.h"

/* A reset that has not met every rank may have zeroed some copies and not others. Their counts then
 * disagree, and a round could pass without its peer. So it fails every index. */
GPUSYNC_DEVICE void fail_every_index(const struct meet_arguments *a, gpusync_status status)
{
    gpusync_group thread;
    gpusync_group_thread(&thread);
    for (uint32_t index = gpusync_thread_rank(); index < a->index;
         index += gpusync_thread_count()) {
        gpusync_lsa_session session;
        if (!gpusync_lsa_open(&session, &a->view, &thread, &a->team, index))
            gpusync_priv_lsa_tell(&session, status);
    }
}

/* A peer may first have to wait out a round that we have skipped. */
GPUSYNC_DEVICE void outlast_a_round(gpusync_lsa_session *session)
{
    const uint64_t usual_ns = gpusync_priv_lsa_timeout(session);
    if (usual_ns < GPUSYNC_TIMEOUT_IDLE / 4)
        gpusync_lsa_override_timeout(session, 2 * usual_ns + GPUSYNC_PRIV_NOTE_PERIOD_NS);
}

GPUSYNC_KERNEL(gpusync_stream_meet, struct meet_arguments, a)
{
    gpusync_group warp;
    gpusync_lsa_session session;
    gpusync_group_warp(&warp);
    gpusync_lsa_open(&session, &a.view, &warp, &a.team, a.index);
    if (a.meeting == MEETING_BEFORE_ZEROING)
        outlast_a_round(&session);
    gpusync_priv_lsa_sync(
        &session, a.meeting == MEETING_ROUND ? GPUSYNC_PRIV_WAIT_LSA : GPUSYNC_PRIV_WAIT_RESET,
        GPUSYNC_ORDER_ACQ_REL);
    if (session.status && a.meeting == MEETING_AFTER_ZEROING)
        fail_every_index(&a, session.status);
    gpusync_priv_lsa_conclude(&session);
}

GPUSYNC_DEVICE gpusync_priv_mirror *mirror_of(const gpusync_signal_view *view)
{
    return (gpusync_priv_mirror *)view->priv_mirror;
}

/* A stream cannot look at a wait's status, and goes on with data that never came. Its next set
 * would pass that off as good, and each of its later waits would take a whole deadline. So the
 * failure lasts. A wait that traps cannot say so itself, and a CPU's stream goes on even then. */
GPUSYNC_DEVICE int has_failed(const gpusync_priv_mirror *mirror)
{
    return gpusync_priv_device_load(&mirror->queued_wait_failed) ||
           (mirror->traps && gpusync_priv_device_load(&mirror->fault_claim));
}

GPUSYNC_KERNEL(gpusync_stream_set, struct set_arguments, a)
{
    gpusync_group thread;
    gpusync_team team;
    gpusync_signal_session session;
    if (gpusync_thread_rank() != 0 || has_failed(mirror_of(&a.view)))
        return;
    gpusync_group_thread(&thread);
    gpusync_team_lsa(&team, &a.view.priv_window);
    if (a.peer == OWN_COPY)
        gpusync_signal_open(&session, &a.view, &thread);
    else
        gpusync_signal_open_peer(&session, &a.view, &thread, &team, a.peer);
    gpusync_priv_ignore(gpusync_signal_set(&session, a.index, a.value));
}

GPUSYNC_KERNEL(gpusync_stream_await, struct await_arguments, a)
{
    gpusync_group thread;
    gpusync_signal_session session;
    if (gpusync_thread_rank() != 0 || has_failed(mirror_of(&a.view)))
        return;
    gpusync_group_thread(&thread);
    gpusync_signal_open(&session, &a.view, &thread);
    if (gpusync_signal_wait(&session, a.index, a.compare, a.target, a.timeout_ns,
                            GPUSYNC_PRIV_NULL))
        gpusync_arch_store(&mirror_of(&a.view)->queued_wait_failed, 1, GPUSYNC_SCOPE_AGENT);
}

GPUSYNC_DEVICE void link_boards(const struct board_links *links)
{
    for (uint64_t i = gpusync_thread_rank(); i < links->count; i += gpusync_thread_count())
        ((gpusync_priv_grid_line *)(links->state + i * links->state_size))->board =
            links->word + i * links->board_bytes;
}

/* As gpusync_watch_reset() does from the host. */
GPUSYNC_DEVICE void free_abandoned_notes(const gpusync_priv_mirror *mirror)
{
    const gpusync_priv_note *notes = (const gpusync_priv_note *)mirror->notes;
    uint32_t *owners = (uint32_t *)mirror->owners + GPUSYNC_PRIV_FIRST_NOTE;
    for (uint32_t i = gpusync_thread_rank(); i <= mirror->note_mask; i += gpusync_thread_count())
        if (gpusync_priv_device_load_u32(&owners[i]) &&
            gpusync_priv_is_still_waiting(gpusync_priv_host_load(&notes[i].outcome)) &&
            gpusync_priv_host_load(&notes[i].object) == mirror->id)
            gpusync_arch_store_u32(&owners[i], 0, GPUSYNC_SCOPE_AGENT);
}

/* The host runs ahead of its streams, so an abort may be meant for a wait that comes after this
 * reset, and must then stay. Nothing says when a graph was launched. There, the object's own abort
 * stays until the object has failed, and the context's for good, since it must stop every replay.
 */
GPUSYNC_DEVICE int abort_is_spent(const struct reset_arguments *a, const gpusync_control *control,
                                  uint64_t aborts)
{
    const uint64_t later = aborts - a->aborts_before;
    return !later ||
           (a->is_captured && later < ABORT_OF_CONTEXT && gpusync_priv_host_load(&control->status));
}

GPUSYNC_DEVICE void clear_abort(const struct reset_arguments *a, gpusync_control *control)
{
    if (!gpusync_priv_host_load(&control->abort))
        return;
    /* Pairs with the store in gpusync_context_abort_control(), so that the count is no older. No
     * check can catch its loss, which would only keep an abort. */
    gpusync_arch_fence_acquire(GPUSYNC_SCOPE_SYSTEM);
    const uint64_t aborts = gpusync_priv_host_load(a->aborts);
    if (!abort_is_spent(a, control, aborts))
        return;
    gpusync_priv_host_store(&control->abort, 0);
    /* Pairs with the host's count, which comes before its store: if ours has erased a new abort,
     * the load below finds it. A CPU orders a store with a later load only across an atomic, for
     * which we waste an id. No check can catch the loss of any of the three. */
    gpusync_arch_fence_release(GPUSYNC_SCOPE_SYSTEM);
    gpusync_arch_add(a->ids_drawn, a->id_step, GPUSYNC_SCOPE_AGENT);
    gpusync_arch_fence_acquire(GPUSYNC_SCOPE_SYSTEM);
    if (gpusync_priv_host_load(a->aborts) != aborts)
        gpusync_priv_host_store(&control->abort, 1);
}

/* What the host's reset does to a control and its mirror. The context's flag stays up, since only
 * the host can tell whether another object has failed. */
GPUSYNC_DEVICE void clear_control(const struct reset_arguments *a)
{
    gpusync_priv_mirror *mirror = a->mirror;
    gpusync_control *control = gpusync_priv_control_of(mirror);
    clear_abort(a, control);
    gpusync_priv_host_store(&control->status, GPUSYNC_OK);
    gpusync_priv_host_store(&control->host_fault.status, GPUSYNC_OK);
    gpusync_priv_host_store(&control->foreign_layout, 0);
    gpusync_priv_host_store(&control->unlisted[0], 0);
    for (uint32_t i = 0; i < sizeof control->fault / sizeof(uint64_t); i++)
        gpusync_priv_host_store((uint64_t *)(void *)&control->fault + i, 0);
    mirror->id =
        a->first_id + gpusync_arch_fetch_add(a->ids_drawn, a->id_step, GPUSYNC_SCOPE_AGENT);
    mirror->fault_claim = mirror->queued_wait_failed = 0;
    mirror->alarm = mirror->unlisted = mirror->longest = 0;
    gpusync_priv_host_store(&control->id, mirror->id);
    /* Pairs with the host's status calls: these stores must not land on those of the next kernel's
     * failure. No check can catch its loss. */
    gpusync_arch_fence_release(GPUSYNC_SCOPE_SYSTEM);
}

GPUSYNC_KERNEL(gpusync_stream_reset, struct reset_arguments, a)
{
    gpusync_group warp;
    gpusync_group_warp(&warp);
    link_boards(&a.links);
    if (a.frees_notes)
        free_abandoned_notes(a.mirror);
    /* The id changes only once every lane is done with the old one. */
    if (!gpusync_group_sync(&warp) && gpusync_thread_rank() == 0)
        clear_control(&a);
}
