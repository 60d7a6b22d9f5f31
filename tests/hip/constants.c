/* What the library gives by value, against the headers that have it. Compiling this is the test. */
#include <hip/hip_version.h>

#include "backend/hip_runtime.h"

#define HEADERS VERSION(HIP_VERSION_MAJOR, HIP_VERSION_MINOR)
#define IS(a, b) _Static_assert((int)(a) == (int)(b), #a)

IS(LAZY_PEER_ACCESS(HEADERS), hipIpcMemLazyEnablePeerAccess);
IS(HOST_MEMORY_TYPE(HEADERS), hipMemoryTypeHost);
#if HIP_VERSION_MAJOR >= 6
IS(WALL_CLOCK_RATE, hipDeviceAttributeWallClockRate);
IS(MALLOC_UNCACHED, hipDeviceMallocUncached);
#endif

/* The rest of what it passes to a runtime or gets from one must be the same in every version. */
IS(HIP_POINTER_ATTRIBUTE_BUFFER_ID, 7);
IS(HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9);
IS(HIP_POINTER_ATTRIBUTE_DEVICE_POINTER, 3);
IS(HIP_POINTER_ATTRIBUTE_MEMORY_TYPE, 2);
IS(HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0);
IS(WALL_CLOCK_RATE, 10017);
IS(hipDevP2PAttrNativeAtomicSupported, 2);
IS(hipDeviceAttributeHostNativeAtomicSupported, 15);
IS(hipDeviceAttributeManagedMemory, 24);
IS(hipDeviceAttributeMultiprocessorCount, 63);
IS(hipDeviceAttributePageableMemoryAccess, 65);
IS(hipDeviceAttributeWarpSize, 87);
IS(hipDeviceMallocFinegrained, 1);
IS(hipErrorInvalidImage, 200);
IS(hipErrorInvalidKernelFile, 218);
IS(hipErrorNoBinaryForGpu, 209);
IS(hipErrorNotFound, 500);
IS(hipErrorNotSupported, 801);
IS(hipErrorOutOfMemory, 2);
IS(hipErrorPeerAccessAlreadyEnabled, 704);
IS(hipErrorSharedObjectInitFailed, 303);
IS(hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent, 0x40000003);
IS(hipHostRegisterPortable | hipHostRegisterMapped, 3);
IS(hipMemAccessFlagsProtReadWrite, 3);
IS(hipMemAttachGlobal, 1);
IS(hipMemHandleTypePosixFileDescriptor, 1);
IS(hipMemLocationTypeDevice, 1);
IS(hipMemRangeAttributeCoherencyMode, 100);
IS(hipMemRangeCoherencyModeCoarseGrain, 1);
IS(hipMemcpyDefault, 4);
IS(hipStreamCaptureModeRelaxed, 2);
IS(hipStreamCaptureStatusNone, 0);
IS(hipStreamNonBlocking, 1);
IS(sizeof(hipMemAccessDesc), 12);
IS(sizeof(hipUUID), 16);
