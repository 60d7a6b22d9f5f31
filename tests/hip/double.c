#include "double.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <hip/hip_runtime_api.h>

#define DEMAND(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s: not so: %s\n", __func__, #condition), abort()))
/* Starts a call that can fail. */
#define FALLIBLE()                       \
    if (--hip_double.until_failure == 0) \
    return hip_double.failed = __func__, fail(hipErrorUnknown)
/* Starts one that would end another thread's graph capture in any other mode. */
#define ENTERED() DEMAND(hip_double.capture_mode == hipStreamCaptureModeRelaxed)

enum kind {
    UNUSED,
    DEVICE,
    PINNED,
    REGISTERED,
    IMPORTED,
    STREAM,
    MODULE
};

/* The host cannot touch a DEVICE address. Its bytes are elsewhere. */
static struct resource {
    enum kind kind;
    int device;
    char *address;
    char *bytes;
    size_t size;
} resources[256];

struct hip_double hip_double = {.version = 60400000};

static hipError_t fail(hipError_t error)
{
    hip_double.unread_error = (int)error;
    return error;
}

static struct resource *find(const void *address)
{
    for (size_t i = 0; i < sizeof resources / sizeof *resources; i++)
        if (resources[i].kind &&
            (uintptr_t)address - (uintptr_t)resources[i].address < resources[i].size)
            return &resources[i];
    return NULL;
}

static hipError_t make(enum kind kind, size_t size, void **address)
{
    struct resource *one = resources;
    ENTERED();
    while (one->kind)
        one++;
    char *bytes = memset(
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 0xA5, size);
    *address =
        kind == PINNED ? bytes : mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *one = (struct resource){kind, hip_double.device, *address, bytes, size};
    hip_double.live++;
    return hipSuccess;
}

static struct resource *owned(const void *address, enum kind kind)
{
    struct resource *one = find(address);
    ENTERED();
    DEMAND(one && one->kind == kind && one->address == address && one->device == hip_double.device);
    return one;
}

static hipError_t drop(struct resource *one)
{
    munmap(one->address, one->size);
    if (one->kind != REGISTERED && one->kind != PINNED)
        munmap(one->bytes, one->size);
    one->kind = UNUSED;
    hip_double.live--;
    return hipSuccess;
}

/* HIP_DOUBLE_ONLY shows one device of the two, as a launcher may. */
static int first_device(void)
{
    const char *only = getenv("HIP_DOUBLE_ONLY");
    return only && *only == '1';
}

hipError_t hipRuntimeGetVersion(int *version)
{
    *version = hip_double.version;
    return hipSuccess;
}

const char *hipGetErrorName(hipError_t error)
{
    return error == hipErrorUnknown ? "hipErrorUnknown" : "another error";
}

hipError_t hipGetLastError(void)
{
    const hipError_t error = (hipError_t)hip_double.unread_error;
    hip_double.unread_error = 0;
    return error;
}

hipError_t hipGetDeviceCount(int *count)
{
    FALLIBLE();
    *count = getenv("HIP_DOUBLE_ONLY") ? 1 : 2;
    return hipSuccess;
}

hipError_t hipGetDevice(int *device)
{
    *device = hip_double.device;
    return hipSuccess;
}

hipError_t hipSetDevice(int device)
{
    DEMAND(device == 0 || device == 1);
    hip_double.device = device;
    return hipSuccess;
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode *mode)
{
    const int old = hip_double.capture_mode;
    hip_double.capture_mode = (int)*mode;
    *mode = (hipStreamCaptureMode)old;
    return hipSuccess;
}

hipError_t hipDeviceGetName(char *name, int size, hipDevice_t device)
{
    FALLIBLE();
    snprintf(name, (size_t)size, "Double %d", device);
    return hipSuccess;
}

hipError_t hipDeviceGetPCIBusId(char *id, int size, int device)
{
    FALLIBLE();
    snprintf(id, (size_t)size, "0000:0%d:00.0", device + first_device());
    return hipSuccess;
}

