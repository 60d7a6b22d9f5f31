/* Binding windows, on all ranks or on none.
 *
 *   1. Each rank exports its copies and describes each in an offer. The ranks agree.
 *   2. They gather the offers, and open those of other processes. They agree again.
 *   3. If any copy is in segments, they pass those, and agree once more.
 *
 * The last agreement lets every rank unbind if any has failed, so that no kernel writes to a peer
 * that has given its window up. */
#include <stdlib.h>
#include <string.h>

#include "context/memory.h"
#include "ranks/binding.h"

#define MOST_WINDOWS 65536

/* Seeded with the rank, so that a handle delivered as another's is caught too. */
static uint64_t checksum(const struct offer *offer, int32_t rank)
{
    uint64_t sum = 0xCBF29CE484222325U + (uint64_t)rank;
    for (size_t i = 0; i < offsetof(struct offer, checksum); i++)
        sum = (sum ^ ((const unsigned char *)offer)[i]) * 0x100000001B3U;
    return sum;
}

gpusync_status gpusync_binding_refuse(const struct binding *binding, size_t at)
{
    return FAIL(GPUSYNC_UNSUPPORTED,
                "window %zu, at %p, cannot be exported: %s; use gpusync_window_create(), or memory "
                "from %s",
                at, binding->windows[at]->local, gpusync_error_message(),
                binding->domain->context->device.backend->shareable);
}

static bool holds(const struct exported *allocation, const struct offer *offer)
{
    const uint64_t offset = offer->address - allocation->base;
    return offset < allocation->size && offer->size <= allocation->size - offset;
}

static gpusync_status export_window(struct binding *binding, size_t at)
{
    gpusync_domain *domain = binding->domain;
    struct offer *offer = &binding->own[at];
    const struct exported *allocation = &offer->origin.allocation;
    /* Slices of one allocation share an origin, so that peers open it once. */
    for (size_t i = 0; i < at; i++) {
        if (!holds(&binding->own[i].origin.allocation, offer))
            continue;
        offer->origin = binding->own[i].origin;
        if (is_in_segments(&offer->origin))
            set_parcel(offer, (struct parcel){0});
        return GPUSYNC_OK;
    }
    uint64_t segments = 0;
    if (gpusync_import_offer(domain->context, (struct extent){(void *)offer->address, offer->size},
                             &offer->origin, &segments))
        return gpusync_binding_refuse(binding, at);
    if (!holds(allocation, offer))
        return FAIL(GPUSYNC_MISUSE, "window %zu has %zu bytes, but its allocation ends after %zu",
                    at, (size_t)offer->size,
                    (size_t)(allocation->base + allocation->size - offer->address));
    if (segments && !binding->courier) {
        TRY(gpusync_courier_create(domain->lsa.size, &binding->courier));
        TRY(gpusync_courier_listen(binding->courier));
    }
    if (segments)
        set_parcel(offer, (struct parcel){binding->courier->address, segments});
    return GPUSYNC_OK;
}

static gpusync_status make_offers(struct binding *binding)
{
    const gpusync_domain *domain = binding->domain;
    const bool exported = memchr(domain->in_other_process, true, (size_t)domain->lsa.size) != NULL;
    for (size_t i = 0; i < binding->count; i++) {
        const gpusync_window *window = binding->windows[i];
        struct offer *offer = &binding->own[i];
        if (!window || window->domain != domain || window->bound)
            return FAIL(GPUSYNC_MISUSE, "window %zu is NULL, bound already, or of another domain",
                        i);
        *offer = (struct offer){.size = window->view.size, .address = (uintptr_t)window->local};
        if (exported)
            TRY(export_window(binding, i));
        else if (!gpusync_memory_reachable(domain->context, window->local))
            return FAIL(GPUSYNC_MISUSE, "the device cannot reach window %zu, at %p", i,
                        window->local);
        offer->checksum = checksum(offer, domain->lsa.rank);
    }
    return GPUSYNC_OK;
}

/* Gives the address here of @p rank's copy. */
static gpusync_status open_copy(gpusync_window *window, size_t at, const struct offer *offer,
                                int32_t rank, uint64_t *base)
{
    const gpusync_domain *domain = window->domain;
    *base = offer->address;
    if (!domain->in_other_process[rank])
        return rank == domain->lsa.rank || gpusync_memory_reachable(domain->context, (void *)*base)
                   ? GPUSYNC_OK
                   : FAIL(GPUSYNC_UNSUPPORTED,
                          "rank %d's device cannot reach rank %d's window %zu, at %p; a pool or a "
                          "segment must first give that device access, as cudaMemPoolSetAccess, "
                          "cuMemSetAccess and their HIP twins do",
                          domain->lsa.rank, rank, at, (void *)*base);
    /* Each rank is sent the segments, so two that share a context cannot share their mapping. */
    struct origin origin = offer->origin;
    origin.offer += is_in_segments(&origin) ? (uint64_t)domain->lsa.rank : 0;
    if (window->imports[rank] && !gpusync_origin_is(&window->imports[rank]->origin, &origin))
        return FAIL(GPUSYNC_MISMATCH,
                    "rank %d lists window %zu twice, but rank %d has two different ones",
                    domain->lsa.rank, at, rank);
    const gpusync_status status =
        window->imports[rank]
            ? GPUSYNC_OK
            : gpusync_import_open(domain->context, &origin, &window->imports[rank]);
    if (status)
        return FAIL(status, "cannot open rank %d's window %zu: %s", rank, at,
                    gpusync_error_message());
    *base += (uintptr_t)window->imports[rank]->base - offer->origin.allocation.base;
    return GPUSYNC_OK;
}

