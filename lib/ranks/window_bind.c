/* Binding windows, on all ranks or on none.
 *
 *   1. Each rank exports its copies and describes each in an offer. The ranks agree.
 *   2. They gather the offers, and open those of other processes. They agree again.
 *
 * The second agreement lets every rank unbind if any has failed, so that no kernel writes to a peer
 * that has given its window up. */
#include <stdlib.h>
#include <string.h>

#include "context/memory.h"
#include "ranks/window.h"

#define MOST_WINDOWS 65536

/* What a rank says about its copy of a window. */
struct offer {
    uint64_t size;
    uint64_t address;
    struct origin origin; /* for ranks of other processes */
    uint64_t checksum;
};

/* Seeded with the rank, so that a handle delivered as another's is caught too. */
static uint64_t checksum(const struct offer *offer, int32_t rank)
{
    uint64_t sum = 0xCBF29CE484222325U + (uint64_t)rank;
    for (size_t i = 0; i < offsetof(struct offer, checksum); i++)
        sum = (sum ^ ((const unsigned char *)offer)[i]) * 0x100000001B3U;
    return sum;
}

/* Slices of one allocation share an origin, so that peers open it once. */
static gpusync_status export_window(gpusync_context *context, struct offer *offers, size_t at)
{
    struct offer *offer = &offers[at];
    const struct exported *allocation = &offer->origin.allocation;
    for (size_t i = 0; i < at && !allocation->size; i++)
        if (offer->address - offers[i].origin.allocation.base < offers[i].origin.allocation.size)
            offer->origin = offers[i].origin;
    if (!allocation->size && gpusync_import_offer(context, (void *)offer->address, &offer->origin))
        return FAIL(GPUSYNC_UNSUPPORTED, "window %zu, at %p, cannot be exported: %s", at,
                    (void *)offer->address, gpusync_error_message());
    const size_t left = allocation->base + allocation->size - offer->address;
    if (offer->size > left)
        return FAIL(GPUSYNC_MISUSE, "window %zu has %zu bytes, but its allocation ends after %zu",
                    at, (size_t)offer->size, left);
    return GPUSYNC_OK;
}

static gpusync_status make_offers(gpusync_domain *domain, gpusync_window *const *windows,
                                  size_t count, struct offer *offers)
{
    const bool exported = memchr(domain->in_other_process, true, (size_t)domain->lsa.size) != NULL;
    for (size_t i = 0; i < count; i++) {
        if (!windows[i] || windows[i]->domain != domain || windows[i]->bound)
            return FAIL(GPUSYNC_MISUSE, "window %zu is NULL, bound already, or of another domain",
                        i);
        offers[i] =
            (struct offer){.size = windows[i]->view.size, .address = (uintptr_t)windows[i]->local};
        if (exported)
            TRY(export_window(domain->context, offers, i));
        else if (!gpusync_memory_reachable(domain->context, windows[i]->local))
            return FAIL(GPUSYNC_MISUSE, "the device cannot reach window %zu, at %p", i,
                        windows[i]->local);
        offers[i].checksum = checksum(&offers[i], domain->lsa.rank);
    }
    return GPUSYNC_OK;
}

/* @p offers are the ranks', @p count apart. */
static gpusync_status open_window(gpusync_window *window, size_t at, const struct offer *offers,
                                  size_t count)
{
    gpusync_domain *domain = window->domain;
    uint64_t bases[GPUSYNC_MAX_RANKS];
    window->identity = mix(mix(domain->party.identity, domain->party.meetings), at);
    for (int32_t rank = 0; rank < domain->lsa.size; rank++) {
        const struct offer *offer = &offers[(size_t)rank * count + at];
        if (offer->checksum != checksum(offer, rank))
            return FAIL(GPUSYNC_BAD_FORMAT,
                        "rank %d's handle for window %zu is truncated or foreign", rank, at);
        if (offer->size != window->view.size)
            return FAIL(GPUSYNC_MISMATCH,
                        "the ranks disagree on the size of window %zu: rank %d has %zu, but rank "
                        "%d has %zu",
                        at, rank, (size_t)offer->size, domain->lsa.rank, (size_t)window->view.size);
        bases[rank] = offer->address;
        if (!domain->in_other_process[rank])
            continue;
        const gpusync_status status =
            window->imports[rank]
                ? GPUSYNC_OK
                : gpusync_import_open(domain->context, &offer->origin, &window->imports[rank]);
        if (status)
            return FAIL(status, "cannot open rank %d's window %zu: %s", rank, at,
                        gpusync_error_message());
        bases[rank] =
            (uintptr_t)window->imports[rank]->base + offer->address - offer->origin.allocation.base;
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

gpusync_status gpusync_window_bind(gpusync_domain *domain, gpusync_window *const *windows,
                                   size_t count)
{
    REQUIRE(domain);
    TRY(gpusync_priv_check_owner(domain->context));
    struct offer *own = NULL;
    gpusync_status status = GPUSYNC_OK;
    if (!windows || count == 0 || count > MOST_WINDOWS) {
        status = FAIL(GPUSYNC_MISUSE, "one call binds 1 to %d windows, not %zu at %p", MOST_WINDOWS,
                      count, (const void *)windows);
    } else {
        own = calloc(count * (1 + (size_t)domain->lsa.size), sizeof *own);
        status = own ? make_offers(domain, windows, count, own) : OUT_OF_MEMORY();
    }
    status = gpusync_domain_agree(domain, STEP_BIND, status, count);
    if (status) {
        free(own);
        return status;
    }

    status = gpusync_domain_gather(domain, STEP_BIND, own, own + count, count * sizeof *own);
    for (size_t i = 0; i < count && !status; i++)
        status = open_window(windows[i], i, own + count, count);
    free(own);
    status = gpusync_domain_agree(domain, STEP_OPEN, status, 0);
    for (size_t i = 0; i < count; i++) {
        windows[i]->bound = !status;
        if (status)
            unbind(windows[i]);
    }
    return status;
}
