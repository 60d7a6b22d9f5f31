/* The GPUs that the interpreter can be. */
#ifndef TESTS_HIP_INTERPRETER_TARGET_H
#define TESTS_HIP_INTERPRETER_TARGET_H

#include <stdbool.h>
#include <stdint.h>

struct target {
    const char *name;
    uint32_t machine; /* in a code object's ELF flags */
    uint32_t generation;
    uint32_t width;
    uint32_t ns_per_tick;
    uint32_t waves_per_simd;
    uint32_t vgprs_per_simd;
    uint32_t vgpr_granule;
    bool packs_thread_ids;
};

const struct target *target_named(const char *name);

/* Ends the process, saying why and, in a kernel, where. */
__attribute__((format(printf, 1, 2))) _Noreturn void stop(const char *format, ...);
#define DEMAND(condition) ((condition) ? (void)0 : stop("%s: not so: %s", __func__, #condition))

void *allocate_filled(uint64_t size, int byte);

/* What a register or memory holds before it is written. As an address, it is in no allocation. */
#define POISON 0xAB

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#endif
