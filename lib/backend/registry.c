/* Choosing a back end and listing its devices. */
#include "backend/registry.h"

#include <errno.h>
#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

#include "base/environment.h"

/* NULL for a back end that this build lacks. */
static const struct backend *const backends[GPUSYNC_BACKEND_HIP + 1] = {
    [GPUSYNC_BACKEND_CPU] = &gpusync_cpu_backend,
#ifdef GPUSYNC_HAVE_CUDA
    [GPUSYNC_BACKEND_CUDA] = &gpusync_cuda_backend,
#endif
#ifdef GPUSYNC_HAVE_HIP
    [GPUSYNC_BACKEND_HIP] = &gpusync_hip_backend,
#endif
};

static gpusync_status read_environment(gpusync_backend *which)
{
    char name[64];
    if (!read_variable("GPUSYNC_BACKEND", name, sizeof name))
        return GPUSYNC_OK;
    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        if (strcasecmp(name, gpusync_backend_name((gpusync_backend)i)) == 0) {
            *which = (gpusync_backend)i;
            return GPUSYNC_OK;
        }
    }
    return FAIL(GPUSYNC_MISUSE, "GPUSYNC_BACKEND is \"%s\", not cpu, cuda, hip or auto", name);
}

/* A vendor's library that cannot be opened looks absent, and would for good. */
static gpusync_status check_descriptors(void)
{
    const int fd = open("/", O_PATH | O_CLOEXEC);
    if (fd >= 0)
        close(fd);
    else if (errno == EMFILE || errno == ENFILE)
        return FAIL(GPUSYNC_SYSTEM_ERROR, "cannot look for a GPU: %s", strerror(errno));
    return GPUSYNC_OK;
}

/* Resolves GPUSYNC_BACKEND_AUTO, and fails unless the back end has a device. */
static gpusync_status find_backend(gpusync_backend *which, const struct backend **backend,
                                   int32_t *count)
{
    if ((size_t)*which >= COUNT_OF(backends))
        return FAIL(GPUSYNC_MISUSE, "there is no back end %d", (int)*which);
    if (*which == GPUSYNC_BACKEND_AUTO)
        TRY(read_environment(which));
    if (*which != GPUSYNC_BACKEND_CPU)
        TRY(check_descriptors());
    for (int i = GPUSYNC_BACKEND_HIP; *which == GPUSYNC_BACKEND_AUTO; i--) {
        /* A runtime that is present but unusable is an error, not a reason to run on the CPU. */
        if (i == GPUSYNC_BACKEND_CPU ||
            (backends[i] && backends[i]->count(count) != GPUSYNC_NOT_FOUND))
            *which = (gpusync_backend)i;
    }
    *backend = backends[*which];
    if (!*backend)
        return FAIL(GPUSYNC_NOT_FOUND, "this libgpusync was built without the %s back end",
                    gpusync_backend_name(*which));
    return (*backend)->count(count);
}

gpusync_status gpusync_device_count(gpusync_backend backend, int32_t *count)
{
    REQUIRE(count);
    const struct backend *table = NULL;
    int32_t found = 0;
    TRY(find_backend(&backend, &table, &found));
    *count = found;
    return GPUSYNC_OK;
}

gpusync_status gpusync_device_find(gpusync_backend which, int32_t ordinal,
                                   const struct backend **backend, gpusync_device_info *info)
{
    int32_t count = 0;
    TRY(find_backend(&which, backend, &count));
    if (ordinal < 0 || ordinal >= count)
        return FAIL(GPUSYNC_NOT_FOUND, "there is no %s device %d: found %d",
                    gpusync_backend_name(which), ordinal, count);
    gpusync_device_info found = {.backend = which, .device = ordinal};
    TRY((*backend)->describe(ordinal, &found));
    *info = found;
    return GPUSYNC_OK;
}

gpusync_status gpusync_device_recognise(const struct backend *backend, gpusync_device_info *info)
{
    int32_t count = 0;
    TRY(backend->count(&count));
    for (info->device = 0; info->device < count; info->device++) {
        gpusync_device_info ours = {0};
        TRY(backend->describe(info->device, &ours));
        if (is_same_device(&ours, info))
            return GPUSYNC_OK;
    }
    return GPUSYNC_NOT_FOUND;
}

gpusync_status gpusync_device_describe(gpusync_backend backend, int32_t device,
                                       gpusync_device_info *info)
{
    REQUIRE(info);
    const struct backend *table = NULL;
    return gpusync_device_find(backend, device, &table, info);
}
