/* The CPU back end's memory. Fine-grained memory can be shared between processes. It is an
 * anonymous file, which peers open through /proc, so that even a killed process leaves nothing. */
#include "backend/cpu_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base/extents.h"
#include "base/file.h"

struct shareable {
    struct extent extent;
    int fd;
};

struct shared_file {
    int pid;
    int fd;
    uint64_t inode;
};

/* Per process, as a GPU driver's is: any context may export any allocation. */
static struct extents shareables;
static pthread_mutex_t shareables_lock = PTHREAD_MUTEX_INITIALIZER;

/* The shareables are its parent's, and a thread that it lacks may have held the lock. */
static void start_child_afresh(void)
{
    shareables = (struct extents){0};
    pthread_mutex_init(&shareables_lock, NULL);
}

static void prepare_for_forks(void)
{
    pthread_atfork(NULL, NULL, start_child_afresh);
}

static void lock_shareables(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_for_forks);
    pthread_mutex_lock(&shareables_lock);
}

static void drop_shareable(struct shareable *shareable)
{
    if (shareable->extent.base != MAP_FAILED)
        munmap(shareable->extent.base, shareable->extent.size);
    if (shareable->fd >= 0)
        close(shareable->fd);
    free(shareable);
}

static gpusync_status alloc_shareable(size_t size, void **memory)
{
    struct shareable *shareable = malloc(sizeof *shareable);
    if (!shareable)
        return OUT_OF_MEMORY();
    *shareable = (struct shareable){{MAP_FAILED, size}, gpusync_file_in_memory("gpusync-window")};
    if (shareable->fd >= 0 && ftruncate(shareable->fd, (off_t)size) == 0)
        shareable->extent.base =
            mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, shareable->fd, 0);
    lock_shareables();
    const bool added =
        shareable->extent.base != MAP_FAILED && extents_add(&shareables, &shareable->extent);
    pthread_mutex_unlock(&shareables_lock);
    if (!added) {
        gpusync_priv_set_error("%s", strerror(errno));
        drop_shareable(shareable);
        return GPUSYNC_NO_MEMORY;
    }
    *memory = shareable->extent.base;
    return GPUSYNC_OK;
}

gpusync_status gpusync_cpu_alloc(const struct device *device, gpusync_memory_kind kind, size_t size,
                                 void **memory)
{
    (void)device;
    if (kind == GPUSYNC_MEMORY_UNCACHED)
        return FAIL(GPUSYNC_UNSUPPORTED, "the CPU has no uncached memory");
    /* Linux grants a file in memory any size, and kills whoever fills it. */
    struct sysinfo machine;
    if (sysinfo(&machine) == 0 && size / machine.mem_unit > machine.totalram + machine.totalswap)
        return FAIL(GPUSYNC_NO_MEMORY, "the machine has only %lu",
                    (machine.totalram + machine.totalswap) * machine.mem_unit);
    if (kind == GPUSYNC_MEMORY_FINE_GRAINED)
        return alloc_shareable(size, memory);
    return posix_memalign(memory, GPUSYNC_STATE_ALIGN, size) == 0
               ? GPUSYNC_OK
               : FAIL(GPUSYNC_NO_MEMORY, "out of host memory");
}

void gpusync_cpu_free(gpusync_memory_kind kind, void *memory, size_t size)
{
    (void)size;
    if (kind != GPUSYNC_MEMORY_FINE_GRAINED) {
        free(memory);
        return;
    }
    lock_shareables();
    struct shareable *shareable = extents_find(&shareables, memory);
    if (shareable) {
        extents_remove(&shareables, &shareable->extent);
        drop_shareable(shareable);
    }
    pthread_mutex_unlock(&shareables_lock);
}

gpusync_status gpusync_cpu_share(void *memory, struct exported *exported)
{
    struct stat status;
    lock_shareables();
    const struct shareable *shareable = extents_find(&shareables, memory);
    const bool found = shareable && fstat(shareable->fd, &status) == 0;
    if (found) {
        const struct shared_file file = {
            .pid = getpid(), .fd = shareable->fd, .inode = status.st_ino};
        *exported = (struct exported){.base = (uintptr_t)shareable->extent.base,
                                      .size = shareable->extent.size,
                                      .id = status.st_ino};
        memcpy(&exported->handle, &file, sizeof file);
    }
    pthread_mutex_unlock(&shareables_lock);
    return found ? GPUSYNC_OK : FAIL(GPUSYNC_UNSUPPORTED, "it is private to this process");
}

gpusync_status gpusync_cpu_open_shared(const struct ipc_handle *handle, size_t size, void **base)
{
    struct shared_file file;
    struct stat status;
    char path[64];
    memcpy(&file, handle, sizeof file);
    snprintf(path, sizeof path, "/proc/%d/fd/%d", file.pid, file.fd);
    const int fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return FAIL(GPUSYNC_SYSTEM_ERROR, "%s: %s", path, strerror(errno));
    gpusync_status result = GPUSYNC_OK;
    if (fstat(fd, &status) != 0 || status.st_ino != file.inode || (size_t)status.st_size != size) {
        result = FAIL(GPUSYNC_BAD_FORMAT, "%s is not the memory that was exported", path);
    } else {
        *base = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (*base == MAP_FAILED)
            result = FAIL(GPUSYNC_NO_MEMORY, "cannot map %s: %s", path, strerror(errno));
    }
    close(fd);
    return result;
}

void gpusync_cpu_close_shared(void *base, size_t size)
{
    munmap(base, size);
}
