/* Looking inside kernel images, which may be truncated or corrupt. */
#ifndef GPUSYNC_LIB_BACKEND_IMAGE_H
#define GPUSYNC_LIB_BACKEND_IMAGE_H

#include "base/error.h"

/* Checks that an image is for @p backend and that its tables stay inside @p size bytes. Drivers are
 * not told the size, and would read past the end. */
gpusync_status gpusync_image_check(gpusync_backend backend, const void *image, size_t size);

/* How many scalar registers a wave of @p kernel is given on gfx9: the most of any such target in
 * the image. 0 if it has none, or is compressed. */
uint32_t gpusync_image_scalar_registers(const void *image, size_t size, const char *kernel);

#define IMAGE_HOOK_NAME_SIZE 1024

/* A symbol that stands for a constructor or destructor. Its name points into the image. */
struct image_hook {
    const char *name;
    size_t length;
    uint64_t priority;
};

/* Finds the distinct names that start with @p prefix and end in _PRIORITY, in a string table or in
 * PTX text alike, sorted by priority. The caller frees @p hooks. */
gpusync_status gpusync_image_find_hooks(const void *image, size_t size, const char *prefix,
                                        struct image_hook **hooks, size_t *count);

#endif
