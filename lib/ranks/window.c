/* Making windows, and adopting memory that is mapped already. */
#include "ranks/window.h"

#include <stdlib.h>

/* How kernels find the peers' copies. */
enum addressing {
    BY_TABLE,
    BY_SPACING
};

static gpusync_status new_window(gpusync_domain *domain, void *local, size_t size,
                                 enum addressing addressing, gpusync_window **window)
{
    REQUIRE(domain);
    REQUIRE(window);
    TRY(gpusync_priv_check_owner(domain->context));
    if (!local || size == 0 || size > UINTPTR_MAX - (uintptr_t)local)
        return FAIL(GPUSYNC_MISUSE, "a window cannot be %zu bytes at %p", size, local);
    gpusync_window *created =
        calloc(1, sizeof *created + (size_t)domain->lsa.size * sizeof *created->imports);
    if (!created)
        return OUT_OF_MEMORY();
    const gpusync_status status =
        addressing == BY_TABLE
            ? gpusync_proxy_create(domain->context, NULL, sizeof(uint64_t),
                                   (size_t)domain->lsa.size, NULL, &created->table)
            : GPUSYNC_OK;
    if (status) {
        free(created);
        return status;
    }
    atomic_fetch_add(&domain->users, 1);
    created->domain = domain;
    created->users = 1;
    created->local = local;
    created->view = (gpusync_window_view){.bases = gpusync_proxy_address(created->table, 0),
                                          .size = size,
                                          .lsa_rank = domain->lsa.rank,
                                          .lsa_size = domain->lsa.size,
                                          .world_rank = domain->world.rank,
                                          .world_size = domain->world.size};
    *window = created;
    return GPUSYNC_OK;
}

gpusync_status gpusync_window_register(gpusync_domain *domain, void *memory, size_t size,
                                       gpusync_window **window)
{
    return new_window(domain, memory, size, BY_TABLE, window);
}

static gpusync_status allocate(gpusync_domain *domain, size_t size, gpusync_window **window)
{
    void *memory = NULL;
    TRY(gpusync_memory_alloc(domain->context, GPUSYNC_MEMORY_FINE_GRAINED, size, &memory));
    const gpusync_status status = new_window(domain, memory, size, BY_TABLE, window);
    if (status) {
        gpusync_memory_free(domain->context, memory);
        return status;
    }
    (*window)->owned = true;
    return gpusync_memory_zero(domain->context, memory, size);
}

gpusync_status gpusync_window_create(gpusync_domain *domain, size_t size, gpusync_window **window)
{
    REQUIRE(domain);
    gpusync_window *created = NULL;
    gpusync_status status = window
                                ? allocate(domain, size, &created)
                                : FAIL(GPUSYNC_MISUSE, "the pointer to receive the window is NULL");
    status = gpusync_domain_agree(domain, STEP_WINDOW, status, size);
    if (!status)
        status = gpusync_window_bind(domain, &created, 1);
    if (status)
        gpusync_window_destroy(created);
    else
        *window = created;
    return status;
}

static void bind_as_adopted(gpusync_window *window)
{
    gpusync_domain *domain = window->domain;
    window->bound = true;
    window->identity = mix(domain->party.identity, ~atomic_fetch_add(&domain->adopted, 1));
}

gpusync_status gpusync_window_adopt(gpusync_domain *domain, void *const *bases, size_t size,
                                    gpusync_window **window)
{
    REQUIRE(domain);
    REQUIRE(bases);
    REQUIRE(window);
    for (int32_t rank = 0; rank < domain->lsa.size; rank++)
        if (!bases[rank])
            return FAIL(GPUSYNC_MISUSE, "the base of rank %d is NULL", rank);
    gpusync_window *created = NULL;
    TRY(new_window(domain, bases[domain->lsa.rank], size, BY_TABLE, &created));
    bind_as_adopted(created);
    const gpusync_status status =
        gpusync_memory_copy(domain->context, gpusync_proxy_address(created->table, 0),
                            (const void *)bases, (size_t)domain->lsa.size * sizeof *bases);
    if (status)
        gpusync_window_destroy(created);
    else
        *window = created;
    return status;
}

gpusync_status gpusync_window_adopt_flat(gpusync_domain *domain, void *base, size_t spacing,
                                         size_t size, gpusync_window **window)
{
    REQUIRE(domain);
    REQUIRE(base);
    if (spacing < size || spacing > (UINTPTR_MAX - (uintptr_t)base) / (size_t)domain->lsa.size)
        return FAIL(GPUSYNC_MISUSE, "%d copies of %zu bytes cannot be %zu bytes apart from %p on",
                    domain->lsa.size, size, spacing, base);
    TRY(new_window(domain, (char *)base + (size_t)domain->lsa.rank * spacing, size, BY_SPACING,
                   window));
    (*window)->view.base = (uintptr_t)base;
    (*window)->view.spacing = spacing;
    bind_as_adopted(*window);
    return GPUSYNC_OK;
}

void *gpusync_window_local(const gpusync_window *window)
{
    return window ? window->local : NULL;
}

gpusync_status gpusync_window_get_view(const gpusync_window *window, gpusync_window_view *view)
{
    REQUIRE(window);
    REQUIRE(view);
    *view = window->view;
    return GPUSYNC_OK;
}

void gpusync_window_destroy(gpusync_window *window)
{
    if (!window || is_inherited(window->domain->context) || atomic_fetch_sub(&window->users, 1) > 1)
        return;
    gpusync_domain *domain = window->domain;
    for (int32_t rank = 0; rank < domain->lsa.size; rank++)
        gpusync_import_release(window->imports[rank]);
    if (window->was_exchanged)
        domain->bound -= window->identity;
    if (window->owned)
        gpusync_memory_free(domain->context, window->local);
    gpusync_proxy_destroy(window->table);
    gpusync_domain_destroy(domain);
    free(window);
}
