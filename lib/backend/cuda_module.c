/* CUDA modules, and the constructors and destructors that the driver does not run.
 *
 * clang emits a global for each, which holds its address and has its priority in its name, and a
 * kernel that calls the addresses between two pointers. Those are for the loader to fill. */
#include "backend/cuda_module.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cuda_driver.h"
#include "backend/image.h"

/* The constructors, or the destructors. */
struct hooks {
    CUfunction kernel;
    CUdeviceptr table;
};

struct module {
    CUmodule handle;
    CUstream stream;
    struct hooks init;
    struct hooks fini;

    /* If a device's contexts share it. */
    struct module *next;
    int32_t ordinal;
    size_t users;
};

/* A forked child cannot use the driver, so it never comes here. */
static struct module *shared;
static pthread_mutex_t shared_lock = PTHREAD_MUTEX_INITIALIZER;

static gpusync_status copy_word(const struct module *module, CUdeviceptr to, CUdeviceptr from)
{
    TRY(CU(cuMemcpyAsync, to, from, sizeof(CUdeviceptr), module->stream));
    return CU(cuStreamSynchronize, module->stream);
}

static gpusync_status set_bound(const struct module *module, const char *which, const char *bound,
                                CUdeviceptr value)
{
    char name[32];
    CUdeviceptr address = 0;
    snprintf(name, sizeof name, "__%s_array_%s", which, bound);
    TRY(CU(cuModuleGetGlobal, &address, NULL, module->handle, name));
    return copy_word(module, address, (CUdeviceptr)&value);
}

static gpusync_status fill_table(struct module *module, struct hooks *hooks, const char *which,
                                 const struct image_hook *found, size_t count)
{
    TRY(CU(cuMemAlloc, &hooks->table, (count + 1) * sizeof(CUdeviceptr)));
    CUdeviceptr end = hooks->table;
    for (size_t i = 0; i < count; i++) {
        char name[IMAGE_HOOK_NAME_SIZE];
        CUdeviceptr address = 0;
        snprintf(name, sizeof name, "%.*s", (int)found[i].length, found[i].name);
        TRY(CU(cuModuleGetGlobal, &address, NULL, module->handle, name));
        TRY(copy_word(module, end, address));
        end += sizeof(CUdeviceptr);
    }
    TRY(set_bound(module, which, "start", hooks->table));
    return set_bound(module, which, "end", end);
}

/* Whether the driver lists the module's kernels, and @p name is not among them. */
static bool surely_lacks(const struct module *module, const char *name)
{
    bool lacks = false;
#if CUDA_VERSION >= 12040
    unsigned count = 0;
    if (!gpusync_cuda.cuModuleEnumerateFunctions ||
        gpusync_cuda.cuModuleGetFunctionCount(&count, module->handle))
        return false;
    CUfunction *all = calloc(count, sizeof(CUfunction));
    lacks = !count || (all && !gpusync_cuda.cuModuleEnumerateFunctions(all, count, module->handle));
    for (unsigned i = 0; lacks && i < count; i++) {
        const char *theirs = NULL;
        lacks = !gpusync_cuda.cuFuncGetName(&theirs, all[i]) && strcmp(theirs, name) != 0;
    }
    free((void *)all);
#endif
    (void)module;
    (void)name;
    return lacks;
}

/* @p which is "init" or "fini". The destructors' kernel walks its table backwards. */
static gpusync_status prepare(struct module *module, struct hooks *hooks, const char *which,
                              const void *image, size_t size)
{
    char name[32];
    struct image_hook *found = NULL;
    size_t count = 0;
    snprintf(name, sizeof name, "__%s_array_object_", which);
    TRY(gpusync_image_find_hooks(image, size, name, &found, &count));
    snprintf(name, sizeof name, "nvptx$device$%s", which);
    if (surely_lacks(module, name) ||
        gpusync_cuda.cuModuleGetFunction(&hooks->kernel, module->handle, name) != CUDA_SUCCESS)
        hooks->kernel = NULL;

    gpusync_status status = GPUSYNC_OK;
    if (hooks->kernel && count)
        status = fill_table(module, hooks, which, found, count);
    else if (hooks->kernel || count)
        status = FAIL(GPUSYNC_BAD_FORMAT, "the image has constructors or destructors, but %s",
                      count ? "no kernel to run them: build it as gpusync-cc does"
                            : "hides their names: is it compressed?");
    free(found);
    return status;
}

