/* Joining ranks through the caller's all-gather, and keeping them in step.
 *
 * A collective call must fail on every rank or on none. So a rank that fails does not return at
 * once: at each step every rank gathers every rank's vote, which says where it is, how it has fared
 * and one value that must be equal. All judge the same votes, and so go on or stop together. */
#include "ranks/domain.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend/registry.h"
#include "base/options.h"
#include "context/tracing.h"

/* It changes with the form of anything else that ranks exchange. */
#define VOTE_MAGIC 0x49505356U
#define VOTE_MAGIC_OF_1_0 0x47505356U

/* Small, so that all ranks' fit the stack: a rank that is out of memory must still vote. Its
 * shape is the same in every version. */
struct vote {
    uint32_t magic;
    uint16_t layout;
    uint8_t step;
    uint8_t status;
    int32_t rank;
    int32_t ranks;
    uint64_t value;
    uint64_t check; /* ~value, which a short delivery lacks */
};

/* What tells whether two ranks share a machine, a process or a device. */
struct card {
    uint64_t drawn;   /* rank 0's becomes the domain's identity */
    uint64_t machine; /* 0 if it is not known */
    uint64_t pid_namespace;
    uint64_t pid;
    gpusync_device_info device;
};

/* What a vote's value is, unless it only tells objects apart. */
static const char *const values[STEPS] = {[STEP_JOIN] = "world size",
                                          [STEP_LINK] = "first world rank",
                                          [STEP_WINDOW] = "window size",
                                          [STEP_BIND] = "number of windows",
                                          [STEP_LSA] = "number of indices"};

static gpusync_status status_of_allgather(int error)
{
    if (error > EXPLAINED(GPUSYNC_OK) && error <= EXPLAINED(GPUSYNC_SYSTEM_ERROR))
        return (gpusync_status)(error - EXPLAINED(GPUSYNC_OK));
    return error ? FAIL(GPUSYNC_SYSTEM_ERROR, "the all-gather callback failed with %d", error)
                 : GPUSYNC_OK;
}

gpusync_status gpusync_domain_gather(gpusync_domain *domain, enum step step, const void *send,
                                     void *receive, size_t size)
{
    if (domain->context)
        TRY(gpusync_priv_check_owner(domain->context));
    if (domain->lsa.size == 1 && !domain->allgather) {
        memcpy(receive, send, size);
        domain->party.meetings++;
        return GPUSYNC_OK;
    }
    if (!domain->allgather)
        return FAIL(GPUSYNC_MISUSE, "this call is collective, but the domain has no all-gather");
    gpusync_priv_collective_begin(&domain->call, domain->context, &domain->party, step);
    return gpusync_priv_collective_end(
        &domain->call, status_of_allgather(domain->allgather(domain->user, send, receive, size)));
}

static gpusync_status check_vote(const struct vote *own, const struct vote *vote, int32_t rank)
{
    const char *doing = step_name(own->step);
    if (vote->magic == VOTE_MAGIC_OF_1_0)
        return FAIL(GPUSYNC_MISMATCH, "rank %d runs libgpusync 1.0, but rank %d a later one", rank,
                    own->rank);
    if (vote->magic != VOTE_MAGIC || vote->check != ~vote->value || vote->step >= STEPS)
        return FAIL(GPUSYNC_BAD_FORMAT,
                    "%s: the all-gather delivered truncated or foreign bytes for rank %d", doing,
                    rank);
    if (vote->layout != own->layout)
        return FAIL(GPUSYNC_MISMATCH, "rank %d has layout version %u, but rank %d has %u", rank,
                    vote->layout, own->rank, own->layout);
    if (vote->rank != rank || vote->ranks != own->ranks)
        return FAIL(GPUSYNC_MISMATCH, "rank %d of %d calls itself rank %d of %d", rank, own->ranks,
                    vote->rank, vote->ranks);
    if (vote->step != own->step)
        return FAIL(GPUSYNC_MISMATCH, "rank %d is %s while rank %d is %s", rank,
                    step_name(vote->step), own->rank, doing);
    if (vote->status)
        return FAIL(GPUSYNC_PEER_FAILED, "rank %d failed while %s: %s", rank, doing,
                    gpusync_status_name((gpusync_status)vote->status));
    if (vote->value != own->value && own->step == STEP_UNMAP)
        return FAIL(
            GPUSYNC_MISMATCH,
            "ranks %d and %d have destroyed different windows or barriers, so one still has "
            "open what the other would free",
            rank, own->rank);
    if (vote->value != own->value && !values[own->step])
        return FAIL(GPUSYNC_MISMATCH, "ranks %d and %d are %s different barriers", rank, own->rank,
                    doing);
    if (vote->value != own->value)
        return FAIL(GPUSYNC_MISMATCH,
                    "the ranks disagree on the %s: rank %d has %llu, but rank %d has %llu",
                    values[own->step], rank, (unsigned long long)vote->value, own->rank,
                    (unsigned long long)own->value);
    return GPUSYNC_OK;
}

