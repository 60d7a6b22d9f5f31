/* The LSA barrier's handle: an object whose state is a window, its own or the caller's. */
#include "primitives/lsa.h"

#include <stdlib.h>

#include <gpusync/team.h>

#include "context/memory.h"
#include "ranks/window.h"

#define MAX_INDICES (1U << 20)

size_t gpusync_lsa_state_size(int32_t ranks, uint32_t indices)
{
    if (ranks < 1 || ranks > GPUSYNC_MAX_RANKS || indices > MAX_INDICES)
        return 0;
    return indices * gpusync_priv_lsa_row_size(ranks);
}

gpusync_status gpusync_lsa_create_window(gpusync_domain *domain, uint32_t indices,
                                         gpusync_window **window)
{
    return gpusync_window_create(
        domain, ((size_t)indices + 1) * gpusync_priv_lsa_row_size(domain->lsa.size), window);
}

/* Reads the options into @p ours. Leaves a handle in @p lsa that must be destroyed, even if this
 * fails. */
static gpusync_status new_lsa(gpusync_domain *domain, uint32_t indices,
                              const gpusync_options *options, gpusync_options *ours,
                              gpusync_lsa **lsa)
{
    TRY(gpusync_object_read_options(ours, options, 0, "an LSA barrier"));
    if (gpusync_lsa_state_size(domain->lsa.size, indices) == 0)
        return FAIL(GPUSYNC_MISUSE, "a set has 1 to %u indices, not %u", MAX_INDICES, indices);
    *lsa = calloc(1, sizeof **lsa);
    if (!*lsa)
        return OUT_OF_MEMORY();
    (*lsa)->indices = indices;
    return gpusync_object_open(&(*lsa)->object, domain->context, domain, GPUSYNC_PRIV_TYPE_LSA,
                               ours);
}

gpusync_status gpusync_lsa_create(gpusync_domain *domain, uint32_t indices,
                                  const gpusync_options *options, gpusync_lsa **lsa)
{
    REQUIRE(domain);
    gpusync_lsa *created = NULL;
    gpusync_options ours;
    gpusync_status status =
        lsa ? new_lsa(domain, indices, options, &ours, &created)
            : FAIL(GPUSYNC_MISUSE, "the pointer to receive the barrier is NULL");
    status = gpusync_domain_agree(domain, STEP_LSA, status, indices);
    if (!status) {
        created->owns_window = true;
        status = gpusync_lsa_create_window(domain, indices, &created->window);
    }
    if (!status)
        identify_object(&created->object, created->window->identity);
    if (status)
        gpusync_lsa_destroy(created);
    else
        *lsa = created;
    return status;
}

gpusync_status gpusync_lsa_create_in(gpusync_window *window, uint32_t indices,
                                     const gpusync_options *options, gpusync_lsa **lsa)
{
    REQUIRE(window);
    REQUIRE(lsa);
    if (!window->bound)
        return FAIL(GPUSYNC_MISUSE, "the window is not bound yet");
    gpusync_options ours;
    gpusync_lsa *created = NULL;
    gpusync_status status = new_lsa(window->domain, indices, options, &ours, &created);
    if (!status) {
        ours.memory = window->local;
        ours.memory_size = window->view.size;
        atomic_fetch_add(&window->users, 1);
        created->window = window;
        identify_object(&created->object,
                        mix(window->identity, atomic_fetch_add(&window->barriers, 1)));
        status = gpusync_object_make_state(
            &created->object, gpusync_lsa_state_size(window->view.lsa_size, indices),
            window->view.lsa_size > 1 ? USED_BY_OTHER_RANKS : USED_PLAINLY, &ours);
    }
    if (status)
        gpusync_lsa_destroy(created);
    else
        *lsa = created;
    return status;
}

gpusync_lsa_view gpusync_lsa_make_view(const struct object *object, const gpusync_window *window,
                                       uint32_t indices)
{
    return (gpusync_lsa_view){.window = window->view,
                              .control = object->on_device,
                              .indices = indices,
                              .priv_layout = GPUSYNC_PRIV_LAYOUT,
                              .priv_local = window->local,
                              .priv_mirror = object->control->mirror};
}

