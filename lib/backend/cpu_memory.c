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
#include <unistd.h>

struct segment {
    struct segment *next;
    char *base;
    size_t size;
    int fd;
};

struct shared_file {
    int pid;
    int fd;
    uint64_t inode;
};

/* Per process, as a GPU driver's is: any context may export any allocation. */
static struct segment *segments;
static pthread_mutex_t segments_lock = PTHREAD_MUTEX_INITIALIZER;

static gpusync_status alloc_segment(size_t size, void **memory)
{
    struct segment *segment = malloc(sizeof *segment);
    if (!segment)
        return OUT_OF_MEMORY();
    void *base = MAP_FAILED;
    const int fd = memfd_create("gpusync-window", MFD_CLOEXEC);
    if (fd >= 0 && ftruncate(fd, (off_t)size) == 0)
        base = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (base == MAP_FAILED) {
        gpusync_priv_set_error("%s", strerror(errno));
        if (fd >= 0)
            close(fd);
        free(segment);
        return GPUSYNC_NO_MEMORY;
    }
    pthread_mutex_lock(&segments_lock);
    *segment = (struct segment){.next = segments, .base = base, .size = size, .fd = fd};
    segments = segment;
    pthread_mutex_unlock(&segments_lock);
    *memory = base;
    return GPUSYNC_OK;
}

/* The link to the segment that holds @p memory, or to the list's end. */
static struct segment **find_segment(const void *memory)
{
    struct segment **link = &segments;
    while (*link && (uintptr_t)memory - (uintptr_t)(*link)->base >= (*link)->size)
        link = &(*link)->next;
    return link;
}

gpusync_status gpusync_cpu_alloc(const struct device *device, gpusync_memory_kind kind, size_t size,
                                 void **memory)
{
    (void)device;
    if (kind == GPUSYNC_MEMORY_UNCACHED)
        return FAIL(GPUSYNC_UNSUPPORTED, "the CPU has no uncached memory");
    if (kind == GPUSYNC_MEMORY_FINE_GRAINED)
        return alloc_segment(size, memory);
    return posix_memalign(memory, GPUSYNC_STATE_ALIGN, size) == 0
               ? GPUSYNC_OK
               : FAIL(GPUSYNC_NO_MEMORY, "out of host memory");
}

void gpusync_cpu_free(gpusync_memory_kind kind, void *memory, size_t size)
{
    if (kind != GPUSYNC_MEMORY_FINE_GRAINED) {
        free(memory);
        return;
    }
    pthread_mutex_lock(&segments_lock);
    struct segment **link = find_segment(memory);
    struct segment *segment = *link;
    if (segment) {
        *link = segment->next;
        munmap(memory, size);
        close(segment->fd);
        free(segment);
    }
    pthread_mutex_unlock(&segments_lock);
}

gpusync_status gpusync_cpu_share(void *memory, struct exported *exported)
{
    struct stat status;
    pthread_mutex_lock(&segments_lock);
    const struct segment *segment = *find_segment(memory);
    const bool found = segment && fstat(segment->fd, &status) == 0;
    if (found) {
        const struct shared_file file = {
            .pid = getpid(), .fd = segment->fd, .inode = status.st_ino};
        *exported = (struct exported){
            .base = (uintptr_t)segment->base, .size = segment->size, .id = status.st_ino};
        memcpy(&exported->handle, &file, sizeof file);
    }
    pthread_mutex_unlock(&segments_lock);
    return found ? GPUSYNC_OK
                 : FAIL(GPUSYNC_UNSUPPORTED, "on the CPU only GPUSYNC_MEMORY_FINE_GRAINED can be");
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
