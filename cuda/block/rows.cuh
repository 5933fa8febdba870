#pragma once

#include "kernels/launch.cuh"

// Kernels in which a warp has a whole row of a volume, or some other item, to itself.
namespace volfilt::gpu {

constexpr int kRowThreads = 256;
constexpr unsigned kWholeWarp = ~0U;

__device__ inline int own_lane() {
  return static_cast<int>(threadIdx.x % kLanes);
}

/// The lanes up to and with this one.
__device__ inline unsigned lanes_so_far() {
  return kWholeWarp >> (kLanes - 1 - own_lane());
}

__device__ inline int last_lane_of(unsigned lanes) {
  return kLanes - 1 - __clz(static_cast<int>(lanes));
}

/// The sum over a warp, in a fixed order, in its first lane.
template <class T>
__device__ T warp_sum(T value) {
  for (int gap = kLanes / 2; gap > 0; gap /= 2) value += __shfl_down_sync(kWholeWarp, value, gap);
  return value;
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

__device__ inline std::int64_t own_warp() {
  return std::int64_t{blockIdx.x} * (kRowThreads / kLanes) + threadIdx.x / kLanes;
}

/// This warp's row, as y and z. The warps that are left over have a z beyond the volume.
__device__ inline int2 own_row(int3 size) {
  return {static_cast<int>(own_warp() % size.y), static_cast<int>(own_warp() / size.y)};
}

template <class... Parameters, class... Arguments>
void launch_warps(const Queue& queue, void (*kernel)(Parameters...), std::int64_t warps,
                  const Arguments&... arguments) {
  Launcher(queue, kernel, kRowThreads)(divide_up<std::int64_t>(warps, kRowThreads / kLanes),
                                       arguments...);
}

template <class... Parameters, class... Arguments>
void launch_rows(const Queue& queue, void (*kernel)(Parameters...), const Box& box,
                 const Arguments&... arguments) {
  launch_warps(queue, kernel, box.size.y * box.size.z, arguments...);
}

}  // namespace volfilt::gpu