static gpusync_status open_window(const struct binding *binding, size_t at)
{
    gpusync_window *window = binding->windows[at];
    const gpusync_domain *domain = binding->domain;
    uint64_t bases[GPUSYNC_MAX_RANKS];
    window->identity = mix(mix(domain->party.identity, domain->party.meetings), at);
    for (int32_t rank = 0; rank < domain->lsa.size; rank++) {
        const struct offer *offer = offer_of(binding, rank, at);
        if (offer->checksum != checksum(offer, rank))
            return FAIL(GPUSYNC_BAD_FORMAT,
                        "rank %d's handle for window %zu is truncated or foreign", rank, at);
        if (offer->size != window->view.size)
            return FAIL(GPUSYNC_MISMATCH,
                        "the ranks disagree on the size of window %zu: rank %d has %zu, but rank "
                        "%d has %zu",
                        at, rank, (size_t)offer->size, domain->lsa.rank, (size_t)window->view.size);
        TRY(open_copy(window, at, offer, rank, &bases[rank]));
    }
    return gpusync_memory_copy(domain->context, gpusync_proxy_address(window->table, 0), bases,
                               (size_t)domain->lsa.size * sizeof *bases);
}

static void unbind(gpusync_window *window)
{
    char message[MESSAGE_SIZE];
    memcpy(message, gpusync_error_message(), sizeof message);
    gpusync_proxy_reset(window->table);
    for (int32_t rank = 0; rank < window->domain->lsa.size; rank++) {
        gpusync_import_release(window->imports[rank]);
        window->imports[rank] = NULL;
    }
    gpusync_priv_set_error("%s", message);
}

static gpusync_status exchange(struct binding *binding)
{
    gpusync_domain *domain = binding->domain;
    gpusync_status status = gpusync_domain_gather(domain, STEP_BIND, binding->own, binding->offers,
                                                  binding->count * sizeof *binding->own);
    for (size_t i = 0; i < binding->count && !status; i++)
        status = open_window(binding, i);
    status = gpusync_binding_pass_segments(binding, status);
    for (size_t i = 0; i < binding->count; i++) {
        gpusync_window *window = binding->windows[i];
        if (status)
            unbind(window);
        else if (!window->bound)
            domain->bound += window->identity;
        window->bound = window->was_exchanged = !status;
    }
    return status;
}

gpusync_status gpusync_window_bind(gpusync_domain *domain, gpusync_window *const *windows,
                                   size_t count)
{
    REQUIRE(domain);
    TRY(gpusync_priv_check_owner(domain->context));
    struct binding binding = {domain, windows, .count = count};
    gpusync_status status = GPUSYNC_OK;
    if (!windows || count == 0 || count > MOST_WINDOWS) {
        status = FAIL(GPUSYNC_MISUSE, "one call binds 1 to %d windows, not %zu at %p", MOST_WINDOWS,
                      count, (const void *)windows);
    } else {
        binding.own = calloc(count * (1 + (size_t)domain->lsa.size), sizeof *binding.own);
        status = binding.own ? make_offers(&binding) : OUT_OF_MEMORY();
    }
    status = gpusync_domain_agree(domain, STEP_BIND, status, count);
    if (!status) {
        binding.offers = binding.own + count;
        status = exchange(&binding);
    }
    gpusync_courier_destroy(binding.courier);
    free(binding.own);
    /* A vote carries only a status, but every rank should be able to tell the way out. */
    if (status == GPUSYNC_PEER_FAILED && domain->peer_status == GPUSYNC_UNSUPPORTED)
        return FAIL(status,
                    "%s; its own message says why. gpusync_window_create() has memory that "
                    "ranks can share, as has %s, but a stream-ordered pool has not",
                    gpusync_error_message(), domain->context->device.backend->shareable);
    return status;
}

gpusync_status gpusync_domain_unmap(gpusync_domain *domain)
{
    REQUIRE(domain);
    TRY(gpusync_priv_check_owner(domain->context));
    return gpusync_domain_agree(domain, STEP_UNMAP, gpusync_import_close_unused(domain->context),
                                domain->bound);
}
