#pragma once

#include <cub/block/block_reduce.cuh>

#include "block/segments.cuh"
#include "volfilt/detail/radix_selection.h"
#include "volfilt/detail/statistics.h"

// What the kernels of all measurements share: a frame's scan, a block's total, and its counts.
namespace volfilt::gpu::measuring {

using detail::Counter;
using detail::kDigitValues;
using detail::Scan;
using detail::Selection;

constexpr int kThreads = 256;
constexpr int kCountingThreads = 512;

/// The scans of a batch.
struct Scans {
  Scan first;
  std::int64_t reading_pitch;

  __device__ Scan own() const {
    Scan scan = first;
    scan.cells = static_cast<char*>(scan.cells) + blockIdx.y * scan.cell_pitch;
    scan.moments += blockIdx.y;
    scan.reading += blockIdx.y * reading_pitch;
    return scan;
  }
};

/// Raking leaves the merges, which are in float64, to one warp.
template <class T>
__device__ T block_total(const T& own) {
  using Reduce = cub::BlockReduce<T, kThreads, cub::BLOCK_REDUCE_RAKING>;
  __shared__ typename Reduce::TempStorage storage;
  return Reduce(storage).Reduce(own, Include{});
}

/// A block counts in shared memory, and adds its counts to the totals at the end.
constexpr int kSharedBins = Selection::kRanks * kDigitValues;

/// Calls `bin(value, add)` for each voxel that is present, which may call `add(its bin)`.
template <class T, class Bin>
__device__ void count_bins(const Segments<T>& segments, int shared_bins, Counter* totals, Bin bin) {
  __shared__ unsigned counts[kSharedBins];
  for (int i = static_cast<int>(threadIdx.x); i < shared_bins; i += kCountingThreads) counts[i] = 0;
  __syncthreads();
  segments.for_each([&](T value) {
    if (std::is_floating_point_v<T> && isnan(static_cast<RealOf<T>>(value))) return;
    bin(value, [&](int index) { atomicAdd(counts + index, 1); });
  });
  __syncthreads();
  for (int i = static_cast<int>(threadIdx.x); i < shared_bins; i += kCountingThreads) {
    if (counts[i] > 0) atomicAdd(totals + i, counts[i]);
  }
}

}  // namespace volfilt::gpu::measuring
