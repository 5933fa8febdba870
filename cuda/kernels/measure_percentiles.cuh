#pragma once

#include <cub/block/block_scan.cuh>

#include "block/stored.cuh"
#include "block/warp.cuh"
#include "kernels/measure_blocks.cuh"

// Percentiles: a radix selection with a scan for each digit, or one block for a small frame.
namespace volfilt::gpu::measuring {

template <class T, bool IsFirst>
__global__ void __launch_bounds__(kCountingThreads)
    count_digits(const Segments<T> segments, const detail::Digit digit, const Scans scans) {
  auto* const selection = static_cast<Selection*>(scans.own().cells);
  using Key = typename detail::Keys<T>::Key;
  constexpr int kRows = IsFirst ? 1 : Selection::kRanks;
  Key prefixes[kRows];
#pragma unroll
  for (int row = 0; row < kRows; ++row) prefixes[row] = static_cast<Key>(selection->prefixes[row]);
  count_bins(segments, kRows * kDigitValues, &selection->counts[0][0], [&](T value, auto add) {
    const Key key = detail::Keys<T>::of(value);
    int start = IsFirst ? 0 : -1;
#pragma unroll
    for (int row = kRows - 1; row >= 0 && !IsFirst; --row) {
      if ((key & static_cast<Key>(digit.known)) == prefixes[row]) start = row * kDigitValues;
    }
    if (start >= 0) add(start + static_cast<int>(key >> digit.shift & digit.mask));
  });
}

/// Finds the digit of each rank, and clears the counts for the next.
static __global__ void __launch_bounds__(kThreads)
    choose_digits(const Scans scans, int shift, bool is_last) {
  const Scan scan = scans.own();
  constexpr int kEach = kDigitValues / kThreads;
  using Sums = cub::BlockScan<Counter, kThreads>;
  __shared__ typename Sums::TempStorage storage;
  Selection& selection = *static_cast<Selection*>(scan.cells);

  // Backwards, because a rank finds its row by the prefixes before it.
  for (int i = Selection::kRanks - 1; i >= 0; --i) {
    const Counter* const row = selection.counts[selection.row_of(i)] + threadIdx.x * kEach;
    Counter counts[kEach];
    Counter before[kEach];
    Counter total = 0;
#pragma unroll
    for (int j = 0; j < kEach; ++j) counts[j] = row[j];
    Sums(storage).ExclusiveSum(counts, before, total);
    if (scan.digit == 0 && i == Selection::kRanks - 1 && threadIdx.x == 0)
      selection.aim(total, scan.percentiles);
    __syncthreads();
    const Counter rank = selection.ranks[i];
    __syncthreads();
#pragma unroll
    for (int j = 0; j < kEach; ++j) {
      if (rank < before[j] || rank >= before[j] + counts[j]) continue;
      selection.ranks[i] = rank - before[j];
      selection.prefixes[i] |= std::uint64_t{threadIdx.x * kEach + j} << shift;
    }
    __syncthreads();
  }

  for (unsigned i = threadIdx.x; i < kSharedBins; i += kThreads)
    selection.counts[i / kDigitValues][i % kDigitValues] = 0;
  if (!is_last || threadIdx.x != 0) return;
  *scan.reading =
      visit_type(scan.type, [&](auto zero) { return selection.reading<decltype(zero)>(); });
}

/// A block holds the keys of a frame, and each of its warps bisects for one rank.
static __global__ void __launch_bounds__(detail::Ranks::kRanks* kLanes)
    find_ranks(const StoredSource source, const Source<std::uint8_t> mask, const Scans scans) {
  const Scan scan = scans.own();
  __shared__ detail::Ranks wanted;
  __shared__ int count;
  auto* const keys = shared_memory<std::uint64_t>();
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  const int3 size = source.size;
  for (int i = static_cast<int>(threadIdx.x); i < size.x * size.y * size.z; i += blockDim.x) {
    const int3 at = position_of(i, size);
    if (mask.data != nullptr && *mask.at(at.x, at.y, at.z) == 0) continue;
    visit_type(scan.type, [&](auto zero) {
      using T = decltype(zero);
      const T value = *reinterpret_cast<const T*>(source.voxel(at.x, at.y, at.z));
      if (!std::is_floating_point_v<T> || !isnan(static_cast<RealOf<T>>(value)))
        keys[atomicAdd(&count, 1)] = detail::Keys<T>::of(value);
    });
  }
  __syncthreads();
  if (threadIdx.x == 0) wanted.aim(count, scan.percentiles);
  __syncthreads();

  const unsigned warp = threadIdx.x / kLanes;
  std::uint64_t key = 0;
  for (int bit = 8 * source.width - 1; bit >= 0 && count > 0; --bit) {
    const std::uint64_t trial = key | std::uint64_t{1} << bit;
    unsigned below = 0;
    for (int i = own_lane(); i < count; i += kLanes) below += keys[i] < trial;
    if (__shfl_sync(kWholeWarp, warp_sum(below), 0) <= wanted.ranks[warp]) key = trial;
  }
  if (own_lane() == 0) wanted.prefixes[warp] = key;
  __syncthreads();
  if (threadIdx.x != 0) return;
  *scan.reading =
      visit_type(scan.type, [&](auto zero) { return wanted.reading<decltype(zero)>(); });
}

}  // namespace volfilt::gpu::measuring
