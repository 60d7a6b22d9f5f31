/* The keys that the merge rules give. */
#include "report/merge.h"

static uint64_t mix(uint64_t key, uint64_t value)
{
    return (key ^ value ^ key >> 29) * 0x100000001B3U;
}

static uint64_t mix_round(uint64_t key, const gpusync_control *control,
                          const gpusync_priv_record *record)
{
    return mix(mix(mix(key, (uintptr_t)control), record->index), record->address);
}

static uint64_t mix_block(uint64_t key, const gpusync_control *control,
                          const gpusync_priv_record *record)
{
    return mix(mix(mix(key, (uintptr_t)control), record->index), record->block);
}

static uint64_t mix_target(uint64_t key, const gpusync_control *control,
                           const gpusync_priv_record *record)
{
    return mix(mix(mix(mix(key, (uintptr_t)control), record->peer), record->expected),
               record->detail);
}

/* Each rank has a control of its own, so the name is all that tells which barrier this is. */
static uint64_t mix_missing_ranks(uint64_t key, const gpusync_control *control,
                                  const gpusync_priv_record *record)
{
    for (size_t i = 0; i < sizeof control->name && control->name[i]; i++)
        key = mix(key, (unsigned char)control->name[i]);
    for (uint64_t i = 0; i < listed_ranges(record); i++) {
        const struct range range = missing_range(record, i, first_world_rank(control));
        key = mix(mix(key, range.first), range.last);
    }
    /* With nobody missing, the rank that was polled is the one to blame. */
    return mix(key,
               record->missing ? record->missing : ~(record->peer + first_world_rank(control)));
}

const struct merge_rule gpusync_merge_by_round = {.mix = mix_round};
const struct merge_rule gpusync_merge_by_block = {.mix = mix_block};
const struct merge_rule gpusync_merge_by_target = {
    .mix = mix_target, .merges_history = true, .counts_waiters = true};
const struct merge_rule gpusync_merge_by_missing_ranks = {.mix = mix_missing_ranks,
                                                          .across_ranks = true};
const struct merge_rule gpusync_merge_never = {.mix = NULL};

uint64_t gpusync_merge_key(const struct merge_rule *rule, const gpusync_control *control,
                           const void *place, const gpusync_priv_record *record)
{
    const uint64_t seed = 1;
    const uint64_t key =
        mix(mix(mix(mix(seed, record->kind), record->state), record->status), control->type);
    const bool is_history = record->state == GPUSYNC_PRIV_RECORD_DONE;
    const bool stands_alone = !rule->mix || (is_history && !rule->merges_history);
    return stands_alone ? mix(key, (uintptr_t)place) : rule->mix(key, control, record);
}
