/* Exits as a test program does before its suite: 0 if GPUSYNC_BACKEND has a device. For scripts. */
#include "probe.h"

int main(void)
{
    return probe_device();
}
