/* Trace files: making one, and reading those of other processes. */
#include "trace/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "trace/read.h"

/* O_EXCL refuses whatever is there, a planted link included, so the next name is tried. */
static gpusync_status create_new(struct trace *trace, const char *folder, int *fd)
{
    const size_t size = strlen(folder) + 64;
    char *path = malloc(size);
    if (!path)
        return OUT_OF_MEMORY();
    int error = EEXIST;
    for (int serial = 0; error == EEXIST && serial < 10000; serial++) {
        snprintf(path, size, "%s/gpusync-%d-%d.trace", folder, (int)getpid(), serial);
        *fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, 0600);
        if (*fd >= 0) {
            trace->path = path;
            return GPUSYNC_OK;
        }
        error = errno;
    }
    free(path);
    return FAIL(GPUSYNC_SYSTEM_ERROR,
                "cannot make a trace file in %s (GPUSYNC_TRACE or trace_dir): %s", folder,
                strerror(error));
}

static uint64_t identify_file(int fd)
{
    struct stat file = {0};
    fstat(fd, &file);
    return mix(mix(gpusync_machine_identity(), file.st_dev), file.st_ino);
}

/* The lock tells readers that this process is still running. It lasts while anything refers to the
 * open file, so only a mapping does, and one that a child of fork() does not get. It gives
 * @p file only if the lock is held, since readers could otherwise take it for a dead process's. */
static bool lock(struct trace *trace, uint64_t *file)
{
    const int fd = open(trace->path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return false;
    void *holder = mmap(NULL, 1, PROT_NONE, MAP_SHARED, fd, 0);
    if (holder != MAP_FAILED) {
        trace->lock = holder;
        madvise(holder, 1, MADV_DONTFORK);
        /* It waits, since a reader may be trying the lock. */
        int error = EINTR;
        while (error == EINTR)
            error = flock(fd, LOCK_EX) == 0 ? 0 : errno;
        *file = error ? 0 : identify_file(fd);
    }
    close(fd);
    return trace->lock != NULL;
}

static gpusync_status map(struct trace *trace, int fd, uint64_t *file)
{
    /* A sparse file would turn a full disk into SIGBUS. */
    const int error = posix_fallocate(fd, 0, (off_t)trace->size);
    void *memory = error || !lock(trace, file)
                       ? MAP_FAILED
                       : mmap(NULL, trace->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return FAIL(GPUSYNC_SYSTEM_ERROR, "cannot give %s %zu bytes: %s", trace->path, trace->size,
                    strerror(error ? error : errno));
    trace->host = memory;
    return GPUSYNC_OK;
}

/* It keeps no descriptor, which could be that of a standard stream that the program has closed. */
gpusync_status gpusync_trace_file_create(struct trace *trace, const char *folder, uint64_t *file)
{
    int fd = -1;
    TRY(create_new(trace, folder, &fd));
    const gpusync_status status = map(trace, fd, file);
    close(fd);
    return status;
}

void gpusync_trace_file_close(struct trace *trace, bool keep)
{
    if (!keep)
        unlink(trace->path);
    if (trace->host)
        munmap(trace->host, trace->size);
    if (trace->lock)
        munmap(trace->lock, 1);
    free(trace->path);
}

gpusync_status gpusync_trace_check(const void *bytes, size_t size)
{
    const gpusync_priv_trace *trace = bytes;
    if (size < offsetof(gpusync_priv_trace, pid) ||
        memcmp(bytes, TRACE_MAGIC, sizeof trace->magic) != 0)
        return FAIL(GPUSYNC_BAD_FORMAT, "not a libgpusync trace");
    if (trace->version == 0 || trace->version > TRACE_VERSION)
        return FAIL(GPUSYNC_MISMATCH,
                    "the trace has format %llu, but this libgpusync reads format 1 to %u",
                    (unsigned long long)trace->version, TRACE_VERSION);
    /* Format 1 is format 2 with no notes, annex or names. */
    if (size < sizeof *trace || trace->controls > TRACE_MAX_CONTROLS ||
        trace->notes > TRACE_MAX_NOTES || trace->names > TRACE_MAX_NAMES ||
        (trace->annex_size && trace->annex_size != annex_size(trace->controls)) ||
        size != trace_size(trace->controls, trace->notes) + trace->annex_size +
                    trace->names * sizeof(struct trace_name))
        return FAIL(GPUSYNC_BAD_FORMAT,
                    "the trace is truncated or corrupt: %zu bytes cannot hold its %llu objects",
                    size, (unsigned long long)trace->controls);
    return GPUSYNC_OK;
}

/* A running process may have changed a place while it was read. The file is not mapped, since
 * truncating it would then kill the reader. */
static void reread_if_torn(const struct file *file, const void *place, int *pauses)
{
    const off_t offset = (const char *)place - file->bytes;
    uint64_t *copy = (uint64_t *)(void *)(file->bytes + offset);
    for (int tries = 0; tries < MOST_TRIES || *pauses < MOST_WRITER_PAUSES; tries++) {
        uint64_t version = 0;
        if (pread(file->fd, &version, sizeof version, offset) != sizeof version ||
            (version == *copy && version % 2 == 0))
            return;
        if (tries > 0 && (*pauses)++ < MOST_WRITER_PAUSES)
            sleep_ns(WRITER_PAUSE_NS);
        if (pread(file->fd, copy, sizeof(gpusync_priv_record), offset) < 0)
            break;
    }
    *copy |= 1; /* so that it reads as torn */
}

/* A copy has no lock either, and says nothing of what came after it. Format 1 cannot tell.
 *
 * Under CUDA the lock can outlive its process, while a child that it forked lives. */
static enum life life_of(const struct file *file, const gpusync_priv_trace *trace)
{
    const struct trace_annex *annex = trace_annex(trace);
    const bool is_free = flock(file->fd, LOCK_SH | LOCK_NB) == 0;
    if (!is_free && errno == EWOULDBLOCK)
        return annex && gpusync_process_has_ended(annex->origin.pid_space, trace->pid)
                   ? LIFE_ENDED
                   : LIFE_RUNNING;
    return !annex || annex->origin.is_closed ||
                   (is_free && annex->origin.file == identify_file(file->fd))
               ? LIFE_ENDED
               : LIFE_UNKNOWN;
}

gpusync_status gpusync_trace_file_load(const char *path, gpusync_priv_trace **loaded,
                                       enum life *life)
{
    struct file file;
    TRY(gpusync_file_read(
        path, whole_trace_size(TRACE_MAX_CONTROLS, TRACE_MAX_NOTES, TRACE_MAX_NAMES), &file));
    const gpusync_status status = gpusync_trace_check(file.bytes, file.size);
    if (!status) {
        gpusync_priv_trace *trace = (gpusync_priv_trace *)(void *)file.bytes;
        int pauses = 0; /* which the places share */
        *life = life_of(&file, trace);
        for (size_t i = 0; *life == LIFE_RUNNING && i < trace_places(trace); i++)
            if (load_word(trace_place(trace, i)))
                reread_if_torn(&file, trace_place(trace, i), &pauses);
        for (uint64_t index = 0; *life == LIFE_RUNNING && index < trace->controls; index++)
            if (trace_control(trace, index)->status)
                reread_if_torn(&file, &trace_control(trace, index)->fault, &pauses);
        *loaded = trace;
        file.bytes = NULL;
    }
    gpusync_file_close(&file);
    return status ? FAIL(status, "%s: %s", path, gpusync_error_message()) : GPUSYNC_OK;
}
