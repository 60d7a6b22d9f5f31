/* The devices' address space. Kernels can reach its regions and nothing else. */
#ifndef TESTS_HIP_INTERPRETER_REGION_H
#define TESTS_HIP_INTERPRETER_REGION_H

#include <stddef.h>

#include "target.h"

#define MOST_DEVICES 2
#define THE_HOST MOST_DEVICES

/* Its bytes need not be at its address, so the host can be kept from touching them. */
struct region {
    uint64_t address;
    size_t size;
    uint8_t *bytes;
    int home; /* a device, or THE_HOST */
    bool is_open_to_peers;
};

/* By device, and then by a region's home. */
extern struct link {
    bool is_enabled;
    bool has_atomics;
} links[MOST_DEVICES][THE_HOST + 1];

void region_add(struct region *region);
/* Adds one for bytes that the host gives to @p device alone, at their own address. */
void region_add_constants(struct region *region, uint8_t *bytes, size_t size, int device);
void region_remove(struct region *region);
/* The one that holds @p address, or NULL. */
struct region *region_find(uint64_t address);

/* The bytes of a kernel's access. Stops unless the hardware would allow it. */
uint8_t *region_reach(int device, uint64_t address, size_t size, bool is_atomic);

#endif
