/* Loading a code object, and what it says of its kernels. */
#ifndef TESTS_HIP_INTERPRETER_CODE_OBJECT_H
#define TESTS_HIP_INTERPRETER_CODE_OBJECT_H

#include <elf.h>

#include "instruction.h"
#include "region.h"

struct code_object {
    const struct target *target;
    const Elf64_Ehdr *file; /* the caller keeps it */
    struct region region;
    struct instruction **decoded; /* by word, as waves reach them */
    struct kernel *kernels;
    size_t launches; /* that have not finished */
};

/* The kernel descriptor of LLVM's "User Guide for AMDGPU Backend". */
struct descriptor {
    uint32_t lds_size;
    uint32_t scratch_size;
    uint32_t arguments_size;
    uint32_t reserved;
    int64_t entry;
    uint32_t more_reserved[5];
    uint32_t rsrc3;
    uint32_t rsrc1;
    uint32_t rsrc2;
    uint16_t properties;
    uint16_t preloaded_arguments; /* as under older firmware, the kernel loads them itself */
};

struct argument {
    uint32_t offset;
    uint32_t size;
    char kind[32]; /* those that the runtime fills start with "hidden_" */
};

struct kernel {
    struct kernel *next;
    struct code_object *object;
    const struct descriptor *descriptor;
    uint32_t registers[AGPR + 1]; /* by kind: how many a wave gets */
    uint32_t scratch_size;
    uint32_t most_threads;
    uint32_t argument_count;
    struct argument arguments[48];
    char name[256];
};

/* Takes an ELF file or an offload bundle. NULL if it has no code for @p target. */
struct code_object *code_object_load(const struct target *target, int device, const void *image);
void code_object_destroy(struct code_object *object);
const Elf64_Sym *code_object_symbol(const struct code_object *object, const char *name);
const struct kernel *code_object_kernel(struct code_object *object, const char *name);

/* Fills in the arguments and most_threads of the kernel with that name. */
void metadata_read(const uint8_t *metadata, size_t size, struct kernel *kernel);

/* On gfx9 each wave has these besides its own, but runtimes up to ROCm 7 do not count them. */
#define TRAP_HANDLER_SGPRS 16
uint32_t kernel_blocks_per_unit(const struct kernel *kernel, uint32_t threads, size_t shared_bytes,
                                uint32_t extra_sgprs);

#endif
