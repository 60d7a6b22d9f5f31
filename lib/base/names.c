/* The names of the version, the statuses and the back ends. */
#include "base/error.h"

const char *gpusync_version(void)
{
    return GPUSYNC_VERSION;
}

const char *gpusync_status_name(gpusync_status status)
{
    static const char *const names[] = {"ok",           "timeout",   "aborted",     "misuse",
                                        "not resident", "no memory", "unsupported", "not found",
                                        "bad format",   "mismatch",  "peer failed", "deadlock",
                                        "system error"};
    return (size_t)status < COUNT_OF(names) ? names[status] : "unknown status";
}

const char *gpusync_backend_name(gpusync_backend backend)
{
    static const char *const names[] = {[GPUSYNC_BACKEND_AUTO] = "auto",
                                        [GPUSYNC_BACKEND_CPU] = "cpu",
                                        [GPUSYNC_BACKEND_CUDA] = "cuda",
                                        [GPUSYNC_BACKEND_HIP] = "hip"};
    return (size_t)backend < COUNT_OF(names) ? names[backend] : "unknown";
}