hipError_t hipDeviceGetByPCIBusId(int *device, const char *id)
{
    FALLIBLE();
    *device = id[6] - '0' - first_device();
    return getenv("HIP_DOUBLE_ONLY") && *device != 0 ? fail(hipErrorInvalidValue) : hipSuccess;
}

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t which, int device)
{
    FALLIBLE();
    DEMAND(device == 0 || device == 1);
    switch ((int)which) {
    case hipDeviceAttributeWarpSize:
        *value = 64;
        return hipSuccess;
    case hipDeviceAttributeMultiprocessorCount:
        *value = DOUBLE_UNITS;
        return hipSuccess;
    case hipDeviceAttributeManagedMemory:
        *value = device;
        return hipSuccess;
    case 10017: /* the wall clock's rate */
        *value = 25000;
        return hip_double.version >= 50300000 ? hipSuccess : fail(hipErrorInvalidValue);
    default:
        return fail(hipErrorInvalidValue);
    }
}

hipError_t hipDeviceCanAccessPeer(int *can, int device, int peer)
{
    FALLIBLE();
    *can = device != peer;
    return peer < 0 ? fail(hipErrorInvalidDevice) : hipSuccess;
}

hipError_t hipDeviceGetP2PAttribute(int *value, hipDeviceP2PAttr which, int from, int to)
{
    FALLIBLE();
    DEMAND(which == hipDevP2PAttrNativeAtomicSupported && from == hip_double.device && from != to);
    *value = 0;
    return hipSuccess;
}

hipError_t hipDeviceEnablePeerAccess(int peer, unsigned flags)
{
    FALLIBLE();
    DEMAND(peer == 1 - hip_double.device && flags == 0);
    if (hip_double.peers_enabled >> hip_double.device & 1)
        return fail(hipErrorPeerAccessAlreadyEnabled);
    hip_double.peers_enabled |= 1 << hip_double.device;
    return hipSuccess;
}

hipError_t hipMalloc(void **memory, size_t size)
{
    FALLIBLE();
    return make(DEVICE, size, memory);
}

hipError_t hipExtMallocWithFlags(void **memory, size_t size, unsigned flags)
{
    FALLIBLE();
    DEMAND(flags == hipDeviceMallocFinegrained || (flags == 3 && hip_double.version >= 60000000));
    return make(DEVICE, size, memory);
}

hipError_t hipMallocManaged(void **memory, size_t size, unsigned flags)
{
    FALLIBLE();
    DEMAND(flags == hipMemAttachGlobal && hip_double.device == 1);
    return make(DEVICE, size, memory);
}

hipError_t hipHostMalloc(void **memory, size_t size, unsigned flags)
{
    FALLIBLE();
    DEMAND((flags & hipHostMallocCoherent) && (flags & hipHostMallocMapped));
    return make(PINNED, size, memory);
}

hipError_t hipFree(void *memory)
{
    return drop(owned(memory, DEVICE));
}

hipError_t hipHostFree(void *memory)
{
    return drop(owned(memory, PINNED));
}

static struct resource *registered(const void *memory)
{
    struct resource *one = resources;
    while (one->kind != REGISTERED || one->bytes != memory)
        DEMAND(++one < resources + sizeof resources / sizeof *resources);
    return one;
}

hipError_t hipHostRegister(void *memory, size_t size, unsigned flags)
{
    void *address = NULL;
    FALLIBLE();
    DEMAND((flags & hipHostRegisterMapped) && !(flags & hipExtHostRegisterCoarseGrained));
    make(REGISTERED, size, &address);
    munmap(find(address)->bytes, size);
    find(address)->bytes = memory;
    return hipSuccess;
}

hipError_t hipHostGetDevicePointer(void **address, void *memory, unsigned flags)
{
    FALLIBLE();
    DEMAND(flags == 0);
    *address = registered(memory)->address;
    return hipSuccess;
}

hipError_t hipHostUnregister(void *memory)
{
    return drop(registered(memory));
}

hipError_t hipPointerGetAttribute(void *value, hipPointer_attribute which, hipDeviceptr_t memory)
{
    FALLIBLE();
    DEMAND(which == HIP_POINTER_ATTRIBUTE_DEVICE_POINTER);
    *(void **)value = memory;
    return find(memory) ? hipSuccess : fail(hipErrorInvalidValue);
}

