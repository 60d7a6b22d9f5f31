/* The calls that hipcc makes of __global__ functions and <<<>>>. A program has one such file. */
#include "call.h"

struct fat_binary {
    uint32_t magic;
    uint32_t version;
    const void *image;
};

static const void *image;
static hipModule_t module;
static struct {
    const void *stub;
    const char *name;
} functions[64];
static size_t function_count;

static _Thread_local struct {
    dim3 grid;
    dim3 block;
    size_t shared_bytes;
    hipStream_t stream;
} pushed;

// NOLINTBEGIN(bugprone-reserved-identifier): the compiler has chosen these names.
void *__hipRegisterFatBinary(const struct fat_binary *binary);
void __hipRegisterFunction(void *binary, const void *stub, const char *name);
void __hipUnregisterFatBinary(void *binary);

void *__hipRegisterFatBinary(const struct fat_binary *binary)
{
    DEMAND(!image);
    image = binary->image;
    return (void *)&image;
}

void __hipRegisterFunction(void *binary, const void *stub, const char *name)
{
    DEMAND(binary == (void *)&image && function_count < COUNT_OF(functions));
    functions[function_count].stub = stub;
    functions[function_count++].name = name;
}

void __hipUnregisterFatBinary(void *binary)
{
    DEMAND(binary == (void *)&image);
}

hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                      hipStream_t stream)
{
    pushed = (__typeof__(pushed)){grid, block, shared_bytes, stream};
    return hipSuccess;
}

hipError_t __hipPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                     hipStream_t *stream)
{
    *grid = pushed.grid;
    *block = pushed.block;
    *shared_bytes = pushed.shared_bytes;
    *stream = pushed.stream;
    return hipSuccess;
}
// NOLINTEND(bugprone-reserved-identifier)

static hipFunction_t function_of(const void *stub)
{
    hipFunction_t function = NULL;
    DEMAND(module || hipModuleLoadData(&module, image) == hipSuccess);
    for (size_t i = 0; i < function_count; i++)
        if (functions[i].stub == stub)
            hipModuleGetFunction(&function, module, functions[i].name);
    DEMAND(function);
    return function;
}

hipError_t hipLaunchKernel(const void *stub, dim3 grid, dim3 block, void **parameters,
                           size_t shared_bytes, hipStream_t stream)
{
    return hipModuleLaunchKernel(function_of(stub), grid.x, grid.y, grid.z, block.x, block.y,
                                 block.z, (unsigned)shared_bytes, stream, parameters, NULL);
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *stub, int threads,
                                                        size_t shared_bytes)
{
    return hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function_of(stub), threads,
                                                              shared_bytes);
}
