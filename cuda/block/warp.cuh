#pragma once

#include "block/volumes.cuh"

// What the lanes of a warp do together. All of them must make any call that votes or shuffles.
namespace volfilt::gpu {

constexpr unsigned kWholeWarp = ~0U;

__device__ inline int own_lane() {
  return static_cast<int>(threadIdx.x % kLanes);
}

/// The lanes up to and with this one.
__device__ inline unsigned lanes_so_far() {
  return kWholeWarp >> (kLanes - 1 - own_lane());
}

__device__ inline int first_lane_of(unsigned lanes) {
  return __ffs(static_cast<int>(lanes)) - 1;
}

__device__ inline int last_lane_of(unsigned lanes) {
  return kLanes - 1 - __clz(static_cast<int>(lanes));
}

/// A condition that the compiler knows to be the same for all of a warp.
__device__ inline bool any_in_warp(bool condition) {
  return __any_sync(kWholeWarp, condition);
}

/// The sum over a warp, in a fixed order, in its first lane.
template <class T>
__device__ T warp_sum(T value) {
  for (int gap = kLanes / 2; gap > 0; gap /= 2) value += __shfl_down_sync(kWholeWarp, value, gap);
  return value;
}

/// The values of all lanes under `merge`, in every lane. `merge` must commute.
template <class T, class Merge>
__device__ T warp_merge(T value, Merge merge) {
#pragma unroll
  for (int gap = kLanes / 2; gap > 0; gap /= 2)
    value = merge(value, __shfl_xor_sync(kWholeWarp, value, gap));
  return value;
}

template <class Bits>
__device__ Bits warp_union(Bits set) {
  return warp_merge(set, [](Bits a, Bits b) { return a | b; });
}

__device__ inline int warp_min(int value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_min_sync(kWholeWarp, value);
#else
  return warp_merge(value, [](int a, int b) { return min(a, b); });
#endif
}

/// A warp's 32 words as a square of bits, with rows and columns exchanged.
__device__ inline unsigned transposed_bits(unsigned word) {
#pragma unroll
  for (int gap = kLanes / 2; gap > 0; gap /= 2) {
    const unsigned lower_halves = kWholeWarp / ((1U << gap) + 1);
    const bool is_upper = (own_lane() & gap) != 0;
    const unsigned kept = is_upper ? ~lower_halves : lower_halves;
    const unsigned other = __shfl_xor_sync(kWholeWarp, word, gap);
    word = (word & kept) | (__funnelshift_l(other, other, is_upper ? kLanes - gap : gap) & ~kept);
  }
  return word;
}

/// For a warp that goes along a row, with a bit for each of 32 voxels from `first`. Returns the
/// latest marked place up to this lane's. `before` carries that from one call to the next.
__device__ inline int latest_mark(unsigned marks, int first, int& before) {
  const int own =
      (marks & lanes_so_far()) != 0 ? first + last_lane_of(marks & lanes_so_far()) : before;
  if (marks != 0) before = first + last_lane_of(marks);
  return own;
}

}  // namespace volfilt::gpu
