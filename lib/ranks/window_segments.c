/* Bringing the segments of the ranks' windows to each other.
 *
 * A window can have hundreds, and Linux limits the descriptors that a user has on their way. So
 * they go in batches, with a vote after each. The votes also spare the sockets any waiting: a rank
 * that is late or gone is missed in the all-gather, where reports see it. */
#include "ranks/binding.h"

#define LARGEST_BATCH 64U
#define MOST_ON_THEIR_WAY 256U /* of one batch of all ranks; the next may overlap it */

static struct parcel parcel_of(const struct offer *offer)
{
    struct parcel parcel = {0};
    if (is_in_segments(&offer->origin))
        memcpy(&parcel, &offer->origin.allocation.handle, sizeof parcel);
    return parcel;
}

/* How far one rank's segments have come. */
struct progress {
    size_t at;       /* the window */
    uint64_t passed; /* of its segments */
};

/* Takes up to @p most of the segments that are left of one window, and says how many. */
static size_t advance(const struct binding *binding, int32_t rank, struct progress *progress,
                      size_t most)
{
    for (; progress->at < binding->count; progress->at++, progress->passed = 0) {
        const uint64_t left =
            parcel_of(offer_of(binding, rank, progress->at)).segments - progress->passed;
        if (left) {
            progress->passed += left < most ? left : most;
            return left < most ? left : most;
        }
    }
    return 0;
}

/* The rank's address, and all its segments. */
static struct parcel all_of(const struct binding *binding, int32_t rank)
{
    struct parcel all = {0};
    for (size_t at = 0; at < binding->count; at++) {
        const struct parcel parcel = parcel_of(offer_of(binding, rank, at));
        if (parcel.segments)
            all = (struct parcel){parcel.sender, all.segments + parcel.segments};
    }
    return all;
}

static gpusync_status blame(gpusync_status status, int32_t rank)
{
    return status
               ? FAIL(status, "cannot open rank %d's segments: %s", rank, gpusync_error_message())
               : GPUSYNC_OK;
}

static gpusync_status call_senders(struct binding *binding)
{
    const gpusync_domain *domain = binding->domain;
    for (int32_t rank = 0; rank < domain->lsa.size; rank++) {
        const struct parcel all = all_of(binding, rank);
        if (!all.segments || !domain->in_other_process[rank])
            continue;
        if (!binding->courier)
            TRY(gpusync_courier_create(domain->lsa.size, &binding->courier));
        TRY(blame(gpusync_courier_call(binding->courier, domain->lsa.rank, rank, &all.sender),
                  rank));
    }
    return GPUSYNC_OK;
}

/* @p done counts the bytes of the window that is being sent. */
static gpusync_status send_batch(const struct binding *binding, struct progress *progress,
                                 uint64_t *done, size_t batch)
{
    const gpusync_domain *domain = binding->domain;
    for (; batch > 0 && advance(binding, domain->lsa.rank, progress, 1); batch--) {
        const uint64_t base = binding->own[progress->at].origin.allocation.base;
        struct segment segment;
        *done = progress->passed == 1 ? 0 : *done;
        TRY(gpusync_courier_admit(binding->courier, domain->in_other_process));
        if (gpusync_import_export(domain->context, (void *)(base + *done), &segment))
            return gpusync_binding_refuse(binding, progress->at);
        *done += segment.size;
        const gpusync_status status = gpusync_courier_send(binding->courier, &segment);
        close_if_open(segment.fd);
        TRY(status);
    }
    return GPUSYNC_OK;
}

static gpusync_status receive_batch(const struct binding *binding, int32_t rank,
                                    struct progress *progress, size_t batch)
{
    gpusync_status status = GPUSYNC_OK;
    for (size_t count; !status && (count = advance(binding, rank, progress, batch));
         batch -= count) {
        struct segment segments[LARGEST_BATCH];
        size_t received = 0;
        while (received < count &&
               !(status = gpusync_courier_receive(binding->courier, rank, &segments[received])))
            received++;
        if (!status)
            status = gpusync_import_extend(binding->windows[progress->at]->imports[rank], segments,
                                           count);
        while (received > 0)
            close_if_open(segments[--received].fd);
    }
    return blame(status, rank);
}

gpusync_status gpusync_binding_pass_segments(struct binding *binding, gpusync_status own)
{
    gpusync_domain *domain = binding->domain;
    const size_t ranks = (size_t)domain->lsa.size;
    /* A rank that has failed cannot trust the offers. The first vote ends the call for all. */
    TRY(gpusync_domain_agree(domain, STEP_OPEN, own ? own : call_senders(binding), 0));
    uint64_t most = 0;
    for (int32_t rank = 0; rank < domain->lsa.size; rank++) {
        const uint64_t segments = all_of(binding, rank).segments;
        most = segments > most ? segments : most;
    }
    if (most == 0)
        return GPUSYNC_OK;

    const size_t share = MOST_ON_THEIR_WAY / (ranks * ranks);
    const size_t batch = share < 1 ? 1 : share < LARGEST_BATCH ? share : LARGEST_BATCH;
    struct progress progress[GPUSYNC_MAX_RANKS] = {0};
    uint64_t sent_bytes = 0;
    gpusync_status status = GPUSYNC_OK;
    for (uint64_t passed = 0; passed < most; passed += batch) {
        if (!status)
            status = send_batch(binding, &progress[domain->lsa.rank], &sent_bytes, batch);
        TRY(gpusync_domain_agree(domain, STEP_OPEN, status, 0));
        for (int32_t rank = 0; rank < domain->lsa.size && !status; rank++)
            if (domain->in_other_process[rank])
                status = receive_batch(binding, rank, &progress[rank], batch);
    }
    return gpusync_domain_agree(domain, STEP_OPEN, status, 0);
}
