/* A merge sort, and grouping by it. */
#include "report/list.h"

bool gpusync_stands_before(const struct standing *a, const struct standing *b)
{
    size_t i = 0;
    while (i + 1 < COUNT_OF(a->words) && a->words[i] == b->words[i])
        i++;
    return a->words[i] < b->words[i];
}

static struct finding *merge(struct finding *earlier, struct finding *later, enum link link,
                             standing_fn *standing)
{
    struct finding *merged = NULL;
    struct finding **end = &merged;
    while (earlier && later) {
        const struct standing of_earlier = standing(earlier);
        const struct standing of_later = standing(later);
        struct finding **from = gpusync_stands_before(&of_later, &of_earlier) ? &later : &earlier;
        *end = *from;
        end = &(*from)->next[link];
        *from = *end;
    }
    *end = earlier ? earlier : later;
    return merged;
}

struct finding *gpusync_list_sort(struct finding *list, enum link link, standing_fn *standing)
{
    struct finding *sorted[48] = {0}; /* each is empty, or has 2^i findings */
    while (list) {
        struct finding *carry = list;
        list = list->next[link];
        carry->next[link] = NULL;
        size_t i = 0;
        for (; sorted[i]; sorted[i++] = NULL)
            carry = merge(sorted[i], carry, link, standing);
        sorted[i] = carry;
    }
    for (size_t i = 0; i < COUNT_OF(sorted); i++)
        list = merge(sorted[i], list, link, standing);
    return list;
}

struct finding *gpusync_list_group(struct finding *list,
                                   struct finding *(*visit)(struct finding *group))
{
    struct finding *joined = NULL;
    struct finding **end = &joined;
    for (list = gpusync_list_sort(list, IN_REPORT, by_key); list;) {
        struct finding *group = list;
        struct finding *last = list;
        while (last->next[IN_REPORT] && last->next[IN_REPORT]->key == group->key)
            last = last->next[IN_REPORT];
        list = last->next[IN_REPORT];
        last->next[IN_REPORT] = NULL;
        for (*end = visit(group); *end;)
            end = &(*end)->next[IN_REPORT];
    }
    return joined;
}
