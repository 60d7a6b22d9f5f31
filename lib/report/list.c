/* A merge sort, and grouping by it. */
#include "report/list.h"

bool gpusync_stands_before(const struct standing *a, const struct standing *b)
{
    size_t i = 0;
    while (i + 1 < COUNT_OF(a->words) && a->words[i] == b->words[i])
        i++;
    return a->words[i] < b->words[i];
}

/* A sorted list. All zeros is empty. */
struct sorted {
    struct finding *first;
    struct finding *last;
};

static bool is_before(const struct finding *a, const struct finding *b, standing_fn *standing)
{
    const struct standing of_a = standing(a);
    const struct standing of_b = standing(b);
    return gpusync_stands_before(&of_a, &of_b);
}

static struct sorted merge(struct sorted earlier, struct sorted later, enum link link,
                           standing_fn *standing)
{
    if (!earlier.first || !later.first)
        return earlier.first ? earlier : later;
    /* Long lists are mostly in order of their traces already, and do not fit a cache. */
    if (!is_before(later.first, earlier.last, standing)) {
        earlier.last->next[link] = later.first;
        return (struct sorted){earlier.first, later.last};
    }
    struct sorted merged = {0};
    struct finding **end = &merged.first;
    while (earlier.first && later.first) {
        struct finding **from =
            is_before(later.first, earlier.first, standing) ? &later.first : &earlier.first;
        *end = *from;
        end = &(*from)->next[link];
        *from = *end;
    }
    *end = earlier.first ? earlier.first : later.first;
    merged.last = earlier.first ? earlier.last : later.last;
    return merged;
}

struct finding *gpusync_list_sort(struct finding *list, enum link link, standing_fn *standing)
{
    struct sorted parts[40] = {0}; /* each is empty, or has 2^i findings */
    struct sorted all = {0};
    while (list) {
        struct sorted carry = {list, list};
        list = list->next[link];
        carry.last->next[link] = NULL;
        size_t i = 0;
        for (; parts[i].first; parts[i++] = (struct sorted){0})
            carry = merge(parts[i], carry, link, standing);
        parts[i] = carry;
    }
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        all = merge(parts[i], all, link, standing);
    return all.first;
}

struct finding *gpusync_list_group(struct finding *list,
                                   struct finding *(*visit)(struct finding *group))
{
    struct finding *joined = NULL;
    struct finding **end = &joined;
    for (list = gpusync_list_sort(list, IN_REPORT, by_key); list;) {
        struct finding *group = list;
        struct finding *last = list;
        while (last->next[IN_REPORT] && !is_before(group, last->next[IN_REPORT], by_key))
            last = last->next[IN_REPORT];
        list = last->next[IN_REPORT];
        last->next[IN_REPORT] = NULL;
        for (*end = visit(group); *end;)
            end = &(*end)->next[IN_REPORT];
    }
    return joined;
}
