/* Loading the HIP runtime, and turning its results into statuses. */
#include "backend/hip_runtime.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <hip/hip_version.h>

struct hip_runtime gpusync_hip;
static gpusync_status load_status;
static char load_error[256];

static int find_loaded(struct dl_phdr_info *info, size_t size, void *found)
{
    (void)size;
    const char *slash = strrchr(info->dlpi_name, '/');
    if (strncmp(slash ? slash + 1 : info->dlpi_name, "libamdhip64", strlen("libamdhip64")) != 0)
        return 0;
    *(const char **)found = info->dlpi_name;
    return 1;
}

/* A second runtime in one process would not know the caller's streams and memory. */
static void *open_runtime(void)
{
    const char *loaded = NULL;
    if (dl_iterate_phdr(find_loaded, (void *)&loaded))
        return dlopen(loaded, RTLD_NOW | RTLD_NOLOAD);
    const char *root = secure_getenv("ROCM_PATH");
    const char *const versions[] = {".7", ".6", ".5"};
    const char *const roots[] = {root && *root ? root : NULL, "", "/opt/rocm"};
    void *library = NULL;
    for (size_t i = 0; i < COUNT_OF(roots) && !library; i++) {
        for (size_t j = 0; roots[i] && j < COUNT_OF(versions) && !library; j++) {
            char path[4096];
            snprintf(path, sizeof path, "%s%slibamdhip64.so%s", roots[i], *roots[i] ? "/lib/" : "",
                     versions[j]);
            library = dlopen(path, RTLD_NOW);
        }
    }
    return library;
}

static void load_runtime(void)
{
#define ENTRY(name) {SYMBOL_NAME(name), (void *)&gpusync_hip.name},
    const struct symbol symbols[] = {HIP_FUNCTIONS(ENTRY)};
    const struct symbol optional[] = {HIP_OPTIONAL_FUNCTIONS(ENTRY)
                                          ENTRY(hipModuleLaunchCooperativeKernel)};
    void *library = open_runtime();
    const char *missing =
        library ? gpusync_resolve_symbols(library, symbols, COUNT_OF(symbols)) : NULL;
    load_status = GPUSYNC_NOT_FOUND;
    if (!library || missing) {
        snprintf(load_error, sizeof load_error, "no HIP device: %s not found",
                 missing ? missing : "libamdhip64.so");
    } else if (gpusync_hip.hipRuntimeGetVersion(&gpusync_hip.version) == hipSuccess &&
               (gpusync_hip.version < VERSION(5, 2) || gpusync_hip.version >= VERSION(8, 0))) {
        load_status = GPUSYNC_MISMATCH;
        snprintf(
            load_error, sizeof load_error,
            "the HIP runtime is %d.%d, but libgpusync, built with HIP %d.%d, knows only 5.2 to 7",
            gpusync_hip.version / VERSION(1, 0),
            gpusync_hip.version % VERSION(1, 0) / VERSION(0, 1), HIP_VERSION_MAJOR,
            HIP_VERSION_MINOR);
    } else {
        load_status = GPUSYNC_OK;
        gpusync_hip.library = library;
        gpusync_resolve_symbols(library, optional, COUNT_OF(optional));
    }
}

/* From ROCm 7 an error lasts until it is read, and the caller would take ours for their own. */
bool gpusync_hip_failed(hipError_t error)
{
    if (error != hipSuccess)
        (void)gpusync_hip.hipGetLastError();
    return error != hipSuccess;
}

gpusync_status gpusync_hip_check(hipError_t error, const char *call)
{
    gpusync_status status = GPUSYNC_SYSTEM_ERROR;
    if (!gpusync_hip_failed(error))
        return GPUSYNC_OK;
    if (error == hipErrorOutOfMemory)
        status = GPUSYNC_NO_MEMORY;
    else if (error == hipErrorNotFound)
        status = GPUSYNC_NOT_FOUND;
    else if (error == hipErrorNotSupported)
        status = GPUSYNC_UNSUPPORTED;
    else if (error == hipErrorInvalidImage || error == hipErrorInvalidKernelFile ||
             error == hipErrorSharedObjectInitFailed)
        status = GPUSYNC_BAD_FORMAT;
    return FAIL(status, "%s: %s (%d)", call, gpusync_hip.hipGetErrorName(error), (int)error);
}

gpusync_status gpusync_hip_count(int32_t *count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_runtime);
    if (load_status)
        return FAIL(load_status, "%s", load_error);
    const hipError_t error = gpusync_hip.hipGetDeviceCount(count);
    if (gpusync_hip_failed(error) || *count <= 0)
        return FAIL(GPUSYNC_NOT_FOUND, "no HIP device: hipGetDeviceCount gave %s",
                    gpusync_hip.hipGetErrorName(error));
    return GPUSYNC_OK;
}

int gpusync_hip_attribute(const struct device *device, hipDeviceAttribute_t which, int otherwise)
{
    int value = 0;
    const bool failed = HIP_FAILS(hipDeviceGetAttribute, &value, which, device->info.device);
    return failed || value < 0 ? otherwise : value;
}
