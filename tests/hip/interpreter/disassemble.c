/* LLVM's disassembler. It is loaded on first use, so a test that runs no kernel does not need it.
 */
#include <dlfcn.h>

#include "instruction.h"

#define LLVM "libLLVM-22.so"

static void *find(const char *name)
{
    void *library = dlopen(LLVM, RTLD_LAZY);
    void *function = library ? dlsym(library, name) : NULL;
    if (!function)
        stop("%s", dlerror());
    return function;
}

static void *open_disassembler(const struct target *target)
{
    static const char *const steps[] = {"LLVMInitializeAMDGPUTargetInfo",
                                        "LLVMInitializeAMDGPUTargetMC",
                                        "LLVMInitializeAMDGPUDisassembler"};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        void (*initialize)(void);
        *(void **)&initialize = find(steps[i]);
        initialize();
    }
    void *(*create)(const char *triple, const char *cpu, void *, int, void *, void *);
    *(void **)&create = find("LLVMCreateDisasmCPU");
    void *disassembler = create("amdgcn-amd-amdhsa", target->name, NULL, 0, NULL, NULL);
    DEMAND(disassembler);
    return disassembler;
}

size_t disassemble(const struct target *target, const uint8_t *code, size_t left, char *text,
                   size_t room)
{
    static void *disassembler; /* a process has one target */
    static size_t (*next)(void *, const uint8_t *, uint64_t left, uint64_t pc, char *, size_t);
    if (!disassembler) {
        disassembler = open_disassembler(target);
        *(void **)&next = find("LLVMDisasmInstruction");
    }
    return next(disassembler, code, left, 0, text, room);
}
