/* The CPU back end: its device, and its images, which are shared objects. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backend/cpu_launch.h"
#include "backend/cpu_memory.h"
#include "backend/cpu_stream.h"
#include "base/file.h"

static gpusync_status cpu_count(int32_t *count)
{
    *count = 1;
    return GPUSYNC_OK;
}

static gpusync_status cpu_describe(int32_t ordinal, gpusync_device_info *info)
{
    (void)ordinal;
    cpu_set_t cores;
    info->multiprocessors =
        sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint32_t)CPU_COUNT(&cores) : 1;
    info->warp_width = 32;
    snprintf(info->name, sizeof info->name, "CPU");
    snprintf(info->bus_id, sizeof info->bus_id, "cpu");
    return GPUSYNC_OK;
}

static gpusync_status cpu_open(struct device *device)
{
    gpusync_context_options *options = &device->options;
    const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    if (!options->cpu_warp_width)
        options->cpu_warp_width = device->info.warp_width;
    if (!options->cpu_resident_blocks)
        options->cpu_resident_blocks = 128;
    if (!options->cpu_advertised_blocks)
        options->cpu_advertised_blocks = options->cpu_resident_blocks;
    if (!options->cpu_stack_bytes)
        options->cpu_stack_bytes = 65536;
    if (options->cpu_warp_width != 32 && options->cpu_warp_width != 64)
        return FAIL(GPUSYNC_MISUSE, "the CPU's warp width (GPUSYNC_CPU_WARP) is %u, not 32 or 64",
                    options->cpu_warp_width);
    if (options->cpu_stack_bytes < 16384 || options->cpu_stack_bytes > 1 << 26)
        return FAIL(GPUSYNC_MISUSE, "cpu_stack_bytes is %zu, not 16 KiB to 64 MiB",
                    (size_t)options->cpu_stack_bytes);
    options->cpu_stack_bytes = (options->cpu_stack_bytes + page - 1) / page * page;
    device->info.warp_width = options->cpu_warp_width;
    device->clock_khz = 1000000;
    device->host_atomics = true;
    return gpusync_cpu_stream_create(&device->handle); /* the default stream */
}

static void cpu_close(struct device *device)
{
    gpusync_cpu_stream_destroy(device->handle);
}

static gpusync_status cpu_enter(const struct device *device, struct entered *saved)
{
    (void)device;
    (void)saved;
    return GPUSYNC_OK;
}

static void cpu_leave(const struct entered *saved)
{
    (void)saved;
}

static gpusync_status cpu_map_host(void *memory, size_t size, void **on_device)
{
    (void)size;
    *on_device = memory;
    return GPUSYNC_OK;
}

static void cpu_unmap_host(void *memory)
{
    (void)memory;
}

static bool cpu_can_reach(const struct device *device, const void *memory)
{
    (void)device;
    return memory != NULL;
}

static gpusync_status cpu_copy(void *to, const void *from, size_t size, void *stream)
{
    (void)stream;
    memmove(to, from, size);
    return GPUSYNC_OK;
}

/* The loader tells objects apart by path. An anonymous file gives each load a path, and so globals,
 * of its own, for as long as the file stays open. */
struct module {
    void *library;
    int fd;
    char path[64];
};

static void cpu_unload(void *handle)
{
    struct module *module = handle;
    if (module->library)
        dlclose(module->library);
    /* An object that cannot be unloaded keeps its path, or a later load would get its code. */
    void *stayed = module->library ? dlopen(module->path, RTLD_NOW | RTLD_NOLOAD) : NULL;
    if (!stayed && module->fd >= 0)
        close(module->fd);
    free(module);
}

