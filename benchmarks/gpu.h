#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "volfilt/run_on_stream.h"

// The GPU's stopwatch and its ceilings. Times are in seconds.
namespace volfilt::bench {

std::shared_ptr<void> allocate_device(std::int64_t bytes);

/// A copy of a packed host volume.
std::shared_ptr<void> copy_to_device(const ConstView& host);

/// Fills a volume on the device with random values from 0 to 100.
void fill_with_noise(const View& volume);

/// The median time of what `enqueue` puts on the stream, in back-to-back calls after a warm-up.
double time_on_gpu(const std::function<void(CUstream_st*)>& enqueue);

double time_device_copy(void* to, const void* from, std::int64_t bytes);

/// The time to upload and download `bytes` at once, from and to pinned memory.
double time_bus(std::int64_t bytes);

/// The same, with the download after the upload.
double time_bus_in_turn(std::int64_t bytes);

/// The GPU's fused multiply-adds a second, in float32 or float64.
double fma_rate(VoxelType arithmetic);

}  // namespace volfilt::bench
