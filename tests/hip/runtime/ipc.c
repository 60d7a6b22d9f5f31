/* Sharing memory between processes. An exported allocation becomes a memory file with the name that
 * is in its handle, and a peer finds that among the exporter's descriptors. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "allocation.h"

/* From ROCm 7 a handle says only where the memory is, so a new buffer can have an old one's. */
static void export(struct allocation *allocation)
{
    const struct region *region = &allocation->region;
    char *name = allocation->handle.reserved;
    snprintf(name, sizeof allocation->handle, "%d-%lx-%zx-%u-end", getpid(), region->address,
             region->size, standin.version >= ROCM(7, 0) ? 0 : allocation->id);
    const int fd = allocation->exported_fd = memfd_create(name, MFD_CLOEXEC);
    DEMAND(write(fd, region->bytes, region->size) == (ssize_t)region->size);
    DEMAND(mmap(region->bytes, region->size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd,
                0) == region->bytes);
}

hipError_t hipIpcGetMemHandle(hipIpcMemHandle_t *handle, void *base)
{
    FALLIBLE_CALL();
    struct allocation *allocation = allocation_from(base);
    demand_entered(allocation->device);
    if (allocation->kind != DEVICE)
        return fail(hipErrorInvalidValue);
    if (allocation->exported_fd < 0)
        export(allocation);
    *handle = allocation->handle;
    return hipSuccess;
}

static int open_exported(const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%ld/fd", strtol(name, NULL, 10));
    DIR *folder = opendir(path);
    if (!folder)
        return -1;
    const int at = dirfd(folder);
    int fd = -1;
    DEMAND(at >= 0);
    for (const struct dirent *entry; fd < 0 && (entry = readdir(folder));) {
        char file[PATH_MAX] = "";
        if (readlinkat(at, entry->d_name, file, sizeof file - 1) > 0 && strstr(file, name))
            fd = openat(at, entry->d_name, O_RDWR | O_CLOEXEC);
    }
    closedir(folder);
    return fd;
}

static struct allocation *import(const hipIpcMemHandle_t *handle)
{
    for (struct allocation *open = allocations; open; open = open->next)
        if (open->kind == IMPORTED && memcmp(&open->handle, handle, sizeof *handle) == 0)
            return open; /* whatever has become of the exporter's buffer */
    const int fd = open_exported(handle->reserved);
    if (fd < 0)
        return NULL;
    const size_t size = (size_t)lseek(fd, 0, SEEK_END);
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    DEMAND(bytes != MAP_FAILED && close(fd) == 0);
    struct allocation *allocation = allocation_create(IMPORTED, bytes, size);
    allocation->handle = *handle;
    return allocation;
}

hipError_t hipIpcOpenMemHandle(void **base, hipIpcMemHandle_t handle, unsigned flags)
{
    FALLIBLE_CALL();
    /* hipIpcMemLazyEnablePeerAccess, whose value has changed. */
    const unsigned only_flag = (standin.version >= ROCM(6, 0)) != standin.takes_other_ipc_flag;
    DEMAND(!standin.is_strict || flags == only_flag);
    struct allocation *allocation = flags == only_flag ? import(&handle) : NULL;
    if (!allocation)
        return fail(hipErrorInvalidValue);
    allocation->times_opened++;
    standin.imports_opened++;
    *base = (void *)allocation->region.address;
    return hipSuccess;
}

hipError_t hipIpcCloseMemHandle(void *base)
{
    CALL();
    struct allocation *allocation = allocation_from(base);
    DEMAND(allocation->kind == IMPORTED);
    scheduler_await_device(allocation->device);
    standin.imports_closed++;
    if (--allocation->times_opened == 0)
        allocation_destroy(allocation);
    return hipSuccess;
}
