/* The notifier's handle: a grid barrier, and a value that lives where its scope needs it. */
#include <gpusync/notifier.h>

#include <stdlib.h>
#include <string.h>

#include "context/memory.h"
#include "primitives/grid.h"
#include "primitives/lsa.h"
#include "ranks/window.h"

struct gpusync_notifier {
    gpusync_grid grid;
    uint64_t *host_values;  /* with GPUSYNC_FLAG_HOST */
    gpusync_window *window; /* at system scope: an LSA barrier's state, which holds the value */
};

static gpusync_status init(gpusync_notifier *notifier, gpusync_context *context,
                           const gpusync_domain *domain, uint32_t max_blocks,
                           const gpusync_options *options)
{
    gpusync_options ours;
    TRY(gpusync_object_read_options(
        &ours, options, domain ? OPTION_MEMORY : OPTION_MEMORY | OPTION_COUNT | GPUSYNC_FLAG_HOST,
        domain ? "gpusync_notifier_create_system" : "gpusync_notifier_create"));
    TRY(gpusync_grid_init(&notifier->grid, context, domain, GPUSYNC_PRIV_TYPE_NOTIFIER, max_blocks,
                          &ours));
    if (ours.flags & GPUSYNC_FLAG_HOST) {
        TRY(gpusync_memory_alloc(context, GPUSYNC_MEMORY_PINNED, ours.count * sizeof(uint64_t),
                                 (void **)&notifier->host_values));
        memset(notifier->host_values, 0, ours.count * sizeof(uint64_t));
    }
    return GPUSYNC_OK;
}

static gpusync_status create(gpusync_context *context, gpusync_domain *domain, uint32_t max_blocks,
                             const gpusync_options *options, gpusync_notifier **notifier)
{
    gpusync_notifier *created = notifier ? calloc(1, sizeof *created) : NULL;
    gpusync_status status =
        notifier ? GPUSYNC_OK : FAIL(GPUSYNC_MISUSE, "the pointer to receive the notifier is NULL");
    if (!status)
        status = created ? init(created, context, domain, max_blocks, options) : OUT_OF_MEMORY();
    if (domain)
        status = gpusync_domain_agree(domain, STEP_NOTIFIER, status, 0);
    if (domain && !status)
        status = gpusync_lsa_create_window(domain, 1, &created->window);
    if (domain && !status)
        identify_object(&created->grid.object, created->window->identity);
    if (status)
        gpusync_notifier_destroy(created);
    else
        *notifier = created;
    return status;
}

gpusync_status gpusync_notifier_create(gpusync_context *context, uint32_t max_blocks,
                                       const gpusync_options *options, gpusync_notifier **notifier)
{
    REQUIRE(context);
    return create(context, NULL, max_blocks, options, notifier);
}

gpusync_status gpusync_notifier_create_system(gpusync_domain *domain, uint32_t max_blocks,
                                              const gpusync_options *options,
                                              gpusync_notifier **notifier)
{
    REQUIRE(domain);
    return create(domain->context, domain, max_blocks, options, notifier);
}

gpusync_status gpusync_notifier_get_view(const gpusync_notifier *notifier, uint32_t index,
                                         gpusync_notifier_view *view)
{
    REQUIRE(notifier);
    REQUIRE(view);
    gpusync_notifier_view made = {.priv_value_scope = GPUSYNC_SCOPE_SYSTEM,
                                  .priv_max_scope = GPUSYNC_SCOPE_AGENT};
    TRY(gpusync_grid_get_view(&notifier->grid, index, &made.grid));
    if (notifier->window) {
        made.priv_lsa = gpusync_lsa_make_view(&notifier->grid.object, notifier->window, 1);
        made.priv_value = &((gpusync_priv_lsa_head *)made.priv_lsa.priv_local)->value;
        made.priv_max_scope = GPUSYNC_SCOPE_SYSTEM;
    } else if (notifier->host_values) {
        made.priv_value = notifier->host_values + index;
    } else {
        made.priv_value = &((gpusync_priv_grid_line *)made.grid.state)->value;
        made.priv_value_scope = GPUSYNC_SCOPE_AGENT;
    }
    *view = made;
    return GPUSYNC_OK;
}

static gpusync_status check_host(const gpusync_notifier *notifier, uint32_t index)
{
    REQUIRE(notifier);
    TRY(gpusync_priv_check_owner(notifier->grid.object.context));
    if (!notifier->host_values)
        return FAIL(GPUSYNC_MISUSE, "the notifier was made without GPUSYNC_FLAG_HOST");
    if (index >= notifier->grid.count)
        return FAIL(GPUSYNC_MISUSE, "index %u is out of range: the array has %u", index,
                    notifier->grid.count);
    return GPUSYNC_OK;
}

gpusync_status gpusync_notifier_host_store(gpusync_notifier *notifier, uint32_t index,
                                           uint64_t value)
{
    TRY(check_host(notifier, index));
    send_to_kernels(notifier->host_values + index, value);
    return GPUSYNC_OK;
}

gpusync_status gpusync_notifier_host_load(const gpusync_notifier *notifier, uint32_t index,
                                          uint64_t *value)
{
    TRY(check_host(notifier, index));
    REQUIRE(value);
    *value = receive_from_kernels(notifier->host_values + index);
    return GPUSYNC_OK;
}

gpusync_status gpusync_notifier_status(const gpusync_notifier *notifier)
{
    return gpusync_object_status(notifier ? &notifier->grid.object : NULL);
}

void gpusync_notifier_abort(gpusync_notifier *notifier)
{
    gpusync_object_abort(notifier ? &notifier->grid.object : NULL);
}

void gpusync_notifier_set_timeout(gpusync_notifier *notifier, uint64_t timeout_ns)
{
    gpusync_object_set_timeout(notifier ? &notifier->grid.object : NULL, timeout_ns);
}

gpusync_status gpusync_notifier_reset(gpusync_notifier *notifier)
{
    REQUIRE(notifier);
    TRY(gpusync_priv_check_owner(notifier->grid.object.context));
    if (notifier->host_values)
        memset(notifier->host_values, 0, notifier->grid.count * sizeof(uint64_t));
    if (notifier->window)
        return gpusync_lsa_reset_together(&notifier->grid.object, notifier->window);
    return gpusync_object_reset(&notifier->grid.object);
}

gpusync_status gpusync_notifier_reset_on_stream(gpusync_notifier *notifier, void *stream)
{
    REQUIRE(notifier);
    const struct object *object = &notifier->grid.object;
    if (notifier->window)
        return gpusync_lsa_reset_together_on_stream(object, notifier->window, 1, stream);
    TRY(gpusync_object_reset_on_stream(object, NULL, stream));
    return notifier->host_values
               ? gpusync_memory_queue_copy(object->context, notifier->host_values, NULL,
                                           notifier->grid.count * sizeof(uint64_t), stream)
               : GPUSYNC_OK;
}

void gpusync_notifier_destroy(gpusync_notifier *notifier)
{
    if (!notifier)
        return;
    if (notifier->host_values)
        gpusync_memory_free(notifier->grid.object.context, notifier->host_values);
    gpusync_window_destroy(notifier->window);
    gpusync_object_close(&notifier->grid.object);
    free(notifier);
}
