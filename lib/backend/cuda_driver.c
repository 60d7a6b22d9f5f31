/* Loading the CUDA driver, and turning its results into statuses. */
#include "backend/cuda_driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

struct cuda_driver gpusync_cuda;
static char load_error[256];

static void load_driver(void)
{
#define ENTRY(name) {SYMBOL_NAME(name), (void *)&gpusync_cuda.name},
    const struct symbol symbols[] = {CUDA_FUNCTIONS(ENTRY)};
    const struct symbol later[] = {CUDA_LATER_FUNCTIONS(ENTRY)};
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    const char *missing =
        library ? gpusync_resolve_symbols(library, symbols, COUNT_OF(symbols)) : NULL;
    gpusync_cuda.library = library;
    if (!library)
        snprintf(load_error, sizeof load_error, "%s", dlerror());
    else if (missing)
        snprintf(load_error, sizeof load_error, "the driver lacks %s", missing);
    else
        gpusync_resolve_symbols(library, later, COUNT_OF(later));
}

gpusync_status gpusync_cuda_check(CUresult result, const char *call)
{
    gpusync_status status = GPUSYNC_SYSTEM_ERROR;
    switch (result) {
    case CUDA_SUCCESS:
        return GPUSYNC_OK;
    case CUDA_ERROR_OUT_OF_MEMORY:
        status = GPUSYNC_NO_MEMORY;
        break;
    case CUDA_ERROR_NO_DEVICE:
    case CUDA_ERROR_STUB_LIBRARY:
    case CUDA_ERROR_NOT_FOUND:
        status = GPUSYNC_NOT_FOUND;
        break;
    case CUDA_ERROR_NOT_SUPPORTED:
        status = GPUSYNC_UNSUPPORTED;
        break;
    case CUDA_ERROR_INVALID_IMAGE:
    case CUDA_ERROR_INVALID_PTX:
    case CUDA_ERROR_INVALID_SOURCE:
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
        status = GPUSYNC_BAD_FORMAT;
        break;
    default:
        break;
    }
    const char *name = NULL;
    gpusync_cuda.cuGetErrorName(result, &name);
    return FAIL(status, "%s: %s (%d)", call, name ? name : "unknown error", (int)result);
}

gpusync_status gpusync_cuda_count(int32_t *count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_driver);
    if (*load_error)
        return FAIL(GPUSYNC_NOT_FOUND, "no CUDA device: %s", load_error);
    TRY(CU(cuInit, 0));
    TRY(CU(cuDeviceGetCount, count));
    return *count > 0 ? GPUSYNC_OK : FAIL(GPUSYNC_NOT_FOUND, "no CUDA device");
}
