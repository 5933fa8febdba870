#pragma once

#include "volfilt/detail/traits.h"
#include "volfilt/device.h"

// Estimates of time, from rates measured on an H100 and on server CPUs. Near a crossover both
// choices cost about the same, so the estimates need not be exact on other machines.
namespace volfilt::engine {

/// The seconds that work takes to make `size` voxels of `type`, on a GPU or on one
/// CPU core.
double seconds_for(const detail::Effort& effort, Index3 size, VoxelType type, Device::Kind kind);

/// The seconds to stage `bytes` through host memory and across the bus, with `cores` threads.
double bus_seconds(std::int64_t bytes, int cores);

}  // namespace volfilt::engine
