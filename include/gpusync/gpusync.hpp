/** @file
 * The whole API for C++11 and later, with a thin layer of classes over it. Each member is one C
 * call, whose header has its contract, and get() gives what the other C calls take. */
#ifndef GPUSYNC_GPUSYNC_HPP
#define GPUSYNC_GPUSYNC_HPP

#include <gpusync/cxx/device.hpp>

#ifndef __CUDACC_RTC__
#include <gpusync/cxx/host.hpp>
#endif

#endif
