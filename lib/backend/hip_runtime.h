/* The HIP runtime, loaded at run time. We keep to calls whose ABI holds from ROCm 5.2 to 7, which
 * rules out hipGetDeviceProperties and hipPointerGetAttributes. */
#ifndef GPUSYNC_LIB_BACKEND_HIP_RUNTIME_H
#define GPUSYNC_LIB_BACKEND_HIP_RUNTIME_H

#include <hip/hip_runtime_api.h>

#include "backend/backend.h"
#include "backend/symbols.h"

// clang-format off
#define HIP_FUNCTIONS(X) \
    X(hipDeviceCanAccessPeer) X(hipDeviceEnablePeerAccess) X(hipDeviceGetAttribute) \
    X(hipDeviceGetName) X(hipDeviceGetP2PAttribute) X(hipDeviceGetPCIBusId) \
    X(hipExtMallocWithFlags) X(hipFree) X(hipGetDevice) X(hipGetDeviceCount) X(hipGetErrorName) \
    X(hipGetLastError) X(hipHostFree) X(hipHostGetDevicePointer) X(hipHostMalloc) \
    X(hipHostRegister) X(hipHostUnregister) X(hipIpcCloseMemHandle) X(hipIpcGetMemHandle) \
    X(hipIpcOpenMemHandle) X(hipMalloc) X(hipMallocManaged) X(hipMemGetAddressRange) \
    X(hipMemcpyAsync) X(hipModuleGetFunction) X(hipModuleGetGlobal) X(hipModuleLaunchKernel) \
    X(hipModuleLoadData) X(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor) X(hipModuleUnload) \
    X(hipPointerGetAttribute) X(hipRuntimeGetVersion) X(hipSetDevice) X(hipStreamCreateWithFlags) \
    X(hipStreamDestroy) X(hipStreamSynchronize) X(hipThreadExchangeStreamCaptureMode)

/* These may be NULL, and a call then gives hipErrorNotSupported. New calls go here, so that a
 * runtime which served an earlier release still loads. */
#define HIP_OPTIONAL_FUNCTIONS(X) \
    X(hipDeviceGetUuid) X(hipDeviceSynchronize) X(hipExtStreamGetCUMask) X(hipFuncGetAttribute) \
    X(hipMemAddressFree) X(hipMemAddressReserve) X(hipMemExportToShareableHandle) \
    X(hipMemGetAccess) X(hipMemImportFromShareableHandle) X(hipMemMap) X(hipMemRangeGetAttribute) \
    X(hipMemRelease) X(hipMemRetainAllocationHandle) X(hipMemSetAccess) X(hipMemUnmap) \
    X(hipMemsetAsync) X(hipStreamCreateWithPriority) X(hipStreamIsCapturing)
// clang-format on

#define VERSION(major, minor) ((major) * 10000000 + (minor) * 100000)

/* The runtime that is loaded need not be the one whose headers built the library. So what the
 * oldest headers lack, or what has changed since, is given by value. tests/hip/constants.c compares
 * these with the headers. */
#define WALL_CLOCK_RATE ((hipDeviceAttribute_t)(hipDeviceAttributeFineGrainSupport + 1))
#define MALLOC_UNCACHED 3U
#define LEGACY_STREAM 1U
#define HIGH_PRIORITY (-1)
#define LAZY_PEER_ACCESS(version) ((version) >= VERSION(6, 0) ? 1U : 0U)
#define HOST_MEMORY_TYPE(version) ((version) >= VERSION(6, 0) ? 1U : 0U)

extern struct hip_runtime {
    HIP_FUNCTIONS(SYMBOL_MEMBER)
    HIP_OPTIONAL_FUNCTIONS(SYMBOL_MEMBER)
    /* So may this, which the oldest headers lack. */
    hipError_t (*hipModuleLaunchCooperativeKernel)(hipFunction_t, unsigned, unsigned, unsigned,
                                                   unsigned, unsigned, unsigned, unsigned,
                                                   hipStream_t, void **);
    int version;
    void *library;
} gpusync_hip;

/* Loads the runtime and counts its devices. */
gpusync_status gpusync_hip_count(int32_t *count);
/* Older runtimes lack some attributes, which then are @p otherwise. */
int gpusync_hip_attribute(const struct device *device, hipDeviceAttribute_t which, int otherwise);
/* Every result goes through one of these two. */
bool gpusync_hip_failed(hipError_t error);
gpusync_status gpusync_hip_check(hipError_t error, const char *call);
#define HIP_CALL(function, ...) \
    (gpusync_hip.function ? gpusync_hip.function(__VA_ARGS__) : hipErrorNotSupported)
#define HIP(function, ...) gpusync_hip_check(HIP_CALL(function, __VA_ARGS__), #function)
#define HIP_FAILS(function, ...) gpusync_hip_failed(HIP_CALL(function, __VA_ARGS__))

#endif
