#pragma once

#include "kernels/measure_blocks.cuh"
#include "volfilt/detail/otsu.h"

// Otsu's threshold: a histogram, and the best split of it.
namespace volfilt::gpu::measuring {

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

}  // namespace volfilt::gpu::measuring
