#include "target.h"

#include <stdlib.h>
#include <string.h>

const struct target *target_named(const char *name)
{
    static const struct target targets[] = {{"gfx90a", 0x3F, 9, 64, 40, 8, 512, 8, true},
                                            {"gfx942", 0x4C, 9, 64, 10, 8, 512, 8, true},
                                            {"gfx1030", 0x36, 10, 32, 10, 16, 1024, 16, false},
                                            {"gfx1100", 0x41, 11, 32, 10, 16, 1536, 24, true},
                                            {"gfx1201", 0x4E, 12, 32, 10, 16, 1536, 24, true}};
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (strcmp(targets[i].name, name) == 0)
            return &targets[i];
    stop("there is no target \"%s\"", name);
}

void *allocate_filled(uint64_t size, int byte)
{
    void *memory = malloc(size + 1);
    DEMAND(memory);
    return memset(memory, byte, size);
}
