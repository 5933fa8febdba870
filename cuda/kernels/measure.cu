// The scans of a measurement. One block draws the conclusions from each, so nothing goes to the
// host.

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "block/segments.cuh"
#include "block/stored.cuh"
#include "block/warp.cuh"
#include "kernels/gradient.h"
#include "kernels/launch.cuh"
#include "kernels/primitives.h"
#include "volfilt/detail/otsu.h"
#include "volfilt/detail/radix_selection.h"
#include "volfilt/detail/running_moments.h"

namespace volfilt::gpu {
namespace {

using detail::Counter;
using detail::kDigitValues;
using detail::Moments;
using detail::Scan;
using detail::Selection;

constexpr int kThreads = 256;
constexpr int kCountingThreads = 512;
constexpr int kLeastSegmentsPerWarp = 4;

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

__global__ void __launch_bounds__(kThreads) merge_bands(const Scans scans, std::int64_t count) {
  const Scan scan = scans.own();
  Moments own;
  for (std::int64_t i = threadIdx.x; i < count; i += kThreads)
    own.include(static_cast<const Moments*>(scan.cells)[i]);
  const Moments total = block_total(own);
  if (threadIdx.x != 0) return;
  *scan.moments = total;
  *scan.reading = total.reading(scan.statistic, scan.type);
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
__global__ void __launch_bounds__(kThreads)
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
__global__ void __launch_bounds__(detail::Ranks::kRanks* kLanes)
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

template <class T, class Real>
__global__ void __launch_bounds__(kCountingThreads)
    count_levels(const Segments<T> segments, const Scans scans) {
  const Scan scan = scans.own();
  const detail::Histogram<Real> histogram(*scan.moments, scan.whole_bins);
  if (histogram.bins == 0) return;
  Counter* const totals = detail::OtsuCells(scan).counts;
  // Whole numbers need no float64 to find their bin: their span is small, so the difference is
  // exact.
  const auto least = static_cast<RealOf<T>>(histogram.least);
  count_bins(
      segments, min(static_cast<int>(histogram.bins), kSharedBins), totals, [&](T value, auto add) {
        const int bin = histogram.whole ? static_cast<int>(static_cast<RealOf<T>>(value) - least)
                                        : histogram.bin_of(static_cast<Real>(value));
        bin < kSharedBins ? add(bin) : static_cast<void>(atomicAdd(totals + bin, 1));
      });
}

/// The first of the best.
struct Split {
  double variance = 0;
  int bin = 0;

  __device__ void include(const Split& other) {
    if (other.variance > variance || (other.variance == variance && other.bin < bin)) *this = other;
  }
};

template <class Real>
__global__ void __launch_bounds__(kThreads) choose_level(const Scans scans) {
  const Scan scan = scans.own();
  const detail::Histogram<Real> histogram(*scan.moments, scan.whole_bins);
  const detail::OtsuCells cells(scan);
  if (threadIdx.x == 0 || threadIdx.x == kLanes)
    cells.sum_from(threadIdx.x == 0 ? 0 : 1, histogram);
  __syncthreads();
  Split own;
  for (int bin = static_cast<int>(threadIdx.x); bin + 1 < histogram.bins; bin += kThreads) {
    own.include({cells.variance<Real>(bin), bin});
  }
  const Split best = block_total(own);
  if (threadIdx.x == 0) *scan.reading = {{histogram.centre(best.bin), 0}, histogram.fault};
}

template <class T>
void scan_as(const Queue& queue, const Scan& scan, const ConstView& slab, const ConstView& mask) {
  const auto segments = Segments<T>::of(slab, mask);
  const Scans scans{scan, queue.reading_pitch};
  const auto count_with = [&](auto kernel, const auto&... arguments) {
    const Launcher launch(queue, kernel, kCountingThreads);
    const auto useful = divide_up<std::int64_t>(segments.count(),
                                                kLeastSegmentsPerWarp * kCountingThreads / kLanes);
    launch(std::min(divide_up(launch.resident_blocks(), queue.frames()), useful), segments,
           arguments...);
  };
  if (scan.kind == Scan::Kind::Moments) {
    const detail::Bands bands(scan.volume.size);
    const std::int64_t skipped = (slab.box.begin.z - scan.volume.begin.z) * bands.per_slice;
    Launcher(queue, sum_bands<T>, kThreads)(slab.box.size.z * bands.per_slice, segments, bands,
                                            scans, skipped);
  } else if (scan.kind == Scan::Kind::Digit) {
    count_with(scan.digit == 0 ? count_digits<T, true> : count_digits<T, false>,
               detail::Digit(scan.type, scan.digit), scans);
  } else {
    detail::visit_otsu_type<T>(
        scan, [&](auto zero) { count_with(count_levels<T, decltype(zero)>, scans); });
  }
}

}  // namespace

void scan(const Queue& queue, const Scan& scan, const ConstView& slab, const ConstView& mask) {
  if (scan.kind == Scan::Kind::Gradient) return scan_gradient(queue, scan, slab);
  if (scan.kind == Scan::Kind::Ranks) {
    const auto key_bytes = static_cast<int>(slab.box.voxels() * sizeof(std::uint64_t));
    return Launcher(queue, find_ranks, detail::Ranks::kRanks * kLanes, key_bytes)(
        1, StoredSource::of(slab, {}), Source<std::uint8_t>::of(mask, {}),
        {scan, queue.reading_pitch});
  }
  visit_type(slab.type, [&](auto zero) { scan_as<decltype(zero)>(queue, scan, slab, mask); });
}

void conclude(const Queue& queue, const Scan& scan) {
  const Scans scans{scan, queue.reading_pitch};
  if (scan.kind == Scan::Kind::Moments) {
    const Index3 size = scan.volume.size;
    Launcher(queue, merge_bands, kThreads)(1, scans, detail::Bands(size).per_slice * size.z);
  } else if (scan.kind == Scan::Kind::Digit) {
    Launcher(queue, choose_digits, kThreads)(1, scans, detail::Digit(scan.type, scan.digit).shift,
                                             scan.digit + 1 == detail::digits_of(scan.type));
  } else if (scan.kind == Scan::Kind::Gradient) {
    conclude_gradient(queue, scan);
  } else {
    detail::visit_otsu_type(scan, [&](auto zero) {
      Launcher(queue, choose_level<decltype(zero)>, kThreads)(1, scans);
    });
  }
}

}  // namespace volfilt::gpu
