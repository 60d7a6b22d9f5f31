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

static int vendor_invoke(const gpusync_context *context, const char *name, const uintptr_t words[6])
{
    void *library = context->device.vendor_library;
    char symbol[64];
    int (*function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t) = NULL;
    snprintf(symbol, sizeof symbol, "%s%s", is_cuda(context) ? "cu" : "hip", name);
    *(void **)&function = library ? dlsym(library, symbol) : NULL;
    return function ? function(words[0], words[1], words[2], words[3], words[4], words[5]) : -1;
}

int vendor_call(const gpusync_context *context, const char *name, void *a, void *b)
{
    return vendor_invoke(context, name, (uintptr_t[6]){(uintptr_t)a, (uintptr_t)b});
}

int vendor_invoke_on_device(gpusync_context *context, const char *name, const uintptr_t words[6])
{
    int error = -1;
    ON_DEVICE(context, (error = vendor_invoke(context, name, words), GPUSYNC_OK));
    return error;
}

int vendor_registers(const gpusync_kernel *kernel)
{
    const uintptr_t attribute = 4; /* NUM_REGS */
    int count = 0;
    vendor_invoke_on_device(
        kernel->context, "FuncGetAttribute",
        (uintptr_t[6]){(uintptr_t)&count, attribute, (uintptr_t)kernel->function});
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
