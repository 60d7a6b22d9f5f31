/* Modules, and launches of their kernels. */
#include <string.h>

#include "call.h"
#include "interpreter/numbers.h"

static struct code_object *object_of(hipModule_t module)
{
    struct code_object *object = (struct code_object *)module;
    demand_entered(object->region.home);
    return object;
}

/* The kernel that runs a code object's constructors, or its destructors. */
static void run_hook(struct code_object *object, const char *name)
{
    const uint32_t one[3] = {1, 1, 1};
    const struct kernel *kernel = code_object_kernel(object, name);
    struct launch launch;
    if (!kernel)
        return;
    DEMAND(launch_prepare(&launch, kernel, one, one, 0));
    stream_submit(NULL, &launch);
    stream_await(NULL);
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image)
{
    FALLIBLE_CALL();
    demand_entered(current_device);
    struct code_object *object = code_object_load(target, current_device, image);
    if (!object)
        return fail(hipErrorNoBinaryForGpu);
    run_hook(object, "amdgcn.device.init");
    *module = (hipModule_t)object;
    standin.live++;
    return hipSuccess;
}

hipError_t hipModuleUnload(hipModule_t module)
{
    CALL();
    struct code_object *object = object_of(module);
    run_hook(object, "amdgcn.device.fini");
    scheduler_await(&object->launches);
    code_object_destroy(object);
    standin.live--;
    return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name)
{
    FALLIBLE_CALL();
    *function = (hipFunction_t)code_object_kernel(object_of(module), name);
    return *function ? hipSuccess : fail(hipErrorNotFound);
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t *address, size_t *size, hipModule_t module,
                              const char *name)
{
    FALLIBLE_CALL();
    const struct code_object *object = object_of(module);
    const Elf64_Sym *symbol = code_object_symbol(object, name);
    if (!symbol || ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT)
        return fail(hipErrorNotFound);
    *address = (void *)(object->region.address + symbol->st_value);
    *size = symbol->st_size;
    return hipSuccess;
}

hipError_t hipFuncGetAttribute(int *value, hipFunction_attribute which, hipFunction_t function)
{
    FALLIBLE_CALL();
    if (which != HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
        return fail(hipErrorInvalidValue);
    *value = (int)((const struct kernel *)function)->most_threads;
    return hipSuccess;
}

/* It promises too much, as the real one does. */
static uint32_t promised_per_unit(hipFunction_t function, uint32_t threads, size_t shared_bytes)
{
    return kernel_blocks_per_unit((const struct kernel *)function, threads, shared_bytes, 0);
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, hipFunction_t function,
                                                              int threads, size_t shared_bytes)
{
    FALLIBLE_CALL();
    *blocks = (int)promised_per_unit(function, (uint32_t)threads, shared_bytes);
    return hipSuccess;
}

static void write_arguments(struct launch *launch, void **parameters, void **extra)
{
    DEMAND(!parameters != !extra);
    if (extra) {
        DEMAND(extra[0] == HIP_LAUNCH_PARAM_BUFFER_POINTER &&
               extra[2] == HIP_LAUNCH_PARAM_BUFFER_SIZE && extra[4] == HIP_LAUNCH_PARAM_END);
    }
    for (uint32_t i = 0; i < launch->kernel->argument_count; i++) {
        const struct argument *argument = &launch->kernel->arguments[i];
        uint8_t *to = launch->arguments + argument->offset;
        if (starts_with(argument->kind, "hidden_"))
            continue;
        if (parameters)
            memcpy(to, parameters[i], argument->size);
        else if (*(size_t *)extra[3] > argument->offset)
            memcpy(to, (char *)extra[1] + argument->offset,
                   smaller(argument->size, *(size_t *)extra[3] - argument->offset));
    }
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned gx, unsigned gy, unsigned gz,
                                 unsigned bx, unsigned by, unsigned bz, unsigned shared_bytes,
                                 hipStream_t stream, void **parameters, void **extra)
{
    FALLIBLE_CALL();
    struct launch launch;
    if (!launch_prepare(&launch, (const struct kernel *)function, (uint32_t[]){gx, gy, gz},
                        (uint32_t[]){bx, by, bz}, shared_bytes))
        return fail(hipErrorInvalidValue);
    write_arguments(&launch, parameters, extra);
    stream_submit(stream, &launch);
    return hipSuccess;
}

/* The oldest headers lack it. */
hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t, unsigned, unsigned, unsigned, unsigned,
                                            unsigned, unsigned, unsigned, hipStream_t, void **);

hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t function, unsigned gx, unsigned gy,
                                            unsigned gz, unsigned bx, unsigned by, unsigned bz,
                                            unsigned shared_bytes, hipStream_t stream,
                                            void **parameters)
{
    const uint32_t each = promised_per_unit(function, bx * by * bz, shared_bytes);
    if ((uint64_t)gx * gy * gz > (uint64_t)each * (uint32_t)standin.units)
        return fail(hipErrorCooperativeLaunchTooLarge);
    return hipModuleLaunchKernel(function, gx, gy, gz, bx, by, bz, shared_bytes, stream, parameters,
                                 NULL);
}
