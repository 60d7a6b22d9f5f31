/* Graphs are not part of the library, so this goes to the vendor's runtime, as a user would. The
 * calls that it needs have the same shape in CUDA and HIP. */
#include "graph.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>

static struct {
    void *stream;
    bool capturing;
    void *executable;
    size_t count;
    struct {
        const gpusync_kernel *kernel;
        gpusync_launch_options options;
        size_t size;
        unsigned char argument[1024];
    } launches[8];
} graph;

static int find_runtime(struct dl_phdr_info *info, size_t size, void *found)
{
    (void)size;
    const bool cuda = gpusync_context_device(context)->backend == GPUSYNC_BACKEND_CUDA;
    *(const char **)found = info->dlpi_name;
    return strstr(info->dlpi_name, cuda ? "libcuda.so" : "libamdhip64") != NULL;
}

static void call(const char *name, void *a, void *b)
{
    const bool cuda = gpusync_context_device(context)->backend == GPUSYNC_BACKEND_CUDA;
    const char *path = NULL;
    char symbol[64];
    int (*function)(void *, void *, void *) = NULL;
    ck_assert(dl_iterate_phdr(find_runtime, (void *)&path));
    snprintf(symbol, sizeof symbol, "%s%s%s", cuda ? "cu" : "hip", name,
             cuda && strstr(name, "Begin") ? "_v2" : "");
    *(void **)&function = dlsym(dlopen(path, RTLD_NOW | RTLD_NOLOAD), symbol);
    const int error = function ? function(a, b, NULL) : -1;
    ck_assert_msg(error == 0, "%s gave %d", symbol, error);
}

/* The CUDA driver needs a current context, which the library never leaves behind. */
static void make_current(void)
{
    void *primary = NULL;
    if (gpusync_context_device(context)->backend == GPUSYNC_BACKEND_CUDA) {
        call("CtxGetCurrent", (void *)&primary, NULL);
        ck_assert_msg(!primary || graph.stream, "the library left its context current");
        call("DevicePrimaryCtxRetain", (void *)&primary, NULL);
        call("CtxSetCurrent", primary, NULL);
    }
}

void *begin_capture(void)
{
    make_current();
    graph_destroy();
    OK(gpusync_stream_create(context, &graph.stream));
    graph.capturing = true;
    if (!on_cpu())
        call("StreamBeginCapture", graph.stream,
             NULL); /* the global mode, which is the strictest */
    return graph.stream;
}

bool graph_record(const gpusync_kernel *kernel, const gpusync_launch_options *options,
                  const void *argument, size_t size)
{
    if (!on_cpu() || !graph.capturing || options->stream != graph.stream)
        return false;
    ck_assert(graph.count < COUNT_OF(graph.launches) && size <= sizeof graph.launches->argument);
    graph.launches[graph.count].kernel = kernel;
    graph.launches[graph.count].options = *options;
    graph.launches[graph.count].size = size;
    memcpy(graph.launches[graph.count++].argument, argument, size);
    return true;
}

void end_capture(void)
{
    void *captured = NULL;
    graph.capturing = false;
    if (on_cpu())
        return;
    call("StreamEndCapture", graph.stream, (void *)&captured);
    call("GraphInstantiateWithFlags", (void *)&graph.executable, captured);
    call("GraphDestroy", captured, NULL);
}

void replay(uint32_t times)
{
    for (; times > 0; times--) {
        if (graph.executable)
            call("GraphLaunch", graph.executable, graph.stream);
        for (size_t i = 0; i < graph.count; i++)
            OK(gpusync_launch(graph.launches[i].kernel, &graph.launches[i].options,
                              graph.launches[i].argument, graph.launches[i].size));
    }
    finish(graph.stream);
}

void graph_destroy(void)
{
    if (graph.executable)
        call("GraphExecDestroy", graph.executable, NULL);
    gpusync_stream_destroy(context, graph.stream);
    memset(&graph, 0, sizeof graph);
}
