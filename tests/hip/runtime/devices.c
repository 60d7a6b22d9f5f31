/* The devices, and the links between them. */
#include <stdio.h>
#include <stdlib.h>

#include "call.h"

#define WALL_CLOCK_RATE 10017

/* A launcher may show a process just one device. */
static int visible_devices(void)
{
    return getenv("HIP_VISIBLE_DEVICES") ? 1 : standin.devices;
}

static int first_visible(void)
{
    return setting("HIP_VISIBLE_DEVICES", 0);
}

static bool exists(int device)
{
    return device >= 0 && device < visible_devices();
}

hipError_t hipGetDeviceCount(int *count)
{
    FALLIBLE_CALL();
    *count = visible_devices();
    return hipSuccess;
}

hipError_t hipGetDevice(int *device)
{
    *device = current_device;
    return hipSuccess;
}

hipError_t hipSetDevice(int device)
{
    CALL();
    DEMAND(exists(device));
    current_device = device;
    return hipSuccess;
}

hipError_t hipDeviceGetName(char *name, int size, hipDevice_t device)
{
    FALLIBLE_CALL();
    DEMAND(exists(device));
    snprintf(name, (size_t)size, "interpreted %s", target->name);
    return hipSuccess;
}

hipError_t hipDeviceGetPCIBusId(char *id, int size, int device)
{
    FALLIBLE_CALL();
    snprintf(id, (size_t)size, "0000:0%d:00.0",
             setting("STANDIN_PARTITIONS", 0) ? 0 : device + first_visible());
    return hipSuccess;
}

hipError_t hipDeviceGetUuid(hipUUID *uuid, hipDevice_t device)
{
    FALLIBLE_CALL();
    *uuid = (hipUUID){{(char)(1 + device + first_visible())}};
    return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t which, int device)
{
    FALLIBLE_CALL();
    DEMAND(exists(device));
    const bool is_recent = standin.version >= ROCM(6, 0);
    if (which == hipDeviceAttributeWarpSize)
        *value = (int)target->width;
    else if (which == hipDeviceAttributeMultiprocessorCount)
        *value = standin.units;
    else if (which == hipDeviceAttributeManagedMemory)
        *value = !standin.lacks_managed_memory;
    else if (which == hipDeviceAttributePageableMemoryAccess)
        *value = 0;
    else if (which == hipDeviceAttributeHostNativeAtomicSupported && is_recent)
        *value = links[device][THE_HOST].has_atomics;
    else if ((int)which == WALL_CLOCK_RATE && is_recent)
        *value = 1000000 / (int)target->ns_per_tick;
    else
        return fail(hipErrorInvalidValue);
    return hipSuccess;
}

hipError_t hipDeviceCanAccessPeer(int *can, int device, int peer)
{
    FALLIBLE_CALL();
    *can = device != peer;
    return exists(peer) ? hipSuccess : fail(hipErrorInvalidDevice);
}

hipError_t hipDeviceGetP2PAttribute(int *value, hipDeviceP2PAttr which, int from, int to)
{
    FALLIBLE_CALL();
    DEMAND(which == hipDevP2PAttrNativeAtomicSupported && exists(from) && exists(to) && from != to);
    *value = links[from][to].has_atomics;
    return hipSuccess;
}

hipError_t hipDeviceEnablePeerAccess(int peer, unsigned flags)
{
    FALLIBLE_CALL();
    DEMAND(exists(peer) && peer != current_device && flags == 0);
    if (links[current_device][peer].is_enabled)
        return fail(hipErrorPeerAccessAlreadyEnabled);
    links[current_device][peer].is_enabled = true;
    return hipSuccess;
}
