#pragma once

#include "volfilt/detail/traits.h"
#include "volfilt/device.h"

namespace volfilt::gpu {
struct Throughput;
}  // namespace volfilt::gpu

// Estimates of time, from rates measured on server CPUs and on an H100. Another card's are scaled
// by what it can do at its peak. Near a crossover both choices cost about the same, so the
// estimates need not be exact.
namespace volfilt::engine {

/// The seconds that work takes to make `size` voxels of `type`, on one CPU core or on the current
/// GPU. Until CUDA has started, that is taken to be an H100.
double seconds_for(const detail::Effort& effort, Index3 size, VoxelType type, Device::Kind kind);

/// The same on this card. One that does not tell all its figures is taken to be an H100.
double seconds_for(const detail::Effort& effort, Index3 size, VoxelType type,
                   const gpu::Throughput& card);

/// The seconds to stage `bytes` through host memory and across the bus, with `cores` threads.
double bus_seconds(std::int64_t bytes, int cores);

}  // namespace volfilt::engine