gpusync_status gpusync_domain_exchange_votes(gpusync_domain *domain, enum step step,
                                             gpusync_status own, uint64_t value)
{
    struct vote votes[GPUSYNC_MAX_RANKS] = {0};
    const struct vote vote = {VOTE_MAGIC,       GPUSYNC_PRIV_LAYOUT, (uint8_t)step, (uint8_t)own,
                              domain->lsa.rank, domain->lsa.size,    value,         ~value};
    TRY(gpusync_domain_gather(domain, step, &vote, votes, sizeof vote));
    for (int32_t rank = 0; rank < domain->lsa.size && !own; rank++) {
        domain->peer_status = (gpusync_status)votes[rank].status;
        TRY(check_vote(&vote, &votes[rank], rank));
    }
    return own;
}

gpusync_status gpusync_domain_new(gpusync_context *context, const gpusync_domain_options *options,
                                  uint64_t identity, gpusync_domain **domain)
{
    REQUIRE(context);
    TRY(gpusync_priv_check_owner(context));
    const gpusync_team lsa = {options->ranks, options->rank, 1};
    const gpusync_team world =
        options->world_size ? (gpusync_team){options->world_size, options->world_rank, 1} : lsa;
    if (world.rank < lsa.rank || world.size < lsa.size ||
        world.rank - lsa.rank > world.size - lsa.size)
        return FAIL(GPUSYNC_MISUSE, "rank %d of %d cannot be world rank %d of %d", lsa.rank,
                    lsa.size, world.rank, world.size);
    gpusync_domain *created =
        calloc(1, sizeof *created + (size_t)lsa.size * sizeof *created->in_other_process);
    if (!created)
        return OUT_OF_MEMORY();
    *created = (gpusync_domain){.context = context,
                                .lsa = lsa,
                                .world = world,
                                .party = {.identity = identity,
                                          .first = world.rank - lsa.rank,
                                          .size = lsa.size,
                                          .rank = world.rank},
                                .allgather = options->allgather,
                                .user = options->user,
                                .users = 1,
                                .atomics = true};
    if (world.size > 1)
        gpusync_priv_trace_join(context, identity, world.rank, 0);
    gpusync_context_add_child(context, CHILD_DOMAIN);
    *domain = created;
    return GPUSYNC_OK;
}

gpusync_status gpusync_domain_link(gpusync_domain *domain, int32_t rank,
                                   const gpusync_device_info *peer, bool in_process)
{
    const struct device *device = &domain->context->device;
    bool atomics = true;
    if (peer->backend != device->info.backend)
        return FAIL(GPUSYNC_MISMATCH, "rank %d uses %s, but rank %d uses %s", rank,
                    gpusync_backend_name(peer->backend), domain->lsa.rank,
                    gpusync_backend_name(device->info.backend));
    if (!is_same_device(peer, &device->info)) {
        gpusync_device_info here = *peer;
        const gpusync_status found =
            in_process ? GPUSYNC_OK : gpusync_device_recognise(device->backend, &here);
        /* A launcher may hide the peer. Opening its memory will tell whether there is a link. */
        atomics = false;
        if (found != GPUSYNC_NOT_FOUND) {
            TRY(found);
            TRY(ON_DEVICE(domain->context,
                          device->backend->link(device, &here, in_process, &atomics)));
        }
    }
    domain->atomics &= atomics;
    domain->in_other_process[rank] = !in_process;
    return GPUSYNC_OK;
}

/* A rank that fails here still has a card to give. */
static gpusync_status fill_card(struct card *self, const gpusync_context *context)
{
    struct stat namespace;
    memset(self, 0, sizeof *self);
    self->drawn = gpusync_priv_draw_identity();
    self->pid_namespace = stat("/proc/self/ns/pid", &namespace) == 0 ? namespace.st_ino : 0;
    self->pid = (uint64_t)getpid();
    self->device = context->device.info;
    self->machine = gpusync_machine_identity();
    if (!self->machine && (errno == EMFILE || errno == ENFILE))
        return FAIL(GPUSYNC_SYSTEM_ERROR, "cannot find out which machine this is: %s",
                    strerror(errno));
    return GPUSYNC_OK;
}

