/* Loading images, and finding what is in them. */
#include "context/program.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "backend/image.h"
#include "base/file.h"

struct gpusync_program {
    gpusync_context *context;
    void *module;
    pthread_mutex_t lock; /* for the kernels */
    gpusync_kernel *kernels;
    void *image; /* a runtime that loads lazily may read it later */
    size_t image_size;
};

gpusync_status gpusync_program_load(gpusync_context *context, const void *image, size_t size,
                                    gpusync_program **program)
{
    REQUIRE(context);
    REQUIRE(image);
    REQUIRE(program);
    const struct device *device = &context->device;
    TRY(gpusync_image_check(device->info.backend, image, size));
    gpusync_program *loaded = calloc(1, sizeof *loaded);
    void *copy = calloc(1, size + 1);
    const gpusync_status status =
        loaded && copy ? ON_DEVICE(context, device->backend->load(device, memcpy(copy, image, size),
                                                                  size, &loaded->module))
                       : OUT_OF_MEMORY();
    if (status) {
        free(copy);
        free(loaded);
        return status;
    }
    pthread_mutex_init(&loaded->lock, NULL);
    loaded->context = context;
    loaded->image = copy;
    loaded->image_size = size;
    gpusync_context_add_child(context, CHILD_PROGRAM);
    *program = loaded;
    return GPUSYNC_OK;
}

gpusync_status gpusync_program_load_file(gpusync_context *context, const char *path,
                                         gpusync_program **program)
{
    REQUIRE(context);
    REQUIRE(path);
    char suffixed[PATH_MAX + 8];
    struct stat found;
    snprintf(suffixed, sizeof suffixed, "%s.%s", path,
             gpusync_backend_name(context->device.info.backend));
    if (stat(suffixed, &found) == 0 || stat(path, &found) != 0)
        path = suffixed;
    struct file file;
    TRY(gpusync_file_read(path, PTRDIFF_MAX - 1, &file));
    const gpusync_status status = gpusync_program_load(context, file.bytes, file.size, program);
    gpusync_file_close(&file);
    return status ? FAIL(status, "%s: %s", path, gpusync_error_message()) : GPUSYNC_OK;
}

void gpusync_program_destroy(gpusync_program *program)
{
    if (!program || is_inherited(program->context))
        return;
    gpusync_context *context = program->context;
    ON_DEVICE(context, (context->device.backend->unload(program->module), GPUSYNC_OK));
    while (program->kernels) {
        gpusync_kernel *next = program->kernels->next;
        free(program->kernels);
        program->kernels = next;
    }
    gpusync_context_remove_child(context, CHILD_PROGRAM);
    pthread_mutex_destroy(&program->lock);
    free(program->image);
    free(program);
}

static gpusync_status name_missing(gpusync_status status, const char *what, const char *name)
{
    return status == GPUSYNC_NOT_FOUND
               ? FAIL(status, "the program has no %s named \"%s\"", what, name)
               : status;
}

static gpusync_status find_or_add_kernel(gpusync_program *program, const char *name,
                                         gpusync_kernel **kernel)
{
    gpusync_context *context = program->context;
    gpusync_kernel *found = program->kernels;
    while (found && strcmp(found->name, name) != 0)
        found = found->next;
    if (!found) {
        void *function = NULL;
        TRY(name_missing(ON_DEVICE(context, context->device.backend->find_kernel(program->module,
                                                                                 name, &function)),
                         "kernel", name));
        found = malloc(sizeof *found + strlen(name) + 1);
        if (!found)
            return OUT_OF_MEMORY();
        *found = (gpusync_kernel){.next = program->kernels,
                                  .context = context,
                                  .function = function,
                                  .scalar_registers = gpusync_image_scalar_registers(
                                      program->image, program->image_size, name)};
        memcpy(found->name, name, strlen(name) + 1);
        program->kernels = found;
    }
    *kernel = found;
    return GPUSYNC_OK;
}

gpusync_status gpusync_program_find_kernel(gpusync_program *program, const char *name,
                                           gpusync_kernel **kernel)
{
    REQUIRE(program);
    REQUIRE(name);
    REQUIRE(kernel);
    TRY(gpusync_priv_check_owner(program->context));
    pthread_mutex_lock(&program->lock);
    const gpusync_status status = find_or_add_kernel(program, name, kernel);
    pthread_mutex_unlock(&program->lock);
    return status;
}

gpusync_status gpusync_program_find_global(gpusync_program *program, const char *name,
                                           void **address, size_t *size)
{
    REQUIRE(program);
    REQUIRE(name);
    REQUIRE(address);
    gpusync_context *context = program->context;
    void *found = NULL;
    size_t found_size = 0;
    TRY(name_missing(ON_DEVICE(context, context->device.backend->find_global(program->module, name,
                                                                             &found, &found_size)),
                     "global", name));
    *address = found;
    if (size)
        *size = found_size;
    return GPUSYNC_OK;
}

static gpusync_status find_at_least(gpusync_program *program, const char *name, size_t size,
                                    void **address)
{
    size_t actual = 0;
    TRY(gpusync_program_find_global(program, name, address, &actual));
    return size <= actual
               ? GPUSYNC_OK
               : FAIL(GPUSYNC_MISUSE, "global \"%s\" has %zu bytes, not %zu", name, actual, size);
}

gpusync_status gpusync_program_read(gpusync_program *program, const char *name, void *to,
                                    size_t size)
{
    void *address = NULL;
    TRY(find_at_least(program, name, size, &address));
    return gpusync_memory_copy(program->context, to, address, size);
}

gpusync_status gpusync_program_write(gpusync_program *program, const char *name, const void *from,
                                     size_t size)
{
    void *address = NULL;
    TRY(find_at_least(program, name, size, &address));
    return gpusync_memory_copy(program->context, address, from, size);
}
