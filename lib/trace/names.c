/* A name is kept by its watch's identity, so that it outlasts a reset. It stays when the watch is
 * destroyed, for a trace file's reader, until its room is needed. */
#include "trace/names.h"

#include <stdio.h>

void gpusync_name_write(char *to, const char *name)
{
    uint64_t words[GPUSYNC_PRIV_NAME_SIZE / sizeof(uint64_t)] = {0};
    snprintf((char *)words, sizeof words, "%s", name ? name : "");
    for (size_t i = 0; i < COUNT_OF(words); i++)
        store_word((uint64_t *)(void *)to + i, words[i]);
}

static uint64_t step_of(struct named named)
{
    return named.size == OF_TAGS ? 1 : named.size;
}

static bool covers(struct named named, bool is_tag, uint64_t value)
{
    return (named.size == OF_TAGS) == is_tag && value >= named.first &&
           (value - named.first) / step_of(named) < named.count;
}

static bool overlap(struct named a, struct named b)
{
    return covers(a, b.size == OF_TAGS, b.first) || covers(b, a.size == OF_TAGS, a.first);
}

static bool is_orphan(const struct trace *trace, const struct trace_name *entry)
{
    return !trace->in_use[entry->control] ||
           load_word(&trace->annex->objects[entry->control].identity) != entry->identity;
}

bool gpusync_names_set(struct trace *trace, uint32_t control, struct named named, const char *name)
{
    const uint64_t identity = load_word(&trace->annex->objects[control].identity);
    struct trace_name *all = trace_names(trace->host);
    struct trace_name *room = NULL;
    for (struct trace_name *entry = all; entry < all + TRACE_NAMES; entry++) {
        if (entry->identity == identity && overlap(entry->named, named))
            store_word(&entry->identity, 0);
        if (entry->identity ? !room && is_orphan(trace, entry) : !room || room->identity)
            room = entry;
    }
    if (!name || !room)
        return !name;
    store_word(&room->identity, 0);
    room->control = control;
    store_word(&room->named.first, named.first);
    store_word(&room->named.count, named.count);
    store_word(&room->named.size, named.size);
    gpusync_name_write(room->name, name);
    store_word(&room->identity, identity);
    return true;
}

void gpusync_names_find(const gpusync_priv_trace *trace, uint64_t identity, bool is_tag,
                        uint64_t value, struct label *label)
{
    const struct trace_name *all = trace_names(trace);
    for (const struct trace_name *entry = all; identity && entry < all + trace->names; entry++) {
        struct named named;
        if (load_word(&entry->identity) != identity)
            continue;
        load_words(&named, &entry->named, sizeof named);
        if (!covers(named, is_tag, value))
            continue;
        load_words(label->name, entry->name, sizeof label->name);
        label->element = (value - named.first) / step_of(named);
        label->offset = (value - named.first) % step_of(named);
        label->is_in_array = named.count > 1;
        return;
    }
}