static gpusync_status meet(gpusync_domain *domain, struct card *cards)
{
    struct card self;
    const gpusync_status filled = fill_card(&self, domain->context);
    TRY(gpusync_domain_gather(domain, STEP_LINK, &self, cards, sizeof self));
    TRY(filled);
    if (domain->world.size > 1)
        gpusync_priv_trace_join(domain->context, cards->drawn, domain->world.rank,
                                domain->party.identity);
    gpusync_priv_retire_collectives(domain->context, domain->party.identity);
    domain->party.identity = cards->drawn;
    for (int32_t rank = 0; rank < domain->lsa.size; rank++) {
        struct card *card = &cards[rank];
        card->device.bus_id[sizeof card->device.bus_id - 1] = '\0';
        if (card->machine && self.machine && card->machine != self.machine)
            return FAIL(GPUSYNC_UNSUPPORTED, "rank %d is on another machine than rank %d", rank,
                        domain->lsa.rank);
        TRY(gpusync_domain_link(domain, rank, &card->device,
                                card->pid == self.pid &&
                                    card->pid_namespace == self.pid_namespace));
    }
    return GPUSYNC_OK;
}

/* All that ranks have in common before they meet, and for good if they have no all-gather. */
static uint64_t guess_identity(const gpusync_domain_options *options)
{
    const int64_t first = options->world_size ? (int64_t)options->world_rank - options->rank : 0;
    return guessed_identity(
        mix(mix(mix(0, (uint64_t)options->ranks), (uint64_t)options->world_size), (uint64_t)first));
}

static void drop(gpusync_domain *domain)
{
    if (domain->release_user)
        domain->release_user(domain->user);
    gpusync_priv_retire_collectives(domain->context, domain->party.identity);
    gpusync_context_remove_child(domain->context, CHILD_DOMAIN);
    free(domain);
}

gpusync_status gpusync_domain_create(gpusync_context *context,
                                     const gpusync_domain_options *options, gpusync_domain **domain)
{
    REQUIRE(options);
    if (context)
        TRY(gpusync_priv_check_owner(context));
    gpusync_domain_options ours;
    TRY(gpusync_priv_read_options(DOMAIN_OPTIONS, &ours, options));
    if (ours.ranks < 1 || ours.ranks > GPUSYNC_MAX_RANKS)
        return FAIL(GPUSYNC_MISUSE, "a domain has 1 to %d ranks, not %d", GPUSYNC_MAX_RANKS,
                    ours.ranks);

    gpusync_domain *created = NULL;
    struct card *cards = calloc((size_t)ours.ranks, sizeof *cards);
    gpusync_status status = cards ? GPUSYNC_OK : OUT_OF_MEMORY();
    if (!domain)
        status = FAIL(GPUSYNC_MISUSE, "the pointer to receive the domain is NULL");
    else if (ours.rank < 0 || ours.rank >= ours.ranks)
        status =
            FAIL(GPUSYNC_MISUSE, "rank %d is out of range: there are %d", ours.rank, ours.ranks);
    if (!status)
        status = gpusync_domain_new(context, &ours, guess_identity(&ours), &created);
    if (ours.allgather) {
        /* A rank that has no domain must still tell the others so. */
        gpusync_domain voter = {
            .lsa = {ours.ranks, ours.rank, 1}, .allgather = ours.allgather, .user = ours.user};
        status = gpusync_domain_agree(created ? created : &voter, STEP_JOIN, status,
                                      (uint64_t)ours.world_size);
        if (!status)
            status = gpusync_domain_agree(created, STEP_LINK, meet(created, cards),
                                          (uint64_t)(created->world.rank - ours.rank));
    } else if (created) {
        created->atomics = ours.ranks == 1 || context->device.info.backend == GPUSYNC_BACKEND_CPU;
    }
    free(cards);
    if (!status)
        *domain = created;
    else if (created)
        drop(created);
    return status;
}

gpusync_status gpusync_domain_get_teams(const gpusync_domain *domain, gpusync_team *world,
                                        gpusync_team *lsa)
{
    REQUIRE(domain);
    if (world)
        *world = domain->world;
    if (lsa)
        *lsa = domain->lsa;
    return GPUSYNC_OK;
}

void gpusync_domain_destroy(gpusync_domain *domain)
{
    if (domain && !is_inherited(domain->context) && atomic_fetch_sub(&domain->users, 1) == 1)
        drop(domain);
}
