#include "graph.h"

#include "vendor_graph.h"

static struct {
    void *stream;
    bool capturing;
    void *executable;
    void (*queue)(void *stream);
    size_t count;
    struct {
        const gpusync_kernel *kernel;
        gpusync_launch_options options;
        size_t size;
        unsigned char argument[1024];
    } launches[8];
} graph;

void *begin_capture(void)
{
    void *current = NULL;
    if (gpusync_context_device(context)->backend == GPUSYNC_BACKEND_CUDA && !graph.stream)
        ck_assert_msg(vendor_call(context, "CtxGetCurrent", (void *)&current, NULL) == 0 &&
                          !current,
                      "the library left its context current");
    graph_destroy();
    OK(gpusync_stream_create(context, &graph.stream));
    graph.capturing = true;
    if (!on_cpu())
        ck_assert_int_eq(vendor_graph_begin(context, graph.stream), 0);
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
    graph.capturing = false;
    if (!on_cpu())
        ck_assert_int_eq(vendor_graph_end(context, graph.stream, &graph.executable), 0);
}

void *capture(void (*queue)(void *stream))
{
    void *stream = begin_capture();
    if (on_cpu())
        graph.queue = queue;
    else
        queue(stream);
    end_capture();
    return stream;
}

void start_replay(uint32_t times)
{
    for (; times > 0; times--) {
        if (graph.queue)
            graph.queue(graph.stream);
        if (graph.executable)
            ck_assert_int_eq(vendor_call(context, "GraphLaunch", graph.executable, graph.stream),
                             0);
        for (size_t i = 0; i < graph.count; i++)
            OK(gpusync_launch(graph.launches[i].kernel, &graph.launches[i].options,
                              graph.launches[i].argument, graph.launches[i].size));
    }
}

void replay(uint32_t times)
{
    start_replay(times);
    finish(graph.stream);
}

void graph_destroy(void)
{
    if (graph.executable)
        vendor_call(context, "GraphExecDestroy", graph.executable, NULL);
    gpusync_stream_destroy(context, graph.stream);
    memset(&graph, 0, sizeof graph);
}
