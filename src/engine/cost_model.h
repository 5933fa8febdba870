#pragma once

#include "volfilt/device.h"
#include "volfilt/operations.h"

// Estimates of time, from rates measured on an H100 and on server CPUs. Near a crossover both
// choices cost about the same, so the estimates need not be exact on other machines.
namespace volfilt::engine {

/// The seconds that a lowered operation takes to make `size` voxels of `type`, on a GPU or on one
/// CPU core.
double seconds_for(const Operation& operation, Index3 size, VoxelType type, Device::Kind kind);

/// The seconds to stage `bytes` through host memory and across the bus, with `cores` threads.
double bus_seconds(std::int64_t bytes, int cores);

}  // namespace volfilt::engine
