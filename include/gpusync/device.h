/** @file
 * The whole device API, inline, for HIP, CUDA, NVRTC, freestanding C and the CPU back end. */
#ifndef GPUSYNC_DEVICE_H
#define GPUSYNC_DEVICE_H

#include <gpusync/device/atomic.h>
#include <gpusync/device/collective.h>
#include <gpusync/device/grid.h>
#include <gpusync/device/grid_reduce.h>
#include <gpusync/device/group.h>
#include <gpusync/device/lanes.h>
#include <gpusync/device/lock.h>
#include <gpusync/device/lsa.h>
#include <gpusync/device/notifier.h>
#include <gpusync/device/residency.h>
#include <gpusync/device/scan.h>
#include <gpusync/device/signal.h>
#include <gpusync/device/storage.h>
#include <gpusync/device/system.h>
#include <gpusync/device/thread.h>
#include <gpusync/device/watch.h>
#include <gpusync/device/window.h>
#include <gpusync/device/world.h>
#include <gpusync/team.h>

#endif
