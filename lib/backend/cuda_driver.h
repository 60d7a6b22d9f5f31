/* The CUDA driver API, loaded at run time. */
#ifndef GPUSYNC_LIB_BACKEND_CUDA_DRIVER_H
#define GPUSYNC_LIB_BACKEND_CUDA_DRIVER_H

#include <cuda.h>

#include "backend/backend.h"
#include "backend/symbols.h"

// clang-format off
#define CUDA_FUNCTIONS(X) \
    X(cuCtxEnablePeerAccess) X(cuCtxPopCurrent) X(cuCtxPushCurrent) X(cuDeviceCanAccessPeer) \
    X(cuDeviceGet) X(cuDeviceGetAttribute) X(cuDeviceGetByPCIBusId) X(cuDeviceGetCount) \
    X(cuDeviceGetName) X(cuDeviceGetP2PAttribute) X(cuDeviceGetPCIBusId) \
    X(cuDevicePrimaryCtxRelease) X(cuDevicePrimaryCtxRetain) X(cuFuncGetAttribute) \
    X(cuFuncSetAttribute) X(cuGetErrorName) X(cuInit) X(cuIpcCloseMemHandle) X(cuIpcGetMemHandle) \
    X(cuIpcOpenMemHandle) X(cuLaunchKernel) X(cuMemAlloc) X(cuMemAllocManaged) X(cuMemFree) \
    X(cuMemFreeHost) X(cuMemGetAddressRange) X(cuMemHostAlloc) X(cuMemHostGetDevicePointer) \
    X(cuMemHostRegister) X(cuMemHostUnregister) X(cuMemcpyAsync) X(cuModuleGetFunction) \
    X(cuModuleGetGlobal) X(cuModuleLoadData) X(cuModuleUnload) \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor) X(cuPointerGetAttribute) X(cuStreamCreate) \
    X(cuStreamDestroy) X(cuStreamSynchronize) X(cuThreadExchangeStreamCaptureMode) \
    X(cuLaunchCooperativeKernel)
// clang-format on

extern struct cuda_driver {
    CUDA_FUNCTIONS(SYMBOL_MEMBER)
    void *library;
} gpusync_cuda;

/* Loads the driver and counts its devices. */
gpusync_status gpusync_cuda_count(int32_t *count);
gpusync_status gpusync_cuda_check(CUresult result, const char *call);

/* Calls the driver and gives a status. */
#define CU(function, ...) gpusync_cuda_check(gpusync_cuda.function(__VA_ARGS__), #function)

#endif
