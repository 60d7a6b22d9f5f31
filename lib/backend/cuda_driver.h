/* The CUDA driver API, loaded at run time.
 *
 * compute-sanitizer counts every call that fails as an error of the user's program. So where the
 * driver has another way to ask a question, no call is made just to see whether it fails. */
#ifndef GPUSYNC_LIB_BACKEND_CUDA_DRIVER_H
#define GPUSYNC_LIB_BACKEND_CUDA_DRIVER_H

#include <cuda.h>

#include "backend/backend.h"
#include "backend/symbols.h"

// clang-format off
#define CUDA_FUNCTIONS(X) \
    X(cuCtxEnablePeerAccess) X(cuCtxGetCurrent) X(cuCtxGetDevice) X(cuCtxGetLimit) \
    X(cuCtxPopCurrent) X(cuCtxPushCurrent) X(cuCtxSetLimit) X(cuCtxSynchronize) \
    X(cuDeviceCanAccessPeer) X(cuDeviceGet) X(cuDeviceGetAttribute) X(cuDeviceGetCount) \
    X(cuDeviceGetName) X(cuDeviceGetP2PAttribute) X(cuDeviceGetPCIBusId) \
    X(cuDevicePrimaryCtxGetState) X(cuDevicePrimaryCtxRelease) X(cuDevicePrimaryCtxRetain) \
    X(cuFuncGetAttribute) X(cuFuncSetAttribute) X(cuGetErrorName) X(cuInit) X(cuIpcCloseMemHandle) \
    X(cuIpcGetMemHandle) X(cuIpcOpenMemHandle) X(cuLaunchCooperativeKernel) X(cuLaunchKernel) \
    X(cuMemAddressFree) X(cuMemAddressReserve) X(cuMemAlloc) X(cuMemAllocManaged) \
    X(cuMemExportToShareableHandle) X(cuMemFree) X(cuMemFreeHost) X(cuMemGetAddressRange) \
    X(cuMemHostAlloc) X(cuMemHostGetDevicePointer) X(cuMemHostRegister) X(cuMemHostUnregister) \
    X(cuMemImportFromShareableHandle) X(cuMemMap) X(cuMemRelease) X(cuMemRetainAllocationHandle) \
    X(cuMemSetAccess) X(cuMemUnmap) X(cuMemcpy2DAsync) X(cuMemcpyAsync) X(cuMemsetD8Async) \
    X(cuModuleGetFunction) X(cuModuleGetGlobal) X(cuModuleLoadData) X(cuModuleUnload) \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor) X(cuPointerGetAttribute) \
    X(cuPointerGetAttributes) X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamIsCapturing) \
    X(cuStreamSynchronize) X(cuThreadExchangeStreamCaptureMode)

/* An older driver lacks these, and what they are for. They may be NULL. */
#if CUDA_VERSION >= 12040
#define CUDA_LATER_FUNCTIONS(X) \
    X(cuDeviceGetUuid_v2) X(cuLaunchKernelEx) X(cuOccupancyMaxActiveClusters) \
    X(cuCtxGetDevResource) X(cuGreenCtxGetDevResource) X(cuStreamGetGreenCtx) \
    X(cuFuncGetName) X(cuModuleEnumerateFunctions) X(cuModuleGetFunctionCount)
#elif CUDA_VERSION >= 11080
#define CUDA_LATER_FUNCTIONS(X) \
    X(cuDeviceGetUuid_v2) X(cuLaunchKernelEx) X(cuOccupancyMaxActiveClusters)
#else
#define CUDA_LATER_FUNCTIONS(X) X(cuDeviceGetUuid_v2)
#endif
// clang-format on

extern struct cuda_driver {
    CUDA_FUNCTIONS(SYMBOL_MEMBER)
    CUDA_LATER_FUNCTIONS(SYMBOL_MEMBER)
    void *library;
} gpusync_cuda;

/* Loads the driver and counts its devices. */
gpusync_status gpusync_cuda_count(int32_t *count);
gpusync_status gpusync_cuda_check(CUresult result, const char *call);

/* Calls the driver and gives a status. */
#define CU(function, ...) gpusync_cuda_check(gpusync_cuda.function(__VA_ARGS__), #function)

#endif
