/* A kernel's handle, which programs make and launches use. */
#ifndef GPUSYNC_LIB_CONTEXT_PROGRAM_H
#define GPUSYNC_LIB_CONTEXT_PROGRAM_H

#include "context/context.h"

struct gpusync_kernel {
    gpusync_kernel *next;
    gpusync_context *context;
    void *function;
    uint32_t scalar_registers; /* 0 if unknown */
    char name[];
};

#endif
