#include "region.h"

#include <search.h>
#include <string.h>

struct link links[MOST_DEVICES][THE_HOST + 1];
static void *tree;
static struct region *recent[256]; /* by page */

/* Regions that overlap are equal. */
static int compare(const void *first, const void *second)
{
    const struct region *a = first;
    const struct region *b = second;
    return (a->address >= b->address + b->size) - (b->address >= a->address + a->size);
}

void region_add(struct region *region)
{
    struct region **added = (struct region **)tsearch(region, &tree, compare);
    DEMAND(added && *added == region);
}

void region_add_constants(struct region *region, uint8_t *bytes, size_t size, int device)
{
    *region = (struct region){(uintptr_t)bytes, size, bytes, device, false};
    region_add(region);
}

void region_remove(struct region *region)
{
    tdelete(region, &tree, compare);
    memset((void *)recent, 0, sizeof recent);
}

struct region *region_find(uint64_t address)
{
    struct region **guess = &recent[address / 4096 % COUNT_OF(recent)];
    if (*guess && address - (*guess)->address < (*guess)->size)
        return *guess;
    struct region **found =
        (struct region **)tfind(&(struct region){.address = address, .size = 1}, &tree, compare);
    return *guess = found ? *found : NULL;
}

uint8_t *region_reach(int device, uint64_t address, size_t size, bool is_atomic)
{
    const struct region *region = region_find(address);
    if (!region || address + size > region->address + region->size)
        stop("an access of %zu bytes at %#lx is outside every allocation", size, address);
    if (region->home != device) {
        const struct link *link = &links[device][region->home];
        if (!link->is_enabled && !region->is_open_to_peers)
            stop("%#lx is on device %d, to which peer access is not enabled", address,
                 region->home);
        if (is_atomic && !link->has_atomics)
            stop("an atomic at %#lx crosses a link that has none", address);
    }
    return region->bytes + (address - region->address);
}