static char *bytes_at(const void *address, size_t size)
{
    const struct resource *one = find(address);
    DEMAND(!one || (const char *)address + size <= one->address + one->size);
    return one ? one->bytes + ((const char *)address - one->address) : (char *)address;
}

/* The null stream would wait for the caller's kernels. */
hipError_t hipMemcpyAsync(void *to, const void *from, size_t size, hipMemcpyKind kind,
                          hipStream_t stream)
{
    FALLIBLE();
    DEMAND(kind == hipMemcpyDefault);
    owned(stream, STREAM);
    memcpy(bytes_at(to, size), bytes_at(from, size), size);
    return hipSuccess;
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags)
{
    FALLIBLE();
    DEMAND(flags == hipStreamNonBlocking);
    return make(STREAM, 1, (void **)stream);
}

hipError_t hipStreamSynchronize(hipStream_t stream)
{
    FALLIBLE();
    owned(stream, STREAM);
    return hipSuccess;
}

hipError_t hipStreamDestroy(hipStream_t stream)
{
    return drop(owned(stream, STREAM));
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image)
{
    FALLIBLE();
    DEMAND(memcmp(image, "__CLANG_OFFLOAD_BUNDLE__", 24) == 0);
    return make(MODULE, 64, (void **)module);
}

hipError_t hipModuleUnload(hipModule_t module)
{
    return drop(owned(module, MODULE));
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name)
{
    FALLIBLE();
    *function = (hipFunction_t)(void *)owned(module, MODULE)->address;
    return strcmp(name, "absent") != 0 ? hipSuccess : fail(hipErrorNotFound);
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t *address, size_t *size, hipModule_t module,
                              const char *name)
{
    FALLIBLE();
    *address = owned(module, MODULE)->address;
    *size = 64;
    return strcmp(name, "absent") != 0 ? hipSuccess : fail(hipErrorNotFound);
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, hipFunction_t function,
                                                              int threads, size_t shared_bytes)
{
    FALLIBLE();
    owned(function, MODULE);
    *blocks = threads > 0 && shared_bytes <= 65536 ? DOUBLE_BLOCKS_PER_UNIT : 0;
    return hipSuccess;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned gx, unsigned gy, unsigned gz,
                                 unsigned bx, unsigned by, unsigned bz, unsigned shared_bytes,
                                 hipStream_t stream, void **parameters, void **extra)
{
    FALLIBLE();
    owned(function, MODULE);
    owned(stream, STREAM);
    DEMAND(!parameters && extra[0] == HIP_LAUNCH_PARAM_BUFFER_POINTER &&
           extra[2] == HIP_LAUNCH_PARAM_BUFFER_SIZE && extra[4] == HIP_LAUNCH_PARAM_END);
    memcpy(hip_double.shape, (unsigned[]){gx, gy, gz, bx, by, bz, shared_bytes},
           sizeof hip_double.shape);
    hip_double.argument_size = *(size_t *)extra[3];
    hip_double.launches++;
    return hipSuccess;
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t *base, size_t *size, hipDeviceptr_t memory)
{
    FALLIBLE();
    if (!find(memory))
        return fail(hipErrorInvalidDevicePointer);
    *base = find(memory)->address;
    *size = find(memory)->size;
    return hipSuccess;
}

hipError_t hipIpcGetMemHandle(hipIpcMemHandle_t *handle, void *base)
{
    FALLIBLE();
    memcpy(handle, owned(base, DEVICE), sizeof(struct resource));
    return hipSuccess;
}

hipError_t hipIpcOpenMemHandle(void **base, hipIpcMemHandle_t handle, unsigned flags)
{
    struct resource theirs;
    FALLIBLE();
    memcpy(&theirs, &handle, sizeof theirs);
    DEMAND(flags == hipIpcMemLazyEnablePeerAccess && theirs.kind == DEVICE);
    return make(IMPORTED, theirs.size, base);
}

hipError_t hipIpcCloseMemHandle(void *base)
{
    return drop(owned(base, IMPORTED));
}
