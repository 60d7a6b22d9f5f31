/* What the tests on the stand-in share. Nothing in them runs on AMD hardware. */
#ifndef TESTS_HIP_STANDIN_TESTS_H
#define TESTS_HIP_STANDIN_TESTS_H

#include <hip/hip_runtime_api.h>

#include "ranks.h"
#include "runtime/standin.h"
#include "standin_arguments.h"

#define NEEDS_INTERPRETER() SKIP_IF(!CAN_INTERPRET, "running a kernel needs LLVM 22")

static inline void open_standin(void)
{
    open_device((gpusync_context_options){.backend = GPUSYNC_BACKEND_HIP});
}

#endif
