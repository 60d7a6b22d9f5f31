/* An errand: a group's leader acts for it alone, between a sync and a vote.
 *
 * The sync puts what the members did before under the leader's release. The vote gives them its
 * status, perhaps a value, and its acquire. A span has no deadline of its own meanwhile, so the
 * leader may wait. */
#ifndef GPUSYNC_IMPL_GROUP_ERRAND_H
#define GPUSYNC_IMPL_GROUP_ERRAND_H

#include <gpusync/impl/group/verdict.h>

GPUSYNC_PRIV_BEGIN

typedef struct gpusync_priv_errand {
    gpusync_status status; /* of the sync */
    uint32_t tally;
    gpusync_status own; /* the leader's status, and GPUSYNC_PRIV_NAY in the others */
    uint64_t value;     /* the leader's */
} gpusync_priv_errand;

/* Returns whether the caller is to act. Of @p order, the members' part is done here and at the end;
 * the leader's fences are the caller's. */
GPUSYNC_PRIV_INLINE int gpusync_priv_errand_begin(gpusync_priv_errand *errand,
                                                  const gpusync_group *group, gpusync_order order,
                                                  gpusync_scope scope)
{
    /* Pairs with the member acquire of whoever reads what the leader will write. */
    if (order & GPUSYNC_ORDER_RELEASE)
        gpusync_arch_member_release(scope);
    errand->tally = 0;
    errand->status = gpusync_priv_assemble_to_vote(group, GPUSYNC_PRIV_WHY_NONE, &errand->tally);
    errand->value = 0;
    errand->own = !errand->status && group->rank == 0 ? GPUSYNC_OK : GPUSYNC_PRIV_NAY;
    return !errand->own;
}

/* The vote, in which only the leader can have @p succeeded. If it has, every member gets GPUSYNC_OK
 * and, unless @p value is NULL, its value. Any other result is for gpusync_priv_errand_fail(). */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_errand_vote(const gpusync_priv_errand *errand,
                                                            const gpusync_group *group,
                                                            int succeeded, gpusync_order order,
                                                            gpusync_scope scope, uint64_t *value)
{
    const uint32_t low = (uint32_t)errand->value;
    const uint32_t high = (uint32_t)(errand->value >> 32);
    if (errand->status)
        return errand->status;
    if (value && succeeded) {
        gpusync_priv_post(group, 0, low);
        gpusync_priv_post(group, 1, high);
    }
    const gpusync_status result =
        gpusync_priv_vote_end(group, errand->tally, succeeded, GPUSYNC_PRIV_UNWATCHED);
    if (GPUSYNC_PRIV_UNLIKELY(result))
        return result;
    /* Pairs with the member release of whoever wrote what the leader has read. */
    if (order & GPUSYNC_ORDER_ACQUIRE)
        gpusync_arch_member_acquire(scope);
    if (value)
        *value = (uint64_t)gpusync_priv_collect(group, 1, high, 0) << 32 |
                 gpusync_priv_collect(group, 0, low, 0);
    return GPUSYNC_OK;
}

/* The status of a group whose vote on its leader's, @p own, has given @p result, a failure. */
GPUSYNC_PRIV_INLINE gpusync_status gpusync_priv_errand_fail(const gpusync_group *group,
                                                            gpusync_status result,
                                                            gpusync_status own)
{
    GPUSYNC_PRIV_FAILING();
    if (result == GPUSYNC_PRIV_NAY)
        result = gpusync_priv_follow(group, own);
    if (result == GPUSYNC_ABORTED)
        gpusync_priv_group_fail(group, result);
    return result == GPUSYNC_PRIV_NAY
               ? gpusync_priv_misuse(group->handle, GPUSYNC_PRIV_WHY_LEADER_LEFT, 0, 0)
               : gpusync_priv_failure(result);
}

GPUSYNC_PRIV_END

#endif
