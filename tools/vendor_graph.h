/* Graphs are not part of the library, so these go to the vendor's runtime, as a user would. The
 * calls have the same shape in CUDA and HIP. Each returns the vendor's error, or 0. */
#ifndef TOOLS_VENDOR_GRAPH_H
#define TOOLS_VENDOR_GRAPH_H

#include <gpusync/program.h>

/* Calls cuNAME or hipNAME, with a third argument of 0. */
int vendor_call(const gpusync_context *context, const char *name, void *a, void *b);
/* The same with any arguments, and with the context's device current. */
int vendor_invoke_on_device(gpusync_context *context, const char *name, const uintptr_t words[6]);
/* Captures in the global mode, which is the strictest. */
int vendor_graph_begin(const gpusync_context *context, void *stream);
int vendor_graph_end(const gpusync_context *context, void *stream, void **executable);

/* Those of each thread of a kernel, or 0 if there is no telling. */
int vendor_registers(const gpusync_kernel *kernel);

#endif
