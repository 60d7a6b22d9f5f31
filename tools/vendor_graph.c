/* Calling the vendor's runtime that a context has loaded. */
#include "vendor_graph.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>

#include "context/program.h"

static bool is_cuda(const gpusync_context *context)
{
    return gpusync_context_device(context)->backend == GPUSYNC_BACKEND_CUDA;
}

static int call(const gpusync_context *context, const char *name, void *a, void *b, void *c)
{
    void *library = context->device.vendor_library;
    char symbol[64];
    int (*function)(void *, void *, void *) = NULL;
    snprintf(symbol, sizeof symbol, "%s%s", is_cuda(context) ? "cu" : "hip", name);
    *(void **)&function = library ? dlsym(library, symbol) : NULL;
    return function ? function(a, b, c) : -1;
}

int vendor_call(const gpusync_context *context, const char *name, void *a, void *b)
{
    return call(context, name, a, b, NULL);
}

int vendor_registers(const gpusync_kernel *kernel)
{
    void *const attribute = (void *)4; /* NUM_REGS */
    gpusync_context *context = kernel->context;
    int count = 0;
    if (gpusync_context_device(context)->backend != GPUSYNC_BACKEND_CPU)
        ON_DEVICE(context, (call(context, "FuncGetAttribute", &count, attribute, kernel->function),
                            GPUSYNC_OK));
    return count;
}

int vendor_graph_begin(const gpusync_context *context, void *stream)
{
    if (!is_cuda(context))
        return vendor_call(context, "StreamBeginCapture", stream, NULL);

    /* The driver needs a current context, which the library never leaves behind. */
    void *primary = NULL;
    int error = vendor_call(context, "DevicePrimaryCtxRetain", (void *)&primary,
                            (void *)(intptr_t)gpusync_context_device(context)->device);
    if (!error)
        error = vendor_call(context, "CtxSetCurrent", primary, NULL);
    return error ? error : vendor_call(context, "StreamBeginCapture_v2", stream, NULL);
}

int vendor_graph_end(const gpusync_context *context, void *stream, void **executable)
{
    void *captured = NULL;
    int error = vendor_call(context, "StreamEndCapture", stream, (void *)&captured);
    if (!error)
        error = vendor_call(context, "GraphInstantiateWithFlags", (void *)executable, captured);
    return error ? error : vendor_call(context, "GraphDestroy", captured, NULL);
}
