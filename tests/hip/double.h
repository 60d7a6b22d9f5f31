/* A stand-in for libamdhip64 that runs no kernel. It aborts on a call that is out of order or has a
 * wrong flag. It proves nothing about real hardware. */
#ifndef TESTS_HIP_DOUBLE_H
#define TESTS_HIP_DOUBLE_H

#include <stddef.h>

#define DOUBLE_UNITS 104
#define DOUBLE_BLOCKS_PER_UNIT 8

struct hip_double {
    int version;
    int device; /* the current one */
    int capture_mode;
    int unread_error;
    int live;           /* allocations, mappings, streams and modules */
    long until_failure; /* the call that takes this to 0 fails */
    const char *failed; /* its name */
    int peers_enabled;  /* a bit for each device that has done so */
    int launches;
    unsigned shape[7]; /* of the last launch: grid, block and shared bytes */
    size_t argument_size;
};

extern struct hip_double hip_double;

#endif
