/* Settings, errors, and what each thread has made current. */
#include "call.h"

#include <stdlib.h>

struct standin standin;
const struct target *target;
_Thread_local int current_device;
static _Thread_local hipError_t unread_error;
static _Thread_local hipStreamCaptureMode capture_mode;

int setting(const char *name, int otherwise)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

static void settle(int *value, int otherwise)
{
    *value = *value ? *value : otherwise;
}

static bool settle_answer(enum answer given, const char *name, bool otherwise)
{
    return given ? given == YES : setting(name, otherwise);
}

static void start(void)
{
    const char *name = standin.target ? standin.target : getenv("STANDIN_TARGET");
    target = target_named(name ? name : "gfx90a");
    settle(&standin.version, ROCM(setting("STANDIN_ROCM", 6), 2));
    settle(&standin.devices, setting("STANDIN_DEVICES", 1));
    settle(&standin.units, setting("STANDIN_UNITS", 48));
    DEMAND(standin.devices <= MOST_DEVICES);
    for (int device = 0; device < MOST_DEVICES; device++) {
        links[device][THE_HOST] =
            (struct link){true, settle_answer(standin.host_atomics, "STANDIN_HOST_ATOMICS", true)};
        links[device][1 - device].has_atomics =
            settle_answer(standin.peer_atomics, "STANDIN_PEER_ATOMICS", false);
    }
    scheduler_configure((uint32_t)standin.units, (uint64_t)setting("STANDIN_SEED", 1));
}

int begin_call(void)
{
    scheduler_lock();
    if (!target)
        start();
    return 0;
}

void end_call(const int *in_call)
{
    (void)in_call;
    scheduler_unlock();
}

void demand_entered(int device)
{
    DEMAND(!standin.is_strict || capture_mode == hipStreamCaptureModeRelaxed);
    DEMAND(!standin.is_strict || device == current_device);
}

hipError_t fail(hipError_t error)
{
    return unread_error = error;
}

hipError_t hipGetLastError(void)
{
    const hipError_t error = unread_error;
    unread_error = hipSuccess;
    return error;
}

const char *hipGetErrorName(hipError_t error)
{
    if (error == hipErrorInvalidValue)
        return "hipErrorInvalidValue";
    return error == hipErrorUnknown ? "hipErrorUnknown" : "another error";
}

const char *hipGetErrorString(hipError_t error)
{
    return hipGetErrorName(error);
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode *mode)
{
    const hipStreamCaptureMode old = capture_mode;
    capture_mode = *mode;
    *mode = old;
    return hipSuccess;
}

hipError_t hipRuntimeGetVersion(int *version)
{
    CALL();
    *version = standin.version;
    return hipSuccess;
}
