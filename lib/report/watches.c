/* A watched wait's site, in the words that the user has given for it. */
#include "report/watches.h"

#include "report/kinds.h"
#include "report/phrases.h"

void gpusync_find_site(struct finding *finding, const gpusync_priv_trace *trace,
                       const gpusync_priv_note *note)
{
    const gpusync_priv_record *record = &finding->record;
    struct site *site = &finding->site;
    if (finding->kind->likes != LIKES_BY_SITE || !note->is_note)
        return;
    site->thread = note->index;
    /* A negative tag that was widened has all ones there. */
    site->line = note->first <= INT32_MAX ? note->first : 0;
    gpusync_names_find(trace, finding->object.identity, true, record->peer, &site->tag);
    gpusync_names_find(trace, finding->object.identity, false, record->address, &site->word);
}

/* "deps[1457]", "slots[3]+8" or "done". */
static void put_label(struct text *text, const struct label *label)
{
    put(text, "%q", label->name);
    put(text, label->is_in_array ? "[%u]" : "", label->element);
    put(text, label->offset ? "+%u" : "", label->offset);
}

/* ": thread 0 of block (3,0,0) waiting for 1.0 s at line 42, tag task[7]; it needs deps[7] >= 2,
 * and last saw 1". */
void gpusync_put_watch(struct finding *finding, struct text *text)
{
    const gpusync_priv_record *record = &finding->record;
    const struct site *site = &finding->site;
    put(text, ": thread %u of ", (uint64_t)site->thread);
    gpusync_put_waiting_block(finding, text);
    put(text, site->line ? " at line %u, tag " : " at tag ", (uint64_t)site->line);
    if (*site->tag.name)
        put_label(text, &site->tag);
    else
        put(text, "%u", record->peer);
    if (record->address) {
        put(text, "; it needs ");
        if (*site->word.name)
            put_label(text, &site->word);
        else
            put(text, "the word at 0x%x", record->address);
        gpusync_put_comparison(text, record);
    }
    gpusync_put_least_waiters(finding, text);
}

static void put_label_json(struct text *text, const char *key, const struct label *label)
{
    if (*label->name)
        put(text, "\"%s_name\": \"%q\", \"%s_element\": %u, ", key, label->name, key,
            label->element);
}

void gpusync_put_site_json(const struct finding *finding, struct text *text)
{
    const struct site *site = &finding->site;
    if (finding->kind->likes != LIKES_BY_SITE)
        return;
    put(text, "\"thread\": %u, \"tag\": %u, \"line\": %u, \"address\": \"0x%x\", ",
        (uint64_t)site->thread, finding->record.peer, (uint64_t)site->line,
        finding->record.address);
    put_label_json(text, "tag", &site->tag);
    put_label_json(text, "word", &site->word);
}