static gpusync_status run(const struct module *module, const struct hooks *hooks)
{
    if (!hooks->kernel)
        return GPUSYNC_OK;
    TRY(CU(cuLaunchKernel, hooks->kernel, 1, 1, 1, 1, 1, 1, 0, module->stream, NULL, NULL));
    return CU(cuStreamSynchronize, module->stream);
}

static void release(struct module *module)
{
    if (module->init.table)
        gpusync_cuda.cuMemFree(module->init.table);
    if (module->fini.table)
        gpusync_cuda.cuMemFree(module->fini.table);
    if (module->stream)
        gpusync_cuda.cuStreamDestroy(module->stream);
    if (module->handle)
        gpusync_cuda.cuModuleUnload(module->handle);
    free(module);
}

static gpusync_status start(struct module *module, const struct device *device, const void *image,
                            size_t size)
{
    const CUresult result = gpusync_cuda.cuModuleLoadData(&module->handle, image);
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU)
        return FAIL(GPUSYNC_BAD_FORMAT,
                    "the image is for another target: it has no code for the %s",
                    device->info.name);
    TRY(gpusync_cuda_check(result, "cuModuleLoadData"));
    TRY(CU(cuStreamCreate, &module->stream, CU_STREAM_NON_BLOCKING));
    TRY(prepare(module, &module->init, "init", image, size));
    TRY(prepare(module, &module->fini, "fini", image, size));
    return run(module, &module->init);
}

gpusync_status gpusync_cuda_load(const struct device *device, const void *image, size_t size,
                                 void **module)
{
    struct module *loaded = calloc(1, sizeof *loaded);
    if (!loaded)
        return OUT_OF_MEMORY();
    const gpusync_status status = start(loaded, device, image, size);
    if (status)
        release(loaded);
    else
        *module = loaded;
    return status;
}

gpusync_status gpusync_cuda_load_shared(const struct device *device, const void *image, size_t size,
                                        void **module)
{
    gpusync_status status = GPUSYNC_OK;
    pthread_mutex_lock(&shared_lock);
    struct module **link = &shared;
    while (*link && (*link)->ordinal != device->info.device)
        link = &(*link)->next;
    if (!*link)
        status = gpusync_cuda_load(device, image, size, (void **)link);
    if (*link) {
        (*link)->ordinal = device->info.device;
        (*link)->users++;
        *module = *link;
    }
    pthread_mutex_unlock(&shared_lock);
    return status;
}

static bool has_other_users(struct module *module)
{
    pthread_mutex_lock(&shared_lock);
    struct module **link = &shared;
    while (*link && *link != module)
        link = &(*link)->next;
    const bool stays = *link && --module->users > 0;
    if (*link && !stays)
        *link = module->next;
    pthread_mutex_unlock(&shared_lock);
    return stays;
}

void gpusync_cuda_unload(void *module)
{
    if (has_other_users(module))
        return;
    run(module, &((struct module *)module)->fini);
    release(module);
}

/* The first launch that needs more stack than the device has would wait for running kernels while
 * the driver adds it. If there is no memory for it, that launch says so.
 *
 * The driver applies a new limit at the next launch, and launches that race to be that one run one
 * after another. Ranks on threads would deadlock, so an empty kernel goes first. */
static void reserve_stack(const struct module *module, CUfunction function)
{
    static const char ptx[] = ".version 6.0\n.target sm_70\n.address_size 64\n"
                              ".entry empty() { ret; }\n";
    int needed = 0;
    size_t reserved = SIZE_MAX;
    CUmodule loaded = NULL;
    struct hooks empty = {0};
    gpusync_cuda.cuFuncGetAttribute(&needed, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function);
    gpusync_cuda.cuCtxGetLimit(&reserved, CU_LIMIT_STACK_SIZE);
    if ((size_t)needed <= reserved || gpusync_cuda.cuModuleLoadData(&loaded, ptx))
        return;
    if (!gpusync_cuda.cuModuleGetFunction(&empty.kernel, loaded, "empty") &&
        !gpusync_cuda.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, (size_t)needed))
        run(module, &empty);
    gpusync_cuda.cuModuleUnload(loaded);
}

gpusync_status gpusync_cuda_find_kernel(void *module, const char *name, void **function)
{
    TRY(CU(cuModuleGetFunction, (CUfunction *)function, ((struct module *)module)->handle, name));
    reserve_stack(module, *function);
    return GPUSYNC_OK;
}

gpusync_status gpusync_cuda_find_global(void *module, const char *name, void **address,
                                        size_t *size)
{
    CUdeviceptr found = 0;
    TRY(CU(cuModuleGetGlobal, &found, size, ((struct module *)module)->handle, name));
    *address = (void *)found;
    return GPUSYNC_OK;
}
