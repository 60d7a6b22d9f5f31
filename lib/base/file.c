/* Reading a whole file, whatever its path turns out to name, and making one in memory. */
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static gpusync_status read_all(const char *path, size_t most, struct file *file)
{
    struct stat status;
    if (fstat(file->fd, &status) != 0 || !S_ISREG(status.st_mode))
        return FAIL(GPUSYNC_BAD_FORMAT, "%s is not a regular file", path);
    if ((uint64_t)status.st_size > most)
        return FAIL(GPUSYNC_BAD_FORMAT, "%s has more than %zu bytes", path, most);
    file->bytes = calloc(1, (size_t)status.st_size + 1);
    if (!file->bytes)
        return OUT_OF_MEMORY();
    for (ssize_t got = 1; got != 0 && file->size < (size_t)status.st_size;) {
        got = read(file->fd, file->bytes + file->size, (size_t)status.st_size - file->size);
        if (got < 0 && errno != EINTR)
            return FAIL(GPUSYNC_SYSTEM_ERROR, "cannot read %s: %s", path, strerror(errno));
        file->size += got > 0 ? (size_t)got : 0;
    }
    return GPUSYNC_OK;
}

gpusync_status gpusync_file_read(const char *path, size_t most, struct file *file)
{
    /* Without O_NONBLOCK, opening a pipe would hang. */
    *file = (struct file){.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (file->fd < 0) {
        const int error = errno;
        return FAIL(error == ENOENT ? GPUSYNC_NOT_FOUND : GPUSYNC_SYSTEM_ERROR,
                    "cannot open %s: %s", path, strerror(error));
    }
    const gpusync_status status = read_all(path, most, file);
    if (status)
        gpusync_file_close(file);
    return status;
}

void gpusync_file_close(struct file *file)
{
    close(file->fd);
    free(file->bytes);
}

int gpusync_file_in_memory(const char *name)
{
    const int fd = memfd_create(name, MFD_CLOEXEC);
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    const int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}
