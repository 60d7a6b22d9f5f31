/* A stand-in for libamdhip64, whose GPUs are the interpreter. It stops at a call with a wrong flag.
 * It proves nothing about real hardware.
 *
 * A test may change its settings before the first call. Those left 0 come from the environment. */
#ifndef TESTS_HIP_RUNTIME_STANDIN_H
#define TESTS_HIP_RUNTIME_STANDIN_H

#include <stdbool.h>

#define ROCM(major, minor) ((major) * 10000000 + (minor) * 100000)

enum answer {
    NO = 1,
    YES
};

struct standin {
    const char *target;       /* STANDIN_TARGET: gfx90a */
    int version;              /* STANDIN_ROCM, the major version: 6 */
    int devices;              /* STANDIN_DEVICES: 1, or 2 */
    int units;                /* STANDIN_UNITS, on each: 48 */
    enum answer host_atomics; /* STANDIN_HOST_ATOMICS: 1, or 0 */
    enum answer peer_atomics; /* STANDIN_PEER_ATOMICS: 0, or 1 */
    /* Also STANDIN_SEED; STANDIN_PARTITIONS, with which the devices share a bus id; and the real
     * runtime's GPU_MAX_HW_QUEUES and HIP_VISIBLE_DEVICES. */

    bool lacks_managed_memory;
    bool lacks_buffer_ids;
    bool takes_other_ipc_flag; /* than its version should */
    /* Stops at a call that would disturb the library's caller: one that would end a graph capture,
     * wait for the null stream, or act on another device than the current one. */
    bool is_strict;
    long until_failure; /* the call that takes this to 0 fails */

    const char *failed; /* the name of that call */
    int live;           /* allocations, mappings, streams and modules */
    int imports_opened;
    int imports_closed;
};

extern struct standin standin;

#endif
