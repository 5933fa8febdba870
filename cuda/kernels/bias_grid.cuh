#pragma once

#include "block/warp.cuh"
#include "volfilt/detail/bias_plan.h"

// How the threads of N4's kernels share out a spline's voxels, and add up what they find.
namespace volfilt::gpu::bias {

using detail::BiasRound;
using detail::BiasState;
using detail::BiasSummary;
using detail::Counter;
using detail::Four;
using detail::Spline;
using detail::Stretch;

constexpr int kThreads = 512;
constexpr int kWarps = kThreads / kLanes;
constexpr int kInFlight = 8;  // Loads that a thread starts before it uses one.
constexpr float kInfinity = std::numeric_limits<float>::infinity();

static_assert(Spline::kLanes == kLanes);

/// Warps are dealt to the blocks in turn, so that little work still uses them all.
__device__ inline int warp_in_grid() {
  return threadIdx.x / kLanes * gridDim.x + blockIdx.x;
}
__device__ inline int warps_in_grid() {
  return gridDim.x * kWarps;
}

template <class Work>
__device__ void for_each_in_grid(int count, const Work& work) {
  for (int i = warp_in_grid() * kLanes + own_lane(); i < count; i += warps_in_grid() * kLanes)
    work(i);
}

struct Column {
  __device__ Column(const Spline& spline, int index)
      : x(index % spline.x.voxels),
        band(index / spline.x.voxels % spline.bands()),
        z(index / spline.x.voxels / spline.bands()),
        rows(spline.rows_of(band)) {}

  __device__ int sample(const Spline& spline, int y) const {
    return (z * spline.y.voxels + y) * spline.x.voxels + x;
  }

  __device__ Four curve(const Spline& spline, const float* lattice) const {
    return spline.curve(lattice, x, spline.span_of(band), z);
  }

  int x, band, z;
  Stretch rows;
};

/// Calls `use(i, load(i))` in order, at every `stride`th index of a stretch.
template <class Load, class Use>
__device__ void march(Stretch stretch, int stride, const Load& load, const Use& use) {
  for (int first = stretch.first; first < stretch.end; first += kInFlight * stride) {
    decltype(load(0)) loaded[kInFlight] = {};
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      if (first + i * stride < stretch.end) loaded[i] = load(first + i * stride);
    }
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      if (first + i * stride < stretch.end) use(first + i * stride, loaded[i]);
    }
  }
}

__device__ inline BiasSummary merged_in_warp(BiasSummary own) {
  for (int gap = kLanes / 2; gap > 0; gap /= 2) {
    own.include({__shfl_xor_sync(kWholeWarp, own.changes, gap),
                 __shfl_xor_sync(kWholeWarp, own.squares, gap),
                 __shfl_xor_sync(kWholeWarp, own.least, gap),
                 __shfl_xor_sync(kWholeWarp, own.greatest, gap)});
  }
  return own;
}

/// `of_warps` must not be written again before the block's next barrier.
__device__ inline void publish(BiasSummary own, BiasSummary* of_warps, BiasSummary& total) {
  own = merged_in_warp(own);
  if (own_lane() == 0) of_warps[threadIdx.x / kLanes] = own;
  __syncthreads();
  if (threadIdx.x >= kLanes) return;
  own = merged_in_warp(threadIdx.x < kWarps ? of_warps[threadIdx.x] : BiasSummary{});
  if (threadIdx.x > 0) return;
  atomicAdd(&total.changes, own.changes);
  atomicAdd(&total.squares, own.squares);
  atomicMax(&total.least, own.least);
  atomicMax(&total.greatest, own.greatest);
}

}  // namespace volfilt::gpu::bias