gpusync_status gpusync_lsa_get_view(const gpusync_lsa *lsa, gpusync_lsa_view *view)
{
    REQUIRE(lsa);
    REQUIRE(view);
    TRY(gpusync_priv_check_owner(lsa->object.context));
    *view = gpusync_lsa_make_view(&lsa->object, lsa->window, lsa->indices);
    return GPUSYNC_OK;
}

static gpusync_status queue_meeting(const struct object *object, const gpusync_window *window,
                                    struct meet_arguments arguments, void *stream)
{
    arguments.view = gpusync_lsa_make_view(object, window, arguments.index + 1);
    return gpusync_builtin_queue(object->context, BUILTIN_MEET, &arguments, sizeof arguments,
                                 stream);
}

gpusync_status gpusync_lsa_sync_on_stream(gpusync_lsa *lsa, const gpusync_team *team,
                                          uint32_t index, void *stream)
{
    REQUIRE(lsa);
    const gpusync_team *all = &lsa->window->domain->lsa;
    if (index >= lsa->indices)
        return FAIL(GPUSYNC_MISUSE, "index %u is out of range: the set has %u", index,
                    lsa->indices);
    if (team && !gpusync_priv_team_fits(&lsa->window->view, team))
        return FAIL(GPUSYNC_MISUSE,
                    "as rank %d of %d with stride %d, the team does not fit the %d LSA ranks",
                    team->rank, team->size, team->stride, all->size);
    return queue_meeting(
        &lsa->object, lsa->window,
        (struct meet_arguments){.team = *(team ? team : all), index, MEETING_ROUND}, stream);
}

gpusync_status gpusync_lsa_status(const gpusync_lsa *lsa)
{
    return gpusync_object_status(OBJECT_OF(lsa));
}

void gpusync_lsa_abort(gpusync_lsa *lsa)
{
    gpusync_object_abort(OBJECT_OF(lsa));
}

void gpusync_lsa_set_timeout(gpusync_lsa *lsa, uint64_t timeout_ns)
{
    gpusync_object_set_timeout(OBJECT_OF(lsa), timeout_ns);
}

gpusync_status gpusync_lsa_reset_together(struct object *object, gpusync_window *window)
{
    /* First, so that no peer's last kernel can write after the zeroing; second, so that no peer's
     * next kernel can write before it. */
    TRY(gpusync_domain_agree(window->domain, STEP_RESET, GPUSYNC_OK, window->identity));
    gpusync_status status = gpusync_memory_zero(object->context, window->local, window->view.size);
    if (!status)
        status = gpusync_object_reset(object);
    return gpusync_domain_agree(window->domain, STEP_RESET, status, window->identity);
}

/* The same two meetings, at an index that is not zeroed. The object's reset comes first, or an old
 * abort would end them, and an old fault hide their failure. */
gpusync_status gpusync_lsa_reset_together_on_stream(const struct object *object,
                                                    const gpusync_window *window, uint32_t indices,
                                                    void *stream)
{
    struct meet_arguments meeting = {.team = window->domain->lsa, indices, MEETING_BEFORE_ZEROING};
    TRY(gpusync_object_reset_on_stream(object, NULL, stream));
    TRY(queue_meeting(object, window, meeting, stream));
    TRY(gpusync_memory_queue_copy(object->context, window->local, NULL,
                                  gpusync_lsa_state_size(window->view.lsa_size, indices), stream));
    meeting.meeting = MEETING_AFTER_ZEROING;
    return queue_meeting(object, window, meeting, stream);
}

gpusync_status gpusync_lsa_reset(gpusync_lsa *lsa)
{
    REQUIRE(lsa);
    return lsa->owns_window ? gpusync_lsa_reset_together(&lsa->object, lsa->window)
                            : gpusync_object_reset(&lsa->object);
}

gpusync_status gpusync_lsa_reset_on_stream(gpusync_lsa *lsa, void *stream)
{
    REQUIRE(lsa);
    return lsa->owns_window ? gpusync_lsa_reset_together_on_stream(&lsa->object, lsa->window,
                                                                   lsa->indices, stream)
                            : gpusync_object_reset_on_stream(&lsa->object, NULL, stream);
}

void gpusync_lsa_destroy(gpusync_lsa *lsa)
{
    if (!lsa)
        return;
    gpusync_window_destroy(lsa->window);
    gpusync_object_close(&lsa->object);
    free(lsa);
}
