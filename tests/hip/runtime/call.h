/* What the stand-in's calls share. */
#ifndef TESTS_HIP_RUNTIME_CALL_H
#define TESTS_HIP_RUNTIME_CALL_H

#include <hip/hip_runtime_api.h>

#include "interpreter/scheduler.h"
#include "standin.h"

/* Starts a call, and holds the interpreter's lock until it returns. */
#define CALL() __attribute__((cleanup(end_call), unused)) const int in_call = begin_call()
/* Starts one that a test can make fail. */
#define FALLIBLE_CALL()               \
    CALL();                           \
    if (--standin.until_failure == 0) \
    return standin.failed = __func__, fail(hipErrorUnknown)

int begin_call(void);
void end_call(const int *in_call);
/* Keeps the error for hipGetLastError(). */
hipError_t fail(hipError_t error);

/* For a call that makes or ends something of @p device. Strictly, that must be the current one. */
void demand_entered(int device);

extern const struct target *target;
extern _Thread_local int current_device;
int setting(const char *name, int otherwise);

/* Puts work on a stream, or into the graph that it captures. */
void stream_submit(hipStream_t stream, const struct launch *launch);
void stream_await(hipStream_t stream);

#endif