static gpusync_status cpu_load(const struct device *device, const void *image, size_t size,
                               void **handle)
{
    (void)device;
    struct module *module = calloc(1, sizeof *module);
    if (!module)
        return OUT_OF_MEMORY();
    gpusync_status status = GPUSYNC_OK;
    module->fd = gpusync_file_in_memory("gpusync-image");
    if (module->fd < 0 || write(module->fd, image, size) != (ssize_t)size) {
        status = FAIL(GPUSYNC_SYSTEM_ERROR, "cannot stage the image: %s", strerror(errno));
    } else {
        /* With the pid and not "self", debuggers and sanitizers can read the symbols. */
        snprintf(module->path, sizeof module->path, "/proc/%d/fd/%d", (int)getpid(), module->fd);
        if (access(module->path, R_OK) != 0)
            snprintf(module->path, sizeof module->path, "/proc/self/fd/%d", module->fd);
        module->library = dlopen(module->path, RTLD_NOW | RTLD_LOCAL);
        if (!module->library)
            status = FAIL(GPUSYNC_BAD_FORMAT, "cannot load the image: %s", dlerror());
    }
    if (status)
        cpu_unload(module);
    else
        *handle = module;
    return status;
}

static gpusync_status cpu_find_global(void *handle, const char *name, void **address, size_t *size)
{
    const struct module *module = handle;
    const ElfW(Sym) *symbol = NULL;
    Dl_info info;
    *address = dlsym(module->library, name);
    /* dlsym also searches the libraries that the image needs. */
    if (!*address || !dladdr1(*address, &info, (void **)&symbol, RTLD_DL_SYMENT) || !symbol ||
        strcmp(info.dli_fname, module->path) != 0 || ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT)
        return GPUSYNC_NOT_FOUND;
    *size = symbol->st_size;
    return GPUSYNC_OK;
}

static gpusync_status cpu_find_kernel(void *module, const char *name, void **function)
{
    char symbol[512];
    size_t size = 0;
    snprintf(symbol, sizeof symbol, "gpusync_priv_kernel_%s", name);
    TRY(cpu_find_global(module, symbol, function, &size));
    const uint32_t version = ((const gpusync_priv_cpu_kernel *)*function)->version;
    if (version != GPUSYNC_PRIV_CPU_VERSION)
        return FAIL(GPUSYNC_MISMATCH, "kernel \"%s\" was built for CPU executor %u, but this is %u",
                    name, version, GPUSYNC_PRIV_CPU_VERSION);
    return GPUSYNC_OK;
}

static bool cpu_stream_captures(void *stream)
{
    (void)stream;
    return false;
}

static uint32_t cpu_stream_units(const struct device *device, void *stream)
{
    (void)stream;
    return device->info.multiprocessors;
}

static gpusync_status cpu_capacity(const struct device *device, void *function,
                                   const gpusync_launch_options *launch, uint32_t units,
                                   uint32_t *blocks)
{
    (void)function;
    (void)units;
    *blocks = launch->shared_bytes <= CPU_SHARED_BYTES ? device->options.cpu_advertised_blocks : 0;
    return GPUSYNC_OK;
}

static gpusync_status cpu_link(const struct device *device, const gpusync_device_info *peer,
                               bool in_process, bool *atomics)
{
    (void)device;
    (void)peer;
    (void)in_process;
    *atomics = true;
    return GPUSYNC_OK;
}

const struct backend gpusync_cpu_backend = {
    .shareable = "GPUSYNC_MEMORY_FINE_GRAINED",
    .count = cpu_count,
    .describe = cpu_describe,
    .open = cpu_open,
    .close = cpu_close,
    .enter = cpu_enter,
    .leave = cpu_leave,
    .alloc = gpusync_cpu_alloc,
    .free = gpusync_cpu_free,
    .map_host = cpu_map_host,
    .unmap_host = cpu_unmap_host,
    .can_reach = cpu_can_reach,
    .copy = cpu_copy,
    .queue_copy = gpusync_cpu_queue_copy,
    .wait = gpusync_cpu_wait,
    .stream_create = gpusync_cpu_stream_create,
    .stream_wait = gpusync_cpu_stream_wait,
    .stream_destroy = gpusync_cpu_stream_destroy,
    .stream_captures = cpu_stream_captures,
    .stream_units = cpu_stream_units,
    .load = cpu_load,
    .unload = cpu_unload,
    .find_kernel = cpu_find_kernel,
    .find_global = cpu_find_global,
    .capacity = cpu_capacity,
    .launch = gpusync_cpu_launch,
    .link = cpu_link,
    .share = gpusync_cpu_share,
    .open_shared = gpusync_cpu_open_shared,
    .close_shared = gpusync_cpu_close_shared,
    .drain = gpusync_cpu_drain,
};
