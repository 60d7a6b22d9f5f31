/* Files that are read whole, and files in memory. */
#ifndef GPUSYNC_LIB_BASE_FILE_H
#define GPUSYNC_LIB_BASE_FILE_H

#include "base/error.h"

/* A regular file's contents, followed by a NUL, and its descriptor. */
struct file {
    int fd;
    char *bytes;
    size_t size;
};

gpusync_status gpusync_file_read(const char *path, size_t most, struct file *file);
void gpusync_file_close(struct file *file);

/* As memfd_create(). The descriptor is never that of a standard stream which the program has
 * closed, and may still print to. */
int gpusync_file_in_memory(const char *name);

#endif
