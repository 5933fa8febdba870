#pragma once

#include "kernels/measure_blocks.cuh"
#include "volfilt/detail/running_moments.h"

// Moments: a partial result for each band of rows, and their merge in a fixed order.
namespace volfilt::gpu::measuring {

using detail::Moments;

/// A block for each band.
template <class T>
__global__ void __launch_bounds__(kThreads)
    sum_bands(const Segments<T> segments, const detail::Bands bands, const Scans scans,
              std::int64_t skipped) {
  const std::int64_t height = segments.source.size.y;
  const auto per_slice = static_cast<unsigned>(bands.per_slice);
  const std::int64_t y = blockIdx.x % per_slice * bands.rows;
  const std::int64_t first_row = blockIdx.x / per_slice * height + y;

  detail::RunningMoments<RealOf<T>> own;
  segments.for_each(first_row * segments.per_row(),
                    min(bands.rows, height - y) * segments.per_row(),
                    [&](RealOf<T> value) { own.add(value); });
  const Moments total = block_total(own.result());
  if (threadIdx.x == 0) static_cast<Moments*>(scans.own().cells)[skipped + blockIdx.x] = total;
}

static __global__ void __launch_bounds__(kThreads)
    merge_bands(const Scans scans, std::int64_t count) {
  const Scan scan = scans.own();
  Moments own;
  for (std::int64_t i = threadIdx.x; i < count; i += kThreads)
    own.include(static_cast<const Moments*>(scan.cells)[i]);
  const Moments total = block_total(own);
  if (threadIdx.x != 0) return;
  *scan.moments = total;
  *scan.reading = total.reading(scan.statistic, scan.type);
}

}  // namespace volfilt::gpu::measuring
